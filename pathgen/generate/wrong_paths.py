"""Paths that are wrong for an instruction."""

from collections.abc import Iterator
from itertools import combinations

from pathgen.analysis.turns import Junction, junctions
from pathgen.chance import Dice
from pathgen.world.scan import Scan
from pathgen.world.strays import stray

SHUFFLES = ("any", "non-adjacent")
EXTRA_EDGES = 2


def shuffled_path(path: list[int], how: str, dice: Dice) -> list[int] | None:
    """The viewpoints in another order, as Airbert makes them. None if there is no such order."""
    if how == "any":
        while (order := dice.shuffled(path)) == path:
            pass  # A path has two distinct viewpoints, so at least half of all orders differ.
        return order
    pairs = [
        (a, b) for a, b in combinations(range(len(path)), 2) if b > a + 1 and path[a] != path[b]
    ]
    if not pairs:
        return None
    a, b = dice.pick(pairs)
    order = list(path)
    order[a], order[b] = path[b], path[a]
    return order


def counterfactual_paths(
    scan: Scan, path: list[int], dice: Dice
) -> Iterator[tuple[list[int], Junction, str]]:
    """Walks that go another way at one turn and end over 3 m from the goal, with turn and way.

    Those as long as the path come first, so that length tells a ranker little.
    """
    ways = dice.shuffled(
        [
            (turn, kind, node)
            for turn in junctions(scan, path)
            for kind, nodes in turn.alternatives.items()
            for node in nodes
        ]
    )
    edges = len(path) - 1
    for least in edges, 1:
        for turn, kind, node in ways:
            start = [*path[: turn.step + 1], node]
            if walk := stray(scan, start, path[-1], range(least, edges + EXTRA_EDGES + 1), dice):
                yield walk, turn, kind
