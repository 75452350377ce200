"""Pose logs. Each module here reads one format, and defines a `FORMAT`. This has what they share.

`datasets/log_file.py` checks what they read, and makes episodes of it.
"""

import math
import re
from array import array
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pathgen.errors import PathgenError, counted, warn
from pathgen.limits import MAX_POSES
from pathgen.tables import (
    BLANKS,
    NUMBER,
    Table,
    as_numpy,
    cells_of,
    first_lines,
    plain_number,
    texts,
)
from pathgen.world.geometry import Floats

Place = Callable[[int], str]  # Names the line or the message of a pose, by its index.
# Markdown's fence counts as one, and a spreadsheet's error does not.
_COMMENT = re.compile(r"(?m)^[ \t]*(#(?!N/A|[A-Z/0]+[!?]).*|```\w*[ \t]*$)")
_REMARK = re.compile(r"(?<=[\d.])[ \t]+#(?!N/A|[A-Z/0]+[!?])[^\d\n].*")


@dataclass
class Poses:
    """A log as it is stored, in its `frame`.

    Attributes:
        quaternions: Each orientation as x, y, z and w.
        yaws: Each orientation as radians about the frame's vertical axis.
        hertz: How many poses a second the format has, if it stores no times.
    """

    positions: Floats
    place: Place
    times: Floats | None = None
    quaternions: Floats | None = None
    yaws: Floats | None = None
    frame: str = "ros"
    flying: bool = False
    hertz: float | None = None


class LogFormat(NamedTuple):
    """A file with one of the `endings` is read by the first format that it `fits`.

    Attributes:
        read: Takes the file and the user's `topic`, which is None unless the format `has_topics`.
        fits: Looks at the file's first lines. It is needed only where formats share an ending.
    """

    endings: tuple[str, ...]
    read: Callable[[Path, str | None], Poses]
    fits: Callable[[Path], bool] | None = None
    has_topics: bool = False


def in_seconds(times: Floats, tick: float | None = None) -> Floats:
    """Return times of no stated unit as seconds, by their size or else their format's `tick`."""
    steps = np.diff(times[:1000])
    if not (steps > 0).any():
        return times * (tick or 1)
    step = np.median(steps[steps > 0])
    for per_second in 1, 1e3, 1e6, 1e9:
        # A date between 2001 and 2096, with poses that are under ten minutes apart.
        if 1e9 <= times[-1] / per_second < 4e9 and step / per_second < 600:
            return times / per_second
    if tick or len(times) < 20 or step < 1e4:  # Waypoints may be any time apart.
        return times * (tick or 1)
    return times / (1e9 if step >= 2e6 else 1e6)  # The clock started with the robot.


def bare_table(path: Path) -> Table:
    """Return the table that starts at the first line which is mostly numbers.

    In place of a header it has that line's cells, or none if there is no such line.
    """
    for skipped, line in enumerate(first_lines(path)):
        line = _REMARK.sub("", _COMMENT.sub("", line)).strip().rstrip(",;")
        # The wrong separator leaves the right one in its cells, which then are no numbers.
        for separator in ";", BLANKS, ",":
            cells = cells_of(line, separator)
            if sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > max(4, len(cells) / 2):
                return Table(path, separator, cells, skipped)
    return Table(path, BLANKS, [])


def read_bare_table(path: Path) -> tuple[Floats, Place]:
    """Read every column of a `bare_table`."""
    table = bare_table(path)
    if table.separator != BLANKS and ".csv" in path.name.lower():  # Its order could be any.
        raise PathgenError(
            f"{path} has {len(table.header)} numbers on a line, but no header names x and y. Add "
            "one, such as time,x,y,z,qx,qy,qz,qw."
        )
    return read_columns(table, range(len(table.header)), is_bare=True)


def read_columns(
    table: Table,
    columns: Sequence[int],
    clocks: Sequence[int] = (),
    is_bare: bool = False,
    is_sparse: bool = False,
) -> tuple[Floats, Place]:
    """Read the numbers in `columns`, and then in `clocks`, where a cell that is no time is a NaN.

    Args:
        is_sparse: Whether rows that have none of the `columns` belong to something else.
    """
    values, line_numbers = array("d"), array("q")  # They grow in place, with no second copy.
    long_rows: list[int] = []
    others: list[int] = []
    rows = last_number = 0
    for lines, block in table.blocks(partial(_without_comments, table, [*columns, *clocks])):
        if not (kept := _filled(block, columns)).all():
            unread = ~kept & _filled(block, range(block.num_columns))
            others += lines[unread].tolist() if is_sparse else []
            kept |= unread & (not is_sparse)
            lines, block = lines[kept], block.filter(kept)
        if not len(lines):
            continue
        if not rows:
            _check_header(table, block, [*columns, *clocks])
        # A cell too many may have pushed ours to the right, if a number follows them.
        for at in np.flatnonzero(_filled(block, range(len(table.header), block.num_columns))):
            if NUMBER.fullmatch(block[max(columns) + 1][at].as_py().strip()):
                long_rows.append(lines[at])
        if long_rows and (is_bare or 2 * len(long_rows) > rows + len(lines)):
            raise PathgenError(
                f"{table.path}, line {long_rows[0]}: it has more than the {len(table.header)} "
                "cells of the first line. Name every column, even one of row names, or remove it."
            )
        numbers = [_numbers(table, lines, block[at], at in clocks) for at in (*columns, *clocks)]
        if table.separator == BLANKS:
            last_number = _check_unshifted(table, lines, block, last_number)
        values.frombytes(np.column_stack(numbers).tobytes())
        line_numbers.frombytes(lines.astype(np.int64).tobytes())
        if (rows := rows + len(lines)) > MAX_POSES:
            break
    for found, report in (
        (long_rows, "more cells than the header, and the last are not used"),
        (others, "no pose"),
    ):
        if found:
            warn(f"{table.path}: {counted(len(found), 'row')}, from line {found[0]} on: {report}.")
    poses = np.frombuffer(values).reshape(rows, len(columns) + len(clocks))
    return poses, lambda index: table.place(line_numbers[index])


