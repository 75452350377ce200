"""The steps of many walks as arrays, with all that the proof asks of each."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pathgen.routes.routes import Routes
from pathgen.routes.turns import BACK, LEFT, RIGHT, STRAIGHT, bends_along, is_bend
from pathgen.styles.natural.house import House, Role
from pathgen.world.geometry import TURN_DEGREES, Bools, Floats, Gait, Ints

Table = TypeVar("Table", bound=tuple[Any, ...])  # A NamedTuple of arrays, which are its columns.
START = -1  # What comes before a walk's first step.


def rows_of(table: Table, rows: Ints) -> Table:
    return type(table)(*[column[rows] for column in table])


def joined(tables: Iterable[Table]) -> Table:
    first, *rest = tables
    return type(first)(*map(np.concatenate, zip(first, *rest, strict=True)))


class Step(NamedTuple):
    """Taking an `edge` by a `turn`, with a bend as one, and the `facing` after that."""

    edge: int
    turn: float
    facing: float

    @property
    def turns(self) -> bool:
        return abs(self.turn) > TURN_DEGREES


Walk = Sequence[Step]


class Trail(NamedTuple):
    """A row for each Step of walks that may share their beginnings, and the row `before` it."""

    edge: Ints
    turn: Floats
    facing: Floats
    before: Ints

    @classmethod
    def along(cls, routes: Routes, turns: Floats) -> "Trail":
        before = np.arange(len(turns)) - 1
        before[routes.first_step] = START
        bearing = routes.layout.edge_bearing[routes.step_edge]
        facing = np.where(np.isnan(bearing), routes.step_facing, bearing)
        return cls(routes.step_edge, turns, facing, before)

    def step(self, row: int) -> Step:
        return Step(self.edge.item(row), self.turn.item(row), self.facing.item(row))

    def rows_to(self, row: int) -> list[int]:
        rows = []
        while row != START:
            rows.append(row)
            row = self.before.item(row)
        return rows[::-1]

    def walk_to(self, row: int) -> list[Step]:
        return list(map(self.step, self.rows_to(row)))


class Steps:
    """The steps that are `taken`, each after a row of `past`. Every array is by step.

    Attributes:
        edge, came_by: Its edge, and that of the step before or else START.
        turn, turns: The turn onto it, and whether that is large enough to say.
        is_choice: Whether it turns where another kind of way was open.
        way, has_signs: Its column in the house's tables of signs, and whether those count.
        role: The Role in which it makes a move.
        goes_ahead, moves_on: Whether "go straight" lasts through it, and whether any move does.
        from_doorway: Whether it starts in the doorway that it crosses.
        opens_gait: Whether it begins to back up, to rise or to sink, which must be said.
    """

    def __init__(self, house: House, taken: Trail, bends: Bools, past: Trail) -> None:
        self.taken, self.past = taken, past
        self.edge, self.turn = edge, turn = taken.edge, taken.turn
        is_later = taken.before != START
        self.came_by = came_by = np.append(past.edge, START)[taken.before]
        self.turns = turns = abs(turn) > TURN_DEGREES
        side = np.where(turns, np.where(turn > 0, RIGHT, LEFT), STRAIGHT)
        self.way = np.where(turn == -180, BACK, side)
        self.role = np.where(bends, Role.BEND, 1 << side).astype(np.uint8)
        # A graph's first move is no choice. No landmark excuses a bend.
        is_free = np.where(is_later, house.is_only_way[came_by, self.way], house.leeway.skips_turns)
        self.is_choice, self.has_signs = (turns & ~is_free) | bends, is_later & ~bends

        self.slope, self.steep = house.slope[edge].astype(np.int8), house.steep[edge]
        self.ends_flight = house.ends_flight(edge, house.slope[came_by] * is_later)
        gait = house.layout.edge_gait[edge]
        self.is_forward = gait == Gait.FORWARD
        goes_on = is_later & ~turns & (gait == house.layout.edge_gait[came_by])
        self.opens_gait = ~(self.is_forward | (gait == Gait.SPOT) | goes_on)
        self.goes_ahead = self.is_forward & ~turns
        self.moves_on = self.goes_ahead | (house.moves_on[edge] & self.role > 0)
        self.from_doorway = is_later & (house.roles[edge] & Role.DOORWAY > 0)

    @classmethod
    def along(cls, house: House, routes: Routes) -> "Steps":
        """Return the steps of these routes, with each bend as a turn."""
        swerve, slope = routes.step_swerve, routes.step_slope
        turn = swerve.copy()
        if not routes.as_published:
            # Few routes have small turns enough to one side.
            small = np.where(abs(swerve) > TURN_DEGREES, 0, swerve)
            small[routes.first_step] = 0
            sums = [np.bincount(routes.step_route, (side * small).clip(0)) for side in (-1, 1)]
            bounds = np.c_[routes.first_step, routes.first_step + routes.steps]
            for first, end in bounds[is_bend(np.maximum(*sums))].tolist():
                bends = bends_along(swerve[first:end].tolist(), slope[first:end].tolist())
                for step, degrees in bends.items():
                    turn[first + step] = degrees
        trail = Trail.along(routes, turn)
        return cls(house, trail, turn != swerve, trail)

    def walk_to(self, step: int) -> list[Step]:
        return [*self.past.walk_to(self.taken.before.item(step)), self.taken.step(step)]
