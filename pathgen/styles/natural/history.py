"""The few claims whose truth depends on more of a walk than its last two steps."""

import math
from typing import NamedTuple

from pathgen.styles.natural.claims import STARTED, Claim
from pathgen.styles.natural.house import House
from pathgen.styles.natural.steps import Walk
from pathgen.world.geometry import TURN_DEGREES, turn_between
from pathgen.world.interior import HALLWAY

FEW_STEPS_METRES, DEPTH_METRES = 1.0, 3.0


def history_fits(house: House, claim: Claim, walk: Walk) -> bool:
    """Whether a claim that `needs_history` is true, given that the last step meets it otherwise."""
    if claim.nth:
        return claim.nth == door_count(house, walk)
    positions, goal = house.layout.positions, house.end[walk[-1].edge]
    if claim.act in STARTED:
        foot = house.start[foot_of_flight(house, walk)]
        return abs(positions[goal, 2] - positions[foot, 2]) < FEW_STEPS_METRES
    entry = _last_entry(house, walk) or 0
    if not house.changes[walk[entry].edge]:
        return False
    is_deep = math.dist(positions[house.end[walk[entry].edge]], positions[goal]) > DEPTH_METRES
    if claim.act == "further":
        return is_deep
    return not is_deep and entry == len(walk) - 2


def foot_of_flight(house: House, walk: Walk) -> int:
    """Return the first edge of the flight that the walk is on, or -1 if it is on none."""
    foot, slopes = -1, [0, *(house.slope.item(step.edge) for step in walk)]
    for at in reversed(range(len(walk))):
        edge, slope = walk[at].edge, slopes[at + 1]
        if house.ends_flight(edge, slopes[at]) or (foot >= 0 and slope == -house.slope[foot]):
            break
        if slope:
            foot = edge
    return foot


def _last_entry(house: House, walk: Walk) -> int | None:
    """Return the index of the step that came into the walk's last room, if it began in another."""
    room, start, end = house.room, house.start, house.end
    entries = (at for at, (edge, *_) in enumerate(walk) if room[start[edge]] != room[end[edge]])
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
    here = int(house.start[last.edge])
    if not (approach and house.label[here] == HALLWAY and house.leeway.counts_doors):
        return 0
    entry = _last_entry(house, approach)
    first_inside = 0 if entry is None else entry + 1
    turns = (at for at in range(first_inside, len(approach)) if approach[at].turns)
    last_turn = max(turns, default=first_inside)
    if strictly and (last_turn > first_inside or first_inside == len(approach)):
        return 0

    # Each viewpoint of the hallway, as the walker faces on leaving it down the hallway.
    poses = [(int(house.start[step.edge]), step.facing) for step in approach[last_turn:]]
    poses.append((here, approach[-1].facing))
    openings = _openings(house, poses, side=1 if last.turn > 0 else -1)
    for behind in here, house.start[approach[entry or 0].edge]:
        openings.pop(house.room[behind], None)
    taken = openings.get(house.room[house.end[last.edge]])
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
        for edge in range(*house.start.searchsorted([node, node + 1])):
            turn, there = turn_between(facing, house.layout.edge_bearing[edge]), house.end[edge]
            if TURN_DEGREES < side * turn < 180 - TURN_DEGREES:
                along, room = float((ground[there] - origin) @ axis), house.room[there]
                opening = _Opening(house.length[edge], along, bool(house.door[edge]))
                openings[room] = min(openings.get(room, opening), opening)
    return openings
