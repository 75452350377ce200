"""A natural style's one table of phrases, for speaking and for parsing."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar
from unicodedata import normalize

from pathgen.styles.natural.claims import OBJECT, SEVERAL, Claim
from pathgen.styles.style import Turn

T = TypeVar("T")
SLOT = re.compile(r"\{(\w*)\}")
NOUN_SLOTS = {"room", "object", "objects"}
SIDE_SLOTS = {"turn", "way", "side", "flank", "straight", "forward"}
MEANINGFUL_SLOTS = NOUN_SLOTS | SIDE_SLOTS | {"nth", "other"}
# What "the door on your left" says of the turn.
WAY_DEGREES = 30.0, 150.0
MAX_NOUN = 40
# A noun for more labels than this, such as "room", says little.
VAGUE = 3


class Options(Generic[T]):
    """Things to choose from by weight. One of weight 0 is read, but never said."""

    def __init__(self, weights: Iterable[tuple[T, float]]) -> None:
        self.weights = dict(weights)
        self._items, self._bounds = list(self.weights), list(accumulate(self.weights.values()))
        self.total = self._bounds[-1] if self._bounds else 0.0

    def pick(self, draw: float) -> T:
        """For a `draw` from 0 to under 1."""
        return self._items[bisect(self._bounds, draw * self.total)]


class Form(NamedTuple):
    """The claims that a phrase can word: an act, whether it stops, and which slots it has."""

    act: str
    stops: bool
    slots: frozenset[str]


@dataclass(eq=False)
class Phrasebook:
    """The phrases of the style `name`. Turns are listed for the right-hand side.

    `nouns` has each label's, and `salience` each object's. `spoken` has the degrees for which each
    turn is said and its weight there, and `odds` how often each kind of thing is. `leaves_out`
    names the `words` that need not be repeated, as "walk" in "walk past the bed and into the hall".
    """

    name: str
    sides: dict[int, str] = field(repr=False)
    ordinals: tuple[str, ...] = field(repr=False)
    joins: Options[str] = field(repr=False)
    straight: str = field(repr=False)
    forward: str = field(repr=False)
    leaves_out: str = field(repr=False)
    then: str = field(repr=False)
    again: Options[str] = field(repr=False)
    words: dict[str, Options[str]] = field(repr=False)
    turns: dict[Turn, Options[str]] = field(repr=False)
    spoken: dict[Turn, tuple[float, float, float]] = field(repr=False)
    nouns: dict[str, Options[str]] = field(repr=False)
    salience: dict[str, float] = field(repr=False)
    on_walls: frozenset[str] = field(repr=False)
    odds: dict[str, dict[str, float]] = field(repr=False)
    prefers: dict[str, tuple[str, ...]] = field(repr=False)
    phrases: dict[Form, Options[str]] = field(repr=False)
    unique: bool = False
    complete: bool = False

    @cached_property
    def _kinds(self) -> dict[str, frozenset[str]]:
        kinds: dict[str, set[str]] = defaultdict(set)
        for kind, names in self.nouns.items():
            for name in names.weights:
                kinds[name] |= {kind, name, OBJECT + name} if kind.startswith(OBJECT) else {kind}
        return {name: frozenset(own) for name, own in kinds.items()}

    @cached_property
    def plurals(self) -> dict[str, None]:
        several = (names for kind, names in self.nouns.items() if kind.startswith(SEVERAL))
        return dict.fromkeys(name for names in several for name in names.weights)

    def kinds_of(self, name: str) -> frozenset[str] | None:
        """The labels that a noun stands for; None for no noun. An unlisted one is its own label."""
        return (self._kinds.get(name) or frozenset([name, OBJECT + name])) if name else None

    def nouns_for(self, kind: str) -> Options[str]:
        """Those that would read back as this label. There may be none."""
        noun = kind.removeprefix(OBJECT)
        own = self.is_noun(noun) and kind in (self.kinds_of(noun) or ())
        return self.nouns.get(kind) or Options([(noun, 1.0)] * own)

    def preferred(self, noun: str) -> tuple[str, ...]:
        """Return the `words` that go with a noun, wherever a slot has the choice."""
        article = (
            ("the",)
            if noun in self.plurals
            else ("an",)
            if noun[:1] in {"a", "e", "i", "o", "u"}
            else ()
        )
        return self.prefers.get(noun, ()) + article

    def is_vague(self, noun: str) -> bool:
        return sum(":" not in kind for kind in self._kinds.get(noun, ())) > VAGUE

    def phrases_for(self, claim: Claim, noun_slot: str) -> Options[str]:
        """Every phrase that says all of this claim and no more. There may be none."""
        slots = {slot for slot in ("nth", "straight", "other") if getattr(claim, slot)}
        slots |= {noun_slot} if claim.name else set()
        ways: list[set[str]] = [{"side"}, {"flank"}] if claim.side else [set()]
        if claim.turn:
            ways = [{"turn"}] * (claim.turn.rightward() in self.turns)
            ways += [{"way"}] * bool(claim.turn.side and claim.turn[1:] == WAY_DEGREES)
        slots_of = [slots | way for way in ways]
        if noun_slot == "objects":  # A plural can stand wherever one object can.
            slots_of += [own - {"objects"} | {"object"} for own in slots_of]
        forms = (Form(claim.act, claim.stops, frozenset(own)) for own in slots_of)
        tables = [self.phrases[form] for form in forms if form in self.phrases]
        sayable = claim.nth <= len(self.ordinals)
        return Options(entry for table in tables if sayable for entry in table.weights.items())

    @cached_property
    def _reserved(self) -> frozenset[str]:
        tables = (
            self.joins,
            self.again,
            *self.words.values(),
            *self.turns.values(),
            *self.phrases.values(),
        )
        texts = [
            *self.sides.values(),
            *self.ordinals,
            self.straight,
            self.forward,
            *(text for options in tables for text in options.weights),
        ]
        said = set(re.findall(r"\w+", SLOT.sub(" ", " ".join(texts))))
        return frozenset(said - set(" ".join(self._kinds).split()))

    def is_noun(self, name: str) -> bool:
        """Whether a label can stand in a phrase. "left wing" would read as a direction."""
        words = _plain_words(name)
        return bool(words) and self._reserved.isdisjoint(words)

    def why_unsaid(self, kind: str) -> str:
        """Why no phrase can name this label; empty if one can."""
        noun = kind.removeprefix(OBJECT)
        if self.nouns_for(kind).weights:
            return ""
        if noun in self._kinds:
            return f"the style's word for the room {' or '.join(sorted(self._kinds[noun])[:3])}"
        if own := sorted(self._reserved.intersection(noun.split())):
            return f'"{own[0]}" is one of the style\'s own words'
        return f"over {MAX_NOUN} characters" if len(noun) > MAX_NOUN else "not only letters"


@lru_cache(maxsize=4096)
def _plain_words(name: str) -> list[str]:
    words, tidy = name.split(" "), name == normalize("NFC", name).lower()
    return words if tidy and len(name) <= MAX_NOUN and all(map(str.isalpha, words)) else []
