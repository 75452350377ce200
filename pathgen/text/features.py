"""What the network sees of a route: a row of numbers for each *station*.

The stations are a path's viewpoints, or the points of its outline. Lengths are divided by the
route's scale, so that a street looks like a hall. The weights were fitted to exactly these numbers.
"""

from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.routes import Routes
from pathgen.routes.turns import facings_along
from pathgen.world.geometry import Floats, Gait, Ints, bearings, matching, on_grid
from pathgen.world.labels import ROOM_KINDS, UNKNOWN
from pathgen.world.layout import Layout

Singles = NDArray[np.float32]
# Symmetric, so that a mirror image has the same bins in reverse.
BINS = np.arange(-165.0, 180.0, 30.0)
_KINDS = {kind: at for at, kind in enumerate(dict.fromkeys([UNKNOWN, *ROOM_KINDS.values()]))}
ROOMS = len(_KINDS)
ANGLES, SIZES = 12, 24  # How many of each a station has.
# The columns of `sizes` that mark a route's ends.
FIRST, LAST = 0, 1


class Features(NamedTuple):
    """The stations of many routes, end to end. Each route has `counts` of them.

    `turn` is the finder's, in which a bend is one turn, and `swerve` is the change of bearing at
    the station itself. Both are NaN where the facing is not known, and lead onto a step of that
    `slope`, `rise` and `gait`. The network reads only the `angles`, in bins; the `sizes`, which a
    mirror leaves alone; and the `rooms` before, at and after each station.
    """

    counts: Ints
    turn: Floats
    swerve: Floats
    walked: Floats
    slope: Ints
    rise: Floats
    gait: Ints
    angles: Singles
    sizes: Singles
    rooms: Ints


def features_of(routes: Routes, use_rooms: bool = True) -> Features:
    """The routes must be `outlined`."""
    layout, rows = routes.layout, _Rows(routes)
    labels = layout.rooms if use_rooms and layout.rooms else [UNKNOWN] * len(layout)
    kinds = np.fromiter(map(_KINDS.get, labels, repeat(0)), dtype=np.intp)
    rooms = kinds[rows.nodes[np.array([rows.before, rows.here, rows.after]).T]]

    places, first, last = rows.places, rows.is_first, rows.is_last
    bearing = np.where(last, np.nan, _at_stations(routes, layout.edge_bearing[routes.step_edge]))
    facing = facings_along(bearing, first, routes.facings)
    swerve = np.where(np.isnan(facing), np.nan, _at_stations(routes, routes.step_swerve))
    earlier = np.where(first, np.nan, swerve[rows.before])
    later = np.where(last[rows.after], np.nan, swerve[rows.after])
    ahead = [np.where(last, np.nan, swerve), earlier, later, swerve + earlier, swerve + later]
    ahead += [bearings(places[at] - places) - facing for at in (rows.after[rows.after], rows.goal)]
    ahead.append(facing - routes.facings[rows.route])
    degrees = np.array(ahead).T
    own_way = _binned(degrees.ravel(), np.arange(degrees.size), degrees.shape)
    angles = np.concatenate([own_way, _other_ways(layout, rows, facing, kinds)], axis=1)

    turn = np.where(np.isnan(facing), np.nan, _at_stations(routes, routes.events.step_turn))
    geometry = turn, swerve, rows.walked, rows.slope, rows.rise, rows.gait
    return Features(routes.steps + 1, *geometry, angles, _sizes(layout, rows, rooms), rooms)


def joined(parts: list[Features]) -> Features:
    return Features(*map(np.concatenate, zip(*parts, strict=True)))


def _at_stations(routes: Routes, of_steps: NDArray[Any]) -> NDArray[Any]:
    """Give each station the value of the step that leaves it, and each goal 0."""
    values = np.zeros(len(routes.nodes), dtype=of_steps.dtype)
    values[np.arange(len(of_steps)) + routes.step_route] = of_steps
    return values


