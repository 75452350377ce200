"""The pool of paths, in parts, each of which is counted, given its quota and worded on its own."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from pathgen import parallel, seeding
from pathgen.datasets.provenance import Checksum, Provenance
from pathgen.datasets.runner import Run
from pathgen.errors import PathgenError
from pathgen.routes.shortest import Exclusions, PathRules, ShortestPaths, blocks_of, shuffled
from pathgen.routes.walks import Walks
from pathgen.sampling.env import Env
from pathgen.styles.style import Style
from pathgen.world.geometry import Ints
from pathgen.world.scan import Scan

# The defaults of `sample` and `pairs`, which are the paper's.
MIN_EDGES = 5
MAX_EDGES = 10
MAX_FIRST_ID = 10**15  # Larger ids lose digits in JavaScript and in floats.
# Paths past this total are built again when they are needed, which keeps memory flat.
KEPT_POOL_BYTES = 16_000_000


@dataclass(frozen=True)
class Draw:
    """The arguments of `sample` that do not decide which routes are eligible, or their words."""

    n: int | Literal["all"]
    seed: int
    balance: str | None
    first_id: int
    shard: tuple[int, int]

    def __post_init__(self) -> None:
        check_count(self.n)
        check_first_id(self.first_id)
        if self.balance not in (None, "scan", "length"):
            raise PathgenError(f"There is no `balance={self.balance}`. Choose scan or length.")
        if not 1 <= self.shard[0] <= self.shard[1]:
            raise PathgenError(
                "`shard=` is {}/{}. Give K/N with K from 1 to N.".format(*self.shard)
            )


def check_count(n: int | str) -> None:
    if n != "all" and (isinstance(n, str) or n < 1):
        raise PathgenError(f"`n=` is {n}. Give 1 or more, or `all`.")


def check_first_id(first_id: int) -> None:
    if not 0 <= first_id < MAX_FIRST_ID:
        raise PathgenError(f"`first_id=` is {first_id}. Give 0 to {MAX_FIRST_ID - 1:,}.")


@dataclass
class Part:
    """The pairs that start in one block of one scan; of one length, if `edges` is given.

    `size` falls to the number that can be worded, once drops have made that worth finding out.
    """

    scan: str
    block: range
    edges: int | None
    size: int
    paths: ShortestPaths | None
    quota: int = 0
    first_id: int = 0


@dataclass
class Queue:
    """A part's paths in random order, less the first `skipped`. A worker needs nothing else."""

    scan: Scan
    paths: ShortestPaths | Callable[[], ShortestPaths]
    edges: int | None
    seed: int
    backwards: bool = False
    skipped: int = 0

    def __post_init__(self) -> None:
        self._waiting: Ints | None = None

    def take(self, most: int = sys.maxsize) -> tuple[Walks, seeding.Keys]:
        """Return the next paths with their keys: `most` of them, or all that are left."""
        if callable(self.paths):
            self.paths = self.paths()
        if self._waiting is None:
            self._keys = self.paths.keys(self.scan, self.seed)
            order = shuffled(self._keys)[:: -1 if self.backwards else 1]
            order = order[self.paths.steps[order] == self.edges] if self.edges else order
            self._waiting = order[self.skipped :]
        pairs, self._waiting = self._waiting[:most], self._waiting[most:]
        return self.paths.walks(self.scan, pairs, self._keys[pairs]), self._keys[pairs]

    def count_same_ends(self, walks: Walks) -> int:
        """How many of the walks that it gave share their start and goal with an excluded one."""
        assert isinstance(self.paths, ShortestPaths)
        ends = zip(walks.starts.tolist(), walks.goals.tolist(), strict=True)
        return len(self.paths.same_ends.intersection(ends))


