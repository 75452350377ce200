"""Points, the ways between them, and what is at each: the ground that routes are measured on."""

from __future__ import annotations

import cmath
import hashlib
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathgen.world import geometry
from pathgen.world.geometry import Floats, Ints
from pathgen.world.labels import UNKNOWN, Sight

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from pathgen.world.scan import Scan

# A thing at no known distance has a known side only this near to the viewpoint that sees it.
SAME_VIEW_METRES = 0.3


class Exit(NamedTuple):
    """One way out of a node. `bearing` is None for an edge too short to have one."""

    node: int
    bearing: float | None
    length: float
    slope: int


class Layout:
    """A point's index is a *node*. Each link is two directed *edges*, and the `edge_*` arrays
    describe them, sorted by start and end. What is not known, such as `rooms`, is None.

    A Scan is the layout of a whole house, which all routes through it share, so that each edge is
    measured once. A bare Layout has only the ways that some routes took.
    """

    shows_other_ways = False

    def __init__(self, name: str, positions: Floats, links: Ints) -> None:
        self.name, self.positions = name, positions
        a, b = links[links[:, 0] != links[:, 1]].T
        self._edge_keys = np.unique(np.concatenate([a * len(self) + b, b * len(self) + a]))
        self.edge_start, self.edge_end = np.divmod(self._edge_keys, max(len(self), 1))
        self.edge_length = geometry.on_grid(np.linalg.norm(self.edge_offset, axis=1))
        self.edge_bearing = geometry.bearings(self.edge_offset)
        self.edge_slope: Ints = np.zeros_like(self.edge_start)
        self.edge_gait: Ints = np.zeros_like(self.edge_start)
        # The degrees turned before each edge, as they were made. A house has many ways onto one.
        self.edge_turn: Floats | None = None
        # Whether its edges are so short that a turn or a flight of stairs takes several of them.
        self.is_fine = False
        self.poses: Ints = np.arange(len(self))  # Where each node was in its log.

        self.rooms: list[str] | None = None
        self.regions: list[int] | None = None  # Matterport's number for each node's room, or -1.
        self.find_sights: Callable[[Any], list[list[Sight]] | None] | None = None
        self.names: dict[str, str] = {}  # What to say for each label, if the user named them.
        # The graph that these points lie in, and the node of it that each is at, or -1.
        self.house: Scan | None = None
        self.house_nodes: Ints = np.full(len(self), -1)
        # A style draws its words by the numbers of the building's kinds of landmark. So that no
        # route's words depend on the routes beside it, these are the kinds in the whole building.
        self.rooms_elsewhere: Sequence[str] = ()
        self.things_elsewhere: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def edge_offset(self) -> Floats:
        return self.positions[self.edge_end] - self.positions[self.edge_start]

    @cached_property
    def sights(self) -> list[list[Sight]] | None:
        """The objects in view of each node. They take time to read, and few runs need them."""
        return self.find_sights(self) if self.find_sights else None

    def place_in(self, house: Scan, nodes: Sequence[int]) -> None:
        """Give each point the room and the things of this node of the house, or none for -1."""
        self.house, self.house_nodes = house, np.array(nodes)
        self.rooms = house.rooms and [house.rooms[at] if at >= 0 else UNKNOWN for at in nodes]
        self.regions = house.regions and [house.regions[at] if at >= 0 else -1 for at in nodes]
        self.find_sights, self.rooms_elsewhere = _sights_from_house, house.room_kinds()

    def room_kinds(self) -> list[str]:
        """Return every label of a room in the building, sorted."""
        return sorted({*(self.rooms or ()), *self.rooms_elsewhere})

    def thing_kinds(self) -> list[str]:
        """Return every label of an object in the building, sorted."""
        if self.house:
            return self.house.thing_kinds()
        seen = {sight.name for sights in self.sights or () for sight in sights}
        return sorted(seen.union(self.things_elsewhere))

    def missing_labels(self) -> set[str]:
        """Return which of "rooms" and "objects" it should have labels for, and has none."""
        return self.house.missing_labels() if self.house else set()

    def place(self, node: int) -> str:
        """Name a node, for a message."""
        return f"pose {self.poses[node]}"

    def edges_between(self, starts: Ints, ends: Ints) -> Ints:
        """Where each edge is in the `edge_*` arrays, or -1 for a pair that is not linked."""
        keys = starts * len(self) + ends
        if len(self) ** 2 < 30 * np.size(keys):  # A table is quicker, once it is filled.
            table = np.full(len(self) ** 2, -1)
            table[self._edge_keys] = np.arange(len(self._edge_keys))
            return table.take(keys)
        edges = np.searchsorted(self._edge_keys, keys)
        return np.where(np.append(self._edge_keys, -1)[edges] == keys, edges, -1)

    @cached_property
    def exits(self) -> list[dict[int, Exit]]:
        """For each node, its ways out by the node that they reach."""
        exits: list[dict[int, Exit]] = [{} for _ in range(len(self))]
        columns = self.edge_start, self.edge_end, self.edge_bearing, self.edge_length
        for start, end, bearing, length, slope in zip(
            *(column.tolist() for column in columns), self.edge_slope.tolist(), strict=True
        ):
            exits[start][end] = Exit(end, None if math.isnan(bearing) else bearing, length, slope)
        return exits

    @cached_property
    def other_gaits(self) -> dict[int, int]:
        """The Gait of each step that is not taken forwards, by the node at which it ends."""
        edges = np.flatnonzero(self.edge_gait * (self.edge_start < self.edge_end))
        return dict(zip(self.edge_end[edges].tolist(), self.edge_gait[edges].tolist(), strict=True))

    @cached_property
    def _graph(self) -> csr_matrix:
        from scipy.sparse import csr_matrix

        first_edges = np.searchsorted(self.edge_start, np.arange(len(self) + 1))
        return csr_matrix((self.edge_length, self.edge_end, first_edges), (len(self), len(self)))

    def shortest_paths(self, starts: ArrayLike, limit: float = np.inf) -> tuple[Floats, Ints]:
        """Return the distance from each start to each goal, and the node before that goal.

        Those are infinite and negative for a goal that is beyond the `limit`.
        """
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, indices=starts, return_predecessors=True, limit=limit)

    @cached_property
    def checksum(self) -> str:
        """Of the points and edges themselves, so that how a file was saved does not matter."""
        digest = hashlib.sha256("\n".join(self._checksummed_names()).encode())
        for array in self.positions, self._edge_keys, self.edge_slope:
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()

    def _checksummed_names(self) -> list[str]:
        return [self.name]


def _sights_from_house(layout: Layout) -> list[list[Sight]] | None:
    """Return what each point's viewpoint sees, as it lies from the point itself."""
    house = layout.house
    if house is None or house.sights is None:
        return None
    sights: list[list[Sight]] = [[] for _ in range(len(layout))]
    for point in np.flatnonzero(layout.house_nodes >= 0).tolist():
        node = layout.house_nodes[point]
        east, north, _ = house.positions[node] - layout.positions[point]
        for sight in house.sights[node]:
            if sight.metres:
                from_viewpoint = cmath.rect(sight.metres, math.radians(sight.bearing))
                metres, bearing = cmath.polar(complex(north, east) + from_viewpoint)
                sights[point].append(Sight(sight.name, math.degrees(bearing), metres))
            elif math.hypot(east, north) <= SAME_VIEW_METRES:
                sights[point].append(sight)
    return sights
