"""Actions along a logged route, and for each the camera's frame that was taken at its pose.

A trajectory's headings are here those of its camera. docs/video.md states the rules.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.actions import actions_along, replayed
from pathgen.routes.climbs import climbs_of
from pathgen.routes.corners import TOLERANCE_METRES, line_of, smoothed
from pathgen.routes.frames import strides
from pathgen.routes.segments import segments_of
from pathgen.routes.trajectory import Trajectory
from pathgen.world.geometry import TURN_DEGREES, ActionSize, Floats, Ints, Track, track_of
from pathgen.world.occupancy import OccupancyMap

# A frame was taken this near to the pose of its action.
FRAME_METRES, FRAME_DEGREES = 0.5, 25
MOUNTED_DEGREES = 10  # A camera that is mounted this near to the body's front looks ahead.
STRIDE_METRES, LEAST_METRES = 0.2, 1.0
NOISES_PER_STRIDE = 15  # Over such a stride, noise hardly bends the way of travel.
STILL_METRES, STILL_DEGREES = 0.02, 1  # Of frames that are this alike, only the first is used.
# Why a stretch is cut out. One with several reasons counts for the last.
REASONS = FILMED, ASIDE, BACKS_UP, RISES, NO_FRAMES = (
    "",
    "camera_faces_aside",
    "backs_up",
    "rises",
    "frames_missing",
)
NO_ACTIONS, TOO_SHORT = "no_actions_fit", "too_short"


class Film(NamedTuple):
    """For each of the `actions`, the frame that is seen after it, and the pose that it reaches."""

    actions: list[int]
    frames: list[int]
    poses: list[int]


class Cut(NamedTuple):
    reason: str
    metres: float


class _Views(NamedTuple):
    """Some of a camera's `frames`, with the place and the heading at which each was taken."""

    frames: Ints
    places: Track
    headings: Floats


def filmed_parts(
    route: Trajectory,
    times: Floats,
    size: ActionSize,
    segment: float | None,
    occupancy: OccupancyMap | None = None,
) -> Iterator[tuple[Trajectory, list[int]] | Cut]:
    """Yield the parts that can be filmed with frames at these `times`, and the stretches between.

    A part comes with its actions. It is their way, with a pose for each and the time of its frame,
    so that its words are true of just what a model learns to do.
    """
    track, noise = smoothed(track_of(route.positions), 1)
    line = line_of(track, None, TOLERANCE_METRES, 1)
    stride = min(max(STRIDE_METRES, NOISES_PER_STRIDE * noise), LEAST_METRES)
    steady = np.c_[track.real, track.imag, route.positions[:, 2]]
    reasons = _reasons(
        Trajectory.checked(steady, None, route.times, 1, True, route.headings), times, stride
    )
    for climb in climbs_of(line, route.positions[:, 2], 1, route.flying):
        if climb.is_lift:
            reasons[climb.first : climb.last] = REASONS.index(RISES)
    bounds = [0, *(np.flatnonzero(np.diff(reasons)) + 1).tolist(), len(reasons)]
    for first, last in pairwise(bounds):
        along = line.along[first : last + 1]
        if reason := REASONS[reasons[first]]:
            yield Cut(reason, float(np.ptp(along)))
            continue
        for start, part in segments_of(route.part(slice(first, last + 1), None), segment):
            yield from _split(
                part, along[start : start + len(part.positions)], times, size, occupancy
            )


def _reasons(route: Trajectory, times: Floats, stride: float) -> Ints:
    """Return for each step its index in REASONS. The way of travel is that of each `stride`."""
    assert route.times is not None and route.headings is not None
    track = track_of(route.positions)
    reasons = np.zeros(len(track) - 1, np.intp)
    ends = strides(np.c_[track.real, track.imag], stride)
    moves, counts = np.diff(track[ends]), np.diff(ends)
    # A stride may hold a corner, so the camera need only face its way at one of its poses.
    bearings = np.repeat(np.arctan2(moves.real, moves.imag), counts)
    off = np.minimum(*(_off(bearings, at) for at in (route.headings[:-1], route.headings[1:])))
    off = np.minimum.reduceat(off, ends[:-1]) * (abs(moves) > stride * 0.75)
    for reason, least in (ASIDE, FRAME_DEGREES), (BACKS_UP, 180 - 2 * FRAME_DEGREES):
        reasons[np.repeat(off > least, counts)] = REASONS.index(reason)
    reasons[~_is_seen(route, times)] = REASONS.index(NO_FRAMES)
    return reasons


def _is_seen(route: Trajectory, times: Floats) -> np.ndarray:
    """Return whether frames were taken near both ends of each step, and near each other.

    The steps between two frames fail together, so that a part begins and ends at a frame.
    """
    assert route.times is not None and route.headings is not None
    views = _views(route, times)
    if not len(views.frames):
        return np.zeros(len(route.times) - 1, bool)
    between = np.interp(route.times, times[views.frames], np.arange(len(views.frames)))
    nearest = between.round().astype(np.intp)
    is_near = abs(views.places[nearest] - track_of(route.positions)) <= FRAME_METRES - STRIDE_METRES
    is_near &= _off(views.headings[nearest], route.headings) <= FRAME_DEGREES
    is_dense = abs(np.diff(views.places[nearest])) <= 2 * FRAME_METRES - STRIDE_METRES
    gaps = np.searchsorted(times[views.frames], (route.times[:-1] + route.times[1:]) / 2)
    return ~np.isin(gaps, gaps[~(is_near[:-1] & is_near[1:] & is_dense)])


