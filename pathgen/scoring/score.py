"""Scoring an agent's results: means, intervals and breakdowns, and the files to go with them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

import pathgen
from pathgen.datasets import runner
from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.parallel import batched
from pathgen.registry import check_choice
from pathgen.routes.walks import Walks
from pathgen.scoring.bootstrap import RESAMPLES, Interval, intervals, numbered
from pathgen.scoring.metrics import CONVENTIONS, METRICS
from pathgen.scoring.results import Results, read_runs
from pathgen.scoring.runs import (
    SUCCESS_RULES,
    Run,
    Runs,
    Table,
    departure_of,
    house_by_house,
    notes_on,
    rows_by_house,
    table_of,
)
from pathgen.scoring.viewpoints import DUET_OBJECT, REVERIE_OBJECT, GraphRun
from pathgen.world.geometry import Ints

UNKNOWN = "unknown"


class Means(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Over instructions. `length` and `ne` are metres, and the others shares.

    Only an evaluator's measures can lack one of the first eight. The last two are REVERIE's.
    """

    instructions: int
    length: float | None
    ne: float | None
    sr: float
    osr: float | None
    spl: float | None
    ndtw: float | None
    sdtw: float | None
    cls: float | None
    rgs: float | None = None
    rgspl: float | None = None


class Scores(Means, kw_only=True):
    """`by` has the means for each number of edges ("length"), number of turns, and scan."""

    intervals: dict[str, Interval]
    by: dict[str, dict[str, Means]]
    missing: int
    jumps: int
    signature: str
    estimated: list[str] = []
    notes: list[str] = []
    counts: dict[str, int] = {}


def score(
    results: Results,
    source: Source,
    *,
    convention: str = "standard",
    success: str | None = None,
    partial: bool = False,
    strict: bool = True,
    seed: int = 0,
    out: StrPath | None = None,
) -> Scores:
    """Score an agent's trajectories with the field's metrics.

    Args:
        results: A results file or its records, each with an `instr_id` and a `trajectory`: the
            leaderboard's [viewpoint, heading, elevation] triples, DUET's lists of viewpoints, or
            positions in Habitat. Or a VLN-CE evaluator's measures for each episode. A folder or
            a list of files is read as one run.
        source: What the agent ran on: a Dataset, a split's name, a file's path, a list of episodes
            or one episode.
        convention: "standard", or "duet", which keeps turns in place and takes the episode's own
            path as the shortest in SPL.
        success: "r2r", which is to stop within 3 m, or "reverie", with the object in view. The
            default is REVERIE's rule for episodes that have an `objId`.
        partial: Allow results that lack some instructions, and leave those out.
        strict: Refuse results that move between unlinked viewpoints, or by 0.75 m or more
            between positions. If False, each jump is charged the shortest way.
        seed: Fixes the bootstrap's draws.
        out: A file for a record of each run: its `instr_id`, its metrics, and how (`departure`)
            and where (`departure_step`) it first left the path.

    Returns:
        A report with these attributes.
            instructions: How many were scored.
            length, ne: The mean metres walked, and left to the goal.
            sr, osr, spl, ndtw, sdtw, cls: The means of success, oracle success and the measures of
                efficiency and fidelity, from 0 to 1. One that an evaluator left out is None.
            rgs, rgspl: REVERIE's remote grounding success, where results name an object.
            intervals: Each metric's 95% interval, by its name.
            by: The same means by "length" in edges, by "turns" and by "scan", and by "language"
                where the source names it.
            missing, jumps: The counts of instructions left out, and of moves along no edge.
            counts: For a metric that some results lack, how many its mean is over.
            signature: The version and settings, to quote with the figures.
            estimated, notes: The metrics that are estimates, and what else to know of the figures.

    Examples:
        >>> report = pathgen.score(pathgen.baseline("shortest", "demo"), "demo")
        >>> report.instructions, report.sr, report.intervals["sr"]
        (960, 1.0, (1.0, 1.0))
    """
    check_choice("convention", convention, CONVENTIONS)
    source = read(source).reread(walks_file=None)
    matched = read_runs(results, source, partial, strict=strict)
    runs, table = matched.runs, table_of(matched, source, CONVENTIONS[convention], success)
    by = {
        name: {label: Means(**_means(table, rows)) for label, rows in groups.items()}
        for name, groups in _breakdowns(runs).items()
    }
    notes = list(notes_on(matched, table, METRICS))
    if absent := [key for key in METRICS if key not in table.columns]:
        notes.append(f"The results have no {', '.join(absent)}: give a trajectory for those.")
    spread = intervals(list(table.columns.values()), numbered(run.group for run in runs), seed)
    signature = _signature(matched, table, convention, seed)
    if out is not None:
        _write(_run_records(runs, table), out, matched, source, signature=signature)
    return Scores(
        **_means(table, np.arange(len(runs))),
        intervals=dict(zip(table.columns, spread, strict=True)),
        by=by,
        missing=matched.missing,
        jumps=matched.jumps,
        signature=signature,
        estimated=table.estimated,
        notes=notes,
        counts=table.counts(),
    )


def _means(table: Table, rows: Ints) -> dict[str, Any]:
    """Return the fields of the Means of these rows."""
    fields: dict[str, Any] = {"instructions": len(rows), **dict.fromkeys(METRICS)}
    for key, column in table.columns.items():
        values = column[rows]
        if len(known := values[~np.isnan(values)]):
            fields[key] = float(known.mean())
    return fields


