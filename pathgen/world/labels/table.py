"""Rooms or objects from a table: CSV with a header, JSON Lines or parquet."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pathgen.errors import PathgenError, warn
from pathgen.tables import NUMBER, RECORD_TABLES, Table, plain_number, possible_tables
from pathgen.world.labels import (
    LabelSource,
    Landmark,
    ObjectLabel,
    RoomLabel,
    Sight,
    finite_numbers,
    plain_label,
    without_controls,
)

LOOKS = "colour", "material"
_UNITS = {"degrees": r"°|deg(rees)?", **dict.fromkeys(["meters", "x", "y"], r"m|meters?|metres?")}


class _Row(NamedTuple):
    where: str
    cells: dict[str, str]
    separator: str

    def number(self, column: str) -> float:
        text = re.sub(rf"(?<=\d)\s*({_UNITS[column]})$", "", self.cells[column])
        text = plain_number(text, self.separator, self.where)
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
        looks = (plain_label(row.cells.get(column, "")) for column in LOOKS)
        look = " ".join(filter(None, looks))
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
    """Yield the rows below the header, with their cells in the `needed` and `optional` columns."""
    table = _table(file, needed)
    header, known = table.header, (*needed, *optional)
    names = list(map(_column, header))
    if twice := [name for name in known if names.count(name) > 1]:
        raise PathgenError(f"{file} has two columns of {twice[0]}. Remove one.")
    if "meters" in optional and "meters" not in names:
        # Without its distance, an object would be taken for near.
        for heading in filter(re.compile(r"dist|range", re.IGNORECASE).match, header):
            raise PathgenError(f"{file} has a column {heading}. Give it in metres, as `meters`.")
    places = {name: names.index(name) for name in known if name in names}
    unread = {at for at, name in enumerate(names) if name and name not in known}
    after = max(places.values()) + 1
    for where, cells in table.rows():
        if cells in (header, ["```"]):  # Joined files repeat their header, and Markdown ends so.
            continue
        # A note at the end may hold the separator. Any other cell too many may have moved ours.
        has_note = any(names[after:]) and not NUMBER.fullmatch("".join(cells[after : after + 1]))
        if len(cells) < after or (any(cells[len(header) :]) and not has_note):
            raise PathgenError(
                f"{where} has {len(cells)} fields, and the header has {len(header)}. Give it one "
                f"for each column, with quotes around any that holds {table.separator!r}."
            )
        unread.update(at for at, cell in enumerate(cells[: len(names)]) if cell and not names[at])
        used = {name: without_controls(cells[at], where) for name, at in places.items()}
        yield _Row(where, used, table.separator)
    if unread:
        listed = ", ".join(header[at] or f"number {at + 1}" for at in sorted(unread))
        warn(f"{file}: these columns are not used: {listed}. Only {', '.join(known)} are read.")


def _table(file: Path, needed: Sequence[str]) -> Table:
    """Return the table whose header is the first line with the `needed` columns."""

    def lacks(table: Table) -> list[str]:
        return [name for name in needed if name not in map(_column, table.header)]

    tables = list(possible_tables(file))
    if (nearest := min(tables, key=lambda table: len(lacks(table)), default=None)) is None:
        raise PathgenError(f"{file} has no column {' or '.join(needed)}. It is empty.")
    if not lacks(nearest):
        if nearest.title:
            warn(
                f"{file}: the header is line {nearest.skipped}, so the text above it is not used: "
                f"{nearest.title}"
            )
        return nearest
    if "x" not in needed and any({"x", "y"} <= {*map(_column, it.header)} for it in tables):
        raise PathgenError(f"{file} names places on a map. Give that map's YAML as `scans=`.")
    raise PathgenError(
        f"{file} has no column {' or '.join(lacks(nearest))}. Give it a header that names "
        f"{', '.join(needed)}, with commas, semicolons or tabs between. The nearest line is: "
        + (nearest.separator or ", ").join(nearest.header)[:80]
    )


def _column(heading: str) -> str:
    name = re.sub(r"[\s_-]|[(\[]m[)\]]$", "", heading.lower())
    return name.replace("metres", "meters").replace("color", "colour")


SOURCE = LabelSource(endings=(".csv", ".tsv", *RECORD_TABLES), rooms=_rooms, objects=_objects)
