"""R2R's episode records, which are also pathgen's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from pathgen.episode import Episode
from pathgen.errors import PathgenError
from pathgen.files import StrPath, read_json
from pathgen.formats.records import read_records


class _Record(msgspec.Struct):
    path_id: int | str
    scan: str
    path: Annotated[list[str], msgspec.Meta(min_length=1)]
    heading: float
    distance: float | None = None
    instructions: list[str] = []


class PathOnly(msgspec.Struct):
    scan: str
    path: list[str]


_KEYS = frozenset(_Record.__struct_fields__)


@dataclass
class EpisodeFile:
    """The episodes of a file, read anew each time."""

    path: StrPath

    def __iter__(self) -> Iterator[Episode]:
        for place, record in read_records(self.path):
            try:
                yield episode_of(record)
            except msgspec.ValidationError as error:
                known = f" (path_id {record['path_id']})" if "path_id" in record else ""
                raise PathgenError(
                    f"{self.path}, {place}{known}: {error}. Correct that field."
                ) from None


def read_paths(split_file: StrPath) -> list[PathOnly]:
    """Only the paths of one of R2R's own files: several times quicker than its episodes."""
    return read_json(split_file, list[PathOnly])


def episode_of(record: dict[str, Any]) -> Episode:
    known = msgspec.convert(record, _Record)
    extra = {key: value for key, value in record.items() if key not in _KEYS}
    return Episode(**msgspec.structs.asdict(known), extra=extra)


def records_of(episodes: list[Episode]) -> list[Any]:
    return [episode.to_record() if episode.extra else episode for episode in episodes]
