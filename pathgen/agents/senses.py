"""What an agent is told about a way out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pathgen.agents.features import Features
from pathgen.agents.world import World
from pathgen.errors import PathgenError
from pathgen.world.geometry import Bools, Floats, Ints
from pathgen.world.views import nearest_view

HARMONICS = np.arange(1, 5)
HEADING_VALUES = 1 + 2 * len(HARMONICS)
GEOMETRY_VALUES = HEADING_VALUES + 5


def size_of(kinds: Sequence[str], feature_size: int) -> int:
    return GEOMETRY_VALUES + (2 * len(kinds) + 1) * bool(kinds) + feature_size


class Senses:
    """`kinds` are the rooms that the agent knows, and `rooms` has each node's.

    A `blind` agent is told only which way each way out leads.
    """

    def __init__(
        self,
        world: World,
        kinds: Sequence[str] = (),
        rooms: Sequence[str] = (),
        features: Features | None = None,
        blind: bool = False,
    ) -> None:
        self.world, self._features, self._blind = world, features, blind
        self._rooms = np.equal.outer(np.array(rooms, str), np.array(kinds, str))
        if features:
            scans = (world.scans[at].name for at in world.scan_at)
            self._keys = [f"{a}_{b}" for a, b in zip(scans, world.viewpoints, strict=True)]
            for key in (key for key in self._keys if key not in features.places):
                raise PathgenError(f"{features.path} lacks {key}. Give features of these scans.")

    def of(self, here: Ints, there: Ints, facing: Floats, mirrored: Bools) -> NDArray[np.float32]:
        """A row for each move. Staying `here` is how stopping, and starting, look."""
        offsets = self.world.positions[there] - self.world.positions[here]
        bearing, moves = self.world.bearing(here, there), here != there
        turn = np.nan_to_num(bearing - facing) * np.where(mirrored, -1, 1)
        angles = np.outer(turn, HARMONICS).astype(np.float32)
        rise, length = offsets[:, 2], np.linalg.norm(offsets, axis=1)
        elevation = np.arctan2(rise, np.hypot(offsets[:, 0], offsets[:, 1]))
        columns = [~moves, np.sin(angles), np.cos(angles) * moves[:, None]]
        columns += [3 * np.sin(elevation), np.tanh(3 * rise), np.tanh(3 * abs(rise))]
        columns += [np.minimum(length, 10) / 3, np.log1p(length)]
        if self._rooms.size:
            old, new = self._rooms[here], self._rooms[there]
            columns += [old, new, (old != new).any(axis=1)]
        if self._features:
            views = nearest_view(np.degrees(np.where(np.isnan(bearing), 0, bearing)), np.degrees(elevation))
            panoramas = (self._features.views(self._keys[node]) for node in here)
            seen = zip(panoramas, views, moves, strict=True)
            images = np.stack([it[view] if move else it.mean(axis=0) for it, view, move in seen])
            # Of one length, whichever network made them.
            columns.append(3 * images / np.linalg.norm(images, axis=1, keepdims=True).clip(1e-6))
        values = np.concatenate([it.reshape(len(here), -1) for it in columns], 1, dtype=np.float32)
        if self._blind:
            values[:, HEADING_VALUES:] = 0
        return values
