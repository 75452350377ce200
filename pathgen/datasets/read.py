"""What a source names: one of R2R's splits, the demo, a file, or episodes in memory."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from pathgen.datasets.dataset import Dataset, Repeatable
from pathgen.datasets.demo import demo_episodes
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.episode_file import EpisodeFile
from pathgen.datasets.provenance import read_meta, without_their_meta
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.world.data import DEMO, SPLITS, Data, DataLike, as_data

Source = Dataset | StrPath | Episode | Iterable[Episode]
Sources = Source | Iterable[Source]


def read(
    source: Source, data: DataLike = None, *, fill_paths: bool = False, text: str | None = None
) -> Dataset:
    """Open a split or a file of episodes.

    Other calls open their `source` in this way, so call it yourself to give any other argument.

    Args:
        source: A split's name ("train", "val_seen", "val_unseen", "test" or "demo"), a file's path,
            a Dataset, a list of episodes or one episode. A file holds R2R's records or one record
            an instruction, as an array, JSON Lines (.jsonl) or an object keyed by id; or VLN-CE's
            episodes. It may be gzipped (.gz).
        data: Where the graphs and R2R are: a `Data` or a folder. The default is PATHGEN_DATA, then
            the cache. Episodes that came from a Dataset default to that Dataset's.
        fill_paths: Replace each jump between unlinked viewpoints by the shortest way, as for a file
            that lists only starts and goals.
        text: The key that holds a file's words, where that is not the usual one.

    Returns:
        A Dataset, which reads the file anew on each pass.

    Examples:
        >>> episodes = list(pathgen.read("demo"))
        >>> len(episodes), episodes[0].scan
        (320, 'demo-0')
    """
    if isinstance(source, str | os.PathLike):
        dataset = _open(source, as_data(data), text)
    elif text is not None:
        raise PathgenError("`text` names a key of a file's records. Give it with the file's path.")
    elif isinstance(source, Dataset):
        dataset = source if data is None else source.with_data(data)
    else:
        dataset = Dataset(source, data)
    if fill_paths:
        return dataset.text_for_text(_filled, dataset.name, dataset.meta)
    return dataset


def read_all(sources: Sources, data: Data | None = None) -> list[Dataset]:
    """One source or several. `data` is for names and paths, since the others know their own."""
    if isinstance(sources, str | os.PathLike | Dataset) or not isinstance(sources, Iterable):
        sources = [sources]
    datasets = []
    given = without_their_meta(sources)
    for are_episodes, run in groupby(given, lambda source: isinstance(source, Episode)):
        for source in [list(run)] if are_episodes else run:
            named = isinstance(source, str | os.PathLike)
            datasets.append(read(source, data if named else None))
    return datasets


def _open(source: StrPath, data: Data, text: str | None) -> Dataset:
    if source == DEMO:
        if text not in (None, "instructions"):
            raise PathgenError(f"{DEMO} has no key `{text}`. Drop --text.")
        return Dataset(Repeatable(demo_episodes), data, DEMO)
    if source in SPLITS:
        file = EpisodeFile.at(data.require_split(str(source)), data, text)
        dataset = Dataset(file, data, str(source))
        dataset.split = str(source)
        return dataset
    if not Path(source).exists():
        raise PathgenError(
            f"{source} is neither a file nor a split. "
            f"Give an episode file, or one of {', '.join([*SPLITS, DEMO])}."
        )
    file, meta = EpisodeFile.at(source, data, text), read_meta(source)
    # Where pathgen wrote the words, it is known which key holds them.
    dataset = Dataset(replace(file, doubts_text="style" not in meta), data, str(source))
    dataset.meta = meta
    return dataset


def _filled(source: Dataset) -> Iterator[Episode]:
    for episode in source:
        if episode.path == NO_PATH:
            yield episode
            continue
        scan = source.scan_of(episode)
        nodes = source.nodes_of(episode, scan)
        path = nodes[:1]
        for here, there in pairwise(nodes):
            if there in scan.exits[here]:
                path.append(there)
            elif math.isinf(scan.distances_from(there)[here]):
                start, end = scan.viewpoints[here], scan.viewpoints[there]
                raise source.error(
                    episode, f"no way leads from {start} to {end}. Correct the path."
                )
            else:
                path += scan.way(here, there)[1:]
        if path == nodes:
            yield episode
        else:
            viewpoints = [scan.viewpoints[node] for node in path]
            yield episode.changed(path=viewpoints, distance=round(scan.length_of(path), 2))
