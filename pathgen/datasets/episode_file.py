"""The episodes of a file, whatever its shape."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from pathgen.datasets.episode import Episode
from pathgen.datasets.records import Placed, known_as, read_records
from pathgen.datasets.shapes import singles
from pathgen.datasets.shapes.actions import Actions
from pathgen.datasets.shapes.keyed import Keyed
from pathgen.datasets.shapes.r2r import episode_at, has_positions
from pathgen.datasets.shapes.reverie import ReverieTest
from pathgen.datasets.shapes.shape import Entry, Shape, Unmatched
from pathgen.datasets.shapes.vln_ce import VlnCe, walks_beside
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, is_stream
from pathgen.world.data import Data
from pathgen.world.matching import MAX_METRES_OFF

# The first that fits is taken.
SHAPES = VlnCe, Keyed, Actions, ReverieTest, Shape
SHOWN = 5
# A mesh and a graph differ here and there, so a sound file may have a few paths off the graph.
MOST_UNMATCHED_SHARE = 0.02


@dataclass(frozen=True)
class EpisodeFile:
    """Read anew on each pass.

    Attributes:
        text: The key that holds the words, if the user chose one.
        words_only: Whether a record may lack its scan, path and heading.
        doubts_text: Whether a record is refused if its words may be under another key.
        subsets: Each has a byte for each instruction left by those before it: 1 if it stays.
        held: The objects of a pipe, which can be read only once.
        frame: That of the records' `positions`, if the user named one.
        scale: That of the records' trajectories, if the user gave one.
        walks_file: The ground truth of VLN-CE's episodes, which those with no graph here follow.
        prefers_walks: Whether all of them follow it.
    """

    path: StrPath
    data: Data
    text: str | None = None
    words_only: bool = False
    doubts_text: bool = True
    subsets: tuple[bytes, ...] = ()
    held: list[Placed] | None = None
    frame: str | None = None
    scale: float | None = None
    walks_file: Path | None = None
    prefers_walks: bool = False

    @classmethod
    def at(cls, path: StrPath, data: Data, text: str | None) -> "EpisodeFile":
        held = list(read_records(path)) if is_stream(path) else None
        return cls(path, data, text, held=held, walks_file=walks_beside(path))

    @property
    def on_disk(self) -> Path | None:
        """The file, if it holds just these records."""
        return None if self.subsets or self.held is not None else Path(self.path)

    def subset(self, stays: bytes) -> "EpisodeFile":
        return replace(self, subsets=(*self.subsets, stays))

    def open(self) -> tuple[Shape, Iterator[Entry]]:
        objects = read_records(self.path) if self.held is None else iter(self.held)
        first = next(objects, None)
        place, record = first or ("", {})
        kind = next(kind for kind in SHAPES if kind.fits(place, record, self.text))
        shape = kind(self.path, (place, record), self.data, self.text)
        if isinstance(shape, VlnCe):
            shape.walks_file, shape.prefers_walks = self.walks_file, self.prefers_walks
        if self.frame and not (isinstance(shape, Keyed) or has_positions(record)):
            raise PathgenError(f"{self.path} has no `positions`, and its own frame. Drop `frame=`.")
        entries = shape.entries(chain([first] if first else [], objects))
        for stays in self.subsets:
            entries = thinned(shape, entries, stays)
        return shape, entries

    def __iter__(self) -> Iterator[Episode]:
        waiting: list[Episode] = []
        for episode, single in self._one_a_record():
            if waiting and not (single and singles.belong_together(episode, waiting[0])):
                yield singles.gathered(waiting)
                waiting = []
            if single:
                waiting.append(episode)
            else:
                yield episode
        if waiting:
            yield singles.gathered(waiting)

    def _one_a_record(self) -> Iterator[tuple[Episode, bool]]:
        """Each record's episode, and whether it is a record of one instruction."""
        shape, entries = self.open()
        count, unmatched = 0, []
        first_by_text: dict[bool, Entry] = {}
        for entry in entries:
            count += 1
            try:
                record = shape.as_r2r(entry)
            except Unmatched as known:
                record = known.record
                if not self.words_only:
                    self._require_graph(entry, record["scan"])
                    unmatched.append(known)
                    continue
            if self.scale is not None and has_positions(record):
                record = record | {"scale": self.scale}
            episode = episode_at(self.path, entry.place, record, self.words_only, self.frame)
            if self.doubts_text and not self.text:
                self._check_text(shape, entry, first_by_text)
            yield episode, singles.is_single(record)
        if unmatched:
            self._report(unmatched, count)

    def _check_text(self, shape: Shape, entry: Entry, first_by_text: dict[bool, Entry]) -> None:
        """`first_by_text` keeps the first record that has words, and the first that has none."""
        read, unread = shape.text_key(entry.record), shape.unread_keys(entry.record)
        first_by_text.setdefault(bool(read), entry)
        if len(first_by_text) > 1:
            lacking, having = first_by_text[False], first_by_text[True]
            others = shape.unread_keys(lacking.record)
            raise PathgenError(
                f"{self._place(lacking)} has no `{shape.text_key(having.record)}`, as "
                f"{having.place} has. "
                + (
                    f"Rename its `{others[0]}`."
                    if others
                    else "Add that key, or remove the record."
                )
            )
        if unread:
            keys = "` and in `".join(filter(None, [read, *unread]))
            raise PathgenError(
                f"{self._place(entry)} has text in `{keys}`. Say which key holds the instructions, "
                f"as in `text={unread[0]}`."
            )

    def _place(self, entry: Entry) -> str:
        return f"{self.path}, {entry.place}{known_as(entry.record)}"

    def _require_graph(self, entry: Entry, scan: str) -> None:
        try:
            self.data.scan(scan)
        except PathgenError as error:
            raise PathgenError(f"{self.path}, {entry.place}: {error}") from None

    def _report(self, unmatched: list[Unmatched], count: int) -> None:
        shown = ", ".join(own.record["instr_id"] for own in unmatched[:SHOWN])
        problem = (
            f"{len(unmatched):,} of the {count:,} episodes of {self.path} have a reference path "
            f"that no walk along the graph follows within {MAX_METRES_OFF:g} m: episode_id "
            f"{shown}{' and more' * (len(unmatched) > SHOWN)}."
        )
        if len(unmatched) > MOST_UNMATCHED_SHARE * count:
            if 2 * sum(own.has_z_up for own in unmatched) > len(unmatched):
                raise PathgenError(
                    f"{problem} They fit with z up, but VLN-CE's files are in Habitat's frame, "
                    "with y up. Write each position (x, y, z) as (x, z, -y)."
                )
            raise PathgenError(
                f"{problem} Remove them, or give `scans=` the graphs that they were made on."
            )
        warn(f"{problem} They are left out. `ablate` and `audit` with `keep=` still write them.")


def thinned(shape: Shape, entries: Iterator[Entry], stays: bytes) -> Iterator[Entry]:
    """Without the instructions whose byte is 0, and without records that lose all of theirs."""
    done = 0
    for entry in entries:
        count = len(shape.texts(entry.record))
        own, done = stays[done : done + count], done + count
        if all(own):
            yield entry
        elif any(own):
            yield entry._replace(record=shape.with_only(entry.record, own))
