"""A scan's facts as bit sets, so that one AND says whether a claim is true of a step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from weakref import proxy

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.turns import (
    BACK,
    LEFT,
    NO_SWING,
    RIGHT,
    STRAIGHT,
    bend_of,
    swung,
    turn_onto,
    way_of,
)
from pathgen.styles.natural.claims import ACT, ACTS, CLIMBS, CROSSINGS, MOVES, PLACES
from pathgen.styles.natural.facts import Definitions, Facts
from pathgen.world import geometry
from pathgen.world.geometry import TURN_DEGREES, Bools, Ints, matching
from pathgen.world.interior import Interior
from pathgen.world.scan import Scan

Bits = NDArray[np.object_]  # Python's integers, which have as many bits as they need.
Arrival = tuple[int, int, float]
Kinds = frozenset[str] | None
START = -1  # In place of the edge by which the walker came.
BY_OBJECTS = "toward", "pass", "by"


@dataclass(slots=True, eq=False)
class Step:
    """Taking one `edge` after another, to a `node` and a `facing`. Steps to one `place` have the
    same ways on: that is the edge, with the facing if it has no bearing of its own.

    `at` has the facts of its first viewpoint. `before` has those that are true ahead of its `turn`,
    if that is made in a doorway; `during`, those of the edge; and `after`, those of its end.
    `facts` has those three, and `lasts` those by which a claim goes on over it.
    A `free` turn has no counterfactual. `toward` has the signs of the ways that begin with this
    kind of turn alone, and `against` those of all others.
    """

    place: int | tuple[int, float]
    edge: int
    node: int
    facing: float
    turn: float
    turns: bool
    at: int
    before: int
    during: int
    after: int
    facts: int
    lasts: int
    free: bool
    toward: int
    against: int
    slope: int
    steep: bool
    ends_flight: bool

    @property
    def pose(self) -> Arrival:
        return self.edge, self.node, self.facing


class House(Interior):
    """Each distinct fact has a bit. `bits` has each edge's.

    An edge's *signs* are the doors, stairs and objects to which it is the way. After each edge,
    `toward` and `against` have those of each way of turning, and `free` says if there is only one.
    """

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        # With no cycle of references, a house's many steps are freed as soon as it is done with.
        self.defined = defined = Definitions(proxy(self))
        self.kinds, self.facts = defined.kinds, defined.table()
        edge, act, _, kind, side, other = self.facts
        shape = len(ACTS), len(self.kinds), 3, len(self.kinds)
        codes = np.ravel_multi_index((act, kind, side + 1, other), shape)
        codes, bit = np.unique(codes, return_inverse=True)
        self._listed: list[dict[str, list[tuple[int, int, str]]]] = [
            defaultdict(list) for _ in ACTS
        ]
        for at, own in enumerate(np.transpose(np.unravel_index(codes, shape)).tolist()):
            self._listed[own[0]][self.kinds[own[1]]].append(
                (1 << at, own[2] - 1, self.kinds[own[3]])
            )
        self._masks: dict[object, int] = {}
        values = np.array([1 << at for at in range(len(codes))], dtype=object)
        self.bits = _united(edge, values[bit], len(scan.edge_start))
        self._crossings = self._of(*CROSSINGS)
        self._add_choices(self._signs())
        columns = [scan.edge_end, scan.edge_bearing, scan.edge_slope, self.steep]
        after = self.bits & self._of(*PLACES)
        columns += after, self._facts_by_way(after)
        columns.append(np.where(defined.in_doorway, self.bits & self._crossings, 0))
        columns.append(defined.new == defined.stairs)
        self._edges = list(zip(*(column.tolist() for column in columns), strict=True))
        self._exits: list[dict[int, int]] = [{} for _ in scan.viewpoints]
        for at, (start, own) in enumerate(zip(scan.edge_start.tolist(), self._edges, strict=True)):
            self._exits[start][own[0]] = at
        self._steps: dict[tuple[Arrival, int], Step] = {}
        self._onward: dict[object, list[Step]] = {}

    def _facts_by_way(self, after: Bits) -> Bits:
        """A Step's `during`, `facts` and `lasts`, by edge and by the way of turning onto it."""
        # One goes around a thing that is on the inside of the turn.
        left, right = (self.mask("around", side=side) for side in (-1, 1))
        ahead, moves = self.mask("ahead"), self._of(*MOVES)
        during = self.bits[:, None] & moves & ~np.array([right, left | right, left], object)
        ended = self.changes.astype(object)[:, None] * self.mask("cross")
        lasts = during & ~(ended | np.array([ahead, 0, ahead], object))
        return np.stack([during, during | after[:, None], lasts], axis=2)

    def mask(self, act: str, kinds: Kinds = None, side: int = 0, others: Kinds = None) -> int:
        """The facts of this act, with any of these landmarks. None, or a `side` of 0, fits all."""
        if (asked := (act, kinds, side, others)) in self._masks:
            return self._masks[asked]
        listed, mask = self._listed[ACT[act]], 0
        for kind in listed if kinds is None else kinds:
            for bit, own_side, other in listed.get(kind, ()):
                if side in (0, own_side) and (others is None or other in others):
                    mask |= bit
        self._masks[asked] = mask
        return mask

    def is_clear(self, act: str, edges: Ints, kinds: Ints, sides: Ints) -> Bools:
        own = Facts(
            *(
                column[(self.facts.act == ACT[act]) & (self.facts.clear > 0)]
                for column in self.facts
            )
        )
        size = len(self.kinds)
        return np.isin(
            (edges * size + kinds) * 3 + sides, (own.edge * size + own.kind) * 3 + own.side
        )

    def _of(self, *acts: str) -> int:
        return sum(map(self.mask, acts))

    def _signs(self) -> Bits:
        """Of the ways out of an edge's room, and its stairs, those whose shortest way it begins."""
        scan, room, defined = self.scan, self.room, self.defined
        start, end, climbs = scan.edge_start, scan.edge_end, self._of(*CLIMBS)
        exits, flights = np.flatnonzero(room[start] != room[end]), np.flatnonzero(scan.edge_slope)
        # An unlabelled room could be any.
        shown = np.where(defined.new[exits] > 0, self.bits[exits], -1) & self._crossings
        # Stairs in a room, or at a viewpoint of stairs just off it.
        off = exits[defined.new[exits] == defined.stairs]
        beside, flight = matching(end[off], start[flights])
        stairs = np.concatenate([flights, flights[flight]])
        rooms = room[start[np.concatenate([exits, flights, off[beside]])]]
        goals = end[np.concatenate([exits, stairs])]
        signs = np.concatenate([shown, self.bits[stairs] & climbs])

        order = np.argsort(room, kind="stable")
        goal, node = matching(rooms, room[order])
        goal, node = (own[goals[goal] != order[node]] for own in (goal, order[node]))
        ends, row = np.unique(goals, return_inverse=True)
        hop = scan.shortest_paths(ends)[1][row[goal], node] if len(ends) else node
        found = _united(scan.edges_between(node, hop), signs[goal], len(start))
        # Stairs at the viewpoint itself are the only ones meant.
        at_hand = _united(start, self.bits & climbs, len(scan))
        return found & ~at_hand[start] | self.bits & climbs

    def _add_choices(self, signs: Bits) -> None:
        edge, way, turn = self.defined.pairs
        kind, size = np.where(np.isnan(turn), BACK, way_of(turn)), len(signs)
        objects = frozenset(kind for kind in self.kinds if ":" in kind)
        seen = sum(self.mask(act, objects) for act in BY_OBJECTS)
        signs = signs[way] | np.where(kind == BACK, 0, self.bits[way] & seen)
        self.toward = _united(4 * edge + kind, signs, 4 * size).reshape(size, 4)
        self.against = np.bitwise_or.reduce([np.roll(self.toward, by, 1) for by in (1, 2, 3)])
        self.toward &= ~self.against
        there = np.bincount(4 * edge + kind, minlength=4 * size).reshape(size, 4) > 0
        self.free = there & (there[:, :BACK].sum(axis=1, keepdims=True) == 1)
        self.free &= self.scan.shows_other_ways
        self.toward[:, BACK], self.free[:, BACK] = 0, False
        columns = self.free, self.toward, self.against
        self._choices = list(zip(*(own.ravel().tolist() for own in columns), strict=True))

    def _step(self, pose: Arrival, there: int) -> Step:
        came_by, node, facing = pose
        edge = self._exits[node][there]
        _, bearing, slope, steep, after, by_way, crossing, on_stairs = self._edges[edge]
        turn, facing = turn_onto(facing, bearing)
        way = STRAIGHT if abs(turn) <= TURN_DEGREES else RIGHT if turn > 0 else LEFT
        during, facts, lasts = by_way[way]
        free, toward, against = True, 0, 0  # The first move is no choice.
        at = before = sloped = 0
        if came_by != START:
            _, _, sloped, _, at, _, _, _ = self._edges[came_by]
            free, toward, against = self._choices[4 * came_by + (BACK if turn == -180 else way)]
            if crossing:
                before = at | crossing
                facts |= before
        # A flight goes on over one level edge, or over any that are labelled stairs.
        ends_flight = not (slope or sloped or on_stairs)
        place = edge if facing == bearing else (edge, facing)
        return Step(
            place, edge, there, facing, turn, way != STRAIGHT,
            at, before, during, after, facts, lasts,
            free, toward, against, slope, steep, ends_flight,
        )  # fmt: skip

    def step(self, pose: Arrival, there: int) -> Step:
        if (step := self._steps.get(key := (pose, there))) is None:
            step = self._steps[key] = self._step(pose, there)
        return step

    def steps_from(self, pose: Arrival) -> list[Step]:
        return [self.step(pose, there) for there in self._exits[pose[1]]]

    def steps_onward(self, step: Step) -> list[Step]:
        """All that can follow this one, but for the way back."""
        if (steps := self._onward.get(step.place)) is None:
            came_from, pose = int(self.scan.edge_start[step.edge]), step.pose
            steps = [self.step(pose, own) for own in self._exits[step.node] if own != came_from]
            self._onward[step.place] = steps
        return steps

    def steps(self, path: Sequence[int], facing: float, as_published: bool = False) -> list[Step]:
        steps: list[Step] = []
        pose, swing = (START, path[0], facing), NO_SWING
        for there in path[1:]:
            step = self.step(pose, there)
            if as_published or not steps or step.turns or step.slope or steps[-1].slope:
                swing = NO_SWING
            elif bend := bend_of(swing := swung(swing, step.turn)):
                step, swing = self._bent(step, bend), NO_SWING
            steps.append(step)
            pose = step.pose
        return steps

    def bends_after(self, walk: Sequence[Step], steps: list[Step]) -> list[Step]:
        """Return those of these small turns, as bends, that add up to one with the steps before."""
        sums, turned = [], 0.0
        for at in range(len(walk) - 1, 0, -1):
            if walk[at].turns or walk[at].slope or walk[at - 1].slope:
                break
            turned += walk[at].turn
            if abs(turned) > geometry.BEND_DEGREES - TURN_DEGREES:
                sums.append(turned)
        bends = []
        for step in (own for own in steps if not (own.turns or own.slope)) if sums else ():
            wide = (own + step.turn for own in sums if abs(own + step.turn) > geometry.BEND_DEGREES)
            if degrees := next(wide, None):
                bends.append(self._bent(step, degrees))
        return bends

    def _bent(self, step: Step, degrees: float) -> Step:
        """No landmark excuses a bend, and "go straight" does not last through it."""
        lasts = step.lasts & ~self.mask("ahead")
        return replace(step, turn=degrees, turns=True, lasts=lasts, free=False, toward=0)


def _united(groups: Ints, bits: Bits, size: int) -> Bits:
    united = np.zeros(size, dtype=object)
    np.bitwise_or.at(united, groups, bits)
    return united


@lru_cache(maxsize=4)
def house_of(scan: Scan) -> House:
    return House(scan)
