"""Finding the corners of a finely logged line. docs/trajectories.md explains the method.

Points on the ground are complex numbers here: x + iy. Each distance is for a walk indoors, and
grows with the route's scale.
"""

import cmath
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen.world.geometry import Floats, Ints

Track = NDArray[np.complex128]

TOLERANCE_METRES = 0.3
# Bends to one side are one turn if each is this near to the next, and the whole is no wider.
JOINED_METRES, WIDEST_TURN_METRES, WIDEST_TURN_DEGREES = 2.2, 3.3, 200
U_TURN_METRES = 2.8
SHORTEST_LEG_METRES = 0.6
REVERSAL_METRES = 1.0
STANDING_METRES = 0.1
# Two legs are extended to where they meet, if that is this near to the line.
EXTENDED_METRES = 0.8
STREET_SCALE = 15
# Douglas-Peucker can take quadratic time, so it gets a long line in blocks.
BLOCK = 2000


class Corner(NamedTuple):
    """The turn at `point` takes from pose `first` to pose `last`."""

    point: complex
    first: int
    last: int


def scale_of(track: Track) -> int:
    """Return 1 for a walk indoors, and up to 15 for a long route with long straight stretches."""
    if np.abs(np.diff(track)).sum() < 80:
        return 1
    legs = np.sort(np.abs(np.diff(track[_vertices(track, 1.0)])))
    total = legs.sum()
    usual = legs[np.searchsorted(np.cumsum(legs), total / 2)]
    return round(np.clip(min(usual / 5 - 2, total / 20 - 3), 1, STREET_SCALE))


def corners_of(track: Track, scale: float) -> list[Corner]:
    """Return the start, each place at which the line changes direction, and the goal."""
    vertices = _vertices(track, TOLERANCE_METRES * scale)
    vertices = list(_with_reversals(track, vertices, REVERSAL_METRES * scale))
    points = track[vertices].tolist()
    found = [Corner(points[0], 0, 0)]
    for first, last in _turns(points, scale):
        found += _as_one_corner(track, vertices[first - 1 : last + 2], scale)
    found.append(Corner(points[-1], vertices[-1], vertices[-1]))
    found = _without_short_legs(found, SHORTEST_LEG_METRES * scale)
    needed = _needed([corner.point for corner in found], TOLERANCE_METRES * scale / 2)
    return _with_pauses(track, [found[at] for at in needed], STANDING_METRES * scale)


def simplified(x: Floats, y: Floats, tolerance: float) -> Ints:
    """Return the indices of the points that Douglas-Peucker keeps."""
    import shapely

    # It measures in the plane and carries z along, so z can hold the index.
    line = shapely.linestrings(x, y, np.arange(len(x)))
    simple = shapely.simplify(line, tolerance, preserve_topology=False)
    kept = shapely.get_coordinates(simple, include_z=True)
    return np.unique(np.r_[0, kept[:, 2], len(x) - 1].astype(np.intp))


def progress(track: Track, start: complex, end: complex) -> Floats:
    """Return how many metres each point lies along the line from `start` towards `end`."""
    return ((track - start) * cmath.rect(1, -cmath.phase(end - start))).real


def _vertices(track: Track, tolerance: float) -> list[int]:
    moves = np.ones(len(track), dtype=bool)
    moves[1:-1] = np.diff(np.round(track[:-1] * (4 / tolerance))) != 0
    moving, kept = np.flatnonzero(moves), [0]
    for start in range(0, len(moving) - 1, BLOCK):
        block = moving[start : start + BLOCK + 1]
        kept += block[simplified(track[block].real, track[block].imag, tolerance)[1:]].tolist()
    return [kept[at] for at in _needed(track[kept].tolist(), tolerance / 2)]


def _needed(points: list[complex], metres: float) -> list[int]:
    """Return the indices of the points that lie off the way between their neighbours."""
    kept = [0]
    for at in range(1, len(points) - 1):
        offset, way = points[at] - points[kept[-1]], points[at + 1] - points[kept[-1]]
        share = min(max((offset / way).real, 0), 1) if way else 0
        if abs(offset - share * way) >= metres:
            kept.append(at)
    return [*kept, len(points) - 1]


def _with_reversals(track: Track, vertices: list[int], metres: float) -> Iterator[int]:
    """Douglas-Peucker misses a way back and forth along one line, which never leaves that line."""
    yield 0
    waiting = list(pairwise(vertices))[::-1]
    while waiting:
        first, last = waiting.pop()
        along = progress(track[first : last + 1], track[first], track[last])
        behind = np.maximum.accumulate(along) - along
        if behind[back := int(behind.argmax())] < metres:
            yield last
        else:
            cuts = sorted({first, first + int(along[:back].argmax()), first + back, last})
            waiting += list(pairwise(cuts))[::-1]


