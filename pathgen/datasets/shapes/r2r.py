"""R2R's episode records, which pathgen writes too. R4R, FGR2R and REVERIE add keys to them.

A *single* is a record of one instruction, as NavGPT, RxR and trainers' JSON Lines have. Any
container may hold singles. Neighbours that share a path are gathered into one episode.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

import msgspec

from pathgen.datasets.episode import (
    DERIVED_FROM_WORDS,
    NO_PATH,
    OF_TRAJECTORY,
    PER_INSTRUCTION,
    SPANS,
    Z_IS_UP,
    Episode,
    as_id,
    problem_with,
)
from pathgen.datasets.records import known_as, unreadable
from pathgen.errors import PathgenError, naming
from pathgen.files import StrPath, read_json
from pathgen.routes.trajectory import Trajectory


class _Record(msgspec.Struct):
    path_id: int | str
    scan: str
    path: Annotated[list[str], msgspec.Meta(min_length=1)]
    heading: float
    distance: float | None = None
    instructions: list[str] = []


class _Walked(msgspec.Struct):
    """A record with `positions` in place of a path."""

    path_id: int | str
    positions: list[list[float]]
    scan: str = ""
    heading: float | None = None
    distance: float | None = None
    instructions: list[str] = []


class _Single(msgspec.Struct):
    instr_id: str | int | None = None
    instruction: str = ""


class _KeysByText(msgspec.Struct):
    per_instruction: list[dict[str, Any]]


class PathOnly(msgspec.Struct):
    scan: str
    path: list[str]


KEYS_SHOWN = 8
_KEYS = frozenset(_Record.__struct_fields__)
_BY_LETTERS = {
    key.replace("_", ""): key for key in {*_KEYS, "instruction", "positions"} - {"distance"}
}
_OF_ONE_INSTRUCTION = DERIVED_FROM_WORDS | {"instr_id", "instruction_id", "annotator_id", "audio"}
# What stands for a key that a record lacks, where only its words are needed.
_ABSENT = {"scan": "", "path": NO_PATH, "heading": math.nan}


def episode_at(
    path: StrPath,
    place: str,
    record: dict[str, Any],
    words_only: bool = False,
    frame: str | None = None,
) -> Episode:
    """The episode of one record, or an error that says where it is."""
    if misspelt := _misspelt(tuple(record)):
        key, meant = misspelt
        raise PathgenError(
            f"{path}, {place}{known_as(record)} has `{key}`, but no `{meant}`. Rename that key."
        )
    has_words = "instructions" in record or "instruction" in record
    if not (has_words or "path" in record or "positions" in record):
        raise _no_episode(path, place, record)
    try:
        fields = record
        if is_single(record):
            fields = _as_episode_record(record)
        elif "path_id" not in record and "id" in record:  # As in REVERIE's test split.
            fields = record | {"path_id": as_id(record["id"])}
        if has_positions(record):
            with naming(f"{path}, {place}{known_as(record)}"):
                episode = _episode_along(fields, frame)
        elif words_only and has_words:
            absent = _ABSENT | {"path_id": place.replace(" ", "-")}
            lacking = {key: value for key, value in absent.items() if fields.get(key) in (None, [])}
            episode = _episode_on_graph(fields | lacking)
        else:
            episode = _episode_on_graph(fields)
    except msgspec.ValidationError as error:
        if record.keys().isdisjoint(["path_id", "instr_id", "positions"]) and not _has_path(record):
            raise _no_episode(path, place, record) from None
        remedy = "Add it" if "missing required" in str(error) else "Correct that field"
        raise PathgenError(f"{path}, {place}{known_as(record)}: {error}. {remedy}.") from None
    if problem := problem_with(episode):
        raise PathgenError(f"{path}, {place}{known_as(record)}: {problem}")
    return episode


def _no_episode(path: StrPath, place: str, record: dict[str, Any]) -> PathgenError:
    keys = ", ".join(islice(record, KEYS_SHOWN)) or "none"
    return unreadable(path, f"has no episode in {place}, whose keys are {keys}")


def _has_path(record: dict[str, Any]) -> bool:
    """Other formats have a `path` too, which is a file's or a list of points."""
    path = record.get("path")
    return isinstance(path, list) and all(isinstance(step, str) for step in path)


def has_positions(record: dict[str, Any]) -> bool:
    return "positions" in record and not record.get("path")


