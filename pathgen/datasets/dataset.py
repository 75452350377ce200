"""Episodes that are streamed in chunks, with the data that holds their scans."""

import mmap
import pickle
import re
import sys
import tempfile
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakSet

import msgspec
import numpy as np

from pathgen.datasets.episode import Episode, Origin, episode_along, problem_with
from pathgen.datasets.episode_file import EpisodeFile
from pathgen.datasets.provenance import Merge, Provenance, graph_checksum
from pathgen.errors import PathgenError, naming
from pathgen.routes.trajectory import Trajectory
from pathgen.routes.walks import without_repeats
from pathgen.world.data import Data, DataLike, as_data
from pathgen.world.geometry import ActionSize, Floats
from pathgen.world.scan import Scan

T = TypeVar("T")
Episodes = Episode | Trajectory | np.ndarray | Iterable[Episode | Trajectory | np.ndarray]
# What changes a stream of episodes, or leaves some of them out.
Step = Callable[[Iterator[Episode]], Iterator[Episode]]
CHUNK, CHUNK_POSES = 2048, 50_000
NEEDS_GRAPH = (
    "this needs a `path` on a navigation graph. Trajectories work with describe, verify, audit, "
    "repair, stats, ablate, plot and view, and export to facts and chat."
)


class Dataset:
    """Episodes, with the `data` that holds their scans. Iterate over it as often as you like.

    Those that pathgen returns are read or made anew on each pass, in flat memory; `list(dataset)`
    keeps them.

    It has a length and an index too, as PyTorch's DataLoader needs. The first use of either makes
    one pass, and answers from then on from a copy in a temporary file. A pickle holds that copy.

    Args:
        episodes: Any iterable of episodes, or one episode. A Trajectory will do for an episode.
        data: Where their graphs are: a `Data` or a folder. The default is that of the Dataset that
            the episodes came from, then PATHGEN_DATA, then the cache.
        name: What messages call it.

    Attributes:
        meta: What `write` puts into the .meta.json. A generated dataset has `meta["summary"]` after
            a whole pass.
        split: Which of R2R's splits this is, if any.
        file: The file that it is read from unchanged, if any.

    Examples:
        >>> short = [episode for episode in pathgen.read("demo") if len(episode.path) == 5]
        >>> pathgen.Dataset(short, name="short paths")
        <Dataset short paths>
    """

    def __init__(self, episodes: Episodes, data: DataLike = None, name: str = "episodes") -> None:
        self.name = name
        self.meta: dict[str, Any] = {}
        self.split: str | None = None
        self.reader = episodes if isinstance(episodes, EpisodeFile) else None
        self.file = self.reader.on_disk if self.reader else None
        self._steps: tuple[Step, ...] = ()
        self._was_given_data = data is not None
        self.in_memory = False
        self._checked: WeakSet[Scan] = WeakSet()
        self._index: Sequence[Episode] | None = None
        if isinstance(episodes, Dataset):
            self.meta, data = episodes.provenance.to_meta(), data or episodes.data
        elif isinstance(episodes, Iterator | Collection) or not isinstance(episodes, Iterable):
            episodes = _listed(episodes)
            for episode in episodes:
                if problem := problem_with(episode):
                    raise self.error(episode, problem)
            self.meta, self.in_memory = _provenance_of(episodes).to_meta(), bool(episodes)
            origins = (episode.origin for episode in episodes if episode.origin)
            data = data or next((origin.data for origin in origins if origin.data), None)
            if not self.meta.get("for_val_seen"):
                episodes = list(map(with_split, episodes))
        self._make = cast(Iterable[Episode], episodes).__iter__
        self.data: Data = as_data(data)

    def __iter__(self) -> Iterator[Episode]:
        return self._pass(had_index=self._index is not None)

    def __len__(self) -> int:
        return len(self._indexed())

    def __getitem__(self, index: Any) -> Any:
        _teach_torch_to_batch()
        return self._indexed()[index]

    def __bool__(self) -> bool:
        return True  # Or `if dataset` would make a pass.

    def __copy__(self) -> "Dataset":
        other = object.__new__(type(self))
        vars(other).update(vars(self), _index=None, _checked=WeakSet())
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        """What makes the episodes may be any function, so a pickle holds what it made."""
        index = self._indexed()
        kept = {key: vars(self)[key] for key in ("meta", "split", "file", "_was_given_data")}
        kept |= {"reader": None if self._steps else self.reader}
        kept |= {"_make": index.__iter__, "_index": index}
        return Dataset, ((), self.data, self.name), kept

    def _indexed(self) -> Sequence[Episode]:
        if self._index is None:
            self._index = (list if self.in_memory else Index)(self._pass(had_index=True))
        return self._index

    def _pass(self, had_index: bool) -> Iterator[Episode]:
        """Yield the episodes, each with its origin."""
        if not had_index and self._index is not None:
            yield from self._index  # `list` has just asked for the length, which made this pass.
            return
        provenance, origins = self.provenance, cache(Origin)
        # An ablation's episodes are copies, which come with their originals' origins.
        alters = self.meta.get("command") in ("ablate", "negatives")
        # Episodes that the caller made are left alone, if there is nothing to tell them.
        has_origin = self._was_given_data or self.meta or not self.in_memory
        for chunk in self.map_chunks(list):
            for episode in chunk:
                if alters or (has_origin and not episode.origin):
                    made = provenance.of_episode(episode)
                    if alters:
                        made = msgspec.structs.replace(made, altered=provenance.altered)
                    episode.origin = origins(made, data=self.data_of(episode))
                yield episode

    def __repr__(self) -> str:
        return f"<Dataset {self.name}>"

    @property
    def provenance(self) -> Provenance:
        """The part of `meta` that passes on to what is made from this dataset."""
        return Provenance.from_meta(self.meta, self.name)

    @property
    def action_size(self) -> ActionSize | None:
        """That with which its file is read, if the file holds actions and no positions."""
        if self.reader and self.reader.holds_actions():
            return self.reader.actions
        return None

    def reread(self, **options: Any) -> "Dataset":
        """A copy whose file, if it has one, is read with these options of `EpisodeFile`."""
        dataset = copy(self)
        if self.reader:
            dataset.reader = replace(self.reader, **options)
            dataset._make = dataset.reader.__iter__
        return dataset

    def words_only(self) -> "Dataset":
        """The same texts, for work that needs no route."""
        return self.reread(words_only=True) if self.reader else self

    def with_data(self, data: DataLike) -> "Dataset":
        """The same episodes, among other graphs or labels."""
        data = as_data(data)
        dataset = self.reread(data=data)
        dataset.data, dataset._was_given_data = data, True
        return dataset

    def mapped(self, step: Step, name: str, meta: dict[str, Any]) -> "Dataset":
        """These episodes as `step` changes them. A file's can still be written in its shape."""
        dataset = self.derived(self._make if self.reader else self.__iter__, name, meta)
        dataset.reader = self.reader
        dataset._steps = (*self._steps, step) if self.reader else (step,)
        return dataset

    def derived(
        self, make: Callable[[], Iterator[Episode]], name: str, meta: dict[str, Any]
    ) -> "Dataset":
        """A dataset in the same houses, whose episodes `make` gives anew on each pass."""
        dataset = Dataset((), self.data, name)
        dataset._make, dataset.meta, dataset._was_given_data = make, meta, self._was_given_data
        return dataset

    @property
    def stem(self) -> str:
        """The part of its name that names the files made from it."""
        return re.sub(r"[^\w-]", "_", Path(self.name).name.split(".")[0].removeprefix("R2R_"))

    def map_chunks(self, function: Callable[[list[Episode]], T]) -> Iterator[T]:
        """`function` of each chunk. A generated dataset calls it where the chunk is made."""
        episodes = self._make()
        for step in self._steps:
            episodes = step(episodes)
        return map(function, in_chunks(episodes))

    def error(self, episode: Episode, problem: object) -> PathgenError:
        return PathgenError(f"{self.name}, path_id {episode.path_id}: {problem}")

    def data_of(self, episode: Episode) -> Data:
        """The episodes of a list may come from datasets that know different houses."""
        if self._was_given_data or not episode.origin:
            return self.data
        return episode.origin.data or self.data

    def scan_of(self, episode: Episode, data: Data | None = None) -> Scan:
        self.require_paths([episode])
        try:
            scan = (data or self.data_of(episode)).scan(episode.scan)
        except PathgenError as error:
            raise self.error(episode, error) from None
        if scan not in self._checked:
            if self.meta and self.provenance.differs(graph_checksum(scan)):
                raise self.error(
                    episode,
                    f"the graph of scan {scan.name} has changed since this was made, so its words "
                    "and distances may be wrong. Give the old graph with `scans=` or `data=`, or "
                    "word the paths anew with `pathgen describe`.",
                )
            self._checked.add(scan)
        return scan

    def nodes_of(self, episode: Episode, scan: Scan) -> list[int]:
        """The path, with no turns in place."""
        try:
            return without_repeats(list(map(scan.node_of.__getitem__, episode.path)))
        except KeyError as unknown:
            raise self.error(
                episode,
                f"scan {scan.name} has no included viewpoint {unknown.args[0]}. "
                "Correct the path, or give the graphs that it was made on with `scans=`.",
            ) from None

    def require_paths(self, episodes: Iterable[Episode], why: str = NEEDS_GRAPH) -> None:
        for episode in episodes:
            if episode.positions is not None:
                raise self.error(episode, f"it is a trajectory, and {why}")

    def scans(self) -> Iterator[Scan]:
        """Yield the scans of its paths, and those in which its trajectories lie, after a pass."""
        for episode in {episode.scan: episode for episode in self}.values():
            if episode.positions is None:
                yield self.scan_of(episode)
            elif (data := self.data_of(episode)).has(episode.scan):
                yield data.scan(episode.scan)

    def positions_in(self, building: str) -> Iterator[Floats]:
        """Yield those of each trajectory that names this building as its `scan`, or names none."""
        for episode in self:
            if episode.positions and episode.scan in ("", building):
                yield np.array(episode.positions)

    def no_path(self, episode: Episode) -> PathgenError:
        """The error for an episode that never leaves its start."""
        if self.split == "test":
            why = "R2R's test split hides its paths. Use a split that has them, such as val_unseen."
        else:
            why = "Give it a path of two viewpoints or more, or remove it."
        return self.error(episode, f"it has no path, only the start {episode.path[0]}. {why}")


