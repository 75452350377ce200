"""Twins on a graph whose words are equal but for one leg's length, or one turn's angle."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import count

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.routes import split
from pathgen.routes.twin_drives import ANGLE, APART_DEGREES, APART_METRES, SIDE
from pathgen.routes.walks import Walks
from pathgen.styles.metric.detail import Choices, choices_of
from pathgen.styles.metric.legs import Leg, Legs
from pathgen.styles.metric.speak import plan
from pathgen.styles.metric.style import MetricStyle
from pathgen.styles.metric.twins import hashes_with, twins_of
from pathgen.styles.style import Style, Twins, as_twin_maker, tokens_of
from pathgen.world.geometry import TURN_DEGREES, Floats, track_of


def varying(style: Style, kind: str) -> Style:
    """Return the style as a TwinMaker whose twins differ in that kind of word."""
    if kind == SIDE:
        as_twin_maker(style)
        return style
    if isinstance(style, MetricStyle):
        phrases = style.table.turns if kind == ANGLE else style.table.moves
        if details := [phrase.detail for phrase in phrases if phrase.step]:
            known = {field.name: getattr(style, field.name) for field in fields(style)}
            return NumberTwins(**known, kind=kind, detail=min(details))
    raise no_numbers(style, kind)


def no_numbers(style: Style, kind: str) -> PathgenError:
    return PathgenError(
        f"Style {style.name} gives no {'degrees' if kind == ANGLE else 'metres'}, which these "
        "twins need. Give `style=precise` or `style=motion`."
    )


def differ_in_one_word(one: str, other: str) -> bool:
    a, b = tokens_of(one), tokens_of(other)
    return len(a) == len(b) and sum(map(str.__ne__, a, b)) == 1


@dataclass(eq=False)
class NumberTwins(MetricStyle):
    """The first twin has the smaller number. The style gives that number from this `detail` on."""

    kind: str
    detail: int

    def twin_candidates(self, walks: Walks) -> Iterator[tuple[int, int]]:
        events, routes = walks.events, plan(walks.events, self.table)
        sizes, least = self._sizes(walks)
        # A leg's code is replaced by one for all that is said of it besides the number.
        rests = [leg[1:] if self.kind == ANGLE else (leg.turn, leg.veer) for leg in routes.legs]
        rest = np.array([rests.index(each) for each in rests])[routes.codes]
        if self.kind == ANGLE:
            rest, may_differ = 2 * rest + (events.turn > 0), (sizes > TURN_DEGREES) & (sizes < 180)
        else:
            may_differ = events.slope == 0
        _, hashes = hashes_with(routes, walks.starts, len(routes.legs) + rest)
        legs = np.flatnonzero(may_differ)
        legs = legs[np.lexsort((sizes[legs], hashes[legs]))]
        owner = np.repeat(np.arange(len(walks)), events.legs)
        goals = track_of(walks.scan.positions[walks.goals])[owner]
        found: dict[tuple[int, int], None] = {}
        for gap in count(1):
            alike = np.flatnonzero(hashes[legs[gap:]] == hashes[legs[:-gap]])
            if not len(alike):
                break
            one, other = legs[alike], legs[alike + gap]
            apart = sizes[other] - sizes[one] >= least
            apart &= abs(goals[other] - goals[one]) >= APART_METRES
            owners = owner[one[apart]].tolist(), owner[other[apart]].tolist()
            found |= dict.fromkeys(zip(*owners, strict=True))
        return iter(found)

    def plan_twins(self, pairs: Walks, unique: bool) -> list[Twins | None]:
        walks = choices_of(pairs, self.table)
        numbered = plan(pairs.events, self.table, self.detail).tolist()
        sizes, least = self._sizes(pairs)
        size_of = split(sizes, pairs.events.legs)
        worded: dict[int, list[Choices]] = {}
        for at in range(0, len(pairs), 2):
            both = slice(at, at + 2)
            for leg in np.flatnonzero(np.diff(size_of[both], axis=0)[0] >= least).tolist():
                if choices := self._differing_at(leg, walks[both], numbered[both]):
                    worded[at // 2] = choices
                    break
        found: list[Twins | None] = [None] * (len(pairs) // 2)
        if worded:
            kept = pairs.take([2 * pair + twin for pair in worded for twin in range(2)])
            choices = [walk for both in worded.values() for walk in both]
            for pair, twins in zip(worded, twins_of(kept, choices, unique), strict=True):
                found[pair] = twins
        return found

    def _sizes(self, walks: Walks) -> tuple[Floats, float]:
        """Return each leg's degrees or metres, and the least by which those of twins differ."""
        if self.kind == ANGLE:
            return abs(walks.events.turn), APART_DEGREES
        return walks.events.metres, APART_METRES

    def _differing_at(
        self, leg: int, walks: list[Choices], numbered: list[Legs]
    ) -> list[Choices] | None:
        """Give that leg its number at each level, if one word is then all that parts the two."""
        part = "turn" if self.kind == ANGLE else "move"

        def with_number(route: Legs, source: Legs) -> Legs:
            said: Leg = route[leg]._replace(**{part: getattr(source[leg], part)})
            return (*route[:leg], said, *route[leg + 1 :])

        walks = [
            walk._replace(levels=[with_number(route, source) for route in walk.levels])
            for walk, source in zip(walks, numbered, strict=True)
        ]
        one, other = (walk.levels[0] for walk in walks)
        if with_number(one, other) != other:
            return None
        first, second = self.table.sentences(one[leg]), self.table.sentences(other[leg])
        is_one_word = len(first) == len(second) and all(map(differ_in_one_word, first, second))
        return walks if is_one_word else None
