"""Colours and materials that a table gives. One is believed if two views of a thing agree on it."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pathgen.world.labels import SEEN_WITHIN_METRES, Sight, crossing
from pathgen.world.scan import Scan

SAME_PLACE_METRES, SAME_FLOOR_METRES = 1.0, 1.0


class View(NamedTuple):
    node: int
    sight: Sight
    look: str


def agreed_looks(scan: Scan, views: Sequence[View]) -> Iterator[tuple[int, Sight]]:
    """Yield "white couch" for each view of a couch that all other views of it call white too."""
    by_name = defaultdict(list)
    for view in views:
        by_name[view.sight.name].append(view)
    for view in views:
        others = (own for own in by_name[view.sight.name] if _of_one_thing(scan, view, own))
        if {own.look for own in others} == {view.look}:
            yield view.node, view.sight._replace(name=f"{view.look} {view.sight.name}")


def _of_one_thing(scan: Scan, one: View, other: View) -> bool:
    dx, dy, dz = (scan.positions[other.node] - scan.positions[one.node]).tolist()
    if one.node == other.node or abs(dz) > SAME_FLOOR_METRES:
        return False
    ours, theirs = (math.radians(own.sight.bearing) for own in (one, other))
    if one.sight.metres and other.sight.metres:
        apart = cmath.rect(one.sight.metres, ours) - cmath.rect(other.sight.metres, theirs)
        return abs(apart - complex(dy, dx)) <= SAME_PLACE_METRES
    return all(0 < metres <= SEEN_WITHIN_METRES for metres in crossing(dx, dy, ours, theirs))
