"""What could be said of each edge of one house in one style, with its weight and its nouns."""

from functools import cache, lru_cache
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathgen.seeding import Keys, below, uniform
from pathgen.styles.natural.claims import ACT, ACTS, OBJECT, SEVERAL, STARTED, Claim
from pathgen.styles.natural.house import House
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.style import Turn
from pathgen.world.geometry import Bools, Floats, Ints

NOUN_DRAWS = 32
SLOTS = "room", "object", "objects"
# An object is common nearby if a stroll of this many steps is likely to end in sight of its like.
STROLL = 5
# The columns of a table of claims. `noun` and `other` index a house's nouns, and `turn` its turns.
# `kind` is the landmark, whether or not it has a noun.
COLUMNS = ACT_, KIND, NOUN, OTHER, SIDE, NTH, TURN_, STOPS, STRAIGHT = range(9)
# These name no landmark unless that is asked for.
_UNNAMED = "door", "outdoors", "indoors", "landing", "stairs", "corner", *STARTED


class Menu:
    """The clear facts, with a row of `claims` for each. `nouns` and `turns` begin with none."""

    def __init__(self, house: House, book: Phrasebook) -> None:
        self.house, self.book = house, book
        sides = [Turn(side * own.side, *own[1:]) for own in book.turns for side in (-1, 1)]
        self.turns: list[Turn | None] = [None, *dict.fromkeys(sides)]
        slots = {OBJECT: "object", SEVERAL: "objects"}
        self.slots = [slots.get(kind[: kind.find(":") + 1], "room") for kind in house.kinds]
        self.is_object = np.array(self.slots) != "room"
        self._things = [house.kinds[own].partition(":")[2] for own in house.defined.plain_kind]
        self.on_wall = np.array([thing in book.on_walls for thing in self._things])
        draws = [_draws(book, kind) for kind in house.kinds]
        # "The toilet" may be a room here and an object there, and then words for objects are used.
        self.slot_of = {"": ""}
        for slot, (usual, exact) in zip(self.slots, draws, strict=True):
            self.slot_of |= dict.fromkeys(usual + exact, slot)
        self.nouns = list(self.slot_of)
        code = {noun: at for at, noun in enumerate(self.nouns)}
        self._draws = np.array([[itemgetter(*own)(code) for own in both] for both in draws])
        self._slot = np.array([SLOTS.index(own) for own in self.slots])

        edge, act, clear, kind, side, other = house.facts
        named = self._draws[:, 0, 0] > 0
        unnamed = np.isin(act, [ACT[own] for own in _UNNAMED])
        kept = (clear > 0) & (named[kind] | unnamed) & (named[other] | (other == 0))
        kept &= (act != ACT["between"]) | ~(self.on_wall[kind] | self.on_wall[other])
        self.edge, self.act = edge[kept], act[kept]
        self.dtype = np.int16 if max(len(self.nouns), len(house.kinds)) < 2**15 else np.int32
        self._claims: NDArray[Any] = np.zeros((len(self.edge), len(COLUMNS)), self.dtype)
        self._claims[:, : SIDE + 1] = np.transpose([act, kind, ~unnamed, other, side])[kept]
        landmark = np.maximum(kind, other)[kept]
        self._weight = self._salience()[house.scan.edge_end[self.edge], landmark]
        self._bounds = cache(self._bounds_of)
        self.claim = cache(self._claim)

    def _salience(self) -> Floats:
        """By node and landmark: 1 for a room, and for an object more if it is big and rare."""
        defined, scan = self.house.defined, self.house.scan
        common = np.zeros((len(scan), len(self.slots)))
        for shift in 0, len(defined.things):
            common[defined.seen_from, defined.thing + shift] = 1
        linked, first, ways = np.unique(scan.edge_start, return_index=True, return_counts=True)
        for _ in range(STROLL if defined.things else 0):
            common[linked] = np.add.reduceat(common[scan.edge_end], first) / ways[:, None]
        usual = [self.book.salience.get(thing, 1) for thing in self._things]
        return np.where(self.is_object, self.book.odds["say"]["object"] * (1.1 - common) * usual, 1)

    def _bounds_of(self, table: str) -> tuple[Floats, Floats]:
        """The running sum of the facts' weights under these odds, and where each edge's begin."""
        odds = np.array([self.book.odds[table].get(act, 0) for act in ACTS])
        # Whole numbers, so that the sums are exact on every machine.
        weights = np.ceil(1000 * odds[self.act] * self._weight)
        rows = self._claims[weights > 0]
        rows[:, SIDE], rows[:, STOPS] = 0, table == "stop"
        weights[weights > 0] *= self.can_say(rows)
        sums = np.concatenate([[0], np.cumsum(weights)])
        return sums, sums[np.searchsorted(self.edge, np.arange(len(self.house.bits) + 1))]

    def draw(self, table: str, edges: Ints, keys: Keys) -> tuple[Ints, Floats]:
        """For each edge, a claim by the odds of `table` or a row of zeros; and the odds of all.
        An edge of -1 is passed over."""
        sums, begins = self._bounds(table)
        total = (begins[edges + 1] - begins[edges]) * (edges >= 0)
        at = np.flatnonzero(total)
        row = np.searchsorted(sums, begins[edges[at]] + uniform(keys[at]) * total[at], "right") - 1
        claims: Ints = np.zeros_like(self._claims, shape=(len(edges), len(COLUMNS)))
        claims[at] = self._claims.take(row, axis=0)
        claims[at, STOPS] = table == "stop"
        return claims, total / 1000

    def noun(self, kinds: Ints, keys: Keys, vague: Bools | bool = False) -> Ints:
        """0 where there is none. "The room" needs `vague`."""
        return self._draws[kinds, np.logical_not(vague) * 1, below(keys, NOUN_DRAWS)]

    def can_say(self, claims: Ints) -> Bools:
        act, kind, noun, other, side, nth, turn, stops, straight = claims.T
        form = act, self._slot[kind], noun > 0, other > 0, side + 1, nth, turn, stops, straight
        table = _sayable(self.book, len(self.turns))
        codes = np.ravel_multi_index(form, table.shape, mode="clip")
        for code in np.unique(codes[table.ravel()[codes] < 0]):
            table.ravel()[code] = self._can_say(*map(int, np.unravel_index(code, table.shape)))
        return table.ravel()[codes] > 0

    def _can_say(self, act: int, slot: int, noun: int, other: int, *rest: int) -> bool:
        side, nth, turn, stops, straight = rest
        names = (
            "x" * noun,
            side - 1,
            nth,
            self.turns[turn],
            bool(stops),
            bool(straight),
            "x" * other,
        )
        return self.book.phrases_for(Claim(ACTS[act], *names), SLOTS[slot]).total > 0

    def _claim(self, act: int, kind: int, noun: int, other: int, *rest: int) -> tuple[Claim, str]:
        side, nth, turn, stops, straight = rest
        own = side, nth, self.turns[turn], bool(stops), bool(straight), self.nouns[other]
        return Claim(ACTS[act], self.nouns[noun], *own), self.slots[kind]


