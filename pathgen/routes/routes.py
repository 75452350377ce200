"""The type that every reader gives: a batch of routes, as flat arrays."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen import seeding
from pathgen.routes.events import Events, find_events
from pathgen.routes.outline import WIDE_DEGREES, Outline, layout_of
from pathgen.routes.turns import facings_along
from pathgen.world import geometry
from pathgen.world.geometry import Bools, Floats, Ints
from pathgen.world.layout import Layout

if TYPE_CHECKING:
    from typing_extensions import Self


class Pose(NamedTuple):
    """A start: a node, the degrees that the agent faces there, and the rules for routes from it."""

    layout: Layout
    node: int
    facing: float
    as_published: bool = False
    outline: Outline | None = None  # That of a route that was logged.

    @classmethod
    def of(cls, scan: Layout, node: int, heading: float, as_published: bool = False) -> Pose:
        """On a graph, where the simulator rounds the heading."""
        return cls(scan, node, float(geometry.start_facing(heading)), as_published)


@dataclass
class Routes:
    """Routes of at least one step each. `nodes` and the `step_*` arrays hold them end to end.

    Attributes:
        layout: The points that they pass, with the rooms, things and other ways out at each.
        nodes: Those of each route, from its start to its goal.
        steps: How many steps each route has.
        headings: The radians that each faces at its start, or NaN where that is not known.
        as_published: Whether they are read by the published rules, which know no bends.
        outlines: For each route that was simplified, how it lies along the poses that were logged.
    """

    layout: Layout
    nodes: Ints
    steps: Ints
    headings: Floats
    as_published: bool = False
    outlines: Sequence[Outline] = ()

    @staticmethod
    def along(name: str, outlines: Sequence[Outline]) -> Routes:
        """Return the routes along these outlines, in the building of that `name`."""
        layout, radians = (
            layout_of(name, outlines),
            np.array([line.driven.heading for line in outlines]),
        )
        steps = np.array([len(outline.points) - 1 for outline in outlines])
        return Routes(layout, np.arange(len(layout)), steps, radians, outlines=outlines)

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def outlined(self) -> Routes:
        """These routes as their words speak of them. Only walks on a fine graph differ."""
        return self

    @cached_property
    def events(self) -> Events:
        return find_events(self)

    @property
    def facings(self) -> Floats:
        """The degrees that each route faces at its start."""
        return geometry.on_grid(np.degrees(np.mod(self.headings, 2 * np.pi)))

    @property
    def arrives(self) -> Ints:
        """For each of `nodes`, the pose or viewpoint at which its route reaches it."""
        return np.concatenate([outline.arrives for outline in self.outlines])

    @property
    def leaves(self) -> Ints:
        """For each of `nodes`, the last pose or viewpoint before its route moves on."""
        return np.concatenate([outline.leaves for outline in self.outlines])

    @property
    def scales(self) -> Floats:
        """How many times larger than a walk indoors each route is."""
        return np.array([outline.scale for outline in self.outlines], dtype=float)

    def outline_steps(self) -> list[list[int]]:
        """Return for each node of each `outlined` route its index in that route here."""
        return [list(range(steps + 1)) for steps in self.steps.tolist()]

    def choice_steps(self) -> list[Container[int]]:
        """Return for each route the steps at which it might have gone another way.

        Where the other ways are not known, that is any step.
        """
        return [range(steps + 1) for steps in self.steps.tolist()]

    def keys(self, seed: int) -> seeding.Keys:
        """Return each route's key, which depends on the seed and on its two ends alone."""
        ends = (np.round(outline.logged[[0, -1]], 3).tolist() for outline in self.outlines)
        return np.array([seeding.key_of(int(seed), points) for points in ends], dtype=np.uint64)

    @cached_property
    def first_step(self) -> Ints:
        return np.cumsum(self.steps) - self.steps

    @property
    def first_node(self) -> Ints:
        """Where each route begins in `nodes`."""
        return self.first_step + np.arange(len(self))

    @property
    def starts(self) -> Ints:
        return self.nodes[self.first_node]

    @property
    def goals(self) -> Ints:
        return self.nodes[self.first_node + self.steps]

    @cached_property
    def lengths(self) -> Floats:
        return np.add.reduceat(self.step_metres, self.first_step)

    @cached_property
    def step_route(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.steps)

    @cached_property
    def step_start(self) -> Ints:
        return self.nodes[np.arange(len(self.step_route)) + self.step_route]

    @cached_property
    def step_end(self) -> Ints:
        return self.nodes[np.arange(len(self.step_route)) + self.step_route + 1]

    @cached_property
    def step_edge(self) -> Ints:
        return self.layout.edges_between(self.step_start, self.step_end)

    @cached_property
    def step_metres(self) -> Floats:
        return self.layout.edge_length[self.step_edge]

    @cached_property
    def step_slope(self) -> Ints:
        return self.layout.edge_slope[self.step_edge]

    @cached_property
    def step_gait(self) -> Ints:
        return self.layout.edge_gait[self.step_edge]

    @cached_property
    def step_facing(self) -> Floats:
        """Before each step: the last bearing travelled, or else the start heading."""
        is_first = np.diff(self.step_route, prepend=-1) > 0
        return facings_along(self.layout.edge_bearing[self.step_edge], is_first, self.facings)

    @cached_property
    def step_swerve(self) -> Floats:
        """The change of bearing just before each step. Unlike `events`, it adds up no bends."""
        bearing = self.layout.edge_bearing[self.step_edge]
        return np.nan_to_num(geometry.turn_between(self.step_facing, bearing))

    @cached_property
    def step_circles(self) -> Floats:
        """The whole circles, in degrees, that each `step_swerve` lacks of the turn as it was made.

        A turn of 270° left is a swerve of 90° right, and -360 here.
        """
        if self.layout.edge_turn is None:
            return np.zeros(len(self.step_edge))
        return 360 * np.rint((self.layout.edge_turn[self.step_edge] - self.step_swerve) / 360)

    @property
    def step_bends(self) -> Bools:
        """Whether small turns add up to a bend at each step."""
        return self.events.step_turn != self.step_swerve

    @property
    def turn_counts(self) -> Ints:
        """How many `junctions` each route has. The turn onto its first bearing is none."""
        has_bearing = ~np.isnan(self.layout.edge_bearing[self.step_edge])
        earlier = np.cumsum(has_bearing) - has_bearing
        is_later = earlier > earlier[self.first_step][self.step_route]
        turns = is_later & (abs(self.step_swerve) > geometry.TURN_DEGREES)
        return np.bincount(self.step_route[turns], minlength=len(self))

    @property
    def goes_long_way(self) -> Bools:
        """Whether each route turns so far to one side that it ends up facing the other."""
        swerve = self.step_swerve
        is_sided = (abs(swerve) > geometry.TURN_DEGREES) & (abs(swerve) <= WIDE_DEGREES)
        steps = is_sided & (swerve * self.step_circles < 0)
        return np.bincount(self.step_route[steps], minlength=len(self)) > 0

    def take(self, which: Ints | Sequence[int]) -> Self:
        if isinstance(which, range) and which == range(len(self)):
            return self  # It keeps what has been measured.
        indices = np.asarray(which, dtype=np.intp)
        sizes = self.steps[indices] + 1
        shifts = self.first_node[indices] - (np.cumsum(sizes) - sizes)
        return replace(
            self,
            nodes=self.nodes[np.repeat(shifts, sizes) + np.arange(sizes.sum())],
            steps=sizes - 1,
            headings=self.headings[indices],
            outlines=self.outlines and [self.outlines[at] for at in indices],
        )

    def poses(self) -> list[Pose]:
        """Where each route starts."""
        columns = self.starts.tolist(), self.facings.tolist(), repeat(self.as_published)
        return list(map(Pose, repeat(self.layout), *columns, self.outlines or repeat(None)))

    def paths(self) -> list[list[int]]:
        return self.by_route(self.nodes)

    def by_route(self, of_nodes: NDArray[Any]) -> list[list[Any]]:
        """Cut a value for each of `nodes` into a list for each route."""
        return split(of_nodes, self.steps + 1)


def split(flat: NDArray[Any] | list[Any], sizes: Ints) -> list[list[Any]]:
    """Cut values that lie end to end into lists of these sizes."""
    values = flat if isinstance(flat, list) else flat.tolist()
    return [values[a:b] for a, b in pairwise([0, *np.cumsum(sizes).tolist()])]
