"""Draw the map and write the log that the tutorials use: python -m docs.scripts.examples"""

import numpy as np
from PIL import Image, ImageDraw

from docs.scripts.pages import ROOT
from examples.drives import Drive

PIXELS_A_METRE, WIDTH, HEIGHT = 20, 22, 14
UNKNOWN, WALL, FREE = 205, 0, 254
# Each is left, bottom, right and top, in metres.
ROOMS = (
    (1, 6, 21, 8),
    (1, 8.2, 8, 13),
    (8.2, 8.2, 14, 13),
    (14.2, 8.2, 21, 13),
    (1, 1, 10, 5.8),
    (10.2, 1, 21, 5.8),
)
DOORS = (6, 8, 7, 8.2), (9, 8, 10, 8.2), (18.5, 8, 19.5, 8.2), (2, 5.8, 3, 6), (13, 5.8, 14, 6)
FURNITURE = (2.5, 10, 5.5, 11.5), (15.5, 2.5, 19, 3.7), (11.5, 7.6, 12.2, 8), (5, 1, 7.5, 1.9)


def office() -> Image.Image:
    image = Image.new("L", (WIDTH * PIXELS_A_METRE, HEIGHT * PIXELS_A_METRE), UNKNOWN)
    for grey, boxes in (WALL, [(0.8, 0.8, 21.2, 13.2)]), (FREE, ROOMS + DOORS), (WALL, FURNITURE):
        for left, bottom, right, top in boxes:
            corners = np.rint(
                np.multiply([left, HEIGHT - top, right, HEIGHT - bottom], PIXELS_A_METRE)
            )
            ImageDraw.Draw(image).rectangle((corners - [0, 0, 1, 1]).tolist(), fill=grey)
    return image


def robot_log() -> np.ndarray:
    """A drive at 5 Hz with 2 cm of noise, a pause, two corners and a U-turn, in TUM's columns."""
    drive = Drive([6, 4, 7, 3], [-90, 75, 180], radius=0.5)
    exact = drive.positions(0.1, heading=90)
    exact = np.insert(exact, 30, exact[30], axis=0).repeat(
        np.where(np.arange(len(exact) + 1) == 30, 10, 1), axis=0
    )
    moves = np.diff(exact, axis=0, append=[2 * exact[-1] - exact[-2]])
    yaws = np.arctan2(moves[:, 1], moves[:, 0] + 1e-9)
    track, zeros = (
        exact + np.random.default_rng(0).normal(0, 0.02, exact.shape),
        np.zeros((len(exact), 3)),
    )
    return np.c_[np.arange(len(track)) / 5, track, zeros, np.sin(yaws / 2), np.cos(yaws / 2)]


if __name__ == "__main__":
    office().save(ROOT / "examples/office/office.png", optimize=True)
    np.savetxt(
        ROOT / "examples/robot.tum", robot_log(), "%.3f", header="timestamp tx ty tz qx qy qz qw"
    )
