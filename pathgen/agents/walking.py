"""Many scans as one graph, batches of walks through it, and the searches that extend them."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pathgen.world.geometry import NO_BEARING_METRES, Bools, Floats, Ints
from pathgen.world.scan import Scan

STOP = 0
BACKTRACKING_EXPANSIONS = 20


class World:
    """A *node* here counts through all scans. `ways[node, action]` is where an action leads:
    to the node itself for STOP, and to -1 where there is no such way out."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self.scans = list(scans)
        sizes = np.array([len(scan) for scan in scans])
        self.first = np.cumsum(sizes) - sizes
        self.scan_at = np.repeat(np.arange(len(sizes)), sizes)
        self.positions = np.concatenate([scan.positions for scan in scans])
        self.viewpoints = [viewpoint for scan in scans for viewpoint in scan.viewpoints]
        placed = list(zip(scans, self.first, strict=True))
        starts = np.concatenate([scan.edge_start + first for scan, first in placed])
        ends = np.concatenate([scan.edge_end + first for scan, first in placed])
        action = 1 + np.arange(len(starts)) - np.searchsorted(starts, starts)
        self.ways = np.full((sizes.sum(), action.max(initial=1) + 1), -1)
        self.ways[:, STOP], self.ways[starts, action] = np.arange(sizes.sum()), ends

        tables = [scan.shortest_paths(range(len(scan)))[0].astype(np.float32) for scan in scans]
        self._metres = np.concatenate([table.ravel() for table in tables])
        row_sizes = sizes[self.scan_at]
        self._row = np.cumsum(row_sizes) - row_sizes - self.first[self.scan_at]

    def distance(self, starts: Ints, ends: Ints) -> Floats:
        """Along the graph, between nodes of one scan."""
        return self._metres[self._row[starts] + ends]

    def toward(self, here: Ints, goals: Ints) -> Ints:
        """The first action on the shortest way, or STOP at the goal."""
        ways = self.ways[here, 1:]
        there = np.where(ways < 0, here[:, None], ways)
        metres = self.distance(here[:, None], there) + self.distance(there, goals[:, None])
        return np.where(here == goals, STOP, 1 + np.where(ways < 0, np.inf, metres).argmin(axis=1))

    def bearing(self, starts: Ints, ends: Ints) -> Floats:
        """In radians; NaN for a move that is too short to have one."""
        offsets = self.positions[ends] - self.positions[starts]
        dx, dy = offsets[..., 0], offsets[..., 1]
        return np.where(np.hypot(dx, dy) < NO_BEARING_METRES, np.nan, np.arctan2(dx, dy))


@dataclass(frozen=True)
class Walks:
    """Walks so far, padded with their last node. `rows` says which instruction each follows.

    A `mirrored` walk is sensed as in the house's mirror image.
    """

    nodes: Ints
    sizes: Ints
    rows: Ints
    heading: Floats
    mirrored: Bools

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def ends(self) -> Ints:
        return self.nodes[:, -1]

    @property
    def live(self) -> Bools:
        return np.arange(self.nodes.shape[1]) < self.sizes[:, None]

    def take(self, which: Ints) -> "Walks":
        sizes = self.sizes[which]
        nodes = self.nodes[which, : sizes.max(initial=1)]
        return Walks(nodes, sizes, self.rows[which], self.heading[which], self.mirrored[which])

    def moved(self, there: Ints) -> "Walks":
        """One step on. A walk that has stopped once must not move again."""
        nodes = np.column_stack([self.nodes, there])
        return replace(self, nodes=nodes, sizes=self.sizes + (there != self.ends))

    def along(self, paths: Sequence[Sequence[int]]) -> "Walks":
        """The same starts and instructions, with these walks."""
        sizes = np.array([len(path) for path in paths])
        width = sizes.max()
        nodes = np.array([[*path, *[path[-1]] * (width - len(path))] for path in paths])
        return replace(self, nodes=nodes, sizes=sizes)

    def paths(self) -> list[list[int]]:
        return [row[:size] for row, size in zip(self.nodes.tolist(), self.sizes, strict=True)]

    def facings(self, world: World) -> Floats:
        """At each step: the last bearing travelled, or else the start heading."""
        facing = np.column_stack(
            [self.heading, world.bearing(self.nodes[:, :-1], self.nodes[:, 1:])]
        )
        known = np.where(np.isnan(facing), 0, np.arange(facing.shape[1]))
        return np.take_along_axis(facing, np.maximum.accumulate(known, axis=1), axis=1)


# From walks so far to the log-probability of each next action.
ActionScorer = Callable[[Walks], Floats]


def rollout(choose: Callable[[Walks], Ints], world: World, starts: Walks, limit: int) -> Walks:
    """Take the actions chosen, until each walk stops or has `limit` edges."""
    walks, going = starts, np.arange(len(starts))
    for _ in range(limit):
        actions = np.full(len(walks), STOP)
        actions[going] = choose(walks.take(going))
        going = np.flatnonzero(actions != STOP)
        if not len(going):
            break
        walks = walks.moved(world.ways[walks.ends, actions])
    return walks


def greedy(scorer: ActionScorer, world: World, starts: Walks, limit: int) -> list[list[int]]:
    """Each walk that takes the likeliest action at every step."""
    return rollout(lambda walks: scorer(walks).argmax(axis=1), world, starts, limit).paths()


def beams(scorer: ActionScorer, world: World, starts: Walks, width: int, limit: int) -> Walks:
    """For each start in turn, its `width` likeliest walks that visit no viewpoint twice."""
    walks, scores, going = starts, np.zeros(len(starts)), np.arange(len(starts))
    for step in range(limit + 1):
        ways = world.ways[walks.ends]
        log_probs = np.full(ways.shape, -np.inf)
        log_probs[:, STOP] = 0
        log_probs[going] = scorer(walks.take(going))
        loops = (ways[:, 1:, None] == walks.nodes[:, None]).any(axis=2)
        log_probs[:, 1:][loops | (step == limit)] = -np.inf
        parent, action = np.nonzero(np.isfinite(log_probs))
        totals, rows = scores[parent] + log_probs[parent, action], walks.rows[parent]
        order = np.lexsort((-totals, rows))
        rank_in_row = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
        kept = order[rank_in_row < width]
        walks = walks.take(parent[kept]).moved(ways[parent[kept], action[kept]])
        scores, going = totals[kept], np.flatnonzero(action[kept] != STOP)
        if not len(going):
            break
    return walks


@dataclass
class _BestFirst:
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
                branch = self.branch if stops else [*self.branch, there]
                heapq.heappush(self.queue, (rank, cost, branch, stops))
        _, self.cost, branch, self.stopped = heapq.heappop(self.queue)
        shared = min(len(branch), len(self.branch))
        while branch[:shared] != self.branch[:shared]:
            shared -= 1
        self.walked += self.branch[shared - 1 : -1][::-1] + branch[shared:]
        self.branch = branch


def backtracking(scorer: ActionScorer, world: World, starts: Walks, limit: int) -> list[list[int]]:
    """Best-first search that backs up when the favourite move would close a loop, as FAST does.

    It gives each whole walk, the ways back included.
    """
    searches = [_BestFirst(path, path.copy()) for path in starts.paths()]
    for _ in range(max(limit, BACKTRACKING_EXPANSIONS)):
        going = [row for row, search in enumerate(searches) if not search.stopped]
        if not going:
            break
        walks = starts.take(np.array(going)).along([searches[row].branch for row in going])
        for row, end, log_probs in zip(going, walks.ends, scorer(walks), strict=True):
            searches[row].expand(world.ways[end], log_probs)
    return [search.walked for search in searches]
