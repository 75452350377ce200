"""Results that list viewpoints, as those for R2R, RxR and REVERIE do."""

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.one_path import steps_of
from pathgen.errors import PathgenError, counted
from pathgen.scoring.metrics import METRICS, Convention, measure_walks
from pathgen.scoring.runs import Run, Runs, Table, check_steps
from pathgen.world.reverie import in_view, is_in_view
from pathgen.world.scan import Scan

REVERIE_OBJECT, DUET_OBJECT = "predObjId", "pred_objid"
# In REVERIE's first release, one training path is reported to end where its object is not seen.
MOST_UNSEEN = 0.001
_OR_R2R = "or give `success=r2r` for R2R's rule of 3 m, whose figures are not REVERIE's."
_NO_ANGLES = math.nan, math.nan


class _Triples(msgspec.Struct):
    steps: list[tuple[str, float, float]]


class _Lists(msgspec.Struct):
    steps: list[list[str]]


class GraphRun(Run):
    """A walk from viewpoint to viewpoint.

    Attributes:
        viewpoints: Their ids, until `locate` has made `nodes` of them.
        target, chosen: The ids of REVERIE's object, and of the one that the agent chose.
        record: What it was read from, with a triple for each step, in which an angle may be NaN.
            Only a leaderboard's file needs it.
    """

    viewpoints: tuple[str, ...] = ()
    heading: float = 0.0
    target: str | None = None
    chosen: str | None = None
    record: dict[str, Any] = msgspec.field(default_factory=dict)

    @classmethod
    def read(cls, record: Mapping[str, Any], keep_record: bool) -> "GraphRun":
        steps = _steps_in(record)
        check_steps(len(steps))
        run = cls(viewpoints=tuple([str(step[0]) for step in steps]))
        if REVERIE_OBJECT in record or DUET_OBJECT in record:
            run.chosen = str(record.get(REVERIE_OBJECT, record.get(DUET_OBJECT)))
        if keep_record:
            run.record = {**record, "trajectory": steps}
        return run

    def locate(self, episode: Episode) -> None:
        first = self.viewpoints[0] if self.viewpoints else "no viewpoint"
        if first != episode.path[0]:
            raise PathgenError(
                f"it starts at {first}, and the episode at {episode.path[0]}. Begin each "
                "trajectory with its start."
            )
        try:
            self.nodes = tuple(map(self.scan.node_of.__getitem__, self.viewpoints))
        except KeyError as unknown:
            raise PathgenError(
                f"scan {self.scan.name} has no viewpoint {unknown.args[0]}. Correct it."
            ) from None
        self.viewpoints, self.heading = (), episode.heading
        if episode.extra.get("objId") is not None:
            self.target = str(episode.extra["objId"])

    def jumps(self) -> list[str]:
        scan, exits, steps, jumps = self.scan, self.scan.exits, len(self.nodes), []
        for here, there in pairwise(self.nodes):
            if there == here or there in exits[here]:
                continue
            ends = f"from {scan.viewpoints[here]} to {scan.viewpoints[there]}"
            if math.isinf(scan.distances_from(there)[here]):
                raise PathgenError(f"no way leads {ends}. Correct it.")
            steps += len(scan.way(here, there)) - 2
            check_steps(steps)
            jumps.append(f"moves {ends}, which no edge links")
        return jumps

    @staticmethod
    def measure(
        matched: Runs, source: Dataset, convention: Convention, success: str | None
    ) -> Table:
        rule = success or ("reverie" if any(run.target for run in matched) else "r2r")
        if rule == "reverie":
            _check_boxes(source)
        columns = {key: np.empty(len(matched)) for key in METRICS}
        if rule == "reverie" and any(run.chosen is not None for run in matched):
            columns |= {key: np.empty(len(matched)) for key in ("rgs", "rgspl")}
        for scan, rows, runs in matched.batches():
            goals = _views_of_targets(scan, runs, source) if rule == "reverie" else None
            walks, paths = [run.nodes for run in runs], [run.path for run in runs]
            found = measure_walks(scan, walks, paths, convention, goals)
            if "rgs" in columns:
                found["rgs"] = np.array([run.chosen == run.target for run in runs], float)
                found["rgspl"] = found["rgs"] * found["efficiency"]
            for key, column in columns.items():
                column[rows] = found[key]
        return Table(columns, rule, [])


def _steps_in(record: Mapping[str, Any]) -> list[tuple[str, float, float]]:
    """Return each viewpoint with its angles. The leaderboard's layout and DUET's are quickest."""
    trajectory = record.get("trajectory", record.get("path"))  # RxR's submissions have `path`.
    if not (isinstance(trajectory, list | tuple) and trajectory):
        raise PathgenError(
            f"its `trajectory` is {repr(trajectory)[:40]}. List the viewpoints, from the start on."
        )
    with suppress(msgspec.ValidationError):
        match trajectory[0]:
            case [*_, str()]:
                lists = msgspec.convert({"steps": trajectory}, _Lists).steps
                return [(name, math.nan, math.nan) for names in lists for name in names]
            case [*_]:
                return msgspec.convert({"steps": trajectory}, _Triples).steps
    try:
        entries = msgspec.convert(trajectory, list[str | list[str | float]])
    except msgspec.ValidationError as error:
        raise PathgenError(f"trajectory: {error}. Correct it.") from None
    steps = (step for entry in entries for step in steps_of(entry, "trajectory"))
    return [(name, *(angles or _NO_ANGLES)) for name, angles in steps]


def _views_of_targets(scan: Scan, runs: list[GraphRun], source: Dataset) -> list[set[int]]:
    """Return the nodes from which each run's object is in view."""
    boxes, _ = source.data.object_files
    views, goals = in_view(boxes, scan), []
    for run in runs:
        if run.target is None or run.target not in views:
            raise PathgenError(
                f"{source.name}, path_id {run.path_id}: by REVERIE's rule success means that its "
                f"`objId` ({run.target or 'missing'}) is in view, and no boxes in "
                f"{source.data.folder} show that in scan {scan.name}. Run `pathgen data download`, "
                f"or put this release's BBoxes.json there, {_OR_R2R}"
            )
        goals.append(views[run.target])
    return goals


def _check_boxes(source: Dataset) -> None:
    """Refuse the boxes of another release of REVERIE, in which paths end out of their view."""
    boxes, _ = source.data.object_files
    count, unseen = 0, []
    for episode in source if boxes else ():
        if (target := episode.extra.get("objId")) is not None:
            count += 1
            if not is_in_view(boxes, episode.scan, episode.path[-1], str(target)):
                unseen.append(episode.path_id)
    if len(unseen) > MOST_UNSEEN * count:
        raise PathgenError(
            f"{source.name} does not fit the boxes in {boxes[-1]}: they show no object at the goal "
            f"of {counted(len(unseen), 'episode')}, such as path_id {unseen[0]}. REVERIE's two "
            "releases have different boxes, and `pathgen data download` gets the first's. Give "
            f"`data=` a folder with this release's in labels/BBox, {_OR_R2R}"
        )
