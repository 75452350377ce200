"""Numbers in English text, in digits or in words: reading one, and writing another like it."""

import re

from pathgen.text.lexicon import NUMBER_WORDS

_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_BELOW_100 = rf"(?:{_WORD})(?:(?<=ty)[ -](?:one|two|three|four|five|six|seven|eight|nine))?"
NUMBER = (
    r"(?<![\w.,])(?:\d{1,3}(?:,\d{3})+|\d{1,6}(?:[.,]\d{1,3})?|half an?"
    rf"|(?:a|{_WORD})[ -]hundred(?:[ -](?:and[ -])?{_BELOW_100})?|one[ -]eighty|{_BELOW_100})"
    r"(?: and a half)?"
)
_IN_WORDS = {value: word for word, value in NUMBER_WORDS.items()}


def value_of(number: str) -> float:
    """Return the value of a match of NUMBER."""
    number = number.lower()
    half, number = 0.5 * ("half" in number), number.removesuffix(" and a half")
    if number[0].isdigit():
        return float(re.sub(r",(?=\d{3})", "", number).replace(",", ".")) + half
    words = re.split("[ -]", number)
    if words == ["one", "eighty"]:
        return 180
    value = 0
    for word in words:
        value = max(value, 1) * 100 if word == "hundred" else value + NUMBER_WORDS.get(word, 0)
    return value + half


def written_like(value: float, number: str) -> str:
    """Write `value` in words if `number` is in words and that is short, and else in digits."""
    if number[0].isdigit() or value not in range(1, 100):
        return f"{value:g}"
    tens, ones = divmod(int(value), 10)
    word = _IN_WORDS.get(int(value)) or f"{_IN_WORDS[10 * tens]}-{_IN_WORDS[ones]}"
    return word.upper() if number.isupper() else word.capitalize() if number[0].isupper() else word
