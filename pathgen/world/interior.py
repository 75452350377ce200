"""The rooms, doors, staircases and floors of a layout, as far as its edges and labels show them."""

import numpy as np

from pathgen.world.geometry import Bools, Floats, Ints, on_grid
from pathgen.world.labels import UNKNOWN
from pathgen.world.layout import Layout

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

    def __init__(self, layout: Layout) -> None:
        self.layout, start, end = layout, layout.edge_start, layout.edge_end
        self.label = label = np.array(layout.rooms or [UNKNOWN] * len(layout))
        walled, self.outdoors = np.isin(label, WALLED), np.isin(label, OUTDOORS)
        region = np.where(walled, layout.regions or -1, -1)
        one_region = (region[start] == region[end]) | (np.minimum(region[start], region[end]) < 0)
        self.room = _groups(layout, (label[start] == label[end]) & one_region)

        known = (label[start] != UNKNOWN) & (label[end] != UNKNOWN)
        self.changes: Bools = known & (self.room[start] != self.room[end])
        has_wall = walled[start] | walled[end] | (self.outdoors[start] != self.outdoors[end])
        self.door: Bools = self.changes & has_wall & (layout.edge_slope == 0)

        offsets = layout.edge_offset
        self.rise, self.across = on_grid([offsets[:, 2], np.hypot(*offsets[:, :2].T)])
        # On a fine graph an edge is one tread, of a flight that the stairs rule has measured.
        tall = is_flight(self.rise, self.across) | layout.is_fine
        self.steep: Bools = (layout.edge_slope != 0) & tall

    def still_to_climb(self, slope: int) -> Floats:
        """From each node to the end of its staircase that way, by the shortest steps."""
        layout = self.layout
        edges = np.flatnonzero(layout.edge_slope == slope)
        edges = edges[np.argsort(-layout.edge_length[edges], kind="stable")]
        end = np.arange(len(layout))
        end[layout.edge_start[edges]] = layout.edge_end[edges]
        for _ in range(len(layout).bit_length()):
            end = end[end]
        return abs(layout.positions[end, 2] - layout.positions[:, 2])


def is_flight(rise: Floats, across: Floats) -> Bools:
    return abs(rise) >= np.maximum(FLIGHT_METRES, FLIGHT_GRADIENT * across)


def _groups(layout: Layout, joins: Bools) -> Ints:
    """For each node, the first node that these edges connect it with."""
    first, start, end = np.arange(len(layout)), layout.edge_start[joins], layout.edge_end[joins]
    while (first[start] != first[end]).any():
        np.minimum.at(first, start, first[end])
        first = first[first]
    return first


def floors_of(layout: Layout) -> Ints:
    """From 0 for the lowest. A floor is a crowded height, and stairs join the nearest one."""
    heights = layout.positions[:, 2]
    ordered = np.sort(heights)
    low, high = np.searchsorted(ordered, [heights - SAME_LEVEL_METRES, heights + SAME_LEVEL_METRES])
    crowd = high - low
    levels: list[float] = []
    while crowd.max() >= (FEWEST_VIEWPOINTS if levels else 1):
        levels.append(heights[crowd.argmax()])
        crowd[np.abs(heights - levels[-1]) < STOREY_METRES] = 0
    return np.abs(heights[:, None] - np.sort(levels)).argmin(axis=1)
