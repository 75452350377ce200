"""What the network sees of a path: a row of numbers for each *station*.

The stations are the path's viewpoints, or the points of its outline. Lengths are divided by the
route's scale, so that a street looks like a hall.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen.labels import ROOM_KINDS, UNKNOWN
from pathgen.routes.outline import Chains
from pathgen.routes.turns import facings_along
from pathgen.routes.walks import Walks
from pathgen.world.geometry import (
    Bools,
    Floats,
    Ints,
    bearings,
    on_grid,
    turn_between,
)
from pathgen.world.scan import Scan

Singles = NDArray[np.float32]
# Symmetric, so that a mirror image has the same bins in reverse.
BINS = np.arange(-165.0, 180.0, 30.0)
_KINDS = {kind: at for at, kind in enumerate(dict.fromkeys([UNKNOWN, *ROOM_KINDS.values()]))}
ROOMS = len(_KINDS)
# The columns of `sizes` that mark a path's ends.
FIRST, LAST = 0, 1


class Stations(NamedTuple):
    """Of many paths, end to end. Each path has `counts` of them.

    `step` is each one's index in its path, and `walked` its distance from the start. `turn` is made
    there, onto a way of that `slope` and `rise`; it is NaN at the start of a walk whose heading is
    NaN. The network reads the `angles`, in bins; the `sizes`, which a mirror leaves alone; and the
    `rooms` before, at and after it.
    """

    counts: Ints
    step: Ints
    walked: Floats
    turn: Floats
    slope: Ints
    rise: Floats
    angles: Singles
    sizes: Singles
    rooms: Ints


def stations_of(walks: Walks, use_rooms: bool = True) -> Stations:
    scan, rows = walks.scan, _Rows(walks)
    labels = scan.rooms if use_rooms and scan.rooms else [UNKNOWN] * len(scan)
    kinds = np.array([_KINDS.get(label, 0) for label in labels])
    rooms = kinds[rows.nodes[np.stack([rows.before, rows.here, rows.after], axis=1)]]

    places, first, last = rows.places, rows.is_first, rows.is_last
    bearing = bearings(places[rows.after] - places)
    start = scan.facing(walks.headings)
    facing = facings_along(bearing, first, start)
    turn = np.where(np.isnan(facing), np.nan, np.nan_to_num(turn_between(facing, bearing)))
    earlier = np.where(first, np.nan, turn[rows.before])
    later = np.where(last[rows.after], np.nan, turn[rows.after])
    own = [np.where(last, np.nan, turn), earlier, later, turn + earlier, turn + later]
    own += [bearings(places[at] - places) - facing for at in (rows.after[rows.after], rows.goal)]
    own.append(facing - start[rows.walk])
    others = _other_ways(scan, rows, facing, kinds)
    angles = np.concatenate([_binned(np.stack(own, axis=1)), others], axis=1)

    rise = places[rows.after, 2] - places[:, 2]
    sizes = _sizes(scan, rows, rise, rooms)
    geometry = rows.step, rows.walked, turn, rows.slope, rise
    return Stations(np.bincount(rows.walk), *geometry, angles, sizes, rooms)


class _Rows:
    """A row for each station: its `walk`, the metres `walked` so far, and the way on from it.

    `before`, `after` and `goal` are the rows of other stations of the same walk.
    """

    def __init__(self, walks: Walks) -> None:
        scan, walk = walks.scan, np.repeat(np.arange(len(walks)), walks.steps + 1)
        step = np.arange(len(walk)) - (walks.first_step + np.arange(len(walks)))[walk]
        goes_on = step < walks.steps[walk]
        self.length, self.slope = np.zeros(len(walk)), np.zeros(len(walk), dtype=np.intp)
        self.length[goes_on] = scan.edge_length[walks.step_edge]
        self.slope[goes_on] = scan.edge_slope[walks.step_edge]
        scale = scan.scale[walks.nodes] if isinstance(scan, Chains) else np.ones(len(walk))
        self.length = on_grid(self.length / scale)
        self.places = scan.positions[walks.nodes] / scale[:, None]
        walked = np.cumsum(self.length) - self.length
        self.walk, self.step, self.walked = walk, step, walked - walked[step == 0][walk]
        self.nodes, self.here = walks.nodes, np.arange(len(walk))
        self.is_first, self.is_last = step == 0, ~goes_on
        self.before, self.after = self.here - ~self.is_first, self.here + ~self.is_last
        self.goal = np.flatnonzero(self.is_last)[self.walk]


def _sizes(scan: Scan, rows: _Rows, rise: Floats, rooms: Ints) -> Singles:
    """Where a station is in its path, and what lies before and after it, each from -1 to 1."""
    first, last, walked, total = rows.is_first, rows.is_last, rows.walked, rows.walked[rows.goal]
    sizes = [first, last, first[rows.before] & ~first, last[rows.after] & ~last]
    sizes += [walked / np.maximum(total, 0.1), np.tanh(walked / 5), np.tanh((total - walked) / 5)]
    sizes += [np.tanh(rows.length / 4), np.tanh(rows.length[rows.before] * ~first / 4)]
    sizes += [np.tanh(total / 15)]
    for at, exists in (rows.before, ~first), (rows.here, True), (rows.after, True):
        slope = rows.slope[at] * exists
        sizes += [slope > 0, slope < 0, np.tanh(rise[at]) * exists]
    height = rows.places[:, 2]
    sizes += [np.tanh(height - height[first][rows.walk]), np.tanh(height[rows.goal] - height)]
    sizes += [rooms[:, 0] != rooms[:, 1], rooms[:, 1] != rooms[:, 2]]
    sizes += [np.tanh(np.bincount(scan.edge_start, minlength=len(scan))[rows.nodes] / 6)]
    return np.stack(sizes, axis=1).astype(np.float32)


def joined(parts: list[Stations]) -> Stations:
    return Stations(*map(np.concatenate, zip(*parts, strict=True)))


def _binned(degrees: Floats) -> Singles:
    """Each angle, shared between its two nearest bins. NaN is in none."""
    apart = np.abs(turn_between(np.zeros(1), degrees)[..., None] - BINS)
    return np.fmax(1 - np.minimum(apart, 360 - apart) / (BINS[1] - BINS[0]), 0).astype(np.float32)


def _other_ways(scan: Scan, rows: _Rows, facing: Floats, kinds: Ints) -> Singles:
    """Where the ways lie that are not taken: all, those to another room, and stairs up and down."""
    nodes = rows.nodes
    begin = np.searchsorted(scan.edge_start, nodes)
    ways = np.searchsorted(scan.edge_start, nodes, "right") - begin
    owner, starts = np.repeat(rows.here, ways), np.cumsum(ways) - ways
    edges = np.arange(len(owner)) + (begin - starts)[owner]
    there, slope = scan.edge_end[edges], scan.edge_slope[edges]
    other = (there != nodes[rows.before][owner]) & (there != nodes[rows.after][owner])
    classes: list[Bools] = [other, kinds[there] != kinds[nodes][owner], slope > 0, slope < 0]
    bins = _binned(scan.edge_bearing[edges] - facing[owner])
    wanted = np.stack(classes, axis=1) & other[:, None]
    return np.maximum.reduceat(wanted[:, :, None] * bins[:, None], starts)
