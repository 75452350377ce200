"""A route as turns and moves in round numbers, which fit it when they are replayed."""

import cmath
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.routes.corners import TOLERANCE_METRES, Corner, Line, simplified
from pathgen.routes.outline import WIDE_DEGREES, Outline, Point, bearing_of, refinements
from pathgen.routes.replay import FACING_DEGREES, Driven, Motion, replay
from pathgen.routes.routes import Routes
from pathgen.world.geometry import TURN_DEGREES, Gait, track_of, turn_between

# Each length is for a walk indoors, and grows with the route's scale.
CORNER_METRES = 0.45  # A sharp corner may lie this far outside the curve that it stands for.
# How far a move may miss its aim. A smaller miss is tried if the moves do not fit.
MISSES_METRES = 0.3, 0.12, 0.04
UNSAID_DEGREES = 7.5
HALT_METRES = 0.5  # A motion that begins this near to a point of the outline begins there.


class Numbers(NamedTuple):
    """The numbers that can be said are multiples of these, which are listed coarsest first."""

    degrees: Sequence[float]
    metres: Sequence[float]


class Moves(NamedTuple):
    """`poses` has the pose at which each of the `motions` begins, and then the last pose."""

    motions: list[Motion]
    poses: Sequence[int]


class Halt(NamedTuple):
    """Where a motion begins, or the last one ends: at or after this `point` of the outline. The
    walker gets there at pose `arrives`, turns, and moves on after pose `leaves`."""

    point: int
    arrives: int
    leaves: int


def halts_of(motions: list[Motion], outline: Outline) -> list[Halt] | None:
    """Return one for each motion and one for the goal, or None unless the motions fit.

    The replay knows only places. The outline adds how long the robot stood, turned or rose there.
    """
    if not (fit := replay(motions, outline.driven)).fits:
        return None
    points, poses, near = outline.points, fit.poses, HALT_METRES * outline.scale
    alongs, arrivals = [point.along for point in points], [point.arrives for point in points]
    walked = outline.line.along[poses].tolist()

    def shares_curve(at: int, point: Point) -> bool:
        """Whether most of the move before this halt or after it lies in the turn at that point."""
        start, end = outline.line.along[point.arrives], outline.line.along[point.leaves]
        moves = [index for index in (at - 1, at) if index < len(motions) and motions[index].metres]
        return any(start < (walked[index] + walked[index + 1]) / 2 < end for index in moves)

    halts, unused = [Halt(0, 0, points[0].leaves)], 1
    for at, pose in enumerate(poses[1:], 1):
        along, before = walked[at], halts[-1]
        nearby = range(
            bisect_left(alongs, along - near, unused), bisect_right(alongs, along + near)
        )
        point = min(nearby, key=lambda index: abs(alongs[index] - along), default=None)
        if point is None or shares_curve(at, points[point]):
            point, first, last = bisect_right(arrivals, pose) - 1, pose, pose
        else:
            first, last, unused = points[point].arrives, points[point].leaves, point + 1
        first = max(first, before.leaves)
        halts.append(Halt(max(point, before.point), first, max(first, last)))
    return halts


def moves_along(outline: Outline, numbers: Numbers) -> Moves | None:
    """Return few motions in the roundest numbers that fit, or None if none were found."""
    return next(each_moves_along(outline, numbers), None)


def each_moves_along(outline: Outline, numbers: Numbers) -> Iterator[Moves]:
    """Yield ever finer motions that fit."""

    exact = [] if outline.climbs else outline.actions or []
    exact = [motion._replace(degrees=_within_circle(motion.degrees)) for motion in exact]
    if exact and can_say(exact, numbers) and (fit := replay(exact, outline.driven)).fits:
        yield Moves(exact, fit.poses)

    def outlines() -> Iterator[Outline]:
        yield outline
        yield from refinements(outline.driven, outline.flying, outline.slopes)

    for finer in outlines():
        aims = _aims(finer)
        for miss in MISSES_METRES:
            motions = _reckoned(aims, finer, numbers, miss * outline.scale)
            if motions and (fit := replay(motions, outline.driven)).fits:
                yield Moves(motions, fit.poses)


def can_say(motions: list[Motion], numbers: Numbers) -> bool:
    return all(
        abs(math.remainder(size, step)) < 1e-6
        for motion in motions
        for size, step in zip(motion, (numbers.degrees[-1], numbers.metres[-1]), strict=False)
    )


def outline_to_move_along(route: Routes) -> Outline:
    """Return that of one route. A walk on a coarse graph gets one with a corner at each turn."""
    route = replace(route, as_published=False).outlined
    if route.outlines:
        return route.outlines[0]
    positions = route.layout.positions[route.nodes]
    track = track_of(positions)
    steps = np.diff(track)
    turns = 1 + np.flatnonzero(abs(np.angle(steps[1:] * steps[:-1].conj(), True)) > TURN_DEGREES)
    vertices = np.union1d(turns, simplified(track.real, track.imag, TOLERANCE_METRES)).tolist()
    line = Line(track, vertices, [1] * (len(vertices) - 1), np.r_[0, np.cumsum(abs(steps))])
    driven = Driven(positions, math.radians(route.facings[0]), has_heights=False)
    corners = [Corner(complex(track[at]), at, at) for at in vertices]
    return Outline(driven, line, corners, climbs=[], slopes=np.zeros_like(steps, np.intp))


