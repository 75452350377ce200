"""What a policy is: its models, its settings, how it is trained and how it runs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from torch import Tensor, nn

from pathgen.agents.examples import Corpus, Example, Minibatch
from pathgen.agents.senses import Features, Senses
from pathgen.agents.walking import Walks, backtracking, greedy
from pathgen.datasets.dataset import Dataset
from pathgen.errors import PathgenError
from pathgen.registry import POLICIES, check_choice
from pathgen.world.geometry import Floats

if TYPE_CHECKING:
    from pathgen.agents.agent import Agent

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]
Without = Literal["language", "vision"] | None

DEFAULT_POLICY = "discriminative"
OPTIONAL_SETTINGS = "negatives", "sll", "scratch"
# The defaults for a long run, chosen on val_seen. With the usual ones, more steps gain little.
LONG_RUN = {"width": 96, "sampled": 0.6, "learning_rate": 0.005}


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Everything that decides what training makes. A checkpoint keeps it."""

    policy: str = DEFAULT_POLICY
    steps: Count
    batch: Count
    pretrain_steps: Count
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    senses: Literal["geometry", "rooms", "captions"] = "geometry"
    without: Without = None
    teacher: Literal["goal", "path", "fidelity"] = "goal"
    sampled: Share
    mix: Share = 0.75
    finish: Share = 0.0
    mirror: Share = 0.5
    negatives: tuple[Literal["shuffled", "counterfactual", "swapped"], ...] = ()
    sll: bool = False
    scratch: bool = False
    width: Annotated[int, Meta(ge=2, le=2048, multiple_of=2)] = 64
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.012

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """From `train`'s options. Those that are absent take the policy's defaults."""
        policy = policy_named(given.get("policy", DEFAULT_POLICY))
        defaults = {
            "steps": policy.steps,
            "batch": policy.batch,
            "pretrain_steps": given.get("steps", policy.pretrain_steps),
            "sampled": policy.sampled,
        }
        try:
            msgspec.convert(defaults | given, cls)  # The policy is shown only sound values.
            settings = msgspec.convert(defaults | policy.suited_to(given) | given, cls)
        except msgspec.ValidationError as error:
            problem = re.sub(r"`\$\.(\w+).*`", r"`\1=`", str(error))
            raise PathgenError(f"{problem}. See `pathgen agent train --help`.") from None
        check_options(settings.policy, **{key: given.get(key) for key in OPTIONAL_SETTINGS})
        return settings


# From some examples to the walk of each, as nodes of the World.
Walker = Callable[[list[Example]], list[list[int]]]


class Stage(NamedTuple):
    """`steps` updates of one of an agent's models, each on `batch` examples.

    Attributes:
        name: Shown in progress reports. It also seeds the stage's random numbers.
        loss: It gives None if a batch has nothing to teach.
        start_from: The model whose weights this one takes before its first update.
        rate: A factor on the learning rate.
    """

    name: str
    model: str
    steps: int
    batch: int
    loss: Callable[[Minibatch, np.random.Generator], Tensor | None]
    start_from: str | None = None
    rate: float = 1.0


class RunOptions(NamedTuple):
    """The arguments of `run`, with files opened. `beams_from` is the corpus's second source."""

    features: Features | None
    without: str | None
    combine: "Agent | None"
    beta: float
    backtrack: bool
    beam_width: int
    beams_from: Dataset | None


class Policy(ABC):
    """Each file of policies/ has one of these, as `POLICY`.

    Attributes:
        models: By their names in a checkpoint. Each is made from the size of the vocabulary, the
            number of values sensed and the width.
        navigator: The name of the model that takes steps, which is a `Navigator`.
        steps: The default of `steps=`. `pretrain_steps`, `batch` and `sampled` are defaults too.
        options: The optional features that it supports, among `negatives`, `sll`, `scratch` and
            `follower` in training, and `combine`, `backtrack` and `beams_from` in running.
    """

    models: ClassVar[Mapping[str, Callable[[int, int, int], nn.Module]]]
    navigator: str
    steps: int
    pretrain_steps = 1
    batch: int
    sampled = 0.25
    options: tuple[str, ...] = ("combine", "backtrack")

    def suited_to(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the defaults that replace the usual ones when these options are given."""
        return {}

    @abstractmethod
    def stages(self, agent: "Agent", senses: Senses, has_follower: bool) -> list[Stage]:
        """Its training, in order. With `has_follower`, `follower=` has trained its navigator."""

    def walker(self, agent: "Agent", corpus: Corpus, options: RunOptions) -> Walker:
        """How it runs. By default its navigator takes the likeliest action at each step."""
        search = backtracking if options.backtrack else greedy
        weights = [(agent, 1.0)]
        if options.combine:
            weights = [(agent, options.beta), (options.combine, 1 - options.beta)]
        members = [
            (member.without(options.without).scorers(corpus, options.features), weight)
            for member, weight in weights
            if weight  # A closed way scores -inf, which a weight of 0 would turn into NaN.
        ]

        def walk(examples: list[Example]) -> list[list[int]]:
            scorers = [(scorer_for(examples), weight) for scorer_for, weight in members]

            def combined(walks: Walks) -> Floats:
                return np.sum([weight * scorer(walks) for scorer, weight in scorers], axis=0)

            return search(combined, corpus.world, agent.batch(examples).starts, agent.step_limit)

        return walk


def policy_named(name: str) -> Policy:
    check_choice("policy", name, POLICIES)
    return POLICIES[name]


def check_options(name: str, **given: object) -> None:
    """Refuse an option that was given, if the policy of this name does not take it."""
    for option, value in given.items():
        if value and option not in POLICIES[name].options:
            takers = [other for other in POLICIES if option in POLICIES[other].options]
            raise PathgenError(
                f"`{option}=` is not for a {name} agent. "
                f"Drop it, or train with `policy={' or '.join(takers)}`."
            )
