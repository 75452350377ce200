"""The field's navigation metrics, for many trajectories at once. docs/scores.md defines them."""

import math
from collections.abc import Container, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from pathgen.routes.walks import without_repeats
from pathgen.world.geometry import SUCCESS_METRES, Floats
from pathgen.world.scan import Scan

BATCH_CELLS = 500_000
METRICS = "length", "ne", "sr", "osr", "spl", "ndtw", "sdtw", "cls"


class Convention(NamedTuple):
    """How the field's scorers differ. `spl_by_reference` takes the path for the shortest way."""

    spl_by_reference: bool
    keeps_turns_in_place: bool

    @property
    def signature(self) -> str:
        spl = "reference" if self.spl_by_reference else "shortest"
        repeats = "kept" if self.keeps_turns_in_place else "collapsed"
        return f"spl:{spl}|repeats:{repeats}"


STANDARD = Convention(spl_by_reference=False, keeps_turns_in_place=False)
CONVENTIONS = {
    "standard": STANDARD,
    "duet": Convention(spl_by_reference=True, keeps_turns_in_place=True),
}


def measure_walks(
    scan: Scan,
    walks: Sequence[Sequence[int]],
    paths: Sequence[Sequence[int]],
    convention: Convention = STANDARD,
    goals: Sequence[Container[int]] | None = None,
) -> dict[str, Floats]:
    """Return each of METRICS for each walk and its path, and the "efficiency" that weights SPL.

    A run succeeds on one of its `goals`, if they are given, and else near the path's end.
    """
    if not convention.keeps_turns_in_place:
        walks = list(map(without_repeats, walks))
    columns = {key: np.empty(len(walks)) for key in (*METRICS, "efficiency")}
    waiting = np.argsort([-len(walk) for walk in walks])
    while len(waiting):  # Walks of like length go together, so that little is padded.
        most = max(BATCH_CELLS // max(len(walks[waiting[0]]), len(scan)), 1)
        batch, waiting = waiting[:most].tolist(), waiting[most:]
        walked, wanted = _Padded([walks[at] for at in batch]), _Padded([paths[at] for at in batch])
        ends = [goals[at] for at in batch] if goals else None
        for key, values in _measure(scan, walked, wanted, convention, ends).items():
            columns[key][batch] = values
    return columns


class _Padded:
    """A row of `nodes` for each list, in which its last node is repeated to fill the row."""

    def __init__(self, lists: list[Sequence[int]]) -> None:
        self.sizes = np.array(list(map(len, lists)))
        flat = np.fromiter(chain.from_iterable(lists), np.intp)
        places = np.minimum(np.arange(self.sizes.max()), self.sizes[:, None] - 1)
        self.nodes = flat[(np.cumsum(self.sizes) - self.sizes)[:, None] + places]

    def lengths(self, scan: Scan) -> Floats:
        here, there = self.nodes[:, :-1], self.nodes[:, 1:]
        edges = scan.edges_between(here, there)
        metres = np.append(scan.edge_length, 0)[edges]
        for jump in zip(*np.nonzero((edges < 0) & (here != there)), strict=True):
            metres[jump] = scan.distances_from(int(there[jump]))[here[jump]]
        return metres.sum(axis=1)


def _measure(
    scan: Scan,
    walks: _Padded,
    paths: _Padded,
    convention: Convention,
    goals: Sequence[Container[int]] | None,
) -> dict[str, Floats]:
    each = np.arange(len(walks.sizes))
    costs, warping, covered = None, np.empty(len(each)), np.zeros(len(each))
    for at, nodes in enumerate(paths.nodes.T):
        starts, row = np.unique(nodes, return_inverse=True)
        apart = scan.distances_from_each(starts)[row[:, None], walks.nodes]
        costs, goes_on = _warped(costs, apart), at < paths.sizes
        warping[goes_on] = costs[each, walks.sizes - 1][goes_on]
        covered += np.exp(-apart.min(axis=1) / SUCCESS_METRES) * goes_on
    to_goal = apart  # From the last node of each path.
    arrived = to_goal < SUCCESS_METRES
    if goals:
        rows = zip(walks.nodes.tolist(), goals, strict=True)
        arrived = np.array([[node in ends for node in nodes] for nodes, ends in rows])
    ndtw, coverage = np.exp(-warping / (SUCCESS_METRES * paths.sizes)), covered / paths.sizes
    length, reference, success = walks.lengths(scan), paths.lengths(scan), arrived[:, -1]
    if convention.spl_by_reference:
        shortest = reference
    else:
        shortest = _Padded(paths.nodes[:, [0, -1]].tolist()).lengths(scan)
    weight = efficiency(shortest, length)
    return {
        "length": length,
        "ne": to_goal[:, -1],
        "sr": success,
        "osr": arrived.any(axis=1),
        "spl": success * weight,
        "ndtw": ndtw,
        "sdtw": success * ndtw,
        "cls": cls_of(coverage, reference, length),
        "efficiency": weight,
    }


def efficiency(shortest: Floats | float, length: Floats | float) -> Floats:
    return _ratios(np.asarray(shortest), np.maximum(shortest, length))


def cls_of(coverage: Floats | float, reference: Floats | float, length: Floats | float) -> Floats:
    expected = np.asarray(coverage * reference)
    return coverage * _ratios(expected, expected + abs(expected - length))


def ndtw_of(rows: Iterable[Floats]) -> float:
    """A row has the metres from one of the reference's places to each of the walk's.

    Only one is held at a time, so memory grows with the walk and not with its square.
    """
    each = iter(rows)
    costs, count = _warped(None, next(each)), 1
    for row in each:
        costs, count = _warped(costs, row), count + 1
    return math.exp(-costs[-1] / (SUCCESS_METRES * count))


def _warped(costs: Floats | None, apart: Floats) -> Floats:
    """Return the least costs of warping up to a place of the reference, from those before it."""
    paid = apart.cumsum(axis=-1)
    if costs is None:
        return paid
    # The best warping enters this row at some column, and then pays for each one after it.
    costs[..., 1:] = np.minimum(costs[..., 1:], costs[..., :-1]) - paid[..., :-1]
    return paid + np.minimum.accumulate(costs, axis=-1)


def _ratios(parts: Floats, wholes: Floats) -> Floats:
    """Standing still is the best that can be done where the goal is the start."""
    return np.divide(parts, wholes, out=np.ones(parts.shape), where=wholes != 0)