class Pool:
    """Every part of an env's pool, with what was left out of it and why."""

    def __init__(self, env: Env, rules: PathRules, seed: int, by_length: bool, jobs: int) -> None:
        self._env, self._rules, self._seed, self.jobs = env, rules, seed, jobs
        self.backwards = False
        self._checksum = Checksum(env.data)
        self.parts: list[Part] = []
        self._left_out: Counter[str] = Counter()
        held = 0
        for scan, paths in parallel.run(self._tasks(), jobs):
            self._left_out += paths.left_out
            held += paths.nbytes
            kept = paths if held <= KEPT_POOL_BYTES else None
            sizes = enumerate(np.bincount(paths.steps).tolist()) if by_length else [(0, len(paths))]
            self.parts += [
                Part(scan, paths.block, n or None, size, kept) for n, size in sizes if size
            ]
        self.size = sum(part.size for part in self.parts)

    def _tasks(self) -> Iterator[parallel.Task[tuple[str, ShortestPaths]]]:
        for scan in map(self._env.data.scan, self._env.scans):
            excluded = self._env.excluded(scan)
            self._checksum.add(scan, *(walks for _, walks in excluded.walks))
            for block in blocks_of(scan):
                yield partial(_named_paths, scan, block, self._rules, excluded, self._seed)

    def record(self, run: Run, style: Style, **found: Any) -> None:
        """Give the run that words this pool's paths its provenance, and what was left out."""
        env = self._env
        scans = map(env.data.scan, env.scans)
        run.provenance = Provenance.of_style(style, env.data, scans, self._rules.as_published)
        run.checksum = self._checksum
        run.finish(**found, left_out_of_pool=dict(sorted(self._left_out.items())))
        if env.held_out_scans:
            run.meta["held_out_scans"] = env.held_out_scans

    def share_out(self, n: int, draw: Draw) -> None:
        """Give each part its quota of `n`, and its range of ids."""
        parts, balance, first_id = self.parts, draw.balance, draw.first_id
        groups = np.array([part.scan if balance == "scan" else part.edges or 0 for part in parts])
        sizes = np.array([part.size for part in parts])
        for part, quota in zip(parts, quotas(sizes, groups, n, self._seed).tolist(), strict=True):
            part.quota, part.first_id = quota, first_id
            first_id += quota

    def queue(self, part: Part, skipped: int = 0) -> Queue:
        scan = self._env.data.scan(part.scan)
        paths = part.paths or partial(
            ShortestPaths.build, scan, part.block, self._rules, self._env.excluded(scan), self._seed
        )
        return Queue(scan, paths, part.edges, self._seed, self.backwards, skipped)


def _named_paths(
    scan: Scan, block: range, rules: PathRules, excluded: Exclusions, seed: int
) -> Iterator[tuple[str, ShortestPaths]]:
    yield scan.name, ShortestPaths.build(scan, block, rules, excluded, seed)


def shard_of(parts: list[Part], index: int, shards: int) -> list[Part]:
    """The `index`-th, from 1, of runs of parts with about equal quotas."""
    total, before, shard = sum(part.quota for part in parts), 0, []
    for part in parts:
        if part.quota and (before + part.quota // 2) * shards // total == index - 1:
            shard.append(part)
        before += part.quota
    return shard


def quotas(sizes: Ints, groups: Ints, n: int, seed: int) -> Ints:
    """How many of `n` to take from each part: evenly among groups, and uniformly within one."""
    # RandomState, since NumPy keeps its stream the same in every release.
    random = np.random.RandomState(seeding.key_of(int(seed), "quotas") % 2**32)
    _, groups = np.unique(groups, return_inverse=True)
    left = np.bincount(groups, sizes).astype(np.intp)
    wanted = _evenly(left, n, random)
    taken = np.zeros(len(sizes), dtype=np.intp)
    for part, (size, group) in enumerate(zip(sizes.tolist(), groups.tolist(), strict=True)):
        left[group] -= size
        if size and wanted[group]:
            taken[part] = random.hypergeometric(size, left[group], wanted[group])
            wanted[group] -= taken[part]
    return taken


def _evenly(sizes: Ints, n: int, random: np.random.RandomState) -> Ints:
    """Equal shares, except that a small group gives all it has and the others make up for it."""
    taken = np.zeros(len(sizes), dtype=np.intp)
    while missing := n - taken.sum():
        roomy = np.flatnonzero(taken < sizes)
        if missing < len(roomy):
            taken[random.permutation(roomy)[:missing]] += 1
        else:
            taken = np.minimum(taken + missing // len(roomy), sizes)
    return taken
