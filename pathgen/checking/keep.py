"""Writing a dataset's records again, without some of their instructions."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import keeping
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.provenance import meta_path
from pathgen.datasets.write import write_in_shape
from pathgen.errors import PathgenError
from pathgen.files import StrPath, check_writable


class Kept(msgspec.Struct):
    """A record is removed when it has lost every instruction."""

    file: str
    instructions: int = 0
    removed_instructions: int = 0
    removed_records: int = 0


class Keeper:
    """Is told of each instruction in turn whether it goes, which takes a byte, and then writes."""

    def __init__(self, source: Dataset, file: StrPath, other_output: StrPath | None) -> None:
        if other_output is not None and _files(file) & _files(other_output):
            raise PathgenError(f"`keep=` and `out=` would both write {file}. Rename one.")
        check_writable(file)
        self._source, self._file = source, file
        self._stays = bytearray()

    def add(self, removed: Iterable[bool]) -> None:
        self._stays.extend(not goes for goes in removed)

    def write(self, options: dict[str, Any]) -> Kept:
        source = self._source
        kept = Kept(str(self._file), removed_instructions=self._stays.count(0))

        def remaining(episodes: Iterator[Episode]) -> Iterator[Episode]:
            verdicts = iter(self._stays)
            for episode in episodes:
                count = len(episode.instructions)
                was_judged = episode.path != NO_PATH
                stays = list(islice(verdicts, count)) if was_judged else [1] * count
                loses_all = count > 0 and not any(stays)
                kept.instructions += sum(stays)
                if source.reader and episode.raw and len(episode.raw.entries) > 1:
                    kept.removed_records += stays.count(0)  # Each instruction is a record.
                else:
                    kept.removed_records += loses_all
                if not loses_all:
                    yield keeping(episode, stays)

        dataset = source.mapped(remaining, source.name, source.provenance.to_meta())
        meta = {"command": "audit", "options": options, "summary": kept}
        write_in_shape(dataset, self._file, meta=meta)
        return kept


def _files(out: StrPath) -> set[str]:
    return {os.path.realpath(out), os.path.realpath(meta_path(out))}
