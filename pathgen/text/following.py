"""Doing a text's orders along a route, which settles the turns that give no number."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from pathgen.routes.replay import LEASH_METRES, Driven, Motion, replay
from pathgen.text.motions import Move, Order, Turn
from pathgen.world.geometry import Angle, Floats, track_of, turn_between

# A move's bearing is this near to that of its part of the route, or else to that of a step there.
PART_DEGREES, STEP_DEGREES = 35, 25
SPIN_DEGREES = 10
STILL_METRES = 0.02
_SHIFTS = np.linspace(-2, 2, 61)


class Followed(NamedTuple):
    """The `degrees` that each order turned, and the metres `along` the route to where each began,
    and then to the end."""

    degrees: list[float]
    along: list[float]


class Follower:
    """Follows orders from the start of a route. If its heading is NaN, one starts as need be."""

    def __init__(self, driven: Driven) -> None:
        self.driven, self.leash = driven, LEASH_METRES * driven.scale
        self.track, self.heights = track_of(driven.positions), driven.positions[:, 2]
        self.has_heights = driven.has_heights and bool(np.ptp(self.heights))
        # The replay starts facing north, and heights are judged only by what the text says of them.
        # `_has_each_sense` judges the way round, since people may leave out a turn on the spot.
        self._level = replace(driven, has_heights=False, heading=0.0, judges_way_round=False)

    def follow(self, orders: list[Order]) -> Followed | None:
        """Return None unless they fit. A turn with no number is first tried at its usual size."""
        usual = [
            one._replace(least=one.usual, most=one.usual) if isinstance(one, Turn) else one
            for one in orders
        ]
        return self.aim_along(usual) or (self.aim_along(orders) if usual != orders else None)

    def aim_along(self, orders: Sequence[Order]) -> Followed | None:
        """Follow them with each turn that has no number aimed at the route ahead."""
        followed = self._settled(orders)
        if followed is None or not self._has_each_sense(orders, followed):
            return None
        start = math.degrees(self.driven.heading)
        if self.is_adrift:
            start = self._first_facing(orders, followed.degrees)
        motions = [Motion(start), *chain(*map(_motions, orders, followed.degrees))]
        if self.driven.headings is not None and isinstance(orders[-1], Move):
            # A text may leave out a last turn on the spot, but must arrive as the robot did.
            facing = sum(motion.degrees for motion in motions)
            start_along = min(followed.along[-2], self.driven.along[-1] - 2 * STILL_METRES)
            is_later = self.driven.along > start_along + STILL_METRES
            headings = np.degrees(self.driven.headings[is_later])
            if _off(headings, facing).min() > STEP_DEGREES:
                return None
            motions.append(Motion(turn_between(facing, headings[-1])))
        is_borne_out = (
            replay(motions, self._level).fits
            and self._has_each_bearing(orders, followed, start)
            and self._has_each_rise(orders, followed)
        )
        return followed if is_borne_out else None

    @property
    def is_adrift(self) -> bool:
        return math.isnan(self.driven.heading)

    def place(self, along: float) -> complex:
        return complex(np.interp(along, self.driven.along, self.track))

    def climbed(self, start: float, end: float) -> float:
        return float(np.diff(np.interp([start, end], self.driven.along, self.heights))[0])

    def spun(self, degrees: float, along: float) -> bool:
        """Whether the log shows a turn on the spot of just these degrees, at the nearest halt."""
        nearest = min([self.leash, *(abs(at - along) for at, _ in self._spins)])
        return any(
            abs(at - along) < nearest + STILL_METRES and abs(spin - degrees) < SPIN_DEGREES
            for at, spin in self._spins
        )

    @cached_property
    def _spins(self) -> list[tuple[float, float]]:
        """Where the robot turned on the spot, and by how much before it moved or turned back."""
        if self.driven.headings is None:
            return []
        turns = turn_between(np.zeros(1), np.diff(np.degrees(self.driven.headings)))
        # A half turn in one step does not show its side.
        is_spin = (np.diff(self.driven.along) < STILL_METRES) & (abs(turns) < 180 - SPIN_DEGREES)
        spins: list[tuple[float, float]] = []
        for step in np.flatnonzero(is_spin & (abs(turns) > 0.01)):
            at, turned = float(self.driven.along[step]), float(turns[step])
            if spins and at - spins[-1][0] < STILL_METRES and turned * spins[-1][1] > 0:
                turned += spins.pop()[1]
            spins.append((at, turned))
        return spins

    def _first_facing(self, orders: Sequence[Order], degrees: list[float]) -> float:
        at = next((at for at, one in enumerate(orders) if isinstance(one, Move) and one.metres), 0)
        return (self._aim(orders[at:], self.track[0], 0.0) or 0.0) - sum(degrees[:at])

    def _settled(self, orders: Sequence[Order]) -> Followed | None:
        """Return None if the orders plainly lead elsewhere."""
        here, along, facing = complex(self.track[0]), 0.0, math.degrees(self.driven.heading)
        found = Followed([], [along])
        for at, order in enumerate(orders):
            degrees: float | None = 0.0
            if isinstance(order, Turn):
                degrees = self._degrees(order, orders[at + 1 :], here, along, facing)
            elif order.metres:
                if math.isnan(facing):
                    facing = self._aim(orders[at:], here, along) or 0.0
                here += order.metres * _direction(facing + order.degrees)
                along = self._along_near(here, along, order.metres)
            if degrees is None or abs(self.place(along) - here) > 2 * self.leash:
                return None
            facing += degrees
            found.degrees.append(degrees)
            found.along.append(along)
        return found

    def _along_near(self, here: complex, start: float, metres: float) -> float:
        """Return how far along the route one is `here`, after a move from `start`. Where the route
        doubles back or one is well off it, the length of the move decides."""
        shifts = _SHIFTS * (self.leash + metres / 20)
        near = np.clip(start + metres + shifts, start, self.driven.along[-1])
        apart = abs(np.interp(near, self.driven.along, self.track) - here)
        return float(near[(apart + abs(shifts) / 3).argmin()])

    def _degrees(
        self, turn: Turn, later: Sequence[Order], here: complex, along: float, facing: float
    ) -> float | None:
        if turn.is_exact and turn.side:
            return turn.side * turn.least
        degrees = 0.0
        while later and isinstance(following := later[0], Turn) and following.is_exact:
            degrees, later = degrees + following.side * following.least, later[1:]
        aim = self._aim(later, here, along)
        if aim is None or math.isnan(facing):  # Nothing settles it.
            return (turn.side or 1) * turn.usual
        wanted = turn_between(facing + degrees, aim)
        sides = [turn.side] if turn.side else [1, -1] if wanted > 0 else [-1, 1]
        if turn.is_exact:
            return min((side * turn.least for side in sides), key=lambda one: _off(one, wanted))
        sizes = [(side, side * wanted % 360) for side in sides]
        return next((side * size for side, size in sizes if turn.least <= size <= turn.most), None)

    def _aim(self, later: Sequence[Order], here: complex, along: float) -> float | None:
        """Return the facing at which the next of these orders keep to the route, if it shows."""
        if not later:
            headings = self.driven.headings
            return None if headings is None else math.degrees(headings[-1])
        first, metres = later[0], 0.0
        for order in later:
            if isinstance(order, Turn) or isinstance(first, Turn) or order.degrees != first.degrees:
                break
            metres += order.metres
        if isinstance(first, Turn) or not metres:
            return None
        return _bearing(self.place(along + metres) - here) - first.degrees

    def _has_each_bearing(self, orders: Sequence[Order], followed: Followed, facing: float) -> bool:
        """A short move the wrong way stays within the leash, so its bearing must show as well."""
        along, steps, headings = self.driven.along, np.diff(self.track), self.driven.headings
        bearings: Floats = np.degrees(np.arctan2(steps.real, steps.imag))
        earliest = 0
        for at, order in enumerate(orders):
            facing += followed.degrees[at]
            if isinstance(order, Turn) or not order.metres:
                continue
            start, end = followed.along[at : at + 2]
            bearing, chord = facing + order.degrees, self.place(end) - self.place(start)
            is_alike = _off(bearings, bearing) <= STEP_DEGREES
            if headings is not None:  # A robot that slides along a wall still faces as it was told.
                is_alike |= _off(np.degrees(headings[1:]), facing) <= SPIN_DEGREES
            is_near = (along[1:] > start - self.leash / 2) & (along[:-1] < end + self.leash / 2)
            alike = np.flatnonzero((is_alike & is_near & (steps != 0))[earliest:])
            is_direct = abs(chord) > order.metres / 2
            if not (is_direct and _off(_bearing(chord), bearing) <= PART_DEGREES):
                if not len(alike):
                    return False
                earliest += alike[0]
        return True

    def _has_each_sense(self, orders: Sequence[Order], followed: Followed) -> bool:
        """If the turns are those that were logged on the spot, size for size, so must their sides
        be. No line shows the side of a half turn, or tells the jogs of a fine zigzag apart."""
        turns = [
            (order.side, degrees, along)
            for order, degrees, along in zip(orders, *followed, strict=False)
            if isinstance(order, Turn)
        ]
        is_opposite = False
        for (side, degrees, along), (at, spin) in zip(turns, self._spins, strict=False):
            if abs(at - along) > self.leash or abs(abs(spin) - abs(degrees)) > SPIN_DEGREES:
                return True
            is_opposite |= side * spin < 0
        is_last = (
            at >= self.driven.along[-1] - STILL_METRES for at, _ in self._spins[len(turns) :]
        )
        return not (is_opposite and len(turns) <= len(self._spins) and all(is_last))

    def _has_each_rise(self, orders: Sequence[Order], followed: Followed) -> bool:
        moves = [(at, order) for at, order in enumerate(orders) if isinstance(order, Move)]
        if not (self.has_heights and any(move.rise for _, move in moves)):
            return True
        level = self.heights[0]
        for at, move in moves:
            start, end = followed.along[at : at + 2]
            if move.rise:
                level += move.rise
                is_near = abs(self.driven.along - start) <= self.leash
                near = [*self.heights[is_near], self.heights[0] + self.climbed(0, start)]
                if not min(near) - self.leash <= level <= max(near) + self.leash:
                    return False
            elif any(mention.kind == "stairs" for mention in move.mentions):
                level += self.climbed(start, end)
        return bool(abs(level - self.heights[-1]) <= self.leash)


def _motions(order: Order, degrees: float) -> list[Motion]:
    if isinstance(order, Turn):
        return [Motion(degrees)]
    if order.degrees == 180:
        return [Motion(0, -order.metres)]
    step = Motion(order.degrees, order.metres)
    return [step, Motion(-order.degrees)] if order.degrees else [step]


def _direction(bearing: float) -> complex:
    return 1j * cmath.rect(1, -math.radians(bearing))


def _bearing(direction: complex) -> float:
    return math.degrees(math.atan2(direction.real, direction.imag))


def _off(one: Angle, other: float) -> Angle:
    return abs((one - other + 180) % 360 - 180)
