"""Sharing a path out among the sentences of a text."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pathgen.text.lexicon import ENDS, OPENING_VERBS
from pathgen.text.mentions import Text
from pathgen.world.geometry import Floats

# People run sentences on, so a command opens a new one if that leaves both this many tokens.
FEWEST_TOKENS = 5


class Span(NamedTuple):
    """A sentence, true of the path from `path[first]` to `path[last]`.

    `turns` are those that it tells one to make: each is made at `path[step]`, onto the next edge.
    `moves` are the steps of its other moves, where those may be the sentence's before it too.
    """

    text: str
    first: int
    last: int
    turns: tuple[int, ...] = ()
    moves: tuple[int, ...] = ()

    def at(self, steps: Sequence[int]) -> "Span":
        """Return it for the path in which each of its nodes is at that one of `steps`."""
        turns = tuple(steps[at] for at in self.turns)
        moves = tuple(steps[at] for at in self.moves)
        return Span(self.text, steps[self.first], steps[self.last], turns, moves)


def spans_of(text: Text, places: Floats, steps: Sequence[int], turns: dict[int, int]) -> list[Span]:
    """Return the sentences of a text, which cover its path in order.

    `places` has each token's station, `steps` each station's index in the path, and `turns` the
    step of each token that tells one to turn.
    """
    spans, station = [], 0
    for first, end in pairwise([*_first_tokens(text), len(text.tokens)]):
        start = station
        if end < len(text.tokens):
            station = max(station, round((places[end - 1] + places[end]) / 2))
        else:
            station = len(steps) - 1
        sentence = text.string[text.tokens[first].start() : text.tokens[end - 1].end()]
        turning = tuple(turns[at] for at in range(first, end) if at in turns)
        spans.append(Span(sentence, steps[start], steps[station], turning))
    return spans


def _first_tokens(text: Text) -> list[int]:
    """Return the first token of each sentence."""
    words, firsts = text.words, [0]
    for clause in text.clauses:
        start = clause.first
        while start > clause.lead and words[start - 1] != ",":  # A comma stays behind.
            start -= 1
        if clause.opens_sentence and words[clause.lead].isalpha():
            # What is only marks, or only a direction word, joins the next sentence.
            if any(map(str.isalnum, text.blind[firsts[-1] : clause.lead])):
                firsts.append(clause.lead)
        elif clause.lead < clause.first and text.blind[clause.first] in OPENING_VERBS:
            rest = words[start : start + FEWEST_TOKENS]
            is_long = len(rest) == FEWEST_TOKENS and ENDS.isdisjoint(rest)
            if is_long and start - firsts[-1] >= FEWEST_TOKENS:
                firsts.append(start)
    return firsts
