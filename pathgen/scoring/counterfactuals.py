"""How often a turn could have gone another way (Hahn, Raj and Rehg)."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import in_chunk_order
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.runner import Run
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.turns import Junction, junctions
from pathgen.world.geometry import TURN_DEGREES
from pathgen.world.scan import Scan

PUBLISHED_VAL_UNSEEN = {
    "turns_per_episode": 1.67,
    "counterfactuals_per_turn": 1.62,
    "share_with_counterfactual": 0.9287,
}


class Alternatives(msgspec.Struct):
    """Both are None where there is no turn."""

    counterfactuals_per_turn: float | None
    share_with_counterfactual: float | None


class Counterfactuals(Alternatives, omit_defaults=True):
    """`with_way_back` counts the way back as a left turn. `published` is the paper's, or None."""

    episodes: int
    turns: int
    turns_per_episode: float | None
    with_way_back: Alternatives
    threshold: float
    published: dict[str, float] | None = None
    by_scan: dict[str, "Counterfactuals"] = {}


def counterfactuals(
    source: Source,
    *,
    threshold: float = TURN_DEGREES,
    by_scan: bool = False,
    out: StrPath | None = None,
) -> Counterfactuals:
    """Count the turns of each path, and the other ways out at each.

    A turn's *counterfactuals* are the other directions, of left, right and straight, that have an
    exit there.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        threshold: A turn is a change of bearing by more than this many degrees.
        by_scan: Also report each scan by itself.
        out: A file to write each turn into, with its alternatives.

    Returns:
        A report with these attributes. A mean of nothing is None.
            episodes, turns, turns_per_episode: The counts, and their ratio.
            counterfactuals_per_turn, share_with_counterfactual: Their mean number, and the share of
                turns that have any.
            with_way_back: Those two again, with the way back counted as a left turn.
            threshold: As given.
            published: The paper's figures, for val_unseen at the default threshold; else None.
            by_scan: Such a report for each scan, if asked for.

    Examples:
        >>> report = pathgen.counterfactuals("demo", by_scan=True)
        >>> report.episodes, report.by_scan["demo-0"].episodes
        (320, 40)
    """
    if not 0 <= threshold < 180:
        raise PathgenError(f"`threshold=` is {threshold}. Give degrees, from 0 to under 180.")
    source = read(source)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    run = Run("counterfactuals", {"source": source.name, "threshold": threshold}, source.data)

    def chunks() -> Iterator[bytes]:
        for groups in run.read(source):
            records = []
            for group in groups:
                scan = group.walks.scan
                turns = [list(junctions(scan, path, threshold)) for path in group.walks.paths()]
                counts[scan.name].update(_count(turns))
                records.append(map(partial(_records, scan), group.episodes, turns))
            if out is not None:
                yield encode(chain.from_iterable(in_chunk_order(groups, records)))

    run.write(out, chunks())

    report = _report(sum(counts.values(), Counter()), threshold)
    if by_scan:
        report.by_scan = {scan: _report(counts[scan], threshold) for scan in sorted(counts)}
    if source.split == "val_unseen" and threshold == TURN_DEGREES:
        report.published = dict(PUBLISHED_VAL_UNSEEN)
    return report


def _count(episodes: list[list[Junction]]) -> Counter[str]:
    plain = [len(turn.alternatives) for turns in episodes for turn in turns]
    back = [turn.with_way_back for turns in episodes for turn in turns]
    return Counter(
        episodes=len(episodes),
        turns=len(plain),
        ways=sum(plain),
        with_any=sum(map(bool, plain)),
        ways_back=sum(back),
        with_any_back=sum(map(bool, back)),
    )


def _report(count: Counter[str], threshold: float) -> Counterfactuals:
    def ratio(key: str, of: str = "turns") -> float | None:
        return count[key] / count[of] if count[of] else None

    return Counterfactuals(
        episodes=count["episodes"],
        turns=count["turns"],
        turns_per_episode=ratio("turns", of="episodes"),
        counterfactuals_per_turn=ratio("ways"),
        share_with_counterfactual=ratio("with_any"),
        with_way_back=Alternatives(ratio("ways_back"), ratio("with_any_back")),
        threshold=threshold,
    )


def _records(scan: Scan, episode: Episode, turns: list[Junction]) -> Iterator[dict[str, Any]]:
    for turn in turns:
        yield {
            "path_id": episode.path_id,
            "scan": scan.name,
            "step": turn.step,
            "viewpoint": episode.path[turn.step],
            "degrees": round(turn.degrees, 2),
            "taken": turn.taken,
            "alternatives": {
                kind: [scan.viewpoints[node] for node in nodes]
                for kind, nodes in sorted(turn.alternatives.items())
            },
        }
