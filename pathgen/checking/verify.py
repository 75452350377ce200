"""Reading a dataset's instructions back, and checking them against its graphs."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import compress
from operator import attrgetter
from typing import Any, Literal, NamedTuple, cast

import msgspec
from msgspec.structs import replace

from pathgen.datasets.grouping import ScanGroup
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.runner import Run
from pathgen.datasets.worded import Alike, AsWorded
from pathgen.datasets.write import Progress
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.walks import Walks
from pathgen.styles.style import Clauses, Match, Prover, Texts, as_prover
from pathgen.world.geometry import SUCCESS_METRES

SHOWN_FAILURES = {"untrue": 5, "unreadable": 1, "unchecked": 1}
_SHARES = ("true", "unique_goal", "within_3m", "untrue", "unreadable", "undecided", "unchecked")
_OF_THE_SEARCH = "unique_goal", "within_3m", "undecided"
_Chunk = tuple[list[ScanGroup], list[list[Alike]]]


class Verdict(msgspec.Struct, kw_only=True, gc=False):
    """Only true text is followed: `walks` and `goals` count what fits it. `leg` counts from 0."""

    instr_id: str
    instruction: str
    verdict: Literal["true", "untrue", "unreadable", "unchecked"]
    true: bool = False
    unique_goal: bool | None = False
    within_3m: bool | None = False
    undecided: bool | None = False
    walks: int | None = None
    goals: int | None = None
    leg: int | None = None
    problem: str | None = None


class Verification(msgspec.Struct):
    """Shares of all instructions, with their `counts`, and the first few `failures`."""

    instructions: int
    true: float
    unique_goal: float | None
    within_3m: float | None
    untrue: float
    unreadable: float
    undecided: float | None
    counts: dict[str, int]
    style: str
    failures: list[Verdict]
    unchecked: float = 0.0


def verify(
    source: Source,
    *,
    style: StrPath | None = None,
    truth_only: bool = False,
    as_published: bool = False,
    out: StrPath | None = None,
    jobs: int = 1,
    progress: Progress | None = None,
) -> Verification:
    """Read each instruction back: is it true of its path, and where else could it lead?

    Only a style's text can be read. People's text, such as R2R's, is "unreadable". Text
    that fails where labels are missing, or have changed since it was made, is "unchecked".

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        style: "paper", "precise", "natural", "motion" or the path of a TOML template. The default
            is the style that worded each episode, and else "paper".
        truth_only: Skip the search for other walks, which takes most of the time. `unique_goal`,
            `within_3m` and `undecided` are then None, as they are for trajectories and fine graphs.
        as_published: Judge by the published rules, which call a bend straight. The default is the
            rules that the .meta.json names, and else today's.
        out: A file that gets a verdict for each instruction.
        jobs: Worker processes; -1 is one a core.
        progress: Called with the number of instructions in each chunk that is done.

    Returns:
        A report. Of its `instructions` it has the shares that are `true`, `untrue`,
        `unreadable` and `unchecked`; that are true and lead only to the goal (`unique_goal`) or to
        `within_3m` of it; and whose search was `undecided`. It also has their `counts`, the `style`
        and the first few `failures`.

    Examples:
        >>> report = pathgen.verify(pathgen.sample("demo", 50, style="precise"))
        >>> report.instructions, report.true, report.unique_goal
        (150, 1.0, 1.0)
    """
    dataset = read(source)
    as_worded = AsWorded(dataset, style, as_published)
    styles: dict[str, None] = {}
    counts: Counter[str] = Counter()
    failures: list[Verdict] = []
    options = {"source": dataset.name, "style": "", "truth_only": truth_only}
    run = Run("verify", options, dataset.data, jobs=jobs)

    def worded_chunks() -> Iterator[_Chunk]:
        for groups in run.read(dataset, trajectories=True):
            worded = list(map(as_worded.alike, groups))
            styles.update(dict.fromkeys(one.style.name for of_group in worded for one in of_group))
            run.meta["options"]["style"] = ", ".join(styles)
            yield groups, worded

    def chunks() -> Iterator[bytes]:
        judge = partial(_judge_chunk, truth_only=truth_only, is_written=out is not None)
        for judged in run.map(judge, worded_chunks()):
            counts.update(judged.counts)
            failures[:] = _first_failures(failures + judged.failures)
            if progress:
                progress(judged.counts["instructions"])
            yield judged.records
        if not counts["instructions"]:
            raise PathgenError(f"{dataset.name} has no instructions. `pathgen describe` adds some.")

    run.write(out, chunks())
    known = [key for key in _SHARES if not (counts["unsearched"] and key in _OF_THE_SEARCH)]
    shares: dict[str, Any] = dict.fromkeys(_SHARES)
    shares |= {key: counts[key] / counts["instructions"] for key in known}
    return Verification(
        instructions=counts["instructions"],
        **shares,
        counts={key: counts[key] for key in known},
        style=", ".join(styles),
        failures=failures,
    )


class _Judged(NamedTuple):
    """All that a worker sends back of a chunk. `records` are its verdicts, if those are written."""

    counts: Counter[str]
    failures: list[Verdict]
    records: bytes


def _judge_chunk(chunk: _Chunk, truth_only: bool, is_written: bool) -> _Judged:
    counts: Counter[str] = Counter()
    by_place: dict[int, list[Verdict]] = {}
    # A scan at a time, since a style keeps its facts of only a few.
    for group, worded in zip(*chunk, strict=True):
        for alike in worded:
            episodes = [group.episodes[at] for at in alike.places]
            found = _judge(alike, [episode.instructions for episode in episodes], truth_only)
            counts.update(map(attrgetter("verdict"), found))
            counts["instructions"] += len(found)
            if truth_only or not alike.can_be_followed:
                counts["unsearched"] += len(found)
            else:
                counts.update({key: sum(map(attrgetter(key), found)) for key in _OF_THE_SEARCH})
            if is_written or counts["true"] < counts["instructions"]:
                each = iter(found)
                for at, episode in zip(alike.places, episodes, strict=True):
                    by_place[group.places[at]] = [
                        replace(next(each), instr_id=instr_id, instruction=text)
                        for instr_id, text in zip(
                            episode.instr_ids(), episode.instructions, strict=True
                        )
                    ]
    verdicts = [verdict for place in sorted(by_place) for verdict in by_place[place]]
    return _Judged(counts, _first_failures(verdicts), encode(verdicts) if is_written else b"")


def _first_failures(verdicts: list[Verdict]) -> list[Verdict]:
    room, first = dict(SHOWN_FAILURES), []
    for verdict in verdicts:
        if room.get(verdict.verdict):
            room[verdict.verdict] -= 1
            first.append(verdict)
    return first


def _judge(alike: Alike, texts: Texts, truth_only: bool) -> list[Verdict]:
    """Return a verdict with no id and no instruction for each text. Many are one object."""
    style, routes = as_prover(alike.style), alike.routes
    matches = style.match_all(routes.outlined, texts)
    is_searched = alike.can_be_followed and not truth_only
    unknown = dict.fromkeys(() if is_searched else _OF_THE_SEARCH)
    true = Verdict(instr_id="", instruction="", verdict="true", true=True, **unknown)

    def failed(match: Match) -> Verdict:
        verdict, _, leg, problem = match
        if verdict == "untrue" and alike.changed:
            verdict, problem = "unchecked", f"{alike.changed}, and now {problem}"
        return replace(true, verdict=verdict, true=False, leg=leg, problem=problem)

    if not is_searched:
        return [true if match.verdict == "true" else failed(match) for match in matches]
    route = [at for at, said in enumerate(texts) for _ in said]
    meant = [(at, match.route) for at, match in zip(route, matches, strict=True)]
    distinct = list(dict.fromkeys(compress(meant, (match.verdict == "true" for match in matches))))
    followed = dict(zip(distinct, _follow(style, cast(Walks, routes), distinct), strict=True))
    return [
        followed[key] if match.verdict == "true" else failed(match)
        for key, match in zip(meant, matches, strict=True)
    ]


def _follow(style: Prover, routes: Walks, texts: list[tuple[int, Clauses]]) -> Iterator[Verdict]:
    """Yield where each true text of a route may lead. A slow search stops at the first walk that
    ends far away."""
    scan, poses, paths = routes.scan, routes.poses(), routes.paths()
    is_quick = style.searches_quickly
    scan.remember_distances_from(routes.goals)  # It finds many much faster than one at a time.

    def is_far(text: int, end: int) -> bool:
        goal = paths[texts[text][0]][-1]
        return end != goal and scan.distances_from(goal)[end] >= SUCCESS_METRES

    starts, clauses = [poses[route] for route, _ in texts], [said for _, said in texts]
    found = style.follow_all(starts, clauses, (lambda *_: False) if is_quick else is_far, is_quick)
    for text, (walks, undecided) in enumerate(found):
        path = paths[texts[text][0]]
        goals = {path[-1], *(walk[-1] for walk in walks)}
        verdict = Verdict(
            instr_id="", instruction="", verdict="true", true=True, undecided=undecided
        )
        verdict.unique_goal = len(goals) == 1 and not undecided
        verdict.within_3m = not (undecided or any(is_far(text, end) for end in goals))
        if is_quick:
            # A path that loops fits, but the search does not find it.
            verdict.walks, verdict.goals = len(walks) + (path not in walks), len(goals)
        yield verdict
