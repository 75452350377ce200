"""Best-first search that backs up when the favourite move would close a loop, as FAST does."""

import heapq
import math
from dataclasses import dataclass, field

import numpy as np

from pathgen.agents.rollout import Pilot
from pathgen.agents.world import STOP, Trails, World
from pathgen.world.geometry import Floats, Ints

EXPANSIONS = 20


@dataclass
class _Search:
    """`branch` is the loop-free walk that is being followed, and `walked` all that was walked."""

    branch: list[int]
    walked: list[int]
    cost: float = 0.0
    stopped: bool = False
    queue: list[tuple[float, float, list[int], bool]] = field(default_factory=list)

    def expand(self, ways: Ints, log_probs: Floats) -> None:
        for action in np.flatnonzero(ways >= 0):
            there, stops = int(ways[action]), bool(action == STOP)
            if stops or there not in self.branch:
                cost = self.cost + math.exp(min(-log_probs[action], 600))  # The sum of 1/p.
                rank = -math.inf if action == log_probs.argmax() else cost
                heapq.heappush(self.queue, (rank, cost, self.branch + [there] * (not stops), stops))
        _, self.cost, branch, self.stopped = heapq.heappop(self.queue)
        shared = min(len(branch), len(self.branch))
        while branch[:shared] != self.branch[:shared]:
            shared -= 1
        self.walked += self.branch[shared - 1 : -1][::-1] + branch[shared:]
        self.branch = branch


def backtracking(pilot: Pilot, world: World, starts: Trails, limit: int) -> list[list[int]]:
    """Each whole walk, the ways back included."""
    searches = [_Search(path, path.copy()) for path in starts.paths()]
    for _ in range(max(limit, EXPANSIONS)):
        going = [row for row, it in enumerate(searches) if not it.stopped]
        if not going:
            break
        trails = starts.take(np.array(going)).along([searches[row].branch for row in going])
        for row, end, log_probs in zip(going, trails.ends, pilot(trails), strict=True):
            searches[row].expand(world.ways[end], log_probs)
    return [it.walked for it in searches]
