"""A few turns and moves, such as people give a robot, drawn among those that it can drive.

Turns and moves are counted in whole actions here. docs/motion.md has the method.
"""

import math
from typing import NamedTuple

import numpy as np

from pathgen import seeding
from pathgen.routes.ground import Ground
from pathgen.routes.replay import Motion
from pathgen.routes.trajectory import Trajectory
from pathgen.routes.whole_actions import LEAST_MOVE_METRES, least_move
from pathgen.world.geometry import ActionSize, Bools, Floats, Ints, way_along

MOVES = 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7  # How many a route has, each as often.
# How often a route starts with a turn, ends with one, and backs up in a move.
FIRST_TURN, LAST_TURN, BACKS_UP = 0.55, 0.4, 0.08
KEEPS_FACING = 0.5  # How often it changes gear with no turn.
# How likely a turn of up to so many degrees is, and how much likelier a quarter or half turn is.
TURN_WEIGHTS = {90: 1.0, 180: 0.3, 360: 0.08}
ROUND_TURNS = {90: 2.0, 180: 1.5, 270: 2.0, 360: 2.0}
# Moves are wanted with a log-normal length. Some are then rounded to half metres.
MEDIAN_METRES, MEDIAN_BACK_METRES, SPREAD, ROUNDED = 2.6, 1.2, 0.6, 0.5
# So many first moves, and later ones, are wanted long instead. Few find that much room, and a
# first one that does not makes no drive.
LONG_FIRST, LONG_LATER, LONG_METRES = 0.35, 0.08, (10, 20)
# Each move tries so many turns. The first may face any way, and a long one looks all round.
TRIES, FIRST_TRIES, LONG_TRIES = 5, 10, 60
# A try that gets this share of its length will do. Else too many would go back the way they came.
ENOUGH = 0.65
_COUNT, _GEAR, _LENGTH, _ROUND, _TURNS, _TURN, _BEARING, _LONG = range(8)  # Salts.


class Drive(NamedTuple):
    """Motions on one level, from a `start` position at which the robot is `facing` a bearing."""

    start: Floats
    facing: float
    motions: list[Motion]

    @property
    def bearings(self) -> Floats:
        """Where it faces after the turn of each motion."""
        return self.facing + np.cumsum([motion.degrees for motion in self.motions])

    @property
    def halts(self) -> Floats:
        """The start, and the position after each motion."""
        metres = np.array([motion.metres for motion in self.motions])
        return self._moved(self.bearings, metres)

    @property
    def metres(self) -> float:
        return sum(abs(motion.metres) for motion in self.motions)

    @property
    def goal(self) -> Floats:
        return self.halts[-1]

    def trajectory(self, size: ActionSize) -> Trajectory:
        """Return it with a pose after each action."""
        sizes = np.array([motion[:2] for motion in self.motions]).ravel()
        units = np.resize([size.turn, size.stride], len(sizes))
        counts = np.rint(abs(sizes) / units).astype(np.intp)
        actions = np.repeat(np.sign(sizes) * units, counts)
        is_move = np.repeat(np.arange(len(sizes)) % 2, counts)
        facings = self.facing + np.cumsum(np.r_[0, actions * (1 - is_move)])
        positions = self._moved(facings[1:], actions * is_move).round(4) + 0.0
        headings = np.radians(facings % 360).round(6)
        return Trajectory.checked(positions, None, scale=1, headings=headings)

    def _moved(self, bearings: Floats, metres: Floats) -> Floats:
        track = np.cumsum(np.r_[0, metres * way_along(bearings)])
        return self.start + np.column_stack([track.real, track.imag, np.zeros(len(track))])


