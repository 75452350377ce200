"""From claims to everyday text, a batch at a time.

Filling a phrase's slots is slow, so each form of claim is worded DECK times in advance, with gaps
for its nouns. A clause draws one *card* from that deck, and the rest is done on arrays.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pathgen.seeding import Keys, SeededRandom, below, key_of, mix, uniform
from pathgen.styles.natural.claims import Claim, ClaimBatch
from pathgen.styles.natural.phrasebook import SLOT, Options, Phrasebook
from pathgen.text.words import capitalised, direction_counts
from pathgen.world.geometry import Bools, Floats, Ints

DECK = 128
# The salts of a clause's random choices.
_CARD, _FULL_STOP, _JOIN, _SHORTENING = range(4)
# A card has three wordings: "walk into the hall", "Walk into the hall" and "into the hall".
_WHOLE, _CAPITALISED, _VERBLESS = range(3)
# After the DECK joins that are words come these three.
_NEW_SENTENCE, _NEW_TEXT, _SPACE = range(DECK, DECK + 3)
# One of the first may run on into one of the second: "walk down the hall past the stairs".
_RUN_ON_FROM = "along", "cross", "leave", "up", "down"
_RUN_ON_TO = "pass", "enter", "toward", "reach"


class Traits(NamedTuple):
    """How a card may be joined with its neighbours. Each is a bool, or an array of them."""

    has_comma: Any
    leads_in: Any  # It ends in a comma, as "once outside," does.
    lends_verb: Any  # It begins with the verb that the next clause may leave out.
    may_drop_verb: Any
    may_run_on_from: Any
    may_run_on_to: Any


def speak(book: Phrasebook, batch: ClaimBatch, keys: Keys) -> tuple[list[str], Ints]:
    """Return the texts, and their `direction_counts`.

    No choice depends on a side, so that twins with one key differ in one word.
    """
    first = np.cumsum(batch.sizes) - batch.sizes
    text = np.repeat(np.arange(len(keys)), batch.sizes)
    place = np.arange(len(text)) - first[text]
    is_stop = place == batch.sizes[text] - 1
    keys, decks = mix(keys[text], place), _decks_of(book)

    found = np.array([decks.find(claim, slot) for claim, slot in batch.distinct], np.intp)
    first_card, noun_tokens = found.reshape(-1, 2)[batch.clauses].T
    cards = first_card + below(mix(keys, _CARD), DECK)
    wordings, card_counts, card_traits = decks.arrays()
    traits = Traits(*card_traits[cards].T)
    opens = _sentence_openings(book, traits, first, batch.sizes, uniform(mix(keys, _FULL_STOP)))
    is_verbless, runs_on = _shortenings(book, traits, opens, uniform(mix(keys, _SHORTENING)))

    join = np.where(opens, _NEW_SENTENCE, below(mix(keys, _JOIN), DECK))
    join[first] = _NEW_TEXT
    join[is_verbless] = 0  # The template's first join fits before a clause with no verb.
    join[runs_on | np.roll(traits.leads_in, 1)] = _SPACE
    wording = np.where(opens, _CAPITALISED, np.where(is_verbless, _VERBLESS, _WHOLE))
    nouns = np.array([(claim.name, claim.other) for claim, _ in batch.distinct], object)

    # A row is a join, a wording's three parts with the two nouns between them, and an ending.
    pieces = np.empty((len(text), 7), dtype=object)
    pieces[:, 0] = decks.joins[join]
    pieces[:, 1:6:2] = wordings[cards, wording]
    pieces[:, 2:5:2] = nouns.reshape(-1, 2)[batch.clauses]
    pieces[:, 6] = np.array(["", ".\n"], object)[is_stop * 1]
    texts = "".join(pieces.ravel().tolist()).split("\n")[:-1]

    counts = card_counts[cards, is_verbless * 1] + decks.join_counts[join]
    counts[:, 2] += noun_tokens + is_stop
    return texts, np.add.reduceat(counts, first) if texts else counts


def _sentence_openings(
    book: Phrasebook, traits: Traits, first: Ints, sizes: Ints, draws: Floats
) -> Bools:
    """Return whether each clause opens a sentence. The more clauses one has, the sooner it ends."""
    odds = book.odds["full_stop"]
    chances = np.array(
        [[odds["one"], odds["two"], 1], [odds["one_then_stop"], odds["two_then_stop"], 1]]
    )
    opens, clauses_so_far = np.ones(len(draws), bool), np.ones(len(draws), np.intp)
    for place in range(1, sizes.max(initial=0)):
        at = first[sizes > place] + place
        is_stop = sizes[sizes > place] == place + 1
        ends = draws[at] < chances[is_stop * 1, clauses_so_far[at - 1] - 1]
        opens[at] = (ends | traits.has_comma[at]) & ~traits.leads_in[at - 1]
        clauses_so_far[at] = np.where(opens[at], 1, np.minimum(clauses_so_far[at - 1] + 1, 3))
    return opens


def _shortenings(
    book: Phrasebook, traits: Traits, opens: Bools, draws: Floats
) -> tuple[Bools, Bools]:
    """Return which clauses leave out their verb, and which of those leave out their join too."""
    odds = book.odds["say"]
    follows_verb = np.roll(traits.lends_verb, 1) & ~opens
    drops_verb = follows_verb & traits.may_drop_verb & (draws < odds["same_verb"])
    runs_on = follows_verb & np.roll(traits.may_run_on_from, 1) & traits.may_run_on_to
    runs_on &= draws < odds["no_join"]
    runs_on &= ~np.roll(drops_verb | runs_on, 1)
    return drops_verb | runs_on, runs_on


class _Card(NamedTuple):
    whole: str
    verbless: str
    traits: Traits


class _Decks:
    """A style's decks end to end, each made when it is first needed."""

    def __init__(self, book: Phrasebook) -> None:
        self._book = book
        self._first_cards: dict[object, int] = {}
        self._new_cards: list[_Card] = []
        self._wordings = np.empty((0, 3, 3), object)
        self._counts = np.empty((0, 2, 3), np.intp)
        self._traits = np.empty((0, len(Traits._fields)), bool)
        spaced = [" " * join[0].isalpha() + f"{join} " for join in book.joins.spread(DECK)]
        self.joins = np.array([*spaced, ". ", "", " "], dtype=object)
        self.join_counts = np.array(list(map(_counts, self.joins)))
        self.find = lru_cache(maxsize=50_000)(self._find)
        self._phrases_for = cache(self._phrases_and_their_words)

    def _phrases_and_their_words(self, claim: Claim, slot: str) -> tuple[Options, set[str]]:
        phrases, words = self._book.phrases_for(claim, slot), self._book.words
        slots = words.keys() & SLOT.findall(" ".join(phrases.weights))
        return phrases, {word for slot in slots for word in words[slot].weights}

    def _find(self, claim: Claim, slot: str) -> tuple[int, int]:
        """Return the first card of the claim's deck, and how many tokens its nouns have."""
        blank = claim._replace(name=claim.name and "x", other=claim.other and "x")
        phrases, words = self._phrases_for(blank, slot)
        # Nouns share a deck unless they prefer different words in it.
        preferred = tuple(word for word in self._book.preferred_words(claim.name) if word in words)
        deck = blank, slot, preferred
        if deck not in self._first_cards:
            self._first_cards[deck] = DECK * len(self._first_cards)
            random = SeededRandom(key_of(claim.act, claim.stops)).random
            self._new_cards += (self._card(text, claim, random) for text in phrases.spread(DECK))
        return self._first_cards[deck], len(f"{claim.name} {claim.other}".split())

    def _card(self, phrase: str, claim: Claim, random: Callable[[], float]) -> _Card:
        verb = f"{{{self._book.template.leaves_out}}} "
        has_verb = phrase.startswith(verb)
        verbless = self._book.fill(phrase.removeprefix(verb), claim, random)
        whole = self._book.fill(verb, claim, random) + verbless if has_verb else verbless
        lends_verb = has_verb and claim.act != "ahead"
        is_simple = not (claim.turn or claim.side)
        traits = Traits(
            has_comma="," in whole,
            leads_in=whole.endswith(","),
            lends_verb=lends_verb,
            may_drop_verb=lends_verb and not claim.turn and "until" not in phrase,
            may_run_on_from=is_simple and claim.act in _RUN_ON_FROM and phrase.endswith("}"),
            may_run_on_to=is_simple and claim.act in _RUN_ON_TO and has_verb and not claim.straight,
        )
        return _Card(whole, verbless, traits)

    def arrays(self) -> tuple[np.ndarray, Ints, np.ndarray]:
        """Return each card's wordings, its word counts whole and verbless, and its Traits."""
        if self._new_cards:
            new, self._new_cards = self._new_cards, []
            wordings = [_wordings(card.whole, card.verbless) for card in new]
            counts = [(_counts(card.whole), _counts(card.verbless)) for card in new]
            self._wordings = np.append(self._wordings, np.array(wordings, object), axis=0)
            self._counts = np.append(self._counts, counts, axis=0)
            self._traits = np.append(self._traits, [tuple(card.traits) for card in new], axis=0)
        return self._wordings, self._counts, self._traits


_decks_of = lru_cache(maxsize=8)(_Decks)


@lru_cache(maxsize=50_000)
def _wordings(whole: str, verbless: str) -> list[list[str]]:
    """Return a card's three wordings, each cut into three parts where its nouns go."""
    return [[*text.split("{}"), "", ""][:3] for text in (whole, capitalised(whole), verbless)]


@lru_cache(maxsize=50_000)
def _counts(wording: str) -> tuple[int, int, int]:
    return direction_counts(wording.replace("{}", ""))