def unique_rows(claims: Ints) -> tuple[list[list[int]], Ints]:
    """The distinct rows, and the index of each row among them."""
    codes = np.zeros(len(claims), np.intp)
    for column in claims.T:  # Each is -1 or more.
        codes = codes * (column.max(initial=0) + 2) + column
    distinct, index = np.unique(codes, return_inverse=True)
    example = np.empty(len(distinct), np.intp)
    example[index] = np.arange(len(index))
    return claims[example].tolist(), index


@lru_cache(maxsize=8)
def _sayable(book: Phrasebook, turns: int) -> NDArray[np.int8]:
    """For each form of claim: 1 if the style has a phrase, 0 if not, and -1 until that is asked."""
    return np.full(
        (len(ACTS), len(SLOTS), 2, 2, 3, len(book.ordinals) + 2, turns, 2, 2), -1, np.int8
    )


@lru_cache(maxsize=4096)
def _draws(book: Phrasebook, kind: str) -> list[list[str]]:
    """A landmark's nouns, each as often as its weight: all, and those that are not vague."""
    nouns = book.nouns_for(kind)
    exact = type(nouns)(own for own in nouns.weights.items() if not book.is_vague(own[0]))
    return [
        [own.pick((at + 0.5) / NOUN_DRAWS) if own.total else "" for at in range(NOUN_DRAWS)]
        for own in (nouns, exact)
    ]


menu_of = lru_cache(maxsize=4)(Menu)