class _Rows:
    """A row for each station: its `route`, the metres `walked` so far, and the step on from it.

    `before`, `after`, `start` and `goal` are the rows of other stations of the same route.
    """

    def __init__(self, routes: Routes) -> None:
        self.nodes, self.here = routes.nodes, np.arange(len(routes.nodes))
        self.route = np.repeat(np.arange(len(routes)), routes.steps + 1)
        self.start = routes.first_node[self.route]
        self.goal = self.start + routes.steps[self.route]
        self.is_first, self.is_last = self.here == self.start, self.here == self.goal
        self.before, self.after = self.here - ~self.is_first, self.here + ~self.is_last
        scale = routes.scales[self.route]
        self.places = routes.layout.positions[routes.nodes] / scale[:, None]
        self.rise = self.places[self.after, 2] - self.places[:, 2]
        self.gait = _at_stations(routes, routes.step_gait)
        # People say "go up" and "descend" of a lift as they do of stairs.
        rises, sinks = self.gait == Gait.RISE.value, self.gait == Gait.SINK.value
        self.slope = _at_stations(routes, routes.step_slope) + rises - sinks
        self.length = on_grid(_at_stations(routes, routes.step_metres) / scale)
        walked = np.cumsum(self.length) - self.length
        self.walked = walked - walked[self.start]


def _sizes(layout: Layout, rows: _Rows, rooms: Ints) -> Singles:
    """Where a station is in its route, and what lies before and after it, each from -1 to 1."""
    first, last, walked, total = rows.is_first, rows.is_last, rows.walked, rows.walked[rows.goal]
    sizes = [first, last, first[rows.before] & ~first, last[rows.after] & ~last]
    sizes += [walked / np.maximum(total, 0.1), np.tanh(walked / 5), np.tanh((total - walked) / 5)]
    sizes += [np.tanh(rows.length / 4), np.tanh(rows.length[rows.before] * ~first / 4)]
    sizes += [np.tanh(total / 15)]
    height = rows.places[:, 2]
    for at, exists in (rows.before, ~first), (rows.here, True), (rows.after, True):
        slope = rows.slope[at] * exists
        sizes += [slope > 0, slope < 0, np.tanh(rows.rise[at]) * exists]
    sizes += [np.tanh(height - height[rows.start]), np.tanh(height[rows.goal] - height)]
    sizes += [rooms[:, 0] != rooms[:, 1], rooms[:, 1] != rooms[:, 2]]
    sizes += [np.tanh(np.bincount(layout.edge_start, minlength=len(layout))[rows.nodes] / 6)]
    return np.array(sizes, dtype=np.float32).T


def _binned(degrees: Floats, rows: Ints, shape: tuple[int, ...]) -> Singles:
    """Share each angle between its two nearest bins, in that one of `rows`, which count through
    this `shape`. A bin keeps the largest share that it gets, and NaN gives none."""
    is_known = ~np.isnan(degrees)
    lower, share = np.divmod((degrees[is_known] - BINS[0]) / (BINS[1] - BINS[0]), 1)
    bins = rows[is_known] * len(BINS) + np.array([lower, lower + 1], dtype=np.intp) % len(BINS)
    found = np.zeros((*shape, len(BINS)), dtype=np.float32)
    np.maximum.at(found.ravel(), bins.ravel(), np.concatenate([1 - share, share], dtype=np.float32))
    return found


def _other_ways(layout: Layout, rows: _Rows, facing: Floats, kinds: Ints) -> Singles:
    """Where the ways lie that are not taken: all, those to another room, and stairs up and down."""
    nodes = rows.nodes
    row, edges = matching(nodes, layout.edge_start)
    there, slope = layout.edge_end[edges], layout.edge_slope[edges]
    is_other = (there != nodes[rows.before][row]) & (there != nodes[rows.after][row])
    classes = np.array([is_other, kinds[there] != kinds[nodes][row], slope > 0, slope < 0])
    of_class, at = np.nonzero(classes & is_other)
    degrees, shape = layout.edge_bearing[edges] - facing[row], (len(nodes), len(classes))
    return _binned(degrees[at], row[at] * len(classes) + of_class, shape)
