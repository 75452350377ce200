"""The episodes of a pose log, whatever its format, and the checks that its poses must pass."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pathgen.datasets.episode import FIRST_POSE, Episode, episode_along, problem_with
from pathgen.datasets.logs import LogFormat, Poses
from pathgen.datasets.records import unreadable
from pathgen.errors import PathgenError, naming
from pathgen.registry import LOG_FORMATS
from pathgen.routes.frames import CHOICES, Frame, check_upright, frame_named, strides
from pathgen.routes.segments import segments_of
from pathgen.routes.trajectory import Trajectory, in_our_frame
from pathgen.tables import first_lines
from pathgen.world.geometry import Floats

# A step is a jump if it is this many times the usual one, or that much faster, and this long.
JUMP_RATIO, JUMP_METRES, SUDDEN_JUMP_METRES = 10, 2.0, 0.5
STANDING_METRES = 0.02
FEWEST_STEPS = 10  # Fewer poses are waypoints, which may lie at any distance.

STRIDE_METRES = 0.25
# How steadily the orientation must go with the way of travel, from 0 to 1.
LEAST_AGREEMENT = 0.8
MOUNTING_DEGREES = 20


def log_format(path: Path) -> LogFormat | None:
    """Return the format of a pose log, or None for a file that may hold episodes."""
    if path.is_dir():
        return LOG_FORMATS["ros"] if (path / "metadata.yaml").is_file() else None
    name = path.name.lower().removesuffix(".gz")
    formats = [known for known in LOG_FORMATS.values() if name.endswith(known.endings)]
    if not formats or (formats[0].fits and re.match(r"\s*[\[{]", "".join(first_lines(path)))):
        return None
    for known in formats:
        if known.fits is None or known.fits(path):
            return known
    raise unreadable(
        path, "is no pose log: no header names x and y, and no line has 8 or 12 numbers"
    )


class LogFile:
    """A log is read and checked once. Its episodes have no instructions, and count from 1."""

    def __init__(
        self,
        path: Path,
        known: LogFormat,
        frame: str | None,
        topic: str | None,
        segment: float | None,
        scale: float | None,
    ) -> None:
        if topic is not None and not known.has_topics:
            raise PathgenError(f"{path} is no ROS recording, so it has no topics. Drop `topic=`.")
        if segment is not None and not segment >= 1:
            raise PathgenError(f"`segment=` is {segment}. Give 1 metre or more.")
        self._path, self._segment = path, segment
        self._trajectory = _trajectory_of(path, known.read(path, topic), frame, scale)

    def __iter__(self) -> Iterator[Episode]:
        with naming(self._path):
            for number, (first, part) in enumerate(segments_of(self._trajectory, self._segment), 1):
                episode = episode_along(part, number)
                if part is not self._trajectory:
                    episode.extra[FIRST_POSE] = first
                if problem := problem_with(episode):
                    raise PathgenError(problem)
                yield episode


def _trajectory_of(path: Path, log: Poses, frame: str | None, scale: float | None) -> Trajectory:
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
        heading = _start_heading(positions, log.quaternions, log.yaws, frame_named(name))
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


def _start_heading(
    positions: Floats, quaternions: Floats | None, yaws: Floats | None, frame: Frame
) -> float | None:
    """Return the first pose's heading, or None if the body does not look along its way.

    Logs differ in which axis of the body is its front, so that is found from the way of travel.
    Orientations that go against the positions show a frame of the wrong hand, which is refused.
    """
    poses = strides(positions, STRIDE_METRES)
    moves = np.diff(positions[poses, 1] + 1j * positions[poses, 0])  # Their angles are bearings.
    # The first pose, and the middle of each stride.
    at = np.r_[0, (poses[:-1] + poses[1:] + 1) // 2]
    if quaternions is not None and quaternions[at].any(axis=1).all():
        facings = _of_quaternions(quaternions[at], frame)
    elif yaws is not None:
        facings = _of_yaws(yaws[at], frame)
    else:
        return None
    if not moves.any() or np.allclose(facings, facings[0]):
        return None  # An orientation that never changes only fills its columns.

    def agreement(facing: np.ndarray) -> complex:
        return complex((moves * facing[1:].conj()).sum() / np.abs(moves).sum())

    direct, mirrored = agreement(facings), agreement(facings.conj())
    if yaws is not None and np.abs(yaws).max() > math.tau:
        in_degrees = agreement(_of_yaws(np.radians(yaws[at]), frame))
        if abs(in_degrees) > abs(direct):
            raise PathgenError("its yaw looks like degrees. Name that column `yaw_deg`.")
    if abs(mirrored) > max(0.9, abs(direct) + 0.2):
        raise PathgenError(
            "its orientations turn left where its positions turn right, so one is mirrored. "
            f"Correct that sign, or remove the orientations and give `frame=` one of: {CHOICES}."
        )
    quarters = np.angle(direct, deg=True) / 90
    if abs(direct) < LEAST_AGREEMENT or abs(quarters - round(quarters)) * 90 > MOUNTING_DEGREES:
        return None
    return round(float(np.angle(facings[0] * 1j ** round(quarters))) % math.tau, 6)


def _of_yaws(yaws: Floats, frame: Frame) -> np.ndarray:
    quaternions = np.zeros((len(yaws), 4))
    quaternions[:, frame.axes[2]], quaternions[:, 3] = np.sin(yaws / 2), np.cos(yaws / 2)
    return _of_quaternions(quaternions, frame)


def _of_quaternions(quaternions: Floats, frame: Frame) -> np.ndarray:
    """Return where the body's most level axis points, as numbers whose angles are bearings."""
    from scipy.spatial.transform import Rotation

    matrices = Rotation.from_quat(quaternions).as_matrix()
    axes = (frame.to_ours(matrices[:, :, axis]) for axis in range(3))
    level = min(axes, key=lambda vectors: np.abs(vectors[:, 2]).mean())
    return np.exp(1j * np.arctan2(level[:, 0], level[:, 1]))
