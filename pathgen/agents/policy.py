"""What a policy is: its models, its default sizes, how it is trained and how it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from torch import Tensor, nn

from pathgen.agents.examples import Corpus, Example, Minibatch
from pathgen.agents.features import Features
from pathgen.agents.search import ActionScorer, backtracking, greedy
from pathgen.agents.senses import Senses
from pathgen.errors import PathgenError
from pathgen.registry import POLICIES, check_choice

if TYPE_CHECKING:
    from pathgen.agents.agent import Agent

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
    """The arguments of `run`, with file names replaced by what they hold.

    `beams_from` has its examples by `Example.key`.
    """

    features: Features | None
    without: str | None
    combine: "Agent | None"
    beta: float
    backtrack: bool
    beam_width: int
    beams_from: Mapping[tuple[str, int], Example] | None


class Policy(ABC):
    """Each file of policies/ has one of these, as `POLICY`.

    Attributes:
        models: By their names in a checkpoint. Each is made from the size of the vocabulary, the
            number of values sensed and the width.
        navigator: The name of the model that takes steps, which is a `Navigator`.
        steps: The default of `steps=`. `pretrain_steps`, `batch` and `sampled` are defaults too.
        options: Which it takes of the options that not all policies do: `negatives`, `sll`,
            `scratch` and `follower` in training, and `combine`, `backtrack` and `beams_from` in
            running.
    """

    models: ClassVar[Mapping[str, Callable[[int, int, int], nn.Module]]]
    navigator: str
    steps: int
    pretrain_steps = 1
    batch: int
    sampled = 0.25
    options: tuple[str, ...] = ("combine", "backtrack")

    def suited_to(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Defaults that go before the usual ones, where these options were given."""
        return {}

    @abstractmethod
    def stages(self, agent: "Agent", senses: Senses, has_follower: bool) -> list[Stage]:
        """Its training, in order. With `has_follower`, `follower=` has trained its navigator."""

    def walker(self, agent: "Agent", corpus: Corpus, options: RunOptions) -> Walker:
        """How it runs. By default its navigator takes the likeliest action at each step."""
        search = backtracking if options.backtrack else greedy
        scorer_for = _scorers(agent, corpus, options)
        other_scorer_for = _scorers(options.combine, corpus, options) if options.combine else None

        def walk(examples: list[Example]) -> list[list[int]]:
            scorer = scorer_for(examples)
            if other_scorer_for:
                scorer = _weighted(scorer, other_scorer_for(examples), options.beta)
            return search(scorer, corpus.world, agent.batch(examples).starts, agent.step_limit)

        return walk


def policy_named(name: str) -> Policy:
    check_choice("policy", name, POLICIES)
    return POLICIES[name]


def check_options(name: str, **given: bool) -> None:
    """Refuse an option that was given, if the policy of this name does not take it."""
    for option, is_given in given.items():
        if is_given and option not in POLICIES[name].options:
            takers = [other for other in POLICIES if option in POLICIES[other].options]
            raise PathgenError(
                f"`{option}=` is not for a {name} agent. "
                f"Drop it, or train with `policy={' or '.join(takers)}`."
            )


def _scorers(
    agent: "Agent", corpus: Corpus, options: RunOptions
) -> Callable[[list[Example]], ActionScorer]:
    agent = agent.without(options.without)
    senses = agent.senses(corpus, options.features)
    return lambda examples: agent.navigator.scorer(senses, agent.batch(examples).tokens)


def _weighted(first: ActionScorer, second: ActionScorer, beta: float) -> ActionScorer:
    # A closed way scores -inf, which a weight of 0 would turn into NaN.
    if beta == 1:
        return first
    if beta == 0:
        return second
    return lambda walks: beta * first(walks) + (1 - beta) * second(walks)
