"""Results from continuous houses: an evaluator's measures, positions in Habitat, or both."""

import math
import sys
from collections.abc import Mapping
from numbers import Real
from typing import Any

import msgspec
import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError
from pathgen.scoring import metrics
from pathgen.scoring.runs import Run, Runs, Table, check_steps
from pathgen.world.geometry import SUCCESS_METRES, Floats, from_habitat, step_lengths
from pathgen.world.matching import (
    MATCHED_METRES,
    USUAL_CAMERA,
    evenly_spaced,
    metres_off,
    walk_along,
)

# An agent starts on the mesh, which may be this far from the viewpoint. Positions in another
# frame are further.
MAX_METRES_FROM_START = 2.0
MAX_METRES_FROM_GRAPH = 50.0
# Matching positions with a graph holds a number for each of them and each edge.
MAX_POSITIONS_BY_EDGES = 25_000_000
JUMP_METRES = 0.75  # VLN-CE's server refuses a step of this length, which may cut through a wall.
STEP_METRES = 0.25  # One action in VLN-CE, whose nDTW compares positions this far apart.
# On the episodes that it ran on, an evaluator's SPL is this near to what their distances give.
SPL_TOLERANCE = 0.1

# Our name for each measure, with what evaluators call it and what it must be.
_FLAG, _SHARE, _METRES = "0 or 1", "a share from 0 to 1", "metres"
_MEASURES = {
    "sr": (["success"], _FLAG),
    "spl": (["spl"], _SHARE),
    "ndtw": (["ndtw"], _SHARE),
    "sdtw": (["sdtw"], _SHARE),
    "osr": (["oracle_success", "os"], _FLAG),
    "ne": (["distance_to_goal", "ne"], _METRES),
    "length": (["path_length"], _METRES),
}


class _Place(msgspec.Struct):
    position: tuple[float, float, float]


class HabitatRun(Run):
    """A run off the graph. With no mesh at hand, the graph stands in for it.

    Attributes:
        measures: The evaluator's, by our names.
        scene: The house, where the evaluator names it.
        points: The agent's positions on the floor, with z up. There may be none.
        reference, geodesic: VLN-CE's reference path, and its metres from start to goal.
    """

    measures: dict[str, float] = msgspec.field(default_factory=dict)
    scene: str = ""
    points: Floats = np.empty((0, 3))
    reference: Floats | None = None
    geodesic: float | None = None

    @classmethod
    def read(cls, record: Mapping[str, Any]) -> "HabitatRun | None":
        """Return None for a record that is not of this format."""
        trajectory = record.get("trajectory", record.get("path"))
        match trajectory:
            case [[Real(), *_] | {"position": _}, *_]:
                points = _points_in(trajectory)
            case None if "success" in record:
                points = np.empty((0, 3))
            case _:
                return None
        measures = _measures_in(record) if "success" in record else {}
        return cls(measures=measures, scene=str(record.get("scene_id") or ""), points=points)

    @property
    def needs_graph(self) -> bool:
        return not self.measures

    def locate(self, episode: Episode) -> None:
        if self.scene and episode.scan.rpartition("-")[2] not in self.scene:
            raise PathgenError(
                f"it ran in {self.scene}, but that episode is in {episode.scan}. "
                "Give the SOURCE that the agent ran on."
            )
        self.geodesic = episode.extra.get("geodesic_distance")
        if len(self.points) and episode.extra.get("reference_path"):
            self.reference = from_habitat(np.array(episode.extra["reference_path"]))
        if len(self.points) and self.path:
            self._check_points()
            self.nodes = tuple(walk_along(self.scan, self.points, self.path))

    def _check_points(self) -> None:
        scan = self.scan
        most = MAX_POSITIONS_BY_EDGES // max(len(scan.edge_start), len(scan))
        if max(len(self.points), step_lengths(self.points).sum() / MATCHED_METRES) > most:
            raise PathgenError(
                f"the trajectory is too long to match with scan {scan.name}, where the limit is "
                f"{most:,} positions and {most * MATCHED_METRES:,.0f} m. Stop the agent sooner, "
                "and give its positions in metres."
            )
        off = metres_off(scan, self.points)
        from_start, from_graph = off[0, self.path[0]], off.min(axis=1).max()
        if from_start > MAX_METRES_FROM_START or from_graph > MAX_METRES_FROM_GRAPH:
            raise PathgenError(
                f"it starts {from_start:.1f} m from the episode's start, and gets {from_graph:.1f} "
                f"m from every viewpoint of scan {scan.name}. Give positions from the start on, in "
                "metres and in Habitat's frame, where y is up."
            )

    def jumps(self) -> list[str]:
        """The first step is that from the episode's start."""
        if not len(self.points):
            return []
        start = self.points[:1] if self.reference is None else self.reference[:1]
        count = int((step_lengths(np.vstack([start, self.points])) >= JUMP_METRES).sum())
        return [f"takes a step of {JUMP_METRES} m or more, which VLN-CE's server refuses"] * count

    @staticmethod
    def measure(
        matched: Runs, source: Dataset, convention: metrics.Convention, success: str | None
    ) -> Table:
        rule = "evaluator" if any(run.measures for run in matched) else "r2r"
        if convention != metrics.STANDARD or success not in (None, rule):
            raise PathgenError(
                f"`success=` and `convention=` need trajectories of viewpoints, which "
                f"{matched.name} lacks. Drop them."
            )
        _check_spl(matched, source)
        columns = {key: np.full(len(matched), math.nan) for key in metrics.METRICS}
        estimated: set[str] = set()
        for row, run in matched.house_by_house():
            estimates = run.estimates() if run.nodes and len(run.path) > 1 else {}
            exact = {*run.measures} if run.jumps() else {*run.measures, "length"}
            estimated |= estimates.keys() - exact
            for key, value in (estimates | run.measures).items():
                columns[key][row] = value
        known = {key: column for key, column in columns.items() if not np.isnan(column).all()}
        return Table(known, rule, [key for key in known if key in estimated])

    def estimates(self) -> dict[str, float]:
        """Return the metrics that its positions give. The evaluator's success counts, if known."""
        scan, reference = self.scan, self.reference
        if reference is None:
            reference = scan.positions[list(self.path)]
            reference[:, 2] -= 0 if scan.heights is None else USUAL_CAMERA
        places, wanted = (evenly_spaced(line, STEP_METRES) for line in (self.points, reference))
        errors = self.metres_to_goal(self.nodes, places)
        error = self.metres_to_goal(self.nodes[-1:], self.points[-1:]).item()
        success = self.measures.get("sr", float(error < SUCCESS_METRES))
        shortest = self.geodesic or (scan.length_of(self.path) if self.measures else errors[0])
        length = float(step_lengths(self.points).sum())
        ndtw = metrics.ndtw_of(np.linalg.norm(places - place, axis=1) for place in wanted)
        return {
            "length": length,
            "ne": error,
            "sr": success,
            "osr": float(min(error, errors.min()) < SUCCESS_METRES),
            "spl": success * float(metrics.efficiency(shortest, length)),
            "ndtw": ndtw,
            "sdtw": success * ndtw,
            "cls": metrics.measure_walks(scan, [self.nodes], [self.path])["cls"].item(),
        }

    def metres_to_goal(self, nodes: tuple[int, ...], points: Floats) -> Floats:
        """Go straight to the nearest of `nodes` or to one linked with it, and then by the graph.

        The goal may lie beside its viewpoint, so no result is under the straight line to it.
        """
        off, visited = metres_off(self.scan, points), np.unique(nodes)
        by_way_of = off + self.scan.distances_from(self.path[-1])
        nearest = visited[off[:, visited].argmin(axis=1)].tolist()
        metres = np.array(
            [by_way_of[at, [node, *self.scan.exits[node]]].min() for at, node in enumerate(nearest)]
        )
        if self.reference is None:
            return metres
        return np.maximum(metres, np.linalg.norm(points - self.reference[-1], axis=1))


