"""Cameras: the frames of a bag's topic, or of a folder of pictures, each with its time."""

import os
from functools import lru_cache
from pathlib import Path

from pathgen.datasets.cameras.bag import BagCamera
from pathgen.datasets.cameras.camera import Camera
from pathgen.datasets.cameras.folder import frames_in, list_or_folder, open_pictures
from pathgen.datasets.recording import is_recording
from pathgen.errors import PathgenError

__all__ = ["Camera", "frames_in", "open_camera"]


def open_camera(camera: str, recording: Path | None = None) -> Camera:
    """Open a folder of pictures, their list, BAG, BAG:TOPIC, or a TOPIC of `recording`."""
    path, topic = _located(camera, recording)
    path = Path(os.path.abspath(path))
    if not is_recording(path):
        path = list_or_folder(path)
    return _indexed(path, topic, path.stat().st_mtime_ns)


def _located(camera: str, recording: Path | None) -> tuple[Path, str | None]:
    if os.path.exists(camera):
        return Path(camera), None
    bag, _, topic = camera.rpartition(":")
    if bag and is_recording(Path(bag)):
        return Path(bag), "/" + topic.lstrip("/")
    if recording is not None and is_recording(recording):
        return recording, "/" + camera.lstrip("/")
    raise PathgenError(
        f"The camera {camera} is not there. Give `camera=` a folder of pictures, their list, or a "
        "bag's topic as BAG:TOPIC."
    )


@lru_cache(maxsize=16)
def _indexed(path: Path, topic: str | None, changed: int) -> Camera:
    """Indexing reads a whole bag, so it is done once, until the file has `changed`."""
    if not is_recording(path):
        return open_pictures(path)
    if topic is None:  # Its name has the topic, and must find it in the cache.
        return _indexed(path, BagCamera.only_topic(path), changed)
    return BagCamera(path, topic)
