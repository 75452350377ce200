"""ROS's tree of transforms: which of its frames travel, and where one frame lies in another."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.world.geometry import Floats

Link = tuple[str, str]  # A parent frame and its child.
TRAVEL_METRES = 0.25
# REP 105 fixes these to the world, so their motion is a localiser's correction.
_FIXED = re.compile(r"(.*/)?(odom|map|world)(_combined|_frame|_ned|_enu)?")
_BASE = re.compile(r"(.*/)?(base(_link|_footprint)?|body)")


class Samples(NamedTuple):
    """Where a child lay in its parent, in the order of time. Quaternions end with w."""

    times: Floats
    positions: Floats
    quaternions: Floats


class Tree:
    """The links that were seen. Each has its `reach`: how far it got from where it began."""

    def __init__(self) -> None:
        self.reach: dict[Link, float] = {}
        self._starts: dict[Link, tuple[float, ...]] = {}

    def add(self, link: Link, position: tuple[float, ...]) -> None:
        metres = math.dist(position, self._starts.setdefault(link, position))
        self.reach[link] = max(self.reach.get(link, 0.0), metres)

    def chain(self, start: str, end: str) -> list[Link]:
        """Return the fewest links that lead from one frame to another, or none."""
        chains: dict[str, list[Link]] = {start: []}
        queue = [start]
        for frame in queue:
            for link in self.reach:
                if frame in link and (other := link[link[0] == frame]) not in chains:
                    chains[other] = [*chains[frame], link]
                    queue.append(other)
        return chains.get(end, [])

    def routes(self) -> list[Link]:
        """Return each body that travels, in its parent and in each frame that corrects that one."""
        travelling = [link for link, metres in self.reach.items() if metres > TRAVEL_METRES]
        drifts = {
            above
            for link in travelling
            for above in self._above(link)
            if self.reach[above] < self.reach[link]
        }
        return sorted(
            {
                (above[0], link[1])
                for link in travelling
                if link not in drifts and not is_fixed(link[1])
                for above in (link, *self._above(link))
                if self.reach[above]
            }
        )

    def base_of(self, sensor: str) -> str | None:
        """Return the robot's base that a frame hangs from."""
        bases = [parent for parent, _ in self._above((sensor, "")) if _BASE.fullmatch(parent)]
        return bases[0] if bases else None

    def _above(self, link: Link) -> Iterator[Link]:
        frames = [link[0]]
        for frame in frames:
            for parent, child in self.reach:
                if child == frame and parent not in (*frames, link[1]):
                    frames.append(parent)
                    yield parent, child


def is_fixed(frame: str) -> bool:
    return bool(_FIXED.fullmatch(frame))


def composed(start: str, chain: dict[Link, Samples], times: Floats) -> Samples:
    """Return where the chain's last frame lay in `start` at these times.

    Each link is interpolated as tf2 does it. Outside its own times, it keeps its nearest value.
    """
    from scipy.spatial.transform import Rotation

    positions, rotations, frame = np.zeros((len(times), 3)), Rotation.identity(len(times)), start
    for (parent, child), samples in chain.items():
        _check(f"the transform {parent}.{child}", samples, times)
        shifts, quaternions = samples[1:] if samples.times is times else _at(times, samples)
        turns = Rotation.from_quat(quaternions)
        if frame == child:  # The chain goes up the tree here.
            turns = turns.inv()
            shifts = -turns.apply(shifts)
        positions += rotations.apply(shifts)
        rotations, frame = rotations * turns, parent if frame == child else child
    return Samples(times, positions, rotations.as_quat())


def _check(name: str, samples: Samples, times: Floats) -> None:
    if not all(np.isfinite(each).all() for each in samples) or not samples.quaternions.any(1).all():
        raise PathgenError(f"{name} has a NaN or a quaternion of zeros. Give another `topic=`.")
    changes = np.ptp(samples.positions, axis=0).any() or np.ptp(samples.quaternions, axis=0).any()
    if changes and (samples.times[0] > times[-1] or samples.times[-1] < times[0]):
        raise PathgenError(
            f"{name} shares no time with the rest of its chain, as if it had another clock. "
            "Give a `topic=` that does not need it."
        )


def _at(times: Floats, samples: Samples) -> tuple[Floats, Floats]:
    from scipy.spatial.transform import Rotation, Slerp

    known, rows = np.unique(samples.times, return_index=True)
    shifts = np.column_stack([np.interp(times, known, axis) for axis in samples.positions[rows].T])
    if len(known) == 1:
        return shifts, np.repeat(samples.quaternions[rows], len(times), axis=0)
    between = Slerp(known, Rotation.from_quat(samples.quaternions[rows]))
    return shifts, between(times.clip(known[0], known[-1])).as_quat()
