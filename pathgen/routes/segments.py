"""Cutting a long trajectory into episodes, on its straight stretches."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pathgen.routes.climbs import climbs_of
from pathgen.routes.corners import TOLERANCE_METRES, Line, line_of, smoothed
from pathgen.routes.outline import bearing_of
from pathgen.routes.trajectory import Trajectory
from pathgen.world.geometry import track_of

# Times the route's scale. With no length asked for, only a route past the first is cut.
WHOLE_METRES, SEGMENT_METRES = 100, 25
PLAIN_METRES, PLAIN_PIECES = 300, 12  # One with few turns may be longer, and its text still short.
CLEAR_METRES = 1.5  # A cut is at least this far from a turn, and from either end of a climb.
CLEAR_DEGREES = 15


def segments_of(trajectory: Trajectory, metres: float | None) -> Iterator[tuple[int, Trajectory]]:
    """Yield each part with the index of its first pose, which is the last of the part before it."""
    positions, headings, scale = trajectory.positions, trajectory.headings, trajectory.scale or 1
    track, _ = smoothed(track_of(positions), scale)
    line = line_of(track, headings, TOLERANCE_METRES * scale, scale)
    if metres is None:
        longest = PLAIN_METRES if len(line.gears) <= PLAIN_PIECES else WHOLE_METRES
        metres = math.inf if line.along[-1] <= longest * scale else SEGMENT_METRES * scale
    cuts = _cuts(line, trajectory, metres)
    if len(cuts) == 2:
        yield 0, trajectory
        return
    for first, last in pairwise(cuts):
        heading = None if first else trajectory.given_heading
        if first and headings is None:
            piece = int(np.searchsorted(line.vertices, first, "right")) - 1
            start, end = track[line.vertices[piece : piece + 2]]
            heading = round(math.radians(bearing_of(end - start)) % math.tau, 6)
        yield first, trajectory.part(slice(first, last + 1), heading)


def _cuts(line: Line, trajectory: Trajectory, metres: float) -> list[int]:
    along, total, scale = line.along, line.along[-1], trajectory.scale or 1
    pieces = np.diff(line.track[line.vertices])
    bends = abs(np.angle(pieces[1:] * pieces[:-1].conj(), deg=True)) > CLEAR_DEGREES
    climbs = climbs_of(line, trajectory.positions[:, 2], scale, trajectory.flying)
    busy = [*np.array(line.vertices[1:-1])[bends], *(end for climb in climbs for end in climb[:2])]
    turns = np.r_[0, np.sort(along[np.array(busy, dtype=np.intp)]), total]
    after = np.searchsorted(turns, along).clip(1, len(turns) - 1)
    from_turn = np.minimum(along - turns[after - 1], turns[after] - along)
    clear = np.flatnonzero(from_turn >= CLEAR_METRES * scale)
    count, cuts = min(round(total / metres), len(clear) + 1), [0]
    targets = np.arange(1, count) * total / max(count, 1)
    if len(targets):
        nearest = np.rint(np.interp(targets, along[clear], np.arange(len(clear)))).astype(np.intp)
        for pose in clear[nearest].tolist():
            least = max(metres / 3, scale)
            if along[pose] - along[cuts[-1]] >= least <= total - along[pose]:
                cuts.append(pose)
    return [*cuts, len(along) - 1]
