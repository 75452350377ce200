"""How often `diagnose` calls two agents' drops different at p < 0.05, in simulation.

    python benchmarks/false_alarms.py > benchmarks/results/false_alarms.md

Each path has three instructions. Its log-odds of success vary by path, by agent and path, and under
the ablation by seed. The last column is for agents that do differ; in the others they do not.
"""

import numpy as np
from figures import print_table
from scipy.special import expit

from pathgen.scoring.paired import paired_test

TRIALS, INSTRUCTIONS = 4000, 3
RANDOM = np.random.default_rng(1)


def drops(hardness: np.ndarray, seeds: int, luck: float, effect: float) -> np.ndarray:
    odds = hardness + RANDOM.normal(0, 0.7, len(hardness)) + np.full((seeds, 1), 0.5)
    hurt = RANDOM.normal(effect, 0.7, len(hardness)) + RANDOM.normal(0, luck, (seeds, 1))
    before, after = RANDOM.binomial(INSTRUCTIONS, expit([odds, odds - hurt]))
    return before - after


def alarms(paths: int, seeds: int, luck: float, more: float = 0) -> np.ndarray:
    """Return the share of alarms, and that of a test which averages the seeds and forgets them."""
    found, sizes = np.zeros(2), np.full(paths, INSTRUCTIONS)
    for _ in range(TRIALS):
        hardness = RANDOM.normal(0, 1.5, paths)
        terms = [drops(hardness, seeds, luck, 1 + more), -drops(hardness, seeds, luck, 1)]
        averaged = [term.mean(axis=0, keepdims=True) for term in terms]
        found += [paired_test(each, sizes).p < 0.05 for each in (terms, averaged)]
    return found / TRIALS


if __name__ == "__main__":
    rows = []
    for paths in 30, 783:
        for seeds in 2, 3, 5:
            for luck in 0, 0.15, 0.4:
                shares = *alarms(paths, seeds, luck), alarms(paths, seeds, luck, more=0.5)[0]
                rows.append([str(paths), str(seeds), str(luck), *(f"{it:.1%}" for it in shares)])
    header = ["Paths", "Seeds", "Seeds' sd", "False alarms", "Without seeds", "Power at 0.5"]
    print_table(header, rows)