class Index(Sequence[Episode]):
    """One pass, kept in a temporary file. Memory holds 8 bytes an episode.

    The file is mapped, so that forked workers share it and need no lock.
    """

    def __init__(self, episodes: Iterable[Episode]) -> None:
        numbers: dict[Origin | None, int] = {}
        self._ends = array("Q", [0])
        with tempfile.TemporaryFile() as file:
            for episode in episodes:
                origin = numbers.setdefault(episode.origin, len(numbers))
                size = file.write(pickle.dumps((origin, *msgspec.structs.astuple(episode))))
                self._ends.append(self._ends[-1] + size)
            file.write(b".")  # An empty file cannot be mapped.
            file.flush()
            self._bytes: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._origins = list(numbers)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, which: Any) -> Any:
        try:
            at = range(len(self))[which]
        except (IndexError, TypeError) as error:
            raise type(error)(f"{which!r} is no index among {len(self):,} episodes.") from None
        if isinstance(at, range):
            return [self[index] for index in at]
        origin, *values = pickle.loads(self._bytes[self._ends[at] : self._ends[at + 1]])
        episode = Episode(**dict(zip(Episode.__struct_fields__, values, strict=True)))
        episode.origin = self._origins[origin]
        return episode

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bytes": self._bytes[:]}


def _teach_torch_to_batch() -> None:
    """A DataLoader refuses types that it does not know. A batch of episodes is a plain list."""
    if collate := sys.modules.get("torch.utils.data._utils.collate"):
        collate.default_collate_fn_map.setdefault(Episode, lambda batch, **_: list(batch))


