"""A finely logged route as a few steps, which are then read as a coarse graph's are."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.climbs import Climb, climbs_of, flights_among
from pathgen.routes.corners import (
    TOLERANCE_METRES,
    Corner,
    Line,
    line_of,
    rounded_corners,
    sharp_corners,
    smoothed,
    straight_between,
)
from pathgen.routes.replay import Driven, Motion, replay
from pathgen.routes.whole_actions import exact_corners
from pathgen.world import geometry
from pathgen.world.geometry import TURN_DEGREES, Floats, Gait, Ints, track_of, turn_between
from pathgen.world.layout import Layout

# Each length is for a walk indoors, and grows with the route's scale.
LEAST_METRES = 0.2
# A long leg is cut into steps about as long as Matterport's, for landmarks and for the audit.
LONGEST_STEP_METRES = 2.8
WIDE_DEGREES = 145  # Beyond this, the way round that a turn goes is taken from the log.
SNAPPED_METRES = 0.3  # A climb that begins or ends this near to a corner does so at the corner.
# How an outline is refined until it fits: its tolerance, and whether its corners are rounded.
REFINEMENTS = (TOLERANCE_METRES, True), (TOLERANCE_METRES, False), (0.12, False), (0.04, False)


class Point(NamedTuple):
    """Where a step ends, `along` metres along the line. The walker gets there at pose `arrives`,
    and moves on after pose `leaves`. The rest describes that step.

    It opens with a `turn`, as it was made, which may be over 180°. `bearing` is where the walker
    then faces, and NaN on a rise. `metres` counts a rounded corner as far as the legs would go if
    it were sharp.
    """

    place: complex
    along: float
    arrives: int
    leaves: int
    gait: Gait = Gait.FORWARD
    bearing: float = math.nan
    metres: float = 0.0
    slope: int = 0
    turn: float = 0.0


class Leg(NamedTuple):
    """The straight way from one corner to the next: its `direction` as a complex number of size 1,
    its `metres`, and the `degrees` of the turn onto it."""

    direction: complex
    metres: float
    degrees: float


@dataclass
class Outline:
    """A route that was `driven`, as `corners` on a simplified `line`, and `climbs`.

    `flying` and `slopes` are as for `refinements`. If the route is a few whole `actions`, it has a
    corner before each of them, and nothing is simplified.
    """

    driven: Driven
    line: Line
    corners: list[Corner]
    climbs: list[Climb]
    flying: bool = False
    slopes: Ints | None = None
    actions: list[Motion] | None = None

    @property
    def logged(self) -> Floats:
        return self.driven.positions

    @property
    def scale(self) -> float:
        return self.driven.scale

    @cached_property
    def legs(self) -> list[Leg]:
        """Each is a tangent of two corners' circles, as a belt is of two pulleys."""
        legs, facing = [], math.degrees(self.driven.heading)
        if self.actions:
            for degrees, metres, *_ in self.actions[: len(self.corners) - 1]:
                facing += degrees
                way = math.copysign(1, metres) * 1j * cmath.rect(1, -math.radians(facing))
                legs.append(Leg(way, abs(metres), degrees))
            return legs
        for at, (one, other) in enumerate(pairwise(self.corners)):
            apart, shift = other.centre - one.centre, other.radius - one.radius
            metres = straight_between(one, other)
            direction = cmath.rect(1, cmath.phase(apart * complex(metres, shift)))
            bearing = bearing_of(direction * one.gear)
            about = self._wide_turn_at(at)
            degrees = about + turn_between(facing + about, bearing)
            legs.append(Leg(direction, metres, degrees))
            facing = bearing
        return legs

    def _wide_turn_at(self, at: int) -> float:
        """Return about how far the robot turned at a corner, if two bearings may not show that."""
        corner, along, headings = self.corners[at], self.line.along, self.driven.headings
        degrees = corner.degrees
        if headings is not None and abs(corner.radius) < TOLERANCE_METRES * self.scale:
            # A tight loop may lie a little before the corner or after it.
            start, end = along[[corner.first, corner.last]] + np.array([-0.5, 0.5]) * self.scale
            if at:
                start = max(start, (along[self.corners[at - 1].last] + along[corner.first]) / 2)
            if at + 1 < len(self.corners):
                end = min(end, (along[corner.last] + along[self.corners[at + 1].first]) / 2)
            poses = slice(np.searchsorted(along, start), np.searchsorted(along, end, "right"))
            turned = np.diff(np.degrees(headings[poses]))
            degrees = float(turn_between(np.zeros(1), turned).sum())
        return degrees if abs(degrees) > WIDE_DEGREES else 0.0

    @cached_property
    def last_turn(self) -> float:
        """The degrees by which the robot ends up turned from its last leg."""
        if self.driven.headings is None:
            return 0.0
        if self.actions:
            return self.corners[-1].degrees
        about = self._wide_turn_at(len(self.corners) - 1)
        turned = math.degrees(self.driven.heading) + sum(leg.degrees for leg in self.legs) + about
        return about + turn_between(turned, math.degrees(self.driven.headings[-1]))

    @property
    def turns(self) -> list[tuple[Corner, float]]:
        """Each corner with the degrees of its turn, as that was made."""
        degrees = [*(leg.degrees for leg in self.legs), self.last_turn]
        return list(zip(self.corners, degrees, strict=True))

    @property
    def motions(self) -> list[Motion]:
        if self.actions and not self.climbs:
            return self.actions
        motions = [
            Motion(leg.degrees, corner.gear * leg.metres, radius=abs(corner.radius))
            for corner, leg in zip(self.corners, self.legs, strict=False)
        ]
        return [*motions, Motion(self.last_turn, rise=sum(climb.metres for climb in self.climbs))]

    @cached_property
    def points(self) -> list[Point]:
        """The start, and the end of each step."""
        ends = [self.point_at(corner) for corner in self.corners]
        # The metres from each corner's curve to where its legs would meet, or to a U-turn's tip.
        cut_off = [
            abs(corner.radius) * math.tan(math.radians(min(abs(leg.degrees), 90)) / 2)
            for corner, leg in zip(self.corners, self.legs, strict=False)
        ]
        for at, (leg, around) in enumerate(zip(self.legs, pairwise([*cut_off, 0]), strict=False)):
            gear = self.corners[at].gear
            ends[at + 1] = ends[at + 1]._replace(
                gait=Gait.FORWARD if gear > 0 else Gait.BACK,
                bearing=bearing_of(leg.direction * gear),
                metres=leg.metres + sum(around),
                turn=leg.degrees,
            )
        points = self.with_climbs(ends, LONGEST_STEP_METRES * self.scale, on_line=True)
        if round(abs(turn_between(0.0, self.last_turn)), 2) > TURN_DEGREES:
            goal, turned = points[-1], sum(leg.degrees for leg in self.legs) + self.last_turn
            facing = turn_between(0.0, math.degrees(self.driven.heading) + turned)
            spot = Point(goal.place, goal.along, goal.leaves, goal.leaves, Gait.SPOT, facing)
            points.append(spot._replace(turn=self.last_turn))
        return points

    def point_at(self, corner: Corner) -> Point:
        """Return the middle of a turn."""
        along = self.line.along
        middle = float(along[corner.first] + along[corner.last]) / 2
        place = np.interp(middle, along, self.line.track) if corner.radius else corner.centre
        return Point(complex(place), middle, corner.first, corner.last)

    def with_climbs(self, ends: list[Point], longest: float, on_line: bool) -> list[Point]:
        """Cut the steps to these `ends` where stairs begin and end, and into parts of at most
        `longest` metres. Add a step for each rise. New points lie `on_line`, or on the steps."""
        along = self.line.along

        def snapped(pose: int) -> float:
            nearest = min((end.along for end in ends), key=lambda at: abs(at - along[pose]))
            is_near = abs(nearest - along[pose]) < SNAPPED_METRES * self.scale
            return nearest if is_near else float(along[pose])

        flights, rises = [], []
        for climb in self.climbs:
            foot, top = snapped(climb.first), snapped(climb.last)
            if not climb.is_stairs:
                rises.append((top, climb))
            else:
                foot, top = (foot, top) if foot < top else along[[climb.first, climb.last]]
                flights.append((foot, top, 1 if climb.metres > 0 else -1))
        cuts = {*(at for flight in flights for at in flight[:2]), *(at for at, _ in rises)}

        parts = (self._parts(*step, cuts, longest, on_line) for step in pairwise(ends))
        points: list[Point] = []
        for point in chain(ends[:1], *parts):
            if points and point.arrives < points[-1].leaves:  # A rise lies within this curve.
                pose = points[-1].leaves
                point = point._replace(arrives=pose, leaves=max(pose, point.leaves))
            middle = (points[-1].along + point.along) / 2 if points else -1
            slopes = (slope for foot, top, slope in flights if foot <= middle <= top)
            points.append(
                point._replace(slope=next(slopes, 0) if point.gait == Gait.FORWARD else 0)
            )
            while rises and rises[0][0] <= point.along:
                points[-1:] = _rising(points[-1], rises.pop(0)[1])
        return points

    def _parts(
        self, start: Point, end: Point, cuts: set[float], longest: float, on_line: bool
    ) -> Iterator[Point]:
        along, whole = self.line.along, end.along - start.along
        marks = [start.along, *sorted(at for at in cuts if start.along < at < end.along), end.along]
        done = start.along
        for first, last in pairwise(marks):
            count = max(math.ceil((last - first) / longest), 1)
            for at in [*(first + (last - first) * part / count for part in range(1, count)), last]:
                step = end._replace(
                    metres=end.metres * (at - done) / whole if whole else end.metres
                )
                if at < end.along:
                    later = int(np.searchsorted(along, at))
                    pose = later - int(at - along[later - 1] < along[later] - at)
                    pose = min(max(pose, start.leaves), end.arrives)  # Not within a curve.
                    place = start.place + (end.place - start.place) * (at - start.along) / whole
                    place = complex(np.interp(at, along, self.line.track)) if on_line else place
                    step = step._replace(place=place, along=at, arrives=pose, leaves=pose)
                yield step
                done, end = at, end._replace(turn=0.0)

    @cached_property
    def positions(self) -> Floats:
        """Those of its points, with their heights."""
        places = np.array([point.place for point in self.points])
        along = [point.along for point in self.points]
        heights = np.interp(along, self.line.along, self.logged[:, 2])
        for at, point in reversed(list(enumerate(self.points))):
            if way := {Gait.RISE: 1, Gait.SINK: -1}.get(point.gait):
                heights[at - 1] = heights[at] - way * point.metres
        return np.column_stack([places.real, places.imag, heights])

    @property
    def arrives(self) -> Ints:
        return np.array([point.arrives for point in self.points])

    @property
    def leaves(self) -> Ints:
        return np.array([point.leaves for point in self.points])


