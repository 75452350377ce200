"""How near the estimates from positions come. docs/continuous.md has the figures.

python benchmarks/positions.py VLN_CE_VAL_SEEN ITS_GROUND_TRUTH R2R_RESULTS_FOR_VAL_SEEN
"""

import gzip
import json
import sys

import numpy as np

import pathgen
from pathgen.scoring.results import read_runs
from pathgen.world.geometry import to_habitat
from pathgen.world.matching import evenly_spaced


def turns(results: object, source: pathgen.Dataset) -> float:
    found = pathgen.diagnose({"original": results}, source, strict=False)
    return found.conditions["original"].turns.share


def on_the_mesh(episodes: str, truth: str) -> dict[str, object]:
    """The release's given walks, which follow each path to its goal."""
    source = pathgen.read(episodes)
    with gzip.open(truth) as stream:
        walks = {key: walk["locations"] for key, walk in json.load(stream).items()}
    runs, misses, ratios = list(read_runs(walks, source)), [], []
    for run in runs:
        points = np.vstack([run.points, run.reference[-1:]])
        left = np.linalg.norm(np.diff(points, axis=0), axis=1)[::-1].cumsum()[::-1]
        estimates = run.metres_to_goal(run.nodes, points[:-1])
        misses += list((estimates - left)[abs(left - 3) < 1])
        ratios.append(estimates[0] / run.geodesic)
    return {
        "metres_off_near_3m_5_50_95": np.percentile(misses, [5, 50, 95]).round(2).tolist(),
        "ratio_at_start_5_50_95": np.percentile(ratios, [5, 50, 95]).round(2).tolist(),
        "walk_is_path": np.mean([run.nodes == run.path for run in runs]),
        "turns_correct": turns(walks, source),
    }


def on_the_graph(results: str) -> dict[str, object]:
    """An agent that goes wrong: its viewpoints, and the same walks as unsteady positions."""
    source, random, walks = pathgen.read("val_seen"), np.random.default_rng(0), {}
    for run in read_runs(results, source):
        points = evenly_spaced(run.scan.positions[run.walk] - [0, 0, 1.4], 1.0)
        points[:, :2] += random.normal(0, 0.2, (len(points), 2))
        walks[run.instr_id] = to_habitat(points).tolist()
    return {
        name: {
            "sr": pathgen.score(given, source, strict=False).sr,
            "turns_correct": turns(given, source),
        }
        for name, given in (("viewpoints", results), ("positions", walks))
    }


if __name__ == "__main__":
    print(json.dumps(on_the_mesh(*sys.argv[1:3]) | on_the_graph(sys.argv[3]), indent=1))