def in_chunks(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    chunk: list[Episode] = []
    poses = 0
    for episode in episodes:
        chunk.append(episode)
        poses += len(episode.positions or ())
        if len(chunk) == CHUNK or poses >= CHUNK_POSES:
            yield chunk
            chunk, poses = [], 0
    if chunk:
        yield chunk


def _listed(episodes: Any) -> Collection[Episode]:
    """Trajectories and arrays of positions become episodes, numbered from 1."""
    is_one = isinstance(episodes, str | dict) or getattr(episodes, "ndim", 3) < 3
    listed = [episodes] if is_one or not isinstance(episodes, Iterable) else list(episodes)
    for at, episode in enumerate(listed):
        if isinstance(episode, Trajectory | np.ndarray):
            with naming(f"Trajectory {at + 1}"):
                route = episode if isinstance(episode, Trajectory) else Trajectory(episode)
                listed[at] = episode_along(route, at + 1)
        elif not isinstance(episode, Episode):
            raise PathgenError(
                f"{repr(episode)[:60]} is no Episode. Give episodes or trajectories, or open a "
                "split or a file with pathgen.read."
            )
    return listed


def with_split(episode: Episode) -> Episode:
    """A mix's .meta.json cannot say which paths were sampled for val_seen, so records do."""
    if episode.origin and episode.origin.provenance.for_val_seen:
        return episode.changed(extra=episode.extra | {"split": "val_seen"})
    return episode


def _provenance_of(episodes: Collection[Episode]) -> Provenance:
    unknown = Provenance()
    each = [episode.origin.provenance if episode.origin else unknown for episode in episodes]
    sources = list(dict.fromkeys(each))
    merge = Merge(sources)
    for episode, provenance in zip(episodes, each, strict=True):
        merge.add(episode.path_id, provenance)
    return merge.result(sources)


def find(source: Dataset, id: int | str | None) -> tuple[Episode, int]:
    """The episode of a path_id or an instr_id, or the first one, and which instruction is meant."""
    example = None
    for episode in source:
        if id is None or str(id) == str(episode.path_id):
            return episode, 0
        if str(id) in (instr_ids := episode.instr_ids()):
            return episode, instr_ids.index(str(id))
        example = episode.path_id if example is None else example
    if example is None:
        raise PathgenError(f"{source.name} has no episodes. Give a source that has some.")
    raise PathgenError(
        f"{source.name} has no path_id or instr_id {id}. Give one that it has, such as {example}."
    )