def _breakdowns(runs: list[Run]) -> dict[str, dict[str, Ints]]:
    """Return the rows of each group. A breakdown in which all are unknown is left out."""
    by: dict[str, dict[Any, list[int]]] = {
        name: defaultdict(list) for name in ("length", "turns", "scan", "language")
    }
    for scan, rows in rows_by_house(runs):
        paths = {row: runs[row].path for row in rows if len(runs[row].path) > 1}
        walks = Walks.of(scan, list(paths.values()), np.zeros(len(paths)))
        turns = dict(zip(paths, walks.turn_counts.tolist() if paths else (), strict=True))
        for row in rows:
            path = runs[row].path
            by["length"][len(path) - 1 if path else UNKNOWN].append(row)
            by["turns"][turns.get(row, 0) if path else UNKNOWN].append(row)
            by["language"][runs[row].language or UNKNOWN].append(row)
        by["scan"][scan.name or UNKNOWN] += rows
    return {
        name: {
            str(label): np.sort(groups[label])
            for label in sorted(groups, key=lambda label: (label == UNKNOWN, label))
        }
        for name, groups in by.items()
        if set(groups) != {UNKNOWN}
    }


def _signature(matched: Runs, table: Table, convention: str, seed: int) -> str:
    settings = "measures:evaluator"
    if table.rule in SUCCESS_RULES:
        distances = "distances:estimated" if table.estimated else "jumps:graph"
        settings = (
            f"convention:{convention}|success:{SUCCESS_RULES[table.rule]}|"
            f"{CONVENTIONS[convention].signature}|{distances}"
        )
    count = len(matched.runs)
    return (
        f"pathgen:{pathgen.__version__}|{settings}|n:{count}/{count + matched.missing}|"
        f"bootstrap:{RESAMPLES},paths|seed:{seed}"
    )


def _run_records(runs: list[Run], table: Table) -> Iterator[dict[str, Any]]:
    """A run with no trajectory has no `departure` at all, since null stands for the path itself."""
    departures = {row: departure_of(run) for row, run in house_by_house(runs) if run.nodes}
    for row, run in enumerate(runs):
        record: dict[str, Any] = {"instr_id": run.instr_id}
        record |= {key: float(column[row]) for key, column in table.columns.items()}
        if row in departures:
            record["departure"], record["departure_step"] = departures[row]
            if table.estimated:
                record["estimated"] = [*table.estimated, "departure", "departure_step"]
        yield record


def leaderboard(
    results: Results,
    source: Source,
    out: StrPath,
    *,
    partial: bool = False,
    strict: bool = True,
) -> int:
    """Rewrite an agent's results as R2R's leaderboard wants them: every move on an edge.

    A record's other keys are kept, such as REVERIE's `predObjId`.

    Args:
        results: A results file or its records, in the leaderboard's layout or DUET's.
        source: What the agent ran on: a Dataset, a split's name, a file's path or episodes.
        out: The file to write, with [viewpoint, heading, elevation] for each step.
        partial: Allow results that lack some of the source's instructions.
        strict: Refuse a move between unlinked viewpoints. If False, each is filled in.

    Returns:
        The number of results written.

    Examples:
        >>> pathgen.leaderboard(pathgen.baseline("shortest", "demo"), "demo", "submission.json")
        960
    """
    source = read(source)
    matched = read_runs(results, source, partial, strict=strict, keep_records=True)
    if not isinstance(matched.runs[0], GraphRun):
        raise PathgenError(
            f"`leaderboard=` rewrites trajectories of viewpoints, and {matched.name} has none. "
            "Drop it, and submit what the evaluator wrote."
        )
    _write(map(_submission, matched.runs), out, matched, source, jumps_filled=matched.jumps)
    return len(matched.runs)


def _submission(run: GraphRun) -> dict[str, Any]:
    record = {"instr_id": run.instr_id, "trajectory": list(_triples(run))}
    record |= {key: value for key, value in run.record.items() if key not in record}
    if DUET_OBJECT in record:
        record.setdefault(REVERIE_OBJECT, record[DUET_OBJECT])
    return record


def _triples(run: GraphRun) -> Iterator[tuple[str, float, float]]:
    """Yield each step, with jumps filled in. With no angles, it faces the way that it came."""
    scan, here, heading = run.scan, run.nodes[0], run.heading
    for node, (_, given, elevation) in zip(run.nodes, run.record["trajectory"], strict=True):
        is_jump = node != here and node not in scan.exits[here]
        for there in scan.way(here, node)[1:] if is_jump else [node]:
            has_angles = there == node and not math.isnan(given)
            if has_angles:
                heading = given
            elif there != here and (bearing := scan.exits[here][there].bearing) is not None:
                heading = round(math.radians(bearing % 360), 6)
            yield scan.viewpoints[there], heading, elevation if has_angles else 0.0
            here = there


def _write(
    records: Iterable[dict[str, Any]], out: StrPath, matched: Runs, source: Dataset, **meta: Any
) -> None:
    """Write a record for each run, with a .meta.json that also holds `meta`."""
    command = runner.Run("score", {"results": matched.name, "source": source.name}, source.data)
    command.meta.update(meta)
    command.scans.update(run.scan.name for run in matched.runs)
    command.write(out, map(encode, batched(records, CHUNK)))
