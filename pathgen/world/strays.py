"""Wrong ways: walks that set out like a path and end far from its goal."""

from collections.abc import Sequence

from pathgen.chance import Dice
from pathgen.world.geometry import SUCCESS_METRES
from pathgen.world.scan import Scan

MAX_TRIED = 2000


def stray(
    scan: Scan, start: Sequence[int], goal: int, edges: range, dice: Dice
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
            stack += ([*walk, node] for node in dice.shuffled(ways))
    return None
