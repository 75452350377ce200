"""What could be said of each edge of one house in one style, with its weight and its nouns."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgen.seeding import Keys, below, uniform
from pathgen.styles.natural.claims import ACTS, OBJECT, SEVERAL, STARTED, Claim, among
from pathgen.styles.natural.house import House
from pathgen.styles.natural.phrasebook import Options, Phrasebook
from pathgen.styles.style import Turn
from pathgen.world.geometry import Bools, Floats, Ints

NOUN_DRAWS = 32
NOUN_SLOTS = "room", "object", "objects"
# An object is common nearby if a stroll of this many steps is likely to end in sight of its like.
STROLL = 5
# These name no landmark unless that is asked for.
_UNNAMED = "door", "outdoors", "indoors", "landing", "stairs", "corner", *STARTED


class Column:
    """The fields of a Claim as a row of numbers. A row of zeros is no claim.

    NOUN and OTHER index a menu's `nouns`, and TURN its `turns`. KIND is the landmark, whether or
    not it has a noun.
    """

    ALL = ACT, KIND, NOUN, OTHER, SIDE, NTH, TURN, STOPS, STRAIGHT = range(9)


class Menu:
    """The house's clear facts for which the style has nouns, each as a row of Columns.

    `nouns` and `turns` begin with none. `slot_of` has the slot that each noun fills. `is_object`
    and `on_wall` are by kind.
    """

    def __init__(self, house: House, book: Phrasebook) -> None:
        self.house, self.book = house, book
        both_sides = (either for turn in book.turns for either in (turn.mirrored(), turn))
        self.turns: tuple[Turn | None, ...] = (None, *dict.fromkeys(both_sides))
        self._slot = np.array(
            [kind.startswith(OBJECT) + 2 * kind.startswith(SEVERAL) for kind in house.kinds]
        )
        self.is_object = self._slot > 0
        labels = (house.kinds[kind].partition(":")[2] for kind in house.plain_kind)
        self._objects = [book.objects.get(label) for label in labels]
        self.on_wall = np.array([bool(entry and entry.wall) for entry in self._objects])
        self._list_nouns()
        self._list_facts()
        self._running_weights = cache(self._sum_weights)
        self.claim = cache(self._claim)

    def _list_nouns(self) -> None:
        draws = [_noun_draws(self.book, kind) for kind in self.house.kinds]
        # "The toilet" may be a room here and an object there, and then words for objects are used.
        self.slot_of = {"": ""}
        for slot, nouns in zip(self._slot.tolist(), draws, strict=True):
            self.slot_of |= dict.fromkeys(nouns, NOUN_SLOTS[slot])
        self.nouns = list(self.slot_of)
        code = {noun: at for at, noun in enumerate(self.nouns)}
        codes = [list(map(code.get, nouns)) for nouns in draws]
        self._draws = np.array(codes).reshape(-1, 2, NOUN_DRAWS)
        self.dtype = np.int16 if max(len(self.nouns), len(draws)) < 2**15 else np.int32

    def _list_facts(self) -> None:
        """Until its nouns are drawn, a row has 1 or 0 for its NOUN, and a kind for its OTHER."""
        edge, act, clear, kind, side, other = self.house.facts
        has_noun, needs_noun = self._draws[:, 0, 0] > 0, ~among(act, *_UNNAMED)
        kept = (clear > 0) & (has_noun[kind] | ~needs_noun) & (has_noun[other] | (other == 0))
        kept &= ~(among(act, "between") & (self.on_wall[kind] | self.on_wall[other]))
        self._edge = edge[kept]
        self._rows: NDArray[Any] = np.zeros((len(self._edge), len(Column.ALL)), self.dtype)
        self._rows[:, : Column.SIDE + 1] = np.transpose([act, kind, needs_noun, other, side])[kept]
        landmark = np.maximum(kind, other)[kept]  # Of a room and an object, the object.
        self._salience = self._salience_by_node()[self.house.end[self._edge], landmark]

    def _salience_by_node(self) -> Floats:
        """By node and kind: 1 for a room, and for an object more if it is big and rare nearby."""
        house = self.house
        common = np.zeros((len(house.layout), len(house.kinds)))
        for kinds in house.seen_kind, house.seen_kind + len(house.things):  # One, and several.
            common[house.seen_from, kinds] = 1
        linked, first_edge, ways = np.unique(house.start, return_index=True, return_counts=True)
        for _ in range(STROLL if house.things else 0):
            common[linked] = np.add.reduceat(common[house.end], first_edge) / ways[:, None]
        usual = [entry.salience if entry else 1 for entry in self._objects]
        return np.where(self.is_object, self.book.odds["say"]["object"] * (1.1 - common) * usual, 1)

    def _sum_weights(self, table: str) -> tuple[Floats, Floats]:
        """Return the running sum of the rows' weights, and its value where each edge's begin."""
        odds = np.array([self.book.odds[table].get(act, 0) for act in ACTS])
        # Whole numbers, so that the sums are exact on every machine.
        weights = np.ceil(1000 * odds[self._rows[:, Column.ACT]] * self._salience)
        rows = self._rows[weights > 0]
        rows[:, Column.SIDE], rows[:, Column.STOPS] = 0, table == "stop"
        weights[weights > 0] *= self.can_say(rows)
        sums = np.concatenate([[0], np.cumsum(weights)])
        return sums, sums[np.searchsorted(self._edge, np.arange(len(self.house.edges) + 1))]

    def draw(self, table: str, edges: Ints, keys: Keys) -> tuple[Ints, Floats]:
        """Return for each edge a row by the odds of `table`, and the sum of the edge's odds.

        The row is of zeros where there is nothing to say, and for an edge of -1.
        """
        sums, begins = self._running_weights(table)
        total = (begins[edges + 1] - begins[edges]) * (edges >= 0)
        at = np.flatnonzero(total)
        row = np.searchsorted(sums, begins[edges[at]] + uniform(keys[at]) * total[at], "right") - 1
        rows: Ints = np.zeros_like(self._rows, shape=(len(edges), len(Column.ALL)))
        rows[at] = self._rows.take(row, axis=0)
        rows[at, Column.STOPS] = table == "stop"
        return rows, total / 1000

    def noun(self, kinds: Ints, keys: Keys, may_be_vague: Bools | bool = False) -> Ints:
        """Draw a noun for each kind, or 0 where it has none. "Room" is vague."""
        return self._draws[kinds, np.logical_not(may_be_vague) * 1, below(keys, NOUN_DRAWS)]

    def can_say(self, rows: Ints) -> Bools:
        """Return whether the style has a phrase for each row, whatever its nouns are."""
        act, kind, noun, other, *rest = rows.T
        forms, index = distinct_rows([act, self._slot[kind], noun > 0, other > 0, *rest])
        return np.array([_has_phrase(self.book, self.turns, *form) for form in forms], bool)[index]

    def _claim(self, *row: int) -> tuple[Claim, str]:
        """Return a row as a Claim, with the slot that its noun fills."""
        act, kind, noun, other, side, nth, turn, stops, straight = row
        name, turning, flags = self.nouns[noun], self.turns[turn], (bool(stops), bool(straight))
        claim = Claim(ACTS[act], name, side, nth, turning, *flags, self.nouns[other])
        return claim, NOUN_SLOTS[self._slot[kind]]


@lru_cache(maxsize=20_000)
def _has_phrase(book: Phrasebook, turns: tuple[Turn | None, ...], *form: int) -> bool:
    act, slot, noun, other, side, nth, turn, stops, straight = form
    flags = bool(stops), bool(straight)
    claim = Claim(ACTS[act], "x" * noun, side, nth, turns[turn], *flags, "x" * other)
    return book.phrases_for(claim, NOUN_SLOTS[slot]).total > 0


def distinct_rows(columns: ArrayLike) -> tuple[list[list[int]], Ints]:
    """Return the distinct rows, and each row's index there, far more quickly than `np.unique`."""
    table = np.asarray(columns, dtype=np.intp)
    codes = np.ravel_multi_index(tuple(table + 1), table.max(axis=1, initial=0) + 2)  # SIDE has -1.
    distinct, index = np.unique(codes, return_inverse=True)
    example = np.empty(len(distinct), np.intp)
    example[index] = np.arange(len(index))
    return table[:, example].T.tolist(), index


@lru_cache(maxsize=4096)
def _noun_draws(book: Phrasebook, kind: str) -> list[str]:
    """Return NOUN_DRAWS of all a kind's nouns by weight, and then of those that are not vague."""
    nouns = book.nouns_for(kind)
    exact = {noun: weight for noun, weight in nouns.weights.items() if not book.is_vague(noun)}
    draws = []
    for options in nouns, Options(exact):
        draws += options.spread(NOUN_DRAWS) if options.total else [""] * NOUN_DRAWS
    return draws


menu_of = lru_cache(maxsize=4)(Menu)
