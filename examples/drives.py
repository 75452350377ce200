"""Made-up drives whose turns are known, for trying anything that reads trajectories."""

import math
import random
import re
from typing import NamedTuple

import numpy as np

import pathgen


class Drive(NamedTuple):
    """Straight `legs` in metres, and between them `turns` in degrees, left negative."""

    legs: list
    turns: list
    radius: float = 0.0

    def positions(self, spacing=0.1, noise=0.0, seed=0, heading=0.0):
        """Steer along it, from the origin and a heading in degrees."""
        steering = [np.zeros(round(self.legs[0] * 100))]
        for turn, leg in zip(self.turns, self.legs[1:], strict=True):
            steps = max(round(math.radians(abs(turn)) * self.radius * 100), 1)
            steering += np.full(steps, turn / steps), np.zeros(round(leg * 100))
        bearings = np.radians(heading + np.cumsum(np.concatenate(steering)))
        track = np.cumsum(np.c_[np.sin(bearings), np.cos(bearings)] / 100, axis=0)
        track = np.vstack([(0, 0), track])
        logged = np.vstack([track[: -1 : round(spacing * 100)], track[-1]])
        return logged + np.random.default_rng(seed).normal(0, noise, logged.shape)

    def words(self):
        return [word_for(turn) for turn in self.turns]


def word_for(degrees):
    return "around" if abs(degrees) > 120 else "left" if degrees < 0 else "right"


def random_drive(seed, turns=None):
    draw = random.Random(seed)
    count = turns or draw.randint(1, 5)
    sizes = [draw.choice([draw.uniform(50, 105), 90, 90, 180]) for _ in range(count)]
    legs = [draw.uniform(3, 10) for _ in range(count + 1)]
    return Drive(legs, [size * draw.choice([-1, 1]) for size in sizes], draw.uniform(0, 1))


def dead_reckoned(text, heading):
    """Where doing just what a `precise` text says ends, from the origin."""
    x = y = 0.0
    moves = r"turn around|turn (\d+) degrees (left|right)|for ([\d.]+) meter"
    for degrees, side, metres in re.findall(moves, text.lower()):
        if metres:
            x, y = x + float(metres) * math.sin(heading), y + float(metres) * math.cos(heading)
        else:
            heading += math.radians(int(degrees or 180) * (-1 if side == "left" else 1))
    return x, y


if __name__ == "__main__":
    print(pathgen.describe_path(Drive([6, 4], [-90], radius=0.5).positions(), style="precise"))
