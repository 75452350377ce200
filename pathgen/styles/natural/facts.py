"""What is true of each edge of a layout, and of the place that it leads to, as one table.

A fact is *true* as widely as people use its phrase, which benchmarks/definitions.py measures. It is
*clear* where nobody would doubt it, and only then is it said.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathgen.routes.turns import turns_between_edges
from pathgen.styles.natural.claims import (
    ACT,
    CLIMBS,
    DEPTHS,
    ENDS,
    GAITS,
    NEED_GRAPH,
    OBJECT,
    PLACES,
    SEVERAL,
    U_TURN_DEGREES,
    among,
)
from pathgen.world.geometry import SUCCESS_METRES, Bools, Floats, Gait, Ints, matching, turn_between
from pathgen.world.interior import FLIGHT_METRES, HALLWAY, STAIRS, Interior
from pathgen.world.labels import UNKNOWN
from pathgen.world.layout import Layout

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
# A step off the graph arrives as an edge of its house does, if it ends this near and as it faces.
SAME_PLACE_METRES, SAME_FACING_DEGREES = 0.75, 30
HALL_NAME = re.compile(r"(?i)\b(hallway|corridor|aisle|passage)\b")


class Leeway(NamedTuple):
    """What words may take for granted. That is much less where the other ways are not known.

    Attributes:
        skips_turns: Whether a turn may go unsaid where it is no choice, or a landmark settles it.
        counts_doors: Whether "the second door" can be told.
        unknowable: The acts whose facts the layout itself cannot show.
        last_step_metres: How far "turn left and stop" may go on. With 0, that turns on the spot.
        least_about_degrees: The least turn that is "turn around", besides the template's own.
    """

    skips_turns: bool
    counts_doors: bool
    unknowable: tuple[str, ...]
    last_step_metres: float
    least_about_degrees: float


ON_GRAPH = Leeway(True, True, (), SUCCESS_METRES, 0)
OFF_GRAPH = Leeway(False, False, NEED_GRAPH, 0, U_TURN_DEGREES)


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
    """Return the columns of Facts for those of these edges of which the act is `true`."""
    at = np.flatnonzero(true) if np.ndim(true) else np.arange(len(edge))
    columns = np.empty((len(Facts._fields), len(at)), dtype=np.intp)
    for column, values in zip(columns, (edge, ACT[act], clear, kind, side, other), strict=True):
        column[:] = values[at] if isinstance(values, np.ndarray) else values
    return columns


def _side(angle: Floats) -> Ints:
    """Return -1 or 1 for what lies beside the walker, and 0 for what is ahead or behind."""
    beside = (abs(angle) >= BESIDE_DEGREES[0]) & (abs(angle) <= BESIDE_DEGREES[1])
    return np.where(beside, np.sign(angle), 0).astype(np.intp)


def _plain_names(sightings: list[tuple]) -> Iterator[tuple[str, str]]:
    """Yield "white couch" with "couch", if both are seen at one spot."""
    known = set(sightings)
    for node, name, *spot in sightings:
        endings = (name[at + 1 :] for at, letter in enumerate(name) if letter == " ")
        yield from ((name, end) for end in endings if (node, end, *spot) in known)


class Ways(NamedTuple):
    """A row for each `edge` with each `way` out of one of its ends, which lies at that `angle`."""

    edge: Ints
    way: Ints
    angle: Floats


class Definitions(Interior):
    """A layout's landmarks, and the `facts` that they make true.

    Arrays hold a landmark as its index in `kinds`, where 0 is none.

    Attributes:
        kinds: The labels of rooms, then those of one object, then those of several.
        plain_kind: By kind: that of "the couch" for "the couches" and "the white couch".
        old, new: By edge, the kind of the room in which it starts and ends.
        beyond: By edge, the stairs or the other room that it leads to.
        in_doorway: By edge, whether it goes through a door in which it starts.
        forks, onward: The Ways out of each edge's start, and out of its end.
        seen_from, seen_kind, seen_bearing, seen_metres: A row for each sighting of an object.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.leeway = ON_GRAPH if layout.shows_other_ways else OFF_GRAPH
        self.start, self.end, self.slope = layout.edge_start, layout.edge_end, layout.edge_slope
        self.edges, self.length = np.arange(len(self.start)), layout.edge_length
        self.back = layout.edges_between(self.end, self.start)
        self.forks, self.onward = self._ways_from(self.start), self._ways_from(self.end)
        self._number_landmarks()
        self.old, self.new = self.room_kind[self.start], self.room_kind[self.end]
        self.beyond = np.where(self.slope, self.stairs, self.new * self.changes)

        edge, way, angle = self.forks
        same_door = self.door[edge] & (self.room[self.end[edge]] == self.room[self.end[way]])
        spreads_widely = self._any(edge, same_door & (abs(angle) >= DOORWAY_DEGREES))
        self.in_doorway = self._any(edge, same_door & spreads_widely[way])

        parts = [self._rooms(), self._ways(), self._places(), self._ends(), self._stairs()]
        parts += [self._objects_on_the_way(), self._objects_at_the_end()]
        rows = np.concatenate([columns for part in parts for columns in part], axis=1)
        if self.leeway.unknowable:
            rows = self._off_graph(rows)
        self.facts = Facts(*rows[:, np.argsort(rows[0], kind="stable")])

    def _off_graph(self, rows: Ints) -> Ints:
        """Keep what a route shows by itself, and add what its house shows and how it moves."""
        rows = rows[:, ~among(Facts(*rows).act, *self.leeway.unknowable)]
        if self.layout.house:
            rows = np.c_[rows, self._facts_from(_definitions_of(self.layout.house))]
        # Every other move is heard as one forwards, and so is "reach".
        facts, gait = Facts(*rows), self.layout.edge_gait
        is_forward = gait[facts.edge] == Gait.FORWARD
        facts.clear[~(is_forward | among(facts.act, "in", "by", "facing"))] = False
        rows = rows[:, is_forward | among(facts.act, *PLACES, *CLIMBS)]
        return np.hstack([rows, *(fact(act, self.edges, gait == GAITS[act]) for act in GAITS)])

    def _facts_from(self, house: "Definitions") -> Ints:
        """Return the facts that NEED_GRAPH, of the house's edges that arrive as ours do."""
        layout, nodes = self.layout, self.layout.house_nodes[self.end]
        edge, way_out = matching(nodes, house.start)
        theirs = house.back[way_out]
        east, north, _ = (house.layout.positions[nodes] - layout.positions[self.end])[edge].T
        turn = turn_between(layout.edge_bearing[edge], house.layout.edge_bearing[theirs])
        alike = (np.hypot(east, north) <= SAME_PLACE_METRES) & (abs(turn) <= SAME_FACING_DEGREES)
        pair, row = matching(theirs[alike], house.facts.edge)
        facts = Facts(edge[alike][pair], *(column[row] for column in house.facts[1:]))
        in_its_room = (self.old[facts.edge] == facts.kind) | ~among(facts.act, *ENDS)
        return np.array(facts)[:, among(facts.act, *NEED_GRAPH) & in_its_room]

    def _number_landmarks(self) -> None:
        layout = self.layout
        self.things = layout.thing_kinds()
        self.kinds = list(dict.fromkeys([UNKNOWN, STAIRS, HALLWAY, *layout.room_kinds()]))
        self.kinds += [prefix + name for prefix in (OBJECT, SEVERAL) for name in self.things]
        code = {kind: at for at, kind in enumerate(self.kinds)}
        self.stairs, self.hallway = code[STAIRS], code[HALLWAY]
        # Nobody who walks along "the east corridor" of a map says that they cross it.
        halls = [label for label, name in layout.names.items() if HALL_NAME.search(name)]
        self._is_passage = np.isin(self.kinds, [STAIRS, HALLWAY, *halls])
        self.room_kind = np.array([code[label] for label in self.label.tolist()], dtype=np.intp)

        seen = [
            (node, *sight) for node, sights in enumerate(layout.sights or ()) for sight in sights
        ]
        rows = np.array([(node, code[OBJECT + name], *spot) for node, name, *spot in seen])
        nodes, kinds, self.seen_bearing, self.seen_metres = rows.reshape(-1, 4).T
        self.seen_from, self.seen_kind = nodes.astype(np.intp), kinds.astype(np.intp)

        self.plain_kind = np.array([code[kind.replace(SEVERAL, OBJECT)] for kind in self.kinds])
        elsewhere = [(None, name) for name in layout.things_elsewhere]
        for name, plain_name in _plain_names(seen + elsewhere):
            self.plain_kind[[code[OBJECT + name], code[SEVERAL + name]]] = code[OBJECT + plain_name]

    def _ways_from(self, nodes: Ints) -> Ways:
        edge, way = matching(nodes, self.start)
        leads_ahead = self.layout.edge_gait[way] == Gait.FORWARD  # Else its bearing is a facing.
        edge, way = edge[leads_ahead], way[leads_ahead]
        return Ways(edge, way, turns_between_edges(self.layout, edge, way))

    def _any(self, at: Ints, true: Bools, size: int = 0) -> Bools:
        """Return for each edge, or each of `size` nodes, whether any row `at` it is true."""
        return np.bincount(at[true], minlength=size or len(self.edges)) > 0

    def _rooms(self) -> Iterator[Ints]:
        edges, old, new = self.edges, self.old, self.new
        yield fact("ahead", edges, True)
        yield fact("leave", edges, self.changes, old, ~self.is_passage(old))
        yield fact("enter", edges, self.changes, new, new != self.stairs)
        yield fact("door", edges, self.door, new, new != self.stairs)
        # Stairs may be indoors or out.
        crosses = self.changes & (old != self.stairs) & (new != self.stairs)
        was_out, is_out = self.outdoors[self.start], self.outdoors[self.end]
        yield fact("outdoors", edges, crosses & is_out & ~was_out, new)
        yield fact("indoors", edges, crosses & was_out & ~is_out, new)
        level = (old > 0) & (self.slope == 0)
        yield fact("cross", edges, level, old, ~self.changes & ~self.is_passage(old))
        yield fact("along", edges, level & (old == self.hallway) & (new == old), old)

    def is_passage(self, kind: Ints) -> Bools:
        return self._is_passage[kind]

    def _ways(self) -> Iterator[Ints]:
        """Other rooms and stairs, which lie beside an edge or beyond it."""
        room, (edge, way, angle) = self.room, self.forks
        kind, side = self.beyond[way], _side(angle)
        apart = (room[self.end[way]] != room[self.end[edge]]) | (self.slope[way] != 0)
        passed = apart & (kind > 0) & (side != 0) & (self.length[way] <= BESIDE_METRES)
        clear = (self.length[way] <= NEAR_METRES) & (abs(angle) <= 100) & self._is_landmark(way)
        yield fact("pass", edge, passed & (self.slope[edge] == 0), kind, clear, side)
        yield fact("toward", self.edges, self.beyond > 0, self.beyond, False)
        behind = (kind == self.stairs) & (abs(angle) >= AWAY_DEGREES[0])
        clear = (abs(angle) >= AWAY_DEGREES[1]) & (self.length[way] <= 2) & self._is_landmark(way)
        yield fact("away", edge, behind, kind, clear & (self.slope[edge] == 0))

        edge, way, angle = self.onward
        kind, level = self.beyond[way], (self.slope[edge] == 0) & self._is_landmark(way)
        clear = level & (abs(angle) <= 40) & ~self.changes[edge]
        yield fact("toward", edge, (kind > 0) & (abs(angle) <= 60), kind, clear)
        near = (kind > 0) & (self.length[way] <= NEAR_METRES) & (way != self.back[edge])
        close = level & (self.length[way] <= 2) & (abs(angle) <= 100) & (kind != self.new[edge])
        yield fact("by", edge, near, kind, close, _side(angle))
        yield fact("reach", edge, near, kind, close & (kind == self.stairs))
        yield fact("facing", edge, near & (abs(angle) < BESIDE_DEGREES[0]), kind, close)

    def _is_landmark(self, way: Ints) -> Bools:
        """Whether a way leads to real stairs, or to a room that is no passage."""
        return np.where(self.slope[way], self.steep[way], ~self.is_passage(self.new[way]))

    def _places(self) -> Iterator[Ints]:
        edges, new = self.edges, self.new
        # People's "stop in the kitchen" mostly means its first viewpoint.
        just_in, indoors = self.changes & (new != self.stairs), ~self.outdoors[self.end]
        yield fact("in", edges, new > 0, new, just_in)
        yield fact("entered", edges, self.changes, new, just_in & indoors & (new != self.hallway))
        yield fact("reach", edges, self.changes, new, just_in)
        yield from (fact(act, edges, self._stays_in_room(), new) for act in DEPTHS)

        edge, way, angle = self.onward
        close = self.length[way] <= DOORWAY_METRES
        in_door = (close & self.door[way]) | self.in_doorway[way]
        just_through = (way == self.back[edge]) & self.changes[way]
        true = in_door | (close & self.changes[way]) | (just_through & (self.length[way] <= 2))
        # The walk has come through it, or stands before it.
        clear = in_door & ((abs(angle) <= 60) | just_through)
        for kind in new[edge], new[way]:
            is_entered = (kind == new[edge]) == just_through  # People name the door by that room.
            yield fact("doorway", edge, true, kind, clear & is_entered)

    def _ends(self) -> Iterator[Ints]:
        """The end of a hall, its corner, and the far side of a room."""
        edges, old, new, (edge, way, angle) = self.edges, self.old, self.new, self.onward
        in_hall = new[way] == self.hallway
        goes_on, bends = (self._any(edge, in_hall & (abs(angle) <= most)) for most in (30, 75))
        faces = ~np.isnan(self.layout.edge_bearing)
        clear = (new == self.hallway) & ~bends & (self.slope == 0) & faces & ~self._falls_short()
        yield fact("end", edges, (old == self.hallway) & ~goes_on, old, clear)
        onward, turns = way != self.back[edge], (abs(angle) >= 45) & (abs(angle) <= 135)
        only_bends = ~self._any(edge, onward & ~(in_hall & turns & (self.slope[way] == 0)))
        yield fact(
            "corner", edges, self._any(edge, turns), self.hallway, clear & only_bends & (old == new)
        )

        within = self._stays_in_room()
        stays = self.room[self.end[way]] == self.room[self.end[edge]]
        goes_on, bends = (self._any(edge, stays & (abs(angle) <= most)) for most in (30, 75))
        clear = within & ~bends & ~self.is_passage(new) & (self.length >= ACROSS_METRES) & faces
        yield fact("across", edges, (old > 0) & ~(goes_on & within), old, clear & (self.slope == 0))

    def _stays_in_room(self) -> Bools:
        is_room = (self.new > 0) & (self.new != self.stairs)
        return is_room & (self.room[self.start] == self.room[self.end])

    def _falls_short(self) -> Bools:
        """Whether another way from an edge's start leads further down the hall than it does."""
        edge, way, angle = self.forks
        further = self.length[way] * np.cos(np.radians(angle)) > self.length[edge] + FURTHER_METRES
        return self._any(edge, further & (self.new[way] == self.hallway))

    def _stairs(self) -> Iterator[Ints]:
        edges, stairs, node, size = self.edges, self.stairs, self.end, len(self.room_kind)
        # Each of these is by "up" and "down", and says of stairs that go that way:
        goes = {}  # by node, whether they start there;
        near = {}  # by edge, whether they start near its end, or it came by them;
        soon = {}  # whether they start at its end, or one short level edge on;
        left = {}  # how many metres of them are left at its end;
        real = {}  # and whether they are near, with a whole flight left.
        short = (self.slope == 0) & (self.length <= NEAR_METRES)

        def or_nearby(true: Bools, by: Bools) -> Bools:
            """Whether it is true of each edge's end, or of a node one of these edges away."""
            return (true | self._any(self.start, by & true[node], size))[node]

        for act, slope in CLIMBS.items():
            climbs = self.slope == slope
            yield fact(act, edges, climbs)
            close = self._any(self.start, climbs & (self.length <= NEAR_METRES), size)
            near[act] = (self.slope == -slope) | close[node]
            left[act] = self.still_to_climb(slope)[node]
            real[act] = near[act] & (left[act] >= FLIGHT_METRES)
            goes[act] = self._any(self.start, climbs, size)
            soon[act] = or_nearby(goes[act], short & np.isin(self.new, (0, stairs)))

        on, midway = near["up"] & near["down"], real["up"] & real["down"]
        share = left["down"] / (left["up"] + left["down"]).clip(0.01)
        yield from (fact(act, edges, on, stairs, midway) for act in ("stairs", "in"))
        yield fact("halfway", edges, on, stairs, midway & (abs(share - 0.5) <= HALFWAY))
        # Many a staircase has a label and no edges, since nobody scanned it.
        labelled = or_nearby(self.room_kind == stairs, short)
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
        positions, found = self.layout.positions, np.zeros(len(self.room_kind), dtype=bool)
        for step in positions[self.room_kind == self.stairs]:
            east, north, up = (step - positions).T
            near = np.hypot(east, north) <= DOORWAY_METRES
            found |= near & (slope * up >= STEP_METRES) & (abs(up) <= DOORWAY_METRES)
        return found

    def _objects_on_the_way(self) -> Iterator[Ints]:
        """An object at no known distance is taken to be near."""
        edge, kind, angle, metres = self._sightings(self.start)
        along, aside = metres * np.cos(np.radians(angle)), metres * abs(np.sin(np.radians(angle)))
        side, length = np.sign(np.nan_to_num(angle)), self.across[edge]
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
        edge, kind, angle, metres = self._sightings(self.end)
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
            self.start[edge] * len(self.kinds) + kind,
            self.seen_from * len(self.kinds) + self.seen_kind,
        )
        clear = ~known & (abs(angle) <= 90) & ~self.is_passage(self.new[edge])
        yield fact("with", edge, self.changes[edge], self.new[edge], clear, other=kind)
        room = self.room
        rooms, things = np.divmod(
            np.unique(room[self.seen_from] * len(self.kinds) + self.seen_kind), len(self.kinds)
        )
        entry, held = matching(room[self.end], rooms)
        yield fact("with", entry, True, self.new[entry], False, other=things[held])

    def _sightings(self, nodes: Ints) -> tuple[Ints, Ints, Floats, Floats]:
        """Return the edge, the kind, the angle and the metres of each, from one end of it."""
        edge, sight = matching(nodes, self.seen_from)
        angle = turn_between(self.layout.edge_bearing[edge], self.seen_bearing[sight])
        return edge, self.seen_kind[sight], angle, self.seen_metres[sight]

    def _counted(self, rows: Ints) -> Iterator[Ints]:
        """Two of a kind on one side are also "the chairs", and neither is clearly "the chair"."""
        facts = Facts(*rows)
        keys = (facts.edge * len(self.kinds) + facts.kind) * 3 + facts.side
        _, group, counts = np.unique(keys, return_inverse=True, return_counts=True)
        several = Facts(*rows[:, counts[group] > 1])
        yield np.array(several._replace(kind=several.kind + len(self.things)))
        yield np.array(facts._replace(clear=facts.clear * (counts[group] == 1)))


_definitions_of = lru_cache(maxsize=4)(Definitions)
