"""The action that an agent should take, wherever it has got to."""

from collections.abc import Callable

import numpy as np

from pathgen.agents.tasks import Batch
from pathgen.agents.world import Trails, World
from pathgen.world.geometry import Ints

Teacher = Callable[[Trails], Ints]


def teacher_of(name: str, world: World, batch: Batch) -> Teacher:
    """One that heads for the goal, or else one that keeps to the path."""
    goals, paths = batch.goals, batch.paths

    def teach(trails: Trails) -> Ints:
        if name == "goal":
            return world.toward(trails.ends, goals[trails.rows])
        walks = zip(trails.paths(), trails.rows, strict=True)
        targets = [faithful_target(world, walk, paths[row]) for walk, row in walks]
        return world.toward(trails.ends, np.array(targets))

    return teach


def faithful_target(world: World, walk: list[int], path: list[int]) -> int:
    """Kurita and Cho's fidelity-oriented teacher: the path's next node, or the way back to it."""
    last_on = max(step for step, node in enumerate(walk) if node in path)
    node, steps_off = walk[last_on], len(walk) - 1 - last_on
    # The k-th visit to a node matches its k-th place in the path.
    places = [at for at, it in enumerate(path) if it == node]
    place = places[min(walk.count(node), len(places)) - 1]
    if not steps_off:
        return path[min(place + 1, len(path) - 1)]
    within_reach = np.array(path[place : place + steps_off + 2])
    return int(within_reach[world.distance(np.array(walk[-1:]), within_reach).argmin()])
