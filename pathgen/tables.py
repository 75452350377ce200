"""Tables as people save them, such as pose logs and labels: finding the header, and reading rows.

Python's `csv` parts the cells. DuckDB's reader drops rows in silence where it guesses at a comment
or a title, pyarrow's must be told the separator, and neither parts cells at runs of blanks.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from pathgen import limits
from pathgen.errors import PathgenError
from pathgen.files import reading

SEPARATORS = ";\t,|"  # Likeliest first, in a line that has several: names hold commas too.
BLANKS = " "  # The separator of a line that has none of those.
MAX_TITLE_LINES = 50


@dataclass(frozen=True)
class Table:
    """The rows of a file that follow its first `skipped` lines, of which the last is the `header`.

    Attributes:
        title: The first line of any text above the header.
    """

    path: Path
    separator: str
    header: list[str]
    skipped: int
    title: str = ""

    def lines(self) -> Iterator[str]:
        """Yield the lines below the header."""
        with reading(self.path) as stream:
            bounded = iter(partial(stream.readline, limits.MAX_RECORD_BYTES), "")
            yield from islice(bounded, self.skipped, None)

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each row that is not empty: its place, for messages, and its cells."""
        lines = self.lines()
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    yield f"{self.path}, line {self.skipped + reader.line_num}", cells
        except csv.Error as error:
            line = self.skipped + reader.line_num
            raise PathgenError(f"{self.path}, line {line}: {error}. Fix its quotes.") from None


def first_lines(path: Path) -> list[str]:
    """Return the lines among which a header must be."""
    with reading(path) as stream:
        return stream.read(2**16).split("\n")[: MAX_TITLE_LINES + 1]


def possible_tables(path: Path) -> Iterator[Table]:
    """Yield a Table for each way to read one of the first lines as a header, likeliest first.

    The caller takes the first that has the columns which it needs.
    """
    separators, title = SEPARATORS, ""
    for number, line in enumerate(first_lines(path), start=1):
        if stated := re.match(r'"?sep=(.)', line, re.IGNORECASE):  # Excel's way to name it.
            separators = stated[1]
        elif line.strip(separators + ' "'):
            for separator in [mark for mark in separators if mark in line] or [BLANKS]:
                text = line.replace("\0", "")  # Python 3.10's reader refuses that character.
                (cells,) = csv.reader([text], delimiter=separator, skipinitialspace=True)
                header = [cell.strip() for cell in cells] or [""]
                yield Table(path, separator, header, number, title)
            title = title or line.strip()[:80]
