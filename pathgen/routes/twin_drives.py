"""Two drives from one pose that are the same but for one side, distance or angle.

docs/proofs.md has the rules.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pathgen import seeding
from pathgen.errors import PathgenError
from pathgen.routes.drives import Drive
from pathgen.routes.ground import Ground, MapGround
from pathgen.routes.map_routes import SAID_METRES, grain_of, units_of
from pathgen.routes.replay import Motion
from pathgen.world.geometry import (
    TURN_DEGREES,
    ActionSize,
    Bools,
    Floats,
    Ints,
    Track,
    track_of,
    way_along,
)

KINDS = SIDE, DISTANCE, ANGLE = "side", "distance", "angle"
# Twins' goals, and any two lengths or angles in which they differ, are at least this far apart.
APART_METRES, APART_DEGREES = 2.0, 30
LEGS = 1, 2, 2, 2, 3, 3  # How many the routes of a round of guesses have, each as often.
LEAST_METRES, WIDEST_DEGREES = 1.0, 150
ASKEW_DEGREES = 10  # Clutter makes the walls seem to lean by up to this much.
GUESSES = 600  # At a time. They share their number of legs, so that few legs have no advantage.
_START, _FACING, _SIZE, _SIDE, _SETS_OFF, _LENGTH, _OTHER = range(7)  # Salts.


class Wish(NamedTuple):
    """A pair that is wanted. The turn onto the leg that differs goes to `side`, -1 for left, or
    does so in the first twin. That twin has the smaller number if `rises`."""

    kind: str
    side: int
    rises: bool


class TwinDrives(NamedTuple):
    """Two drives, and the index of the motion in which they differ."""

    drives: tuple[Drive, Drive]
    leg: int


class TwinSearch:
    """It guesses pairs whose routes have these least and most `lengths`, and keeps those that can
    be driven. Legs are whole metres, unless `halves` can be said."""

    def __init__(
        self, ground: Ground, actions: ActionSize, lengths: tuple[float, float], halves: bool
    ) -> None:
        self._ground, self._stride, self._lengths = ground, actions.stride, lengths
        degrees, self._unit = units_of(actions)
        if halves and round(SAID_METRES / actions.stride, 6).is_integer():
            self._unit = SAID_METRES
        elif not (halves or self._unit.is_integer()):
            self._unit *= 2
        sizes = np.arange(0, WIDEST_DEGREES + 1, degrees)
        self._sizes = sizes[sizes > TURN_DEGREES]
        self._right_angle = self._sizes[[abs(self._sizes - 90).argmin()]]
        # On a map a person has to put the robot down, so it faces along the walls or across them.
        self._walls, self._facings = np.zeros(len(ground.starts)), np.arange(360)
        if isinstance(ground, MapGround):
            self._walls, self._facings = _walls_at_starts(ground), np.arange(0, 360, 90)

    def drivable(self, wish: Wish, key: int, any_angle: bool) -> Iterator[TwinDrives]:
        """Yield those of one round of guesses that can be driven.

        Without `any_angle`, each turn is a right angle unless its angle is what differs.
        """
        if wish.kind == ANGLE and len(self._sizes) < 2:
            raise PathgenError("Such actions make only one angle of turn. Give a smaller `turn=`.")
        legs = LEGS[key % len(LEGS)]
        leg = key // len(LEGS) % legs
        keys = seeding.mix(np.full((GUESSES, 1), key, np.uint64), np.arange(GUESSES)[:, None])
        start = _draw(keys, _START, len(self._walls))[:, 0]
        starts = self._ground.starts[start]
        facings = self._walls[start] + self._facings[_draw(keys, _FACING, len(self._facings))[:, 0]]
        degrees, metres = self._guesses(wish, legs, leg, keys, any_angle)
        bearings = facings[:, None, None] + degrees.cumsum(axis=2)
        steps = metres * way_along(bearings)
        corners = steps.cumsum(axis=2)

        kept = np.flatnonzero(self._suit(wish, degrees, metres, corners[..., -1]))
        for at in range(legs):
            twins = 1 if at < leg else 2
            places = track_of(starts[kept])[:, None] + (corners - steps)[kept, :twins, at]
            heights = starts[kept, 2].repeat(twins)
            begins = np.column_stack([places.real.ravel(), places.imag.ravel(), heights])
            strides = np.rint(metres[kept, :twins, at].ravel() / self._stride).astype(np.intp)
            ways = bearings[kept, :twins, at].ravel()
            is_clear = self._ground.reach(begins, ways, strides, self._stride) == strides
            kept = kept[is_clear.reshape(-1, twins).all(axis=1)]
        for at in kept.tolist():
            one, other = (
                Drive(starts[at], float(facings[at] % 360), list(map(Motion, *sizes)))
                for sizes in zip(degrees[at].tolist(), metres[at].round(6).tolist(), strict=True)
            )
            yield TwinDrives((one, other), leg)

    def _guesses(
        self, wish: Wish, legs: int, leg: int, keys: seeding.Keys, any_angle: bool
    ) -> tuple[Floats, Floats]:
        """Return degrees and metres by guess, twin and leg."""
        sizes = self._sizes if any_angle else self._right_angle
        degrees = sizes[_draw(keys, _SIZE, len(sizes), legs)] * (
            2 * _draw(keys, _SIDE, 2, legs) - 1
        )
        degrees[:, leg] = wish.side * abs(degrees[:, leg])
        if leg or wish.kind == DISTANCE:
            degrees[:, :1] *= _draw(keys, _SETS_OFF, 2)  # It may set off with no turn.
        fewest = math.ceil(LEAST_METRES / self._unit)
        most = max(math.ceil(1.5 * self._lengths[1] / legs / self._unit), fewest)
        lengths = self._unit * np.arange(fewest, most + 1.0)
        metres = lengths[_draw(keys, _LENGTH, len(lengths), legs)]

        degrees, metres = (np.stack([each, each], axis=1) for each in (degrees, metres))
        order = slice(None, None, 1 if wish.rises else -1)
        if wish.kind == SIDE:
            degrees[:, 1, leg] *= -1
        elif wish.kind == ANGLE:
            angles = self._sizes[np.sort(_draw(keys, _OTHER, len(self._sizes), 2))]
            degrees[:, order, leg] = wish.side * angles
        else:
            metres[:, order, leg] = lengths[np.sort(_draw(keys, _OTHER, len(lengths), 2))]
        return degrees, metres

    def _suit(self, wish: Wish, degrees: Floats, metres: Floats, goals: Track) -> Bools:
        """Whether they would do as twins if there were no walls. They start at the origin."""
        lengths, (shortest, longest) = metres.sum(axis=2), self._lengths
        # A robot that stays where it is must be near to neither goal.
        each = (shortest <= lengths) & (lengths <= longest) & (abs(goals) > APART_METRES - 1e-6)
        both = each.all(axis=1) & (abs(goals[:, 0] - goals[:, 1]) > APART_METRES - 1e-6)
        if wish.kind == ANGLE:
            both &= abs(degrees[:, 0] - degrees[:, 1]).max(axis=1) >= APART_DEGREES
        return both


def _walls_at_starts(ground: MapGround) -> Floats:
    """Return the bearing of the walls at each start: the whole map's, unless it clearly differs."""
    grain = grain_of(ground.spare[ground.grid], ground.fits, ground.metres)[ground.ends]
    usual = grain.mean()
    nearby = grain + 2 * usual
    is_askew = abs(np.angle(nearby * usual.conj(), deg=True) / 4) > ASKEW_DEGREES
    return np.rint(-np.angle(np.where(is_askew, nearby, usual), deg=True) / 4)


def _draw(keys: seeding.Keys, salt: int, limit: int, count: int = 1) -> Ints:
    """Return `count` numbers under `limit` for each of a column of keys."""
    return seeding.below(seeding.mix(seeding.mix(keys, salt), np.arange(count)), limit)
