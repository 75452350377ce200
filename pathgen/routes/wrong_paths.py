"""Wrong paths for an instruction: its path shuffled, and walks that end far from its goal."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from pathgen.routes.turns import Junction, junctions
from pathgen.seeding import SeededRandom
from pathgen.world.geometry import SUCCESS_METRES
from pathgen.world.scan import Scan

MAX_TRIED = 2000
SHUFFLES = ("any", "non-adjacent")
EXTRA_EDGES = 2


def wrong_walk(
    scan: Scan, start: Sequence[int], goal: int, edges: range, rng: SeededRandom
) -> list[int] | None:
    """`start`, continued at random to a number of `edges` and to over 3 m from the goal.

    The continuation enters no viewpoint twice. None if a bounded search finds no such walk.
    """
    to_goal = scan.distances_from(goal)
    stack = [list(start)]
    for _ in range(MAX_TRIED):
        if not stack:
            break
        walk = stack.pop()
        if len(walk) > edges.start and to_goal[walk[-1]] > SUCCESS_METRES:
            return walk
        if len(walk) < edges.stop:
            ways = [node for node in scan.exits[walk[-1]] if node not in walk]
            stack += ([*walk, node] for node in rng.shuffled(ways))
    return None


def shuffled_path(path: list[int], how: str, rng: SeededRandom) -> list[int] | None:
    """The viewpoints in another order, as Airbert makes them. None if there is no such order."""
    if how == "any":
        while (order := rng.shuffled(path)) == path:
            pass  # A path has two distinct viewpoints, so at least half of all orders differ.
        return order
    pairs = [
        (a, b) for a, b in combinations(range(len(path)), 2) if b > a + 1 and path[a] != path[b]
    ]
    if not pairs:
        return None
    a, b = rng.pick(pairs)
    order = list(path)
    order[a], order[b] = path[b], path[a]
    return order


def counterfactual_paths(
    scan: Scan, path: list[int], rng: SeededRandom
) -> Iterator[tuple[list[int], Junction, str]]:
    """Walks that go another way at one turn and end over 3 m from the goal, with turn and way.

    Those as long as the path come first, so that length tells a ranker little.
    """
    ways = rng.shuffled(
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
            if walk := wrong_walk(
                scan, start, path[-1], range(least, edges + EXTRA_EDGES + 1), rng
            ):
                yield walk, turn, kind
