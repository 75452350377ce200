"""Stairs rules against what R2R's annotators wrote. docs/rules.md gives the method.

python benchmarks/stairs.py
"""

import re
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

import pathgen
from pathgen.datasets.grouping import chunks_by_scan
from pathgen.world.geometry import Slope, slopes

CLIMBS = {
    Slope.UP: re.compile(r"\b(up|climb|ascend)\b[^.]{0,30}(stair|steps)|upstairs"),
    Slope.DOWN: re.compile(r"\b(down|descend)\b[^.]{0,30}(stair|steps)|downstairs"),
}
Rule = Callable[[pathgen.Scan], np.ndarray]
ALL_SPLITS = "train", "val_seen", "val_unseen"


def agreement(data: pathgen.Data, splits: Sequence[str], slopes_of: Rule) -> tuple[list, list]:
    """For each described climb, whether it is found; for each stairless path, whether flagged."""
    found, false = [], []
    chunks = (chunk for split in splits for chunk in chunks_by_scan(pathgen.read(split, data)))
    for batch in chain.from_iterable(chunks):
        walks = batch.walks
        steps = np.split(slopes_of(walks.scan)[walks.step_edge], walks.first_step[1:])
        for episode, taken in zip(batch.episodes, steps, strict=True):
            texts = [text.lower() for text in episode.instructions]
            for slope, words in CLIMBS.items():
                if sum(bool(words.search(text)) for text in texts) >= 2:
                    found.append(slope in taken)
            if not any("stair" in text or "step" in text for text in texts):
                false.append(taken.any())
    return found, false


def rule(metres: float, with_floor: bool) -> Rule:
    def slopes_of(scan: pathgen.Scan) -> np.ndarray:
        camera = scan.positions[:, 2]
        rises = [z[scan.edge_end] - z[scan.edge_start] for z in (camera, camera - scan.heights)]
        return slopes(rises[0], rises[1] if with_floor else None, metres)

    return slopes_of


if __name__ == "__main__":
    data = pathgen.Data()
    print("| Rule | train: found | false | all splits: found | false |\n|---|---|---|---|---|")
    for metres, with_floor in (0.3, False), (0.15, True), (0.2, True), (0.25, True):
        results = (agreement(data, it, rule(metres, with_floor)) for it in (["train"], ALL_SPLITS))
        shares = " | ".join(f"{np.mean(it):.1%}" for it in chain.from_iterable(results))
        print(f"| camera {'and floor' if with_floor else 'alone'}, {metres} m | {shares} |")
