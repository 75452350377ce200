"""Twins in a natural style: one route that, with one turn mirrored, is true of the other path."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, product

import numpy as np

from pathgen import seeding
from pathgen.routes.walks import Walks
from pathgen.styles.natural.claims import CLIMBS, HERE, MOVES, TURN, Claim, Claims, mirrored_at
from pathgen.styles.natural.follow import leads_only_to
from pathgen.styles.natural.house import House, Step, house_of
from pathgen.styles.natural.phrasebook import WAY_DEGREES, Phrasebook
from pathgen.styles.natural.plan import plan
from pathgen.styles.natural.truth import Matcher
from pathgen.styles.style import Turn, Twins
from pathgen.world.geometry import TURN_DEGREES

# Words that are true of both ways from a fork seldom fix a goal that is more steps away.
TAIL_STEPS = 2
TRIES = 2
AHEAD, STOP = Claim("ahead"), Claim(HERE, stops=True)


def forks(walks: Walks) -> Iterator[tuple[int, int]]:
    """Two walks that are one up to their last turns, a left and a right, and end soon after."""
    at = np.flatnonzero(abs(walks.step_turn) > TURN_DEGREES)
    at = at[np.diff(walks.step_walk[at], append=-1) != 0]
    walk = walks.step_walk[at]
    index = at - walks.first_step[walk]
    fits = (abs(walks.step_turn[at]) <= WAY_DEGREES[1]) & (walks.steps[walk] - index <= TAIL_STEPS)
    # Shortest paths from one start to one viewpoint are the same path.
    columns = walk, walks.starts[walk], walks.step_start[at], walks.step_turn[at] > 0
    sides: dict[tuple[int, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for own, start, fork, is_right in zip(*(it[fits].tolist() for it in columns), strict=True):
        sides[start, fork][is_right].append(own)
    return (pair for both in sides.values() for pair in product(*both))


def plan_twins(pairs: Walks, book: Phrasebook, unique: bool) -> Iterator[Twins | None]:
    """For each left and right walk in turn. It depends on the two walks alone."""
    house, paths = house_of(pairs.scan), pairs.paths()
    keys = seeding.pair_keys(0, "", pairs.scan.viewpoints, pairs.starts, pairs.goals)
    tries = range(TRIES if paths else 0)
    plans = [plan(book, pairs, seeding.mix(keys, own), thorough=True).listed() for own in tries]
    for at, pose in zip(range(0, len(paths), 2), pairs.poses()[::2], strict=True):
        pair = paths[at : at + 2]
        goals = [{path[-1]} if unique else pairs.scan.successes(path[-1]) for path in pair]
        walks = [house.steps(path, pose.facing, pose.as_published) for path in pair]
        for twins in chain.from_iterable(
            _candidates(house, book, walks, own[at : at + 2]) for own in plans
        ):
            both = zip(twins.routes, goals, strict=True)
            if all(leads_only_to(pose, route, book, own) for route, own in both):
                yield twins
                break
        else:
            yield None


def _candidates(
    house: House, book: Phrasebook, walks: list[list[Step]], planned: list[Claims]
) -> Iterator[Twins]:
    turns = ([at for at, own in enumerate(walk) if own.turns] for walk in walks)
    for rank, (a, b) in enumerate(zip(*turns, strict=False)):
        if walks[0][a].turn < 0 < walks[1][b].turn:
            for is_right, route in enumerate(planned):
                leg = [at for at, claim in enumerate(route) if claim.turn][rank]
                left = mirrored_at(route, leg) if is_right else route
                if kept := _true_of_both(left, leg, walks, house, book):
                    claims, clause = kept
                    yield Twins((claims, mirrored_at(claims, clause)), clause, (a, b))
            return


def _true_of_both(
    planned: Claims, leg: int, walks: Sequence[Sequence[Step]], house: House, book: Phrasebook
) -> tuple[Claims, int] | None:
    """From the turns and stairs alone, each landmark is put back if it is true of both walks."""

    def fitting(parts: list[Claims]) -> tuple[Claims, int] | None:
        claims, at = _joined(parts), len(_joined(parts[:leg]))
        both = zip((claims, mirrored_at(claims, at)), walks, strict=True)
        true = all(
            Matcher(house, book, route, book.complete).along(own).true for route, own in both
        )
        return (claims, at) if true else None

    if not planned[leg].has_side:
        return None
    parts: list[Claims] = [*((claim,) for claim in planned[:leg]), *map(_bare, planned[leg:])]
    stops = planned[-1:], (STOP,), (AHEAD, STOP)
    for start, stop in product((parts, list(map(_bare, planned))), stops):
        if best := fitting(parts := [*start[:-1], stop]):
            break
    else:
        return None
    for at, claim in enumerate(planned[:-1]):
        if parts[at] != (claim,) and (better := fitting([*parts[:at], (claim,), *parts[at + 1 :]])):
            parts[at], best = (claim,), better
    return best


def _joined(parts: list[Claims]) -> Claims:
    """One "go straight" covers any number of steps."""
    pairs = pairwise([STOP, *chain(*parts)])
    return tuple(claim for before, claim in pairs if not before == claim == AHEAD)


def _bare(claim: Claim) -> Claims:
    """Its turn and its stairs, or else just that the walk goes on."""
    turn = claim.turn
    plain = turn and (Turn(turn.side, *WAY_DEGREES) if turn.side else turn)
    turning = (Claim(TURN, turn=plain),) if turn else ()
    going = (
        (Claim(claim.act),)
        if claim.act in CLIMBS
        else (AHEAD,) * (claim.act in MOVES or claim.straight)
    )
    return turning + going
