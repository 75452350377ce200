"""Finding the floor in the frame of a camera, which knows nothing of gravity."""

import math

import numpy as np

from pathgen.routes.frames import FRAMES, MOST_PITCH_DEGREES, swing
from pathgen.world.geometry import Floats

STRIDE_METRES, MOST_STRIDES, MOST_POSES = 0.8, 500, 50_000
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
    moves = _strides(positions[:: len(positions) // MOST_POSES + 1])
    if not len(moves):
        return None
    moves = moves[:: len(moves) // MOST_STRIDES + 1]
    lengths = np.linalg.norm(moves, axis=1).clip(1e-9)
    limits = MOST_ROLL_DEGREES, MOST_PITCH_DEGREES
    angles = np.meshgrid(*(np.radians(np.arange(-most, most + 1)) for most in limits))
    slopes = np.tan(np.reshape(angles, (2, -1)).T)
    normals = _normal(slopes)
    shares = _nearness(normals, moves / lengths[:, None]) @ lengths / lengths.sum()
    # The frame's own floor needs no such support, since a drone may climb from its start.
    likelihoods = np.maximum(_nearness(normals, moves[0] / lengths[0]), ~slopes.any(axis=1) / 2)
    # Of planes that do equally well, as on a straight route, the least rolled one wins.
    best = int((shares + START_SHARE * likelihoods - abs(slopes[:, 0]) / 2).argmax())
    if shares[best] < LEAST_SHARE:
        return None
    slope = slopes[best]
    for _ in range(3):
        on_floor = moves[abs(moves @ _normal(slope)) < IN_PLANE * lengths]
        # A straight route fixes only the slope along it, and `rcond` leaves the other at zero.
        slope = np.linalg.lstsq(on_floor[:, :2], on_floor[:, 2], rcond=0.1)[0]
    if np.ptp(positions[:, :2] @ slope) < LEVEL_METRES:
        return None
    return _normal(slope)


def _strides(positions: Floats) -> Floats:
    """Return the moves between the means of short stretches, which even out a walker's bobbing."""
    points, firsts = positions.tolist(), [0]
    for at, point in enumerate(points):
        if math.dist(point, points[firsts[-1]]) >= STRIDE_METRES:
            firsts.append(at)
    counts = np.diff(firsts, append=len(points))
    return np.diff(np.add.reduceat(positions, firsts) / counts[:, None], axis=0)


def _normal(slopes: Floats) -> Floats:
    normals = np.insert(-slopes, 2, 1, axis=-1)
    return normals / np.linalg.norm(normals, axis=-1, keepdims=True)


def _nearness(normals: Floats, directions: Floats) -> Floats:
    """Return 1 where a direction lies in a plane, and down to 0 as it leaves it."""
    return (1 - (normals @ directions.T / IN_PLANE) ** 2).clip(0)
