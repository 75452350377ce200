"""Summing over every alignment of tokens with a path that keeps their order.

A token is at a *state*: a station (even) or the way on from it (odd). One pass each way gives, for
every token, where all the other tokens put it. A direction word is judged by how it fits there.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen.text.features import Features, Singles
from pathgen.text.mentions import DOWN, LEFT, OPPOSITE, RIGHT, UP, WAYS, Text
from pathgen.text.network import BOUND, LINK_TOKENS, PADDING, Keys, Network, Queries, product
from pathgen.world.geometry import Bools, Floats, Ints

# The tokens times the states of one batch, which keeps its arrays in the processor's cache.
BATCH_CELLS = 60_000
_TINY = 1e-300
_RESCALE_EVERY = 4  # A token scales the weights by 1e-17 at worst, so they cannot vanish in four.
# By a way's place in WAYS.
_OPPOSITE = np.array([WAYS.index(OPPOSITE.get(way, way)) for way in WAYS])
_IS_SIDE, _IS_STAIRS = np.isin(WAYS, [LEFT, RIGHT]), np.isin(WAYS, [UP, DOWN])


class DirectionFit(NamedTuple):
    """A direction word's log odds, and the station that it speaks of."""

    against_opposite: float
    against_unfounded: float  # Against a word that was said of some other route.
    site: int


class Fit(NamedTuple):
    """One text on its route: each token's mean station, and each direction word's fit by token."""

    places: Floats
    directions: dict[int, DirectionFit]


def fits(net: Network, said: Sequence[tuple[Text, int]], features: Features) -> list[Fit]:
    """Each text comes with the number of its route in `features`. None is empty."""
    routes, keys = [route for _, route in said], net.keys(features)
    firsts, counts = (np.cumsum(features.counts) - features.counts)[routes], features.counts[routes]
    found: dict[int, Fit] = {}
    for batch in _batches([len(text.blind) for text, _ in said], counts.tolist()):
        texts = [said[at][0] for at in batch]
        fitted = _fit_batch(net, texts, firsts[batch], counts[batch], features, keys)
        found.update(zip(batch, fitted, strict=True))
    return [found[at] for at in range(len(said))]


def _batches(lengths: list[int], counts: list[int]) -> Iterator[list[int]]:
    """Yield the numbers of texts of about one length, by their tokens and their stations."""
    batch: list[int] = []
    states = 0
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        states = max(states, 2 * counts[at])
        if batch and (len(batch) + 1) * max(lengths[at], states) * states > BATCH_CELLS:
            yield batch
            batch, states = [], 2 * counts[at]
        batch.append(at)
    if batch:
        yield batch


def _fit_batch(
    net: Network, texts: list[Text], firsts: Ints, counts: Ints, features: Features, keys: Keys
) -> Iterator[Fit]:
    """Each text's route has `counts` stations, from that one of `firsts` on."""
    ids = np.zeros((len(texts), max(len(text.blind) for text in texts)), dtype=np.intp)
    for of_text, text in zip(ids, texts, strict=True):
        of_text[: len(text.blind)] = list(map(net.id_of, text.blind))
    queries = net.queries(ids)
    state = np.arange(2 * counts.max() - 1)
    exists = state < 2 * counts[:, None] - 1
    states = 2 * firsts[:, None] + state * exists  # Their rows in `keys`.

    # Each direction word is scored as it is said, and as its opposite.
    directions = [
        (at, mention.token, WAYS.index(mention.way))
        for at, text in enumerate(texts)
        for mention in text.directions
    ]
    row, token, way = np.array(directions, dtype=np.intp).reshape(-1, 3).T
    # A turn is made at a station, and stairs may be taken there or on the way.
    allowed = exists[row] & (_IS_STAIRS[way, None] | (state % 2 == 0))
    in_step = _in_step(queries.pace, np.count_nonzero(ids, axis=1), counts)
    prior, vectors = in_step[:, row, token] * allowed, queries.vectors[:, row, token]
    said = _word_scores(vectors, keys, way, states[row]) * prior
    opposite = _word_scores(vectors, keys, _OPPOSITE[way], states[row]) * prior

    scores = _bounded(product(queries.vectors, keys.vectors[0][:, states].swapaxes(2, 3))) * in_step
    scores[:, row, token], scores[:, ids == PADDING] = said, 1
    skip, enter = keys.skip[:, states], keys.enter[:, states]
    where = leave_one_out_posterior(scores, queries.moves, skip, enter, exists)
    places = _shares(where * scores).mean(axis=0) @ state / 2

    where = _shares((where[:, row, token] + _TINY) * allowed)
    said, opposite = where * said, where * opposite
    as_said, as_opposite = (np.log(fit.sum(axis=2)).mean(axis=0) for fit in (said, opposite))
    margin = net.scale * (as_said - as_opposite + _agreement(queries, row, token, way))
    stations = states[row] // 2
    shown = said.mean(axis=0) * _shows(way, features, stations)
    shown += opposite.mean(axis=0) * _shows(_OPPOSITE[way], features, stations)
    columns = margin, net.scale * as_said, shown.argmax(axis=1) // 2
    found = map(DirectionFit, *(column.tolist() for column in columns))
    for text, of_tokens in zip(texts, places, strict=True):
        yield Fit(of_tokens, {mention.token: next(found) for mention in text.directions})


