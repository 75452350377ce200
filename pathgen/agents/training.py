"""The one training loop. Each update depends on the seed and its number alone."""

import hashlib
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from pathgen.agents.agent import FILE, Agent, AgentMetadata, load, load_trained, using_device
from pathgen.agents.examples import Corpus, Example
from pathgen.agents.features import Features
from pathgen.agents.format_1 import with_old_defaults
from pathgen.agents.optimizer import Optimizer
from pathgen.agents.policy import Stage, check_options, policy_named
from pathgen.agents.settings import Settings
from pathgen.datasets.read import Sources, read_all
from pathgen.errors import PathgenError
from pathgen.files import StrPath, write_errors
from pathgen.seeding import key_of
from pathgen.trainers.shared.screening import Screening

SAVE_SECONDS = 20.0
WARM_UP = 0.03
# For up to this many instructions, about R2R's. More data needs less of it.
WEIGHT_DECAY, SMALL_DATASET = 0.3, 15_000
# This many batches are drawn at once and sorted by length, which halves the padding.
SORTED_TOGETHER = 8


class Training(msgspec.Struct):
    """`resumed_at` is how many of the `updates` had been made before this call."""

    out: str
    policy: str
    instructions: int
    parameters: int
    updates: int
    resumed_at: int


def train(
    sources: Sources,
    out: StrPath,
    *,
    features: StrPath | None = None,
    feature_size: int | None = None,
    follower: StrPath | None = None,
    allow_held_out: bool = False,
    device: str = "auto",
    progress: Callable[[str, int, int, float], None] | None = None,
    **options: Any,
) -> Training:
    """Train a small agent on the navigation graphs. The same call resumes one that was stopped.

    Args:
        sources: A Dataset, a split's name, a file's path, a list of episodes or one episode.
            With a list of these, `mix` and `finish` set the share of the first.
        out: The folder for the agent. One that holds a different agent is refused.
        features: A TSV or HDF5 file with image features of each viewpoint's 36 views.
        feature_size: Read only the first so many values of each view. The default is all, but a
            file that seems to hold class scores too must be given a size.
        follower: The folder of a trained follower, which a ranker takes in place of training one.
        allow_held_out: Train on val_seen's paths, and in the houses of val_unseen and test, too.
        device: A PyTorch device, or "auto" for a GPU if there is one.
        progress: Called after each update with the stage's name, the updates made, their total
            and the last loss.
        **options: The flags of `pathgen agent train`. Three defaults are those of the three
            policies, in order.

            - policy: "discriminative" (the default), "generative" or "ranker".
            - steps: Updates in the last stage (2,000, 2,600, 300). A long run has width 96,
              sampled 0.6 and learning_rate 0.005: a generative one from 1,000 on, and a
              discriminative one from 3,000 on, which also has finish 0.1. A generative one
              with the "fidelity" teacher keeps sampled 1/3.
            - pretrain_steps: Updates of a generative agent's speaker (1,200) or of a ranker's
              follower (2,000). If `steps` is given, that is the default.
            - batch: Instructions in an update (128, 64, 32).
            - seed: The same seed gives the same weights on one machine (0).
            - senses: "geometry" (the default), "rooms" for room labels too, or "captions" for
              what a captioner saw along each way out, and no room labels.
            - without: Hide "language" or "vision", for a baseline (None).
            - teacher: "goal" (the default) heads for the goal, "path" replays the path, and
              "fidelity" leads back to the path.
            - sampled: The share of steps that the agent takes, not the teacher (0.25, 1/3, 0.25).
            - mix: The share of each batch from the sources after the first (0.75).
            - finish: The last share of the updates, which use the first source alone (0).
            - mirror: The share of episodes mirrored, house and words (0.5, or 0 with `features`).
            - negatives: A list of a ranker's extra wrong pairs: "shuffled" and "counterfactual"
              paths, and "swapped" texts (none).
            - sll: Give a ranker the spatial language loss first (False).
            - scratch: Do not start a ranker from its follower's weights (False). Its default
              steps are then 1,000, after four times as many of matching texts with paths.
            - width: The size of the hidden layers, an even number (64).
            - learning_rate: Its peak (0.012).

    Returns:
        A report with `out`, `policy`, the numbers of `instructions`, `parameters` and `updates`,
        and `resumed_at`: how many of those updates had been made before this call.

    Examples:
        >>> from pathgen import agents
        >>> report = agents.train("demo", "follower", steps=2, batch=4, width=8)
        >>> report.policy, report.instructions, report.updates
        ('discriminative', 960, 2)
    """
    datasets = read_all(sources)
    if not datasets:
        raise PathgenError("There is nothing to train on. Give at least one dataset.")
    if features is not None:
        if options.get("mirror"):
            raise PathgenError("Image features cannot be mirrored. Drop `mirror=`.")
        options["mirror"] = 0
    elif feature_size is not None:
        raise PathgenError("`feature_size=` needs `features=`. Give that too, or drop it.")
    with using_device(device) as chosen:
        pretrained = None if follower is None else load_trained(follower, chosen)
        settings = _settings(options, pretrained)
        if resumes := Path(out, FILE).exists():  # Under the defaults with which it began.
            older = Settings.of(**with_old_defaults(options))
            settings = older if older == load(out)[0].settings else settings
        images = Features(features) if features else None
        if images and feature_size is not None:
            images = images.first(feature_size)
        elif images and pretrained is None and not resumes:
            images.refuse_logits()
        screening = Screening(datasets)
        corpus = Corpus(datasets, need_paths=True, screening=screening)
        # Masked words are not false, and an agent trained on them is a baseline.
        screening.refuse_for_training(allow_held_out, allow_masked=True)
        if options.get("teacher") is None and not resumes:
            _refuse_detours(corpus)
        torch.manual_seed(settings.seed)
        agent = Agent(_metadata(settings, corpus, images, pretrained))
        if pretrained is not None:
            agent.navigator.load_state_dict(pretrained.navigator.state_dict())
        if agent.captions and pretrained and pretrained.captions:
            agent.captions.load_state_dict(pretrained.captions.state_dict())
        elif agent.captions:
            agent.captions.fit(corpus)
        agent, stored_moments = _resumed(agent, out)
        agent.to(chosen)
        metadata, resumed_at = agent.metadata, agent.metadata.done
        stages = agent.policy.stages(agent, agent.senses(corpus, images), pretrained is not None)
        metadata.total = sum(stage.steps for stage in stages)
        with write_errors(out):
            Path(out).mkdir(parents=True, exist_ok=True)
        saved_at, stage_start = time.monotonic(), 0
        for stage in stages:
            first = metadata.done - stage_start
            for loss, moments in _updates(agent, stage, corpus, first, stored_moments):
                metadata.done += 1
                finished = metadata.done == metadata.total
                if metadata.done == 1 or finished or time.monotonic() - saved_at > SAVE_SECONDS:
                    agent.save(out, {} if finished else moments)
                    saved_at = time.monotonic()
                if progress:
                    progress(stage.name, metadata.done, metadata.total, loss)
            stage_start += stage.steps
    size = sum(weight.numel() for weight in agent.parameters())
    return Training(
        str(out), settings.policy, len(corpus.examples), size, metadata.total, resumed_at
    )


