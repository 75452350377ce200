"""Pose logs. Each module here reads one format, and defines a `FORMAT`. This has what they share.

`datasets/log_file.py` checks what they read, and makes episodes of it.
"""

import re
import warnings
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError, counted, warn
from pathgen.limits import MAX_POSES
from pathgen.tables import BLANKS, Table, first_lines
from pathgen.world.geometry import Floats

Place = Callable[[int], str]  # Names the line or the message of a pose, by its index.
_NUMBER = re.compile(r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")  # It is no comment.
_REMEDY = "Correct or remove it."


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


def bare_table(path: Path) -> Table:
    """Return the table that starts at the first line of numbers alone, between blanks or commas.

    In place of a header it has that line's cells, or none if there is no such line.
    """
    for skipped, line in enumerate(first_lines(path)):
        cells = line.replace(",", " ").split()
        if cells and all(map(_NUMBER.fullmatch, cells)):
            return Table(path, BLANKS, cells, skipped)
    return Table(path, BLANKS, [], 0)


def read_bare_table(path: Path) -> tuple[Floats, Place]:
    """Read every column of a `bare_table`."""
    return read_columns(bare_table(path), None, comma=" ")


def read_columns(
    table: Table, columns: Sequence[int] | None, comma: str = "."
) -> tuple[Floats, Place]:
    """Read the numbers in `columns`. NumPy does that three times as fast as `Table.rows` would.

    A # starts a comment. A comma that is not the table's separator stands for `comma`.
    """
    delimiter = None if table.separator == BLANKS else table.separator
    comma = "," if delimiter == "," else comma
    line_numbers, hidden = array("q"), []

    def rows() -> Iterator[str]:
        for number, line in enumerate(table.lines(), start=table.skipped + 1):
            content = line.lstrip(' \t\n,;"')
            if content and content[0] != "#":
                line_numbers.append(number)
                yield line.replace(",", comma)
            elif error := _SPREADSHEET_ERROR.match(content):
                raise PathgenError(f"{table.path}, line {number} has {error[0]}. {_REMEDY}")
            elif len(line.split(delimiter)) == len(table.header) and re.search(r"\d", line):
                hidden.append(number)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of a table with no rows, which is refused later.
            lines = islice(rows(), MAX_POSES + 1)
            values = np.loadtxt(lines, delimiter=delimiter, usecols=columns, quotechar='"', ndmin=2)
    except PathgenError:
        raise
    except ValueError as error:
        problem = re.split(r" at row |;", str(error))[0]
        raise PathgenError(f"{table.path}, line {line_numbers[-1]}: {problem}. {_REMEDY}") from None
    if hidden:
        warn(
            f"{table.path}: a # makes a comment of {counted(len(hidden), 'row')}, from line "
            f"{hidden[0]} on. Remove it from any that is a pose."
        )
    if quoted := len(line_numbers) - len(values):
        warn(
            f"{table.path}: quotes make {counted(quoted, 'line')} part of a cell in the row "
            "before. If those are poses, close the quotes."
        )
    return values, lambda index: f"line {line_numbers[index]}"
