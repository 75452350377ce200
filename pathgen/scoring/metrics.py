"""The field's navigation metrics, for one trajectory. docs/scores.md defines them."""

import math
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from pathgen.scoring.conventions import STANDARD, Convention
from pathgen.world.geometry import SUCCESS_METRES, Floats
from pathgen.world.scan import Scan


class Metrics(NamedTuple):
    length: float
    ne: float
    sr: float
    osr: float
    spl: float
    ndtw: float
    sdtw: float
    cls: float


def measure(
    scan: Scan,
    walked: Sequence[int],
    path: Sequence[int],
    convention: Convention = STANDARD,
    goals: Container[int] | None = None,
) -> Metrics:
    """A run succeeds on one of the `goals`, if they are given, and else near the path's end."""
    nodes = (
        list(walked) if convention.keeps_turns_in_place else [node for node, _ in groupby(walked)]
    )
    columns, nearest = np.array(nodes), []

    def rows() -> Iterator[Floats]:
        for node in path:
            apart = scan.distances_from(node)[columns]
            nearest.append(apart.min())
            yield apart

    ndtw = ndtw_of(rows())
    length, reference = _length(scan, nodes), _length(scan, path)
    errors = scan.distances_from(path[-1])[columns]
    arrived = errors < SUCCESS_METRES if goals is None else [node in goals for node in nodes]
    success = float(arrived[-1])
    coverage = float(np.exp(-np.array(nearest) / SUCCESS_METRES).mean())
    expected = coverage * reference
    return Metrics(
        length=length,
        ne=float(errors[-1]),
        sr=success,
        osr=float(any(arrived)),
        spl=success * efficiency(shortest_of(scan, path, convention), length),
        ndtw=ndtw,
        sdtw=success * ndtw,
        cls=coverage * _ratio(expected, expected + abs(expected - length)),
    )


def shortest_of(scan: Scan, path: Sequence[int], convention: Convention) -> float:
    return _length(scan, path if convention.spl_by_reference else [path[0], path[-1]])


def efficiency(shortest: float, length: float) -> float:
    return _ratio(shortest, max(shortest, length))


def ndtw_of(rows: Iterable[Floats]) -> float:
    """A row has the metres from one of the reference's places to each of the walk's.

    Only one is held at a time, so memory grows with the walk and not with its square.
    """
    each = iter(rows)
    costs, count = next(each).cumsum(), 1
    for row in each:
        # The best warping enters this row at some column, and then pays for each one after it.
        paid = row.cumsum()
        np.minimum(costs[1:], costs[:-1], out=costs[1:])
        costs[1:] -= paid[:-1]
        costs, count = paid + np.minimum.accumulate(costs), count + 1
    return math.exp(-costs[-1] / (SUCCESS_METRES * count))


def _ratio(part: float, whole: float) -> float:
    """Standing still is the best that can be done where the goal is the start."""
    return part / whole if whole else 1.0


def _length(scan: Scan, nodes: Sequence[int]) -> float:
    return float(sum(_metres(scan, here, there) for here, there in pairwise(nodes)))


def _metres(scan: Scan, here: int, there: int) -> float:
    edge = scan.exits[here].get(there)
    return edge.length if edge else scan.distances_from(there)[here]
