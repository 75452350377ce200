"""Tables as people save them, such as pose logs and labels: CSV, JSON Lines and parquet.

pyarrow parts the cells. It must be told the separator and the header's line, and it does not part
cells at runs of blanks, so that much is done here. It is slow to import, so each function asks.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pathgen import limits
from pathgen.errors import PathgenError, counted, warn
from pathgen.files import decode, is_json_lines, reading
from pathgen.overwrites import note_input

SEPARATORS = ";\t,|"  # Likeliest first, in a line that has several: names hold commas too.
BLANKS = " "  # The separator of a line that has none of those.
RECORD_TABLES = ".jsonl", ".ndjson", ".parquet"
MAX_TITLE_LINES, MAX_COLUMNS = 50, 2**14
BLOCK_CHARACTERS, BLOCK_ROWS = 2**18, 2**14
NUMBER = re.compile(r"(?i)[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)")
_TOTAL = re.compile(rf'(?i)"?total"?[{SEPARATORS}]')
_HEADER_LABEL = re.compile(r"(?i)^([#%]) *(format|columns|fields|header) *:")
_POSITION = re.compile(r"(.*\.)?(pos|position|translation)")  # Its list is x, y and perhaps z.

# The number of each row's line, and a pyarrow table of cells, which are null where a row is short.
Block = tuple[np.ndarray, Any]
# Takes whole lines and the number of the first, and returns as many lines.
Cleaner = Callable[[str, int], str]


@dataclass(frozen=True)
class Table:
    """The rows of a file that follow its first `skipped` lines, of which the last is the `header`.

    Attributes:
        separator: It is empty for JSON Lines and parquet.
        title: The first line of any text above the header.
    """

    path: Path
    separator: str
    header: list[str]
    skipped: int = 0
    title: str = ""

    def place(self, line: int) -> str:
        return f"{'row' if _is_parquet(self.path) else 'line'} {line}"

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each row that is not empty: its place, for messages, and its cells."""
        for lines, block in self.blocks():
            columns = [texts(column).to_pylist() for column in block.columns]
            for line, *row in zip(lines, *columns, strict=True):
                if not self.separator:
                    row = [cell or "" for cell in row]
                if any(cells := [cell for cell in row if cell is not None]):
                    yield f"{self.path}, {self.place(line)}", cells

    def blocks(self, clean: Cleaner = lambda text, line: text) -> Iterator[Block]:
        """Yield every row, some thousands at a time."""
        if self.separator:
            return self._csv_blocks(clean)
        return self._parquet_blocks() if _is_parquet(self.path) else self._json_blocks()

    def _csv_blocks(self, clean: Cleaner) -> Iterator[Block]:
        with reading(self.path) as stream:
            next_line = partial(stream.readline, limits.MAX_RECORD_BYTES)
            for _ in range(self.skipped):
                next_line()
            first, text = self.skipped + 1, ""
            while more := stream.read(max(BLOCK_CHARACTERS, len(text))) + next_line():
                more = clean(more.removesuffix("\n") + "\n", first + text.count("\n"))
                text += _normalised(more, self.separator)
                # The empty line stays a row unless a quote is still open.
                block, spans = self._parse(text + "\n")
                lines = first + np.cumsum(spans) - spans
                if spans[-1] == 1:
                    self._report_swallowed(text, first, lines, spans)
                    end = len(lines) - 1
                    if _TOTAL.match(text.rstrip().rpartition("\n")[2]):
                        end = int(np.searchsorted(lines, first + text.rstrip().count("\n")))
                        warn(f"{self.path}, line {lines[end]} holds totals, so it is not used.")
                    yield lines[:end], block[:end]
                    first, text = int(lines[-1]), ""
                elif len(text) > limits.MAX_RECORD_BYTES:
                    break
        if text:
            raise PathgenError(f"{self.path}, line {lines[-1]}: a quote stays open. Close it.")

    def _parse(self, text: str) -> tuple[Any, np.ndarray]:
        """Return all the rows in order, and how many lines each takes."""
        import pyarrow as pa
        import pyarrow.compute as pc

        block, ragged = _read_csv(text, self.separator, len(self.header))
        spans = np.ones(len(block), int)
        for column in block.columns if '"' in text else ():
            spans += as_numpy(pc.count_substring(column, "\n"), np.int32)
        if not ragged:
            return block, spans
        # pyarrow reads rows of one width, so those of each other width are read apart.
        widths = defaultdict(list)
        for row in ragged:
            widths[row.actual_columns].append(row)
        if max(widths) > MAX_COLUMNS:
            raise PathgenError(f"{self.path} has a row of {max(widths):,} cells. Split it.")
        ragged = [row for rows in widths.values() for row in rows]
        others = [
            _read_csv("".join(row.text + "\n" for row in rows), self.separator, width)[0]
            for width, rows in widths.items()
        ]
        places = [row.number - 1 for row in ragged]
        order = np.argsort(np.r_[np.delete(np.arange(len(block) + len(ragged)), places), places])
        spans = np.r_[spans, [row.text.count("\n") + 1 for row in ragged]][order]
        spans[-1] += text.count("\n") != spans.sum()  # An open quote took the last line's end.
        return pa.concat_tables([block, *others], promote_options="default").take(order), spans

    def _report_swallowed(self, text: str, first: int, lines: Any, spans: Any) -> None:
        """A note may take several lines, but lines with all the cells of a row may be rows."""
        all_lines = text.split("\n") if spans.max() > 1 else []
        for line, span in zip(lines[spans > 1], spans[spans > 1], strict=True):
            taken = all_lines[line - first : line - first + span]
            is_whole = [it.count(self.separator) + 1 >= len(self.header) for it in taken]
            if is_whole[0] and (rows := sum(is_whole[1:])):
                warn(
                    f"{self.path}: quotes make {counted(rows, 'line')} part of a cell in line "
                    f"{line}. If those are rows, close the quotes."
                )

    def _json_blocks(self) -> Iterator[Block]:
        import pyarrow as pa

        records = _json_records(self.path)
        while part := list(islice(records, BLOCK_ROWS)):
            cells = {key: [record.get(key) for _, record in part] for key in self.header}
            yield np.array([line for line, _ in part]), pa.table(cells)

    def _parquet_blocks(self) -> Iterator[Block]:
        import pyarrow as pa

        first = 1
        with _parquet(self.path) as file:
            for batch in file.iter_batches(BLOCK_ROWS):
                yield first + np.arange(len(batch)), _flat_table(pa.Table.from_batches([batch]))
                first += len(batch)


