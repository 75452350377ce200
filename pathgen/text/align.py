"""Aligning free text with its route, and weighing each of its claims against it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Literal, NamedTuple
from unicodedata import normalize

import numpy as np

from pathgen.routes.routes import Routes
from pathgen.text.features import features_of, joined
from pathgen.text.lattice import fits
from pathgen.text.links import Unsaid, Word, score_mentions, suspicion_of, turns_left_out
from pathgen.text.mentions import Text, read_text, tokens_in
from pathgen.text.network import Network, members_for, network
from pathgen.text.pairing import courses_of
from pathgen.text.sentences import Span, spans_of
from pathgen.text.words import TOKEN, looks_foreign
from pathgen.world.geometry import Floats

MAX_TOKENS, MAX_STATIONS = 2000, 300
# The steps that are aligned at once. Each takes up to 30 KB.
BLOCK_STEPS = 4000

Apart = Literal["no_directions", "not_english", "too_long"]
Said = tuple[Routes, Sequence[Sequence[str]]]  # Routes, and the texts of each.


class Placed(NamedTuple):
    """A text on its path: the mean station of each token, and each station's index in the path."""

    text: Text
    places: Floats
    steps: Sequence[int]


class Estimate(NamedTuple):
    """`ratio` is how much likelier the text is with one wrong word than with none. A text that is
    `apart` was not judged. It is `placed` only if its spans were asked for."""

    words: list[Word]
    ratio: float = 1.0
    apart: Apart | None = None
    unsaid: Sequence[Unsaid] = ()
    placed: Placed | None = None

    @property
    def suspicion(self) -> float:
        return 0.0 if self.apart == "no_directions" else suspicion_of(self.ratio)

    @property
    def is_judged(self) -> bool:
        return any(word.judged for word in self.words)

    @property
    def spans(self) -> list[Span] | None:
        """Its sentences, each with its stretch of the path."""
        if self.placed is None:
            return None
        text, places, steps = self.placed
        turns = {
            mention.token: word.step
            for mention, word in zip(text.mentions, self.words, strict=True)
            if word.tells_a_turn and word.step < steps[-1]
        }
        return spans_of(text, places, steps, turns)


def estimate(groups: Iterable[Said], with_spans: bool = False) -> list[Estimate]:
    """Return one for each text of each route of each group, in order. Each is judged alone.

    Where a route's heading is NaN, its first turn is not judged.
    """
    judges, by_members = [], defaultdict(list)
    for routes, texts in groups:
        members = members_for(routes.layout.name)
        by_members[members].append((routes, texts))
        judges += [members] * sum(map(len, texts))
    found = {}
    for members, said in by_members.items():
        blocks = [_estimate_block(network(members), block, with_spans) for block in _blocks(said)]
        found[members] = chain.from_iterable(blocks)
    return [next(found[members]) for members in judges]


def _blocks(groups: Iterable[Said]) -> Iterator[list[Said]]:
    """Each has at most BLOCK_STEPS, or is one route."""
    block: list[Said] = []
    steps = 0
    for routes, texts in groups:
        more = int(routes.outlined.steps.sum())
        if block and steps + more > BLOCK_STEPS:
            yield block
            block, steps = [], 0
        if more > BLOCK_STEPS and len(routes) > 1:
            halves = np.array_split(np.arange(len(routes)), 2)
            yield from _blocks(
                (routes.take(half), texts[half[0] : half[-1] + 1]) for half in halves
            )
        else:
            block.append((routes, texts))
            steps += more
    if block:
        yield block


def _estimate_block(net: Network, block: list[Said], with_spans: bool) -> list[Estimate]:
    strings = [of_route for _, texts in block for of_route in texts]
    if block[0][0].outlined.steps.sum() > BLOCK_STEPS:
        return [Estimate([], apart="too_long") for _ in strings[0]]
    courses = [course for routes, _ in block for course in courses_of(routes)]
    found: list[Estimate] = []
    waiting: list[tuple[int, int, Text]] = []  # For the network: a place in `found`, and a route.
    for route, course in enumerate(courses):
        for string in strings[route]:
            if _is_too_long(string) or len(course.steps) > MAX_STATIONS:
                found.append(Estimate([], apart="too_long"))
                continue
            text = read_text(string)
            if text.mentions:
                found.append(Estimate([]))
            elif looks_foreign(TOKEN.findall(normalize("NFC", string))):
                found.append(Estimate([], apart="not_english"))
                continue
            else:
                found.append(Estimate([], apart="no_directions", unsaid=turns_left_out(course)))
            if text.mentions or (with_spans and text.words):
                waiting.append((len(found) - 1, route, text))

    features = joined([features_of(routes.outlined) for routes, _ in block])
    fitted = fits(net, [(text, route) for _, route, text in waiting], features)
    for (at, route, text), fit in zip(waiting, fitted, strict=True):
        if text.mentions:
            words, ratio, unsaid = score_mentions(text, fit, courses[route])
            found[at] = Estimate(words, ratio, unsaid=unsaid)
        if with_spans:
            found[at] = found[at]._replace(placed=Placed(text, fit.places, courses[route].steps))
    return found


def _is_too_long(string: str) -> bool:
    """It stops counting at the limit, so that a huge text takes no memory."""
    return len(string) > MAX_TOKENS and any(islice(tokens_in(string), MAX_TOKENS, None))
