"""Which words go with which steps: proved for a style's own text, and estimated for any other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from pathgen.datasets.episode import FIRST_POSE, SPANS, Episode
from pathgen.datasets.worded import Worded, align_each, routes_of
from pathgen.routes.moves import halts_of
from pathgen.routes.outline import Outline
from pathgen.routes.routes import Routes
from pathgen.styles.style import Prover, Style
from pathgen.text.align import estimate
from pathgen.text.links import Word, suspects
from pathgen.text.words import Span
from pathgen.world.layout import Layout


class Alignment(NamedTuple):
    """A text's sentences. `estimated` ones may hold `suspects`: words that the audit flags."""

    spans: list[Span]
    estimated: bool = False
    suspects: Sequence[Word] = ()


def alignments(episodes: list[Episode], worded: list[Worded]) -> list[list[Alignment | None]]:
    """For each instruction of each episode. None if it has no path, or the audit cannot read it."""
    found: list[list[Alignment | None]] = []
    # By layout and by episode, which of its texts no style proves.
    unproved: dict[Layout, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, proved in enumerate(align_each(worded, [one.instructions for one in episodes])):
        found.append([Alignment(with_turns(spans)) if spans else None for spans in proved])
        for index, alignment in enumerate(found[-1]):
            if alignment is None and len(worded[at].path) > 1:
                unproved[worded[at].pose.layout][at].append(index)

    groups, places = [], []
    for indices in unproved.values():
        texts = [[episodes[at].instructions[index] for index in indices[at]] for at in indices]
        groups.append((routes_of([worded[at] for at in indices]), texts))
        places += [(at, index) for at in indices for index in indices[at]]
    for (at, index), guess in zip(places, estimate(groups, with_spans=True), strict=True):
        if guess.spans:
            found[at][index] = Alignment(
                with_turns(guess.spans), True, suspects(guess.words, guess.suspicion)
            )
    return found


def with_turns(spans: list[Span]) -> list[Span]:
    """Move the cuts so that each sentence has the edges onto which it turns.

    The sentences still share the path out in order. Of two that name one turn, the later has its
    edge.
    """
    cuts = [spans[0].first]
    for at, span in enumerate(spans):
        earliest = max(cuts[-1], span.last, *(step + 1 for step in span.turns))
        latest = (step for later in spans[at + 1 :] for step in later.turns if step >= cuts[-1])
        cuts.append(min([earliest, *latest]))
    each = zip(spans, pairwise(cuts), strict=True)
    return [span._replace(first=first, last=last) for span, (first, last) in each]


def add_spans(episodes: Sequence[Episode | None], routes: Routes, style: Style) -> None:
    """Give each logged route's record its `spans`: each sentence's characters, poses and times.

    The episodes are those of `routes`, in order, with None for one that was dropped.
    """
    if not (isinstance(style, Prover) and routes.outlines):
        return
    texts = [episode.instructions if episode else [] for episode in episodes]
    begun = [
        [_as_reckoned(style, text, outline) for text in said]
        for said, outline in zip(texts, routes.outlines, strict=True)
    ]
    rest = [
        [text for text, known in zip(*pair, strict=True) if not known]
        for pair in zip(texts, begun, strict=True)
    ]
    aligned = iter(style.align_all(routes, rest))
    for episode, outline, beginnings in zip(episodes, routes.outlines, begun, strict=True):
        if episode:
            goal = outline.points[-1].leaves
            episode.extra[SPANS] = [
                list(
                    span_records(text, known or _as_aligned(next(aligned), outline), goal, episode)
                )
                for text, known in zip(episode.instructions, beginnings, strict=True)
            ]


def _as_reckoned(style: Prover, text: str, outline: Outline) -> list[tuple[str, int]]:
    """Return each sentence of a true text with numbers, and the logged pose at which it begins."""
    said = style.reckoned(text, along_outline=True)
    if said and said.motions and (halts := halts_of(said.motions, outline)):
        return list(zip(said.sentences, (halt.arrives for halt in halts), strict=False))
    return []


def _as_aligned(spans: list[Span] | None, outline: Outline) -> list[tuple[str, int]]:
    points = outline.points
    return [(span.text, points[span.first].arrives) for span in with_turns(spans)] if spans else []


def span_records(
    text: str, sentences: list[tuple[str, int]], goal: int, episode: Episode
) -> Iterator[dict[str, Any]]:
    """A sentence ends at the pose at which the next one begins."""
    offset, times = episode.extra.get(FIRST_POSE, 0), episode.extra.get("times")
    lasts, end = [*(first for _, first in sentences[1:]), goal], 0
    for (sentence, first), last in zip(sentences, lasts, strict=False):
        start = text.index(sentence, end)
        end = start + len(sentence)
        record = {"start": start, "end": end, "first": offset + first, "last": offset + last}
        yield record | ({"start_time": times[first], "end_time": times[last]} if times else {})
