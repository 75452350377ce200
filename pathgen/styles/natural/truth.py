"""Whether claims are true of a walk.

Claims are met in order. A walk may do more than they say, with three exceptions: every flight of
stairs is said; a turn with a counterfactual is said, unless a landmark shows the way; and after a
turn that is not said, a landmark comes before the next left, right or straight. A stop that names
no place comes at most one step after the last claim. Off the graph every turn is said, and so is
each stretch of backing up and each rise.

A text is *complete* if, besides, no two steps in a row pass with nothing said. "Go straight", "walk
through the room", "down the hall" and stairs speak of every step for which they last, and "go
straight past the bed" of those before the bed too.

A step may meet a claim or leave it to a later step, so one walk has several *readings*.
`Matcher.advance` takes the readings of many texts over one step each. `read` does that along known
paths, and search.py along every way on.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from pathgen.routes.routes import Routes
from pathgen.styles.natural.claims import AGAIN, CLIMBS, HERE, Claim, Claims
from pathgen.styles.natural.conditions import conditions_of
from pathgen.styles.natural.history import history_fits
from pathgen.styles.natural.house import House, Role
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.steps import START, Steps, joined, rows_of
from pathgen.styles.style import Turn
from pathgen.world.geometry import Bools, Ints

NO_SILENCE, ONE_SILENT_STEP, LONG_SILENCE = range(3)
END = Claim("")  # It follows each text, and is never met.


class Readings(NamedTuple):
    """A row for each.

    Attributes:
        claim: The next to be met, among those of all the texts.
        lost: Whether an unsaid turn came since the last, so that a reader does not know which way
            they face.
        flight: The slope of the stairs that were said, while the walk is on them, and else 0.
        silence: For how many steps nothing has been said, up to LONG_SILENCE.
        step: Which of the Steps it takes.
        source: Any number of the caller's, which passes on to what the reading becomes.
    """

    claim: Ints
    lost: Bools
    flight: Ints
    silence: Ints
    step: Ints
    source: Ints

    @property
    def state(self) -> Ints:
        """A number that is equal for readings that fare alike from one place on."""
        return 18 * self.claim + 3 * (self.flight + 1) + self.silence + self.lost * np.intp(9)


class Fits(NamedTuple):
    """Whether each text is `true`, and its `best` row of `readings`, which meets the most claims.

    A reading's `source` is its row one step earlier, and its `step` the one that it takes next.
    """

    true: Bools
    best: Ints
    readings: Readings

    def met(self, text: int) -> list[int]:
        """Return how many claims the best reading has met at each viewpoint, as far as it got."""
        claims, row = [], self.best.item(text)
        while row != START:
            claims.append(self.readings.claim.item(row))
            row = self.readings.source.item(row)
        return [claim - claims[-1] for claim in reversed(claims)]


class Matcher:
    """The claims of many texts in one house. They lie end to end, and the arrays are by claim.

    With `complete`, it rejects walks on which two steps in a row go undescribed.
    """

    def __init__(
        self, house: House, book: Phrasebook, texts: Sequence[Claims], complete: bool
    ) -> None:
        self.house, self._texts, self._complete = house, texts, complete
        sizes = np.fromiter(map(len, texts), np.intp) + 1
        self.first, self.text = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(texts)), sizes)
        numbers: dict[Claim, int] = defaultdict(count(1).__next__, {END: 0})
        said = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.intp)
        number = np.insert(said, np.cumsum(sizes - 1), 0)
        distinct = conditions_of(numbers, house, book)
        self._roles = house.roles_of(distinct.facts.tolist())
        self._claims = claims = rows_of(distinct, number)
        self._needs_history = distinct.needs_history.any()
        self._row = number * self._roles.shape[1] + 1

        for at in np.flatnonzero(claims.is_counted).tolist():
            if not _counts_rightly(*self._place_of(at)):
                claims.high[at], self._row[at] = 0, 1
        has_turn = distinct.high[number] > 0
        # The roles in which a fact alone meets it. A step that turns goes "straight" only after
        # that turn is said.
        needs_no_turn = claims.goes_straight & ~np.roll(has_turn, 1)
        met_by = np.where(needs_no_turn, Role.ANY - Role.TURNING, Role.ANY)
        self._met_by = (met_by * ~(has_turn | claims.stops)).astype(np.uint8)
        # Before each claim: how many have a gait or stairs, and the slope of the last stairs.
        self._gaits, self._climbs = _sum_before(claims.is_gait), _sum_before(claims.slope != 0)
        self._last_slope = np.append(0, claims.slope[claims.slope != 0])[self._climbs]
        # How many claims, from this one on, a reader looks at for the way.
        hiding, each = claims.hides_later_signs.nonzero()[0], np.arange(len(number))
        self._in_sight = hiding[hiding.searchsorted(each)] - each + 1
        self._stairs = np.array([0, house.mask("up"), house.mask("down")], object)  # By slope.
        # Where silence does not matter it is not counted, and a search has fewer readings to try.
        minds_silence = [complete or text[-1].act == HERE for text in texts]
        self._minds_silence = np.array(minds_silence, bool)[self.text]

    def _place_of(self, claim: int) -> tuple[Claims, int]:
        text = self.text.item(claim)
        return self._texts[text], claim - self.first.item(text)

    def at_start(self, steps: Ints) -> Readings:
        """Return each text's first reading, which is to take that step."""
        none = np.zeros(len(steps), np.intp)
        return Readings(self.first, none > 0, none, none, steps, np.full(len(steps), START))

    def advance(self, readings: Readings, steps: Steps) -> Readings:
        """Return all that each reading can become by its step, with the most claims met last."""

        def by_doorway(claim: Ints, step: Ints) -> Bools:
            roles = self._roles_on(claim, steps.edge[step]) & Role.DOORWAY
            roles |= self._roles_on(claim, steps.came_by[step]) & Role.PLACE
            met = (roles & self._met_by[claim] > 0) & steps.from_doorway[step]
            return self._with_history(met, claim, step, steps, is_taken=False)

        def by_role(claim: Ints, step: Ints, role: Any) -> Bools:
            met = self._roles_on(claim, steps.edge[step]) & self._met_by[claim] & role > 0
            met &= steps.is_forward[step] | ~self._claims.straight[claim]
            return self._with_history(met, claim, step, steps, is_taken=True)

        # 1. The step begins in a doorway, so that the crossing may be said before its turn.
        if steps.from_doorway[readings.step].any():
            readings, _ = self._meet_claims(readings, by_doorway)
        # 2. It makes the turn that is said next, or one that need not be said, or none.
        readings = self._turn(readings, steps)
        # 3. It makes some moves, and those must include its stairs and its gait.
        readings, first = self._meet_claims(
            readings, lambda claim, step: by_role(claim, step, steps.role[step])
        )
        claim, lost, flight, _, step, _ = readings
        is_said = ~steps.steep[step] | (flight == steps.slope[step])
        is_said &= ~steps.opens_gait[step] | (self._gaits[claim] > self._gaits[first])
        lost = lost & (steps.slope[step] == 0)  # Stairs show the way, so nobody is lost.
        readings = rows_of(readings._replace(lost=lost), is_said.nonzero()[0])
        # 4. It ends at some places.
        readings, _ = self._meet_claims(
            readings, lambda claim, step: by_role(claim, step, Role.PLACE)
        )
        if self._complete:
            return rows_of(readings, (readings.silence != LONG_SILENCE).nonzero()[0])
        return readings

    def _roles_on(self, claim: Ints, edge: Ints) -> Any:
        """Return the Roles in which each claim's landmark is true of its edge, or of START."""
        return self._roles.take(self._row[claim] + edge)

    def _meet_claims(
        self, readings: Readings, is_met: Callable[[Ints, Ints], Bools]
    ) -> tuple[Readings, Ints]:
        """Return each reading as it is, with one more claim met, with two, and so on while they
        are met. Also return the claim at which each began."""
        first, step = readings.claim, readings.step
        is_barred = readings.lost & self._claims.needs_facing[first]
        rows = (is_met(first, step) & ~is_barred).nonzero()[0]
        if not len(rows):
            return readings, first
        choices = np.ones(len(first), np.intp)
        while len(rows):
            next_claim = first[rows] + choices[rows]
            choices[rows] += 1
            rows = rows[is_met(next_claim, step[rows])]
        rows, claim = _ranges(first, choices)
        first, lost, flight, silence, step, source = rows_of(readings, rows)
        is_same = claim == first
        flight = np.where(
            self._climbs[claim] > self._climbs[first], self._last_slope[claim], flight
        )
        return Readings(claim, lost & is_same, flight, silence * is_same, step, source), first

    def _turn(self, readings: Readings, steps: Steps) -> Readings:
        """Return each reading with its step's turn unsaid, and then said, where that fits."""
        claims, (claim, lost, flight, _, step, _) = self._claims, readings
        readings = readings._replace(flight=flight * ~steps.ends_flight[step])
        fits = np.zeros((len(claim), 2), bool)
        fits[:, 0] = ~steps.is_choice[step]
        fits[self._shown_ways(readings, steps), 0] = True
        rows = (abs(steps.turn[step]) <= claims.high[claim]).nonzero()[0]
        if len(rows):
            fits[rows, 1] = self._makes_turn(claim[rows], lost[rows], step[rows], steps)
        rows, is_said = np.divmod(fits.ravel().nonzero()[0], 2)
        claim, lost, flight, silence, step, source = rows_of(readings, rows)

        # With the turn unsaid, the last claim may go on to speak of this step, or the next may.
        is_covered = self._roles_on(claim - 1, steps.edge[step]) & Role.LASTS > 0
        is_covered |= claims.goes_straight[claim - 1] & steps.goes_ahead[step]
        is_covered |= claims.straight[claim] & steps.moves_on[step]
        says_walking = claims.is_move[claim] | claims.straight[claim + is_said]
        is_silent = ~np.where(is_said, says_walking, is_covered) & self._minds_silence[claim]
        unsaid, slope = is_said == 0, claims.slope[claim] * is_said
        silence = np.where(unsaid & (silence > 0), LONG_SILENCE, is_silent)
        lost = unsaid & (lost | steps.turns[step])
        return Readings(
            claim + is_said, lost, np.where(slope, slope, flight), silence, step, source
        )

    def _makes_turn(self, claim: Ints, lost: Bools, step: Ints, steps: Steps) -> Bools:
        """Whether each step makes its claim's turn, and does so at or into its landmark."""
        claims, is_move = self._claims, self._claims.is_move[claim]
        turn = Turn._make(column[claim] for column in (claims.side, claims.low, claims.high))
        edge = np.where(is_move, steps.edge[step], steps.came_by[step])
        met = self._roles_on(claim, edge) & np.where(is_move, steps.role[step], Role.PLACE) > 0
        met &= turn.fits(steps.turn[step]) & ~(lost & claims.needs_facing[claim])
        return self._with_history(met, claim, step, steps, is_taken=None)

    def _shown_ways(self, readings: Readings, steps: Steps) -> Ints:
        """Return the rows whose step is a choice, but the stairs that are being taken, or a coming
        landmark, lie only that way."""
        rows = (steps.is_choice & steps.has_signs)[readings.step].nonzero()[0]
        if not len(rows):
            return rows
        claim, flight, step = readings.claim[rows], readings.flight[rows], readings.step[rows]
        on_stairs = ((flight != 0) & (flight == steps.slope[step])).nonzero()[0]
        at, coming = _ranges(claim, self._in_sight[claim])
        signs = np.concatenate([self._stairs[flight[on_stairs]], self._claims.signs[coming]])
        at = np.concatenate([on_stairs, at])
        return rows[at[self.house.shows_way(signs, steps.came_by[step[at]], steps.way[step[at]])]]

    def _with_history(
        self, met: Bools, claim: Ints, step: Ints, steps: Steps, is_taken: bool | None
    ) -> Bools:
        """Strike out of `met` the claims that the walk so far makes untrue.

        That has the step if it `is_taken`, or with None if the claim is a move.
        """
        if not self._needs_history:
            return met
        for row in (met & self._claims.needs_history[claim]).nonzero()[0].tolist():
            (text, at), walk = self._place_of(claim[row]), steps.walk_to(step[row])
            if not (self._claims.is_move[claim[row]] if is_taken is None else is_taken):
                walk.pop()
            met[row] = bool(walk) and history_fits(self.house, text[at], walk)
        return met

    def may_stop(self, readings: Readings, steps: Steps) -> Bools:
        """Whether the stop is the next claim, and is true of the end of the step that was taken."""
        claim, step = readings.claim, readings.step
        met = self._claims.stops[claim] & (readings.silence != LONG_SILENCE)
        met &= self._roles_on(claim, steps.edge[step]) & Role.PLACE > 0
        return self._with_history(met, claim, step, steps, is_taken=True)

    def read(self, steps: Steps, routes: Routes, route: Ints, eagerly: bool = True) -> Fits:
        """Read each text along its `route`. The best of its true readings meets each claim soonest
        or, if not `eagerly`, latest."""
        readings = self.at_start(routes.first_step[route])
        end = (readings.step + routes.steps[route])[self.text]
        so_far, done = [readings], 0
        while len(going := (readings.step < end[readings.claim]).nonzero()[0]):
            sources, done = done + going, done + len(readings.step)
            readings = self.advance(rows_of(readings, going)._replace(source=sources), steps)
            if not eagerly:
                readings = rows_of(readings, np.lexsort((-readings.state, readings.source)))
            # The better of two readings comes later, so of those that fare alike the last is kept.
            readings = rows_of(readings, _last_of_each(readings.state))
            so_far.append(readings := readings._replace(step=readings.step + 1))

        readings = joined(so_far)
        ended = (readings.step == end[readings.claim]).nonzero()[0]
        last = rows_of(readings, ended)
        stopped = ended[self.may_stop(last._replace(step=last.step - 1), steps)]
        merit, size = readings.claim.copy(), len(readings.claim)
        merit[stopped] = len(self.text)
        best = np.zeros(len(route), np.intp)
        np.maximum.at(best, self.text[readings.claim], merit * size + np.arange(size))
        return Fits(best // size == len(self.text), best % size, readings)


def _sum_before(values: Ints | Bools) -> Ints:
    return values.cumsum() - values


def _ranges(first: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Return each row `sizes` times, and beside it the numbers from its `first` on."""
    rows = np.arange(len(first)).repeat(sizes)
    return rows, (first - _sum_before(sizes))[rows] + np.arange(len(rows))


def _last_of_each(values: Ints) -> Ints:
    """Return the rows whose value does not come again."""
    order = values.argsort(kind="stable")
    is_last = np.ones(len(values), bool)
    is_last[order[:-1]] = values[order[:-1]] != values[order[1:]]
    return is_last.nonzero()[0]


def _counts_rightly(claims: Claims, at: int) -> bool:
    """Whether "left again" follows a left in the text, and "the first flight" no other."""
    claim, so_far = claims[at], claims[: at + 1]
    if claim.act == AGAIN:
        sides = [earlier.turn.side for earlier in so_far if earlier.turn]
        return len(sides) > 1 and sides[-1] == sides[-2]
    return claim.act not in CLIMBS or claim.nth == sum(earlier.act in CLIMBS for earlier in so_far)
