"""Two routes on a map that are the same turns and legs, but for one side, length or angle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pathgen import seeding
from pathgen.routes.map_routes import TURNS_APART_METRES, Plan, Planner
from pathgen.world.geometry import TURN_DEGREES, Bools, Floats, Ints, Track

KINDS = SIDE, DISTANCE, ANGLE = "side", "distance", "angle"
# Twins' goals, and any two lengths or angles in which they differ, are at least this far apart.
APART_METRES, APART_DEGREES = 2.0, 30
MOST_LEGS, WIDEST_DEGREES = 3, 150
GUESSES = 400  # At a time. They share their number of legs, so that few legs have no advantage.
SHORTLIST = 4  # Of so many that can be driven, the one with the most room comes first.


class Wish(NamedTuple):
    """A pair that is wanted. The turn onto the leg that differs goes to `side`, -1 for left, or
    does so in the first twin. That twin has the smaller number if `rises`."""

    kind: str
    side: int
    rises: bool


class TwinPlans(NamedTuple):
    """From one pose, the `degrees` and `metres` of each twin's legs. They differ in one `leg`."""

    start: complex
    facing: float
    degrees: Floats
    metres: Floats
    leg: int

    def plan(self, twin: int) -> Plan:
        return Plan(self.start, self.facing + self.degrees[twin].cumsum(), self.metres[twin])


class TwinSearch:
    """It guesses pairs of `shortest` to `longest` metres, and keeps those that can be driven.

    With `right_angles`, which are for words that give no degrees, there are no other turns.
    """

    def __init__(self, planner: Planner, shortest: float, longest: float, right_angles: bool):
        self._planner, self._shortest, self._longest = planner, shortest, longest
        sizes = np.arange(0, WIDEST_DEGREES + 1, planner._unit_degrees)
        self._sizes = sizes[sizes == 90 if right_angles else sizes > TURN_DEGREES]
        # The robot starts along the walls or across them, since a person has to put it there.
        grain = planner._grain[planner.ends]
        self._facings = np.rint(-np.angle(grain + 2 * grain.mean(), deg=True) / 4)

    def drivable(self, wish: Wish, key: int) -> Iterator[TwinPlans]:
        """Yield the best of one round of guesses, if any."""
        keys = seeding.mix(np.full(GUESSES, key, np.uint64), np.arange(GUESSES))
        legs = 2 + key % (MOST_LEGS - 1)
        leg = key // MOST_LEGS % legs
        end = seeding.below(seeding.mix(keys, 0), len(self._planner.ends))
        starts = self._planner.places[self._planner.ends[end]]
        facings = (self._facings[end] + 90 * seeding.below(seeding.mix(keys, 1), 4)) % 360
        degrees, metres = self._guesses(wish, legs, leg, seeding.mix(keys, 2))
        bearings = facings[:, None, None] + degrees.cumsum(axis=2)
        steps = metres * 1j * np.exp(-1j * np.radians(bearings))
        corners = starts[:, None, None] + steps.cumsum(axis=2)
        kept = np.flatnonzero(self._suit(wish, starts, degrees, metres, corners[..., -1]))
        costs = self._costs(corners[kept] - steps[kept], bearings[kept], metres[kept])
        shortlist = np.flatnonzero(np.isfinite(costs))[:SHORTLIST]
        for at in kept[shortlist[np.argsort(costs[shortlist], kind="stable")]]:
            yield TwinPlans(starts[at], facings[at], degrees[at], metres[at], leg)

    def _guesses(
        self, wish: Wish, legs: int, leg: int, keys: seeding.Keys
    ) -> tuple[Floats, Floats]:
        """Return degrees and metres by guess, twin and leg."""

        def draw(salt: int, limit: int, count: int = legs) -> Ints:
            return seeding.below(seeding.mix(seeding.mix(keys, salt)[:, None], range(count)), limit)

        unit = self._planner._unit_metres
        units = max(math.ceil(1.5 * self._longest / legs / unit), 1)
        # Half of the turns are right angles, which is what corridors allow.
        sizes = np.r_[self._sizes, np.repeat(self._sizes[self._sizes == 90], len(self._sizes))]
        degrees = sizes[draw(0, len(sizes))] * (2 * draw(1, 2) - 1)
        degrees[:, leg] = wish.side * abs(degrees[:, leg])
        if leg or wish.kind == DISTANCE:
            degrees[:, :1] *= draw(2, 2, count=1)  # It may set off with no turn.
        metres: Floats = unit * (1.0 + draw(3, units))
        degrees, metres = (np.stack([each, each], axis=1) for each in (degrees, metres))
        order = slice(None, None, 1 if wish.rises else -1)
        if wish.kind == SIDE:
            degrees[:, 1, leg] *= -1
        elif wish.kind == ANGLE:
            angles = self._sizes[np.sort(draw(4, len(self._sizes), count=2))]
            degrees[:, order, leg] = wish.side * angles
        else:
            metres[:, order, leg] = unit * (1 + np.sort(draw(4, units, count=2)))
        return degrees, metres

    def _suit(
        self, wish: Wish, starts: Track, degrees: Floats, metres: Floats, goals: Track
    ) -> Bools:
        """Whether they would do as twins if there were no walls."""
        lengths = metres.sum(axis=2)
        each = (self._shortest <= lengths) & (lengths <= self._longest)
        each &= (metres[..., 1:-1] >= TURNS_APART_METRES).all(axis=2)
        # A robot that stays where it is must be near to neither goal.
        each &= abs(goals - starts[:, None]) > APART_METRES - 1e-6
        nodes = self._planner._nodes_at(goals)
        each &= (nodes >= 0) & self._planner._may_end[nodes]
        both = each.all(axis=1) & (abs(goals[:, 0] - goals[:, 1]) > APART_METRES - 1e-6)
        if wish.kind == ANGLE:
            both &= abs(degrees[:, 0] - degrees[:, 1]).max(axis=1) >= APART_DEGREES
        return both

    def _costs(self, places: Track, bearings: Floats, metres: Floats) -> Floats:
        """Return each pair's cost for a metre. It is infinite unless both can be driven."""
        units = np.rint(metres / self._planner._unit_metres).astype(np.intp)
        costs = np.zeros(len(places))
        for leg in range(places.shape[2]):
            for twin in range(2):
                if len(alive := np.flatnonzero(np.isfinite(costs))):
                    at = alive, twin, leg
                    along = self._planner._costs_along(
                        places[at], bearings[at][:, None], units[at].max()
                    )
                    costs[alive] += along[np.arange(len(alive)), 0, units[at] - 1]
        return costs / metres.sum(axis=(1, 2))
