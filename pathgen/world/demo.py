"""Generated houses, so that everything runs with no download. A name always gives one house.

A `Plan` lays rooms out on a grid, either side of a hallway. Each cell then gets a viewpoint, and
each room its furniture.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise, product
from typing import NamedTuple

from pathgen.errors import PathgenError
from pathgen.seeding import SeededRandom, key_of
from pathgen.world.labels import Sight
from pathgen.world.scan import Scan

SCANS = tuple(f"demo-{number}" for number in range(8))
FLOORS = (2, 1, 3, 2)
VIEWPOINTS = range(112, 141)  # Smaller houses have too few routes of 5 to 10 edges.

# Whole millimetres, so that no platform's rounding can change a house.
CELL_MM = 1800
JITTER_MM = 380
REACH_MM = 3000
STOREY_MM = 2800
CAMERA_MM = 1500
CAMERA_JITTER_MM = 30

# Cells along the hallway; any other kind takes two or three.
WIDTHS = {"closet": [1], "toilet": [1], "laundry room": [1], "bathroom": [1, 1, 2], "entryway": [2]}
OPEN_PLAN = {"hallway", "entryway", "living room", "dining room", "kitchen", "family room"}
PRIVATE = {"bedroom", "bathroom", "toilet", "closet"}
SPARE = ["office", "family room", "library", "lounge", "gym", "laundry room", "toilet"]

# A room has a piece for each of its viewpoints, from the front of its list.
FURNITURE = {
    "bedroom": ["bed", "dresser", "nightstand", "armchair", "mirror"],
    "bathroom": ["sink", "bathtub", "shower"],
    "toilet": ["toilet", "sink"],
    "laundry room": ["washer", "dryer"],
    "kitchen": ["refrigerator", "island", "stove", "sink", "stool", "stool"],
    "dining room": ["dining table", "chair", "chair", "cabinet"],
    "living room": ["couch", "fireplace", "piano", "coffee table", "armchair", "armchair"],
    "family room": ["couch", "tv", "pool table", "ottoman"],
    "lounge": ["couch", "armchair", "armchair", "plant"],
    "office": ["desk", "bookshelf", "chair"],
    "library": ["bookshelf", "table", "bookshelf"],
    "gym": ["treadmill", "bench"],
    "entryway": ["bench", "mirror"],
    "hallway": ["painting", "plant", "statue"],
    "balcony": ["lounge chair", "lounge chair", "plant"],
}
FURNITURE_SEEN_METRES = 3.0
# From a viewpoint toward a corner of its cell, where no link passes close by.
CORNERS = (0.9, 0.5), (-0.9, -0.5), (0.5, -0.9), (-0.5, 0.9)

Cell = tuple[int, int, int]  # x, y, floor
Point = tuple[int, int, int]  # In millimetres.


class Room(NamedTuple):
    kind: str
    corner: Cell


class Plan:
    """The room of every cell, the doors between cells, and each staircase from foot to head."""

    def __init__(self, rng: SeededRandom, floors: int) -> None:
        self.rng = rng
        self.rooms: dict[Cell, Room] = {}
        self.doors: set[tuple[Cell, Cell]] = set()
        self.staircases: list[list[Cell]] = []
        if floors == 1:
            self._add_bungalow()
        else:
            self._add_storeys(floors)
        self._add_doors()

    def is_open(self, a: Cell, b: Cell) -> bool:
        """Whether one can step from a cell to the cell `b` east or north of it."""
        return a in self.rooms and (self.rooms[a] == self.rooms.get(b) or (a, b) in self.doors)

    def _add_bungalow(self) -> None:
        """An L: living rooms along one hallway, and bedrooms along another across its end."""
        length, north = self.rng.pick(range(6, 10)), self.rng.pick(range(5, 9))
        self._add_living_rooms(length, range(length), depth=3)
        self._add("hallway", range(length, length + 2), range(1), 0)
        self._add("hallway", range(length + 2, length + 3), range(-3, north), 0)
        inner, outer = range(length, length + 2), range(length + 3, length + 5)
        for along, across in (range(-3, 0), inner), (range(1, north), inner):
            self._add_row(self._bedrooms(), along, across, 0, turned=True)
        self._add_row(self._bedrooms(), range(-3, north), outer, 0, turned=True)

    def _add_storeys(self, floors: int) -> None:
        length = self.rng.pick(range(7, 12) if floors == 2 else range(6, 9))
        depth = self.rng.pick([2, 3]) if floors == 2 else 2
        two_staircases = length >= 9 and self.rng.random() < 0.7
        beside_stairs = range(2, length - 2 if two_staircases else length)
        self._add_living_rooms(length, beside_stairs, depth)
        for floor in range(1, floors):
            for x in [0, length - 2] if two_staircases else [0]:
                steps = [(x + dx, y, floor - 1) for dx, y in [(0, 1), (0, 2), (1, 2), (1, 1)]]
                self.staircases.append([(x, 0, floor - 1), *steps, (x + 1, 0, floor)])
            if floor == 2:
                length -= self.rng.pick([0, 1, 2])
                beside_stairs = range(2, length)
            self._add("hallway", range(length), range(1), floor)
            end_room = self.rng.pick(["bedroom", "bedroom", "lounge", "office", "balcony"])
            self._add(end_room, range(-2, 0), range(-1, 2), floor)
            self._add_row(self._bedrooms(), range(length), range(-depth, 0), floor)
            self._add_row(self._bedrooms(), beside_stairs, range(1, 3), floor)

    def _add_living_rooms(self, length: int, front: range, depth: int) -> None:
        pick, spare = self.rng.pick, iter(self.rng.shuffled(SPARE))
        self._add("hallway", range(length), range(1), 0)
        self._add("living room", range(-pick([2, 3, 3]), 0), range(-pick([1, 2]), pick([2, 3])), 0)
        back = iter([*self.rng.shuffled(["dining room", "kitchen"]), next(spare), "garage"])
        self._add_row(back, range(length), range(-depth, 0), 0)
        self._add_row(iter(["entryway", *spare]), front, range(1, pick([3, depth + 1])), 0)

    def _bedrooms(self) -> Iterator[str]:
        for suite in count():
            yield "bedroom"
            yield self.rng.pick(["bathroom", "closet", "office"]) if suite % 2 else "bathroom"

    def _add_row(
        self, kinds: Iterator[str], along: range, across: range, floor: int, turned: bool = False
    ) -> None:
        """Fill one side of a hallway, which runs along x, or along y if `turned`."""
        while along:
            kind = next(kinds, "utility room")
            if len(along) == 1 and kind not in WIDTHS:
                kind = "closet"
            width = self.rng.pick(WIDTHS.get(kind, [2, 3, 3]))
            span, along = along[:width], along[width:]
            # Narrow rooms stay shallow, or they would be corridors.
            depth = across if len(span) > 1 else across[-2:] if across.start < 0 else across[:2]
            self._add(kind, *((depth, span) if turned else (span, depth)), floor)

    def _add(self, kind: str, xs: range, ys: range, floor: int) -> None:
        room = Room(kind, (xs[0], ys[0], floor))
        self.rooms.update(dict.fromkeys(product(xs, ys, [floor]), room))

    def _add_doors(self) -> None:
        walls = defaultdict(list)
        for (x, y, floor), room in self.rooms.items():
            for beyond in (x + 1, y, floor), (x, y + 1, floor):
                if self.rooms.get(beyond, room) != room:
                    walls[room, self.rooms[beyond]].append(((x, y, floor), beyond))
        for (a, b), wall in walls.items():
            kinds = {a.kind, b.kind}
            if kinds <= OPEN_PLAN and self.rng.random() < 0.55:
                self.doors.update(wall)
            elif self.rng.random() < _door_probability(kinds):
                self.doors.add(self.rng.pick(wall))


def _door_probability(kinds: set[str]) -> float:
    if "hallway" in kinds or kinds <= OPEN_PLAN:
        return 1.0
    if kinds in ({"bedroom", "bathroom"}, {"bedroom", "closet"}, {"bedroom", "balcony"}):
        return 0.6
    return 0.0 if kinds & PRIVATE else 0.5


def is_demo(name: str) -> bool:
    """Whether the name is one of demo-0 to demo-999999."""
    return re.fullmatch(r"demo-(0|[1-9][0-9]{0,5})", name) is not None


def house(name: str) -> Scan:
    """Return the demo house of that name, with a viewpoint in each cell of its floor plan."""
    plan = floor_plan(name)
    rooms = {cell: room.kind for cell, room in plan.rooms.items()}
    levels = {cell: cell[2] * STOREY_MM for cell in rooms}
    for staircase in plan.staircases:
        for step, cell in enumerate(staircase[1:-1], start=1):
            rooms[cell] = "stairs"
            levels[cell] = cell[2] * STOREY_MM + STOREY_MM * step // (len(staircase) - 1)
    points = {cell: _camera(cell, level, plan.rng) for cell, level in levels.items()}
    links = [*_level_links(plan, points)]
    links += [link for staircase in plan.staircases for link in pairwise(staircase)]
    node_of = {cell: node for node, cell in enumerate(points)}
    scan = Scan(
        name,
        [f"v{node:03}" for node in node_of.values()],
        [[mm / 1000 for mm in point] for point in points.values()],
        [(node_of[a], node_of[b]) for a, b in links],
        rooms=list(rooms.values()),
    )
    regions = {room: at for at, room in enumerate(dict.fromkeys(plan.rooms.values()))}
    scan.regions = [regions[plan.rooms[cell]] if cell in plan.rooms else -1 for cell in points]
    scan.find_sights = _furniture
    return scan


def floor_plan(name: str) -> Plan:
    """Return the plan behind a demo house. Cell (x, y) is centred on x and y times CELL_MM."""
    if not is_demo(name):
        raise PathgenError(f"{name} is not a demo house. Use a name from demo-0 to demo-999999.")
    number = int(name.removeprefix("demo-"))
    rng = SeededRandom(number)
    while True:
        plan = Plan(rng, FLOORS[number % len(FLOORS)])
        if len(plan.rooms) + sum(len(cells[1:-1]) for cells in plan.staircases) in VIEWPOINTS:
            return plan


def _camera(cell: Cell, level: int, rng: SeededRandom) -> Point:
    def near(centre: int, jitter: int) -> int:
        return rng.pick(range(centre - jitter, centre + jitter + 1))

    x, y = (near(index * CELL_MM, JITTER_MM) for index in cell[:2])
    return x, y, near(level + CAMERA_MM, CAMERA_JITTER_MM)


def _level_links(plan: Plan, points: dict[Cell, Point]) -> Iterator[tuple[Cell, Cell]]:
    for here in plan.rooms:
        x, y, floor = here
        east, north, far = (x + 1, y, floor), (x, y + 1, floor), (x + 1, y + 1, floor)
        sides = [(here, east), (here, north), (east, far), (north, far)]
        yield from (side for side in sides[:2] if plan.is_open(*side))
        # A diagonal passes the corner that four cells share, so no wall may end there.
        if all(plan.is_open(*side) for side in sides):
            for a, b in (here, far), (east, north):
                squares = ((p - q) ** 2 for p, q in zip(points[a], points[b], strict=True))
                if sum(squares) < REACH_MM**2:
                    yield a, b


def _furniture(scan: Scan) -> list[list[Sight]]:
    """Return what each node sees of the pieces in its room."""
    assert scan.rooms and scan.regions
    rng, rooms = SeededRandom(key_of(scan.name)), defaultdict(list)
    for node, region in enumerate(scan.regions):
        rooms[region].append(node)
    sights: list[list[Sight]] = [[] for _ in scan.viewpoints]
    for nodes in rooms.values():
        names = FURNITURE.get(scan.rooms[nodes[0]], [])
        for name, beside in zip(names, rng.shuffled(nodes), strict=False):
            spot = scan.positions[beside, :2] + rng.pick(CORNERS)
            for node, (dx, dy) in zip(nodes, spot - scan.positions[nodes, :2], strict=True):
                if (metres := math.hypot(dx, dy)) <= FURNITURE_SEEN_METRES:
                    sights[node].append(Sight(name, math.degrees(math.atan2(dx, dy)), metres))
    return sights