def _split(
    part: Trajectory, along: Floats, times: Floats, size: ActionSize, occupancy: OccupancyMap | None
) -> Iterator[tuple[Trajectory, list[int]] | Cut]:
    """Film a part, or else what lies before and after the place where that fails."""
    waiting = [(0, len(along) - 1)]
    while waiting:
        first, last = waiting.pop()
        if along[last] - along[first] < LEAST_METRES:
            yield Cut(TOO_SHORT, float(along[last] - along[first]))
            continue
        piece = part.part(slice(first, last + 1), None)
        if isinstance(film := film_of(piece, times, size, occupancy), Film):
            yield _way_of(film, piece, times, size), film.actions
            continue
        around = along[first + film] + np.array([-STRIDE_METRES, STRIDE_METRES])
        before, after = (np.searchsorted(along, around) - [1, 0]).clip(first, last).tolist()
        yield Cut(NO_ACTIONS, float(along[after] - along[before]))
        waiting += [ends for ends in [(after, last), (first, before)] if ends[0] < ends[1]]


def _way_of(film: Film, part: Trajectory, times: Floats, size: ActionSize) -> Trajectory:
    assert part.times is not None and part.headings is not None
    positions, headings = replayed(film.actions, size, part.headings[0])
    positions[:, :2] += part.positions[0, :2]
    positions[:, 2] = part.positions[film.poses, 2]
    seen = times[film.frames]
    return Trajectory.checked(positions.round(4), None, seen, 1, part.flying, headings)


def film_of(
    route: Trajectory, times: Floats, size: ActionSize, occupancy: OccupancyMap | None = None
) -> Film | int:
    """Return the simplest actions that all have frames, or else the furthest pose reached."""
    views, reached = _views(route, times), []
    # Whatever the route's scale, a frame must be as near.
    indoors = Trajectory.checked(route.positions, None, None, 1, route.flying, route.headings)
    try:
        outline = indoors.outline_on(occupancy)
    except PathgenError:
        return len(route.positions) // 2
    for actions, poses in actions_along(outline, size):
        positions, headings = replayed(actions, size, outline.driven.heading)
        frames = _nearest(track_of(positions + route.positions[0]), headings, views)
        failed = len(frames)
        if failed == len(actions):
            failed = _first_false_turn(
                positions, headings, views.headings[np.searchsorted(views.frames, frames)]
            )
        if failed == len(actions):
            return Film(actions, frames, poses)
        reached.append(poses[failed])
    return max(reached, default=len(route.positions) // 2)


def _first_false_turn(way: Floats, facings: Floats, seen: Floats) -> int:
    """Return the action at which their `way` turns and the camera's heading does not, or the end.

    Coarse turns tack along a straight line, and words must not name that.
    """
    outline = Trajectory.checked(way, None, None, 1, False, facings).outline
    between = [(one.last + other.first) // 2 for one, other in pairwise(outline.corners)]
    turned = np.degrees(np.diff(seen[[0, *between, -1]]))
    for (corner, degrees), made in zip(outline.turns, turned, strict=True):
        if abs(degrees) >= TURN_DEGREES and made * np.sign(degrees) < TURN_DEGREES / 2:
            return corner.first
    return len(way)


def _views(route: Trajectory, times: Floats) -> _Views:
    """Return those taken along the route. Of a pause, only the first frame is kept."""
    assert route.times is not None and route.headings is not None
    frames = np.arange(*np.searchsorted(times, [route.times[0] - 1e-3, route.times[-1] + 1e-3]))
    places = np.interp(times[frames], route.times, track_of(route.positions))
    headings = np.interp(times[frames], route.times, np.unwrap(route.headings))
    poses = (
        places.real / STILL_METRES,
        places.imag / STILL_METRES,
        np.degrees(headings) / STILL_DEGREES,
    )
    is_new = abs(np.diff(np.round(poses), prepend=np.inf)).sum(axis=0) > 0
    is_new[:-1] |= is_new[1:]  # The last is kept too, as the nearest to the poses that follow.
    return _Views(frames[is_new], places[is_new], headings[is_new])


def _nearest(places: Track, headings: Floats, views: _Views) -> list[int]:
    """Return the frames, in order, that are nearest to these poses in all.

    If a pose has none, the list is only as long as the poses before it.
    """
    totals, rows = np.zeros(len(views.frames)), []
    for place, heading in zip(places, headings, strict=True):
        metres = abs(views.places - place) / FRAME_METRES
        degrees = _off(views.headings, heading) / FRAME_DEGREES
        costs = np.where(np.maximum(metres, degrees) <= 1, metres**2 + degrees**2, np.inf)
        totals = np.minimum.accumulate(totals) + costs
        if not len(possible := np.flatnonzero(totals < np.inf)):
            break
        rows.append((possible, totals[possible]))
    chosen = [len(views.frames)]
    for possible, of_those in reversed(rows):
        chosen.append(possible[of_those[possible <= chosen[-1]].argmin()])
    return views.frames[chosen[:0:-1]].tolist()


def _off(headings: Floats, others: Floats | float) -> Floats:
    """Return the degrees between headings that are given in radians."""
    return abs((np.degrees(headings - others) + 180) % 360 - 180)
