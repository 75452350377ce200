"""TUM's format: a time, a position and a quaternion on each line."""

from pathlib import Path

from pathgen.datasets.logs import LogFormat, Poses, bare_table, in_seconds, read_bare_table


def read(path: Path, topic: str | None) -> Poses:
    table, place = read_bare_table(path)
    return Poses(table[:, 1:4], place, in_seconds(table[:, 0]), table[:, 4:])


FORMAT = LogFormat((".tum", ".txt", ".csv"), read, lambda path: len(bare_table(path).header) == 8)
