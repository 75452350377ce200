"""Reading a text file's rows of numbers, and naming the line of each."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from pathgen.errors import PathgenError
from pathgen.files import reading
from pathgen.limits import MAX_POSES, MAX_RECORD_BYTES
from pathgen.world.geometry import Floats

HEAD_LINES = 50
_BLANK = ' \t\r\n,;"'
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")  # It is no comment.


def head_of(path: Path) -> list[str]:
    with reading(path) as stream:
        return stream.read(2**16).splitlines()[:HEAD_LINES]


def is_numbers(cells: Sequence[str]) -> bool:
    number = r"(?i)[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)"
    return bool(cells) and all(re.fullmatch(number, cell) for cell in cells)


def bare_rows(lines: list[str]) -> tuple[int, int]:
    """Return how many lines come before the first that is all numbers, and how many it has."""
    for at, line in enumerate(lines):
        if is_numbers(cells := line.replace(",", " ").split()):
            return at, len(cells)
    return len(lines), 0


def read_bare_table(path: Path) -> tuple[Floats, Callable[[int], str]]:
    """Read numbers between spaces or commas, which have no header."""
    skip, _ = bare_rows(head_of(path))
    return read_table(path, skip, None, None, lambda line: line.replace(",", " "))


def read_table(
    path: Path,
    skip: int,
    separator: str | None,
    columns: Sequence[int] | None,
    tidy: Callable[[str], str] = str,
) -> tuple[Floats, Callable[[int], str]]:
    """Return the `columns` of the rows after `skip` lines, and what names a row by its index."""
    number = skip

    def rows() -> Iterator[str]:
        nonlocal number
        with reading(path) as stream:
            lines = iter(lambda: stream.readline(MAX_RECORD_BYTES), "")
            for number, line in enumerate(islice(lines, skip, None), start=skip + 1):  # noqa: B007
                if line.strip(_BLANK)[:1] not in ("", "#") or _SPREADSHEET_ERROR.match(line):
                    yield tidy(line)

    def place(index: int) -> str:
        next(islice(rows(), index, None))
        return f"line {number}"

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of a table with no rows, which is refused later.
            limited = islice(rows(), MAX_POSES + 1)
            table = np.loadtxt(
                limited, delimiter=separator, usecols=columns, quotechar='"', ndmin=2
            )
    except PathgenError:
        raise
    except ValueError as error:
        problem = re.split(r" at row |;", str(error))[0]
        raise PathgenError(f"{path}, line {number}: {problem}. Correct or remove it.") from None
    return table, place
