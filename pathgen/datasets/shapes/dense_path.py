"""A `reference_path` with a position before each action, which is a trajectory as it stands."""

import math
from collections.abc import Sequence

import numpy as np

from pathgen.errors import PathgenError
from pathgen.world.geometry import USUAL_TURNS, Floats, Track

# Most points of a dense path are this near to the next. Viewpoints are about 2 m apart.
DENSE_METRES = 0.6
TURNS = {
    "left": -1,
    "right": 1,
    "forward": 0,
    "backward": 0,
    "stop": 0,
    "look_up": 0,
    "look_down": 0,
}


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


def turns_before_poses(actions: Sequence[str], poses: int) -> Floats:
    """Return how many turns to the right were made before each pose, less those to the left."""
    if len(actions) not in (poses, poses - 1):
        raise PathgenError(
            f"it has {len(actions):,} actions for {poses:,} positions. Give a position before "
            "each action, or remove its `action_sequence`."
        )
    if unknown := [action for action in actions if action.lower() not in TURNS]:
        raise PathgenError(f"it has the action {unknown[0]!r}. Use only {', '.join(TURNS)}.")
    return np.cumsum([0.0, *(TURNS[action.lower()] for action in actions)])[:poses]


def turn_shown_by(walks: Sequence[tuple[Track, float, Floats]], assumed: float) -> float:
    """Return the degrees of a turn with which most moves go straight ahead or straight back.

    Each walk is its track, its first heading and its `turns_before_poses`.
    """

    def moves_in_line(degrees: float) -> int:
        count = 0
        for track, heading, turns in walks:
            moves = np.diff(track) * np.exp(1j * (heading + np.radians(degrees * turns[:-1])))
            count += int((abs(moves.real) < 0.02 * abs(moves.imag)).sum())
        return count

    return max([assumed, *USUAL_TURNS], key=moves_in_line)
