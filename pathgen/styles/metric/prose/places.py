"""The rooms and things that a clause may truly name, by the slot that would name them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pathgen.routes.outline import Outline
from pathgen.routes.replay import Motion, replay
from pathgen.world.geometry import turn_between
from pathgen.world.labels import UNKNOWN
from pathgen.world.layout import Layout

AT_A_HALT, AFTER_A_MOVE = ("room", "near", "faced"), ("entered", "exited", "crossed")
OF_THINGS = "near", "faced"
NEAR_METRES, FACED_METRES, FACED_DEGREES = 1.5, 2.5, 20
LABELLED_METRES = 0.3  # A halt has the labels of a point of the outline that is this near.

Places = dict[str, list[str]]


class Ground(NamedTuple):
    """A route's `outline`, whose points are these `nodes` of the `layout`."""

    outline: Outline
    layout: Layout
    nodes: Sequence[int]


def places_along(motions: list[Motion], ground: Ground) -> list[Places]:
    """Return those at the start, and then after each of the motions, which fit the route."""
    outline, layout, nodes = ground
    found: list[Places] = [{} for _ in range(len(motions) + 1)]
    if not (layout.rooms or layout.sights):
        return found

    def named(label: str) -> str:
        return layout.names.get(label, label).lower()

    facing, before = math.degrees(outline.driven.heading), None
    for done, pose in enumerate(replay(motions, outline.driven).poses):
        facing += motions[done - 1].degrees if done else 0
        point, places = _point_at(pose, outline), found[done]
        if point is not None and layout.rooms:
            first = point if before is None else min(before, point)
            rooms = [layout.rooms[node] for node in nodes[first : point + 1]]
            places |= {slot: [named(room)] for slot, room in _rooms(rooms).items()}
        if point is not None and layout.sights:
            sights = [sight for sight in layout.sights[nodes[point]] if sight.metres]
            places["near"] = [named(one.name) for one in sights if one.metres <= NEAR_METRES]
            places["faced"] = [
                named(name)
                for name, bearing, metres in sights
                if metres <= FACED_METRES and abs(turn_between(facing, bearing)) <= FACED_DEGREES
            ]
        before = point
    return found


def _point_at(pose: int, outline: Outline) -> int | None:
    """A rise makes no way along the line, so the point must be at the pose's height too."""
    along, height = outline.line.along[pose], outline.logged[pose, 2]
    apart = [
        math.hypot(point.along - along, position[2] - height)
        for point, position in zip(outline.points, outline.positions.tolist(), strict=True)
    ]
    return apart.index(min(apart)) if min(apart) <= LABELLED_METRES else None


def _rooms(rooms: list[str]) -> dict[str, str]:
    """Say what a move does, given the room of each of its points."""
    found = {"room": rooms[-1]}
    if len(rooms) > 1 and UNKNOWN not in rooms:
        if rooms[0] != rooms[-1]:
            found |= {"entered": rooms[-1], "exited": rooms[0]}
        elif len(set(rooms)) == 1:
            found["crossed"] = rooms[0]
    return found
