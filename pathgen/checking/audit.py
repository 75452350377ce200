"""Finding wrong directions in anybody's instructions."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, get_args

import msgspec
import numpy as np

from pathgen.checking.error_rate import METHOD, ErrorRate
from pathgen.checking.keep import Keeper, Kept
from pathgen.checking.misread import unless_misread
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import ScanGroup
from pathgen.datasets.one_path import route_of
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.runner import Run
from pathgen.datasets.write import Progress
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath, together
from pathgen.routes.outline import LONGEST_STEP_METRES
from pathgen.routes.routes import Routes
from pathgen.routes.trajectory import Trajectory
from pathgen.text.align import MAX_STATIONS, MAX_TOKENS, Apart, Estimate, estimate
from pathgen.text.claims import claims_of
from pathgen.text.links import ERROR_SHARE, THRESHOLD, Unjudged, Unsaid, Word
from pathgen.text.mentions import read_text
from pathgen.world.data import DataLike
from pathgen.world.geometry import HEADING_STEP_DEGREES, ActionSize
from pathgen.world.scan import Scan

SHOWN = 5
OPENING_CHARACTERS = 300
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
    fits: bool | None = None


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
    fit: int
    not_shown: dict[str, int]
    without_heading: int
    actions: ActionSize | None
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

    A text with numbers passes if doing what it says follows the route. Any other is weighed. A file
    whose texts fit much better mirrored, or with another size of action, is refused as misread.
    A text of over 2,000 tokens is refused, as is a path of over 300 viewpoints, or a trajectory of
    over about 800 meters times its scale.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        threshold: Flag an instruction that is at least this likely to be wrong. That is its
            `suspicion`, which assumes that one text in ten has a wrong direction word.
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
            fit: How many passed because doing just what they say follows the route.
            not_shown: How many have a word that the source cannot show, by reason: "no_heights"
                for stairs, "no_headings" for backing up, and "compass".
            actions: For a file of actions, the `turn` and the `stride` with which it was read.
            without_heading: How many open with a turn in a record with no heading, or are from
                VLN-CE before v1-3, whose starts do not face as the writers did. Their first turn is
                not judged.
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
    run = Run("audit", {"source": dataset.name, "threshold": threshold}, dataset.data, jobs=jobs)
    keeper = None if keep is None else Keeper(dataset, keep, out)
    counts: Counter[str] = Counter()
    not_shown: Counter[str] = Counter()
    rate, worst, without_heading, fit = ErrorRate(), list[Finding](), list[int](), list[int]()

    def chunks() -> Iterator[bytes]:
        judge = partial(_judge_chunk, threshold=threshold)
        groups = unless_misread(dataset, run.read(dataset, trajectories=True))
        for findings, ratios, old in run.map(judge, groups):
            for finding in findings:
                if finding.verdict == "too_long":
                    raise too_long(dataset, finding.instr_id)
            counts.update(finding.verdict for finding in findings)
            fit.append(sum(bool(one.fits) and one.verdict == "passed" for one in findings))
            for finding in findings:
                not_shown.update({word.unjudged for word in finding.words if word.unjudged})
            without_heading.append(old)
            rate.add(ratios)
            flagged = [finding for finding in findings if finding.verdict == "flagged"]
            worst[:] = heapq.nlargest(SHOWN, worst + flagged, key=lambda found: found.suspicion)
            if keeper:
                keeper.add(finding.verdict == "flagged" for finding in findings)
            if progress:
                progress(len(findings))
            if out is not None:
                yield encode(findings)
        _refuse_unreadable(dataset, counts)

    with together():
        run.write(out, chunks())
        kept = keeper.write(run.meta["options"]) if keeper else None

    total = counts.total()
    counts["with_directions"] = counts["flagged"] + counts["passed"] + counts["unjudged"]
    return Audit(
        source=dataset.name,
        instructions=total,
        **{key: counts[key] / total for key in _SHARES},
        counts={key: counts[key] for key in _SHARES},
        fit=sum(fit),
        not_shown={reason: not_shown[reason] for reason in get_args(Unjudged)},
        without_heading=sum(without_heading),
        actions=dataset.action_size,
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
        `degrees` of the turn there, its `suspicion`, the `way` that it says, whether the route
        can tell (`judged`), its `kind`, the `evidence` in words and perhaps a `correction`.
        `unsaid` lists the turns that the text leaves out. `fits` says whether doing just what
        it says follows the route, and is None if it has too few numbers for that.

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
    route = route_of(path, scan, heading, data)
    (guess,) = estimate([(route, [[text]])])
    return _finding("", text, guess, threshold, route.arrives.tolist())


def _check_threshold(threshold: float) -> None:
    if not 0 < threshold <= 1:
        raise PathgenError(f"`threshold=` is {threshold}. Give a number over 0 and at most 1.")


def too_long(dataset: Dataset, instr_id: str) -> PathgenError:
    return PathgenError(
        f"{dataset.name}, instr_id {instr_id} is too long to audit. The limits are "
        f"{MAX_TOKENS:,} tokens a text, and {MAX_STATIONS} viewpoints a path or, for a "
        f"trajectory, about {MAX_STATIONS * LONGEST_STEP_METRES:.0f} m times its scale. Split it."
    )


def _refuse_unreadable(dataset: Dataset, verdicts: Counter[str]) -> None:
    if not verdicts:
        raise PathgenError(f"{dataset.name} has no instructions. `pathgen describe` adds some.")
    if verdicts["not_english"] and verdicts.keys() <= {"not_english", "no_directions"}:
        raise PathgenError(
            f"{dataset.name} has no English direction word, and "
            f"{counted(verdicts['not_english'], 'instruction')} in another language. The audit "
            "knows only English. For a template's text, use `pathgen verify`."
        )


def is_before_v1_3(episode: Episode) -> bool:
    """VLN-CE's files name no version. Since v1-3, R2R's episodes start in one of the simulator's
    twelve directions, and before it they did not. RxR's episodes name their language."""
    steps = math.degrees(episode.heading) / HEADING_STEP_DEGREES
    return (
        not episode.extra.keys().isdisjoint(["reference_path", "geodesic_distance"])
        and abs(steps - round(steps)) > 1e-4
        and bool(_MATTERPORT_SCAN.fullmatch(episode.scan))
        and not any(episode.languages())
    )