def _aims(outline: Outline) -> list[Point]:
    """Return the points to go to, one after the other, with sharp corners for the curves."""
    aims, is_curve = [outline.point_at(outline.corners[0])], False
    for at, (before, corner) in enumerate(pairwise(outline.corners)):
        gait = Gait.FORWARD if before.gear > 0 else Gait.BACK
        # The turn onto this leg, unless that is a curve, of which each aim has a part.
        turn = 0.0 if is_curve else outline.legs[at].degrees
        middle = outline.point_at(corner)._replace(gait=gait, turn=turn)
        radius = abs(corner.radius)
        turned = math.radians(outline.legs[at + 1].degrees) if radius else 0.0
        is_hairpin = abs(turned) > 2.5 and radius < CORNER_METRES * outline.scale / 2
        if not (is_curve := bool(radius) and not is_hairpin):
            aims.append(middle)
            continue
        widest = 2 * math.acos(radius / (radius + CORNER_METRES * outline.scale))
        count = max(math.ceil(abs(turned) / widest), 1)
        outward = 1j * outline.legs[at].direction * corner.radius / math.cos(turned / count / 2)
        for part in range(count):
            angle = turned * (part + 0.5) / count
            along = middle.along + radius * (abs(angle) - abs(turned) / 2)
            along = min(max(along, aims[-1].along), outline.line.along[-1])
            aims.append(
                middle._replace(place=corner.centre + outward * cmath.rect(1, -angle), along=along)
            )
            middle = middle._replace(turn=0.0)
    return outline.with_climbs(aims, math.inf, on_line=False)


def _reckoned(aims: list[Point], outline: Outline, numbers: Numbers, miss: float) -> list[Motion]:
    """Each motion starts where those before it have really led, so no rounding adds up."""
    here, facing = aims[0].place, math.degrees(outline.driven.heading)
    motions: list[Motion] = []
    owed_rise = 0.0
    owed_turn = 0.0  # What the robot has turned since the last motion.

    def add(motion: Motion) -> None:
        last = motions[-1] if motions else Motion()
        if not motion.degrees and last.metres * motion.metres > 0 and last.stairs == motion.stairs:
            motions[-1] = last._replace(metres=round(last.metres + motion.metres, 6))
        else:
            motions.append(motion)

    for start, aim in pairwise(aims):
        if aim.gait in (Gait.RISE, Gait.SINK):
            owed_rise += aim.metres if aim.gait == Gait.RISE else -aim.metres
            if rise := _roundest(owed_rise, numbers.metres, miss):
                add(Motion(rise=rise))
            owed_rise -= rise
            continue
        owed_turn += aim.turn
        gear, reached = -1 if aim.gait == Gait.BACK else 1, False
        while not reached and abs(way := aim.place - here) > max(miss, numbers.metres[-1] / 2):
            wanted = turn_between(facing, bearing_of(way * gear))
            leeway = min(math.degrees(miss / abs(way)), 4 * UNSAID_DEGREES)
            # The turn that the robot made is better than one that only makes up for rounding.
            along = bearing_of((aim.place - start.place) * gear)
            degrees = _roundest(turn_between(facing, along), numbers.degrees, leeway)
            if abs(wanted) < leeway:
                degrees = 0.0
            elif abs(wanted - degrees) > leeway:
                degrees = _roundest(wanted, numbers.degrees, leeway)
            off = math.radians(wanted - degrees)
            metres, reached = abs(way) * math.cos(off), abs(way * math.sin(off)) <= 1.5 * miss
            if not reached:
                # No angle is near enough, so it tacks from one side of the line to the other.
                aside = (way * cmath.rect(1, -cmath.phase(aim.place - start.place))).imag
                if abs(aside) > miss and aside * turn_between(along, facing + degrees) > 0:
                    degrees = round(degrees - math.copysign(numbers.degrees[-1], aside), 6)
                if drift := math.sin(math.radians(facing + degrees - along)):
                    metres = min(metres, (math.copysign(1.5 * miss, drift) - aside) / drift)
            metres = max(_roundest(metres, numbers.metres, miss), numbers.metres[-1])
            step = gear * metres * 1j * cmath.rect(1, -math.radians(facing + degrees))
            if abs(way - step) >= abs(way):  # The numbers are too coarse to get any nearer.
                break
            here, facing = here + step, facing + degrees
            reached = reached or abs(way - step) <= 2 * miss
            add(Motion(_as_made(degrees, owed_turn, numbers), gear * metres, stairs=aim.slope))
            owed_turn = 0.0
    if outline.driven.headings is not None:
        wanted = turn_between(facing, math.degrees(outline.driven.headings[-1]))
        is_said = abs(wanted) > FACING_DEGREES - 1
        degrees = _roundest(wanted, numbers.degrees, UNSAID_DEGREES) if is_said else 0.0
        add(Motion(_as_made(degrees, owed_turn + outline.last_turn, numbers)))
    return [motion for motion in motions if any(motion)]


def _as_made(degrees: float, made: float, numbers: Numbers) -> float:
    """Return the turn to the same bearing that goes the way round that the robot went."""
    if abs(made) <= WIDE_DEGREES or abs(math.remainder(360, numbers.degrees[-1])) > 1e-6:
        return degrees
    return _within_circle(round(degrees + 360 * round((made - degrees) / 360), 6))


def _within_circle(degrees: float) -> float:
    """Of several circles, only the last is said."""
    return round(math.fmod(degrees, 360), 6) or min(max(degrees, -360.0), 360.0)


def _roundest(value: float, steps: Sequence[float], leeway: float) -> float:
    """Round to the coarsest step that changes it by at most `leeway`, or else to the finest."""
    for step in steps:
        rounded = round(step * round(value / step), 6)
        if abs(rounded - value) <= leeway and rounded:
            break
    return rounded
