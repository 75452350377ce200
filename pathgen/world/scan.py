"""One house's navigation graph."""

from __future__ import annotations

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pathgen.cache import cached_arrays, digest_of
from pathgen.errors import PathgenError
from pathgen.labels import Sight, plain_label
from pathgen.world import geometry, stairs
from pathgen.world.geometry import Floats, Ints
from pathgen.world.matterport import split_of_house

if TYPE_CHECKING:
    import networkx
    from scipy.sparse import csr_matrix

# Sampling takes time, and a connectivity file space, for every pair of viewpoints.
MAX_VIEWPOINTS = 32_000
MAX_COORDINATE_METRES = 1e7
STREET_METRES = 20
CACHED_DISTANCES = 1_000_000
STORED_VIEWPOINTS = 400  # Matterport's largest house has 345.
NO_NODE = -9999  # As SciPy has it.


class Exit(NamedTuple):
    """One way out of a viewpoint. `bearing` is None for an edge too short to have one."""

    node: int
    bearing: float | None
    length: float
    slope: int


class Scan:
    """One house's navigation graph. Give it to `Data(scans=...)` to sample paths in it.

    Inside pathgen a viewpoint's index is a *node*. Each link is two directed *edges*, and the
    `edge_*` arrays describe them, sorted by start and end.

    Args:
        name: What episodes call it, as their `scan`.
        viewpoints: Their ids, at most 32,000.
        positions: Each viewpoint's x, y and z in metres, with z up.
        links: Pairs of indices into `viewpoints`. A link can be walked both ways.
        heights: Each camera's height above the floor. Give them only where they are measured, as
            Matterport's are: they decide the stairs rule.
        rooms: Each viewpoint's kind of room, such as "kitchen", or "" where it is unknown. They are
            spelt as labels from files are: "Living_Room" becomes "living room".

    Examples:
        >>> positions = [(0, 0, 1.5), (0, 2, 1.5), (3, 2, 1.5)]
        >>> pathgen.Scan("flat", ["door", "hall", "sink"], positions, [(0, 1), (1, 2)])
        <Scan flat: 3 viewpoints, 2 links>
    """

    shows_other_ways = True  # A trajectory's outline has only the way that was taken.

    def __init__(
        self,
        name: str,
        viewpoints: Sequence[str],
        positions: ArrayLike,
        links: ArrayLike,
        heights: ArrayLike | None = None,
        rooms: Sequence[str] | None = None,
    ) -> None:
        if self.shows_other_ways:
            check_size(len(viewpoints), f"Scan {name}")
        self.name = name
        self.is_matterport = False  # Its reader records that. Matterport's terms then cover it.
        self.viewpoints = list(viewpoints)
        self.node_of = {viewpoint: node for node, viewpoint in enumerate(viewpoints)}
        try:
            self.positions: Floats = np.asarray(positions, dtype=float).reshape(len(self), 3)
            self.heights = None if heights is None else np.array(heights, float).reshape(len(self))
            self.rooms = None if rooms is None else np.reshape(rooms, len(self)).tolist()
            a, b = np.asarray(links, dtype=np.intp).reshape(-1, 2).T
            np.ravel_multi_index((a, b), (len(self) or 1,) * 2)
        except (TypeError, ValueError):
            raise PathgenError(
                f"Scan {name}: give each viewpoint a position (x, y, z), and a height or a room if "
                "any has one. Give links as pairs of indices into the viewpoints."
            ) from None
        self._check_viewpoints()
        if self.rooms is not None:
            self.rooms = [plain_label(str(room)) for room in self.rooms]
        # Viewpoints that its file lists but leaves out. Label files still name them.
        self.not_included: list[str] = []
        self.names: dict[str, str] = {}  # What to say for each label, if the user named them.
        self.frame_is_checked = False  # Whether a Data has found it in metres, with z up.

        a, b = a[a != b], b[a != b]
        self._edge_keys = np.unique(np.concatenate([a * len(self) + b, b * len(self) + a]))
        self.edge_start, self.edge_end = np.divmod(self._edge_keys, max(len(self), 1))
        offsets = self.positions[self.edge_end] - self.positions[self.edge_start]
        self.edge_length = geometry.on_grid(np.linalg.norm(offsets, axis=1))
        self.edge_bearing = geometry.bearings(offsets)
        self.edge_slope = self._slopes(offsets[:, 2])
        # Each viewpoint's room as Matterport numbers them, or -1, where that is known.
        self.regions: list[int] | None = None
        self.find_sights: Callable[[Scan], list[list[Sight]]] | None = None
        self._trees: dict[int, tuple[Floats, Ints]] = {}

    def _slopes(self, rise: Floats) -> Ints:
        floor_rise = None
        if self.heights is not None:
            floor = self.positions[:, 2] - self.heights
            floor_rise = floor[self.edge_end] - floor[self.edge_start]
        slopes = geometry.slopes(rise, floor_rise)
        if self.heights is None:  # A street that climbs a hill has no stairs.
            slopes *= (self.edge_length < STREET_METRES) | (abs(rise) > self.edge_length / 4)
        if self.heights is not None and not self.is_fine:
            return slopes
        flights = stairs.flights(self.positions, self.edge_start, self.edge_end)
        return np.where(slopes, slopes, flights)

    def facing(self, headings: ArrayLike) -> Floats:
        """Return the degrees that an agent faces when it starts with these headings, in radians."""
        return geometry.start_facing(headings)

    def place(self, node: int) -> str:
        """Name a node, for a message."""
        return f"viewpoint {self.viewpoints[node]}"

    @cached_property
    def sights(self) -> list[list[Sight]] | None:
        """The objects in view of each node. They take time to read, and few runs need them."""
        return self.find_sights(self) if self.find_sights else None

    @cached_property
    def is_fine(self) -> bool:
        """Whether its edges are so short that a turn takes several of them."""
        return len(self.edge_length) > 0 and bool(
            np.median(self.edge_length) < geometry.FINE_METRES
        )

    def _check_viewpoints(self) -> None:
        if len(self.node_of) < len(self):
            repeated = Counter(self.viewpoints).most_common(1)[0][0]
            raise PathgenError(f"Scan {self.name} lists viewpoint {repeated} twice. Remove one.")
        sound = (np.abs(self.positions) < MAX_COORDINATE_METRES).all(axis=1)
        if self.heights is not None:
            sound &= np.isfinite(self.heights)
        if not sound.all():
            raise PathgenError(
                f"Scan {self.name}: the pose of viewpoint {self.viewpoints[sound.argmin()]} is not "
                f"finite, or is beyond {MAX_COORDINATE_METRES:,.0f} m. Give its position in metres."
            )

    def __len__(self) -> int:
        return len(self.viewpoints)

    def __repr__(self) -> str:
        return f"<Scan {self.name}: {len(self)} viewpoints, {len(self.edge_end) // 2} links>"

    @classmethod
    def from_networkx(cls, graph: networkx.Graph, name: str) -> Scan:
        """Make a scan from a networkx graph.

        Args:
            graph: An undirected graph whose nodes have `x`, `y` and perhaps `z`, or else a `pos` or
                a `position` of two or three numbers. Those are metres, with z up. A `room` is kept
                if every node has one. A `height` is used only if the graph's `measured_heights`
                attribute is true, as `to_networkx` sets it for Matterport's scans.
            name: What episodes call the scan.

        Returns:
            A Scan whose viewpoints are the graph's nodes, as strings.

        Examples:
            >>> import networkx
            >>> graph = networkx.path_graph(3)
            >>> for node in graph:
            ...     graph.nodes[node]["position"] = (2 * node, 0, 1.5)
            >>> pathgen.Scan.from_networkx(graph, "hall")
            <Scan hall: 3 viewpoints, 2 links>
        """
        for a, b in graph.edges():
            if not graph.has_edge(b, a):
                raise PathgenError(
                    f"Scan {name} links {a} to {b} but not back. Add that edge, or use "
                    "`to_undirected`."
                )
        if re.search("4326|longlat", str(graph.graph.get("crs"))):
            raise PathgenError(f"Scan {name} is in degrees of longitude. Project it to metres.")
        check_size(len(graph), f"Scan {name}")
        positions = [_position(name, *node) for node in graph.nodes(data=True)]
        node_of = {viewpoint: node for node, viewpoint in enumerate(graph)}

        def column(key: str) -> list | None:
            values = [value for _, value in graph.nodes(data=key)]
            return None if any(value is None for value in values) else values

        scan = cls(
            name,
            [str(viewpoint) for viewpoint in graph],
            positions,
            [(node_of[a], node_of[b]) for a, b in graph.edges()],
            column("height") if graph.graph.get("measured_heights") else None,
            column("room"),
        )
        scan.is_matterport = bool(graph.graph.get("matterport"))
        return scan

    def to_networkx(self) -> networkx.Graph:
        """Make the graph that `from_networkx` reads.

        Returns:
            A networkx Graph of the viewpoints' ids. Each has its `position`, and its `room` and
            `height` where known. An edge's `weight` is its length in metres.

        Examples:
            >>> graph = pathgen.Data().scan("demo-0").to_networkx()
            >>> graph.nodes["v000"]["room"]
            'hallway'
        """
        import networkx

        graph = networkx.Graph(name=self.name, measured_heights=self.heights is not None)
        graph.graph["matterport"] = self.is_matterport
        for node, viewpoint in enumerate(self.viewpoints):
            graph.add_node(viewpoint, position=tuple(self.positions[node].tolist()))
            if self.heights is not None:
                graph.nodes[viewpoint]["height"] = float(self.heights[node])
            if self.rooms is not None:
                graph.nodes[viewpoint]["room"] = self.rooms[node]
        for a, b, length in zip(self.edge_start, self.edge_end, self.edge_length, strict=True):
            graph.add_edge(self.viewpoints[a], self.viewpoints[b], weight=float(length))
        return graph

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
        exits: list[dict[int, Exit]] = [{} for _ in self.viewpoints]
        columns = self.edge_start, self.edge_end, self.edge_bearing, self.edge_length
        for start, end, bearing, length, slope in zip(
            *(column.tolist() for column in columns), self.edge_slope.tolist(), strict=True
        ):
            exits[start][end] = Exit(end, None if math.isnan(bearing) else bearing, length, slope)
        return exits

    @cached_property
    def _graph(self) -> csr_matrix:
        from scipy.sparse import csr_matrix

        first_edges = np.searchsorted(self.edge_start, np.arange(len(self) + 1))
        return csr_matrix((self.edge_length, self.edge_end, first_edges), (len(self), len(self)))

    def shortest_paths(self, starts: ArrayLike, limit: float = np.inf) -> tuple[Floats, Ints]:
        """Return the distance from each start to each goal, and the node before that goal.

        Those are infinite and negative for a goal that is beyond the `limit`.
        """
        if not self.cache_key:
            return self._dijkstra(starts, limit)
        distance, before = (table.take(np.asarray(starts), 0) for table in self._all_shortest_paths)
        before, beyond = before.astype(np.int32), distance > limit
        distance[beyond], before[beyond] = np.inf, NO_NODE
        return distance, before

    def _dijkstra(self, starts: ArrayLike, limit: float = np.inf) -> tuple[Floats, Ints]:
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, indices=starts, return_predecessors=True, limit=limit)

    @cached_property
    def _all_shortest_paths(self) -> list[np.ndarray]:
        def search() -> tuple[Floats, Ints]:
            distance, before = self._dijkstra(np.arange(len(self)))
            return distance, before.astype(np.int16)

        return cached_arrays(search, ["shortest paths", *self.cache_key])

    @cached_property
    def cache_key(self) -> tuple[str, ...]:
        """All that its shortest paths depend on, if they are worth storing between runs.

        Only those of Matterport's 90 houses are: everybody uses them, and the cache stays small.
        """
        is_known = self.is_matterport and split_of_house(self.name)
        return (
            (self.checksum, _code_digest()) if is_known and len(self) <= STORED_VIEWPOINTS else ()
        )

    def distances_from(self, node: int) -> Floats:
        """Metres along the graph to every node; infinite where there is no way."""
        return self._tree(node)[0]

    def distances_from_each(self, nodes: Ints) -> Floats:
        """Return a row of `distances_from` for each."""
        if len(nodes) * len(self) > CACHED_DISTANCES:
            return self.shortest_paths(nodes)[0]
        self.remember_distances_from(nodes)
        return np.array([self._trees[node][0] for node in nodes.tolist()])

    def remember_distances_from(self, nodes: Ints) -> None:
        """One search serves all the new ones, unless they are too many to keep."""
        if len(self._trees) * len(self) > CACHED_DISTANCES:
            self._trees.clear()
        new = list(set(nodes.tolist()) - self._trees.keys())
        if 0 < len(new) * len(self) <= CACHED_DISTANCES:
            self._trees.update(zip(new, zip(*self.shortest_paths(new), strict=True), strict=True))

    def successes(self, goal: int) -> set[int]:
        """The nodes at which stopping counts as reaching the goal."""
        return set(np.flatnonzero(self.distances_from(goal) < geometry.SUCCESS_METRES).tolist())

    def way(self, start: int, goal: int) -> list[int]:
        """The nodes of the shortest path, which must exist."""
        toward, nodes = self._tree(goal)[1], [start]
        while nodes[-1] != goal:
            nodes.append(int(toward[nodes[-1]]))
        return nodes

    def length_of(self, path: Sequence[int]) -> float:
        return sum(self.exits[here][there].length for here, there in pairwise(path))

    def _tree(self, node: int) -> tuple[Floats, Ints]:
        if node not in self._trees:
            if len(self._trees) * len(self) > CACHED_DISTANCES:
                self._trees.clear()
            self._trees[node] = self.shortest_paths(node)
        return self._trees[node]

    def shed(self) -> None:
        """Free the tables that were made on demand, which take ten times the graph's own room."""
        self._trees = {}
        for table in "exits", "_all_shortest_paths":
            self.__dict__.pop(table, None)

    @cached_property
    def checksum(self) -> str:
        """Of the graph itself, so that how its file was saved does not matter."""
        digest = hashlib.sha256("\n".join([self.name, *self.viewpoints]).encode())
        for array in self.positions, self._edge_keys, self.edge_slope:
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()


@cache
def _code_digest() -> str:
    """SciPy's version counts, since it decides between ways of equal length."""
    return version("scipy") + digest_of((Path(__file__), Path(geometry.__file__)))


def _position(scan: str, node: object, known: dict[str, Any]) -> list[float]:
    """GraphML has no lists, so there a `pos` is a text such as "1.5,2"."""
    given = known.get("position", known.get("pos"))
    if given is None:
        given = [known.get("x"), known.get("y"), known.get("z", 0)]
    elif isinstance(given, str):
        given = re.split(r"[,;\s]+", given.strip(" ()[]!"))
    try:
        x, y, z = [*map(float, given), *[0.0] * (len(given) == 2)]
    except (TypeError, ValueError):
        raise PathgenError(
            f"Scan {scan}: give node {node} an `x` and a `y`, or a `position` of (x, y, z)."
        ) from None
    return [x, y, z]


def check_size(viewpoints: int, what: object) -> None:
    if viewpoints > MAX_VIEWPOINTS:
        raise PathgenError(
            f"{what} has {viewpoints:,} viewpoints, and the limit is {MAX_VIEWPOINTS:,} a scan. "
            "Split it, for example by floor."
        )
