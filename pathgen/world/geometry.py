"""The frame and every threshold, defined once. docs/rules.md gives the reasons.

Positions are metres with z up. Angles are degrees: a bearing is 0 along +y, and grows to the right.
Only headings in files are radians.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgen.errors import PathgenError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Track = NDArray[np.complex128]  # Places on the ground, as x + iy.
Angle = TypeVar("Angle", float, Floats)

TURN_DEGREES = 30.0
BEND_DEGREES = 60.0
HEADING_STEP_DEGREES = 30.0
HEADINGS = 12
NO_BEARING_METRES = 0.05
SUCCESS_METRES = 3.0
STAIRS_METRES = 0.2
CAMERA_ONLY_STAIRS_METRES = 0.3
STEP_METRES = 0.05
STEP_GRADIENT = 0.25
TREAD_METRES = 0.4
FINE_METRES = 1.0
ACTION_METRES, ACTION_DEGREES = 0.25, 15  # One of Habitat's steps, and one of its turns.
RADIUS_METRES = 0.2  # Of the robot that drives on a map.


# The sizes that simulators and robots give their actions.
USUAL_TURNS: tuple[float, ...] = 15, 30, 10, 45, 90, 60, 20, 5
USUAL_STRIDES = 0.25, 0.5, 1, 0.1, 0.2


@dataclass(frozen=True)
class ActionSize:
    """The degrees of one action that turns, and the metres of one that moves."""

    turn: float = ACTION_DEGREES
    stride: float = ACTION_METRES

    @classmethod
    def of(cls, turn: float | None, stride: float | None) -> "ActionSize":
        return cls(
            ACTION_DEGREES if turn is None else turn, ACTION_METRES if stride is None else stride
        )

    def __post_init__(self) -> None:
        if not 1 <= self.turn <= 90:
            raise PathgenError(f"`turn=` is {self.turn}. Give 1 to 90 degrees.")
        if not 0.01 <= self.stride <= 10:
            raise PathgenError(f"`stride=` is {self.stride}. Give 0.01 to 10 metres.")

    def __str__(self) -> str:
        return f"turns of {self.turn:g}° and strides of {self.stride:g} m"


class Slope(IntEnum):
    DOWN = -1
    LEVEL = 0
    UP = 1


class Gait(IntEnum):
    """How a step is taken. On a graph it is always FORWARD, up and down stairs too."""

    FORWARD = 0
    BACK = 1
    RISE = 2  # Straight up, as in a lift or a drone.
    SINK = 3
    SPOT = 4  # No move at all, after a last turn on the spot.


def on_grid(values: ArrayLike) -> Floats:
    """Round to a fine binary grid, on which sums and differences are exact.

    Array code and loops then cannot land on different sides of a threshold.
    """
    return np.round(np.asarray(values, dtype=float) * 2.0**30) / 2.0**30


def bearings(offsets: Floats) -> Floats:
    """The bearing of each (dx, dy, dz), or NaN where it is too short across to have one."""
    dx, dy = offsets[:, 0], offsets[:, 1]
    degrees = on_grid(np.degrees(np.arctan2(dx, dy)))
    return np.where(on_grid(np.hypot(dx, dy)) < NO_BEARING_METRES, np.nan, degrees)


def turn_between(facing: Angle, bearing: Angle) -> Angle:
    """The turn from one to the other, in [-180, 180). Negative is left."""
    return (bearing - facing + 180.0) % 360.0 - 180.0


def track_of(positions: Floats) -> Track:
    return positions[:, 0] + 1j * positions[:, 1]


def way_along(bearings: Floats) -> Track:
    """A step of one metre along each bearing."""
    return 1j * np.exp(-1j * np.radians(bearings))


def step_lengths(points: Floats) -> Floats:
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def start_facing(heading: ArrayLike) -> Floats:
    """Where simulators face for a heading in radians: the nearest 30°, halves upward."""
    steps = on_grid(np.degrees(np.mod(heading, 2 * np.pi)) / HEADING_STEP_DEGREES)
    return np.floor(steps + 0.5) % HEADINGS * HEADING_STEP_DEGREES


def heading_of_step(step: ArrayLike) -> Floats:
    """The heading in radians of each of the simulator's twelve directions."""
    return np.round(np.radians(np.asarray(step) * HEADING_STEP_DEGREES), 6)


def degrees_problem(heading: float) -> str | None:
    """Radians may run past one turn, so up to two turns only a whole number is suspect."""
    size = abs(heading)
    if size > 2 * math.tau or (size > math.tau and size == round(size)):
        return (
            f"the heading {heading:g} looks like degrees. Give every heading in radians, here "
            f"{math.radians(heading):.4f}."
        )
    return None


def to_habitat(points: Floats) -> Floats:
    """Habitat has y up."""
    return points[:, [0, 2, 1]] * [1, 1, -1]


def from_habitat(points: Floats) -> Floats:
    return points[:, [0, 2, 1]] * [1, -1, 1]


def slopes(camera_rise: Floats, floor_rise: Floats | None, threshold: float | None = None) -> Ints:
    """Each edge's Slope. Where floors are known, camera and floor must both say stairs."""
    if threshold is None:
        threshold = CAMERA_ONLY_STAIRS_METRES if floor_rise is None else STAIRS_METRES
    rises = on_grid([camera_rise] if floor_rise is None else [camera_rise, floor_rise])
    limit = on_grid(threshold)
    return np.subtract((rises > limit).all(axis=0), (rises < -limit).all(axis=0), dtype=np.intp)


def matching(keys: Ints, sorted_keys: Ints) -> tuple[Ints, Ints]:
    """The indices of every two that are equal, one from each."""
    first = np.searchsorted(sorted_keys, keys)
    counts = np.searchsorted(sorted_keys, keys, "right") - first
    of_keys = np.repeat(np.arange(len(keys)), counts)
    return of_keys, np.arange(len(of_keys)) + (first - np.cumsum(counts) + counts)[of_keys]
