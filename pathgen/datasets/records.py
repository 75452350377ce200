"""Files of JSON objects: one array, one object, or JSON Lines."""

import gc
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import Any, BinaryIO, TextIO

import msgspec

from pathgen import limits
from pathgen.errors import PathgenError
from pathgen.files import (
    RECORD_ENDINGS,
    NotText,
    StrPath,
    decode,
    is_json_lines,
    reading,
    whole_text,
)

PIECE_CHARACTERS = 2**17
WHOLE_FILE = "its one record"  # The place of an object that is in no array.
WHAT_IS_READ = (
    "pathgen reads episodes in JSON or JSON Lines (R2R's and its relatives', VLN-CE's and "
    "StreamVLN's), the folder of a LeRobot dataset, and pose logs (TUM, KITTI, EuRoC, ROS "
    "recordings, and tables whose header names x and y). Load any other file in Python, as "
    "`positions` with rows of x, y and perhaps z in metres, and run: import pathgen; "
    "route = pathgen.Trajectory(positions); print(pathgen.describe_path(route))"
)
_ID_KEYS = "episode_id", "path_id", "instr_id"
_ENCODER = msgspec.json.Encoder()
_NOT_FINITE = re.compile(r'(?<=[^\\]":)\s*(-?Infinity|NaN)\b')
_GLUED = re.compile(r'(?<=})(?={"\w+":)')  # Inside a string, the quotes would be escaped.
_BEFORE_FIRST = re.compile(r"\s*\[\s*(?=[^\]\s])")
_BEFORE_NEXT = re.compile(r"\s*,\s*(?=\S)")

Record = dict[str, Any]
_RECORDS = msgspec.json.Decoder(list[Record])
Placed = tuple[str, Record]  # A record's place in its file, for messages, and the record.


def unreadable(path: object, why: str) -> PathgenError:
    """Return the one error for every file of a kind that pathgen does not read."""
    return PathgenError(f"{path} {why}. {WHAT_IS_READ}")


def known_as(record: Any) -> str:
    """Return a record's id, to follow its place in a message."""
    for key in _ID_KEYS if isinstance(record, dict) else ():
        if key in record:
            return f" ({key} {record[key]})"
    return ""


def read_records(path: StrPath, is_results: bool = False) -> Iterator[Placed]:
    """Yield each object in turn. JSON Lines and arrays are read in flat memory.

    `is_results` allows what evaluators write: JSON Lines under any name, and a NaN or an Infinity
    for a measure that they lack.
    """
    try:
        with reading(path) as stream:
            if is_json_lines(path):
                yield from _lines(path, stream, is_results)
            elif (start := stream.read(PIECE_CHARACTERS)).lstrip().startswith("["):
                yield from _array(path, start, stream, is_results)
            else:
                yield from _object(path, whole_text(stream, path, start), is_results)
    except NotText as error:
        if str(path).lower().removesuffix(".gz").endswith(RECORD_ENDINGS):
            raise PathgenError(f"{error} {WHAT_IS_READ}") from None
        raise unreadable(path, "is neither JSON nor a pose log") from None


def _lines(path: StrPath, stream: TextIO, is_results: bool) -> Iterator[Placed]:
    lines = iter(partial(stream.readline, limits.MAX_RECORD_BYTES + 1), "")
    for number, line in enumerate(lines, start=1):
        if line.lstrip().startswith("["):
            if line.strip("[ \t\n")[:1] not in ("", "{", "]"):
                raise unreadable(path, f"has no object in line {number}")
            raise PathgenError(f"{path}, line {number} is an array. End the name in .json.")
        if line.strip() == "{":
            raise PathgenError(
                f"{path} is pretty-printed: its records span several lines each, and are in no "
                "array. Write one record a line, as `jq -c . FILE > FIXED.jsonl` does."
            )
        if len(line) > limits.MAX_RECORD_BYTES:
            raise limits.too_large(f"{path}, line {number}")
        if not line.isspace():
            # StreamVLN ends a run with no line break, so a resumed run goes on in the same line.
            for text in _GLUED.split(_finite(line)) if is_results else [line]:
                yield f"line {number}", _decoded(text, f"{path}, line {number}")


def _object(path: StrPath, text: str, is_results: bool) -> Iterator[Placed]:
    if re.match(r"\s*[^{\s]", text):
        start = text.lstrip()[:20].splitlines()[0]
        raise unreadable(path, f"is neither JSON nor a pose log: it begins with {start!r}")
    if re.search(r"}[ \t]*\n\s*{", text):  # Several objects, in no array.
        for placed in _lines(path, io.StringIO(text), is_results):
            if not is_results:
                raise PathgenError(f"{path} holds one record a line. End its name in .jsonl.")
            yield placed
        return
    record = _decoded(_finite(text) if is_results else text, f"{path}, {WHOLE_FILE}")
    if "episodes" not in record:  # A decoder silently keeps only the last record of a key.
        keys = Counter(key for key, _ in json.loads(text, object_pairs_hook=list, parse_int=str))
        if repeated := [key for key, times in keys.items() if times > 1]:
            raise PathgenError(f'{path}: the key "{repeated[0]}" repeats. Keep one.')
    yield WHOLE_FILE, record


