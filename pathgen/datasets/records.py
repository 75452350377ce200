"""Files of JSON objects: one array, one object, or JSON Lines."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from types import SimpleNamespace
from typing import Any, BinaryIO

import msgspec

from pathgen.errors import PathgenError
from pathgen.files import StrPath, decode, is_gzip, is_json_lines, read_text, reading
from pathgen.limits import MAX_RECORD_BYTES, Nesting, check_nesting, too_large

# A smaller array is read whole, which spares importing ijson. R2R's train split has 4 MB.
STREAMED_BYTES = 8_000_000
GZIP_RATIO = 10
WHOLE_FILE = "its one record"  # The place of an object that is in no array.
_NAMING = "episode_id", "path_id", "instr_id"
_ENCODER = msgspec.json.Encoder()
_NO_NUMBER = re.compile(r'(?<=[^\\]":)\s*(-?Infinity|NaN)\b')
_GLUED = re.compile(r'(?<=})(?={"\w+":)')  # Inside a string, the quotes would be escaped.
_COMMA = re.compile(r"\s*,\s*")

Record = dict[str, Any]
# A record's place in its file, for messages, and the record.
Placed = tuple[str, Record]


def read_records(path: StrPath, is_results: bool = False) -> Iterator[Placed]:
    """Each object in turn. JSON Lines and large arrays are read in flat memory.

    `is_results` allows what evaluators write: JSON Lines under any name, and a NaN or an Infinity
    for a measure that they lack.
    """
    if is_json_lines(path):
        return _lines(path, is_results)
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    large = size * (GZIP_RATIO if is_gzip(path) else 1) > STREAMED_BYTES
    return _streamed(path, is_results) if large else _whole(path, is_results)


def _lines(path: StrPath, is_results: bool) -> Iterator[Placed]:
    with reading(path) as stream:
        lines = iter(partial(stream.readline, MAX_RECORD_BYTES + 1), "")
        for number, line in enumerate(lines, start=1):
            if line.lstrip().startswith("["):
                raise PathgenError(f"{path}, line {number} is an array. End the name in .json.")
            if line.strip() == "{":
                raise _pretty_printed(path)
            if len(line) > MAX_RECORD_BYTES:
                raise too_large(f"{path}, line {number}")
            if not line.isspace():
                check_nesting(line, f"{path}, line {number}")
                for text in _results_on(line) if is_results else [line]:
                    yield _decoded(path, f"line {number}", text)


def _results_on(line: str) -> list[str]:
    """StreamVLN ends a run with no line break, so a resumed run goes on in the same line."""
    return _GLUED.split(_NO_NUMBER.sub("null", line))


def _whole(path: StrPath, is_results: bool) -> Iterator[Placed]:
    text = read_text(path)
    check_nesting(text, path)
    if is_results and ("NaN" in text or "Infinity" in text):
        text = _NO_NUMBER.sub("null", text)
    if text.lstrip().startswith("{"):
        if re.search(r"}[ \t]*\n\s*{", text):
            if not text.lstrip().split("\n", 1)[0].rstrip().endswith("}"):
                raise _pretty_printed(path)
            if not is_results:
                raise PathgenError(f"{path} holds one record a line. End its name in .jsonl.")
            for number, line in enumerate(text.split("\n"), start=1):
                for result in filter(str.strip, _results_on(line)):
                    yield _decoded(path, f"line {number}", result)
        else:
            place, record = _decoded(path, WHOLE_FILE, text)
            if "episodes" not in record:
                _refuse_repeated_keys(path, text)
            yield place, record
        return
    try:
        items = decode(text, list[msgspec.Raw], path)
    except PathgenError:
        items = decode(text, list[msgspec.Raw], f"{path}{_faulty_record(text)}")
    for number, item in enumerate(items, start=1):
        yield _decoded(path, f"record {number}", item)


def _refuse_repeated_keys(path: StrPath, text: str) -> None:
    """Raise if an object repeats a key, since a decoder silently keeps only its last record."""
    keys = Counter(key for key, _ in json.loads(text, object_pairs_hook=list, parse_int=str))
    for key, times in keys.most_common(1):
        if times > 1:
            raise PathgenError(f'{path}: the key "{key}" repeats. Keep one.')


def _pretty_printed(path: StrPath) -> PathgenError:
    return PathgenError(
        f"{path} is pretty-printed: its records span several lines each, and are in no array. "
        "Write one record a line, as `jq -c . FILE > FIXED.jsonl` does."
    )


def _faulty_record(text: str) -> str:
    """Which record of an array msgspec stopped at. Python's decoder reads on past a NaN."""
    if not (gap := re.match(r"\s*\[\s*", text)):
        return ""
    decoder, numbers = json.JSONDecoder(), count(1)
    while gap:
        number, record = next(numbers), None
        try:
            record, end = decoder.raw_decode(text, gap.end())
            msgspec.json.decode(text[gap.end() : end], type=msgspec.Raw)
        except (ValueError, msgspec.DecodeError, RecursionError):
            return f", record {number}{known_as(record)}"
        gap = _COMMA.match(text, end)
    return f", after record {number},"


def known_as(record: object) -> str:
    """A record's id, to follow its place in a message."""
    keys = record if isinstance(record, dict) else {}
    return next((f" ({key} {keys[key]})" for key in _NAMING if key in keys), "")


def _streamed(path: StrPath, is_results: bool) -> Iterator[Placed]:
    import ijson

    done, unfinished, nesting = 0, 0, Nesting(path)

    def read(size: int) -> bytes:
        nonlocal unfinished
        if (unfinished := unfinished + size) > MAX_RECORD_BYTES:
            raise too_large(f"{path}, record {done + 1}")
        return nesting.checked(stream.read(size).encode())

    with reading(path) as stream, suppress(ijson.JSONError):
        if stream.read(1024).lstrip().startswith("["):
            stream.seek(0)
            for record in ijson.items(SimpleNamespace(read=read), "item", use_float=True):
                if not isinstance(record, dict):
                    break
                done, unfinished = done + 1, 0
                yield f"record {done}", record
            else:
                return
    # ijson names no line or field in its errors, and refuses whole numbers of over 63 bits.
    yield from islice(_whole(path, is_results), done, None)


def _decoded(path: StrPath, place: str, text: str | msgspec.Raw) -> Placed:
    return place, decode(text, Record, f"{path}, {place}")


def encode(records: Iterable[Any]) -> bytes:
    """One record a line."""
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
