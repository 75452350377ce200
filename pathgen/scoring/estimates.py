"""The metrics of a trajectory of positions. With no mesh, the graph stands in for it."""

import numpy as np

from pathgen.datasets.results.runs import Run, Task
from pathgen.scoring.metrics import Metrics, efficiency, measure, ndtw_of
from pathgen.world.geometry import SUCCESS_METRES, Floats, from_habitat
from pathgen.world.matching import USUAL_CAMERA, evenly_spaced, metres_off

STEP_METRES = 0.25  # One action in VLN-CE, whose nDTW compares positions this far apart.


def estimate(run: Run, points: Floats) -> Metrics:
    task = run.task
    places, reference = (evenly_spaced(own, STEP_METRES) for own in (points, _reference(task)))
    errors = metres_to_goal(task, run.nodes, places)
    last = metres_to_goal(task, run.nodes[-1:], points[-1:]).item()
    success = float(last < SUCCESS_METRES)
    length = float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
    ndtw = ndtw_of(np.linalg.norm(places - place, axis=1) for place in reference)
    return Metrics(
        length=length,
        ne=last,
        sr=success,
        osr=float(success or errors.min() < SUCCESS_METRES),
        spl=success * efficiency(task.geodesic or float(errors[0]), length),
        ndtw=ndtw,
        sdtw=success * ndtw,
        cls=Metrics(*measure(task.scan, [run.nodes], [task.path])[0]).cls,
    )


def metres_to_goal(task: Task, nodes: tuple[int, ...], points: Floats) -> Floats:
    """Straight to the nearest of the walk's `nodes` or to one linked with it, then by the graph.

    The goal may lie beside its viewpoint, so the straight line to it is the least that is given.
    """
    scan, off = task.scan, metres_off(task.scan, points)
    by_way_of, visited = off + scan.distances_from(task.path[-1]), np.unique(nodes)
    nearest = visited[off[:, visited].argmin(axis=1)].tolist()
    each = zip(by_way_of, nearest, strict=True)
    metres = np.array([own[[node, *scan.exits[node]]].min() for own, node in each])
    if not task.reference:
        return metres
    goal = from_habitat(np.array(task.reference[-1:]))
    return np.maximum(metres, np.linalg.norm(points - goal, axis=1))


def _reference(task: Task) -> Floats:
    if task.reference:
        return from_habitat(np.array(task.reference))
    scan, path = task.scan, list(task.path)
    points = scan.positions[path]
    points[:, 2] -= 0 if scan.heights is None else USUAL_CAMERA
    return points
