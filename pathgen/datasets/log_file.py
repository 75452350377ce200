"""The episodes of a pose log, whatever its format, and the checks that its poses must pass."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.datasets.cameras import Camera
from pathgen.datasets.episode import (
    ACTIONS,
    FACES_ASIDE,
    FIRST_POSE,
    Episode,
    episode_along,
    problem_with,
)
from pathgen.datasets.logs import LogFormat, Poses
from pathgen.datasets.recording import is_recording_folder
from pathgen.datasets.records import unreadable
from pathgen.errors import PathgenError, naming, warn
from pathgen.files import RECORD_ENDINGS
from pathgen.registry import LOG_FORMATS
from pathgen.routes.filming import MOUNTED_DEGREES, Cut, filmed_parts
from pathgen.routes.frames import (
    check_not_a_sensors,
    check_turns_upright,
    check_upright,
    frame_named,
    wanders_in_height,
)
from pathgen.routes.headings import gazes_of, headings_of
from pathgen.routes.levelling import levelled
from pathgen.routes.segments import segments_of
from pathgen.routes.trajectory import Trajectory, in_our_frame, scale_by_speed
from pathgen.tables import first_lines
from pathgen.world.geometry import ActionSize, Floats, step_lengths
from pathgen.world.occupancy import OccupancyMap

# A step is a jump if it is this many times the usual one, or that much faster, and this long.
JUMP_RATIO, JUMP_METRES, SUDDEN_JUMP_METRES = 10, 2.0, 0.5
SUDDEN_RATIO, SUDDEN_SPEED = 4, 5.0  # The second is in metres a second.
STANDING_METRES = 0.02
FEWEST_STEPS = 10  # Fewer poses are waypoints, which may lie at any distance.


def log_format(path: Path) -> LogFormat | None:
    """Return the format of a pose log, or None for a file that may hold episodes."""
    if path.is_dir():
        return LOG_FORMATS["ros"] if is_recording_folder(path) else None
    name = path.name.lower().removesuffix(".gz")
    formats = [known for known in LOG_FORMATS.values() if name.endswith(known.endings)]
    if name.endswith((*RECORD_ENDINGS, ".parquet")):
        return next((known for known in formats if known.fits and known.fits(path)), None)
    if not formats or (formats[0].fits and re.match(r"\s*[\[{]", "".join(first_lines(path)))):
        return None
    for known in formats:
        if known.fits is None or known.fits(path):
            return known
    raise unreadable(
        path, "is no pose log: no header names x and y, and no line has 8, 12 or 13 numbers"
    )


class LogFile:
    """A log is read and checked once. Its episodes have no instructions, and count from 1.

    With a `camera`, they are the parts that can be filmed with actions of this `size`, which
    keep to the free cells of a map.

    Attributes:
        cut: How many `stretches` cannot be filmed, and their `metres`, by reason.
    """

    def __init__(
        self,
        path: Path,
        known: LogFormat,
        frame: str | None,
        topic: str | None,
        segment: float | None,
        scale: float | None,
        camera: Camera | None,
        size: ActionSize,
        occupancy: OccupancyMap | None = None,
    ) -> None:
        if topic is not None and not known.has_topics:
            raise PathgenError(f"{path} is no ROS recording, so it has no topics. Drop `topic=`.")
        if segment is not None and not segment >= 1:
            raise PathgenError(f"`segment=` is {segment}. Give 1 metre or more.")
        self._path, self._segment = path, segment
        log = known.read(path, topic)
        self._trajectory, gazes = trajectory_of(
            path, log, frame, scale, known.has_topics, not camera
        )
        self._filmed: list[tuple[Trajectory, list[int]]] = []
        self.cut: dict[str, dict[str, float]] = {}
        headings = self._trajectory.headings
        self._faces_aside = (
            not (headings is None or gazes is None) and np.cos(headings - gazes).mean() < 0.5
        )
        if camera:
            with naming(path):
                self._film(camera, gazes, size, occupancy)

    def _film(
        self, camera: Camera, gazes: Floats | None, size: ActionSize, occupancy: OccupancyMap | None
    ) -> None:
        log = self._trajectory
        if gazes is None:
            raise PathgenError(
                "it has no orientations, so it does not show where the camera looks. Give a log "
                "that has them."
            )
        if abs(aside := camera.degrees_aside) > MOUNTED_DEGREES:
            raise PathgenError(
                f"{camera.name} is mounted to look {abs(aside):.0f}° to the "
                f"{'right' if aside > 0 else 'left'} of the robot's front, and forward must be the "
                f"middle of a frame. Give `camera=` one within {MOUNTED_DEGREES}° of it."
            )
        times = _times_by(camera, log)
        seen = Trajectory.checked(log.positions, None, times, log.scale or 1, log.flying, gazes)
        for part in filmed_parts(seen, camera.times, size, self._segment, occupancy):
            if isinstance(part, Cut):
                count = self.cut.setdefault(part.reason, {"stretches": 0, "metres": 0.0})
                count["stretches"] += 1
                count["metres"] = round(count["metres"] + part.metres, 2)
            else:
                self._filmed.append(part)
        if not self._filmed:
            cuts = (
                f"{why.replace('_', ' ')}: {it['metres']:.1f} m" for why, it in self.cut.items()
            )
            raise PathgenError(
                f"no stretch of it can be filmed ({'; '.join(cuts)}). Give a camera that faces the "
                "way of travel, on a robot that goes forward."
            )

    def __iter__(self) -> Iterator[Episode]:
        with naming(self._path):
            for number, (part, extra) in enumerate(self._parts(), 1):
                episode = episode_along(part, number)
                episode.extra |= extra
                if problem := problem_with(episode):
                    raise PathgenError(problem)
                yield episode

    def _parts(self) -> Iterator[tuple[Trajectory, dict[str, Any]]]:
        if self._filmed:
            yield from ((part, {ACTIONS: list(actions)}) for part, actions in self._filmed)
            return
        for first, part in segments_of(self._trajectory, self._segment):
            place = {} if part is self._trajectory else {FIRST_POSE: first}
            yield part, {**place, **({FACES_ASIDE: True} if self._faces_aside else {})}


def _times_by(camera: Camera, log: Trajectory) -> Floats:
    """Return the poses' times on the camera's clock. With no clock, picture k is of pose k."""
    if log.times is None or camera.is_numbered:
        if len(camera.times) != len(log.positions):
            raise PathgenError(
                f"its {len(log.positions):,} poses cannot be matched with the "
                f"{len(camera.times):,} pictures of {camera.name}. Give one picture for each pose, "
                "or times for both: a list has a time and a picture's name on each line."
            )
        return camera.times
    if camera.times[-1] < log.times[0] or log.times[-1] < camera.times[0]:
        raise PathgenError(
            f"its poses run from {log.times[0]:.1f} s to {log.times[-1]:.1f} s, and the frames of "
            f"{camera.name} from {camera.times[0]:.1f} s to {camera.times[-1]:.1f} s. Stamp both "
            "by one clock."
        )
    return log.times


def trajectory_of(
    path: Path,
    log: Poses,
    frame: str | None,
    scale: float | None,
    names_frames: bool,
    needs_headings: bool,
) -> tuple[Trajectory, Floats | None]:
    """Return it with the heading of a camera on it, if the log has orientations."""
    for values in log.positions, log.times, log.quaternions, log.yaws:
        if values is not None and not np.isfinite(values).all():
            at = int(np.argwhere(~np.isfinite(values))[0, 0])
            what = "no finite time" if values is log.times else "a NaN or an infinity"
            raise PathgenError(f"{path}, {log.place(at)} has {what}. Correct or remove it.")
    if log.times is not None and (np.diff(log.times) < 0).any():
        at = int((np.diff(log.times) < 0).argmax()) + 1
        raise PathgenError(
            f"{path}, {log.place(at)}: time runs backwards. Sort the poses by time, or split the "
            "log there."
        )
    with naming(path):
        name = (frame or log.frame).lower()
        positions, quaternions = in_our_frame(log.positions, name), log.quaternions
        if quaternions is not None and not quaternions.any(axis=1).all():
            quaternions = None  # Zeros only fill the columns.
        if name == "camera":
            positions, quaternions = levelled(positions, quaternions)
        positions, flying = positions.round(4), log.flying or name == "ned"
    _refuse_jumps(path, log, positions)
    with naming(path):
        if not (flying or frame):
            check_upright(positions)
            check_turns_upright(positions, quaternions, frame_named(name))
            if name == "ros" and quaternions is not None and not names_frames:
                check_not_a_sensors(positions, quaternions)
        flying = flying or wanders_in_height(positions)
        orientations = log.yaws if quaternions is None else quaternions
        headings = gazes = None
        if orientations is not None:
            headings = headings_of(positions, orientations, frame_named(name), frame is not None)
            if headings is not None or (orientations != orientations[0]).any():
                gazes = gazes_of(orientations, frame_named(name))
        logged = log.yaws if log.quaternions is None else log.quaternions
        if (
            needs_headings
            and headings is None
            and logged is not None
            and (logged != logged[0]).any()
        ):
            warn(
                f"{path}: its orientations do not look along its way, so they are not used, "
                "and all its moves are taken to go forwards."
            )
        if scale is None and log.times is None and log.hertz:
            scale = scale_by_speed(positions, np.arange(len(positions)) / log.hertz)
        return Trajectory.checked(positions, None, log.times, scale, flying, headings), gazes


def _refuse_jumps(path: Path, log: Poses, positions: Floats) -> None:
    steps = step_lengths(positions)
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
        # Nothing gets that fast and slows down again within two poses.
        around = np.maximum(np.roll(steps, 2), np.roll(steps, -2)).clip(usual)
        is_fast = steps > np.maximum(SUDDEN_JUMP_METRES, SUDDEN_SPEED * seconds)
        jumps |= is_sudden & is_fast & (steps > SUDDEN_RATIO * around)
    if jumps.any():
        at = int(jumps.argmax())
        raise PathgenError(
            f"{path}, {log.place(at + 1)}: the position jumps by {steps[at]:.1f} m, where a step "
            f"is about {usual:.2g} m. Split the log there, or remove the poses that are wrong."
        )
