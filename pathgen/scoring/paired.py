"""A test of a difference that is paired over paths, and allows for the luck of training seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pathgen.scoring.bootstrap import Interval
from pathgen.world.geometry import Floats, Ints


class Tested(NamedTuple):
    """A mean over instructions, with its 95% interval and the two-sided p of its being zero."""

    mean: float
    interval: Interval
    p: float


def paired_test(terms: Sequence[Floats], sizes: Ints) -> Tested:
    """Test the sum of `terms`, each of which is the mean of an agent's seeds.

    The variance is that among paths plus that among each agent's seeds, with Satterthwaite's
    degrees of freedom. Both hold the noise of single runs, so the test errs on the safe side. With
    one seed each and paths of one size, it is the paired t-test.

    Args:
        terms: Each has a row for each seed, with the sum over each path's instructions.
        sizes: How many instructions each path has.
    """
    from scipy.special import stdtr, stdtrit

    by_path = np.sum([term.mean(axis=0) for term in terms], axis=0)
    paths, total = len(sizes), sizes.sum()
    mean = float(by_path.sum() / total)
    if paths < 2:
        return Tested(mean, (-len(terms), len(terms)), 1.0)
    # Each variance of the mean, with its degrees of freedom.
    parts = [(((by_path - mean * sizes) ** 2).sum() * paths / (paths - 1) / total**2, paths - 1)]
    for term in terms:
        if (seeds := len(term)) > 1:
            parts.append(((term.sum(axis=1) / total).var(ddof=1) / seeds, seeds - 1))
    variance = sum(part for part, _ in parts)
    # A few paths that fare alike show no variance. But chance makes n agree once in 2^(n-1) times.
    least = min(1.0, 2.0 ** (1 - int((abs(by_path) > 1e-9).sum())))
    if variance < 1e-24:
        return Tested(mean, (mean, mean), least)
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    half = float(stdtrit(freedom, 0.975)) * math.sqrt(variance)
    p = 2 * float(stdtr(freedom, -abs(mean) / math.sqrt(variance)))
    return Tested(mean, (mean - half, mean + half), max(p, least))


def holm(ps: Sequence[float]) -> list[float]:
    """Return each p as Holm's rule raises it, for there being several."""
    order, adjusted = np.argsort(ps), np.empty(len(ps))
    adjusted[order] = np.maximum.accumulate(np.sort(ps) * np.arange(len(ps), 0, -1))
    return adjusted.clip(max=1).tolist()
