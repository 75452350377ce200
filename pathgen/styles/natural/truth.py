"""Whether claims are true of a walk, and of which other walks.

Claims are met in order. A walk may do more than they say, with three exceptions: every flight of
stairs is said; a turn with a counterfactual is said, unless a landmark settles it; and after a turn
that is not said, a landmark comes before the next left, right or straight. A stop that names no
place comes at most one step after the last claim.

A text is *complete* if, besides, no two steps in a row pass with nothing said. "Go straight", "walk
through the room", "down the hall" and stairs speak of every step for which they last, and "go
straight past the bed" of those before the bed too.
"""

import math
from collections import deque
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from pathgen.routes.walks import Pose
from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    CROSSINGS,
    HERE,
    LASTING,
    MOVES,
    STARTED,
    TURN,
    Claim,
    Claims,
    fits_its_text,
)
from pathgen.styles.natural.history import foot_of_flight, has_history, history_fits
from pathgen.styles.natural.house import BY_OBJECTS, START, House, Step, house_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.style import Turn, Undecided

# A search gives up after this many steps.
MAX_STEPS = 30_000

# One reading of a walk so far: how many claims are met; whether an unsaid turn came since; the
# slope of the flight that was said, while it lasts; and the steps since the last claim, up to 2.
Reading = tuple[int, bool, int, int]
FIRST: Reading = 0, False, 0, 0


@dataclass(slots=True)
class Test:
    """One claim in one house. Any of its `facts` makes it true; `plain` has them too, unless it
    turns or stops. `signs` point the way to it, and hide those of later claims if it `is_last`."""

    claim: Claim
    facts: int
    plain: int
    signs: int
    is_last: bool
    turn: Turn | None
    is_move: bool
    needs_facing: bool
    slope: int
    has_history: bool
    lasts: int
    straight: bool
    degrees: tuple[float, float]  # Its turn lies between these.


_NO_MORE = Test(Claim(""), 0, 0, 0, True, None, False, False, 0, False, 0, False, (0, 0))


class Tests(dict[Claim, Test]):
    """Made as they are asked for."""

    def __init__(self, house: House, book: Phrasebook) -> None:
        self.house, self.book = house, book

    def __missing__(self, claim: Claim) -> Test:
        act, mask = claim.act, self.house.mask
        kinds, others = map(self.book.kinds_of, (claim.name, claim.other))
        facts, signs = -1 if act in (TURN, AGAIN, HERE) else mask(act, kinds, claim.side, others), 0
        if act in CROSSINGS or act in CLIMBS:
            signs = facts
        elif act in ("in", "entered", "reach", "toward"):
            signs = mask("enter", kinds)
        if kinds and act in (*BY_OBJECTS, "reach", "facing", "around", "between"):
            signs |= sum(mask(own, kinds) for own in BY_OBJECTS)
        self[claim] = Test(
            claim,
            facts,
            0 if claim.turn or claim.stops else facts,
            0 if claim.turn else signs,
            bool(claim.turn) or act in CLIMBS or act not in MOVES,
            claim.turn,
            act in MOVES,
            claim.needs_facing,
            CLIMBS.get(act, 0),
            has_history(claim),
            (facts if act in LASTING else 0) | (mask("ahead") if claim.straight else 0),
            claim.straight,
            _degrees_of(claim.turn),
        )
        return self[claim]


def _degrees_of(turn: Turn | None) -> tuple[float, float]:
    if not (turn and turn.side):
        return (-math.inf, math.inf) if turn else (0, 0)
    return (turn.low, turn.high + 1) if turn.side > 0 else (-turn.high - 1, -turn.low)


tests_of = lru_cache(maxsize=4)(Tests)


class Reach(NamedTuple):
    """`readings` has one for each viewpoint, as far as the best got. If `true`, that is the end."""

    true: bool
    readings: list[Reading]