def _array(path: StrPath, start: str, stream: TextIO, is_results: bool) -> Iterator[Placed]:
    for number, (text, item) in enumerate(_items(path, start, stream), start=1):
        if text is None:
            yield f"record {number}", item
            continue
        if text.startswith("]"):
            raise PathgenError(f"{path} has a comma after its last record. Remove it.")
        if not text.startswith("{"):
            raise unreadable(path, f"is an array whose record {number} is no object")
        where = f"{path}, record {number}{known_as(item)}"
        if len(text) > limits.MAX_RECORD_BYTES and not _is_malformed(text):
            raise limits.too_large(where)
        yield f"record {number}", _decoded(_finite(text) if is_results else text, where)


def _items(path: StrPath, text: str, stream: TextIO) -> Iterator[tuple[str | None, Any]]:
    """Yield the text and the value of each item of the array that `text` begins.

    Python's decoder finds where each ends. ijson would too, but its memory grows with the square of
    the nesting: 1 GB for a file of 40 kB. msgspec is stricter, and then reads or refuses the text.
    Most items are read many at a time, and are faultless records whose text is None.
    """
    decoder, gap_before, done = json.JSONDecoder(), _BEFORE_FIRST, 0
    while True:
        at, end = 0, text.rfind("},\n{") + 1 or text.rfind("},") + 1
        if (
            end
            and (gap := gap_before.match(text))
            and (records := _faultless(text[gap.end() : end]))
        ):
            at, gap_before, done = end, _BEFORE_NEXT, done + len(records)
            yield from zip(repeat(None), records)
        with suppress(ValueError, RecursionError):  # The rest of the item may be still to come.
            while gap := gap_before.match(text, at):
                item, at = decoder.raw_decode(text, gap.end())
                gap_before, done = _BEFORE_NEXT, done + 1
                yield text[gap.end() : at], item
        text = text[at:]
        is_too_long = len(text) > limits.MAX_RECORD_BYTES + PIECE_CHARACTERS
        if is_too_long or not (piece := stream.read(max(PIECE_CHARACTERS, len(text)))):
            break
        text += piece
    if gap := gap_before.match(text):
        yield text[gap.end() :], None  # Its reader says what is wrong with it.
    if "".join(text.split()) != ("]" if done else "[]"):
        raise PathgenError(
            f"{path} is not valid JSON after record {done}: a comma and a record must follow, or "
            "a last `]`. Correct it, or copy the file again if it was cut short."
        )


def _faultless(items: str) -> list[Record]:
    """Return these items of an array, or none unless all are whole records within the limits."""
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        if len(items) <= limits.MAX_RECORD_BYTES and _is_shallow(
            records := _RECORDS.decode(f"[{items}]")
        ):
            return records
    return []


def _is_malformed(text: str) -> bool:
    """Whether more is wrong with it than that it stops too soon."""
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" not in str(error)
    return False


def _finite(text: str) -> str:
    return _NOT_FINITE.sub("null", text) if "NaN" in text or "Infinity" in text else text


def _decoded(text: str, where: str) -> Record:
    record = decode(text, Record, where)
    if not _is_shallow([record]):
        raise limits.too_deep(where)
    return record


def _is_shallow(level: list[Any]) -> bool:
    """What a decoder can just follow may still be too deep to send to a worker, or to write."""
    for _ in range(limits.MAX_NESTING + 1):
        if not (level := gc.get_referents(*level)):  # The values in its lists and dicts.
            break
    return not level


def encode(records: Iterable[Any]) -> bytes:
    """Return the records as JSON Lines."""
    return _ENCODER.encode_lines(records)


def write_encoded(stream: BinaryIO, chunks: Iterable[bytes], as_lines: bool) -> None:
    """Write what `encode` gave, as it is or as an array that still has one record a line."""
    if as_lines:
        for chunk in chunks:
            stream.write(chunk)
        return
    opening = b"[\n"
    for chunk in filter(None, chunks):
        stream.write(opening)
        stream.write(memoryview(chunk.replace(b"\n", b",\n"))[:-2])
        opening = b",\n"
    stream.write(b"[]\n" if opening == b"[\n" else b"\n]\n")


def write_object(stream: BinaryIO, chunks: Iterable[bytes]) -> None:
    """Each record that `encode` gave is an object of one key. Write one object with them all."""
    stream.write(b"{")
    for number, line in enumerate(line for chunk in chunks for line in chunk.splitlines()):
        stream.write((b",\n" if number else b"") + line[1:-1])
    stream.write(b"}\n")
