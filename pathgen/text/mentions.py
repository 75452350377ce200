"""What a text claims of its route, in order: its turns, and the stretches between them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from pathgen.text import lexicon
from pathgen.text.directions import (
    AROUND,
    DOWN,
    LEFT,
    RIGHT,
    UP,
    Text,
    is_denied,
    is_someone_elses,
)
from pathgen.text.numbers import NUMBER, value_of

Kind = Literal["side", "around", "stairs", "rotation", "clock", "angle", "distance", "straight"]

_UNIT = "|".join(lexicon.METRES_IN_UNIT)
_ANY_UNIT = re.compile(_UNIT, re.IGNORECASE)
_CLAIM = re.compile(
    rf"(?P<number>{NUMBER})(?: more| further| additional| final)?\**[ -]?"
    rf"(?:(?P<distance>{_UNIT})\b(?P<half> and a half)?"
    r"|(?P<angle>°|deg(?:ree)?s?\b)|(?P<clock>o[\'\u2019 ]?clock\b))"
    r"|\b(?:(?P<rotation>(?:counter|anti)?[ -]?clockwise)"
    r"|(?P<around>u[ -]?turn|about[ -](?:face|turn)|reverse (?:your )?(?:direction|course))"
    r"|(?P<straight>without (?:turning|(?:making |taking )?any turns?)|no turns"
    r"|(?:do not|don[\'\u2019]?t|never) turn(?! (?:left|right|in|at|to|a|down|on|off|until))))\b",
    re.IGNORECASE,
)
# Most texts have none of those, and this finds that out quickly.
_HINT = re.compile(
    r"\d|met[er]|feet|foot|yard|step|pace|stride|deg|clock"
    r"|without|no turn|t turn|never|u.?turn|about.(face|turn)|reverse"
)
# Once a text has named its unit, it may leave it out: "go left for six", "take 10 more".
_BARE_NUMBER = re.compile(
    rf"\b(?:walk|go|take|continue|for|another|final|last|after|and) (?P<number>{NUMBER})"
    r"(?=(?: more)?[.,;](?!\d)| more (?:to|until)\b)",
    re.IGNORECASE,
)
# "Right by" mostly means "just beside", but not before an angle.
_RIGHT_BY = re.compile(rf"\b(right) by (?:\w+ )?{NUMBER}[ -]?(?:°|deg)", re.IGNORECASE)
_NEW_LINE = re.compile(r"\n\s*(?=[^\sa-z])")
_KINDS: tuple[Kind, ...] = "distance", "angle", "clock", "rotation", "around", "straight"
_BOUNDARIES = lexicon.ENDS | lexicon.JOINS | {":", "\u2014", "\u2192", ">", "|"}
_UNITS = [(re.compile(pattern, re.I), metres) for pattern, metres in lexicon.METRES_IN_UNIT.items()]


@dataclass(eq=False, slots=True)
class Mention:
    """One thing that a text claims, in `text[start:end]`, from token number `token` on.

    A `side` of -1 is left and 1 is right. `amount` is in degrees or metres, and is written as
    `number` times `unit`. One that is not `judged` speaks of something that no route shows.
    """

    kind: Kind
    start: int
    end: int
    token: int
    way: str = ""
    judged: bool = True
    side: int = 0
    amount: float = 0.0
    number: str = ""
    unit: float = 1.0
    after: int = 0  # The token after its last. It is 0 for a word that the network reads.
    is_remaining: bool = False


@dataclass
class TurnClaim:
    """The mentions that tell of one turn. One that is `another` cannot repeat the one before."""

    mentions: list[Mention]
    slight: bool = False
    another: bool = False


@dataclass
class StretchClaim:
    """What is said between two turns. It is `partial` if it tells of a move that has no length."""

    distances: list[Mention] = field(default_factory=list)
    straight: Mention | None = None
    partial: bool = False


@dataclass
class Claims:
    """There is a stretch before each turn, and one after the last."""

    mentions: list[Mention]
    turns: list[TurnClaim]
    stretches: list[StretchClaim]

    @property
    def states_numbers(self) -> bool:
        """Whether it was written from measurements, and not by eye."""
        stated = [own for own in self.mentions if own.judged and own.number]
        return len(stated) > 1 or any(own.kind == "distance" and own.unit == 1 for own in stated)


def claims_of(text: Text) -> Claims:
    words = text.words
    mentions = [*_directions(text), *_quantities(text)]
    mentions = sorted([*mentions, *_implied(text, mentions)], key=lambda own: own.start)
    claims = Claims(mentions, [], [StretchClaim()])
    if not mentions:
        return claims
    waiting = iter(mentions)
    mention = next(waiting, None)
    clauses = []
    for first, end in _clauses(text, mentions):
        inside = []
        while mention and mention.token < end:
            inside.append(mention)
            mention = next(waiting, None)
        clauses.append((first, end, inside))
        # "Before turning right, go 5 meters" is done in the other order.
        if len(clauses) > 1 and words[clauses[-2][0]] == "before" and words[first - 1] == ",":
            clauses[-2:] = clauses[-1], clauses[-2]
    for clause in clauses:
        _add_clause(claims, words, *clause)
    for turn in claims.turns:
        if any(own.kind == "angle" and own.amount > 200 for own in turn.mentions):
            _take_the_short_way(turn)
    for stretch in claims.stretches:
        # "The door is 5 m ahead. Walk those 5 m" tells of one stretch twice.
        if len(stretch.distances) > 1:
            for own in (own for own in stretch.distances if own.is_remaining):
                own.judged, stretch.partial = False, True
            stretch.distances = [own for own in stretch.distances if own.judged]
    return claims


def _take_the_short_way(turn: TurnClaim) -> None:
    """A route shows 270° to the right as 90° to the left."""
    for mention in turn.mentions:
        mention.side, mention.after = -mention.side, mention.after or mention.token + 1
        mention.amount = mention.amount and 360 - mention.amount


def _directions(text: Text) -> Iterator[Mention]:
    for token, way, judged in text.directions:
        kind: Kind = "stairs" if way in (UP, DOWN) else "around" if way == AROUND else "side"
        side = {LEFT: -1, RIGHT: 1}.get(way, 0)
        yield Mention(kind, *text.tokens[token].span(), token, way, judged, side)


def _quantities(text: Text) -> Iterator[Mention]:
    whole = text.tokens[0].string[: text.tokens[-1].end()] if text.tokens else ""
    if not _HINT.search(whole.lower()):
        return
    starts, taken = [token.start() for token in text.tokens], {own.token for own in text.directions}
    for found in _CLAIM.finditer(whole):
        start = found.end() - len(found[0].lstrip(" -"))
        token = min(bisect_left(starts, start), len(starts) - 1)
        if token in taken or is_someone_elses(text.words, token):
            continue
        kind = next(kind for kind in _KINDS if found[kind])
        mention = Mention(kind, start, found.end(), token, number=found["number"] or "")
        mention.after = bisect_left(starts, found.end())
        mention.judged = kind == "straight" or not is_denied(text.words, token)
        if kind == "distance":
            mention.unit = next(size for unit, size in _UNITS if unit.fullmatch(found[kind]))
            mention.amount = (value_of(mention.number) + 0.5 * bool(found["half"])) * mention.unit
        elif kind == "angle":
            mention.amount = value_of(mention.number)
            mention.judged &= mention.amount <= 200 or 220 <= mention.amount <= 320
        elif kind == "clock":
            hours = (value_of(mention.number) + 6) % 12 - 6
            mention.amount, mention.side = 30 * abs(hours), (hours > 0) - (-6 < hours < 0)
        elif kind == "rotation":
            mention.side = 1 if found[0].lower().strip(" -") == "clockwise" else -1
        mention.way = AROUND if kind == "around" else {-1: LEFT, 1: RIGHT}.get(mention.side, "")
        yield mention


def _implied(text: Text, stated: list[Mention]) -> Iterator[Mention]:
    """Yield the mentions that only the text's quantities show to be such."""
    if not any(own.number for own in stated):
        return
    whole, starts = text.tokens[0].string, [token.start() for token in text.tokens]
    for found in _RIGHT_BY.finditer(whole):
        if all(own.start != found.start() for own in stated):
            token = bisect_left(starts, found.start())
            yield Mention("side", *found.span(1), token, RIGHT, side=1, after=token + 1)
    for found in _BARE_NUMBER.finditer(whole):
        start, end = found.span("number")
        if units := [own.unit for own in stated if own.kind == "distance" and own.start < start]:
            mention = Mention("distance", start, end, bisect_left(starts, start), unit=units[-1])
            mention.number, mention.after = found["number"], bisect_left(starts, end)
            mention.amount = value_of(mention.number) * mention.unit
            yield mention