def texts(column: Any) -> Any:
    """Return a column as text with no blanks around it. A list or a picture has none."""
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        return pc.utf8_trim_whitespace(column.cast(pa.string()))
    except pa.ArrowException:
        return pa.chunked_array([pa.nulls(len(column), pa.string())])


def as_numpy(column: Any, dtype: type) -> np.ndarray:
    """View a column that has no nulls. pyarrow's `to_numpy` would take the time to load pandas."""
    array = column.combine_chunks()
    return np.frombuffer(array.buffers()[1], dtype)[array.offset :][: len(array)]


def plain_number(cell: str, separator: str, where: str) -> str:
    """Return a number as Python spells it, where a spreadsheet spelt it otherwise."""
    text = cell.lstrip("'").replace("\N{MINUS SIGN}", "-")
    # Semicolons are how a spreadsheet saves where the comma is the decimal mark.
    if separator != ";" and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise PathgenError(
            f"{where}: the comma in {text} may mark decimals or thousands. Write "
            f"{text.replace(',', '.')} or {text.replace(',', '')}."
        )
    return text.replace(",", ".") if NUMBER.fullmatch(text) else text


def first_lines(path: Path) -> list[str]:
    """Return the lines among which a header must be."""
    with reading(path) as stream:
        return stream.read(2**16).split("\n")[: MAX_TITLE_LINES + 1]


