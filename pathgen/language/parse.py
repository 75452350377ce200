"""From text to a Route, in one pass over its tokens."""

import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pathgen.errors import PathgenError
from pathgen.language.grammar import ANY_NUMBER, TOKEN, Node, grammar, is_number, tokens_of
from pathgen.language.route import Leg, Route
from pathgen.language.style import Style


class Unreadable(PathgenError):
    """Text that is outside a style's grammar."""


class Parsed(NamedTuple):
    """`ends` counts the tokens up to the end of each sentence: one a leg, then the stop."""

    text: str
    route: Route
    ends: list[int]

    @property
    def stops(self) -> bool:
        return len(self.ends) > len(self.route)

    @property
    def sentences(self) -> list[str]:
        text = unicodedata.normalize("NFC", self.text)
        tokens = list(TOKEN.finditer(text))
        return [text[tokens[a].start() : tokens[b - 1].end()] for a, b in pairwise([0, *self.ends])]


def parse(text: str, style: Style) -> Parsed:
    tokens = tokens_of(text)
    root = node = grammar(style)
    legs: list[Leg] = []
    ends: list[int] = []
    numbers: tuple[str, ...] = ()

    def unreadable(problem: str, at: int) -> Unreadable:
        near = " ".join(token[:20] for token in tokens[max([at - 4, 0, *ends[-1:]]) : at + 1])
        return Unreadable(f'sentence {len(ends) + 1} {problem} style {style.name}, at "{near}"')

    for at, token in enumerate(tokens):
        if len(ends) > len(legs):
            raise unreadable("comes after the stop, which ends a text in", at)
        if is_number(token):
            numbers, token = (*numbers, token), ANY_NUMBER
        if token not in node.after:
            raise unreadable("is not in", at)
        node = node.after[token]
        if node.patterns:
            meant = _meaning(node, numbers)
            if meant is None:
                raise unreadable(f"has a number ({', '.join(numbers)[:40]}) that is not in", at)
            legs += meant
            ends.append(at + 1)
            node, numbers = root, ()
    if node is not root or not tokens:
        raise unreadable("is unfinished in", len(tokens) - 1)
    return Parsed(text, tuple(legs), ends)


@lru_cache(maxsize=20_000)
def _meaning(end: Node, numbers: tuple[str, ...]) -> tuple[Leg, ...] | None:
    readings = (pattern.read(numbers) for pattern in end.patterns)
    return next((legs for legs in readings if legs is not None), None)
