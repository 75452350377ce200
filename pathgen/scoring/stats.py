"""What a dataset's words and paths are like: Table 1 of Hahn, Raj and Rehg, and more."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from operator import methodcaller

import msgspec
import numpy as np

from pathgen import parallel
from pathgen.ablation.masks import WORD_CLASSES, members
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.read import Source, read
from pathgen.datasets.worded import Alike
from pathgen.datasets.write import Progress
from pathgen.errors import PathgenError, counted, warn
from pathgen.registry import check_choice
from pathgen.scoring.choices import Proofs, named_choices
from pathgen.text.lexicon import LEFT_RIGHT
from pathgen.text.taggers import TAGGERS
from pathgen.text.words import MASK, TOKEN, is_foreign, looks_foreign

_TEXTS_PER_TASK = 500
_Counts = tuple[dict[str, float], set[str]]  # Sums by name, and the words that were met.


class PathStats(msgspec.Struct):
    """Means over episodes, and the share of them with stairs."""

    edges: float
    meters: float
    turns: float
    with_stairs: float


class Stats(msgspec.Struct):
    """`length` is in tokens. `sides_as_nouns` is the share of left and right tagged as nouns."""

    source: str
    tagger: str
    episodes: int
    scans: int
    instructions: int
    vocabulary: int
    length: float | None
    density: dict[str, float | None]
    sides_as_nouns: float | None
    paths: PathStats | None
    turns_named: float | None = None


def stats(
    source: Source, *, tagger: str = "nltk", jobs: int = 1, progress: Progress | None = None
) -> Stats:
    """Count a dataset's words, and measure its paths.

    It needs NLTK's tagger, which is fetched on first use. The records need no heading, path or
    graph: the figures that do are then None.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        tagger: "nltk", as in the paper, or "nav", which knows commands and directions.
        jobs: Worker processes; -1 is one a core.
        progress: Called with the number of instructions tagged since its last call.

    Returns:
        A report with these attributes. A mean of nothing is None.
            source, tagger: Their names.
            episodes, scans, instructions, vocabulary: Counts; the last is of distinct tokens.
            length: The mean number of tokens in an instruction.
            density: For each word class of `ablate`, its mean share of an instruction's tokens.
                Empty text, and text in another language, is left out of it.
            sides_as_nouns: The share of left and right that the tagger takes for nouns.
            paths: The mean `edges`, `meters` and `turns`, and the share `with_stairs`. None if the
                paths cannot be measured.
            turns_named: The share of counterfactual turns that an instruction names with the right
                word, by its style's proof or else the audit. None with no such turns, or no English
                text.

    Examples:
        >>> report = pathgen.stats(pathgen.sample("demo", 10, min_edges=5, max_edges=5))
        >>> report.instructions, report.paths.edges, report.density["left-right"] > 0
        (30, 5.0, True)
    """
    check_choice("tagger", tagger, TAGGERS)
    source = read(source).words_only()
    paths, proofs = _PathCounts(source), Proofs(source)

    def tasks() -> Iterator[Callable[[], _Counts]]:
        for chunk in source.map_chunks(list):
            groups = paths.add(chunk)
            yield partial(_count_named_turns, groups, proofs(groups))
            each = (
                zip(episode.instructions, episode.languages(), strict=True) for episode in chunk
            )
            for texts in parallel.batched(chain.from_iterable(each), _TEXTS_PER_TASK):
                yield partial(_count_words, texts, tagger)

    sums: Counter[str] = Counter()
    vocabulary: set[str] = set()
    for counts, words in parallel.map(methodcaller("__call__"), tasks(), jobs):
        sums.update(counts)
        vocabulary |= words
        if progress:
            progress(int(counts.get("instructions", 0)))

    paths.report()
    if foreign := int(sums["foreign"]):
        warn(f"The densities leave out {counted(foreign, 'instruction')} not in English.")

    def mean(key: str, over: str = "instructions") -> float | None:
        return sums[key] / sums[over] if sums[over] else None

    return Stats(
        source=source.name,
        tagger=tagger,
        episodes=paths.episodes,
        scans=len(paths.scans),
        instructions=int(sums["instructions"]),
        vocabulary=len(vocabulary),
        length=mean("tokens"),
        density={name: mean(name, "english") for name in WORD_CLASSES},
        sides_as_nouns=mean("sides_as_nouns", "sides"),
        paths=paths.means(),
        turns_named=mean("named", "choices") if paths.means() and paths.has_headings else None,
    )


def _count_words(texts: list[tuple[str, str | None]], tagger: str) -> _Counts:
    """Each text comes with the language that its record names."""
    sums: dict[str, float] = defaultdict(float, instructions=len(texts))
    vocabulary: set[str] = set()
    for text, language in texts:
        tokens = tuple(TOKEN.findall(text))
        words = [token.lower() for token in tokens]
        sums["tokens"] += len(tokens)
        vocabulary.update(words)
        if not any(map(str.isalnum, tokens)) and MASK not in tokens:
            continue
        if is_foreign(tokens, language) or looks_foreign(tokens):
            sums["foreign"] += 1
            continue
        places = {name: members(tokens, name, tagger) for name in WORD_CLASSES}
        for name in WORD_CLASSES:
            sums[name] += len(places[name]) / len(tokens)
        sums["english"] += 1
        sums["sides"] += sum(word in LEFT_RIGHT for word in words)
        sums["sides_as_nouns"] += sum(words[at] in LEFT_RIGHT for at in places["nouns"])
    return sums, vocabulary


def _count_named_turns(groups: list[ScanGroup], worded: list[list[Alike]]) -> _Counts:
    """A *choice* is a turn with a counterfactual, once for each instruction that could be read."""
    named = [said for _, by_step in named_choices(groups, worded) for said in by_step.values()]
    return {"choices": len(named), "named": sum(named)}, set()


class _PathCounts:
    """The words can be counted with no graph, so a path that cannot be measured only warns."""

    def __init__(self, source: Dataset) -> None:
        self._source = source
        self._sums = np.zeros(4)
        self._measurable = True
        self._without_path: list[int | str] = []
        self.has_headings = True
        self.episodes = 0
        self.scans: set[str] = set()

    def add(self, chunk: list[Episode]) -> list[ScanGroup]:
        self.episodes += len(chunk)
        self.scans.update(episode.scan for episode in chunk if episode.scan)
        self._without_path += [episode.path_id for episode in chunk if episode.path == NO_PATH]
        chunk = [episode for episode in chunk if episode.path != NO_PATH]
        if any(math.isnan(episode.heading) for episode in chunk):
            self.has_headings = False
            chunk = [episode.changed(heading=0.0) for episode in chunk]  # No mean depends on it.
        try:
            groups = by_scan(self._source, chunk, trajectories=True) if self._measurable else []
        except PathgenError as error:
            warn(f"There are no path statistics. {error}")
            self._measurable, groups = False, []
        for routes in (group.routes for group in groups):
            edges = routes.leaves[routes.first_node + routes.steps].sum()
            turns = routes.outlined.turn_counts.sum()
            with_stairs = len(np.unique(routes.step_route[routes.step_slope != 0]))
            self._sums += [edges, routes.lengths.sum(), turns, with_stairs]
        return groups if self.has_headings else []

    def report(self) -> None:
        if self._without_path:
            warn(
                f"{len(self._without_path):,} of the {self.episodes:,} episodes of "
                f"{self._source.name}, such as path_id {self._without_path[0]}, have no path on a "
                "graph that is here, and are left out of the figures of paths."
            )
        if not self.has_headings:
            warn(f"{self._source.name} lacks headings, so its named turns are not counted.")

    def means(self) -> PathStats | None:
        measured = self.episodes - len(self._without_path) if self._measurable else 0
        return PathStats(*(self._sums / measured).tolist()) if measured else None
