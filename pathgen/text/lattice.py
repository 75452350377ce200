"""Summing over every alignment of tokens with a path that keeps their order.

A token is at a *state*: a station (even) or the way on from it (odd). One pass each way gives, for
every token, where all the other tokens put it. A direction word is judged by how it fits there.

An array's last axis is the texts of a batch, or their direction words, since NumPy is quickest
along a long one. Sums are in double precision, so that their order does not show in a figure.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import msgspec
import numpy as np

from pathgen.text.features import Features, Singles
from pathgen.text.mentions import DOWN, LEFT, OPPOSITE, RIGHT, UP, WAYS, Text
from pathgen.text.network import PADDING, Keys, Network
from pathgen.world.geometry import Bools, Floats, Ints

# No token's log score passes this, so that no single word overrules all others.
BOUND = 8.0
LINK_TOKENS = 10  # Two side words say half as much of each other when they are this far apart.
PACE = 4.0  # How hard a token is drawn to the place in the path that it has in the text.
# The tokens times the states of one batch, which keeps its arrays in the processor's cache.
BATCH_CELLS = 60_000
_TINY = 1e-300
_RESCALE_EVERY = 4  # A token scales the weights by 1e-17 at worst, so they cannot vanish in four.
# By a way's place in WAYS.
_OPPOSITE = np.array([WAYS.index(OPPOSITE.get(way, way)) for way in WAYS])
_IS_SIDE, _IS_STAIRS = np.isin(WAYS, [LEFT, RIGHT]), np.isin(WAYS, [UP, DOWN])


class DirectionFit(msgspec.Struct, gc=False):
    """A direction word's log odds, and the station that it speaks of."""

    against_opposite: float
    against_unfounded: float  # Against a word that was said of some other route.
    site: int


class Fit(msgspec.Struct):
    """One text on its route: each token's mean station, and each direction word's fit by token."""

    places: Floats
    directions: dict[int, DirectionFit]


def fits(net: Network, said: Sequence[tuple[Text, int]], features: Features) -> list[Fit]:
    """Each text comes with the number of its route in `features`. None is empty."""
    routes, keys, shows = [route for _, route in said], net.keys(features), _shows(features)
    firsts, counts = (np.cumsum(features.counts) - features.counts)[routes], features.counts[routes]
    found: dict[int, Fit] = {}
    for batch in _batches([len(text.blind) for text, _ in said], counts.tolist()):
        texts = [said[at][0] for at in batch]
        fitted = _fit_batch(net, texts, firsts[batch], counts[batch], keys, shows)
        found.update(zip(batch, fitted, strict=True))
    return [found[at] for at in range(len(said))]


def _batches(lengths: list[int], counts: list[int]) -> Iterator[list[int]]:
    """Yield the numbers of texts of about one length, by their tokens and their stations."""
    batch: list[int] = []
    states = 0
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        states = max(states, 2 * counts[at])
        if batch and (len(batch) + 1) * lengths[at] * states > BATCH_CELLS:
            yield batch
            batch, states = [], 2 * counts[at]
        batch.append(at)
    if batch:
        yield batch


