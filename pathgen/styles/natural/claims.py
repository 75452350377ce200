"""What an everyday instruction means: a route whose legs are claims, to be met in order."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pathgen.styles.style import Turn
from pathgen.world.geometry import Bools, Ints
from pathgen.world.things import OBJECT as OBJECT

# What a step can do, and where a viewpoint can be. docs/natural.md defines each.
CROSSINGS = ("leave", "enter", "with", "door", "outdoors", "indoors")
WALKING = ("cross", "along", "toward", "away", "pass", "between")
CLIMBS = {"up": 1, "down": -1}
MOVES = (*CROSSINGS, *WALKING, *CLIMBS, "around", "ahead")
LASTING = ("ahead", "cross", "along", *CLIMBS)
STARTED = ("started_up", "started_down")
ON_STAIRS = ("top", "bottom", "landing", "stairs", "halfway", *STARTED)
DEPTHS = ("inside", "further")
ENDS = ("end", "corner", "across")
PLACES = (*ON_STAIRS, *DEPTHS, "in", "entered", "reach", "doorway", "by", "facing", *ENDS)
# A turn that names no landmark, one to the same side as the last, and a stop that names no place.
TURN, AGAIN, HERE = "turn", "again", "here"
# Arrays hold an act as its place here. 0 is no claim.
ACTS = ("", TURN, AGAIN, HERE, *MOVES, *PLACES)
ACT = {act: code for code, act in enumerate(ACTS)}
SEVERAL = "several:"  # In place of OBJECT, for two or more of a kind.


def among(acts: Ints, *names: str) -> Bools:
    return _is_among(names).take(acts)


@cache
def _is_among(names: tuple[str, ...]) -> Bools:
    return np.isin(ACTS, names)


class Claim(NamedTuple):
    """One clause. `act` is a move or a place, and `name` the room or object that it speaks of.

    `turn` is made at that step or place. `side` is where the landmark lies (-1 left, 1 right), and
    `nth` which flight it is, or which door on the turn's side. A claim that `stops` is of the last
    viewpoint, and one that is `straight` of steps with no turn, up to its landmark and on. `other`
    is a second
    object: the one that a room is known by, or that the walk passes on its other hand.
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
        return (
            turns_anywhere
            or self.straight
            or self.act == "ahead"
            or (self.act == "pass" and self.side != 0)
        )

    @property
    def has_side(self) -> bool:
        return bool(self.side or (self.turn and self.turn.side))

    def mirrored(self) -> "Claim":
        return self._replace(side=-self.side, turn=self.turn and self.turn.mirrored())


Claims = tuple[Claim, ...]


def fits_its_text(claims: Sequence[Claim], at: int) -> bool:
    """Whether "left again" follows a left, and "the first flight" no other."""
    claim, so_far = claims[at], claims[: at + 1]
    if claim.act == AGAIN:
        sides = [own.turn.side for own in so_far if own.turn]
        return len(sides) > 1 and sides[-1] == sides[-2]
    return claim.act not in CLIMBS or claim.nth in (0, sum(own.act in CLIMBS for own in so_far))


def mirrored_at(claims: Sequence[Claim], at: int) -> Claims:
    return (*claims[:at], claims[at].mirrored(), *claims[at + 1 :])
