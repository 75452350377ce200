"""A table whose header names its columns: x and y, and perhaps z, a time and an orientation."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from pathgen.datasets.logs import (
    LogFormat,
    Poses,
    distinct_cells,
    empty_columns,
    in_seconds,
    read_columns,
)
from pathgen.errors import PathgenError, warn
from pathgen.routes.frames import frame_of_ros_name
from pathgen.tables import BLANKS, Table, cells_of, first_lines, possible_tables
from pathgen.world.graph_files import METRES_IN

# A header is read in lower case, with _ between its words. A unit may follow.
_NAMES = {
    **{
        axis: rf"(t|p|pos|p_[a-z]{{2}}_[a-z]|(\w+_)?(position|translation))?_?{axis}"
        for axis in "xyz"
    },
    **{
        f"q{axis}": rf"(q|quat|q_[a-z]{{2}}|(\w+_)?(orientation|rotation))_?{axis}"
        for axis in "xyzw"
    },
    "time": r"time_?stamp|t|time|(\w+_header_)?stamp|secs?|seconds|date_?time",
    "yaw": r"(\w+_orientation_)?yaw|theta",
}
_NED_NAMES = {
    axis: rf"({axis}_|pos_|position_)?{name}"
    for axis, name in zip("xyz", ("north", "east", "down"), strict=True)
}
# A column that says whose pose a row has. A bare frame_id may count pictures.
_BODY = r"\w*(child|header)_frame_id|(robot|vehicle|agent|drone|uav)(_?(name|id))?"
_PX4_TOPIC = r"vehicle_(local_position|(visual_)?odometry)"
_UNITS = {
    **dict.fromkeys("xyz", METRES_IN | dict.fromkeys(["meters", "metres"], 1.0)),
    "time": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    "yaw": {"rad": 1.0, "radians": 1.0, "deg": np.pi / 180, "degrees": np.pi / 180},
}
_SIGNS = str.maketrans({"°": " deg", "º": " deg", "\N{MICRO SIGN}": "u", "μ": "u"})
_QUATERNION = "qx", "qy", "qz", "qw"
Columns = dict[str, list[tuple[int, float | None]]]


def read(path: Path, topic: str | None, tick: float | None = None) -> Poses:
    """`tick` is the seconds in the unit of time, if the format fixes it."""
    table = pose_table(path)
    assert table
    table, found = _with_units_row(table, columns_of(table))
    clocks = found.pop("time", [])
    found = _without_empty(table, found)
    for key, columns in found.items():
        # PlotJuggler gives a yaw in two units, beside the quaternion that it comes from.
        if len(columns) > 1 and not (key == "yaw" and found.keys() >= {*_QUATERNION}):
            names = ", ".join(f"{table.header[at]} (column {at + 1})" for at, _ in columns)
            raise PathgenError(
                f"{path} has {len(columns)} columns for {key}: {names}. Keep that name for the "
                "pose's column, and rename the others."
            )
    _refuse_several_bodies(table)
    x_name = words_of(table.header[found["x"][0][0]])
    is_px4 = _is_px4(table, x_name)
    if is_px4 and "heading" in table.header:
        found.setdefault("yaw", [(table.header.index("heading"), None)])
    unused = ("yaw",) if found.keys() >= {*_QUATERNION} else _QUATERNION
    has_list = {"orientation", "rotation", "quaternion", "q[0]"} & {*table.header}  # In any order.
    if unused == _QUATERNION and "yaw" not in found and (has_list or found.keys() & {*_QUATERNION}):
        warn(f"{path}: its orientations are not used, since they need all of qx, qy, qz and qw.")
    used = {key: columns[0] for key, columns in found.items() if key not in unused}
    is_sparse = "__time" in table.header  # PlotJuggler has a row for each message of any topic.
    numbers, place = read_columns(
        table, [at for at, _ in used.values()], [at for at, _ in clocks], is_sparse=is_sparse
    )
    values = {key: numbers[:, at] * (used[key][1] or 1) for at, key in enumerate(used)}
    poses = Poses(np.column_stack([values[axis] for axis in "xyz" if axis in values]), place)
    poses.yaws = values.get("yaw")
    if is_px4 or "north" in x_name.split("_")[-2:]:
        poses.frame = "ned"
    if "qw" in values:
        poses.quaternions = np.column_stack([values[key] for key in _QUATERNION])
    for (at, unit), times in zip(clocks, numbers.T[len(used) :], strict=True):
        if not len(times) or not np.isnan(times).all():
            tick = 1e-9 if table.header[at] == "%time" else tick  # That is rostopic's.
            tick = 1e-6 if is_px4 and table.header[at] == "timestamp" else tick
            poses.times = times * unit if unit else in_seconds(times, tick)
            break
        warn(f"{table.path}: {table.header[at]} is not used. Give it numbers or ISO dates.")
    for at, heading in enumerate(table.header):
        if re.fullmatch(r"(\w+_header_)?frame_id", words_of(heading)):
            frames = (cells[at] for _, cells in table.rows() if any(cells[at : at + 1]))
            poses.frame = frame_of_ros_name(next(frames, "")) or poses.frame
    return poses


def _with_units_row(table: Table, found: Columns) -> tuple[Table, Columns]:
    """Take the line under the header for the columns' units, if it holds those and no pose."""
    below = first_lines(table.path)[table.skipped :] if table.separator else []
    cells = cells_of(below[0].lstrip("#% "), table.separator) if below else []
    words = defaultdict(str, enumerate(map(words_of, cells)))
    x, y = (words[found[axis][0][0]] for axis in "xy")
    measured = [(key, *column) for key in _UNITS for column in found.get(key, ())]
    if not (x in _UNITS["x"] or (x == y and x.isalpha())) or any(
        re.search(r"\d|^nan$", words[at]) for _, at, _ in measured
    ):
        return table, found
    where = f"{table.path}, line {table.skipped + 1} is a row of units"
    if table.separator == BLANKS and len(cells) != len(table.header):
        raise PathgenError(f"{where}, but not one for each column. Write - for a column with none.")
    with_units: Columns = {key: [] for key, _, _ in measured}
    for key, at, named in measured:
        unit = _UNITS[key].get(words[at]) if words[at] else named
        if words[at] and (unit is None or named not in (None, unit)):
            remedy = "the header's unit" if named else f"one of {', '.join(_UNITS[key])}"
            raise PathgenError(
                f"{where}, with {cells[at]!r} for {table.header[at]}. Give {remedy}."
            )
        with_units[key].append((at, unit))
    return replace(table, skipped=table.skipped + 1), found | with_units


