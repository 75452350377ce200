"""Objects from machine captions. One caption proves little, so two viewpoints must agree."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from pathgen.errors import PathgenError
from pathgen.world.labels import (
    SEEN_WITHIN_METRES,
    LabelSource,
    Sight,
    crossing,
    json_documents,
    labels_by_name,
    scan_of_file,
)

if TYPE_CHECKING:
    from pathgen.world.scan import Scan

Captions = dict[str, list[str]]  # By viewpoint. The k-th faces 45k degrees.
SECTORS = 8
NEAREST_METRES = 0.3
KEPT = 3

# Things that stand still and that people steer by, with other words for each after the colon.
_THINGS = """
    bed; couch: sofa; chair: armchair; table; dining table; coffee table; pool table; desk; bench;
    stool; ottoman; dresser; bookshelf: bookcase, bookshelves; shelf: shelves; cabinet; sink;
    bathtub: tub; shower; toilet; mirror; counter: countertop; island; stove: oven; microwave;
    refrigerator: fridge; washer: washing machine; dryer; fireplace; piano; tv: television; lamp;
    rug; painting; plant; vase; statue: sculpture; clock; column: pillar; railing; window; pool;
    treadmill; christmas tree; fountain
"""
_NAME_OF = labels_by_name(_THINGS)
_WORDS = "|".join(sorted(_NAME_OF, key=len, reverse=True))
_COLOURS = "white black brown gray red blue green yellow orange purple pink beige"
_LOOKS = f"{_COLOURS} wooden glass leather marble stone metal".split()
# A "black and white rug" is no white rug.
_THING = re.compile(
    rf"\b(?:(?<!and )({'|'.join(_LOOKS)}) )?({_WORDS})(?:e?s)?\b(?! (?:paper|curtain|room|lamp))"
)


def read_captions(files: list[Path]) -> dict[str, Captions]:
    """Return each scan's captions."""
    by_scan: dict[str, Captions] = {}
    for file in files:
        for name, where, captions in json_documents(file, Captions):
            for viewpoint, views in captions.items():
                if len(views) != SECTORS:
                    raise PathgenError(f"{where}: give viewpoint {viewpoint} {SECTORS} captions.")
            if by_scan.setdefault(scan := scan_of_file(name), captions) != captions:
                raise PathgenError(
                    f"{where} is a second set of captions of scan {scan}. Remove one."
                )
    return by_scan


def _agreed(scan: Scan, captions: Captions) -> list[list[Sight]]:
    """Return the few best attested things that each viewpoint sees.

    A thing is attested when two linked viewpoints of one room name it, and their lines of sight
    cross near both.
    """
    named: list[dict[str, Counter[float]]] = [defaultdict(Counter) for _ in scan.viewpoints]
    for viewpoint, things in zip(scan.viewpoints, named, strict=True):
        for sector, caption in enumerate(captions.get(viewpoint, ())):
            for look, word in _THING.findall(caption.lower().replace("grey", "gray")):
                for name in {_NAME_OF[word], f"{look} {_NAME_OF[word]}".lstrip()}:
                    things[name][sector * 360 / SECTORS] += 1
    votes: list[dict[tuple[str, float], list[float]]] = [defaultdict(list) for _ in named]
    offsets = scan.positions[scan.edge_end] - scan.positions[scan.edge_start]
    edges = scan.edge_start, scan.edge_end, scan.edge_slope, offsets
    for here, there, slope, (dx, dy, _) in zip(*(column.tolist() for column in edges), strict=True):
        if slope or (scan.rooms and scan.rooms[here] != scan.rooms[there]):
            continue
        for name in named[here].keys() & named[there].keys():
            for (ours, times), (theirs, their_times) in product(
                named[here][name].items(), named[there][name].items()
            ):
                metres = crossing(dx, dy, math.radians(ours), math.radians(theirs))
                if min(metres) >= NEAREST_METRES and max(metres) <= SEEN_WITHIN_METRES:
                    votes[here][name, ours] += [metres[0]] * (times * their_times)
    return list(map(_best, votes))


def _best(votes: dict[tuple[str, float], list[float]]) -> list[Sight]:
    sights: dict[str, Sight] = {}
    for name, bearing in sorted(votes, key=lambda view: (-len(votes[view]), view)):
        metres = votes[name, bearing]
        if name in _NAME_OF:
            sights.setdefault(name, Sight(name, bearing, sum(metres) / len(metres)))
    kept = list(sights.values())[:KEPT]
    for sight in kept.copy():
        looks = [look for look in _LOOKS if (f"{look} {sight.name}", sight.bearing) in votes]
        if len(looks) == 1:  # Of two, either may belong to another thing.
            kept.append(sight._replace(name=f"{looks[0]} {sight.name}"))
    return kept


SOURCE = LabelSource(endings=(".json", ".tar", ".tgz"), evidence=read_captions, locate=_agreed)
