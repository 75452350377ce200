"""The fitted network, in NumPy: a query for each token, and keys for each place on a path.

Several networks judge a text, so every array begins with an axis of *members*. Some were
fitted without a third of R2R's training houses, and only those judge a house of that third.
`benchmarks/fit_aligner.py` makes the weights.
"""

from functools import cache, lru_cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from pathgen.text.features import FIRST, LAST, ROOMS, Features, Singles
from pathgen.world.geometry import Floats, Ints
from pathgen.world.matterport import split_of_house

WEIGHTS = Path(__file__).with_name("weights.npz")
# No token's log score passes this, so that no single word overrules all others.
BOUND = 8.0
# Neighbouring side words say something of each other: the size of that, and how it fades.
LINK, LINK_TOKENS = 8, 10
# How hard a token is drawn to the place in the path that it has in the text.
PACE = 4.0
PADDING, RARE = 0, 1
_TABLES = "words.weight", "rooms.weight"  # These are looked up, and the others multiplied.
_GRID = 2.0**16
# Of the first CROSS_FITTED members, number k has not seen the houses of fold k % FOLDS.
FOLDS, CROSS_FITTED, MEMBERS = 3, 6, 10


class Queries(NamedTuple):
    """By member, text and token. `moves` is the chance that a token is further on than the last,
    and `pace` is what it costs to be out of step with the path."""

    vectors: Floats
    moves: Singles
    pace: Singles
    links: Singles


class Keys(NamedTuple):
    """By member and *state*: each station, and then the way on from it.

    `vectors` has those for plain words, and then those for each of WAYS. `skip` and `enter` are the
    log scores of passing a state with no word, and of moving to it.
    """

    vectors: list[Floats]
    skip: Singles
    enter: Singles


def hashed(word: str) -> int:
    """The weights hold these in place of words."""
    return crc32(word.encode(errors="replace"))


def fold_of(house: str) -> int | None:
    """Return None for a house that no member has seen."""
    return hashed(house) % FOLDS if split_of_house(house) == "train" else None


def members_for(house: str) -> tuple[int, ...]:
    fold = fold_of(house)
    return tuple(range(CROSS_FITTED, MEMBERS) if fold is None else range(fold, CROSS_FITTED, FOLDS))


def product(rows: Floats, columns: Floats) -> Singles:
    """`rows @ columns`, the same to the last bit whatever order BLAS adds in.

    That order changes with its threads and with the size of a batch. But both sides are rounded,
    as weights in half precision are, so no sum under 8,192 is rounded in double precision.
    """
    return (rows @ columns).astype(np.float32)


def _rounded(values: Singles) -> Floats:
    """Round to a grid on which `product` is exact."""
    steps = values * _GRID
    np.rint(steps, out=steps)
    steps *= 1 / _GRID
    return steps.astype(float)


