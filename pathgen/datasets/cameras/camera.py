"""What every camera has: the times of its frames, and each frame as a JPEG."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from pathgen.errors import PathgenError, require
from pathgen.world.geometry import Floats

QUALITY, PREVIEW_QUALITY = 90, 70  # A frame of limited size is a preview.
_FORMATS = "JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP"
_ORIENTATION = 0x0112  # EXIF's tag. Some loaders obey it and others don't.


class Picture(NamedTuple):
    """A frame as it is stored.

    Attributes:
        place: Names its file or message in an error.
        content: A picture file's bytes, or an array of grey or RGB pixels.
    """

    place: str
    content: bytes | np.ndarray


class Camera(ABC):
    """Frames in the order of time. `open_camera` finds them.

    Attributes:
        name: What `open_camera` opens it by, from any working folder.
        times: The seconds of each frame, sorted, on the clock of the poses' stamps.
        is_numbered: Whether `times` are only the counters in the pictures' names.
    """

    name: str
    times: Floats
    is_numbered = False

    @property
    def degrees_aside(self) -> float:
        """How far it looks to the right of the body's front, or 0 if that is not known."""
        return 0.0

    def jpegs(self, frames: Sequence[int], longest: int | None = None) -> Iterator[bytes]:
        """Yield these frames, which ascend and are distinct, with no side over `longest` pixels."""
        require("PIL", "maps")
        for picture in self._pictures(frames) if len(frames) else ():
            yield _jpeg(picture, longest)

    @abstractmethod
    def _pictures(self, frames: Sequence[int]) -> Iterator[Picture]: ...


def _jpeg(picture: Picture, longest: int | None) -> bytes:
    from PIL import Image, ImageOps

    content = picture.content
    if isinstance(content, np.ndarray):
        return _encoded(Image.fromarray(content), longest)
    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as file:
            is_plain = file.mode in ("RGB", "L") and file.getexif().get(_ORIENTATION, 1) == 1
            fits = longest is None or max(file.size) <= longest
            if file.format == "JPEG" and is_plain and fits:
                file.draft("L", (1, 1))  # The cheapest decoding that still meets any damage.
                file.load()
                return content
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise PathgenError(
            f"{picture.place} is damaged, or is no picture. Copy it again, or remove it."
        ) from None
    return _encoded(image, longest)


def _encoded(image: Any, longest: int | None) -> bytes:
    from PIL import Image

    if image.mode.startswith("I"):  # It has 16 bits, which Pillow would clip.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGB")
    if longest is not None:
        image.thumbnail((longest, longest))
    image.save(jpeg := BytesIO(), "JPEG", quality=QUALITY if longest is None else PREVIEW_QUALITY)
    return jpeg.getvalue()
