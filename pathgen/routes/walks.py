"""Routes along the edges of a navigation graph, among which other walks can be searched."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from pathgen import seeding
from pathgen.routes.outline import outline_of
from pathgen.routes.replay import Driven
from pathgen.routes.routes import Routes, split
from pathgen.routes.turns import junctions
from pathgen.world import geometry
from pathgen.world.geometry import Floats, Ints
from pathgen.world.scan import Scan

Place = TypeVar("Place", bound=int | str)  # A node, or a viewpoint.


class Walks(Routes):
    """Routes whose layout is a Scan. A node is a viewpoint, and the simulator rounds headings."""

    @classmethod
    def of(
        cls,
        scan: Scan,
        paths: Sequence[Sequence[int]],
        headings: ArrayLike,
        as_published: bool = False,
    ) -> "Walks":
        nodes = np.fromiter(chain.from_iterable(paths), dtype=np.intp)
        steps = np.array([len(path) - 1 for path in paths], dtype=np.intp)
        return cls(scan, nodes, steps, np.asarray(headings, dtype=float), as_published)

    @property
    def scan(self) -> Scan:
        return cast(Scan, self.layout)

    @property
    def facings(self) -> Floats:
        return geometry.start_facing(self.headings)

    @property
    def arrives(self) -> Ints:
        return np.arange(len(self.nodes)) - np.repeat(self.first_node, self.steps + 1)

    @property
    def leaves(self) -> Ints:
        return self.arrives

    @property
    def scales(self) -> Floats:
        return np.ones(len(self))

    def keys(self, seed: int) -> seeding.Keys:
        scan = self.scan
        return seeding.pair_keys(seed, scan.name, scan.viewpoints, self.starts, self.goals)

    @property
    def outlined(self) -> Routes:
        return self._simplified if is_outlined(self.scan, self.as_published) and len(self) else self

    def outline_steps(self) -> list[list[int]]:
        return self.outlined.by_route(self.outlined.arrives)

    def choice_steps(self) -> list[Container[int]]:
        """A turn within a staircase is none, since words can only stand before or after that."""
        if self.outlined is not self:
            return super().choice_steps()
        return [
            {
                turn.step
                for turn in junctions(self.scan, path)
                if turn.alternatives and not all(slopes[turn.step - 1 : turn.step + 1])
            }
            for path, slopes in zip(self.paths(), split(self.step_slope, self.steps), strict=True)
        ]

    @cached_property
    def _simplified(self) -> Routes:
        """Each point of an outline gets the labels of the viewpoint that is nearest to it."""
        scan, outlines, nodes = self.scan, [], []
        slopes_of_walks = np.split(self.step_slope, self.first_step[1:])
        headings = np.radians(self.facings).tolist()
        for path, heading, slopes in zip(self.paths(), headings, slopes_of_walks, strict=True):
            # On a graph, the stairs rule has the last word on heights.
            positions = scan.positions[path]
            positions[1:, 2] = positions[0, 2] + np.cumsum(np.diff(positions[:, 2]) * (slopes != 0))
            driven = Driven(positions, heading)
            outlines.append(outline_of(driven, slopes=slopes))
            nodes += [path[at] for at in outlines[-1].arrives]
        routes = Routes.along(scan.name, outlines)
        routes.headings = np.array(headings)  # They may be NaN.
        routes.layout.place_in(scan, nodes)
        return routes

    @property
    def drifts(self) -> Floats:
        """For each walk, the furthest that small turns take a level leg off its first bearing."""
        turned, first_steps = np.cumsum(self.events.step_turn), self.events.first_step
        leg_steps = np.diff(first_steps, append=len(turned))
        drift = np.abs(turned - np.repeat(turned[first_steps], leg_steps))
        drift[self.step_slope != geometry.Slope.LEVEL] = 0
        return np.maximum.reduceat(drift, self.first_step)

    def reversed(self) -> "Walks":
        """The same paths from goal to start, and the last one first."""
        return replace(
            self, nodes=self.nodes[::-1], steps=self.steps[::-1], headings=self.headings[::-1]
        )

    def viewpoint_paths(self) -> list[list[str]]:
        return self.by_route(np.array(self.scan.viewpoints, dtype=object)[self.nodes])


def is_outlined(scan: Scan, as_published: bool) -> bool:
    """On a fine graph a turn takes several edges, so a walk is worded by its outline."""
    return scan.is_fine and not as_published


def without_repeats(places: Sequence[Place]) -> list[Place]:
    """Leave out turns in place. Most walks have none, which is quicker to see."""
    return [*places] if len({*places}) == len(places) else [place for place, _ in groupby(places)]
