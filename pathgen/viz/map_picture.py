"""An occupancy map as a picture to lay under routes."""

import base64
import io
from typing import Any

import numpy as np

from pathgen.world.data import Data
from pathgen.world.occupancy import OccupancyMap

FREE, UNKNOWN, OCCUPIED = 255, 228, 90


class MapPicture:
    """`greys` has its first row at the bottom. `matrix` takes a column and a row to x and y, in the
    order of SVG's and matplotlib's six numbers."""

    def __init__(self, occupancy: OccupancyMap, data: Data) -> None:
        self.name = occupancy.name
        self.greys: np.ndarray = np.full(occupancy.free.shape, UNKNOWN, np.uint8)
        self.greys[occupancy.free], self.greys[occupancy.occupied] = FREE, OCCUPIED
        cell, origin = occupancy.cell, occupancy.origin
        self.matrix = cell.real, cell.imag, -cell.imag, cell.real, origin.real, origin.imag
        landmarks = data.named_places.landmarks if data.named_places else ()
        self.names = [(own.name, own.place.real, own.place.imag, own.is_room) for own in landmarks]

    def for_page(self) -> dict[str, Any]:
        from PIL import Image

        Image.fromarray(self.greys).save(png := io.BytesIO(), "png")
        href = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
        height, width = self.greys.shape
        return {
            "href": href,
            "width": width,
            "height": height,
            "matrix": self.matrix,
            "names": self.names,
        }
