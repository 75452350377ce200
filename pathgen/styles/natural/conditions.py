"""What one claim asks of a step, and of the walk before it, in one house."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import NamedTuple

from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    CROSSINGS,
    HERE,
    LASTING,
    MOVES,
    STARTED,
    TURN,
    Claim,
    is_about,
)
from pathgen.styles.natural.house import BY_OBJECTS, EVERY_FACT, House, Step, Walk
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.style import Turn
from pathgen.world.geometry import TURN_DEGREES, turn_between
from pathgen.world.interior import HALLWAY

FEW_STEPS_METRES, DEPTH_METRES = 1.0, 3.0


@dataclass(slots=True)
class Condition:
    """A claim as sets of facts, with all that matching asks of it worked out in advance."""

    claim: Claim
    facts: int = 0  # Any of these makes its landmark true.
    met_by: int = 0  # The same, but none if it needs a turn or the stop too.
    lasts: int = 0  # On a step with any of these it speaks of that step too.
    signs: int = 0  # These show a reader the way to it.
    hides_later_signs: bool = True  # A reader does not look beyond it for the way.
    # Its turn is of more degrees than the one, and fewer than the other.
    least: float = 0.0
    most: float = 0.0
    sideless_turn: Turn | None = None  # "Turn around", which one range of angles cannot hold.
    slope: int = 0
    is_move: bool = False
    straight: bool = False
    needs_facing: bool = False
    needs_history: bool = False


NEVER_MET = Condition(Claim(""))


@lru_cache(maxsize=4)
def conditions_in(house: House, book: Phrasebook) -> Callable[[Claim], Condition]:
    """Return a function that gives each claim's Condition, and works it out only once."""
    return cache(partial(_condition, house, book))


def _condition(house: House, book: Phrasebook, claim: Claim) -> Condition:
    act, kinds = claim.act, book.kinds_of(claim.name)
    if act in (TURN, AGAIN, HERE):
        facts = EVERY_FACT
    else:
        facts = house.mask(act, kinds, claim.side, book.kinds_of(claim.other))

    signs = 0
    if act in CROSSINGS or act in CLIMBS:
        signs = facts
    elif act in ("in", "entered", "reach", "toward"):
        signs = house.mask("enter", kinds)
    if kinds and act in (*BY_OBJECTS, "reach", "facing", "around", "between"):
        signs |= sum(house.mask(sighting, kinds) for sighting in BY_OBJECTS)

    lasts = facts if act in LASTING else 0
    if claim.straight:
        lasts |= house.mask("ahead")
    least, most = _signed_degrees(claim.turn)
    sideless_turn = None if claim.has_side else claim.turn
    if sideless_turn and is_about(sideless_turn):
        least_about = max(sideless_turn.low, house.leeway.least_about_degrees)
        sideless_turn = sideless_turn._replace(low=least_about)
    return Condition(
        claim,
        facts,
        met_by=0 if claim.turn or claim.stops else facts,
        lasts=lasts,
        signs=0 if claim.turn else signs,
        hides_later_signs=bool(claim.turn) or act in CLIMBS or act not in MOVES,
        least=least,
        most=most,
        sideless_turn=sideless_turn,
        slope=CLIMBS.get(act, 0),
        is_move=act in MOVES,
        straight=claim.straight,
        needs_facing=claim.needs_facing,
        needs_history=claim.needs_history,
    )


def _signed_degrees(turn: Turn | None) -> tuple[float, float]:
    """Return an open range that holds every angle that fits. With a side, it holds no other."""
    if turn is None:
        return 0.0, 0.0
    if not turn.side:
        return -math.inf, math.inf
    most = min(math.nextafter(turn.high, math.inf), 180.0)  # Straight back is no side.
    return (turn.low, most) if turn.side > 0 else (-most, -turn.low)


def history_fits(house: House, claim: Claim, walk: Walk) -> bool:
    """Whether a claim that `needs_history` is true, given that the last step meets it otherwise."""
    if claim.nth:
        return claim.nth == door_count(house, walk)
    positions, last = house.layout.positions, walk[-1]
    if claim.act in STARTED:
        foot = foot_of_flight(walk)
        assert foot
        return (
            abs(positions[last.node, 2] - positions[house.start[foot.edge], 2]) < FEW_STEPS_METRES
        )
    entry = walk[_last_entry(house, walk) or 0]
    if not house.changes[entry.edge]:
        return False
    is_deep = math.dist(positions[entry.node], positions[last.node]) > DEPTH_METRES
    if claim.act == "further":
        return is_deep
    return not is_deep and len(walk) > 1 and walk[-2] is entry


def foot_of_flight(walk: Walk) -> Step | None:
    """Return the first step of the flight that the walk is on, if it is on one."""
    foot = None
    for step in reversed(walk):
        if step.ends_flight or (foot and step.slope == -foot.slope):
            break
        if step.slope:
            foot = step
    return foot


def _last_entry(house: House, walk: Walk) -> int | None:
    """Return the index of the step that came into the walk's last room, if it began in another."""
    room, start = house.room, house.start
    entries = (at for at, step in enumerate(walk) if room[start[step.edge]] != room[step.node])
    return max(entries, default=None)


class _Opening(NamedTuple):
    """A way from a hallway into a room, which lies so far `along` the hallway."""

    metres: float
    along: float
    is_door: bool


def door_count(house: House, walk: Walk, strictly: bool = False) -> int:
    """Return which door on its side the last step turns into, or 0 if doors cannot be counted.

    They are counted since the walker last turned or came into this hallway, and an opening with no
    door spoils the count. `strictly`, it is 0 unless every way of counting gives the same: with no
    turn in the hallway, and no other opening on that side so far, even past the door.
    """
    *approach, last = walk
    in_hallway = approach and house.label[approach[-1].node] == HALLWAY
    if not (in_hallway and house.leeway.counts_doors):
        return 0
    entry = _last_entry(house, approach)
    first_inside = 0 if entry is None else entry + 1
    turns = (at for at in range(first_inside, len(approach)) if approach[at].turns)
    last_turn = max(turns, default=first_inside)
    if strictly and (last_turn > first_inside or first_inside == len(approach)):
        return 0

    # Each viewpoint of the hallway, as the walker faces on leaving it down the hallway.
    poses = [(int(house.start[step.edge]), step.facing) for step in approach[last_turn:]]
    poses.append((approach[-1].node, approach[-1].facing))
    openings = _openings(house, poses, side=1 if last.turn > 0 else -1)
    for behind in approach[-1].node, house.start[approach[entry or 0].edge]:
        openings.pop(house.room[behind], None)
    taken = openings.get(house.room[last.node])
    if taken is None or taken.along <= 0 or (strictly and len(openings) > 1):
        return 0
    passed = [opening.is_door for opening in openings.values() if opening.along <= taken.along]
    return len(passed) if all(passed) else 0


def _openings(house: House, poses: list[tuple[int, float]], side: int) -> dict[int, _Opening]:
    """Return the shortest way into each room that lies on one side of these poses."""
    ground = house.layout.positions[:, :2]
    origin = ground[poses[0][0]]
    axis = ground[poses[-1][0]] - origin
    openings: dict[int, _Opening] = {}
    for node, facing in poses:
        for step in house.steps_from(node, facing):
            if TURN_DEGREES < side * turn_between(facing, step.facing) < 180 - TURN_DEGREES:
                along, room = float((ground[step.node] - origin) @ axis), house.room[step.node]
                opening = _Opening(house.length[step.edge], along, bool(house.door[step.edge]))
                openings[room] = min(openings.get(room, opening), opening)
    return openings
