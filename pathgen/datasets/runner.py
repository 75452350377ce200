"""The one runner: it runs a command's tasks in order, and makes what its .meta.json says."""

import inspect
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pathgen import parallel
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import ScanGroup, chunks_by_scan
from pathgen.datasets.provenance import Checksum, Provenance
from pathgen.datasets.write import write_with_meta
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.styles.style import NO_WORDS_FIT, UNFIT
from pathgen.text.words import R2R_DENSITY
from pathgen.world.data import Data
from pathgen.world.geometry import Floats

Item = TypeVar("Item")
Result = TypeVar("Result")
# Parameters that change no record, and so are no part of a run's options.
UNRECORDED = "data", "out", "jobs", "progress"
UNSAID_SHOWN = 8
LABEL_REMEDIES = {
    "rooms": "Run `pathgen data download`, or give `rooms=`.",
    "objects": "Run `pathgen data download`, or check the scans' names in `objects=`.",
}


def options_of(
    call: Callable[..., Any],
    variables: Mapping[str, Any],
    without: Collection[str] = (),
    if_given: Collection[str] = (),
) -> dict[str, Any]:
    """Return the arguments of `call`, out of its `locals()`, as a .meta.json records them.

    A dataset or a style is recorded by its name. Those of `if_given` are left out while false.
    """
    options = {}
    for name in inspect.signature(call).parameters:
        if name in UNRECORDED or name in without or (name in if_given and not variables[name]):
            continue
        value = variables[name]
        is_path = isinstance(value, os.PathLike)
        options[name] = os.fspath(value) if is_path else getattr(value, "name", value)
    return options


@dataclass
class Tally:
    """What a task worded, and what it dropped and why. Workers send theirs back to be added up."""

    counts: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    dropped_ids: list[int | str] = field(default_factory=list)
    densities: Floats = field(default_factory=lambda: np.zeros(2))
    scans: set[str] = field(default_factory=set)
    example: str | None = None
    # The scans that a natural style worded without such labels, as ("rooms", scan).
    unlabelled: set[tuple[str, str]] = field(default_factory=set)
    unsaid: set[str] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.dropped.update(other.dropped)
        self.dropped_ids += other.dropped_ids
        self.densities += other.densities
        self.unlabelled |= other.unlabelled
        self.unsaid |= other.unsaid
        self.scans |= other.scans
        self.example = self.example or other.example

    def report(self) -> dict[str, Any]:
        """Warn of labels that were missing or unsaid, and return the keys for a .meta.json."""
        if self.dropped[UNFIT] and not self.counts["paths"]:
            raise PathgenError(NO_WORDS_FIT)
        meta: dict[str, Any] = {"dropped": dict(sorted(self.dropped.items()))}
        if self.dropped_ids:
            meta["dropped_ids"] = self.dropped_ids
        for labels, remedy in LABEL_REMEDIES.items():
            if scans := sorted(scan for lacking, scan in self.unlabelled if lacking == labels):
                meta[f"scans_without_{labels}"] = scans
                warn(
                    f"{len(scans):,} of {len(self.scans):,} scans, such as {scans[0]}, have no "
                    f"labels of {labels}, so their instructions name no {labels}. {remedy}"
                )
        if unsaid := sorted(self.unsaid):
            meta["unsaid_labels"] = unsaid
            more = len(unsaid) - UNSAID_SHOWN
            warn(
                f"These labels cannot be said, so no instruction names them: "
                f"{', '.join(unsaid[:UNSAID_SHOWN])}"
                + (f", and {more:,} more in the .meta.json" if more > 0 else "")
                + ". Rename them, or give a room its nouns in the template's [rooms]."
            )
        density = self.densities / max(self.counts["instructions"], 1)
        meta["summary"] = {
            **dict.fromkeys(("paths", "instructions", "turns", "stairs"), 0),
            **self.counts,
            "scans": len(self.scans),
            "density": dict(zip(R2R_DENSITY, density.round(6).tolist(), strict=True)),
            "example": self.example,
        }
        return meta


Chunk = tuple[list[Episode], Tally]
Tasks = Callable[[], Iterable[parallel.Task[Chunk]]]


class Run:
    """One run of a command.

    Attributes:
        meta: What goes into the .meta.json. `finish` completes it in place, so a Dataset may hold
            it from the start.
        provenance: What the output inherits, or says of its words.
        checksum: That of the graphs and paths that were read.
        scans: The names of other scans that the output speaks of, for Matterport's terms. Those
            of the checksum need not be added.
    """

    def __init__(
        self,
        command: str,
        options: Mapping[str, Any],
        data: Data,
        provenance: Provenance | None = None,
        jobs: int = 1,
    ) -> None:
        parallel.check_jobs(jobs)
        self.data, self.jobs = data, jobs
        self.provenance = provenance or Provenance()
        self.checksum: Checksum | None = None
        self.scans: set[str] = set()
        self.meta = {"command": command, "options": dict(options), **self.provenance.to_meta()}

    def read(self, source: Dataset, trajectories: bool = False) -> Iterator[list[ScanGroup]]:
        """Yield each chunk of `source`, grouped by scan. Each pass takes the checksum anew."""
        self.checksum = checksum = Checksum(self.data)
        for groups in chunks_by_scan(source, trajectories):
            for group in groups:
                checksum.add(group.routes.layout, group.routes)
            yield groups

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `function` of each item, in order, whatever the number of workers."""
        return parallel.map(function, items, self.jobs)

    def finish(self, **found: Any) -> dict[str, Any]:
        """Add the checksum, the terms and whatever else was `found` to `meta`, and return that."""
        provenance = self.checksum.onto(self.provenance) if self.checksum else self.provenance
        self.meta.update(provenance.with_terms(self.data, self.scans).to_meta(), **found)
        return self.meta

    def write(self, out: StrPath | None, chunks: Iterable[bytes]) -> None:
        """Write encoded records, then the .meta.json. With no `out`, only consume the chunks."""
        write_with_meta(out, chunks, self.finish)

    def generate(self, name: str, tasks: Tasks) -> Dataset:
        """Return the episodes that `tasks` make anew on each pass. A whole pass finishes `meta`."""
        return _Generated(self, name, tasks)


class _Generated(Dataset):
    def __init__(self, run: Run, name: str, tasks: Tasks) -> None:
        super().__init__((), run.data, name)
        self.meta, self._run, self._tasks = run.meta, run, tasks

    def map_chunks(self, function: Callable[[list[Episode]], Result]) -> Iterator[Result]:
        """`function` runs in the worker that made the chunk, so only its result is sent back."""
        total, options = Tally(), self._run.meta["options"]
        if options.get("env") == "val_seen" and not options.get("as_published"):
            function = partial(_on_marked, function)
        tasks = (partial(_run_and_apply, task, function) for task in self._tasks())
        for result, tally in parallel.run(tasks, self._run.jobs):
            total.add(tally)
            yield result
        self._run.scans |= total.scans
        self._run.finish(**total.report())


def _on_marked(function: Callable[[list[Episode]], Result], episodes: list[Episode]) -> Result:
    """Nothing else in its record would tell a sample of val_seen from one of train."""
    for episode in episodes:
        episode.extra = episode.extra | {"split": "val_seen"}
    return function(episodes)


def _run_and_apply(
    task: parallel.Task[Chunk], function: Callable[[list[Episode]], Result]
) -> Iterator[tuple[Result, Tally]]:
    for episodes, tally in task():
        yield function(episodes), tally
