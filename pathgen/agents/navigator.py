"""A model that chooses one action at a time, and the layers that the policies share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pathgen.agents.examples import END, PAD, UNKNOWN
from pathgen.agents.senses import CAPTION_COLUMNS, GEOMETRY_VALUES, Senses
from pathgen.agents.walking import STOP, ActionScorer, Walks
from pathgen.world.geometry import Floats, Ints

WORD_SIZE = 48
COUNTED_STEPS = 16
PLACES = 12  # A token is told in which of this many parts of its text it lies.
WORD_DROPOUT = 0.15
DROPOUT = 0.2
NOISE = 0.4
CAPTION_DROPOUT = 0.5


class EncodedPaths(NamedTuple):
    """`history` is walks x steps x width, as are the ways of `arrival`. `ways` has a row for each
    action that was open: that of `walk` at `step`, numbered `action`."""

    history: Tensor
    arrival: Tensor
    ways: Tensor
    walk: Tensor
    step: Tensor
    action: Tensor

    def agreement(self, wanted: Tensor) -> Tensor:
        """Of each way with what is `wanted`, walks x steps x width, at its step."""
        at = self.walk * wanted.shape[1] + self.step
        return (wanted.flatten(0, 1).index_select(0, at) * self.ways).sum(dim=1)

    def only(self, which: Tensor) -> "EncodedPaths":
        return EncodedPaths(self.history, self.arrival, *(column[which] for column in self[2:]))


class EncodedText(NamedTuple):
    """Each token, and its state."""

    tokens: Tensor
    states: Tensor

    def take(self, rows: Tensor) -> "EncodedText":
        return EncodedText(self.tokens[rows], self.states.index_select(0, rows))


class PathEncoder(nn.Module):
    """Each step of a walk: its number, the way by which it was reached, and its ways out."""

    def __init__(self, senses: int, width: int) -> None:
        super().__init__()
        self.way = nn.Linear(senses, width)
        self.mix = nn.Linear(2 * width, width)
        self.count = nn.Parameter(0.1 * torch.randn(COUNTED_STEPS, width))

    def forward(self, senses: Senses, walks: Walks, since: int = 0) -> EncodedPaths:
        """The first `since` steps are left out, and not counted in the result."""
        nodes, live, facing = walks.nodes, walks.live[:, since:], walks.facings(senses.world)
        walk, step = np.nonzero(live)
        step += since
        before = np.maximum(step - 1, 0)
        here = nodes[walk, step]
        at, action = np.nonzero(senses.world.ways[here] >= 0)
        values = senses.of(
            np.concatenate([nodes[walk, before], here[at]]),
            np.concatenate([here, senses.world.ways[here[at], action]]),
            np.concatenate([facing[walk, before], facing[walk, step][at]]),
            walks.mirrored[np.concatenate([walk, walk[at]])],
        )
        sensed = self.tensor(values)
        if self.training:  # Exact angles and lengths would let it learn the houses by heart.
            geometry = sensed[:, 1:GEOMETRY_VALUES]
            geometry += NOISE * (2 * torch.rand_like(geometry) - 1)
        if self.training and senses.captions is not None:  # So would all of a view's captions.
            seen = sensed[:, CAPTION_COLUMNS]
            kept = torch.rand((len(nodes), seen.shape[1]), device=seen.device) >= CAPTION_DROPOUT
            seen *= (kept / (1 - CAPTION_DROPOUT))[self.tensor(np.concatenate([walk, walk[at]]))]
        arrival, ways = self.way(sensed).relu().split([len(here), len(at)])
        around = torch.zeros_like(arrival).index_add(0, self.tensor(at), ways) / 4
        # Padding repeats a walk's last step, which nothing after it reads.
        rows = self.tensor(np.cumsum(live) - 1)
        steps = self.mix(torch.cat([arrival, around], dim=1)).index_select(0, rows)
        numbers = self.tensor(np.arange(since, nodes.shape[1]).clip(max=COUNTED_STEPS - 1))
        history = steps.view(*live.shape, -1) + self.count.index_select(0, numbers)
        arrival = arrival.index_select(0, rows).view(history.shape)
        places = walk[at], step[at] - since, action
        return EncodedPaths(history, arrival, ways, *map(self.tensor, places))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.way.weight.device)


class TextEncoder(nn.Module):
    """A BiLSTM whose directions differ in their word vectors alone, so that both are one call."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.words, self.embed = words, nn.Embedding(2 * words, WORD_SIZE)
        nn.init.normal_(self.embed.weight, std=0.3)
        self.lstm = nn.LSTM(WORD_SIZE, width // 2, batch_first=True)
        self.embed_place = nn.Embedding(PLACES, width)
        nn.init.normal_(self.embed_place.weight, std=0.1)

    def forward(self, ids: Ints) -> EncodedText:
        tokens = torch.as_tensor(ids, device=self.embed.weight.device)
        if self.training:
            dropped = torch.rand(tokens.shape, device=tokens.device) < WORD_DROPOUT
            tokens = tokens.masked_fill(dropped & (tokens > END), UNKNOWN)
        places = np.arange(ids.size).reshape(ids.shape)
        mirror = 2 * places[:, :1] + (ids != PAD).sum(axis=1, keepdims=True) - 1 - places
        reverse = torch.as_tensor(np.where(ids != PAD, mirror, places), device=tokens.device)
        both = torch.cat([tokens, tokens.take(reverse) + self.words])
        ahead, back = self.lstm(self.embed(both))[0].chunk(2)
        back = back.flatten(0, 1).index_select(0, reverse.flatten()).view(ahead.shape)
        share = (np.arange(ids.shape[1]) / (ids != PAD).sum(axis=1, keepdims=True)).clip(max=0.99)
        place = self.embed_place(
            torch.as_tensor((PLACES * share).astype(int), device=tokens.device)
        )
        states = torch.cat([ahead, back], dim=2) + place
        return EncodedText(tokens, drop_channels(states, self.training))


class Listener(nn.Module):
    """Finds each step in the text, keeps track of what was heard, and listens for what is next."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(2 * width, width), nn.Linear(width, width)
        self.lstm = nn.LSTM(2 * width, width, batch_first=True)
        self.out = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, history: Tensor, text: EncodedText) -> Tensor:
        return self.resume(history, text, history.new_zeros(3, *history[:, 0].shape))[0]

    def resume(self, history: Tensor, text: EncodedText, past: Tensor) -> tuple[Tensor, Tensor]:
        """With the new `past`: the sum of the steps so far, and the LSTM's two states."""
        words, present = text.states, text.tokens != PAD
        sums = history.cumsum(dim=1) + past[0, :, None]
        heard = attend(self.first(torch.cat([history, sums / 3], dim=2)), words, present)
        states, kept = self.lstm(torch.cat([history, heard], dim=2), (past[1:2], past[2:]))
        heard = attend(self.second(states), words, present)
        wanted = self.out(drop_channels(torch.cat([states, heard], dim=2), self.training))
        return wanted, torch.cat([sums[None, :, -1], *kept])


def attend(queries: Tensor, memory: Tensor, present: Tensor) -> Tensor:
    """For each query, a weighted mean of the rows of `memory` that are `present`."""
    scores = (queries @ memory.mT).masked_fill(~present[:, None], -torch.inf)
    return scores.softmax(dim=2) @ memory


def drop_channels(sequences: Tensor, training: bool) -> Tensor:
    """Dropout with one mask for a whole sequence, which needs far fewer random numbers."""
    if not training:
        return sequences
    return sequences * ((torch.rand_like(sequences[:, :1]) >= DROPOUT) / (1 - DROPOUT))


class Navigator(nn.Module, ABC):
    """The base of a policy's model, which must encode a text and score each way out."""

    def __init__(self, senses: int, width: int) -> None:
        super().__init__()
        self.paths = PathEncoder(senses, width)

    @abstractmethod
    def encode_text(self, tokens: Ints) -> EncodedText: ...

    @abstractmethod
    def scores(self, text: EncodedText, encoded: EncodedPaths) -> Tensor:
        """One for each way of `encoded`. The policy is their softmax at each step."""

    def encode_paths(self, senses: Senses, walks: Walks) -> EncodedPaths:
        return self.paths(senses, walks)

    def log_probs(self, senses: Senses, text: EncodedText, walks: Walks, last: bool) -> Tensor:
        """Steps x actions, for every step of every walk in turn, or for the `last` of each."""
        encoded, tensor = self.encode_paths(senses, walks), self.paths.tensor
        if last:
            encoded = encoded.only(encoded.step == tensor(walks.sizes - 1)[encoded.walk])
        return log_softmax_by_step(
            self.scores(text.take(tensor(walks.rows)), encoded), encoded, senses
        )

    def scorer(self, senses: Senses, tokens: Ints) -> ActionScorer:
        """For searching with these instructions, without gradients."""
        text = self.encode_text(tokens)

        @torch.inference_mode()
        def score(walks: Walks) -> Floats:
            return self.log_probs(senses, text, walks, last=True).cpu().numpy()

        return score

    def incremental(self, senses: Senses, text: EncodedText) -> Callable[[Walks], Tensor]:
        """Return a function like `log_probs(last=True)`, for walks that grow between its calls."""
        return partial(self.log_probs, senses, text, last=True)


def log_softmax_by_step(scores: Tensor, encoded: EncodedPaths, senses: Senses) -> Tensor:
    """From a score for each way to log-probabilities, steps x actions."""
    row = (encoded.action == STOP).cumsum(dim=0) - 1  # Each step's ways begin with its STOP.
    table = scores.new_full((int(row[-1]) + 1, senses.world.ways.shape[1]), -torch.inf)
    return table.index_put((row, encoded.action), scores).log_softmax(dim=1)
