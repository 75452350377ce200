"""Wording walks within a trainer's limits, and the dataset that is worded while it is read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from pathgen import parallel
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.routes.outline import outlined
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys
from pathgen.styles.style import Speech, Style, as_prover, count_directions
from pathgen.text.words import R2R_DENSITY
from pathgen.world.data import Data
from pathgen.world.geometry import TURN_DEGREES, Floats

if TYPE_CHECKING:
    from pathgen.trainers.shared.trainer import Trainer

T = TypeVar("T")
MAX_INSTRUCTIONS = 100
UNSAID_SHOWN = 8
_REMEDIES = {
    "rooms": "Run `pathgen data download`, or give `rooms=`.",
    "objects": "Run `pathgen data download`, or check the scans' names in `objects=`.",
}


@dataclass(frozen=True)
class Wording:
    """The flags that decide a walk's words, and whether it is dropped."""

    style: Style
    instructions: int = 3
    unique: bool = False
    trainer: Trainer | None = None
    vocab: StrPath | None = None

    def __post_init__(self) -> None:
        check_instructions(self.instructions)

    @property
    def fixes_goal(self) -> bool:
        return self.unique or self.style.unique

    @property
    def drops(self) -> bool:
        return self.fixes_goal or self.trainer is not None

    @property
    def options(self) -> dict[str, object]:
        return {"style": self.style.name, "instructions": self.instructions, "unique": self.unique}

    def word(self, walks: Walks, keys: Keys) -> tuple[Speech, Tally]:
        read = outlined(walks)
        if read is not walks and self.unique and not self.style.unique:
            # Other walks are searched edge by edge, so those words must fit the outline too.
            speech = self.style.speak(walks, keys, self.instructions, unique=True)
            speech = true_of_outlines(self.style, walks, speech)
        else:
            searches = self.fixes_goal and read.scan.shows_other_ways
            speech = self.style.speak(read, keys, self.instructions, searches)
        dropped = Counter(ambiguous=len(walks) - len(speech.kept))
        if self.trainer:
            speech = self._within_limits(self.trainer, walks, speech, dropped)
        tally = Tally.of(read, speech, self.style)
        tally.dropped = +dropped
        return speech, tally

    def _within_limits(
        self, trainer: Trainer, walks: Walks, speech: Speech, dropped: Counter[str]
    ) -> Speech:
        steps, kept, instructions = trainer.count_steps(walks), [], []
        for index, texts in zip(speech.kept, speech.instructions, strict=True):
            if steps[index] > trainer.steps:
                dropped["too_many_steps"] += 1
            elif any(trainer.count_tokens(text, self.vocab) > trainer.tokens for text in texts):
                dropped["too_many_tokens"] += 1
            else:
                kept.append(index)
                instructions.append(texts)
        if len(kept) == len(speech.kept):
            return speech
        return Speech(kept, instructions, count_directions(instructions))


def true_of_outlines(style: Style, walks: Walks, speech: Speech) -> Speech:
    """Keep the walks on a fine graph whose texts are all true of their outlines."""
    read, kept = outlined(walks), {}
    poses, paths = read.poses(), read.paths()
    for at, texts in zip(speech.kept, speech.instructions, strict=True):
        matches = as_prover(style).match(texts, poses[at], paths[at])
        if all(match.verdict == "true" for match in matches):
            kept[at] = texts
    return Speech(list(kept), list(kept.values()), count_directions(kept.values()))


def check_instructions(count: int) -> None:
    if not 1 <= count <= MAX_INSTRUCTIONS:
        raise PathgenError(f"`instructions=` is {count}. Give 1 to {MAX_INSTRUCTIONS}.")


