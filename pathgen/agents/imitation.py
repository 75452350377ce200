"""Learning from a teacher, who knows the right action wherever the agent has got to."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pathgen.agents.agent import Agent
from pathgen.agents.examples import Minibatch
from pathgen.agents.navigator import Navigator
from pathgen.agents.policy import Settings, Stage
from pathgen.agents.senses import Senses
from pathgen.agents.walking import Walks, World, rollout
from pathgen.world.geometry import Ints

SPARE_STEPS = 1


def imitation_stage(name: str, agent: Agent, senses: Senses, steps: int, batch: int) -> Stage:
    """The stage in which an agent's navigator imitates its teacher."""

    def loss(batch: Minibatch, random: np.random.Generator) -> Tensor:
        return imitation_loss(agent.navigator, senses, batch, agent.settings, random)

    return Stage(name, agent.policy.navigator, steps, batch, loss)


def imitation_loss(
    navigator: Navigator,
    senses: Senses,
    batch: Minibatch,
    settings: Settings,
    random: np.random.Generator,
) -> Tensor:
    """The mean over steps of -log p(the teacher's action).

    At each step one coin decides for the whole batch whether the teacher or the agent moves.
    """
    world, text = senses.world, navigator.encode_text(batch.tokens)
    paths, goals = batch.paths, batch.goals
    next_log_probs = navigator.incremental(senses, text)
    limit = max(map(len, paths)) + SPARE_STEPS
    targets = np.full((len(batch.examples), limit + 1), -1)

    def choose(walks: Walks) -> Ints:
        if settings.teacher == "goal":
            aims = goals[walks.rows]
        else:
            pairs = zip(walks.paths(), walks.rows, strict=True)
            aims = np.array([faithful_target(world, walk, paths[row]) for walk, row in pairs])
        taught = targets[walks.rows, walks.sizes - 1] = world.toward(walks.ends, aims)
        if settings.teacher == "path" or random.random() >= settings.sampled:
            return taught
        with torch.inference_mode():
            log_probs = next_log_probs(walks).cpu().numpy()
        return (log_probs + random.gumbel(size=log_probs.shape)).argmax(axis=1)

    walks = rollout(choose, world, batch.starts, limit)
    taught = navigator.paths.tensor(targets[:, : walks.nodes.shape[1]][walks.live])
    log_probs = navigator.log_probs(senses, text, walks, last=False)
    return functional.nll_loss(log_probs, taught, ignore_index=-1)


def faithful_target(world: World, walk: list[int], path: list[int]) -> int:
    """Kurita and Cho's fidelity-oriented teacher: the path's next node, or the way back to it."""
    last_on = max(step for step, node in enumerate(walk) if node in path)
    node, steps_off = walk[last_on], len(walk) - 1 - last_on
    # The k-th visit to a node matches its k-th place in the path.
    places = [at for at, visited in enumerate(path) if visited == node]
    place = places[min(walk.count(node), len(places)) - 1]
    if not steps_off:
        return path[min(place + 1, len(path) - 1)]
    within_reach = np.array(path[place : place + steps_off + 2])
    return int(within_reach[world.distance(np.array(walk[-1:]), within_reach).argmin()])
