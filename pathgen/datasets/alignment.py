"""Which words go with which steps: proved for a style's own text, and estimated for any other."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pathgen.datasets.episode import Episode
from pathgen.datasets.worded import Worded
from pathgen.routes.walks import Walks
from pathgen.text.align import estimate
from pathgen.text.links import Word, suspects
from pathgen.text.sentences import Span
from pathgen.world.scan import Scan


class Alignment(NamedTuple):
    """A text's sentences. `estimated` ones may hold `suspects`: words that the audit flags."""

    spans: list[Span]
    estimated: bool = False
    suspects: Sequence[Word] = ()


def alignments(episodes: list[Episode], worded: list[Worded]) -> list[list[Alignment | None]]:
    """For each instruction of each episode. None if it has no path, or the audit cannot read it."""
    found: list[list[Alignment | None]] = []
    unproved: dict[Scan, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for at, (episode, own) in enumerate(zip(episodes, worded, strict=True)):
        proved = map(own.align, episode.instructions)
        found.append([Alignment(with_turns(spans)) if spans else None for spans in proved])
        for index, alignment in enumerate(found[-1]):
            if alignment is None and len(own.path) > 1:
                unproved[own.pose.scan][at].append(index)

    groups, places = [], []
    for scan, indices in unproved.items():
        paths, headings = (
            [worded[at].path for at in indices],
            [episodes[at].heading for at in indices],
        )
        texts = [[episodes[at].instructions[index] for index in own] for at, own in indices.items()]
        groups.append((Walks.of(scan, paths, headings), texts))
        places += [(at, index) for at, own in indices.items() for index in own]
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