class Network:
    def __init__(self, members: tuple[int, ...]) -> None:
        with np.load(WEIGHTS) as stored:
            self._ids = dict(zip(stored["hashes"].tolist(), count(RARE + 1)))
            self.scale = float(stored["scale"])
            self._weights = {
                name: stored[name][list(members)].astype(np.float32)
                for name in stored.keys() - {"hashes", "scale"}
            }
        self.id_of = lru_cache(50_000)(lambda word: self._ids.get(hashed(word), RARE))

        self._matrices = {
            name.removesuffix(".weight"): weights.swapaxes(1, 2).astype(float, order="C")
            for name, weights in self._weights.items()
            if weights.ndim == 3 and name not in _TABLES
        }

        # What depends on a word alone is worked out once.
        words = _rounded(self._weights["words.weight"])
        self._from_context, from_word = np.split(self._matrices["token"], [-words.shape[2]], axis=1)
        self._from_word = product(words, from_word) + self._weights["token.bias"][:, None]
        gates = product(np.concatenate([words, words]), self._gru(self._matrices, "weight_ih"))
        self._gates = gates + self._gru(self._weights, "bias_ih")[:, :, None]
        self._recurrent = self._gru(self._matrices, "weight_hh")
        self._recurrent_bias = self._gru(self._weights, "bias_hh")[:, :, None]

    @staticmethod
    def _gru(stored: dict[str, Any], name: str) -> Any:
        """By gate, so that each lies in one piece, and then by member in each direction."""
        both = np.concatenate([stored[f"{way}.{name}_l0"] for way in ("onward", "backward")])
        return np.stack(np.split(both, 3, axis=-1))

    def _linear(self, name: str, rows: Floats) -> Singles:
        result = product(rows, self._matrices[name])
        result += self._weights[f"{name}.bias"][:, None]
        return result

    def queries(self, ids: Ints) -> Queries:
        """`ids` has a row for each text, with PADDING at its end."""
        members, real = len(self._from_word), ids != PADDING
        place, length = np.arange(ids.shape[1]), real.sum(axis=1, keepdims=True)
        reverse = np.arange(len(ids))[:, None], np.where(real, length - 1 - place, place)
        onward, back = np.split(self._read(np.repeat([ids, ids[reverse]], members, axis=0)), 2)
        context = np.concatenate([onward, back[:, reverse[0], reverse[1]]], axis=3)
        hidden = product(context.reshape(members, ids.size, -1), self._from_context)
        hidden += self._from_word.take(ids.ravel(), axis=1)
        rows = self._linear("query", _rounded(np.maximum(hidden, 0, out=hidden)))
        rows = rows.reshape(members, *ids.shape, -1)
        vectors, timing, links = np.split(rows, [-2 - 2 * LINK, -2 * LINK], axis=3)
        pace: Singles = np.logaddexp(0, timing[..., 1] - 1) * np.float32(PACE)
        moves = _sigmoid(timing[..., 0]) * real
        return Queries(_rounded(vectors / vectors.shape[3] ** 0.5), moves, pace, links)

    def _read(self, ids: Ints) -> Floats:
        """A GRU's states, for each member in each direction."""
        _, readers, words, size = self._gates.shape
        table = self._gates.reshape(3, -1, size)
        rows = ids + words * np.arange(readers)[:, None, None]
        states = np.empty((*ids.shape, size))
        state = np.zeros((*ids.shape[:2], size), dtype=np.float32)
        exact, bias = _rounded(state), self._recurrent_bias.repeat(ids.shape[1], axis=2)
        for at in range(ids.shape[2]):
            new, old = table.take(rows[:, :, at], axis=1), product(exact, self._recurrent)
            old += bias
            reset, keep = _sigmoid(new[:2] + old[:2])
            fresh = np.tanh(new[2] + reset * old[2])
            state = fresh + keep * (state - fresh)
            states[:, :, at] = exact = _rounded(state)
        return states

    def keys(self, features: Features) -> Keys:
        """Left's keys are right's for the mirrored path, so neither side is favoured."""
        rooms = self._weights["rooms.weight"][:, features.rooms + np.arange(3) * ROOMS].sum(axis=2)
        base = rooms + self._linear("sizes", _rounded(features.sizes))
        both = [self._stations(features, base, mirrored) for mirrored in (False, True)]
        states = len(base), 2 * len(features.turn), -1
        right, left = (self._linear("side", _rounded(view)).reshape(states) for view in both)
        even = self._linear("even", _rounded((both[0] + both[1]) / 2)).reshape(states)
        plain, up, down, around = np.split(even[..., :-2], 4, axis=2)
        skip = -np.logaddexp(0, even[..., -2])
        return Keys([*map(_rounded, (plain, left, right, up, down, around))], skip, even[..., -1])

    def _stations(self, features: Features, base: Singles, mirrored: bool) -> Singles:
        """What each station shows, with the one before and the one after it."""
        angles = features.angles[..., ::-1] if mirrored else features.angles
        hidden = self._linear("angles", _rounded(angles.reshape(len(angles), -1)))
        hidden += base
        exact = _rounded(np.maximum(hidden, 0, out=hidden))
        rows = np.arange(len(angles))[:, None] + np.arange(-1, 2)
        nearby = exact.take(rows, axis=1, mode="wrap")
        nearby[:, features.sizes[:, FIRST] > 0, 0] = nearby[:, features.sizes[:, LAST] > 0, 2] = 0
        more = self._linear("station", nearby.reshape(*hidden.shape[:2], -1))
        hidden += np.maximum(more, 0, out=more)
        return hidden


network = cache(Network)


def _sigmoid(values: Singles) -> Singles:
    halved = values * 0.5  # In place from here on, since this is the GRU's inner loop.
    np.tanh(halved, out=halved)
    halved *= 0.5
    halved += 0.5
    return halved
