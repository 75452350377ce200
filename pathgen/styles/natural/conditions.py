"""What each claim asks of a step in one house."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    CROSSINGS,
    GAITS,
    HERE,
    MOVES,
    TURN,
    Claim,
    is_about,
)
from pathgen.styles.natural.house import BY_OBJECTS, EVERY_FACT, Bits, House, Kinds
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.style import Turn
from pathgen.world.geometry import Bools, Floats, Ints

NO_TURN = Turn(0, 0.0, 0.0)


class Conditions(NamedTuple):
    """Claims as arrays, with all that matching asks of each. Most are as in Claim."""

    facts: Bits  # Any of these makes its landmark true.
    signs: Bits  # These show a reader the way to it.
    # Its Turn.
    side: Ints
    low: Floats
    high: Floats
    slope: Ints
    hides_later_signs: Bools  # A reader does not look beyond it for the way.
    is_move: Bools
    is_gait: Bools
    is_counted: Bools  # It says "again", or which one it is.
    stops: Bools
    straight: Bools
    goes_straight: Bools
    needs_facing: Bools
    needs_history: Bools


_TYPES = {"side": np.int8, "low": float, "high": float, "slope": np.int8}
_ROW = np.dtype([(name, _TYPES.get(name, bool)) for name in Conditions._fields[2:]])
_Asked = tuple[str, Kinds, int, Kinds]  # The arguments of `House.mask`.


def conditions_of(claims: Iterable[Claim], house: House, book: Phrasebook) -> Conditions:
    mask, facts, signs, rows = house.mask, [], [], []
    for claim in claims:
        landmark, sightings, row = _asked_by(claim, book, house.leeway.least_about_degrees)
        facts.append(mask(*landmark) if landmark else EVERY_FACT)
        signs.append(sum(starmap(mask, sightings)))
        rows.append(row)
    table = np.frombuffer(b"".join(rows), _ROW)
    columns = (table[name].copy() for name in Conditions._fields[2:])
    return Conditions(np.array(facts, object), np.array(signs, object), *columns)


@lru_cache(maxsize=20_000)
def _asked_by(
    claim: Claim, book: Phrasebook, least_about_degrees: float
) -> tuple[_Asked | None, list[_Asked], bytes]:
    """Return what to ask a house for the claim's facts and for its signs, and its other columns."""
    act, kinds, turn = claim.act, book.kinds_of(claim.name), claim.turn or NO_TURN
    landmark = act, kinds, claim.side, book.kinds_of(claim.other)
    signs: list[_Asked] = []
    if act in CROSSINGS or act in CLIMBS:
        signs = [landmark]
    elif act in ("in", "entered", "reach", "toward"):
        signs = [("enter", kinds, 0, None)]
    if kinds and act in (*BY_OBJECTS, "reach", "facing", "around", "between"):
        signs += [(sighting, kinds, 0, None) for sighting in BY_OBJECTS]

    if is_about(turn):
        turn = turn._replace(low=max(turn.low, least_about_degrees))
    hides_later_signs = bool(claim.turn) or act in CLIMBS or act not in MOVES
    row = (
        *(*turn, CLIMBS.get(act, 0), hides_later_signs, act in MOVES, act in GAITS),
        *(bool(claim.nth) or act == AGAIN, claim.stops, claim.straight, claim.goes_straight),
        *(claim.needs_facing, claim.needs_history),
    )
    is_anywhere = act in (TURN, AGAIN, HERE)
    return (
        None if is_anywhere else landmark,
        [] if claim.turn else signs,
        np.array(row, _ROW).tobytes(),
    )
