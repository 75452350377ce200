"""NaVILA's training records, from walks that StreamVLN rendered: see docs/continuous-training.md.

python navila_records.py data/trajectory_data/pathgen    # writes navila.jsonl there
"""

import argparse
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

MOVES = {
    1: ("move forward", 25, "cm"),
    2: ("turn left", 15, "degree"),
    3: ("turn right", 15, "degree"),
}


def answers(actions: list[int]) -> Iterator[tuple[int, str]]:
    step = 0
    for action, run in groupby(actions[1:]):  # The first is a placeholder.
        words, size, unit = MOVES[action]
        for left in range(len(list(run)), 0, -3):
            yield step, f"The next action is {words} {size * min(left, 3)} {unit}."
            step += min(left, 3)
    yield step, "The next action is stop."


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="It holds StreamVLN's annotations.json.")
folder = parser.parse_args().folder
with open(folder / "navila.jsonl", "w") as out:
    for walk in json.loads((folder / "annotations.json").read_bytes()):
        for step, answer in answers(walk["actions"]):
            frames = [f"{walk['video']}/rgb/{n + 1:03d}.jpg" for n in range(step + 1)]
            record = {"video_id": f"{walk['id']}-{step}", "q": walk["instructions"][0], "a": answer}
            print(json.dumps(record | {"frames": frames}), file=out)