@dataclass
class Tally:
    """What a stretch of work made. Workers send theirs back to be added up."""

    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    dropped_ids: list[int | str] = field(default_factory=list)
    densities: Floats = field(default_factory=lambda: np.zeros(2))
    scans: set[str] = field(default_factory=set)
    example: str | None = None
    # The scans that a natural style worded without such labels, as ("rooms", scan).
    unlabelled: set[tuple[str, str]] = field(default_factory=set)
    unsaid: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, walks: Walks, speech: Speech, style: Style | None = None) -> Tally:
        if not speech.instructions:
            return cls()
        scan, legs, words = walks.scan, walks.take(speech.kept).stretches, speech.word_counts
        counts = Counter(
            paths=len(speech.kept),
            instructions=len(words),
            turns=int(np.count_nonzero(abs(legs.turn) > TURN_DEGREES)),
            stairs=int(np.count_nonzero(legs.slope)),
        )
        densities = (words[:, :2] / words[:, 2:]).sum(axis=0)
        tally = cls(
            counts, densities=densities, scans={scan.name} - {""}, example=speech.instructions[0][0]
        )
        if not (style and style.uses_labels):
            return tally
        tally.unsaid = style.unsaid_labels(scan)
        if scan.shows_other_ways and not any(scan.rooms or ()):
            tally.unlabelled.add(("rooms", scan.name))
        # Matterport's scans should have REVERIE's.
        if (scan.sights is not None or scan.is_matterport) and not any(scan.sights or ()):
            tally.unlabelled.add(("objects", scan.name))
        return tally

    def add(self, other: Tally) -> None:
        self.counts.update(other.counts)
        self.dropped.update(other.dropped)
        self.dropped_ids += other.dropped_ids
        self.densities += other.densities
        self.unlabelled |= other.unlabelled
        self.unsaid |= other.unsaid
        self.scans |= other.scans
        self.example = self.example or other.example


Chunk = tuple[list[Episode], Tally]
Tasks = Callable[[], Iterable[parallel.Task[Chunk]]]


class Generated(Dataset):
    """Each pass runs `tasks` anew. After a whole one, `meta` has a summary and the drops."""

    def __init__(
        self,
        tasks: Tasks,
        data: Data,
        name: str,
        meta: dict[str, Any],
        jobs: int,
    ) -> None:
        super().__init__((), data, name)
        parallel.check_jobs(jobs)
        self.meta = meta
        self._tasks, self._jobs = tasks, jobs

    def map_chunks(self, function: Callable[[list[Episode]], T]) -> Iterator[T]:
        total = Tally()
        tasks = (partial(_then, task, function) for task in self._tasks())
        for result, tally in parallel.run(tasks, self._jobs):
            total.add(tally)
            yield result
        density = total.densities / max(total.counts["instructions"], 1)
        self.meta["dropped"] = dict(sorted(total.dropped.items()))
        if total.dropped_ids:
            self.meta["dropped_ids"] = total.dropped_ids
        for what, remedy in _REMEDIES.items():
            if scans := sorted(scan for lacking, scan in total.unlabelled if lacking == what):
                self.meta[f"scans_without_{what}"] = scans
                warn(
                    f"{len(scans):,} of {len(total.scans):,} scans, such as {scans[0]}, have no "
                    f"labels of {what}, so their instructions name no {what}. {remedy}"
                )
        if unsaid := sorted(total.unsaid):
            self.meta["unsaid_labels"] = unsaid
            more = len(unsaid) - UNSAID_SHOWN
            warn(
                f"These labels cannot be said, so no instruction names them: "
                f"{', '.join(unsaid[:UNSAID_SHOWN])}"
                + (f", and {more:,} more in the .meta.json" if more > 0 else "")
                + ". Rename them, or give a room its nouns in the template's [rooms]."
            )
        self.meta["summary"] = {
            **{key: total.counts[key] for key in ("paths", "instructions", "turns", "stairs")},
            **{key: total.counts[key] for key in total.counts.keys() & {"same_ends"}},
            "scans": len(total.scans),
            "density": dict(zip(R2R_DENSITY, density.round(6).tolist(), strict=True)),
            "example": total.example,
        }


def _then(
    task: parallel.Task[Chunk], function: Callable[[list[Episode]], T]
) -> Iterator[tuple[T, Tally]]:
    for episodes, tally in task():
        yield function(episodes), tally