def _clauses(text: Text, mentions: list[Mention]) -> Iterator[tuple[int, int]]:
    """Yield the first token of each clause, and the one after its last."""
    within = {at for own in mentions for at in range(own.token, own.after)}
    within |= {own.token - 1 for own in mentions if own.number and text.words[own.token - 1] == ":"}
    words, whole, first = text.words, text.tokens[0].string, 0
    # A list has a clause on each line, but a line that was only wrapped goes on in lower case.
    lines = {found.end() for found in _NEW_LINE.finditer(whole)}
    for at, word in enumerate(words):
        if lines and first < at and text.tokens[at].start() in lines:
            yield first, at
            first = at
        if word in _BOUNDARIES and at not in within:
            if first < at:
                yield first, at
            first = at + 1
    yield first, len(words)


def _add_clause(
    claims: Claims, words: list[str], first: int, end: int, mentions: list[Mention]
) -> None:
    clause = words[first:end]
    if not mentions:
        claims.stretches[-1].partial |= _moves(clause)
        return
    steers = not lexicon.STEERING_VERBS.isdisjoint(clause)
    turning: list[Mention] = []
    walked: list[Mention] = []
    # "90° to its left" is a turn, whatever its verb.
    angled = {
        own
        for angle, side in pairwise(mentions)
        if (angle.kind, side.kind) == ("angle", "side")
        and lexicon.BEFORE_A_SIDE.issuperset(words[angle.after : side.token])
        and not {"is", "at", "s", "lies"} & {*words[first : angle.token]}
        for own in (angle, side)
    }
    for mention in mentions:
        before = words[first : mention.token]
        if mention.kind == "distance":
            after = words[mention.after : end]
            if walked and _restates(mention, walked[-1], words):
                mention.judged = False
            elif not _is_walked(mention, before, after):
                mention.is_remaining = _remains(before, after)
                mention.judged &= mention.is_remaining and mention.unit != lexicon.STEP_METRES
            walked += [mention] * mention.judged
        elif mention.kind == "straight":
            claims.stretches[-1].straight = mention
        elif mention.kind == "side":
            if mention in angled or _is_turn(before, words[mention.token + 1 : end]):
                mention.judged = not is_denied(words, mention.token)
                turning += [mention] * mention.judged
        elif mention.kind != "stairs":
            # "The lamp at 3 o'clock" and "a 45 degree wall" steer nobody.
            if "counting" in before:
                mention.judged = False
            is_aside = len(clause) <= 5 and mention.kind != "clock"
            mention.judged &= (
                steers or is_aside or "you" in clause[:1] or bool(turning) or mention in angled
            )
            turning += [mention] * mention.judged

    # "Turn left after 5 meters" walks first, and "walk 5 meters to the left" turns first.
    def walks_first(mention: Mention) -> bool:
        if turning and {"after", "past"} & {*words[mention.after : turning[0].token]}:
            return False
        if not turning or {"after", "in"} & {*words[max(first, mention.token - 4) : mention.token]}:
            return True
        between = words[mention.token : turning[0].token]
        return not lexicon.STEERING_VERBS.isdisjoint(between)

    early = [own for own in walked if walks_first(own)]
    claims.stretches[-1].distances += early
    opening = words[first : turning[0].token] if turning else clause
    if not walked and (not turning or {"until", "before", "after", "past"} & {*opening}):
        is_plain = all(own.kind == "straight" for own in mentions)
        claims.stretches[-1].partial |= _moves(opening) and not is_plain
    _add_turns(claims, clause, turning, is_aside=not steers)
    claims.stretches[-1].distances += [own for own in walked if own not in early]
    if walked and {"past", "beyond"} & {*words[walked[-1].after : walked[-1].after + 1]}:
        claims.stretches[-1].partial = True
    if turning and not walked:  # "Head left down the hall" goes somewhere too.
        claims.stretches[-1].partial |= _moves(opening) and len(clause) - len(opening) > 2


