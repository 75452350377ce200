"""The processor time and peak memory of each command and its Python call, beside a floor.

    python benchmarks/commands.py MAP [NAME ...] > benchmarks/results/commands.md
    python benchmarks/commands.py --against COMMIT [NAME ...] > benchmarks/results/against.md

MAP is the .yaml of an occupancy map. The inputs hold natural text in train's houses, the results of
a walker that follows the path, and those of a random one. The floor is a Python process that parses
each file that the command names, and writes it again. With --against, that commit's code runs in
turns with this checkout's, on the same files, and a command's figure is the median of three runs.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from figures import print_table

CLONE = Path(__file__).parents[1]
SMALL, REPEATS = 100, 3
SAMPLE = "sample --env train --seed 7 --instructions 1 --n {n}"
NATURAL, OUT = f"{SAMPLE} --style natural", "--out @out.jsonl"


class Work(NamedTuple):
    """`large` is the size of the large input. In the `command`, @ begins the name of a file. In
    the `call`, `texts`, `follower`, `walker` and `out` are such files, and `on_map` is a Data."""

    large: int
    command: str
    call: str


def sampled(options: str) -> str:
    return f"write(sample(n=n, seed=7, instructions=1, {options}), out)"


WORK = {
    "sample": Work(100_000, f"{SAMPLE} {OUT}", sampled("env='train'")),
    "sample --style natural": Work(
        100_000, f"{NATURAL} {OUT}", sampled("env='train', style='natural'")
    ),
    "sample --preset motion": Work(
        2000, f"{SAMPLE} --preset motion {OUT}", sampled("env='train', preset='motion'")
    ),
    "sample, on a map": Work(
        2000,
        f"sample --scans {{map}} --seed 7 --instructions 1 --n {{n}} {OUT}",
        sampled("data=on_map"),
    ),
    "describe": Work(
        20_000,
        f"describe @texts.jsonl --style natural {OUT}",
        "write(describe(texts, style='natural'), out)",
    ),
    "pairs": Work(2000, f"pairs --env train --n {{n}} {OUT}", "write(pairs('train', n), out)"),
    "pairs --vary angle, on a map": Work(
        1000,
        f"pairs --scans {{map}} --vary angle --n {{n}} {OUT}",
        "write(pairs(n=n, data=on_map, vary='angle'), out)",
    ),
    "join": Work(2000, f"join @texts.jsonl {OUT}", "write(join(texts), out)"),
    "negatives": Work(20_000, f"negatives @texts.jsonl {OUT}", "write(negatives(texts), out)"),
    "export --to duet": Work(
        20_000,
        "export @texts.jsonl --to duet --out @out.json",
        "export(texts, 'duet', out.with_suffix('.json'))",
    ),
    "export --to chat": Work(
        2000, f"export @texts.jsonl --to chat {OUT}", "export(texts, 'chat', out)"
    ),
    "check": Work(20_000, "check @duet.json --for duet", "check(duet, 'duet')"),
    "verify": Work(20_000, "verify @texts.jsonl", "verify(texts)"),
    "verify --truth-only": Work(
        100_000, "verify @texts.jsonl --truth-only", "verify(texts, truth_only=True)"
    ),
    "audit": Work(20_000, "audit @texts.jsonl", "audit(texts)"),
    "repair": Work(20_000, f"repair @texts.jsonl {OUT}", "repair(texts, out)"),
    "counterfactuals": Work(20_000, "counterfactuals @texts.jsonl", "counterfactuals(texts)"),
    "stats": Work(20_000, "stats @texts.jsonl", "stats(texts)"),
    "ablate --mask swap": Work(
        20_000, f"ablate @texts.jsonl --mask swap {OUT}", "write(ablate(texts, 'swap'), out)"
    ),
    "score": Work(100_000, "score @walker.json @texts.jsonl", "score(walker, texts)"),
    "diagnose": Work(
        20_000,
        "diagnose original=@follower.json swap=@walker.json --on @texts.jsonl",
        "diagnose({'original': follower, 'swap': walker}, texts)",
    ),
    "plot": Work(
        20_000, "plot @texts.jsonl --out @out.png", "plot(texts, out=out.with_suffix('.png'))"
    ),
    "view": Work(
        2000,
        "view @texts.jsonl --limit {n} --out @out.html",
        "view(texts, out.with_suffix('.html'), limit=n)",
    ),
    "agent run shortest": Work(
        20_000, "agent run shortest @texts.jsonl --out @out.json", "baseline('shortest', texts)"
    ),
}
TARGETS = {
    "verify --truth-only, 100,000 natural texts": WORK["verify --truth-only"],
    "audit train": Work(SMALL, "audit train", ""),
    "stats train": Work(SMALL, "stats train", ""),
    "sample, 100,000 paths": WORK["sample"],
    "sample --style natural, 100,000 paths": WORK["sample --style natural"],
    "score, 20,000 runs": WORK["score"]._replace(large=20_000),
    "score, 100,000 runs": WORK["score"],
}
IN_A_LOOP = {
    "describe_path, in the style `paper`": "describe_path(*route, data=data)",
    "describe_path, in the style `natural`": "describe_path(*route, data=data, style='natural')",
    "describe_path, of 100 positions": "describe_path(positions, heading=0.0)",
    "audit_text, of people's text": "audit_text(episode.instructions[0], *route, data=data)",
    "verify, of one natural text": "verify(read(worded, data=data), style='natural')",
}
# It goes through val_seen house by house, and times the second lap.
LOOP = """
import pathlib, sys, time, numpy
from pathgen import *
data, random = Data(), numpy.random.default_rng(0)
episodes = sorted(read("val_seen", data=data), key=lambda episode: episode.scan)[:200]
natural = list(describe(read(episodes, data=data), style="natural", instructions=1))
for _ in range(2):
    started = time.process_time()
    for episode, worded in zip(episodes, natural):
        route = episode.path, episode.scan, episode.heading
        positions = random.normal((0, 0.15), 0.1, (4, 2)).repeat(25, axis=0).cumsum(axis=0)
        {}
