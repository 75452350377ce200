"""Wording paths with a trained speaker, the field's usual augmentation. Its words are unproved."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from pathgen import parallel, seeding
from pathgen.agents.agent import Agent, using_device
from pathgen.agents.examples import END, PAD, UNKNOWN, Corpus, Minibatch
from pathgen.agents.features import Features
from pathgen.agents.policies.generative import Speaker, load_generative
from pathgen.agents.senses import Senses
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.read import Source, read
from pathgen.files import StrPath
from pathgen.parallel import batched
from pathgen.sampling.wording import Chunk, Generated, Tally, check_instructions
from pathgen.styles.style import Speech, count_directions

TEMPERATURE = 0.7
LONGEST = 80
BATCH = 256


def describe(
    speaker: StrPath,
    source: Source,
    *,
    seed: int = 0,
    instructions: int = 3,
    features: StrPath | None = None,
    device: str = "auto",
) -> Dataset:
    """Word existing paths by sampling from a generative agent's speaker. Nothing proves the words.

    Args:
        speaker: The folder that `train` wrote with `policy="generative"`.
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        seed: The same seed gives the same words.
        instructions: How many wordings each path gets, from 1 to 100.
        features: The image features' file, if the agent was trained with one.
        device: A PyTorch device, or "auto" for a GPU if there is one.

    Returns:
        A Dataset of the same episodes with new instructions, which are made as they are read.

    Examples:
        >>> from pathgen import agents
        >>> episode = next(iter(pathgen.read("demo")))
        >>> _ = agents.train("demo", "generative", policy="generative", steps=2, batch=2, width=8)
        >>> (spoken,) = agents.describe("generative", episode, instructions=2)
        >>> spoken.path == episode.path, len(spoken.instructions)
        (True, 2)
    """
    check_instructions(instructions)
    dataset = read(source)
    with using_device(device) as chosen:
        agent = load_generative(speaker, chosen)
    images = None if features is None else Features(features)
    options = {"source": dataset.name, "seed": seed, "instructions": instructions}
    meta = {"command": "describe", "options": options | {"speaker": str(speaker)}}

    def reword(episodes: list[Episode]) -> Iterator[Chunk]:
        blank = [episode.reworded([""] * instructions) for episode in episodes]
        corpus = Corpus([Dataset(blank, dataset.data, dataset.name)], need_paths=True)
        keys = np.array(
            [
                seeding.key_of(int(seed), episode.scan, episode.path, number)
                for episode in episodes
                for number in range(instructions)
            ],
            np.uint64,
        )
        senses, texts = agent.senses(corpus, images), []
        with using_device(device), torch.no_grad():
            for some in (slice(at, at + BATCH) for at in range(0, len(keys), BATCH)):
                texts += _speak(agent, senses, agent.batch(corpus.examples[some]), keys[some])
        groups, tally = list(batched(texts, instructions)), Tally()
        for batch in by_scan(dataset, episodes):
            own = [groups[at] for at in batch.places]
            tally.add(Tally.of(batch.walks, Speech(range(len(own)), own, count_directions(own))))
        meta.update(Provenance().with_terms(dataset.data, tally.scans).to_meta())
        yield list(map(Episode.reworded, episodes, groups)), tally

    def chunks() -> Iterator[parallel.Task[Chunk]]:
        return (partial(reword, episodes) for episodes in dataset.map_chunks(list))

    return Generated(chunks, dataset.data, dataset.name, meta, jobs=1)


def _speak(agent: Agent, senses: Senses, batch: Minibatch, keys: seeding.Keys) -> list[str]:
    speaker = agent["speaker"]
    assert isinstance(speaker, Speaker)
    walks = batch.starts.along(batch.paths)
    encoded = speaker.encode_taken(senses, walks, walks.sizes - 1)
    going, said = np.arange(len(keys)), np.full((len(keys), LONGEST), END)
    tokens, state = speaker.paths.tensor(said[:, 0]), None
    for place in range(LONGEST):
        states, state = speaker.lstm(speaker.embed(tokens)[:, None], state)
        own = encoded.only(speaker.paths.tensor(going))
        everyone = states.new_zeros(len(keys), *states.shape[1:]).index_copy(0, own.walk, states)
        scores = speaker.word_log_probs(speaker.hidden(everyone, own, place)[:, 0])
        scores[:, [PAD, UNKNOWN]] = -torch.inf
        if place == 0:  # No instruction is empty.
            scores[:, END] = -torch.inf
        shares = (scores / TEMPERATURE).softmax(dim=1).cumsum(dim=1)
        draws = (seeding.below(seeding.mix(keys[going], place), 2**20) + 0.5) / 2**20
        tokens = (shares < speaker.paths.tensor(draws)[:, None] * shares[:, -1:]).sum(dim=1)
        said[going, place], more = tokens.cpu().numpy(), tokens != END
        going, tokens = going[more.cpu().numpy()], tokens[more]
        state = state[0][:, more], state[1][:, more]
        if not len(going):
            break
    words = agent.metadata.words
    return [_tidy(" ".join(words[token] for token in row if token != END)) for row in said.tolist()]


def _tidy(text: str) -> str:
    return re.sub(r"(^|\. )\w", lambda match: match[0].upper(), re.sub(r" ([.,;:!?])", r"\1", text))
