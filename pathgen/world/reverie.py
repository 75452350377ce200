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
from pathgen.world.labels import Sight, json_documents, labels_by_name, scan_of_file
from pathgen.world.scan import Scan

# Only big things that stand still are kept. After a label's colon come REVERIE's other names.
_THINGS = """
    bed; couch: sofa; chair: dining chair, office chair, desk chair, swivel chair, wooden chair;
    armchair: sofa chair, easy chair, recliner; lounge chair; stool: bar stool; bench; pew: pews;
    ottoman; table: office table; round table; dining table; coffee table; pool table;
    end table: side table, sidetable; nightstand: bedside table; massage table: massage bed;
    desk: computer desk; dresser: chest of drawers; wardrobe; display case;
    cabinet: kitchen cabinet, cabinets, cupboard; shelf: shelves; bookshelf: bookcase;
    counter: countertop, kitchen counter, bathroom counter;
    island: kitchen island, kitchen center island; vanity; shower; toilet; bathtub: tub;
    sink: washbasin, wash basin, basin, bathroom sink; mirror; stove; oven; refrigerator: fridge;
    washer: washing machine; dryer: clothes dryer; fireplace; piano; tv: television;
    lamp: floor lamp; rug; painting: picture, art, wall art; plant: potted plant, plants; vase;
    statue: sculpture, bust; clock; column: pillar; railing: stair rail, banister; window;
    treadmill; water cooler; fire extinguisher
"""
LABEL_OF = labels_by_name(_THINGS)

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
    """Return what each node sees. `ranges` are NavGPT's lists of the objects' distances."""
    code = Path(__file__), Path(__file__).with_name("geometry.py")
    digests = *map(digest_of, (code, boxes, ranges)), scan.checksum
    return cached(partial(_sights_of, boxes, ranges, scan), list[list[Sight]], digests)


def _sights_of(boxes: tuple[Path, ...], ranges: tuple[Path, ...], scan: Scan) -> list[list[Sight]]:
    seen, sectors = _read_boxes(boxes).get(scan.name, {}), _read_ranges(ranges).get(scan.name, {})
    sightings: dict[str, list[tuple[int, Sight]]] = defaultdict(list)
    for node, viewpoint in enumerate(scan.viewpoints):
        for key, thing in seen.get(viewpoint, {}).items():
            name = thing.name.replace("#", " ")
            if name in LABEL_OF and thing.visible_pos:
                where = f"{boxes[0]}, object {key} at viewpoint {viewpoint}"
                bearing = _bearing(thing.visible_pos, decode(thing.bbox2d, _Corners, where))
                metres = _metres(name, bearing, sectors.get(viewpoint, []))
                sightings[key].append((node, Sight(LABEL_OF[name], bearing, metres)))
    sights: list[list[Sight]] = [[] for _ in scan.viewpoints]
    places = [complex(y, x) for x, y, _ in scan.positions.tolist()]  # So that phases are bearings.
    for of_one_object in sightings.values():
        for node, sight in _agreeing(of_one_object, places):
            sights[node].append(sight)
    return list(map(sorted, sights))


def in_view(boxes: tuple[Path, ...], scan: Scan) -> dict[str, set[int]]:
    """Return the nodes from which each object is seen, by its id."""
    nodes = defaultdict(set)
    for viewpoint, seen in _read_boxes(boxes).get(scan.name, {}).items():
        for key, thing in seen.items():
            if thing.visible_pos and viewpoint in scan.node_of:
                nodes[key].add(scan.node_of[viewpoint])
    return dict(nodes)


def is_in_view(boxes: tuple[Path, ...], scan: str, viewpoint: str, key: str) -> bool:
    thing = _read_boxes(boxes).get(scan, {}).get(viewpoint, {}).get(key)
    return bool(thing and thing.visible_pos)


def _bearing(views: tuple[int, ...], boxes: _Corners) -> float:
    """Return the mean bearing of the boxes, weighted by area, or NaN if they disagree."""
    total, areas = 0j, 0.0
    for view, (x, y, width, height) in zip(views, boxes, strict=False):
        tilt = math.radians(30 * (view // 12 - 1))
        right, up = x + (width - WIDTH) / 2, (HEIGHT - height) / 2 - y
        ahead = FOCAL_PIXELS * math.cos(tilt) - up * math.sin(tilt)
        total += cmath.rect(width * height, math.radians(30 * view) + math.atan2(right, ahead))
        areas += width * height
    return math.degrees(cmath.phase(total)) if abs(total) > LEAST_AGREEMENT * areas else math.nan


def _metres(name: str, bearing: float, sectors: _Sectors) -> float:
    """Return NavGPT's distance to the thing of that name nearest the bearing, or 0 for none."""
    if not sectors or math.isnan(bearing):
        return 0.0
    sector = sectors[round(bearing / 45) % len(sectors)]
    # It numbers things of one name, as in sofa_1.
    ranges = [found for key, found in sector.items() if key.split("_")[0].strip() == name]
    nearest = min(ranges, key=lambda found: abs(turn_between(found.heading, bearing)), default=None)
    return nearest.distance if nearest else 0.0


def _agreeing(sightings: list[tuple[int, Sight]], places: list[complex]) -> list[tuple[int, Sight]]:
    """Keep the sightings of one object that point to its median spot, and correct them to it."""
    spots = [
        places[node] + cmath.rect(sight.metres, math.radians(sight.bearing))
        for node, sight in sightings
        if sight.metres
    ]
    if not spots:
        return [(node, sight) for node, sight in sightings if not math.isnan(sight.bearing)]
    middle = complex(median(spot.real for spot in spots), median(spot.imag for spot in spots))
    kept = []
    for node, sight in sightings:
        metres, radians = cmath.polar(middle - places[node])
        # One with no bearing is kept too, since the others have now placed it.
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
    return {
        scan_of_file(name): viewpoints
        for file in files
        for name, _, viewpoints in json_documents(file, dict[str, _Sectors])
    }
