"""Whether claims are true of a walk.

Claims are met in order. A walk may do more than they say, with three exceptions: every flight of
stairs is said; a turn with a counterfactual is said, unless a landmark settles it; and after a turn
that is not said, a landmark comes before the next left, right or straight. A stop that names no
place comes at most one step after the last claim.

A text is *complete* if, besides, no two steps in a row pass with nothing said. "Go straight", "walk
through the room", "down the hall" and stairs speak of every step for which they last, and "go
straight past the bed" of those before the bed too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    CROSSINGS,
    HERE,
    LASTING,
    MOVES,
    TURN,
    Claim,
    Claims,
    fits_its_text,
)
from pathgen.styles.natural.history import has_history, history_fits
from pathgen.styles.natural.house import BY_OBJECTS, House, Step
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.style import Turn

# One reading of a walk so far: how many claims are met; whether an unsaid turn came since; the
# slope of the flight that was said, while it lasts; and the steps since the last claim, up to 2.
Reading = tuple[int, bool, int, int]
FIRST: Reading = 0, False, 0, 0
Walk = Sequence[Step]


@dataclass(slots=True)
class Test:
    """One claim in one house. Any of its `facts` makes it true; `plain` has them too, unless it
    turns or stops. `signs` point the way to it, and hide those of later claims if it `is_last`.
    Its turn is of more degrees than `least` and fewer than `most`, which is all that a `bare` one
    asks."""

    claim: Claim
    facts: int = 0
    plain: int = 0
    signs: int = 0
    is_last: bool = True
    turn: Turn | None = None
    least: float = 0.0
    most: float = 0.0
    bare: bool = False
    is_move: bool = False
    needs_facing: bool = False
    slope: int = 0
    has_history: bool = False
    lasts: int = 0
    straight: bool = False


_NO_MORE = Test(Claim(""))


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
        least, most = _degrees_of(claim.turn)
        self[claim] = Test(
            claim,
            facts,
            plain=0 if claim.turn or claim.stops else facts,
            signs=0 if claim.turn else signs,
            is_last=bool(claim.turn) or act in CLIMBS or act not in MOVES,
            turn=claim.turn,
            least=least,
            most=most,
            bare=facts < 0 and most < math.inf and not has_history(claim),
            is_move=act in MOVES,
            needs_facing=claim.needs_facing,
            slope=CLIMBS.get(act, 0),
            has_history=has_history(claim),
            lasts=(facts if act in LASTING else 0) | (mask("ahead") if claim.straight else 0),
            straight=claim.straight,
        )
        return self[claim]


def _degrees_of(turn: Turn | None) -> tuple[float, float]:
    if not (turn and turn.side):
        return (-math.inf, math.inf) if turn else (0.0, 0.0)
    most = min(math.nextafter(turn.high, math.inf), 180.0)  # Straight back is no side.
    return (turn.low, most) if turn.side > 0 else (-most, -turn.low)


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
        # For each claim, the signs of all that could settle a turn on the way to it.
        self._signs = [0] * len(self.tests)
        for at in reversed(range(len(claims))):
            claim, test = claims[at], self.tests[at]
            self._signs[at] = test.signs if test.is_last else test.signs | self._signs[at + 1]
            if (claim.nth or claim.act == AGAIN) and not fits_its_text(claims, at):
                self.tests[at] = replace(test, turn=None, plain=0, most=test.least)  # Never met.
        self._counts_steps = int(complete or claims[-1].act == HERE)
        self._complete = complete

    def after(
        self, reading: Reading, walk: Walk, steps: Walk, in_doorway: bool = True
    ) -> list[tuple[Step, Reading]]:
        """What the reading of `walk` can become by each of these next steps, with more claims met
        later in the list. This is the inner loop of all checking."""
        met, lost, flight, idle = reading
        tests, signs = self.tests, self._signs[met]
        test = tests[met]
        plain, least, most = test.plain, test.least, test.most
        if lost and test.needs_facing:
            plain, least, most = 0, 0.0, 0.0
        lasts = -1 if test.straight else tests[met - 1].lasts
        may_idle = not (idle and self._complete)
        found: list[tuple[Step, Reading]] = []
        for step in steps:
            on_flight = 0 if step.ends_flight else flight
            # The step goes straight on, or its turn may go unsaid.
            if (
                not step.turns
                or step.free
                or ((on_flight or step.toward & signs) and self._is_settled(step, met, on_flight))
            ) and ((may_meet := step.slope or plain & step.facts) or may_idle):
                unsaid = 2 if idle else 0 if lasts & step.lasts else self._counts_steps
                went = met, lost or step.turns, on_flight, unsaid
                if may_meet:
                    self._arrive(found, went, walk, step)
                else:
                    found.append((step, went))
            # It makes the turn that is said next.
            if least < step.turn < most and (test.bare or self._turns(test, walk, step)):
                unsaid = 0 if test.is_move or tests[met + 1].straight else self._counts_steps
                went = met + 1, False, test.slope or on_flight, unsaid
                if step.slope or tests[met + 1].plain & step.facts:
                    self._arrive(found, went, walk, step)
                else:
                    found.append((step, went))
            # It begins in a doorway, so that the crossing may be said before its turn.
            if step.before and in_doorway and plain & step.before:
                for own in self._meeting(reading, step.before, walk):
                    found += self.after(own, walk, [step], in_doorway=False)
        return found

    def _arrive(
        self, found: list[tuple[Step, Reading]], reading: Reading, walk: Walk, step: Step
    ) -> None:
        """Add the reading, and those that meet more claims along this step or at its end."""
        tests, readings = self.tests, [reading]
        if tests[reading[0]].plain & step.during:
            readings += self._meeting(reading, step.during, walk, step, step.turns)
        for own in readings:
            met, _, flight, idle = own
            if step.slope:
                if step.steep and flight != step.slope:
                    continue
                own = met, False, flight, idle  # Stairs show the way, so nobody is lost on them.
            if idle < 2 or not self._complete:
                found.append((step, own))
            if not tests[met].is_move and tests[met].plain & step.after:
                for further in self._meeting(own, step.after, walk, step):
                    found.append((step, further))

    def _turns(self, test: Test, walk: Walk, step: Step) -> bool:
        """Whether this step, whose degrees are in range, turns at or into the claim's landmark."""
        if test.facts >= 0 and not test.facts & (step.during if test.is_move else step.at):
            return False
        if not (test.turn and (test.turn.side or test.turn.fits(step.turn))):
            return False
        return self._has_its_history(test, walk, step if test.is_move else None)

    def _has_its_history(self, test: Test, walk: Walk, step: Step | None = None) -> bool:
        return not test.has_history or history_fits(
            self.house, test.claim, [*walk, step] if step else walk
        )

    def _meeting(
        self,
        reading: Reading,
        facts: int,
        walk: Walk,
        step: Step | None = None,
        turned: bool = False,
    ) -> list[Reading]:
        """With one more claim met by these facts, with two, and so on."""
        met, lost, flight, _ = reading
        found = []
        while (test := self.tests[met]).plain & facts:
            # After a turn on this very step, only that turn's own claim can have set the facing.
            crooked = turned and (test.straight or test.claim.act == "ahead")
            if (lost and test.needs_facing) or (crooked and not self.tests[met - 1].turn):
                break
            if test.has_history and not self._has_its_history(test, walk, step):
                break
            met, lost, flight = met + 1, False, test.slope or flight
            found.append((met, lost, flight, 0))
        return found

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

    def may_stop(self, reading: Reading, walk: Walk) -> bool:
        test = self.tests[reading[0]]
        if not (test.claim.stops and walk and (test.facts < 0 or test.facts & walk[-1].after)):
            return False
        return reading[3] < 2 and self._has_its_history(test, walk)

    def along(self, steps: Walk, eager: bool = True) -> Reach:
        """The reading that meets each claim soonest, or if not `eager` latest."""
        if eager:  # Most true texts need no second look.
            readings = [FIRST]
            for done, step in enumerate(steps):
                if not (later := self.after(readings[-1], steps[:done], [step])):
                    break
                readings.append(later[-1][1])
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
                onward = [own for _, own in self.after(reading, steps[:done], [steps[done]])]
                for own in onward if eager else sorted(onward, reverse=True):
                    waiting.append([*readings, own])
        return Reach(False, best)
