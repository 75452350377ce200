"""Whether claims are true of a walk, and which walks they are true of.

Claims are met in order. A walk may do more than they say, with three exceptions: every flight of
stairs is said; a turn with a counterfactual is said, unless a landmark settles it; and after a turn
that is not said, a landmark comes before the next left, right or straight.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from pathgen.language.follow import MAX_STEPS, Pose, Undecided
from pathgen.language.natural.claims import CLIMBS, HERE, MOVES, PLACES, TURN, Claim, Claims
from pathgen.language.natural.facts import Facts, Step, Surveyor, matches, surveyor
from pathgen.language.natural.phrasebook import Phrasebook

# The way out of a room that each kind of claim points to.
_POINTS_TO = {it: it for it in ("leave", "enter", "door", "outdoors", "indoors", *CLIMBS)}
_POINTS_TO |= dict.fromkeys(("in", "entered", "reach", "toward"), "enter")


class State(NamedTuple):
    """One reading so far: how many claims are met, and whether an unsaid turn came since."""

    met: int
    lost: bool


# For each reading, the index of the viewpoint by which each of its claims was met.
States = dict[State, tuple[int, ...]]
_START: States = {State(0, False): ()}


class Fit(NamedTuple):
    """`trace` is None unless the claims are true. `met` of them are, up to viewpoint `reached`."""

    trace: tuple[int, ...] | None
    met: int
    reached: int


class Reader:
    """Of one Route, in one house."""

    def __init__(self, house: Surveyor, book: Phrasebook, claims: Sequence[Claim]) -> None:
        self._house, self._book, self._claims = house, book, claims

    def of(self, claims: Sequence[Claim]) -> "Reader":
        return Reader(self._house, self._book, claims)

    def holds(self, claim: Claim, facts: Facts) -> bool:
        return matches(facts, claim.act, self._book.kinds_of(claim.name), claim.side)

    def after(self, states: States, step: Step, index: int) -> States:
        """The readings that survive the step onto the walk's `index`-th viewpoint."""
        assert step.before
        house, here, claims = self._house, step.before.node, self._claims
        place, move = house.place(step.before), house.move(here, step.node)
        if index > 1:
            states = self._met(states, place | house.at_door(here, step.node), index - 1)
        if step.turns:
            states = dict(self._turned(states, step, place, move, index))
        states = self._met(states, move if step.turns else move | {"ahead": [("", 0)]}, index)
        if step.slope:

            def says_so(trace: tuple[int, ...]) -> bool:
                own = (claims[at].act for at, it in enumerate(trace) if it == index)
                return not step.starts_flight or any(act in CLIMBS for act in own)

            # Stairs show the way, so nobody is lost on them.
            states = {State(it.met, False): own for it, own in states.items() if says_so(own)}
        return states

    def finished(self, states: States, step: Step, index: int) -> tuple[int, ...] | None:
        """Where each claim is met, if the walk may stop here."""
        place, last = self._house.place(step), self._claims[-1]
        if not last.stops or not (last.act == HERE or self.holds(last, place)):
            return None
        ends = self._met(states, place, index).items()
        return next(((*own, index) for it, own in ends if it.met == len(self._claims) - 1), None)

    def _met(self, states: States, facts: Facts, index: int) -> States:
        """Those readings, and the ones that meet more claims with these facts."""
        more = dict(states)
        for (met, lost), trace in states.items():
            for claim in self._claims[met:]:
                if claim.turn or claim.stops or (lost and claim.needs_facing):
                    break
                if claim.act not in facts or not self.holds(claim, facts):
                    break
                met, lost, trace = met + 1, False, (*trace, index)
                # The later meeting is kept, since a new flight needs a claim of its own.
                more[State(met, lost)] = max(trace, more.get(State(met, lost), ()), key=_backwards)
        return more

    def _turned(
        self, states: States, step: Step, place: Facts, move: Facts, index: int
    ) -> Iterator[tuple[State, tuple[int, ...]]]:
        for (met, lost), trace in states.items():
            if self.may_omit(step, self._claims[met:]):
                yield State(met, True), trace
            for claim in self._claims[met : met + 1]:
                if (
                    not claim.turn
                    or not claim.turn.fits(step.turn)
                    or (lost and claim.needs_facing)
                ):
                    continue
                facts = move if claim.act in MOVES else place
                counted = not claim.nth or claim.nth == self._house.door_count(step)
                if claim.act == TURN or (self.holds(claim, facts) and counted):
                    yield State(met + 1, False), (*trace, index - (claim.act not in MOVES))

    def may_omit(self, step: Step, rest: Sequence[Claim]) -> bool:
        """Whether this turn can go unsaid, with these claims to come."""
        house = self._house
        if not house.has_choice(step):
            return True
        if step.slope and not step.starts_flight:
            return house.settled(step, "up" if step.slope > 0 else "down", None)
        for claim in rest:
            if claim.turn:
                break
            act, kinds = _POINTS_TO.get(claim.act), self._book.kinds_of(claim.name)
            if act and house.settled(step, act, kinds):
                return True
            if claim.act in CLIMBS or claim.act in PLACES:
                break
        return False

    def along(self, steps: Sequence[Step]) -> Fit:
        states = _START
        for index, step in enumerate(steps[1:], start=1):
            if not (later := self.after(states, step, index)):
                return Fit(None, max(states).met, index - 1)
            states = later
        last = len(steps) - 1
        met = max(self._met(states, self._house.place(steps[-1]), last)).met
        return Fit(self.finished(states, steps[-1], last), met, last)


def follow(pose: Pose, claims: Claims, book: Phrasebook) -> Iterator[list[int]]:
    """Each walk that fits and visits no viewpoint twice. Raises Undecided at the bound."""
    house = surveyor(pose.scan)
    reader = Reader(house, book, claims)
    stack = [([pose.node], Step(None, pose.node, pose.facing), _START)]
    for _ in range(MAX_STEPS // 20):
        path, at, states = stack.pop()
        if at.before and reader.finished(states, at, len(path) - 1):
            yield path
        for way in house.exits[at.node].values():
            if way.node not in path:
                step = house.onto(at, way)
                if later := reader.after(states, step, len(path)):
                    stack.append(([*path, way.node], step, later))
        if not stack:
            return
    raise Undecided


def leads_only_to(pose: Pose, claims: Claims, book: Phrasebook, goals: Container[int]) -> bool:
    try:
        return all(walk[-1] in goals for walk in follow(pose, claims, book))
    except Undecided:
        return False


def _backwards(trace: tuple[int, ...]) -> tuple[int, ...]:
    return trace[::-1]
