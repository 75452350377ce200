"""KITTI's format: a 3 by 4 pose matrix on each line, in the frame of the first camera."""

from pathlib import Path

from pathgen.datasets.logs import LogFormat, Poses, bare_table, read_bare_table


def read(path: Path, topic: str | None) -> Poses:
    table, place = read_bare_table(path)
    # Every such log starts at the identity, looking along its way, so only positions are needed.
    return Poses(table[:, 3::4], place, frame="camera", hertz=10)


FORMAT = LogFormat((".kitti", ".txt"), read, fits=lambda path: len(bare_table(path).header) == 12)
