"""What an agent is told about a way out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pathgen.agents.captions import AXES
from pathgen.agents.features import Features
from pathgen.agents.world import World
from pathgen.errors import PathgenError
from pathgen.labels.captions import SECTORS
from pathgen.routes.views import nearest_view
from pathgen.world.geometry import NO_BEARING_METRES, Bools, Floats, Ints

HARMONICS = np.arange(1, 5, dtype=np.float32)[:, None]
HEADING_VALUES = 1 + 2 * len(HARMONICS)
GEOMETRY_VALUES = HEADING_VALUES + 5
CAPTION_COLUMNS = slice(GEOMETRY_VALUES, GEOMETRY_VALUES + 2 * AXES)
# Views are scaled to this length, whichever network made them.
VIEW_LENGTH = 3


def size_of(kinds: Sequence[str], feature_size: int, captions: bool = False) -> int:
    # Whether the room changes, and the kind at each end, with a column for any other kind.
    room_values = 1 + 2 * (len(kinds) + 1) if kinds else 0
    return GEOMETRY_VALUES + room_values + 2 * AXES * captions + feature_size


class Senses:
    """`kinds` are the rooms that the agent knows, `rooms` has each node's, and `captions` the
    values of each node's sectors. A `blind` agent is told only which way each way out leads.
    """

    def __init__(
        self,
        world: World,
        kinds: Sequence[str] = (),
        rooms: Sequence[str] = (),
        features: Features | None = None,
        blind: bool = False,
        captions: NDArray[np.float32] | None = None,
    ) -> None:
        self.world, self._features, self._blind = world, features, blind
        self._size = size_of(kinds, features.size if features else 0, captions is not None)
        if captions is not None:  # Each sector, beside the mean of its panorama.
            around = np.broadcast_to(captions.mean(axis=1, keepdims=True), captions.shape)
            captions = np.concatenate([captions, around], axis=2)
        self.captions = captions
        self._xyz = np.ascontiguousarray(world.positions.T)
        # Each node's column, with one more for any other room.
        column = {kind: at for at, kind in enumerate(kinds, start=1)}
        self._kinds, self._rooms = len(kinds), np.array([column.get(room, 0) for room in rooms])
        if features:
            scans = (world.scans[at].name for at in world.scan_at)
            self._keys = [f"{a}_{b}" for a, b in zip(scans, world.viewpoints, strict=True)]
            missing = [key for key in self._keys if key not in features.places]
            if missing:
                raise PathgenError(
                    f"{features.path} lacks {missing[0]}. Give features of these scans."
                )

    def of(self, here: Ints, there: Ints, facing: Floats, mirrored: Bools) -> NDArray[np.float32]:
        """A row for each move. Staying `here` is how stopping, and starting, look."""
        dx, dy, rise = (self._xyz.take(there, 1) - self._xyz.take(here, 1)).astype(np.float32)
        across, moves = np.sqrt(dx * dx + dy * dy), here != there
        bearing = np.where(across < NO_BEARING_METRES, facing, np.arctan2(dx, dy))
        angles = HARMONICS * np.where(mirrored, facing - bearing, bearing - facing).astype("f4")
        values = np.zeros((len(here), self._size), np.float32)
        values[:, :HEADING_VALUES] = np.vstack([~moves, np.sin(angles), np.cos(angles) * moves]).T
        if self._blind:
            return values
        elevation, length = np.arctan2(rise, across), np.sqrt(across * across + rise * rise)
        climb = np.tanh(3 * rise)
        shape = 3 * np.sin(elevation), climb, abs(climb), length.clip(max=10) / 3, np.log1p(length)
        values[:, HEADING_VALUES:GEOMETRY_VALUES] = np.transpose(shape)
        if self._kinds:
            rows, old, new = np.arange(len(here)), self._rooms[here], self._rooms[there]
            values[:, GEOMETRY_VALUES] = old != new
            values[rows, GEOMETRY_VALUES + 1 + old] = 1
            values[rows, GEOMETRY_VALUES + 2 + self._kinds + new] = 1
        if self.captions is not None:
            sector = np.rint(bearing * SECTORS / (2 * np.pi)).astype(int) % SECTORS
            values[:, CAPTION_COLUMNS] = self.captions[here, sector]
        if self._features:
            views = nearest_view(np.degrees(bearing), np.degrees(elevation))
            panoramas = (self._features.views(self._keys[node]) for node in here)
            images = np.stack(
                [
                    panorama[view] if move else panorama.mean(axis=0)
                    for panorama, view, move in zip(panoramas, views, moves, strict=True)
                ]
            )
            lengths = np.linalg.norm(images, axis=1, keepdims=True).clip(1e-6)
            values[:, -self._features.size :] = VIEW_LENGTH * images / lengths
        return values
