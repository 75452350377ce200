"""A template's patterns, such as "(go|walk) {n} {units}", as all the wordings that they allow."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from pathgen.styles.style import TemplateFault

Item = TypeVar("Item")

MAX_WORDINGS, MAX_DEPTH = 20_000, 10
SLOT = re.compile(r"\{(\w+)\}")
SIDES = re.compile(r"<([^<>|]+)\|([^<>|]+)>")
PLURAL = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")
# Brackets with no bar in them are plain text.
_CHOICE = re.compile(r"\(((?:[^()<>\[\]]|<[^()<>]*>|\[[^()\[\]]*\])*)\)|\{(\w+)\}")
_BAR = re.compile(r"\|(?![^<>]*>|[^\[\]]*\])")
_GOLDEN = 0.6180339887498949


def expanded(
    key: str, patterns: Sequence[str], words: Mapping[str, Sequence[str]]
) -> dict[str, float]:
    """Return each wording with its share. The options of a choice are equally likely."""
    shares: dict[str, float] = {}
    stack = [(pattern, 1 / len(patterns), 0) for pattern in reversed(patterns)]
    for _ in range(10 * MAX_WORDINGS):
        if not stack:
            return shares
        text, share, depth = stack.pop()
        for found in _CHOICE.finditer(text):
            options = words.get(found[2], ()) if found[2] else _BAR.split(found[1])
            if len(options) > (found[2] is None):
                head, tail = text[: found.start()], text[found.end() :]
                share /= len(options)
                stack += [(head + one + tail, share, depth + 1) for one in reversed(options)]
                break
        else:
            shares[text] = shares.get(text, 0.0) + share
        if depth > MAX_DEPTH or len(shares) > MAX_WORDINGS:
            break
    raise TemplateFault(
        key,
        f"it has over {MAX_WORDINGS:,} wordings, or over {MAX_DEPTH} choices in one, as when one "
        "of [words] names itself. Remove some.",
    )


def to_side(text: str, degrees: float) -> str:
    return SIDES.sub(r"\1" if degrees < 0 else r"\2", text)


class Pool(Generic[Item]):
    """Items to draw by their weights."""

    def __init__(self, weighted: Iterable[tuple[Item, float]]) -> None:
        pairs = list(weighted)
        self.items = [item for item, _ in pairs]
        self._bounds = list(accumulate(weight for _, weight in pairs))

    def draws(self, chance: float) -> Iterator[Item]:
        """Yield some by weight, as a number from 0 to 1 decides, and then all the rest.

        A speaker takes the first that suits. So two routes get the same wording wherever it suits
        both, which twins need.
        """
        for _ in range(30 if self.items else 0):
            yield self.items[
                bisect(self._bounds, chance * self._bounds[-1], hi=len(self.items) - 1)
            ]
            chance = (chance + _GOLDEN) % 1
        yield from self.items
