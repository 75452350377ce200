"""Which way a log's first pose faces. Its orientations also show a frame of the wrong hand."""

import math

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.frames import CHOICES, Frame, strides
from pathgen.world.geometry import Floats

STRIDE_METRES = 0.25
# How steadily the orientation must go with the way of travel, from 0 to 1.
AGREES = 0.8
MOUNTING_DEGREES = 20


def start_heading(
    positions: Floats, quaternions: Floats | None, yaws: Floats | None, frame: Frame
) -> float | None:
    """Return None unless the body looks along its way, as a hand-held camera may not.

    Logs differ in which axis of the body is its front, so that is found from the way of travel.
    """
    poses = strides(positions, STRIDE_METRES)
    moves = np.diff(positions[poses, 1] + 1j * positions[poses, 0])  # Their angles are bearings.
    # The first pose, and the middle of each stride.
    at = np.r_[0, (poses[:-1] + poses[1:] + 1) // 2]
    if quaternions is not None and quaternions[at].any(axis=1).all():
        facings = _of_quaternions(quaternions[at], frame)
    elif yaws is not None:
        facings = _of_yaws(yaws[at], frame)
    else:
        return None
    if not moves.any() or np.allclose(facings, facings[0]):
        return None  # An orientation that never changes only fills its columns.

    def agreement(facing: np.ndarray) -> complex:
        return complex((moves * facing[1:].conj()).sum() / np.abs(moves).sum())

    direct, mirrored = agreement(facings), agreement(facings.conj())
    if yaws is not None and np.abs(yaws).max() > math.tau:
        in_degrees = agreement(_of_yaws(np.radians(yaws[at]), frame))
        if abs(in_degrees) > abs(direct):
            raise PathgenError("its yaw looks like degrees. Name that column `yaw_deg`.")
    if abs(mirrored) > max(0.9, abs(direct) + 0.2):
        raise PathgenError(
            "its orientations turn left where its positions turn right, so one is mirrored. "
            f"Correct that sign, or remove the orientations and give `frame=` one of: {CHOICES}."
        )
    quarters = np.angle(direct, deg=True) / 90
    if abs(direct) < AGREES or abs(quarters - round(quarters)) * 90 > MOUNTING_DEGREES:
        return None
    return round(float(np.angle(facings[0] * 1j ** round(quarters))) % math.tau, 6)


def _of_yaws(yaws: Floats, frame: Frame) -> np.ndarray:
    quaternions = np.zeros((len(yaws), 4))
    quaternions[:, frame.axes[2]], quaternions[:, 3] = np.sin(yaws / 2), np.cos(yaws / 2)
    return _of_quaternions(quaternions, frame)


def _of_quaternions(quaternions: Floats, frame: Frame) -> np.ndarray:
    """Return where the body's most level axis points, as numbers whose angles are bearings."""
    from scipy.spatial.transform import Rotation

    matrices = Rotation.from_quat(quaternions).as_matrix()
    axes = (frame.to_ours(matrices[:, :, axis]) for axis in range(3))
    level = min(axes, key=lambda vectors: np.abs(vectors[:, 2]).mean())
    return np.exp(1j * np.arctan2(level[:, 0], level[:, 1]))
