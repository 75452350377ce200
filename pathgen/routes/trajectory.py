"""A route as bare positions, which needs no graph."""

import math
from functools import cached_property
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from pathgen.errors import PathgenError
from pathgen.limits import MAX_POSES
from pathgen.routes.events import Event, listed_events
from pathgen.routes.frames import check_upright, frame_named, steep_share
from pathgen.routes.levelling import levelled
from pathgen.routes.outline import Outline, outline_of
from pathgen.routes.replay import Driven
from pathgen.routes.routes import Routes
from pathgen.world.geometry import Floats, degrees_problem
from pathgen.world.occupancy import OccupancyMap
from pathgen.world.scan import MAX_COORDINATE_METRES

MAX_SCALE = 1000
# What often gets further than this in so many seconds is a vehicle.
VEHICLE_METRES, VEHICLE_SECONDS, STREET_SCALE = 30, 10, 15
# Of a route divided by its scale. A longer one is likelier to be in centimetres than to be meant.
MAX_METRES = 1_000_000


class Trajectory:
    """A route as positions in metres, however densely they were logged.

    Whatever takes a source of episodes takes a Trajectory, a NumPy array of positions, or a list of
    either. `describe_path` and `audit_text` take one in place of a path and its scan.

    Args:
        positions: A row for each pose: x, y and perhaps z.
        heading: The direction faced at the start, in radians, clockwise from +y once the positions
            are in pathgen's frame. By default the walker faces its first move.
        headings: The direction faced at each pose, as `heading` is given. They show where the robot
            backs up, and how it faces at the end.
        times: The seconds at each pose.
        frame: That of `positions`: "ros" (z up, right-handed, like pathgen's own), "habitat",
            "camera", "ned", "unity" or "unreal". Without it, positions that would be flatter
            with another axis up are refused. A camera's frame is levelled by the plane in which
            it moves.
        scale: How many times larger than a walk indoors the route is. A bend must be that much
            wider to count as a turn. The default is 1, unless `times` show a vehicle's speed.
        flying: Whether it leaves the ground, so that no climb is called stairs.

    Examples:
        >>> route = pathgen.Trajectory([(0, 0), (0, 3), (5, 3)])
        >>> [event.kind for event in route.events()]
        ['straight', 'turn', 'straight', 'stop']
        >>> pathgen.describe_path(route, style="precise")
        'Go forward for 3 meters. Turn 90 degrees right and go straight for 5 meters. Wait here.'
    """

    def __init__(
        self,
        positions: ArrayLike,
        heading: float | None = None,
        *,
        headings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        frame: str | None = None,
        scale: float | None = None,
        flying: bool = False,
    ) -> None:
        points = in_our_frame(positions, frame)
        if frame and frame.lower() == "camera":
            points, _ = levelled(points, None)
        self._set(points, heading, times, scale, flying, headings)
        if not (flying or frame):
            check_upright(self.positions)

    @classmethod
    def checked(
        cls,
        positions: ArrayLike,
        heading: float | None,
        times: ArrayLike | None = None,
        scale: float | None = None,
        flying: bool = False,
        headings: ArrayLike | None = None,
    ) -> "Trajectory":
        """Make one from positions that are known to be in our frame, such as a part of a log."""
        trajectory = cls.__new__(cls)
        trajectory._set(in_our_frame(positions, None), heading, times, scale, flying, headings)
        return trajectory

    def _set(
        self,
        positions: Floats,
        heading: float | None,
        times: ArrayLike | None,
        scale: float | None,
        flying: bool,
        headings: ArrayLike | None,
    ) -> None:
        self.positions = positions
        self.times = None if times is None else _checked_times(times, len(self.positions))
        self.headings = None if headings is None else _checked_headings(headings, len(positions))
        if heading is None and self.headings is not None:
            heading = float(self.headings[0])
        if heading is not None and not math.isfinite(heading):
            raise PathgenError(f"the heading is {heading}. Give it in radians, or leave it out.")
        if heading is not None and (problem := degrees_problem(heading)):
            raise PathgenError(problem)
        if scale is not None and not (isinstance(scale, Real) and 0.01 <= scale <= MAX_SCALE):
            raise PathgenError(f"`scale=` is {scale}. Give 0.01 to {MAX_SCALE:,}; 1 is indoors.")
        if scale is None and self.times is not None:
            scale = scale_by_speed(positions, self.times)
        self.given_heading, self.scale, self.flying = heading, scale, bool(flying)

    @property
    def looks_tilted(self) -> bool:
        """Whether it would be refused if its frame were not given."""
        return not self.flying and steep_share(self.positions) > 0

    def part(self, poses: slice, heading: float | None) -> "Trajectory":
        times, headings = (
            None if known is None else known[poses] for known in (self.times, self.headings)
        )
        return self.checked(
            self.positions[poses], heading, times, self.scale or 1, self.flying, headings
        )

    def __repr__(self) -> str:
        return f"<Trajectory of {len(self.positions):,} poses>"

    @cached_property
    def outline(self) -> Outline:
        return self.outline_on(None)

    def outline_on(self, occupancy: OccupancyMap | None) -> Outline:
        """Return an outline that fits it, and that keeps to the free cells of a map."""
        scale = self.scale or 1
        metres = np.hypot(*np.diff(self.positions[:, :2], axis=0).T).sum()
        if metres > MAX_METRES * scale:
            raise PathgenError(
                f"it is {metres / 1000:,.0f} km long, and the limit is {MAX_METRES // 1000:,} km. "
                "Give its positions in metres, or split it."
            )
        heading = math.nan if self.given_heading is None else self.given_heading
        is_known = self.scale is not None
        driven = Driven(
            self.positions, heading, self.headings, scale, occupancy, scale_is_known=is_known
        )
        return outline_of(driven, self.flying)

    @property
    def heading(self) -> float:
        return self.outline.driven.heading if self.given_heading is None else self.given_heading

    def events(self) -> list[Event]:
        """Find what it does: its turns, its straight stretches, its stairs and its stop.

        Returns:
            A list of `Event`, in order.

        Examples:
            >>> pathgen.Trajectory([(0, 0), (2, 0)], heading=0.0).events()[0].degrees
            90.0
        """
        return next(listed_events(Routes.along("", [self.outline])))


