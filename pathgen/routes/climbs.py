"""Where a logged route changes its height: on stairs, or by a rise such as a lift's."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.routes.corners import Line, vertices_of
from pathgen.world.geometry import Floats, Ints

STAIRS_GRADIENTS = 0.2, 1.3
LEAST_METRES = 0.6  # A camera that is held in the hand rises and dips by less.
UNSAID_METRES = 0.65
# The lowest climb that counts, and the tolerance of the heights, in each try. At first that is over
# half a stair's height, so that a flight is one line.
LOWEST_AND_TOLERANCE = (LEAST_METRES, 0.15), (0.25, 0.15), (0.14, 0.05)


class Climb(NamedTuple):
    """From pose `first` to pose `last`, the route gets so many `metres` higher."""

    first: int
    last: int
    metres: float
    is_stairs: bool

    @property
    def is_lift(self) -> bool:
        """Whether one cannot walk it. A ramp's rise is noted at one pose."""
        return not self.is_stairs and self.first < self.last


def climbs_of(line: Line, heights: Floats, scale: float, flying: bool) -> list[Climb]:
    """Return them in order. Together they lead to about the level at which the route ends."""
    least = LEAST_METRES * scale
    if np.ptp(heights) < least:
        return []
    along, backs = line.along, np.array(line.gears) < 0

    def is_stairs(first: int, last: int, metres: float) -> bool:
        pieces = slice(*np.searchsorted(line.vertices[1:-1], [first + 1, last]) + np.arange(2))
        is_walkable = abs(metres) <= STAIRS_GRADIENTS[1] * (along[last] - along[first])
        return bool(is_walkable) and scale <= 1 and not (flying or backs[pieces].any())

    # Short flights and single steps count only if the route would else end at the wrong level.
    for lowest, tolerance in LOWEST_AND_TOLERANCE:
        poses = np.array(vertices_of(along + 1j * heights, tolerance * scale))
        rise = np.diff(heights[poses])
        gentlest = 0.02 if flying else STAIRS_GRADIENTS[0]
        ways = np.sign(rise).astype(np.intp) * (abs(rise) >= gentlest * np.diff(along[poses]))
        runs = (run for run in _runs(poses, ways, heights) if abs(run[2]) >= lowest * scale)
        climbs = [Climb(*run, is_stairs(*run)) for run in runs]
        if not flying and any(_takes_off_or_lands(climb, along, least) for climb in climbs):
            return climbs_of(line, heights, scale, flying=True)
        unsaid = heights[-1] - heights[0] - sum(climb.metres for climb in climbs)
        if abs(unsaid) < UNSAID_METRES * scale:
            return climbs
    # The rest is a ramp or a hill, which is said where the largest gentle slope that way ends.
    gentle = int((rise * np.sign(unsaid) * (ways == 0)).argmax())
    end = int(poses[gentle + 1])
    return sorted([*climbs, Climb(end, end, float(unsaid), False)])


def _takes_off_or_lands(climb: Climb, along: Floats, least: float) -> bool:
    """Whether it goes straight up at the very start, or straight down at the very end."""
    from_end = along[climb.last] if climb.metres > 0 else along[-1] - along[climb.first]
    return abs(climb.metres) >= least and from_end < least / 2


def flights_among(slopes: Ints, heights: Floats) -> list[Climb]:
    """Return the flights of a route whose steps are each known to be level or not."""
    return [Climb(*run, True) for run in _runs(np.arange(len(heights)), slopes, heights)]


def _runs(poses: Ints, ways: Ints, heights: Floats) -> list[tuple[int, int, float]]:
    """Return the first pose, the last pose and the rise of each run that is not level."""
    bounds = np.r_[0, np.flatnonzero(np.diff(ways)) + 1, len(ways)].tolist()
    ends = [poses[[start, end]].tolist() for start, end in pairwise(bounds) if ways[start]]
    return [(first, last, float(heights[last] - heights[first])) for first, last in ends]