def possible_tables(path: Path) -> Iterator[Table]:
    """Yield a Table for each way to read one of the first lines as a header, likeliest first.

    The caller takes the first that has the columns which it needs.
    """
    if _is_parquet(path) or is_json_lines(path):
        yield Table(path, "", record_keys(path))
        return
    separators, title = SEPARATORS, ""
    for number, line in enumerate(first_lines(path), start=1):
        line = _HEADER_LABEL.sub(r"\1 ", line)
        if stated := re.match(r'"?sep=(.)', line, re.IGNORECASE):  # Excel's way to name it.
            separators = stated[1] if stated[1].isascii() else separators
        elif line.strip(separators + ' "'):
            for separator in [mark for mark in separators if mark in line] or [BLANKS]:
                header = cells_of(line, separator)
                if header[0] in ("#", "%") and (separator == BLANKS or line[1:3] == " \t"):
                    header = header[1:]  # It is written as a comment.
                yield Table(path, separator, header, number, title)
            title = title or line.strip()[:80]


def record_keys(path: Path, records: int | None = None) -> list[str]:
    """Return the columns of parquet, or of so many `records` of JSON Lines. Dots join nests."""
    if _is_parquet(path):
        with _parquet(path) as file:
            return _flat_table(file.schema_arrow.empty_table()).column_names
    return list({key: None for _, record in islice(_json_records(path), records) for key in record})


def cells_of(line: str, separator: str) -> list[str]:
    line = _normalised(line + "\n", separator)
    cells = line.split(separator)
    if '"' in line:
        block, ragged = _read_csv(line, separator, len(cells))
        if ragged:  # Some of those separators are inside quotes.
            block, _ = _read_csv(line, separator, ragged[0].actual_columns)
        cells = [column[0].as_py() for column in block.columns]
    return [cell.strip() for cell in cells]


def _normalised(text: str, separator: str) -> str:
    """Return lines with no blanks before a quote, and single blanks if those part the cells."""
    if separator != BLANKS:
        mark = re.escape(separator)
        return re.sub(rf'(?m)(^|{mark}) +"', r'\1"', text) if ' "' in text else text
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")


def _read_csv(text: str, separator: str, width: int) -> tuple[Any, list[Any]]:
    """Return a table of the rows that have `width` cells, and a list of the others."""
    import pyarrow as pa
    from pyarrow import csv

    names, raw, ragged = [*map(str, range(width))], text.encode(), []

    def set_aside(row: Any) -> str:
        ragged.append(row)
        return "skip"

    block = csv.read_csv(
        pa.BufferReader(raw),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(raw) + 1),
        csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return block, ragged


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """pyarrow's reader stops at a key whose type varies, and names no line, so this is msgspec."""
    with reading(path) as stream:
        lines = iter(partial(stream.readline, limits.MAX_RECORD_BYTES), "")
        for number, line in enumerate(lines, start=1):
            if line.strip():
                yield number, dict(_flat_record(decode(line, dict, f"{path}, line {number}")))


def _flat_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat_record(value, f"{prefix}{key}.")
        elif isinstance(value, list) and _POSITION.fullmatch(key):
            yield from _flat_record(_axes(value), f"{prefix}{key}.")
        else:
            yield prefix + key, "" if value is None else str(value)


def _axes(position: list[Any] | None) -> dict[str, Any]:
    """Name a position's numbers. A list of another length stays whole, for the error."""
    numbers = [*position, 0] if position and len(position) in (2, 3) else [str(position)] * 3
    return dict(zip("xyz", numbers, strict=False))


def _flat_table(table: Any) -> Any:
    import pyarrow as pa

    while (flatter := table.flatten()).column_names != table.column_names:
        table = flatter
    for field in table.schema:
        if _POSITION.fullmatch(field.name) and hasattr(field.type, "value_field"):
            rows = [dict(_flat_record(_axes(it))) for it in table[field.name].to_pylist()]
            for axis in "xyz":
                cells = pa.array([row.get(axis) for row in rows], pa.string())
                table = table.append_column(f"{field.name}.{axis}", cells)
    return table


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


@contextmanager
def _parquet(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow import parquet

    note_input(path)
    try:
        with open(path, "rb") as stream:
            yield parquet.ParquetFile(stream)
    except (OSError, pa.ArrowException) as error:
        raise PathgenError(f"Cannot read {path} as parquet ({error}). Copy it again.") from None
