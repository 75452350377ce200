"""VLN-CE's files: one object with a word list and `episodes`, which hold positions in Habitat."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import msgspec
import numpy as np

from pathgen.datasets.episode import as_id
from pathgen.datasets.records import WHOLE_FILE, Placed, Record, known_as, write_encoded
from pathgen.datasets.shapes.shape import Entry, Shape, Unmatched
from pathgen.errors import PathgenError
from pathgen.files import StrPath, read_json
from pathgen.limits import MAX_PATH_VIEWPOINTS
from pathgen.world.data import Data
from pathgen.world.geometry import from_habitat
from pathgen.world.matching import MAX_METRES_OFF, path_through
from pathgen.world.scan import Scan

Point = tuple[float, float, float]
# Keys of `instruction` that RxR's episodes add, and that reports use.
_OF_THE_TEXT = "language", "instruction_id"


class _Info(msgspec.Struct):
    geodesic_distance: float | None = None


class _Episode(msgspec.Struct):
    episode_id: int | str
    scene_id: str
    instruction: dict[str, Any]
    trajectory_id: int | str | None = None
    start_position: Point | None = None
    start_rotation: tuple[float, float, float, float] | None = None
    reference_path: tuple[Point, ...] | None = None
    info: _Info | None = None


class _Walk(msgspec.Struct):
    locations: list[Point]


def walks_beside(path: StrPath) -> Path | None:
    """Return the ground truth of the episodes in `path`, if it lies beside them."""
    stem = re.sub(r"(?i)\.json(\.gz)?$", "", str(path))
    files = (Path(f"{stem}_gt{ending}") for ending in (".json.gz", ".json"))
    return next((file for file in files if file.is_file()), None)


class VlnCe(Shape):
    text_keys = ("instruction_text",)
    is_r2r = False
    takes_spans = False
    # Its ground truth, and whether an episode takes its walk from there though its graph is here.
    walks_file: Path | None = None
    prefers_walks = False

    def __init__(self, path: StrPath, first: Placed, data: Data, text: str | None) -> None:
        super().__init__(path, first, data, text)
        vocabulary = self.first.get("instruction_vocab")
        self.word_list = vocabulary.get("word_list") or () if isinstance(vocabulary, dict) else ()

    @staticmethod
    def fits(place: str, first: Record, text: str | None) -> bool:
        episodes = first.get("episodes")
        if place != WHOLE_FILE or not isinstance(episodes, list):
            return False
        return all(isinstance(own, dict) and "instruction" in own for own in episodes[:1])

    def entries(self, objects: Iterator[Placed]) -> Iterator[Entry]:
        for number, record in enumerate(self.first["episodes"], start=1):
            entry = Entry(f"episode {number}", record)
            self._typed(entry)
            yield entry

    def words(self, record: Record) -> Record:
        return record["instruction"]

    def as_r2r(self, entry: Entry) -> Record:
        episode = self._typed(entry)
        path_id = episode.episode_id if episode.trajectory_id is None else episode.trajectory_id
        record = {
            "path_id": as_id(path_id),
            "instr_id": str(episode.episode_id),
            "scan": self._scan_name(episode.scene_id),
            "instruction": self.chosen_text(entry),
            **{key: episode.instruction[key] for key in _OF_THE_TEXT if key in episode.instruction},
        }
        if episode.start_rotation:
            _, y, _, w = episode.start_rotation
            record["heading"] = round(-2 * math.atan2(y, w) % math.tau, 6)
        if episode.info and episode.info.geodesic_distance is not None:
            record["geodesic_distance"] = episode.info.geodesic_distance
        if self.walks_file and (self.prefers_walks or not self.data.has(record["scan"])):
            return record | {"positions": self._walk_of(entry, episode), "scale": 1}
        # The test split has only the start.
        if points := episode.reference_path or tuple(filter(None, [episode.start_position])):
            if len(points) > MAX_PATH_VIEWPOINTS:
                raise PathgenError(
                    f"{self.path}, {entry.place}: its reference path has {len(points):,} points, "
                    f"and the limit is {MAX_PATH_VIEWPOINTS:,}. Split it."
                )
            record["reference_path"] = list(map(list, points))
            if not self.data.has(record["scan"]):
                raise Unmatched(record)
            scan = self.data.scan(record["scan"])
            if not (nodes := _nodes(scan, points)):
                as_if_z_up = tuple((x, z, -y) for x, y, z in points)
                raise Unmatched(record, has_z_up=bool(_nodes(scan, as_if_z_up)))
            record["path"] = [scan.viewpoints[node] for node in nodes]
            record["distance"] = round(scan.length_of(nodes), 2)
        return record

    @cached_property
    def _walks(self) -> dict[str, _Walk]:
        return read_json(self.walks_file or "", dict[str, _Walk])

    def _walk_of(self, entry: Entry, episode: _Episode) -> list[list[float]]:
        if (walk := self._walks.get(str(episode.episode_id))) is None:
            raise PathgenError(
                f"{self.walks_file} has no walk for {self.path}, {entry.place} (episode_id "
                f"{episode.episode_id}). Put the ground truth of these episodes there."
            )
        return from_habitat(np.reshape(walk.locations, (-1, 3))).round(4).tolist()

    def _typed(self, entry: Entry) -> _Episode:
        try:
            return msgspec.convert(entry.record, _Episode)
        except msgspec.ValidationError as error:
            where = f"{self.path}, {entry.place}{known_as(entry.record)}"
            raise PathgenError(f"{where}: {error}. Correct that field.") from None

    def _scan_name(self, scene_id: str) -> str:
        """HM3D's scans are named after the mesh's folder, and others after its file."""
        scene = PurePosixPath(scene_id)
        stem, folder = scene.name.partition(".")[0], scene.parent.name
        return folder if folder.endswith(f"-{stem}") and not self.data.has(stem) else stem

    def with_words(self, record: Record, changes: Record) -> Record:
        return record | {"instruction": record["instruction"] | changes}

    def write(self, out: StrPath, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        self.refuse_lines(out)
        for number, (key, value) in enumerate(self.first.items()):
            stream.write((b"," if number else b"{") + msgspec.json.encode(key) + b":")
            if key == "episodes":
                write_encoded(stream, chunks, as_lines=False)
            else:
                stream.write(msgspec.json.encode(value))
        stream.write(b"}\n")


@lru_cache(maxsize=8)  # The episodes of one path come together.
def _nodes(scan: Scan, points: tuple[Point, ...]) -> list[int] | None:
    nodes, metres_off = path_through(scan, from_habitat(np.array(points)))
    return nodes if metres_off <= MAX_METRES_OFF else None
