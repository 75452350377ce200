"""Keeping held-out paths and false text out of training.

Both are read from the records and from how they were made. A file's name decides nothing.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FALSE_TEXT, Episode
from pathgen.errors import PathgenError, counted
from pathgen.files import read_json
from pathgen.routes.walks import without_repeats
from pathgen.text.words import MASK
from pathgen.world.data import HELD_OUT_SPLITS, Data
from pathgen.world.matterport import split_of_house

LEAVE_OUT = "Leave them out of training, or scores on that split will mean nothing."
KEEP_APART = "Keep it in a separate file, for evaluation. `pathgen describe` gives true words."
# Another dataset's val_seen has at least this share of R2R's paths. REVERIE's has 97%.
VAL_SEEN_SHARE = 0.9
WAYS_KEPT = 500
TRAINING = "training"
_FALSE = "its text is wrong on purpose"
_PARTLY_FALSE = "some of its text is masked or wrong on purpose"
_NAME = re.compile(r"[A-Za-z0-9]+")

Way = tuple[str, ...]  # A scan, then viewpoints.


class _Published(msgspec.Struct):
    scan: str
    path: list[str]
    instructions: list[str] = []


class HeldOut:
    """R2R's held-out houses and, if the data folder has that split, the episodes of val_seen."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._house_in = lru_cache(1024)(self._find_house)
        self._houses = {
            one.scan: split for split in ("val_unseen", "test") for one in self._read(split)
        }
        self._val_seen: set[Way] = set()
        self._val_seen_texts: dict[str, set[str]] = defaultdict(set)
        # For each house and viewpoint, the paths that start there, forwards or backwards.
        self._starting_at: dict[tuple[str, str], list[Way]] = defaultdict(list)
        for one in self._read("val_seen"):
            self._val_seen.add((one.scan, *one.path))
            self._val_seen_texts[one.scan].update(map(str.strip, one.instructions))
            for path in (one.path, one.path[::-1]) if len(one.path) > 1 else ():
                self._starting_at[one.scan, path[0]].append(tuple(path))

    def _read(self, split: str) -> list[_Published]:
        file = self._data.split_file(split)
        return read_json(file, list[_Published]) if file else []

    @cached_property
    def _train(self) -> set[Way]:
        return {(one.scan, *one.path) for one in self._read("train")}

    def split_of_house(self, name: str) -> str | None:
        """Return "train", "val_unseen" or "test", or None for a house that R2R lacks."""
        return self._houses.get(name) or split_of_house(name)

    def house_of(self, episode: Episode) -> str:
        """Return its scan, or a house that a key names, as "images/HOUSE_r2r_000001" does."""
        for value in episode.scan, episode.path_id, *episode.extra.values():
            first = value[0] if isinstance(value, list) and value else value
            if isinstance(first, str) and (house := self._house_in(first)):
                return house
        return episode.scan

    def _find_house(self, text: str) -> str | None:
        return next(filter(self.split_of_house, [text, *_NAME.findall(text)]), None)

    def split_of(self, episode: Episode) -> str | None:
        """Return the split that holds out the episode's house, its path or its text."""
        house = self.house_of(episode)
        if (split := self.split_of_house(house)) in HELD_OUT_SPLITS:
            return split
        if (texts := self._val_seen_texts.get(house)) is None:
            return None
        has_path = (house, *without_repeats(episode.path)) in self._val_seen
        # A trajectory has no viewpoints to compare. Other houses' rule-made texts may repeat.
        has_text = split and not texts.isdisjoint(map(str.strip, episode.instructions))
        return "val_seen" if has_path or has_text else None

    def holds_val_seen(self, way: Way) -> bool:
        """Whether a path of val_seen lies whole in this one, forwards or backwards."""
        for at, viewpoint in enumerate(way):
            for held in self._starting_at.get((way[0], viewpoint), ()):
                if way[at : at + len(held)] == held:
                    return True
        return False

    def could_be_val_seen(self, way: Way) -> bool:
        """Whether a path is in a house of val_seen, and is none of R2R's train split."""
        return way[0] in self._val_seen_texts and way not in self._train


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


def is_as_published(source: Dataset) -> bool:
    """Whether the user asked for the paper's filters, for the source or for a part of it."""
    notes = source.meta.get("options"), source.meta.get("export")
    return any(isinstance(note, dict) and note.get("as_published") for note in notes)


def _noted_val_seen(source: Dataset) -> int:
    """How many paths of val_seen its export counted. Earlier releases marked no record."""
    export = source.meta.get("export")
    return export.get("held_out", {}).get("val_seen", 0) if isinstance(export, dict) else 0


