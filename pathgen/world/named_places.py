"""The rooms and things that a user has named on a map, and which of them are at a place."""

import cmath
import math
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pathgen.errors import PathgenError
from pathgen.world.geometry import Ints
from pathgen.world.labels import Landmark, Sight
from pathgen.world.occupancy import OccupancyMap

MAX_LANDMARKS, MAX_NAME = 2000, 60
# A room ends at its doors, which are narrower than this, and at most this far from its point.
DOOR_METRES, ROOM_METRES = 1.2, 6.0
SEEN_METRES = 4.0
THICK_METRES = (
    0.6  # A thing may itself be an obstacle, so the last of the way to it may be blocked.
)
UNNAMED = "(unnamed)"


class NamedPlaces:
    """A style may have other words for a name, or find it hard to say. So each gets a *label* that
    means nothing to any style, and `names` has the words that take its place in a text."""

    def __init__(self, occupancy: OccupancyMap, landmarks: Sequence[Landmark]) -> None:
        if len(landmarks) > MAX_LANDMARKS:
            raise PathgenError(
                f"{landmarks[MAX_LANDMARKS].where} is past the limit of {MAX_LANDMARKS:,} names."
            )
        for name, place, is_room, where in landmarks:
            if not occupancy.holds(place):
                raise PathgenError(f"{where}: {name} is off the map. Give x and y in its metres.")
            if is_room and not occupancy.free[occupancy.cells_of(place)]:
                raise PathgenError(
                    f"{where}: {name} is in a wall or in unknown space. Move its point."
                )
            if len(name) > MAX_NAME or re.search(r"(?i)\b(left|right)\b", name):
                raise PathgenError(
                    f'{where}: "{name[:MAX_NAME]}" reads as a direction, or has over {MAX_NAME} '
                    "characters. Rename it."
                )
        self.map, self.landmarks = occupancy, landmarks
        distinct = sorted({own.name.lower() for own in landmarks})
        self._label = {name: f"qz{_in_letters(at)}" for at, name in enumerate(distinct)}
        self.names = {self._label[own.name.lower()]: own.name for own in landmarks}
        self._rooms = [own for own in landmarks if own.is_room]
        self._things = [own for own in landmarks if not own.is_room]
        self.every_room = [UNNAMED, *map(self._label_of, self._rooms)]
        self.every_thing = list(map(self._label_of, self._things))

    def _label_of(self, landmark: Landmark) -> str:
        return self._label[landmark.name.lower()]

    @cached_property
    def _areas(self) -> Ints:
        """Number the open areas, which doors part. Every other cell takes the nearest one's."""
        from scipy.ndimage import distance_transform_edt, label

        cores, _ = label(self.map.clearance > DOOR_METRES / 2)
        metres, nearest = distance_transform_edt(
            cores == 0, self.map.resolution, return_indices=True
        )
        # What is further off lies behind a wall, or in a passage too narrow for an area of its own.
        return np.where(metres <= 0.75 * DOOR_METRES, cores[tuple(nearest)], 0)

    def rooms_at(self, places: np.ndarray) -> list[str]:
        if not self._rooms:
            return [""] * len(places)
        points = np.array([room.place for room in self._rooms])
        areas = self._areas[self.map.cells_of(points)]
        metres = np.abs(places[:, None] - points)
        metres[self._areas[self.map.cells_of(places)][:, None] != areas] = np.inf
        # A narrow place has no area, and so no doors by which to know where it ends.
        metres[metres > np.where(areas, ROOM_METRES, DOOR_METRES)] = np.inf
        labels = np.array(self.every_room)
        return labels[(metres.argmin(axis=1) + 1) * np.isfinite(metres.min(axis=1))].tolist()

    def sights_at(self, places: np.ndarray) -> list[list[Sight]]:
        sights: list[list[Sight]] = [[] for _ in places]
        for thing in self._things:
            for at in np.flatnonzero(np.abs(places - thing.place) <= SEEN_METRES).tolist():
                metres, angle = cmath.polar(thing.place - places[at])
                along = np.arange(0, metres - THICK_METRES, self.map.resolution / 2)
                if not self.map.occupied[
                    self.map.cells_of(places[at] + along * cmath.rect(1, angle))
                ].any():
                    sights[at].append(
                        Sight(self._label_of(thing), 90 - math.degrees(angle), metres)
                    )
        return sights


def _in_letters(number: int) -> str:
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:04}")
