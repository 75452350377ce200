"""Files of JSON objects: one array, one object, or JSON Lines."""

import gc
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, TextIO

import msgspec

from pathgen import limits
from pathgen.errors import PathgenError
from pathgen.files import NotText, StrPath, decode, is_gzip, is_json_lines, read_text, reading

STREAMED_BYTES = 8_000_000  # A smaller array is quicker to read whole. R2R's train split has 4 MB.
USUAL_GZIP_RATIO = 10
PIECE_CHARACTERS = 2**17
WHOLE_FILE = "its one record"  # The place of an object that is in no array.
WHAT_IS_READ = (
    "pathgen reads episodes in JSON or JSON Lines (R2R's and its relatives', VLN-CE's and "
    "StreamVLN's) and pose logs (TUM, KITTI, EuRoC, ROS recordings, and tables whose header names "
    "x and y). Load any other file in Python, as `positions` with rows of x, y and perhaps z in "
    "metres, and run: import pathgen; route = pathgen.Trajectory(positions); "
    "print(pathgen.describe_path(route))"
)
_ID_KEYS = "episode_id", "path_id", "instr_id"
_ENCODER = msgspec.json.Encoder()
_NOT_FINITE = re.compile(r'(?<=[^\\]":)\s*(-?Infinity|NaN)\b')
_GLUED = re.compile(r'(?<=})(?={"\w+":)')  # Inside a string, the quotes would be escaped.
_BEFORE_FIRST = re.compile(r"[ \t\n]*\[[ \t\n]*(?={)")
_BEFORE_NEXT = re.compile(r"[ \t\n]*,[ \t\n]*(?={)")

Record = dict[str, Any]
Placed = tuple[str, Record]  # A record's place in its file, for messages, and the record.


def unreadable(path: object, why: str) -> PathgenError:
    """Return the one error for every file of a kind that pathgen does not read."""
    return PathgenError(f"{path} {why}. {WHAT_IS_READ}")


def known_as(record: object) -> str:
    """Return a record's id, to follow its place in a message."""
    keys = record if isinstance(record, dict) else {}
    return next((f" ({key} {keys[key]})" for key in _ID_KEYS if key in keys), "")


def read_records(path: StrPath, is_results: bool = False) -> Iterator[Placed]:
    """Yield each object in turn. JSON Lines and large arrays are read in flat memory.

    `is_results` allows what evaluators write: JSON Lines under any name, and a NaN or an Infinity
    for a measure that they lack.
    """
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    try:
        if is_json_lines(path):
            with reading(path) as stream:
                yield from _lines(path, stream, is_results)
        elif size * (USUAL_GZIP_RATIO if is_gzip(path) else 1) > STREAMED_BYTES:
            yield from _streamed(path, is_results)
        else:
            yield from _whole(path, is_results)
    except NotText as error:
        raise PathgenError(f"{error} {WHAT_IS_READ}") from None


def _lines(path: StrPath, stream: TextIO, is_results: bool) -> Iterator[Placed]:
    lines = iter(partial(stream.readline, limits.MAX_RECORD_BYTES + 1), "")
    for number, line in enumerate(lines, start=1):
        if line.lstrip().startswith("["):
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
            for text in _GLUED.split(_NOT_FINITE.sub("null", line)) if is_results else [line]:
                yield _decoded(path, f"line {number}", text)


def _whole(path: StrPath, is_results: bool) -> Iterator[Placed]:
    text = read_text(path)
    if is_results and ("NaN" in text or "Infinity" in text):
        text = _NOT_FINITE.sub("null", text)
    if not re.match(r"\s*{", text):
        yield from _array(path, text)
    elif re.search(r"}[ \t]*\n\s*{", text):  # Several objects, in no array.
        for placed in _lines(path, io.StringIO(text), is_results):
            if not is_results:
                raise PathgenError(f"{path} holds one record a line. End its name in .jsonl.")
            yield placed
    else:
        place, record = _decoded(path, WHOLE_FILE, text)
        if "episodes" not in record:
            _refuse_repeated_keys(path, text)
        yield place, record