def _settings(options: dict[str, Any], follower: Agent | None) -> Settings:
    settings = Settings.of(**options)
    if follower is None:
        return settings
    check_options(settings.policy, follower=True)
    if follower.policy.navigator != policy_named(settings.policy).navigator:
        raise PathgenError(
            f"`follower=` holds a {follower.settings.policy} agent, which a {settings.policy} "
            "cannot start from. Give a discriminative one."
        )
    inherited = {"senses": follower.settings.senses, "width": follower.settings.width}
    for key, value in inherited.items():
        if options.get(key) not in (None, value):
            raise PathgenError(
                f"A {settings.policy} takes `{key}=` from its `follower=`, which has {value}."
            )
    return msgspec.structs.replace(settings, **inherited)


def _refuse_detours(corpus: Corpus) -> None:
    """If over a fifth of some 500 paths are more than a metre longer than they need be."""
    distance, detours = corpus.world.distance, []
    for example in corpus.examples[:: len(corpus.examples) // 500 + 1]:
        path = np.array(example.path)
        detours.append(distance(path[:-1], path[1:]).sum() - distance(path[0], path[-1]))
    if np.mean(np.greater(detours, 1)) > 0.2:
        raise PathgenError(
            "Many paths are not shortest ones, and the default teacher would not walk as their "
            "words say. Give `teacher=path` or fidelity, or `teacher=goal` to ignore the detours."
        )


def _metadata(
    settings: Settings, corpus: Corpus, images: Features | None, follower: Agent | None
) -> AgentMetadata:
    rooms = sorted(set(corpus.rooms) - {""}) if settings.senses == "rooms" else []
    if settings.senses == "rooms" and not rooms:
        raise PathgenError(
            "These scans have no room labels. Run `pathgen data download`, or give `rooms=`."
        )
    inherited = None if follower is None else follower.metadata
    # Checkpoints hold this checksum, so they stop resuming if what goes into it changes.
    digest = hashlib.sha256(msgspec.json.encode([corpus.examples, list(map(len, corpus.spans))]))
    digest.update(msgspec.json.encode([corpus.rooms if rooms else [], inherited]))
    if inherited:
        words, rooms, feature_size = inherited.words, inherited.rooms, inherited.feature_size
    else:
        words, feature_size = corpus.vocabulary(), images.size if images else 0
    longest_path = max(len(example.path) for example in corpus.examples) - 1
    stored = images.stored if images else 0
    data = digest.hexdigest()
    return AgentMetadata(
        settings, words, rooms, feature_size, longest_path, data, stored_size=stored
    )


def _resumed(fresh: Agent, out: StrPath) -> tuple[Agent, dict[str, Tensor]]:
    """The agent that `out` holds and its optimiser's moments, or else the fresh one."""
    if not Path(out, FILE).exists():
        return fresh, {}
    agent, moments = load(out)
    new, old = (
        msgspec.structs.asdict(metadata.settings)
        | {"data": metadata.data, "features": metadata.feature_size}
        for metadata in (fresh.metadata, agent.metadata)
    )
    if changed := [key for key in new if new[key] != old[key]]:
        raise PathgenError(
            f"{out} holds an agent that differs in {', '.join(changed)}. "
            "Repeat its command to resume it, or choose another `out=`."
        )
    return agent, moments


def _updates(
    agent: Agent, stage: Stage, corpus: Corpus, first: int, stored_moments: dict[str, Tensor]
) -> Iterator[tuple[float, dict[str, Tensor]]]:
    """Make each update from `first` on, and yield the last loss and the optimiser's moments."""
    if first >= stage.steps:
        return
    settings, model = agent.settings, agent[stage.model]
    agent.eval()
    model.train()
    if stage.start_from and first == 0:
        model.load_state_dict(agent[stage.start_from].state_dict(), strict=False)
    decay = WEIGHT_DECAY * min(1, SMALL_DATASET / len(corpus.examples))
    optimizer = Optimizer(model, stored_moments if first > 0 else {}, decay)
    examples_at, last_loss = _batch_sampler(corpus, stage, settings), 0.0
    for step in range(first, stage.steps):
        key = key_of(settings.seed, stage.name, step)
        random = np.random.default_rng(key)
        torch.manual_seed(key)
        batch = agent.batch(examples_at(step), random.random(stage.batch) < settings.mirror)
        loss = stage.loss(batch, random)
        if loss is not None:
            elapsed = (step + 0.5) / stage.steps
            schedule = min(elapsed / WARM_UP, 1 - elapsed)
            loss.backward()
            optimizer.step(stage.rate * settings.learning_rate * schedule, step)
            last_loss = loss.item()
        yield last_loss, optimizer.moments


def _batch_sampler(
    corpus: Corpus, stage: Stage, settings: Settings
) -> Callable[[int], list[Example]]:
    """From a step to its examples, whatever came before, so that training can resume."""
    in_first, in_all = len(corpus.spans[0]), len(corpus.examples)

    @lru_cache(maxsize=1)
    def batches(group: int, finishing: bool) -> list[list[Example]]:
        random = np.random.default_rng(key_of(settings.seed, stage.name, "draw", group))
        size = SORTED_TOGETHER * stage.batch
        others = 0 if finishing or in_first == in_all else round(settings.mix * size)
        chosen = list(random.integers(in_first, size=size - others))
        if others:
            chosen.extend(random.integers(in_first, in_all, size=others))
        drawn = sorted(
            (corpus.examples[at] for at in chosen), key=lambda example: len(example.words)
        )
        starts = stage.batch * random.permutation(SORTED_TOGETHER)
        return [drawn[start : start + stage.batch] for start in starts]

    def examples_at(step: int) -> list[Example]:
        group, place = divmod(step, SORTED_TOGETHER)
        return batches(group, step >= (1 - settings.finish) * stage.steps)[place]

    return examples_at
