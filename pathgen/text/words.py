"""English tokens and direction words: "turn left" has one, and "the room you left" has none."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import category

from pathgen.text.lexicon import (
    ENGLISH,
    LEFT_RIGHT,
    PERFECT,
    PLACING,
    RESTING,
    SIDE,
    SPATIAL,
    STEERING,
)

MASK = "[MASK]"
# Python's \w lacks accents, the vowel signs of Hindi and Telugu, and the joiners between them.
_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x1100)) if category(mark)[0] == "M")
TOKEN = re.compile(rf"\[MASK]|\w[\w{_MARKS}\u200c\u200d]*|[^\w\s]")
# A density is the share of an instruction's tokens, averaged over instructions. These are of R2R's
# train split, and a test measures them again.
R2R_DENSITY = {"left-right": 0.048, "spatial": 0.111}


def direction_counts(text: str) -> tuple[int, int, int]:
    """How many tokens are left or right, how many are spatial, and how many there are."""
    tokens = TOKEN.findall(text.lower())
    sides, spatial = (sum(map(words.__contains__, tokens)) for words in (LEFT_RIGHT, SPATIAL))
    return sides, spatial, len(tokens)


_LAST_LATIN = "\u036f"  # With its combining accents.


def looks_english(tokens: Sequence[str]) -> bool:
    return not ENGLISH.isdisjoint(map(str.lower, tokens)) or MASK in tokens


def looks_foreign(tokens: Sequence[str]) -> bool:
    """Whether a text has no everyday English word, though it has five or is in another script."""
    if looks_english(tokens):
        return False
    return sum(map(str.isalpha, tokens)) >= 5 or _script_letters(tokens) >= 5


def is_foreign(tokens: Sequence[str], language: str | None) -> bool:
    """Surely not English: its record names another `language`, or it is in another script."""
    if language:
        return not language.lower().startswith("en")
    return 2 * _script_letters(tokens) > sum(map(len, tokens))


def _script_letters(tokens: Sequence[str]) -> int:
    text = "".join(tokens)
    if text.isascii():
        return 0
    # Hindi's vowels are marks, not letters.
    return sum(letter > _LAST_LATIN and category(letter)[0] in "LM" for letter in text)


def sides_in(words: Sequence[str]) -> list[int]:
    """Where the lower-case tokens `words` name a side."""
    padded = ["", "", *words, "", ""]
    return [
        at
        for at, word in enumerate(words)
        if word[:4] in ("left", "righ")
        and SIDE.fullmatch(word)
        and _is_direction(*padded[at : at + 5])
    ]


def _is_direction(earlier: str, before: str, word: str, after: str, later: str) -> bool:
    if after in ("of", "hand", "-", "side", "turn") or word not in ("left", "right"):
        return True
    if word == "left":
        you_left = before == "you" and earlier not in ("on", "to", "at")
        just_left = before in ("just", "already") and earlier in {"you", *PERFECT}
        return not (before in PERFECT or you_left or just_left)
    if before in RESTING:
        return not after.isalpha() or after in ("and", "then")
    if before in ("walk", "go") and (after, later) in (("up", "to"), ("by", "the")):
        return False
    return before in STEERING or after not in PLACING


def opposite(word: str) -> str:
    """The other side, in the same case."""
    side = "left" if word.lower().startswith("left") else "right"
    other = "right" if side == "left" else "left"
    other = other.upper() if word.isupper() else other.title() if word[0].isupper() else other
    return other + word[len(side) :]


def replaced(text: str, changes: Iterable[tuple[re.Match[str], str]]) -> str:
    """`text` with these tokens, in order, changed, and all else as it was."""
    parts: list[str] = []
    done = 0
    for token, new in changes:
        parts += text[done : token.start()], new
        done = token.end()
    return "".join(parts) + text[done:]


def hidden(text: str, tokens: Iterable[re.Match[str]], mask: str = MASK) -> str:
    """`text` with a mask for each of these tokens, in order.

    Each stands between spaces: to a tokenizer that splits at those first, "[MASK]," is no mask.
    """
    changes, done = [], None
    for token in tokens:
        start, end = token.span()
        before = text[start - 1 : start].strip() and mask[:1].strip() and start != done
        after = text[end : end + 1].strip() and mask[-1:].strip()
        changes.append((token, f"{' ' * bool(before)}{mask}{' ' * bool(after)}"))
        done = end
    return replaced(text, changes)


def swap_sides(text: str) -> str:
    tokens = list(TOKEN.finditer(text))
    sides = (tokens[at] for at in sides_in([token[0].lower() for token in tokens]))
    return replaced(text, ((token, opposite(token[0])) for token in sides))
