"""Walking: greedily, beside a teacher, or along several beams."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from pathgen.agents.encoder import Reading
from pathgen.agents.policies import Policy
from pathgen.agents.senses import Senses
from pathgen.agents.settings import Settings
from pathgen.agents.tasks import Batch
from pathgen.agents.teachers import teacher_of
from pathgen.agents.world import STOP, Trails, World
from pathgen.world.geometry import Floats, Ints

# From walks so far to the log-probability of each next action.
Pilot = Callable[[Trails], Floats]
SPARE_STEPS = 1


def pilot_of(policy: Policy, senses: Senses, reading: Reading) -> Pilot:
    @torch.inference_mode()
    def pilot(trails: Trails) -> Floats:
        return policy.log_probs(senses, reading, trails, last=True).cpu().numpy()

    return pilot


def rollout(choose: Callable[[Trails], Ints], world: World, starts: Trails, limit: int) -> Trails:
    """Take the actions chosen, until each walk stops or has `limit` edges."""
    trails, going = starts, np.arange(len(starts))
    for _ in range(limit):
        actions = np.full(len(trails), STOP)
        actions[going] = choose(trails.take(going))
        going = np.flatnonzero(actions != STOP)
        if not len(going):
            break
        trails = trails.moved(world.ways[trails.ends, actions])
    return trails


def greedy(pilot: Pilot, world: World, starts: Trails, limit: int) -> Trails:
    return rollout(lambda trails: pilot(trails).argmax(axis=1), world, starts, limit)


def imitation_loss(
    policy: Policy, senses: Senses, batch: Batch, settings: Settings, random: np.random.Generator
) -> Tensor:
    """The mean over steps of -log p(the teacher's action).

    At each step one coin decides for the whole batch whether the teacher or the agent moves.
    """
    world, reading = senses.world, policy.read(batch.tokens)
    teach, pilot = teacher_of(settings.teacher, world, batch), policy.onward(senses, reading)
    limit = max(map(len, batch.paths)) + SPARE_STEPS
    targets = np.full((len(batch.tasks), limit + 1), -1)

    def choose(trails: Trails) -> Ints:
        taught = targets[trails.rows, trails.sizes - 1] = teach(trails)
        if settings.teacher == "path" or random.random() >= settings.sampled:
            return taught
        with torch.inference_mode():
            log_probs = pilot(trails).cpu().numpy()
        return (log_probs + random.gumbel(size=log_probs.shape)).argmax(axis=1)

    trails = rollout(choose, world, batch.starts, limit)
    taught = policy.paths.tensor(targets[:, : trails.nodes.shape[1]][trails.live])
    log_probs = policy.log_probs(senses, reading, trails, last=False)
    return torch.nn.functional.nll_loss(log_probs, taught, ignore_index=-1)


def beams(pilot: Pilot, world: World, starts: Trails, width: int, limit: int) -> Trails:
    """For each start in turn, its `width` likeliest walks that visit no viewpoint twice."""
    trails, scores, going = starts, np.zeros(len(starts)), np.arange(len(starts))
    for step in range(limit + 1):
        ways = world.ways[trails.ends]
        log_probs = np.full(ways.shape, -np.inf)
        log_probs[:, STOP] = 0
        log_probs[going] = pilot(trails.take(going))
        loops = (ways[:, 1:, None] == trails.nodes[:, None]).any(axis=2)
        log_probs[:, 1:][loops | (step == limit)] = -np.inf
        parent, action = np.nonzero(np.isfinite(log_probs))
        totals, rows = scores[parent] + log_probs[parent, action], trails.rows[parent]
        order = np.lexsort((-totals, rows))
        kept = order[np.arange(len(order)) - np.searchsorted(rows[order], rows[order]) < width]
        trails = trails.take(parent[kept]).moved(ways[parent[kept], action[kept]])
        scores, going = totals[kept], np.flatnonzero(action[kept] != STOP)
        if not len(going):
            break
    return trails
