"""Rooms and objects from Matterport's SCAN.house files.

A line's first letter says what it lists: a Region, a Panorama, a Category or an Object.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from pathgen.errors import PathgenError
from pathgen.world.labels import (
    SEEN_WITHIN_METRES,
    UNKNOWN,
    LabelSource,
    ObjectLabel,
    RoomLabel,
    Sight,
    finite_numbers,
    room_of_letter,
    rows_of,
    scan_of_file,
)

Line = tuple[str, list[str]]  # Its place, for messages, and its fields.
_NONE = "-1"  # The index of no region, or of no category.
_PORTAL = "P", 15  # Its letter is a panorama's too, so its number of fields tells them apart.
# Of Matterport's 40 classes, those that are the building itself or have no name.
_NO_OBJECTS = {
    *("void", "wall", "floor", "ceiling", "door", "stairs", "beam", "lighting"),
    *("objects", "misc", "unlabeled"),
}


def _rooms(file: Path) -> Iterator[RoomLabel]:
    lines = _lines(file, {"R": 6, "P": 4})
    kinds = {_NONE: UNKNOWN} | {row[1]: room_of_letter(row[5], where) for where, row in lines["R"]}
    for where, row in lines["P"]:
        viewpoint, region = row[1], row[3]
        if region not in kinds:
            raise PathgenError(f"{where}: there is no region {region}. Copy the file again.")
        yield scan_of_file(file), viewpoint, kinds[region]


def _objects(file: Path) -> Iterator[ObjectLabel]:
    """An object is seen from the near viewpoints of its region, where no wall is between."""
    lines = _lines(file, {"P": 8, "C": 6, "O": 7})
    names = {_NONE: ""}
    for _, row in lines["C"]:
        category, name, coarse_class = row[1], row[3], row[5]
        names[category] = "" if coarse_class in _NO_OBJECTS else name.replace("#", " ")
    by_region: dict[str, list[tuple[str, list[float]]]] = defaultdict(list)
    for where, row in lines["P"]:
        viewpoint, region = row[1], row[3]
        by_region[region].append((viewpoint, finite_numbers(row[5:7], where)))
    by_region[_NONE].clear()
    for where, row in lines["O"]:
        region, category = row[2], row[3]
        if category not in names:
            raise PathgenError(f"{where}: there is no category {category}. Copy the file again.")
        x, y = finite_numbers(row[4:6], where)
        if not names[category]:
            continue
        for viewpoint, (from_x, from_y) in by_region[region]:
            dx, dy = x - from_x, y - from_y
            if (metres := math.hypot(dx, dy)) <= SEEN_WITHIN_METRES:
                sight = Sight(names[category], math.degrees(math.atan2(dx, dy)), metres)
                yield scan_of_file(file), viewpoint, sight


def _lines(file: Path, fields: Mapping[str, int]) -> dict[str, list[Line]]:
    """Return the lines that open with these letters, and have at least these fields."""
    found: dict[str, list[Line]] = {letter: [] for letter in fields}
    for where, row in rows_of(file):
        if row[0] in fields and (row[0], len(row)) != _PORTAL:
            if len(row) < fields[row[0]]:
                raise PathgenError(f"{where} is cut short. Copy the file again.")
            found[row[0]].append((where, row))
    if not found["P"]:
        raise PathgenError(f"{file} lists no panorama. Give one of Matterport's .house files.")
    return found


SOURCE = LabelSource(endings=(".house",), rooms=_rooms, objects=_objects)
