"""Rooms from Matterport's SCAN_panorama_to_region.txt, which has a line a viewpoint."""

from collections.abc import Iterator
from pathlib import Path

from pathgen.errors import PathgenError
from pathgen.world.labels import LabelSource, RoomLabel, room_of_letter, rows_of

ENDING = "_panorama_to_region.txt"


def _rooms(file: Path) -> Iterator[RoomLabel]:
    scan = file.name[: file.name.lower().index(ENDING)]
    for where, row in rows_of(file):
        if len(row) != 4:
            raise PathgenError(f"{where}: give an index, a viewpoint, a region and a letter.")
        _, viewpoint, _, letter = row
        yield scan, viewpoint, room_of_letter(letter, where)


SOURCE = LabelSource(endings=(ENDING,), rooms=_rooms)
