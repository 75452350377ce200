"""Sharing a sample out among parts of the pool, before any path is worded."""

import numpy as np

from pathgen import chance
from pathgen.world.geometry import Ints


def quotas(sizes: Ints, groups: Ints, n: int, seed: int) -> Ints:
    """How many of `n` to take from each part: evenly among groups, and uniformly within one."""
    # RandomState, since NumPy keeps its stream the same in every release.
    random = np.random.RandomState(chance.key_of(int(seed), "quotas") % 2**32)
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
