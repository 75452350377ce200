"""The three interfaces of a style, and the types that cross them.

    Style       routes --speak--> text
    Prover      text --parse--> clauses --follow--> walks, and text --match--> true of a path or not
    TwinMaker   two walks --> two texts that differ in one side

What a text means is a tuple of *clauses*. Styles differ in what a clause is, and callers
never look inside one.
"""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.replay import Motion
from pathgen.routes.routes import Pose, Routes
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys
from pathgen.styles.sides import SideWords
from pathgen.text.words import Span, direction_counts
from pathgen.world.geometry import TURN_DEGREES, Gait, Ints
from pathgen.world.layout import Layout

Clauses = tuple[Any, ...]
Texts = Sequence[Sequence[str]]  # Those of each route.
# Whether the search for the text of this index may end, now that a walk has reached this node.
Settles = Callable[[int, int], bool]
NUMBER = r"[0-9]+(?:[.,][0-9]+)?"
GRAMMAR_TOKEN = re.compile(rf"{NUMBER}|[^\W\d_]+|\S")
UNFIT = "no_fitting_words"  # Why a route was dropped.
NO_WORDS_FIT = (
    "No turns and lengths that the style can say follow the route closely enough. Give its "
    "template's [[trajectory.*]] tables a finer `step`, smooth the positions, or give a larger "
    "`scale=`. A turn the long way round needs its degrees, as in `style=precise`."
)
_DOES = {
    Gait.FORWARD: "goes forward",
    Gait.BACK: "backs up",
    Gait.RISE: "rises with no stairs",
    Gait.SINK: "descends with no stairs",
    Gait.SPOT: "ends with a turn on the spot",
}


class Unreadable(PathgenError):
    """Text that is outside a style's grammar."""


class Undecided(Exception):
    """A search reached its bound, so more walks may fit."""


