"""Wording routes within a trainer's limits, and counting what was said."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from pathgen.datasets.runner import Tally
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.routes import Routes
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys
from pathgen.styles.style import Speech, Style, count_directions
from pathgen.world.geometry import TURN_DEGREES

if TYPE_CHECKING:
    from pathgen.trainers.shared.target import Trainer

INSTRUCTIONS = 3  # A path's wordings by default, as in R2R.
MAX_INSTRUCTIONS = 100


@dataclass(frozen=True)
class Wording:
    """The options that decide a route's words, and whether it is dropped."""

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

    def word(self, routes: Routes, keys: Keys) -> tuple[Speech, Tally]:
        speech = self.style.word(routes, keys, self.instructions, self.unique)
        dropped = Counter({speech.why_dropped: len(routes) - len(speech.kept)})
        if self.trainer:
            speech = self._within_limits(self.trainer, routes, speech, dropped)
        tally = tally_of(routes.outlined, speech, self.style)
        tally.dropped = +dropped
        return speech, tally

    def _within_limits(
        self, trainer: Trainer, routes: Routes, speech: Speech, dropped: Counter[str]
    ) -> Speech:
        steps = trainer.count_steps(cast(Walks, routes))  # A trainer takes only a graph's.
        kept, instructions = [], []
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


def check_instructions(count: int) -> None:
    if not 1 <= count <= MAX_INSTRUCTIONS:
        raise PathgenError(f"`instructions=` is {count}. Give 1 to {MAX_INSTRUCTIONS}.")


def tally_of(routes: Routes, speech: Speech, style: Style | None = None) -> Tally:
    """Count the routes that got words, and note the labels that `style` lacked or could not say."""
    if not speech.instructions:
        return Tally()
    layout, legs, words = routes.layout, routes.take(speech.kept).events, speech.word_counts
    tally = Tally(
        Counter(
            paths=len(speech.kept),
            instructions=len(words),
            turns=int(np.count_nonzero(abs(legs.turn) > TURN_DEGREES)),
            stairs=int(np.count_nonzero(legs.slope)),
        ),
        densities=(words[:, :2] / words[:, 2:]).sum(axis=0),
        scans={layout.name} - {""},
        example=speech.instructions[0][0],
    )
    if style and style.uses_labels:
        tally.unsaid = style.unsaid_labels(layout)
        tally.unlabelled = {(labels, layout.name) for labels in layout.missing_labels()}
    return tally
