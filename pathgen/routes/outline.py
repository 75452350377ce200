"""A finely logged route as a few straight steps, which are then read as a coarse graph's are."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pathgen.labels import Sight
from pathgen.routes.corners import corners_of, progress, scale_of, simplified
from pathgen.routes.walks import Pose, Walks, split
from pathgen.world import geometry
from pathgen.world.geometry import Floats, Ints
from pathgen.world.scan import Scan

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


class Chains(Scan):
    """The outlines of some routes as one graph, in which each is a chain of its own.

    Whatever reads walks on a graph can so read trajectories too. `pose` has each node's pose in its
    logged route, and `scale` that route's scale. After the chains come `spare` unlinked nodes.
    """

    shows_other_ways = False
    is_fine = False

    def __init__(self, name: str, outlines: Sequence[Outline], spare: int = 0) -> None:
        self.outlines = outlines
        sizes = np.array([len(outline.points) for outline in outlines])
        self.steps, self._ends = sizes - 1, np.cumsum(sizes)
        self._link_starts = np.delete(np.arange(sizes.sum()), self._ends - 1)
        self.pose = np.concatenate([outline.arrives for outline in outlines])
        self.scale = np.repeat([outline.scale for outline in outlines], sizes)
        points = np.concatenate([*(outline.points for outline in outlines), np.zeros((spare, 3))])
        links = np.column_stack([self._link_starts, self._link_starts + 1])
        super().__init__(name, list(map(str, range(len(points)))), points, links)
        # A level step is as long as it looks from above, even if a drone climbs along it.
        across = np.hypot(*(points[self.edge_end] - points[self.edge_start])[:, :2].T)
        self.edge_length = np.where(self.edge_slope, self.edge_length, geometry.on_grid(across))

    def _slopes(self, rise: Floats) -> Ints:
        onward = np.zeros(len(self), dtype=np.intp)
        onward[self._link_starts] = np.concatenate([outline.slopes for outline in self.outlines])
        start, end = self.edge_start, self.edge_end
        return onward[np.minimum(start, end)] * np.sign(end - start)

    def facing(self, headings: ArrayLike) -> Floats:
        """No simulator snaps a trajectory's heading."""
        return geometry.on_grid(np.degrees(np.mod(headings, 2 * np.pi)))

    def place(self, node: int) -> str:
        return f"pose {self.pose[node] if node < len(self.pose) else None}"

    def outline_at(self, node: int) -> Outline:
        return self.outlines[int(np.searchsorted(self._ends, node, "right"))]

    def walks(self, headings: ArrayLike) -> Walks:
        """Return the walk along each chain."""
        return Walks(self, np.arange(len(self.pose)), self.steps, np.asarray(headings, dtype=float))


def labelled_chains(
    name: str,
    outlines: Sequence[Outline],
    rooms: list[str],
    sights: list[list[Sight]],
    every_room: Sequence[str],
    every_thing: Sequence[str],
) -> Chains:
    """Give each point of the outlines its room and sights.

    A style numbers a scan's kinds of landmark, and draws its words by those numbers. So that no
    route's words depend on the other routes, unlinked nodes carry every kind that the building has.
    """
    spare = ["", *sorted(set(every_room))]
    chains = Chains(name, outlines, len(spare))
    chains.rooms = rooms + spare
    unseen = [Sight(thing, 0.0, 1.0) for thing in sorted(set(every_thing))]
    chains.sights = [*sights, *(unseen if not room else [] for room in spare)] if unseen else None
    return chains


def needs_outline(scan: Scan, as_published: bool) -> bool:
    return scan.is_fine and not as_published


def outlined(walks: Walks) -> Walks:
    """Return walks on a fine graph as walks along their outlines, and other walks as they are."""
    scan = walks.scan
    if not (needs_outline(scan, walks.as_published) and len(walks)):
        return walks
    paths = walks.paths()
    slopes = np.split(scan.edge_slope[walks.step_edge], walks.first_step[1:])
    each = zip(paths, slopes, strict=True)
    outlines = [outline_of(scan.positions[path], 1, of_steps) for path, of_steps in each]
    nodes = [path[at] for path, line in zip(paths, outlines, strict=True) for at in line.arrives]
    rooms, sights = scan.rooms or [""] * len(scan), scan.sights or [[]] * len(scan)
    chains = labelled_chains(
        scan.name,
        outlines,
        [rooms[node] for node in nodes],
        [sights[node] for node in nodes],
        rooms,
        [sight.name for seen in sights for sight in seen],
    )
    if scan.regions:
        chains.regions = [scan.regions[node] for node in nodes] + [-1] * (len(chains) - len(nodes))
    return chains.walks(np.radians(scan.facing(walks.headings)))


def outlined_path(pose: Pose, path: Sequence[int]) -> tuple[Pose, Sequence[int], list[int] | None]:
    """Do as `outlined` for one walk. Also return each new node's index in `path`, if any is new."""
    if not needs_outline(pose.scan, pose.as_published) or len(path) < 2:
        return pose, path, None
    walks = outlined(Walks.of(pose.scan, [path], [np.radians(pose.facing)]))
    return walks.poses()[0], walks.paths()[0], logged_steps(walks)[0]


def logged_steps(walks: Walks) -> list[list[int]]:
    """Return for each node of each walk its index in the route as that was given."""
    if not isinstance(walks.scan, Chains):
        return [list(range(steps + 1)) for steps in walks.steps.tolist()]
    return split(walks.scan.pose[walks.nodes], walks.steps + 1)
