"""From events to legs, and from legs to text. Both work on flat arrays of many routes."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np

from pathgen import seeding
from pathgen.routes.events import Events
from pathgen.styles.metric.legs import ANY_VEER, NO_TURN, Leg, LegRoutes, Way, way_at
from pathgen.styles.metric.phrases import Meaning, Phrase, PhraseTable
from pathgen.styles.style import Speech, count_directions
from pathgen.text.words import direction_counts
from pathgen.world.geometry import Bools, Floats, Ints

_counts_of_sentence = lru_cache(maxsize=20_000)(direction_counts)
_SPACELESS = "\u3002\uff01\uff1f\uff0e\uff1b"  # Full stops of Chinese and Japanese.
_NO_TURN = Phrase("no turn", NO_TURN, say=())
_ANY_VEER = Phrase("any veer", ANY_VEER, say=())


def plan(events: Events, table: PhraseTable, detail: int = 0) -> LegRoutes:
    """The legs of each route, in the style's finest phrases up to `detail`."""
    angle, length, veer = events.turn, events.metres, events.veer
    way = way_at(events.slope, events.gait)
    for rare in np.unique(way[way > Way.UP]).tolist():
        table.check_says(rare)
    turns, turn_codes = _meanings(
        (_NO_TURN, *table.turns), detail, np.abs(angle), lambda turn: turn.fits(angle)
    )
    moves, move_codes = _meanings(table.moves, detail, length, lambda move: move.fits(way, length))
    veers, veer_codes = [ANY_VEER], np.zeros_like(move_codes)
    if detail:
        veers, veer_codes = _meanings(
            (_ANY_VEER, *table.veers), detail, np.abs(veer), lambda turn: turn.fits(veer)
        )
    shape = len(turns), len(moves), len(veers)
    flat = np.ravel_multi_index((turn_codes, move_codes, veer_codes), shape)
    distinct, codes = np.unique(flat, return_inverse=True)
    parts = np.transpose(np.unravel_index(distinct, shape)).tolist()
    return LegRoutes([Leg(turns[a], moves[b], veers[c]) for a, b, c in parts], codes, events.legs)


def _meanings(
    phrases: tuple[Phrase[Meaning], ...],
    detail: int,
    sizes: Floats,
    fits: Callable[[Meaning], Bools],
) -> tuple[list[Meaning], Ints]:
    """The distinct meanings, and each leg's index into them."""
    codes = np.zeros(len(sizes), dtype=np.intp)
    for index, phrase in sorted(enumerate(phrases), key=lambda entry: entry[1].detail):
        if phrase.detail <= detail:
            fitting = fits(phrase.covers)
            codes[fitting] = phrase.counts(sizes[fitting]) * len(phrases) + index
    distinct, codes = np.unique(codes, return_inverse=True)
    said = (divmod(code, len(phrases)) for code in distinct.tolist())
    return [phrases[index].meaning(count) for count, index in said], codes


def speak(routes: LegRoutes, table: PhraseTable, keys: seeding.Keys, instructions: int) -> Speech:
    """Word each route as its key chooses. No wording repeats while another is left."""
    if not len(routes):
        return Speech([], [], count_directions([]))
    choices = [*map(table.sentences, routes.legs), table.stops]
    sizes = np.array([len(sentences) for sentences in choices])
    sentences = list(chain.from_iterable(choices))
    slots = np.insert(routes.codes, np.cumsum(routes.sizes), len(routes.legs))
    per_route = routes.sizes + 1
    variants = _variants(sizes[slots], per_route, seeding.mix(keys, seeding.WORDS), instructions)
    said = (np.cumsum(sizes) - sizes)[slots] + variants  # A row of sentences for each wording.

    # One join and one split for the whole batch: a stop ends its line, other sentences a word.
    spaced = [text + " " * (text[-1] not in _SPACELESS) for text in sentences[: -sizes[-1]]] + [
        text + "\n" for text in table.stops
    ]
    lines = "".join(np.array(spaced, dtype=object)[said.ravel()].tolist()).split("\n")[:-1]
    texts = np.array(lines, dtype=object).reshape(instructions, -1).T.tolist()

    # Words are counted once a sentence, which is far quicker than once a text.
    first = np.cumsum(per_route) - per_route
    counts = np.array([_counts_of_sentence(text) for text in sentences]).T
    by_text = [np.add.reduceat(kind[said], first, axis=1).ravel() for kind in counts]
    return Speech(range(len(routes)), texts, np.transpose(by_text))


def _variants(choices: Ints, per_route: Ints, keys: seeding.Keys, instructions: int) -> Ints:
    """Which wording each instruction (row) takes for each sentence (column).

    An instruction's number is written with one digit a sentence, in base `choices`. Each digit is
    shifted by a hash of the digits before it, so different numbers give different texts.
    """
    first = np.repeat(np.cumsum(per_route) - per_route, per_route)
    logs = np.cumsum(np.log(choices)) - np.log(choices)
    place = np.rint(np.exp(np.minimum(logs - logs[first], np.log(instructions)))).astype(np.intp)
    digit, earlier = np.divmod(np.arange(instructions)[:, None], place)
    sentence_keys = seeding.mix(np.repeat(keys, per_route), np.arange(len(choices)) - first)
    return (seeding.below(seeding.mix(sentence_keys, earlier), choices) + digit) % choices
