"""A house as a floor plan. A scan has no walls, so rooms are estimated from its viewpoints."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt as distances
from scipy.ndimage import find_objects
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import minimum_spanning_tree

from pathgen.routes.corners import vertices_of
from pathgen.routes.outline import Outline
from pathgen.seeding import key_of
from pathgen.world.data import Data
from pathgen.world.geometry import Bools, Floats, Ints
from pathgen.world.interior import Interior, floors_of
from pathgen.world.labels import OBJECT, UNKNOWN
from pathgen.world.layout import Layout
from pathgen.world.occupancy import OccupancyMap

CELL_METRES, MOST_CELLS = 0.12, 600  # Of the grid on which areas are found; the most along a side.
REACH_METRES = 1.2  # How far a floor is taken to go beyond its viewpoints and links.
GAP_METRES = 1.0  # Holes and notches of this radius are taken for furniture, and filled.
NAME_SPOTS, NAMES_APART_METRES = 12, 0.9
TOLERANCE_CELLS = 1.0  # Of an area's outline.
# For each side of a cell: the way to its neighbour, and the side's ends, anticlockwise.
_SIDES = (
    ((0, -1), (0, 0), (1, 0)),
    ((1, 0), (1, 0), (1, 1)),
    ((0, 1), (1, 1), (0, 1)),
    ((-1, 0), (0, 1), (0, 0)),
)
DRAWN_METRES = 0.02  # How near a drawn line keeps to the logged one.
SAME_THING_METRES = 0.5
GUESSED_METRES = 1.0  # For a sight that has only a bearing.
FREE_GREY, UNMAPPED_GREY, OCCUPIED_GREY = 255, 228, 90

UNLABELLED = "#F1F1F1"
# Pale, so that the route stands out. Rooms of like use share one.
TINTS = {
    "#FBE3C8": ("kitchen", "bar"),
    "#FAF2C2": ("dining room", "dining booth", "meeting room"),
    "#DDEFD2": ("living room", "family room", "tv room"),
    "#D2EDE4": ("lounge", "game room", "gym"),
    "#E6DFF4": ("bedroom",),
    "#D6E9F7": ("bathroom", "toilet", "spa", "laundry room"),
    "#F7DEE3": ("office", "library", "classroom", "entryway"),
    "#EBDFD3": ("closet", "utility room", "garage", "other room"),
    "#E3EBC4": ("porch", "balcony", "outdoor"),
    "#EEECE6": ("hallway",),
    "#DFE2E7": ("stairs",),
}


class Area(NamedTuple):
    """A room's part of one floor. `spots` are places for its name, the most central first."""

    kind: str
    floor: int
    tint: str
    nodes: list[int]
    rings: list[list[list[float]]]
    spots: list[list[float]]


class DrivenLine:
    """A trajectory as it was logged. A *pose* here may be a fraction, between two logged ones.

    `poses` has that of each point of the outline, and `ways` the line of each of its steps.
    """

    def __init__(self, outline: Outline) -> None:
        self.outline, self.gaits = outline, [point.gait for point in outline.points[1:]]
        along, arrives = outline.line.along, outline.arrives
        reached = np.array([point.along for point in outline.points])
        # Where poses are far apart, a point may lie between two.
        between = np.interp(reached, along, np.arange(len(along))).clip(arrives - 1, arrives + 1)
        poses = np.where(np.isclose(along[arrives], reached), arrives, between)
        self.poses: list[float] = np.maximum.accumulate([0, *poses[1:-1], len(along) - 1]).tolist()
        self.ways = [self.way(*ends) for ends in pairwise(self.poses)]

    @property
    def last_facing(self) -> float | None:
        headings = self.outline.driven.headings
        return None if headings is None else round(math.degrees(headings[-1]), 1)

    def way(self, start: float, end: float) -> Floats:
        """Return the x and y of a line from one pose to another."""
        x, y = (_between(self.outline.logged[:, axis], start, end) for axis in (0, 1))
        return np.column_stack([x, y])[vertices_of(x + 1j * y, DRAWN_METRES * self.outline.scale)]

    def profile(self, start: float, end: float) -> tuple[Floats, Floats]:
        """Return the metres over the ground, and those above the start."""
        heights = _between(self.outline.logged[:, 2], start, end) - self.outline.logged[0, 2]
        return _between(self.outline.line.along, start, end), heights

    def ways_between(self, start: float, end: float) -> Iterator[tuple[int, Floats]]:
        """Yield each step that has a part between these poses, with that part."""
        for step, (first, last) in enumerate(pairwise(self.poses)):
            if start <= first <= last <= end and start < end:
                yield step, self.ways[step]
            elif max(first, start) < min(last, end):
                yield step, self.way(max(first, start), min(last, end))


