"""The claims of a batch of routes while they are being chosen: a table of steps by slots."""

from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.routes import Routes
from pathgen.seeding import Keys, mix, uniform
from pathgen.styles.natural.claims import ACT, ACTS, ClaimBatch, among
from pathgen.styles.natural.conditions import Conditions, conditions_of
from pathgen.styles.natural.menu import Column, Menu, distinct_rows
from pathgen.styles.natural.steps import Trail, rows_of
from pathgen.world.geometry import TURN_DEGREES, Bools, Floats, Gait, Ints


class Slot:
    """What can be said of one step, in the order of saying. ARRIVE is of the step's start."""

    ALL = ARRIVE, TURN, WALK, LEAVE, ENTER, CLIMB, STOP = range(7)
    MOVES = slice(WALK, STOP)


def at_previous_step(values: NDArray[Any]) -> NDArray[Any]:
    """Routes lie end to end, so a route's first step gets the value of another route's last."""
    return np.roll(values, 1)


def at_next_step(values: NDArray[Any]) -> NDArray[Any]:
    return np.roll(values, -1)


class Draft:
    """Every array is by step, with the routes end to end.

    Attributes:
        claims: A row of Columns for each Slot of each step.
        acts: A view of those claims' acts, which are 0 in an empty slot.
        route, index: The route that the step is in, and its place there.
        edge, came_by: Its edge, and that of the step before.
        degrees, turns: The turn onto it, and whether that is large enough to say.
        gait, shifts: Its Gait, and whether that differs from the step before's.
        on_flight: Whether it is on stairs that are said.
        sides: By slot, where each landmark lies, until it is known whether that can be said.
        said: Whether its turn is said. `say_turns` sets this and the next two.
        stretch: The number of its *stretch*, which runs from one said turn, or shift, to the next.
        knows_facing: Whether a reader does so all along that stretch, as no turn in it is unsaid.
    """

    def __init__(self, menu: Menu, routes: Routes, keys: Keys) -> None:
        self.menu, self.house, self.routes = menu, menu.house, routes
        self.odds = menu.book.odds["say"]
        self.route, self.edge, self.slope = routes.step_route, routes.step_edge, routes.step_slope
        self.index = np.arange(len(self.route)) - routes.first_step[self.route]
        self.is_first, self.is_last = self.index == 0, self.index == routes.steps[self.route] - 1
        self.came_by = at_previous_step(self.edge)
        self.degrees = routes.events.step_turn
        self.turns = abs(self.degrees) > TURN_DEGREES
        self.gait = routes.step_gait
        self.shifts = self.gait != np.where(
            self.is_first, Gait.FORWARD, at_previous_step(self.gait)
        )
        # Each column of each slot lies in one piece, since they are used one at a time.
        shape = len(Column.ALL), len(Slot.ALL), len(self.route)
        self.claims: NDArray[Any] = np.zeros(shape, menu.dtype).T
        self.acts: NDArray[Any] = self.claims[:, :, Column.ACT]
        self.on_flight = np.zeros_like(self.turns)
        self.sides: NDArray[Any] = np.zeros_like(self.acts)
        self._route_keys = keys[self.route]
        self._step_keys = mix(self._route_keys, self.index)

    def say_turns(self, said: Bools) -> None:
        self.said, self.stretch = said, self.runs(said | self.shifts)
        self.knows_facing = ~self.any_in(self.stretch, self.turns & ~said)

    def keys(self, choice: str) -> Keys:
        """Return each step's key for the random choice of this name."""
        return mix(self._step_keys, crc32(choice.encode()))

    def sometimes(self, choice: str, odds: Floats | float | None = None) -> Bools:
        """Draw True or False for each step, with these odds or else the template's for `choice`."""
        return uniform(self.keys(choice)) < (self.odds[choice] if odds is None else odds)

    def noun(self, kinds: Ints, steps: Ints, may_be_vague: Bools | bool = False) -> Ints:
        """Draw a noun for a landmark at each of these steps. It keeps that throughout a route."""
        keys = mix(self._route_keys[steps], kinds + np.int64(1 << 32))
        return self.menu.noun(kinds, keys, may_be_vague)

    def draw(self, table: str, edges: Ints, choice: str) -> tuple[Ints, Floats]:
        """Return a claim for each step from the menu, with nouns, and the odds of saying any."""
        claims, odds = self.menu.draw(table, edges, self.keys(choice))
        named = np.flatnonzero(claims[:, Column.NOUN])
        # "The room" is clear if one is in it, or if it has something to know it by.
        may_be_vague = among(claims[named, Column.ACT], "leave", "cross", "with")
        claims[named, Column.NOUN] = self.noun(claims[named, Column.KIND], named, may_be_vague)
        claims[named, Column.OTHER] = self.noun(claims[named, Column.OTHER], named)
        claims[named[claims[named, Column.NOUN] == 0]] = 0
        return claims, odds

    def has(self, slot: int, *acts: str) -> Bools:
        """Return whether each step has a claim in this slot: one of these acts, or else any."""
        return among(self.acts[:, slot], *acts) if acts else self.acts[:, slot] > 0

    def says_a_move(self) -> Bools:
        """Return whether any move is said in each step's stretch."""
        return self.any_in(self.stretch, np.count_nonzero(self.acts[:, Slot.MOVES], axis=1) > 0)

    def change(self, slot: int, where: Bools, column: int, values: Ints | int) -> Bools:
        """Set a column of these claims, if the style has a phrase for the result. Return where."""
        steps, done = np.flatnonzero(where & self.has(slot)), np.zeros_like(where)
        if len(steps):
            changed = self.claims[steps, slot]
            changed[:, column] = values if isinstance(values, int) else values[steps]
            sayable = self.menu.can_say(changed)
            self.claims[steps[sayable], slot] = changed[sayable]
            done[steps[sayable]] = True
        return done

    def runs(self, opens: Bools) -> Ints:
        """Number the runs of steps that begin at these steps, and at each route's first."""
        return np.cumsum(opens | self.is_first) - 1

    @staticmethod
    def any_in(runs: Ints, true: Bools) -> Bools:
        """Return for each step whether any step of its run is true."""
        found = np.zeros(runs[-1] + 1, dtype=bool)
        found[runs.compress(true)] = True
        return found.take(runs)

    def any_in_route(self, true: Bools) -> Bools:
        return self.any_in(self.route, true)

    def recurs_in(self, others: Ints, kinds: Ints) -> Bools:
        """Return whether each step's kind is among `others` at any step of its route."""
        return np.isin(self._per_route(kinds), self._per_route(others), kind="table")

    def first_of_each_kind(self, steps: Ints, kinds: Ints) -> Ints:
        """Return those of these steps whose kind no earlier one of their route has."""
        return steps[np.unique(self._per_route(kinds)[steps], return_index=True)[1]]

    def _per_route(self, kinds: Ints) -> Ints:
        """Return numbers that are equal for the same kind in the same route."""
        return (self.route * len(self.house.kinds) + kinds.T).T

    def gaps(self, said: Bools) -> Bools:
        """Return where "go straight" must stand, with these turns said, for a complete text."""
        last_move = self.acts[:, Slot.WALK]
        for slot in Slot.LEAVE, Slot.ENTER, Slot.CLIMB:
            last_move = np.where(self.has(slot), self.acts[:, slot], last_move)
        # By route: whether nothing spoke of the step before, and the last move that was said.
        was_silent, lasting = np.zeros(len(self.routes), bool), np.zeros(len(self.routes), np.intp)
        gaps = np.zeros_like(said)
        for route, step in self.steps_by_index:
            move, turning, after_silence = last_move[step], said[step], was_silent[route]
            is_covered = self._lasts_over[lasting[route], step] & ~(turning | after_silence)
            is_silent = (move == 0) & ~is_covered
            gaps[step] = is_gap = is_silent & after_silence & ~turning
            was_silent[route] = is_silent & ~is_gap
            lasting[route] = np.where(is_gap, ACT["ahead"], np.where(move, move, lasting[route]))
        return gaps

    @cached_property
    def steps_by_index(self) -> list[tuple[Ints, Ints]]:
        """The routes that have a first step, and those steps; then a second; and so on."""
        steps = (np.flatnonzero(self.index == index) for index in range(self.routes.steps.max()))
        return [(self.route[step], step) for step in steps]

    @cached_property
    def _lasts_over(self) -> Bools:
        """By act and step: whether an earlier claim speaks of that step too."""
        house, lasts = self.house, np.zeros((len(ACTS), len(self.edge)), dtype=bool)
        stays_in_room = (house.old > 0) & (house.old == house.new) & ~house.changes
        lasts[ACT["ahead"]], lasts[ACT["back"]] = ~self.turns, self.gait == Gait.BACK
        lasts[[ACT["cross"], ACT["along"]]] = stays_in_room[self.edge] & (self.slope == 0)
        lasts[ACT["up"]], lasts[ACT["down"]] = self.slope > 0, self.slope < 0
        return lasts

    @cached_property
    def trail(self) -> Trail:
        return Trail.along(self.routes, self.degrees)

    def conditions(self, claims: Ints) -> Conditions:
        """Return the prover's Conditions of these claims."""
        distinct, index = distinct_rows(claims.T)
        said = (self.menu.claim(*row)[0] for row in distinct)
        return rows_of(conditions_of(said, self.house, self.menu.book), index)

    def in_order(self) -> tuple[Ints, Ints]:
        """Return the step and the slot of every claim. Each route's last is its stop."""
        return np.divmod(np.flatnonzero(np.ascontiguousarray(self.acts > 0)), len(Slot.ALL))

    def finished(self) -> ClaimBatch:
        step, slot = self.in_order()
        distinct, clauses = distinct_rows(self.claims[step, slot].T)
        claims = [self.menu.claim(*row) for row in distinct]
        return ClaimBatch(claims, clauses, np.bincount(self.route[step]))
