"""Rooms and objects, from the files that label them. docs/natural.md has the formats.

Each module here reads one format, and defines a `SOURCE`. This one holds what they share.
"""

from __future__ import annotations

import math
import os
import re
import tarfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from unicodedata import normalize

from pathgen.errors import PathgenError
from pathgen.files import StrPath, decode, read_json, reading
from pathgen.overwrites import protect
from pathgen.registry import LABEL_SOURCES

if TYPE_CHECKING:
    from pathgen.world.scan import Scan

UNKNOWN = ""
SEEN_WITHIN_METRES = 4.0
MAX_MEMBER_BYTES = 100_000_000
# Matterport's letters, in the order of region_label.txt.
ROOM_KINDS = {
    "a": "bathroom",
    "b": "bedroom",
    "c": "closet",
    "d": "dining room",
    "e": "entryway",
    "f": "family room",
    "g": "garage",
    "h": "hallway",
    "i": "library",
    "j": "laundry room",
    "k": "kitchen",
    "l": "living room",
    "m": "meeting room",
    "n": "lounge",
    "o": "office",
    "p": "porch",
    "r": "game room",
    "s": "stairs",
    "t": "toilet",
    "u": "utility room",
    "v": "tv room",
    "w": "gym",
    "x": "outdoor",
    "y": "balcony",
    "z": "other room",
    "B": "bar",
    "C": "classroom",
    "D": "dining booth",
    "S": "spa",
    "Z": UNKNOWN,
    "-": UNKNOWN,
}
# Before an object's label among the kinds of landmark, since a toilet is a kind of room too.
OBJECT = "object:"
# What people, spreadsheets and data frames write for no value.
PLACEHOLDERS = frozenset(
    {"unknown", "unlabeled", "unlabelled", "nan", "n/a", "#n/a", "na", "<na>", "none", "null", "?"}
)
_KIND_OF_LETTERS = {kind.replace(" ", ""): kind for kind in ROOM_KINDS.values()}


class Sight(NamedTuple):
    """An object that is seen from a viewpoint. `metres` is 0 if only known to be near.

    One whose colour or material is known has a second Sight, such as "white couch" beside "couch".
    """

    name: str
    bearing: float
    metres: float


class Landmark(NamedTuple):
    """A room or a thing at `place`, which is x + iy on a map."""

    name: str
    place: complex
    is_room: bool
    where: str


LabelKind = Literal["rooms", "objects"]
RoomLabel = tuple[str, str, str]  # A scan, a viewpoint and its kind of room.
# A scan, a viewpoint, what is seen from it, and perhaps that thing's colour or material.
ObjectLabel = tuple[str, str, Sight] | tuple[str, str, Sight, str]


@dataclass(frozen=True)
class LabelSource:
    """One format of label file.

    Attributes:
        endings: How its files' names end, in lower case and without .gz. The longest match wins.
        rooms: Reads the room labels in one file.
        objects: Reads the objects in one file.
        evidence: Reads all of its files, by scan and viewpoint, if only a graph can place objects.
        locate: Returns what each node sees, given the evidence of its scan.
    """

    endings: tuple[str, ...]
    rooms: Callable[[Path], Iterable[RoomLabel]] | None = None
    objects: Callable[[Path], Iterable[ObjectLabel]] | None = None
    evidence: Callable[[list[Path]], dict[str, dict[str, Any]]] | None = None
    locate: Callable[[Scan, Any], list[list[Sight]]] | None = None


@lru_cache(maxsize=4096)
def plain_label(text: str) -> str:
    """Return the one spelling of a room's or an object's name, or UNKNOWN for a placeholder."""
    spaced = re.sub(r"[_\-\u2010-\u2015]", " ", normalize("NFC", text.lower()))
    label = " ".join(spaced.split())
    return UNKNOWN if label in PLACEHOLDERS else _KIND_OF_LETTERS.get(label.replace(" ", ""), label)


def without_controls(text: str, where: str) -> str:
    """Refuse what would pass from a name into the instructions unseen."""
    if re.search(r"(?!\s)[\x00-\x1f\x7f-\x9f]", text):
        raise PathgenError(
            f"{where}: {text[:60]!r} holds a control character, such as a terminal's colour code "
            "or a NUL. Remove it."
        )
    return text


