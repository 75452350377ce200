"""The one runner: it runs a command's tasks in order, and makes what its .meta.json says."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from pathgen import parallel
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.grouping import ScanGroup, chunks_by_scan
from pathgen.datasets.provenance import Checksum, Provenance
from pathgen.datasets.write import write_with_meta
from pathgen.files import StrPath
from pathgen.world.data import Data

Item = TypeVar("Item")
Result = TypeVar("Result")
# Parameters that change no record, and so are no part of a run's options.
UNRECORDED = "data", "out", "jobs", "progress"


def options_of(
    call: Callable[..., Any], variables: Mapping[str, Any], without: Collection[str] = ()
) -> dict[str, Any]:
    """Return the arguments of `call`, out of its `locals()`, as a .meta.json records them.

    A dataset or a style is recorded by its name.
    """

    def recorded(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return getattr(value, "name", value)

    return {
        name: recorded(variables[name])
        for name in inspect.signature(call).parameters
        if name not in UNRECORDED and name not in without
    }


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
                checksum.add(group.walks.scan, group.walks)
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
