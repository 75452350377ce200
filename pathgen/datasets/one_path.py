"""One path or trajectory that a caller gives, as a batch of one route."""

import math
from collections.abc import Iterable
from itertools import pairwise
from numbers import Real
from typing import Any, cast

from numpy.typing import ArrayLike

from pathgen.errors import PathgenError, naming
from pathgen.routes.routes import Routes
from pathgen.routes.trajectory import Trajectory
from pathgen.routes.walks import Walks, without_repeats
from pathgen.world.data import DataLike, as_data
from pathgen.world.geometry import degrees_problem
from pathgen.world.graph_files import check_units, check_up
from pathgen.world.scan import Scan

Angles = tuple[float, float]  # A heading and an elevation.


def route_of(
    path: Iterable[Any] | Trajectory, scan: Scan | str | None, heading: float | None, data: DataLike
) -> Routes:
    """The arguments are those of `describe_path`."""
    if isinstance(path, Trajectory):
        if heading is not None:
            raise PathgenError("A Trajectory has its own heading. Give `heading=` to that.")
        with naming("The trajectory"):
            return Routes.along("", [path.outline])
    if scan is None:
        with naming("With no `scan=`, the path is a trajectory"):
            trajectory = Trajectory(cast(ArrayLike, path), heading)
            return Routes.along("", [trajectory.outline])
    steps = [step for entry in path for step in steps_of(entry, "The path")]
    viewpoints = without_repeats([viewpoint for viewpoint, _ in steps])
    if len(viewpoints) < 2:
        raise PathgenError("The path never leaves its start, so there is nothing to say of it.")
    if heading is None and (angles := steps[0][1]):
        heading = angles[0]
    if heading is None or not math.isfinite(heading):
        raise PathgenError(
            f"The heading is {heading}, and the first turn depends on it. Give it in radians."
        )
    if problem := degrees_problem(heading):
        raise PathgenError(f"The path: {problem}")
    house = as_data(data).scan(scan) if isinstance(scan, str) else scan
    if not house.frame_is_checked:
        check_units(house)
        check_up(house, "z")
    for viewpoint in viewpoints:
        if viewpoint not in house.node_of:
            raise PathgenError(f"Scan {house.name} has no viewpoint {viewpoint}. Correct the path.")
    for here, there in pairwise(viewpoints):
        if house.node_of[there] not in house.exits[house.node_of[here]]:
            raise PathgenError(
                f"The path jumps from {here} to {there}, which are not linked in scan "
                f"{house.name}. Add the viewpoints between them."
            )
    return Walks.of(house, [[house.node_of[viewpoint] for viewpoint in viewpoints]], [heading])


def steps_of(entry: Any, where: str) -> list[tuple[str, Angles | None]]:
    """The viewpoints in one entry of an agent's trajectory, with their angles if it has any."""
    match entry:
        case str():
            return [(entry, None)]
        case [str(viewpoint), float() | Real() as heading, float() | Real() as elevation]:
            return [(viewpoint, (float(heading), float(elevation)))]
        case [*viewpoints] if all(isinstance(viewpoint, str) for viewpoint in viewpoints):
            return [(viewpoint, None) for viewpoint in viewpoints]
    raise PathgenError(
        f"{where}: {str(entry)[:80]} is neither [viewpoint, heading, elevation] nor a list of "
        "viewpoints. Correct it."
    )
