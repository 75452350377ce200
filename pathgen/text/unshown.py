"""What a text claims that its source cannot show: heights, headings and the compass."""

from typing import Literal

from pathgen.text.claims import Claims
from pathgen.text.lexicon import MOVING, words_of
from pathgen.text.mentions import Mention, Text
from pathgen.text.pairing import Course

Unjudged = Literal["no_heights", "no_headings", "compass"]
REASONS: dict[Unjudged, str] = {
    "no_heights": "the route has no heights",
    "no_headings": "the route has no headings, which would show how it faces when it backs up",
    "compass": "the route does not say where north is",
}
_RISING = words_of("up down ascend descend climb rise")


def unshown(text: Text, claims: Claims, course: Course) -> dict[Mention, Unjudged]:
    """Return the mentions that the route could not bear out even if they were true, and why."""
    found: dict[Mention, Unjudged] = {}
    in_doubt = _first_in_doubt(text, claims, course)
    for mention in text.mentions:
        if mention.kind == "compass":
            found[mention] = "compass"
        elif mention.kind in ("stairs", "distance"):
            if not course.has_heights and _is_height(mention, text.words):
                found[mention] = "no_heights"
        elif mention.token >= in_doubt:
            found[mention] = "no_headings"
    return found


def _is_height(mention: Mention, words: list[str]) -> bool:
    *earlier, before = ["", *words[: mention.token]][-2:]
    return mention.kind == "stairs" or (before in _RISING and earlier != ["back"])


def _first_in_doubt(text: Text, claims: Claims, course: Course) -> int:
    """Return the token from which on the walker may face against its track, and sides are swapped.

    That is where the text first says to back up, or the turn that leads straight into that.
    """
    backs = [one.token for one in text.mentions if one.kind == "back" and one.judged]
    if not backs or course.has_headings:
        return len(text.words)
    for turn in reversed(claims.turns):
        if turn.mentions[-1].token < backs[0]:
            moves = not MOVING.isdisjoint(text.words[turn.mentions[-1].after : backs[0] - 1])
            return backs[0] if moves else turn.mentions[0].token
    return backs[0]


def take_out(claims: Claims, mentions: dict[Mention, Unjudged]) -> None:
    """A turn that is left with no mention may be any turn."""
    for turn in claims.turns:
        turn.mentions = [mention for mention in turn.mentions if mention not in mentions]
    for stretch in claims.stretches:
        stretch.partial |= any(mention in mentions for mention in stretch.distances)
        stretch.distances = [mention for mention in stretch.distances if mention not in mentions]
        stretch.straight = None if stretch.straight in mentions else stretch.straight