def _array(path: StrPath, text: str) -> Iterator[Placed]:
    if re.match(r"\s*[^\[\s]", text):
        raise unreadable(path, "is neither JSON nor a pose log")
    if re.match(r"\s*\[\s*[^{\]\s]", text):
        raise unreadable(path, "is an array whose record 1 is no object")
    try:
        items = decode(text, list[msgspec.Raw], path)
    except PathgenError:
        items = decode(text, list[msgspec.Raw], f"{path}{_faulty_record(text)}")
    for number, item in enumerate(items, start=1):
        if len(item) > limits.MAX_RECORD_BYTES:
            raise limits.too_large(f"{path}, record {number}")
        yield _decoded(path, f"record {number}", item)


def _streamed(path: StrPath, is_results: bool) -> Iterator[Placed]:
    done = 0
    try:
        with reading(path) as stream:
            for text in _objects_in_array(stream):
                yield _decoded(path, f"record {done + 1}", text)
                done += 1
    except (_Stuck, PathgenError):
        # With the whole file at hand, whatever stopped the stream is either read or explained.
        yield from islice(_whole(path, is_results), done, None)


class _Stuck(Exception):
    """What follows is neither an object of the array nor its end. Its message is that text."""


def _objects_in_array(stream: TextIO) -> Iterator[str]:
    """Yield the text of each object, reading a piece at a time.

    Python's decoder finds where each ends. ijson would too, but its memory grows with the square of
    the nesting: 1 GB for a file of 40 kB.
    """
    decoder, gap_before = json.JSONDecoder(), _BEFORE_FIRST
    text, at = "", 0
    while len(text) - at <= limits.MAX_RECORD_BYTES:
        piece = stream.read(max(PIECE_CHARACTERS, len(text) - at))
        text, at = text[at:] + piece, 0
        with suppress(ValueError, RecursionError):  # The rest of the object may be still to come.
            while gap := gap_before.match(text, at):
                _, at = decoder.raw_decode(text, gap.end())
                gap_before = _BEFORE_NEXT
                yield text[gap.end() : at]
        if not piece and gap_before is _BEFORE_NEXT and text[at:].strip() == "]":
            return
        if not piece or text[at:].lstrip().startswith("{"):  # The latter is in no array.
            break
    raise _Stuck(text[at:])


def _faulty_record(text: str) -> str:
    """Name the record of an array at which msgspec stops. Python's decoder reads on past a NaN."""
    sound = 0
    try:
        for item in _objects_in_array(io.StringIO(text)):
            msgspec.json.decode(item, type=msgspec.Raw)
            sound += 1
    except (msgspec.DecodeError, RecursionError):
        return f", record {sound + 1}{known_as(json.loads(item))}"
    except _Stuck as rest:
        if str(rest).lstrip().startswith(("[", ",")):
            return f", record {sound + 1}"
    return f", after record {sound}," if sound else ""


def _refuse_repeated_keys(path: StrPath, text: str) -> None:
    """Raise if an object repeats a key, since a decoder silently keeps only its last record."""
    keys = Counter(key for key, _ in json.loads(text, object_pairs_hook=list, parse_int=str))
    for key, times in keys.most_common(1):
        if times > 1:
            raise PathgenError(f'{path}: the key "{key}" repeats. Keep one.')


def _decoded(path: StrPath, place: str, text: str | msgspec.Raw) -> Placed:
    record = decode(text, Record, f"{path}, {place}")
    # What a decoder can just follow may still be too deep to send to a worker, or to write.
    level = [record]
    for _ in range(limits.MAX_NESTING + 1):
        if not (level := gc.get_referents(*level)):  # The values in its lists and dicts.
            return place, record
    raise limits.too_deep(f"{path}, {place}")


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
