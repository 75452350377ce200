"""What `ablate --probe` can tell, against all of val_unseen.

pathgen agent train train --steps 600 --out FOLLOWER
python benchmarks/probe.py FOLLOWER > benchmarks/results/probe.json
"""

import json
import sys
from collections import Counter
from typing import Any

import numpy as np

import pathgen
from pathgen import agents
from pathgen.ablation.masks import MASKS
from pathgen.scoring.results import read_runs
from pathgen.scoring.runs import table_of

SOURCE = pathgen.read("val_unseen")
SIZES = 50, 100, 200, 400
SEEDS = range(100)
VERDICTS = {True: "listens", None: "unclear", False: "does_not"}
Results = list[dict[str, Any]]


def successes(results: Results) -> np.ndarray:
    return table_of(read_runs(results, SOURCE, False), SOURCE).columns["sr"]


def effect(original: Results, masked: Results) -> dict[str, float]:
    before, after = successes(original), successes(masked)
    figures = {"sr": before, "drop": before - after, "changed": before != after}
    return {key: round(float(values.mean()), 4) for key, values in figures.items()}


def diagnosed(original: Results, masked: Results, mask: str, on: pathgen.Dataset) -> dict[str, Any]:
    ids = {instr_id for episode in on for instr_id in episode.instr_ids()}
    results = {
        name: [result for result in results if result["instr_id"] in ids]
        for name, results in (("original", original), (mask, masked))
    }
    diagnosis = pathgen.diagnose(results, on)
    return {"verdict": VERDICTS[diagnosis.listens], "interval": diagnosis.conditions[mask].interval}


def probed(original: Results, masked: Results, mask: str) -> dict[str, Any]:
    whole = effect(original, masked) | diagnosed(original, masked, mask, SOURCE)
    sizes = {}
    for n in SIZES:
        probes = [pathgen.probe(SOURCE, n, seed=seed) for seed in SEEDS]
        trials = [diagnosed(original, masked, mask, probe) for probe in probes]
        low, high = np.array([trial["interval"] for trial in trials]).T
        sizes[n] = {
            "half_width": round(float(np.median(high - low)) / 2, 4),
            "holds_whole_drop": int(((low <= whole["drop"]) & (whole["drop"] <= high)).sum()),
            "verdicts": Counter(trial["verdict"] for trial in trials),
        }
        print(mask, n, sizes[n], file=sys.stderr)
    return {"whole": whole, "probes": sizes}


def main(follower: str) -> None:
    original = agents.run(follower, SOURCE)
    masked = {mask: agents.run(follower, pathgen.ablate(SOURCE, mask)) for mask in MASKS}
    effects = {mask: effect(original, results) for mask, results in masked.items()}
    print(effects, file=sys.stderr)
    cases = {mask: probed(original, masked[mask], mask) for mask in ("swap", "left-right")}
    # An agent that reads nothing and never walks the same way twice: any drop is noise.
    one, other = (pathgen.baseline("random", SOURCE, seed=seed) for seed in (0, 1))
    cases["random walks"] = probed(one, other, "swap")
    print(json.dumps({"seeds": len(SEEDS), "masks": effects, "cases": cases}, indent=1))


if __name__ == "__main__":
    main(sys.argv[1])
