"""Opening a ROS recording, and telling the time of its messages. No ROS need be installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.errors import PathgenError, require
from pathgen.overwrites import protect
from pathgen.world.geometry import Floats, Ints

ENDINGS = ".bag", ".mcap", ".db3"
GAP_SECONDS = 10  # The parts of one recording follow each other more closely.
LATE_SECONDS = 1  # A stamp that goes further back shows a clock that was reset.
YOUNG_CLOCK_SECONDS = 10  # A simulation's clock does start at zero.


def is_recording_folder(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or any(path.glob("*.bag"))


def is_recording(path: Path) -> bool:
    return is_recording_folder(path) if path.is_dir() else path.is_file() and path.suffix in ENDINGS


@contextmanager
def open_recording(path: Path) -> Iterator[Any]:
    """Yield rosbags' `AnyReader` of a file, a ROS 2 folder, or the folder of a split ROS 1 bag."""
    require("rosbags", "ros")
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    for file in path.iterdir() if path.is_dir() else [path]:
        if file.suffix in (*ENDINGS, ".yaml", ".zstd"):
            protect(file)
    parts = sorted(path.glob("*.bag"))
    try:
        with AnyReader(parts or [path], default_typestore=get_typestore(Stores.LATEST)) as reader:
            if parts:
                _refuse_gaps(path, [part for part in reader.readers if part.message_count])
            yield reader
    except PathgenError:
        raise
    except Exception as error:  # A damaged file fails in whichever decoder meets the damage.
        raise PathgenError(f"{path} is no whole ROS recording ({error}). Copy it again.") from None


def _refuse_gaps(folder: Path, parts: list[Any]) -> None:
    end = None
    for part in sorted(parts, key=lambda part: part.start_time):
        if end is not None and (gap := (part.start_time - end) / 1e9) > GAP_SECONDS:
            raise PathgenError(
                f"{folder} holds more than one recording, since {part.path.name} starts "
                f"{gap:,.0f} s after the bag before it ends. Give one bag, or a folder with only "
                "the parts of one."
            )
        end = max(end or 0, part.end_time)


def topics_of(reader: Any, kinds: tuple[str, ...]) -> dict[str, list[Any]]:
    """Return the connections of each topic that has messages of these kinds."""
    topics: dict[str, list[Any]] = {}
    for connection in reader.connections:
        package, _, kind = connection.msgtype.split("/")
        is_standard = kind != "Path" or package == "nav_msgs"
        if kind in kinds and is_standard and connection.msgcount:
            topics.setdefault("/" + connection.topic.lstrip("/"), []).append(connection)
    return topics


def seconds_of(stamped: Any) -> float:
    return float(stamped.header.stamp.sec + stamped.header.stamp.nanosec / 1e9)


def times_of(stamps: Floats, recorded: Floats) -> Floats:
    """Return the seconds of a topic's messages. An unset stamp follows the recorder's clock."""
    is_set = stamps != 0
    if not is_set.any() or not np.ptp(stamps):
        return recorded
    estimates = recorded + np.interp(recorded, recorded[is_set], (stamps - recorded)[is_set])
    return np.where(is_set | (estimates < YOUNG_CLOCK_SECONDS), stamps, estimates)


def order_of(times: Floats, name: str) -> Ints:
    """Return the order that sorts messages of which some came a little late."""
    late = np.maximum.accumulate(times) - times
    if (late > LATE_SECONDS).any():
        at = int((late > LATE_SECONDS).argmax())
        raise PathgenError(
            f"message {at + 1} of {name}: time runs backwards by {late[at]:,.1f} s. Split the "
            "recording there."
        )
    return np.argsort(times, kind="stable")
