"""A `reference_path` with a position for each step, which is a trajectory as it stands."""

import math
import re
from collections.abc import Sequence

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.actions import START
from pathgen.world.geometry import USUAL_TURNS, Floats, Track

# Most points of a dense path are this near to the next. Viewpoints are about 2 m apart.
DENSE_METRES = 0.6
Action = int | str
# Habitat's numbers, and the last words of names such as TURN_LEFT, with the turns that they make.
TURNS: dict[Action, int] = {0: 0, 1: 0, 2: -1, 3: 1, 4: 0, 5: 0}
TURNS |= {"stop": 0, "forward": 0, "backward": 0, "left": -1, "right": 1, "up": 0, "down": 0}
MOVES = 1, "forward", "backward"
_VERB = re.compile(r"^(turn|move(?=.(for|back)ward)|look(?=.(up|down)))[_ ]")


def is_dense(points: Sequence[Sequence[float]] | None) -> bool:
    if not points or len(points) < 3:
        return False
    return bool(np.percentile(np.linalg.norm(np.diff(points, axis=0), axis=1), 90) < DENSE_METRES)


def heading_of(rotation: tuple[float, float, float, float]) -> float:
    """Habitat's order is x, y, z, w, and NavSpace puts w first. An agent that stands upright turns
    about y alone, so the two places that hold zeros show the order."""
    first, second, third, fourth = rotation
    is_w_first = math.hypot(first, third) > math.hypot(second, fourth)
    y, w = (third, first) if is_w_first else (second, fourth)
    return round(-2 * math.atan2(y, w) % math.tau, 6)


def turns_before_poses(actions: Sequence[Action], poses: int) -> Floats:
    """Return how many turns to the right were made before each pose, less those to the left.

    There is a pose before each action or, as in VLN-CE's ground truth, at the start and after each
    move.
    """
    actions = actions[1:] if actions[0] == START else actions
    named = [_VERB.sub("", one.lower()) if isinstance(one, str) else one for one in actions]
    if unknown := [action for action in named if action not in TURNS]:
        raise PathgenError(
            f"it has the action {unknown[0]!r}. Use only Habitat's numbers, from 0 to 5, or "
            "forward, backward, left, right, look_up, look_down and stop."
        )
    turns = np.cumsum([0.0, *(TURNS[action] for action in named)])
    moves = [at for at, action in enumerate(named) if action in MOVES]
    if len(moves) == poses - 1 > 0:
        return turns[[0, *moves[:-1], -1]]  # At its goal it faces as it does when it stops.
    if len(named) not in (poses, poses - 1):
        raise PathgenError(
            f"it has {len(named):,} actions for {poses:,} positions. Give a position before "
            "each action, or remove its actions."
        )
    return turns[:poses]


def turn_shown_by(walks: Sequence[tuple[Track, float, Floats]], assumed: float) -> float:
    """Return the degrees of a turn with which most moves go straight ahead or straight back.

    Each walk is its track, its first heading and its `turns_before_poses`.
    """

    def moves_in_line(degrees: float) -> int:
        count = 0
        for track, heading, turns in walks:
            moves = np.diff(track) * np.exp(1j * (heading + np.radians(degrees * turns[1:])))
            count += int((abs(moves.real) < 0.02 * abs(moves.imag)).sum())
        return count

    return max([assumed, *USUAL_TURNS], key=moves_in_line)