def _degrees(before: complex, at: complex, after: complex) -> float:
    return math.degrees(cmath.phase((at - before) * (after - at).conjugate()))


def _turns(points: list[complex], scale: float) -> list[tuple[int, int]]:
    """Group the inner points into turns, nearest first. Return each turn's first and last point."""
    bends = [0.0, *map(_degrees, points, points[1:], points[2:])]
    gaps = np.abs(np.diff(points)).tolist()
    last_of = {at: at for at in range(1, len(points) - 1)}
    first_of = last_of.copy()
    for at in sorted(range(1, len(points) - 2), key=gaps.__getitem__):
        first, last = first_of[at], last_of[at + 1]
        turned = abs(sum(bends[first : last + 1]))
        # The line may cut into a U-turn, which leaves a slight bend some way from the rest.
        is_u_turn = turned > 150 and min(abs(bends[at]), abs(bends[at + 1])) < 65
        if (
            gaps[at] <= (U_TURN_METRES if is_u_turn else JOINED_METRES) * scale
            and bends[at] * bends[at + 1] > 0
            and sum(gaps[first:last]) <= WIDEST_TURN_METRES * scale
            and turned <= WIDEST_TURN_DEGREES
        ):
            del last_of[at + 1], first_of[at]
            last_of[first], first_of[last] = last, first
    return list(last_of.items())


def _as_one_corner(track: Track, vertices: list[int], scale: float) -> list[Corner]:
    """Put one corner for the inner `vertices`, unless that would change the size of the turn."""
    points, inner = track[vertices].tolist(), vertices[1:-1]
    along = np.cumsum(np.abs(np.diff(points[:-1])))
    corner = complex(np.interp((along[0] + along[-1]) / 2, along, points[1:-1]))
    start, way_in = _line_through(track[vertices[0] : vertices[1] + 1])
    end, way_out = _line_through(track[vertices[-2] : vertices[-1] + 1])
    if 25 < abs(_degrees(-way_in, 0, way_out)) < 140:
        meeting = start + way_in * ((end - start) / way_out).imag / (way_in / way_out).imag
        corner = meeting if abs(meeting - corner) < EXTENDED_METRES * scale else corner
    turned = sum(map(_degrees, points, points[1:], points[2:]))
    as_one = _degrees(points[0], corner, points[-1])
    if len(inner) == 1 or abs(turned - as_one) < 25 or min(abs(turned), abs(as_one)) > 120:
        return [Corner(corner, inner[0], inner[-1])]
    return list(map(Corner, points[1:-1], inner, inner))


def _line_through(leg: Track) -> tuple[complex, complex]:
    """Return a point and a direction. They fit the middle of a leg, whose ends may be rounded."""
    start, end = complex(leg[0]), complex(leg[-1])
    share = progress(leg, start, end) / (abs(end - start) or 1)
    early, late = leg[(share > 0.2) & (share <= 0.5)], leg[(share > 0.5) & (share < 0.8)]
    if len(early) > 1 and len(late) > 1:
        start, end = complex(early.sum() / len(early)), complex(late.sum() / len(late))
    return start, end - start


def _without_short_legs(corners: list[Corner], metres: float) -> list[Corner]:
    """A sidestep is no pair of turns, and a shuffle at the start or the goal is no turn."""
    kept, goal = corners[:1], corners[-1]
    for corner in corners[1:-1]:
        if abs(corner.point - kept[-1].point) >= metres:
            kept.append(corner)
        elif len(kept) > 1:
            kept[-1] = Corner((kept[-1].point + corner.point) / 2, kept[-1].first, corner.last)
    while len(kept) > 1 and abs(goal.point - kept[-1].point) < metres:
        kept.pop()
    return [*kept, goal]


def _with_pauses(track: Track, corners: list[Corner], metres: float) -> list[Corner]:
    """Give each corner the poses in which the walker stands there, as in a turn on the spot."""
    firsts, lasts = [0], []
    for one, other in pairwise(corners):
        leg = track[one.last : other.first + 1]
        leaves = max(int((np.abs(leg - leg[0]) > metres).argmax()) - 1, 0)
        arrives = max(int((np.abs(leg[::-1] - leg[-1]) > metres).argmax()) - 1, 0)
        lasts.append(min(one.last + leaves, other.first - arrives))
        firsts.append(other.first - arrives)
    points = (corner.point for corner in corners)
    return list(map(Corner, points, firsts, [*lasts, len(track) - 1]))
