"""Adding detail to a route until it leads nowhere else, and no more than that takes."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from pathgen.parallel import batched
from pathgen.routes.routes import Pose, Routes
from pathgen.styles.metric.follow import WalkedLeg, follow, measure
from pathgen.styles.metric.legs import Leg, Legs
from pathgen.styles.metric.phrases import PhraseTable
from pathgen.styles.metric.speak import plan
from pathgen.styles.style import Undecided

# Each leg has three *slots*: its turn, move and veer. A list of levels gives each slot its detail.
SLOTS = len(Leg._fields)


class Choices(NamedTuple):
    """One walk's route at each of the `levels` of detail. Any of `goals` is a right end."""

    pose: Pose
    levels: Sequence[Legs]
    goals: Container[int]

    def route(self, chosen: list[int]) -> Legs:
        levels = self.levels
        if not any(chosen):
            return levels[0]
        return tuple(
            Leg(levels[turn][leg].turn, levels[move][leg].move, levels[veer][leg].veer)
            for leg, (turn, move, veer) in enumerate(batched(chosen, SLOTS))
        )


def choices_of(routes: Routes, table: PhraseTable) -> list[Choices]:
    """Return the choices of words that lead each route to its goal and nowhere else."""
    levels = zip(
        *(plan(routes.events, table, detail).tolist() for detail in table.details), strict=True
    )
    return list(map(Choices, routes.poses(), levels, zip(routes.goals.tolist())))


def add_detail(*walks: Choices) -> list[Legs] | None:
    """For each walk, a route that leads only to its goals; None if no detail does that.

    Twins get their detail together, so that they keep differing in one word alone.
    """
    chosen = [0] * SLOTS * len(walks[0].levels[0])
    try:
        while wrong := _first_wrong_walk(walks, chosen):
            upgrade = _cheapest_upgrade(walks, chosen, *wrong)
            if upgrade is None:
                return None
            slot, level = upgrade
            chosen[slot] = level
        _prune(walks, chosen)
    except Undecided:
        return None
    return [choices.route(chosen) for choices in walks]


def _first_wrong_walk(
    walks: Sequence[Choices], chosen: list[int]
) -> tuple[Choices, list[int]] | None:
    """A walk that fits one of the routes, and ends elsewhere."""
    for choices in walks:
        for walk in follow(choices.pose, choices.route(chosen)):
            if walk[-1] not in choices.goals:
                return choices, walk
    return None


def _cheapest_upgrade(
    walks: Sequence[Choices], chosen: list[int], choices: Choices, wrong_walk: list[int]
) -> tuple[int, int] | None:
    """The first slot, at the lowest level, that rules the wrong walk out."""
    walked, legs = measure(choices.pose, wrong_walk), len(choices.levels[0])
    if len(walked) != legs:  # It fits by going straight on round a bend.
        walked = measure(choices.pose._replace(as_published=True), wrong_walk)
    if len(walked) != legs:
        return None
    for level in range(1, len(choices.levels)):
        fits = list(map(WalkedLeg.fits, walked, choices.levels[level]))
        for slot, now in enumerate(chosen):
            leg, part = divmod(slot, SLOTS)
            if level > now and not fits[leg][part] and _alike(walks, level, slot):
                return slot, level
    return None


def _alike(walks: Sequence[Choices], level: int, slot: int) -> bool:
    """Whether all walks get the same words here, but for a side on which they differ anyway."""
    leg, part = divmod(slot, SLOTS)
    finer = {choices.levels[level][leg][part] for choices in walks}
    plain = {choices.levels[0][leg][part] for choices in walks}
    return len({meaning[1:] for meaning in finer}) == 1 and len(finer) == len(plain)


def _prune(walks: Sequence[Choices], chosen: list[int]) -> None:
    """Take back each detail that later ones made needless."""
    pruned = True
    while pruned:
        detailed = [slot for slot, level in enumerate(chosen) if level]
        if len(detailed) < 2:
            return
        pruned = False
        for slot in sorted(detailed, key=lambda slot: chosen[slot]):
            if _first_wrong_walk(walks, [*chosen[:slot], 0, *chosen[slot + 1 :]]) is None:
                chosen[slot], pruned = 0, True
