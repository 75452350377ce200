"""KITTI's format: a 3 by 4 pose matrix on each line, in the frame of the first camera."""

from pathlib import Path

from pathgen.datasets.logs.shared.log import LogFormat, Poses
from pathgen.datasets.logs.shared.table import bare_rows, read_bare_table


def read(path: Path, topic: str | None) -> Poses:
    table, place = read_bare_table(path)
    # Every such log starts at the identity, looking along its way, so only positions are needed.
    return Poses(table[:, 3::4], place, frame="camera")


FORMAT = LogFormat((".kitti", ".txt"), read, fits=lambda lines: bare_rows(lines)[1] == 12)
