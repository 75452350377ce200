"""The few claims that depend on more of a walk than its last two edges."""

import math
from collections.abc import Sequence

from pathgen.styles.natural.claims import DEPTHS, STARTED, Claim
from pathgen.styles.natural.house import START, House, Step
from pathgen.world.geometry import TURN_DEGREES, turn_between
from pathgen.world.interior import HALLWAY

FEW_STEPS_METRES, DEPTH_METRES = 1.0, 3.0


def has_history(claim: Claim) -> bool:
    return bool(claim.nth and claim.turn) or claim.act in DEPTHS or claim.act in STARTED


def history_fits(house: House, claim: Claim, steps: Sequence[Step]) -> bool:
    """For a claim that the last of these steps meets in all else."""
    if claim.nth:
        return claim.nth == door_count(house, steps)
    spots, start = house.scan.positions, house.scan.edge_start
    if claim.act in STARTED:
        foot = foot_of_flight(steps)
        assert foot
        return abs(spots[steps[-1].node, 2] - spots[start[foot.edge], 2]) < FEW_STEPS_METRES
    entry = steps[_entry(house, steps)]
    deep = math.dist(spots[entry.node], spots[steps[-1].node]) > DEPTH_METRES
    fits = deep if claim.act == "further" else not deep and [entry] == steps[-2:-1]
    return fits and bool(house.changes[entry.edge])


def foot_of_flight(steps: Sequence[Step]) -> Step | None:
    """Return the first step of the flight that the walk is on, if it is on one."""
    foot = None
    for step in reversed(steps):
        if step.ends_flight or (foot and step.slope == -foot.slope):
            break
        foot = step if step.slope else foot
    return foot


def _entry(house: House, steps: Sequence[Step]) -> int:
    """Which step came into the last one's room; else the first."""
    room, start = house.room, house.scan.edge_start
    entries = (at for at, step in enumerate(steps) if room[start[step.edge]] != room[step.node])
    return max(entries, default=0)


def door_count(house: House, steps: Sequence[Step], strictly: bool = False) -> int:
    """Which door on its side the last step turns into, since the walker last turned or came into
    this hallway; 0 if one on the way is an opening with no door.

    `strictly`, it is 0 unless every way of counting gives the same: no turn in the hallway, and no
    other opening on that side at any of its viewpoints so far, even past the door.
    """
    *walk, last = steps
    scan, room = house.scan, house.room
    if not walk or house.label[walk[-1].node] != HALLWAY:
        return 0
    entry = _entry(house, walk)
    entered = int(room[scan.edge_start[walk[entry].edge]] != room[walk[entry].node])
    turns = [at for at in range(entry + entered, len(walk)) if walk[at].turns]
    if strictly and (max(turns, default=0) > entry + entered or entry + entered == len(walk)):
        return 0
    run = walk[max(turns, default=entry + entered) :]
    # Each viewpoint, as the walker faces on leaving it down the hallway.
    poses = [(scan.edge_start[step.edge], step.facing) for step in run]
    poses.append((walk[-1].node, walk[-1].facing))
    origin = scan.positions[poses[0][0], :2]
    axis = scan.positions[walk[-1].node, :2] - origin
    behind = {room[walk[-1].node], room[scan.edge_start[walk[entry].edge]]}
    doors: dict[int, tuple[float, float, bool]] = {}
    for node, facing in poses:
        for step in house.steps_from((START, int(node), facing)):
            angle = turn_between(facing, step.facing) * (1 if last.turn > 0 else -1)
            if TURN_DEGREES < angle < 180 - TURN_DEGREES and room[step.node] not in behind:
                along = float((scan.positions[step.node, :2] - origin) @ axis)
                own = scan.edge_length[step.edge], along, bool(house.door[step.edge])
                doors[room[step.node]] = min(doors.get(room[step.node], own), own)
    if (target := doors.get(room[last.node])) is None or target[1] <= 0:
        return 0
    passed = [is_door for _, along, is_door in doors.values() if along <= target[1]]
    return len(passed) if all(passed) and not (strictly and len(doors) > 1) else 0
