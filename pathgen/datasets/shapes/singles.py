"""Records of one instruction each, as NavGPT, RxR and trainers' JSON Lines have.

Any container may hold them. Neighbours that share a path are gathered into one episode.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from pathgen.datasets.episode import DERIVED_FROM_WORDS, PER_INSTRUCTION, Episode, as_id

_OF_ONE_INSTRUCTION = DERIVED_FROM_WORDS | {"instr_id", "instruction_id", "annotator_id", "audio"}


class _Single(msgspec.Struct):
    instr_id: str | int | None = None
    instruction: str = ""


def is_single(record: dict[str, Any]) -> bool:
    if "instructions" not in record:
        return "instruction" in record or "instr_id" in record
    texts = record["instructions"]
    one = isinstance(texts, list) and len(texts) == 1
    return one and "instr_enc" in record and "_" in str(record.get("path_id"))


def as_episode_record(record: dict[str, Any]) -> dict[str, Any]:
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