def scale_by_speed(positions: Floats, times: Floats) -> int | None:
    """Return a vehicle's scale, which is about its metres a second, or None for anything slower."""
    later = np.searchsorted(times, times + VEHICLE_SECONDS)
    later = later[later < len(times)]
    if not len(later):
        return None
    metres = np.hypot(*(positions[later, :2] - positions[: len(later), :2]).T)
    speed = np.percentile(metres / (times[later] - times[: len(later)]), 75)
    return min(round(speed), STREET_SCALE) if speed > VEHICLE_METRES / VEHICLE_SECONDS else None


def in_our_frame(positions: ArrayLike, frame: str | None) -> Floats:
    """Return them checked, with three columns and z up."""
    try:
        points = np.asarray(positions, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 2:
        raise PathgenError("give its positions as two or more rows of x, y, or else of x, y, z.")
    if len(points) > MAX_POSES:
        raise PathgenError(
            f"it has {len(points):,} poses, and the limit is {MAX_POSES:,}. Split it."
        )
    sound = (np.abs(points) < MAX_COORDINATE_METRES).all(axis=1)
    if not sound.all():
        raise PathgenError(
            f"position {sound.argmin()} is not finite, or is over {MAX_COORDINATE_METRES:,.0f} m. "
            "Correct or remove it."
        )
    known = frame_named(frame or "ros")
    if points.shape[1] == 2:  # They are the two axes of the ground, in their order.
        points = np.insert(points, known.axes[2], 0, axis=1)
    return known.to_ours(points)


def _checked_times(times: ArrayLike, poses: int) -> Floats:
    try:
        seconds = np.array(times, dtype=float).reshape(poses)
    except (TypeError, ValueError):
        raise PathgenError(f"give a time in seconds for each of its {poses:,} poses.") from None
    sound = np.isfinite(seconds) & (np.diff(seconds, prepend=seconds[0]) >= 0)
    if not sound.all():
        raise PathgenError(
            f"time {sound.argmin()} is not finite, or runs backwards. Sort the poses by time."
        )
    return seconds


def _checked_headings(headings: ArrayLike, poses: int) -> Floats:
    try:
        radians = np.array(headings, dtype=float).reshape(poses)
    except (TypeError, ValueError):
        raise PathgenError(f"give a heading in radians for each of its {poses:,} poses.") from None
    if not np.isfinite(radians).all():
        raise PathgenError(f"heading {np.isfinite(radians).argmin()} is not finite. Correct it.")
    if problem := degrees_problem(float(radians[abs(radians).argmax()])):
        raise PathgenError(problem)
    return radians
