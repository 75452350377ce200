"""Cutting free text into sentences, each with its stretch of the path."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pathgen.text.directions import Text
from pathgen.text.lexicon import ENDS, JOINS, OPENING_VERBS
from pathgen.world.geometry import Floats

# People run sentences on, so a command opens a new one after this many tokens.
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
        turns, moves = (tuple(steps[at] for at in own) for own in (self.turns, self.moves))
        return Span(self.text, steps[self.first], steps[self.last], turns, moves)


def spans_of(text: Text, places: Floats, steps: Sequence[int], turns: dict[int, int]) -> list[Span]:
    """`places` has each token's station, `steps` each station's index in the path, and `turns` the
    step of each token that tells one to turn."""
    cuts = _cuts(text.blind)
    bounds = [0]
    for cut in cuts:
        bounds.append(max(bounds[-1], round((places[cut - 1] + places[cut]) / 2)))
    ends = pairwise([*(steps[at] for at in bounds), steps[-1]])
    tokens, whole = text.tokens, text.tokens[0].string
    return [
        Span(
            whole[tokens[first].start() : tokens[after - 1].end()],
            *own,
            tuple(turns[at] for at in range(first, after) if at in turns),
        )
        for (first, after), own in zip(pairwise([0, *cuts, len(tokens)]), ends, strict=True)
    ]


def _cuts(words: list[str]) -> list[int]:
    """The first token of each sentence but the first."""
    cuts = [0]
    for at, (before, word) in enumerate(pairwise(words), start=1):
        if not word.isalpha() and not word.startswith("<"):
            continue
        if before in ENDS:
            if any(map(str.isalnum, words[cuts[-1] : at])):
                cuts.append(at)
        elif word in OPENING_VERBS and before in JOINS:
            while words[at - 1] in ("and", "then") and at > cuts[-1]:
                at -= 1
            rest = words[at : at + FEWEST_TOKENS]
            if at - cuts[-1] >= FEWEST_TOKENS == len(rest) and ENDS.isdisjoint(rest):
                cuts.append(at)
    return cuts[1:]
