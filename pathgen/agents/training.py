"""The one training loop. Each update depends on the seed and its number alone."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pathgen.agents.agent import FILE, Agent, AgentMetadata, load, load_trained, using_device
from pathgen.agents.examples import Corpus, Example
from pathgen.agents.policy import Settings, Stage, check_options, policy_named
from pathgen.agents.senses import Features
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
MOMENTUM, SECOND_MOMENTUM = 0.9, 0.99
NEWTON_SCHULZ_STEPS = 4
MAX_GRADIENT_NORM = 1.0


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
    features: StrPath | None,
    feature_size: int | None,
    follower: StrPath | None,
    allow_held_out: bool,
    device: str,
    progress: Callable[[str, int, int, float], None] | None,
    options: dict[str, Any],
) -> Training:
    options = {key: value for key, value in options.items() if value is not None}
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
        begun, moments = load(out) if Path(out, FILE).exists() else (None, {})
        if begun and begun.settings == Settings.of(**begun.first_defaults | options):
            settings = begun.settings
        images = Features(features, feature_size) if features else None
        if images and not (feature_size or pretrained or begun):
            images.refuse_logits()
        screening = Screening(datasets)
        corpus = Corpus(datasets, need_paths=True, screening=screening)
        screening.refuse_for_training(allow_held_out)
        if "teacher" not in options and not begun:
            _refuse_detours(corpus)
        metadata = _metadata(settings, corpus, images, pretrained)
        if begun:
            _check_same_run(begun.metadata, metadata, out)
        agent = (begun or _new_agent(metadata, corpus, pretrained)).to(chosen)
        metadata, resumed_at = agent.metadata, agent.metadata.done
        stages = agent.policy.stages(agent, agent.senses(corpus, images), pretrained is not None)
        metadata.total = sum(stage.steps for stage in stages)
        with write_errors(out):
            Path(out).mkdir(parents=True, exist_ok=True)
        saved_at = time.monotonic()
        for stage, loss, optimizer in _updates(agent, stages, corpus, moments):
            finished = metadata.done == metadata.total
            if metadata.done == 1 or finished or time.monotonic() - saved_at > SAVE_SECONDS:
                agent.save(out, {} if finished else optimizer.moments)
                saved_at = time.monotonic()
            if progress:
                progress(stage.name, metadata.done, metadata.total, loss)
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
        if options.get(key, value) != value:
            raise PathgenError(
                f"A {settings.policy} takes `{key}=` from its `follower=`, which has {value}."
            )
    return msgspec.structs.replace(settings, **inherited)


def _refuse_detours(corpus: Corpus) -> None:
    """Refuse data in which a fifth of some 500 paths are over a metre longer than the shortest."""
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


def _new_agent(metadata: AgentMetadata, corpus: Corpus, follower: Agent | None) -> Agent:
    torch.manual_seed(metadata.settings.seed)
    agent = Agent(metadata)
    if follower:
        agent.navigator.load_state_dict(follower.navigator.state_dict())
    if agent.captions and follower and follower.captions:
        agent.captions.load_state_dict(follower.captions.state_dict())
    elif agent.captions:
        agent.captions.fit(corpus)
    return agent


def _check_same_run(stored: AgentMetadata, asked: AgentMetadata, out: StrPath) -> None:
    old, new = (
        msgspec.structs.asdict(run.settings) | {"data": run.data, "features": run.feature_size}
        for run in (stored, asked)
    )
    if changed := [key for key in new if new[key] != old[key]]:
        raise PathgenError(
            f"{out} holds an agent that differs in {', '.join(changed)}. "
            "Repeat its command to resume it, or choose another `out=`."
        )


def _updates(
    agent: Agent, stages: list[Stage], corpus: Corpus, stored_moments: dict[str, Tensor]
) -> Iterator[tuple[Stage, float, "Optimizer"]]:
    """Make and count each update that is not yet done, and yield with the last loss after each."""
    settings, stage_start = agent.settings, 0
    decay = WEIGHT_DECAY * min(1, SMALL_DATASET / len(corpus.examples))
    for stage in stages:
        first = agent.metadata.done - stage_start
        stage_start += stage.steps
        if first >= stage.steps:
            continue
        model = agent.eval()[stage.model].train()
        if stage.start_from and first == 0:
            model.load_state_dict(agent[stage.start_from].state_dict(), strict=False)
        optimizer, last_loss = Optimizer(model, stored_moments if first else {}, decay), 0.0
        for step, examples in _batches(corpus, stage, settings, first):
            key = key_of(settings.seed, stage.name, step)
            random = np.random.default_rng(key)
            torch.manual_seed(key)
            batch = agent.batch(examples, random.random(stage.batch) < settings.mirror)
            loss = stage.loss(batch, random)
            if loss is not None:
                elapsed = (step + 0.5) / stage.steps
                schedule = min(elapsed / WARM_UP, 1 - elapsed)
                loss.backward()
                optimizer.step(stage.rate * settings.learning_rate * schedule, step)
                last_loss = loss.item()
            agent.metadata.done += 1
            yield stage, last_loss, optimizer


def _batches(
    corpus: Corpus, stage: Stage, settings: Settings, first: int
) -> Iterator[tuple[int, list[Example]]]:
    """Yield each step from `first` on, with examples that do not depend on the steps before."""
    in_first, in_all = len(corpus.spans[0]), len(corpus.examples)
    size, finish_at = SORTED_TOGETHER * stage.batch, (1 - settings.finish) * stage.steps
    draws = groupby(
        range(first, stage.steps), lambda step: (step // SORTED_TOGETHER, step >= finish_at)
    )
    for (draw, finishing), steps in draws:
        random = np.random.default_rng(key_of(settings.seed, stage.name, "draw", draw))
        others = 0 if finishing or in_first == in_all else round(settings.mix * size)
        chosen = list(random.integers(in_first, size=size - others))
        if others:
            chosen.extend(random.integers(in_first, in_all, size=others))
        chosen.sort(key=lambda at: len(corpus.examples[at].words))
        batches = np.reshape(chosen, (SORTED_TOGETHER, -1))[random.permutation(SORTED_TOGETHER)]
        for step in steps:
            yield step, [corpus.examples[at] for at in batches[step % SORTED_TOGETHER]]


class Optimizer:
    """Muon for the hidden matrices, which learns in far fewer updates here, and AdamW for the rest.

    `moments` is all that they remember, by its names in a checkpoint. They update it in place.
    """

    def __init__(self, model: nn.Module, stored: Mapping[str, Tensor], decay: float) -> None:
        self._model = model
        matrices, others = dict[str, nn.Parameter](), dict[str, nn.Parameter]()
        for name, weight in model.named_parameters():
            is_matrix = weight.dim() == 2 and "embed" not in name
            (matrices if is_matrix else others)[name] = weight
        self._muon = torch.optim.Muon(
            matrices.values(),
            weight_decay=decay,
            momentum=MOMENTUM,
            ns_steps=NEWTON_SCHULZ_STEPS,
            adjust_lr_fn="match_rms_adamw",  # So that one learning rate serves both.
        )
        self._adam = torch.optim.AdamW(
            others.values(), betas=(MOMENTUM, SECOND_MOMENTUM), weight_decay=decay, fused=True
        )
        self.moments: dict[str, Tensor] = {}
        for optimizer, weights, torch_name, suffix in (
            (self._muon, matrices, "momentum_buffer", "mean"),
            (self._adam, others, "exp_avg", "mean"),
            (self._adam, others, "exp_avg_sq", "square"),
        ):
            for name, weight in weights.items():
                moment = stored.get(f"{name}.{suffix}", torch.zeros_like(weight)).to(weight)
                optimizer.state[weight][torch_name] = self.moments[f"{name}.{suffix}"] = moment

    def step(self, rate: float, done: int) -> None:
        """Apply the gradients and clear them. `done` counts the stage's earlier updates."""
        nn.utils.clip_grad_norm_(self._model.parameters(), MAX_GRADIENT_NORM, foreach=True)
        # Adam's bias correction takes the stage's count, so a checkpoint need not store one.
        for weight, state in self._adam.state.items():
            state["step"] = weight.new_tensor(done)
        for optimizer in self._muon, self._adam:
            optimizer.param_groups[0]["lr"] = rate
        with _FullPrecision():
            self._muon.step()
        self._adam.step()
        self._model.zero_grad()


class _FullPrecision(TorchFunctionMode):
    """Makes `Tensor.bfloat16` a plain copy.

    Muon has no option to stay in float32, and takes three times as long on a CPU that must emulate
    bfloat16.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is Tensor.bfloat16:
            func = Tensor.clone
        return func(*args, **(kwargs or {}))
