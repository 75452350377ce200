"""An occupancy map, and the rooms and things that a user has named on it.

A ROS map's YAML and image are read as Nav2's map_server reads them.
"""

import cmath
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from pathgen.errors import PathgenError, require
from pathgen.files import read_text
from pathgen.overwrites import protect
from pathgen.world.geometry import Bools, Floats, Ints
from pathgen.world.labels import SEEN_WITHIN_METRES, Landmark, Sight

MAP_ENDINGS = ".yaml", ".yml"
MAX_PIXELS, MAX_YAML_BYTES = 25_000_000, 100_000
# ROS saves unknown space as this grey, though its default `free_thresh` may read that back as free.
UNKNOWN_GREY = 205
MODES = "trinary", "scale", "raw"
FULL = 100  # The value of an occupied cell in ROS's grid. That of a free one is 0.
NO_YAW_RADIANS = 1e-5

MAX_LANDMARKS, MAX_NAME = 2000, 60
# A room ends at its doors, which are narrower than this, and at most this far from its point.
DOOR_METRES, ROOM_METRES = 1.2, 6.0
# A thing may itself be an obstacle, so the last of the way to it may be blocked.
THICK_METRES = 0.6
UNNAMED = "(unnamed)"

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Description(msgspec.Struct):
    image: str
    resolution: Annotated[float, msgspec.Meta(ge=0.001, le=10)]
    origin: tuple[float, float, float]
    occupied_thresh: Share
    free_thresh: Share
    negate: bool = False
    mode: str = "trinary"


@dataclass(eq=False)
class OccupancyMap:
    """Its arrays are by row and column, from the bottom left. A cell that is neither `free` nor
    `occupied` is unknown. Places are complex numbers, x + iy."""

    name: str
    free: Bools
    occupied: Bools
    resolution: float
    origin: complex

    @property
    def cell(self) -> complex:
        """The step in the world from one column to the next."""
        return complex(self.resolution)

    def places_of(self, rows: Any, columns: Any) -> Any:
        return self.origin + self.cell * (columns + 0.5 + 1j * (rows + 0.5))

    def cells_of(self, places: Any) -> tuple[Ints, Ints]:
        """A place beyond the map gets the nearest cell of its edge."""
        cells, (height, width) = (np.asarray(places) - self.origin) / self.cell, self.free.shape
        rows = np.floor(cells.imag).clip(0, height - 1)
        columns = np.floor(cells.real).clip(0, width - 1)
        return rows.astype(np.intp), columns.astype(np.intp)

    def holds(self, place: complex) -> bool:
        cell, (height, width) = (place - self.origin) / self.cell, self.free.shape
        return 0 <= cell.real <= width and 0 <= cell.imag <= height

    @cached_property
    def clearance(self) -> Floats:
        """The metres from the middle of each cell to the nearest that is not free."""
        from scipy.ndimage import distance_transform_edt

        cells = distance_transform_edt(np.pad(self.free, 1))[1:-1, 1:-1]
        return ((cells - 0.5) * self.resolution).astype(np.float32)


def read_map(path: Path, *masks: Path) -> OccupancyMap:
    """Return the map at `path`, less what a mask, such as Nav2's keepout, does not leave free."""
    occupancy = _read_one(path)
    for mask_path in masks:
        mask = _read_one(mask_path)
        if not _under(occupancy, mask, np.ones_like(mask.free)).any():
            raise PathgenError(f"{mask_path} lies wholly off {path}. Check its `origin`.")
        occupancy.free &= ~_under(occupancy, mask, ~mask.free)
        occupancy.occupied |= _under(occupancy, mask, mask.occupied)
        if not occupancy.free.any():
            raise PathgenError(f"{mask_path} leaves nothing of {path} free. Check its `negate`.")
    return occupancy


def _under(occupancy: OccupancyMap, mask: OccupancyMap, marked: Bools) -> Bools:
    """Return the cells of the map that any `marked` cell of the mask overlaps."""
    offset = occupancy.origin - mask.origin
    for axis, start in enumerate((offset.imag, offset.real)):
        metres = start + np.arange(occupancy.free.shape[axis] + 1) * occupancy.resolution
        edges = (metres / mask.resolution).round(3).clip(0, marked.shape[axis])
        first, end = np.floor(edges[:-1]).astype(int), np.ceil(edges[1:]).astype(int)
        before = np.insert(marked.cumsum(axis, dtype=np.int32), 0, 0, axis)
        marked = before.take(end, axis) > before.take(first, axis)
    return marked


