"""Whether claims are true of a walk, and the search for all the walks of which they are.

Claims are met in order. A walk may do more than they say, with three exceptions: every flight of
stairs is said; a turn with a counterfactual is said, unless a landmark shows the way; and after a
turn that is not said, a landmark comes before the next left, right or straight. A stop that names
no place comes at most one step after the last claim. Off the graph every turn is said, and so is
each stretch of backing up and each rise.

A text is *complete* if, besides, no two steps in a row pass with nothing said. "Go straight", "walk
through the room", "down the hall" and stairs speak of every step for which they last, and "go
straight past the bed" of those before the bed too.

A step may meet a claim or leave it to a later step, so one walk has several *readings*.
`Matcher.advance` takes a reading over one step, and both `read` and `follow` are built on it.
"""

from collections import deque
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from pathgen.routes.routes import Pose
from pathgen.styles.natural.claims import AGAIN, CLIMBS, GAITS, HERE, STARTED, Claims
from pathgen.styles.natural.conditions import (
    NEVER_MET,
    Condition,
    conditions_in,
    foot_of_flight,
    history_fits,
)
from pathgen.styles.natural.house import EVERY_FACT, House, Step, Walk, house_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.style import Undecided

# A search gives up after this many steps.
MAX_STEPS = 30_000

# A reading is a plain tuple, since a search makes millions. It has:
#   met      how many claims are met;
#   lost     whether an unsaid turn came since, so that a reader does not know which way they face;
#   flight   the slope of the stairs that were said, while the walk is on them, and else 0;
#   silence  for how many steps nothing has been said: one of the three below.
Reading = tuple[int, bool, int, int]
NO_SILENCE, ONE_SILENT_STEP, LONG_SILENCE = range(3)
AT_START: Reading = 0, False, 0, NO_SILENCE


class Fit(NamedTuple):
    """The best of a walk's readings at each viewpoint, as far as any got. If `true`, to the end."""

    true: bool
    readings: list[Reading]