def _rising(point: Point, rise: Climb) -> list[Point]:
    """Return the point as the foot of the rise, and then its top."""
    foot = min(max(rise.first, point.arrives), rise.last)
    top = max(rise.last, point.arrives)
    gait = Gait.RISE if rise.metres > 0 else Gait.SINK
    above = Point(point.place, point.along, top, max(top, point.leaves), gait)
    below = point._replace(arrives=min(point.arrives, foot), leaves=foot)
    return [below, above._replace(metres=abs(rise.metres))]


def bearing_of(direction: complex) -> float:
    return math.degrees(math.atan2(direction.real, direction.imag))


def refinements(
    driven: Driven, flying: bool = False, slopes: Ints | None = None
) -> Iterator[Outline]:
    """Yield ever finer outlines. Where the heading is NaN, each faces along its first leg.

    `slopes` are those of the logged steps, where they are known. Else the heights decide.
    """
    positions, scale = driven.positions, driven.scale
    if exact := exact_corners(driven):
        line, corners, actions = exact
        climbs = climbs_of(line, positions[:, 2], scale, flying)
        yield Outline(driven, line, corners, climbs, flying, actions=actions)
    track, noise = smoothed(track_of(positions), scale)
    reach = max(np.ptp(track.real), np.ptp(track.imag))
    stays = slopes is None and reach < max(LEAST_METRES, 3 * noise)
    track = np.r_[complex(*positions[0, :2]), track[1:]]
    for tolerance, is_rounded in REFINEMENTS:
        if stays:
            line = Line(track, [0, len(track) - 1], [1], np.zeros(len(track)))
            corners = [Corner(complex(track[0]), 0, len(track) - 1)]
        else:
            line = line_of(track, driven.headings, tolerance * scale, scale)
            corners = (
                rounded_corners(line, driven.headings, scale)
                if is_rounded
                else sharp_corners(line, scale)
            )
        if slopes is None:
            climbs = climbs_of(line, positions[:, 2], scale, flying)
        else:
            climbs = flights_among(slopes, positions[:, 2])
        outline = Outline(driven, line, corners, climbs, flying, slopes)
        if math.isnan(driven.heading):
            first = replace(outline, driven=replace(driven, heading=0.0)).legs[:1]
            heading = math.radians(sum(leg.degrees for leg in first)) % math.tau
            outline.driven = replace(driven, heading=round(heading, 6))
        if stays and len(outline.points) < 2:
            raise PathgenError(
                f"it goes nowhere: it never gets {max(LEAST_METRES, 3 * noise):.1f} m from its "
                "start, so there is nothing to say of it. Remove it, or give positions in metres."
            )
        yield outline


