"""English words: tokens, sides and numbers. "Turn left" names a side, and "you left" none."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import category

from pathgen.text.lexicon import (
    ENGLISH,
    LEFT_RIGHT,
    NUMBER_WORDS,
    PERFECT,
    PLACING,
    RESTING,
    SIDES,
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
_NUMBER_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_BELOW_100 = rf"(?:{_NUMBER_WORD})(?:(?<=ty)[ -](?:one|two|three|four|five|six|seven|eight|nine))?"
_DIGIT = "zero|one|two|three|four|five|six|seven|eight|nine"
NUMBER = (
    r"(?<![\w.,])(?:\d{1,3}(?:,\d{3})+|\d{1,6}(?:[.,]\d{1,3})?|\.\d{1,3}|half(?: of)? an?"
    rf"|(?:(?:zero|{_BELOW_100}) )?point "
    rf"(?:(?:twenty|seventy)[ -]five|(?:{_DIGIT})(?: (?:{_DIGIT}))?)"
    r"|(?:(?:a |one[ -])?(?:half|quarter)|three[ -]quarters)(?: of a)?(?=[ -]met(?:er|re))"
    r"|a(?= met(?:er|re)\b)"
    rf"|(?:a|{_NUMBER_WORD})[ -]hundred(?:[ -](?:and[ -])?{_BELOW_100})?"
    rf"|one[ -]eighty|{_BELOW_100})(?: and a half)?"
)
_IN_WORDS = {value: word for word, value in NUMBER_WORDS.items()}
_LAST_LATIN = "\u036f"  # With its combining accents.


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


def direction_counts(text: str) -> tuple[int, int, int]:
    """How many tokens are left or right, how many are spatial, and how many there are."""
    tokens = TOKEN.findall(text.lower())
    sides, spatial = (sum(map(words.__contains__, tokens)) for words in (LEFT_RIGHT, SPATIAL))
    return sides, spatial, len(tokens)


def looks_english(tokens: Sequence[str]) -> bool:
    """Whether a text has an everyday English word, or a mask."""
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


def places_of(wanted: frozenset[str], words: Sequence[str]) -> list[int]:
    return [at for at, word in enumerate(words) if word in wanted]


def sides_in(words: Sequence[str]) -> list[int]:
    """Where the lower-case tokens `words` name a side."""
    return [at for at in places_of(SIDES, words) if names_a_side(words, at)]


def names_a_side(words: Sequence[str], at: int) -> bool:
    """Whether one of SIDES does, by the two words before it and the two after."""
    earlier, before = words[at - 2] if at > 1 else "", words[at - 1] if at else ""
    word, after, later = (*words[at : at + 3], "", "")[:3]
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
    """Return the word for the other side, in the same case."""
    side, other = ("left", "right") if word.lower().startswith("left") else ("right", "left")
    return cased_like(other, word) + word[len(side) :]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def any_of(texts: Iterable[str]) -> str:
    """Return a pattern with the longest first, so that "Room 10" is not found in "Room 101"."""
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))


def cased_like(word: str, model: str) -> str:
    """Return a lower-case word in the case of `model`."""
    if model.isupper():
        return word.upper()
    return word.capitalize() if model[0].isupper() else word


def swap_sides(text: str) -> str:
    """Return the text with each word that names a side changed for its opposite."""
    tokens = list(TOKEN.finditer(text))
    for at in reversed(sides_in([token[0].lower() for token in tokens])):
        start, end = tokens[at].span()
        text = text[:start] + opposite(text[start:end]) + text[end:]
    return text


def value_of(number: str) -> float:
    """Return the value of a match of NUMBER."""
    number = number.lower()
    half = 0.5 if number.endswith(" and a half") else 0.0
    number = number.removesuffix(" and a half")
    if not number[0].isalpha():
        return float(re.sub(r",(?=\d{3})", "", number).replace(",", ".")) + half
    words = re.split("[ -]", number)
    if words == ["one", "eighty"]:
        return 180
    if "half" in words or "quarter" in number:
        return 0.5 if "half" in words else 0.75 if "three" in words else 0.25
    if "point" in words:
        whole, _, decimals = number.partition("point ")
        digits = (str(NUMBER_WORDS.get(word, 0))[0] for word in re.split("[ -]", decimals))
        return value_of(whole or "0") + float("." + "".join(digits))
    if words == ["a"]:
        return 1 + half
    value = 0
    for word in words:
        value = max(value, 1) * 100 if word == "hundred" else value + NUMBER_WORDS.get(word, 0)
    return value + half


def written_like(value: float, number: str) -> str:
    """Write `value` in words if `number` is in words and that is short, and else in digits."""
    if not number[0].isalpha() or value not in range(1, 100):
        return f"{value:g}"
    tens, ones = divmod(int(value), 10)
    word = _IN_WORDS.get(int(value)) or f"{_IN_WORDS[10 * tens]}-{_IN_WORDS[ones]}"
    return cased_like(word, number)


def spelled(value: float) -> str:
    """Write a number under 1,000 in words that `value_of` reads, and any other in digits."""
    whole, _, decimals = f"{value:.10g}".partition(".")
    if not 0 < value < 1000 or len(decimals) > 2:
        return f"{value:.10g}"
    hundreds, rest = divmod(int(whole), 100)
    words = [f"{_IN_WORDS[hundreds]} hundred"] if hundreds else []
    words += [written_like(rest, "one")] if rest else []
    if decimals == "5" and words:
        return f"{' '.join(words)} and a half"
    if decimals and hundreds:
        return f"{value:.10g}"
    digits = (_IN_WORDS.get(int(digit), "zero") for digit in decimals)
    return " ".join([*(words or ["zero"]), *["point"] * bool(decimals), *digits])
