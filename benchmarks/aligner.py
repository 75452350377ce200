"""The audit's network in PyTorch, and a sum over alignments through which it can be fitted.

`fit_aligner.py` uses them. `pathgen/text/lattice.py` makes the same sum, without gradients.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from pathgen.text.features import ANGLES, BINS, FIRST, LAST, ROOMS, SIZES
from pathgen.text.lattice import BOUND, LINK_TOKENS, PACE
from pathgen.text.mentions import AROUND, LEFT, OPPOSITE, RIGHT, WAYS

# The lengths of the network's vectors.
WORD, HIDDEN, KEY, LINK = 64, 96, 32, 8
# A token's way is 0, or its place in WAYS from 1.
CODE = {way: code for code, way in enumerate(WAYS, start=1)}
OTHER = torch.tensor([0, *(CODE[OPPOSITE.get(way, way)] for way in WAYS)])


class Batch(NamedTuple):
    """Texts, the longest first, and their paths. Each has a row, which is padded with zeros."""

    words: Tensor
    ways: Tensor
    angles: Tensor
    sizes: Tensor
    rooms: Tensor
    stations: Tensor


class Judgement(NamedTuple):
    """By path, text and token, where path 0 is a text's own and the rest are other texts'.

    `said` is a token's log fit, `margin` its log odds against its opposite, and `places` its chance
    of being at each state.
    """

    said: Tensor
    margin: Tensor
    places: Tensor


class TextPart(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, WORD)
        self.context = nn.GRU(WORD, HIDDEN // 2, bidirectional=True)
        self.token = nn.Linear(HIDDEN + WORD, HIDDEN)
        self.query = nn.Linear(HIDDEN, KEY + 2 + 2 * LINK)

    def forward(self, words: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        """Return the fields of `network.Queries`. All are by token first, and then by text."""
        vectors = self.words(words)
        context = pad_packed_sequence(self.context(pack_padded_sequence(vectors, lengths))[0])[0]
        hidden = self.token(torch.cat([context, vectors], -1)).relu()
        return self.query(hidden).split([KEY, 2, 2 * LINK], -1)


class PathPart(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rooms = nn.Embedding(3 * ROOMS, HIDDEN)
        self.angles = nn.Linear(ANGLES * len(BINS), HIDDEN)
        self.sizes = nn.Linear(SIZES, HIDDEN)
        self.station = nn.Linear(3 * HIDDEN, HIDDEN)
        self.even = nn.Linear(HIDDEN, 2 * (4 * KEY + 2))
        self.side = nn.Linear(HIDDEN, 2 * KEY)

    def forward(self, angles: Tensor, sizes: Tensor, rooms: Tensor) -> tuple[Tensor, Tensor]:
        """Return the fields of `network.Keys`, for the stations of many paths end to end.

        Left's keys are right's for the mirrored path, so neither side is favoured.
        """
        angles = angles.flatten(1)
        base = self.sizes(sizes) + sum(self.rooms(rooms + torch.arange(3) * ROOMS).unbind(1))
        mirror = self.angles.weight.view(-1, ANGLES, len(BINS)).flip(-1).flatten(1)
        views = [self.angles(angles), F.linear(angles, mirror, self.angles.bias)]
        hidden = (base + torch.stack(views)).relu()
        before = hidden.roll(1, 1) * (1 - sizes[:, FIRST, None])
        after = hidden.roll(-1, 1) * (1 - sizes[:, LAST, None])
        hidden = hidden + self.station(torch.cat([before, hidden, after], -1)).relu()
        even = self.even((hidden[0] + hidden[1]) / 2).view(-1, 4 * KEY + 2)
        right, left = self.side(hidden).view(2, -1, KEY).unbind()
        plain, up, down, around, costs = even.split([KEY, KEY, KEY, KEY, 2], -1)
        return torch.stack([plain, left, right, up, down, around]), costs


class Aligner(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.text, self.path = TextPart(words), PathPart()

    def forward(self, batch: Batch, other_paths: int) -> Judgement:
        """Judge each text on its own path, and on those of the texts before it."""
        real, rows = batch.words > 0, torch.arange(len(batch.words))
        queries = (part.transpose(0, 1) for part in self.text(batch.words.T, real.sum(1)))
        vectors, timing, links = queries
        keys, costs = self.path(*(one.flatten(0, 1) for one in batch[2:5]))
        keys, costs = keys.unflatten(1, (len(rows), -1)), costs.unflatten(0, (len(rows), -1))
        paths = torch.stack([rows.roll(shift) for shift in range(1 + other_paths)])
        # The last station has no way on from it.
        keys, costs, stations = keys[:, paths, :-1], costs[paths, :-1], batch.stations[paths]

        state = torch.arange(costs.shape[2])
        exists = state < 2 * stations[..., None] - 1
        turns = torch.isin(batch.ways, torch.tensor([CODE[LEFT], CODE[RIGHT], CODE[AROUND]]))
        allowed = exists[:, :, None] & ~(turns[..., None] & (state % 2 == 1))
        in_text = torch.arange(real.shape[1]) / (real.sum(1, keepdim=True) - 1).clamp(min=1)
        apart = in_text[..., None] - (state / (2 * stations[..., None] - 2))[:, :, None]
        pace = (-PACE * F.softplus(timing[..., 1:] - 1) * apart.square()).clamp(-30)
        vectors, (row, at) = vectors / vectors.shape[2] ** 0.5, batch.ways.nonzero(as_tuple=True)

        def as_way(codes: Tensor) -> Tensor:
            return torch.einsum("dk,dpsk->pds", vectors[row, at], keys[codes, :, row])

        def fit(scores: Tensor, pace: Tensor) -> Tensor:
            return (BOUND * (scores / BOUND).tanh() + pace).exp()

        scores = torch.einsum("btk,pbsk->pbts", vectors, keys[0]).clone()
        scores[:, row, at] = as_way(batch.ways[row, at])
        said = fit(scores, pace) * allowed
        other = said.clone()
        other[:, row, at] = fit(as_way(OTHER[batch.ways[row, at]]), pace[:, row, at])

        fits, gates = torch.where(real[..., None], said, 1.0), timing[..., :1].sigmoid()
        where = _sum_over_alignments(fits, gates * real[..., None], costs, exists)
        where = F.normalize((where + 1e-30) * allowed, 1, 3, 0)
        as_said, as_other = ((where * one).sum(3) + 1e-30 for one in (said, other))
        margin = as_said.log() - as_other.log() + _agreement(links, batch.ways)
        return Judgement(as_said.log(), margin, where * said / as_said[..., None])


def _sum_over_alignments(fits: Tensor, gates: Tensor, costs: Tensor, exists: Tensor) -> Tensor:
    """Return the weight of each token at each state, but for its own fit."""
    state = torch.arange(exists.shape[2])
    skipped = (-F.softplus(costs[..., 0]) * exists).cumsum(2)
    ahead = F.pad(skipped, (1, 0))[..., :-1]
    moves = (ahead + costs[..., 1])[:, :, None] - skipped[..., None]
    moves = moves.masked_fill(state[:, None] >= state, -1e4).exp() * exists[:, :, None]
    tokens = list(zip(fits.unbind(2), gates.unbind(1), strict=True))

    now, before = ahead.exp() * exists, []
    for at, (fit, gate) in enumerate(tokens):
        before.append(now.lerp((now[..., None] * moves).sum(2), gate) if at else now)
        now = before[-1] * fit
        now = now / (now.detach().sum(2, keepdim=True) + 1e-30)
    rest, after = (skipped[..., -1:] - skipped).exp() * exists, []
    for fit, gate in tokens[::-1]:
        after.append(rest)
        rest = (rest := rest * fit).lerp((moves * rest[:, :, None]).sum(3), gate)
        rest = rest / (rest.detach().sum(2, keepdim=True) + 1e-30)
    return torch.stack(before, 2) * torch.stack(after[::-1], 2)


def _agreement(links: Tensor, ways: Tensor) -> Tensor:
    """For each side word, how well it goes with the side words before and after it."""
    row, at = ((ways == CODE[LEFT]) | (ways == CODE[RIGHT])).nonzero(as_tuple=True)
    first, second = links[row, at].chunk(2, -1)
    same = (first[:-1] * second[1:]).sum(1) + first[:-1, 0] + second[1:, 0]
    signs = torch.where(ways[row, at].diff() == 0, 1, -1) * (row.diff() == 0)
    pairs = same * signs / (1 + at.diff().clamp(min=0) / LINK_TOKENS)
    both = (F.pad(pairs, (1, 0)) + F.pad(pairs, (0, 1)))[: len(row)]
    return torch.zeros(ways.shape).index_put((row, at), both)