class Matcher:
    """One text's claims in one house.

    With `complete`, it rejects walks on which two steps in a row go undescribed.
    """

    def __init__(self, house: House, book: Phrasebook, claims: Claims, complete: bool) -> None:
        self.house, self._complete = house, complete
        self.conditions = conditions = [*map(conditions_in(house, book), claims), NEVER_MET]
        # Before each claim: the signs of all the claims that could show the way.
        self._signs_ahead = signs_ahead = [0] * len(conditions)
        for at in reversed(range(len(claims))):
            signs_ahead[at] = conditions[at].signs
            if not conditions[at].hides_later_signs:
                signs_ahead[at] |= signs_ahead[at + 1]
            if (claims[at].nth or claims[at].act == AGAIN) and not _counts_rightly(claims, at):
                conditions[at] = replace(conditions[at], met_by=0, least=0.0, most=0.0)
        # Where silence does not matter it is not counted, and a search has fewer readings to try.
        minds_silence = complete or claims[-1].act == HERE
        self._silent_step = ONE_SILENT_STEP if minds_silence else NO_SILENCE

    def advance(
        self, reading: Reading, walk: Walk, steps: Walk, from_doorway: bool = True
    ) -> list[tuple[Step, Reading]]:
        """Return what a reading of `walk` can become by each of these next steps.

        For each step, those that meet more claims come later. This is the inner loop of checking.
        """
        met, lost, last_flight, silence = reading
        conditions, signs_ahead = self.conditions, self._signs_ahead[met]
        condition = conditions[met]
        lasting = EVERY_FACT if condition.straight else conditions[met - 1].lasts
        if lost and condition.needs_facing:
            condition = NEVER_MET
        met_by, least, most = condition.met_by, condition.least, condition.most
        may_stay_silent = not (silence and self._complete)
        found: list[tuple[Step, Reading]] = []

        for step in steps:
            flight = 0 if step.ends_flight else last_flight

            # 1. The step goes straight on, or makes a turn that need not be said.
            if not step.is_choice or (
                (flight or step.signs & signs_ahead) and self._is_way_shown(step, met, flight)
            ):
                if silence:
                    new_silence = LONG_SILENCE
                elif lasting & step.lasts:
                    new_silence = NO_SILENCE
                else:
                    new_silence = self._silent_step
                passed = met, lost or step.turns, flight, new_silence
                if not step.is_plain or met_by & step.facts:
                    found += self._finish(passed, walk, step)
                elif may_stay_silent:  # Most steps have no stairs and meet no claim.
                    found.append((step, passed))

            # 2. It makes the turn that is said next.
            if least < step.turn < most and self._makes_turn(condition, walk, step):
                coming = conditions[met + 1]
                is_walking_said = condition.is_move or coming.straight
                new_silence = NO_SILENCE if is_walking_said else self._silent_step
                turned = met + 1, False, condition.slope or flight, new_silence
                if not step.is_plain or coming.met_by & step.facts:
                    found += self._finish(turned, walk, step)
                else:
                    found.append((step, turned))

            # 3. It begins in a doorway, so that the crossing may be said before its turn.
            if step.before_turn and from_doorway and met_by & step.before_turn:
                for crossed in self._meet_claims(reading, step.before_turn, walk):
                    found += self.advance(crossed, walk, [step], from_doorway=False)
        return found

    def _finish(self, reading: Reading, walk: Walk, step: Step) -> list[tuple[Step, Reading]]:
        """Take a reading from just after a step's turn, along its edge, to its end."""
        conditions, readings, found = self.conditions, [reading], []
        if conditions[reading[0]].met_by & step.during:
            readings += self._meet_claims(reading, step.during, walk, step, step.turns)
        if step.opens_gait:
            before = reading[0]
            readings = [later for later in readings if self._says_gait(before, later[0])]
        for reading in readings:
            met, _, flight, silence = reading
            if step.steep and flight != step.slope:
                continue  # These stairs are not said.
            if step.slope:
                reading = met, False, flight, silence  # Stairs show the way, so nobody is lost.
            if silence != LONG_SILENCE or not self._complete:
                found.append((step, reading))
            if not conditions[met].is_move and conditions[met].met_by & step.at_end:
                for arrived in self._meet_claims(reading, step.at_end, walk, step):
                    found.append((step, arrived))
        return found

    def _meet_claims(
        self,
        reading: Reading,
        facts: int,
        walk: Walk,
        step: Step | None = None,
        has_turned: bool = False,
    ) -> list[Reading]:
        """Return the reading with one more claim met by these facts, with two, and so on."""
        met, lost, flight, _ = reading
        found = []
        while (condition := self.conditions[met]).met_by & facts:
            if lost and condition.needs_facing:
                break
            # A step that turns goes "straight" only after that turn is said.
            if has_turned and condition.claim.goes_straight and not self._is_turn(met - 1):
                break
            if condition.straight and step and not step.during & self.house.mask("ahead"):
                break  # "Straight" is forwards.
            if condition.needs_history and not self._history_fits(condition, walk, step):
                break
            met, lost, flight = met + 1, False, condition.slope or flight
            found.append((met, lost, flight, NO_SILENCE))
        return found

    def _says_gait(self, first: int, end: int) -> bool:
        return any(condition.claim.act in GAITS for condition in self.conditions[first:end])

    def _is_turn(self, at: int) -> bool:
        return self.conditions[at].claim.turn is not None

    def _makes_turn(self, condition: Condition, walk: Walk, step: Step) -> bool:
        """Whether this step, whose degrees are in range, turns at or into the claim's landmark."""
        facts = step.during if condition.is_move else step.at_start
        if condition.facts != EVERY_FACT and not condition.facts & facts:
            return False
        if condition.sideless_turn and not condition.sideless_turn.fits(step.turn):
            return False
        if condition.needs_history:
            return self._history_fits(condition, walk, step if condition.is_move else None)
        return True

    def _history_fits(self, condition: Condition, walk: Walk, step: Step | None) -> bool:
        return history_fits(self.house, condition.claim, [*walk, step] if step else walk)

    def _is_way_shown(self, step: Step, met: int, flight: int) -> bool:
        """Whether the stairs that are being taken, or a coming landmark, lie only this way."""
        if flight and flight == step.slope:
            signs = self.house.mask("up" if flight > 0 else "down")
            if signs & step.signs and not signs & step.other_signs:
                return True
        while True:
            condition = self.conditions[met]
            if condition.signs & step.signs and not condition.signs & step.other_signs:
                return True
            if condition.hides_later_signs:
                return False
            met += 1

    def may_stop(self, reading: Reading, walk: Walk) -> bool:
        """Whether the stop is the next claim, and is true of the walk's end."""
        met, _, _, silence = reading
        stop = self.conditions[met]
        if not (stop.claim.stops and walk) or silence == LONG_SILENCE:
            return False
        if stop.facts != EVERY_FACT and not stop.facts & walk[-1].at_end:
            return False
        return not stop.needs_history or history_fits(self.house, stop.claim, walk)

    def read(self, walk: Walk, eagerly: bool = True) -> Fit:
        """Find the true reading that meets each claim soonest or, if not `eagerly`, latest."""
        if eagerly and (readings := self._read_without_going_back(walk)):
            return Fit(True, readings)
        stack, tried, best = [[AT_START]], set(), [AT_START]
        while stack:
            readings = stack.pop()
            reading, done = readings[-1], len(readings) - 1
            if done == len(walk) and self.may_stop(reading, walk):
                return Fit(True, readings)
            if (reading[0], len(readings)) > (best[-1][0], len(best)):
                best = readings
            if done < len(walk) and (done, reading) not in tried:
                tried.add((done, reading))
                later = [later for _, later in self.advance(reading, walk[:done], [walk[done]])]
                for reading in later if eagerly else sorted(later, reverse=True):
                    stack.append([*readings, reading])
        return Fit(False, best)

    def _read_without_going_back(self, walk: Walk) -> list[Reading] | None:
        """Meet as many claims as can be met at each step, which is enough for most true texts."""
        readings = [AT_START]
        for done, step in enumerate(walk):
            if not (found := self.advance(readings[-1], walk[:done], [step])):
                return None
            readings.append(found[-1][1])
        return readings if self.may_stop(readings[-1], walk) else None


