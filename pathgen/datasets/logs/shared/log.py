"""What a format of pose log gives, and the checks that turn that into a Trajectory."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathgen.datasets.logs.shared.orientation import start_heading
from pathgen.errors import PathgenError, naming
from pathgen.routes.frames import check_upright, frame_named
from pathgen.routes.trajectory import Trajectory, in_our_frame
from pathgen.world.geometry import Floats

# A step is a jump if it is this many times the usual one, or that much faster, and this long.
JUMP_RATIO, JUMP_METRES, SUDDEN_JUMP_METRES = 10, 2.0, 0.5
STANDING_METRES = 0.02
FEWEST_STEPS = 10  # Fewer poses are waypoints, which may lie at any distance.


@dataclass
class Poses:
    """A log as it is stored, in its `frame`.

    Attributes:
        place: Names the row or the message of a pose, by its index.
        quaternions: Each orientation as x, y, z and w.
        yaws: Each orientation as radians about the frame's vertical axis.
    """

    positions: Floats
    place: Callable[[int], str]
    times: Floats | None = None
    quaternions: Floats | None = None
    yaws: Floats | None = None
    frame: str = "ros"
    flying: bool = False


class LogFormat(NamedTuple):
    """A file with one of the `endings` is read by the first format that `fits` its first lines."""

    endings: tuple[str, ...]
    read: Callable[[Path, str | None], Poses]
    fits: Callable[[list[str]], bool] | None = None
    has_topics: bool = False


def trajectory_of(path: Path, log: Poses, frame: str | None, scale: float | None) -> Trajectory:
    for values in log.positions, log.times, log.quaternions, log.yaws:
        if values is not None and not np.isfinite(values).all():
            at = int(np.argwhere(~np.isfinite(values))[0, 0])
            raise PathgenError(f"{path}, {log.place(at)} has a NaN or an infinity. Remove it.")
    if log.times is not None and (np.diff(log.times) < 0).any():
        at = int((np.diff(log.times) < 0).argmax()) + 1
        raise PathgenError(
            f"{path}, {log.place(at)}: time runs backwards. Sort the poses by time, or split the "
            "log there."
        )
    with naming(path):
        name = frame or log.frame
        positions = in_our_frame(log.positions, name).round(4)
    _refuse_jumps(path, log, positions)
    with naming(path):
        if not log.flying or frame:
            check_upright(positions, is_stated=frame is not None)
        heading = start_heading(positions, log.quaternions, log.yaws, frame_named(name))
        return Trajectory.checked(positions, heading, log.times, scale, log.flying or name == "ned")


def _refuse_jumps(path: Path, log: Poses, positions: Floats) -> None:
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    if np.count_nonzero(steps) < FEWEST_STEPS or steps.max() <= SUDDEN_JUMP_METRES:
        return
    # Pauses would make any move look large, so they are left out if enough moves remain.
    moves = steps[steps > STANDING_METRES]
    usual = np.percentile(moves if len(moves) >= FEWEST_STEPS else steps[steps > 0], 75)
    jumps = steps > max(JUMP_METRES, JUMP_RATIO * usual)
    if log.times is not None:
        seconds = np.diff(log.times)
        is_sudden = seconds <= 2 * np.median(seconds)
        jumps |= is_sudden & (steps > max(SUDDEN_JUMP_METRES, JUMP_RATIO * usual))
    if jumps.any():
        at = int(jumps.argmax())
        raise PathgenError(
            f"{path}, {log.place(at + 1)}: the position jumps by {steps[at]:.1f} m, where a step "
            f"is about {usual:.2g} m. Split the log there, or remove the poses that are wrong."
        )
