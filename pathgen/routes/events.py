"""What a route does, in order: the account that facts, the audit and repairs are made from."""

from collections.abc import Iterator
from typing import Literal

import msgspec
import numpy as np

from pathgen.labels import UNKNOWN
from pathgen.routes.outline import Chains, outlined
from pathgen.routes.walks import Walks
from pathgen.world.geometry import TURN_DEGREES, turn_between
from pathgen.world.named_places import UNNAMED

BESIDE_METRES = 0.3, 2.5


class Event(msgspec.Struct, omit_defaults=True):
    """One thing that a route does.

    Args:
        kind: "turn", "straight", "stairs", "enter" (a room), "pass" (a thing) or "stop".
        start_m: The metres walked when it begins.
        end_m: The metres walked when it ends.
        first: The index of its first pose or viewpoint.
        last: The index of its last.
        degrees: The size of a turn. Left is negative.
        metres: The length of a straight stretch or of stairs.
        side: "left" or "right" for a turn or a thing, and "up" or "down" for stairs.
        landmark: The room or the thing.

    Examples:
        >>> turn = pathgen.Trajectory([(0, 0), (0, 3), (5, 3)]).events()[1]
        >>> turn.kind, turn.start_m, turn.degrees, turn.side
        ('turn', 3.0, 90.0, 'right')
    """

    kind: Literal["turn", "straight", "stairs", "enter", "pass", "stop"]
    start_m: float
    end_m: float
    first: int
    last: int
    degrees: float | None = None
    metres: float | None = None
    side: str | None = None
    landmark: str | None = None


def events_of(walks: Walks, landmarks: bool = True) -> Iterator[list[Event]]:
    """Yield the events of each walk, in the order in which they begin."""
    walks = outlined(walks)
    scan, legs = walks.scan, walks.stretches
    lengths = scan.edge_length[walks.step_edge]
    columns = legs.first_step, legs.turn, legs.slope, legs.length
    each_leg = zip(*(column.tolist() for column in columns), strict=True)
    for at, path in enumerate(walks.paths()):
        offset, goal = int(walks.first_step[at]), len(path) - 1
        walked = np.r_[0, np.cumsum(lengths[offset : offset + goal])].round(2).tolist()
        arrives = leaves = list(range(len(path)))
        if isinstance(scan, Chains):
            outline = scan.outline_at(path[0])
            arrives, leaves = outline.arrives.tolist(), outline.leaves.tolist()

        found = []
        stretches = [next(each_leg) for _ in range(legs.per_walk[at])]
        ends = [first - offset for first, *_ in stretches[1:]] + [goal]
        for (first, degrees, slope, metres), end in zip(stretches, ends, strict=True):
            step, start = first - offset, arrives[first - offset]
            if abs(degrees) > TURN_DEGREES:
                turn = Event("turn", walked[step], walked[step], start, leaves[step])
                start = turn.last
                turn.degrees = round(degrees, 1)
                turn.side = None if abs(degrees) == 180 else "left" if degrees < 0 else "right"
                found.append(turn)
            kind: Literal["stairs", "straight"] = "stairs" if slope else "straight"
            leg = Event(kind, walked[step], walked[end], start, arrives[end])
            leg.metres, leg.side = round(metres, 2), {1: "up", -1: "down"}.get(slope)
            found.append(leg)
        if landmarks:
            found += _rooms_entered(walks, path, walked, arrives)
            found += _things_passed(walks, path, walked, arrives)
            found.sort(key=lambda event: event.start_m)
        room = scan.rooms[path[-1]] if scan.rooms else UNKNOWN
        found.append(Event("stop", walked[-1], walked[-1], arrives[-1], leaves[-1]))
        found[-1].landmark = None if room in (UNKNOWN, UNNAMED) else room
        for event in found if scan.names else ():
            event.landmark = event.landmark and scan.names[event.landmark]
        yield found


def _rooms_entered(
    walks: Walks, path: list[int], walked: list[float], poses: list[int]
) -> Iterator[Event]:
    """The door lies somewhere along the step that the event spans."""
    rooms = [walks.scan.rooms[node] for node in path] if walks.scan.rooms else []
    for step, room in enumerate(rooms[1:]):
        if room not in (UNKNOWN, UNNAMED, rooms[step], "stairs"):
            start_m, end_m = walked[step : step + 2]
            yield Event("enter", start_m, end_m, poses[step], poses[step + 1], landmark=room)


def _things_passed(
    walks: Walks, path: list[int], walked: list[float], poses: list[int]
) -> Iterator[Event]:
    """Yield each kind of thing that comes abreast at a known distance, once for each side."""
    scan, sights, passed = walks.scan, walks.scan.sights or [], set()
    for step, node in enumerate(path[:-1] if sights else ()):
        way = scan.exits[node][path[step + 1]]
        if way.bearing is None:
            continue
        for name, bearing, metres in sights[node]:
            angle = np.radians(turn_between(way.bearing, bearing))
            ahead, aside = metres * np.cos(angle), metres * np.sin(angle)
            side = "left" if aside < 0 else "right"
            near = BESIDE_METRES[0] <= abs(aside) <= BESIDE_METRES[1]
            if near and 0 <= ahead < way.length and (name, side) not in passed:
                passed.add((name, side))
                at = round(walked[step] + float(ahead), 2)
                yield Event("pass", at, at, poses[step], poses[step + 1], side=side, landmark=name)
