"""What a metric instruction means: a tuple of legs, each a constraint on a stretch of walk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pathgen.routes.routes import split
from pathgen.styles.style import Side, Turn
from pathgen.world.geometry import TURN_DEGREES, Ints


class Move(NamedTuple):
    """A stretch of one Slope, at least `low` and less than `high` metres long."""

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
