"""The geometry of many walks through one scan, on flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgen.routes.turns import NO_SWING, bend_of, facings_along, swung
from pathgen.world import geometry
from pathgen.world.geometry import Floats, Ints
from pathgen.world.scan import Scan

Place = TypeVar("Place", bound=int | str)  # A node, or a viewpoint.


class Pose(NamedTuple):
    """A start: a node, the degrees that the agent faces there, and the rules for walks from it."""

    scan: Scan
    node: int
    facing: float
    as_published: bool = False

    @classmethod
    def of(cls, scan: Scan, node: int, heading: float, as_published: bool = False) -> "Pose":
        return cls(scan, node, float(scan.facing(heading)), as_published)


class Stretches(NamedTuple):
    """The measured legs of all walks, end to end. A leg is straight, and of one slope.

    Its `veer` is the sum of its turns that are too small to open a leg.
    """

    turn: Floats
    slope: Ints
    length: Floats
    veer: Floats
    first_step: Ints
    per_walk: Ints


@dataclass
class Walks:
    """Walks of at least one edge each. A *step* is one edge of one walk.

    `nodes` and the `step_*` arrays hold all walks end to end. Small turns that add up to a *bend*
    count as one turn, unless the walks are read `as_published`.
    """

    scan: Scan
    nodes: Ints
    steps: Ints
    headings: Floats
    as_published: bool = False

    @classmethod
    def of(cls, scan: Scan, paths: Sequence[Sequence[int]], headings: ArrayLike) -> "Walks":
        nodes = np.fromiter(chain.from_iterable(paths), dtype=np.intp)
        steps = np.array([len(path) - 1 for path in paths], dtype=np.intp)
        return cls(scan, nodes, steps, np.asarray(headings, dtype=float))

    def __len__(self) -> int:
        return len(self.steps)

    @cached_property
    def first_step(self) -> Ints:
        return np.cumsum(self.steps) - self.steps

    @cached_property
    def step_walk(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.steps)

    @property
    def starts(self) -> Ints:
        return self.nodes[self.first_step + np.arange(len(self))]

    @property
    def goals(self) -> Ints:
        return self.nodes[np.cumsum(self.steps + 1) - 1]

    @cached_property
    def step_start(self) -> Ints:
        return self.nodes[np.arange(len(self.step_walk)) + self.step_walk]

    @cached_property
    def step_end(self) -> Ints:
        return self.nodes[np.arange(len(self.step_walk)) + self.step_walk + 1]

    @cached_property
    def step_edge(self) -> Ints:
        return self.scan.edges_between(self.step_start, self.step_end)

    @cached_property
    def step_facing(self) -> Floats:
        """Before each step: the last bearing travelled, or else the start heading."""
        is_first = np.diff(self.step_walk, prepend=-1) > 0
        bearings = self.scan.edge_bearing[self.step_edge]
        return facings_along(bearings, is_first, self.scan.facing(self.headings))

    @cached_property
    def step_swerve(self) -> Floats:
        """The change of bearing at the viewpoint itself."""
        bearing = self.scan.edge_bearing[self.step_edge]
        return np.nan_to_num(geometry.turn_between(self.step_facing, bearing))

    @cached_property
    def step_turn(self) -> Floats:
        turn = self.step_swerve.copy()
        if len(turn) and not self.as_published:
            self._count_bends(turn)
        return turn

    @property
    def step_bends(self) -> geometry.Bools:
        return self.step_turn != self.step_swerve

    def _first_steps_of_legs(self, turn: Floats) -> Ints:
        slope = self.scan.edge_slope[self.step_edge]
        opens = (np.abs(turn) > geometry.TURN_DEGREES) | (slope != np.roll(slope, 1))
        opens[self.first_step] = True
        return np.flatnonzero(opens)

    def _count_bends(self, turn: Floats) -> None:
        """Give a bend's whole angle to the step at which it gets too wide to be called straight."""
        first, turned = self._first_steps_of_legs(turn), np.cumsum(turn)
        spread = np.maximum.reduceat(turned, first) - np.minimum.reduceat(turned, first)
        level = self.scan.edge_slope[self.step_edge[first]] == geometry.Slope.LEVEL
        legs = np.c_[first, np.append(first[1:], len(turn))]
        for start, end in legs[level & (spread > geometry.BEND_DEGREES)].tolist():
            swing = NO_SWING
            for step in range(start + 1, end):
                if bend := bend_of(swing := swung(swing, turn[step])):
                    turn[step], swing = bend, NO_SWING

    @property
    def turn_counts(self) -> Ints:
        """How many `junctions` each walk has. The turn onto its first bearing is none."""
        has_bearing = ~np.isnan(self.scan.edge_bearing[self.step_edge])
        earlier = np.cumsum(has_bearing) - has_bearing
        is_later = earlier > earlier[self.first_step][self.step_walk]
        turns = is_later & (abs(self.step_swerve) > geometry.TURN_DEGREES)
        return np.bincount(self.step_walk[turns], minlength=len(self))

    @cached_property
    def lengths(self) -> Floats:
        return np.add.reduceat(self.scan.edge_length[self.step_edge], self.first_step)

    @cached_property
    def stretches(self) -> Stretches:
        slope = self.scan.edge_slope[self.step_edge]
        turns = np.abs(self.step_turn) > geometry.TURN_DEGREES
        first = self._first_steps_of_legs(self.step_turn)
        length = np.add.reduceat(self.scan.edge_length[self.step_edge], first)
        per_walk = np.bincount(self.step_walk[first], minlength=len(self))
        veer = np.add.reduceat(np.where(turns, 0.0, self.step_turn), first)
        return Stretches(self.step_turn[first], slope[first], length, veer, first, per_walk)

    @property
    def drifts(self) -> Floats:
        """For each walk, the furthest that small turns take a level leg off its first bearing."""
        legs = self.stretches
        turned = np.cumsum(self.step_turn)
        leg_steps = np.diff(legs.first_step, append=len(turned))
        drift = np.abs(turned - np.repeat(turned[legs.first_step], leg_steps))
        drift[self.scan.edge_slope[self.step_edge] != geometry.Slope.LEVEL] = 0
        return np.maximum.reduceat(drift, self.first_step)

    def reversed(self) -> "Walks":
        """The same paths from goal to start, and the last one first."""
        columns = self.nodes[::-1], self.steps[::-1], self.headings[::-1]
        return Walks(self.scan, *columns, self.as_published)

    def take(self, which: Ints | Sequence[int]) -> "Walks":
        if isinstance(which, range) and which == range(len(self)):
            return self  # It keeps what has been measured.
        indices = np.asarray(which, dtype=np.intp)
        sizes = self.steps[indices] + 1
        shifts = (self.first_step + np.arange(len(self)))[indices] - (np.cumsum(sizes) - sizes)
        nodes = self.nodes[np.repeat(shifts, sizes) + np.arange(sizes.sum())]
        return Walks(self.scan, nodes, sizes - 1, self.headings[indices], self.as_published)

    def poses(self) -> list[Pose]:
        """Where each walk starts."""
        starts = zip(self.starts.tolist(), self.scan.facing(self.headings).tolist(), strict=True)
        return [Pose(self.scan, node, facing, self.as_published) for node, facing in starts]

    def paths(self) -> list[list[int]]:
        return split(self.nodes, self.steps + 1)

    def viewpoint_paths(self) -> list[list[str]]:
        return split(np.array(self.scan.viewpoints, dtype=object)[self.nodes], self.steps + 1)


def without_repeats(places: Sequence[Place]) -> list[Place]:
    """Leave out turns in place. Most walks have none, which is quicker to see."""
    return [*places] if len({*places}) == len(places) else [own for own, _ in groupby(places)]


def split(flat: NDArray[Any] | list[Any], sizes: Ints) -> list[list[Any]]:
    """Cut values that lie end to end into lists of these sizes."""
    values = flat if isinstance(flat, list) else flat.tolist()
    return [values[a:b] for a, b in pairwise([0, *np.cumsum(sizes).tolist()])]
