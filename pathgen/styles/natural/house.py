"""A layout's facts as bit sets, so that one AND says whether a claim is true of a step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.turns import (
    BACK,
    LEFT,
    RIGHT,
    STRAIGHT,
    bends_along,
    is_bend,
    turn_onto,
    way_of,
)
from pathgen.styles.natural.claims import ACT, ACTS, CLIMBS, CROSSINGS, MOVES, PLACES
from pathgen.styles.natural.facts import Definitions
from pathgen.world.geometry import TURN_DEGREES, Bools, Gait, Ints, matching
from pathgen.world.layout import Layout

Bits = NDArray[np.object_]  # Python's integers, which have as many bits as they need.
Kinds = frozenset[str] | None
EVERY_FACT = -1
BY_OBJECTS = "toward", "pass", "by"
START = -1
Arrival = tuple[
    int, int, float
]  # The edge by which the walker came or START, the node, the facing.


@dataclass(slots=True, eq=False)
class Step:
    """Taking one `edge` after another, by a `turn`, to a `node` and a `facing`."""

    edge: int
    node: int
    facing: float
    place: int | tuple[int, float]  # Steps to one place have the same ways on.
    turn: float
    turns: bool
    is_choice: bool  # It turns where another kind of way was open.
    slope: int
    steep: bool
    ends_flight: bool
    opens_gait: bool  # It begins to back up, to rise or to sink, which must be said.
    is_plain: bool  # It has neither that nor stairs.
    # The rest are sets of facts.
    at_start: int
    before_turn: int  # Those of its start and of its crossing, if it starts in that doorway.
    during: int
    at_end: int
    facts: int  # The last three together.
    lasts: int  # Those by which an earlier claim speaks of this step too.
    signs: int
    other_signs: int

    @property
    def arrival(self) -> Arrival:
        return self.edge, self.node, self.facing


Walk = Sequence[Step]


class House(Definitions):
    """Each distinct fact has a bit, and `bits` has each edge's.

    A way's *signs* are the facts of the doors, stairs and objects that lie that way. Three tables
    have a row for each edge, and a column for each way of turning after it: left, straight, right
    and back. `signs` has those of that way alone, `other_signs` those of the other ways, and
    `is_only_way` says whether there is no other way on.
    """

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        self._masks: dict[object, int] = {}
        self._number_facts()
        self._tabulate_ways()
        self._tabulate_steps()
        self._edge_to: list[dict[int, int]] = [{} for _ in range(len(layout))]
        for edge, (start, end) in enumerate(np.c_[self.start, self.end].tolist()):
            self._edge_to[start][end] = edge
        self._steps: dict[tuple[Arrival, int], Step] = {}
        self._steps_onward: dict[object, list[Step]] = {}

    def _number_facts(self) -> None:
        edge, act, _, kind, side, other = self.facts
        shape = len(ACTS), len(self.kinds), 3, len(self.kinds)
        codes = np.ravel_multi_index((act, kind, side + 1, other), shape)
        distinct, number = np.unique(codes, return_inverse=True)
        bits = np.array([1 << at for at in range(len(distinct))], dtype=object)
        self.bits = _united(edge, bits[number], len(self.edges))
        # By act and kind: the bit, the side and the other landmark of each fact.
        self._listed: list[dict[str, list[tuple]]] = [defaultdict(list) for _ in ACTS]
        rows = np.transpose(np.unravel_index(distinct, shape)).tolist()
        for bit, (act, kind, side, other) in zip(bits, rows, strict=True):
            self._listed[act][self.kinds[kind]].append((bit, side - 1, self.kinds[other]))

    def mask(self, act: str, kinds: Kinds = None, side: int = 0, others: Kinds = None) -> int:
        """Return the facts of this act with any of these landmarks. None, or 0, fits all."""
        if (asked := (act, kinds, side, others)) not in self._masks:
            listed, mask = self._listed[ACT[act]], 0
            for kind in listed if kinds is None else kinds:
                for bit, its_side, other in listed.get(kind, ()):
                    if side in (0, its_side) and (others is None or other in others):
                        mask |= bit
            self._masks[asked] = mask
        return self._masks[asked]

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
            self.signs = self.other_signs = np.zeros((len(self.edges), 4), object)
            self.is_only_way = np.zeros((len(self.edges), 4), bool)
            return
        edge, onward, turn = self.onward
        way = np.where(np.isnan(turn), BACK, way_of(turn))
        cell, cells = 4 * edge + way, 4 * len(self.edges)
        objects = frozenset(kind for kind in self.kinds if ":" in kind)
        of_objects = self.bits[onward] & sum(self.mask(act, objects) for act in BY_OBJECTS)
        signs = self._signs_of_edges()[onward] | np.where(way == BACK, 0, of_objects)
        signs = _united(cell, signs, cells).reshape(-1, 4)
        self.other_signs = np.bitwise_or.reduce([np.roll(signs, by, axis=1) for by in (1, 2, 3)])
        self.signs = signs & ~self.other_signs
        is_open = np.bincount(cell, minlength=cells).reshape(-1, 4) > 0
        has_one_way = is_open[:, :BACK].sum(axis=1, keepdims=True) == 1
        self.is_only_way = is_open & has_one_way
        self.signs[:, BACK], self.is_only_way[:, BACK] = 0, False

    def _tabulate_steps(self) -> None:
        """Work out a Step's facts by edge and, where it matters, by the way of turning onto it."""
        self._at_end = self.bits & self._facts_of(*PLACES)
        self._doorway_crossing = np.where(
            self.in_doorway, self.bits & self._facts_of(*CROSSINGS), 0
        )
        # One goes around a thing that is on the inside of the turn.
        on_left, on_right = self.mask("around", side=-1), self.mask("around", side=1)
        not_around = np.array([on_right, on_left | on_right, on_left], object)
        self._during = self.bits[:, None] & self._facts_of(*MOVES) & ~not_around
        # "Go straight" ends at a turn, and "cross the room" at its edge.
        ended_by_turn = np.array([self.mask("ahead"), 0, self.mask("ahead")], object)
        ended_by_exit = self.changes.astype(object)[:, None] * self.mask("cross")
        self._lasts = self._during & ~(ended_by_turn | ended_by_exit)

    def _new_step(self, arrival: Arrival, there: int) -> Step:
        came_by, node, facing = arrival
        edge = self._edge_to[node][there]
        bearing, slope = self.layout.edge_bearing.item(edge), self.slope.item(edge)
        turn, facing = turn_onto(facing, bearing)
        turns = abs(turn) > TURN_DEGREES
        way = (RIGHT if turn > 0 else LEFT) if turns else STRAIGHT
        is_choice = turns and not self.leeway.skips_turns  # A graph's first move is none.
        signs = other_signs = at_start = before_turn = last_slope = 0
        if came_by != START:
            cell = came_by, BACK if turn == -180 else way
            is_choice = turns and not self.is_only_way[cell]
            signs, other_signs = self.signs[cell], self.other_signs[cell]
            at_start, last_slope = self._at_end[came_by], self.slope.item(came_by)
            if crossing := self._doorway_crossing[edge]:
                before_turn = at_start | crossing
        place = edge if facing == bearing else (edge, facing)
        # A flight goes on over one level edge, or over any that are labelled stairs.
        ends_flight = not (slope or last_slope or self.new.item(edge) == self.stairs)
        during, lasts, at_end = self._during[edge, way], self._lasts[edge, way], self._at_end[edge]
        opens_gait = False
        if gait := self.layout.edge_gait.item(edge):
            goes_on = came_by != START and not turns and gait == self.layout.edge_gait[came_by]
            opens_gait = gait != Gait.SPOT and not goes_on
        steep, facts = self.steep.item(edge), before_turn | during | at_end
        return Step(
            edge, there, facing, place, turn, turns, is_choice, slope, steep, ends_flight,
            opens_gait, not (slope or opens_gait),
            at_start, before_turn, during, at_end, facts, lasts, signs, other_signs,
        )  # fmt: skip

    def step(self, arrival: Arrival, there: int) -> Step:
        if (step := self._steps.get(key := (arrival, there))) is None:
            step = self._steps[key] = self._new_step(arrival, there)
        return step

    def steps_from(self, node: int, facing: float) -> list[Step]:
        """Return every first step of a walk that starts here."""
        return [self.step((START, node, facing), there) for there in self._edge_to[node]]

    def steps_onward(self, step: Step) -> list[Step]:
        """Return every step that can follow this one, but for the way back."""
        if (steps := self._steps_onward.get(step.place)) is None:
            came_from, arrival = int(self.start[step.edge]), step.arrival
            onward = (there for there in self._edge_to[step.node] if there != came_from)
            steps = self._steps_onward[step.place] = [self.step(arrival, there) for there in onward]
        return steps

    def steps(self, path: Sequence[int], facing: float, as_published: bool = False) -> list[Step]:
        """Return the steps along a path, with each bend as a turn."""
        steps, arrival = [], (START, path[0], facing)
        for there in path[1:]:
            steps.append(step := self.step(arrival, there))
            arrival = step.arrival
        if not as_published:
            bends = bends_along([step.turn for step in steps], [step.slope for step in steps])
            for at, degrees in bends.items():
                steps[at] = self._as_bend(steps[at], degrees)
        return steps

    def bends_after(self, walk: Walk, steps: list[Step]) -> list[Step]:
        """Return those of these next steps that a reader could take for a bend, as such."""
        bends = []
        for step in steps:
            if step.turns or step.slope:
                continue
            swing = step.turn
            for at in range(len(walk) - 1, 0, -1):  # Add the small turns before it, one by one.
                if walk[at].turns or walk[at].slope or walk[at - 1].slope:
                    break
                if is_bend(swing := swing + walk[at].turn):
                    bends.append(self._as_bend(step, swing))
                    break
        return bends

    def _as_bend(self, step: Step, degrees: float) -> Step:
        """No landmark excuses a bend, and "go straight" does not last through it."""
        lasts = step.lasts & ~self.mask("ahead")
        return replace(step, turn=degrees, turns=True, is_choice=True, lasts=lasts, signs=0)


def _united(groups: Ints, bits: Bits, size: int) -> Bits:
    """Return the union of the bits in each of `size` groups."""
    united = np.zeros(size, dtype=object)
    np.bitwise_or.at(united, groups, bits)
    return united


house_of = lru_cache(maxsize=4)(House)
