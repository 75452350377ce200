"""Scoring an agent's results: the metrics' means, their intervals and their breakdowns."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np

import pathgen
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.read import Source, read
from pathgen.datasets.results.outcomes import Results
from pathgen.datasets.results.runs import Run, Runs, read_runs, rows_by_house
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.registry import check_choice
from pathgen.routes.walks import Walks
from pathgen.scoring.bootstrap import RESAMPLES, Interval, intervals, numbered
from pathgen.scoring.conventions import CONVENTIONS, SUCCESS_RULES
from pathgen.scoring.metrics import Metrics
from pathgen.scoring.run_records import write_run_records
from pathgen.scoring.table import ESTIMATES, table_of
from pathgen.world.geometry import Floats, Ints

UNKNOWN = "unknown"
BREAKDOWNS = "length", "turns", "scan", "language"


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
        seed: For the bootstrap.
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
    source = read(source).on_graphs()
    matched = read_runs(results, source, partial, strict=strict)
    return score_runs(matched, source, convention, success, seed, out)


def score_runs(
    matched: Runs,
    source: Dataset,
    convention: str,
    success: str | None,
    seed: int,
    out: StrPath | None,
    needed: Iterable[str] = (),
) -> Scores:
    """Nothing is written unless the source allows each of the `needed` breakdowns."""
    runs, table = matched.runs, table_of(matched, source, CONVENTIONS[convention], success)
    keys, values = list(table.columns), np.stack(list(table.columns.values()), axis=1)

    def means(own: Floats) -> dict[str, Any]:
        known = zip(keys, (column[~np.isnan(column)] for column in own.T), strict=True)
        found = {key: float(column.mean()) for key, column in known if len(column)}
        return {"instructions": len(own), **dict.fromkeys(Metrics._fields), **found}

    by = {
        name: {value: Means(**means(values[rows])) for value, rows in groups.items()}
        for name, groups in _breakdowns(runs).items()
    }
    for name in needed:
        if name not in by:
            needs = "paths, and their graphs (`data=`)" if name in ("length", "turns") else name
            raise PathgenError(
                f"`by={name}` needs the {needs} of {source.name}, which are not there."
            )
    spread = intervals(values, numbered(run.task.group for run in runs), seed)
    if table.rule in SUCCESS_RULES:
        settings = (
            f"convention:{convention}|success:{SUCCESS_RULES[table.rule]}|"
            f"{CONVENTIONS[convention].signature}|"
            + ("distances:estimated" if table.estimated else "jumps:graph")
        )
    else:
        settings = "measures:evaluator"
    signature = (
        f"pathgen:{pathgen.__version__}|{settings}|n:{len(runs)}/{len(runs) + matched.missing}|"
        f"bootstrap:{RESAMPLES},paths|seed:{seed}"
    )
    if out is not None:
        write_run_records(matched, table, source, signature, out)
    return Scores(
        **means(values),
        intervals=dict(zip(keys, spread, strict=True)),
        by=by,
        missing=matched.missing,
        jumps=matched.jumps,
        signature=signature,
        estimated=table.estimated,
        notes=table.notes + [ESTIMATES] * bool(table.estimated),
        counts=table.counts(),
    )


def _breakdowns(runs: list[Run]) -> dict[str, dict[str, Ints]]:
    """The rows of each group. A breakdown in which all are unknown is left out."""
    rows: dict[str, dict[Any, list[int]]] = {name: defaultdict(list) for name in BREAKDOWNS}
    for scan, own in rows_by_house(runs):
        paths = {row: runs[row].task.path for row in own if len(runs[row].task.path) > 1}
        walks = Walks.of(scan, list(paths.values()), np.zeros(len(paths)))
        turns = dict(zip(paths, walks.turn_counts.tolist() if paths else (), strict=True))
        for row in own:
            path = runs[row].task.path
            rows["length"][len(path) - 1 if path else UNKNOWN].append(row)
            rows["turns"][turns.get(row, 0) if path else UNKNOWN].append(row)
            rows["language"][runs[row].language or UNKNOWN].append(row)
        rows["scan"][scan.name or UNKNOWN] += own
    return {
        name: {
            str(value): np.sort(own[value])
            for value in sorted(own, key=lambda value: (value == UNKNOWN, value))
        }
        for name, own in rows.items()
        if set(own) != {UNKNOWN}
    }
