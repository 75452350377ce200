"""Twins in a metric style: two routes that are equal but for the side of one turn."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pathgen import seeding
from pathgen.routes.routes import split
from pathgen.routes.walks import Walks
from pathgen.styles.metric.detail import Choices, add_detail, choices_of
from pathgen.styles.metric.legs import LegRoutes
from pathgen.styles.metric.phrases import PhraseTable
from pathgen.styles.style import Side, Twins
from pathgen.world.geometry import Ints


def plan_twins(pairs: Walks, table: PhraseTable, unique: bool) -> list[Twins | None]:
    return twins_of(pairs, choices_of(pairs, table), unique)


def twins_of(pairs: Walks, walks: list[Choices], unique: bool) -> list[Twins | None]:
    """Add detail to each two `walks`, whose plainest routes differ in one leg."""
    if not unique:
        # Once a goal: on a fine graph each set has hundreds of viewpoints.
        successes = cache(pairs.scan.successes)
        walks = [
            choices._replace(goals=successes(goal))
            for choices, goal in zip(walks, pairs.goals.tolist(), strict=True)
        ]
    events = pairs.events
    steps = events.first_step - np.repeat(pairs.first_step, events.legs)
    step_of_leg = split(steps, events.legs)
    twins: list[Twins | None] = []
    for index in range(0, len(walks), 2):
        if routes := add_detail(walks[index], walks[index + 1]):
            left, right = routes
            (leg,) = (leg for leg in range(len(left)) if left[leg] != right[leg])
            turn_steps = step_of_leg[index][leg], step_of_leg[index + 1][leg]
            twins.append(Twins((left, right), leg, turn_steps))
        else:
            twins.append(None)
    return twins


def mirror_images(routes: LegRoutes, starts: Ints) -> Iterator[tuple[int, int]]:
    """Pairs from one start where one left turn of the first, made right, gives the second."""
    code_of = {leg: code for code, leg in enumerate(routes.legs) if leg.turn.side == Side.RIGHT}
    mirrors = [code_of.get(leg._replace(turn=leg.turn.mirrored()), -1) for leg in routes.legs]
    mirrored = np.array(mirrors)[routes.codes]
    owner, lefts = np.repeat(np.arange(len(routes)), routes.sizes), np.flatnonzero(mirrored >= 0)
    whole, changed = hashes_with(routes, starts, mirrored)
    wanted = changed[lefts]

    order = np.argsort(whole)
    begin, end = whole[order].searchsorted(wanted), whole[order].searchsorted(wanted, "right")
    for at in np.flatnonzero(end > begin):
        for other in order[begin[at] : end[at]].tolist():
            yield int(owner[lefts[at]]), other


def hashes_with(routes: LegRoutes, starts: Ints, others: Ints) -> tuple[seeding.Keys, seeding.Keys]:
    """Return each route's hash, and for each leg its route's hash if that leg had the other code.

    A route's hash is a sum over its legs, so that changing one leg is one subtraction.
    """
    first = np.cumsum(routes.sizes) - routes.sizes
    owner = np.repeat(np.arange(len(routes)), routes.sizes)
    position = np.arange(len(owner)) - first[owner]

    def hashes(codes: Ints) -> seeding.Keys:
        return seeding.mix(seeding.mix(codes.astype(np.uint64), 0), position)

    of_legs = hashes(routes.codes)
    whole = np.add.reduceat(of_legs, first) + seeding.mix(starts.astype(np.uint64), 1)
    return whole, whole[owner] - of_legs + hashes(others)
