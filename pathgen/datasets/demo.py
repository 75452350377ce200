"""The split `demo`: paths like R2R's through the demo houses, in the paper's words."""

from collections.abc import Iterator
from dataclasses import replace

from pathgen.datasets.episode import Episode, episodes_of
from pathgen.routes.shortest import PathRules, ShortestPaths, shuffled
from pathgen.seeding import key_of
from pathgen.styles.loader import load_style
from pathgen.world import demo
from pathgen.world.data import DEMO

PATHS_PER_HOUSE = 40
LIKE_R2R = PathRules(min_edges=4, max_edges=6, min_distance=5.0, as_published=True)


def demo_episodes() -> Iterator[Episode]:
    for index, scan in enumerate(map(demo.house, demo.SCANS)):
        paths = ShortestPaths.build(scan, range(len(scan)), LIKE_R2R)
        keys = paths.keys(scan, key_of(DEMO))
        pairs = shuffled(keys)[:PATHS_PER_HOUSE]
        walks = replace(paths.walks(scan, pairs, keys[pairs]), as_published=False)
        speech = load_style("paper").speak(walks, keys[pairs], count=3, unique=False)
        yield from episodes_of(walks, speech.instructions, first_id=1 + index * PATHS_PER_HOUSE)
