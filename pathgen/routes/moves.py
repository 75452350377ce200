"""A route as a few turns and forward moves, which lead to its goal when they are replayed."""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pathgen.routes.corners import simplified
from pathgen.world.geometry import ACTION_METRES, Floats, turn_between

# The moves stay about this near to the route, so a slighter bend needs no turn.
STRAY_METRES = 0.3
DEGREE_STEPS = 15, 5, 1


class Move(NamedTuple):
    """A turn by `degrees`, or a move ahead by `metres`, on the way from point `first` to `last`."""

    degrees: int
    metres: float
    first: int
    last: int


def moves_along(points: Floats, facing: float, corners: Sequence[int]) -> Iterator[Move]:
    """Each move starts where the ones before it have really led. One ends at each of `corners`."""
    stops = [0]
    for first, last in pairwise(sorted({0, *corners, len(points) - 1})):
        x, y = points[first : last + 1, :2].T
        stops += (first + simplified(x, y, STRAY_METRES)[1:]).tolist()
    # North is the real axis here, so that the angle of a way is its bearing.
    places = (points[:, 1] + 1j * points[:, 0]).tolist()
    here = places[0]
    for first, last in pairwise(stops):
        # A whole degree is too coarse for a street, so that may take a second, short move.
        while abs(way := places[last] - here) > STRAY_METRES:
            turn = turn_between(facing, math.degrees(cmath.phase(way)))
            choices = 0, *(step * round(turn / step) for step in DEGREE_STEPS)
            near = (said for said in choices if math.radians(abs(turn - said)) * abs(way) < 0.25)
            degrees = next(near, choices[-1])
            ahead = abs(way) * math.cos(math.radians(turn - degrees))
            metres = ACTION_METRES * max(round(ahead / ACTION_METRES), 1)
            facing += degrees
            here += cmath.rect(metres, math.radians(facing))
            if degrees:
                yield Move(degrees, 0.0, first, first)
            yield Move(0, metres, first, last)
