"""Summing over every alignment of tokens with a path that keeps their order.

A token is at a *state*: a station (even) or the way on from it (odd). One pass each way gives, for
every token, where all the other tokens put it. A direction word is judged by how it fits there.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.walks import split
from pathgen.text.directions import DOWN, LEFT, OPPOSITE, RIGHT, UP, WAYS, Text
from pathgen.text.network import BOUND, LINK_TOKENS, Keys, Network, Queries, product
from pathgen.text.stations import Singles, Stations
from pathgen.world.geometry import Bools, Floats, Ints

# The tokens times the states of one batch, which keeps its arrays in the processor's cache.
BATCH_CELLS = 60_000
_TINY = 1e-300
_RESCALE_EVERY = 4  # A token scales the weights by 1e-17 at worst, so they cannot vanish in four.
_OTHER = np.array([WAYS.index(OPPOSITE.get(way, way)) for way in WAYS])


class Fit(NamedTuple):
    """One text on its path. `places` has each token's mean station, and the rest is for each
    direction word: its log odds against its opposite, and against a word that was said of some
    other path; and the station that it speaks of."""

    places: Floats
    against_opposite: list[float]
    against_unfounded: list[float]
    stations: list[int]


def fits(net: Network, texts: Sequence[Text], paths: Ints, stations: Stations) -> list[Fit]:
    """Each text is of that one of `paths`. None is empty."""
    keys, firsts = net.keys(stations), (np.cumsum(stations.counts) - stations.counts)[paths]
    counts = stations.counts[paths]
    found: dict[int, Fit] = {}
    for batch in _batches([len(text.blind) for text in texts], counts.tolist()):
        own = _fit_batch(
            net, [texts[at] for at in batch], firsts[batch], counts[batch], stations, keys
        )
        found.update(zip(batch, own, strict=True))
    return [found[at] for at in range(len(texts))]


def _batches(lengths: list[int], counts: list[int]) -> Iterator[list[int]]:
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
    net: Network, texts: list[Text], firsts: Ints, counts: Ints, stations: Stations, keys: Keys
) -> Iterator[Fit]:
    ids = np.zeros((len(texts), max(len(text.blind) for text in texts)), dtype=np.intp)
    for own, text in zip(ids, texts, strict=True):
        own[: len(text.blind)] = list(map(net.id_of, text.blind))
    queries = net.queries(ids)
    state = np.arange(2 * counts.max() - 1)
    exists = state < 2 * counts[:, None] - 1
    states = 2 * firsts[:, None] + state * exists

    words = [
        (at, one.token, WAYS.index(one.way))
        for at, text in enumerate(texts)
        for one in text.directions
    ]
    row, token, way = np.array(words, dtype=np.intp).reshape(-1, 3).T
    # A turn is made at a station, and stairs may be taken there or on the way.
    allowed = exists[row] & (
        np.isin(way, [WAYS.index(UP), WAYS.index(DOWN)])[:, None] | (state % 2 == 0)
    )
    in_step = _in_step(queries.pace, np.count_nonzero(ids, axis=1), counts)
    prior = in_step[:, row, token] * allowed
    said, other = (
        _word_scores(queries.vectors[:, row, token], keys, own, states[row]) * prior
        for own in (way, _OTHER[way])
    )
    scores = _bounded(product(queries.vectors, keys.vectors[0][:, states].swapaxes(2, 3))) * in_step
    scores[:, row, token], scores[:, ids == 0] = said, 1
    where = by_the_others(
        scores, queries.moves, keys.skip[:, states], keys.enter[:, states], exists
    )
    places = _shares(where * scores).mean(axis=0) @ state / 2

    where = _shares((where[:, row, token] + _TINY) * allowed)
    as_said, as_other = (np.log((where * own).sum(axis=2)).mean(axis=0) for own in (said, other))
    margin = net.scale * (as_said - as_other + _agreement(queries, row, token, way))
    at = states[row] // 2
    shown = (where * said).mean(axis=0) * _shows(way, stations, at)
    shown += (where * other).mean(axis=0) * _shows(_OTHER[way], stations, at)
    columns = margin, net.scale * as_said, at[np.arange(len(at)), shown.argmax(axis=1)]
    sizes = np.bincount(row, minlength=len(texts))
    return map(Fit, places, *(split(column, sizes) for column in columns))


def by_the_others(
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
    scores, goes = (np.moveaxis(own, 2, 0).astype(float, "C") for own in (scores, moves[..., None]))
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
        own = ways == way
        theirs = keys.vectors[1 + way][:, states[own]].swapaxes(2, 3)
        scores[:, own] = product(vectors[:, own, None], theirs)[:, :, 0]
    return _bounded(scores)


def _agreement(queries: Queries, row: Ints, token: Ints, way: Ints) -> Floats:
    """How well each side goes with the sides before and after it, as in "another left"."""
    sides = np.flatnonzero(np.isin(way, [WAYS.index(LEFT), WAYS.index(RIGHT)]))
    first, second = np.split(queries.links[:, row[sides], token[sides]], 2, axis=2)
    same = (first[:, :-1] * second[:, 1:]).sum(axis=2) + first[:, :-1, 0] + second[:, 1:, 0]
    signs = np.where(np.diff(way[sides]), -1, 1) * (np.diff(row[sides]) == 0)
    links = same.mean(axis=0) * signs / (1 + abs(np.diff(token[sides])) / LINK_TOKENS)
    found = np.zeros(len(way))
    found[sides[1:]] += links
    found[sides[:-1]] += links
    return found


def _shows(ways: Ints, stations: Stations, at: Ints) -> Floats:
    """How plainly each station shows each way. The network also sees a station's neighbours, so it
    may put a word beside the turn that it means."""
    turn, slope = stations.turn[at], stations.slope[at]
    plainly = np.choose(ways[:, None], [-turn / 45, turn / 45, slope, -slope, abs(turn) / 90 - 0.5])
    return np.clip(np.nan_to_num(plainly, nan=1), 0.03, 1)  # An unknown turn may be any.


def _bounded(scores: NDArray[np.floating]) -> Floats:
    return np.exp(BOUND * np.tanh(scores / BOUND))


def _shares(weights: Floats) -> Floats:
    return weights / (weights.sum(axis=-1, keepdims=True) + _TINY)
