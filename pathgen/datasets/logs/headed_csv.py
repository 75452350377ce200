"""A table whose header names its columns: x and y, and perhaps z, a time and an orientation."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from pathgen.datasets.logs import LogFormat, Poses, read_columns
from pathgen.errors import PathgenError
from pathgen.tables import BLANKS, Table, possible_tables
from pathgen.world.graph_files import METRES_IN

# A header is read in lower case, with _ between its words. A unit may follow.
_NAMES = {
    **{axis: rf"(t|p|pos|(\w+_)?position|translation)?_?{axis}" for axis in "xyz"},
    **{f"q{axis}": rf"(q|quat|(\w+_)?orientation|rotation)_?{axis}" for axis in "xyzw"},
    "time": "t|time|timestamp|stamp|secs?|seconds",
    "yaw": "yaw|theta",
}
_UNITS = {
    **dict.fromkeys("xyz", METRES_IN | dict.fromkeys(["meters", "metres"], 1.0)),
    "time": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    "yaw": {"rad": 1.0, "radians": 1.0, "deg": np.pi / 180, "degrees": np.pi / 180},
}
_QUATERNION = "qx", "qy", "qz", "qw"


def read(path: Path, topic: str | None) -> Poses:
    table = _table(path)
    assert table
    found = _columns(table)
    for key, columns in found.items():
        if len(columns) > 1 and key != "time":
            raise PathgenError(
                f"{path}, line {table.skipped} has two columns for {key}. Remove one."
            )
    indices, units = zip(*(columns[0] for columns in found.values()), strict=True)
    numbers, place = read_columns(table, indices)
    values = dict(zip(found, (numbers.reshape(-1, len(units)) * units).T, strict=True))
    positions = np.column_stack([values[axis] for axis in "xyz" if axis in values])
    if values.keys() >= {*_QUATERNION}:
        quaternions = np.column_stack([values[key] for key in _QUATERNION])
        return Poses(positions, place, values.get("time"), quaternions=quaternions)
    return Poses(positions, place, values.get("time"), yaws=values.get("yaw"))


def _table(path: Path) -> Table | None:
    return next((it for it in possible_tables(path) if {"x", "y"} <= _columns(it).keys()), None)


def _columns(table: Table) -> dict[str, list[tuple[int, float]]]:
    """Return the columns that hold each key of _NAMES: their indices, and their units in ours."""
    header = table.header
    if table.separator == BLANKS and not header[0].strip("#%"):  # It is written as a comment.
        header = header[1:]
    columns = defaultdict(list)
    for index, heading in enumerate(header):
        name = "_".join(re.findall("[a-z0-9]+", heading.lower()))
        for key, pattern in _NAMES.items():
            units = {"": 1.0, **_UNITS.get(key, {})}
            match = re.fullmatch(f"(?:{pattern})(?:_(?P<unit>[a-z]+))?", name)
            if match and (unit := match["unit"] or "") in units:
                columns[key].append((index, units[unit]))
    return columns


FORMAT = LogFormat((".csv", ".tsv", ".txt"), read, fits=lambda path: _table(path) is not None)
