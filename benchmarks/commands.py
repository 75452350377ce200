"""Each command's processor time and peak memory, beside those of the last release in the same run.

    python benchmarks/commands.py [NAME ...] > benchmarks/results/commands.md

It takes the release from this clone's history. Both read the same files, which the release writes:
natural text on train's scans, a random walker's results, and those of one that follows the path.
The two take turns, and each figure is the median of three.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from figures import print_table

RELEASE, CLONE = "b617227", Path(__file__).parents[1]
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


def main(folder: str, names: list[str]) -> None:
    archive, release = subprocess.check_output(["git", "archive", RELEASE], cwd=CLONE), Path(folder)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    for size in 20_000, 100_000:
        cost(release, f"{SAMPLE} {size} --out @/{size}.jsonl", folder)
        for agent in "random", "shortest":
            cost(release, f"agent run {agent} @/{size}.jsonl --out @/{agent}-{size}.json", folder)
    rows = []
    for label, words in map(WORK.__getitem__, names):
        runs = [[cost(code, words, folder) for code in (release, CLONE)] for _ in range(REPEATS)]
        medians = (map(median, zip(*own, strict=True)) for own in zip(*runs, strict=True))
        cells = ("{:.1f} s, {:.0f} MB".format(*own) for own in medians)
        rows.append([label, *cells, f"{median(old[0] / new[0] for old, new in runs):.1f}"])
    print_table(["Work", "Release 0.2.0", "Now", "Times faster"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, sys.argv[1:] or list(WORK))
