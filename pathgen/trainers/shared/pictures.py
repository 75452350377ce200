"""Putting the frames of clips into an export's folder, in one pass over each camera."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathgen.datasets.cameras import Camera
    from pathgen.datasets.clips import Clip


class Pictures:
    """Only the names wait in memory, until the camera changes or `flush` is called."""

    folder: Path

    def __init__(self) -> None:
        self.count = 0
        self._camera: Camera | None = None
        self._names_of_frame: dict[int, list[str]] = defaultdict(list)

    def add(self, video: str, clip: Clip) -> list[str]:
        """Return the path, within the folder, that the frame after each action will have."""
        assert clip.camera is not None and clip.frames is not None
        if self._camera is not None and self._camera.name != clip.camera.name:
            self.flush()
        self._camera = clip.camera
        (self.folder / video / "rgb").mkdir(parents=True)
        digits = max(3, len(str(len(clip.frames))))  # Loaders sort the names as text.
        names = [f"{video}/rgb/{step + 1:0{digits}d}.jpg" for step in range(len(clip.frames))]
        for frame, name in zip(clip.frames, names, strict=True):
            self._names_of_frame[frame].append(name)
        return names

    def flush(self) -> None:
        if self._camera is None:
            return
        frames = sorted(self._names_of_frame)
        for frame, jpeg in zip(frames, self._camera.jpegs(frames), strict=True):
            for name in self._names_of_frame.pop(frame):
                (self.folder / name).write_bytes(jpeg)
                self.count += 1
        self._camera = None