def leave_one_out_posterior(
    scores: Floats, moves: Singles, skip: Singles, enter: Singles, exists: Bools
) -> Floats:
    """In proportion to the chance that each token is at each state, leaving its own score out.

    A token stays at the state of the one before it or, with the chance `moves`, goes on to a later
    one. That adds the log scores of the states that it must `skip`, and of the one to `enter`.
    """
    skipped = np.cumsum(skip * exists, axis=-1, dtype=float)
    ahead = skipped - skip * exists
    later = np.triu(np.ones(2 * exists.shape[1:], dtype=bool), 1) & exists[:, None]
    onward = np.zeros((*skip.shape, skip.shape[-1]))
    np.exp((ahead + enter)[..., None, :] - skipped[..., None], out=onward, where=later)
    # By token first, so that each step reads one piece of memory.
    scores = np.moveaxis(scores, 2, 0).astype(float, "C")
    goes = np.moveaxis(moves[..., None], 2, 0).astype(float, "C")
    where, now = np.empty(scores.shape), np.exp(ahead) * exists
    for at in range(len(scores)):
        if at:
            now += goes[at] * ((now[..., None, :] @ onward)[..., 0, :] - now)
        where[at] = now
        now *= scores[at]
        now = now if at % _RESCALE_EVERY else _shares(now)
    rest = np.exp(skipped[..., -1:] - skipped) * exists
    for at in reversed(range(len(scores))):
        where[at] *= rest
        rest *= scores[at]
        rest += goes[at] * ((onward @ rest[..., None])[..., 0] - rest)
        rest = rest if at % _RESCALE_EVERY else _shares(rest)
    return np.moveaxis(where, 0, 2)


def _in_step(pace: Singles, tokens: Ints, stations: Ints) -> Singles:
    """A token halfway through its text tends to speak of the middle of the path."""
    in_text = np.arange(pace.shape[2]) / np.maximum(tokens - 1, 1)[:, None]
    in_path = np.arange(2 * stations.max() - 1) / (2 * stations - 2)[:, None]
    apart = (in_text[..., None] - in_path[:, None]).astype(np.float32)
    return np.exp(np.maximum(-pace[..., None] * apart**2, -30))


def _word_scores(vectors: Floats, keys: Keys, ways: Ints, states: Ints) -> Floats:
    scores = np.empty((len(vectors), *states.shape))
    for way in set(ways.tolist()):
        says_it = ways == way
        of_states = keys.vectors[1 + way][:, states[says_it]].swapaxes(2, 3)
        scores[:, says_it] = product(vectors[:, says_it, None], of_states)[:, :, 0]
    return _bounded(scores)


def _agreement(queries: Queries, row: Ints, token: Ints, way: Ints) -> Floats:
    """How well each side goes with the sides before and after it, as in "another left"."""
    sides = np.flatnonzero(_IS_SIDE[way])
    first, second = np.split(queries.links[:, row[sides], token[sides]], 2, axis=2)
    same = (first[:, :-1] * second[:, 1:]).sum(axis=2) + first[:, :-1, 0] + second[:, 1:, 0]
    signs = np.where(np.diff(way[sides]), -1, 1) * (np.diff(row[sides]) == 0)
    links = same.mean(axis=0) * signs / (1 + abs(np.diff(token[sides])) / LINK_TOKENS)
    found = np.zeros(len(way))
    found[sides[1:]] += links
    found[sides[:-1]] += links
    return found


def _shows(ways: Ints, features: Features, stations: Ints) -> Floats:
    """How plainly each station shows each way. The network also sees a station's neighbours, so it
    may put a word beside the turn that it means."""
    turn, slope = features.turn[stations], features.slope[stations]
    plainly = np.choose(ways[:, None], [-turn / 45, turn / 45, slope, -slope, abs(turn) / 90 - 0.5])
    return np.clip(np.nan_to_num(plainly, nan=1), 0.03, 1)  # An unknown turn may be any.


def _bounded(scores: NDArray[np.floating]) -> Floats:
    return np.exp(BOUND * np.tanh(scores / BOUND))


def _shares(weights: Floats) -> Floats:
    return weights / (weights.sum(axis=-1, keepdims=True) + _TINY)
