"""One object of records, keyed by id, as speakers often write."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from pathgen.datasets.episode import as_id
from pathgen.datasets.records import WHOLE_FILE, Placed, Record, write_object
from pathgen.datasets.shapes.shape import Entry, Shape
from pathgen.errors import PathgenError
from pathgen.files import StrPath


class Keyed(Shape):
    @staticmethod
    def fits(place: str, first: Record, text: str | None) -> bool:
        record = next(iter(first.values()), None)
        keys = {"scan", text, *Shape.text_keys}
        return place == WHOLE_FILE and isinstance(record, dict) and not keys.isdisjoint(record)

    def entries(self, objects: Iterator[Placed]) -> Iterator[Entry]:
        for key, record in self.first.items():
            if not isinstance(record, dict):
                raise PathgenError(f'{self.file.path}, key "{key}" holds no record. Remove it.')
            yield Entry(f'key "{key}"', record, key)

    def as_r2r(self, entry: Entry) -> Record:
        record = super().as_r2r(entry)
        if "instructions" in record:
            return {"path_id": as_id(entry.key or "")} | record
        return {"instr_id": entry.key} | record

    def write(self, out: StrPath, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        self.refuse_lines(out)
        write_object(stream, chunks)
