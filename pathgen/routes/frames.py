"""The frames in which positions are logged, and how each is turned into pathgen's own."""

import re
from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.corners import TOLERANCE_METRES
from pathgen.world.geometry import Floats


class Frame(NamedTuple):
    """Our x, y and z are its columns `axes`, times these `signs`. A body in it faces `front`."""

    axes: tuple[int, int, int]
    signs: tuple[int, int, int]
    front: tuple[int, int, int]
    help: str

    def to_ours(self, vectors: Floats) -> Floats:
        return vectors[:, self.axes] * self.signs + 0.0


FRAMES = {
    "ros": Frame((0, 1, 2), (1, 1, 1), (1, 0, 0), "z up, right-handed"),
    "habitat": Frame((0, 2, 1), (1, -1, 1), (0, 0, -1), "y up, right-handed"),
    "camera": Frame((0, 2, 1), (1, 1, -1), (0, 0, 1), "y down, right-handed"),
    "ned": Frame((1, 0, 2), (1, 1, -1), (1, 0, 0), "z down, right-handed"),
    "unity": Frame((0, 2, 1), (1, 1, 1), (0, 0, 1), "y up, left-handed"),
    "unreal": Frame((1, 0, 2), (1, 1, 1), (1, 0, 0), "z up, left-handed"),
}
FRAMES["matterport"] = FRAMES["ros"]
CHOICES = "; ".join(f"{name} ({FRAMES[name].help})" for name in list(FRAMES)[:-1])
MOST_STEEP_SHARE = 0.15  # Of the way of a route whose frame was not stated.
IDENTITY_DEGREES, LEAST_AHEAD_SHARE, LEAST_LEVEL_SHARE = 1, 0.25, 0.25
MOST_PITCH_DEGREES = 50  # Stairs tip a body by less.


def frame_named(name: str) -> Frame:
    if name.lower() not in FRAMES:
        raise PathgenError(f"There is no `frame={name}`. Choose from {CHOICES}.")
    return FRAMES[name.lower()]


def frame_of_ros_name(name: str) -> str | None:
    """Return the frame that a ROS frame's name states, by the suffixes of REP 103 and of PX4."""
    words = re.split(r"[/_]", name.lower())
    if "optical" in words:
        return "camera"
    return {"ned": "ned", "frd": "ned", "enu": "ros", "flu": "ros"}.get(words[-1])


def strides(positions: Floats, metres: float) -> np.ndarray:
    """Return the indices of poses that are about this far apart, so that noise matters little."""
    cells = np.round(positions / metres)
    moved = np.r_[0, np.flatnonzero(np.diff(cells, axis=0).any(axis=1)) + 1]
    # Noise at the edge of a cell goes back and forth between two, so every other one is taken.
    return np.unique(np.r_[moved[:: 2 if len(moved) > 20 else 1], len(positions) - 1])


def steep_share(positions: Floats) -> float:
    """Return the share of a way that is over 45° steep, or 0 unless another axis up would suit it
    much better."""
    if np.ptp(positions[:, 2]) < 1:
        return 0.0
    moves = np.diff(positions[strides(positions, TOLERANCE_METRES)], axis=0)
    lengths = np.linalg.norm(moves, axis=1)
    lengths *= lengths > TOLERANCE_METRES / 2
    steep = lengths @ (2 * moves**2 > lengths[:, None] ** 2) / max(lengths.sum(), 1e-9)
    return float(steep[2]) if steep[2] > max(MOST_STEEP_SHARE, 3 * steep.min()) else 0.0


def check_upright(positions: Floats) -> None:
    """Refuse positions, already in our frame, that would be much flatter with another axis up."""
    if share := steep_share(positions):
        raise _misfit(f"{share:.0%} of its way would be steeper than 45°")


def check_turns_upright(positions: Floats, quaternions: Floats | None, frame: Frame) -> None:
    """Refuse a log that is flat about another axis than ours, if its body shows that axis to be up.

    Positions alone cannot: a straight hall with a lift is just as flat.
    """
    extents = np.ptp(positions, axis=0)
    for axis in np.flatnonzero(extents < extents[2] / 2) if extents[2] >= 1 else ():
        name = "xyz"[frame.axes[axis]]
        if frame is FRAMES["camera"] and name == "z" and extents[axis] < extents[2] / 10:
            raise _misfit("it would climb, and never go the way that its camera first looked")
        if quaternions is not None:
            up, other = (swing(quaternions, np.eye(3)[frame.axes[each]]) for each in (2, axis))
            if up > max(MOST_PITCH_DEGREES, 2 * other):
                raise _misfit(f"it would tip over: it is flat about {name}, and turns about {name}")


def check_not_a_sensors(positions: Floats, quaternions: Floats) -> None:
    """Refuse a log that starts at the identity, unless it moves as a robot of ROS does.

    Such a log is in the frame of its sensor's first pose, and a camera may hang any way up.
    """
    from scipy.spatial.transform import Rotation

    is_identity = Rotation.from_quat(quaternions[0]).magnitude() < np.radians(IDENTITY_DEGREES)
    if is_identity and swing(quaternions, np.eye(3)[2]) > IDENTITY_DEGREES:
        poses = strides(positions, TOLERANCE_METRES)
        moves = (
            Rotation.from_quat(quaternions[poses[:-1]])
            .inv()
            .apply(np.diff(positions[poses], axis=0))
        )
        metres = np.linalg.norm(moves, axis=1).sum()
        if metres > 1 and moves[:, 0].sum() < LEAST_AHEAD_SHARE * metres:
            raise _misfit(
                "a body goes ahead along its x. This one does not, and it starts at the identity, "
                "as the output of ORB-SLAM and the like does. That is in the frame of the first "
                "picture: `camera` if that looked ahead, and `ned` if it looked down"
            )


def wanders_in_height(positions: Floats) -> bool:
    """Whether it goes up and down again and again with no floor between, as only a flight does."""
    if np.ptp(positions[:, 2]) < 1:
        return False
    moves = np.diff(positions[strides(positions, TOLERANCE_METRES)], axis=0)
    slopes = moves[:, 2] / np.linalg.norm(moves, axis=1).clip(1e-9)
    reversals = np.count_nonzero(np.diff(np.sign(slopes[abs(slopes) > 0.2])))
    return bool(reversals >= 4 and (abs(slopes) < 0.05).mean() < LEAST_LEVEL_SHARE)


def swing(quaternions: Floats, axis: Floats) -> float:
    """Return the most degrees by which the body tips from its first pose, if this axis is up."""
    from scipy.spatial.transform import Rotation

    seen = Rotation.from_quat(quaternions[:: len(quaternions) // 5000 + 1]).inv().apply(axis)
    return float(np.degrees(np.arccos((seen @ seen[0]).min().clip(-1, 1))))


def _misfit(why: str) -> PathgenError:
    return PathgenError(
        f"it does not fit its frame, in which {why}. A wrong frame can swap left and right, so "
        f"give `frame=` one of: {CHOICES}."
    )
