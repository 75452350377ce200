"""EuRoC's ground truth of a drone: nanoseconds, a position, and perhaps a quaternion."""

import re
from dataclasses import replace
from pathlib import Path

from pathgen.datasets.logs import LogFormat, Poses, headed_csv


def read(path: Path, topic: str | None) -> Poses:
    return replace(headed_csv.read(path, topic, tick=1e-9), flying=True)


def fits(path: Path) -> bool:
    table = headed_csv.pose_table(path)
    names = [*map(headed_csv.words_of, table.header if table else ())]
    is_from_openvins = names[:5] == ["time_ns", "px", "py", "pz", "qw"] and "bwx" in names
    return is_from_openvins or any(re.match("p_[a-z]{2}_[a-z]_x", name) for name in names)


FORMAT = LogFormat((".csv", ".tsv", ".txt"), read, fits)
