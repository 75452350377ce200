"""The demo houses' furniture."""

import math
from collections import defaultdict

from pathgen.seeding import SeededRandom, key_of
from pathgen.world.labels import Sight
from pathgen.world.scan import Scan

# A room has a piece for each of its viewpoints, from the front of its list.
FURNITURE = {
    "bedroom": ["bed", "dresser", "nightstand", "armchair", "mirror"],
    "bathroom": ["sink", "bathtub", "shower"],
    "toilet": ["toilet", "sink"],
    "laundry room": ["washer", "dryer"],
    "kitchen": ["refrigerator", "island", "stove", "sink", "stool", "stool"],
    "dining room": ["dining table", "chair", "chair", "cabinet"],
    "living room": ["couch", "fireplace", "piano", "coffee table", "armchair", "armchair"],
    "family room": ["couch", "tv", "pool table", "ottoman"],
    "lounge": ["couch", "armchair", "armchair", "plant"],
    "office": ["desk", "bookshelf", "chair"],
    "library": ["bookshelf", "table", "bookshelf"],
    "gym": ["treadmill", "bench"],
    "entryway": ["bench", "mirror"],
    "hallway": ["painting", "plant", "statue"],
    "balcony": ["lounge chair", "lounge chair", "plant"],
}
SEEN_WITHIN_METRES = 3.0
# From a viewpoint toward a corner of its cell, where no link passes close by.
CORNERS = (0.9, 0.5), (-0.9, -0.5), (0.5, -0.9), (-0.5, 0.9)


def furniture(scan: Scan) -> list[list[Sight]]:
    """What each node sees of its own room's pieces."""
    assert scan.rooms and scan.regions
    rng, rooms = SeededRandom(key_of(scan.name)), defaultdict(list)
    for node, region in enumerate(scan.regions):
        rooms[region].append(node)
    sights: list[list[Sight]] = [[] for _ in scan.viewpoints]
    for nodes in rooms.values():
        names = FURNITURE.get(scan.rooms[nodes[0]], [])
        for name, beside in zip(names, rng.shuffled(nodes), strict=False):
            spot = scan.positions[beside, :2] + rng.pick(CORNERS)
            for node, (dx, dy) in zip(nodes, spot - scan.positions[nodes, :2], strict=True):
                if (metres := math.hypot(dx, dy)) <= SEEN_WITHIN_METRES:
                    sights[node].append(Sight(name, math.degrees(math.atan2(dx, dy)), metres))
    return sights
