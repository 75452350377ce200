"""Where a robot may drive: the free floor of a map, or the floor along a graph's level edges."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from pathgen.errors import PathgenError
from pathgen.world.geometry import Bools, Floats, Ints, Slope, Track, track_of, way_along
from pathgen.world.occupancy import OccupancyMap
from pathgen.world.scan import Scan

if TYPE_CHECKING:
    from pathgen.routes.drives import Drive

GRID_METRES = 0.1  # A finer map is searched on every second or third cell.
MAX_NODES = 3_000_000
ENDS_APART_METRES, END_ROOM_METRES = 0.5, 0.1
FRONTIER_METRES = 0.6  # This near to unexplored space, the free cells are a laser's rays.
LEAST_AREA_METRES, LEAST_AREA_SHARE = 2.0, 0.1

OFF_EDGE_METRES = 0.5  # The furthest that a robot gets from a graph's edges.
EDGE_LOOK_METRES = 0.125
LOOKS_AT_ONCE = 300
WALL_METRES = 0.3  # Edges that come this near to each other have no wall between them.


class Ground(ABC):
    """It has the `name` of its map or scan, and the positions at which routes may start.

    A move is checked at least every `look_metres`.
    """

    name: str
    starts: Floats
    look_metres: float

    @abstractmethod
    def allows(self, lines: Track, heights: Floats) -> Bools:
        """For each row of places, whether a robot may go from each of them to the next."""

    def reach(self, starts: Floats, bearings: Floats, strides: Ints, stride: float) -> Ints:
        """Return how many of the `strides` can be driven from each position along its bearing."""
        looks = math.ceil(stride / self.look_metres)
        places, steps = track_of(starts), stride * way_along(bearings)
        reached, going = np.zeros(len(starts), np.intp), np.flatnonzero(strides)
        while len(going):
            # Most moves soon meet a wall, so many at once are followed only a little way.
            at_once = math.ceil(max(4, LOOKS_AT_ONCE / len(going)) / looks)
            at_once = min(at_once, (strides - reached)[going].max())
            ahead = (looks * reached[going, None] + np.arange(at_once * looks + 1)) / looks
            lines = places[going, None] + steps[going, None] * ahead
            is_clear = np.logical_and.accumulate(self.allows(lines, starts[going, 2]), axis=1)
            reached[going] += is_clear.sum(axis=1) // looks
            going = going[is_clear[:, -1] & (reached[going] < strides[going])]
        return np.minimum(reached, strides)

    def holds(self, drive: "Drive", stride: float) -> bool:
        """Whether every move of it can be driven."""
        metres = np.array([motion.metres for motion in drive.motions])
        strides = np.rint(abs(metres) / stride).astype(np.intp)
        bearings = drive.bearings + 180 * (metres < 0)
        return bool((self.reach(drive.halts[:-1], bearings, strides, stride) == strides).all())


class MapGround(Ground):
    """The floor on which a round robot fits.

    Attributes:
        spare: For each cell of the map, the metres between the robot and the nearest wall.
        is_frontier: For each cell, whether it lies beside unexplored space.
        grid: The cells that are searched, which are `every` so many, and `metres` apart.
        fits: For each cell of the grid, whether it is a *node*: the robot fits, in a main area.
        places: Those of the nodes.
        ends: The nodes at which routes start, and aim.
    """

    def __init__(self, occupancy: OccupancyMap, radius: float) -> None:
        if not 0.01 <= radius <= 10:
            raise PathgenError(f"`radius=` is {radius}. Give 0.01 to 10 metres.")
        self.map, self.name = occupancy, occupancy.name
        self.look_metres = max(radius, occupancy.resolution) / 2
        self.every = max(int(min(GRID_METRES, radius / 2) / occupancy.resolution + 1e-6), 1)
        self.grid = grid = np.s_[:: self.every, :: self.every]
        self.metres = metres = self.every * occupancy.resolution
        self.spare = _room(occupancy) - np.float32(radius - 1e-4)
        self.fits = fits = _main_areas(self.spare[grid] >= 0, metres)
        if not 0 < fits.sum() <= MAX_NODES:
            raise PathgenError(
                f"Map {occupancy.name} has {fits.sum() * metres**2:,.0f} square metres on which a "
                f"robot of radius {radius:g} m fits. It needs some, and at most "
                f"{MAX_NODES * metres**2:,.0f}. Change `radius=`, or crop the map."
            )
        rows, columns = np.nonzero(fits)
        self.places: Track = occupancy.places_of(rows * self.every, columns * self.every)
        self.is_frontier = _to_frontier(occupancy) < FRONTIER_METRES
        self._is_open = (self.spare >= 0) & ~self.is_frontier

        is_end = ~self.is_frontier[grid][fits] & (self.spare[grid][fits] >= END_ROOM_METRES)
        apart = max(round(ENDS_APART_METRES / metres), 1)
        on_lattice = is_end & (rows % apart == 0) & (columns % apart == 0)
        self.ends: Ints = np.flatnonzero(on_lattice if on_lattice.sum() > 20 else is_end)
        ends = self.places[self.ends]
        self.starts = np.column_stack([ends.real, ends.imag, np.zeros(len(ends))])

    def allows(self, lines: Track, heights: Floats) -> Bools:
        return self._is_open[self.map.cells_of(lines[:, 1:])]


class GraphGround(Ground):
    """The floor near a graph's level edges. Routes start at its viewpoints, and keep their height.

    A wall may stand between two edges. So a robot goes from one to another only if they share a
    viewpoint, or all but touch.
    """

    look_metres = EDGE_LOOK_METRES

    def __init__(self, scan: Scan) -> None:
        from scipy.spatial import KDTree

        self.name, self.starts = scan.name, scan.positions
        edges = np.flatnonzero((scan.edge_slope == Slope.LEVEL) & (scan.edge_start < scan.edge_end))
        # Marks along each edge stand for it.
        counts = np.ceil(scan.edge_length[edges] / EDGE_LOOK_METRES).astype(np.intp) + 1
        before = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        shares, edges = before / np.repeat(counts - 1, counts).clip(1), np.repeat(edges, counts)
        marks = scan.positions[scan.edge_start[edges]] + shares[:, None] * scan.edge_offset[edges]
        self._tree = KDTree(marks)
        # The tree answers with one mark past the last where none is near.
        self._marks = np.vstack([marks, np.full(3, np.nan)])
        self._ends = np.r_[scan.edge_start[edges], -1], np.r_[scan.edge_end[edges], -1]

    def allows(self, lines: Track, heights: Floats) -> Bools:
        points = np.stack(np.broadcast_arrays(lines.real, lines.imag, heights[:, None]), axis=-1)
        near = OFF_EDGE_METRES - EDGE_LOOK_METRES / 2  # So it holds between two looks too.
        metres, marks = self._tree.query(points, distance_upper_bound=near)
        is_linked = np.linalg.norm(np.diff(self._marks[marks], axis=1), axis=2) <= WALL_METRES
        for here in self._ends:
            for there in self._ends:
                is_linked |= here[marks[:, :-1]] == there[marks[:, 1:]]
        return is_linked & np.isfinite(metres[:, 1:])


def _room(occupancy: OccupancyMap) -> Floats:
    """Return the least metres from any part of each cell to any part of one that is not free."""
    from scipy.ndimage import binary_erosion, distance_transform_edt

    inner = binary_erosion(occupancy.free, np.ones((3, 3)))
    return distance_transform_edt(inner, occupancy.resolution).astype(np.float32)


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
