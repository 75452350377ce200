"""Intervals, by resampling whole paths: the instructions of one path succeed together."""

from collections.abc import Hashable, Sequence

import numpy as np

from pathgen.seeding import key_of
from pathgen.world.geometry import Floats

RESAMPLES, AT_ONCE = 1000, 10
Interval = tuple[float, float]


def intervals(values: Floats, paths: Sequence[Hashable], seed: int) -> list[Interval]:
    """The 95% interval of each column's mean, without its NaNs. `paths` names each row's."""
    known = ~np.isnan(values)
    sums = resampled_sums(np.hstack([np.where(known, values, 0), known]), paths, seed)
    totals, counts = np.hsplit(sums, 2)
    with np.errstate(invalid="ignore"):
        return [interval_of(column) for column in (totals / counts).T]


def resampled_sums(values: Floats, paths: Sequence[Hashable], seed: int) -> Floats:
    """Each column's sum, in a row for each resample."""
    index: dict[Hashable, int] = {}
    group = np.array([index.setdefault(path, len(index)) for path in paths])
    sums = np.empty((len(index), values.shape[1]))
    for at, column in enumerate(values.T):
        sums[:, at] = np.bincount(group, column)
    random = np.random.RandomState(key_of(int(seed), "bootstrap") % 2**32)
    counts, found = np.empty((AT_ONCE, len(index))), []
    for _ in range(RESAMPLES // AT_ONCE):
        for row in counts:
            row[:] = np.bincount(random.randint(len(index), size=len(index)), minlength=len(index))
        found.append(counts @ sums)
    return np.concatenate(found)


def interval_of(estimates: Floats) -> Interval:
    """NaN stands for a resample that had nothing to count."""
    low, high = np.nanpercentile(estimates, [2.5, 97.5]).tolist()
    return low, high
