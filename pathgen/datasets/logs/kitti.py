"""KITTI's format: a 3 by 4 pose matrix on each line, in the frame of the first camera.

A time or the frame's number may come before it.
"""

from pathlib import Path

import numpy as np

from pathgen.datasets.logs import LogFormat, Poses, bare_table, in_seconds, read_bare_table
from pathgen.errors import PathgenError
from pathgen.limits import MAX_POSES


def read(path: Path, topic: str | None) -> Poses:
    from scipy.spatial.transform import Rotation

    table, place = read_bare_table(path)
    stamps, table = table[:, :-12].ravel(), table[:, -12:]
    poses = Poses(table[:, 3::4], place, frame="camera", hertz=10)
    if (stamps != stamps.round()).any() or (stamps > MAX_POSES).any():  # Else they count frames.
        poses.times = in_seconds(stamps)
    matrices = table.reshape(-1, 3, 4)[:, :, :3]
    if not matrices.any():  # Zeros only fill the columns.
        return poses
    # An alignment may have scaled a rotation. Its rows are still at right angles.
    with np.errstate(all="ignore"):
        matrices = matrices / np.linalg.norm(matrices, axis=2, keepdims=True)
        is_rotation = np.linalg.det(matrices) > 0.99
    if not is_rotation.all():
        raise PathgenError(
            f"{path}, {place(int(is_rotation.argmin()))} has 12 numbers, but they are no pose "
            "matrix in KITTI's order. Correct it, or give the file a header that names x, y and z."
        )
    poses.quaternions = Rotation.from_matrix(matrices).as_quat()
    return poses


FORMAT = LogFormat(
    (".kitti", ".txt", ".csv"), read, fits=lambda path: len(bare_table(path).header) in (12, 13)
)