class TemplateFault(Exception):
    """What is wrong with one key of a template, and the remedy."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


class Side(IntEnum):
    LEFT = -1
    EITHER = 0
    RIGHT = 1


class Turn(NamedTuple):
    """A turn to `side` of more than `low` and at most `high` degrees."""

    side: int
    low: float
    high: float

    def fits(self, degrees: Any) -> Any:
        """For one signed angle or an array. Straight back is neither left nor right."""
        size = abs(degrees)
        on_side = (self.side == 0) | ((degrees * self.side > 0) & (size != 180))
        return on_side & (self.low < size) & (size <= self.high)

    def mirrored(self) -> "Turn":
        return self._replace(side=-self.side)

    def rightward(self) -> "Turn":
        return self._replace(side=abs(self.side))

    def without_side(self) -> "Turn":
        return self._replace(side=Side.EITHER.value)


class Speech(NamedTuple):
    """The instructions of the routes that were `kept`, which are listed by index.

    `word_counts` has a row of `words.direction_counts` for each instruction.
    """

    kept: Sequence[int]
    instructions: list[list[str]]
    word_counts: Ints
    why_dropped: str = "ambiguous"


class Match(NamedTuple):
    """One text against one path. An untrue one first fails at `clause`, counted from 0.
    An unchecked one fails there for want of labels."""

    verdict: Literal["true", "untrue", "unreadable", "unchecked"]
    route: Clauses = ()
    clause: int | None = None
    problem: str | None = None


class Found(NamedTuple):
    """The `walks` that fit a text. If `undecided`, the search reached its bound, and more may."""

    walks: list[list[int]]
    undecided: bool


class Reckoned(NamedTuple):
    """A text that gives degrees. If no number is missing, it has `motions`: one for each of its
    `sentences` but the stop."""

    sentences: list[str]
    motions: list[Motion] | None


class Twins(NamedTuple):
    """The left and right twins' meanings. They differ in the side of one `clause`, whose turn is
    at these `steps` of the two paths."""

    routes: tuple[Clauses, Clauses]
    clause: int
    steps: tuple[int, int]


@dataclass(eq=False)
class Style(ABC):
    """A way to word routes.

    `source` is the TOML that it was read from. A `unique` style writes no ambiguous text. It still
    reads the text of the earlier versions of its template whose checksums are in `replaces`.
    `language` is the tag that its template gives, such as "zh-CN".
    """

    name: str
    source: str = field(repr=False)
    unique: bool
    replaces: Sequence[str] = field(default=(), kw_only=True)
    language: str | None = field(default=None, kw_only=True)

    # Whether its words depend on the labels of rooms and objects.
    uses_labels: ClassVar[bool] = False

    @abstractmethod
    def speak(self, routes: Routes, keys: Keys, count: int, unique: bool) -> Speech:
        """`count` true instructions for each route, which depend on that route and its key alone.

        With `unique`, a route is left out unless its words lead to no other goal. So is one that
        the style's numbers cannot follow.
        """

    def speak_all(self, routes: Routes, keys: Keys, count: int) -> Speech:
        """Speak of every route, or raise."""
        speech = self._on_true_sides(routes, self.speak(routes, keys, count, unique=False))
        if len(speech.kept) < len(routes):
            raise PathgenError(NO_WORDS_FIT)
        return speech

    def word(self, routes: Routes, keys: Keys, count: int, unique: bool) -> Speech:
        """Speak of the routes' outlines, and fix their goals where other walks can be searched."""
        outlined = routes.outlined
        if outlined is not routes and unique and not self.unique:
            # Other walks are searched edge by edge, so those words must fit the outline too.
            return self.true_of_outlines(routes, self.speak(routes, keys, count, unique=True))
        searches = (unique or self.unique) and outlined.layout.shows_other_ways
        return self._on_true_sides(outlined, self.speak(outlined, keys, count, searches))

    def _on_true_sides(self, routes: Routes, speech: Speech) -> Speech:
        """Without its degrees, a turn of 270° left could only be called a right turn."""
        if not (routes.outlines and (goes_long_way := routes.goes_long_way).any()):
            return speech
        kept = {
            at: texts
            for at, texts in zip(speech.kept, speech.instructions, strict=True)
            if not goes_long_way[at] or (isinstance(self, Prover) and self.reckoned(texts[0], True))
        }
        if len(kept) == len(speech.kept):
            return speech
        return Speech(list(kept), list(kept.values()), count_directions(kept.values()), UNFIT)

    def true_of_outlines(self, routes: Routes, speech: Speech) -> Speech:
        """Keep the routes whose texts are all true of their outlines."""
        outlines = routes.outlined.take(speech.kept)
        matches = iter(as_prover(self).match_all(outlines, speech.instructions))
        kept = {
            at: texts
            for at, texts in zip(speech.kept, speech.instructions, strict=True)
            if {next(matches).verdict for _ in texts} <= {"true"}
        }
        if len(kept) == len(speech.kept):
            return speech
        return Speech(list(kept), list(kept.values()), count_directions(kept.values()))

    def unsaid_labels(self, layout: Layout) -> set[str]:
        """Return the building's labels that it has no words for, each with the reason."""
        return set()

    def landmark_nouns(self) -> Iterable[tuple[str, str]]:
        """Return each noun by which it names a room or a thing, with that landmark's kind."""
        return ()

    def side_phrases(self) -> Iterable[tuple[str, Sequence[str]]]:
        """Return each phrase that names a side, with those that say the same of the other side."""
        return ()

    @cached_property
    def sides_in(self) -> SideWords:
        """Finds the words of a text that name a side."""
        return SideWords(self.side_phrases())


