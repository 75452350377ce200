"""StreamVLN's annotations.json, whose records hold Habitat's actions and no positions."""

import msgspec

from pathgen.datasets.episode import as_id
from pathgen.datasets.records import Record
from pathgen.datasets.shapes.shape import Entry, Shape
from pathgen.errors import PathgenError
from pathgen.routes.actions import RIGHT, START, STOP, replayed


class _Annotation(msgspec.Struct):
    id: int | str
    actions: list[int]


class Actions(Shape):
    @staticmethod
    def fits(place: str, first: Record, text: str | None) -> bool:
        return {"id", "actions"} <= first.keys() and not {"path", "positions"} & first.keys()

    def as_r2r(self, entry: Entry) -> Record:
        where = self.where(entry)
        try:
            annotation = msgspec.convert(entry.record, _Annotation)
        except msgspec.ValidationError as error:
            raise PathgenError(f"{where}: {error}. Correct that field.") from None
        for at, action in enumerate(annotation.actions):
            if not (START if at == 0 else STOP) <= action <= RIGHT:
                raise PathgenError(
                    f"{where}: action {at} is {action}. After the first, which is -1, each must be "
                    "0 (stop), 1 (forward), 2 (left) or 3 (right)."
                )
        positions, headings = replayed(annotation.actions, self.file.actions)
        walk = {"positions": positions.tolist(), "headings": headings.tolist(), "scale": 1}
        walk["heading"] = 0.0
        record = {"path_id": as_id(annotation.id)} | super().as_r2r(entry) | walk
        if isinstance(record.get("instructions"), str):  # StreamVLN's loader takes that too.
            record["instructions"] = [record["instructions"]]
        return record