def _fit_batch(
    net: Network, texts: list[Text], firsts: Ints, counts: Ints, keys: Keys, shows: Floats
) -> Iterator[Fit]:
    """Each text's route has `counts` stations, from that one of `firsts` on."""
    lengths = np.array([len(text.blind) for text in texts], dtype=np.int64)
    is_token = np.arange(lengths.max())[:, None] < lengths
    words = np.full(is_token.shape, PADDING, dtype=np.int64)
    words.T[is_token.T] = list(map(net.id_of, chain.from_iterable(text.blind for text in texts)))
    vectors, timing, links = net.queries(words, lengths)
    vectors = vectors.astype(float) / (BOUND * vectors.shape[2] ** 0.5)
    state = np.arange(2 * counts.max() - 1)[:, None]
    exists = state < 2 * counts - 1
    states = 2 * firsts + state * exists  # Their rows in `keys`.
    lags = _lags(timing[..., 1], lengths, counts)

    # Each direction word is scored as it is said, and as its opposite.
    directions = [
        (at, mention.token, WAYS.index(mention.way))
        for at, text in enumerate(texts)
        for mention in text.directions
    ]
    text, token, way = np.array(directions, dtype=np.intp).reshape(-1, 3).T
    ways = np.array([way, _OPPOSITE[way]])[:, None]
    # A turn is made at a station, and stairs may be taken there or on the way.
    allowed = exists[:, text] & (_IS_STAIRS[way] | (state % 2 == 0))
    matches = np.einsum(
        "wsdk,dk->wsd", keys.vectors[1 + ways, states[:, text]], vectors[token, text]
    )
    either = _scores(matches, lags[token, :, text].T) * allowed

    plain = keys.vectors[0].take(states.T, axis=0).astype(float)
    scores = _scores((vectors.swapaxes(0, 1) @ plain.swapaxes(1, 2)).transpose(1, 2, 0), lags)
    scores[token, :, text], scores.swapaxes(1, 2)[~is_token] = either[0].T, 1
    skip, enter = keys.costs[states].astype(float).transpose(2, 0, 1)
    moves = np.exp(timing[..., 0].astype(float)) * is_token
    where = leave_one_out_posterior(scores, moves, -np.logaddexp(0, skip), enter, exists)
    scores *= where
    places = state[:, 0] / 2 @ scores / (scores.sum(axis=1) + _TINY)

    either *= _shares((where[token, :, text].T + _TINY) * allowed)
    as_said, as_opposite = np.log(either.sum(axis=1))
    margin = net.scale * (as_said - as_opposite + _agreement(links, text, token, way))
    shown = (either * shows[ways, states[:, text] // 2]).sum(axis=0)
    columns = margin, net.scale * as_said, shown.argmax(axis=0) // 2
    found = map(DirectionFit, *(column.tolist() for column in columns))
    for one, of_tokens in zip(texts, places.T, strict=True):
        yield Fit(of_tokens, {mention.token: next(found) for mention in one.directions})


def leave_one_out_posterior(
    scores: Floats, moves: Floats, skip: Floats, enter: Floats, exists: Bools
) -> Floats:
    """In proportion to the chance that each token is at each state, leaving its own score out.

    A token stays at the state of the one before it or, with the odds `moves`, goes on to a later
    one. That adds the log scores of the states that it must `skip`, and of the one to `enter`.
    """
    # To charge for each state that is skipped is to pay back for each one that is not. Then a move
    # scores the same from wherever it comes.
    now = np.exp(-skip) * exists
    gains = moves[:, None] * (now * np.exp(enter))
    earlier = np.tri(len(now), k=-1)
    where = np.empty(scores.shape)
    for at in range(len(scores)):
        where[at] = now + gains[at] * (earlier @ now) if at else now
        now = where[at] * scores[at]
        now = now if at % _RESCALE_EVERY else _shares(now)
    rest = exists.astype(float)
    for at in reversed(range(len(scores))):
        where[at] *= rest
        rest *= scores[at]
        rest += earlier.T @ (gains[at] * rest)
        rest = rest if at % _RESCALE_EVERY else _shares(rest)
    return where


def _lags(pace: Singles, tokens: Ints, stations: Ints) -> Singles:
    """What each token loses at each state: one halfway through its text tends to speak of the
    middle of the path."""
    in_text = np.arange(len(pace))[:, None] / np.maximum(tokens - 1, 1)
    in_path = np.arange(2 * stations.max() - 1)[:, None] / (2 * stations - 2)
    lags = np.square(in_text.astype(np.float32)[:, None] - in_path.astype(np.float32))
    lags *= PACE * np.log(1 + np.exp(pace - 1))[:, None]
    return np.minimum(lags, 30, out=lags)


def _scores(matches: Floats, lags: Singles) -> Floats:
    """`matches` are in units of BOUND."""
    return np.exp(BOUND * np.tanh(matches.astype(np.float32, "C")) - lags).astype(float)


def _agreement(links: Singles, text: Ints, token: Ints, way: Ints) -> Floats:
    """How well each side goes with the sides before and after it, as in "another left"."""
    sides = np.flatnonzero(_IS_SIDE[way])
    one, other, half = sides[:-1], sides[1:], links.shape[2] // 2
    first = links[token[one], text[one], :half].astype(float)
    second = links[token[other], text[other], half:]
    same = (first * second).sum(axis=1) + first[:, 0] + second[:, 0]
    signs = np.where(way[one] == way[other], 1, -1) * (text[one] == text[other])
    pairs = same * signs / (1 + abs(token[other] - token[one]) / LINK_TOKENS)
    found = np.zeros(len(way))
    found[one] += pairs
    found[other] += pairs
    return found


def _shows(features: Features) -> Floats:
    """How plainly each station shows each of WAYS. The network also sees a station's neighbours, so
    it may put a word beside the turn that it means."""
    turn, slope = features.turn, features.slope
    plainly = np.array([-turn / 45, turn / 45, slope, -slope, abs(turn) / 90 - 0.5])
    return np.maximum(np.fmin(plainly, 1), 0.03)  # An unknown turn, which is NaN, may be any.


def _shares(weights: Floats) -> Floats:
    """Over the states, which are the first axis."""
    return weights / (weights.sum(axis=0) + _TINY)
