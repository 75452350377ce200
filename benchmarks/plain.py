"""A second follower, so that a gain is not one model's quirk.

It is the field's usual one: a BiLSTM, a GRU that attends to it, and Adam. A teacher leads half of
its walks. It senses what ours does, and shares no layer or training loop with ours.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import pathgen
from pathgen.agents.examples import END, PAD, UNKNOWN, Corpus, Example, Minibatch
from pathgen.agents.senses import CaptionReader, Senses, size_of
from pathgen.agents.walking import STOP

BATCH, SORTED_TOGETHER = 64, 8
WORD_SIZE = 48
DROPOUT, WORD_DROPOUT = 0.2, 0.1
RATE, WARM_UP = 2e-3, 0.03
TRAINING_STEPS, RUNNING_STEPS = 8, 20


class Plain(nn.Module):
    def __init__(self, words: list[str], rooms: list[str], width: int) -> None:
        """With no `rooms` it senses captions."""
        super().__init__()
        self.ids, self.rooms = {word: at for at, word in enumerate(words)}, rooms
        self.embed = nn.Embedding(len(words), WORD_SIZE)
        nn.init.normal_(self.embed.weight, std=0.3)
        self.ahead, self.back = (nn.LSTM(WORD_SIZE, width // 2, batch_first=True) for _ in "ab")
        self.way = nn.Sequential(nn.Linear(size_of(rooms, 0, not rooms), width), nn.ReLU())
        self.captions = None if rooms else CaptionReader()
        self.gru, self.query = nn.GRUCell(3 * width, width), nn.Linear(width, width)
        self.want = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))

    def senses(self, corpus: Corpus) -> Senses:
        captions = self.captions.read(corpus) if self.captions else None
        return Senses(corpus.world, self.rooms, corpus.rooms, captions=captions)

    def read(self, tokens: Tensor) -> Tensor:
        if self.training:
            dropped = (torch.rand(tokens.shape) < WORD_DROPOUT) & (tokens > END)
            tokens = tokens.masked_fill(dropped, UNKNOWN)
        places = torch.arange(tokens.numel()).view(tokens.shape)
        mirror = 2 * places[:, :1] + (tokens != PAD).sum(dim=1, keepdim=True) - 1 - places
        reverse = torch.where(tokens != PAD, mirror, places)
        ahead, _ = self.ahead(self.embed(tokens))
        back, _ = self.back(self.embed(tokens.take(reverse)))
        back = back.flatten(0, 1).index_select(0, reverse.flatten()).view(ahead.shape)
        words = torch.cat([ahead, back], dim=2)
        return words * nn.functional.dropout(torch.ones_like(words[:, :1]), DROPOUT, self.training)

    def walk(
        self, senses: Senses, batch: Minibatch
    ) -> Iterator[tuple[np.ndarray, np.ndarray, Tensor]]:
        """At each step: the rows still walking, where they are, and the scores of their actions."""
        world, starts, tokens = senses.world, batch.starts, torch.as_tensor(batch.tokens)
        words, padding = self.read(tokens), torch.where(tokens == PAD, -torch.inf, 0)[:, None]
        rows, here, facing = starts.rows, starts.ends, starts.heading
        state = words[:, 0].tanh()
        heard = arrival = torch.zeros_like(state)
        for _ in range(TRAINING_STEPS if self.training else RUNNING_STEPS):
            at, action = np.nonzero(world.ways[here] >= 0)
            there, owner = world.ways[here[at], action], torch.as_tensor(at)
            sensed = senses.of(here[at], there, facing[at], starts.mirrored[rows[at]])
            ways = self.way(torch.as_tensor(sensed))
            around = torch.zeros_like(state).index_add(0, owner, ways, alpha=0.25)
            state = self.gru(torch.cat([arrival, around, heard], dim=1), state)
            attention = padding.baddbmm(self.query(state)[:, None], words.mT).softmax(dim=2)
            heard = (attention @ words)[:, 0]
            known = nn.functional.dropout(torch.cat([state, heard], dim=1), DROPOUT, self.training)
            agreement = (self.want(known).index_select(0, owner) * ways).sum(dim=1)
            scores = torch.full(world.ways[here].shape, -torch.inf)
            scores = scores.index_put((owner, torch.as_tensor(action)), agreement)
            yield rows, here, scores

            luck = -torch.rand_like(scores).log().neg().log() if self.training else 0
            chosen = (scores.detach() + luck).argmax(dim=1).numpy()
            if self.training:  # From its own walks on R2R alone, it may never tell left from right.
                chosen = np.where(rows % 2, chosen, world.toward(here, batch.goals[rows]))
            taken = np.flatnonzero((action == chosen[at]) & (action != STOP))
            if not len(taken):
                return
            going, arrival = at[taken], ways.index_select(0, torch.as_tensor(taken))
            bearing = world.bearing(here[going], there[taken])
            facing = np.where(np.isnan(bearing), facing[going], bearing)
            if len(going) < len(rows):
                state, heard, words, padding = (
                    tensor.index_select(0, owner[taken])
                    for tensor in (state, heard, words, padding)
                )
            rows, here = rows[going], there[taken]


def train(
    sources: Sequence[pathgen.Dataset],
    seed: int,
    steps: int,
    width: int,
    senses: str = "rooms",
    mix: float = 0.0,
    finish: float = 0.0,
) -> Plain:
    """`mix` and `finish` are as in `pathgen agent train`. Half of the episodes are mirrored."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    random, corpus = np.random.default_rng(seed), Corpus(sources, need_paths=True)
    rooms = sorted(set(corpus.rooms) - {""}) if senses == "rooms" else []
    model = Plain(corpus.vocabulary(), rooms, width)
    if model.captions:
        model.captions.fit(corpus)
    sensed = model.senses(corpus)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    batches: list[list[Example]] = []
    for part in (np.arange(steps) + 0.5) / steps:
        batches = batches or _draw(corpus, mix if part < 1 - finish else 0, random)
        batch = Minibatch.of(batches.pop(), model.ids, random.random(BATCH) < 0.5)
        rows, here, scores = zip(*model.walk(sensed, batch), strict=True)
        taught = corpus.world.toward(np.concatenate(here), batch.goals[np.concatenate(rows)])
        optimizer.zero_grad()
        nn.functional.cross_entropy(torch.cat(scores), torch.as_tensor(taught)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.param_groups[0]["lr"] = RATE * min(part / WARM_UP, 1, 1.5 * (1 - part))
        optimizer.step()
    return model.eval()


def _draw(corpus: Corpus, mix: float, random: np.random.Generator) -> list[list[Example]]:
    """Some batches, each of texts of like length."""
    size, first = SORTED_TOGETHER * BATCH, len(corpus.spans[0])
    later = np.arange(size) < mix * size
    chosen = random.integers(
        np.where(later, first, 0), np.where(later, len(corpus.examples), first)
    )
    drawn = sorted((corpus.examples[at] for at in chosen), key=lambda example: len(example.words))
    return [drawn[at * BATCH :][:BATCH] for at in random.permutation(SORTED_TOGETHER)]


@torch.no_grad()
def run(model: Plain, source: pathgen.Dataset) -> list[dict[str, Any]]:
    corpus = Corpus([source], need_paths=False)
    senses = model.senses(corpus)
    results = [{"instr_id": example.instr_id, "trajectory": []} for example in corpus.examples]
    for first in range(0, len(results), BATCH):
        for rows, here, _ in model.walk(
            senses, Minibatch.of(corpus.examples[first:][:BATCH], model.ids)
        ):
            for row, node in zip(rows, here, strict=True):
                results[first + row]["trajectory"].append([corpus.world.viewpoints[node]])
    return results
