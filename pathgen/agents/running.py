"""Using a trained agent: to follow instructions, to word paths, and to explain its steps."""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, cast

import msgspec
import numpy as np
import torch
from torch import Tensor

from pathgen import seeding
from pathgen.agents.agent import Agent, load_trained, using_device
from pathgen.agents.examples import END, MAX_TOKENS, PAD, UNKNOWN, Corpus, Example
from pathgen.agents.policies.generative import Generative, Speaker
from pathgen.agents.policy import RunOptions, check_options
from pathgen.agents.senses import Features, Senses
from pathgen.agents.walking import greedy
from pathgen.datasets.dataset import Dataset, find
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.runner import Chunk, Run, Tally
from pathgen.datasets.write import Progress
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.parallel import batched
from pathgen.sampling.wording import check_instructions, tally_of
from pathgen.styles.style import Speech, count_directions

RUN_AT_ONCE, DESCRIBED_AT_ONCE, EXPLAINED_AT_ONCE = 64, 256, 16
TEMPERATURE, LONGEST = 0.7, 80  # Of a speaker's sampling, and the most tokens that it says.


@torch.no_grad()
def follow(
    agent: Agent, dataset: Dataset, options: RunOptions, progress: Progress | None
) -> list[dict[str, Any]]:
    combine, beams_from = options.combine, options.beams_from
    check_options(
        agent.settings.policy, combine=combine, backtrack=options.backtrack, beams_from=beams_from
    )
    if combine:
        check_options(combine.settings.policy, combine=True)
    corpus = Corpus([dataset, beams_from] if beams_from else [dataset], need_paths=False)
    examples = corpus.examples[: len(corpus.spans[0])]
    walk = agent.policy.walker(agent, corpus, options)
    paths: dict[int, list[int]] = {}
    by_length = sorted(range(len(examples)), key=lambda row: len(examples[row].words))
    for rows in batched(by_length, RUN_AT_ONCE):
        paths.update(zip(rows, walk([examples[row] for row in rows]), strict=True))
        if progress:
            progress(len(rows))
    viewpoints = corpus.world.viewpoints
    return [
        {"instr_id": example.instr_id, "trajectory": [[viewpoints[node]] for node in paths[row]]}
        for row, example in enumerate(examples)
    ]


def describe(
    speaker: StrPath,
    dataset: Dataset,
    seed: int,
    instructions: int,
    features: StrPath | None,
    device: str,
) -> Dataset:
    check_instructions(instructions)
    with using_device(device) as chosen:
        agent = _load_generative(speaker, chosen)
    images = None if features is None else Features(features)
    options = {"source": dataset.name, "seed": seed, "instructions": instructions}
    provenance = Provenance().on_paths_of(dataset.provenance)
    runner = Run("describe", options | {"speaker": str(speaker)}, dataset.data, provenance)

    def reword(episodes: list[Episode]) -> Iterator[Chunk]:
        blank = [episode.reworded([""] * instructions) for episode in episodes]
        corpus = Corpus([Dataset(blank, dataset.data, dataset.name)], need_paths=True)
        keys = (
            seeding.key_of(int(seed), episode.scan, episode.path, number)
            for episode in episodes
            for number in range(instructions)
        )
        senses, texts = agent.senses(corpus, images), []
        with using_device(device), torch.no_grad():
            for some in batched(corpus.examples, DESCRIBED_AT_ONCE):
                texts += _speak(agent, senses, some, np.fromiter(keys, np.uint64, len(some)))
        by_episode, tally = list(batched(texts, instructions)), Tally()
        for group in by_scan(dataset, episodes):
            said = [by_episode[at] for at in group.places]
            tally.add(
                tally_of(group.routes, Speech(range(len(said)), said, count_directions(said)))
            )
        yield list(map(Episode.reworded, episodes, by_episode)), tally

    return runner.generate(
        dataset.name, lambda: (partial(reword, some) for some in dataset.map_chunks(list))
    )


