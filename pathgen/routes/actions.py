"""Habitat's actions, as StreamVLN numbers them, and those that take a walker along a route."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pathgen.routes.moves import Moves, Numbers, each_moves_along
from pathgen.routes.outline import Outline
from pathgen.world.geometry import ActionSize, Floats

START, STOP, FORWARD, LEFT, RIGHT = -1, 0, 1, 2, 3


def replayed(
    actions: Sequence[int], size: ActionSize, heading: float = 0.0
) -> tuple[Floats, Floats]:
    """Return the position and the heading at each frame. It starts at the origin."""
    taken = np.array(actions if START in actions[:1] else [START, *actions])
    turned = size.turn * np.cumsum((taken == RIGHT) * 1 - (taken == LEFT))
    facing = np.radians((np.degrees(heading) + turned) % 360)
    moves = np.column_stack([np.sin(facing), np.cos(facing), np.zeros(len(taken))])
    positions = np.cumsum(moves * (size.stride * (taken == FORWARD))[:, None], axis=0)
    return positions.round(4) + 0.0, facing.round(6)


def actions_along(outline: Outline, size: ActionSize) -> Iterator[tuple[list[int], list[int]]]:
    """Yield ever finer lists of actions that fit, each with the pose that each action reaches.

    No action backs up or rises, though a move may climb a ramp or stairs.
    """
    if any(climb.is_lift for climb in outline.climbs):
        return
    for moves in each_moves_along(outline, Numbers([size.turn], [size.stride])):
        if all(motion.metres >= 0 for motion in moves.motions):
            yield _as_actions(moves, outline, size)


def _as_actions(moves: Moves, outline: Outline, size: ActionSize) -> tuple[list[int], list[int]]:
    along, actions, poses = outline.line.along, [START], [0]
    for motion, (first, last) in zip(moves.motions, pairwise(moves.poses), strict=True):
        degrees = motion.degrees
        turns, strides = round(abs(degrees) / size.turn), round(motion.metres / size.stride)
        actions += [RIGHT if degrees > 0 else LEFT] * turns + [FORWARD] * strides
        reached = np.linspace(along[first], along[last], strides + 1)[1:]
        poses += [first] * turns + np.searchsorted(along, reached).clip(first, last).tolist()
    return actions, poses