def _without_empty(table: Table, found: Columns) -> Columns:
    places = [at for columns in found.values() for at, _ in columns]
    if not (empty := empty_columns(table, places)):
        return found
    kept = {key: [it for it in columns if it[0] not in empty] for key, columns in found.items()}
    problem = f"{table.path} has no value under {', '.join(table.header[at] for at in empty)}"
    if not (kept["x"] and kept["y"]):
        raise PathgenError(f"{problem}. Give two or more rows with x and y.")
    warn(f"{problem}, so that is not used.")
    return {key: columns for key, columns in kept.items() if columns}


def _is_px4(table: Table, x_name: str) -> bool:
    """PX4's topic shows in its flags, in PlotJuggler's names, or in the name that ulog2csv gave."""
    return (
        {"xy_valid", "z_valid"} <= {*table.header}
        or bool(re.search(_PX4_TOPIC, x_name))
        or bool(re.search(rf"_{_PX4_TOPIC}\w*_\d+\.csv", table.path.name))
    )


def _refuse_several_bodies(table: Table) -> None:
    for at, heading in reversed([*enumerate(table.header)]):  # A child follows its parent.
        if re.fullmatch(_BODY, words_of(heading)) and len(names := distinct_cells(table, at)) > 1:
            raise PathgenError(
                f"{table.path} mixes {', '.join(names[:5])} in {heading}. Keep the rows of one."
            )


def pose_table(path: Path) -> Table | None:
    return next((it for it in possible_tables(path) if {"x", "y"} <= columns_of(it).keys()), None)


def words_of(heading: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", heading.lower().translate(_SIGNS)))


def columns_of(table: Table) -> Columns:
    """Return the columns that hold each key of _NAMES: their indices, and any units in ours."""
    columns = _columns_named(table, _NAMES)
    if "x" not in columns and len(ned := _columns_named(table, _NED_NAMES)) == 3:
        return columns | ned
    return columns


def _columns_named(table: Table, names: dict[str, str]) -> Columns:
    columns = defaultdict(list)
    for index, heading in enumerate(table.header):
        name = words_of(heading)
        for key, pattern in names.items():
            units = {"": None, **_UNITS.get(key, {})}
            match = re.fullmatch(f"(?:{pattern})(?:_(?P<unit>[a-z]+))?", name)
            if match and (unit := match["unit"] or "") in units:
                columns[key].append((index, units[unit]))
    return columns


FORMAT = LogFormat((".csv", ".tsv", ".txt"), read, fits=lambda path: pose_table(path) is not None)
