"""What a metric instruction means: a tuple of legs, each a constraint on a stretch of walk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from pathgen.routes.replay import Motion
from pathgen.routes.routes import split
from pathgen.styles.style import Side, Turn
from pathgen.world.geometry import TURN_DEGREES, Ints


class Way(IntEnum):
    """How a leg is taken: forwards on each Slope, and then each other Gait in its order."""

    DOWN = -1
    LEVEL = 0
    UP = 1
    BACK = 2
    RISE = 3
    SINK = 4
    SPOT = 5


def way_at(slope: Any, gait: Any) -> Any:
    """Return the Way of one step or leg, or of an array of them."""
    return slope * (gait == 0) + (Way.UP + gait) * (gait != 0)


def way_of(motion: Motion) -> Way:
    if motion.metres:
        return Way(motion.stairs) if motion.metres > 0 else Way.BACK
    return Way.RISE if motion.rise > 0 else Way.SINK if motion.rise else Way.SPOT


def motion_of(degrees: float, way: int, metres: float) -> Motion:
    if way in (Way.RISE, Way.SINK):
        return Motion(degrees, rise=metres if way == Way.RISE else -metres)
    if way in (Way.UP, Way.DOWN):
        return Motion(degrees, metres, stairs=way)
    return Motion(degrees, -metres if way == Way.BACK else metres)


class Move(NamedTuple):
    """A stretch of at least `low` and less than `high` metres. Its `slope` is a Way."""

    slope: int
    low: float
    high: float

    def fits(self, slope: Any, metres: Any) -> Any:
        return (slope == self.slope) & (self.low <= metres) & (metres < self.high)


NO_TURN = Turn(Side.EITHER.value, -math.inf, TURN_DEGREES)
ANY_VEER = Turn(Side.EITHER.value, -math.inf, math.inf)


class Leg(NamedTuple):
    """`veer` constrains the sum of the small turns along the way."""

    turn: Turn
    move: Move
    veer: Turn = ANY_VEER


Legs = tuple[Leg, ...]


@dataclass
class LegRoutes:
    """Many routes: the distinct legs, and all routes' indices into them, end to end."""

    legs: list[Leg]
    codes: Ints
    sizes: Ints

    @classmethod
    def of(cls, routes: Sequence[Legs]) -> "LegRoutes":
        code_of: dict[Leg, int] = {}
        codes = [code_of.setdefault(leg, len(code_of)) for route in routes for leg in route]
        sizes = [len(route) for route in routes]
        return cls(list(code_of), np.array(codes, dtype=np.intp), np.array(sizes, dtype=np.intp))

    def __len__(self) -> int:
        return len(self.sizes)

    def tolist(self) -> list[Legs]:
        legs = [self.legs[code] for code in self.codes.tolist()]
        return [tuple(route) for route in split(legs, self.sizes)]
