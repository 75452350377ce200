"""The poses in one episode's table of a LeRobot dataset, in each of InternData-N1's layouts."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pathgen.errors import PathgenError, naming
from pathgen.overwrites import note_input
from pathgen.routes.frames import CHOICES, Frame, frame_named
from pathgen.routes.headings import headings_of
from pathgen.routes.trajectory import in_our_frame
from pathgen.world.geometry import Floats, Ints

if TYPE_CHECKING:
    import pyarrow as pa

POSITION, YAW, TASK = "observation.robot_position", "observation.robot_yaw", "task_index"
# The sine of a camera's roll, and the cosine of its pitch, beyond which it is not upright.
MOST_ROLL, LEAST_UPRIGHT = 0.2, 0.3


class Poses(NamedTuple):
    """Each frame's position and heading, in our frame, and the index of its task."""

    positions: Floats
    headings: Floats | None
    tasks: Ints


def read_poses(file: Path, frame: str | None) -> Poses:
    import pyarrow as pa
    import pyarrow.parquet as pq

    note_input(file)
    try:
        names = pq.read_schema(file).names
        # Its other columns may hold pictures.
        cameras = [name for name in names if name.startswith("pose.")]
        columns = [POSITION, YAW] if POSITION in names else cameras[:1] or ["action"]
        wanted = [name for name in (*columns, TASK, "frame_index") if name in names]
        table = pq.read_table(file, columns=wanted)
        values = {name: _numbers(table[name]) for name in wanted}
    except (OSError, ValueError, pa.ArrowException) as error:
        raise PathgenError(f"Cannot read the poses of {file}: {error}. Copy it again.") from None
    with naming(file):
        return _poses(values, columns[0], frame)


def _numbers(column: "pa.ChunkedArray") -> Floats:
    """Return a row for each frame, however deeply its numbers are nested."""
    return np.array(column.to_pylist(), dtype=float).reshape(len(column), -1)


def _poses(values: dict[str, Floats], column: str, frame: str | None) -> Poses:
    if column not in values or values[column].shape[1] != (3 if column == POSITION else 16):
        raise PathgenError(
            f"it has no poses. Give it `{POSITION}`, or a 4 x 4 matrix from camera to world in "
            "`action` or `pose.NAME`."
        )
    for name, numbers in values.items():
        if not (sound := np.isfinite(numbers).all(axis=1)).all():
            raise PathgenError(f"row {sound.argmin()} has no finite `{name}`. Correct it.")
    if "frame_index" in values and (np.diff(values["frame_index"][:, 0]) < 0).any():
        raise PathgenError("its rows are out of order. Sort them by `frame_index`.")
    world = frame_named(frame or "ros")
    if column == POSITION:
        positions = in_our_frame(values[column], frame)
        yaws = values[YAW][:, 0] if YAW in values else None
    else:
        matrices = values[column].reshape(-1, 4, 4)
        if not np.allclose(matrices[:, 3], [0, 0, 0, 1], atol=1e-4):
            raise PathgenError(f"a matrix of `{column}` does not end in 0 0 0 1. Transpose it.")
        positions = in_our_frame(matrices[:, :3, 3], frame)
        # vln_ce's cameras are OpenCV's, with y down. vln_n1's are OpenGL's, with y up.
        yaws = _yaws(matrices, world, y_is_up=column == "action", is_stated=frame is not None)
        world = frame_named("ros")
    positions = positions.round(4)
    headings = None if yaws is None else headings_of(positions, yaws, world, frame is not None)
    tasks = values[TASK][:, 0] if TASK in values else np.full(len(positions), -1)
    return Poses(positions, headings, tasks.astype(int))


def _yaws(matrices: Floats, world: Frame, y_is_up: bool, is_stated: bool) -> Floats:
    """Return where each faces, anticlockwise from our x. A camera's pitch does not matter."""
    x, y, z = (world.to_ours(matrices[:, :3, axis]) for axis in range(3))
    if z[:, 2].min() > 1 - MOST_ROLL**2:  # It is a body's pose, with x ahead and z up.
        return np.arctan2(x[:, 1], x[:, 0])
    upright = y[:, 2].mean() if y_is_up else -y[:, 2].mean()
    if abs(x[:, 2]).mean() > MOST_ROLL or (upright < LEAST_UPRIGHT and not is_stated):
        raise PathgenError(
            "its camera is not upright in its frame. A wrong frame can swap left and right, so "
            f"give `frame=` one of: {CHOICES}."
        )
    return np.arctan2(x[:, 0], -x[:, 1])  # Its x points to the right.


def write_with_tasks(file: Path, out: Path, new_index: dict[int, int]) -> None:
    """Write the table again, with other indices for these tasks."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.read_table(file)
    if TASK in table.column_names:
        field = table.schema.field(TASK)
        indices = [new_index.get(index, index) for index in table[TASK].to_pylist()]
        at = table.column_names.index(TASK)
        table = table.set_column(at, field, pa.array(indices, field.type))
    pq.write_table(table, out)