def _check_header(table: Table, block: Any, columns: Sequence[int]) -> None:
    """Refuse a header such as `x (m) y (m)`, whose words are not each above their column."""
    is_loose = table.separator == BLANKS or table.header[0] == "#"
    is_longer = block[len(table.header) - 1].null_count == len(block)
    if is_loose and is_longer and max(columns) >= len(columns):
        raise PathgenError(
            f"{table.path}, line {table.skipped} has more names than its rows have cells. Give "
            "each column one name, with no blank in it."
        )


def _check_unshifted(table: Table, lines: np.ndarray, block: Any, last_number: int) -> int:
    """Blanks hold no empty cell's place, so a short row must still reach the last number.

    Return the last column that is known to hold numbers, which so far was `last_number`.
    """
    named = range(len(table.header))
    if not any(block[at].null_count for at in named) and last_number == named[-1]:
        return last_number
    widths = np.sum([_filled(block, [at]) for at in named], axis=0)
    for at in named[last_number : widths.max()]:
        cell = block[at][int(widths.argmax())].as_py() or ""
        if cell.startswith("#"):  # A remark follows.
            break
        last_number = at if NUMBER.fullmatch(cell) else last_number
    for row in np.flatnonzero(widths < max(widths.max(), last_number + 1)):
        if not NUMBER.fullmatch(block[last_number][int(row)].as_py() or ""):
            raise PathgenError(
                f"{table.path}, line {lines[row]} lacks a cell, and blanks do not show which. "
                "Fill it, with nan if the pose does not need it, or remove the line."
            )
    return last_number


def empty_columns(table: Table, columns: Sequence[int]) -> list[int]:
    """Return those of the `columns` whose cells are all there, and all empty."""
    empty = list(columns)
    for _, block in table.blocks(_uncommented):
        if not (empty := [at for at in empty if not _filled(block, [at]).any()]):
            break
        if table.separator:  # A short row does not show which cell it lacks.
            rows = block.filter(_filled(block, range(block.num_columns)))
            empty = [at for at in empty if not rows[at].null_count]
    return empty


def distinct_cells(table: Table, at: int) -> list[str]:
    cells = (texts(block[at]).unique().to_pylist() for _, block in table.blocks(_uncommented))
    return sorted({cell for part in cells for cell in part if cell})


def _uncommented(text: str, first: int) -> str:
    return _COMMENT.sub("", text)


def _without_comments(table: Table, columns: Sequence[int], text: str, first: int) -> str:
    """Empty the comments. A line such as `#1 door,6,0` is a row, since its # is in a name."""
    hidden = []

    def emptied(comment: re.Match[str]) -> str:
        cells = cells_of(comment[0].lstrip("# \t"), table.separator)
        if len(cells) <= max(columns) or not any(NUMBER.fullmatch(cells[at]) for at in columns):
            return ""
        if 0 not in columns and (table.separator != BLANKS or comment[0].split()[0] != "#"):
            return comment[0]
        hidden.append(comment.start())
        return ""

    if "#" not in text and "`" not in text:
        return text
    cleaned = _COMMENT.sub(emptied, text)
    if hidden:
        line = first + text.count("\n", 0, hidden[0])
        warn(
            f"{table.path}: a # makes a comment of {counted(len(hidden), 'row')}, from line "
            f"{line} on. Remove it from any that is a pose."
        )
    return cleaned


def _filled(block: Any, columns: Sequence[int]) -> np.ndarray:
    """Return which rows have text in any of the `columns`."""
    import pyarrow.compute as pc

    filled = np.zeros(len(block), bool)
    for at in columns:
        if not filled.all():
            lengths = pc.binary_length(texts(block[at]))
            lengths = lengths.fill_null(0) if lengths.null_count else lengths
            filled |= as_numpy(lengths, np.int32) > 0
    return filled


def _numbers(table: Table, lines: np.ndarray, column: Any, is_clock: bool) -> Floats:
    import pyarrow as pa
    import pyarrow.compute as pc

    if not column.null_count:
        if column.type == pa.string():
            with suppress(pa.ArrowInvalid):
                return as_numpy(column.cast(pa.float64()), float)
        cells = texts(column)
        if table.separator != "," and not pc.any(pc.match_substring(cells, ".")).as_py():
            cells = pc.replace_substring(cells, ",", ".")
        with suppress(pa.ArrowInvalid):
            if not cells.null_count:
                return as_numpy(cells.cast(pa.float64()), float)
        for zone in (None, "UTC") if is_clock and not cells.null_count else ():
            with suppress(pa.ArrowInvalid):  # ISO dates, with or without their zone.
                return as_numpy(cells.cast(pa.timestamp("ns", zone)), np.int64) / 1e9

    def number(line: int, cell: str) -> float:
        where = f"{table.path}, {table.place(line)}"
        text = plain_number(_REMARK.sub("", cell), table.separator, where)
        if NUMBER.fullmatch(text):
            return float(text)
        if is_clock:
            return math.nan
        problem = f" has {text}" if text.startswith("#") else f": {cell[:40]!r} is no number"
        raise PathgenError(
            f"{where}{problem if cell else ' lacks a number'}. Correct or remove it."
        )

    return np.array([*map(number, lines, (cell or "" for cell in texts(column).to_pylist()))])
