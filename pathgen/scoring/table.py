"""Every run's metrics, from whatever its record holds, and what a reader must know of them."""

import math
from typing import NamedTuple

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.results.runs import Run, Runs, house_by_house, rows_by_house
from pathgen.errors import PathgenError, counted
from pathgen.registry import check_choice
from pathgen.scoring.conventions import STANDARD, SUCCESS_RULES, Convention
from pathgen.scoring.estimates import estimate
from pathgen.scoring.goals import check_boxes, viewpoints_of_target
from pathgen.scoring.metrics import Metrics, efficiency, measure, shortest_of
from pathgen.world.geometry import Floats
from pathgen.world.scan import Scan

KEYS = (*Metrics._fields, "rgs", "rgspl")
MAX_PATH = 10_000  # Viewpoints. Each takes a search of the graph.
# On the episodes that it ran on, an evaluator's SPL is this near to what their distances give.
SPL_TOLERANCE = 0.1
RULES = {
    "reverie": "Success is REVERIE's: the object is in view from the last viewpoint.",
    "evaluator": "The measures are the evaluator's own.",
}
ESTIMATES = "A ~ marks an estimate from positions: the graph stands in for the mesh."


class Table(NamedTuple):
    """`columns` has a value a run for each metric that any run has, and NaN for none."""

    columns: dict[str, Floats]
    rule: str
    estimated: list[str]
    notes: list[str]

    def counts(self) -> dict[str, int]:
        """For the metrics that some runs lack, how many have them."""
        known = {key: ~np.isnan(column) for key, column in self.columns.items()}
        return {key: int(own.sum()) for key, own in known.items() if not own.all()}


def why_no_score(matched: Runs, source: Dataset) -> str | None:
    """None if every episode has a goal."""
    walked = (run for run in matched.runs if not run.outcome.measures)
    tasks = dict.fromkeys(run.task for run in walked if len(run.task.path) < 2)
    if not tasks:
        return None
    if source.split == "test":
        return f"{source.name} has no goals, so there is no score. R2R's test split hides them."
    more = f" (and {len(tasks) - 1:,} more)" if len(tasks) > 1 else ""
    if all(len(run.task.path) < 2 for run in matched.runs) and more:
        return f"{source.name} has no goals, so there is no score. A test split hides them."
    return (
        f"{source.name}, path_id {next(iter(tasks)).path_id}{more}: the path is one viewpoint, so "
        "it has no goal and no score. Give it its whole path, or remove it and its results."
    )


def table_of(
    matched: Runs, source: Dataset, convention: Convention = STANDARD, success: str | None = None
) -> Table:
    runs = matched.runs
    if problem := why_no_score(matched, source):
        if all(len(run.task.path) < 2 for run in runs):
            problem += " For a server that holds the goals, run `pathgen score --leaderboard OUT`."
        raise PathgenError(problem)
    rule = _rule(matched, convention, success)
    _check_spl(matched, source)
    if (
        len((longest := max((run.task for run in runs), key=lambda own: len(own.path))).path)
        > MAX_PATH
    ):
        raise PathgenError(
            f"{source.name}, path_id {longest.path_id}: the path has {len(longest.path):,} "
            f"viewpoints, and the limit for a score is {MAX_PATH:,}. Split it."
        )
    if rule == "reverie":
        check_boxes(source)
    grounds = any(run.outcome.found is not None for run in runs)
    values = np.full((len(runs), len(KEYS)), math.nan)
    for scan, rows in rows_by_house(runs):
        walked = [row for row in rows if runs[row].is_on_graph]
        if walked:
            own_runs = [runs[row] for row in walked]
            values[walked] = _of_walks(scan, own_runs, source, convention, rule, grounds)
    estimated: set[str] = set()
    for row, run in house_by_house(runs):
        if run.is_on_graph:
            continue
        given, points, own = run.outcome.measures or {}, run.outcome.points, {}
        if points is not None and len(run.task.path) > 1:
            own = estimate(run, points)._asdict()
            if "sr" in given:  # The evaluator's success counts in the metrics that it lacks.
                shortest = run.task.geodesic or run.scan.length_of(run.task.path)
                own["spl"] = given["sr"] * efficiency(shortest, own["length"])
                own["sdtw"] = given["sr"] * own["ndtw"]
            estimated |= own.keys() - given.keys() - (set() if run.leaps else {"length"})
        values[row] = [(own | given).get(key, math.nan) for key in KEYS]
    lacking = dict(zip(KEYS, np.isnan(values).sum(axis=0).tolist(), strict=True))
    columns = {
        key: column for key, column in zip(KEYS, values.T, strict=True) if lacking[key] < len(runs)
    }
    return Table(
        columns, rule, [key for key in columns if key in estimated], _notes(matched, rule, lacking)
    )


def _rule(matched: Runs, convention: Convention, success: str | None) -> str:
    """A key of SUCCESS_RULES, or "evaluator"."""
    if success is not None:
        check_choice("success", success, SUCCESS_RULES)
    runs = matched.runs
    measured = any(run.outcome.measures for run in runs)
    on_graph = all(run.is_on_graph for run in runs)
    if not on_graph and (success == "reverie" or convention != STANDARD or (measured and success)):
        raise PathgenError(
            f"`success=` and `convention=` need trajectories of viewpoints, which {matched.name} "
            "lacks. Drop them."
        )
    if measured:
        return "evaluator"
    return success or ("reverie" if on_graph and any(run.task.target for run in runs) else "r2r")


def _of_walks(
    scan: Scan, runs: list[Run], source: Dataset, convention: Convention, rule: str, grounds: bool
) -> Floats:
    """If the agent `grounds` objects, a run that names none has the wrong one."""
    goals = [viewpoints_of_target(run.task, source) for run in runs] if rule == "reverie" else None
    walks, paths = [run.nodes for run in runs], [run.task.path for run in runs]
    values = np.c_[
        measure(scan, walks, paths, convention, goals), np.full((len(runs), 2), math.nan)
    ]
    for row, run in zip(values, runs, strict=True) if goals and grounds else ():
        shortest, rgs = (
            shortest_of(scan, run.task.path, convention),
            run.outcome.found == run.task.target,
        )
        row[-2:] = rgs, rgs * efficiency(shortest, row[KEYS.index("length")])
    return values


def _notes(matched: Runs, rule: str, lacking: dict[str, int]) -> list[str]:
    count, notes = len(matched.runs), [RULES[rule]] if rule in RULES else []
    if matched.jumps:
        notes.append(
            f"{matched.name} has {counted(matched.jumps, 'jump')}, counted as the shortest way."
        )
    absent = [key for key in Metrics._fields if lacking[key] == count]
    if absent:
        notes.append(f"The results have no {', '.join(absent)}: give a trajectory for those.")
    for key, lacks in lacking.items():
        if 0 < lacks < count:
            notes.append(
                f"{key} is the mean of the {count - lacks:,} of {count:,} results that have one."
            )
    return notes


def _check_spl(matched: Runs, source: Dataset) -> None:
    """Every split of VLN-CE numbers its episodes from 1, so their ids cannot tell them apart."""
    off = [
        abs(given["spl"] - efficiency(run.task.geodesic, given["length"])) > SPL_TOLERANCE
        for run in matched.runs
        if (given := run.outcome.measures) and given["sr"] and {"spl", "length"} <= given.keys()
        if run.task.geodesic
    ]
    if sum(off) > len(off) / 10:
        raise PathgenError(
            f"In {sum(off):,} of its {len(off):,} successes, the `spl` of {matched.name} does not "
            f"fit the distances of {source.name}. Give the split that the agent ran on."
        )
