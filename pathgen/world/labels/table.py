"""A user's own rooms or objects, as a CSV file with a header."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pathgen.errors import PathgenError, warn
from pathgen.world.labels import (
    LabelSource,
    Landmark,
    ObjectLabel,
    RoomLabel,
    Sight,
    finite_numbers,
    plain_label,
)

# Likeliest first, in a line that has several: commas turn up inside names too.
SEPARATORS = "\t;|,"
LOOKS = "colour", "material"
MAX_TITLE_LINES = 50
_UNITS = {"degrees": r"°|deg(rees)?", **dict.fromkeys(["meters", "x", "y"], r"m|meters?|metres?")}


class _Row(NamedTuple):
    where: str
    cells: dict[str, str]
    separator: str

    def number(self, column: str) -> float:
        text = self.cells[column].lstrip("'").replace("\N{MINUS SIGN}", "-")
        text = re.sub(rf"(?<=\d)\s*({_UNITS[column]})$", "", text)
        # Semicolons are how a spreadsheet saves where the comma is the decimal mark.
        if self.separator != ";" and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise PathgenError(
                f"{self.where}: the comma in {text} may mark decimals or thousands. Write "
                f"{text.replace(',', '.')} or {text.replace(',', '')}."
            )
        if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", text):
            text = text.replace(",", ".")
        return finite_numbers([text], f"{self.where}, column {column}")[0]


def _rooms(file: Path) -> Iterator[RoomLabel]:
    for row in _rows(file, ("scan", "viewpoint", "room")):
        yield row.cells["scan"], row.cells["viewpoint"], row.cells["room"]


def _objects(file: Path) -> Iterator[ObjectLabel]:
    for row in _rows(file, ("scan", "viewpoint", "object", "degrees"), optional=("meters", *LOOKS)):
        name, degrees, metres = row.cells["object"], 0.0, 0.0
        if plain_label(name):
            degrees = row.number("degrees")
            metres = row.number("meters") if plain_label(row.cells.get("meters", "")) else 0.0
        if metres < 0:
            raise PathgenError(f"{row.where}: the distance is {metres:g}. Give none below 0.")
        label = row.cells["scan"], row.cells["viewpoint"], Sight(name, degrees, metres)
        look = " ".join(filter(None, (plain_label(row.cells.get(own, "")) for own in LOOKS)))
        yield (*label, look) if look else label


def landmarks_in(file: Path, are_rooms: bool) -> Iterator[Landmark]:
    """Read a table of names and coordinates. A column `kind` overrules `are_rooms`."""
    names = "name", "room", "object", "thing"
    for row in _rows(file, ("x", "y"), optional=(*names, "kind", "type")):
        column = next((name for name in names if row.cells.get(name)), None)
        kind = (row.cells.get("kind") or row.cells.get("type") or column or "").lower()
        if column is None or kind not in names:
            raise PathgenError(f"{row.where}: give it a `name`, and as its `kind` room or thing.")
        place = complex(row.number("x"), row.number("y"))
        is_room = are_rooms if kind == "name" else kind == "room"
        yield Landmark(" ".join(row.cells[column].split()), place, is_room, row.where)


def _rows(file: Path, needed: Sequence[str], optional: Sequence[str] = ()) -> Iterator[_Row]:
    """The rows below the header, each with its cells in the `needed` and `optional` columns."""
    from pathgen.files import reading

    with reading(file) as stream:
        header, separator, header_line = _header(file, stream, needed)
        names, known = list(map(_column, header)), (*needed, *optional)
        if twice := [name for name in known if names.count(name) > 1]:
            raise PathgenError(f"{file} has two columns of {twice[0]}. Remove one.")
        if "meters" in optional and "meters" not in names:
            # Without its distance, an object would be taken for near.
            for heading in filter(re.compile(r"dist|range", re.IGNORECASE).match, header):
                raise PathgenError(
                    f"{file} has a column {heading}. Give it in metres, as `meters`."
                )
        places = {name: names.index(name) for name in known if name in names}
        unread = {at for at, name in enumerate(names) if name and name not in known}
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if not any(cells) or cells == header:  # Joined files repeat their header.
                    continue
                where = f"{file}, line {header_line + reader.line_num}"
                if len(cells) <= max(places.values()) or any(cells[len(header) :]):
                    raise PathgenError(
                        f"{where} has {len(cells)} fields, and the header has {len(header)}. Give "
                        f"it one for each column, with quotes around any that holds {separator!r}."
                    )
                unread.update(at for at, cell in enumerate(cells) if cell and not names[at])
                yield _Row(where, {name: cells[at] for name, at in places.items()}, separator)
        except csv.Error as error:
            line = header_line + reader.line_num
            raise PathgenError(f"{file}, line {line}: {error}. Fix its quotes.") from None
    if unread:
        listed = ", ".join(header[at] or f"number {at + 1}" for at in sorted(unread))
        warn(f"{file}: these columns are not used: {listed}. Only {', '.join(known)} are read.")


def _header(file: Path, lines: Iterator[str], needed: Sequence[str]) -> tuple[list[str], str, int]:
    """Read up to the first line with the `needed` columns: its cells, separator and number."""
    sniffer, separators = csv.Sniffer(), SEPARATORS
    sniffer.preferred = list(SEPARATORS)
    titles: list[tuple[str, list[str]]] = []  # Each with the columns that it lacks.
    for number, line in zip(range(1, MAX_TITLE_LINES + 2), lines, strict=False):
        if excel := re.match(r'"?sep=(.)', line, re.IGNORECASE):
            separators = excel[1]
            continue
        try:
            separator = sniffer.sniff(line.replace('"', ""), separators).delimiter
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            separator, cells = "", [line]
        cells = [cell.strip() for cell in cells]
        lacking = [name for name in needed if name not in map(_column, cells)]
        if not lacking:
            if titles:
                warn(
                    f"{file}: the header is line {number}, so the text above it is not used: "
                    f"{titles[0][0]}"
                )
            return cells, separator, number
        if any(cells):
            titles.append((line.strip()[:80], lacking))
    nearest, lacking = min(titles, key=lambda title: len(title[1]), default=("", list(needed)))
    if "x" not in needed and any(re.search(r"(?i)\bx\b.*\by\b", title) for title, _ in titles):
        raise PathgenError(f"{file} names places on a map. Give that map's YAML as `scans=`.")
    raise PathgenError(
        f"{file} has no column {' or '.join(lacking)}. Give it a header that names "
        f"{', '.join(needed)}, with commas, semicolons or tabs between. "
        + (f"The nearest line is: {nearest}" if nearest else "It is empty.")
    )


def _column(heading: str) -> str:
    return (
        re.sub(r"[\s_-]|[(\[]m[)\]]$", "", heading.lower())
        .replace("metres", "meters")
        .replace("color", "colour")
    )


SOURCE = LabelSource(endings=(".csv",), rooms=_rooms, objects=_objects)
