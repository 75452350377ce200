"""Made-up drives whose turns are known, for trying anything that reads trajectories."""

import math
import random
from typing import NamedTuple

import numpy as np

import pathgen

KINDS = "flat", "warehouse", "shallow bends", "arcs", "docking", "spiral"


class Drive(NamedTuple):
    """Straight `legs` in metres, and between them `turns` in degrees, left negative.

    The robot backs along a leg that is negative, and along the curve that leads onto it.
    """

    legs: list
    turns: list
    radius: float = 0.0

    def poses(self, spacing=0.1, noise=0.0, seed=0, heading=0.0):
        """Return positions and headings, from the origin and a heading in degrees."""
        steering, gears = [], []
        for turn, leg in zip([None, *self.turns], self.legs, strict=True):
            steps = (
                0 if turn is None else max(round(math.radians(abs(turn)) * self.radius * 100), 1)
            )
            steering += [turn / steps for _ in range(steps)] + [0] * round(abs(leg) * 100)
            gears += [math.copysign(1, leg)] * (len(steering) - len(gears))
        bearings = np.radians(heading + np.cumsum([0, *steering]))
        moves = np.c_[np.sin(bearings), np.cos(bearings)] * np.c_[[0, *gears]] / 100
        logged = [*range(0, len(moves) - 1, round(spacing * 100)), len(moves) - 1]
        track = np.cumsum(moves, axis=0)[logged]
        track += np.random.default_rng(seed).normal(0, noise, track.shape)
        return track, bearings[logged] % math.tau

    def positions(self, spacing=0.1, noise=0.0, seed=0, heading=0.0):
        return self.poses(spacing, noise, seed, heading)[0]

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


def drive_of_kind(kind, seed):
    """Return a drive of one of the KINDS, which are as unlike each other as real ones are."""
    draw = random.Random(f"{kind} {seed}")
    count = draw.randint(2, 6)

    def legs(*choices):
        return [draw.uniform(*draw.choice(choices)) for _ in range(count + 1)]

    def turns(*choices):
        return [draw.choice([-1, 1]) * draw.uniform(*draw.choice(choices)) for _ in range(count)]

    corners = (90, 90), (46, 110)
    if kind == "flat":
        return Drive(legs((1.5, 1.5), (1.5, 3.5)), turns(*corners), draw.choice([0, 0, 0.3]))
    if kind == "warehouse":
        return Drive(legs((3, 3), (25, 60), (60, 60)), turns((85, 95)), draw.uniform(0, 1))
    if kind == "shallow bends":
        return Drive(legs((2, 15)), turns((3, 25)), draw.uniform(0, 3))
    if kind == "arcs":
        return Drive(legs((2, 6)), turns(*corners, (180, 180)), draw.uniform(0.5, 2.5))
    if kind == "docking":
        ahead = legs((2, 8))[:-1]
        return Drive([*ahead, -draw.uniform(1, 4)], turns(*corners), draw.choice([0, 0.5]))
    laps = draw.choice([-1, 1]) * draw.uniform(270, 1000)
    return Drive([draw.uniform(0, 3), draw.uniform(0, 3)], [laps], draw.uniform(0.7, 5))


if __name__ == "__main__":
    print(pathgen.describe_path(Drive([6, 4], [-90], radius=0.5).positions(), style="precise"))