class Matcher:
    """Of one route, in one house. With `complete`, only walks of which it is that will fit."""

    def __init__(self, house: House, book: Phrasebook, claims: Claims, complete: bool) -> None:
        self.house, self.book, known = house, book, tests_of(house, book)
        self.tests = [*map(known.__getitem__, claims), _NO_MORE]
        for at, claim in enumerate(claims):
            if (claim.nth or claim.act == AGAIN) and not fits_its_text(claims, at):
                self.tests[at] = replace(self.tests[at], turn=None, plain=0)  # No step meets it.
        # For each claim, the signs of all that could settle a turn on the way to it.
        self._signs = [0] * len(self.tests)
        for at, test in list(enumerate(self.tests[:-1]))[::-1]:
            self._signs[at] = test.signs | (0 if test.is_last else self._signs[at + 1])
        self._counts_steps = int(complete or claims[-1].act == HERE)
        self._complete = complete

    def after(self, reading: Reading, step: Step, walk: Sequence[Step]) -> list[Reading]:
        """What the reading can become by this step, the last of `walk`, with more claims met later
        in the list. This is the inner loop of all checking."""
        tests, found, ready = self.tests, [], [reading]
        meets = tests[reading[0]].plain & step.facts
        if meets and step.before:
            ready += self._meeting(reading, step.before, walk[:-1], False)
        for met, lost, flight, idle in ready:
            test = tests[met]
            flight = 0 if step.ends_flight else flight
            is_said = test.straight or tests[met - 1].lasts & step.lasts
            idle = 2 if idle else 0 if is_said else self._counts_steps
            if not step.turns:
                found.append((met, lost, flight, idle))
            elif step.free or (
                (flight or step.toward & self._signs[met]) and self._is_settled(step, met, flight)
            ):
                found.append((met, True, flight, idle))
            if test.turn and not (lost and test.needs_facing) and self._turns(test, step, walk):
                idle, meets = (
                    0 if test.is_move or tests[met + 1].straight else self._counts_steps,
                    True,
                )
                found.append((met + 1, False, test.slope or flight, idle))
        if not (meets or step.slope):
            return [] if self._complete and reading[3] else found
        for own in found[:]:
            if tests[own[0]].plain & step.during:
                found += self._meeting(own, step.during, walk, step.turns)
        if step.slope:  # Stairs show the way, so nobody is lost on them.
            found = [
                (met, False, flight, idle)
                for met, _, flight, idle in found
                if flight == step.slope or not step.steep
            ]
        for own in found[:]:
            if tests[own[0]].plain & step.after:
                found += self._meeting(own, step.after, walk, False)
        # Only a reading that came in idle can now be too idle.
        return [own for own in found if own[3] < 2] if self._complete and reading[3] else found

    def promising(self, reading: Reading, steps: list[Step]) -> list[Step]:
        """Leave out most of the steps after which no reading is left, more cheaply than `after`."""
        met, lost, flight, idle = reading
        test, signs = self.tests[met], -1 if flight else self._signs[met]
        plain, least, most = test.plain, *test.degrees
        if lost and test.needs_facing:
            plain, least, most = 0, 0, 0
        must_meet = self._complete and idle
        return [
            step
            for step in steps
            if least < step.turn < most
            or step.before & plain
            or (
                (not step.turns or step.free or step.toward & signs)
                and (not must_meet or plain & step.facts or step.slope)
            )
        ]

    def _turns(self, test: Test, step: Step, walk: Sequence[Step]) -> bool:
        """Whether this step makes the claim's turn, at or into its landmark."""
        if not (test.turn and step.turn * test.turn.side >= 0 and test.turn.fits(step.turn)):
            return False
        if test.facts >= 0 and not test.facts & (step.during if test.is_move else step.at):
            return False
        upto = walk if test.is_move else walk[:-1]
        return not test.has_history or history_fits(self.house, test.claim, upto)

    def _meeting(
        self, reading: Reading, facts: int, walk: Sequence[Step], turned: bool
    ) -> Iterator[Reading]:
        """With one more claim met by these facts, with two, and so on."""
        met, lost, flight, _ = reading
        while (test := self.tests[met]).plain & facts:
            # After a turn on this very step, only that turn's own claim can have set the facing.
            crooked = turned and (test.claim.straight or test.claim.act == "ahead")
            if (lost and test.needs_facing) or (crooked and not self.tests[met - 1].turn):
                return
            if test.has_history and not history_fits(self.house, test.claim, walk):
                return
            met, lost, flight = met + 1, False, test.slope or flight
            yield met, lost, flight, 0

    def _is_settled(self, step: Step, met: int, flight: int) -> bool:
        """Whether the way to every landmark that fits a coming claim begins with this turn."""
        if flight and flight == step.slope:
            signs = self.house.mask("up" if flight > 0 else "down")
            if signs & step.toward and not signs & step.against:
                return True
        while True:
            test = self.tests[met]
            if test.signs & step.toward and not test.signs & step.against:
                return True
            if test.is_last:
                return False
            met += 1

    def may_stop(self, reading: Reading, walk: Sequence[Step]) -> bool:
        test = self.tests[reading[0]]
        if not (test.claim.stops and walk and (test.facts < 0 or test.facts & walk[-1].after)):
            return False
        return reading[3] < 2 and (
            not test.has_history or history_fits(self.house, test.claim, walk)
        )

    def along(self, steps: Sequence[Step], eager: bool = True) -> Reach:
        """The reading that meets each claim soonest, or if not `eager` latest."""
        if eager:  # Most true texts need no second look.
            readings = [FIRST]
            for done, step in enumerate(steps, start=1):
                if not (later := self.after(readings[-1], step, steps[:done])):
                    break
                readings.append(later[-1])
            else:
                if self.may_stop(readings[-1], steps):
                    return Reach(True, readings)
        waiting, seen, best = [[FIRST]], set(), [FIRST]
        while waiting:
            readings = waiting.pop()
            reading, done = readings[-1], len(readings) - 1
            if done == len(steps) and self.may_stop(reading, steps):
                return Reach(True, readings)
            if (reading[0], len(readings)) > (best[-1][0], len(best)):
                best = readings
            if done < len(steps) and (done, reading) not in seen:
                seen.add((done, reading))
                later = self.after(reading, steps[done], steps[: done + 1])
                for own in later if eager else sorted(later, reverse=True):
                    waiting.append([*readings, own])
        return Reach(False, best)


