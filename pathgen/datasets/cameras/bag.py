"""The frames on a ROS recording's `Image` or `CompressedImage` topic."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.datasets.cameras.camera import Camera, Picture
from pathgen.datasets.logs.ros import mounting
from pathgen.datasets.recording import open_recording, order_of, seconds_of, times_of, topics_of
from pathgen.errors import PathgenError, naming, warn

_KINDS = "Image", "CompressedImage"
# A pixel's channels, and where red, green and blue are among them.
_ENCODINGS: dict[str, tuple[int, Any]] = {
    "rgb8": (3, slice(3)),
    "bgr8": (3, slice(2, None, -1)),
    "rgba8": (4, slice(3)),
    "bgra8": (4, slice(2, None, -1)),
    "mono8": (1, 0),
    "8uc1": (1, 0),
    "mono16": (2, 1),  # Its high byte.
}
PAN_DEGREES = 10  # A gimbal sways by less.
STEEPEST_DEGREES = 65


class BagCamera(Camera):
    def __init__(self, path: Path, topic: str) -> None:
        self.name, self._path, self._topic = f"{path}:{topic}", path, topic
        stamps, recorded = array("d"), array("q")
        with open_recording(path) as reader, naming(path):
            topics = topics_of(reader, _KINDS)
            if topic not in topics:
                raise PathgenError(f"it has no pictures on {topic}. {_choices(topics)}")
            for connection, nanoseconds, raw in reader.messages(topics[topic]):
                message = reader.deserialize(raw, connection.msgtype)
                if not stamps:
                    _picture(message, topic)  # Depth is refused before any work is done.
                    self._frame = message.header.frame_id.lstrip("/")
                stamps.append(seconds_of(message))
                recorded.append(nanoseconds)
            self._recorded = np.array(recorded)
            times = times_of(np.array(stamps), self._recorded / 1e9)
            self._messages = order_of(times, topic)
        self.times = times[self._messages]

    @staticmethod
    def only_topic(path: Path) -> str:
        with open_recording(path) as reader:
            topics = topics_of(reader, _KINDS)
        if len(topics) != 1:
            raise PathgenError(f"{path} has {len(topics)} topics of pictures. {_choices(topics)}")
        return next(iter(topics))

    @cached_property
    def degrees_aside(self) -> float:
        with open_recording(self._path) as reader, naming(self._path):
            axes = mounting(reader, self._frame, self.times)
        if axes is None:
            return 0.0
        # An optical frame looks along z, with y down. Any other looks along x, with y level.
        x_rise, y_rise = np.abs(axes[0, 2, :2])
        is_optical = "optical" in self._frame or y_rise > max(x_rise, 0.5)
        ahead, left, up = axes[:, :, 2 if is_optical else 0].T
        if abs(pitch := np.degrees(np.arcsin(np.median(up).clip(-1, 1)))) > STEEPEST_DEGREES:
            raise PathgenError(
                f"{self.name} is mounted {abs(pitch):.0f}° {'up' if pitch > 0 else 'down'}, "
                "so it does not show the way ahead. Give `camera=` one that does."
            )
        usual = np.arctan2(np.median(left), np.median(ahead))
        pans = np.cos(np.arctan2(left, ahead) - usual) < np.cos(np.radians(PAN_DEGREES))
        if pans.any():
            warn(
                f"{self.name} pans: {pans.sum():,} of its frames look over {PAN_DEGREES}° from "
                "its usual direction, and are used as if they did not."
            )
        return -float(np.degrees(usual))

    def _pictures(self, frames: Sequence[int]) -> Iterator[Picture]:
        wanted = self._messages[np.asarray(frames)].tolist()
        messages = self._read(set(wanted))
        early: dict[int, Picture] = {}  # A message may have overtaken the one before it.
        for at in wanted:
            while at not in early:
                early.update([next(messages)])
            yield early.pop(at)

    def _read(self, wanted: set[int]) -> Iterator[tuple[int, Picture]]:
        # Just before it, since rosbags 0.11.0 skips a chunk that ends at the very start.
        start = max(int(self._recorded[min(wanted)]) - 1, 0)
        first = int(np.searchsorted(self._recorded, start))
        with open_recording(self._path) as reader:
            messages = reader.messages(topics_of(reader, _KINDS)[self._topic], start)
            for at, (connection, _, raw) in enumerate(messages, first):
                if at in wanted:
                    place = f"{self._path}: message {at + 1} of {self._topic}"
                    yield at, _picture(reader.deserialize(raw, connection.msgtype), place)
        raise PathgenError(f"{self._path} changed while it was read. Run this again.")


def _choices(topics: dict[str, Any]) -> str:
    if not topics:
        return "Record a topic of Image or CompressedImage, or give `camera=` a folder of pictures."
    return f"Give `camera=` one of: {', '.join(sorted(topics))}."


def _picture(message: Any, place: str) -> Picture:
    if hasattr(message, "encoding"):
        return Picture(place, _pixels(message, place))
    # image_transport writes "rgb8; jpeg compressed bgr8": the camera's encoding, and then what its
    # encoder was given. The file has true colours whichever that was.
    stated = message.format.lower()
    is_colour = "compressed bgr" in stated or "compressed rgb" in stated
    if not is_colour and any(word in stated for word in ("depth", "16uc", "32f", "bayer", "h26")):
        raise _unusable(place, message.format, "JPEG or PNG")
    return Picture(place, message.data.tobytes())


def _pixels(message: Any, place: str) -> np.ndarray:
    if (encoding := message.encoding.lower()) not in _ENCODINGS:
        raise _unusable(place, message.encoding, "rgb8, bgr8, rgba8, bgra8, mono8 or mono16")
    depth, colours = _ENCODINGS[encoding]
    if encoding == "mono16" and message.is_bigendian:
        colours = 0
    height, width = message.height, message.width
    step = message.step or width * depth
    if not 0 < width * depth <= step or not 0 < height * step <= len(message.data):
        raise PathgenError(
            f"{place} is damaged: its {len(message.data):,} bytes are no {width} by {height} "
            f"pixels of {encoding}. Copy the recording again."
        )
    rows = message.data[: height * step].reshape(height, step)[:, : width * depth]
    return rows.reshape(height, width, depth)[:, :, colours]


def _unusable(place: str, encoding: str, usable: str) -> PathgenError:
    return PathgenError(
        f"{place} has pictures in {encoding!r}, which is no plain colour or grey. Give `camera=` a "
        f"topic in {usable}."
    )
