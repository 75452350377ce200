"""Twins in a natural style: claims that, with one turn mirrored, are true of the other path."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, compress, pairwise, product
from typing import NamedTuple

import numpy as np

from pathgen import seeding
from pathgen.routes.routes import split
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
from pathgen.styles.natural.house import house_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.plan import plan
from pathgen.styles.natural.search import lead_only_to
from pathgen.styles.natural.steps import Steps
from pathgen.styles.natural.truth import Matcher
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


class _Draft(NamedTuple):
    """A plan for the left walk of a `pair`, which turns at its claim `fork`.

    Each planned claim has one of the `parts`: itself, or its bare turn and move.
    """

    pair: int
    planned: Claims
    fork: int
    parts: list[Claims]

    @property
    def clause(self) -> int:
        return len(_joined(self.parts[: self.fork]))

    @property
    def texts(self) -> tuple[Claims, Claims]:
        return (left := _joined(self.parts)), _mirrored_at(left, self.clause)


def plan_twins(pairs: Walks, book: Phrasebook, unique: bool) -> list[Twins | None]:
    """Return Twins for each left and right walk in turn. They depend on those two walks alone."""
    if not len(pairs):
        return []
    scan, poses, house = pairs.scan, pairs.poses(), house_of(pairs.scan)
    goals = [{goal} if unique else scan.successes(goal) for goal in pairs.goals.tolist()]
    steps = Steps.along(house, pairs)
    turns = split(steps.turn, pairs.steps)
    forks = dict(enumerate(map(_fork, turns[::2], turns[1::2])))

    def fit(drafts: list[_Draft]) -> list[bool]:
        if not drafts:
            return []
        texts = [text for draft in drafts for text in draft.texts]
        route = np.array([2 * draft.pair + side for draft in drafts for side in (0, 1)])
        fits = Matcher(house, book, texts, book.template.complete).read(steps, pairs, route)
        return (fits.true[::2] & fits.true[1::2]).tolist()

    keys = seeding.pair_keys(0, "", scan.viewpoints, pairs.starts, pairs.goals)
    drafts = []
    for attempt in range(TRIES):
        plans = plan(book, pairs, seeding.mix(keys, attempt), thorough=True).tolist()
        # Mirror each walk's plan at the first turn where one goes left and the other right.
        for is_right, (pair, fork) in product((0, 1), forks.items()):
            if fork:
                claims = plans[2 * pair + is_right]
                at = [at for at, claim in enumerate(claims) if claim.turn][fork[0]]
                if claims[at].has_side:
                    leftward = _mirrored_at(claims, at) if is_right else claims
                    drafts.append(_Draft(pair, leftward, at, []))

    drafts = _true_of_both(drafts, fit)
    for side in 0, 1:
        walks = [2 * draft.pair + side for draft in drafts]
        starts, ends = [poses[at] for at in walks], [goals[at] for at in walks]
        texts = [draft.texts[side] for draft in drafts]
        drafts = list(compress(drafts, lead_only_to(starts, texts, book, ends)))
    found: dict[int, Twins] = {}
    for draft in drafts:
        if fork := forks[draft.pair]:
            found.setdefault(draft.pair, Twins(draft.texts, draft.clause, fork[1]))
    return list(map(found.get, forks))


def _fork(left: list[float], right: list[float]) -> tuple[int, tuple[int, int]] | None:
    """Return the first of their turns at which one goes left and the other right, and its steps."""
    steps = (
        [at for at, turn in enumerate(walk) if abs(turn) > TURN_DEGREES] for walk in (left, right)
    )
    for rank, (left_step, right_step) in enumerate(zip(*steps, strict=False)):
        if left[left_step] < 0 < right[right_step]:
            return rank, (left_step, right_step)
    return None


def _true_of_both(drafts: list[_Draft], fit: Callable[[list[_Draft]], list[bool]]) -> list[_Draft]:
    """Return those that can be made to `fit` both walks, with as much of their plans as does.

    From bare parts, each landmark is put back if it is true of both walks.
    """
    kept: dict[int, _Draft] = {}

    def keep(tries: dict[int, list[Claims]]) -> None:
        changed = [drafts[at]._replace(parts=parts) for at, parts in tries.items()]
        kept.update(compress(zip(tries, changed, strict=True), fit(changed)))

    for bare_parts in zip(*map(_bare_parts, drafts), strict=True):
        keep({at: parts for at, parts in enumerate(bare_parts) if at not in kept})
    for part in range(max((len(draft.planned) for draft in kept.values()), default=0)):
        keep(
            {
                at: [*parts[:part], planned[part : part + 1], *parts[part + 1 :]]
                for at, (_, planned, _, parts) in kept.items()
                if part < len(planned) - 1 and parts[part] != (planned[part],)
            }
        )
    return [kept[at] for at in sorted(kept)]


def _bare_parts(draft: _Draft) -> list[list[Claims]]:
    """Return the parts to begin with, from the best to the barest."""
    *going, stop = draft.planned
    bare = list(map(_bare, going))
    bare_from_fork = [*((claim,) for claim in going[: draft.fork]), *bare[draft.fork :]]
    beginnings, endings = (bare_from_fork, bare), ((stop,), (STOP,), (AHEAD, STOP))
    return [[*beginning, ending] for beginning, ending in product(beginnings, endings)]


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