def _add_turns(claims: Claims, clause: list[str], mentions: list[Mention], is_aside: bool) -> None:
    """Mentions of different kinds tell of one turn, as in "turn left, about 90 degrees"."""
    last = claims.stretches[-1]
    goes_on = is_aside and bool(claims.turns) and not (last.distances or last.partial)
    for mention in mentions:
        if goes_on and all(own.kind != mention.kind for own in claims.turns[-1].mentions):
            claims.turns[-1].mentions.append(mention)
            continue
        another = not lexicon.AGAIN.isdisjoint(clause) and "to" not in clause
        claims.turns.append(TurnClaim([mention], not lexicon.SLIGHT.isdisjoint(clause), another))
        claims.stretches.append(StretchClaim())
        goes_on = True


def _moves(clause: list[str]) -> bool:
    if not clause or lexicon.MOVING.isdisjoint(clause) or clause[0] in ("stop", "wait", "facing"):
        return False
    return not (len(clause) == 2 and clause[1].isdigit())  # As in "Step 2:".


def _is_turn(before: list[str], after: list[str]) -> bool:
    """Whether a side tells one to turn, unlike "the door on your left" and "the left wall"."""
    if "turn" in after[:3] and after[0] in ("turn", "-", "hand"):
        return True
    if before[-2:] == ["take", "the"] and not lexicon.PLACES.isdisjoint(after[:3]):
        return "of" not in after[:3]
    if after[:1] in (["-"], ["hand"], ["side"], ["of"]) or after[:2] == ["to", "go"]:
        return False
    if (
        after[:1] in (["until"], ["before"], [])
        and {"only", "just", "have", "are"} & {*before}
        and lexicon.STEERING_VERBS.isdisjoint(before)
    ):
        return False
    for word in reversed(before):
        if word in lexicon.STEERING_VERBS or _ANY_UNIT.fullmatch(word):
            return not (before[-1] == "the" and after and after[0] in lexicon.PLACES)
        if not (word in lexicon.BEFORE_A_SIDE or word in lexicon.NUMBER_WORDS or word.isdigit()):
            return False
    # "Then left" is a turn, but "to your left is a sofa" is not.
    return not {"to", "toward", "towards"} & {*before}


