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

from pathgen.world.geometry import Floats, Ints, Track

TOLERANCE_METRES = 0.3
QUIET_METRES = 0.03  # Noise is smoothed down to this, over at most SMOOTHED_METRES of the way.
SMOOTHED_METRES = 1.0
FEWEST_NOISY_POSES = 50
BACKING_METRES = 0.4
# Bends to one side are one turn if they are this near, or if the line curves all the way between.
JOINED_METRES, SHORTEST_STRAIGHT_METRES = 1.15, 0.8
WIDEST_TURN_METRES, WIDEST_TURN_DEGREES = 10.0, 200
LEAST_ROUNDED_DEGREES, CURVING_DEGREES = 35, 15
STANDING_METRES = 0.1
# Douglas-Peucker can take quadratic time, so it gets a long line in blocks.
BLOCK = 2000


class Line(NamedTuple):
    """A logged `track` without its noise, and the poses that are the `vertices` of a simpler line.

    `gears` has 1 for each straight piece between vertices, or -1 where the robot backs along it.
    `along` has each pose's metres along the pieces.
    """

    track: Track
    vertices: list[int]
    gears: list[int]
    along: Floats


class Corner(NamedTuple):
    """A turn from pose `first` to pose `last`, after which the walker goes on in `gear`.

    It goes round a `centre` at a `radius`, by about so many `degrees`. Both of those are negative
    to the left. With no radius, it turns at the centre itself.
    """

    centre: complex
    first: int
    last: int
    gear: int = 1
    radius: float = 0.0
    degrees: float = 0.0


