"""Each command's processor time and peak memory.

    python benchmarks/commands.py > benchmarks/results/commands.md
    python benchmarks/commands.py --against COMMIT [NAME ...]

The files hold natural text on train's scans, a random walker's results, and those of one that
follows the path. Each figure is the median of three runs. With --against, that commit's code runs
in turns with this checkout's, on the same files, and the table gains the ratio of their times.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from figures import print_table

CLONE = Path(__file__).parents[1]
REPEATS = 3
SAMPLE = "sample --env train --style natural --instructions 1 --n"
WORK = {
    "sample": ("`sample --style natural`, 300,000 paths", f"{SAMPLE} 300000 --out @/out.jsonl"),
    "verify": ("`verify`, 20,000 natural texts", "verify @/20000.jsonl"),
    "audit": ("`audit`, 20,000", "audit @/20000.jsonl"),
    "stats": ("`stats`, 20,000", "stats @/20000.jsonl"),
    "stats-many": ("`stats`, 100,000", "stats @/100000.jsonl"),
    "stats-people": ("`stats` of R2R train", "stats train"),
    "score": ("`score`, 20,000", "score @/random-20000.json @/20000.jsonl"),
    "score-many": ("`score`, 100,000", "score @/random-100000.json @/100000.jsonl"),
    "diagnose": (
        "`diagnose`, two files of 20,000",
        "diagnose original=@/shortest-20000.json swap=@/random-20000.json --on @/20000.jsonl",
    ),
    "diagnose-many": (
        "`diagnose`, two files of 100,000",
        "diagnose original=@/shortest-100000.json swap=@/random-100000.json --on @/100000.jsonl",
    ),
    "pairs": ("`pairs --env train --n 200`", "pairs --env train --n 200 --out @/out.jsonl"),
}


def cost(code: Path, words: str, folder: str) -> tuple[float, float]:
    """Run the pathgen that is in `code`, with @ for the folder. Return seconds and megabytes."""
    command = [sys.executable, "-m", "pathgen", *words.replace("@", folder).split()]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    process = subprocess.Popen(
        command, cwd=code, stdout=subprocess.DEVNULL, env=os.environ | threads
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {words}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main(folder: str, names: list[str], against: str | None) -> None:
    codes, header = [CLONE], ["Work", "Time and memory"]
    if against:
        archive = subprocess.check_output(["git", "archive", against], cwd=CLONE)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        codes.append(Path(folder))
        header += [against, "Times faster"]
    for size in 20_000, 100_000:
        cost(CLONE, f"{SAMPLE} {size} --out @/{size}.jsonl", folder)
        for agent in "random", "shortest":
            cost(CLONE, f"agent run {agent} @/{size}.jsonl --out @/{agent}-{size}.json", folder)
    rows = []
    for label, words in map(WORK.__getitem__, names):
        runs = [[cost(code, words, folder) for code in codes] for _ in range(REPEATS)]
        row = [label]
        for costs in zip(*runs, strict=True):
            seconds, megabytes = map(median, zip(*costs, strict=True))
            row.append(f"{seconds:.1f} s, {megabytes:.0f} MB")
        if against:
            row.append(f"{median(theirs[0] / ours[0] for ours, theirs in runs):.2f}")
        rows.append(row)
    print_table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=list(WORK))
    parser.add_argument("--against", metavar="COMMIT")
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, **vars(parser.parse_args()))
