"""The claims of a batch of walks while they are chosen: a table of steps by slots."""

from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from pathgen.routes.walks import Walks
from pathgen.seeding import Keys, mix, uniform
from pathgen.styles.natural.claims import ACT, ACTS, among
from pathgen.styles.natural.house import Step
from pathgen.styles.natural.menu import ACT_, COLUMNS, KIND, NOUN, OTHER, Menu, unique_rows
from pathgen.styles.natural.speak import ClaimRoutes
from pathgen.world.geometry import TURN_DEGREES, Bools, Floats, Ints

# What can be said of one step, in the order of saying.
SLOTS = ARRIVE, TURNING, WALK, LEAVE, ENTER, CLIMB, STOP = range(7)


class Draft:
    """Each array is by step. `claims` has a row of the menu's COLUMNS for each slot of each."""

    def __init__(self, menu: Menu, walks: Walks, keys: Keys, thorough: bool) -> None:
        self.menu, self.house, self.walks, self.thorough = menu, menu.house, walks, thorough
        self.walk, self.edge, self.degrees = walks.step_walk, walks.step_edge, walks.step_turn
        self.index = np.arange(len(self.walk)) - walks.first_step[self.walk]
        self.is_first, self.is_last = self.index == 0, self.index == walks.steps[self.walk] - 1
        self.came_by, self.slope = np.roll(self.edge, 1), walks.scan.edge_slope[self.edge]
        self.turns = abs(self.degrees) > TURN_DEGREES
        # Each column of each slot lies in one piece, since they are used one at a time.
        shape = len(COLUMNS), len(SLOTS), len(self.walk)
        self.claims: NDArray[Any] = np.zeros(shape, menu.dtype).T
        self.acts: NDArray[Any] = self.claims[:, :, ACT_]
        self.odds = menu.book.odds["say"]
        self.on_flight = np.zeros_like(self.turns)
        # Where each landmark lies, until it is known whether that can be said.
        self.sides: NDArray[Any] = np.zeros_like(self.acts)
        self._walk_keys = keys[self.walk]
        self._keys = mix(self._walk_keys, self.index)

    def keys(self, choice: str) -> Keys:
        return mix(self._keys, crc32(choice.encode()))

    def sometimes(self, choice: str, odds: Floats | float | None = None) -> Bools:
        """Draw True or False for each step, with these odds or else the template's for `choice`."""
        return uniform(self.keys(choice)) < (self.odds[choice] if odds is None else odds)

    def noun(self, kinds: Ints, at: Ints, vague: Bools | bool = False) -> Ints:
        """A landmark keeps its noun throughout a walk."""
        return self.menu.noun(kinds, mix(self._walk_keys[at], kinds + np.int64(1 << 32)), vague)

    def anywhere(self, true: Bools, groups: Ints | None = None) -> Bools:
        """For each step, whether it is so at any step of its walk, or of its group."""
        groups = self.walk if groups is None else groups
        found = np.zeros(groups[-1] + 1, dtype=bool)
        found[groups.compress(true)] = True
        return found.take(groups)

    def in_walk(self, kinds: Ints) -> Ints:
        """Numbers that are equal for the same landmark in the same walk."""
        return (self.walk * len(self.house.kinds) + kinds.T).T

    def among_those(self, kinds: Ints, others: Ints) -> Bools:
        """Whether each step's landmark is one of its walk's `others`, which are by step too."""
        return np.isin(self.in_walk(kinds), self.in_walk(others), kind="table")

    def stretches(self, opens: Bools) -> Ints:
        """A number for each run of steps, which these and each walk's first open."""
        return np.cumsum(opens | self.is_first) - 1

    def change(self, slot: int, where: Bools, column: int, values: Ints | int) -> Bools:
        """Set a column of these claims, if the style has a phrase for the result. Says where."""
        at = np.flatnonzero(where & (self.acts[:, slot] > 0))
        if not len(at):
            return np.zeros(len(where), dtype=bool)
        changed = self.claims[at, slot]
        changed[:, column] = values if isinstance(values, int) else values[at]
        sayable = self.menu.can_say(changed)
        self.claims[at[sayable], slot] = changed[sayable]
        done = np.zeros(len(where), dtype=bool)
        done[at[sayable]] = True
        return done

    def gaps(self, said: Bools) -> Bools:
        """Where "go straight" would have to stand, so that no two steps in a row go unsaid."""
        last = self.acts[:, WALK]
        for slot in LEAVE, ENTER, CLIMB:
            last = np.where(self.acts[:, slot], self.acts[:, slot], last)
        idle, lasting = (np.zeros(len(self.walks), own) for own in (bool, np.intp))
        gaps = np.zeros(len(last), dtype=bool)
        for walk, at in self._by_index:
            act, was_idle, turning = last[at], idle[walk], said[at]
            silent = (act == 0) & (turning | was_idle | ~self._goes_on[lasting[walk], at])
            gaps[at] = gap = silent & was_idle & ~turning
            idle[walk] = silent & ~gap
            lasting[walk] = np.where(gap, ACT["ahead"], np.where(act, act, lasting[walk]))
        return gaps

    @cached_property
    def _by_index(self) -> list[tuple[Ints, Ints]]:
        """The walks that have a first step, and those steps; then a second; and so on."""
        steps = (np.flatnonzero(self.index == index) for index in range(self.walks.steps.max()))
        return [(self.walk[at], at) for at in steps]

    @cached_property
    def _goes_on(self) -> Bools:
        """By act and step: whether a claim that was made before speaks of that step too."""
        defined, goes_on = self.house.defined, np.zeros((len(ACTS), len(self.edge)), dtype=bool)
        stays = (defined.old > 0) & (defined.old == defined.new) & ~self.house.changes
        goes_on[ACT["ahead"]] = ~self.turns
        goes_on[[ACT["cross"], ACT["along"]]] = stays[self.edge] & (self.slope == 0)
        goes_on[ACT["up"]], goes_on[ACT["down"]] = self.slope > 0, self.slope < 0
        return goes_on

    def steps_to(self, at: int) -> list[Step]:
        """Those of its walk, up to this one."""
        first, walks = at - self.index[at], self.walks
        path = [int(walks.step_start[first]), *walks.step_end[first : at + 1].tolist()]
        return self.house.steps(path, float(walks.step_facing[first]), walks.as_published)

    def in_order(self) -> tuple[Ints, Ints]:
        """Return the step and the slot of every claim. Each walk's last is its stop."""
        return np.divmod(np.flatnonzero(np.ascontiguousarray(self.acts > 0)), len(SLOTS))

    def routes(self) -> ClaimRoutes:
        step, slot = self.in_order()
        distinct, clauses = unique_rows(self.claims[step, slot])
        claims = [self.menu.claim(*row) for row in distinct]
        return ClaimRoutes(claims, clauses, np.bincount(self.walk[step]))

    def draw(self, table: str, edges: Ints, choice: str) -> tuple[Ints, Floats]:
        """A claim for each step from the menu, with its nouns, and the odds of saying any."""
        claims, odds = self.menu.draw(table, edges, self.keys(choice))
        at = np.flatnonzero(claims[:, NOUN])
        # "The room" is clear if one is in it, or if it has something to know it by.
        vague = among(claims[at, ACT_], "leave", "cross", "with")
        claims[at, NOUN] = self.noun(claims[at, KIND], at, vague)
        claims[at, OTHER] = self.noun(claims[at, OTHER], at)
        claims[at[claims[at, NOUN] == 0]] = 0
        return claims, odds
