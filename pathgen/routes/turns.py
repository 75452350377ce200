"""What a turn is: at one viewpoint, along many walks at once, and at a junction."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pathgen.world.geometry import BEND_DEGREES, TURN_DEGREES, Bools, Floats, Ints, turn_between
from pathgen.world.layout import Layout

# The kinds of way on from a viewpoint, as `way_of` numbers them.
LEFT, STRAIGHT, RIGHT, BACK = range(4)


def turn_onto(facing: float, bearing: float | None) -> tuple[float, float]:
    """Return the turn onto an edge, and the facing after it. An edge with no bearing is no turn."""
    if bearing is None or bearing != bearing:
        return 0.0, facing
    return turn_between(facing, bearing), bearing


def facings_along(bearings: Floats, is_first: Bools, at_start: Floats) -> Floats:
    """Return the facing before each step of walks that lie end to end."""
    facing = np.roll(bearings, 1)
    facing[is_first] = at_start
    last_known = np.where(np.isnan(facing) & ~is_first, 0, np.arange(len(facing)))
    return facing[np.maximum.accumulate(last_known)]


def turns_between_edges(layout: Layout, edges: Ints, onward: Ints) -> Floats:
    """Return the turn from each edge onto its `onward` one, or NaN if either has no bearing."""
    return turn_between(layout.edge_bearing[edges], layout.edge_bearing[onward])


def way_of(turn: Floats) -> Ints:
    side = np.where(abs(turn) > TURN_DEGREES, np.where(turn < 0, LEFT, RIGHT), STRAIGHT)
    return np.where(abs(turn) == 180, BACK, side)


# Small turns add up. Where they swing a level leg too far to call it straight, they are a *bend*,
# which counts as one turn. A swing is how far they have gone left (0 or less) and right.
Swing = tuple[float, float]
NO_SWING: Swing = 0.0, 0.0


def is_bend(degrees: Any) -> Any:
    """Whether a swing is too wide to be called straight. It takes one angle or an array."""
    return abs(degrees) > BEND_DEGREES


def swung(swing: Swing, turn: float) -> Swing:
    """Add a small turn. Each side is measured from the bearing that was furthest the other way."""
    left, right = swing[0] + turn, swing[1] + turn
    return left if left < 0 else 0.0, right if right > 0 else 0.0


def bend_of(swing: Swing) -> float:
    """Return the swing as one turn if it is a bend, and else 0."""
    left, right = swing
    return left if left < -BEND_DEGREES else right if right > BEND_DEGREES else 0.0


def bends_along(turns: Sequence[float], slopes: Sequence[int]) -> dict[int, float]:
    """Return the degrees of each bend of one route, by the step at which it gets too wide.

    `turns` has the change of bearing before each step, and `slopes` each step's Slope.
    """
    bends, swing = {}, NO_SWING
    for step in range(1, len(turns)):
        if abs(turns[step]) > TURN_DEGREES or slopes[step] or slopes[step - 1]:
            swing = NO_SWING
        elif bend := bend_of(swing := swung(swing, turns[step])):
            bends[step], swing = bend, NO_SWING
    return bends


def kind_of_turn(degrees: float, threshold: float = TURN_DEGREES) -> str:
    if abs(degrees) == 180:
        return "back"
    return "straight" if abs(degrees) <= threshold else "left" if degrees < 0 else "right"


class Junction(NamedTuple):
    """A turn at `path[step]`. `alternatives` has the nodes of each other kind of way out."""

    step: int
    degrees: float
    taken: str
    alternatives: dict[str, list[int]]
    facing: float

    @property
    def with_way_back(self) -> int:
        """How many alternatives there are if the way back counts as a left turn."""
        return len({*self.alternatives, "left"} - {self.taken.replace("back", "left")})


def junctions(
    layout: Layout, path: Sequence[int], threshold: float = TURN_DEGREES
) -> Iterator[Junction]:
    """The turns between consecutive edges. The first move is not one."""
    facing, came_from, exits = None, -1, layout.exits
    for step, (here, there) in enumerate(pairwise(path)):
        bearing = exits[here][there].bearing
        if bearing is None:
            continue
        if facing is not None and abs(degrees := turn_between(facing, bearing)) > threshold:
            taken, ways = _ways_out(layout, came_from, here, there, facing, threshold)
            yield Junction(step, degrees, taken, ways, facing)
        facing, came_from = bearing, here


@lru_cache(maxsize=4096)  # Shortest paths share most of their junctions.
def _ways_out(
    layout: Layout, came_from: int, here: int, there: int, facing: float, threshold: float
) -> tuple[str, dict[str, list[int]]]:
    """Return the kind of the way that is taken, and the nodes of each other kind."""
    taken, ways = "back", dict[str, list[int]]()
    for node, bearing, _, _ in layout.exits[here].values():
        if node != came_from and bearing is not None:
            kind = kind_of_turn(turn_between(facing, bearing), threshold)
            ways.setdefault(kind, []).append(node)
            taken = kind if node == there else taken
    return taken, {kind: nodes for kind, nodes in ways.items() if kind not in (taken, "back")}
