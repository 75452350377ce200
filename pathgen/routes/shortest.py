"""The start-goal pairs that may be sampled: the rules for them, and their shortest paths."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgen import seeding
from pathgen.cache import cached_arrays, digest_of
from pathgen.errors import PathgenError
from pathgen.routes import turns
from pathgen.routes.walks import Walks
from pathgen.world import geometry
from pathgen.world.geometry import Bools, Ints
from pathgen.world.scan import Scan

# A large scan is cut into blocks of starts, so that no table grows with its square.
BLOCK_PAIRS = 2**17
# In a city each start reaches few goals, so blocks that small would be mostly overhead.
CITY_VIEWPOINTS, CITY_BLOCK = 10_000, 64
# The reason under which a walk keeps out any path between its start and its goal.
SAME_ENDS = "same_ends"

_CODE = Path(__file__), Path(turns.__file__)  # What a stored table depends on.

Small = NDArray[np.int16]


@dataclass(frozen=True)
class PathRules:
    min_edges: int = 5
    max_edges: int = 10
    min_distance: float = 0.0
    max_drift: float | None = None
    mid_room: float = 1.0
    as_published: bool = False

    def __post_init__(self) -> None:
        if self.min_edges < 1:
            raise PathgenError(f"`min_edges=` is {self.min_edges}. Give 1 or more.")
        if self.min_edges > self.max_edges:
            raise PathgenError(
                f"`min_edges=` ({self.min_edges}) is above `max_edges=` ({self.max_edges}). "
                "Lower the first or raise the second."
            )
        if not 0 <= self.mid_room <= 1:
            raise PathgenError(f"`mid_room=` is {self.mid_room}. Give a share from 0 to 1.")
        for flag, value in ("`min_distance=`", self.min_distance), ("`max_drift=`", self.max_drift):
            if value is not None and not 0 <= value < math.inf:
                raise PathgenError(f"{flag} is {value}. Give a finite number, 0 or more.")


class Exclusions(NamedTuple):
    """What must not come out of one scan.

    Attributes:
        walks: Paths that are left out, each batch after its reason.
        held_out: Paths that no path may contain.
        reserved: The viewpoints that are set aside for samples of val_seen, as starts or goals.
        is_val_seen: Whether this is such a sample, and so keeps only the paths that others lose.
    """

    walks: Sequence[tuple[str, Walks]] = ()
    held_out: Sequence[Sequence[int]] = ()
    reserved: Bools | None = None
    is_val_seen: bool = False


NO_EXCLUSIONS = Exclusions()


def blocks_of(scan: Scan) -> list[range]:
    size = CITY_BLOCK if len(scan) > CITY_VIEWPOINTS else BLOCK_PAIRS // max(len(scan), 1)
    return [range(first, min(first + size, len(scan))) for first in range(0, len(scan), size)]


@dataclass
class ShortestPaths:
    """The eligible pairs of one block of starts. `before` is the node before each on its way.

    `same_ends` are those of the pairs that an excluded walk joins by another route.
    """

    block: range
    before: Small
    starts: Small
    goals: Small
    steps: Small
    left_out: Counter[str]
    same_ends: set[tuple[int, int]]
    as_published: bool

    @classmethod
    def build(
        cls,
        scan: Scan,
        block: range,
        rules: PathRules,
        excluded: Exclusions = NO_EXCLUSIONS,
        seed: int = 0,
    ) -> "ShortestPaths":
        reach = rules.max_edges * scan.edge_length.max(initial=0)
        distance, before = scan.shortest_paths(np.array(block), reach + 1)
        steps, bends, holds = _along_ways(scan, block, before, rules, excluded.held_out)
        eligible = (steps >= rules.min_edges) & (steps <= rules.max_edges)
        eligible &= distance >= rules.min_distance
        left_out: Counter[str] = Counter()
        for reason, walks in excluded.walks:
            rows, goals = _ends_among(walks, block, None if reason == SAME_ENDS else before)
            so_far = np.count_nonzero(eligible)
            eligible[rows, goals] = False
            left_out[reason] += int(so_far - np.count_nonzero(eligible))
        unwanted = {"holds_val_seen": holds, "bends": bends}
        if excluded.reserved is not None:
            reserved = excluded.reserved | excluded.reserved[block, None]
            split = "train" if excluded.is_val_seen else "val_seen"
            unwanted[f"reserved_for_{split}"] = reserved != excluded.is_val_seen
        for reason, pairs in unwanted.items():
            left_out[reason] = int(np.count_nonzero(eligible & pairs))
            eligible &= ~pairs
        same_ends = {
            (row + block.start, goal)
            for rows, goals in (_ends_among(walks, block) for _, walks in excluded.walks)
            for row, goal in np.c_[rows, goals][eligible[rows, goals]].tolist()
        }
        rows, goals = np.nonzero(eligible)
        columns = before, rows + block.start, goals, steps[eligible]
        tree, starts, ends, sizes = (column.astype(np.int16) for column in columns)
        paths = cls(block, tree, starts, ends, sizes, left_out, same_ends, rules.as_published)
        if rules.mid_room < 1:
            from pathgen.world.interior import Interior

            last_edges = scan.edges_between(before[rows, goals].astype(np.intp), goals)
            draws = seeding.uniform(seeding.mix(paths.keys(scan, seed), seeding.THINNING))
            paths._keep(Interior(scan).changes[last_edges] | (draws < rules.mid_room), "mid_room")
        if rules.max_drift is not None and len(paths):
            walks = paths.walks(scan, np.arange(len(paths)), paths.keys(scan, seed))
            paths._keep(walks.drifts <= rules.max_drift, "drifts")
        return paths

    def _keep(self, kept: Bools, reason: str) -> None:
        self.left_out[reason] = int(np.count_nonzero(~kept))
        self.starts, self.goals, self.steps = self.starts[kept], self.goals[kept], self.steps[kept]

    def __len__(self) -> int:
        return len(self.goals)

    @property
    def nbytes(self) -> int:
        return self.before.nbytes + 3 * self.goals.nbytes

    def keys(self, scan: Scan, seed: int) -> seeding.Keys:
        return seeding.pair_keys(seed, scan.name, scan.viewpoints, self.starts, self.goals)

    def walks(self, scan: Scan, pairs: Ints, keys: seeding.Keys) -> Walks:
        """The shortest paths of these pairs, each with the random heading of its key."""
        steps = self.steps[pairs].astype(np.intp)
        nodes = np.empty(steps.sum() + len(steps), dtype=np.intp)
        at, rows = np.cumsum(steps + 1) - 1, self.starts[pairs] - self.block.start
        node = self.goals[pairs]
        while len(at):
            nodes[at] = node
            node = self.before[rows, node]
            going = node >= 0
            at, rows, node = at[going] - 1, rows[going], node[going]
        directions = seeding.below(seeding.mix(keys, seeding.HEADING), geometry.HEADINGS)
        return Walks(scan, nodes, steps, geometry.heading_of_step(directions), self.as_published)


def shuffled(keys: seeding.Keys) -> Ints:
    """The indices of `keys` in random order."""
    return np.argsort(seeding.mix(keys, seeding.ORDER))


def _along_ways(
    scan: Scan, block: range, before: Ints, rules: PathRules, held_out: Sequence[Sequence[int]]
) -> Sequence[np.ndarray]:
    """Return the steps of each way, whether it bends, and whether it holds a held-out path."""

    def measure() -> tuple[Small, Bools, Bools]:
        bends, holds = np.zeros((2, *before.shape), dtype=bool)
        if not (rules.as_published or scan.is_fine):  # A fine path's bends are worded as turns.
            _mark_bends(scan, before, rules.max_edges, bends)
        for path in held_out:  # Mark each start and goal whose way ends with it.
            holds[:, path[-1]] |= (before[:, path[1:]] == path[:-1]).all(axis=1)
        return _pass_down(before, bends, holds), bends, holds

    if not scan.cache_key:
        return measure()
    asked = repr((block, rules.max_edges, rules.as_published, list(map(list, held_out))))
    return cached_arrays(measure, [*scan.cache_key, digest_of(_CODE), asked])


def _pass_down(before: Ints, bends: Bools, holds: Bools) -> Small:
    """Mark each goal whose way passes a marked one, and return the steps of each way."""
    reached = np.flatnonzero(before >= 0)
    # Each of those has a place from 1. Place 0 stands for every start, and adds nothing.
    place = np.zeros(before.size, dtype=np.int32)
    place[reached] = np.arange(1, len(reached) + 1)
    parent = np.r_[0, place[reached - reached % before.shape[1] + before.ravel()[reached]]]
    # One sum along each way counts all three, each in its own 20 bits, by pointer doubling.
    sums = np.r_[0, 1 + bends.ravel()[reached] * (1 << 20) + holds.ravel()[reached] * (1 << 40)]
    while parent.any():
        sums += sums[parent]
        parent = parent[parent]
    steps = np.zeros(before.shape, dtype=np.int16)
    steps.ravel()[reached] = sums[1:] & 0xFFFFF
    bends.ravel()[reached] = sums[1:] >> 20 & 0xFFFFF
    holds.ravel()[reached] = sums[1:] >> 40
    return steps


def _mark_bends(scan: Scan, before: Ints, max_edges: int, marks: Bools) -> None:
    """Mark each start and goal whose way ends with a bend.

    Stretches grow an edge at a time, for as long as they stay level, keep swinging to one side and
    lie on the way from some start. That is far less work than measuring every path.
    """
    is_reached = np.any(before >= 0, axis=0)
    level = np.flatnonzero((scan.edge_slope == geometry.Slope.LEVEL) & is_reached[scan.edge_end])
    start, end, bearing = scan.edge_start[level], scan.edge_end[level], scan.edge_bearing[level]
    # For each edge, a bit for each start whose ways use it.
    used_by = np.packbits(before.T[end] == start[:, None], axis=1)
    last = np.flatnonzero(~np.isnan(bearing))
    facing, swing, starts = bearing[last], np.zeros(len(last)), used_by[last]
    for _ in range(max_edges - 1):
        stretch, last = geometry.matching(end[last], start)
        facing, swing = facing[stretch], swing[stretch]
        turn = np.nan_to_num(geometry.turn_between(facing, bearing[last]))
        going = np.flatnonzero((abs(turn) <= geometry.TURN_DEGREES) & ((swing + turn) * swing >= 0))
        last, facing, swing = last[going], (facing + turn)[going], (swing + turn)[going]
        starts = starts[stretch[going]] & used_by[last]
        bent = turns.is_bend(swing)
        which, rows = np.nonzero(np.unpackbits(starts[bent], axis=1))
        marks[rows, end[last[bent]][which]] = True
        going = np.flatnonzero(~bent & (swing != 0) & starts.any(axis=1))
        if not len(going):
            return
        last, facing, swing, starts = last[going], facing[going], swing[going], starts[going]


def _ends_among(walks: Walks, block: range, before: Ints | None = None) -> tuple[Ints, Ints]:
    """The (row, goal) of the walks that start in the block; with `before`, only of those that are
    the shortest paths in it."""
    rows = walks.starts - block.start
    found = (rows >= 0) & (rows < len(block))
    if before is not None:
        rows_in_block = np.where(found, rows, 0)[walks.step_route]
        on_tree = before[rows_in_block, walks.step_end] == walks.step_start
        found &= np.logical_and.reduceat(on_tree, walks.first_step)
    return rows[found], walks.goals[found]
