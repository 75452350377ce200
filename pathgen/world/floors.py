"""Which floor each viewpoint is on, from the cameras' heights alone."""

import numpy as np

from pathgen.world.geometry import Ints
from pathgen.world.scan import Scan

SAME_LEVEL_METRES = 0.4
STOREY_METRES = 1.9  # Nearer levels are landings and sunken rooms.
FEWEST_VIEWPOINTS = 3


def floors_of(scan: Scan) -> Ints:
    """From 0 for the lowest. A floor is a crowded height, and stairs join the nearest one."""
    heights = scan.positions[:, 2]
    ordered = np.sort(heights)
    low, high = np.searchsorted(ordered, [heights - SAME_LEVEL_METRES, heights + SAME_LEVEL_METRES])
    crowd = high - low
    levels: list[float] = []
    while crowd.max() >= (FEWEST_VIEWPOINTS if levels else 1):
        levels.append(heights[crowd.argmax()])
        crowd[np.abs(heights - levels[-1]) < STOREY_METRES] = 0
    return np.abs(heights[:, None] - np.sort(levels)).argmin(axis=1)
