"""The layers that all policies share: one reads a walk, one a text, and one ties the two."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pathgen.agents.senses import Senses
from pathgen.agents.tasks import END, PAD, UNKNOWN
from pathgen.agents.world import Trails
from pathgen.world.geometry import Ints

WORD_SIZE = 64
WORD_DROPOUT = 0.1
DROPOUT = 0.2


class Seen(NamedTuple):
    """`history` is walks x steps x width. `ways` has a row for each action that was open: that of
    `walk` at `step`, numbered `action`."""

    history: Tensor
    ways: Tensor
    walk: Tensor
    step: Tensor
    action: Tensor

    def only(self, which: Tensor) -> "Seen":
        return Seen(self.history, *(column[which] for column in self[1:]))


class Reading(NamedTuple):
    """Each token, and its state."""

    tokens: Tensor
    states: Tensor

    def take(self, rows: Tensor) -> "Reading":
        return Reading(self.tokens[rows], self.states.index_select(0, rows))


class PathEncoder(nn.Module):
    """An LSTM over the way by which each viewpoint was reached, and the mean of its ways out."""

    def __init__(self, senses: int, width: int) -> None:
        super().__init__()
        self.way = nn.Linear(senses, width)
        self.lstm = nn.LSTM(2 * width, width, batch_first=True)

    def forward(self, senses: Senses, trails: Trails) -> Seen:
        nodes, live, facing = trails.nodes, trails.live, trails.facings(senses.world)
        walk, step = np.nonzero(live)
        before = np.maximum(step - 1, 0)
        here = nodes[walk, step]
        at, action = np.nonzero(senses.world.ways[here] >= 0)
        values = senses.of(
            np.concatenate([nodes[walk, before], here[at]]),
            np.concatenate([here, senses.world.ways[here[at], action]]),
            np.concatenate([facing[walk, before], facing[walk, step][at]]),
            trails.mirrored[np.concatenate([walk, walk[at]])],
        )
        arrival, ways = self.way(self.tensor(values)).relu().split([len(here), len(at)])
        around = torch.zeros_like(arrival).index_add(0, self.tensor(at), ways) / 4
        inputs = arrival.new_zeros(live.size, self.lstm.input_size).index_copy(
            0, self.tensor(np.flatnonzero(live)), torch.cat([arrival, around], dim=1)
        )
        history, _ = self.lstm(inputs.view(*live.shape, -1))
        return Seen(history, ways, *map(self.tensor, (walk[at], step[at], action)))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.way.weight.device)


class TextEncoder(nn.Module):
    """A BiLSTM. Reversing each text by hand is several times faster on a CPU than packing."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, WORD_SIZE)
        nn.init.normal_(self.embed.weight, std=0.3)
        self.ahead = nn.LSTM(WORD_SIZE, width // 2, batch_first=True)
        self.back = nn.LSTM(WORD_SIZE, width // 2, batch_first=True)

    def forward(self, ids: Ints) -> Reading:
        tokens = torch.as_tensor(ids, device=self.embed.weight.device)
        if self.training:
            dropped = torch.rand(tokens.shape, device=tokens.device) < WORD_DROPOUT
            tokens = tokens.masked_fill(dropped & (tokens > END), UNKNOWN)
        count, length = tokens.shape
        places = torch.arange(count * length, device=tokens.device).view(count, length)
        mirror = 2 * places[:, :1] + (tokens != PAD).sum(dim=1, keepdim=True) - 1 - places
        order = torch.where(tokens != PAD, mirror, places).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, order).view(count, length, -1)

        words = self.embed(tokens)
        states = torch.cat([self.ahead(words)[0], reverse(self.back(reverse(words))[0])], dim=2)
        return Reading(tokens, drop_channels(states, self.training))


class Listener(nn.Module):
    """Attends to the text at each step, keeps track of what was heard, and attends again."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        self.lstm = nn.LSTM(2 * width, width, batch_first=True)
        self.out = nn.Linear(2 * width, width)

    def forward(self, history: Tensor, reading: Reading) -> Tensor:
        words, present = reading.states, reading.tokens != PAD
        heard = attend(self.first(history), words, present)
        states, _ = self.lstm(torch.cat([drop_channels(history, self.training), heard], dim=2))
        heard = attend(self.second(states), words, present)
        return self.out(drop_channels(torch.cat([states, heard], dim=2), self.training))


def attend(queries: Tensor, memory: Tensor, present: Tensor) -> Tensor:
    """For each query, a weighted mean of the rows of `memory` that are `present`."""
    scores = (queries @ memory.mT).masked_fill(~present[:, None], -torch.inf)
    return scores.softmax(dim=2) @ memory


def drop_channels(sequences: Tensor, training: bool) -> Tensor:
    """Dropout with one mask for a whole sequence, which needs far fewer random numbers."""
    if not training:
        return sequences
    return sequences * functional.dropout(torch.ones_like(sequences[:, :1]), DROPOUT)
