"""Time and peak memory of whole processes."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

PATHGEN = [sys.executable, "-m", "pathgen"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object) -> Cost:
    """Peak memory is that of the largest single process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, usage.ru_maxrss * unit / 1e6)
