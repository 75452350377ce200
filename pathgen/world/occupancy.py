"""An occupancy map, read from a ROS map's YAML and image as map_server and Nav2 read them."""

import cmath
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from pathgen.errors import PathgenError, require
from pathgen.files import read_text
from pathgen.overwrites import protect
from pathgen.world.geometry import Bools, Floats, Ints

MAP_ENDINGS = ".yaml", ".yml"
MAX_PIXELS, MAX_YAML_BYTES = 25_000_000, 100_000
# ROS saves unknown space as this grey, though its default `free_thresh` may read that back as free.
UNKNOWN_GREY = 205
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Description(msgspec.Struct):
    image: str
    resolution: Annotated[float, msgspec.Meta(ge=0.001, le=10)]
    origin: tuple[float, float, float]
    occupied_thresh: Share
    free_thresh: Share
    negate: bool = False
    mode: Literal["trinary", "scale", "raw"] = "trinary"


@dataclass(eq=False)
class OccupancyMap:
    """Its arrays are by row and column, from the bottom left. A cell that is neither `free` nor
    `occupied` is unknown. Places are complex numbers, x + iy, as in `routes.corners`."""

    name: str
    free: Bools
    occupied: Bools
    resolution: float
    origin: complex
    yaw: float

    @property
    def cell(self) -> complex:
        """The step in the world from one column to the next."""
        return cmath.rect(self.resolution, self.yaw)

    def places_of(self, rows: Any, columns: Any) -> Any:
        return self.origin + self.cell * (columns + 0.5 + 1j * (rows + 0.5))

    def cells_of(self, places: Any) -> tuple[Ints, Ints]:
        """A place beyond the map gets the nearest cell of its edge."""
        cells, (height, width) = (np.asarray(places) - self.origin) / self.cell, self.free.shape
        rows, columns = (
            np.floor(cells.imag).clip(0, height - 1),
            np.floor(cells.real).clip(0, width - 1),
        )
        return rows.astype(np.intp), columns.astype(np.intp)

    def holds(self, place: complex) -> bool:
        cell, (height, width) = (place - self.origin) / self.cell, self.free.shape
        return 0 <= cell.real <= width and 0 <= cell.imag <= height

    @cached_property
    def clearance(self) -> Floats:
        """The metres from the middle of each cell to the nearest that is not free."""
        from scipy.ndimage import distance_transform_edt

        cells = distance_transform_edt(np.pad(self.free, 1))[1:-1, 1:-1]
        return ((cells - 0.5) * self.resolution).astype(np.float32)


def read_map(path: Path) -> OccupancyMap:
    require("yaml", "maps")
    import yaml

    protect(path)
    if path.is_file() and path.stat().st_size > MAX_YAML_BYTES:
        raise PathgenError(f"{path} is over {MAX_YAML_BYTES:,} bytes, so it is no ROS map's YAML.")
    try:
        known = msgspec.convert(yaml.safe_load(read_text(path)), _Description, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        problem = " ".join(str(error).split())
        raise PathgenError(f"{path} is no ROS map: {problem}. Correct that field.") from None
    if not np.isfinite(known.origin).all():
        raise PathgenError(f"{path}: its `origin` is not finite. Correct it.")
    grey, is_opaque = _read_image(path.parent / known.image, path)
    if known.mode == "raw":
        occupancy, is_opaque = grey / 100, is_opaque & (grey <= 100)
    else:
        occupancy = grey / 255 if known.negate else 1 - grey / 255
    free = is_opaque & (occupancy < known.free_thresh)
    if known.mode == "trinary" and not known.negate:
        free &= grey != UNKNOWN_GREY
    if not free.any():
        raise PathgenError(f"{path} has no free space. Check its `negate` and its `free_thresh`.")
    free &= occupancy <= known.occupied_thresh
    # A wall that the laser seldom hit is darker than unknown space, though under the threshold.
    doubtful = occupancy[is_opaque & ~free & (occupancy <= known.occupied_thresh)]
    unknown = np.median(doubtful) + 0.02 if len(doubtful) else 1
    occupied = is_opaque & ~free & (occupancy > min(unknown, known.occupied_thresh))
    x, y, yaw = known.origin
    return OccupancyMap(path.stem, free[::-1], occupied[::-1], known.resolution, complex(x, y), yaw)


def _read_image(path: Path, description: Path) -> tuple[Floats, Bools]:
    """Return each pixel's mean grey from 0 to 255, and whether it is opaque."""
    require("PIL", "maps")
    from PIL import Image

    too_large = PathgenError(
        f"{path} is over the limit of {MAX_PIXELS:,} pixels. Crop it, or save it more coarsely."
    )
    protect(path)
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.mode.startswith("I"):  # It has 16 bits.
                return np.asarray(image, np.float32) / 257, np.ones(image.size[::-1], bool)
            pixels = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise too_large from None
    except PathgenError:
        raise
    except (OSError, ValueError) as error:
        problem = getattr(error, "strerror", None) or error
        raise PathgenError(
            f"Cannot read {path}, the `image` of {description}: {problem}. Put the image there."
        ) from None
    return pixels[..., :3].mean(axis=2, dtype=np.float32), pixels[..., 3] == 255
