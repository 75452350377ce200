"""A layout's facts as bit sets, and where each set holds."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.turns import BACK, way_of
from pathgen.styles.natural.claims import ACT, ACTS, CLIMBS, CROSSINGS, LASTING, MOVES, among
from pathgen.styles.natural.facts import Definitions
from pathgen.world.geometry import Bools, Ints, matching
from pathgen.world.layout import Layout

Bits = NDArray[np.object_]  # Python's integers, which have as many bits as they need.
Roles = NDArray[np.uint8]
Kinds = frozenset[str] | None
EVERY_FACT = -1
BY_OBJECTS = "toward", "pass", "by"


class Role:
    """What a fact is to a step along its edge. Several of these may be united."""

    # A move that the step makes, by how it turns onto the edge. The first three are 1 << way.
    LEFT, STRAIGHT, RIGHT, BEND = 1, 2, 4, 8
    TURNING = LEFT | RIGHT | BEND
    MOVE = TURNING | STRAIGHT
    PLACE = 16  # Where it ends.
    DOORWAY = 32  # The crossing of a doorway in which it starts.
    LASTS = 64  # A claim that was met by an earlier step speaks of this one too.
    ANY = MOVE | PLACE | DOORWAY


class House(Definitions):
    """Each distinct fact has a bit, and `bits` has each edge's.

    A way's *signs* are the facts of the doors, stairs and objects that lie that way. Their table
    has a row for each edge, and a column for each way of turning after it: left, straight, right
    and back. So has `is_only_way`, which says whether there is no other way on.

    By edge, `roles` unites those of all its facts, and `moves_on` those of the moves that go on
    to its end whatever the turn.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self.mask = lru_cache(maxsize=20_000)(self._mask)
        self._number_facts()
        self._tabulate_ways()
        self._tabulate_roles()

    def _number_facts(self) -> None:
        edge, act, _, kind, side, other = self.facts
        shape = len(ACTS), len(self.kinds), 3, len(self.kinds)
        codes = np.ravel_multi_index((act, kind, side + 1, other), shape)
        self._by_number = np.argsort(codes)
        is_new = np.diff(codes[self._by_number], prepend=-1) > 0
        distinct, self._numbers = codes[self._by_number[is_new]], np.cumsum(is_new) - 1
        has_fact = np.zeros((len(self.edges), len(distinct)), bool)
        has_fact[edge[self._by_number], self._numbers] = True
        packed = map(bytes, np.packbits(has_fact, axis=1, bitorder="little"))
        self.bits = np.array([int.from_bytes(row, "little") for row in packed], dtype=object)
        # By act and kind: the bit, the side and the other landmark of each fact.
        self._listed: list[dict[str, list[tuple]]] = [defaultdict(list) for _ in ACTS]
        rows = np.transpose(np.unravel_index(distinct, shape)).tolist()
        for at, (act, kind, side, other) in enumerate(rows):
            self._listed[act][self.kinds[kind]].append((1 << at, side - 1, self.kinds[other]))

    def _mask(self, act: str, kinds: Kinds = None, side: int = 0, others: Kinds = None) -> int:
        """Return the facts of this act with any of these landmarks. None, or 0, fits all."""
        listed, mask = self._listed[ACT[act]], 0
        for kind in listed if kinds is None else kinds:
            for bit, its_side, other in listed.get(kind, ()):
                if side in (0, its_side) and (others is None or other in others):
                    mask |= bit
        return mask

    def _facts_of(self, *acts: str) -> int:
        return sum(map(self.mask, acts))

    def is_clear(self, act: str, edges: Ints, kinds: Ints, sides: Ints) -> Bools:
        """Return whether each edge has a clear fact of this act, with that kind on that side."""
        facts, size = self.facts, len(self.kinds)
        rows = (facts.act == ACT[act]) & (facts.clear > 0)
        clear = (facts.edge[rows] * size + facts.kind[rows]) * 3 + facts.side[rows]
        return np.isin((edges * size + kinds) * 3 + sides, clear)

    def _signs_of_edges(self) -> Bits:
        """Return the facts of the room's exits and stairs whose shortest way each edge begins."""
        room, start, end = self.room, self.start, self.end
        crossings, climbs = self._facts_of(*CROSSINGS), self._facts_of(*CLIMBS)
        exits, flights = np.flatnonzero(room[start] != room[end]), np.flatnonzero(self.slope)
        # An unlabelled room could be any.
        exit_signs = np.where(self.new[exits] > 0, self.bits[exits], EVERY_FACT) & crossings
        # A room's stairs are those in it, and those at a viewpoint of stairs just off it.
        to_stairs = exits[self.new[exits] == self.stairs]
        beside, flight = matching(end[to_stairs], start[flights])
        stairs = np.concatenate([flights, flights[flight]])
        # Each of those is a *target*, which has a room, a goal and signs.
        rooms = room[start[np.concatenate([exits, flights, to_stairs[beside]])]]
        goals = end[np.concatenate([exits, stairs])]
        signs = np.concatenate([exit_signs, self.bits[stairs] & climbs])

        by_room = np.argsort(room, kind="stable")
        target, place = matching(rooms, room[by_room])
        is_elsewhere = goals[target] != by_room[place]
        target, node = target[is_elsewhere], by_room[place[is_elsewhere]]
        distinct, row = np.unique(goals, return_inverse=True)
        hop = self.layout.shortest_paths(distinct)[1][row[target], node] if len(goals) else node
        found = _united(self.layout.edges_between(node, hop), signs[target], len(start))
        # Stairs at the viewpoint itself are the only ones meant.
        at_hand = _united(start, self.bits & climbs, len(self.layout))
        return (found & ~at_hand[start]) | (self.bits & climbs)

    def _tabulate_ways(self) -> None:
        if not self.leeway.skips_turns:
            self._signs = np.zeros((len(self.edges), 4), object)
            self.is_only_way = np.zeros((len(self.edges), 4), bool)
            return
        edge, onward, turn = self.onward
        way = np.where(np.isnan(turn), BACK, way_of(turn))
        cell, cells = 4 * edge + way, 4 * len(self.edges)
        objects = frozenset(kind for kind in self.kinds if ":" in kind)
        signs = self._signs_of_edges()
        with_objects = signs | self.bits & sum(self.mask(act, objects) for act in BY_OBJECTS)
        signs = np.where(way == BACK, signs[onward], with_objects[onward])
        self._signs = _united(cell, signs, cells).reshape(-1, 4)
        is_open = np.bincount(cell, minlength=cells).reshape(-1, 4) > 0
        has_one_way = is_open[:, :BACK].sum(axis=1, keepdims=True) == 1
        self.is_only_way = is_open & has_one_way
        self.is_only_way[:, BACK] = False

    def shows_way(self, signs: Bits, came_by: Ints, way: Ints) -> Bools:
        """Return whether each set of signs lies that way after that edge, and no other way."""
        shows = signs.astype(bool) & (way != BACK)
        shows[shows] = signs[shows] & self._signs[came_by[shows], way[shows]]
        ways = (signs[shows, None] & self._signs[came_by[shows]]).astype(bool)
        shows[shows] = ways.sum(axis=1) == 1
        return shows

    def _tabulate_roles(self) -> None:
        edge, act, _, _, side, _ = self.facts
        # One goes around a thing that is on the inside of the turn.
        as_move = np.array([Role.LEFT, Role.MOVE, Role.RIGHT])[among(act, "around") * side + 1]
        roles = np.where(among(act, *MOVES), as_move, Role.PLACE)
        roles += Role.DOORWAY * (among(act, *CROSSINGS) & self.in_doorway[edge])
        # "Go straight" ends at a turn, and "cross the room" at its edge.
        goes_on = ~(among(act, "ahead") | (among(act, "cross") & self.changes[edge]))
        roles += Role.LASTS * (among(act, *LASTING) & goes_on)
        self._fact_roles = roles = roles.astype(np.uint8)
        self.roles = _united(edge, roles, len(self.edges))
        self.moves_on = _united(edge, roles * goes_on, len(self.edges)) & Role.MOVE

    def ends_flight(self, edge: Any, last_slope: Any) -> Any:
        """A flight goes on over one level edge, or over any that are labelled stairs."""
        return (self.slope[edge] == 0) & (last_slope == 0) & (self.new[edge] != self.stairs)

    def roles_of(self, masks: Sequence[int]) -> Roles:
        """Return by mask and by edge the Roles of those of its facts that the edge has.

        A column before the others stands for no edge, which only EVERY_FACT fits.
        """
        size, width = self._numbers[-1] // 8 + 1, len(self.edges) + 1
        packed = b"".join(max(mask, 0).to_bytes(size, "little") for mask in masks)
        has_fact = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").view(bool)
        mask, number = np.divmod(np.flatnonzero(has_fact), 8 * size)
        pair, place = matching(number, self._numbers)
        row = self._by_number[place]
        cells = mask[pair] * width + self.facts.edge[row] + 1
        roles = _united(cells, self._fact_roles[row], len(masks) * width).reshape(-1, width)
        roles[[mask == EVERY_FACT for mask in masks]] = Role.ANY
        return roles


def _united(groups: Ints, bits: NDArray[Any], size: int) -> NDArray[Any]:
    """Return the union of the bits in each of `size` groups."""
    united = np.zeros(size, dtype=bits.dtype)
    np.bitwise_or.at(united, groups, bits)
    return united


house_of = lru_cache(maxsize=4)(House)
