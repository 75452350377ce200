"""The one finder of what routes do. Styles, the audit, statistics, exports and figures use it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
import numpy as np

from pathgen.routes.turns import bends_along, is_bend
from pathgen.world.geometry import TURN_DEGREES, Floats, Gait, Ints, turn_between
from pathgen.world.labels import UNKNOWN
from pathgen.world.layout import Layout
from pathgen.world.occupancy import UNNAMED

if TYPE_CHECKING:
    from pathgen.routes.routes import Routes

BESIDE_METRES = 0.3, 2.5


class Events(NamedTuple):
    """What a batch of routes does, as flat arrays.

    A route is a run of *legs*. Each opens with a turn, which may be too small to say, and then goes
    straight, on one slope.

    Attributes:
        step_turn: The degrees turned before each step, with a bend as one turn. Left is negative.
        legs: How many legs each route has. The rest has a row for each leg.
        first_step: The step that opens it, counted through the whole batch.
        turn: The degrees turned there.
        slope: Its Slope.
        gait: Its Gait.
        metres: Its length, or the height of a rise.
        veer: The sum of its turns that are too small to open a leg.
    """

    step_turn: Floats
    legs: Ints
    first_step: Ints
    turn: Floats
    slope: Ints
    gait: Ints
    metres: Floats
    veer: Floats


def find_events(routes: Routes, as_made: bool = False) -> Events:
    """A leg ends at a turn, at a bend, and at a new slope or gait.

    Turns go the short way round, as words with no degrees need them, unless they are `as_made`.
    """
    turn, slope = routes.step_swerve + (routes.step_circles if as_made else 0), routes.step_slope
    opens_leg = (abs(turn) > TURN_DEGREES) | (slope != np.roll(slope, 1))
    opens_leg |= routes.step_gait != np.roll(routes.step_gait, 1)
    opens_leg[routes.first_step] = True
    if len(turn) and not routes.as_published:
        for start, end in _legs_that_may_bend(turn, np.flatnonzero(opens_leg)):
            bends = bends_along(turn[start:end].tolist(), slope[start:end].tolist())
            for step, degrees in bends.items():
                turn[start + step], opens_leg[start + step] = degrees, True
    first = np.flatnonzero(opens_leg)
    return Events(
        step_turn=turn,
        legs=np.bincount(routes.step_route[first], minlength=len(routes)),
        first_step=first,
        turn=turn[first],
        slope=slope[first],
        gait=routes.step_gait[first],
        metres=np.add.reduceat(routes.step_metres, first),
        veer=np.add.reduceat(np.where(abs(turn) > TURN_DEGREES, 0.0, turn), first),
    )


def _legs_that_may_bend(turn: Floats, first_steps: Ints) -> list[list[int]]:
    """Return the start and end of the few legs whose bearings spread widely enough."""
    turned = np.cumsum(turn)
    spread = np.maximum.reduceat(turned, first_steps) - np.minimum.reduceat(turned, first_steps)
    return np.c_[first_steps, np.append(first_steps[1:], len(turn))][is_bend(spread)].tolist()


class Event(msgspec.Struct, omit_defaults=True):
    """One thing that a route does.

    Args:
        kind: "turn", "straight", "back" (backing up), "stairs", "rise" (a change of height that is
            no stairs), "enter" (a room), "pass" (a thing) or "stop".
        start_m: The metres walked when it begins.
        end_m: The metres walked when it ends.
        first: The index of its first pose or viewpoint.
        last: The index of its last.
        degrees: The size of a turn as it was made, which may be over 180. Left is negative.
        metres: The length of a stretch or of stairs, or the height of a rise, which is negative
            downwards.
        side: "left" or "right" for a turn or a thing, and "up" or "down" for stairs or a rise.
        landmark: The room or the thing.

    Examples:
        >>> turn = pathgen.Trajectory([(0, 0), (0, 3), (5, 3)]).events()[1]
        >>> turn.kind, turn.start_m, turn.degrees, turn.side
        ('turn', 3.0, 90.0, 'right')
    """

    kind: Literal["turn", "straight", "back", "stairs", "rise", "enter", "pass", "stop"]
    start_m: float
    end_m: float
    first: int
    last: int
    degrees: float | None = None
    metres: float | None = None
    side: str | None = None
    landmark: str | None = None


class _Point(NamedTuple):
    """A point of one route: its node, the metres to it, and the poses that reach and leave it."""

    node: int
    walked: float
    arrives: int
    leaves: int


def listed_events(routes: Routes) -> Iterator[list[Event]]:
    """Yield the events of each route, with its rooms and things, in the order of beginning."""
    routes = routes.outlined
    layout, events = routes.layout, find_events(routes, as_made=True)
    leg_bounds = pairwise([0, *np.cumsum(events.legs).tolist()])
    columns = map(routes.by_route, (routes.nodes, routes.arrives, routes.leaves))
    last_turns = [outline.last_turn for outline in routes.outlines] or [0.0] * len(routes)
    for offset, legs, last_turn, nodes, arrives, leaves in zip(
        routes.first_step.tolist(), leg_bounds, last_turns, *columns, strict=True
    ):
        metres = routes.step_metres[offset : offset + len(nodes) - 1]
        walked = np.r_[0, np.cumsum(metres)].round(2).tolist()
        points = list(map(_Point, nodes, walked, arrives, leaves))
        corners = [points[step - offset] for step in events.first_step[slice(*legs)].tolist()]
        goal, found = points[-1], list[Event]()
        for leg, (start, end) in zip(range(*legs), pairwise([*corners, goal]), strict=True):
            found += _turn_and_stretch(events, leg, start, end)
        if abs(last_turn) > 180 and events.gait[legs[1] - 1] != Gait.SPOT:
            found.append(_turn(last_turn, goal))  # About a full circle, which makes no step.
        found += _rooms_entered(layout, points)
        found += _things_passed(layout, points, routes.step_gait[offset:])
        found.sort(key=lambda event: event.start_m)
        found.append(Event("stop", goal.walked, goal.walked, goal.arrives, goal.leaves))
        if layout.rooms and layout.rooms[goal.node] not in (UNKNOWN, UNNAMED):
            found[-1].landmark = layout.rooms[goal.node]
        for event in found if layout.names else ():
            event.landmark = event.landmark and layout.names[event.landmark]
        yield found


def _turn(degrees: float, at: _Point) -> Event:
    side = None if abs(degrees) == 180 else "left" if degrees < 0 else "right"
    return Event("turn", at.walked, at.walked, at.arrives, at.leaves, round(degrees, 1), side=side)


def _turn_and_stretch(events: Events, leg: int, start: _Point, end: _Point) -> Iterator[Event]:
    degrees, slope, first = float(events.turn[leg]), int(events.slope[leg]), start.arrives
    if abs(degrees) > TURN_DEGREES:
        first = start.leaves
        yield _turn(degrees, start)
    gait, metres = events.gait[leg], round(float(events.metres[leg]), 2)
    span = start.walked, end.walked, first, end.arrives
    if gait == Gait.RISE:
        yield Event("rise", *span, metres=metres, side="up")
    elif gait == Gait.SINK:
        yield Event("rise", *span, metres=-metres, side="down")
    elif gait == Gait.BACK:
        yield Event("back", *span, metres=metres)
    elif slope:
        yield Event("stairs", *span, metres=metres, side="up" if slope > 0 else "down")
    elif gait == Gait.FORWARD:
        yield Event("straight", *span, metres=metres)


def _rooms_entered(layout: Layout, points: list[_Point]) -> Iterator[Event]:
    """The door lies somewhere along the step that the event spans."""
    rooms = layout.rooms or []
    for here, there in pairwise(points if rooms else ()):
        if (room := rooms[there.node]) not in (UNKNOWN, UNNAMED, rooms[here.node], "stairs"):
            yield Event(
                "enter", here.walked, there.walked, here.arrives, there.arrives, landmark=room
            )


def _things_passed(layout: Layout, points: list[_Point], gaits: Ints) -> Iterator[Event]:
    """Yield each kind of thing that comes abreast at a known distance, once for each side."""
    sights, passed = layout.sights or [], set()
    for step, (here, there) in enumerate(pairwise(points if sights else ())):
        way = layout.exits[here.node][there.node]
        if way.bearing is None or gaits[step] != Gait.FORWARD:
            continue
        for name, bearing, metres in sights[here.node]:
            angle = np.radians(turn_between(way.bearing, bearing))
            ahead, aside = metres * np.cos(angle), metres * np.sin(angle)
            side = "left" if aside < 0 else "right"
            near = BESIDE_METRES[0] <= abs(aside) <= BESIDE_METRES[1]
            if near and 0 <= ahead < way.length and (name, side) not in passed:
                passed.add((name, side))
                at = round(here.walked + float(ahead), 2)
                yield Event("pass", at, at, here.arrives, there.arrives, side=side, landmark=name)
