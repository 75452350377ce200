"""The one reader of English: a text's tokens, its clauses, and each thing that it claims."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec

from pathgen.text import lexicon
from pathgen.text.markup import may_have_markup, without_markup
from pathgen.text.words import (
    NUMBER,
    TOKEN,
    cased_like,
    names_a_side,
    opposite,
    places_of,
    value_of,
    written_like,
)

Kind = Literal[
    "side",
    "around",
    "stairs",
    "rotation",
    "clock",
    "angle",
    "distance",
    "straight",
    "back",
    "compass",
]
WAYS = LEFT, RIGHT, UP, DOWN, AROUND = "left", "right", "up", "down", "around"
OPPOSITE = {LEFT: RIGHT, RIGHT: LEFT, UP: DOWN, DOWN: UP}
_KIND_OF_WAY: dict[str, Kind] = {
    LEFT: "side",
    RIGHT: "side",
    UP: "stairs",
    DOWN: "stairs",
    AROUND: "around",
}

# These patterns read lower case, which is much quicker than ignoring case.
# Each group but `number`, `half` and `share` is named for a Kind.
_PHRASE = re.compile(
    rf"(?P<number>{NUMBER})(?: more| further| additional| final)?[ -]?"
    rf"(?:(?P<distance>{lexicon.UNIT.pattern})\b(?P<half> and a half)?"
    r"|(?P<angle>°|deg(?:ree)?s?\b)|(?P<clock>o[\'\u2019 ]?clock\b))"
    r"|\b(?:(?P<rotation>(?:counter|anti)?[ -]?clockwise)"
    r"|(?P<share>half|three[ -]quarters?|quarter|full|complete(?! an?\b))(?=(?: of)?(?: an?)?[ -]"
    r"(?:(?:counter|anti)?[ -]?clockwise |left |right )?(?:turn|circle|rotation|revolution|spin)\b)"
    r"|(?P<around>u[ -]?turn|about[ -](?:face|turn)|reverse (?:your )?(?:direction|course))"
    r"|(?P<straight>without (?:turning|(?:making |taking )?any turns?)|no turns"
    r"|(?:do not|don[\'\u2019]?t|never) turn(?! (?:left|right|in|at|to|a|down|on|off|until))))\b"
)
_PHRASE_KINDS: tuple[Kind, ...] = "distance", "angle", "clock", "rotation", "around", "straight"
# Each such phrase has a word that begins like this, and most texts have none.
_PHRASE_HINT = re.compile(
    rf"\d|{'|'.join(lexicon.NUMBER_WORDS)}|hundred|zero|half|quarter|met[er]|\w*clockwise|uturn"
    r"|(full|complete|without|no|not|t|dont|never|u|about|reverse)$"
)
_word_of = lru_cache(50_000)(str.lower)  # Equal words are one object, and are looked up sooner.
_hints_at_phrase = lru_cache(50_000)(_PHRASE_HINT.match)
# Once a text has named its unit, it may leave it out: "go left for six", "take 10 more".
_BARE_NUMBER = re.compile(
    rf"\b(?:walk|go|take|continue|for|another|final|last|after|and) (?P<number>{NUMBER})"
    r"(?=(?: more)?[.,;](?!\d)| more (?:to|until)\b)"
)
_BARE_ANGLE = re.compile(
    r"\b(?:left|right|(?:counter|anti)?clockwise) (?P<number>\d\d\d?)(?=[.,;](?!\d)| and\b|$)",
    re.MULTILINE,
)
# "Right by" mostly means "just beside", but not before an angle.
_RIGHT_BY = re.compile(rf"\b(right) by (?:\w+ )?{NUMBER}[ -]?(?:°|deg)")
# A list has a clause on each line, but a line that was only wrapped goes on in lower case.
_NEW_LINE = re.compile(r"\n\s*(?=[^\sa-z])")
_GAPS_AND_TOKENS = re.compile(f"({TOKEN.pattern})")
_SIDES_AND_CUES = lexicon.SIDES | lexicon.CUES
_BACKING_OR_COMPASS = lexicon.BACKING | lexicon.COMPASS
_UNITS = [(re.compile(unit), metres) for unit, metres in lexicon.METRES_IN_UNIT.items()]


class Mention(msgspec.Struct, eq=False, gc=False):
    """One thing that a text claims, in the characters `start:end` and the tokens `token:after`."""

    kind: Kind
    start: int
    end: int
    token: int
    after: int
    way: str = ""  # One of WAYS, as it is written.
    judged: bool = True  # False if it speaks of something that no route shows.
    by_network: bool = False  # Whether the network judges it, which knows single words only.
    amount: float = 0.0  # In degrees or metres.
    number: str = ""  # The amount as it is written, in its `unit`.
    unit: float = 1.0
    is_reflex: bool = False  # It is part of a turn such as 270° right, which shows as 90° left.
    is_remaining: bool = False  # It is what is left of a stretch, as in "the door is 4 m ahead".

    @property
    def side(self) -> int:
        """The sign of the turn that the route should show: -1 for left, 1 for right, and else 0."""
        sign = (self.way == RIGHT) - (self.way == LEFT)
        return -sign if self.is_reflex else sign


class Clause(msgspec.Struct, gc=False):
    """The tokens `first:end`, and their mentions. The tokens `lead:first` join it to the clause
    before, as ", and then" does. It `opens_sentence` if a full stop or the like precedes those."""

    lead: int
    first: int
    end: int
    opens_sentence: bool
    mentions: list[Mention]


class Text(NamedTuple):
    """A text that has been read. `words` are its tokens in lower case, and `starts` and `ends`
    say where each lies in the `string`.

    `directions` are the mentions that are one word with a way, such as "left" or "upstairs". The
    network reads `blind`, which is `words` with those ways hidden.
    """

    string: str
    words: list[str]
    starts: list[int]
    ends: list[int]
    blind: list[str]
    directions: list[Mention]
    mentions: list[Mention]
    clauses: list[Clause]


def read_text(string: str) -> Text:
    """Find the mentions and the clauses of a text, each in order. Its markup counts for nothing."""
    if not may_have_markup(string):
        return _read_plain(string)
    plain = without_markup(string)
    text = _read_plain(plain.string)
    for mention in text.mentions:
        mention.start, mention.end = plain.span(mention.start, mention.end)
    starts = [plain.starts[at] for at in text.starts]
    ends = [plain.ends[at - 1] for at in text.ends]
    return text._replace(string=string, starts=starts, ends=ends)


def _read_plain(string: str) -> Text:
    pieces = _GAPS_AND_TOKENS.split(string)
    edges = list(accumulate(map(len, pieces)))
    words, starts, ends = list(map(_word_of, pieces[1::2])), edges[:-1:2], edges[1::2]
    directions = list(_directions(words, starts, ends))
    blind = words.copy()
    for mention in directions:
        blind[mention.token] = _blinded(words[mention.token], mention.way)
    mentions = directions.copy()
    if any(map(_hints_at_phrase, words)):
        mentions += _phrases(string, starts, words, {mention.token for mention in directions})
        mentions += list(_implied_by_numbers(string, starts, mentions))
    if not _BACKING_OR_COMPASS.isdisjoint(words):
        mentions += _backing_and_compass(words, starts, ends)
    if len(mentions) > len(directions):
        mentions.sort(key=lambda mention: mention.start)
    clauses = list(_clauses(string, starts, words, mentions))
    return Text(string, words, starts, ends, blind, directions, mentions, clauses)


def side_of(degrees: float) -> str:
    return LEFT if degrees < 0 else RIGHT


def corrected(said: str, mention: Mention, amount: float = 0.0) -> str | None:
    """Return a mention's words, as they were `said`, for the other side or for this `amount`.

    That is in degrees, hours or the mention's unit. It is None if the words would change in form.
    """
    if mention.kind == "side":
        return opposite(said)
    if mention.kind == "rotation":
        return cased_like("counterclockwise" if mention.way == RIGHT else "clockwise", said)
    unit = said[len(mention.number) :]
    if not mention.number or amount <= 0 or "half" in said.lower() or "quarter" in said.lower():
        return None
    if mention.kind == "distance" and len(unit) > 4 and unit[0] == " ":  # Not "km" or "4-meter".
        unit = re.sub("(?i)feet$", "foot", unit).rstrip("sS")
        unit = unit if amount == 1 else re.sub("(?i)foots$", "feet", unit + "s")
    return written_like(float(amount), mention.number) + unit


# Clauses


def _clauses(
    string: str, starts: list[int], words: list[str], mentions: list[Mention]
) -> Iterator[Clause]:
    """Cut at punctuation, "and", "then" and the lines of a list, but never inside a mention."""
    breaks = set(places_of(lexicon.BREAKS, words))
    for mention in mentions:
        if not mention.by_network:
            breaks.difference_update(range(mention.token, mention.after))
        if mention.number and words[mention.token - 1] == ":":  # As in "Distance: 4 m".
            breaks.discard(mention.token - 1)
    ends = {*breaks, len(words)}
    if "\n" in string:
        lines = {found.end() for found in _NEW_LINE.finditer(string)}
        ends.update(at for at, start in enumerate(starts) if start in lines)

    first, waiting = 0, mentions[::-1]
    for end in sorted(ends):
        if first < end:
            lead = first
            while lead and words[lead - 1] in lexicon.JOINS:
                lead -= 1
            opens_sentence = not lead or words[lead - 1] in lexicon.ENDS
            inside = []
            while waiting and waiting[-1].token < end:
                inside.append(waiting.pop())
            yield Clause(lead, first, end, opens_sentence, inside)
        first = end + 1 if end in breaks else end


# Single words: left and right, turning around, and up and down stairs


def _directions(words: list[str], starts: list[int], ends: list[int]) -> Iterator[Mention]:
    for at in places_of(_SIDES_AND_CUES, words):
        way = _way_of(words, at)
        if way and not _is_someone_elses(words, at):
            kind = _KIND_OF_WAY[way]
            is_aside = is_denied(words, at) or (kind == "side" and _is_beside_a_thing(words, at))
            yield Mention(
                kind, starts[at], ends[at], at, at + 1, way, not is_aside, by_network=True
            )


def _way_of(words: list[str], at: int) -> str | None:
    """Return the way that a side word or a cue says, or None if it is no direction here."""
    word, after = words[at], words[at + 1 : at + 4]
    if word not in lexicon.CUES:
        if after[:1] in (["angle"], ["angles"]) or not names_a_side(words, at):
            return None
        return LEFT if word.startswith(LEFT) else RIGHT
    if word.startswith("climb"):
        # In "climb down the stairs", it is "down" that says the way.
        climbs = any(map(lexicon.STAIRS.fullmatch, after)) and {UP, DOWN, "to"}.isdisjoint(after)
        return UP if climbs else None
    if word in (AROUND, "180"):
        return AROUND if _turns_around(words, at) else None
    if _takes_stairs(words, at):
        return UP if word.startswith(("up", "asc")) else DOWN
    return None


@cache
def _blinded(word: str, way: str) -> str:
    """Return the word that the network sees, which is the same for a way and its opposite."""
    if way in (LEFT, RIGHT):
        return word.replace(way, "<side>")
    if way == AROUND:
        return "<around>"
    return (
        "<slope>scend" if word.startswith("climb") else re.sub("^(up|down|a|de)", "<slope>", word)
    )


def _turns_around(words: list[str], at: int) -> bool:
    fillers = "all", "the", "way", "back", "completely", "yourself"
    before = (word for word in reversed(words[max(at - 4, 0) : at]) if word not in fillers)
    after = words[at + 1] if at + 1 < len(words) else "."
    if after.isdigit() and after != "180":  # "Turn around 45 degrees" is about that many.
        return False
    return next(before, "") in lexicon.TURNING and after not in ("the", "a", "it", "that", "this")


def _takes_stairs(words: list[str], at: int) -> bool:
    before, after = words[max(at - 3, 0) : at], words[at + 1 : at + 8]
    if before and before[-1] in lexicon.DESCRIBING:
        return False
    if words[at] not in (UP, DOWN):
        return True
    for place, word in enumerate(after):
        if lexicon.STAIRS.fullmatch(word):
            # "Up to the stairs" stops at their foot, and "up to the third step" does not.
            return after[0] != "to" or (word == "step" and place > 2)
        if word in lexicon.NOT_THE_STAIRS or not word.isalnum() or (word == "to" and place):
            break
    # "Take the stairs down."
    return before[:1] in (["take"], ["follow"]) and bool(lexicon.STAIRS.fullmatch(before[-1]))


def _is_someone_elses(words: list[str], at: int) -> bool:
    """As in "a man going upstairs" and "the woman who turns left"."""
    before = words[max(at - 7, 0) : at + 1]
    if lexicon.PEOPLE.isdisjoint(before):
        return False
    person = max(place for place, word in enumerate(before) if word in lexicon.PEOPLE)
    doing = before[person + 1 :]
    if not all(map(str.isalpha, doing)) or not {"and", "then", "you", "your"}.isdisjoint(doing):
        return False
    verb = next((word for word in doing if word not in ("is", "are", "was", "that")), "")
    return verb.endswith(("ing", "s"))


def _is_beside_a_thing(words: list[str], at: int) -> bool:
    """As in "left of the couch", "the right-hand side of the bed" and "the lamp on your left"."""
    after = words[at + 1 : at + 5]
    if "of" in after and lexicon.PART_OF.issuperset(after[: after.index("of")]):
        return True
    if at < 3:
        return False
    thing, link, article = words[at - 3 : at]
    is_placed = link in ("on", "to") and article in ("the", "your")
    return is_placed and not lexicon.IN_THE_GRAPH.fullmatch(thing)


def is_denied(words: list[str], at: int) -> bool:
    """As in "do not turn left"."""
    before = words[max(at - 5, 0) : at]
    if lexicon.DENYING.isdisjoint(before):
        return False
    for word in reversed(before):
        if word in lexicon.DENYING or not word.isalpha() or word in lexicon.ENDING_A_DENIAL:
            return word in lexicon.DENYING
    return False


def _backing_and_compass(words: list[str], starts: list[int], ends: list[int]) -> Iterator[Mention]:
    for at, word in enumerate(words):
        if word not in _BACKING_OR_COMPASS:
            continue
        before, after = words[at - 1] if at else ".", [*words[at + 1 : at + 4], "."]
        if word in lexicon.COMPASS:
            is_name = before == "the" and after[0].isalpha()  # As in "the north wing".
            if not is_name or after[0] in lexicon.FUNCTION_WORDS | {"for"}:
                yield Mention("compass", starts[at], ends[at], at, at + 1, judged=False)
        elif _is_someone_elses(words, at):
            continue
        elif _backs_up(before, word, after) or _moves_back(words, at):
            yield Mention("back", starts[at], ends[at], at, at + 1, judged=not is_denied(words, at))


def _moves_back(words: list[str], at: int) -> bool:
    """As in "step back 2 m", unlike "turn around and move back 2 m"."""
    earlier, after = words[max(at - 8, 0) : at], "".join(words[at + 1 : at + 2])
    has_length = after.isdigit() or after in lexicon.NUMBER_WORDS or after == "half"
    is_ordered = not {"move", "step", "drive", "roll"}.isdisjoint(earlier[-1:])
    return has_length and is_ordered and {AROUND, "180", "u"}.isdisjoint(earlier)


def _backs_up(before: str, word: str, after: list[str]) -> bool:
    """As in "back out of the dock", unlike "go back up the stairs" and "reverse course"."""
    if word.startswith("backward"):
        is_length = lexicon.UNIT.fullmatch(before) and not before.startswith("step")
        return before in lexicon.MOVING or before == "slowly" or bool(is_length)
    is_verb = not before.isalpha() or before in lexicon.BEFORE_A_COMMAND
    if word.endswith("ing"):  # As in "start by backing up".
        is_verb = is_verb or before in ("by", "before", "after")
    if word.startswith("revers"):
        return (is_verb or before == "in") and {"direction", "course"}.isdisjoint(after[:2])
    takes_stairs = any(map(lexicon.STAIRS.fullmatch, after)) and "the" in after
    return is_verb and after[0] in ("up", "out", "into", "away") and not takes_stairs


# Phrases: distances, angles, U-turns and the like


def _lowered(string: str) -> str:
    """Return it with every character in its place. Only "İ" would become two."""
    return string.replace("İ", "i").lower()


def _phrases(
    string: str, starts: list[int], words: list[str], taken: set[int]
) -> Iterator[Mention]:
    """`starts` has each token's first character. The `taken` tokens are mentions already."""
    for found in _PHRASE.finditer(_lowered(string)):
        start, end = found.end() - len(found[0].lstrip(" -")), found.end()
        token = min(bisect_left(starts, start), len(starts) - 1)
        if token in taken or _is_someone_elses(words, token):
            continue
        kind: Kind = "angle" if found["share"] else next(filter(found.group, _PHRASE_KINDS))
        mention = Mention(kind, start, end, token, bisect_left(starts, end))
        mention.number = string[slice(*found.span("number"))]
        mention.judged = kind == "straight" or not is_denied(words, token)
        if kind == "distance":
            mention.unit = next(metres for unit, metres in _UNITS if unit.fullmatch(found[kind]))
            mention.amount = (value_of(mention.number) + 0.5 * bool(found["half"])) * mention.unit
        elif found["share"]:
            mention.amount = lexicon.SHARES_OF_A_TURN[words[token]]
        elif kind == "angle":
            mention.amount = value_of(mention.number)
        elif kind == "clock":
            hours = (value_of(mention.number) + 6) % 12 - 6
            mention.amount = 30 * abs(hours)
            mention.way = "" if hours in (0, -6) else side_of(hours)
        elif kind == "rotation":
            mention.way = RIGHT if found[0].strip(" -") == "clockwise" else LEFT
        elif kind == "around":
            mention.way = AROUND
        yield mention


def _implied_by_numbers(string: str, starts: list[int], stated: list[Mention]) -> Iterator[Mention]:
    """Yield the mentions that only the text's quantities show to be such."""
    if not any(mention.number for mention in stated):
        return
    lowered = _lowered(string)
    for found in _RIGHT_BY.finditer(lowered):
        if all(mention.start != found.start() for mention in stated):
            token = bisect_left(starts, found.start())
            yield Mention("side", *found.span(1), token, token + 1, RIGHT)
    for found in _BARE_ANGLE.finditer(lowered):
        token, number = bisect_left(starts, found.start("number")), found["number"]
        if all(mention.token != token for mention in stated):
            span = found.span("number")
            yield Mention("angle", *span, token, token + 1, amount=float(number), number=number)
    distances = [mention for mention in stated if mention.kind == "distance"]
    for found in _BARE_NUMBER.finditer(lowered):
        start, end = found.span("number")
        if units := [distance.unit for distance in distances if distance.start < start]:
            tokens = bisect_left(starts, start), bisect_left(starts, end)
            mention = Mention("distance", start, end, *tokens)
            mention.number, mention.unit = string[start:end], units[-1]
            mention.amount = value_of(mention.number) * mention.unit
            yield mention
