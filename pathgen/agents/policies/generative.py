"""Kurita and Cho's policy: take the way after which a speaker would most likely say these words."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, ClassVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from pathgen.agents.agent import Agent
from pathgen.agents.examples import END, PAD, Minibatch
from pathgen.agents.imitation import imitation_loss
from pathgen.agents.navigator import WORD_SIZE, EncodedPaths, EncodedText, Navigator, drop_channels
from pathgen.agents.policy import LONG_RUN, Policy, Stage
from pathgen.agents.senses import Senses
from pathgen.agents.walking import STOP, Walks
from pathgen.world.geometry import Ints

TOKENS_A_STEP = 5
# A speaker's update scores one way of each walk, not all, so its batch can be larger.
PRETRAIN_BATCH, PRETRAIN_FACTOR = 128, 8
# Of the speaker's loss in tuning. Without it the model stops being one of language.
LANGUAGE_WEIGHT = 0.5
LONG_STEPS = 1000
# This share of a speaker's walks is cut short, as those that the policy scores will be.
UNFINISHED = 0.6
CACHED_VALUES = 150_000


class Speaker(Navigator):
    """A way's score is log p(instruction | the walk so far, the way).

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

    def encode_paths(self, senses: Senses, walks: Walks) -> EncodedPaths:
        encoded = self.paths(senses, walks)
        return encoded._replace(history=self.walk(encoded.history)[0])

    def encode_text(self, tokens: Ints) -> EncodedText:
        """A token's state knows the tokens before it."""
        before = np.column_stack([np.full(len(tokens), END), tokens[:, :-1]])
        states, _ = self.lstm(self.embed(self.paths.tensor(before)))
        return EncodedText(self.paths.tensor(tokens), drop_channels(states, self.training))

    def scores(self, text: EncodedText, encoded: EncodedPaths) -> Tensor:
        return self.token_log_probs(text, encoded).sum(dim=1)

    def token_log_probs(self, text: EncodedText, encoded: EncodedPaths) -> Tensor:
        """Ways x tokens."""
        columns, rows = text.tokens % self.side, text.tokens // self.side
        given, parts = self.given(columns), []
        for walk, hidden in self._hidden_parts(text.states, encoded, 0):
            by_row = self.row(given.index_select(0, walk).add_(hidden).relu_())
            by_column = self.column(hidden.relu_())
            parts.append(_chosen(by_column, columns[walk]) + _chosen(by_row, rows[walk]))
        return torch.cat(parts) * (text.tokens != PAD)[encoded.walk]

    def word_log_probs(self, hidden: Tensor) -> Tensor:
        """Of every word, for each row of `hidden`."""
        columns = self.column(hidden.relu()).log_softmax(dim=1)
        rows = self.row((hidden[:, None] + self.given.weight).relu()).log_softmax(dim=2)
        return (columns[..., None] + rows).mT.flatten(1)[:, : self.words]

    def hidden(self, states: Tensor, encoded: EncodedPaths, first: int = 0) -> Tensor:
        """Ways x tokens x width, for the tokens from the `first` on. Each attends to the way taken,
        to what is yet to come, which is a blank, and to the moves so far."""
        return torch.cat([hidden for _, hidden in self._hidden_parts(states, encoded, first)])

    def _hidden_parts(
        self, states: Tensor, encoded: EncodedPaths, first: int
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Each way's walk and its `hidden`, for as many ways at a time as fit in a CPU's cache."""
        moves = self.take(torch.cat([encoded.history[:, :-1], encoded.arrival[:, 1:]], dim=2))
        history = encoded.history[encoded.walk, encoded.step]
        taken = self.take(torch.cat([history, encoded.ways], dim=1))[:, None]
        memories = torch.cat([taken, 0 * taken, moves.index_select(0, encoded.walk)], dim=1)
        queries, priors = self.query(states), self.prior(states)
        pace = _pace(first, states.shape[1], moves.shape[1], states.device)
        size = max(1, CACHED_VALUES // states[0].numel()) if states.is_cpu else len(taken)
        ways = memories, encoded.walk, encoded.step, (encoded.action == STOP).long()
        for memory, walk, step, stops in zip(*(part.split(size) for part in ways), strict=True):
            scores = pace[stops, step].baddbmm_(memory, queries.index_select(0, walk).mT)
            yield walk, priors.index_select(0, walk).baddbmm_(scores.softmax(dim=1).mT, memory)

    def encode_taken(self, senses: Senses, walks: Walks, steps: Ints) -> EncodedPaths:
        """Each walk up to one of its steps, with the one way that it takes there, or its stop."""
        encoded, rows = self.encode_paths(senses, walks), np.arange(len(walks))
        there = walks.nodes[rows, np.minimum(steps + 1, walks.sizes - 1)]
        actions = (senses.world.ways[walks.nodes[rows, steps]] == there[:, None]).argmax(axis=1)
        step = self.paths.tensor(steps)[encoded.walk]
        action = self.paths.tensor(actions)[encoded.walk]
        return encoded.only((encoded.step == step) & (encoded.action == action))


def _chosen(scores: Tensor, which: Tensor) -> Tensor:
    return scores.log_softmax(dim=2).gather(2, which[..., None])[..., 0]


@lru_cache(maxsize=512)
def _pace(first: int, tokens: int, moves: int, device: torch.device) -> Tensor:
    """Where attention starts from, since words and steps keep roughly in pace.

    It is (going on, stopping) x step x memory x token.
    """
    stop, step, slot, place = np.ogrid[:2, : moves + 1, -2:moves, first : first + tokens]
    lag = place / TOKENS_A_STEP - np.where(slot < 0, step + slot + 2, slot)
    last = slot == np.where(stop, -2, -1)  # It answers for all the later words.
    scores = -0.5 * (np.where(last, np.minimum(lag, 0), lag) / (1 + place / 15)) ** 2
    absent = (slot >= step) | ((slot == -1) & (stop == 1))
    with torch.inference_mode(False):
        return torch.as_tensor(
            np.where(absent, -np.inf, scores), dtype=torch.float32, device=device
        )


def speaker_loss(
    speaker: Speaker, senses: Senses, batch: Minibatch, random: np.random.Generator
) -> Tensor:
    """The mean over tokens of -log p(token | the tokens before it, the path)."""
    walks = batch.starts.along(batch.paths)
    last = walks.sizes - 1
    steps = np.where(random.random(len(last)) < UNFINISHED, random.integers(last), last)
    encoded = speaker.encode_taken(senses, walks, steps)
    log_probs = speaker.scores(speaker.encode_text(batch.tokens), encoded)
    return -log_probs.sum() / (batch.tokens != PAD).sum()


class Generative(Policy):
    # The speaker is kept as it was before tuning, for `describe`.
    models: ClassVar = {"speaker": Speaker, "generative": Speaker}
    navigator = "generative"
    steps = 2600
    pretrain_steps = 1200
    batch = 64
    sampled = 1 / 3  # As in the paper.

    def suited_to(self, given: Mapping[str, Any]) -> dict[str, Any]:
        suited = LONG_RUN if given.get("steps", self.steps) >= LONG_STEPS else {}
        # A walk that often strays seldom gets to the end of a long path, where it learns to stop.
        return suited | {"sampled": self.sampled} if given.get("teacher") == "fidelity" else suited

    def stages(self, agent: Agent, senses: Senses, has_follower: bool) -> list[Stage]:
        settings = agent.settings
        speak = partial(speaker_loss, cast(Speaker, agent["speaker"]), senses)
        pretrain_batch = min(PRETRAIN_FACTOR * settings.batch, max(PRETRAIN_BATCH, settings.batch))
        model = cast(Speaker, agent.navigator)

        def tune(batch: Minibatch, random: np.random.Generator) -> Tensor:
            loss = imitation_loss(model, senses, batch, settings, random)
            return loss + LANGUAGE_WEIGHT * speaker_loss(model, senses, batch, random)

        return [
            Stage("speaker", "speaker", settings.pretrain_steps, pretrain_batch, speak),
            Stage("generative", "generative", settings.steps, settings.batch, tune, "speaker"),
        ]


POLICY = Generative()
