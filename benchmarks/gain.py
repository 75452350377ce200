"""What each kind of generated data adds to R2R. docs/agent-results.md has the figures.

python benchmarks/gain.py FOLDER --captions FILE [--seeds 0 1 2] [--data natural ...] [--steps N]

Work that FOLDER holds is not done again, and the table shows all of it.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lab import Lab, cell, print_table, seeds_of

import pathgen
from pathgen import agents

LIKE_R2R = {"min_edges": 4, "max_edges": 6, "min_distance": 5, "instructions": 1}
MIX = {"mix": 0.75, "finish": 0.1}
train, seen, unseen = map(pathgen.read, ("train", "val_seen", "val_unseen"))
sample = partial(pathgen.sample, "train", 100_000, **LIKE_R2R)


def spoken(folder: Path) -> pathgen.Dataset:
    speaker = Lab(folder, 0).agent("generative", train, senses="rooms", policy="generative")
    return agents.describe(speaker, sample(), instructions=1)


def stored(file: Path, make: Callable[[], pathgen.Dataset]) -> pathgen.Dataset:
    """Every seed trains on the same data."""
    if not file.exists():
        pathgen.write(make(), file)
    return pathgen.read(file)


def measure(lab: Lab, name: str, agent: Path) -> None:
    lab.score(f"{name}.seen", agent, seen)
    lab.score(name, agent, unseen)
    lab.score(f"{name}.swap", agent, unseen, "swap")
    twins = stored(
        lab.root / "test-twins.jsonl", lambda: pathgen.pairs("val_unseen", instructions=1)
    )

    def both_right() -> object:
        report = pathgen.diagnose({"original": agents.run(agent, twins)}, twins)
        return report.conditions["original"].twins

    lab.once(f"{name}.twins", both_right)


def row(folder: Path, name: str) -> list[object]:
    unseen, seen, swap, twins = (
        seeds_of(folder, name + it) for it in ("", ".seen", ".swap", ".twins")
    )
    drops = [a["sr"] - b["sr"] for a, b in zip(unseen, swap, strict=False)]
    rates = (cell([it["sr"] for it in runs]) for runs in (seen, unseen))
    return [name, len(unseen), *rates, cell(drops), cell([it["share"] for it in twins])]


def main() -> None:
    data = {
        "paper": sample,
        "precise": partial(sample, style="precise"),
        "twins": partial(pathgen.pairs, "train", **LIKE_R2R),
        "natural": partial(sample, style="natural"),
        "objects": lambda: sample(style="natural", data=pathgen.Data(objects=flags.captions)),
        "speaker": lambda: spoken(flags.folder),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--captions", required=True, help="NavGPT's, for the objects.")
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--data", nargs="*", choices=["alone", *data], default=["alone", *data])
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--width", type=int, default=64)
    flags = parser.parse_args()
    for lab in (Lab(flags.folder, seed) for seed in flags.seeds):
        for kind in flags.data:
            extra = [stored(flags.folder / f"{kind}.jsonl", data[kind])] if kind in data else []
            name, mix = f"{kind}-{flags.steps}x{flags.width}", MIX if extra else {}
            measure(
                lab,
                name,
                lab.agent(
                    name, train, *extra, senses="rooms", steps=flags.steps, width=flags.width, **mix
                ),
            )
    names = sorted({it.name.split(".")[0] for it in flags.folder.glob("seed-*/*.seen.json")})
    header = "data, updates x width", "seeds", "val_seen", "val_unseen", "drop under swap", "twins"
    print_table(header, (row(flags.folder, name) for name in names))


if __name__ == "__main__":
    main()
