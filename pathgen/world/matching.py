"""From points on the floor of a continuous house to a walk along its graph."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from pathgen.world.geometry import Floats, step_lengths
from pathgen.world.scan import Scan

# A reference path is made of viewpoints, moved to the nearest place where an agent can stand.
MAX_METRES_OFF = 1.0
# Cameras stand this far above the floor, and a graph of floor points has 0. The middle is likelier.
LOWEST_CAMERA, HIGHEST_CAMERA, USUAL_CAMERA = -0.3, 1.9, 1.4
# A trajectory is matched at this spacing, so that it skips no edge. Within ON_PATH_METRES of its
# path it costs nothing, and each further edge costs as much as a miss of this many square metres.
MATCHED_METRES, ON_PATH_METRES, EDGE_COST = 0.25, 0.6, 0.2
BLOCK = 128  # Points at a time, since each takes ten numbers an edge on the way.


def path_through(scan: Scan, points: Floats) -> tuple[list[int], float]:
    """The linked nodes that keep nearest to these points in turn, and the worst miss in metres.

    Each point stays on the last one's node or moves along one edge. The nearest node alone may be
    on another floor or behind a wall.
    """
    off = metres_off(scan, points)
    # The second term parts viewpoints that stand one above the other, as on stairs.
    costs = off**2 + 0.01 * (scan.positions[:, 2] - points[:, 2:] - USUAL_CAMERA) ** 2
    for row in range(1, len(points)):
        before = costs[row - 1].copy()
        np.minimum.at(before, scan.edge_end, costs[row - 1, scan.edge_start])
        costs[row] += before
    nodes = [int(costs[-1].argmin())]
    for earlier in costs[-2::-1] if len(points) > 1 else ():
        nodes.append(min([nodes[-1], *scan.exits[nodes[-1]]], key=earlier.__getitem__))
    nodes.reverse()
    worst = float(off[np.arange(len(points)), nodes].max())
    return [node for node, _ in groupby(nodes)], worst


def walk_along(scan: Scan, points: Floats, path: Sequence[int]) -> list[int]:
    """The walk from the start of `path` whose edges keep nearest to a free trajectory.

    Any line through a room passes many viewpoints, so one that keeps near `path` is taken to be it.
    """
    points = evenly_spaced(points, MATCHED_METRES)
    start, end = scan.positions[scan.edge_start], scan.positions[scan.edge_end]
    on_path = np.isin(
        scan.edge_start * len(scan) + scan.edge_end, [a * len(scan) + b for a, b in pairwise(path)]
    )
    costs = np.empty((len(points), len(start)))
    for first in range(0, len(points), BLOCK):
        off = _metres_off_edges(start, end, points[first : first + BLOCK])
        costs[first : first + BLOCK] = (off - ON_PATH_METRES * on_path).clip(0) ** 2
    costs[0, scan.edge_start != path[0]] = np.inf
    for row in range(1, len(points)):
        arriving = np.full(len(scan), np.inf)
        np.minimum.at(arriving, scan.edge_end, costs[row - 1] + EDGE_COST)
        costs[row] += np.minimum(costs[row - 1], arriving[scan.edge_start])
    # It must also end at a viewpoint near its last position.
    ending = costs[-1] + 4 * metres_off(scan, points[-1:])[0, [scan.edge_start, scan.edge_end]] ** 2
    goes_on, last = divmod(int(ending.argmin()), len(start))
    edges = [last]
    for earlier in costs[:-1][::-1]:
        before = np.flatnonzero(scan.edge_end == scan.edge_start[edges[-1]])
        best = int(before[earlier[before].argmin()])
        edges += [best] if earlier[best] + EDGE_COST < earlier[edges[-1]] else []
    walk = [path[0], *scan.edge_end[edges[::-1]].tolist()]
    return walk if goes_on else walk[:-1]


def _metres_off_edges(start: Floats, end: Floats, points: Floats) -> Floats:
    across, offsets = (end - start)[:, :2], points[:, None, :2] - start[:, :2]
    along = ((offsets * across).sum(axis=2) / (across**2).sum(axis=1).clip(1e-6)).clip(0, 1)
    return _length(start + along[..., None] * (end - start) - points[:, None])


def metres_off(scan: Scan, points: Floats) -> Floats:
    """From each point to each node, of which any usual camera height is forgiven."""
    return _length(scan.positions - points[:, None])


def _length(to_camera: Floats) -> Floats:
    x, y, z = np.moveaxis(to_camera, -1, 0)
    return np.sqrt(x**2 + y**2 + (z - z.clip(LOWEST_CAMERA, HIGHEST_CAMERA)) ** 2)


def evenly_spaced(points: Floats, metres: float) -> Floats:
    """Points along the same line, from end to end, at most this far apart."""
    along = np.append(0, step_lengths(points).cumsum())
    marks = np.linspace(0, along[-1], int(np.ceil(along[-1] / metres)) + 1)
    return np.stack([np.interp(marks, along, axis) for axis in points.T], axis=1)
