"""Finding the floor in the frame of a camera, which knows nothing of gravity."""

import numpy as np

from pathgen.routes.frames import FRAMES, MOST_PITCH_DEGREES, strides, swing
from pathgen.world.geometry import Floats

STRIDE_METRES, MOST_STRIDES = 1.0, 500
LEVEL_METRES = 0.3  # Heights that differ by less make no climb, so they are left as they are.
# With more roll, a hall and the stairs that leave it to one side would pass for one tilted floor.
MOST_ROLL_DEGREES = 10
IN_PLANE = np.sin(np.radians(3))  # A ramp for wheelchairs is steeper.
LEAST_SHARE = 0.2  # Of the way, that lies in the floor.
START_SHARE = 0.8  # To hold the first stride is worth this share, since routes start on a floor.
_CAMERA = FRAMES["camera"].to_ours(np.eye(3))  # Times a vector of ours, it gives the camera's.


def levelled(positions: Floats, quaternions: Floats | None) -> tuple[Floats, Floats | None]:
    """Turn positions in our axes, and quaternions in the camera's, so that the floor is level."""
    up = _floor_normal(positions) if np.ptp(positions[:, 2]) > LEVEL_METRES else None
    if up is None:
        return positions, quaternions
    # Stairs and then a hall lie in one plane too, but there the body turns about the frame's axis.
    if quaternions is not None and (
        swing(quaternions, _CAMERA @ up) > 2 * swing(quaternions, _CAMERA[:, 2]) + 5
    ):
        return positions, quaternions
    from scipy.spatial.transform import Rotation

    hinge = np.cross(up, (0, 0, 1)) / np.sinc(np.arccos(up[2]) / np.pi)  # Its length is the angle.
    if quaternions is not None:
        turned = Rotation.from_rotvec(_CAMERA @ hinge) * Rotation.from_quat(quaternions)
        quaternions = turned.as_quat()
    return Rotation.from_rotvec(hinge).apply(positions), quaternions


def _floor_normal(positions: Floats) -> Floats | None:
    """Return the normal of the plane that holds the start and most of the way, if that is tilted.

    A fit to all positions would lean with the stairs, so the strides vote among planes first.
    """
    poses = strides(positions, STRIDE_METRES)
    moves = np.diff(positions[poses[:: len(poses) // MOST_STRIDES + 1]], axis=0)
    lengths = np.linalg.norm(moves, axis=1).clip(1e-9)
    away = np.linalg.norm(positions - positions[0], axis=1)
    if away.max() < 2 * STRIDE_METRES:
        return None
    first = int((away >= STRIDE_METRES).argmax())
    start = (positions[first] - positions[0]) / away[first]

    limits = MOST_ROLL_DEGREES, MOST_PITCH_DEGREES
    angles = np.meshgrid(*(np.radians(np.arange(-most, most + 1)) for most in limits))
    slopes = np.tan(np.reshape(angles, (2, -1)).T)
    normals = np.c_[-slopes, np.ones(len(slopes))]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    errors = abs(normals @ moves.T) / lengths / IN_PLANE
    shares = (1 - errors**2).clip(0) @ lengths / lengths.sum()
    is_likely = (abs(normals @ start) < IN_PLANE) | ~slopes.any(axis=1)
    # Of planes that do equally well, as on a straight route, the least rolled one wins.
    best = int((shares + START_SHARE * is_likely - abs(slopes[:, 0]) / 2).argmax())
    if shares[best] < LEAST_SHARE:
        return None
    on_floor = moves[errors[best] < 1]
    # A straight route fixes only the slope along it, and `rcond` leaves the other at zero.
    slope = np.linalg.lstsq(on_floor[:, :2], on_floor[:, 2], rcond=0.1)[0]
    if np.ptp(positions[:, :2] @ slope) < LEVEL_METRES:
        return None
    return np.r_[-slope, 1] / np.hypot(1, np.hypot(*slope))
