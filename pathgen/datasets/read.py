"""What a source names: one of R2R's splits, the demo, a file, or episodes in memory."""

import math
import os
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import asdict
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.datasets.cameras import open_camera
from pathgen.datasets.dataset import Dataset, Episodes
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.episode_file import EpisodeFile
from pathgen.datasets.languages import in_language
from pathgen.datasets.log_file import LogFile, log_format
from pathgen.datasets.provenance import Provenance, read_meta, without_their_meta
from pathgen.datasets.records import read_records, unreadable
from pathgen.datasets.shapes.lerobot import is_lerobot
from pathgen.datasets.shapes.vln_ce import walks_beside
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_stream
from pathgen.world.data import DEMO, SPLITS, Data, DataLike, as_data
from pathgen.world.geometry import ActionSize

ANNOTATIONS = "annotations.json"  # In the folder of a StreamVLN dataset.
Source = Dataset | StrPath | Episodes
Sources = Source | Iterable[Source]


def read(
    source: Source,
    data: DataLike = None,
    *,
    fill_paths: bool = False,
    text: str | None = None,
    language: str | None = None,
    frame: str | None = None,
    topic: str | None = None,
    segment: float | None = None,
    scale: float | None = None,
    turn: float | None = None,
    stride: float | None = None,
    camera: StrPath | None = None,
) -> Dataset:
    """Open a split, a file of episodes or a pose log.

    Other calls open their `source` in this way, so call it yourself to give any other argument.

    Args:
        source: A split's name ("train", "val_seen", "val_unseen", "test" or "demo"), a file's path,
            a Dataset, a list of episodes or one episode. A file holds R2R's records or one record
            an instruction, as an array, JSON Lines (.jsonl) or an object keyed by id; or VLN-CE's
            episodes or StreamVLN's. It may be gzipped (.gz). A pose log is TUM's, KITTI's, EuRoC's,
            a table or a ROS recording. The folder of a LeRobot dataset, a Trajectory and an array
            of positions are sources too.
        data: Where the graphs and R2R are: a `Data` or a folder. The default is PATHGEN_DATA, then
            the cache. Episodes that came from a Dataset default to that Dataset's.
        fill_paths: Replace each jump between unlinked viewpoints by the shortest way, as for a file
            that lists only starts and goals.
        text: The key that holds a file's words, where that is not the usual one.
        language: Keep only the instructions in this language, such as "en" or "en-IN". A warning
            counts the others.
        frame: That of a pose log or of records' `positions`, as for `Trajectory`. The default is
            the format's own.
        topic: That of a ROS recording's poses, if it has several.
        segment: Cut a pose log into episodes of about this many metres. By default a winding log
            of over 100 m is cut every 25 m, both times its scale.
        scale: That of the file's trajectories, as for `Trajectory`.
        turn: The degrees of one turn in a file of actions. The default is what its .meta.json
            says, or else 15.
        stride: The metres of one move there. The default is likewise, or else 0.25.
        camera: Where the frames of a route are: a ROS recording's topic, RECORDING:TOPIC, or a
            folder of pictures that are named or listed by time. A pose log is then cut into the
            stretches that can be filmed, and `meta["cut"]` counts the others. The folder of a
            StreamVLN dataset has its own frames.

    Returns:
        A Dataset, which reads the file anew on each pass.

    Examples:
        >>> episodes = list(pathgen.read("demo"))
        >>> len(episodes), episodes[0].scan
        (320, 'demo-0')
    """
    options = {"text": text, "frame": frame, "topic": topic, "segment": segment, "scale": scale}
    given = [name for name, value in options.items() if value is not None]

    def refuse(*names: str, why: str) -> None:
        for name in given:
            if name in names:
                raise PathgenError(f"`{name}=` {why}. Drop it.")

    if isinstance(source, str) and source in (DEMO, *SPLITS):
        refuse("frame", "topic", "segment", "scale", why=f"is for trajectories, and not {source}")
        dataset = _open_split(str(source), as_data(data), text)
    elif isinstance(source, str | os.PathLike):
        if not Path(source).exists():
            raise PathgenError(
                f"{source} is neither a file nor a split. "
                f"Give an episode file, a pose log, or one of {', '.join([*SPLITS, DEMO])}."
            )
        if known := log_format(Path(source)):
            if language is not None:
                raise PathgenError(f"{source} is a pose log, and has no words. Drop `language=`.")
            refuse("text", why=f"names a key of records, and {source} is a pose log")
            size = ActionSize.of(turn, stride)
            frames = None if camera is None else open_camera(os.fspath(camera), Path(source))
            occupancy = as_data(data).map_of("") if frames else None
            log = LogFile(
                Path(source), known, frame, topic, segment, scale, frames, size, occupancy
            )
            dataset = Dataset(log, data, str(source))
            if frames:
                dataset.meta = {"camera": frames.name, "cut": log.cut, **asdict(size)}
            return dataset
        if Path(source, ANNOTATIONS).is_file():
            has_frames = any(Path(source).glob("*/*/rgb"))
            source, camera = Path(source, ANNOTATIONS), camera or (source if has_frames else None)
        elif Path(source).is_dir() and not is_lerobot(source):
            inner = next(filter(is_lerobot, sorted(Path(source).glob("*/"))), None)
            if inner:
                raise PathgenError(f"{source} holds LeRobot datasets. Give one, such as {inner}.")
            raise unreadable(source, "is a folder that holds no dataset")
        refuse("topic", "segment", why=f"is for a pose log, and {source} holds episodes")
        dataset = _open_file(source, as_data(data), text, frame, scale)
    elif given:
        raise PathgenError(f"`{given[0]}=` is for reading a file. Give it with the file's path.")
    elif isinstance(source, Dataset):
        dataset = source if data is None else source.with_data(data)
    else:
        dataset = Dataset(source, data)
    sizes = {name: size for name, size in [("turn", turn), ("stride", stride)] if size is not None}
    if sizes:  # What is made from it remembers them.
        _refuse_other_size(dataset, sizes)
        meta = dataset.meta | sizes
        dataset = dataset.reread(actions=Provenance.from_meta(meta, dataset.name).actions)
        dataset.meta = meta
    if camera is not None:
        dataset = copy(dataset)
        dataset.meta = dataset.meta | {"camera": _camera_name(camera, dataset)}
    if language is not None:
        dataset = in_language(dataset, language)
    if fill_paths:
        return dataset.mapped(partial(_filled, dataset), dataset.name, dataset.meta)
    return dataset


