"""What an everyday instruction means: a tuple of claims, which a walk must meet in order."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pathgen.routes.routes import split
from pathgen.styles.style import Turn
from pathgen.world.geometry import TURN_DEGREES, Bools, Gait, Ints
from pathgen.world.labels import OBJECT as OBJECT

# An *act* is a move, which a step makes, or a place, where a step ends. docs/natural.md has each.
CROSSINGS = ("leave", "enter", "with", "door", "outdoors", "indoors")
WALKING = ("cross", "along", "toward", "away", "pass", "between")
CLIMBS = {"up": 1, "down": -1}
GAITS = {"back": Gait.BACK, "rise": Gait.RISE, "sink": Gait.SINK, "spot": Gait.SPOT}
MOVES = (*CROSSINGS, *WALKING, *CLIMBS, *GAITS, "around", "ahead")
LASTING = ("ahead", "cross", "along", "back", *CLIMBS)  # These may speak of several steps.
STARTED = ("started_up", "started_down")
ON_STAIRS = ("top", "bottom", "landing", "stairs", "halfway", *STARTED)
DEPTHS = ("inside", "further")
ENDS = ("end", "corner", "across")
PLACES = (*ON_STAIRS, *DEPTHS, "in", "entered", "reach", "doorway", "by", "facing", *ENDS)
# These say that there is no way on, which a route by itself cannot show.
NEED_GRAPH = (*ENDS, "top", "bottom", "landing", "halfway")
# A turn that names no landmark, one to the same side as the last, and a stop that names no place.
TURN, AGAIN, HERE = "turn", "again", "here"
# Arrays hold an act as its place here. 0 is no claim.
ACTS = ("", TURN, AGAIN, HERE, *MOVES, *PLACES)
ACT = {act: code for code, act in enumerate(ACTS)}
SEVERAL = "several:"  # In place of OBJECT, for two or more of a kind.
# What "turn right" and "the door on your right" say of the turn.
PLAIN_TURN = Turn(1, TURN_DEGREES, 150.0)
# Off the graph nothing else shows the way, so "turn around" must be nearer to a half turn.
U_TURN_DEGREES = 135


def plain_turn(side: int) -> Turn:
    return PLAIN_TURN._replace(side=side)


def is_about(turn: Turn) -> bool:
    """Whether it is "turn around"."""
    return not turn.side and turn.high == 180


def is_plain(turn: Turn) -> bool:
    """Whether it has the degrees of the plain turn, whatever its side."""
    return turn[1:] == PLAIN_TURN[1:]


def among(acts: Ints, *names: str) -> Bools:
    """Return whether each code is that of one of the named acts."""
    return _is_among(names).take(acts)


@cache
def _is_among(names: tuple[str, ...]) -> Bools:
    return np.isin(ACTS, names)


class Claim(NamedTuple):
    """One clause. `act` is a move or a place, and `name` the room or object that it speaks of.

    `turn` is made at that step or place. `side` is where the landmark lies (-1 left, 1 right), and
    `nth` which flight it is, or which door on the turn's side. A claim that `stops` is of the last
    viewpoint, and one that is `straight` of steps with no turn, up to its landmark and on. `other`
    is a second object: the one that a room is known by, or that the walk passes on its other hand.
    """

    act: str
    name: str = ""
    side: int = 0
    nth: int = 0
    turn: Turn | None = None
    stops: bool = False
    straight: bool = False
    other: str = ""

    @property
    def needs_facing(self) -> bool:
        """Whether a reader must know which way they face, so that no unsaid turn may precede it."""
        turns_anywhere = self.turn is not None and self.act not in PLACES
        passes_on_a_side = self.act == "pass" and self.side != 0
        return turns_anywhere or passes_on_a_side or self.goes_straight

    @property
    def goes_straight(self) -> bool:
        return self.straight or self.act == "ahead"

    @property
    def needs_history(self) -> bool:
        """Whether its truth depends on more of a walk than the last two steps."""
        return bool(self.nth and self.turn) or self.act in DEPTHS or self.act in STARTED

    @property
    def has_side(self) -> bool:
        return bool(self.side or (self.turn and self.turn.side))

    def mirrored(self) -> "Claim":
        return self._replace(side=-self.side, turn=self.turn and self.turn.mirrored())


Claims = tuple[Claim, ...]


class ClaimBatch(NamedTuple):
    """The claims of many texts end to end, with `sizes` clauses each.

    A clause is an index into `distinct`, where each claim has the slot that its noun fills.
    """

    distinct: list[tuple[Claim, str]]
    clauses: Ints
    sizes: Ints

    @classmethod
    def of(cls, texts: Sequence[Claims], noun_slots: Mapping[str, str]) -> "ClaimBatch":
        clauses = [(claim, noun_slots.get(claim.name, "")) for text in texts for claim in text]
        return cls(clauses, np.arange(len(clauses)), np.array(list(map(len, texts)), np.intp))

    def tolist(self) -> list[Claims]:
        clauses = [self.distinct[at][0] for at in self.clauses.tolist()]
        return list(map(tuple, split(clauses, self.sizes)))
