"""Completing paths that list only some viewpoints, such as the start and the goal."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import msgspec

from pathgen.episode import Episode
from pathgen.formats.dataset import Dataset


@dataclass
class Filled:
    """The episodes of `source`, with each jump replaced by the shortest way."""

    source: Dataset

    def __iter__(self) -> Iterator[Episode]:
        return map(self._fill, self.source)

    def _fill(self, episode: Episode) -> Episode:
        scan = self.source.scan_of(episode)
        nodes = self.source.nodes_of(episode, scan)
        if all(there in scan.exits[here] for here, there in pairwise(nodes)):
            return episode
        path = nodes[:1]
        for here, there in pairwise(nodes):
            if math.isinf(scan.distances_from(there)[here]):
                a, b = scan.viewpoints[here], scan.viewpoints[there]
                raise self.source.error(episode, f"no way leads from {a} to {b}. Correct the path.")
            path += [there] if there in scan.exits[here] else scan.way(here, there)[1:]
        viewpoints = [scan.viewpoints[node] for node in path]
        return msgspec.structs.replace(
            episode, path=viewpoints, distance=round(scan.length_of(path), 2)
        )
