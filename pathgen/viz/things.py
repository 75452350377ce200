"""Where a house's objects stand, and which objects and rooms a sentence names."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pathgen.styles.loader import load_style
from pathgen.styles.style import Style
from pathgen.world.geometry import Ints
from pathgen.world.scan import Scan
from pathgen.world.things import LABEL_OF, OBJECT

SAME_THING_METRES = 0.5
GUESSED_METRES = 1.0  # For a sight that has only a bearing.


class Thing(NamedTuple):
    """One that is not `measured` is known only to lie that way from a viewpoint."""

    name: str
    floor: int
    x: float
    y: float
    measured: bool


class Things:
    """`all` of a scan's objects. The sights of one from several viewpoints are merged."""

    def __init__(self, scan: Scan, floors: Ints) -> None:
        self.all: list[Thing] = []
        self._seen_from: list[set[int]] = [set() for _ in scan.viewpoints]
        alike: dict[tuple[str, int], list[int]] = defaultdict(list)
        sights = [(node, sight) for node, own in enumerate(scan.sights or ()) for sight in own]
        # The measured come first, so that a guess never stands for one of them.
        for node, (name, bearing, metres) in sorted(sights, key=lambda own: not own[1].metres):
            (x, y, _), far = scan.positions[node].tolist(), metres or GUESSED_METRES
            x, y = (
                x + far * math.sin(math.radians(bearing)),
                y + far * math.cos(math.radians(bearing)),
            )
            known = alike[name, floor := int(floors[node])]
            same = [at for at in known if math.dist(self.all[at][2:4], (x, y)) < SAME_THING_METRES]
            if not same:
                known.append(len(self.all))
                self.all.append(Thing(name, floor, round(x, 2), round(y, 2), metres > 0))
            self._seen_from[node].add(same[0] if same else known[-1])
        self.kinds = frozenset({*(OBJECT + name for name, _ in alike), *(scan.rooms or ())} - {""})

    def seen(self, kind: frozenset[str], nodes: Iterable[int]) -> set[int]:
        """The places in `all` of the things of these labels that are seen from these nodes."""
        near = (at for node in nodes for at in self._seen_from[node])
        return {at for at in near if OBJECT + self.all[at].name in kind}


def named_in(text: str, style: Style, kinds: frozenset[str]) -> list[frozenset[str]]:
    """For each noun of the text, which of `kinds` it may mean. An object's starts with OBJECT."""
    pattern, meanings = _nouns(style, kinds)
    return [found for noun in pattern.findall(text.lower()) if (found := meanings[noun] & kinds)]


@lru_cache(maxsize=128)
def _nouns(style: Style, kinds: frozenset[str]) -> tuple[re.Pattern, dict[str, frozenset[str]]]:
    """The labels, REVERIE's names for them, and people's, in the style's language too."""
    pairs = [(kind.removeprefix(OBJECT), kind) for kind in kinds]
    pairs += [(name, OBJECT + label) for name, label in LABEL_OF.items()]
    pairs += [*load_style("natural").landmark_nouns(), *style.landmark_nouns()]
    meanings: dict[str, frozenset[str]] = defaultdict(frozenset)
    for noun, kind in pairs:
        meanings[noun] |= {kind}
    # The longest first, so that a "kitchen island" is no kitchen.
    longest = sorted(meanings, key=len, reverse=True)
    return re.compile(rf"\b({'|'.join(map(re.escape, longest))})(?:e?s)?\b"), meanings
