"""Results as the leaderboards' servers want them."""

import math
from collections.abc import Iterator
from typing import Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.scoring.results import Results, read_runs
from pathgen.scoring.runs import Runs, write_records
from pathgen.scoring.viewpoints import DUET_OBJECT, REVERIE_OBJECT, GraphRun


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
    dataset = read(source)
    matched = read_runs(results, dataset, partial, strict=strict, whole=True)
    return write_leaderboard(matched, dataset, out)


def write_leaderboard(matched: Runs, source: Dataset, out: StrPath) -> int:
    """Write runs that were read `whole`, and return how many."""
    if not isinstance(matched.runs[0], GraphRun):
        raise PathgenError(
            f"`leaderboard=` rewrites trajectories of viewpoints, and {matched.name} has none. "
            "Drop it, and submit what the evaluator wrote."
        )
    write_records(map(_record, matched.runs), out, matched, source, jumps_filled=matched.jumps)
    return len(matched.runs)


def _record(run: GraphRun) -> dict[str, Any]:
    record = {"instr_id": run.instr_id, "trajectory": list(_triples(run)), **(run.other_keys or {})}
    if DUET_OBJECT in record:
        record.setdefault(REVERIE_OBJECT, record[DUET_OBJECT])
    return record


def _triples(run: GraphRun) -> Iterator[tuple[str, float, float]]:
    """Yield each step, with jumps filled in. With no angles, it faces the way that it came."""
    scan, here, heading = run.scan, run.nodes[0], run.heading
    for node, given, elevation in zip(run.nodes, run.angles[::2], run.angles[1::2], strict=True):
        is_jump = node != here and node not in scan.exits[here]
        for there in scan.way(here, node)[1:] if is_jump else [node]:
            has_angles = there == node and not math.isnan(given)
            if has_angles:
                heading = given
            elif there != here and (bearing := scan.exits[here][there].bearing) is not None:
                heading = round(math.radians(bearing % 360), 6)
            yield scan.viewpoints[there], heading, elevation if has_angles else 0.0
            here = there
