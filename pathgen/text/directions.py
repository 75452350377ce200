"""The direction words of a text: left, right, turning around, and up and down stairs."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pathgen.text.lexicon import (
    CUES,
    DENYING,
    DESCRIBING,
    IN_THE_GRAPH,
    NOT_THE_STAIRS,
    PART_OF,
    PEOPLE,
    STAIRS,
    TURNING,
)
from pathgen.text.words import TOKEN, sides_in

WAYS = LEFT, RIGHT, UP, DOWN, AROUND = "left", "right", "up", "down", "around"
OPPOSITE = {LEFT: RIGHT, RIGHT: LEFT, UP: DOWN, DOWN: UP}


class Direction(NamedTuple):
    """Token number `token` says this `way`. Unless it is `judged`, no graph can show it wrong."""

    token: int
    way: str
    judged: bool


class Text(NamedTuple):
    """`words` are the tokens in lower case. `blind` hides the way of each direction word too."""

    tokens: list[re.Match[str]]
    words: list[str]
    blind: list[str]
    directions: list[Direction]


def tokens_in(text: str) -> Iterator[re.Match[str]]:
    """Markdown's marks of emphasis are left out."""
    found = TOKEN.finditer(text)
    return (own for own in found if own[0] not in "*`") if "*" in text or "`" in text else found


def read_directions(text: str, most_tokens: int | None = None) -> Text:
    tokens = list(islice(tokens_in(text), most_tokens))
    words = [token[0].lower() for token in tokens]
    blind, found = words.copy(), []
    for at in sides_in(words):
        if is_someone_elses(words, at) or words[at + 1 : at + 2] in (["angle"], ["angles"]):
            continue
        way = LEFT if words[at].startswith(LEFT) else RIGHT
        blind[at] = words[at].replace(way, "<side>")
        found.append(
            Direction(at, way, not (_is_beside_a_thing(words, at) or is_denied(words, at)))
        )
    for at in (at for at, word in enumerate(words) if word in CUES):
        if is_someone_elses(words, at):
            continue
        if words[at].startswith("climb"):
            after = words[at + 1 : at + 4]
            if any(map(STAIRS.fullmatch, after)) and {UP, DOWN, "to"}.isdisjoint(after):
                blind[at] = "<slope>scend"
                found.append(Direction(at, UP, not is_denied(words, at)))
        elif words[at] in (AROUND, "180"):
            if _turns_around(words, at):
                blind[at] = "<around>"
                found.append(Direction(at, AROUND, not is_denied(words, at)))
        elif _takes_stairs(words, at):
            way = UP if words[at].startswith(("up", "asc")) else DOWN
            blind[at] = re.sub(r"^(up|down|a|de)", "<slope>", words[at])
            found.append(Direction(at, way, not is_denied(words, at)))
    return Text(tokens, words, blind, sorted(found))


def is_someone_elses(words: list[str], at: int) -> bool:
    """As in "a man going upstairs" and "the woman who turns left"."""
    before = words[max(at - 7, 0) : at + 1]
    if PEOPLE.isdisjoint(before):
        return False
    after = before[max(place for place, word in enumerate(before) if word in PEOPLE) + 1 :]
    if not all(map(str.isalpha, after)) or not {"and", "then", "you", "your"}.isdisjoint(after):
        return False
    verb = next((word for word in after if word not in ("is", "are", "was", "that")), "")
    return verb.endswith(("ing", "s"))


def _is_beside_a_thing(words: list[str], at: int) -> bool:
    """As in "left of the couch", "the right-hand side of the bed" and "the lamp on your left"."""
    thing, link, article = ["", "", "", *words[max(at - 3, 0) : at]][-3:]
    if thing and link in ("on", "to") and article in ("the", "your"):
        return not IN_THE_GRAPH.fullmatch(thing) or _is_of(words, at)
    return _is_of(words, at)


def _is_of(words: list[str], at: int) -> bool:
    return next((word for word in words[at + 1 : at + 5] if word not in PART_OF), "") == "of"


def is_denied(words: list[str], at: int) -> bool:
    """As in "do not turn left"."""
    for word in reversed(words[max(at - 5, 0) : at]):
        if word in DENYING or not word.isalpha() or word in ("and", "then", "but"):
            return word in DENYING
    return False


def _turns_around(words: list[str], at: int) -> bool:
    before = (
        word
        for word in reversed(words[max(at - 4, 0) : at])
        if word not in ("all", "the", "way", "back", "completely", "yourself")
    )
    after = words[at + 1] if at + 1 < len(words) else "."
    if after.isdigit() and after != "180":  # "Turn around 45 degrees" is about that many.
        return False
    return next(before, "") in TURNING and after not in ("the", "a", "it", "that", "this")


def _takes_stairs(words: list[str], at: int) -> bool:
    before, after = words[max(at - 3, 0) : at], words[at + 1 : at + 8]
    if before[-1:] and before[-1] in DESCRIBING:
        return False
    if words[at] not in (UP, DOWN):
        return True
    for place, word in enumerate(after):
        if STAIRS.fullmatch(word):
            # "Up to the stairs" stops at their foot, and "up to the third step" does not.
            return after[0] != "to" or (word == "step" and place > 2)
        if word in NOT_THE_STAIRS or not word.isalnum() or (word == "to" and place):
            break
    # "Take the stairs down."
    return before[:1] in (["take"], ["follow"]) and bool(STAIRS.fullmatch(before[-1]))