def _opens_with_turn(text: str) -> bool:
    claims = claims_of(read_text(text[:OPENING_CHARACTERS]))
    return bool(claims.turns) and not claims.stretches[0].moves


def _mask_unreliable_headings(group: ScanGroup) -> Routes:
    headings = np.array([one.heading for one in group.episodes])
    for at, (episode, lacks) in enumerate(zip_longest(group.episodes, group.lacks_heading)):
        if is_before_v1_3(episode) or (lacks and any(map(_opens_with_turn, episode.instructions))):
            headings[at] = math.nan
    return replace(group.routes, headings=headings)


class Judged(NamedTuple):
    """An instruction of a chunk, by its episode's `place` and its `number` there. It was judged
    against that `route` of `routes`, whose nodes were logged at these `poses`."""

    place: int
    number: int
    instr_id: str
    text: str
    guess: Estimate
    routes: Routes
    route: int
    poses: list[int]


def judge_groups(groups: list[ScanGroup]) -> list[Judged]:
    """Judge each instruction of a chunk, and return them in the chunk's order."""
    routes = list(map(_mask_unreliable_headings, groups))
    texts = ([episode.instructions for episode in group.episodes] for group in groups)
    guesses, found = iter(estimate(zip(routes, texts, strict=True))), []
    for group, of_group in zip(groups, routes, strict=True):
        poses = of_group.by_route(of_group.arrives)
        for route, (place, episode) in enumerate(zip(group.places, group.episodes, strict=True)):
            for number, instr_id in enumerate(episode.instr_ids()):
                said = instr_id, episode.instructions[number], next(guesses)
                found.append(Judged(place, number, *said, of_group, route, poses[route]))
    return sorted(found, key=lambda judged: judged.place)


def _judge_chunk(
    groups: list[ScanGroup], threshold: float
) -> tuple[list[Finding], list[float], int]:
    """Return the findings, the ratios of texts with directions, and how many have no heading."""
    findings, ratios, without_heading = [], [], 0
    for one in judge_groups(groups):
        findings.append(_finding(one.instr_id, one.text, one.guess, threshold, one.poses))
        without_heading += math.isnan(one.routes.headings[one.route])
        if any(not word.unjudged for word in one.guess.words):
            ratios.append(one.guess.ratio)
    return findings, ratios, without_heading


def _finding(
    instr_id: str, text: str, guess: Estimate, threshold: float, poses: list[int]
) -> Finding:
    """A finding's steps are those of the route as it was logged, which are its nodes' `poses`."""
    for word in guess.words:
        word.step = poses[word.step]
    unsaid = [Unsaid(poses[turn.step], turn.degrees) for turn in guess.unsaid]
    finding = Finding(
        instr_id, text, guess.apart or "unjudged", guess.suspicion, guess.words, unsaid, guess.fits
    )
    if guess.is_judged:
        finding.verdict = "flagged" if finding.suspicion >= threshold else "passed"
    return finding
