"""From claims to everyday text, a batch at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from pathgen.routes.walks import split
from pathgen.seeding import Keys, SeededRandom, below, key_of, mix, uniform
from pathgen.styles.natural.claims import Claim, Claims
from pathgen.styles.natural.phrasebook import NOUN_SLOTS, SLOT, Options, Phrasebook
from pathgen.text.words import direction_counts
from pathgen.world.geometry import Ints

# Each form of claim is worded this many times, and a clause draws one of those.
DECK = 128
# After these a clause may follow with no join, as in "walk down the hall past the stairs".
_LEADING, _FOLLOWING = (
    ("along", "cross", "leave", "up", "down"),
    ("pass", "enter", "toward", "reach"),
)


class ClaimRoutes(NamedTuple):
    """ClaimRoutes end to end, with `sizes` clauses each. A clause is its index among the `distinct`
    claims, each of which comes with the slot that its noun fills."""

    distinct: list[tuple[Claim, str]]
    clauses: Ints
    sizes: Ints

    @classmethod
    def of(cls, routes: Sequence[Claims], slots: Mapping[str, str]) -> "ClaimRoutes":
        clauses = [(claim, slots.get(claim.name, "")) for route in routes for claim in route]
        return cls(clauses, np.arange(len(clauses)), np.array(list(map(len, routes)), np.intp))

    def listed(self) -> list[Claims]:
        clauses = [self.distinct[at][0] for at in self.clauses.tolist()]
        return list(map(tuple, split(clauses, self.sizes)))


def speak(book: Phrasebook, routes: ClaimRoutes, keys: Keys) -> tuple[list[str], Ints]:
    """The texts, and their `direction_counts`. No choice depends on a side, so that twins with one
    key differ in one word."""
    first = np.cumsum(routes.sizes) - routes.sizes
    text = np.repeat(np.arange(len(keys)), routes.sizes)
    place = np.arange(len(text)) - first[text]
    keys, decks = mix(keys[text], place), _decks(book)
    deck = np.array([decks.of(*own) for own in routes.distinct], np.intp).reshape(-1, 2)
    cards = deck[routes.clauses, 0] + below(mix(keys, 0), DECK)
    phrases, counts, traits = decks.arrays()
    has_comma, leads_in, walks, may_shorten, may_lead, may_follow = traits[cards].T
    led_in = np.roll(leads_in, 1)

    opens, in_sentence = place == 0, np.ones(len(text), np.intp)
    is_stop = place == routes.sizes[text] - 1
    chance, odds = uniform(mix(keys, 1)), book.odds["full_stop"]
    table = [[odds[key + own] for key in ("one", "two")] + [1] for own in ("", "_then_stop")]
    for number in range(1, routes.sizes.max(initial=0)):
        at = first[routes.sizes > number] + number
        ends = chance[at] < np.array(table)[is_stop[at] * 1, in_sentence[at - 1] - 1]
        opens[at] = (ends | has_comma[at]) & ~led_in[at]
        in_sentence[at] = np.where(opens[at], 1, np.minimum(in_sentence[at - 1] + 1, 3))

    chance, odds = uniform(mix(keys, 3)), book.odds["say"]
    follows_verb = np.roll(walks, 1) & ~opens
    is_short = follows_verb & may_shorten & (chance < odds["same_verb"])
    runs_on = follows_verb & np.roll(may_lead, 1) & may_follow & (chance < odds["no_join"])
    runs_on &= ~np.roll(is_short | runs_on, 1)
    is_short |= runs_on
    joins = np.array([*decks.joins, ". ", "", " "], dtype=object)
    join = np.where(opens, DECK + (place == 0), below(mix(keys, 2), DECK))
    join[is_short], join[runs_on | led_in] = 0, DECK + 2
    nouns = np.array([(own.name, own.other) for own, _ in routes.distinct], object).reshape(-1, 2)
    pieces = np.empty((len(text), 7), dtype=object)
    pieces[:, 0], pieces[:, 1:6:2] = joins[join], phrases[cards, opens + 2 * is_short]
    pieces[:, 2:5:2] = nouns[routes.clauses]
    pieces[:, 6] = np.array(["", ".\n"], object)[is_stop * 1]
    words = counts[cards, is_short * 1] + np.array(list(map(_counts, joins)))[join]
    words[:, 2] += deck[routes.clauses, 1] + is_stop
    texts = "".join(pieces.ravel().tolist()).split("\n")[:-1]
    return texts, np.add.reduceat(words, first) if texts else words


class _Decks:
    """A card is a wording, cut where its two nouns go. It comes in lower case, with a capital, and
    without its verb. Its `traits` say how it may be joined with its neighbours."""

    def __init__(self, book: Phrasebook) -> None:
        self._book, self._first = book, dict[object, int]()
        self._new: list[tuple[str, str, tuple[bool, ...]]] = []
        self._phrases, self._counts = np.empty((0, 3, 3), object), np.empty((0, 2, 3), np.intp)
        self._traits = np.empty((0, 6), bool)
        joins = (book.joins.pick((at + 0.5) / DECK) for at in range(DECK))
        self.joins = [f" {join} " if join[0].isalpha() else f"{join} " for join in joins]
        self.of = lru_cache(maxsize=50_000)(self._of)
        self._phrases_for = cache(self._phrases_and_words)

    def _phrases_and_words(self, claim: Claim, slot: str) -> tuple[Options[str], set[str]]:
        phrases, words = self._book.phrases_for(claim, slot), self._book.words
        used = {name for phrase in phrases.weights for name in SLOT.findall(phrase)} & words.keys()
        return phrases, {word for name in used for word in words[name].weights}

    def _of(self, claim: Claim, slot: str) -> tuple[int, int]:
        """Return the first card of its deck, and the tokens of its nouns."""
        blank = claim._replace(name=claim.name and "x", other=claim.other and "x")
        phrases, words = self._phrases_for(blank, slot)
        # Nouns share a deck unless they prefer different words in it.
        form = blank, slot, tuple(filter(words.__contains__, self._book.preferred(claim.name)))
        if form not in self._first:
            self._first[form] = DECK * len(self._first)
            random = SeededRandom(key_of(claim.act, claim.stops)).random
            chosen = (phrases.pick((at + 0.5) / DECK) for at in range(DECK))
            self._new += (self._card(own, claim, random) for own in chosen)
        return self._first[form], len(f"{claim.name} {claim.other}".split())

    def _card(
        self, phrase: str, claim: Claim, random: Callable[[], float]
    ) -> tuple[str, str, tuple[bool, ...]]:
        verb = f"{{{self._book.leaves_out}}} "
        short = filled(self._book, phrase.removeprefix(verb), claim, random)
        walks = phrase.startswith(verb)
        whole = filled(self._book, verb, claim, random) + short if walks else short
        may_shorten = walks and not (claim.turn or claim.act == "ahead" or "until" in phrase)
        plain = not (claim.turn or claim.side)
        may_lead = plain and claim.act in _LEADING and phrase.endswith("}")
        may_follow = plain and walks and claim.act in _FOLLOWING and not claim.straight
        walks &= claim.act != "ahead"
        return (
            whole,
            short,
            ("," in whole, whole[-1] == ",", walks, may_shorten, may_lead, may_follow),
        )

    def arrays(self) -> tuple[np.ndarray, Ints, np.ndarray]:
        if self._new:
            new, self._new = self._new, []
            cut = [_cut(whole) + _cut(short)[:3] for whole, short, _ in new]
            counts = [(_counts(whole), _counts(short)) for whole, short, _ in new]
            self._phrases = np.append(self._phrases, np.array(cut, object).reshape(-1, 3, 3), 0)
            self._counts = np.append(self._counts, counts, 0)
            self._traits = np.append(self._traits, [traits for *_, traits in new], 0)
        return self._phrases, self._counts, self._traits


_decks = lru_cache(maxsize=8)(_Decks)


@lru_cache(maxsize=50_000)
def _cut(phrase: str) -> list[str]:
    """Return its three parts, and then the same with a capital."""
    parts = [*phrase.split("{}"), "", ""][:3]
    return [*parts, parts[0][:1].upper() + parts[0][1:], *parts[1:]]


@lru_cache(maxsize=50_000)
def _counts(phrase: str) -> tuple[int, int, int]:
    return direction_counts(phrase.replace("{}", ""))


def filled(book: Phrasebook, phrase: str, claim: Claim, random: Callable[[], float]) -> str:
    """Return the phrase with a word in each slot, and {} for each noun."""
    parts, preferred = _parts(phrase).copy(), book.preferred(claim.name)
    for at in range(1, len(parts), 2):
        if words := book.words.get(slot := parts[at]):
            parts[at] = next(filter(words.weights.__contains__, preferred), "") or words.pick(
                random()
            )
        elif slot in NOUN_SLOTS or slot == "other":
            parts[at] = "{}"
        elif claim.turn and slot in ("turn", "way"):
            turn = book.turns[claim.turn.rightward()].pick(random()) if slot == "turn" else "{way}"
            parts[at] = turn.replace("{way}", book.sides.get(claim.turn.side, ""))
        elif slot in ("side", "flank"):
            parts[at] = book.sides[claim.side if slot == "side" else -claim.side]
        elif slot == "nth":
            parts[at] = book.ordinals[claim.nth - 1]
        else:
            parts[at] = book.forward if slot == "forward" else book.straight
    return "".join(parts)


_parts = lru_cache(maxsize=5000)(SLOT.split)
