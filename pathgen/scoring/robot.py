"""A robot's own runs: pose logs or lists of positions, which are scored with no graph."""

import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.log_file import log_format, trajectory_of
from pathgen.datasets.recording import is_recording_folder
from pathgen.datasets.records import unreadable
from pathgen.errors import PathgenError
from pathgen.registry import LOG_FORMATS
from pathgen.routes.frames import frame_named
from pathgen.routes.trajectory import Trajectory
from pathgen.scoring import metrics
from pathgen.scoring.runs import Run, Runs, Table, check_steps
from pathgen.tables import RECORD_TABLES
from pathgen.world.geometry import SUCCESS_METRES, Floats, step_lengths

# A goal may be just further than this from the start, and 2 m from a twin's.
ROBOT_SUCCESS_METRES = 1.0
# A robot is put on its start by hand, and its log may begin after its first action.
START_METRES, START_DEGREES = 0.5, 30
# Poses nearer than this to the last are left out, or their noise would lengthen the way.
STEP_METRES = 0.2
STOREY_METRES = 1.0  # Heights count only where the route climbs this far.
MOST_OVERSHOOT = 20  # Runs that mostly get this many times further than their routes are in cm.


class LogOptions(NamedTuple):
    """How to read and judge a robot's runs, as `score` describes it."""

    frame: str | None = None
    topic: str | None = None
    odometry: bool | None = None
    radius: float | None = None


AS_LOGGED = LogOptions()


def is_log(file: str) -> bool:
    """It goes by the name where that can tell, so that a damaged log is refused as a log."""
    if not os.path.isfile(file):  # A pipe can be read only once.
        return is_recording_folder(Path(file))
    name = file.lower().removesuffix(".gz")
    if name.endswith(RECORD_TABLES):
        return log_format(Path(file)) is not None
    return any(name.endswith(known.endings) for known in LOG_FORMATS.values())


def episode_named(file: str) -> str:
    path = Path(file)
    return path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


