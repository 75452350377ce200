"""From Routes to text: one sentence a leg, then one to stop."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from pathgen import chance
from pathgen.language.route import Routes
from pathgen.language.style import Style
from pathgen.world.geometry import Ints


class Speech(NamedTuple):
    """Each route's instructions. `said` has them as indices into `sentences`, a row a wording."""

    instructions: list[list[str]]
    sentences: list[str]
    said: Ints


def speak(routes: Routes, style: Style, keys: chance.Keys, instructions: int = 1) -> Speech:
    """Word each route as its key chooses. No wording repeats while another is left."""
    choices = [*map(style.sentences, routes.legs), style.stops]
    sizes = np.array([len(sentences) for sentences in choices])
    table = list(chain.from_iterable(choices))
    # One join and one split for the whole batch: a stop ends its line, other sentences a word.
    spaced = [text + " " for text in table[: -sizes[-1]]] + [text + "\n" for text in style.stops]

    slots = np.insert(routes.codes, np.cumsum(routes.sizes), len(routes.legs))
    variants = _variants(sizes[slots], routes.sizes + 1, keys, instructions)
    said = (np.cumsum(sizes) - sizes)[slots] + variants
    texts = "".join(np.array(spaced, dtype=object)[said.ravel()].tolist()).split("\n")[:-1]
    return Speech(np.array(texts, dtype=object).reshape(instructions, -1).T.tolist(), table, said)


def _variants(choices: Ints, per_route: Ints, keys: chance.Keys, instructions: int) -> Ints:
    """Which wording each instruction (row) takes for each sentence (column).

    An instruction's number is written with one digit a sentence, in base `choices`. Each digit is
    shifted by a hash of the digits before it, so different numbers give different texts.
    """
    first = np.repeat(np.cumsum(per_route) - per_route, per_route)
    logs = np.cumsum(np.log(choices)) - np.log(choices)
    place = np.rint(np.exp(np.minimum(logs - logs[first], np.log(instructions)))).astype(np.intp)
    digit, earlier = np.divmod(np.arange(instructions)[:, None], place)
    sentence_keys = chance.mix(np.repeat(keys, per_route), np.arange(len(choices)) - first)
    return (chance.below(chance.mix(sentence_keys, earlier), choices) + digit) % choices
