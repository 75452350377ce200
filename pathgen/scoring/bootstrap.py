"""Intervals, by resampling whole paths: the instructions of one path succeed together."""

from collections.abc import Iterable

import numpy as np

from pathgen.seeding import key_of
from pathgen.world.geometry import Floats, Ints

RESAMPLES, AT_ONCE = 1000, 10
BLOCK = 16_384  # So many paths are summed at a time.
Interval = tuple[float, float]


def intervals(columns: Iterable[Floats], paths: Ints, seed: int) -> list[Interval]:
    """Return the 95% interval of each column's mean, without its NaNs. `paths` are `numbered`.

    A column is not held once it has been summed.
    """
    sums, counts = [], []
    whole = np.bincount(paths).astype(np.int32)
    for column in columns:
        known = ~np.isnan(column)
        sums.append(np.bincount(paths, np.nan_to_num(column)))
        counts.append(whole if known.all() else np.bincount(paths, known))
    if all(count is whole for count in counts):
        counts = [whole]  # One count serves every column.
    totals, counted = np.hsplit(resampled_sums([*sums, *counts], seed), [len(sums)])
    with np.errstate(invalid="ignore"):
        return [interval_of(column) for column in (totals / counted).T]


def numbered(names: np.ndarray) -> Ints:
    """Give equal names one number, in the order in which they first come."""
    _, firsts, which = np.unique(names, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[which]


def resampled_sums(columns: Iterable[np.ndarray], seed: int) -> Floats:
    """Return each column's sum, in a row for each resample. A column has a value for each path."""
    random = np.random.RandomState(key_of(int(seed), "bootstrap") % 2**32)
    columns = list(columns)
    paths = len(columns[0])
    counts = np.empty((AT_ONCE, paths), np.uint8)  # No path is drawn 256 times.
    sums = np.zeros((RESAMPLES // AT_ONCE, AT_ONCE, len(columns)))
    for some in sums:
        for times_drawn in counts:
            times_drawn[:] = np.bincount(random.randint(paths, size=paths), minlength=paths)
        for start in range(0, paths, BLOCK):
            block = np.array([column[start : start + BLOCK] for column in columns], float)
            some += counts[:, start : start + BLOCK].astype(float) @ block.T
    return sums.reshape(RESAMPLES, -1)


def exact_interval(share: float, count: int) -> Interval:
    """Return Clopper and Pearson's 95% interval, which holds for few trials and for none or all.

    Trials that hang together count as one, so the share need not be a whole number of them.
    """
    from scipy.special import betaincinv

    hits, misses = share * count, (1 - share) * count
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    return float(low), float(betaincinv(hits + 1, misses, 0.975) if misses else 1.0)


def interval_of(estimates: Floats) -> Interval:
    """NaN stands for a resample that had nothing to count."""
    low, high = np.nanpercentile(estimates, [2.5, 97.5]).tolist()
    return low, high
