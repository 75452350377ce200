"""Twins in a natural style: claims that, with one turn mirrored, are true of the other path."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, product

import numpy as np

from pathgen import seeding
from pathgen.routes.walks import Walks
from pathgen.styles.natural.claims import (
    CLIMBS,
    HERE,
    MOVES,
    PLAIN_TURN,
    TURN,
    Claim,
    Claims,
    plain_turn,
)
from pathgen.styles.natural.house import House, Walk, house_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.plan import plan
from pathgen.styles.natural.truth import Matcher, leads_only_to
from pathgen.styles.style import Twins
from pathgen.world.geometry import TURN_DEGREES

# Words that are true of both ways from a fork seldom fix a goal that is more steps away.
TAIL_STEPS = 2
TRIES = 2
AHEAD, STOP = Claim("ahead"), Claim(HERE, stops=True)


def forks(walks: Walks) -> Iterator[tuple[int, int]]:
    """Yield two walks that are one up to their last turns, a left and a right, and end soon."""
    degrees = walks.events.step_turn
    turns = np.flatnonzero(abs(degrees) > TURN_DEGREES)
    last_turn = turns[np.diff(walks.step_route[turns], append=-1) != 0]
    walk = walks.step_route[last_turn]
    steps_left = walks.first_step[walk] + walks.steps[walk] - last_turn
    suits = (abs(degrees[last_turn]) <= PLAIN_TURN.high) & (steps_left <= TAIL_STEPS)
    # Shortest paths from one start to one viewpoint are the same path.
    rows = np.c_[walk, walks.starts[walk], walks.step_start[last_turn], degrees[last_turn] > 0]
    sides: dict[tuple[int, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for index, start, fork, is_right in rows[suits].tolist():
        sides[start, fork][is_right].append(index)
    return (pair for lefts, rights in sides.values() for pair in product(lefts, rights))


def plan_twins(pairs: Walks, book: Phrasebook, unique: bool) -> list[Twins | None]:
    """Return Twins for each left and right walk in turn. They depend on those two walks alone."""
    if not len(pairs):
        return []
    scan, paths, poses = pairs.scan, pairs.paths(), pairs.poses()
    keys = seeding.pair_keys(0, "", scan.viewpoints, pairs.starts, pairs.goals)
    plans = [
        plan(book, pairs, seeding.mix(keys, at), thorough=True).tolist() for at in range(TRIES)
    ]

    def twins_at(at: int) -> Twins | None:
        house, pose, both = house_of(scan), poses[at], slice(at, at + 2)
        goals = [{path[-1]} if unique else scan.successes(path[-1]) for path in paths[both]]
        walks = [house.steps(path, pose.facing, pose.as_published) for path in paths[both]]
        for planned in plans:
            for twins in _candidates(house, book, walks, planned[both]):
                each = zip(twins.routes, goals, strict=True)
                if all(leads_only_to(pose, claims, book, ends) for claims, ends in each):
                    return twins
        return None

    return [twins_at(at) for at in range(0, len(paths), 2)]


def _candidates(
    house: House, book: Phrasebook, walks: Sequence[Walk], planned: list[Claims]
) -> Iterator[Twins]:
    """Mirror each walk's plan at the first turn where one goes left and the other right."""
    turn_steps = ([at for at, step in enumerate(walk) if step.turns] for walk in walks)
    for rank, (left_step, right_step) in enumerate(zip(*turn_steps, strict=False)):
        if walks[0][left_step].turn < 0 < walks[1][right_step].turn:
            for is_right, claims in enumerate(planned):
                fork = [at for at, claim in enumerate(claims) if claim.turn][rank]
                leftward = _mirrored_at(claims, fork) if is_right else claims
                if shared := _true_of_both(leftward, fork, walks, house, book):
                    left, clause = shared
                    yield Twins((left, _mirrored_at(left, clause)), clause, (left_step, right_step))
            return


def _true_of_both(
    planned: Claims, fork: int, walks: Sequence[Walk], house: House, book: Phrasebook
) -> tuple[Claims, int] | None:
    """Return as much of the left walk's plan as fits both walks, and where the fork is in that.

    Each planned claim has a *part*: itself, or its bare turn and move. From bare parts, each
    landmark is put back if it is true of both walks.
    """

    def fits_both(parts: list[Claims]) -> bool:
        left = _joined(parts)
        right = _mirrored_at(left, len(_joined(parts[:fork])))
        return all(
            Matcher(house, book, claims, book.template.complete).read(walk).true
            for claims, walk in zip((left, right), walks, strict=True)
        )

    if not planned[fork].has_side:
        return None
    *going, stop = planned
    bare = list(map(_bare, going))
    bare_from_fork = [*((claim,) for claim in going[:fork]), *bare[fork:]]
    beginnings, endings = (bare_from_fork, bare), ((stop,), (STOP,), (AHEAD, STOP))
    tries = ([*beginning, ending] for beginning, ending in product(beginnings, endings))
    if not (parts := next(filter(fits_both, tries), None)):
        return None
    for at, claim in enumerate(going):
        if parts[at] != (claim,) and fits_both([*parts[:at], (claim,), *parts[at + 1 :]]):
            parts[at] = (claim,)
    return _joined(parts), len(_joined(parts[:fork]))


def _joined(parts: list[Claims]) -> Claims:
    """One "go straight" covers any number of steps."""
    pairs = pairwise([STOP, *chain(*parts)])
    return tuple(claim for before, claim in pairs if not before == claim == AHEAD)


def _bare(claim: Claim) -> Claims:
    """Return its turn, and its stairs or else just that the walk goes on."""
    bare = []
    if turn := claim.turn:
        bare.append(Claim(TURN, turn=plain_turn(turn.side) if turn.side else turn))
    if claim.act in CLIMBS:
        bare.append(Claim(claim.act))
    elif claim.act in MOVES or claim.straight:
        bare.append(AHEAD)
    return tuple(bare)


def _mirrored_at(claims: Claims, at: int) -> Claims:
    return (*claims[:at], claims[at].mirrored(), *claims[at + 1 :])
