"""Intervals, by resampling whole paths: the instructions of one path succeed together."""

from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np
from numpy.typing import NDArray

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
    totals, counts = np.hsplit(_resampled(sums, None, seed), [len(columns)])
    with np.errstate(invalid="ignore"):
        return [interval_of(column) for column in (totals / counts).T]


def numbered(names: Iterable[Hashable]) -> Ints:
    """Give equal names one number, in the order in which they first come."""
    index: dict[Hashable, int] = {}
    return np.fromiter((index.setdefault(name, len(index)) for name in names), np.intp)


def resampled_counts(counts: NDArray[np.integer], seed: int) -> Floats:
    """Each column's sum, in a row for each resample. `counts` has a row for each path."""
    kinds = numbered(map(bytes, counts))  # Few rows differ, so there is little to multiply.
    return _resampled(counts[np.unique(kinds, return_index=True)[1]].astype(float), kinds, seed)


def _resampled(rows: Floats, row_of_path: Ints | None, seed: int) -> Floats:
    random = np.random.RandomState(key_of(int(seed), "bootstrap") % 2**32)
    paths = len(rows if row_of_path is None else row_of_path)
    counts, found = np.empty((AT_ONCE, len(rows))), []
    for _ in range(RESAMPLES // AT_ONCE):
        for times_drawn in counts:
            drawn = random.randint(paths, size=paths)
            drawn = drawn if row_of_path is None else row_of_path.take(drawn)
            times_drawn[:] = np.bincount(drawn, minlength=len(rows))
        found.append(counts @ rows)
    return np.concatenate(found)


def interval_of(estimates: Floats) -> Interval:
    """NaN stands for a resample that had nothing to count."""
    low, high = np.nanpercentile(estimates, [2.5, 97.5]).tolist()
    return low, high
