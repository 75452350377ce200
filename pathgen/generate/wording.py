"""Wording walks, and counting what was said."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from pathgen import chance
from pathgen.analysis.words import direction_counts
from pathgen.episode import Episode
from pathgen.errors import PathgenError
from pathgen.language.plan import plan
from pathgen.language.route import NO_TURN
from pathgen.language.speak import Speech, speak
from pathgen.language.style import Style
from pathgen.world.geometry import Floats, Ints
from pathgen.world.walks import Walks

MAX_INSTRUCTIONS = 100
_WORDS = 3


@dataclass
class Tally:
    """What a stretch of work made. Workers send theirs back to be added up."""

    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    densities: Floats = field(default_factory=lambda: np.zeros(2))
    scans: set[str] = field(default_factory=set)
    example: str | None = None

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.dropped.update(other.dropped)
        self.densities += other.densities
        self.scans |= other.scans
        self.example = self.example or other.example


@dataclass(frozen=True)
class Wording:
    style: Style
    instructions: int = 3

    def __post_init__(self) -> None:
        if not 1 <= self.instructions <= MAX_INSTRUCTIONS:
            raise PathgenError(
                f"--instructions is {self.instructions}. Give 1 to {MAX_INSTRUCTIONS}."
            )

    def word(self, walks: Walks, keys: chance.Keys) -> tuple[list[list[str]], Tally]:
        """Each walk's instructions."""
        routes = plan(walks, self.style)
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
        return texts, Tally(counts, Counter(), densities, {walks.scan.name}, texts[0][0])


def _summed_densities(speech: Speech, sentences: Ints) -> Floats:
    counts = np.array([*map(direction_counts, speech.sentences)]).T
    first = np.cumsum(sentences) - sentences
    *words, tokens = (np.add.reduceat(kind[speech.said], first, axis=1) for kind in counts)
    return (np.array(words) / tokens).sum(axis=(1, 2))


def episodes_of(walks: Walks, texts: list[list[str]], first_id: int) -> list[Episode]:
    scan = walks.scan.name
    columns = walks.viewpoint_paths(), walks.headings.tolist(), walks.lengths.round(2).tolist()
    return [
        Episode(
            path_id=path_id,
            scan=scan,
            path=path,
            heading=heading,
            distance=distance,
            instructions=instructions,
        )
        for path_id, (path, heading, distance, instructions) in enumerate(
            zip(*columns, texts, strict=True), start=first_id
        )
    ]