class Screening:
    """Sorts the episodes of one file, or of one run of training: held out, false, or fit to train.

    Masked text is not false, and an agent that is trained on it is a standard control.

    Attributes:
        false_text: If some text is false, a sentence that names the first source with any.
        masked_text: The same for masked text.
    """

    def __init__(self, sources: Sequence[Dataset]) -> None:
        self.false_text: str | None = None
        self.masked_text: str | None = None
        self.held_out = cache(HeldOut)
        self._provenance = {source: source.provenance for source in sources}
        # Published datasets, and samples by the published rules, do overlap with val_seen.
        self._must_avoid_val_seen = {
            source
            for source, made in self._provenance.items()
            if (made.style or made.parts) and not is_as_published(source)
        }
        self._counts: dict[Dataset, Counter[str]] = {source: Counter() for source in sources}
        # A source's last few training paths stand for all of them, so that memory stays flat.
        self._training_ways = {source: deque[Way](maxlen=WAYS_KEPT) for source in sources}
        self._houses: dict[str, set[str]] = defaultdict(set)
        self._examples: dict[str, str] = {}

    def split_of(self, source: Dataset, episode: Episode) -> str | None:
        """Return the split that holds the episode out, if any does."""
        if split := self.held_out(source.data).split_of(episode):
            return split
        if (stated := episode.extra.get("split")) in HELD_OUT_SPLITS:  # As RxR's records say.
            return stated
        # Paths that were sampled for val_seen are none of R2R's.
        made = episode.origin.provenance if episode.origin else self._provenance[source]
        return "val_seen" if made.for_val_seen or self._provenance[source].for_val_seen else None

    def is_false(self, source: Dataset, episode: Episode) -> bool:
        # Earlier releases left the keys of a negative in place when they worded it anew.
        reworded = source.meta.get("command") == "describe" and FALSE_TEXT not in episode.extra
        is_marked = episode.has_false_text and not reworded
        return is_marked or self._provenance[source].altered == "false"

    def add(self, source: Dataset, episode: Episode) -> None:
        altered, is_false = self._provenance[source].altered, self.is_false(source, episode)
        if is_false or altered == "partly":
            problem = _FALSE if is_false else _PARTLY_FALSE
            self.false_text = self.false_text or f"{source.name}: {problem}"
        elif altered == "masked" or any(MASK in text for text in episode.instructions):
            self.masked_text = self.masked_text or f"{source.name}: its words are masked"

        held_out, split = self.held_out(source.data), self.split_of(source, episode)
        way = episode.scan, *without_repeats(episode.path)
        must_avoid = not split and source in self._must_avoid_val_seen
        if must_avoid and held_out.holds_val_seen(way) and held_out.could_be_val_seen(way):
            split = "val_seen"
        if split:
            self._counts[source][split] += 1
            self._houses[split].add(held_out.house_of(episode))
            self._examples.setdefault(split, f"{source.name}, id {episode.path_id}")
        elif not is_false:
            self._counts[source][TRAINING] += 1
            self._training_ways[source].append(way)

    def _is_a_val_seen(self, source: Dataset) -> bool:
        """Whether what seems fit to train on in a source belongs to another dataset's val_seen.

        REVERIE's has a few paths that R2R's lacks, and each path of R4R's holds two of R2R's.
        """
        counts, ways = self._counts[source], self._training_ways[source]
        if not ways:
            return False
        held_out = self.held_out(source.data)
        holding = counts[TRAINING] * sum(map(held_out.holds_val_seen, ways)) / len(ways)
        mostly = counts["val_seen"] + holding >= VAL_SEEN_SHARE * counts.total()
        return mostly and all(map(held_out.could_be_val_seen, ways))

    def _totals(self) -> Counter[str]:
        """Return the number of episodes that each split holds out, and that for TRAINING."""
        totals: Counter[str] = Counter()
        for source, counts in self._counts.items():
            totals += counts
            unmarked = 0 if counts["val_seen"] else min(_noted_val_seen(source), counts[TRAINING])
            if self._is_a_val_seen(source):
                unmarked = counts[TRAINING]
            if unmarked:
                totals.update({"val_seen": unmarked, TRAINING: -unmarked})
                self._examples.setdefault("val_seen", f"in {source.name}")
        return totals

    def held(self) -> list[Held]:
        totals = self._totals()
        return [
            Held(split, totals[split], sorted(self._houses[split]), example)
            for split, example in self._examples.items()
            if totals[split]
        ]

    def evaluation_only(self) -> str | None:
        """Return why the episodes are for evaluation alone, if none of them is fit to train on."""
        totals = self._totals()
        if totals[TRAINING]:
            return None
        if self.false_text:
            return _FALSE
        return "its paths are held out" if totals.total() else None

    def refuse_for_training(self, allow_held_out: bool) -> None:
        """Raise if any text is false or, unless that is allowed, if any episode is held out."""
        if self.false_text:
            raise PathgenError(f"{self.false_text}, so it is not for training. {KEEP_APART}")
        if not allow_held_out:
            self.refuse_held_out("In this training data")

    def refuse_held_out(self, opening: str, remedy: str = LEAVE_OUT) -> None:
        found = [
            f"{held.problem} ({counted(held.episodes, 'episode')}; the first is {held.example})"
            for held in self.held()
        ]
        if found:
            raise PathgenError(
                f"{opening}, {'; '.join(found)}. {remedy} To train on them all the same, give "
                "`export`, `ablate` or `agent train` `allow_held_out=True`."
            )
