"""Wording walks, and counting what was said."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pathgen import chance
from pathgen.analysis.words import direction_counts
from pathgen.episode import Episode
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.formats.trainers import Trainer
from pathgen.language.plan import plan
from pathgen.language.route import NO_TURN, Routes
from pathgen.language.sharpen import aims_of, sharpen
from pathgen.language.speak import Speech, speak
from pathgen.language.style import Style
from pathgen.world.geometry import TURN_DEGREES, Floats, Ints
from pathgen.world.walks import Walks

MAX_INSTRUCTIONS = 100
_WORDS = 3


@dataclass
class Tally:
    """What a stretch of work made. Workers send theirs back to be added up."""

    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    dropped_ids: list[int | str] = field(default_factory=list)
    densities: Floats = field(default_factory=lambda: np.zeros(2))
    scans: set[str] = field(default_factory=set)
    example: str | None = None

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.dropped.update(other.dropped)
        self.dropped_ids += other.dropped_ids
        self.densities += other.densities
        self.scans |= other.scans
        self.example = self.example or other.example


@dataclass(frozen=True)
class Wording:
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

    def routes(self, walks: Walks) -> tuple[Routes, Sequence[int]]:
        """The Routes of the walks that are not dropped, and which walks those are."""
        if not self.fixes_goal and self.style.details == [0]:
            return plan(walks, self.style), range(len(walks))
        routes = {}
        for index, aim in enumerate(aims_of(walks, self.style)):
            if sharp := sharpen(aim):
                routes[index] = sharp[0]
            elif not self.fixes_goal:
                routes[index] = aim.rungs[0]
        return Routes.of(list(routes.values())), list(routes)

    def word(self, walks: Walks, keys: chance.Keys) -> tuple[dict[int, list[str]], Tally]:
        """The instructions of each walk that is not dropped, by its index."""
        routes, kept = self.routes(walks)
        texts, tally = self.say(routes, keys[np.array(kept, dtype=np.intp)], walks.scan.name)
        tally.dropped += Counter(ambiguous=len(walks) - len(kept))
        worded = dict(zip(kept, texts, strict=True))
        if self.trainer is None:
            return worded, tally
        steps = self.trainer.count_steps(walks)
        too_far = {index for index in kept if steps[index] > self.trainer.steps}
        too_long = {index for index in kept if self._is_too_long(worded[index])} - too_far
        if not too_far and not too_long:
            return worded, tally
        dropped = tally.dropped + Counter(
            too_many_steps=len(too_far), too_many_tokens=len(too_long)
        )
        fitting = [
            at for at, index in enumerate(kept) if not (index in too_far or index in too_long)
        ]
        kept, listed = [kept[at] for at in fitting], routes.tolist()
        # Said again, so that the tally counts only what is kept.
        routes = Routes.of([listed[at] for at in fitting])
        texts, tally = self.say(routes, keys[np.array(kept, dtype=np.intp)], walks.scan.name)
        tally.dropped = dropped
        return dict(zip(kept, texts, strict=True)), tally

    def _is_too_long(self, texts: list[str]) -> bool:
        trainer = self.trainer
        return trainer is not None and any(
            trainer.count_tokens(text, self.vocab) > trainer.tokens for text in texts
        )

    def say(self, routes: Routes, keys: chance.Keys, scan: str) -> tuple[list[list[str]], Tally]:
        if not len(routes):
            return [], Tally()
        speech = speak(routes, self.style, chance.mix(keys, _WORDS), self.instructions)
        uses = np.bincount(routes.codes, minlength=len(routes.legs)).tolist()
        legs = list(zip(routes.legs, uses, strict=True))
        counts = Counter(
            paths=len(routes),
            instructions=len(routes) * self.instructions,
            turns=sum(count for leg, count in legs if leg.turn != NO_TURN),
            stairs=sum(count for leg, count in legs if leg.move.slope),
        )
        texts, densities = speech.instructions, _summed_densities(speech, routes.sizes + 1)
        return texts, Tally(counts, Counter(), [], densities, {scan}, texts[0][0])


def check_instructions(count: int) -> None:
    if not 1 <= count <= MAX_INSTRUCTIONS:
        raise PathgenError(f"--instructions is {count}. Give 1 to {MAX_INSTRUCTIONS}.")


def count_legs(walks: Walks) -> dict[str, int]:
    angle, slope, *_ = walks.stretches
    return {"turns": int((abs(angle) > TURN_DEGREES).sum()), "stairs": int((slope != 0).sum())}


def _summed_densities(speech: Speech, sentences: Ints) -> Floats:
    counts = np.array([*map(direction_counts, speech.sentences)]).T
    first = np.cumsum(sentences) - sentences
    *words, tokens = (np.add.reduceat(kind[speech.said], first, axis=1) for kind in counts)
    return (np.array(words) / tokens).sum(axis=(1, 2))


def episodes_of(walks: Walks, texts: dict[int, list[str]], first_id: int) -> list[Episode]:
    """An episode for each walk that has texts."""
    scan, paths = walks.scan.name, walks.viewpoint_paths()
    headings, distances = walks.headings.tolist(), walks.lengths.round(2).tolist()
    return [
        Episode(
            path_id=path_id,
            scan=scan,
            path=paths[index],
            heading=headings[index],
            distance=distances[index],
            instructions=instructions,
        )
        for path_id, (index, instructions) in enumerate(texts.items(), start=first_id)
    ]