class RobotRun(Run):
    """Positions with z up, in the map's frame or in that of the robot's odometry.

    Attributes:
        points: Those that were logged, about a step apart.
        facing: The heading at the first, if that was logged.
        route, heading: The episode's positions, and its heading at the start.
    """

    points: Floats = np.empty((0, 3))
    facing: float | None = None
    options: LogOptions = AS_LOGGED
    route: Floats = np.empty((0, 3))
    heading: float = 0.0

    @classmethod
    def of_log(cls, file: str, options: LogOptions) -> "RobotRun":
        path = Path(file)
        if (known := log_format(path)) is None:
            raise unreadable(path, "is no pose log")
        if options.topic is not None and not known.has_topics:
            raise PathgenError(f"{path} is no ROS recording, so it has no topics. Drop `topic=`.")
        try:
            log = known.read(path, options.topic)
        except PathgenError as error:
            raise PathgenError(
                f"{error} If that run is lost, remove its log and give `partial=True`."
            ) from None
        for name in "positions", "times", "quaternions", "yaws":
            if (values := getattr(log, name)) is not None and len(values) == 1:
                setattr(log, name, values.repeat(2, axis=0))  # It never moved.
        return cls._of(
            trajectory_of(path, log, options.frame, 1, known.has_topics, False)[0], options
        )

    @classmethod
    def of_positions(cls, positions: Any, headings: Any, options: LogOptions) -> "RobotRun":
        if options.topic is not None:
            raise PathgenError("it is no ROS recording, so it has no topics. Drop `topic=`.")
        if isinstance(positions, list | tuple | np.ndarray) and len(positions) == 1:
            positions = [*positions] * 2  # It never moved.
            headings = [*headings] * 2 if np.ndim(headings) else headings
        return cls._of(Trajectory(positions, headings=headings, frame=options.frame), options)

    @classmethod
    def _of(cls, logged: Trajectory, options: LogOptions) -> "RobotRun":
        points = _thinned(logged.positions)
        check_steps(int(step_lengths(points).sum() / STEP_METRES), ", and give positions in metres")
        return cls(points=points, facing=logged.given_heading, options=options)

    @property
    def needs_graph(self) -> bool:
        return False

    def locate(self, episode: Episode) -> None:
        on_graph = episode.positions is None
        self.route = (
            self.scan.positions[list(self.path)] if on_graph else np.array(episode.positions)
        )
        self.heading = episode.heading
        if len(self.route) < 2:
            raise PathgenError("its episode has no goal. Give the whole path.")

    def jumps(self) -> list[str]:
        return []  # A robot may log at any rate.

    @property
    def metres_from_start(self) -> float:
        return math.dist(self.points[0, :2], self.route[0, :2])

    @property
    def degrees_from_start(self) -> float:
        turn = 0 if self.facing is None else math.remainder(self.facing - self.heading, math.tau)
        return abs(math.degrees(turn))

    @property
    def fits_map(self) -> bool:
        return self.metres_from_start <= START_METRES and self.degrees_from_start <= START_DEGREES

    @property
    def is_from_origin(self) -> bool:
        return math.hypot(*self.points[0, :2]) <= START_METRES

    def on_map(self, is_odometry: bool, mirrored: bool = False) -> Floats:
        """Return its points in the route's frame. Odometry's first pose is laid on the start."""
        moves = self.points - self.points[0]
        ground = self.points[:, 0] + 1j * self.points[:, 1]
        if is_odometry:
            facing = self.facing
            if facing is None:
                frame = frame_named(self.options.frame or "ros")
                facing = math.atan2(*frame.to_ours(np.array([frame.front], float))[0, :2])
            ahead = (ground - ground[0]) * np.exp(1j * facing)  # It now starts along +y.
            ahead = -ahead.conj() if mirrored else ahead
            ground = ahead * np.exp(-1j * self.heading) + complex(*self.route[0, :2])
        return np.c_[ground.real, ground.imag, self.route[0, 2] + moves[:, 2]]

    def arrivals(self, points: Floats, twins_goal: Any, radius: float) -> tuple[Floats, Floats]:
        """Return each point's metres from the goal, and whether stopping there succeeds."""
        metres = np.linalg.norm((points - self.route[-1]) * self.axes, axis=1)
        if twins_goal is None:
            return metres, metres < radius
        if isinstance(twins_goal, str):
            twins_goal = self.scan.positions[self.scan.node_of[twins_goal]]
        to_twins = np.linalg.norm((points - twins_goal) * self.axes, axis=1)
        return metres, metres < np.minimum(radius, to_twins - 1e-6)  # Halfway is right for neither.

    @property
    def axes(self) -> Floats:
        """Leaves out the heights of a level route, since odometry's drift."""
        return np.array([1, 1, np.ptp(self.route[:, 2]) >= STOREY_METRES], float)

    def measures(self, points: Floats, twins_goal: Any, radius: float) -> dict[str, float]:
        errors, arrived = self.arrivals(points, twins_goal, radius)
        places, wanted = (_in_steps(line * self.axes) for line in (points, self.route))
        length, reference = (step_lengths(line * self.axes).sum() for line in (points, self.route))
        nearest = []

        def apart(place: Floats) -> Floats:
            nearest.append((metres := np.linalg.norm(places - place, axis=1)).min())
            return metres

        ndtw, success = metrics.ndtw_of(map(apart, wanted)), float(arrived[-1])
        coverage = np.exp(-np.array(nearest) / SUCCESS_METRES).mean()
        return {
            "length": length,
            "ne": errors[-1],
            "sr": success,
            "osr": float(arrived.any()),
            "spl": success * float(metrics.efficiency(reference, length)),
            "ndtw": ndtw,
            "sdtw": success * ndtw,
            "cls": float(metrics.cls_of(coverage, reference, length)),
        }

    @staticmethod
    def measure(
        matched: Runs, source: Dataset, convention: metrics.Convention, success: str | None
    ) -> Table:
        if convention != metrics.STANDARD or success is not None:
            raise PathgenError(
                f"`success=` and `convention=` need trajectories of viewpoints, which "
                f"{matched.name} lacks. Drop them; `radius=` says how near a robot must stop."
            )
        first = next(iter(matched))
        options: LogOptions = first.options
        radius = options.radius
        if radius is None:
            radius = SUCCESS_METRES if first.path and not matched.twins else ROBOT_SUCCESS_METRES
        elif not 0 < radius < math.inf:
            raise PathgenError(f"`radius=` is {radius}. Give metres, above 0.")
        _check_units(matched)
        is_odometry = _is_odometry(matched, options.odometry)
        columns = {key: np.empty(len(matched)) for key in metrics.METRICS}
        if_mirrored = 0
        for row, run in enumerate(matched):
            twin = matched.twins.get(run.twin_id)
            goal = twin.goal if twin else None
            for key, value in run.measures(run.on_map(is_odometry), goal, radius).items():
                columns[key][row] = value
            if is_odometry:
                if_mirrored += run.arrivals(run.on_map(True, mirrored=True), goal, radius)[1][-1]
        notes = [
            f"A run succeeds if it stops under {radius:g} m from its goal, in a straight line"
            + (", and nearer to it than to its twin's." if matched.twins else "."),
            "The runs are read as odometry: each one's first pose is laid on its episode's start."
            if is_odometry
            else "The runs are read in the map's frame.",
        ]
        doubt = ""
        if if_mirrored > 2 * (succeed := int(columns["sr"].sum())) + 1:
            doubt = (
                f"With left and right exchanged, {if_mirrored:,} runs would succeed and not "
                f"{succeed:,}. Either the robot confuses them, or its frame is not the one that "
                "was read, and needs to be named."
            )
        settings = f"success:<{radius:g}m|poses:{'odometry' if is_odometry else 'map'}"
        return Table(
            columns, "robot", [], f"{settings}|spl:reference|distances:straight", notes, doubt
        )


