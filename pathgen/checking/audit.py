"""Finding wrong directions in anybody's instructions."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import msgspec
import numpy as np

from pathgen import parallel
from pathgen.checking.error_rate import METHOD, ErrorRate
from pathgen.checking.keep import Keeper, Kept
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import ScanGroup, chunks_by_scan, in_chunk_order
from pathgen.datasets.one_path import walk_of
from pathgen.datasets.provenance import Checksum
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.write import Progress, write_with_meta
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath, together
from pathgen.routes.outline import LONGEST_STEP_METRES, logged_steps
from pathgen.routes.trajectory import Trajectory
from pathgen.routes.walks import Walks
from pathgen.text.align import MAX_STATIONS, MAX_TOKENS, Apart, Estimate, estimate
from pathgen.text.links import ERROR_SHARE, THRESHOLD, Unsaid, Word
from pathgen.world.data import DataLike
from pathgen.world.geometry import HEADING_STEP_DEGREES
from pathgen.world.scan import Scan

SHOWN = 5
_SHARES = ("with_directions", "flagged", "unjudged", "no_directions", "not_english")
_MATTERPORT_SCAN = re.compile(r"[A-Za-z0-9]{11}")


class Finding(msgspec.Struct):
    """The verdict on one instruction."""

    instr_id: str
    instruction: str
    verdict: Literal["flagged", "passed", "unjudged"] | Apart
    suspicion: float
    words: list[Word]
    unsaid: list[Unsaid] = []


class Audit(msgspec.Struct):
    """Shares are of all instructions, but `error_rate` is of those with directions."""

    source: str
    instructions: int
    with_directions: float
    flagged: float
    unjudged: float
    no_directions: float
    not_english: float
    counts: dict[str, int]
    without_heading: int
    error_rate: float | None
    error_rate_interval: tuple[float, float] | None
    error_rate_method: str
    threshold: float
    assumed_error_share: float
    worst: list[Finding]
    kept: Kept | None


def audit(
    source: Source,
    *,
    threshold: float = THRESHOLD,
    out: StrPath | None = None,
    keep: StrPath | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Audit:
    """Find wrong sides, stairs, distances and angles in English text, by its route's geometry.

    A text of over 2,000 tokens is refused, as is a path of over 300 viewpoints, or a trajectory of
    over about 800 meters times its scale.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        threshold: Flag an instruction whose `suspicion` is at least this. That is the probability
            of a wrong direction word, where one text in ten has one.
        out: A file that gets a verdict for each instruction, as `audit_text` gives it.
        keep: A file that gets the source's records without the flagged instructions.
        jobs: Worker processes; -1 is one a core.
        progress: Called with the number of instructions in each chunk that is done.

    Returns:
        A report with these attributes.
            source, instructions, threshold: Its name, their number, and the threshold.
            with_directions, flagged: The shares that have a direction word, and that are flagged.
            unjudged: The share whose directions no graph can judge, as in "left of the couch".
            no_directions, not_english: The other shares that were not judged.
            counts: The same five, as counts.
            without_heading: How many are from VLN-CE before v1-3, whose starts do not face as the
                writers did. Their first turn is not judged.
            error_rate: The estimated share of those with directions that have a wrong one; None if
                there are none. It has an `error_rate_interval` and an `error_rate_method`.
            assumed_error_share: The share for which `suspicion` is a probability.
            worst: The verdicts on the few that are most suspect, of the flagged.
            kept: With `keep`, its `file`, the `instructions` in it, and the `removed_instructions`
                and `removed_records`.

    Examples:
        >>> dataset = pathgen.sample("demo", 50)
        >>> pathgen.audit(dataset).flagged < 0.05
        True
        >>> pathgen.audit(pathgen.ablate(dataset, "swap")).flagged > 0.7
        True
    """
    _check_threshold(threshold)
    dataset = read(source)
    counts: Counter[str] = Counter()
    rate, checksum = ErrorRate(), Checksum(dataset.data)
    worst: list[Finding] = []
    without_heading: list[int] = []
    options = {"source": dataset.name, "threshold": threshold}

    def tasks() -> Iterator[parallel.Task[list[tuple[Finding, float]]]]:
        for groups in chunks_by_scan(dataset, trajectories=True):
            for group in groups:
                checksum.add(group.walks.scan, group.walks)
                old = filter(_is_before_v1_3, group.episodes)
                without_heading.append(sum(len(episode.instructions) for episode in old))
            yield partial(_judge_all, groups, threshold)

    def chunks() -> Iterator[bytes]:
        for judged in parallel.run(tasks(), jobs):
            findings = [finding for finding, _ in judged]
            counts.update(finding.verdict for finding in findings)
            _refuse_too_long(dataset, findings)
            rate.add(ratio for finding, ratio in judged if finding.words)
            flagged = [finding for finding in findings if finding.verdict == "flagged"]
            worst[:] = heapq.nlargest(SHOWN, worst + flagged, key=lambda own: own.suspicion)
            if keeper:
                keeper.add(finding.verdict == "flagged" for finding in findings)
            if progress:
                progress(len(findings))
            if out is not None:
                yield encode(findings)
        if not counts:
            raise PathgenError(f"{dataset.name} has no instructions. `pathgen describe` adds some.")
        if counts["not_english"] and counts.keys() <= {"not_english", "no_directions"}:
            raise PathgenError(
                f"{dataset.name} has no English direction word, and "
                f"{counted(counts['not_english'], 'instruction')} in another language. The audit "
                "knows only English. For a template's text, use `pathgen verify`."
            )

    def meta() -> dict[str, object]:
        return {"command": "audit", "options": options, **checksum.onto().to_meta()}

    with together():
        keeper = None if keep is None else Keeper(dataset, keep, out)
        write_with_meta(out, chunks(), meta)
        kept = keeper.write(options) if keeper else None

    total = counts.total()
    counts["with_directions"] = counts["flagged"] + counts["passed"] + counts["unjudged"]
    return Audit(
        source=dataset.name,
        instructions=total,
        **{key: counts[key] / total for key in _SHARES},
        counts={key: counts[key] for key in _SHARES},
        without_heading=sum(without_heading),
        error_rate=rate.estimate(),
        error_rate_interval=rate.interval(),
        error_rate_method=METHOD,
        threshold=threshold,
        assumed_error_share=ERROR_SHARE,
        worst=worst,
        kept=kept,
    )


def audit_text(
    text: str,
    path: Iterable[Any] | Trajectory,
    scan: Scan | str | None = None,
    heading: float | None = None,
    *,
    data: DataLike = None,
    threshold: float = THRESHOLD,
) -> Finding:
    """Judge one text against one path, in a few milliseconds.

    Args:
        text: The instruction, in English.
        path: Its viewpoints, or a `trajectory`, as for `describe_path`.
        scan: The house, or its name.
        heading: The direction faced at the start, in radians. Give it unless the trajectory's
            first step has one.
        data: Where a house that is given by name is: a `Data` or a folder. The default is
            PATHGEN_DATA, then the cache. In a loop, pass one `Data`, so that it is loaded once.
        threshold: The least `suspicion` that is flagged.

    Returns:
        Its `verdict`: "flagged" or "passed" or, if it was not judged, "unjudged", "no_directions",
        "not_english" or "too_long". Its `suspicion`, from 0 to 1. And its direction `words`, each
        with the `word`, its `start` and `end` in the text, the `step` that it speaks of, the
        `degrees` of the turn there, its own `suspicion`, the `way` that it says, whether the route
        can tell (`judged`), its `kind`, the `evidence` in words and perhaps a `correction`.
        `unsaid` lists the turns that the text leaves out.

    Examples:
        >>> found = pathgen.audit_text("Turn left and stop.", ["v000", "v001"], "demo-0", 0.0)
        >>> found.verdict, found.words[0].evidence
        ('flagged', 'step 0 turns 96° right')
    """
    _check_threshold(threshold)
    if not isinstance(text, str) or isinstance(path, str | Episode):
        raise PathgenError(
            "Give one text and a list of viewpoints. For episodes, use pathgen.audit."
        )
    walks = walk_of(path, scan, heading, data)
    (guess,) = estimate([(walks, [[text]])])
    return _finding("", text, guess, threshold, logged_steps(walks)[0])


def _check_threshold(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise PathgenError(f"`threshold=` is {threshold}. Give a number over 0 and at most 1.")


def _refuse_too_long(dataset: Dataset, findings: list[Finding]) -> None:
    for finding in findings:
        if finding.verdict == "too_long":
            raise PathgenError(
                f"{dataset.name}, instr_id {finding.instr_id} is too long to audit. The limits are "
                f"{MAX_TOKENS:,} tokens a text, and {MAX_STATIONS} viewpoints a path or, for a "
                f"trajectory, about {MAX_STATIONS * LONGEST_STEP_METRES:.0f} m times its scale. "
                "Split it."
            )


def _is_before_v1_3(episode: Episode) -> bool:
    """VLN-CE's files name no version. Since v1-3, R2R's episodes start in one of the simulator's
    twelve directions, and before it they did not. RxR's episodes name their language."""
    steps = math.degrees(episode.heading) / HEADING_STEP_DEGREES
    return (
        not episode.extra.keys().isdisjoint(["reference_path", "geodesic_distance"])
        and abs(steps - round(steps)) > 1e-4
        and bool(_MATTERPORT_SCAN.fullmatch(episode.scan))
        and not any(episode.languages())
    )