def _points_in(trajectory: Any) -> Floats:
    check_steps(len(trajectory))
    try:
        places = msgspec.convert(trajectory, list[_Place | tuple[float, float, float]])
    except msgspec.ValidationError as error:
        raise PathgenError(f"trajectory: {error}. Give each position as [x, y, z].") from None
    points = np.array([place.position if isinstance(place, _Place) else place for place in places])
    if not np.isfinite(points).all():
        raise PathgenError("a position is not finite. Correct it.")
    return from_habitat(points)


def _measures_in(record: Mapping[str, Any]) -> dict[str, float]:
    record = {str(key).lower(): value for key, value in record.items()}
    measures: dict[str, float] = {}
    for name, (keys, unit) in _MEASURES.items():
        if not (key := next((key for key in keys if key in record), None)):
            continue
        value = record[key]
        # Habitat gives NaN or infinity where it finds no way to the goal.
        is_not_finite = isinstance(value, float | np.floating) and not math.isfinite(value)
        if (value is None or is_not_finite) and name != "sr":
            if name in ("spl", "sdtw") and not measures["sr"]:
                measures[name] = 0.0  # As for any failure.
        elif _is_in(unit, value):
            measures[name] = float(value)
        else:
            raise PathgenError(f"`{key}` is {repr(value)[:40]}. Give {unit}, as a number.")
    if "ndtw" in measures:
        measures.setdefault("sdtw", measures["sr"] * measures["ndtw"])
    return measures


def _is_in(unit: str, value: Any) -> bool:
    if unit == _FLAG:
        return value in (0, 1)
    most = 1.001 if unit == _SHARE else sys.float_info.max
    return isinstance(value, int | float | np.number) and bool(0 <= value < most)


def _check_spl(matched: Runs, source: Dataset) -> None:
    """Refuse the measures of another split. Ids cannot tell, since each split's start at 1."""
    is_off = []
    for run in matched:
        given = run.measures
        if run.geodesic and given.get("sr") and "spl" in given and "length" in given:
            expected = metrics.efficiency(run.geodesic, given["length"])
            is_off.append(abs(given["spl"] - expected) > SPL_TOLERANCE)
    if sum(is_off) > len(is_off) / 10:
        raise PathgenError(
            f"In {sum(is_off):,} of its {len(is_off):,} successes, the `spl` of {matched.name} "
            f"does not fit the distances of {source.name}. Give the split that the agent ran on."
        )
