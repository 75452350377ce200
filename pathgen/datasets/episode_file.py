"""The episodes of a file, whatever its shape."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from pathgen.datasets.episode import Episode
from pathgen.datasets.records import Placed, read_records
from pathgen.datasets.shapes import r2r
from pathgen.datasets.shapes.actions import Actions
from pathgen.datasets.shapes.keyed import Keyed
from pathgen.datasets.shapes.lerobot import LeRobot, is_lerobot
from pathgen.datasets.shapes.shape import Entry, Raw, Shape
from pathgen.datasets.shapes.vln_ce import VlnCe
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_json_lines
from pathgen.world.data import Data
from pathgen.world.geometry import ActionSize

# Of files, the first that fits is taken. A folder is LeRobot's.
SHAPES = VlnCe, Keyed, Actions, Shape


@dataclass(frozen=True)
class EpisodeFile:
    """A file and how to read it. Each pass reads it anew, and gives episodes with their `raw`.

    Attributes:
        text, frame, scale: As for `read`.
        actions: The size of its actions, if it holds such.
        words_only: Whether a record may lack its route. Its heading is then NaN, its scan "" and
            its path NO_PATH.
        doubts_text: Whether a record is refused if its words may be under another key.
        walks_file: The ground truth of VLN-CE's episodes, which they follow if a graph is lacking.
        prefers_walks: Whether they follow it in any case.
        reads_headings: Whether its actions give them headings.
        piped: The objects of a pipe, which can be read only once.
    """

    path: StrPath
    data: Data
    text: str | None = None
    frame: str | None = None
    scale: float | None = None
    actions: ActionSize = field(default_factory=ActionSize)
    words_only: bool = False
    doubts_text: bool = True
    walks_file: Path | None = None
    prefers_walks: bool = False
    reads_headings: bool = True
    piped: list[Placed] | None = None

    @property
    def on_disk(self) -> Path | None:
        return Path(self.path) if self.piped is None else None

    def open(self) -> tuple[Shape, Iterator[Entry]]:
        if is_lerobot(self.path):
            folder = LeRobot(self)
            return folder, folder.entries(iter(()))
        objects = read_records(self.path) if self.piped is None else iter(self.piped)
        first = next(objects, None)
        place, record = first or ("", {})
        kind = next(kind for kind in SHAPES if kind.fits(place, record, self.text))
        shape = kind(self, (place, record))
        return shape, shape.entries(chain([first] if first else [], objects))

    def shape(self) -> Shape:
        return self.open()[0]

    def holds_actions(self) -> bool:
        return isinstance(self.shape(), Actions)

    def is_plain_r2r(self) -> bool:
        """Whether writing its episodes in R2R's format keeps its shape."""
        shape, entries = self.open()
        if type(shape) is not Shape or self.text or is_json_lines(self.path):
            return False
        return all(r2r.is_plain(entry.record) for entry in entries)

    def __iter__(self) -> Iterator[Episode]:
        shape, entries = self.open()
        # Records of one instruction each, which wait for the others of their path.
        waiting: list[Episode] = []
        waiting_entries: list[Entry] = []
        frame = None if shape.converts_frame else self.frame
        for number, (entry, record) in enumerate(shape.read(entries)):
            if frame and number == 0 and not r2r.has_positions(entry.record):
                raise PathgenError(f"{self.path} has no `positions` to convert. Drop `frame=`.")
            if self.scale is not None and r2r.has_positions(record):
                record = record | {"scale": self.scale}
            episode = r2r.episode_at(self.path, entry.place, record, self.words_only, frame)
            if self.doubts_text and not self.text:
                shape.check_text(entry)
            if "positions" in record and record.get("heading") is record.get("headings") is None:
                entry = entry._replace(lacks_heading=True)
            is_single = r2r.is_single(record)
            if waiting and not (is_single and r2r.belong_together(episode, waiting[0])):
                yield _with_raw(r2r.gathered(waiting), shape, *waiting_entries)
                waiting, waiting_entries = [], []
            if is_single:
                waiting.append(episode)
                waiting_entries.append(entry)
            else:
                yield _with_raw(episode, shape, entry)
        if waiting:
            yield _with_raw(r2r.gathered(waiting), shape, *waiting_entries)


def _with_raw(episode: Episode, shape: Shape, *entries: Entry) -> Episode:
    episode.raw = Raw(shape, entries)
    return episode
