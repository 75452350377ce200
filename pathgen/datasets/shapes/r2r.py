"""R2R's episode records, which are also pathgen's own. R4R, FGR2R and REVERIE add keys to them."""

import math
import re
from functools import lru_cache
from typing import Annotated, Any

import msgspec

from pathgen.datasets.episode import NO_PATH, OF_TRAJECTORY, PER_INSTRUCTION, Episode, problem_with
from pathgen.datasets.records import known_as
from pathgen.datasets.shapes.singles import as_episode_record, is_single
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


class _OwnKeys(msgspec.Struct):
    per_instruction: list[dict[str, Any]]


class PathOnly(msgspec.Struct):
    scan: str
    path: list[str]


_KEYS = frozenset(_Record.__struct_fields__)
_BY_LETTERS = {
    key.replace("_", ""): key for key in {*_KEYS, "instruction", "positions"} - {"distance"}
}
# What stands for a key that a record lacks, where only its words are needed.
_ABSENT = {"scan": "", "path": NO_PATH, "heading": math.nan}
_UNSUPPORTED = {
    ("planner_path", "dialog_history", "nav_steps"): "CVDN's dialogs",
    ("route_panoids", "navigation_text"): "Touchdown's or map2seq's street routes",
    ("turk_annotations",): "ALFRED's tasks",
    ("bboxes",): "SOON's tasks",
}
# Files that are given for episodes by mistake, by keys that tell them apart.
_OTHER_FILES = {
    ("episodes",): "Habitat's episodes. They are no records of R2R's, and only VLN-CE's, which "
    "have an `instruction`, can be read. Give such a file, or the one that it was made from",
    ("trajectory",): "an agent's results. Give the episodes that it ran on, or score it with "
    "`pathgen score RESULTS SOURCE`",
    ("success", "spl"): "an agent's measures. Give the episodes that it ran on, or score it with "
    "`pathgen score RESULTS SOURCE`",
    ("unobstructed", "edges", "links"): "a navigation graph. Give it to `scans=`",
    ("command",): "the .meta.json of a dataset. Give the file beside it",
    ("verdict", "suspicion"): "a report on instructions. Give the episodes that it was made from",
}


def episode_at(
    path: StrPath,
    place: str,
    record: dict[str, Any],
    words_only: bool = False,
    frame: str | None = None,
) -> Episode:
    """The episode of one record, or an error that says where it is."""
    has_words = "instructions" in record or "instruction" in record
    is_trajectory = has_positions(record)
    if "path" not in record and not (is_trajectory or (words_only and has_words)):
        refuse_other_files(path, record)
    if misspelt := _misspelt(tuple(record)):
        raise PathgenError(
            "{}, {}{} has `{}`, but no `{}`. Rename that key.".format(
                path, place, known_as(record), *misspelt
            )
        )
    try:
        own = as_episode_record(record) if is_single(record) else record
        if is_trajectory:
            with naming(f"{path}, {place}{known_as(record)}"):
                episode = _episode_along(own, frame)
        elif words_only and has_words:
            absent = _ABSENT | {"path_id": place.replace(" ", "-")}
            lacking = {key: value for key, value in absent.items() if own.get(key) in (None, [])}
            episode = episode_of(own | lacking)
        else:
            episode = episode_of(own)
    except msgspec.ValidationError as error:
        refuse_other_datasets(path, record)
        remedy = "Add it" if "missing required" in str(error) else "Correct that field"
        raise PathgenError(f"{path}, {place}{known_as(record)}: {error}. {remedy}.") from None
    if problem := problem_with(episode):
        raise PathgenError(f"{path}, {place}{known_as(record)}: {problem}")
    return episode


def has_positions(record: dict[str, Any]) -> bool:
    return "positions" in record and not record.get("path")


def _episode_along(record: dict[str, Any], frame: str | None) -> Episode:
    known = msgspec.convert(record, _Walked)
    extra = {key: value for key, value in record.items() if key not in {*_KEYS, "positions"}}
    given = {key: extra[key] for key in OF_TRAJECTORY if extra.get(key) is not None}
    trajectory = Trajectory(known.positions, known.heading, frame=frame, **given)
    if frame is not None:
        known.positions = trajectory.positions.tolist()
    known.heading = trajectory.heading
    return Episode(**msgspec.structs.asdict(known), extra=extra)


def refuse_other_files(path: StrPath, record: dict[str, Any]) -> None:
    refuse_other_datasets(path, record)
    for keys, kind in _OTHER_FILES.items():
        if not record.keys().isdisjoint(keys):
            raise PathgenError(f"{path} looks like {kind}.")
    if record and all(map(_is_set_of_records, record.values())):
        names = list(record)
        raise PathgenError(
            f"{path} holds sets of episodes by name, such as a model's or a split's: "
            f"{', '.join(names[:5])}. Give one set, as `jq '.[\"{names[0]}\"]' FILE > ONE.json` "
            "writes it."
        )


def _is_set_of_records(value: object) -> bool:
    records = value.values() if isinstance(value, dict) else value if type(value) is list else ()
    first = next(iter(records), None)
    return isinstance(first, dict) and not {"path", "instruction", "instructions"}.isdisjoint(first)


def refuse_other_datasets(path: StrPath, record: dict[str, Any]) -> None:
    for keys, kind in _UNSUPPORTED.items():
        if not record.keys().isdisjoint(keys):
            raise PathgenError(
                f"{path} looks like {kind}, which pathgen does not read. Write each as a record "
                "with `path_id`, `instructions`, and either `positions` or a `scan` and a `path`."
            )


def is_complete(record: dict[str, Any]) -> bool:
    """Whether it has all that R2R's format needs."""
    has_id = "path_id" in record or "instr_id" in record
    has_path = all(record.get(key) not in (None, []) for key in _ABSENT)
    return has_id and (has_path or has_positions(record))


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
    """Only the paths of one of R2R's own files: several times quicker than its episodes."""
    return read_json(split_file, list[PathOnly])


def episode_of(record: dict[str, Any]) -> Episode:
    known = msgspec.convert(record, _Record)
    extra = {key: value for key, value in record.items() if key not in _KEYS}
    if PER_INSTRUCTION in extra:
        own = msgspec.convert(extra, _OwnKeys).per_instruction
        if known.instructions and len(own) != len(known.instructions):
            raise msgspec.ValidationError(f"`{PER_INSTRUCTION}` needs one object an instruction")
    return Episode(**msgspec.structs.asdict(known), extra=extra)


def records_of(episodes: list[Episode]) -> list[Any]:
    return [episode.to_record() if episode.extra else episode for episode in episodes]
