"""The ways in which a writer may see a logged route: as its outline, as a street, or as moves."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.climbs import Climb
from pathgen.routes.corners import (
    Corner,
    line_of,
    sharp_corners,
    vertices_of,
)
from pathgen.routes.moves import Numbers, moves_along
from pathgen.routes.outline import LEAST_METRES, Outline, outline_of
from pathgen.routes.routes import Routes
from pathgen.text.features import Features
from pathgen.text.pairing import Course, readings_of
from pathgen.world.geometry import track_of

LEAST_STREET_SCALE, MOST_STREET_SCALE = 3, 15
SHORTEST_STREET_METRES = 100
EXACT_METRES, MOST_EXACT_LEGS = 0.02, 100
# At EXACT_METRES, a curve indoors has vertices that are gentler and nearer together than these.
SHARP_DEGREES, CHORD_METRES = 55, 0.6
ROUND_NUMBERS = Numbers(degrees=(5, 1, 0.1), metres=(0.5, 0.1))


class Reading(NamedTuple):
    """Outlined `routes`, and the `texts` of each. For each of their nodes, `steps` has its index in
    the route that was given, and `poses` its index in that route as it was logged."""

    routes: Routes
    texts: Sequence[Sequence[str]]
    steps: list[list[int]]
    poses: list[list[int]]
    on_streets: bool = False  # Whether they are streets, whatever their scales.

    @classmethod
    def of(cls, given: Routes, texts: Sequence[Sequence[str]]) -> "Reading":
        routes = given.outlined
        return cls(routes, texts, given.outline_steps(), routes.by_route(routes.arrives))

    def take(self, which: Sequence[int]) -> "Reading":
        return Reading(
            self.routes.take(which),
            [self.texts[at] for at in which],
            [self.steps[at] for at in which],
            [self.poses[at] for at in which],
            self.on_streets,
        )

    def redrawn(self, draw: Callable[[Outline], Outline]) -> "Reading":
        """Return it along other outlines, whose points each stand for the nearest one here."""
        old, outlines = self.routes, list(map(draw, self.routes.outlines))
        if all(new is outline for new, outline in zip(outlines, old.outlines, strict=True)):
            return self
        nearest = list(map(_nearest_points, old.outlines, outlines))

        def picked(rows: list[list[int]]) -> list[list[int]]:
            return [[row[at] for at in points] for row, points in zip(rows, nearest, strict=True)]

        routes = Routes.along(old.layout.name, outlines)
        routes.headings = old.headings  # They may be NaN.
        if rooms := old.layout.rooms:
            routes.layout.rooms = [rooms[node] for path in picked(old.paths()) for node in path]
        return Reading(routes, self.texts, picked(self.steps), picked(self.poses))


def courses_of(readings: list[Reading], features: Features) -> Iterator[Course]:
    """Yield one for each route. The `features` are those of all the readings, end to end."""
    is_known = ~np.isnan(features.turn)
    turn, swerve = np.where(is_known, [features.turn, features.swerve], 0)
    size, angles = np.abs(turn), readings_of(turn, swerve, features.walked)
    first = 0
    for routes, _, steps_of_each, poses_of_each, on_streets in readings:
        outlines = routes.outlines or repeat(None, len(routes))
        each = routes.scales.tolist(), steps_of_each, poses_of_each, outlines
        for scale, steps, poses, outline in zip(*each, strict=True):
            at = slice(first, first + len(steps))
            turns = turn[at], swerve[at], is_known[at], size[at], angles[:, at]
            way = features.walked[at], features.slope[at], features.rise[at], features.gait[at]
            is_street = on_streets or scale >= LEAST_STREET_SCALE
            yield Course(*(turns + way), scale, is_street, steps, poses, outline)
            first = at.stop


def as_street(outline: Outline) -> Outline:
    """Where its scale is not known, take the largest that its length and its usual leg allow."""
    if outline.driven.scale_is_known or outline.line.along[-1] < SHORTEST_STREET_METRES:
        return outline
    track = outline.line.track
    legs = np.sort(np.abs(np.diff(track[vertices_of(track, tolerance=1.0)])))
    usual = legs[np.searchsorted(np.cumsum(legs), legs.sum() / 2)]
    scale = round(min(usual / 3 - 5, legs.sum() / 20 - 3, MOST_STREET_SCALE))
    if scale >= LEAST_STREET_SCALE:
        with suppress(PathgenError):  # It may have no outline at that scale.
            return outline_of(replace(outline.driven, scale=scale), outline.flying)
    return outline


def as_moves(outline: Outline) -> Outline:
    """One who gives exact moves tells of a curve as several sharp turns, and of each small bend."""
    if (exact := _as_logged(outline)) is not None:
        return exact
    moves = moves_along(outline, ROUND_NUMBERS)
    if moves is None:
        return outline
    here, facing, corners = outline.corners[0].centre, outline.driven.heading, []
    climbs = [climb for climb in outline.climbs if climb.is_stairs]
    for motion, pose in zip(moves.motions, moves.poses, strict=False):
        facing += math.radians(motion.degrees)
        if motion.rise:
            climbs.append(Climb(pose, pose, motion.rise, is_stairs=False))
        if motion.metres:
            corners.append(Corner(here, pose, pose, gear=1 if motion.metres > 0 else -1))
            here += motion.metres * 1j * cmath.rect(1, -facing)
    goal = Corner(here, moves.poses[-1], moves.poses[-1])
    return replace(outline, corners=[*corners, goal], climbs=climbs)


def _as_logged(outline: Outline) -> Outline | None:
    """Return it with a corner at every turn, if it was made of straight moves and sharp turns."""
    driven, track = outline.driven, track_of(outline.logged)
    line = line_of(track, driven.headings, EXACT_METRES, outline.scale)
    legs = np.diff(track[line.vertices])
    metres = np.abs(legs) / outline.scale
    if len(legs) > MOST_EXACT_LEGS or not metres.all() or np.median(metres) <= LEAST_METRES:
        return None
    corners = sharp_corners(line, outline.scale)
    # A curve has vertices too: three gentle ones, near together and to one side, with no halt.
    degrees = np.angle(legs[1:] / legs[:-1], deg=True)
    sides = np.sign(degrees) * (np.abs(degrees) < SHARP_DEGREES)
    goes_on = (sides[1:] * sides[:-1] > 0) & (metres[1:-1] < CHORD_METRES)
    halts = all(corner.first < corner.last for corner in corners[1:-1])
    if (goes_on[1:] & goes_on[:-1]).any() and not halts:
        return None
    return replace(outline, line=line, corners=corners)


def _nearest_points(outline: Outline, other: Outline) -> list[int]:
    """Return for each point of the `other` the index of the nearest one along the `outline`."""
    if other is outline:
        return list(range(len(outline.points)))
    along = np.array([point.along for point in outline.points])
    inner = [point.along for point in other.points[1:-1]]
    wanted = np.interp(inner, other.line.along, outline.line.along)
    return [0, *np.searchsorted((along[:-1] + along[1:]) / 2, wanted).tolist(), len(along) - 1]