pathlib.Path(sys.argv[1]).write_text(str((time.process_time() - started) / len(episodes)))
"""
# It notes the time of its last call. Only the first pays for the imports and for the houses.
CALL = """
import pathlib, sys, time, warnings
from pathgen import *
warnings.simplefilter("ignore")
folder, n, on_map = pathlib.Path(sys.argv[1]), int(sys.argv[2]), Data(scans=sys.argv[3])
texts, out, duet = folder / "texts.jsonl", folder / "out.jsonl", folder / "duet.json"
follower, walker = folder / "follower.json", folder / "walker.json"
for _ in range(int(sys.argv[4])):
    started = time.process_time()
    {}
(folder / "seconds").write_text(str(time.process_time() - started))
"""
FLOOR = """
import pathlib, sys
from msgspec.json import decode, encode
for file in map(pathlib.Path, sys.argv[1:]):
    content = file.read_bytes()
    if "json" in file.suffix:
        records = content.splitlines() if file.suffix == ".jsonl" else [content]
        content = b"".join(encode(decode(record)) for record in records)
    file.with_name("copy").write_bytes(content)
"""


def cost(*arguments: object, code: Path = CLONE) -> tuple[float, float]:
    """Run Python with the pathgen that is in `code`. Return its seconds and megabytes."""
    command = [sys.executable, *map(str, arguments)]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    process = subprocess.Popen(
        command, cwd=code, stdout=subprocess.DEVNULL, env=os.environ | threads
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


class Bench(NamedTuple):
    scratch: Path
    map: str

    def inputs(self, n: int) -> Path:
        if not (folder := self.scratch / str(n)).exists():
            folder.mkdir()
            self.command(f"{NATURAL} --out @texts.jsonl", n)
            self.command("export @texts.jsonl --to duet --out @duet.json", n)
            self.command("agent run shortest @texts.jsonl --out @follower.json", n)
            self.command("agent run random @texts.jsonl --out @walker.json", n)
        return folder

    def command(self, words: str, n: int, code: Path = CLONE) -> tuple[float, float]:
        words = words.format(n=n, map=self.map).replace("@", f"{self.inputs(n)}/")
        return cost("-m", "pathgen", *words.split(), code=code)

    def call(self, call: str, n: int, times: int) -> float:
        cost("-c", CALL.format(call), self.inputs(n), n, self.map, times)
        return float((self.inputs(n) / "seconds").read_text())

    def row(self, name: str) -> list[str]:
        large, command, call = WORK[name]
        small, again = self.command(command, SMALL)[0], self.call(call, SMALL, 2)
        seconds, megabytes = self.command(command, large)
        files = (self.inputs(large) / file for file in re.findall(r"@(\S+)", command))
        floor, called = cost("-c", FLOOR, *files)[0], self.call(call, large, 1)
        return [
            quoted(name),
            *(f"{small:.2f} s", f"{1000 * again:,.0f} ms", f"{large:,}"),
            *(f"{seconds:.1f} s, {megabytes:.0f} MB", f"{called:.1f} s", f"{floor:.2f} s"),
        ]

    def loop_ratio(self, name: str, other: Path) -> list[str]:
        def seconds(code: Path) -> float:
            cost("-c", LOOP.format(IN_A_LOOP[name]), file := self.scratch / "seconds", code=code)
            return float(file.read_text())

        ours, theirs = seconds(CLONE), seconds(other)
        cells = (f"{1000 * each:.1f} ms" for each in (ours, theirs))
        return [quoted(name), *cells, f"{theirs / ours:.1f}"]

    def ratio(self, name: str, other: Path) -> list[str]:
        if name in IN_A_LOOP:
            return self.loop_ratio(name, other)
        large, command, _ = TARGETS[name]
        runs = [
            [self.command(command, large, code) for code in (CLONE, other)] for _ in range(REPEATS)
        ]
        costs = (map(median, zip(*each, strict=True)) for each in zip(*runs, strict=True))
        cells = [f"{seconds:.1f} s, {megabytes:.0f} MB" for seconds, megabytes in costs]
        return [quoted(name), *cells, f"{median(theirs[0] / ours[0] for ours, theirs in runs):.1f}"]


def quoted(name: str) -> str:
    command, comma, rest = name.partition(", ")
    return f"`{command}`{comma}{rest}"


def main(scratch: Path, names: list[str], against: str | None) -> None:
    if against is None:
        bench = Bench(scratch, os.path.abspath(names.pop(0)))
        header = "Work", "Command, 100", "Call, 100", "Large", "Command", "Call", "Floor"
        print_table(header, map(bench.row, names or WORK))
        return
    archive = subprocess.check_output(["git", "archive", against], cwd=CLONE)
    subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
    rows = (Bench(scratch, "").ratio(name, scratch) for name in names or TARGETS | IN_A_LOOP)
    print_table(["Work", "Now", against, "Times faster"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--against", metavar="COMMIT")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), **vars(parser.parse_args()))
