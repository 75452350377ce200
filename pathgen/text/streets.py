"""Reading a long route of unknown scale as a street, whose writer tells of no small jog."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.corners import vertices_of
from pathgen.routes.outline import Outline, outline_of
from pathgen.routes.routes import Routes

LEAST_STREET_SCALE, MOST_STREET_SCALE = 3, 15
SHORTEST_METRES = 100  # No shorter route allows the least scale.


class Streets(Routes):
    """Routes whose words are taken to speak of the largest scale that each allows."""

    @cached_property
    def outlined(self) -> Routes:
        routes = Routes.along(self.layout.name, self._enlarged)
        routes.headings = self.headings  # They may be NaN.
        if rooms := self.layout.rooms:
            each = zip(self.paths(), self.outline_steps(), strict=True)
            routes.layout.rooms = [rooms[path[at]] for path, steps in each for at in steps]
        return routes

    def outline_steps(self) -> list[list[int]]:
        return list(map(_nearest_points, self.outlines, self._enlarged))

    @cached_property
    def _enlarged(self) -> list[Outline]:
        return list(map(_at_largest_scale, self.outlines))


def as_streets(routes: Routes) -> Routes:
    """Return the same object if none of them may be a street."""
    if not any(map(_may_be_a_street, routes.outlines)):
        return routes
    return Streets(
        routes.layout, routes.nodes, routes.steps, routes.headings, outlines=routes.outlines
    )


def _may_be_a_street(outline: Outline) -> bool:
    return not outline.driven.scale_is_known and outline.line.along[-1] >= SHORTEST_METRES


def _at_largest_scale(outline: Outline) -> Outline:
    """The scale is limited by the route's length, and by that of its usual straight stretch."""
    if not _may_be_a_street(outline):
        return outline
    track = outline.line.track
    legs = np.sort(np.abs(np.diff(track[vertices_of(track, tolerance=1.0)])))
    usual = legs[np.searchsorted(np.cumsum(legs), legs.sum() / 2)]
    scale = round(min(usual / 5 - 2, legs.sum() / 20 - 3, MOST_STREET_SCALE))
    if scale >= LEAST_STREET_SCALE:
        with suppress(PathgenError):  # It may have no outline there.
            return outline_of(replace(outline.driven, scale=scale), outline.flying)
    return outline


def _nearest_points(outline: Outline, enlarged: Outline) -> list[int]:
    """Return for each point of the `enlarged` outline the index of one of the other's."""
    if enlarged is outline:
        return list(range(len(outline.points)))
    along = np.array([point.along for point in outline.points])
    inner = [point.along for point in enlarged.points[1:-1]]
    wanted = np.interp(inner, enlarged.line.along, outline.line.along)
    return [0, *np.searchsorted((along[:-1] + along[1:]) / 2, wanted).tolist(), len(along) - 1]
