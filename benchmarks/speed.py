"""`pathgen sample --env train` against baseline.py, in turns, as whole processes.

python benchmarks/speed.py [REPEATS] > benchmarks/results/speed.md

A first run has an empty cache, which is arranged through XDG_CACHE_HOME, and so only on Linux.
"""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import PATHGEN, Cost, measure

import pathgen

BASELINE = Path(__file__).with_name("baseline.py")


def cell(costs: tuple[Cost, ...]) -> str:
    times = [cost.seconds for cost in costs]
    memory = max(cost.megabytes for cost in costs)
    return f"{median(times):.2f} s ({min(times):.2f} to {max(times):.2f}), {memory:.0f} MB"


def in_turns(n: str, data: Path) -> tuple[Cost, Cost, Cost]:
    """The baseline, pathgen's first run, and its second."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        outs = (Path(folder, f"{number}.json") for number in range(3))
        ours = *PATHGEN, "sample", "--env", "train", "--n", n, "--data", data, "--out"
        theirs = measure(sys.executable, BASELINE, data, n, next(outs))
        return theirs, measure(*ours, next(outs)), measure(*ours, next(outs))


def main(repeats: int) -> None:
    data = pathgen.Data().folder
    print("| `--n` | baseline | pathgen | times faster | times faster, first run |")
    print("|---|---|---|---|---|")
    for n in "6000", "all":
        runs = [in_turns(n, data) for _ in range(repeats)]
        cold, warm = (median(run[0].seconds / run[at].seconds for run in runs) for at in (1, 2))
        slow, _, fast = zip(*runs, strict=True)
        print(f"| {n} | {cell(slow)} | {cell(fast)} | {warm:.1f} | {cold:.1f} |", flush=True)
    seconds = median(measure(*PATHGEN, "--help").seconds for _ in range(repeats))
    print(f"\n`pathgen --help` takes {seconds:.2f} s.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
