"""What each kind of generated data adds to R2R. docs/agent-results.md has the figures.

python benchmarks/gain.py FOLDER [--senses captions] [--data preset ...] [--steps 9000] [--plain]

Work that results/gain.jsonl holds is not done again, and the table shows all of it. A --data of
your own is read from FOLDER/NAME.jsonl. To choose between ideas, give --held-out: it trains without
a sixth of train's scans, and scores on those, not on val_unseen.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import plain
from figures import Figures, Results, cell, print_table
from lab import Lab, Trained, scores

import pathgen
from pathgen import agents

# From instructions to an agent's results.
Run = Callable[[pathgen.Dataset], list[dict[str, Any]]]
LIKE_R2R = {"min_edges": 4, "max_edges": 6, "min_distance": 5, "instructions": 1}
SECOND = {"instructions": 1, "seed": 1, "first_id": 2_000_000}  # For the second part of a mix.
TWINS = {"twins": "paper", "natural-twins": "natural"}  # The style of each test on twins.
RESULTS = Results("gain")
train, seen, unseen = map(pathgen.read, ("train", "val_seen", "val_unseen"))
HELD_OUT = set(sorted({episode.scan for episode in train})[3::6])
sample = partial(pathgen.sample, "train", 100_000, **LIKE_R2R)


def preset(n: int = 100_000, **options: Any) -> pathgen.Dataset:
    return pathgen.sample("train", n, preset="augment", **options)


def merged(*parts: pathgen.Dataset) -> pathgen.Dataset:
    return pathgen.read([episode for part in parts for episode in part])


def natural_twins() -> pathgen.Dataset:
    return pathgen.pairs("train", style="natural", min_edges=3, max_edges=7, **SECOND)


def spoken(folder: Path) -> pathgen.Dataset:
    lab = Lab(RESULTS, folder, 0)
    speaker = lab.agent(
        "speaker", train, senses="rooms", policy="generative", steps=1, pretrain_steps=1200
    )
    return agents.describe(speaker(), sample(), instructions=1)


def plain_follower(sources: list[pathgen.Dataset], seed: int, **options: Any) -> Run:
    """It has no checkpoint, so it is trained only if a figure is missing."""
    model = cache(lambda: plain.train(sources, seed, **options))
    return lambda heard: plain.run(model(), heard)


def ours(agent: Trained, heard: pathgen.Dataset) -> list[dict[str, Any]]:
    return agents.run(agent(), heard)


def in_scans(source: pathgen.Dataset, held_out: bool) -> pathgen.Dataset:
    return pathgen.read([episode for episode in source if (episode.scan in HELD_OUT) == held_out])


def measure(lab: Lab, name: str, run: Run, held_out: bool) -> None:
    known, new = (in_scans(seen, False), in_scans(train, True)) if held_out else (seen, unseen)
    lab.once(f"{name}.seen", lambda: scores(run(known), known))
    lab.once(name, lambda: scores(run(new), new))
    lab.once(f"{name}.swap", lambda: scores(run(pathgen.ablate(new, "swap")), new))
    env = "train" if held_out else "val_unseen"

    def both_correct(kind: str) -> Figures:
        pairs = partial(pathgen.pairs, env, style=TWINS[kind], instructions=1)
        twins = lab.stored(f"{kind}-of-{env}", pairs)
        twins = in_scans(twins, True) if held_out else twins
        found = pathgen.diagnose({"original": run(twins)}, twins).conditions["original"]
        return {"sr": round(found.twins.share, 4)}

    for kind in TWINS:
        lab.once(f"{name}.{kind}", partial(both_correct, kind))


def report() -> None:
    rows = []
    for name in sorted({row["name"].split(".")[0] for row in RESULTS.all()} - {"speaker"}):
        known, new = RESULTS.of(f"{name}.seen"), RESULTS.of(name)
        twins = [RESULTS.of(f"{name}.{kind}") for kind in TWINS]
        drops = RESULTS.lead(name, f"{name}.swap")
        rows.append([name, len(new), *map(cell, (known, new, drops, *twins))])
    header = "data, updates x width", "seeds", "seen", "unseen", "drop under swap", *TWINS
    print_table(header, rows)


def main() -> None:
    data = {
        "paper": sample,
        "precise": partial(sample, style="precise"),
        "twins": partial(pathgen.pairs, "train", **LIKE_R2R),
        "natural": partial(sample, style="natural"),
        "preset": preset,
        "preset-400k": partial(preset, instructions=4),
        "preset-2400k": partial(preset, instructions=24),
        "natural-twins": lambda: merged(preset(80_000), natural_twins()),
        "longer": partial(preset, max_edges=10),
        "some-motion": lambda: merged(preset(85_000), preset(15_000, style="motion", **SECOND)),
        "speaker": lambda: spoken(flags.folder),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--senses", choices=["geometry", "rooms", "captions"], default="rooms")
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--data", nargs="*", default=["alone", *data])
    parser.add_argument("--steps", type=int, default=9000)
    parser.add_argument("--width", type=int, default=96)
    parser.add_argument("--mix", type=float, default=0.75)
    parser.add_argument("--finish", type=float, default=0.1)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--plain", action="store_true", help="Train plain.py's follower.")
    flags = parser.parse_args()
    for lab in (Lab(RESULTS, flags.folder, seed) for seed in flags.seeds):
        for kind in flags.data:
            name, sources = f"{flags.senses}-{kind}-{flags.steps}x{flags.width}", [train]
            options = {"senses": flags.senses, "steps": flags.steps, "width": flags.width}
            if kind != "alone":
                file = flags.folder / f"{kind}.jsonl"
                sources.append(lab.stored(kind, data[kind]) if kind in data else pathgen.read(file))
                options |= {"mix": flags.mix, "finish": flags.finish}
                name += f"-mix{100 * flags.mix:.0f}-finish{100 * flags.finish:.0f}"
            if flags.held_out:
                name, sources = f"held-out-{name}", [in_scans(source, False) for source in sources]
            if flags.plain:
                name, run = f"plain-{name}", plain_follower(sources, lab.seed, **options)
            else:
                run = partial(ours, lab.agent(name, *sources, **options))
            measure(lab, name, run, flags.held_out)
    report()


if __name__ == "__main__":
    main()
