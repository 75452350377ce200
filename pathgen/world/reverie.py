"""Where REVERIE's annotated objects stand, from their boxes in each viewpoint's 36 views."""

import cmath
import math
from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path
from statistics import median

import msgspec

from pathgen.cache import cached, digest_of
from pathgen.errors import PathgenError
from pathgen.files import decode
from pathgen.world.geometry import turn_between
from pathgen.world.labels import Sight, json_documents, scan_of_file
from pathgen.world.scan import Scan
from pathgen.world.things import LABEL_OF

WIDTH, HEIGHT = 640, 480
FOCAL_PIXELS = HEIGHT / 2 / math.tan(math.radians(30))
# Boxes that lie all round the camera give no bearing. 1 is full agreement.
LEAST_AGREEMENT = 0.8
# A sighting is dropped if the object's other sightings put it this far from where it points.
MAX_DEGREES_OFF = 25


class _Boxes(msgspec.Struct, gc=False):
    name: str
    visible_pos: tuple[int, ...]
    bbox2d: msgspec.Raw  # Read only for the objects that are wanted.


class _Range(msgspec.Struct, gc=False):
    heading: float
    distance: float


_Corners = list[tuple[float, float, float, float]]
_Seen = dict[str, _Boxes]  # By the object's id.
_Sectors = list[dict[str, _Range]]


def sights_of(boxes: tuple[Path, ...], ranges: tuple[Path, ...], scan: Scan) -> list[list[Sight]]:
    """For each node. `ranges` are NavGPT's lists of the same objects, with their distances."""
    code = [Path(__file__).with_name(f"{name}.py") for name in ("reverie", "things", "geometry")]
    digests = *map(digest_of, (tuple(code), boxes, ranges)), scan.checksum
    return cached(partial(_sights_of, boxes, ranges, scan), list[list[Sight]], digests)


def _sights_of(boxes: tuple[Path, ...], ranges: tuple[Path, ...], scan: Scan) -> list[list[Sight]]:
    seen, sectors = _read_boxes(boxes).get(scan.name, {}), _read_ranges(ranges).get(scan.name, {})
    sightings: dict[str, list[tuple[int, Sight]]] = defaultdict(list)
    for node, viewpoint in enumerate(scan.viewpoints):
        for key, own in seen.get(viewpoint, {}).items():
            name = own.name.replace("#", " ")
            if name in LABEL_OF and own.visible_pos:
                where = f"{boxes[0]}, object {key} at viewpoint {viewpoint}"
                bearing = _bearing(own.visible_pos, decode(own.bbox2d, _Corners, where))
                metres = (
                    0 if math.isnan(bearing) else _metres(name, bearing, sectors.get(viewpoint, []))
                )
                sightings[key].append((node, Sight(LABEL_OF[name], bearing, metres)))
    sights: list[list[Sight]] = [[] for _ in scan.viewpoints]
    places = [complex(y, x) for x, y, _ in scan.positions.tolist()]  # So that phases are bearings.
    for own_sightings in sightings.values():
        for node, sight in _agreeing(own_sightings, places):
            sights[node].append(sight)
    return [sorted(own) for own in sights]


def in_view(boxes: tuple[Path, ...], scan: Scan) -> dict[str, set[int]]:
    """The nodes from which each object is seen, by its id."""
    nodes = defaultdict(set)
    for viewpoint, seen in _read_boxes(boxes).get(scan.name, {}).items():
        for key, own in seen.items():
            if own.visible_pos and viewpoint in scan.node_of:
                nodes[key].add(scan.node_of[viewpoint])
    return dict(nodes)


def is_in_view(boxes: tuple[Path, ...], scan: str, viewpoint: str, key: str) -> bool:
    own = _read_boxes(boxes).get(scan, {}).get(viewpoint, {}).get(key)
    return bool(own and own.visible_pos)


def _bearing(views: tuple[int, ...], boxes: _Corners) -> float:
    """The mean over its boxes, by their areas, or NaN."""
    total, areas = 0j, 0.0
    for view, (x, y, width, height) in zip(views, boxes, strict=False):
        tilt = math.radians(30 * (view // 12 - 1))
        right, up = x + (width - WIDTH) / 2, (HEIGHT - height) / 2 - y
        ahead = FOCAL_PIXELS * math.cos(tilt) - up * math.sin(tilt)
        total += cmath.rect(width * height, math.radians(30 * view) + math.atan2(right, ahead))
        areas += width * height
    return math.degrees(cmath.phase(total)) if abs(total) > LEAST_AGREEMENT * areas else math.nan


def _metres(name: str, bearing: float, sectors: _Sectors) -> float:
    """NavGPT numbers things of one name, and its headings are rough. 0 if it has none."""
    sector = sectors[round(bearing / 45) % len(sectors)] if sectors else {}
    ranges = [own for key, own in sector.items() if key.split("_")[0].strip() == name]
    nearest = min(ranges, key=lambda own: abs(turn_between(own.heading, bearing)), default=None)
    return nearest.distance if nearest else 0.0


def _agreeing(sightings: list[tuple[int, Sight]], places: list[complex]) -> list[tuple[int, Sight]]:
    """Those of one object that point to where they put it together, with its distance there."""
    spots = [
        places[node] + cmath.rect(sight.metres, math.radians(sight.bearing))
        for node, sight in sightings
        if sight.metres
    ]
    if not spots:
        return [own for own in sightings if not math.isnan(own[1].bearing)]
    spot = complex(median(own.real for own in spots), median(own.imag for own in spots))
    kept = []
    for node, sight in sightings:
        metres, radians = cmath.polar(spot - places[node])
        if not abs(turn_between(sight.bearing, math.degrees(radians))) > MAX_DEGREES_OFF:
            kept.append((node, Sight(sight.name, math.degrees(radians), metres)))
    return kept


@lru_cache(maxsize=1)
def _read_boxes(files: tuple[Path, ...]) -> dict[str, dict[str, _Seen]]:
    """By scan and viewpoint. REVERIE has a file for each, and DUET one with a key for each."""
    found: dict[str, dict[str, _Seen]] = defaultdict(dict)
    for file in files:
        for name, where, viewpoints in json_documents(file, dict[str, _Seen]):
            for key, seen in viewpoints.items():
                scan, _, viewpoint = (key if "_" in key else scan_of_file(name)).rpartition("_")
                if not scan:
                    raise PathgenError(f"{where}: name it, or its keys, SCAN_VIEWPOINT.")
                found[scan][viewpoint] = seen
    return found


@lru_cache(maxsize=1)
def _read_ranges(files: tuple[Path, ...]) -> dict[str, dict[str, _Sectors]]:
    documents = (own for file in files for own in json_documents(file, dict[str, _Sectors]))
    return {scan_of_file(name): viewpoints for name, _, viewpoints in documents}
