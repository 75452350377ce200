"""The frames in which positions are logged, and how each is turned into pathgen's own."""

from typing import NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.corners import TOLERANCE_METRES
from pathgen.world.geometry import Floats


class Frame(NamedTuple):
    """Our x, y and z are its columns `axes`, times these `signs`. A body in it faces `front`."""

    axes: tuple[int, int, int]
    signs: tuple[int, int, int]
    front: tuple[int, int, int]
    help: str

    def to_ours(self, vectors: Floats) -> Floats:
        return vectors[:, self.axes] * self.signs + 0.0


FRAMES = {
    "ros": Frame((0, 1, 2), (1, 1, 1), (1, 0, 0), "z up, right-handed"),
    "habitat": Frame((0, 2, 1), (1, -1, 1), (0, 0, -1), "y up, right-handed"),
    "camera": Frame((0, 2, 1), (1, 1, -1), (0, 0, 1), "y down, right-handed"),
    "ned": Frame((1, 0, 2), (1, 1, -1), (1, 0, 0), "z down, right-handed"),
    "unity": Frame((0, 2, 1), (1, 1, 1), (0, 0, 1), "y up, left-handed"),
    "unreal": Frame((1, 0, 2), (1, 1, 1), (1, 0, 0), "z up, left-handed"),
}
FRAMES["matterport"] = FRAMES["ros"]
CHOICES = "; ".join(f"{name} ({FRAMES[name].help})" for name in list(FRAMES)[:-1])
MOST_STEEP_SHARE = 0.15  # Of the way of a route whose frame was not stated.


def frame_named(name: str) -> Frame:
    if name.lower() not in FRAMES:
        raise PathgenError(f"There is no `frame={name}`. Choose from {CHOICES}.")
    return FRAMES[name.lower()]


def strides(positions: Floats, metres: float) -> np.ndarray:
    """Return the indices of poses that are about this far apart, so that noise matters little."""
    cells = np.round(positions / metres)
    moved = np.r_[0, np.flatnonzero(np.diff(cells, axis=0).any(axis=1)) + 1]
    # Noise at the edge of a cell goes back and forth between two, so every other one is taken.
    return np.unique(np.r_[moved[:: 2 if len(moved) > 20 else 1], len(positions) - 1])


def steep_share(positions: Floats) -> float:
    """Return the share of a way that is over 45° steep, or 0 unless another axis up would suit it
    much better."""
    if np.ptp(positions[:, 2]) < 1:
        return 0.0
    moves = np.diff(positions[strides(positions, TOLERANCE_METRES)], axis=0)
    lengths = np.linalg.norm(moves, axis=1)
    lengths *= lengths > TOLERANCE_METRES / 2
    steep = lengths @ (2 * moves**2 > lengths[:, None] ** 2) / max(lengths.sum(), 1e-9)
    return float(steep[2]) if steep[2] > max(MOST_STEEP_SHARE, 3 * steep.min()) else 0.0


def check_upright(positions: Floats) -> None:
    """Refuse positions, already in our frame, that would be much flatter with another axis up."""
    if share := steep_share(positions):
        raise PathgenError(
            f"it does not fit its frame, in which {share:.0%} of its way would be steeper than "
            f"45°. A wrong frame can swap left and right, so give `frame=` one of: {CHOICES}."
        )
