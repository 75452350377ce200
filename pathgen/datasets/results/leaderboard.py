"""Results as the leaderboards' servers want them."""

import math
from collections.abc import Iterator
from typing import Any

from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.results.outcomes import OBJECT_KEYS, Results
from pathgen.datasets.results.runs import Run, Runs, read_runs
from pathgen.datasets.write import write_with_meta
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.parallel import batched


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
    runs = matched.runs
    if not all(run.is_on_graph for run in runs):
        raise PathgenError(
            f"`leaderboard=` rewrites trajectories of viewpoints, and {matched.name} has none. "
            "Drop it, and submit what the evaluator wrote."
        )
    meta = {
        "command": "score",
        "options": {"results": matched.name, "source": source.name},
        "jumps_filled": matched.jumps,
        **Provenance().with_terms(source.data, {run.scan.name for run in runs}).to_meta(),
    }
    write_with_meta(out, map(encode, batched(map(_record, runs), CHUNK)), lambda: meta)
    return len(runs)


def _record(run: Run) -> dict[str, Any]:
    others = run.outcome.others or {}
    record = {"instr_id": run.instr_id, "trajectory": list(_triples(run)), **others}
    wanted, duets = OBJECT_KEYS
    if duets in others:
        record.setdefault(wanted, others[duets])
    return record


def _triples(run: Run) -> Iterator[tuple[str, float, float]]:
    """Where the agent gave no angles, it faces the way that it came."""
    scan, here, heading = run.scan, run.nodes[0], run.task.heading
    own = run.outcome.angles
    for node, *given in zip(run.nodes, own[::2], own[1::2], strict=True):
        angles = None if math.isnan(given[0]) else given
        for there in (
            [node] if node == here or node in scan.exits[here] else scan.way(here, node)[1:]
        ):
            bearing = None if there == here else scan.exits[here][there].bearing
            if there == node and angles:
                heading = angles[0]
            elif bearing is not None:
                heading = round(math.radians(bearing % 360), 6)
            yield scan.viewpoints[there], heading, angles[1] if there == node and angles else 0.0
            here = there
