"""Writing a dataset's own records again, without some of their instructions."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import PER_INSTRUCTION
from pathgen.datasets.provenance import meta_path
from pathgen.datasets.rewrite import entries_of, write_entries
from pathgen.datasets.shapes.r2r import episode_at
from pathgen.datasets.shapes.shape import Entry, Unmatched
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
        if other_output is not None:
            own, other = (
                {*map(os.path.realpath, (it, meta_path(it)))} for it in (file, other_output)
            )
            if own & other:
                raise PathgenError(f"`keep=` and `out=` would both write {file}. Rename one.")
        check_writable(file)
        self._source, self._file = source, file
        self._stays = bytearray()

    def add(self, removed: Iterable[bool]) -> None:
        self._stays.extend(not one for one in removed)

    def write(self, options: dict[str, Any]) -> Kept:
        # Changed words or filled paths are no longer those of the file.
        source = self._source if self._source.is_as_stored else Dataset(self._source)
        shape, entries = entries_of(source)
        kept, scans = Kept(str(self._file), sum(self._stays), self._stays.count(0)), set()

        def remaining() -> Iterator[Entry]:
            done = 0
            for entry in entries:
                count = len(shape.texts(entry.record))
                try:
                    scans.add(shape.as_r2r(entry).get("scan", ""))
                except Unmatched:  # It was not judged.
                    kept.instructions += count
                    yield entry
                    continue
                stays, done = self._stays[done : done + count], done + count
                if all(stays):
                    yield entry
                elif any(stays):
                    record = entry.record
                    if 1 in stays[stays.index(0) :] and PER_INSTRUCTION not in record:
                        # Its ids are places in the list, which are about to change.
                        episode = episode_at(shape.path, entry.place, shape.as_r2r(entry), True)
                        record = record | {"instr_ids": episode.instr_ids()}
                    yield entry._replace(record=shape.with_only(record, stays))
                else:
                    kept.removed_records += 1

        def meta() -> dict[str, Any]:
            provenance = source.provenance.with_terms(source.data, scans).to_meta()
            return {"command": "audit", "options": options, **provenance, "summary": kept}

        write_entries(shape, remaining(), self._file, meta)
        return kept
