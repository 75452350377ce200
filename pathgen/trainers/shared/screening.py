"""Keeping held-out paths, and text that is wrong on purpose, out of training."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError, counted
from pathgen.text.words import MASK
from pathgen.trainers.shared.held_out import (
    HeldOut,
    is_named_for_training,
    options_of,
    split_in,
    stated_split,
)
from pathgen.world.data import Data

LEAVE_OUT = "Leave them out of training, or scores on that split will mean nothing."
REWORD = "Keep it in a file of its own, for evaluation. `pathgen describe` gives true words."
_ALTERED = {
    "masked": "its words are masked",
    "false": "its text is wrong on purpose",
    "partly": "some of its text is masked or wrong on purpose",
}


class Held(NamedTuple):
    """The episodes that one split holds out."""

    split: str
    episodes: int
    houses: list[str]
    example: str

    @property
    def problem(self) -> str:
        if self.split == "val_seen":
            return "paths are, or hold, ones that are held out for val_seen"
        return f"paths are in houses that are held out for {self.split}: {', '.join(self.houses)}"


class _Known(NamedTuple):
    held_out: HeldOut
    split: str | None
    altered: str | None
    drawn_here: bool


def is_as_published(source: Dataset) -> bool:
    """Whether the user asked for the paper's own filters, for it or for a part of it."""
    export = source.meta.get("export")
    in_export = isinstance(export, dict) and export.get("as_published")
    return bool(options_of(source).get("as_published") or in_export)


class Screening:
    """What the episodes of one file, or of one run of training, hold that is unfit to train on."""

    def __init__(
        self, sources: Sequence[Dataset], held_out: Callable[[Data], HeldOut] = HeldOut
    ) -> None:
        self._known: dict[Dataset, _Known] = {}
        for source in sources:
            made = source.provenance
            # Published datasets, and samples by the published rules, do overlap with val_seen.
            drawn_here = (made.style or made.parts) and not is_as_published(source)
            own = held_out(source.data), stated_split(source), made.altered, bool(drawn_here)
            self._known[source] = _Known(*own)
        self._splits: Counter[str | None] = Counter()
        self._houses: dict[str, set[str]] = defaultdict(set)
        self._examples: dict[str, str] = {}
        # For each way in which text was altered, or None, the first source with such text.
        self._altered: dict[str | None, str] = {}

    def add(self, source: Dataset, episode: Episode) -> None:
        # A negative or a mask shows even when its file has lost its .meta.json.
        is_negative = "kind" in episode.extra and "source_id" in episode.extra
        is_negative = is_negative and source.meta.get("command") != "describe"
        is_masked = any(MASK in text for text in episode.instructions)
        shown = "false" if is_negative else "masked" if is_masked else None
        self.add_place(source, episode.scan, episode.path, episode.path_id, shown)

    def add_place(
        self, source: Dataset, scan: str, path: list[str], name: object, altered: str | None = None
    ) -> None:
        known = self._known[source]
        self._altered.setdefault(
            "false" if altered == "false" else known.altered or altered, source.name
        )
        split = known.held_out.split_of(scan, path)
        if not split and (
            known.split == "val_seen"  # A sample for it, whose paths R2R lacks.
            or (known.drawn_here and known.held_out.holds_val_seen(scan, path))
        ):
            split = "val_seen"
        self._splits[split] += 1
        if split:
            self._houses[split].add(scan)
            self._examples.setdefault(split, f"{source.name}, id {name}")

    def held(self) -> Iterator[Held]:
        for split, example in self._examples.items():
            yield Held(split, self._splits[split], sorted(self._houses[split]), example)

    def altered(self, *kinds: str) -> str | None:
        """What was done to the text of the first source that is of one of these kinds, or any."""
        found = (kind for kind in self._altered if kind and kind in (kinds or _ALTERED))
        return next((f"{self._altered[kind]}: {_ALTERED[kind]}" for kind in found), None)

    def evaluation_only(self, name: str, pattern: str) -> str | None:
        """Why the file `name` is for evaluation alone, if it is. `pattern` is its trainer's."""
        for_training = is_named_for_training(name, pattern)
        if self._altered and self._altered.keys() <= {"masked", "false"}:
            # An ablation of the train split has that word in its name, beside the mask's.
            marks = {str(options_of(source).get("mask") or "negatives") for source in self._known}
            inherited = any(mark in Path(name).name for mark in marks)
            return "its text is altered on purpose" if inherited or not for_training else None
        if not self._examples or for_training or self.altered():
            return None
        named = split_in(name) not in (None, "train")
        from_train = any(known.split == "train" for known in self._known.values())
        if not self._splits[None] or (named and not from_train):
            return "its paths are held out"
        return None

    def refuse_for_training(self, allow_held_out: bool, allow_masked: bool = False) -> None:
        if problem := self.altered("false", "partly") if allow_masked else self.altered():
            raise PathgenError(f"{problem}, so it is not for training. {REWORD}")
        if self._examples and not allow_held_out:
            found = (
                f"{held.problem} ({counted(held.episodes, 'episode')}; the first is {held.example})"
                for held in self.held()
            )
            raise PathgenError(
                f"In this training data, {'; '.join(found)}. {LEAVE_OUT} "
                "To train on them all the same, give `export` or `agent train` "
                "`allow_held_out=True`."
            )
