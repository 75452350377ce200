"""Episodes that are streamed in chunks, with the data that holds their scans."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakSet

import msgspec
import numpy as np

from pathgen.datasets.episode import Episode, Origin, episode_along, problem_with
from pathgen.datasets.episode_file import EpisodeFile
from pathgen.datasets.index import Index, teach_torch_to_batch
from pathgen.datasets.provenance import Merge, Provenance, graph_checksum
from pathgen.errors import PathgenError, naming
from pathgen.routes.trajectory import Trajectory
from pathgen.routes.walks import without_repeats
from pathgen.world.data import Data, DataLike, as_data
from pathgen.world.scan import Scan

T = TypeVar("T")
Episodes = Episode | Trajectory | np.ndarray | Iterable[Episode | Trajectory | np.ndarray]
CHUNK, CHUNK_POSES = 2048, 50_000


@dataclass
class Repeatable:
    """Episodes that are made anew on each pass. For `words_only`, see the Dataset's."""

    make: Callable[[], Iterator[Episode]]
    words_only: Callable[[], Iterator[Episode]] | None = None

    def __iter__(self) -> Iterator[Episode]:
        return self.make()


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
        # The file whose records hold these episodes, text for text, though the words may differ.
        self.stored = episodes if isinstance(episodes, EpisodeFile) else None
        self.file = self.stored.on_disk if self.stored else None
        self._has_own_data = data is not None
        self._checks_graphs = True
        self._checked: WeakSet[Scan] = WeakSet()
        self._index: Sequence[Episode] | None = None
        if isinstance(episodes, Dataset):
            self.meta, data = episodes.provenance.to_meta(), data or episodes.data
        elif isinstance(episodes, Iterator | Collection) or not isinstance(episodes, Iterable):
            episodes = _listed(episodes)
            for episode in episodes:
                if problem := problem_with(episode):
                    raise self.error(episode, problem)
            self.meta = _provenance_of(episodes).to_meta()
            origins = (episode.origin for episode in episodes if episode.origin)
            data = data or next((origin.data for origin in origins if origin.data), None)
        self._episodes = cast(Iterable[Episode], episodes)
        self.data: Data = as_data(data)

    def __iter__(self) -> Iterator[Episode]:
        return self._pass(had_index=self._index is not None)

    def __len__(self) -> int:
        return len(self._indexed())

    def __getitem__(self, index: Any) -> Any:
        teach_torch_to_batch()
        return self._indexed()[index]

    def __bool__(self) -> bool:
        return True  # Or `if dataset` would make a pass.

    def __copy__(self) -> "Dataset":
        other = object.__new__(type(self))
        vars(other).update(vars(self), _index=None)
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        """What makes the episodes may be any function, so a pickle holds what it made."""
        index = self._indexed()
        kept = {
            key: vars(self)[key] for key in ("meta", "split", "stored", "file", "_has_own_data")
        }
        return Dataset, ((), self.data, self.name), kept | {"_episodes": index, "_index": index}

    def _indexed(self) -> Sequence[Episode]:
        if self._index is None:
            in_memory = isinstance(self._episodes, Collection) and self._episodes
            self._index = (list if in_memory else Index)(self._pass(had_index=True))
        return self._index

    def _pass(self, had_index: bool) -> Iterator[Episode]:
        if not had_index and self._index is not None:
            yield from self._index  # `list` has just asked for the length, which made this pass.
            return
        provenance, origins = self.provenance, cache(Origin)
        alters = self.meta.get("command") in ("ablate", "negatives")
        # Episodes that the caller made are left alone, if there is nothing to tell them.
        knows = self._has_own_data or self.meta or not isinstance(self._episodes, Collection)
        for chunk in self.map_chunks(list):
            for episode in chunk:
                # An ablation's episodes are copies, which come with their originals' origins.
                if (knows and not episode.origin) or alters:
                    own = provenance.of_episode(episode)
                    if alters:
                        own = msgspec.structs.replace(own, altered=provenance.altered)
                    episode.origin = origins(own, data=self.data_of(episode))
                yield episode

    def __repr__(self) -> str:
        return f"<Dataset {self.name}>"

    @property
    def provenance(self) -> Provenance:
        """The part of `meta` that passes on to what is made from this dataset."""
        return Provenance.from_meta(self.meta, self.name)

    @property
    def is_as_stored(self) -> bool:
        """Whether its episodes are those of `stored`, with nothing changed."""
        return isinstance(self._episodes, EpisodeFile)

    def with_data(self, data: DataLike) -> "Dataset":
        """The same episodes, among other graphs or labels."""
        dataset = copy(self)
        dataset.data, dataset._has_own_data = as_data(data), True
        if isinstance(self._episodes, EpisodeFile):
            dataset.stored = dataset._episodes = replace(self._episodes, data=dataset.data)
        return dataset

    def on_any_graph(self) -> "Dataset":
        """The same episodes, for work that does not mind if their graphs have changed."""
        dataset = copy(self)
        dataset._checks_graphs = False
        return dataset

    def words_only(self) -> "Dataset":
        """The same texts, for work that needs no more. Where a record lacks them, the heading is
        NaN, the scan is "" and the path is NO_PATH."""
        dataset = copy(self)
        if isinstance(self._episodes, EpisodeFile):
            dataset._episodes = replace(self._episodes, words_only=True)
        elif isinstance(self._episodes, Repeatable) and self._episodes.words_only:
            dataset._episodes = Repeatable(self._episodes.words_only)
        else:
            return self
        return dataset

    def along_recorded_walks(self) -> "Dataset":
        """The same episodes as trajectories, if they are VLN-CE's and its ground truth is there."""
        stored = self._episodes
        if not (isinstance(stored, EpisodeFile) and stored.walks_file):
            return self
        dataset = copy(self)
        dataset.stored = dataset._episodes = replace(stored, prefers_walks=True)
        return dataset

    def on_graphs(self) -> "Dataset":
        """The same episodes, with VLN-CE's on their reference paths and not along its walks."""
        stored = self._episodes
        if not (isinstance(stored, EpisodeFile) and stored.walks_file):
            return self
        dataset = copy(self)
        dataset.stored = dataset._episodes = replace(stored, walks_file=None, prefers_walks=False)
        return dataset

    def paths_only(self) -> "Dataset":
        """The same paths, for work that reads no words, so that any key may hold those."""
        if not isinstance(self._episodes, EpisodeFile):
            return self
        dataset = copy(self)
        dataset._episodes = replace(self._episodes, doubts_text=False)
        return dataset

    def text_for_text(
        self, change: Callable[["Dataset"], Iterator[Episode]], name: str, meta: dict[str, Any]
    ) -> "Dataset":
        """`change` of this dataset. It keeps each text's place, so the file's shape still fits."""
        dataset = self.derived(partial(change, self), name, meta)
        dataset._episodes = Repeatable(partial(change, self), partial(change, self.words_only()))
        dataset.stored = self.stored
        return dataset

    def derived(
        self, make: Callable[[], Iterator[Episode]], name: str, meta: dict[str, Any]
    ) -> "Dataset":
        """A dataset in the same houses, whose episodes `make` gives anew on each pass."""
        dataset = Dataset(Repeatable(make), self.data, name)
        dataset.meta, dataset._has_own_data = meta, self._has_own_data
        return dataset

    @property
    def stem(self) -> str:
        """The part of its name that names the files made from it."""
        return re.sub(r"[^\w-]", "_", Path(self.name).name.split(".")[0].removeprefix("R2R_"))

    def map_chunks(self, function: Callable[[list[Episode]], T]) -> Iterator[T]:
        """`function` of each chunk. A generated dataset calls it where the chunk is made."""
        return map(function, in_chunks(self._episodes))

    def error(self, episode: Episode, problem: object) -> PathgenError:
        return PathgenError(f"{self.name}, path_id {episode.path_id}: {problem}")

    def data_of(self, episode: Episode) -> Data:
        """The episodes of a list may come from datasets that know different houses."""
        if self._has_own_data or not episode.origin:
            return self.data
        return episode.origin.data or self.data

    def scan_of(self, episode: Episode, data: Data | None = None) -> Scan:
        if episode.positions is not None:
            raise self.needs_graph(episode)
        try:
            scan = (data or self.data_of(episode)).scan(episode.scan)
        except PathgenError as error:
            raise self.error(episode, error) from None
        if self._checks_graphs and scan not in self._checked:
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

    def needs_graph(self, episode: Episode) -> PathgenError:
        return self.error(
            episode,
            "it is a trajectory, and this needs a `path` on a navigation graph. Trajectories work "
            "with describe, verify, audit, repair, stats, ablate, plot and view, and export to "
            "facts and chat.",
        )

    def no_path(self, episode: Episode) -> PathgenError:
        """The error for an episode that never leaves its start."""
        if self.split == "test":
            why = "R2R's test split hides its paths. Use a split that has them, such as val_unseen."
        else:
            why = "Give it a path of two viewpoints or more, or remove it."
        return self.error(episode, f"it has no path, only the start {episode.path[0]}. {why}")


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


def _provenance_of(episodes: Collection[Episode]) -> Provenance:
    unknown = Provenance()
    each = [episode.origin.provenance if episode.origin else unknown for episode in episodes]
    sources = list(dict.fromkeys(each))
    merge = Merge(sources)
    for episode, own in zip(episodes, each, strict=True):
        merge.add(episode.path_id, own)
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