def as_the_writers_faced(group: ScanGroup) -> Walks:
    headings = [math.nan if _is_before_v1_3(own) else own.heading for own in group.episodes]
    return replace(group.walks, headings=np.array(headings))


def _judge_all(groups: list[ScanGroup], threshold: float) -> Iterator[list[tuple[Finding, float]]]:
    """Each instruction's finding and ratio, in the order of the chunk."""
    said = (
        (as_the_writers_faced(group), [own.instructions for own in group.episodes])
        for group in groups
    )
    guesses = iter(estimate(said))

    def of_episode(episode: Episode, steps: list[int]) -> list[tuple[Finding, float]]:
        each = zip(episode.instr_ids(), episode.instructions, guesses, strict=False)
        return [
            (_finding(name, text, guess, threshold, steps), guess.ratio)
            for name, text, guess in each
        ]

    judged = in_chunk_order(
        groups, (map(of_episode, group.episodes, logged_steps(group.walks)) for group in groups)
    )
    yield [pair for own in judged for pair in own]


def _finding(
    instr_id: str, text: str, guess: Estimate, threshold: float, steps: list[int]
) -> Finding:
    for word in guess.words:
        word.step = steps[word.step]
    for turn in guess.unsaid:
        turn.step = steps[turn.step]
    finding = Finding(instr_id, text, guess.apart or "unjudged", guess.suspicion, guess.words)
    finding.unsaid = list(guess.unsaid)
    if any(word.judged for word in guess.words):
        finding.verdict = "flagged" if guess.suspicion >= threshold else "passed"
    return finding
