"""Which way a robot faced at each pose, from the orientations in its log."""

import math

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.corners import smoothed
from pathgen.routes.frames import CHOICES, FRAMES, Frame, strides
from pathgen.world.geometry import Floats, Ints, Track, track_of

STRIDE_METRES = 0.25
# How steadily the body's axis must lie along its way, forwards or backwards, from 0 to 1.
LEAST_AGREEMENT, LEAST_AGREEMENT_OF_YAWS = 0.55, 0.1
MOUNTING_DEGREES = 20
UPRIGHT = 0.87  # The cosine of a tilt of 30°.
BLOCK = 20_000


def headings_of(
    positions: Floats, orientations: Floats, frame: Frame, is_stated: bool
) -> Floats | None:
    """Return the heading at each pose, or None if the body does not look along its way.

    `orientations` are yaws, or quaternions, in the log's `frame`. The body's front is the frame's
    own if it moves along that axis. Otherwise its front is the side that it mostly moves toward.
    Orientations that go against the positions show a frame of the wrong hand, which is refused.
    """
    poses, track = _strides_of(positions)
    moves = 1j * np.diff(track).conj()  # Their angles are bearings.
    axis = _level_axis(orientations[poses], frame)
    # The middle of each stride. A waypoint may face the one before it, or the next.
    middles = (orientations[(poses[:-1] + poses[1:] + later) // 2] for later in (0, 1))
    sampled = max(middles, key=lambda at: _agreement(moves, _facings(at, axis, frame))[1].real)
    facings = _facings(sampled, axis, frame)
    is_front = bool(np.array_equal(axis, frame.front))
    mounting = 1 + 0j
    if max(np.ptp(track.real), np.ptp(track.imag)) > 2 * STRIDE_METRES:
        ahead, along = _agreement(moves, facings)
        if orientations.ndim == 1 and abs(orientations).max() > math.tau:
            in_degrees = _facings(np.radians(sampled), axis, frame)
            if abs(_agreement(moves, in_degrees)[1]) > abs(along):
                raise PathgenError("its yaw looks like degrees. Name that column `yaw_deg`.")
        quarters = np.angle(along, deg=True) / 180
        is_front &= round(quarters) == 0
        # An orientation that never changes only fills its columns, unless the way is straight.
        if (orientations == orientations[0]).all() and not (is_front and along.real > 0.98):
            return None
        _refuse_mirrored(moves, facings, is_front, is_stated)
        # A yaw says where the front is, so that robot may also step sideways.
        least = LEAST_AGREEMENT_OF_YAWS if is_front and orientations.ndim == 1 else LEAST_AGREEMENT
        if abs(along) < least or abs(quarters - round(quarters)) * 90 > MOUNTING_DEGREES:
            return None
        if not is_front:
            mounting = 1j ** round(quarters)
            mounting *= math.copysign(1, (ahead / mounting).real)
    elif not is_front:
        return None
    return _headings(orientations, axis, frame, mounting)


def gazes_of(orientations: Floats, frame: Frame) -> Floats:
    """Return the heading of a camera that looks where its body does, whichever way that moves.

    A body of ROS holds its z upright. One that does not is a camera itself, which looks along z.
    """
    axis = np.array(frame.front, float)
    if frame is FRAMES["ros"] and orientations.ndim == 2:
        sampled = orientations[:: len(orientations) // BLOCK + 1]
        if abs(_turned(sampled, np.eye(3)[2], frame)[:, 2]).mean() < UPRIGHT:
            axis = np.eye(3)[2]
    return _headings(orientations, axis, frame)


def _headings(orientations: Floats, axis: Floats, frame: Frame, mounting: complex = 1) -> Floats:
    blocks = np.split(orientations, range(BLOCK, len(orientations), BLOCK))
    angles = (np.angle(_facings(block, axis, frame) * mounting) for block in blocks)
    return np.concatenate([(block.round(6) % math.tau).round(6) for block in angles])


def _strides_of(positions: Floats) -> tuple[Ints, Track]:
    """Return the poses that are a stride apart, and where they lie without their noise."""
    track, _ = smoothed(track_of(positions), 1)
    poses = strides(np.c_[track.real, track.imag], STRIDE_METRES)
    return poses, track[poses]


def _agreement(moves: Track, facings: Track) -> tuple[complex, complex]:
    """Return the mean way of travel as the body sees it, and the same with its angle doubled.

    The second is 1 if the body moves along its axis, whether forwards or backwards.
    """
    seen, metres = moves * facings.conj(), np.abs(moves).clip(1e-9)
    return complex(seen.sum() / metres.sum()), complex((seen**2 / metres).sum() / metres.sum())


def _refuse_mirrored(moves: Track, facings: Track, is_front: bool, is_stated: bool) -> None:
    """To turn left and back up looks just like a mirrored right turn, so once it is believed."""
    ahead, along = _agreement(moves, facings)
    mirrored_ahead, mirrored_along = _agreement(moves, facings.conj())
    if abs(mirrored_ahead) <= max(0.9, abs(ahead) + 0.2):
        return
    gears = np.sign((moves * facings.conj()).real[abs(moves) > STRIDE_METRES / 2])
    backs_up = is_front and along.real > abs(mirrored_along.real) - (0.15 if is_stated else 0.02)
    if not (backs_up and (is_stated or np.count_nonzero(np.diff(gears)) < 2)):
        raise PathgenError(
            "its orientations turn left where its positions turn right, so one is mirrored. "
            f"Correct that sign, or remove the orientations and give `frame=` one of: {CHOICES}."
            + " If the robot does back up at its corners, give `frame=` alone."
            * backs_up
        )


def _level_axis(orientations: Floats, frame: Frame) -> Floats:
    """Return the frame's front if the body holds that about level, and else its most level axis."""
    axes = np.array([frame.front, *np.eye(3)])
    tilts = [abs(_turned(orientations, axis, frame)[:, 2]).mean() for axis in axes]
    return axes[0 if tilts[0] < 0.5 else np.argmin(tilts)]


def _facings(orientations: Floats, axis: Floats, frame: Frame) -> Track:
    """Return where this axis of the body points, as numbers whose angles are bearings."""
    east, north, _ = _turned(orientations, axis, frame).T
    return np.exp(1j * np.arctan2(east, north))


def _turned(orientations: Floats, axis: Floats, frame: Frame) -> Floats:
    from scipy.spatial.transform import Rotation

    if orientations.ndim == 1:
        rotations = Rotation.from_rotvec(np.outer(orientations, np.eye(3)[frame.axes[2]]))
    else:
        rotations = Rotation.from_quat(orientations)
    return frame.to_ours(rotations.apply(axis))
