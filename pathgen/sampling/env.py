"""What `env=` means: which scans, and which paths must not come out of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pathgen.datasets.dataset import Dataset, in_chunks
from pathgen.datasets.demo import demo_episodes
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import PathOnly, read_paths
from pathgen.errors import PathgenError, warn
from pathgen.routes.shortest import SAME_ENDS, Exclusions
from pathgen.routes.walks import Walks
from pathgen.seeding import key_of
from pathgen.world.data import DEMO, GET_DATA, SPLITS, Data
from pathgen.world.matterport import split_of_house
from pathgen.world.scan import Scan

USERS_SCANS = "scans"
SHARING_SCANS = ("train", "val_seen")
UNSEEN = ("val_unseen", "test")
# In train's houses, one viewpoint in this many is reserved for samples of val_seen.
RESERVED_EVERY = 40


class Exclude(NamedTuple):
    """The datasets of `exclude=`, with `exclude_reversed=` and `exclude_ends=`."""

    datasets: list[Dataset]
    reversed: bool
    ends: bool

    @property
    def names(self) -> list[str]:
        return [dataset.name for dataset in self.datasets]


class Env:
    """The scans of a split, of the demo or, with no `name`, those that `data` was given.

    A caller who `takes_trajectories` keeps out the excluded ones by itself.
    """

    def __init__(
        self,
        name: str | None,
        data: Data,
        exclude: Exclude,
        as_published: bool,
        takes_trajectories: bool = False,
    ) -> None:
        if data.map and name is None:
            raise PathgenError("This needs a graph, to find other ways, and `scans=` is a map.")
        if name not in (*SPLITS, DEMO) and (name is not None or not data.given_scans):
            problem = "There is no `env=`" + (f" {name}" if name else "")
            raise PathgenError(
                f"{problem}. Choose from {', '.join([*SPLITS, DEMO])}, or give `scans=` alone."
            )
        self.name, self.data = name or USERS_SCANS, data
        self._exclude, self._as_published = exclude, as_published
        splits = self._read_splits()
        self._published = _paths_by_scan(chain.from_iterable(splits.values()))
        self._val_seen = _paths_by_scan(splits.get("val_seen", ()))
        self._in_train = {episode.scan for episode in splits.get("train", ())}

        self.held_out_scans: list[str] = []
        if name:
            self.scans = sorted({episode.scan for episode in splits[name]})
        else:
            unseen = {episode.scan for split in UNSEEN for episode in splits.get(split, ())}
            self.held_out_scans = [] if as_published else sorted(unseen & data.given_scans.keys())
            self.scans = sorted(data.given_scans.keys() - self.held_out_scans)
            if self.held_out_scans and not self.scans:
                raise PathgenError(
                    f"R2R holds out every house of `scans=`, such as {self.held_out_scans[0]}, for "
                    "evaluation. To sample there, give `env=val_unseen` or `env=test`."
                )
        if name and data.given_scans and not data.given_scans.keys() & set(self.scans):
            raise PathgenError(f"No graph of `scans=` is in `env={name}`. Leave out `env=`.")

        self._users_walks: dict[str, list[tuple[str, Walks]]] = defaultdict(list)
        for dataset in exclude.datasets:
            self._read_excluded(dataset.reread(doubts_text=False), takes_trajectories)

    def _read_splits(self) -> Mapping[str, Sequence[Episode | PathOnly]]:
        if self.name == DEMO:
            return {DEMO: list(demo_episodes())}
        needed = SHARING_SCANS if self.name in SHARING_SCANS else (self.name,)
        found = [split for split in SPLITS if split in needed or self.data.split_file(split)]
        given = self.data.given_scans if self.name == USERS_SCANS else ()
        if len(found) < len(SPLITS) and (known := sorted(filter(split_of_house, given))):
            raise PathgenError(
                f"Scan {known[0]} is one of Matterport's, and it takes R2R's four splits to keep "
                f"their held-out houses and paths out of a sample. {GET_DATA}"
            )
        return {split: read_paths(self.data.require_split(split)) for split in found}

    def _read_excluded(self, dataset: Dataset, takes_trajectories: bool) -> None:
        scans, found = set(self.scans), False
        for chunk in in_chunks(episode for episode in dataset if episode.scan in scans):
            paths: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
            for episode in chunk:
                if takes_trajectories and episode.positions:
                    continue
                scan = dataset.scan_of(episode, self.data)
                if len(path := dataset.nodes_of(episode, scan)) < 2:
                    raise dataset.no_path(episode)
                # A path that lists only some viewpoints stands for any way between its ends.
                whole = all(there in scan.exits[here] for here, there in pairwise(path))
                paths[scan.name, "excluded" if whole else SAME_ENDS].append(path)
            for (name, reason), nodes in paths.items():
                self._users_walks[name].append((reason, _walks(self.data.scan(name), nodes)))
            found = True
        if not found:
            warn(f"`exclude=` {dataset.name} has no path in these scans, so it excludes nothing.")

    def excluded(self, scan: Scan) -> Exclusions:
        """Return what must not come out of one scan, and why."""
        paths = _nodes_in(scan, self._published.get(scan.name, ()))
        reason = "in_demo" if self.name == DEMO else "in_r2r"
        found = [(reason, _walks(scan, paths))] if paths else []
        found += self._users_walks.get(scan.name, ())
        if self._exclude.reversed:
            found += [
                (reason if reason == SAME_ENDS else "reversed", walks.reversed())
                for reason, walks in found
            ]
        if self._exclude.ends:
            found += [(SAME_ENDS, walks) for _, walks in found]
        if self._as_published or scan.name not in self._in_train:
            return Exclusions(found)
        held_out = _nodes_in(scan, self._val_seen.get(scan.name, ()))
        held_out += [path[::-1] for path in held_out]
        if held_out:  # Another route between the same ends gives their goals away too.
            found.append((SAME_ENDS, _walks(scan, held_out)))
        reserved = np.array([key_of(name) % RESERVED_EVERY == 0 for name in scan.viewpoints])
        return Exclusions(found, held_out, reserved, self.name == "val_seen")


def val_seen_test(data: Data) -> Callable[[Scan, list[int]], bool]:
    """Return a test of whether a path contains one of val_seen's, as a join or a negative may."""
    from pathgen.trainers.shared.screening import HeldOut

    held_out, has_split = HeldOut(data), data.split_file("val_seen")

    def holds(scan: Scan, path: list[int]) -> bool:
        if not has_split and split_of_house(scan.name) == "train":
            data.require_split("val_seen")
        return held_out.holds_val_seen((scan.name, *(scan.viewpoints[node] for node in path)))

    return holds


def _paths_by_scan(episodes: Iterable[Episode | PathOnly]) -> dict[str, list[list[str]]]:
    paths = defaultdict(list)
    for episode in episodes:
        paths[episode.scan].append(episode.path)
    return paths


def _nodes_in(scan: Scan, paths: Iterable[list[str]]) -> list[list[int]]:
    """Another graph of the same house has other viewpoints, and so none of these paths."""
    return [
        [scan.node_of[viewpoint] for viewpoint in path]
        for path in paths
        if len(path) > 1 and scan.node_of.keys() >= set(path)
    ]


def _walks(scan: Scan, paths: list[list[int]]) -> Walks:
    return Walks.of(scan, paths, np.zeros(len(paths)))
