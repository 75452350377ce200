"""TUM's format: a time, a position and a quaternion on each line."""

from pathlib import Path

from pathgen.datasets.logs.shared.log import LogFormat, Poses
from pathgen.datasets.logs.shared.table import bare_rows, read_bare_table


def read(path: Path, topic: str | None) -> Poses:
    table, place = read_bare_table(path)
    return Poses(table[:, 1:4], place, times=table[:, 0], quaternions=table[:, 4:])


FORMAT = LogFormat((".tum", ".txt"), read, fits=lambda lines: bare_rows(lines)[1] == 8)
