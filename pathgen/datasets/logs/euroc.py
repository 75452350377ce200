"""EuRoC's ground truth of a drone: nanoseconds, a position, and a quaternion with w first."""

import re
from dataclasses import replace
from pathlib import Path

from pathgen.datasets.logs import LogFormat, Poses, bare_table, read_columns
from pathgen.tables import first_lines

_HEADER = re.compile(r"(?i)#\s*timestamp[^,]*,\s*p_\w*x")


def read(path: Path, topic: str | None) -> Poses:
    table, place = read_columns(replace(bare_table(path), separator=","), range(8))
    times, quaternions = table[:, 0] / 1e9, table[:, [5, 6, 7, 4]]
    return Poses(table[:, 1:4], place, times, quaternions, flying=True)


FORMAT = LogFormat((".csv", ".txt"), read, lambda path: any(map(_HEADER.match, first_lines(path))))
