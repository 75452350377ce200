"""Writing on a figure's map, each label where it hides the least."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pathgen.viz.canvas import plain
from pathgen.world.geometry import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COVERED = 100  # The cost of hiding a label or a mark. That of hiding a dot of a line is 1.
LONGEST = 40  # Characters.
_WAYS = np.exp(1j * np.pi / 6 * np.array([0, 6, 3, 9, 1, 5, 7, 11, 2, 4, 8, 10]))


class Lettering:
    """Places are in metres and sizes in points, of which one is `point` metres."""

    def __init__(self, axes: Axes, bounds: Floats, point: float) -> None:
        self.axes, self.bounds, self.point = axes, bounds, point
        self._dots = np.empty((0, 2))
        self._boxes = np.empty((0, 4))  # Middles and half sizes.

    def avoid_line(self, points: Floats) -> None:
        counts = np.hypot(*np.diff(points, axis=0).T) // (3 * self.point) + 2
        each = zip(pairwise(points), counts.astype(int), strict=True)
        self._dots = np.vstack([self._dots, *(np.linspace(*ends, count) for ends, count in each)])

    def avoid_mark(self, spot: ArrayLike, radius: float) -> None:
        self._boxes = np.vstack([self._boxes, np.append(spot, [radius * self.point] * 2)])

    def around(self, spot: Floats, text: str, gaps: tuple[float, ...], size: float) -> Floats:
        """The places for a text at these distances from a spot."""
        half, ways = self._half(text, size), np.c_[_WAYS.real, _WAYS.imag]
        edge = ways / (abs(ways) / half).max(axis=1, keepdims=True)
        return np.vstack([spot + edge + ways * gap * self.point for gap in gaps])

    def beside(
        self, spot: Floats, text: str, gaps: tuple[float, ...], **look: Any
    ) -> Floats | None:
        return self.at(self.around(spot, text, gaps, look["size"]), text, **look)

    def call_out(self, spot: Floats, text: str, here: bool, **look: Any) -> None:
        """Write on a line from a spot. It is dotted if the spot is not on the floor `here`."""
        line = np.array([spot, self.beside(spot, text, (10, 18, 30, 45), **look)])
        pin: dict[str, Any] = {"marker": "o", "ms": 3, "markevery": [0]}
        pin |= {} if here else {"ls": ":", "mfc": "white"}
        self.axes.plot(*line.T, color=look["color"], lw=0.7, zorder=6.5, **pin)
        self.avoid_line(line)

    def at(self, spots: ArrayLike, text: str, needed: bool = True, **look: Any) -> Floats | None:
        """Write on the clearest of these spots, and return it. Earlier ones are preferred."""
        spots, half = np.array(spots), self._half(text, look["size"])
        dots = (abs(spots[:, None] - self._dots) < half + 1.5 * self.point).all(axis=2).sum(axis=1)
        boxes = (abs(spots[:, None] - self._boxes[:, :2]) < half + self._boxes[:, 2:]).all(axis=2)
        outside = ((spots - half < self.bounds[0]) | (spots + half > self.bounds[1])).any(axis=1)
        costs = dots + COVERED * (boxes.sum(axis=1) + 3 * outside) + 0.1 * np.arange(len(spots))
        if costs.min() >= COVERED and not needed:
            return None
        spot = spots[costs.argmin()]
        self._boxes = np.vstack([self._boxes, np.append(spot, half)])
        self.axes.text(
            spot[0], spot[1], plain(text, LONGEST), ha="center", va="center", zorder=9, **look
        )
        return spot

    def _half(self, text: str, size: float) -> Floats:
        return np.array([0.3 * len(plain(text, LONGEST)) + 0.4, 0.75]) * size * self.point
