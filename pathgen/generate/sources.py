"""What a SOURCE names: one of R2R's splits, the demo's episodes or a file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pathgen import chance
from pathgen.episode import Episode
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.formats.dataset import Dataset
from pathgen.formats.fill import Filled
from pathgen.formats.meta import read_meta
from pathgen.formats.r2r import EpisodeFile
from pathgen.formats.styles import load_style
from pathgen.generate.pool import PathRules, Pool, shuffled
from pathgen.generate.wording import Wording, episodes_of
from pathgen.world import demo
from pathgen.world.data import DEMO, SPLITS, Data

Sources = StrPath | Dataset | Iterable[StrPath | Dataset]
DEMO_PATHS_PER_HOUSE = 40
LIKE_R2R = PathRules(min_edges=4, max_edges=6, min_distance=5.0)


def read(source: StrPath, data: Data | None = None, *, fill_paths: bool = False) -> Dataset:
    """The episodes of a split (train, val_seen, val_unseen, test, demo) or of a file.

    `fill_paths` replaces each jump between unlinked viewpoints by the shortest way.
    """
    dataset = _read(source, data or Data())
    if not fill_paths:
        return dataset
    filled = Dataset(Filled(dataset), dataset.data, dataset.name)
    filled.meta = dataset.meta
    return filled


def _read(source: StrPath, data: Data) -> Dataset:
    if source == DEMO:
        return Dataset(_DemoEpisodes(), data, DEMO)
    if source in SPLITS:
        dataset = Dataset(EpisodeFile(data.require_split(str(source))), data, str(source))
        dataset.split = str(source)
        return dataset
    if not Path(source).exists():
        raise PathgenError(
            f"{source} is neither a file nor a split. "
            f"Give an episode file, or one of {', '.join([*SPLITS, DEMO])}."
        )
    dataset = Dataset(EpisodeFile(source), data, str(source))
    dataset.meta = read_meta(source)
    return dataset


def read_all(sources: Sources, data: Data) -> list[Dataset]:
    several = [sources] if isinstance(sources, str | os.PathLike | Dataset) else sources
    return [it if isinstance(it, Dataset) else read(it, data) for it in several]


class _DemoEpisodes:
    def __iter__(self) -> Iterator[Episode]:
        for index, scan in enumerate(map(demo.house, demo.SCANS)):
            pool = Pool.build(scan, range(len(scan)), LIKE_R2R)
            keys = pool.keys(scan, chance.key_of(DEMO))
            pairs = shuffled(keys)[:DEMO_PATHS_PER_HOUSE]
            walks = pool.walks(scan, pairs, keys[pairs])
            texts, _ = Wording(load_style("paper")).word(walks, keys[pairs])
            yield from episodes_of(walks, texts, first_id=1 + index * DEMO_PATHS_PER_HOUSE)