def _episode_along(record: dict[str, Any], frame: str | None) -> Episode:
    known = msgspec.convert(record, _Walked)
    extra = {key: value for key, value in record.items() if key not in {*_KEYS, "positions"}}
    given = {key: extra[key] for key in OF_TRAJECTORY if extra.get(key) is not None}
    stated = frame or ("ros" if extra.get(Z_IS_UP) else None)
    trajectory = Trajectory(known.positions, known.heading, frame=stated, **given)
    if frame is not None:
        known.positions = trajectory.positions.tolist()
        extra |= {Z_IS_UP: True} if trajectory.looks_tilted else {}
    known.heading = trajectory.heading
    return Episode(**msgspec.structs.asdict(known), extra=extra)


def _episode_on_graph(record: dict[str, Any]) -> Episode:
    known = msgspec.convert(record, _Record)
    extra = {key: value for key, value in record.items() if key not in _KEYS}
    if PER_INSTRUCTION in extra:
        by_text = msgspec.convert(extra, _KeysByText).per_instruction
        if known.instructions and len(by_text) != len(known.instructions):
            raise msgspec.ValidationError(f"`{PER_INSTRUCTION}` needs one object an instruction")
    return Episode(**msgspec.structs.asdict(known), extra=extra)


def is_plain(record: dict[str, Any]) -> bool:
    """Whether R2R's format has all that it needs here, and loses nothing if the words change."""
    has_id = "path_id" in record or "instr_id" in record
    has_route = has_positions(record) or all(record.get(key) not in (None, []) for key in _ABSENT)
    restates_words = not DERIVED_FROM_WORDS.isdisjoint(record.keys() - {SPANS})
    return has_id and has_route and not (is_single(record) or restates_words)


@lru_cache(maxsize=64)
def _misspelt(keys: tuple[str, ...]) -> tuple[str, str] | None:
    """A key that differs from a missing one of R2R's only in case or spacing, and that one."""
    found = {"instruction", "instructions"} if {"instruction", "instructions"} & {*keys} else set()
    found |= {*keys, "path_id"} if "instr_id" in keys else {*keys}
    for key in keys:
        meant = _BY_LETTERS.get(re.sub(r"[\W_]", "", key.lower()))
        if meant and meant not in found:
            return key, meant
    return None


def read_paths(split_file: StrPath) -> list[PathOnly]:
    """Only the paths of one of R2R's splits: several times quicker than its episodes."""
    return read_json(split_file, list[PathOnly])


def is_single(record: dict[str, Any]) -> bool:
    if "instructions" not in record:
        return "instruction" in record or "instr_id" in record
    texts = record["instructions"]
    one = isinstance(texts, list) and len(texts) == 1
    return one and "instr_enc" in record and "_" in str(record.get("path_id"))


def _as_episode_record(record: dict[str, Any]) -> dict[str, Any]:
    """The same record with R2R's keys."""
    record = dict(record)
    if "instructions" in record:  # Recurrent-VLN-BERT keeps the instruction's id in path_id.
        record["instr_id"] = record.pop("path_id")
    single = msgspec.convert(record, _Single)
    if record.pop("instruction", None) is not None:
        record["instructions"] = [single.instruction]
    if single.instr_id is not None:
        record.setdefault("path_id", as_id(str(single.instr_id).rsplit("_", 1)[0]))
    return record


def belong_together(one: Episode, other: Episode) -> bool:
    """Whether neighbouring records are one episode."""

    def shared(episode: Episode) -> tuple[object, ...]:
        heading = repr(episode.heading)  # One that both lack is NaN, which equals nothing.
        route = episode.scan, episode.path, episode.positions, heading, episode.distance
        return episode.path_id, route, len(episode.instructions)

    return shared(one) == shared(other)


def gathered(singles: list[Episode]) -> Episode:
    """One episode. Keys on which its instructions differ go under `per_instruction`."""
    first = singles[0]
    shared = {
        key: value
        for key, value in first.extra.items()
        if key not in _OF_ONE_INSTRUCTION
        and all(key in single.extra and single.extra[key] == value for single in singles)
    }
    by_text = [
        {key: single.extra[key] for key in single.extra if key not in shared} for single in singles
    ]
    for index, keys in enumerate(by_text):
        if keys.get("instr_id") == f"{first.path_id}_{index}":
            del keys["instr_id"]
    texts = [text for single in singles for text in single.instructions]
    extra = shared | ({PER_INSTRUCTION: by_text} if any(by_text) else {})
    return msgspec.structs.replace(first, instructions=texts, extra=extra)


def singles_of(episode: Episode) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each instruction's index and text, and the keys that go with it."""
    record = episode.to_record()
    del record["instructions"]
    record.pop(PER_INSTRUCTION, None)
    each = zip(episode.instructions, episode.keys_by_text(), strict=True)
    for index, (text, keys) in enumerate(each):
        yield index, text, record | keys
