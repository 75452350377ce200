"""A scan's rooms, doors, staircases and floors, as far as its graph and labels show them."""

import numpy as np

from pathgen.labels import UNKNOWN
from pathgen.world.geometry import Bools, Floats, Ints, on_grid
from pathgen.world.scan import Scan

HALLWAY, STAIRS = "hallway", "stairs"
OUTDOORS = ["porch", "balcony", "outdoor"]
# Rooms that have a door of their own. The others may be open plan.
WALLED = [
    *("bathroom", "bedroom", "closet", "toilet", "office", "laundry room", "garage", "gym"),
    *("utility room", "meeting room", "library", "classroom", "spa", "tv room", "other room"),
]
# Less than this is a step or a slope, and nobody calls it stairs.
FLIGHT_METRES, FLIGHT_GRADIENT = 0.4, 0.15
SAME_LEVEL_METRES = 0.4
STOREY_METRES = 1.9  # Nearer levels are landings and sunken rooms.
FEWEST_VIEWPOINTS = 3


class Interior:
    """A *room* is a connected group of viewpoints with one label and, if it has walls, one region.

    `label` and `room` are by node. By edge: whether it `changes` from one known room to another,
    goes through a `door`, or is `steep` enough to be stairs by itself.
    """

    def __init__(self, scan: Scan) -> None:
        self.scan, start, end = scan, scan.edge_start, scan.edge_end
        self.label = label = np.array(scan.rooms or [UNKNOWN] * len(scan))
        walled, self.outdoors = np.isin(label, WALLED), np.isin(label, OUTDOORS)
        region = np.where(walled, scan.regions or -1, -1)
        one_region = (region[start] == region[end]) | (np.minimum(region[start], region[end]) < 0)
        self.room = _groups(scan, (label[start] == label[end]) & one_region)

        known = (label[start] != UNKNOWN) & (label[end] != UNKNOWN)
        self.changes: Bools = known & (self.room[start] != self.room[end])
        has_wall = walled[start] | walled[end] | (self.outdoors[start] != self.outdoors[end])
        self.door: Bools = self.changes & has_wall & (scan.edge_slope == 0)

        offsets = scan.positions[end] - scan.positions[start]
        self.rise, self.across = on_grid([offsets[:, 2], np.hypot(*offsets[:, :2].T)])
        # On a fine graph an edge is one tread, of a flight that the stairs rule has measured.
        tall = is_flight(self.rise, self.across) | scan.is_fine
        self.steep: Bools = (scan.edge_slope != 0) & tall

    def still_to_climb(self, slope: int) -> Floats:
        """From each node to the end of its staircase that way, by the shortest steps."""
        scan = self.scan
        edges = np.flatnonzero(scan.edge_slope == slope)
        edges = edges[np.argsort(-scan.edge_length[edges], kind="stable")]
        end = np.arange(len(scan))
        end[scan.edge_start[edges]] = scan.edge_end[edges]
        for _ in range(len(scan).bit_length()):
            end = end[end]
        return abs(scan.positions[end, 2] - scan.positions[:, 2])


def is_flight(rise: Floats, across: Floats) -> Bools:
    return abs(rise) >= np.maximum(FLIGHT_METRES, FLIGHT_GRADIENT * across)


def _groups(scan: Scan, joins: Bools) -> Ints:
    """For each node, the first node that these edges connect it with."""
    first, start, end = np.arange(len(scan)), scan.edge_start[joins], scan.edge_end[joins]
    while (first[start] != first[end]).any():
        np.minimum.at(first, start, first[end])
        first = first[first]
    return first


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