def follow(
    pose: Pose, claims: Claims, book: Phrasebook, complete: bool, every: bool = False
) -> Iterator[list[int]]:
    """Walks that fit: `every` one that visits no viewpoint twice, or else at least one to each
    end. That search is far quicker, and its walks may cross themselves. Nothing here knows the
    true path. Raises Undecided at the bound.
    """
    house = house_of(pose.scan)
    matcher, last = Matcher(house, book, claims, complete), len(claims) - 1
    # All that "a few steps up" needs of a walk's past is where its flight began.
    minds_foot = any(claim.act in STARTED for claim in claims)
    every |= any(has_history(claim) and claim.act not in STARTED for claim in claims)
    # The readings that have met most claims go first, and of those the earliest found.
    queues: list[deque[tuple[tuple[Step, ...], Reading]]] = [deque() for _ in matcher.tests]
    queues[0].append(((), FIRST))
    level, seen, ended = 0, set[object](), set[object]()
    for _ in range(MAX_STEPS):
        while not queues[level]:
            if (level := level - 1) < 0:
                return
        walk, reading = queues[level].popleft()
        if level == last and matcher.may_stop(reading, walk):
            end = tuple(step.node for step in walk) if every else walk[-1].node
            if end not in ended:
                ended.add(end)
                yield [pose.node, *(step.node for step in walk)]
        if every:
            behind = [pose.node, *(step.node for step in walk)]
        else:
            behind = [walk[-2].node if len(walk) > 1 else pose.node]
        steps = house.steps_from(walk[-1].pose if walk else (START, pose.node, pose.facing))
        if len(walk) > 2 and not (walk[-1].turns or walk[-2].turns or pose.as_published):
            # A reader may take a bend for a turn or go straight on round it, so both are tried.
            steps = steps + house.bends_after(walk, steps)
        for step in matcher.promising(reading, steps):
            if step.node in behind:
                continue
            longer = (*walk, step)
            past = (
                longer if every else (step.edge, step.facing, minds_foot and foot_of_flight(longer))
            )
            for own in matcher.after(reading, step, longer):
                if (key := (past, own)) not in seen:
                    seen.add(key)
                    queues[own[0]].append((longer, own))
                    level = own[0] if own[0] > level else level
    raise Undecided


def leads_only_to(pose: Pose, claims: Claims, book: Phrasebook, goals: Container[int]) -> bool:
    try:
        return all(walk[-1] in goals for walk in follow(pose, claims, book, book.complete))
    except Undecided:
        return False
