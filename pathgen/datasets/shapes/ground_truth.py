"""VLN-CE's ground truth. Its video has a frame for each action, and it has a location only at the
start and after each move."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.dense_path import Action
from pathgen.files import StrPath, read_json
from pathgen.routes.actions import FORWARD, LEFT, RIGHT, STOP
from pathgen.routes.replay import Driven, Motion, replay
from pathgen.world.geometry import ActionSize, Floats, from_habitat

if TYPE_CHECKING:
    from pathgen.datasets.dataset import Dataset

Point = tuple[float, float, float]

_opened: WeakKeyDictionary[Dataset, dict[str, GroundTruth]] = WeakKeyDictionary()


class Stay(NamedTuple):
    """The first and the last frame at one place. The frames between them are turns."""

    first: int
    last: int


class Walk(msgspec.Struct):
    locations: Sequence[Point]
    actions: Sequence[Action] = ()

    def positions(self) -> Floats:
        return from_habitat(np.reshape(self.locations, (-1, 3)))


class GroundTruth:
    """The walks of a _gt.json.gz, by `episode_id`."""

    def __init__(self, path: StrPath) -> None:
        # A file that holds the positions itself is still read after its ground truth has moved.
        self.walks = read_json(path, dict[str, Walk]) if Path(path).exists() else {}

    def stays(self, source: Dataset, episode: Episode) -> list[Stay] | None:
        """Return one for each pose or viewpoint, or None if its walk does not show them."""
        if not (walk := self._walk_of(episode)) or not walk.actions:
            return None
        taken = walk.actions[:-1] if walk.actions[-1] == STOP else walk.actions
        moves = [frame for frame, action in enumerate(taken) if action == FORWARD]
        if len(moves) == len(walk.locations) - 1:
            stays = list(map(Stay, [0, *(frame + 1 for frame in moves)], [*moves, len(taken)]))
        elif len(walk.locations) in (len(taken), len(taken) + 1):  # A location before each action.
            stays = [Stay(frame, frame) for frame in range(len(walk.locations))]
        else:  # It leaves out the locations of moves that a wall stopped.
            return None
        if episode.positions is not None:
            return stays if len(stays) == len(episode.positions) else None
        scan = source.scan_of(episode)
        places = scan.positions[source.nodes_of(episode, scan)]
        return [stays[at] for at in _nearest_in_order(places, walk.positions())]

    def actions(self, episode: Episode, size: ActionSize) -> list[int] | None:
        """Return those of its walk, without the stop, if they fit that walk at this size."""
        walk = self._walk_of(episode)
        if not walk or not {*walk.actions[:-1]} <= {FORWARD, LEFT, RIGHT}:
            return None
        known = {
            FORWARD: Motion(0, size.stride),
            LEFT: Motion(-size.turn),
            RIGHT: Motion(size.turn),
        }
        taken = [action for action in walk.actions if isinstance(action, int) and action in known]
        driven = Driven(walk.positions(), episode.heading, has_heights=False)
        return taken if taken and replay([known[one] for one in taken], driven).fits else None

    def _walk_of(self, episode: Episode) -> Walk | None:
        if (episode_id := _episode_id(episode)) is not None:
            return self.walks.get(str(episode_id))
        # One that was worded anew may have lost its id, and still has its walk's positions.
        alike = self._by_positions.get(np.array(episode.positions or []).tobytes(), [])
        return alike[0] if alike and all(walk == alike[0] for walk in alike) else None

    @cached_property
    def _by_positions(self) -> dict[bytes, list[Walk]]:
        walks = defaultdict(list)
        for walk in self.walks.values():
            walks[walk.positions().round(4).tobytes()].append(walk)
        return walks


def ground_truth_of(source: Dataset, episode: Episode) -> GroundTruth | None:
    """Return the one beside the episode's file, or that which its words followed, if any."""
    if source.reader and _episode_id(episode) is not None:
        path: StrPath | None = source.reader.walks_file
    else:
        path = source.provenance.of_episode(episode).walks if episode.positions else None
    if not path:
        return None
    opened = _opened.setdefault(source, {})
    if str(path) not in opened:
        opened[str(path)] = GroundTruth(path)
    return opened[str(path)]


def _episode_id(episode: Episode) -> object:
    return episode.raw.entries[0].record.get("episode_id") if episode.raw else None


def _nearest_in_order(places: Floats, positions: Floats) -> list[int]:
    """Return a position for each place, from the first to the last and never going back, such that
    the sum of their distances from above is least."""
    costs = np.linalg.norm(places[:, None, :2] - positions[None, :, :2], axis=2)
    costs[0, 1:] = np.inf
    for row in range(1, len(costs)):
        costs[row] += np.minimum.accumulate(costs[row - 1])
    chosen = [len(positions) - 1]
    for row_costs in costs[-2::-1]:
        chosen.append(int(row_costs[: chosen[-1] + 1].argmin()))
    return chosen[::-1]
