"""A style's own words for left and right, in any language."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple
from unicodedata import normalize

from pathgen.text.words import capitalised

_PIECE = re.compile(r"\{\w+\}|\s+|\w+|.")
_SLOTS = {"{n}": r"(?P<n>[0-9]+(?:[.,][0-9]+)?)", "{move}": r"(?P<move>[^.]+?)"}


class SideWord(NamedTuple):
    """`text[start:end]` names a side, and `opposite` would name the other."""

    start: int
    end: int
    opposite: str


class SideWords:
    """Call it with a text. Each of `sayings` is a phrase with a side, and those for the other side.

    The side is in the words by which a phrase differs from the most similar of those. It counts
    only within that phrase, since a language may use it for "straight" too.
    """

    def __init__(self, sayings: Iterable[tuple[str, Sequence[str]]]) -> None:
        longest_first = sorted(sayings, key=lambda saying: -len(saying[0]))
        self._rules = [_rule(text, others) for text, others in longest_first if others]

    def __call__(self, text: str) -> list[SideWord]:
        found: list[SideWord] = []
        for pattern, opposite in self._rules:
            for match in pattern.finditer(text):
                start, end = match.span("side")
                if all(end <= other.start or other.end <= start for other in found):
                    word = opposite
                    for slot, said in match.groupdict().items():
                        word = word.replace(f"{{{slot}}}", said)
                    found.append(SideWord(start, end, _cased(word, match["side"])))
        return sorted(found)


def swapped(text: str, sides: Iterable[SideWord]) -> str:
    for start, end, opposite in sorted(sides, reverse=True):
        text = text[:start] + opposite + text[end:]
    return text


def _rule(text: str, others: Sequence[str]) -> tuple[re.Pattern[str], str]:
    given = _PIECE.findall(text)
    other = max(
        map(_PIECE.findall, others),
        key=lambda pieces: SequenceMatcher(None, given, pieces).ratio(),
    )
    room = min(len(given), len(other)) - 1  # Each keeps a piece of its own.
    head = min(_shared_start(given, other), room)
    tail = min(_shared_start(given[::-1], other[::-1]), room - head)
    end = len(given) - tail
    pattern = (
        rf"(?<!\w){_regex(given[:head])}(?P<side>{_regex(given[head:end])}){_regex(given[end:])}"
    )
    return re.compile(rf"{pattern}(?!\w)", re.IGNORECASE), "".join(other[head : len(other) - tail])


def _shared_start(given: list[str], other: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, given, other))))


def _regex(pieces: list[str]) -> str:
    return "".join(
        r"\s+" if piece.isspace() else _SLOTS.get(piece) or _either_form(piece) for piece in pieces
    )


def _either_form(piece: str) -> str:
    return "(?:{}|{})".format(*(re.escape(normalize(form, piece)) for form in ("NFC", "NFD")))


def _cased(word: str, like: str) -> str:
    return capitalised(word) if like[:1].isupper() else word
