"""A table whose header names its columns: x and y, and perhaps z, a time and an orientation."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathgen.datasets.logs.shared.log import LogFormat, Poses
from pathgen.datasets.logs.shared.table import head_of, read_table
from pathgen.errors import PathgenError
from pathgen.world.plausibility import METRES_IN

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


class _Header(NamedTuple):
    """`columns` has the index of each that is known, and what turns it into our unit."""

    line: int
    separator: str | None
    columns: dict[str, list[tuple[int, float]]]


def _header(lines: list[str]) -> _Header | None:
    for number, line in enumerate(lines, start=1):
        separator = next((mark for mark in ";\t,|" if mark in line), None)
        columns: dict[str, list[tuple[int, float]]] = {}
        for at, cell in enumerate(line.lstrip("#% ").split(separator)):
            name = "_".join(re.findall("[a-z0-9]+", cell.lower()))
            for key, pattern in _NAMES.items():
                found, units = (
                    re.fullmatch(f"(?:{pattern})(?:_(?P<unit>[a-z]+))?", name),
                    _UNITS.get(key, {}),
                )
                if found and (not found["unit"] or found["unit"] in units):
                    columns.setdefault(key, []).append((at, units.get(found["unit"], 1.0)))
        if {"x", "y"} <= columns.keys():
            return _Header(number, separator, columns)
    return None


def read(path: Path, topic: str | None) -> Poses:
    header = _header(head_of(path))
    assert header
    for key, found in header.columns.items():
        if len(found) > 1 and key != "time":
            raise PathgenError(f"{path}, line {header.line} has two columns for {key}. Remove one.")
    places, units = zip(*(found[0] for found in header.columns.values()), strict=True)
    # Where commas do not part the cells, they can only be decimal marks.
    tidy = str if header.separator == "," else lambda line: line.replace(",", ".")
    table, place = read_table(path, header.line, header.separator, places, tidy)
    columns = dict(zip(header.columns, (table.reshape(-1, len(units)) * units).T, strict=True))
    positions = np.column_stack([columns[axis] for axis in "xyz" if axis in columns])
    log = Poses(positions, place, times=columns.get("time"), yaws=columns.get("yaw"))
    if columns.keys() >= {*_QUATERNION}:
        log.quaternions, log.yaws = np.column_stack([columns[key] for key in _QUATERNION]), None
    return log


FORMAT = LogFormat((".csv", ".tsv", ".txt"), read, fits=lambda lines: bool(_header(lines)))
