"""EuRoC's ground truth of a drone: nanoseconds, a position, and a quaternion with w first."""

import re
from pathlib import Path

from pathgen.datasets.logs.shared.log import LogFormat, Poses
from pathgen.datasets.logs.shared.table import bare_rows, head_of, read_table

_HEADER = re.compile(r"(?i)#\s*timestamp[^,]*,\s*p_\w*x")


def read(path: Path, topic: str | None) -> Poses:
    table, place = read_table(path, bare_rows(head_of(path))[0], ",", range(8))
    times, quaternions = table[:, 0] / 1e9, table[:, [5, 6, 7, 4]]
    return Poses(table[:, 1:4], place, times, quaternions, flying=True)


FORMAT = LogFormat((".csv", ".txt"), read, fits=lambda lines: any(map(_HEADER.match, lines)))