def _counts_rightly(claims: Claims, at: int) -> bool:
    """Whether "left again" follows a left in the text, and "the first flight" no other."""
    claim, so_far = claims[at], claims[: at + 1]
    if claim.act == AGAIN:
        sides = [earlier.turn.side for earlier in so_far if earlier.turn]
        return len(sides) > 1 and sides[-1] == sides[-2]
    return claim.act not in CLIMBS or claim.nth == sum(earlier.act in CLIMBS for earlier in so_far)


def follow(
    pose: Pose, claims: Claims, book: Phrasebook, complete: bool, every: bool = False
) -> Iterator[list[int]]:
    """Yield walks that fit: at least one to each end, or `every` one that visits no node twice.

    The first search is far quicker, since it goes on only once from each place with each reading.
    Its walks may cross themselves. Nothing here knows the true path. Raises Undecided at the bound.
    """
    house = house_of(pose.layout)
    matcher, stop = Matcher(house, book, claims, complete), len(claims) - 1
    # All that "a few steps up" needs of a walk's past is where its flight began. Others need all.
    with_history = {claim.act for claim in claims if claim.needs_history}
    minds_foot = not with_history.isdisjoint(STARTED)
    every |= not with_history.issubset(STARTED)
    # There is a queue for each number of claims met, and the highest is served first.
    queues: list[deque[tuple[tuple[Step, ...], Reading]]] = [deque() for _ in matcher.conditions]
    queues[0].append(((), AT_START))
    most_met, tried, ends = 0, set[object](), set[object]()
    for _ in range(MAX_STEPS):
        while not queues[most_met]:
            if most_met == 0:
                return
            most_met -= 1
        walk, reading = queues[most_met].popleft()
        if most_met == stop and matcher.may_stop(reading, walk):
            end = tuple(step.node for step in walk) if every else walk[-1].node
            if end not in ends:
                ends.add(end)
                yield [pose.node, *(step.node for step in walk)]

        steps = house.steps_onward(walk[-1]) if walk else house.steps_from(pose.node, pose.facing)
        if len(walk) > 2 and not (walk[-1].turns or walk[-2].turns or pose.as_published):
            # A reader may take a bend for a turn or go straight on round it, so both are tried.
            steps = steps + house.bends_after(walk, steps)
        if every:
            visited = {pose.node, *(step.node for step in walk)}
            steps = [step for step in steps if step.node not in visited]

        for step, later in matcher.advance(reading, walk, steps):
            if every:
                state: object = (*walk, step), later
            elif minds_foot:
                state = step.place, foot_of_flight((*walk, step)), later
            else:
                state = step.place, later
            if state not in tried:
                tried.add(state)
                met = later[0]
                queues[met].append(((*walk, step), later))
                if met > most_met:
                    most_met = met
    raise Undecided


def leads_only_to(pose: Pose, claims: Claims, book: Phrasebook, goals: Container[int]) -> bool:
    """Whether every walk that fits ends at one of the goals. False if the search gives up."""
    try:
        walks = follow(pose, claims, book, book.template.complete)
        return all(walk[-1] in goals for walk in walks)
    except Undecided:
        return False
