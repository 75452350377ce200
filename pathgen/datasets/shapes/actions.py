"""StreamVLN's annotations.json, whose records hold Habitat's actions and no positions."""

import msgspec
import numpy as np

from pathgen.datasets.episode import as_id
from pathgen.datasets.records import Record
from pathgen.datasets.shapes.shape import Entry, Shape
from pathgen.errors import PathgenError
from pathgen.world.geometry import ActionSize, Floats

START, STOP, FORWARD, LEFT, RIGHT = -1, 0, 1, 2, 3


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


def replayed(actions: list[int], size: ActionSize) -> tuple[Floats, Floats]:
    """Return the position and the heading at each frame. It starts at the origin, and faces +y."""
    taken = np.array(actions if actions[:1] == [START] else [START, *actions])
    facing = np.radians(size.turn * np.cumsum((taken == RIGHT) * 1 - (taken == LEFT)) % 360)
    moves = np.column_stack([np.sin(facing), np.cos(facing), np.zeros(len(taken))])
    positions = np.cumsum(moves * (size.stride * (taken == FORWARD))[:, None], axis=0)
    return positions.round(4) + 0.0, facing.round(6)