def _thinned(positions: Floats) -> Floats:
    first, *between, last = positions.tolist()
    kept = [first]
    for position in between:
        if math.dist(position, kept[-1]) >= STEP_METRES:
            kept.append(position)
    return np.array([*kept, last])


def _in_steps(line: Floats) -> Floats:
    """Steps are counted from the start, so that two lines that agree have the same points."""
    along = np.append(0, step_lengths(line).cumsum())
    marks = np.append(np.arange(0, along[-1], STEP_METRES), along[-1])
    return np.stack([np.interp(marks, along, axis) for axis in line.T], axis=1)


def _check_units(matched: Runs) -> None:
    too_far = sum(
        np.ptp(run.points, axis=0).max() > MOST_OVERSHOOT * step_lengths(run.route).sum()
        for run in matched
    )
    if 2 * too_far > len(matched):
        raise PathgenError(
            f"In {matched.name}, most runs get over {MOST_OVERSHOOT} times as far as their routes "
            "are long. Give positions in metres."
        )


def _is_odometry(matched: Runs, stated: bool | None) -> bool:
    """One frame must fit every run, since a run that fits by chance would be scored wrongly."""
    off_map = next((run for run in matched if not run.fits_map), None)
    off_origin = next((run for run in matched if not run.is_from_origin), None)
    unturned = next((run for run in matched if run.facing is None), None)
    if stated:
        if unturned and off_origin:
            raise PathgenError(
                f"{matched.name}, instr_id {unturned.instr_id} has no orientation, and not every "
                "run starts at the origin, so nothing shows which way it faced. Log the yaw too."
            )
        return True
    if not off_map:
        differ = (run.metres_from_start > 0.1 or run.degrees_from_start > 3 for run in matched)
        if stated is None and not off_origin and (unturned or any(differ)):
            raise PathgenError(
                f"The runs of {matched.name} start at the origin, as their episodes do, so they "
                "fit two frames. Give `odometry=True`, or else `odometry=False`."
            )
        return False
    if stated is None and not off_origin:
        if unturned:
            raise PathgenError(
                f"{matched.name}, instr_id {unturned.instr_id} starts at the origin, as odometry "
                "does, but has no orientation that looks along its way. Log the yaw too or, if the "
                "robot starts out facing its frame's front (+x in ROS), give `odometry=True`."
            )
        return True
    # Name the run that is the exception to the frame that most of them fit.
    if off_origin and 2 * sum(run.is_from_origin for run in matched) > len(matched):
        off_map = off_map if stated is False else off_origin
    raise PathgenError(
        f"{matched.name}, instr_id {off_map.instr_id} starts {off_map.metres_from_start:.1f} m and "
        f"{off_map.degrees_from_start:.0f} degrees from its episode's start, so the runs are not "
        "all in the map's frame"
        + (", nor all from odometry's origin" if stated is None else "")
        + ". Check that it is this episode's run. Give `frame=` if the axes are not those of ROS, "
        "or `odometry=True` to lay each run's first pose on its episode's start."
    )
