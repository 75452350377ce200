"""Cutting a long trajectory into episodes, on its straight stretches."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pathgen.routes.outline import Outline
from pathgen.routes.trajectory import Trajectory
from pathgen.world.geometry import turn_between

# Times the route's scale. With no length asked for, only a route past the first is cut.
WHOLE_METRES, SEGMENT_METRES = 100, 25
CLEAR_METRES = 1.5  # A cut is at least this far from a turn.
BEND_DEGREES = 15


def segments_of(trajectory: Trajectory, metres: float | None) -> Iterator[tuple[int, Trajectory]]:
    """Yield each part with the index of its first pose, which is the last of the part before it."""
    outline = trajectory.outline
    if metres is None:
        is_short = outline.along[-1] <= WHOLE_METRES * outline.scale
        metres = math.inf if is_short else SEGMENT_METRES * outline.scale
    cuts = _cuts(outline, metres)
    if len(cuts) == 2:
        yield 0, trajectory
        return
    steps = np.searchsorted(outline.arrives, cuts, "right").clip(1, len(outline.slopes)) - 1
    headings = (np.radians(np.nan_to_num(outline.bearings[steps])) % math.tau).round(6).tolist()
    for (first, last), heading in zip(
        pairwise(cuts), [trajectory.heading, *headings[1:-1]], strict=True
    ):
        poses = slice(first, last + 1)
        times = None if trajectory.times is None else trajectory.times[poses]
        positions = trajectory.positions[poses]
        yield first, Trajectory.checked(positions, heading, times, outline.scale, trajectory.flying)


def _cuts(outline: Outline, metres: float) -> list[int]:
    along, total = outline.along, outline.along[-1]
    marks = np.r_[0, np.cumsum(np.hypot(*np.diff(outline.points[:, :2], axis=0).T))]
    bends = abs(turn_between(outline.bearings[:-1], outline.bearings[1:])) > BEND_DEGREES
    turns = np.r_[0, marks[1:-1][bends | (np.diff(outline.slopes) != 0)], total]
    after = np.searchsorted(turns, along).clip(1, len(turns) - 1)
    from_turn = np.minimum(along - turns[after - 1], turns[after] - along)
    clear = np.flatnonzero(from_turn >= CLEAR_METRES * outline.scale)
    count, cuts = min(round(total / metres), len(clear) + 1), [0]
    targets = np.arange(1, count) * total / max(count, 1)
    if len(targets):
        nearest = np.rint(np.interp(targets, along[clear], np.arange(len(clear)))).astype(np.intp)
        for pose in clear[nearest].tolist():
            least = max(metres / 3, outline.scale)
            if along[pose] - along[cuts[-1]] >= least <= total - along[pose]:
                cuts.append(pose)
    return [*cuts, len(along) - 1]
