"""Intervals, by resampling whole paths: the instructions of one path succeed together."""

from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np

from pathgen.seeding import key_of
from pathgen.world.geometry import Floats, Ints

RESAMPLES, AT_ONCE = 1000, 10
Interval = tuple[float, float]


def intervals(columns: list[Floats], paths: Ints, seed: int) -> list[Interval]:
    """Return the 95% interval of each column's mean, without its NaNs. `paths` are `numbered`."""
    known = [~np.isnan(column) for column in columns]
    if all(map(np.all, known)):
        known = known[:1]  # One count serves every column.
    sums = np.empty((paths.max() + 1, len(columns) + len(known)))
    for at, column in enumerate(chain(map(np.nan_to_num, columns), known)):
        sums[:, at] = np.bincount(paths, column)
    totals, counts = np.hsplit(resampled_sums(sums, seed), [len(columns)])
    with np.errstate(invalid="ignore"):
        return [interval_of(column) for column in (totals / counts).T]


def numbered(names: Iterable[Hashable]) -> Ints:
    """Give equal names one number, in the order in which they first come."""
    index: dict[Hashable, int] = {}
    return np.fromiter((index.setdefault(name, len(index)) for name in names), np.intp)


def resampled_sums(rows: Floats, seed: int) -> Floats:
    """Return each column's sum, in a row for each resample. `rows` has one for each path."""
    random = np.random.RandomState(key_of(int(seed), "bootstrap") % 2**32)
    paths = len(rows)
    counts, sums = np.empty((AT_ONCE, paths)), []
    for _ in range(RESAMPLES // AT_ONCE):
        for times_drawn in counts:
            times_drawn[:] = np.bincount(random.randint(paths, size=paths), minlength=paths)
        sums.append(counts @ rows)
    return np.concatenate(sums)


def interval_of(estimates: Floats) -> Interval:
    """NaN stands for a resample that had nothing to count."""
    low, high = np.nanpercentile(estimates, [2.5, 97.5]).tolist()
    return low, high