def _between(values: Floats, start: float, end: float) -> Floats:
    """Return the values from one index to another, which may be fractions."""
    indices = np.arange(math.floor(start), math.ceil(end) + 1)
    return np.interp(np.hstack([start, indices[1:-1], end]), indices, values[indices])


class FloorPlan:
    """What is drawn under a route.

    By node, `spots` has x and y, and `floors` the floor. `links` has each linked pair of nodes
    once, and `labels` every kind of room and object.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout, self.floors, self._interior = layout, floors_of(layout), Interior(layout)
        self.spots = layout.positions[:, :2]
        self._once = layout.edge_start < layout.edge_end
        self.links: Ints = np.stack([layout.edge_start, layout.edge_end], axis=1)[self._once]
        self.things, self._seen_from = _things_of(layout, self.floors)
        labels = {*layout.room_kinds(), *(OBJECT + name for name in layout.thing_kinds())}
        self.labels = frozenset(labels - {UNKNOWN})
        self.picture: MapPicture | None = None
        self.track: DrivenLine | None = None

    def lay_track(self, outline: Outline) -> None:
        """Show the trajectory that the layout was made from. One line says too little of rooms."""
        self.track, self.areas, self.links = DrivenLine(outline), [], self.links[:0]
        has_stairs = any(climb.is_stairs for climb in outline.climbs)
        self.floors = self.floors * has_stairs  # A hill is no other floor.

    def way(self, start: int, end: int) -> Floats:
        """Return the line from a node to its neighbour."""
        return self.track.ways[min(start, end)] if self.track else self.spots[[start, end]]

    def things_seen(self, labels: frozenset[str], nodes: Iterable[int]) -> set[int]:
        """Return the indices of the things with these labels that are seen from these nodes."""
        near = (at for node in nodes for at in self._seen_from[node])
        return {at for at in near if OBJECT + self.things[at].name in labels}

    @cached_property
    def stairs(self) -> Ints:
        """The fewest steep links that join each staircase. With all, their treads would cross."""
        layout, steep = self.layout, self._interior.steep & self._once
        ends = layout.edge_start[steep], layout.edge_end[steep]
        graph = csr_matrix((layout.edge_length[steep], ends), (len(layout), len(layout)))
        return np.transpose(minimum_spanning_tree(graph).nonzero())

    @cached_property
    def areas(self) -> list[Area]:
        return [area for floor in np.unique(self.floors).tolist() for area in self._areas_on(floor)]

    def _areas_on(self, floor: int) -> Iterator[Area]:
        """Each cell of a grid goes to the room of the nearest viewpoint, or link within a room."""
        points, nodes, claims = self._walkable(floor)
        cell = max(CELL_METRES, np.ptp(points, axis=0).max() / MOST_CELLS)
        margin = REACH_METRES + GAP_METRES + 2 * cell
        corner = points.min(axis=0) - margin
        rooms = np.zeros(((np.ptp(points, axis=0) + 2 * margin) / cell).astype(int) + 1, int)
        places, empty = ((points - corner) / cell).astype(int), rooms == 0
        empty[tuple(places.T)] = False
        inside = distances(distances(empty, cell) <= REACH_METRES + GAP_METRES, cell) > GAP_METRES
        rooms[tuple(places[claims].T)] = self._interior.room[nodes[claims]] + 1
        nearest = distances(rooms == 0, return_distances=False, return_indices=True)
        rooms = np.where(inside, rooms[tuple(nearest)], 0)

        members = defaultdict(list)
        for node in np.flatnonzero(self.floors == floor).tolist():
            members[self._interior.room[node]].append(node)
        for room, box in enumerate(find_objects(rooms)):
            if box:
                cells = np.pad(rooms[box] == room + 1, 1)
                origin = corner + cell * np.array([box[0].start - 1, box[1].start - 1])
                rings = [(origin + cell * ring).round(2).tolist() for ring in outlines(cells)]
                spots = origin + cell * _central(distances(cells), NAMES_APART_METRES / cell)
                kind = str(self._interior.label[room])
                yield Area(kind, floor, _tint(kind), members[room], rings, spots.round(1).tolist())

    def _walkable(self, floor: int) -> tuple[Floats, Ints, Bools]:
        """Points along the floor's links, then its viewpoints, each with its node and whether it
        claims ground for that node's room. Links between rooms cross each other, so they do not."""
        layout, spots = self.layout, self.spots
        here = self.floors[layout.edge_start] == floor
        start, end = layout.edge_start[here], layout.edge_end[here]
        parts = np.linspace(0.45, 0.05, 5)[:, None, None]
        along = spots[start] + parts * (spots[end] - spots[start])
        nodes = np.flatnonzero(self.floors == floor)
        within = self._interior.room[start] == self._interior.room[end]
        return (
            np.vstack([*along, spots[nodes]]),
            np.append(np.tile(start, len(parts)), nodes),
            np.append(np.tile(within, len(parts)), np.ones(len(nodes), bool)),
        )


