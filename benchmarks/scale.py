"""The whole way at scale: make natural instructions, prove them true and export them for DUET.

python benchmarks/scale.py [INSTRUCTIONS ...] > benchmarks/results/scale.md

The floor is the time that one process takes to parse the same records and write them again.
"""

import sys
import tempfile
import time
from pathlib import Path

import msgspec
from figures import print_table
from measure import PATHGEN, measure

A_PATH = 20  # The pool of train holds about 345,000 paths.


def floor(file: Path) -> float:
    started = time.perf_counter()
    with file.open("rb") as lines, file.with_name("copy").open("wb") as copy:
        copy.writelines(msgspec.json.encode(msgspec.json.decode(line)) for line in lines)
    return time.perf_counter() - started


def whole_way(instructions: int, folder: str) -> list[str]:
    made, paths = Path(folder, "made.jsonl"), instructions // A_PATH
    commands = (
        f"sample --env train --style natural --n {paths} --instructions {A_PATH}"
        f" --out {made} --jobs 2",
        f"verify {made} --truth-only --jobs 2",
        f"export {made} --to duet --out {folder}/duet.json",
    )
    costs = [measure(*PATHGEN, *words.split()) for words in commands]
    cells = [f"{cost.seconds:.0f} s, {cost.megabytes:.0f} MB" for cost in costs]
    return [f"{instructions:,}", *cells, f"{floor(made):.1f} s"]


if __name__ == "__main__":
    rows = []
    for size in map(int, sys.argv[1:] or (500_000, 5_000_000)):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(whole_way(size, scratch))
    commands = "`sample`", "`verify --truth-only`", "`export --to duet`"
    print_table(["Instructions", *commands, "Floor"], rows)
