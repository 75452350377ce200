"""The one table of phrases and their meanings that serves speaking and parsing."""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import Generic, TypeVar

import numpy as np

from pathgen.styles.metric.legs import ANY_VEER, NO_TURN, Leg, Move, Way
from pathgen.styles.style import Turn, no_words_for
from pathgen.text.words import capitalised
from pathgen.world.geometry import Floats, Ints

Meaning = TypeVar("Meaning", Turn, Move)

MAX_DIGITS = 12


@dataclass(frozen=True)
class Phrase(Generic[Meaning]):
    """Ways to say a turn, move or veer. With a `step` they say a number: a *count* of steps.

    Dead reckoning takes a multiple of one of the `rounder` steps where that is near enough.
    """

    key: str
    covers: Meaning
    say: tuple[str, ...]
    say_one: tuple[str, ...] = ()
    step: float | None = None
    detail: int = 0
    decimal_mark: str = "."
    keeps_zeros: bool = True  # Where a coarser phrase has the same words, "3.0" tells them apart.
    rounder: tuple[float, ...] = ()

    def counts(self, sizes: Floats) -> Ints:
        """The nearest count to each angle or length, at least one."""
        if self.step is None:
            return np.ones(len(sizes), dtype=np.intp)
        count = np.floor(sizes / self.step).astype(np.intp)
        # The same product as in `meaning`, so that the two agree at the boundary itself.
        boundary = (count + 0.5) * self.step
        past = sizes > boundary if isinstance(self.covers, Turn) else sizes >= boundary
        return np.maximum(count + past, 1)

    def meaning(self, count: int) -> Meaning:
        if self.step is None:
            return self.covers
        low = (count - 0.5) * self.step if count > 1 else 0.0
        high = (count + 0.5) * self.step
        return self.covers._replace(low=max(low, self.covers.low), high=min(high, self.covers.high))

    def number(self, count: int) -> str:
        """Written with the step's decimals: "3" is to the metre, and "3.0" is finer."""
        step = Decimal(repr(self.step)).normalize()
        value = step * count if self.keeps_zeros else (step * count).normalize()
        return f"{value:f}".replace(".", self.decimal_mark)

    def read(self, number: str) -> Meaning | None:
        """The meaning with this number in it; None if the phrase never says that number."""
        if self.step is None:
            return self.covers
        count = round(float(number[:MAX_DIGITS].replace(",", ".")) / self.step)
        meaning = self.meaning(count)
        said = count > 0 and self.number(count) == number and meaning.low < meaning.high
        return meaning if said else None

    def size(self, number: str) -> float | None:
        """The degrees or metres of one who does just what it says; None if it gives no number."""
        if self.step is not None:
            return float(number.replace(",", "."))
        if isinstance(self.covers, Turn):
            return 180.0 if self.covers.fits(-180.0) else None
        return 0.0 if self is STANDING else None

    @cached_property
    def numbers(self) -> frozenset[str]:
        """The first thousand numbers that it can say."""
        first = int(self.counts(np.array([self.covers.low]))[0])
        return frozenset(filter(self.read, map(self.number, range(first, first + 1000))))


# The move of a last turn on the spot, whose sentences have no {move}.
STANDING = Phrase("sentences.last_turn", Move(Way.SPOT.value, 0.0, math.inf), say=("",))
_ENGLISH = {Way.BACK: "back up for", Way.RISE: "rise", Way.SINK: "descend"}


@dataclass(eq=False)
class PhraseTable:
    """The phrases of the style `name`. `prefix` is that of their tables' names in its template."""

    name: str
    move_frames: tuple[str, ...]
    turn_frames: tuple[str, ...]
    last_turn_frames: tuple[str, ...]
    stops: tuple[str, ...]
    turns: tuple[Phrase[Turn], ...] = field(repr=False)
    moves: tuple[Phrase[Move], ...] = field(repr=False)
    veers: tuple[Phrase[Turn], ...] = field(repr=False)
    unique: bool = False
    prefix: str = ""
    _sentences: dict[Leg, list[str]] = field(default_factory=dict, repr=False)

    @property
    def phrases(self) -> tuple[Phrase, ...]:
        return (*self.turns, *self.moves, *self.veers)

    @cached_property
    def details(self) -> list[int]:
        return sorted({phrase.detail for phrase in self.phrases})

    @cached_property
    def reckons(self) -> bool:
        """Whether it is for trajectories, and has a number for every turn and move."""
        sizes = (phrase.size("1") for phrase in self.phrases)
        return bool(self.prefix) and None not in sizes and any(turn.step for turn in self.turns)

    def check_says(self, way: int) -> None:
        """Raise if it has no words for a leg that is taken in this Way."""
        if any(move.covers.slope == way for move in self.moves):
            return
        if way == Way.SPOT:
            addition = 'last_turn = ["Last, {turn}."]  # in [sentences]'
        else:
            addition = (
                f'[[{self.prefix}move]]\ngait = "{Way(way).name.lower()}"\n'
                f'step = {self.moves[0].step or 1:g}\nsay = ["{_ENGLISH[Way(way)]} {{n}} meters"]'
            )
        raise no_words_for(way - Way.UP, self.name, addition)

    def sentences(self, leg: Leg) -> list[str]:
        """Every sentence that means exactly this leg."""
        if leg not in self._sentences:
            turns = [] if leg.turn == NO_TURN else self._wordings(leg.turn, self.turns)
            veers = [] if leg.veer == ANY_VEER else self._wordings(leg.veer, self.veers)
            self._sentences[leg] = self.framed(turns, self._wordings(leg.move, self.moves), veers)
        return self._sentences[leg]

    def framed(self, turns: list[str], moves: list[str], veers: list[str]) -> list[str]:
        """Return every sentence of one of each of these wordings. There may be no turn or veer."""
        if veers:
            moves = [veer.replace("{move}", move) for veer, move in product(veers, moves)]
        frames = self.turn_frames if turns else self.move_frames
        if moves == [""]:
            frames = self.last_turn_frames if turns else ()
        parts = product(frames, turns or [""], moves)
        texts = (
            frame.replace("{turn}", turn).replace("{move}", move) for frame, turn, move in parts
        )
        return list(dict.fromkeys(map(capitalised, texts)))

    def _wordings(self, meaning: Meaning, phrases: tuple[Phrase[Meaning], ...]) -> list[str]:
        middle = 0.0 if math.isinf(meaning.high) else (max(meaning.low, 0) + meaning.high) / 2
        for phrase in phrases:
            count = int(phrase.counts(np.array([middle]))[0])
            if phrase.meaning(count) == meaning:
                if phrase.step is None:
                    return list(phrase.say)
                number = phrase.number(count)
                texts = phrase.say_one if number == "1" and phrase.say_one else phrase.say
                return [text.replace("{n}", number) for text in texts]
        raise LookupError(f"Style {self.name} has no phrase for {meaning}")