class Prover(ABC):
    """A style that can read its own text back.

    Its methods take many texts and answer for each in turn, since a call may have a fixed cost.
    """

    # Whether its searches are quick enough to list every walk, and to try twins at every heading.
    searches_quickly: ClassVar[bool] = True

    @abstractmethod
    def parse(self, text: str) -> Clauses:
        """What the text means. Raises Unreadable."""

    @abstractmethod
    def match_all(self, routes: Routes, texts: Texts) -> list[Match]:
        """Whether each text is true of its route, which may loop."""

    @abstractmethod
    def align_all(self, routes: Routes, texts: Texts) -> list[list[Span] | None]:
        """Each sentence with its stretch of the route; None unless the text is true of it."""

    @abstractmethod
    def follow_all(
        self, poses: Sequence[Pose], texts: Sequence[Clauses], settles: Settles, every: bool = False
    ) -> list[Found]:
        """Follow each text from its pose, in one layout, until a walk `settles` it.

        It finds at least one walk to each end, or `every` one that enters no viewpoint twice.
        """

    def reckoned(self, text: str, along_outline: bool) -> Reckoned | None:
        """Return the text's numbers, or None if it gives no degrees."""
        return None

    def turns_said(self, routes: Routes, texts: Texts) -> list[set[int] | None]:
        """Return the steps whose turns each text names, or None unless it is true of its route."""
        return [
            {step for span in spans for step in span.turns} if spans else None
            for spans in self.align_all(routes, texts)
        ]

    def best_walks(self, poses: Sequence[Pose], texts: Sequence[Clauses]) -> list[list[int] | None]:
        """Return where a follower of the rules would go, if anywhere."""
        found = self.follow_all(poses, texts, lambda *_: True)
        return [next(iter(walks), None) for walks, _ in found]

    def without_sides(self, clauses: Clauses) -> Clauses:
        """Return the clauses as if left and right were one word."""
        return clauses


class TwinMaker(Prover):
    """A style that can word two walks alike but for one left or right."""

    @abstractmethod
    def twin_candidates(self, walks: Walks) -> Iterator[tuple[int, int]]:
        """The indices of two walks from one pose that may be a left twin and a right twin."""

    @abstractmethod
    def plan_twins(self, pairs: Walks, unique: bool) -> list[Twins | None]:
        """For each left and right walk of `pairs` in turn; None where they are no twins.

        Each text leads only to within 3 m of its own goal or, with `unique`, only to the goal.
        """

    @abstractmethod
    def speak_twins(self, pairs: Walks, twins: list[Twins], keys: Keys, count: int) -> Speech:
        """Words for both walks of each pair that differ in the side alone. A pair has one key."""


def as_prover(style: Style) -> Prover:
    if not isinstance(style, Prover):
        raise PathgenError(f"Style {style.name} cannot read its text back. Use `pathgen audit`.")
    return style


def as_twin_maker(style: Style) -> TwinMaker:
    if not isinstance(style, TwinMaker):
        raise PathgenError(f"Style {style.name} makes no twins. Choose another `style=`.")
    return style


def no_words_for(gait: int, style: str, addition: str) -> PathgenError:
    """Return the refusal of a template that lacks the TOML `addition`, which a route needs."""
    return PathgenError(
        f"A route {_DOES[Gait(gait)]}, and {style} has no words for that. Add these lines to it, "
        f"in its language: {' | '.join(addition.splitlines())}"
    )


def turn_in_words(degrees: float) -> str:
    """For a message about what the graph has."""
    return f"a turn of {angle_in_words(degrees)}" if abs(degrees) > TURN_DEGREES else "no turn"


def angle_in_words(degrees: float) -> str:
    side = "back" if abs(degrees) == 180 else "left" if degrees < 0 else "right"
    return f"{abs(degrees):.1f}° {side}"


def count_directions(instructions: Iterable[list[str]]) -> Ints:
    """A row of `direction_counts` for each instruction of each path."""
    counts = [direction_counts(text) for texts in instructions for text in texts]
    return np.array(counts, dtype=np.intp).reshape(-1, 3)


def tokens_of(text: str) -> list[str]:
    """In any language. Case and white space carry no meaning."""
    return [token.casefold() for token in GRAMMAR_TOKEN.findall(unicodedata.normalize("NFC", text))]
