"""Episodes as routes, a scan at a time, so that their geometry is worked out on flat arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar, cast

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode, problem_with
from pathgen.errors import PathgenError
from pathgen.routes.outline import Outline
from pathgen.routes.routes import Routes
from pathgen.routes.walks import Walks
from pathgen.world.data import Data
from pathgen.world.geometry import Floats, track_of
from pathgen.world.labels import UNKNOWN
from pathgen.world.matching import evenly_spaced, metres_off, path_through
from pathgen.world.scan import Scan

T = TypeVar("T")
# A route in a house is followed along its graph at this spacing, for at most so many places.
FOLLOWED_METRES, MOST_FOLLOWED = 0.5, 4000
# How far a viewpoint's labels reach, and how far a route in the house may be from any viewpoint.
LABELLED_METRES, STRAYED_METRES = 1.6, 3.0
DOUBT_METRES = 0.3  # A goal is in neither room, if the other's viewpoint is only this much further.


@dataclass
class ScanGroup:
    """The episodes of a chunk that share a scan, and their `places` in the chunk."""

    episodes: list[Episode]
    places: list[int]
    routes: Routes
    # Whether each is a trajectory whose record does not say how it faces at its start.
    lacks_heading: Sequence[bool] = ()

    @property
    def walks(self) -> Walks:
        """The same routes, for a caller who took no trajectories."""
        return cast(Walks, self.routes)


def chunks_by_scan(source: Dataset, trajectories: bool = False) -> Iterator[list[ScanGroup]]:
    return (by_scan(source, chunk, trajectories) for chunk in source.map_chunks(list))


def by_scan(source: Dataset, chunk: list[Episode], trajectories: bool = False) -> list[ScanGroup]:
    """Group a chunk's episodes, and leave out their turns in place. One that is no walk is refused.

    So is one with `positions`, unless the caller takes `trajectories`.
    """
    places = defaultdict(list)
    for place, episode in enumerate(chunk):
        is_trajectory = trajectories and episode.positions is not None
        places[episode.scan, source.data_of(episode), is_trajectory].append(place)
    groups = []
    for (_, data, is_trajectory), at in places.items():
        episodes = [chunk[place] for place in at]
        if is_trajectory:
            routes = along_outlines(source, episodes, data)
            groups.append(ScanGroup(episodes, at, routes, list(map(_lacks_heading, episodes))))
        else:
            groups.append(_on_graph(source, episodes, at))
    return groups


def _lacks_heading(episode: Episode) -> bool:
    return bool(episode.raw and episode.raw.entries[0].lacks_heading)


def along_outlines(source: Dataset, episodes: list[Episode], data: Data) -> Routes:
    """Return the routes of trajectories that share a `scan`, or have none."""
    scan, outlines = episodes[0].scan, []
    occupancy = data.map_of(scan)
    for episode in episodes:
        try:
            outlines.append(episode.trajectory().outline_on(occupancy))
        except PathgenError as error:
            raise source.error(episode, error) from None
    return routes_along(outlines, scan, data)


def routes_along(outlines: list[Outline], scan: str, data: Data) -> Routes:
    """They get the rooms and things of their house, or those that a user has named on a map."""
    routes = Routes.along(scan, outlines)
    layout, named = routes.layout, data.named_places
    if named and data.map_of(scan):
        places = track_of(layout.positions)
        layout.rooms, layout.names = named.rooms_at(places), named.names
        layout.sights = named.sights_at(places) if named.every_thing else None
        layout.rooms_elsewhere, layout.things_elsewhere = named.every_room, named.every_thing
    elif data.has(scan):
        house = data.scan(scan)
        nodes = (viewpoints_at(house, line.positions, line.logged) for line in outlines)
        layout.place_in(house, list(chain.from_iterable(nodes)))
    return routes


def viewpoints_at(house: Scan, points: Floats, logged: Floats) -> list[int]:
    """Return the node whose labels hold at each point of a logged route, or -1 if in doubt.

    The nearest viewpoint may be behind a wall, so it must be one that a walk along the graph passes
    as it follows the route. A route that no walk follows is in another frame, and gets no labels.
    """
    track = evenly_spaced(logged, FOLLOWED_METRES)
    if len(track) > MOST_FOLLOWED:
        return [-1] * len(points)
    walk, worst_miss = path_through(house, track)
    metres = metres_off(house, points)
    nodes, nearest = np.array(walk)[metres[:, walk].argmin(axis=1)], metres.argmin(axis=1)
    rooms = np.array(house.rooms or [UNKNOWN] * len(house))
    is_sure = (rooms[nodes] == rooms[nearest]) & (worst_miss <= STRAYED_METRES)
    is_sure &= metres[np.arange(len(points)), nodes] <= LABELLED_METRES
    # Elsewhere, a point in a doorway is passed through in either case.
    is_sure[-1] &= len(set(rooms[metres[-1] <= metres[-1].min() + DOUBT_METRES])) == 1
    return np.where(is_sure, nodes, -1).tolist()


def _on_graph(source: Dataset, episodes: list[Episode], places: list[int]) -> ScanGroup:
    scan = source.scan_of(episodes[0])
    paths = [source.nodes_of(episode, scan) for episode in episodes]
    for at, (episode, path) in enumerate(zip(episodes, paths, strict=True)):
        if len(path) < 2:
            raise source.no_path(episode)
        if len(path) < len(episode.path):
            episodes[at] = episode.without_turns_in_place()
        if problem := problem_with(episode):
            raise source.error(episode, problem)
    walks = Walks.of(scan, paths, [episode.heading for episode in episodes])
    if (walks.step_edge < 0).any():
        step = np.argmax(walks.step_edge < 0)
        episode = episodes[walks.step_route[step]]
        at = step - walks.first_step[walks.step_route[step]]
        raise source.error(
            episode,
            f"the path jumps from {episode.path[at]} to {episode.path[at + 1]}, which are not "
            f"linked in scan {scan.name}. If it lists only some viewpoints, such as start and "
            "goal, give `fill_paths=True`.",
        )
    return ScanGroup(episodes, places, walks)


def in_chunk_order(groups: list[ScanGroup], results: Iterable[Iterable[T]]) -> list[T]:
    """Undo the grouping by scan, for one result an episode."""
    places = chain.from_iterable(group.places for group in groups)
    by_place = dict(zip(places, chain.from_iterable(results), strict=True))
    return [by_place[place] for place in range(len(by_place))]