def draw_drives(
    ground: Ground, starts: Floats, keys: seeding.Keys, size: ActionSize, scale: float = 1.0
) -> list[Drive]:
    """Return a drive from each start, which depends on that and on its key alone.

    One that is boxed in ends early, and may have no motion. Moves are `scale` times their usual.
    """
    counts = np.array(MOVES)[seeding.below(seeding.mix(keys, _COUNT), len(MOVES))]
    turns, strides = np.zeros((2, len(keys), max(MOVES) + 1), np.intp)
    positions, first_facing, facing = starts.copy(), np.zeros(len(keys)), np.zeros(len(keys))
    for move in range(max(MOVES)):
        at = np.flatnonzero(counts > move)
        here = seeding.mix(keys[at], 100 + move)
        was_back = strides[at, move - 1] < 0
        is_back = _happens(here, _GEAR, BACKS_UP) & ~was_back
        is_long = _happens(here, _LONG, LONG_LATER if move else LONG_FIRST) & ~is_back
        tries = seeding.mix(here[:, None], 100 + np.arange(TRIES if move else LONG_TRIES))
        tried = _turns(tries, size)
        if move:
            tried[(is_back != was_back) & _happens(here, _TURNS, KEEPS_FACING), 0] = 0
            skipped = _tacks(turns[at, move - 1, None], strides[at, move - 1, None], tried, size)
            bearings = facing[at, None] + tried * size.turn
        else:
            tried[~_happens(here, _TURNS, FIRST_TURN)] = 0
            skipped = ~is_long[:, None] & (np.arange(LONG_TRIES) >= FIRST_TRIES)
            bearings = (360 * seeding.uniform(seeding.mix(tries, _BEARING))).round(1)
        ways = bearings + 180 * is_back[:, None]
        wanted = _strides(here, is_back, is_long, size, scale)[:, None] * ~skipped
        least = np.where(is_long & (move == 0), LONG_METRES[0], LEAST_MOVE_METRES)
        reached = _reached(ground, positions[at], ways, wanted, least[:, None], size.stride)

        chosen = np.arange(len(at)), reached.argmax(axis=1)
        goes = reached[chosen] > 0
        counts[at[~goes]] = move
        turns[at, move] = tried[chosen] * goes
        strides[at, move] = np.where(is_back, -1, 1) * reached[chosen]
        step = reached[chosen] * size.stride * way_along(ways[chosen])
        positions[at, :2] += np.column_stack([step.real, step.imag])
        facing[at] = bearings[chosen]
        if not move:
            first_facing = facing - turns[:, 0] * size.turn
    each, last = np.arange(len(keys)), _turns(keys, size) * _happens(keys, _TURNS, LAST_TURN)
    is_tack = _tacks(turns[each, counts - 1], strides[each, counts - 1], last, size)
    turns[each, counts] = last * ~is_tack

    sizes = np.stack([turns * size.turn, strides * size.stride], axis=2).round(6).tolist()
    return [
        Drive(start, bearing, [Motion(*motion) for motion in motions if any(motion)])
        for start, bearing, motions in zip(starts, first_facing.tolist(), sizes, strict=True)
    ]


def _reached(
    ground: Ground, starts: Floats, ways: Floats, wanted: Ints, metres: Floats, stride: float
) -> Ints:
    """Return the strides that each try gets, or 0 if under `metres` or if an earlier will do."""
    reached, least = np.zeros_like(wanted), metres / stride - 1e-9
    enough = np.maximum(ENOUGH * wanted.max(axis=1, keepdims=True), least)
    # Most first tries will do, and a call for each of the others would be slow.
    for tries in np.split(np.arange(wanted.shape[1]), [1, TRIES]):
        rows, columns = np.nonzero(wanted[:, tries] * (reached < enough).all(axis=1, keepdims=True))
        at = rows, tries[columns]
        reached[at] = ground.reach(starts[rows], ways[at], wanted[at], stride)
    will_do = reached >= enough
    return reached * ((reached >= least) & (will_do.cumsum(axis=1) - will_do == 0))


def _happens(keys: seeding.Keys, salt: int, chance: float) -> Bools:
    return seeding.uniform(seeding.mix(keys, salt)) < chance


def _tacks(before: Ints, strides: Ints, after: Ints, size: ActionSize) -> Bools:
    """Whether each move between two turns would be read as a tack, and so be smoothed away."""
    return abs(strides) * size.stride < least_move(before * size.turn, after * size.turn) - 1e-9


def _turns(keys: seeding.Keys, size: ActionSize) -> Ints:
    """Draw a turn for each key. Left is negative, and as likely as right."""
    counts = np.arange(1, math.floor(max(TURN_WEIGHTS) / size.turn) + 1)
    weights = [
        next(weight for most, weight in TURN_WEIGHTS.items() if degrees <= most)
        * ROUND_TURNS.get(degrees, 1)
        for degrees in (counts * size.turn).round(6).tolist()
    ]
    shares = np.cumsum(weights * 2) / (2 * sum(weights))
    drawn = np.searchsorted(shares, seeding.uniform(seeding.mix(keys, _TURN)), "right")
    return np.r_[-counts, counts][drawn]


def _strides(
    keys: seeding.Keys, is_back: Bools, is_long: Bools, size: ActionSize, scale: float
) -> Ints:
    from scipy.special import ndtri

    share = seeding.uniform(seeding.mix(keys, _LENGTH))
    normal = ndtri(share.clip(0.001, 0.999))
    metres = scale * np.where(is_back, MEDIAN_BACK_METRES, MEDIAN_METRES) * np.exp(SPREAD * normal)
    metres = np.where(is_long, np.interp(share, (0, 1), LONG_METRES).round(), metres)
    metres = np.where(_happens(keys, _ROUND, ROUNDED), np.rint(2 * metres) / 2, metres)
    least = math.ceil(LEAST_MOVE_METRES / size.stride - 1e-9)
    return np.rint(metres / size.stride).astype(np.intp).clip(least)