def labels_by_name(entries: str) -> dict[str, str]:
    """Read "bed; couch: sofa, settee", where a label's other names follow its colon."""
    return {
        name.strip(): entry.split(":")[0].strip()
        for entry in entries.split(";")
        for name in re.split("[:,]", entry)
    }


def sources_of(kind: LabelKind) -> dict[str, LabelSource]:
    return {
        name: source
        for name, source in LABEL_SOURCES.items()
        if (source.rooms if kind == "rooms" else source.objects or source.evidence)
    }


def label_files(path: StrPath, kind: LabelKind) -> list[tuple[Path, LabelSource]]:
    """Return the file itself, or the label files below a folder, each with its source."""
    source_of = {end: source for source in sources_of(kind).values() for end in source.endings}
    root = Path(path)
    found = []
    for file in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if fitting := list(filter(_plain_name(file).endswith, source_of)):
            protect(file)
            found.append((file, source_of[max(fitting, key=len)]))
    if not found:
        raise PathgenError(
            f"`{kind}=` {path} is no file that ends in {' or '.join(source_of)}, nor a folder of "
            "them. Check the path."
        )
    return found


def _plain_name(file: Path) -> str:
    return file.name.lower().removesuffix(".gz")


def scan_of_file(file: StrPath) -> str:
    return os.path.basename(file).split(".")[0]


def rows_of(file: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each line's place, for messages, and its fields. Spaces part them."""
    with reading(file) as stream:
        for number, line in enumerate(stream, start=1):
            if fields := line.split():
                yield f"{file}, line {number}", fields


def json_documents(file: Path, schema: Any = Any) -> Iterator[tuple[str, str, Any]]:
    """Yield the name, the place for messages and the content of a JSON file, or an archive's."""
    if _plain_name(file).endswith(".json"):
        yield file.name, str(file), read_json(file, schema)
    else:
        for name, content in json_members(file):
            where = f"{file}, {name}"
            document = decode(content.removeprefix(BOM_UTF8), schema, where)
            yield os.path.basename(name), where, document


def json_members(file: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the content of each JSON file in a tar archive, but for hidden ones."""
    try:
        with tarfile.open(file) as archive:
            for member in archive:
                name = os.path.basename(member.name)
                if member.isfile() and name.endswith(".json") and name[0] != ".":
                    if member.size > MAX_MEMBER_BYTES:
                        raise PathgenError(
                            f"{file}, {name} is over {MAX_MEMBER_BYTES:,} bytes. Remove it."
                        )
                    # `extractfile` takes longer than parsing, where there are 10,000 small files.
                    archive.fileobj.seek(member.offset_data)
                    yield member.name, archive.fileobj.read(member.size)
    except (tarfile.TarError, zlib.error, OSError, EOFError) as error:
        problem = str(error).splitlines()[0].rstrip(":")
        raise PathgenError(f"Cannot read {file}: {problem}. Copy it again.") from None


def finite_numbers(cells: list[str], where: str) -> list[float]:
    with suppress(ValueError):
        if all(map(math.isfinite, numbers := list(map(float, cells)))):
            return numbers
    found = " and ".join(map(repr, cells))[:60]
    raise PathgenError(f"{where} has {found}. Give finite numbers there.")


def room_of_letter(letter: str, where: str) -> str:
    if letter not in ROOM_KINDS:
        raise PathgenError(f"{where}: {letter[:20]} is none of Matterport's room letters. Fix it.")
    return ROOM_KINDS[letter]


def crossing(dx: float, dy: float, first: float, second: float) -> tuple[float, float]:
    """Return how far along each of two rays they meet, given their bearings in radians.

    The first starts at the origin, and the second at (dx, dy).
    """
    if abs(sine := math.sin(first - second)) < 1e-6:
        return math.inf, math.inf
    return (
        (dx * math.cos(second) - dy * math.sin(second)) / sine,
        (dx * math.cos(first) - dy * math.sin(first)) / sine,
    )