def _refuse_other_size(dataset: Dataset, sizes: dict[str, float]) -> None:
    """Actions that pathgen chose are known to have their size, and another would falsify them."""
    export = dataset.meta.get("export")
    is_ours = isinstance(export, dict) and export.get("to") == "streamvln"
    if is_ours and any(dataset.meta.get(key, size) != size for key, size in sizes.items()):
        raise PathgenError(
            f"The actions of {dataset.name} are {dataset.provenance.actions}. Drop `turn=` and "
            "`stride=`, and keep folders of different sizes apart, or start again from the "
            "recording."
        )


def _camera_name(camera: StrPath, dataset: Dataset) -> str:
    """A topic is that of the recording which the episodes were described from."""
    if Path(camera, ANNOTATIONS).is_file():
        return os.path.abspath(camera)
    options = dataset.meta.get("options")
    source = options.get("source") if isinstance(options, dict) else None
    recording = Path(source) if isinstance(source, str) and os.path.exists(source) else None
    return open_camera(os.fspath(camera), recording).name


def read_all(sources: Sources, data: Data | None = None, **reading: Any) -> list[Dataset]:
    """One source or several. `data` is for names and paths, since the others have theirs."""
    if isinstance(sources, str | os.PathLike | Dataset | np.ndarray) or not isinstance(
        sources, Iterable
    ):
        sources = [sources]
    datasets = []
    given = without_their_meta(sources)
    for are_episodes, run in groupby(given, lambda source: isinstance(source, Episode)):
        for source in [list(run)] if are_episodes else run:
            named = isinstance(source, str | os.PathLike)
            datasets.append(read(source, data if named else None, **reading))
    return datasets


def _open_split(split: str, data: Data, text: str | None) -> Dataset:
    if split == DEMO:
        if text not in (None, "instructions"):
            raise PathgenError(f"{DEMO} has no key `{text}`. Drop `text=`.")
        from pathgen.datasets.demo import demo_episodes  # It imports the styles.

        return Dataset((), data).derived(demo_episodes, DEMO, {})
    dataset = Dataset(EpisodeFile(data.require_split(split), data, text), data, split)
    dataset.split = split
    return dataset


def _open_file(
    path: StrPath, data: Data, text: str | None, frame: str | None, scale: float | None
) -> Dataset:
    meta = read_meta(path)
    made = Provenance.from_meta(meta, str(path))
    file = EpisodeFile(
        path,
        data,
        text,
        frame,
        scale,
        doubts_text="style" not in meta,  # Where pathgen wrote the words, their key is known.
        walks_file=walks_beside(path) or (Path(made.walks) if made.walks else None),
        prefers_walks=bool(made.walks),
        reads_headings=made.walks_have_headings or not made.walks,
        actions=made.actions,
        piped=list(read_records(path)) if is_stream(path) else None,
    )
    dataset = Dataset(file, data, str(path))
    dataset.meta = meta
    return dataset


def _filled(source: Dataset, episodes: Iterator[Episode]) -> Iterator[Episode]:
    """Replace each jump in a path by the shortest way."""
    for episode in episodes:
        if episode.path == NO_PATH or episode.positions is not None:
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
        if path != nodes:
            viewpoints = [scan.viewpoints[node] for node in path]
            episode = episode.changed(path=viewpoints, distance=round(scan.length_of(path), 2))
            episode.raw = episode.raw and episode.raw._replace(is_filled=True)
        yield episode