def _restates(mention: Mention, earlier: Mention, words: list[str]) -> bool:
    """As the feet do in "10 meters (about 33 feet)"."""
    between = words[earlier.after : mention.token]
    return mention.unit != earlier.unit and len(between) < 5 and bool({"(", "or", "/"} & {*between})


def _remains(before: list[str], after: list[str]) -> bool:
    """Whether a length is what is left of its stretch, as in "the door is 4 m ahead"."""
    if not after or "until" in before:
        return False
    lies = after[0] in lexicon.LYING or after[:2] in (["from", "that"], ["from", "there"])
    return after[0] in lexicon.REMAINING or (lies and bool({"is", "s", "lies"} & {*before[-3:]}))


def _is_walked(mention: Mention, before: list[str], after: list[str]) -> bool:
    if after[:1] in (["walk"], ["stretch"], ["leg"]) or "travel" in after[1:3]:
        return True
    if before[-2:] in (["the", "last"], ["the", "final"]):
        return before[-3:-2] in (["for"], ["cover"], ["walk"], ["go"])
    if (
        after
        and after[0] in lexicon.NOT_WALKED
        and not (after[0] in ("before", "of") and _moves(before))
    ):
        return False
    if mention.unit == lexicon.STEP_METRES and not (
        {"up", "down", "climb", "ascend", "descend", "stairs", "flight", "the", "those", "these"}
    ).isdisjoint([*before, *after[:1]]):
        return False  # Those are the steps of a staircase.
    if (
        ({"within", "total", "every"} & {*before[-3:]})
        or before[-2:] == ["the", "first"]
        or "total" in after[:4]
    ):
        return False
    if {"after", "in", "for", "another"} & {*before[-3:]}:
        return True
    if {"stop", "wait", "stand", "is", "s", "see"} & {*before}:
        return False
    is_bare = len(before) <= 2 and not {"a", "the"} & {*before}
    return (
        is_bare or _moves(before) or "take" in before or not lexicon.LEFT_RIGHT.isdisjoint(before)
    )