def _read_one(path: Path) -> OccupancyMap:
    known = _read_description(path)
    grey, is_opaque = _read_image(path.parent / known.image, path)
    # Each of these has an entry for every grey.
    occupancy, is_free, is_occupied = _meaning_of_greys(known)
    if known.mode == "raw":
        is_opaque = grey <= FULL
    free = is_opaque & is_free[grey]
    if not free.any():
        raise PathgenError(
            f"{path} has no free space. Check its `negate`, its `mode` and its `free_thresh`."
        )
    # A wall that the laser seldom hit is darker than unknown space, though under the threshold.
    if len(doubtful := grey[is_opaque & ~(is_free | is_occupied)[grey]]):
        is_occupied |= ~is_free & (occupancy > np.median(occupancy[doubtful]) + 0.02)
    occupied, origin = is_opaque & is_occupied[grey], complex(*known.origin[:2])
    return OccupancyMap(path.stem, free[::-1], occupied[::-1], known.resolution, origin)


def _meaning_of_greys(known: _Description) -> tuple[Floats, Bools, Bools]:
    """Return each grey's occupancy from 0 to 1, whether it is free, and whether it is occupied."""
    greys = np.arange(256, dtype=np.float32)  # Nav2's precision decides a grey on a threshold.
    if known.mode == "raw":
        return greys / FULL, greys == 0, greys == FULL
    occupancy = greys / 255 if known.negate else 1 - greys / 255
    low, high = known.free_thresh, known.occupied_thresh
    is_free, is_occupied = occupancy <= low, occupancy >= high
    if known.mode == "scale" and low < high:
        values = (occupancy - low) / (high - low) * FULL  # Nav2 rounds them.
        is_free, is_occupied = values < 0.5, values >= FULL - 0.5
    if not known.negate:
        is_free[UNKNOWN_GREY] = False
    return occupancy, is_free, is_occupied & ~is_free


