"""What is true of each edge of a scan, and of the place that it leads to, as one table.

A fact is *true* as widely as people use its phrase, which benchmarks/definitions.py measures. It is
*clear* where nobody would doubt it, and only then is it said.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathgen.labels import UNKNOWN
from pathgen.routes.turns import turns_between_edges
from pathgen.styles.natural.claims import ACT, CLIMBS, OBJECT, SEVERAL
from pathgen.world.geometry import Bools, Floats, Ints, matching, turn_between
from pathgen.world.interior import FLIGHT_METRES, HALLWAY, STAIRS, Interior

NEAR_METRES, BESIDE_METRES, DOORWAY_METRES, SEEN_METRES = 2.5, 3.5, 1.5, 8.0
BY_METRES = 3.0
BESIDE_DEGREES = 40, 125
# Only from within a doorway do the viewpoints beyond it spread this wide.
DOORWAY_DEGREES = 45
# The last steps of a staircase count as its end.
LAST_STEPS_METRES = 0.8
STEP_METRES = 0.15  # The rise of one stair.
AWAY_DEGREES = 75, 135  # Where "away from" is true, and where it is clear.
ACROSS_METRES = 2.0
FURTHER_METRES = 0.5  # A way that leads this much further shows that a hall goes on.
HALFWAY = 0.15  # Of a staircase's height, either side of its middle.


class Facts(NamedTuple):
    """A row for each. `kind` and `other` are its landmarks, and `side` is where the first lies."""

    edge: Ints
    act: Ints
    clear: Ints
    kind: Ints
    side: Ints
    other: Ints


def fact(
    act: str,
    edge: Ints,
    true: ArrayLike,
    kind: ArrayLike = 0,
    clear: ArrayLike = True,
    side: ArrayLike = 0,
    other: ArrayLike = 0,
) -> Ints:
    """Columns of Facts, for those of these edges of which it is `true`."""
    at = np.flatnonzero(true) if np.ndim(true) else np.arange(len(edge))
    columns = np.empty((len(Facts._fields), len(at)), dtype=np.intp)
    for column, values in zip(columns, (edge, ACT[act], clear, kind, side, other), strict=True):
        column[:] = values[at] if isinstance(values, np.ndarray) else values
    return columns


def _side(angle: Floats) -> Ints:
    beside = (abs(angle) >= BESIDE_DEGREES[0]) & (abs(angle) <= BESIDE_DEGREES[1])
    return np.where(beside, np.sign(angle), 0).astype(np.intp)


def _without_looks(seen: list[tuple]) -> Iterator[tuple[str, str]]:
    """Yield "white couch" with "couch", if both are seen at one spot."""
    known = set(seen)
    for node, name, *spot in (own for own in seen if " " in own[1]):
        ends = (name[at + 1 :] for at, letter in enumerate(name) if letter == " ")
        yield from ((name, end) for end in ends if (node, end, *spot) in known)


class Definitions:
    """`kinds` are the scan's landmarks, with none first, and `kind` is each node's room's.

    `pairs` are each edge with each that can follow it, and the turn between them.
    """

    def __init__(self, house: Interior) -> None:
        self.house, scan = house, house.scan
        self.start, self.end, self.slope = scan.edge_start, scan.edge_end, scan.edge_slope
        self.edges, self.length = np.arange(len(self.start)), scan.edge_length
        self.back = scan.edges_between(self.end, self.start)
        seen = [(node, *sight) for node, own in enumerate(scan.sights or ()) for sight in own]
        self.things = sorted({name for _, name, _, _ in seen})
        self.kinds = list(dict.fromkeys([UNKNOWN, STAIRS, HALLWAY, *sorted(scan.rooms or ())]))
        self.kinds += [prefix + name for prefix in (OBJECT, SEVERAL) for name in self.things]
        code = {kind: at for at, kind in enumerate(self.kinds)}
        # The plain kind of each: that of "the couches" and "the white couch" is "the couch".
        plain = {OBJECT + name: OBJECT + own for name, own in _without_looks(seen)}
        ones = (kind.replace(SEVERAL, OBJECT) for kind in self.kinds)
        self.plain_kind = np.array([code[plain.get(kind, kind)] for kind in ones])
        self.stairs, self.hallway = code[STAIRS], code[HALLWAY]
        self.kind = np.array([code[label] for label in house.label.tolist()], dtype=np.intp)
        self.old, self.new = self.kind[self.start], self.kind[self.end]
        # What a way out leads to, if that is stairs or another room.
        self.beyond = np.where(self.slope, self.stairs, self.new * house.changes)

        rows = np.array([(node, code[OBJECT + name], *rest) for node, name, *rest in seen])
        seen_from, thing, self.bearing, self.metres = rows.reshape(-1, 4).T
        self.seen_from, self.thing = seen_from.astype(np.intp), thing.astype(np.intp)
        self.pairs, self._forks = self._ways_from(self.end), self._ways_from(self.start)
        edge, way, angle = self._forks
        spread = (house.room[self.end[edge]] == house.room[self.end[way]]) & house.door[edge]
        wide = self._any(edge, spread & (abs(angle) >= DOORWAY_DEGREES))
        self.in_doorway = self._any(edge, spread & wide[way])

    def table(self) -> Facts:
        parts = [self._rooms(), self._ways(), self._places(), self._stairs()]
        parts += [self._objects_on_the_way(), self._objects_at_the_end()]
        rows = np.concatenate([columns for part in parts for columns in part], axis=1)
        return Facts(*rows[:, np.argsort(rows[0], kind="stable")])

    def _ways_from(self, nodes: Ints) -> tuple[Ints, Ints, Floats]:
        edge, way = matching(nodes, self.start)
        return edge, way, turns_between_edges(self.house.scan, edge, way)

    def _any(self, at: Ints, true: Bools, size: int = 0) -> Bools:
        return np.bincount(at[true], minlength=size or len(self.edges)) > 0

    def _rooms(self) -> Iterator[Ints]:
        house, edges, old, new = self.house, self.edges, self.old, self.new
        yield fact("ahead", edges, True)
        yield fact("leave", edges, house.changes, old, ~self.is_passage(old))
        yield fact("enter", edges, house.changes, new, new != self.stairs)
        yield fact("door", edges, house.door, new, new != self.stairs)
        # Stairs may be indoors or out.
        crosses = house.changes & (old != self.stairs) & (new != self.stairs)
        was_out, is_out = house.outdoors[self.start], house.outdoors[self.end]
        yield fact("outdoors", edges, crosses & is_out & ~was_out, new)
        yield fact("indoors", edges, crosses & was_out & ~is_out, new)
        level = (old > 0) & (self.slope == 0)
        yield fact("cross", edges, level, old, ~house.changes & ~self.is_passage(old))
        yield fact("along", edges, level & (old == self.hallway) & (new == old), old)

    def is_passage(self, kind: Ints) -> Bools:
        return (kind == self.stairs) | (kind == self.hallway)

    def _ways(self) -> Iterator[Ints]:
        """Other rooms and stairs, which lie beside an edge or beyond it."""
        room, (edge, way, angle) = self.house.room, self._forks
        kind, side = self.beyond[way], _side(angle)
        apart = (room[self.end[way]] != room[self.end[edge]]) | (self.slope[way] != 0)
        passed = apart & (kind > 0) & (side != 0) & (self.length[way] <= BESIDE_METRES)
        clear = (self.length[way] <= NEAR_METRES) & (abs(angle) <= 100) & self._is_landmark(way)
        yield fact("pass", edge, passed & (self.slope[edge] == 0), kind, clear, side)
        yield fact("toward", self.edges, self.beyond > 0, self.beyond, False)
        behind = (kind == self.stairs) & (abs(angle) >= AWAY_DEGREES[0])
        clear = (abs(angle) >= AWAY_DEGREES[1]) & (self.length[way] <= 2) & self._is_landmark(way)
        yield fact("away", edge, behind, kind, clear & (self.slope[edge] == 0))

        edge, way, angle = self.pairs
        kind, level = self.beyond[way], (self.slope[edge] == 0) & self._is_landmark(way)
        clear = level & (abs(angle) <= 40) & ~self.house.changes[edge]
        yield fact("toward", edge, (kind > 0) & (abs(angle) <= 60), kind, clear)
        near = (kind > 0) & (self.length[way] <= NEAR_METRES) & (way != self.back[edge])
        close = level & (self.length[way] <= 2) & (abs(angle) <= 100) & (kind != self.new[edge])
        yield fact("by", edge, near, kind, close, _side(angle))
        yield fact("reach", edge, near, kind, close & (kind == self.stairs))
        yield fact("facing", edge, near & (abs(angle) < BESIDE_DEGREES[0]), kind, close)

    def _is_landmark(self, way: Ints) -> Bools:
        return np.where(self.slope[way], self.house.steep[way], ~self.is_passage(self.new[way]))

    def _places(self) -> Iterator[Ints]:
        house, edges, old, new = self.house, self.edges, self.old, self.new
        # People's "stop in the kitchen" mostly means its first viewpoint.
        just_in, indoors = house.changes & (new != self.stairs), ~house.outdoors[self.end]
        yield fact("in", edges, new > 0, new, just_in)
        yield fact("entered", edges, house.changes, new, just_in & indoors & (new != self.hallway))
        yield fact("reach", edges, house.changes, new, just_in)
        within = (new > 0) & (new != self.stairs) & (house.room[self.start] == house.room[self.end])
        yield from (fact(act, edges, within, new) for act in ("inside", "further"))

        edge, way, angle = self.pairs
        close = self.length[way] <= DOORWAY_METRES
        in_door = (close & house.door[way]) | self.in_doorway[way]
        just_through = (way == self.back[edge]) & house.changes[way]
        true = in_door | (close & house.changes[way]) | (just_through & (self.length[way] <= 2))
        # The walk has come through it, or stands before it.
        clear = in_door & ((abs(angle) <= 60) | just_through)
        for kind in new[edge], new[way]:
            last = (kind == new[edge]) == just_through
            yield fact("doorway", edge, true, kind, clear & last)

        in_hall = new[way] == self.hallway
        goes_on, bends = (self._any(edge, in_hall & (abs(angle) <= own)) for own in (30, 75))
        faces = ~np.isnan(house.scan.edge_bearing)
        clear = (new == self.hallway) & ~bends & (self.slope == 0) & faces & ~self._falls_short()
        yield fact("end", edges, (old == self.hallway) & ~goes_on, old, clear)
        onward, turns = way != self.back[edge], (abs(angle) >= 45) & (abs(angle) <= 135)
        only_bends = ~self._any(edge, onward & ~(in_hall & turns & (self.slope[way] == 0)))
        yield fact(
            "corner", edges, self._any(edge, turns), self.hallway, clear & only_bends & (old == new)
        )

        stays = house.room[self.end[way]] == house.room[self.end[edge]]
        goes_on, bends = (self._any(edge, stays & (abs(angle) <= own)) for own in (30, 75))
        clear = within & ~bends & ~self.is_passage(new) & (self.length >= ACROSS_METRES) & faces
        yield fact("across", edges, (old > 0) & ~(goes_on & within), old, clear & (self.slope == 0))

    def _falls_short(self) -> Bools:
        """Whether another way from an edge's start leads further down the hall than it does."""
        edge, way, angle = self._forks
        further = self.length[way] * np.cos(np.radians(angle)) > self.length[edge] + FURTHER_METRES
        return self._any(edge, further & (self.new[way] == self.hallway))

    def _stairs(self) -> Iterator[Ints]:
        edges, stairs, node, size = self.edges, self.stairs, self.end, len(self.kind)
        near, real, goes, soon, left = {}, {}, {}, {}, {}
        short = (self.slope == 0) & (self.length <= NEAR_METRES)

        def or_nearby(true: Bools, by: Bools) -> Bools:
            return (true | self._any(self.start, by & true[node], size))[node]

        for act, slope in CLIMBS.items():
            own = self.slope == slope
            yield fact(act, edges, own)
            close = self._any(self.start, own & (self.length <= NEAR_METRES), size)
            near[act] = (self.slope == -slope) | close[node]
            left[act] = self.house.still_to_climb(slope)[node]
            real[act] = near[act] & (left[act] >= FLIGHT_METRES)
            goes[act] = self._any(self.start, own, size)
            soon[act] = or_nearby(goes[act], short & (self.new <= stairs))

        on, midway = near["up"] & near["down"], real["up"] & real["down"]
        share = left["down"] / (left["up"] + left["down"]).clip(0.01)
        yield from (fact(act, edges, on, stairs, midway) for act in ("stairs", "in"))
        yield fact("halfway", edges, on, stairs, midway & (abs(share - 0.5) <= HALFWAY))
        # Many a staircase has a label and no edges, since nobody scanned it.
        labelled = or_nearby(self.kind == stairs, short)
        for act, onward, behind in ("top", "up", "down"), ("bottom", "down", "up"):
            slope = CLIMBS[onward]
            yield fact(f"started_{onward}", edges, on & (self.slope == slope), stairs)
            by_them = near[behind] | or_nearby(goes[behind], short) | (labelled & ~near[onward])
            clear = real[behind] & ~near[onward] & ~soon[onward] & ~self._more_steps(slope)[node]
            yield fact(act, edges, by_them & (left[onward] <= LAST_STEPS_METRES), stairs, clear)
            between = soon[onward] & ~goes[onward][node] & (self.slope == slope)
            yield fact("landing", edges, near[behind], stairs, between)

    def _more_steps(self, slope: int) -> Bools:
        """By node: whether a viewpoint on stairs lies just above or below it, linked or not."""
        positions, found = self.house.scan.positions, np.zeros(len(self.kind), dtype=bool)
        for step in positions[self.kind == self.stairs]:
            east, north, up = (step - positions).T
            near = np.hypot(east, north) <= DOORWAY_METRES
            found |= near & (slope * up >= STEP_METRES) & (abs(up) <= DOORWAY_METRES)
        return found

    def _objects_on_the_way(self) -> Iterator[Ints]:
        """An object at no known distance is taken to be near."""
        edge, kind, angle, metres = self._seen_from(self.start)
        along, aside = metres * np.cos(np.radians(angle)), metres * abs(np.sin(np.radians(angle)))
        side, length = np.sign(np.nan_to_num(angle)), self.house.across[edge]
        abreast = (along >= 0) & (along <= length + 0.5) & (aside > 0.2) & (aside <= BESIDE_METRES)
        passed = abreast | ((_side(angle) != 0) & (metres <= BESIDE_METRES))
        clear = (along >= -0.2) & (along <= length - 0.2) & (aside >= 0.5) & (aside <= 2)
        clear = np.where(metres > 0, clear, abs(abs(angle) - 80) <= 25) & (self.slope[edge] == 0)
        yield from self._counted(fact("pass", edge, passed, kind, clear, side))
        inner = clear & (metres <= 2) & (abs(angle) >= 35)
        yield fact("around", edge, passed, kind, inner, side)
        yield fact("toward", edge, (abs(angle) <= 30) & (metres <= SEEN_METRES), kind, False)

        behind = (abs(angle) >= AWAY_DEGREES[1]) & (metres <= NEAR_METRES) & (self.slope[edge] == 0)
        yield from self._counted(fact("away", edge, abs(angle) >= AWAY_DEGREES[0], kind, behind))

        # Something may hide it from the very viewpoint.
        hidden = (metres > 0) & (np.hypot(length - along, aside) <= NEAR_METRES)
        yield fact("by", edge, hidden, kind, False)

        one, two = matching(edge, edge)
        alike = kind[one] == kind[two]
        abreast = clear[one] & clear[two] & (abs(along[one] - along[two]) <= 1)
        first, second = kind[one] + len(self.things) * alike, kind[two] * ~alike
        yield fact("between", edge[one], side[one] * side[two] < 0, first, abreast, other=second)

    def _objects_at_the_end(self) -> Iterator[Ints]:
        edge, kind, angle, metres = self._seen_from(self.end)
        side, behind = np.sign(np.nan_to_num(angle)), (abs(angle) >= 60) & (metres <= NEAR_METRES)
        yield from (fact(act, edge, behind, kind, False, side) for act in ("pass", "around"))
        yield fact("away", edge, abs(angle) >= AWAY_DEGREES[0], kind, False)
        near, close = metres <= BY_METRES, (metres <= 2.2) & (abs(angle) <= BESIDE_DEGREES[1])
        yield fact("toward", edge, (abs(angle) <= 60) & (metres <= SEEN_METRES), kind, False)
        yield from self._counted(fact("by", edge, near, kind, close, _side(angle)))
        yield fact("reach", edge, metres <= NEAR_METRES, kind, close)
        yield fact("facing", edge, near & (abs(angle) <= 135), kind, close & (abs(angle) <= 45))
        # Seen from the room's first viewpoint, beyond it, and not from the last room's.
        known = np.isin(
            self.start[edge] * len(self.kinds) + kind, self.seen_from * len(self.kinds) + self.thing
        )
        clear = ~known & (abs(angle) <= 90) & ~self.is_passage(self.new[edge])
        yield fact("with", edge, self.house.changes[edge], self.new[edge], clear, other=kind)
        room = self.house.room
        rooms, things = np.divmod(
            np.unique(room[self.seen_from] * len(self.kinds) + self.thing), len(self.kinds)
        )
        entry, held = matching(room[self.end], rooms)
        yield fact("with", entry, True, self.new[entry], False, other=things[held])

    def _seen_from(self, nodes: Ints) -> tuple[Ints, Ints, Floats, Floats]:
        edge, sight = matching(nodes, self.seen_from)
        angle = turn_between(self.house.scan.edge_bearing[edge], self.bearing[sight])
        return edge, self.thing[sight], angle, self.metres[sight]

    def _counted(self, rows: Ints) -> Iterator[Ints]:
        """Two of a kind on one side are also "the chairs", and neither is clearly "the chair"."""
        own = Facts(*rows)
        keys = (own.edge * len(self.kinds) + own.kind) * 3 + own.side
        _, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
        several = Facts(*rows[:, counts[group] > 1])
        yield np.array(several._replace(kind=several.kind + len(self.things)))
        yield np.array(own._replace(clear=own.clear * (counts[group] == 1)))
