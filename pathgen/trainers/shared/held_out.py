"""Telling which episodes are held out for evaluation."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.shapes.r2r import PathOnly, read_paths
from pathgen.routes.walks import without_repeats
from pathgen.world.data import SPLITS, Data
from pathgen.world.matterport import split_of_house

# A bare "test" is too common in the name of a trial run.
_SPLIT_IN_NAME = re.compile(r"(?<![a-z])(train|val_seen|val_unseen|(?<=r2r_)test|^test$)(?![a-z])")
_TRAINING_NAME = re.compile(r"(?<![a-z])((pre)?train|aug(?!ust))")

Way = tuple[str, ...]


class HeldOut:
    """R2R's held-out houses and, if the data folder has that split, the paths of val_seen."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def _paths(self, split: str) -> list[PathOnly]:
        file = self._data.split_file(split)
        return read_paths(file) if file else []

    @cached_property
    def _houses(self) -> dict[str, str]:
        return {one.scan: split for split in ("val_unseen", "test") for one in self._paths(split)}

    @cached_property
    def _val_seen(self) -> set[Way]:
        return {(one.scan, *one.path) for one in self._paths("val_seen")}

    @cached_property
    def _train(self) -> set[Way]:
        return {(one.scan, *one.path) for one in self._paths("train")}

    @cached_property
    def _val_seen_by_first_step(self) -> dict[Way, list[Way]]:
        found = defaultdict(list)
        for own in self._val_seen:
            for way in own[1:], own[:0:-1]:
                found[(own[0], *way[:2])].append(way)
        return found

    def split_of(self, scan: str, path: Sequence[str] = ()) -> str | None:
        """The split that keeps this house, or this path in a training house, to itself."""
        split = self._houses.get(scan) or split_of_house(scan)
        if split not in (None, "train"):
            return split
        return "val_seen" if (scan, *_moves(path)) in self._val_seen else None

    def holds_val_seen(self, scan: str, path: Sequence[str]) -> bool:
        """Whether a path of val_seen lies whole in this one, forwards or backwards. Those of R2R's
        own train split pass, since everyone trains on them."""
        moves, by_first_step = _moves(path), self._val_seen_by_first_step
        for at, (here, there) in enumerate(pairwise(moves)):
            for way in by_first_step.get((scan, here, there), ()):
                if moves[at : at + len(way)] == way:
                    return (scan, *moves) not in self._train
        return False


def _moves(path: Sequence[str]) -> Way:
    return tuple(without_repeats(path))


def options_of(source: Dataset) -> dict[str, Any]:
    options = source.meta.get("options")
    return options if isinstance(options, dict) else {}


def stated_split(source: Dataset) -> str | None:
    """The split that a dataset says it is of: by how it was made, or else by its name."""
    options = options_of(source)
    for stated in source.split, options.get("env"):
        if stated in SPLITS:
            return str(stated)
    return split_in(str(options.get("source"))) or split_in(source.name)


def split_in(name: str) -> str | None:
    found = set(_SPLIT_IN_NAME.findall(Path(name).name.lower()))
    return "train" if "train" in found else min(found, default=None)


def is_named_for_training(name: str, pattern: str = "{}") -> bool:
    """Words that the trainer's `pattern` puts into every name say nothing of this file."""
    return bool(_TRAINING_NAME.search(Path(name).name.removesuffix(pattern.split("{}")[1]).lower()))
