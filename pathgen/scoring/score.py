"""Scoring an agent's results: means, intervals and breakdowns, and the files to go with them."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from pathgen.scoring.bootstrap import RESAMPLES, Interval, exact_interval, intervals
from pathgen.scoring.metrics import CONVENTIONS, METRICS
from pathgen.scoring.results import Results, read_runs
from pathgen.scoring.robot import LogOptions
from pathgen.scoring.runs import (
    SUCCESS_RULES,
    Runs,
    Table,
    departure_of,
    notes_on,
    table_of,
)
from pathgen.scoring.sheets import Sheet, twins_sheet, written
from pathgen.scoring.twins import TwinScore, twin_scores
from pathgen.scoring.viewpoints import DUET_OBJECT, REVERIE_OBJECT, GraphRun
from pathgen.world.geometry import Ints

UNKNOWN = "unknown"
# What a table calls each metric, and each group of a breakdown.
COLUMNS = {
    **{"length": "length", "ne": "NE", "sr": "SR", "osr": "OSR"},
    **{"spl": "SPL", "ndtw": "nDTW", "sdtw": "SDTW", "cls": "CLS", "rgs": "RGS", "rgspl": "RGSPL"},
}
GROUPS = {"length": "edges: {}", "turns": "turns: {}", "scan": "{}", "language": "{}"}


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
    twins: dict[str, TwinScore] = {}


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
    frame: str | None = None,
    topic: str | None = None,
    odometry: bool | None = None,
    radius: float | None = None,
) -> Scores:
    """Score an agent's trajectories with the field's metrics.

    Args:
        results: A results file or its records, each with an `instr_id` and a `trajectory`: the
            leaderboard's [viewpoint, heading, elevation] triples, DUET's lists of viewpoints, or
            positions in Habitat. Or a VLN-CE evaluator's measures for each episode. A folder or
            a list of files is read as one run. A robot's runs are pose logs, each named by its
            instr_id or its path_id, or records with `positions` and perhaps `headings`.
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
        frame: The axes of a robot's runs: "ros", "habitat", "camera", "ned", "unity" or "unreal".
            The default is the format's own.
        topic: The topic of a robot's poses, if its ROS recordings have several.
        odometry: Whether to lay each of a robot's runs on its episode's start, or to take it as
            it is, in the map's frame. By default the first poses must show which.
        radius: How near to its goal a robot must stop. The default is 1 m, or 3 m for a graph's
            paths that are no twins.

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
            twins: For each kind, the pairs with both runs `right` out of `count`, that `share`, and
                its exact 95% `interval`.
            signature: The version and settings, to quote with the figures.
            estimated, notes: The metrics that are estimates, and what else to know of the figures.

    Examples:
        >>> report = pathgen.score(pathgen.baseline("shortest", "demo"), "demo")
        >>> report.instructions, report.sr, report.intervals["sr"]
        (960, 1.0, (1.0, 1.0))
    """
    check_choice("convention", convention, CONVENTIONS)
    source = read(source).reread(walks_file=None)
    logs = LogOptions(frame, topic, odometry, radius)
    matched = read_runs(results, source, partial, strict=strict, logs=logs)
    table = table_of(matched, source, CONVENTIONS[convention], success)
    notes = [*notes_on(matched, table, METRICS), *filter(None, [table.doubt])]
    if absent := [key for key in METRICS if key not in table.columns]:
        notes.append(f"The results have no {', '.join(absent)}: give a trajectory for those.")
    report = Scores(
        **_means(table, np.arange(len(matched))),
        intervals={},
        by=_breakdowns(matched, table),
        missing=matched.missing,
        jumps=matched.jumps,
        signature=_signature(matched, table, convention, seed),
        estimated=table.estimated,
        notes=notes,
        counts=table.counts(),
        twins=twin_scores(matched, table),
    )
    if out is not None:
        _write(_run_records(matched, table), out, matched, source, signature=report.signature)
    keys = list(table.columns)
    spread = intervals(map(table.columns.pop, keys), matched.paths, seed)  # Each is freed in turn.
    report.intervals = dict(zip(keys, spread, strict=True))
    if table.rule == "robot":  # Its runs are few, and a bootstrap of few is too sure of itself.
        for key in "sr", "osr":
            report.intervals[key] = exact_interval(getattr(report, key), matched.paths.max() + 1)
    return report


def _means(table: Table, rows: Ints) -> dict[str, Any]:
    """Return the fields of the Means of these rows."""
    fields: dict[str, Any] = {"instructions": len(rows), **dict.fromkeys(METRICS)}
    for key, column in table.columns.items():
        values = column[rows]
        if len(known := values[~np.isnan(values)]):
            fields[key] = float(known.mean())
    return fields


def _breakdowns(matched: Runs, table: Table) -> dict[str, dict[str, Means]]:
    """Return the means of each group. A breakdown in which all are unknown is left out."""
    by: dict[str, dict[Any, array[int]]] = {
        name: defaultdict(lambda: array("I")) for name in GROUPS
    }
    for scan, rows, runs in matched.batches():
        paths = {row: run.path for row, run in zip(rows, runs, strict=True) if len(run.path) > 1}
        walks = Walks.of(scan, list(paths.values()), np.zeros(len(paths)))
        turns = dict(zip(paths, walks.turn_counts.tolist() if paths else (), strict=True))
        for row, run in zip(rows, runs, strict=True):
            by["length"][len(run.path) - 1 if run.path else UNKNOWN].append(row)
            by["turns"][turns.get(row, 0) if run.path else UNKNOWN].append(row)
            by["language"][run.language or UNKNOWN].append(row)
        by["scan"][scan.name or UNKNOWN].extend(rows)
    return {
        name: {
            str(label): Means(**_means(table, np.sort(groups[label])))
            for label in sorted(groups, key=lambda label: (label == UNKNOWN, label))
        }
        for name, groups in by.items()
        if set(groups) != {UNKNOWN}
    }


def scores_table(
    scores: Scores | Mapping[str, Scores], format: str, *, by: Iterable[str] = ()
) -> str:
    """Set scores as a table, with their intervals and signature.

    Args:
        scores: What `score` returned, or a mapping from the rows' names to several such.
        format: "markdown", or "latex", which needs booktabs.
        by: The breakdowns to add, of "length", "turns", "scan" and "language".

    Returns:
        The table's text. That of the twins follows, if there are any.

    Examples:
        >>> scores = pathgen.score(pathgen.baseline("shortest", "demo"), "demo")
        >>> pathgen.scores_table({"shortest": scores}, "markdown").splitlines()[0]
        '|  | instructions | length | NE | SR | OSR | SPL | nDTW | SDTW | CLS |'
    """
    named = {"all": scores} if isinstance(scores, Scores) else scores
    return written(score_sheets(named, [by] if isinstance(by, str) else list(by)), format)


def score_sheets(scores: Mapping[str, Scores], by: Sequence[str]) -> list[Sheet]:
    keys = [key for key in COLUMNS if any(key in report.intervals for report in scores.values())]
    rows = [["", "instructions", *map(COLUMNS.__getitem__, keys)]]
    twins: dict[str, TwinScore] = {}
    lines: list[str] = []
    for title, report in scores.items():
        rows += _rows(title, report, keys, by)
        lines += *report.notes, report.signature
        whose = f"{title}, " * (len(scores) > 1)
        twins |= {whose + kind: score for kind, score in report.twins.items()}
    sheets = [Sheet(rows, "\n".join(dict.fromkeys(lines)))]
    estimated = any(report.estimated for report in scores.values())
    return [*sheets, twins_sheet(twins, estimated)] if twins else sheets


def _rows(title: str, report: Scores, keys: list[str], by: Sequence[str]) -> Iterator[list[str]]:
    def figure(key: str, value: float | None) -> str:
        if value is None:
            return ""
        mark = "~" * (key in report.estimated)
        return f"{mark}{value:.2f} m" if key in ("length", "ne") else f"{mark}{value:.1%}"

    def row(label: str, means: Means) -> list[str]:
        return [label, f"{means.instructions:,}", *(figure(k, getattr(means, k)) for k in keys)]

    yield row(title, report)
    for end, label in enumerate(("95% from", "95% to")):
        ends = (report.intervals.get(key, (None, None))[end] for key in keys)
        yield [label, "", *map(figure, keys, ends)]
    for name in by:
        check_choice("by", name, GROUPS)
        if name not in report.by:
            raise PathgenError(
                f"`by={name}` needs the {name} of the episodes of {title}. Drop it or, for lengths "
                "and turns, give their graphs with `data=`."
            )
        yield from (row(GROUPS[name].format(key), means) for key, means in report.by[name].items())


def _signature(matched: Runs, table: Table, convention: str, seed: int) -> str:
    settings = table.settings or "measures:evaluator"
    if table.rule in SUCCESS_RULES:
        distances = "distances:estimated" if table.estimated else "jumps:graph"
        settings = (
            f"convention:{convention}|success:{SUCCESS_RULES[table.rule]}|"
            f"{CONVENTIONS[convention].signature}|{distances}"
        )
    count = len(matched)
    return (
        f"pathgen:{pathgen.__version__}|{settings}|n:{count}/{count + matched.missing}|"
        f"bootstrap:{RESAMPLES},paths|seed:{seed}"
    )


def _run_records(runs: Runs, table: Table) -> Iterator[dict[str, Any]]:
    """A run with no trajectory has no `departure` at all, since null stands for the path itself."""
    departures: list[Any] = [None] * len(runs)
    distinct: dict[Any, Any] = {}  # Equal tuples are held once.
    for row, run in runs.house_by_house():
        if run.nodes:
            departure = departure_of(run)
            departures[row] = distinct.setdefault(departure, departure)
    for row, run in enumerate(runs):
        record: dict[str, Any] = {"instr_id": run.instr_id}
        record |= {key: float(column[row]) for key, column in table.columns.items()}
        if departures[row]:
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
    if matched.format is not GraphRun:
        raise PathgenError(
            f"`leaderboard=` rewrites trajectories of viewpoints, and {matched.name} has none. "
            "Drop it, and submit what the evaluator wrote."
        )
    _write(map(_submission, matched), out, matched, source, jumps_filled=matched.jumps)
    return len(matched)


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
    command.scans.update(scan.name for scan in matched.scans)
    command.write(out, map(encode, batched(records, CHUNK)))
