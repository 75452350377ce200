"""The two policies that choose one action at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor, nn

from pathgen.agents.encoder import (
    WORD_SIZE,
    Listener,
    PathEncoder,
    Reading,
    Seen,
    TextEncoder,
    drop_channels,
)
from pathgen.agents.senses import Senses
from pathgen.agents.tasks import END, PAD
from pathgen.agents.world import STOP, Trails
from pathgen.world.geometry import Ints

TOKENS_A_STEP = 5


class Policy(nn.Module, ABC):
    def __init__(self, senses: int, width: int) -> None:
        super().__init__()
        self.paths = PathEncoder(senses, width)

    @abstractmethod
    def read(self, tokens: Ints) -> Reading: ...

    @abstractmethod
    def scores(self, reading: Reading, seen: Seen) -> Tensor:
        """One for each way of `seen`. The policy is their softmax at each step."""

    def see(self, senses: Senses, trails: Trails) -> Seen:
        return self.paths(senses, trails)

    def log_probs(self, senses: Senses, reading: Reading, trails: Trails, last: bool) -> Tensor:
        """Steps x actions, for every step of every walk in turn, or for the `last` of each."""
        seen, tensor = self.see(senses, trails), self.paths.tensor
        if last:
            seen = seen.only(seen.step == tensor(trails.sizes - 1)[seen.walk])
        return _by_step(self.scores(reading.take(tensor(trails.rows)), seen), seen, senses)

    def onward(self, senses: Senses, reading: Reading) -> Callable[[Trails], Tensor]:
        """The last `log_probs` of walks that have all grown, to one size, since the call before."""
        return partial(self.log_probs, senses, reading, last=True)


def _by_step(scores: Tensor, seen: Seen, senses: Senses) -> Tensor:
    row = (seen.action == STOP).cumsum(dim=0) - 1  # Each step's ways begin with its STOP.
    table = scores.new_full((int(row[-1]) + 1, senses.world.ways.shape[1]), -torch.inf)
    return table.index_put((row, seen.action), scores).log_softmax(dim=1)


class Follower(Policy):
    """Discriminative: scores each way against what it has heard."""

    def __init__(self, words: int, senses: int, width: int) -> None:
        super().__init__(senses, width)
        self.text, self.listener = TextEncoder(words, width), Listener(width)

    def read(self, tokens: Ints) -> Reading:
        return self.text(tokens)

    def scores(self, reading: Reading, seen: Seen) -> Tensor:
        return seen.agreement(self.listener(seen.history, reading))

    def onward(self, senses: Senses, reading: Reading) -> Callable[[Trails], Tensor]:
        """It remembers what it has heard, and so reads each step once."""
        past, since = reading.states.new_zeros(3, *reading.states[:, 0].shape), 0

        def log_probs(trails: Trails) -> Tensor:
            nonlocal since
            seen, rows = self.paths(senses, trails, since), self.paths.tensor(trails.rows)
            own = reading if len(rows) == len(reading.tokens) else reading.take(rows)
            wanted, past[:, rows] = self.listener.resume(seen.history, own, past[:, rows])
            seen, since = seen.only(seen.step == wanted.shape[1] - 1), trails.nodes.shape[1]
            return _by_step(seen.agreement(wanted), seen, senses)

        return log_probs


class Speaker(Policy):
    """Generative (Kurita and Cho): a way's score is log p(instruction | the walk so far, the way).

    A word is chosen as a column of a square table and then a row, since a softmax over all words
    for every way would take most of the time.
    """

    def __init__(self, words: int, senses: int, width: int) -> None:
        super().__init__(senses, width)
        self.words, self.side = words, math.isqrt(words - 1) + 1
        self.embed = nn.Embedding(words, WORD_SIZE)
        self.lstm = nn.LSTM(WORD_SIZE, width, batch_first=True)
        self.walk = nn.LSTM(width, width, batch_first=True)
        self.take = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
        self.query, self.prior = nn.Linear(width, width), nn.Linear(width, width)
        self.column, self.row = nn.Linear(width, self.side), nn.Linear(width, self.side)
        self.given = nn.Embedding(self.side, width)

    def see(self, senses: Senses, trails: Trails) -> Seen:
        seen = self.paths(senses, trails)
        return seen._replace(history=self.walk(seen.history)[0])

    def read(self, tokens: Ints) -> Reading:
        """A token's state knows the tokens before it."""
        before = np.column_stack([np.full(len(tokens), END), tokens[:, :-1]])
        states, _ = self.lstm(self.embed(self.paths.tensor(before)))
        return Reading(self.paths.tensor(tokens), drop_channels(states, self.training))

    def scores(self, reading: Reading, seen: Seen) -> Tensor:
        return self.token_log_probs(reading, seen).sum(dim=1)

    def token_log_probs(self, reading: Reading, seen: Seen) -> Tensor:
        """Ways x tokens."""
        hidden, tokens = self.hidden(reading.states, seen), reading.tokens[seen.walk]
        column, row = tokens % self.side, tokens // self.side
        given = self.given(reading.tokens % self.side).index_select(0, seen.walk)
        columns = self.column(hidden.relu()).log_softmax(dim=2).gather(2, column[..., None])
        rows = self.row((hidden + given).relu()).log_softmax(dim=2).gather(2, row[..., None])
        return (columns + rows)[..., 0] * (tokens != PAD)

    def word_log_probs(self, hidden: Tensor) -> Tensor:
        """Of every word, for each row of `hidden`."""
        columns = self.column(hidden.relu()).log_softmax(dim=1)
        rows = self.row((hidden[:, None] + self.given.weight).relu()).log_softmax(dim=2)
        return (columns[..., None] + rows).mT.flatten(1)[:, : self.words]

    def hidden(self, states: Tensor, seen: Seen, first: int = 0) -> Tensor:
        """Ways x tokens x width, for the tokens from the `first` on. Each attends to the way taken,
        to what is yet to come, which is a blank, and to the moves so far."""
        moves = self.take(torch.cat([seen.history[:, :-1], seen.arrival[:, 1:]], dim=2))
        taken = self.take(torch.cat([seen.history[seen.walk, seen.step], seen.ways], dim=1))[
            :, None
        ]
        memory = torch.cat([taken, 0 * taken, moves.index_select(0, seen.walk)], dim=1)
        queries, prior = (it(states).index_select(0, seen.walk) for it in (self.query, self.prior))
        pace = _pace(first, states.shape[1], moves.shape[1], states.device)
        scores = pace[(seen.action == STOP).long(), seen.step].baddbmm(queries, memory.mT)
        return prior.baddbmm(scores.softmax(dim=2), memory)

    def taking(self, senses: Senses, trails: Trails, steps: Ints) -> Seen:
        """Each walk up to one of its steps, with the one way that it takes there, or its stop."""
        seen, rows = self.see(senses, trails), np.arange(len(trails))
        there = trails.nodes[rows, np.minimum(steps + 1, trails.sizes - 1)]
        actions = (senses.world.ways[trails.nodes[rows, steps]] == there[:, None]).argmax(axis=1)
        step, action = (self.paths.tensor(it)[seen.walk] for it in (steps, actions))
        return seen.only((seen.step == step) & (seen.action == action))


@lru_cache(maxsize=512)
def _pace(first: int, tokens: int, moves: int, device: torch.device) -> Tensor:
    """Where attention starts from, since words and steps keep roughly in pace.

    It is (going on, stopping) x step x token x memory.
    """
    stop, step, place, slot = np.ogrid[:2, : moves + 1, first : first + tokens, -2:moves]
    lag = place / TOKENS_A_STEP - np.where(slot < 0, step + slot + 2, slot)
    last = slot == np.where(stop, -2, -1)  # It answers for all the later words.
    scores = -0.5 * (np.where(last, np.minimum(lag, 0), lag) / (1 + place / 15)) ** 2
    absent = (slot >= step) | ((slot == -1) & (stop == 1))
    with torch.inference_mode(False):
        return torch.as_tensor(
            np.where(absent, -np.inf, scores), dtype=torch.float32, device=device
        )