def outline_of(driven: Driven, flying: bool = False, slopes: Ints | None = None) -> Outline:
    """Return the simplest outline that fits the route as it was driven."""
    for outline in refinements(driven, flying, slopes):
        if (fit := replay(outline.motions, outline.driven)).fits:
            return outline
    raise PathgenError(
        f"no turns and moves follow it closely enough: {fit.problem}. If its positions are noisy, "
        "smooth them or give a larger `scale=`."
    )


def layout_of(name: str, outlines: Sequence[Outline]) -> Layout:
    """Return the points of all these outlines, end to end, each linked to its next."""
    points = [point for outline in outlines for point in outline.points]
    goals = np.cumsum([len(outline.points) for outline in outlines]) - 1
    starts = np.delete(np.arange(len(points)), goals)
    positions = np.concatenate([outline.positions for outline in outlines])
    layout = Layout(name, positions, np.column_stack([starts, starts + 1]))
    layout.poses = np.array([point.arrives for point in points])

    # Each edge is measured as its step is, and not as the line between its two points.
    steps = np.array([point[4:] for point in points])[
        np.maximum(layout.edge_start, layout.edge_end)
    ]
    gait, bearing, metres, slope, turn = steps.T
    is_onward = layout.edge_start < layout.edge_end
    layout.edge_gait = gait.astype(np.intp)
    layout.edge_turn = geometry.on_grid(turn * is_onward)
    layout.edge_slope = np.where(is_onward, slope, -slope).astype(np.intp)
    layout.edge_bearing = turn_between(np.zeros(1), geometry.on_grid(bearing + 180 * ~is_onward))
    layout.edge_length = geometry.on_grid(np.hypot(metres, layout.edge_offset[:, 2] * slope))
    return layout
