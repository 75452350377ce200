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
from pathgen.registry import check_choice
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
    shard: tuple[int, int] = (1, 1)

    def __post_init__(self) -> None:
        if self.n != "all" and (isinstance(self.n, str) or self.n < 1):
            raise PathgenError(f"`n=` is {self.n}. Give 1 or more, or `all`.")
        check_first_id(self.first_id)
        if self.balance is not None:
            check_choice("balance", self.balance, ("scan", "length"))
        if not 1 <= self.shard[0] <= self.shard[1]:
            raise PathgenError(
                "`shard=` is {}/{}. Give K/N with K from 1 to N.".format(*self.shard)
            )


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
    _waiting: Ints | None = None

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
        """Give each part its quota of `n`, evenly among the groups that are balanced and uniformly
        within one, and its range of ids."""
        # RandomState, since NumPy keeps its stream the same in every release.
        random = np.random.RandomState(seeding.key_of(int(self._seed), "quotas") % 2**32)
        names = [part.scan if draw.balance == "scan" else part.edges or 0 for part in self.parts]
        _, groups = np.unique(np.array(names), return_inverse=True)
        left = np.bincount(groups, [part.size for part in self.parts]).astype(np.intp)
        wanted, next_id = _evenly(left, n, random), draw.first_id
        for part, group in zip(self.parts, groups, strict=True):
            left[group] -= part.size
            part.quota, part.first_id = 0, next_id
            if part.size and wanted[group]:
                part.quota = int(random.hypergeometric(part.size, left[group], wanted[group]))
            wanted[group] -= part.quota
            next_id += part.quota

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
