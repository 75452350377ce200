"""A natural template's keys, and the one table of phrases that serves speaking and parsing.

docs/natural.md explains each key.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Annotated, Any, Literal, NamedTuple
from unicodedata import normalize

import msgspec

from pathgen.styles.natural.claims import GAITS, OBJECT, PLAIN_TURN, SEVERAL, Claim, is_plain
from pathgen.styles.style import Turn
from pathgen.world.labels import plain_label

SLOT = re.compile(r"\{(\w*)\}")
NOUN_SLOTS = {"room", "object", "objects"}
SIDE_SLOTS = {"turn", "way", "side", "flank", "straight", "forward"}
MEANINGFUL_SLOTS = NOUN_SLOTS | SIDE_SLOTS | {"nth", "other"}
MAX_NOUN = 40
# A noun for more labels than this, such as "room", says little.
VAGUE = 3

Text = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Weights = Annotated[dict[Text, Weight], msgspec.Meta(min_length=1, max_length=100)]


class TurnEntry(msgspec.Struct, forbid_unknown_fields=True):
    degrees: tuple[float, float]
    say: Weights
    spoken: tuple[float, float] | None = None
    odds: Weight | None = None

    @property
    def turn(self) -> Turn:
        """What it means: to the right if its phrases have a side."""
        return Turn(int(any("{way}" in text for text in self.say)), *self.degrees)

    @property
    def weight(self) -> float:
        """Its `odds`. By default turning around is commonest, and then the plain turn."""
        if self.odds is not None:
            return self.odds
        if not self.turn.side:
            return 4.0
        return 1.0 if is_plain(self.turn) else 0.3


class ObjectEntry(msgspec.Struct, forbid_unknown_fields=True):
    salience: Weight = 1
    wall: bool = False
    one: Weights | None = None
    several: Weights | None = None


class Template(msgspec.Struct, forbid_unknown_fields=True):
    left: Text
    right: Text
    ordinals: tuple[Text, ...]
    joins: Weights
    straight: Text
    turn: Annotated[list[TurnEntry], msgspec.Meta(max_length=20)]
    say: dict[str, Weights]
    stop: dict[str, Weights]
    forward: str = ""
    leaves_out: str = ""
    words: dict[str, Weights] = {}
    rooms: dict[str, Weights] = {}
    objects: dict[str, ObjectEntry] = {}
    odds: dict[str, dict[str, Any]] = {}
    prefers: dict[str, tuple[str, ...]] = {}
    format: Literal[1] = 1
    unique: bool = False
    complete: bool = False
    # Templates of 0.1.0 and 0.2.0 have these two, which `migrate` moves.
    then: str = "."
    again: dict[Text, Weight] = {}

    def migrate(self) -> None:
        """Make `then` a join and `again` phrases for the plain turn, read but never said."""
        if self.then != ".":
            self.joins.setdefault(self.then, 0)
        for entry in reversed(self.turn):
            if entry.turn == PLAIN_TURN:
                entry.say = dict.fromkeys(self.again, 0.0) | entry.say
                break


class Options:
    """Texts to choose from by weight. One of weight 0 is read, but never said."""

    def __init__(self, weights: dict[str, float]) -> None:
        self.weights = weights
        self._texts, self._bounds = list(weights), list(accumulate(weights.values()))
        self.total = self._bounds[-1] if weights else 0.0

    def pick(self, draw: float) -> str:
        """Return the text for a `draw` from 0 to under 1."""
        return self._texts[bisect(self._bounds, draw * self.total)]

    def spread(self, count: int) -> list[str]:
        """Return `count` texts, among which each has the share of its weight."""
        return [self.pick((at + 0.5) / count) for at in range(count)]


class Form(NamedTuple):
    """The claims that a phrase can word: an act, whether it stops, and which slots it has."""

    act: str
    stops: bool
    slots: frozenset[str]


class Phrasebook:
    """The phrases of the style `name`, by what they mean.

    A *kind* is a room's label, or an object's after OBJECT or SEVERAL. Turns are listed for the
    right-hand side.
    """

    def __init__(self, name: str, template: Template) -> None:
        self.name, self.template = name, template
        self.sides = {-1: template.left, 1: template.right}
        self.ordinals, self.odds = template.ordinals, template.odds
        self.straight, self.forward = template.straight, template.forward or template.straight
        self.joins = Options(template.joins)
        self.words = {slot: Options(weights) for slot, weights in template.words.items()}
        self.turn_entries = {entry.turn: entry for entry in template.turn}
        self.turns = {entry.turn: Options(entry.say) for entry in template.turn}
        self.objects = {plain_label(label): entry for label, entry in template.objects.items()}
        self.nouns = self._nouns_by_kind()
        self.phrases = self._phrases_by_form()

    def _nouns_by_kind(self) -> dict[str, Options]:
        nouns: dict[str, dict[str, float]] = defaultdict(dict)
        for label, weights in self.template.rooms.items():
            nouns[plain_label(label) or label] |= weights  # Two spellings share their nouns.
        for label, entry in self.objects.items():
            nouns[OBJECT + label] = entry.one or {label: 1}
            if entry.several:
                nouns[SEVERAL + label] = entry.several
        return {kind: Options(weights) for kind, weights in nouns.items()}

    def _phrases_by_form(self) -> dict[Form, Options]:
        phrases: dict[Form, dict[str, float]] = defaultdict(dict)
        for stops, table in (False, self.template.say), (True, self.template.stop):
            for act, weights in table.items():
                for phrase, weight in weights.items():
                    slots = SLOT.findall(phrase.replace("{forward}", "{straight}"))
                    phrases[Form(act, stops, frozenset(slots) & MEANINGFUL_SLOTS)][phrase] = weight
        return {form: Options(weights) for form, weights in phrases.items()}

    def phrases_for(self, claim: Claim, noun_slot: str) -> Options:
        """Return every phrase that says all of this claim and no more. There may be none."""
        if claim.nth > len(self.ordinals):
            return Options({})
        shared = {slot for slot in ("nth", "straight", "other") if getattr(claim, slot)}
        noun_slots = [noun_slot] if claim.name else [""]
        if noun_slots == ["objects"]:  # A plural can stand wherever one object can.
            noun_slots.append("object")
        weights: dict[str, float] = {}
        for noun in noun_slots:
            for side in self._side_slots(claim):
                form = Form(claim.act, claim.stops, frozenset({*shared, noun, side} - {""}))
                if form in self.phrases:
                    weights |= self.phrases[form].weights
        return Options(weights)

    def _side_slots(self, claim: Claim) -> list[str]:
        """Return each slot that could say the claim's turn or side, or "" if it has neither."""
        if claim.turn:
            turn = claim.turn.rightward()
            return ["turn"] * (turn in self.turns) + ["way"] * (turn == PLAIN_TURN)
        return ["side", "flank"] if claim.side else [""]

    def fill(self, phrase: str, claim: Claim, random: Callable[[], float]) -> str:
        """Return the phrase with a word in each slot, and {} for each noun."""
        preferred = self.preferred_words(claim.name)

        def word_for(match: re.Match[str]) -> str:
            slot = match[1]
            if words := self.words.get(slot):
                suited = [word for word in preferred if word in words.weights]
                return suited[0] if suited else words.pick(random())
            if slot in NOUN_SLOTS or slot == "other":
                return "{}"
            if claim.turn and slot == "turn":
                turning = self.turns[claim.turn.rightward()].pick(random())
                return turning.replace("{way}", self.sides.get(claim.turn.side, ""))
            if claim.turn and slot == "way":
                return self.sides[claim.turn.side]
            if slot in ("side", "flank"):
                return self.sides[claim.side if slot == "side" else -claim.side]
            if slot == "nth":
                return self.ordinals[claim.nth - 1]
            return self.forward if slot == "forward" else self.straight

        return SLOT.sub(word_for, phrase)

    def preferred_words(self, noun: str) -> tuple[str, ...]:
        """Return the `words` that go with a noun, wherever a slot has the choice."""
        listed = self.template.prefers.get(noun, ())
        if noun in self.plurals:
            return (*listed, "the")
        return (*listed, "an") if noun.startswith(("a", "e", "i", "o", "u")) else listed

    @cached_property
    def plurals(self) -> dict[str, None]:
        several = (nouns for kind, nouns in self.nouns.items() if kind.startswith(SEVERAL))
        return dict.fromkeys(noun for nouns in several for noun in nouns.weights)

    @cached_property
    def _kinds_by_noun(self) -> dict[str, frozenset[str]]:
        kinds_by_noun: dict[str, frozenset[str]] = defaultdict(frozenset)
        for kind, nouns in self.nouns.items():
            for noun in nouns.weights:
                kinds_by_noun[noun] |= {kind}
                if kind.startswith(OBJECT):  # It may be a label itself, too.
                    kinds_by_noun[noun] |= {noun, OBJECT + noun}
        return dict(kinds_by_noun)

    def kinds_of(self, noun: str) -> frozenset[str] | None:
        """Return the kinds that a noun stands for, or None for "". An unlisted noun is a label."""
        if not noun:
            return None
        return self._kinds_by_noun.get(noun) or frozenset([noun, OBJECT + noun])

    def nouns_for(self, kind: str) -> Options:
        """Return the nouns that would read back as this kind. There may be none."""
        if kind in self.nouns:
            return self.nouns[kind]
        label = kind.removeprefix(OBJECT)
        reads_back = self.is_noun(label) and kind in (self.kinds_of(label) or ())
        return Options({label: 1.0} if reads_back else {})

    def is_vague(self, noun: str) -> bool:
        return sum(":" not in kind for kind in self._kinds_by_noun.get(noun, ())) > VAGUE

    @cached_property
    def _reserved(self) -> frozenset[str]:
        """The words of the phrases, but for those that are in a listed noun too."""
        texts = [*self.sides.values(), *self.ordinals, self.straight, self.forward]
        # Those of a gait have no noun, so they take no word from the labels.
        phrases = (options for form, options in self.phrases.items() if form.act not in GAITS)
        for table in self.joins, *self.words.values(), *self.turns.values(), *phrases:
            texts += table.weights
        words = frozenset(re.findall(r"\w+", SLOT.sub(" ", " ".join(texts))))
        return words.difference(" ".join(self._kinds_by_noun).split())

    def is_noun(self, label: str) -> bool:
        """Whether a label can stand in a phrase. "left wing" would read as a direction."""
        words = _plain_words(label)
        return bool(words) and self._reserved.isdisjoint(words)

    def why_unsaid(self, kind: str) -> str:
        """Return why no phrase can name this kind, or "" if one can."""
        label = kind.removeprefix(OBJECT)
        if self.nouns_for(kind).weights:
            return ""
        if rooms := self._kinds_by_noun.get(label):
            return f"the style's word for the room {' or '.join(sorted(rooms)[:3])}"
        if reserved := self._reserved.intersection(label.split()):
            return f'"{min(reserved)}" is one of the style\'s own words'
        return f"over {MAX_NOUN} characters" if len(label) > MAX_NOUN else "not only letters"


@lru_cache(maxsize=4096)
def _plain_words(label: str) -> list[str]:
    """Return a label's words, or none unless it is short and all in lower-case letters."""
    words, is_tidy = label.split(" "), label == normalize("NFC", label).lower()
    return words if is_tidy and len(label) <= MAX_NOUN and all(map(str.isalpha, words)) else []
