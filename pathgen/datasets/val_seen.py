"""The paths of R2R's val_seen split. They lie in train's houses, so new paths may contain them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import PathOnly, read_paths
from pathgen.world.data import Data
from pathgen.world.matterport import split_of_house
from pathgen.world.scan import Scan


def paths_by_scan(episodes: Iterable[Episode | PathOnly]) -> dict[str, list[list[str]]]:
    paths = defaultdict(list)
    for episode in episodes:
        paths[episode.scan].append(episode.path)
    return paths


def nodes_in(scan: Scan, paths: Iterable[list[str]]) -> list[list[int]]:
    """Another graph of the same house has other viewpoints, and so none of these paths."""
    return [
        [scan.node_of[viewpoint] for viewpoint in path]
        for path in paths
        if len(path) > 1 and scan.node_of.keys() >= set(path)
    ]


def both_ways(paths: list[list[int]]) -> list[list[int]]:
    return paths + [path[::-1] for path in paths]


class ValSeenPaths:
    """Tells whether a path contains one of val_seen's, forwards or backwards."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._paths: dict[str, list[list[str]]] | None = None
        self._nodes: dict[str, list[list[int]]] = {}

    def lie_in(self, scan: Scan, path: Sequence[int]) -> bool:
        if scan.name not in self._nodes:
            self._nodes[scan.name] = both_ways(nodes_in(scan, self._paths_in(scan.name)))
        return any(
            list(path[at : at + len(held)]) == held
            for held in self._nodes[scan.name]
            if held[0] in path
            for at, node in enumerate(path)
            if node == held[0]
        )

    def _paths_in(self, scan: str) -> list[list[str]]:
        if self._paths is None:
            if not (self._data.split_file("val_seen") or split_of_house(scan) == "train"):
                return []
            self._paths = paths_by_scan(read_paths(self._data.require_split("val_seen")))
        return self._paths.get(scan, [])
