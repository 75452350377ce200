"""English tokens and direction words: "turn left" has one, and "the room you left" has none."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import category

MASK = "[MASK]"
# Python's \w lacks accents, the vowel signs of Hindi and Telugu, and the joiners between them.
_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x1100)) if category(mark)[0] == "M")
TOKEN = re.compile(rf"\[MASK]|\w[\w{_MARKS}\u200c\u200d]*|[^\w\s]")
LEFT_RIGHT = frozenset({"left", "right"})
SPATIAL = LEFT_RIGHT | {
    *("straight", "toward", "around", "near", "front", "above"),
    *("through", "down", "up", "between", "past"),
}
# A density is the share of an instruction's tokens, averaged over instructions. These are of R2R's
# train split, and a test measures them again.
R2R_DENSITY = {"left-right": 0.048, "spatial": 0.111}


def direction_counts(text: str) -> tuple[int, int, int]:
    """How many tokens are left or right, how many are spatial, and how many there are."""
    tokens = TOKEN.findall(text.lower())
    sides, spatial = (sum(map(words.__contains__, tokens)) for words in (LEFT_RIGHT, SPATIAL))
    return sides, spatial, len(tokens)


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


SIDE = re.compile(r"(left|right)(most|wards?|hand(ed)?|side)?")


# After one of these, "right" is a direction whatever follows.
_STEERING = words_of("""
    turn turns turning turned the a your our its another other slight slightly hard sharp sharply
    first second third last next far farthest furthest immediate quick extreme go going head heading
    veer veering bear take make keep curve curves angle pivot face facing look move step walk
    walking continue proceed then and on to degree degrees diagonally
""")
_RESTING = words_of("""
    stop stops stopping stopped wait waits waiting stand standing pause halt end ending remain be is
    are s located
""")
_PLACING = words_of("""
    there here away before after in infront outside inside by beside next behind above below under
    underneath beneath ahead between where when as
""")
_PERFECT = words_of("have has had ve having")


_LAST_LATIN = "\u036f"  # With its combining accents.
# Common in directions, and rare in other languages.
_ENGLISH = (SPATIAL - {"front"}) | words_of("""
    the and of into your you then there here at with from is it turn walk go stop wait continue
    enter exit leave head take move make keep room door stairs forward meter meters ahead
""")


def looks_english(tokens: Sequence[str]) -> bool:
    return not _ENGLISH.isdisjoint(map(str.lower, tokens)) or MASK in tokens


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
        just_left = before in ("just", "already") and earlier in {"you", *_PERFECT}
        return not (before in _PERFECT or you_left or just_left)
    if before in _RESTING:
        return not after.isalpha() or after in ("and", "then")
    if before in ("walk", "go") and (after, later) in (("up", "to"), ("by", "the")):
        return False
    return before in _STEERING or after not in _PLACING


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
