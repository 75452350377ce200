"""The prover's walker: it measures one path, or finds all the walks that fit some legs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.routes.replay import LEASH_METRES, SPACING_METRES, Motion
from pathgen.routes.routes import Pose
from pathgen.routes.turns import NO_SWING, bend_of, bends_along, swung, turn_onto
from pathgen.styles.metric.legs import Leg, Legs, way_at
from pathgen.styles.style import Undecided
from pathgen.world.geometry import TURN_DEGREES, track_of

# The search gives up after this many steps onto a viewpoint.
MAX_STEPS, MAX_REPLAYED_STEPS = 100_000, 5000


class WalkedLeg(NamedTuple):
    """One leg of a path as the prover walked it. It begins at `path[step]`. `slope` is a Way."""

    step: int
    turn: float
    slope: int
    length: float
    veer: float

    def fits(self, leg: Leg) -> tuple[bool, bool, bool]:
        """Whether it meets the leg's turn, its move and its veer."""
        turn, move, veer = leg
        return turn.fits(self.turn), move.fits(self.slope, self.length), veer.fits(self.veer)


def measure(pose: Pose, path: Sequence[int]) -> list[WalkedLeg]:
    """Walk one path, which may loop. Speaking takes its legs from `Events`, which this checks."""
    ways = [pose.layout.exits[here][there] for here, there in pairwise(path)]
    facing, turns = pose.facing, []
    for way in ways:
        turn, facing = turn_onto(facing, way.bearing)
        turns.append(turn)
    slopes = [way.slope for way in ways]
    bends = {} if pose.as_published else bends_along(turns, slopes)
    if gaits := pose.layout.other_gaits:
        slopes = [way_at(way.slope, gaits.get(way.node, 0)) for way in ways]
    legs: list[WalkedLeg] = []
    for step, slope in enumerate(slopes):
        turn, length = bends.get(step, turns[step]), ways[step].length
        is_small = abs(turn) <= TURN_DEGREES
        if legs and is_small and slope == (leg := legs[-1]).slope:
            legs[-1] = WalkedLeg(leg.step, leg.turn, slope, leg.length + length, leg.veer + turn)
        else:
            legs.append(WalkedLeg(step, turn, slope, length, turn if is_small else 0.0))
    return legs


def follow(pose: Pose, legs: Legs) -> Iterator[list[int]]:
    """Each walk that fits and visits no viewpoint twice. Raises Undecided at the bound.

    Nothing here knows the true path. A branch is cut as soon as a turn, a slope or a length is
    wrong. A reader may take a bend for a turn or go straight on round it, so both are tried.
    """
    exits, last = pose.layout.exits, len(legs) - 1
    # The walk so far. A dict keeps its order and answers "visited?" at once.
    path: dict[int, None] = {}
    # Each entry: the nodes before, the node, the facing, the leg, and its metres, veer and swing.
    stack = [(0, pose.node, pose.facing, -1, 0.0, 0.0, NO_SWING)]
    for _step in range(MAX_STEPS):
        depth, node, facing, leg, metres, veer, swing = stack.pop()
        while len(path) > depth:
            path.popitem()
        path[node] = None
        on_slope, shortest, longest = legs[leg].move if leg >= 0 else (None, 0.0, 0.0)
        may_end = leg < 0 or (metres >= shortest and legs[leg].veer.fits(veer))
        if may_end and leg == last:
            yield list(path)
        for there, bearing, length, slope in exits[node].values():
            if there in path:
                continue
            turn, ahead = turn_onto(facing, bearing)
            small = abs(turn) <= TURN_DEGREES
            if small and slope == on_slope:
                wider = swing if slope or pose.as_published else swung(swing, turn)
                if metres + length < longest:
                    so_far = metres + length, veer + turn, wider
                    stack.append((depth + 1, there, ahead, leg, *so_far))
                if not (turn := bend_of(wider)):
                    continue
                small = False
            if may_end and leg < last:
                opening, move, _ = legs[leg + 1]
                if slope == move.slope and length < move.high and opening.fits(turn):
                    so_far = length, turn if small else 0.0, NO_SWING
                    stack.append((depth + 1, there, ahead, leg + 1, *so_far))
        if not stack:
            return
    raise Undecided


def walks_beside(pose: Pose, motions: Sequence[Motion]) -> Iterator[list[int]]:
    """Each walk whose viewpoints, in order, lie beside the line that the motions draw, up to its
    end. It visits no viewpoint twice. Raises Undecided at the bound."""
    track, reach = track_of(pose.layout.positions), LEASH_METRES + SPACING_METRES
    degrees, metres = np.array([motion[:2] for motion in motions]).T
    moves = metres * 1j * np.exp(-1j * np.radians(pose.facing + np.cumsum(degrees)))
    along = np.r_[0, np.cumsum(abs(moves))]
    marks = np.linspace(0, along[-1], min(int(along[-1] / SPACING_METRES) + 2, MAX_STEPS))
    line = np.interp(marks, along, track[pose.node] + np.r_[0, np.cumsum(moves)])
    stack = [([pose.node], 0)]  # A walk, and how far along the line it must have come.
    for _step in range(MAX_REPLAYED_STEPS):
        walk, done = stack.pop()
        if abs(track[walk[-1]] - line[-1]) <= reach:
            yield walk
        for there in pose.layout.exits[walk[-1]]:
            if there not in walk and (beside := abs(line[done:] - track[there]) <= reach).any():
                stack.append(([*walk, there], done + int(beside.argmax())))
        if not stack:
            return
    raise Undecided
