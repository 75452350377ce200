"""A stand-in for a real robot: python examples/stand_in_robot.py twins.json runs

It is no robot and no model. It reads the `precise` style with one regular expression, drives with
wheels that slip, and logs its poses as a robot would, in a TUM file for each episode. With
--right-angles it hears no degrees, and takes every turn for a right angle.
"""

import argparse
import json
import math
import random
import re
from pathlib import Path

ORDER = re.compile(
    r"turn (?P<degrees>[\d.]+) degrees (?P<side>left|right)|(?P<metres>[\d.]+) meter"
)
HERTZ, METRES_A_SECOND, RADIANS_A_SECOND = 5, 0.4, 0.6
# Standard deviations: the share by which a turn or a move is off, and the error of a logged place.
SLIP, JITTER_METRES = 0.04, 0.01


def drive(text, start, right_angles, noise):
    """Yield x, y and yaw at each tick."""
    x, y, yaw = start["x"], start["y"], start["yaw"]
    yield x, y, yaw
    for order in ORDER.finditer(text.lower()):
        metres, radians = float(order["metres"] or 0), 0.0
        if order["side"]:
            radians = math.pi / 2 if right_angles else math.radians(float(order["degrees"]))
            radians *= 1 if order["side"] == "left" else -1
        ticks = math.ceil(HERTZ * (metres / METRES_A_SECOND + abs(radians) / RADIANS_A_SECOND))
        share = noise.gauss(1, SLIP) / ticks
        for _ in range(ticks):
            yaw += share * radians
            x, y = x + share * metres * math.cos(yaw), y + share * metres * math.sin(yaw)
            yield x + noise.gauss(0, JITTER_METRES), y + noise.gauss(0, JITTER_METRES), yaw


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twins", type=Path, help="a .json that `pathgen pairs` made on a map")
    parser.add_argument("runs", type=Path, help="the folder for the logs")
    parser.add_argument("--right-angles", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    options.runs.mkdir(parents=True, exist_ok=True)
    noise, episodes = random.Random(options.seed), json.loads(options.twins.read_text())
    for episode in episodes:
        poses = drive(
            episode["instructions"][0], episode["start_pose"], options.right_angles, noise
        )
        lines = (
            f"{tick / HERTZ:.1f} {x:.3f} {y:.3f} 0 0 0 {math.sin(yaw / 2):.6f} "
            f"{math.cos(yaw / 2):.6f}\n"
            for tick, (x, y, yaw) in enumerate(poses)
        )
        (options.runs / f"{episode['path_id']}.tum").write_text("".join(lines))
    print(f"The stand-in logged {len(episodes)} runs in {options.runs}.")


if __name__ == "__main__":
    main()
