"""Wording walks within a trainer's limits, and counting what was said."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pathgen.datasets.runner import Chunk as Chunk
from pathgen.datasets.runner import Run, Tally
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.outline import outlined
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys
from pathgen.styles.style import Speech, Style, as_prover, count_directions
from pathgen.world.geometry import TURN_DEGREES

if TYPE_CHECKING:
    from pathgen.trainers.shared.trainer import Trainer

INSTRUCTIONS = 3  # A path's wordings by default, as in R2R.
MAX_INSTRUCTIONS = 100


@dataclass(frozen=True)
class Wording:
    """The options that decide a walk's words, and whether it is dropped."""

    style: Style
    instructions: int
    unique: bool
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
        tally = tally_of(read, speech, self.style)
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


def tally_of(walks: Walks, speech: Speech, style: Style | None = None) -> Tally:
    """Count the walks that got words, and note the labels that `style` lacked or could not say."""
    if not speech.instructions:
        return Tally()
    scan, legs, words = walks.scan, walks.take(speech.kept).stretches, speech.word_counts
    tally = Tally(
        Counter(
            paths=len(speech.kept),
            instructions=len(words),
            turns=int(np.count_nonzero(abs(legs.turn) > TURN_DEGREES)),
            stairs=int(np.count_nonzero(legs.slope)),
        ),
        densities=(words[:, :2] / words[:, 2:]).sum(axis=0),
        scans={scan.name} - {""},
        example=speech.instructions[0][0],
    )
    if style and style.uses_labels:
        tally.unsaid = style.unsaid_labels(scan)
        if scan.shows_other_ways and not any(scan.rooms or ()):
            tally.unlabelled.add(("rooms", scan.name))
        # Matterport's scans should have REVERIE's.
        if (scan.sights is not None or scan.is_matterport) and not any(scan.sights or ()):
            tally.unlabelled.add(("objects", scan.name))
    return tally


# Until agents/speaking.py calls `Run.generate`.
Tally.of = staticmethod(tally_of)  # type: ignore  # MOVED


def Generated(tasks, data, name, meta, jobs):  # type: ignore  # MOVED
    run = Run(meta["command"], meta["options"], data, jobs=jobs)
    run.meta = meta
    return run.generate(name, tasks)