def _read_description(path: Path) -> _Description:
    require("yaml", "maps")
    import yaml

    protect(path)
    if path.is_file() and path.stat().st_size > MAX_YAML_BYTES:
        raise PathgenError(f"{path} is over {MAX_YAML_BYTES:,} bytes, so it is no ROS map's YAML.")
    try:
        known = msgspec.convert(yaml.safe_load(text := read_text(path)), _Description, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        problem = " ".join(str(error).split())
        raise PathgenError(f"{path} is no ROS map: {problem}. Correct that field.") from None
    keys = Counter(key.value for key, _ in yaml.compose(text, yaml.SafeLoader).value)
    if repeated := [key for key, count in keys.items() if count > 1]:
        raise PathgenError(f"{path} gives `{repeated[0]}` twice. Remove one.")
    if not np.isfinite(known.origin).all():
        raise PathgenError(f"{path}: its `origin` is not finite. Correct it.")
    if abs(yaw := known.origin[2]) > NO_YAW_RADIANS:
        raise PathgenError(
            f"{path}: its `origin` has a yaw of {yaw:g}. RViz turns a map by that and Nav2's "
            "costmaps do not, so routes could lie in the walls. Set it to 0, and turn the image "
            "itself if the map should be turned."
        )
    known.mode = known.mode.lower()
    if known.mode not in MODES:
        raise PathgenError(f"{path}: its `mode` is {known.mode!r}. Give {', '.join(MODES)}.")
    return known


def _read_image(path: Path, description: Path) -> tuple[Ints, Bools]:
    """Return each pixel's luma from 0 to 255, and whether it is opaque."""
    require("PIL", "maps")
    from PIL import Image

    too_large = PathgenError(
        f"{path} is over the limit of {MAX_PIXELS:,} pixels. Crop it, or save it more coarsely."
    )
    protect(path)
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.mode.startswith("I"):  # It has 16 bits.
                grey = np.rint(np.asarray(image) / 257).astype(np.uint8)
                return grey, np.ones(grey.shape, bool)
            pixels = np.asarray(image.convert("RGBA").convert("LA"))
    except Image.DecompressionBombError:
        raise too_large from None
    except PathgenError:
        raise
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or error
        raise PathgenError(
            f"Cannot read {path}, the `image` of {description}: {problem}. Put the image there, or "
            "give its path from the YAML's folder."
        ) from None
    return pixels[..., 0], pixels[..., 1] == 255


class NamedPlaces:
    """The rooms and things that a user has named on a map, and which of them are at a place.

    A style may have other words for a name, or find it hard to say. So each gets a *label* that
    means nothing to any style, and `names` has the words that take its place in a text.
    """

    def __init__(self, occupancy: OccupancyMap, landmarks: Sequence[Landmark]) -> None:
        if len(landmarks) > MAX_LANDMARKS:
            raise PathgenError(
                f"{landmarks[MAX_LANDMARKS].where} is past the limit of {MAX_LANDMARKS:,} names."
            )
        for name, place, is_room, where in landmarks:
            if not occupancy.holds(place):
                raise PathgenError(f"{where}: {name} is off the map. Give x and y in its metres.")
            if is_room and not occupancy.free[occupancy.cells_of(place)]:
                raise PathgenError(
                    f"{where}: {name} is in a wall or in unknown space. Move its point."
                )
            if len(name) > MAX_NAME or re.search(r"(?i)\b(left|right)\b", name):
                raise PathgenError(
                    f'{where}: "{name[:MAX_NAME]}" reads as a direction, or has over {MAX_NAME} '
                    "characters. Rename it."
                )
        self.map, self.landmarks = occupancy, landmarks
        distinct = sorted({mark.name.lower() for mark in landmarks})
        self._label = {name: f"qz{_in_letters(at)}" for at, name in enumerate(distinct)}
        self.names = {self._label_of(mark): mark.name for mark in landmarks}
        self._rooms = [mark for mark in landmarks if mark.is_room]
        self._things = [mark for mark in landmarks if not mark.is_room]
        self.every_room = [UNNAMED, *map(self._label_of, self._rooms)]
        self.every_thing = list(map(self._label_of, self._things))

    def _label_of(self, landmark: Landmark) -> str:
        return self._label[landmark.name.lower()]

    @cached_property
    def _areas(self) -> Ints:
        """Number the open areas, which doors part. Every other cell takes the nearest one's."""
        from scipy.ndimage import distance_transform_edt, label

        cores, _ = label(self.map.clearance > DOOR_METRES / 2)
        metres, nearest = distance_transform_edt(
            cores == 0, self.map.resolution, return_indices=True
        )
        # What is further off lies behind a wall, or in a passage too narrow to be an area.
        return np.where(metres <= 0.75 * DOOR_METRES, cores[tuple(nearest)], 0)

    def rooms_at(self, places: np.ndarray) -> list[str]:
        if not self._rooms:
            return [""] * len(places)
        points = np.array([room.place for room in self._rooms])
        areas = self._areas[self.map.cells_of(points)]
        metres = np.abs(places[:, None] - points)
        metres[self._areas[self.map.cells_of(places)][:, None] != areas] = np.inf
        # A narrow place has no area, and so no doors by which to know where it ends.
        metres[metres > np.where(areas, ROOM_METRES, DOOR_METRES)] = np.inf
        nearest = np.array(list(map(self._label_of, self._rooms)))[metres.argmin(axis=1)]
        return np.where(np.isfinite(metres.min(axis=1)), nearest, UNNAMED).tolist()

    def sights_at(self, places: np.ndarray) -> list[list[Sight]]:
        sights: list[list[Sight]] = [[] for _ in places]
        for thing in self._things:
            for at in np.flatnonzero(np.abs(places - thing.place) <= SEEN_WITHIN_METRES).tolist():
                metres, angle = cmath.polar(thing.place - places[at])
                along = np.arange(0, metres - THICK_METRES, self.map.resolution / 2)
                line_of_sight = self.map.cells_of(places[at] + along * cmath.rect(1, angle))
                if not self.map.occupied[line_of_sight].any():
                    bearing = 90 - math.degrees(angle)
                    sights[at].append(Sight(self._label_of(thing), bearing, metres))
        return sights


def _in_letters(number: int) -> str:
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:04}")
