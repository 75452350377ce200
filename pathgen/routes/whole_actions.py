"""Routes that are a few whole actions, which are taken as they are and not simplified."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from pathgen.routes.corners import Corner, Line
from pathgen.routes.replay import Driven, Motion
from pathgen.world.geometry import track_of, turn_between, way_along

ROUNDING_METRES, ROUNDING_DEGREES = 0.002, 0.01  # What a file's few decimals may change.
# A shorter move between two turns is part of a curve, or a tack that only holds a line. Between
# two turns of up to TACK_DEGREES, so is one of under TACK_METRES.
LEAST_MOVE_METRES, TACK_METRES, TACK_DEGREES = 0.5, 1.0, 45


def exact_corners(driven: Driven) -> tuple[Line, list[Corner], list[Motion]] | None:
    """Return the line, the corners and the motions of a route in which each step either turns on
    the spot, or moves straight ahead or back. Return None for any other, and for one that tacks."""
    if driven.headings is None:
        return None
    track, facings = track_of(driven.positions), np.degrees(driven.headings)
    seen = np.diff(track) / way_along(facings[:-1])  # Ahead is along its real axis.
    turns = turn_between(facings[:-1], facings[1:])
    moves = np.flatnonzero(abs(seen) > ROUNDING_METRES)
    if not len(moves) or abs(seen.imag).max() > ROUNDING_METRES:
        return None
    if abs(turns[moves]).max() > ROUNDING_DEGREES:
        return None

    # The degrees turned before each move, and after the last.
    turned = np.cumsum(np.r_[turn_between(math.degrees(driven.heading), facings[0]), turns])
    degrees = np.diff(np.r_[0, turned[moves], turned[-1]]).round(2) + 0.0
    gears = np.sign(seen.real[moves]).astype(int)
    opens = np.flatnonzero((degrees[:-1] != 0) | (np.diff(gears, prepend=0) != 0))
    arrives, leaves = np.r_[0, moves + 1], np.r_[moves, len(track) - 1]
    places, at = track[arrives], np.r_[opens, len(moves)]
    columns = places[at], arrives[at], leaves[at], np.r_[gears[opens], 1], degrees[at]
    corners = [
        Corner(place, first, last, gear, degrees=turn)
        for place, first, last, gear, turn in zip(*(one.tolist() for one in columns), strict=True)
    ]
    motions = [
        Motion(one.degrees, one.gear * round(abs(other.centre - one.centre), 3))
        for one, other in pairwise(corners)
    ]
    for (before, metres, *_), after in pairwise(motions):
        if abs(metres) < least_move(before, after.degrees) * driven.scale:
            return None
    vertices = [*(corner.first for corner in corners[:-1]), len(track) - 1]
    line = Line(track, vertices, gears[opens].tolist(), driven.along)
    return line, corners, motions + [Motion(corners[-1].degrees)] * bool(corners[-1].degrees)


def least_move(before: Any, after: Any) -> Any:
    """Return the metres of the shortest move that is no tack, between two turns or arrays."""
    is_slight = [(degrees != 0) & (abs(degrees) <= TACK_DEGREES) for degrees in (before, after)]
    return LEAST_MOVE_METRES + (TACK_METRES - LEAST_MOVE_METRES) * (is_slight[0] & is_slight[1])
