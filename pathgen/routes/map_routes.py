"""Routes of whole actions that a round robot can drive on a map. docs/maps.md has the method."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.ground import MapGround
from pathgen.world.geometry import TURN_DEGREES, ActionSize, Bools, Floats, Ints, Track, way_along
from pathgen.world.occupancy import OccupancyMap

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# A route pays for coming nearer to a wall than this, beyond its radius, and most at the wall.
COMFORT_METRES, WALL_COST = 0.35, 1.0
FRONTIER_COST = 3.0  # Of a metre beside unexplored space, where no route ends.
GRAIN_METRES = 2.0  # The direction of the walls is averaged over squares of this size.

# Words say a turn with its side only below this, and the finder parts turns that are so far apart.
SIDED_DEGREES, TURNS_APART_METRES = 120, 1.5
SAID_DEGREES, SAID_METRES = 5, 0.5  # The round numbers of the precise style.
LEAST_UNIT_METRES, MOST_UNIT_METRES = 1.0, 3.0  # The paper style says only whole metres.
ARRIVAL_METRES = 1.5  # Whole legs seldom hit a goal, so a route ends this near to it.
# A route is at most this many times as long as the shortest way, and so many metres more.
DETOUR, DETOUR_METRES = 1.15, 0.5
STRAIGHT_SHARE = 0.92  # The least that a straight line's length is of a way along the grid.
# The search keeps this many routes, and counts each metre that is still to go as several.
BEAM, HASTE = 24, 2.0
ASKEW_COST = 0.3  # Of a metre that runs neither along the walls nor across them.


class Plan(NamedTuple):
    """Straight legs from a `start`, each with its bearing in degrees and its metres."""

    start: complex
    bearings: Floats
    metres: Floats

    def positions(self, stride: float) -> Floats:
        """Return the start, and the position after each stride."""
        strides = np.repeat(
            stride * way_along(self.bearings), np.rint(self.metres / stride).astype(int)
        )
        track = self.start + np.r_[0, np.cumsum(strides)]
        return np.column_stack([track.real, track.imag, np.zeros(len(track))]).round(4)


class Planner:
    """A graph of the cells that the robot fits on. Its `ends` are where routes start and aim, and
    its `turns` are the degrees by which they may turn."""

    def __init__(self, occupancy: OccupancyMap, radius: float, actions: ActionSize) -> None:
        self.ground = ground = MapGround(occupancy, radius)
        self.map, self.actions = occupancy, actions
        self.places, self.ends = ground.places, ground.ends
        self._unit_degrees, self._unit_metres = units_of(actions)
        degrees = np.arange(0, SIDED_DEGREES, self._unit_degrees)
        self.turns = np.outer(degrees[degrees > TURN_DEGREES], [-1, 1]).ravel()
        self._node: np.ndarray = np.full(ground.fits.shape, -1, np.int32)
        self._node[ground.fits] = np.arange(len(self.places))
        self._graph = _graph_of(self._node, ground.metres)
        self._grain = grain_of(ground.spare[ground.grid], ground.fits, ground.metres)

        # That of driving a metre in each cell of the map.
        self._cost = 1 + WALL_COST * np.clip(1 - ground.spare / COMFORT_METRES, 0, 1) ** 2
        self._cost[ground.is_frontier] += FRONTIER_COST
        self._cost[ground.spare < 0] = np.inf
        self._may_end = ~ground.is_frontier[ground.grid][ground.fits]

    def tree_to(self, goal: int, longest: float) -> tuple[Floats, Ints]:
        """Return each node's metres from the goal, and the next node on its way there."""
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, indices=goal, return_predecessors=True, limit=longest)

    def plan(self, start: int, to_go: Floats, onward: Ints) -> Plan | None:
        """Return few legs from `start` to near a tree's goal, or None if the search finds none.

        It is a beam search. Each round tries every turn and every leg after each of its routes.
        """
        unit, walls = self._unit_metres, self._bearing_of_walls(start, onward)
        # These have a row for each route.
        places, costs, left = self.places[[start]], np.zeros(1), to_go[[start]]
        bearings, metres = np.empty((1, 0)), np.empty((1, 0))
        choices = walls + np.arange(0, 360, self._unit_degrees)[None]
        while len(places):
            along = self._costs_along(places, choices, math.ceil(left.max() / unit) + 1)
            route, choice, units = np.nonzero(np.isfinite(along))
            bearing, leg = choices[route, choice], (units + 1) * unit
            places = places[route] + leg * way_along(bearing)
            is_askew = np.rint(bearing - walls) % 90 != 0
            costs = costs[route] + along[route, choice, units] + ASKEW_COST * is_askew * leg
            nodes = self._nodes_at(places)
            # What the tree does not reach is so far off that no route goes on from it.
            left = np.where(nodes < 0, np.inf, to_go[nodes]).clip(max=to_go[start] + 100)
            allowed = DETOUR * (to_go[start] - left) + DETOUR_METRES
            slack = allowed - metres.sum(axis=1)[route] - leg

            arrives = (left <= ARRIVAL_METRES) & (slack >= 0) & self._may_end[nodes]
            goes_on = slack + (DETOUR - STRAIGHT_SHARE) * left >= 0
            goes_on &= leg >= (TURNS_APART_METRES if metres.size else 0)
            kept = np.flatnonzero(arrives if arrives.any() else goes_on)
            kept = kept[np.argsort((costs + HASTE * left)[kept], kind="stable")[:BEAM]]
            places, costs, left = places[kept], costs[kept], left[kept]
            bearings = np.column_stack([bearings[route[kept]], bearing[kept]])
            metres = np.column_stack([metres[route[kept]], leg[kept]])
            if arrives.any():
                return Plan(self.places[start], bearings[0], metres[0])
            choices = bearings[:, -1:] + self.turns
        return None

    def _nodes_at(self, places: Track) -> Ints:
        rows, columns = self.map.cells_of(places)
        return self._node[rows // self.ground.every, columns // self.ground.every]

    def _bearing_of_walls(self, start: int, onward: Ints) -> float:
        """Return the bearing along or across which most walls beside a tree's way run."""
        nodes = [start]
        while (node := onward.item(nodes[-1])) >= 0:
            nodes.append(node)
        return -math.degrees(np.angle(self._grain[nodes].sum()) / 4)

    def _costs_along(self, places: Track, bearings: Floats, units: int) -> Floats:
        """By place, bearing and number of units, the cost of a leg. It is infinite past a wall."""
        occupancy, unit = self.map, self._unit_metres
        looks = math.ceil(unit / self.ground.look_metres)
        metres = np.arange(1, units * looks + 1, dtype=np.float32) * (unit / looks)
        # In cells, and with few bits, since this is where the time goes.
        starts = ((places - occupancy.origin) / occupancy.cell).astype(np.complex64)[:, None, None]
        ways = (way_along(bearings) / occupancy.cell).astype(np.complex64)[..., None]
        rows = (starts.imag + ways.imag * metres).astype(np.int32)
        columns = (starts.real + ways.real * metres).astype(np.int32)
        # The robot never fits on the map's edge, so it does not matter what is read beyond that.
        costs = self._cost.take(rows * self._cost.shape[1] + columns, mode="clip")
        means = np.einsum("pbul->pbu", costs.reshape(*bearings.shape, units, looks)) / looks
        return unit * means.cumsum(axis=2)


def units_of(actions: ActionSize) -> tuple[float, float]:
    """Return the least degrees and the least metres that are whole actions and round numbers."""
    degrees = math.lcm(round(1000 * actions.turn), 1000 * SAID_DEGREES) / 1000
    metres = math.lcm(round(1000 * actions.stride), round(1000 * SAID_METRES)) / 1000
    if degrees >= SIDED_DEGREES or metres > MOST_UNIT_METRES:
        raise PathgenError(
            f"On a map, words say whole actions exactly, and no few {actions} make round numbers. "
            "Give a `turn=` such as 10, 15 or 30, and a `stride=` such as 0.2, 0.25 or 0.3."
        )
    return degrees, max(metres, LEAST_UNIT_METRES)


def _graph_of(node: Ints, metres: float) -> "csr_matrix":
    """Link each cell that has a node to those of the eight around it."""
    from scipy.sparse import csr_matrix

    (rows, columns), node = np.nonzero(node >= 0), np.pad(node, 1, constant_values=-1)
    moves = [(up, along) for up in (-1, 0, 1) for along in (-1, 0, 1) if up or along]
    others = np.column_stack([node[rows + 1 + up, columns + 1 + along] for up, along in moves])
    linked = others >= 0
    lengths = np.broadcast_to(metres * np.hypot(*np.transpose(moves)), others.shape)
    firsts = np.r_[0, np.cumsum(linked.sum(axis=1))]
    return csr_matrix((lengths[linked], others[linked], firsts), (len(rows), len(rows)))


def grain_of(room: Floats, fits: Bools, metres: float) -> Track:
    """Return for each node the direction of the walls around it. Its angle is taken four times, so
    that walls which meet at right angles add up."""
    from scipy.ndimage import gaussian_filter

    east, north = (gaussian_filter(room, 2, order)[fits] for order in ((0, 1), (1, 0)))
    grain = ((east + 1j * north) / metres) ** 4 * (room[fits] < COMFORT_METRES)
    rows, columns = (np.array(np.nonzero(fits)) * (metres / GRAIN_METRES)).astype(np.intp)
    sums = np.zeros((rows.max() + 1, columns.max() + 1), np.complex64)
    np.add.at(sums, (rows, columns), grain)
    return sums[rows, columns]