def _central(depth: Floats, apart: float) -> Floats:
    """The deepest cells that are this far apart, and as far from the edge if there is room."""
    cells, depths = np.argwhere(depth) + 0.5, depth[depth > 0]
    found: list[Floats] = []
    least = min(0.7 * depths.max(), apart)
    while len(found) < NAME_SPOTS and depths.max() >= least:
        found.append(cells[depths.argmax()])
        depths[np.hypot(*(cells - found[-1]).T) < apart] = 0
    return np.array(found)


def _tint(kind: str) -> str:
    if kind == UNKNOWN:
        return UNLABELLED
    usual = (tint for tint, kinds in TINTS.items() if kind in kinds)
    return next(usual, None) or list(TINTS)[key_of(kind) % len(TINTS)]


def outlines(cells: Bools) -> Iterator[Floats]:
    """Yield the rings around a grid's true cells. Holes run clockwise. The border must be false."""
    onward = defaultdict(list)
    for way, start, end in _SIDES:
        exposed = np.argwhere(cells & ~np.roll(cells, np.negative(way), axis=(0, 1)))
        for a, b in zip((exposed + start).tolist(), (exposed + end).tolist(), strict=True):
            onward[tuple(a)].append(tuple(b))
    for first in list(onward):
        ring = [first]
        while onward[ring[-1]]:
            ring.append(onward[ring[-1]].pop())
        if len(corners := _straightened([complex(*corner) for corner in ring])) > 2:
            yield np.array([(corner.real, corner.imag) for corner in corners])


def _straightened(line: list[complex]) -> list[complex]:
    """Douglas and Peucker's simplification. The last point is left out."""
    start, chord = line[0], line[-1] - line[0]
    if chord:
        off = [abs(((point - start) / chord).imag * chord) for point in line]
    else:
        off = [abs(point - start) for point in line]
    if max(off) <= TOLERANCE_CELLS:
        return [start]
    at = off.index(max(off))
    return _straightened(line[: at + 1]) + _straightened(line[at:])


class Thing(NamedTuple):
    """One that is not `measured` is known only to lie that way from a viewpoint."""

    name: str
    floor: int
    x: float
    y: float
    measured: bool


def _things_of(layout: Layout, floors: Ints) -> tuple[list[Thing], list[set[int]]]:
    """Merge the sights of each object. Return the objects, and which of them each node sees."""
    things: list[Thing] = []
    seen_from: list[set[int]] = [set() for _ in floors]
    alike: dict[tuple[str, int], list[int]] = defaultdict(list)
    sights = [(node, sight) for node, seen in enumerate(layout.sights or ()) for sight in seen]
    # The measured come first, so that a guess never stands for one of them.
    for node, (name, bearing, metres) in sorted(sights, key=lambda pair: not pair[1].metres):
        (x, y, _), far = layout.positions[node].tolist(), metres or GUESSED_METRES
        x += far * math.sin(math.radians(bearing))
        y += far * math.cos(math.radians(bearing))
        known = alike[name, floor := int(floors[node])]
        same = [at for at in known if math.dist(things[at][2:4], (x, y)) < SAME_THING_METRES]
        if not same:
            known.append(len(things))
            things.append(Thing(name, floor, round(x, 2), round(y, 2), metres > 0))
        seen_from[node].add(same[0] if same else known[-1])
    return things, seen_from


class MapPicture:
    """An occupancy map as a picture to lay under routes.

    `greys` has its first row at the bottom. `matrix` takes a column and a row to x and y, in the
    order of SVG's and matplotlib's six numbers.
    """

    def __init__(self, occupancy: OccupancyMap, data: Data) -> None:
        self.greys: np.ndarray = np.full(occupancy.free.shape, UNMAPPED_GREY, np.uint8)
        self.greys[occupancy.free], self.greys[occupancy.occupied] = FREE_GREY, OCCUPIED_GREY
        cell, origin = occupancy.cell, occupancy.origin
        self.matrix = cell.real, cell.imag, -cell.imag, cell.real, origin.real, origin.imag
        landmarks = data.named_places.landmarks if data.named_places else ()
        self.names = [
            (mark.name, mark.place.real, mark.place.imag, mark.is_room) for mark in landmarks
        ]