def smoothed(track: Track, scale: float) -> tuple[Track, float]:
    """Return a noisy track averaged over a few poses, and the metres of noise that it had."""
    if len(track) < FEWEST_NOISY_POSES:
        return track, 0.0
    # Noise takes each step back with the next one, but not with the one after that.
    steps = np.diff(track)
    next_one, after_next = ((steps[:-lag] * steps[lag:].conj()).real for lag in (1, 2))
    noise = math.sqrt(max(np.median(after_next) - np.median(next_one), 0) / 1.4)
    if noise < 1.5 * QUIET_METRES * scale:
        return track, noise
    lag = min(len(track) // 4, 50)
    pace = np.percentile(np.abs(track[lag:] - track[:-lag]), 90) / lag
    poses = min((noise / QUIET_METRES / scale) ** 2, SMOOTHED_METRES * scale / pace, lag)
    half = int(poses / 2)
    window = np.full(2 * half + 1, 1 / (2 * half + 1))
    return np.convolve(np.pad(track, half, "symmetric"), window, "valid"), noise


def line_of(track: Track, headings: Floats | None, tolerance: float, scale: float) -> Line:
    """Simplify a track to within `tolerance`. The line has a vertex wherever the gear changes."""
    vertices, gears = [0], list[int]()
    for first, last, gear in _gears(track, headings, BACKING_METRES * scale):
        run = track[first : last + 1]
        found = _centred(run, vertices_of(run, tolerance), tolerance)
        found = list(_with_reversals(run, found, 3 * tolerance))
        vertices += [first + vertex for vertex in found[1:]]
        gears += [gear] * (len(found) - 1)
    along = np.zeros(len(track))
    for first, last in pairwise(vertices):
        made = np.maximum.accumulate(progress(track[first : last + 1], track[first], track[last]))
        along[first : last + 1] = along[first] + made.clip(0, abs(track[last] - track[first]))
    return Line(track, vertices, gears, along)


def sharp_corners(line: Line, scale: float) -> list[Corner]:
    """Return the start, a corner at each vertex, and the goal."""
    each = zip(line.vertices, [*line.gears, 1], strict=True)
    corners = [Corner(complex(line.track[at]), at, at, gear) for at, gear in each]
    return _with_pauses(line.track, corners, STANDING_METRES * scale)


def rounded_corners(line: Line, headings: Floats | None, scale: float) -> list[Corner]:
    """Return the start, each turn as one corner however it is rounded, and the goal."""
    corners = _corners_of(line, set(), scale)
    # Noise can part a wide curve, whose two circles then have no straight stretch between them.
    parted = {
        one.last
        for one, other in pairwise(corners[1:-1])
        if one.degrees * other.degrees > 0
        and (one.radius or other.radius)
        and straight_between(one, other) < SHORTEST_STRAIGHT_METRES * scale
    }
    if parted:
        corners = _corners_of(line, parted, scale)
    corners = _without_short_legs(corners, 2 * TOLERANCE_METRES * scale)
    if headings is not None:
        corners = _without_curves_at_halts(corners, line, headings, scale)
    return _with_pauses(line.track, corners, STANDING_METRES * scale)


def straight_between(one: Corner, other: Corner) -> float:
    """Return the metres of the tangent from one corner's circle to the next one's."""
    return math.sqrt(max(abs(other.centre - one.centre) ** 2 - (other.radius - one.radius) ** 2, 0))


def _corners_of(line: Line, joined: set[int], scale: float) -> list[Corner]:
    track, turns = line.track, list(_turns(line, joined, scale))
    corners = [Corner(complex(track[0]), 0, 0, line.gears[0])]
    before = [0, *(poses[-1] for poses, _ in turns)]
    after = [*(poses[0] for poses, _ in turns[1:]), len(track) - 1]
    for (poses, gear), start, end in zip(turns, before, after, strict=False):
        corner = Corner(complex(track[poses[0]]), poses[0], poses[0])
        if gear == corners[-1].gear:
            corner = _rounded(track, [start, *poses, end], scale)
        corners.append(corner._replace(gear=gear))
    return [*corners, Corner(complex(track[-1]), len(track) - 1, len(track) - 1)]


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


def vertices_of(track: Track, tolerance: float) -> list[int]:
    """Return the poses that Douglas-Peucker keeps, in time that grows with the track's length."""
    moves = np.ones(len(track), dtype=bool)
    moves[1:-1] = np.diff(np.round(track[:-1] * (4 / tolerance))) != 0
    moving, kept = np.flatnonzero(moves), [0]
    for start in range(0, len(moving) - 1, BLOCK):
        block = moving[start : start + BLOCK + 1]
        kept += block[simplified(track[block].real, track[block].imag, tolerance)[1:]].tolist()
    return [kept[at] for at in _needed(track[kept].tolist(), tolerance / 2)]


def _gears(track: Track, headings: Floats | None, metres: float) -> Iterator[tuple[int, int, int]]:
    """Yield the first pose, the last pose and the gear of each run forwards or backwards."""
    first, gear = 0, 1
    if headings is not None:
        # A waypoint may face the one before it, or the next, so a step takes the nearer heading.
        leaving, arriving = (
            (np.diff(track) * np.exp(1j * at)).imag for at in (headings[:-1], headings[1:])
        )
        ahead = np.where(
            abs(leaving) + leaving / 10 > abs(arriving) + arriving / 10, leaving, arriving
        )
        advanced = np.r_[0, np.cumsum(ahead)]
        furthest = 0
        # Only poses that are a little way apart are looked at one by one.
        for pose in (np.flatnonzero(np.diff(np.round(advanced * 10 / metres))) + 1).tolist():
            gained = gear * (advanced[pose] - advanced[furthest])
            if gained > 0:
                furthest = pose
            elif gained < -metres:
                turning = first + int((gear * advanced[first:pose]).argmax())
                if first or gear * advanced[turning] > metres:
                    yield first, turning, gear
                    first = turning
                gear, furthest = -gear, pose
    yield first, len(track) - 1, gear


def _needed(points: list[complex], metres: float) -> list[int]:
    """Return the indices of the points that lie off the way between their neighbours."""
    kept = [0]
    for at in range(1, len(points) - 1):
        offset, way = points[at] - points[kept[-1]], points[at + 1] - points[kept[-1]]
        share = min(max((offset / way).real, 0), 1) if way else 0
        if abs(offset - share * way) >= metres:
            kept.append(at)
    return [*kept, len(points) - 1]


def _centred(track: Track, vertices: list[int], tolerance: float) -> list[int]:
    """Douglas-Peucker may stop short of a corner, so move each vertex out to its corner's tip."""
    for at in range(1, len(vertices) - 1):
        before, vertex, after = vertices[at - 1 : at + 2]
        way_in, way_out = track[vertex] - track[before], track[after] - track[vertex]
        outward = cmath.rect(1, cmath.phase(way_in)) - cmath.rect(1, cmath.phase(way_out))
        offsets = track[before + 1 : after] - track[vertex]
        beyond = np.where(abs(offsets) < 2 * tolerance, (offsets * outward.conjugate()).real, 0)
        if beyond.max() > tolerance / 10:
            vertices[at] = before + 1 + int(beyond.argmax())
    return [vertices[at] for at in _needed(track[vertices].tolist(), tolerance / 2)]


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


def _turns(line: Line, joined: set[int], scale: float) -> Iterator[tuple[list[int], int]]:
    """Group the inner vertices into turns. Yield the poses of each, and the gear after it.

    A vertex whose pose is in `joined` is known to be of one turn with the next.
    """
    track, vertices, gears, along = line
    points = track[vertices].tolist()
    bends = [0.0, *map(_degrees, points, points[1:], points[2:])]

    def joins_next(at: int) -> bool:
        if bends[at] * bends[at + 1] <= 0 or not gears[at - 1] == gears[at] == gears[at + 1]:
            return False
        if vertices[at] in joined or abs(points[at + 1] - points[at]) <= JOINED_METRES * scale:
            return True
        between = track[vertices[at] : vertices[at + 1] + 1]
        return _curves(between, (bends[at] + bends[at + 1]) / 2)

    ends = [at + 1 for at in range(1, len(bends)) if at + 1 == len(bends) or not joins_next(at)]
    for first, end in pairwise([1, *ends]):
        poses, degrees = vertices[first:end], abs(sum(bends[first:end]))
        # A loop is several quarter turns, or its words would leave the walker facing wrongly.
        count = round(degrees / 90) if degrees > WIDEST_TURN_DEGREES else 1
        start, goal = along[poses[0]], along[poses[-1]]
        evenly = np.searchsorted(along, np.linspace(start, goal, 2 * count)[1:-1])
        marks = sorted({poses[0], *evenly.clip(poses[0], poses[-1]).tolist(), poses[-1]})
        if count == 1 and goal - start <= WIDEST_TURN_METRES * scale:
            yield poses, gears[end - 1]
        elif len(marks) == 2 * count and goal - start <= count * WIDEST_TURN_METRES * scale:
            yield from ((marks[at : at + 2], gears[first]) for at in range(0, len(marks), 2))
        else:
            yield from (([pose], gears[first]) for pose in poses)


def _curves(between: Track, degrees: float) -> bool:
    """Whether the way between two bends of about that size turns in its middle too."""
    way = between[-1] - between[0]
    shares = (between - between[0]) / way
    # It is sampled evenly, since a robot may slow down, and a sparse log may have no pose there.
    middle = np.linspace(-0.3, 0.3, 25)
    aside = np.interp(middle + 0.5, np.maximum.accumulate(shares.real), shares.imag)
    bowl = middle**2 - (middle**2).mean()
    # What it would turn by as an arc: by how far its middle bulges out, and by how that curves.
    by_bulge, by_curve = 9.2 * aside.mean(), -2 * (bowl @ aside) / (bowl @ bowl)
    return math.degrees(by_bulge + by_curve) / 2 / degrees > 0.5


def _rounded(track: Track, vertices: list[int], scale: float) -> Corner:
    """Put one corner for the inner `vertices`: the circle that touches both legs and the tip."""
    points, (first, last) = track[vertices].tolist(), (vertices[1], vertices[-2])
    degrees = sum(map(_degrees, points, points[1:], points[2:]))
    start, way_in = _line_through(track[vertices[0] : first + 1])
    end, way_out = _line_through(track[last : vertices[-1] + 1])
    degrees += math.remainder(_degrees(-way_in, 0, way_out) - degrees, 360)
    if abs(degrees) < LEAST_ROUNDED_DEGREES:
        return Corner(complex(track[(first + last) // 2]), first, last, degrees=degrees)
    half, side = math.radians(abs(degrees)) / 2, math.copysign(1, degrees)
    onward = way_in * cmath.rect(1, -side * half)
    inward = -1j * side * onward
    turn = track[first : last + 1]
    tip = complex(turn[(turn / inward).real.argmin()])
    # How far the tip lies inside each leg.
    inside_in, inside_out = (
        -side * ((tip - point) / way).imag for point, way in ((start, way_in), (end, way_out))
    )
    radius = (inside_in + inside_out) / 2 / (1 - math.cos(half))
    centre = tip + radius * inward + onward * (inside_out - inside_in) / 2 / math.sin(half)
    if radius > STANDING_METRES * scale:
        return Corner(centre, first, last, radius=side * radius, degrees=degrees)
    if abs(degrees) > 150:  # Its legs may meet anywhere.
        return Corner(tip, first, last, degrees=degrees)
    return Corner(centre - inward * radius / math.cos(half), first, last, degrees=degrees)


def _line_through(leg: Track) -> tuple[complex, complex]:
    """Return a point and a direction. They fit the middle of a leg, whose ends may be rounded."""
    start, end = complex(leg[0]), complex(leg[-1])
    share = progress(leg, start, end) / (abs(end - start) or 1)
    early, late = leg[(share > 0.2) & (share <= 0.5)], leg[(share > 0.5) & (share < 0.8)]
    if len(early) > 1 and len(late) > 1:
        start, end = complex(early.sum() / len(early)), complex(late.sum() / len(late))
    return start, cmath.rect(1, cmath.phase(end - start))


def _without_short_legs(corners: list[Corner], metres: float) -> list[Corner]:
    """A sidestep is no pair of turns, and a shuffle at the start or the goal is no turn."""

    def is_near(one: Corner, other: Corner) -> bool:
        return abs(one.centre - other.centre) < metres and not (one.radius or other.radius)

    kept, goal = corners[:1], corners[-1]
    for corner in corners[1:-1]:
        keeps_gear = len({earlier.gear for earlier in kept[-2:]} | {corner.gear}) == 1
        if not (keeps_gear and is_near(kept[-1], corner)):
            kept.append(corner)
        elif len(kept) > 1:
            between = (kept[-1].centre + corner.centre) / 2
            kept[-1] = kept[-1]._replace(centre=between, last=corner.last)
    while len(kept) > 1 and is_near(kept[-1], goal) and kept[-1].gear == kept[-2].gear:
        kept.pop()
    return [*kept, goal]


def _without_curves_at_halts(
    corners: list[Corner], line: Line, headings: Floats, scale: float
) -> list[Corner]:
    """A tight curve with which a robot sets off, or comes to a halt, is the turn at that halt.

    It halts at its start, at its goal, and where it changes gear.
    """
    gears = [0, *(corner.gear for corner in corners[:-1]), 0]
    halts = [before != after for before, after in pairwise(gears)]

    def curves_into(halt: Corner, corner: Corner) -> bool:
        start, end = sorted(line.along[[halt.first, (corner.first + corner.last) // 2]])
        # The poses between them, without any turn on the spot at either.
        first, last = np.searchsorted(line.along, [start + 0.05, end - 0.05])
        if halt.first > corner.first:
            last += 1  # The robot is still curving as it arrives.
        else:
            first -= 1
        turned = np.ptp(np.unwrap(headings[first:last])) if first < last else 0
        return end - start < JOINED_METRES * scale and math.degrees(turned) > CURVING_DEGREES

    return [
        corner
        for at, corner in enumerate(corners)
        if halts[at]
        or not any(halts[to] and curves_into(corners[to], corner) for to in (at - 1, at + 1))
    ]


def _with_pauses(track: Track, corners: list[Corner], metres: float) -> list[Corner]:
    """Give each corner the poses in which the walker stands there, as in a turn on the spot."""
    firsts, lasts = [0], []
    for one, other in pairwise(corners):
        leg = track[one.last : other.first + 1]
        leaves = max(int((np.abs(leg - leg[0]) > metres).argmax()) - 1, 0)
        arrives = max(int((np.abs(leg[::-1] - leg[-1]) > metres).argmax()) - 1, 0)
        lasts.append(min(one.last + leaves, other.first - arrives))
        firsts.append(other.first - arrives)
    each = zip(corners, firsts, [*lasts, len(track) - 1], strict=True)
    return [corner._replace(first=first, last=last) for corner, first, last in each]
