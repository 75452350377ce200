"""Routes that a round robot can drive on an occupancy map. docs/maps.md explains the method."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pathgen.errors import PathgenError
from pathgen.world.geometry import Bools, Floats, Ints, Track
from pathgen.world.occupancy import OccupancyMap

GRID_METRES = 0.1  # A finer map is searched on every second or third cell.
MAX_NODES = 3_000_000
# A route pays for coming nearer to a wall than this, beyond its radius, and most at the wall.
COMFORT_METRES, WALL_COST = 0.35, 2.0
ENDS_APART_METRES, END_ROOM_METRES = 0.5, 0.1
# Beside unexplored space the free cells are a laser's rays, so no route ends there.
FRONTIER_METRES, FRONTIER_COST = 0.6, 3.0
LEAST_AREA_METRES, LEAST_AREA_SHARE = 2.0, 0.1
SPACING_METRES = 0.25


class Planner:
    """A graph of the cells that the robot fits on. Its `ends` are where routes start and stop."""

    def __init__(self, occupancy: OccupancyMap, radius: float) -> None:
        from scipy.sparse import csr_matrix

        self.map, self.radius = occupancy, radius
        stride = max(int(min(GRID_METRES, radius / 2) / occupancy.resolution + 1e-6), 1)
        metres, clearance = stride * occupancy.resolution, occupancy.clearance[::stride, ::stride]
        fits = _main_areas(clearance >= radius, metres)
        if not 0 < fits.sum() <= MAX_NODES:
            raise PathgenError(
                f"Map {occupancy.name} has {fits.sum() * metres**2:,.0f} square metres on which a "
                f"robot of radius {radius:g} m fits. It needs some, and at most "
                f"{MAX_NODES * metres**2:,.0f}. Change `radius=`, or crop the map."
            )
        rows, columns = np.nonzero(fits)
        self.places: Track = occupancy.places_of(rows * stride, columns * stride)
        self._clearance = clearance[fits]
        is_frontier = (_to_frontier(occupancy)[::stride, ::stride] < FRONTIER_METRES)[fits]
        tight = np.clip(1 - (self._clearance - radius) / COMFORT_METRES, 0, 1)
        cost = 1 + WALL_COST * tight**2 + FRONTIER_COST * is_frontier

        node = np.pad(
            np.where(fits, np.cumsum(fits, dtype=np.int32).reshape(fits.shape) - 1, -1),
            1,
            constant_values=-1,
        )
        moves = [(up, along) for up in (-1, 0, 1) for along in (-1, 0, 1) if up or along]
        others = np.column_stack([node[rows + 1 + up, columns + 1 + along] for up, along in moves])
        weights = (cost[:, None] + cost[others]) / 2 * metres * np.hypot(*np.transpose(moves))
        firsts = np.r_[0, np.cumsum((others >= 0).sum(axis=1))]
        linked = weights[others >= 0], others[others >= 0], firsts
        self._graph = csr_matrix(linked, (len(rows), len(rows)))

        every = max(round(ENDS_APART_METRES / metres), 1)
        is_end = (self._clearance >= radius + END_ROOM_METRES) & ~is_frontier
        on_lattice = is_end & (rows % every == 0) & (columns % every == 0)
        self.ends: Ints = np.flatnonzero(on_lattice if on_lattice.sum() > 20 else is_end)

    def tree_from(self, start: int, longest: float) -> tuple[Floats, Ints, Track]:
        """Return the cost of each node, which is at least its metres, and the node before it."""
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, indices=start, return_predecessors=True, limit=1.3 * longest)

    def route_to(self, goal: int, before: Ints) -> Floats:
        """Return the positions along the tree's way to `goal`, pulled straight."""
        nodes = [goal]
        while (node := before.item(nodes[-1])) >= 0:
            nodes.append(node)
        track, clearance = self.places[nodes[::-1]], self._clearance[nodes[::-1]]
        corners = [0, *self._corners(track, clearance, 0, len(track) - 1)]
        kept = corners[:1]
        for corner, after in pairwise(corners[1:]):
            if not self._is_open(track, clearance, kept[-1], after):
                kept.append(corner)
        points = track[[*kept, corners[-1]]]
        counts = np.r_[0, np.cumsum(np.ceil(np.abs(np.diff(points)) / SPACING_METRES))]
        line = np.interp(np.arange(counts[-1] + 1), counts, points)
        return np.column_stack([line.real, line.imag, np.zeros(len(line))]).round(3)

    def _corners(self, track: Track, clearance: Floats, first: int, last: int) -> Iterator[int]:
        """Yield the points after `first` between which one can go straight."""
        if last - first < 2 or self._is_open(track, clearance, first, last):
            yield last
            return
        aside = np.abs(
            ((track[first + 1 : last] - track[first]) / (track[last] - track[first])).imag
        )
        middle = first + 1 + int(aside.argmax()) if aside.max() > 1e-9 else (first + last) // 2
        yield from self._corners(track, clearance, first, middle)
        yield from self._corners(track, clearance, middle, last)

    def _is_open(self, track: Track, clearance: Floats, first: int, last: int) -> bool:
        """Whether the straight way keeps about as far off the walls as the grid's way does."""
        had = min(clearance[first : last + 1].min(), self.radius + COMFORT_METRES)
        start, way = track[first], track[last] - track[first]
        count = int(2 * abs(way) / self.map.resolution) + 2
        cells = self.map.cells_of(start + way / (count - 1) * np.arange(count))
        return self.map.clearance[cells].min() >= max(self.radius, had - 0.15)


def _main_areas(fits: Bools, metres: float) -> Bools:
    """Leave out the specks of free space that no main area leads to."""
    from scipy.ndimage import label

    areas, _ = label(fits, np.ones((3, 3)))
    sizes = np.bincount(areas.ravel()) * metres**2
    sizes[0] = 0
    return (sizes >= max(LEAST_AREA_METRES, LEAST_AREA_SHARE * sizes.max()))[areas]


def _to_frontier(occupancy: OccupancyMap) -> Floats:
    """Return the metres to the nearest free cell that borders on unknown space, and on no wall."""
    from scipy.ndimage import binary_dilation, distance_transform_edt

    unknown = ~(occupancy.free | occupancy.occupied)
    near_wall = binary_dilation(
        occupancy.occupied, iterations=max(round(0.3 / occupancy.resolution), 2)
    )
    frontier = binary_dilation(unknown) & occupancy.free & ~near_wall
    # A map that is drawn with no walls has only such edges.
    if not (frontier.any() and occupancy.occupied.any()):
        return np.full(frontier.shape, np.inf)
    return distance_transform_edt(~frontier, occupancy.resolution)
