"""A finely logged route as a few straight steps, which are then read as a coarse graph's are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pathgen.routes.corners import corners_of, progress, scale_of, simplified
from pathgen.world import geometry
from pathgen.world.geometry import Floats, Ints
from pathgen.world.layout import Layout

# A long leg is cut into steps about as long as Matterport's, for landmarks and for the audit.
LONGEST_STEP_METRES = 2.8
# The height of a walk is simplified by more than half a stair's, so that a flight is one line.
HEIGHT_TOLERANCE_METRES = 0.15
STAIRS_GRADIENTS = 0.2, 1.3
LEAST_FLIGHT_METRES = 0.6  # A camera that is held in the hand rises and dips by less.
SNAPPED_METRES = 0.3  # Stairs that begin or end this near to a corner do so at the corner.


@dataclass
class Outline:
    """The `points` of a simplified route, and the Slope of each step between them.

    The walker reaches each point at pose `arrives` of the route as it was logged, and moves on
    after pose `leaves`. `along` has each logged pose's metres along the outline, seen from above.
    """

    logged: Floats
    points: Floats
    slopes: Ints
    arrives: Ints
    leaves: Ints
    along: Floats
    scale: float

    @property
    def bearings(self) -> Floats:
        return geometry.bearings(np.diff(self.points, axis=0))


def outline_of(positions: Floats, scale: float | None, slopes: Ints | None = None) -> Outline:
    """`slopes` are those of the logged steps, where they are known. Else the heights decide."""
    track = positions[:, 0] + 1j * positions[:, 1]
    scale = scale or scale_of(track)
    corners = corners_of(track, scale)
    along, at_corners = np.zeros(len(track)), [0.0]
    for one, other in pairwise(corners):
        start, poses = at_corners[-1], slice(one.last, other.first + 1)
        at_corners.append(start + max(abs(other.point - one.point), 1e-9))
        walked = np.maximum.accumulate(progress(track[poses], one.point, other.point))
        along[poses] = start + walked.clip(0, at_corners[-1] - start)
        along[other.first : other.last + 1] = at_corners[-1]

    if slopes is not None:
        flights = _runs(np.arange(len(track)), slopes)
    else:
        flights = _flights(along, positions[:, 2]) if scale == 1 else []
    climbs = [(along[first], along[last], slope) for first, last, slope in flights]
    marks, step_slopes = _steps(at_corners, climbs, LONGEST_STEP_METRES * scale)

    # Each point that is no corner gets the pose that is nearest to it.
    later = np.searchsorted(along, marks).clip(1, len(along) - 1)
    arrives = later - (marks - along[later - 1] < along[later] - marks)
    leaves, is_corner = arrives.copy(), np.searchsorted(marks, at_corners)
    arrives[is_corner] = [corner.first for corner in corners]
    leaves[is_corner] = [corner.last for corner in corners]
    ground = np.interp(marks, at_corners, [corner.point for corner in corners])
    heights = np.interp(marks, along, positions[:, 2])
    points = np.column_stack([ground.real, ground.imag, heights])
    return Outline(positions, points, step_slopes, arrives, leaves, along, scale)


def _runs(poses: Ints, slopes: Ints) -> list[tuple[int, int, int]]:
    """Return the first pose, the last pose and the Slope of each run that is not level."""
    bounds = np.r_[0, np.flatnonzero(np.diff(slopes)) + 1, len(slopes)].tolist()
    return [(poses[a], poses[b], slopes[a]) for a, b in pairwise(bounds) if slopes[a]]


def _flights(along: Floats, heights: Floats) -> list[tuple[int, int, int]]:
    if np.ptp(heights) < LEAST_FLIGHT_METRES:
        return []
    poses = simplified(along, heights, HEIGHT_TOLERANCE_METRES)
    rise, (least, most) = np.diff(heights[poses]), STAIRS_GRADIENTS
    steep = abs(rise) >= least * np.diff(along[poses])
    return [
        (first, last, slope)
        for first, last, slope in _runs(poses, np.sign(rise).astype(np.intp) * steep)
        # A lift has no run, and is no stairs.
        if LEAST_FLIGHT_METRES
        <= abs(heights[last] - heights[first])
        <= most * (along[last] - along[first])
    ]


def _steps(
    at_corners: list[float], climbs: list[tuple[float, float, int]], longest: float
) -> tuple[Floats, Ints]:
    """Return the metres along the outline of each of its points, and the Slope of each step."""
    marks = np.array(at_corners)
    ends = np.array([(start, end) for start, end, _ in climbs]).reshape(-1, 2)
    nearest = marks[np.rint(np.interp(ends, marks, np.arange(len(marks)))).astype(np.intp)]
    snaps = (abs(nearest - ends) < SNAPPED_METRES) & (nearest[:, :1] != nearest[:, 1:])
    ends = np.where(snaps, nearest, ends)
    marks = np.union1d(marks, ends)
    counts = np.ceil(np.diff(marks) / longest).astype(np.intp)
    marks = np.interp(np.arange(counts.sum() + 1), np.r_[0, np.cumsum(counts)], marks)
    slopes = np.zeros(len(marks) - 1, dtype=np.intp)
    for (first, last), (_, _, slope) in zip(np.searchsorted(marks, ends), climbs, strict=True):
        slopes[first:last] = slope
    return marks, slopes


def layout_of(name: str, outlines: Sequence[Outline]) -> Layout:
    """Return the points of all these outlines, end to end, each linked to its next."""
    points = np.concatenate([outline.points for outline in outlines])
    goals = np.cumsum([len(outline.points) for outline in outlines]) - 1
    starts = np.delete(np.arange(len(points)), goals)
    layout = Layout(name, points, np.column_stack([starts, starts + 1]))
    layout.poses = np.concatenate([outline.arrives for outline in outlines])

    onward = np.zeros(len(points), dtype=np.intp)
    onward[starts] = np.concatenate([outline.slopes for outline in outlines])
    start, end = layout.edge_start, layout.edge_end
    layout.edge_slope = onward[np.minimum(start, end)] * np.sign(end - start)
    # A level step is as long as it looks from above, even if a drone climbs along it.
    across = geometry.on_grid(np.hypot(*layout.edge_offset[:, :2].T))
    layout.edge_length = np.where(layout.edge_slope, layout.edge_length, across)
    return layout