def _load_generative(folder: StrPath, device: torch.device) -> Agent:
    agent = load_trained(folder, device)
    if not isinstance(agent.policy, Generative):
        raise PathgenError(
            f"{folder} holds a {agent.settings.policy} agent, which has no model of language. "
            "Train one with `policy=generative`."
        )
    return agent


def _speak(agent: Agent, senses: Senses, examples: list[Example], keys: seeding.Keys) -> list[str]:
    speaker, batch = cast(Speaker, agent["speaker"]), agent.batch(examples)
    walks = batch.starts.along(batch.paths)
    encoded = speaker.encode_taken(senses, walks, walks.sizes - 1)
    going, said = np.arange(len(keys)), np.full((len(keys), LONGEST), END)
    tokens, state = speaker.paths.tensor(said[:, 0]), None
    for place in range(LONGEST):
        states, state = speaker.lstm(speaker.embed(tokens)[:, None], state)
        unfinished = encoded.only(speaker.paths.tensor(going))
        everyone = states.new_zeros(len(keys), *states.shape[1:]).index_copy(
            0, unfinished.walk, states
        )
        scores = speaker.word_log_probs(speaker.hidden(everyone, unfinished, place)[:, 0])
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


class ExplainedStep(msgspec.Struct):
    """The choice among `actions` at a viewpoint, stopping included, with a value a token."""

    viewpoint: str
    actions: int
    one_minus_tent: list[float]


class Explanation(msgspec.Struct):
    instr_id: str
    tokens: list[str]
    steps: list[ExplainedStep]


@torch.no_grad()
def explain(
    agent: StrPath,
    dataset: Dataset,
    id: int | str | None,
    features: StrPath | None,
    device: str,
    progress: Progress | None,
) -> list[Explanation]:
    wanted = None
    if id is not None:
        episode, index = find(dataset, id)
        wanted = None if str(id) == str(episode.path_id) else episode.instr_ids()[index]
        dataset = Dataset([episode], dataset.data, dataset.name)
    with using_device(device) as chosen:
        model, corpus = _load_generative(agent, chosen), Corpus([dataset], need_paths=False)
        senses = model.senses(corpus, None if features is None else Features(features))
        examples = [example for example in corpus.examples if wanted in (None, example.instr_id)]
        explained: list[Explanation] = []
        for some in batched(examples, EXPLAINED_AT_ONCE):
            explained += _explained(model, senses, some)
            if progress:
                progress(len(some))
    return explained


def one_minus_tent(log_probs: Tensor) -> Tensor:
    """From log p(token | action), actions x tokens: 0 if it favours none, 1 if it decides."""
    if len(log_probs) == 1:
        return torch.zeros_like(log_probs[0])
    entropy = torch.special.entr(log_probs.softmax(dim=0)).sum(dim=0)
    return (1 - entropy / math.log(len(log_probs))).clamp(0, 1)


def _explained(agent: Agent, senses: Senses, examples: list[Example]) -> Iterator[Explanation]:
    speaker, batch, world = cast(Speaker, agent.navigator), agent.batch(examples), senses.world
    text = speaker.encode_text(batch.tokens)
    paths = greedy(speaker.scorer(senses, batch.tokens), world, batch.starts, agent.step_limit)
    encoded = speaker.encode_paths(senses, batch.starts.along(paths))
    log_probs = speaker.token_log_probs(text, encoded)
    for row, (example, walk) in enumerate(zip(examples, paths, strict=True)):
        tokens, steps = [*example.words[:MAX_TOKENS], "[end]"], []
        for step, node in enumerate(walk):
            by_action = log_probs[(encoded.walk == row) & (encoded.step == step), : len(tokens)]
            values = [round(value, 4) for value in one_minus_tent(by_action).tolist()]
            steps.append(ExplainedStep(world.viewpoints[node], len(by_action), values))
        yield Explanation(example.instr_id, tokens, steps)
