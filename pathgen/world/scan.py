"""One house's navigation graph."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pathgen.cache import cached_arrays, digest_of
from pathgen.errors import PathgenError
from pathgen.world import geometry, layout, stairs
from pathgen.world.geometry import Floats, Ints
from pathgen.world.labels import plain_label, without_controls
from pathgen.world.layout import Layout
from pathgen.world.matterport import split_of_house

if TYPE_CHECKING:
    import networkx

# Sampling takes time, and a connectivity file space, for every pair of viewpoints.
MAX_VIEWPOINTS = 32_000
MAX_COORDINATE_METRES = 1e7
STREET_METRES = 20
CACHED_DISTANCES = 1_000_000
STORED_VIEWPOINTS = 400  # Matterport's largest house has 345.
NO_NODE = -9999  # As SciPy has it.


class Scan(Layout):
    """One house's navigation graph. Give it to `Data(scans=...)` to sample paths in it.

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

    shows_other_ways = True

    def __init__(
        self,
        name: str,
        viewpoints: Sequence[str],
        positions: ArrayLike,
        links: ArrayLike,
        heights: ArrayLike | None = None,
        rooms: Sequence[str] | None = None,
    ) -> None:
        count = len(viewpoints)
        check_size(count, f"Scan {name}")
        self.viewpoints = list(viewpoints)
        self.node_of = {viewpoint: node for node, viewpoint in enumerate(viewpoints)}
        try:
            points = np.asarray(positions, dtype=float).reshape(count, 3)
            self.heights = None if heights is None else np.array(heights, float).reshape(count)
            labels = None if rooms is None else np.reshape(rooms, count).tolist()
            pairs = np.asarray(links, dtype=np.intp).reshape(-1, 2)
            np.ravel_multi_index(tuple(pairs.T), (count or 1,) * 2)
        except (TypeError, ValueError):
            raise PathgenError(
                f"Scan {name}: give each viewpoint a position (x, y, z), and a height or a room if "
                "any has one. Give links as pairs of indices into the viewpoints."
            ) from None
        self._check_viewpoints(name, points)
        super().__init__(name, points, pairs)
        if labels is not None:
            self.rooms = [plain_label(without_controls(str(it), f"Scan {name}")) for it in labels]
        if len(self.edge_length):
            self.is_fine = bool(np.median(self.edge_length) < geometry.FINE_METRES)
        self.edge_slope = self._slopes(self.edge_offset[:, 2])
        self.is_matterport = False  # Its reader records that. Matterport's terms then cover it.
        # Viewpoints that its file lists but leaves out. Label files still name them.
        self.not_included: list[str] = []
        self.frame_is_checked = False  # Whether a Data has found it in metres, with z up.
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

    def missing_labels(self) -> set[str]:
        # Matterport's scans should have REVERIE's objects.
        expects_objects = self.sights is not None or self.is_matterport
        missing = set() if any(self.rooms or ()) else {"rooms"}
        return missing | {"objects"} if expects_objects and not any(self.sights or ()) else missing

    def place(self, node: int) -> str:
        return f"viewpoint {self.viewpoints[node]}"

    def _check_viewpoints(self, name: str, positions: Floats) -> None:
        if len(self.node_of) < len(self.viewpoints):
            repeated = Counter(self.viewpoints).most_common(1)[0][0]
            raise PathgenError(f"Scan {name} lists viewpoint {repeated} twice. Remove one.")
        sound = (np.abs(positions) < MAX_COORDINATE_METRES).all(axis=1)
        if self.heights is not None:
            sound &= np.isfinite(self.heights)
        if not sound.all():
            raise PathgenError(
                f"Scan {name}: the pose of viewpoint {self.viewpoints[sound.argmin()]} is not "
                f"finite, or is beyond {MAX_COORDINATE_METRES:,.0f} m. Give its position in metres."
            )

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
        defaults = graph.graph.get("node_default", {})  # Those of GraphML's keys.
        nodes = {node: defaults | known for node, known in graph.nodes(data=True)}
        positions = [_position(name, *node) for node in nodes.items()]
        flat = [node for node, position in zip(nodes, positions, strict=True) if len(position) < 3]
        if flat and any(any(position[2:]) for position in positions):
            raise PathgenError(f"Scan {name}: node {flat[0]} has no z, and others do. Give it one.")
        node_of = {viewpoint: node for node, viewpoint in enumerate(graph)}

        def column(key: str) -> list | None:
            values = [known.get(key) for known in nodes.values()]
            return None if any(value is None for value in values) else values

        scan = cls(
            name,
            [str(viewpoint) for viewpoint in graph],
            [[*position, 0.0][:3] for position in positions],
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

    def shortest_paths(self, starts: ArrayLike, limit: float = np.inf) -> tuple[Floats, Ints]:
        if not self.cache_key:
            return super().shortest_paths(starts, limit)
        distance, before = (table.take(np.asarray(starts), 0) for table in self._all_shortest_paths)
        before, beyond = before.astype(np.int32), distance > limit
        distance[beyond], before[beyond] = np.inf, NO_NODE
        return distance, before

    @cached_property
    def _all_shortest_paths(self) -> list[np.ndarray]:
        def search() -> tuple[Floats, Ints]:
            distance, before = Layout.shortest_paths(self, np.arange(len(self)))
            return distance, before.astype(np.int16)

        return cached_arrays(search, ["shortest paths", *self.cache_key])

    @cached_property
    def cache_key(self) -> tuple[str, ...]:
        """All that its shortest paths depend on, if they are worth storing between runs.

        Only those of Matterport's 90 houses are: everybody uses them, and the cache stays small.
        """
        if self.is_matterport and split_of_house(self.name) and len(self) <= STORED_VIEWPOINTS:
            return self.checksum, _code_digest()
        return ()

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
            self.remember_distances_from(np.array([node]))
        return self._trees[node]

    def clear_caches(self) -> None:
        """Free the tables that were made on demand, which take ten times the graph's own room."""
        self._trees = {}
        for table in "exits", "_all_shortest_paths":
            self.__dict__.pop(table, None)

    def _checksummed_names(self) -> list[str]:
        return [self.name, *self.viewpoints]


@cache
def _code_digest() -> str:
    """SciPy's version counts, since it decides between ways of equal length."""
    files = __file__, layout.__file__, geometry.__file__
    from importlib.metadata import version

    return version("scipy") + digest_of(tuple(map(Path, files)))


def _position(scan: str, node: object, known: dict[str, Any]) -> list[float]:
    """GraphML has no lists, so there a `pos` is a text such as "1.5,2"."""
    given = known.get("position", known.get("pos"))
    if given is None:
        given = [known.get("x"), known.get("y"), *([known["z"]] if "z" in known else [])]
    elif isinstance(given, str):
        given = re.split(r"[,;\s]+", given.strip(" ()[]!"))
    with suppress(TypeError, ValueError):
        if len(given) in (2, 3):
            return list(map(float, given))
    raise PathgenError(
        f"Scan {scan}: give node {node} an `x` and a `y`, or a `position` of (x, y, z)."
    )


def check_size(viewpoints: int, what: object) -> None:
    if viewpoints > MAX_VIEWPOINTS:
        raise PathgenError(
            f"{what} has {viewpoints:,} viewpoints, and the limit is {MAX_VIEWPOINTS:,} a scan. "
            "Split it, for example by floor."
        )
