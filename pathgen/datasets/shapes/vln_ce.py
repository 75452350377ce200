"""VLN-CE's files: one object with a word list and `episodes`, which hold positions in Habitat."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec
import numpy as np

from pathgen.datasets.episode import FALSE_TEXT, SPANS, as_id
from pathgen.datasets.records import WHOLE_FILE, Placed, Record, write_encoded
from pathgen.datasets.shapes.dense_path import (
    Action,
    heading_of,
    is_dense,
    turn_shown_by,
    turns_before_poses,
)
from pathgen.datasets.shapes.ground_truth import Point, Walk
from pathgen.datasets.shapes.shape import Entry, Shape
from pathgen.errors import PathgenError, naming, warn
from pathgen.files import StrPath, read_json
from pathgen.limits import MAX_PATH_VIEWPOINTS
from pathgen.routes.frames import steep_share
from pathgen.world.geometry import Floats, from_habitat, track_of
from pathgen.world.matching import MAX_METRES_OFF, path_through
from pathgen.world.scan import Scan

if TYPE_CHECKING:
    from pathgen.datasets.episode_file import EpisodeFile

# Keys of `instruction` that RxR's episodes add, and that reports use.
_OF_THE_TEXT = "language", "instruction_id"
# A mesh and a graph differ here and there, so a sound file may have a few paths off the graph.
MOST_UNMATCHED_SHARE = 0.02
_Y_IS_UP = (
    "VLN-CE's files are in Habitat's frame, with y up. Write each position (x, y, z) as (x, z, -y)."
)
SHOWN = 5
SAMPLE = 200  # So many episodes show what kind of paths a file has, and how far its turns go.
ON_VIEWPOINT_METRES = 0.001


class _Info(msgspec.Struct):
    geodesic_distance: float | None = None
    false_text: str | bool | None = None
    split: str | None = None


class _Episode(msgspec.Struct):
    episode_id: int | str
    scene_id: str
    instruction: dict[str, Any]
    trajectory_id: int | str | None = None
    start_position: Point | None = None
    start_rotation: tuple[float, float, float, float] | None = None
    reference_path: tuple[Point, ...] | None = None
    info: _Info | None = None
    action_sequence: tuple[Action, ...] | None = None
    actions: tuple[Action, ...] | None = None


def walks_beside(path: StrPath) -> Path | None:
    """Return the ground truth of the episodes in `path`, if it lies beside them."""
    stem = re.sub(r"(?i)\.json(\.gz)?$", "", str(path))
    files = (Path(f"{stem}_gt{ending}") for ending in (".json.gz", ".json"))
    return next((file for file in files if file.is_file()), None)


class VlnCe(Shape):
    text_keys = ("instruction_text",)

    def __init__(self, file: EpisodeFile, first: Placed) -> None:
        super().__init__(file, first)
        vocabulary = self.first.get("instruction_vocab")
        self.word_list = vocabulary.get("word_list") or () if isinstance(vocabulary, dict) else ()

    @staticmethod
    def fits(place: str, first: Record, text: str | None) -> bool:
        episodes = first.get("episodes")
        if place != WHOLE_FILE or not isinstance(episodes, list):
            return False
        return all(isinstance(record, dict) and "instruction" in record for record in episodes[:1])

    def entries(self, objects: Iterator[Placed]) -> Iterator[Entry]:
        for number, record in enumerate(self.first["episodes"], start=1):
            yield Entry(f"episode {number}", record)

    def read(self, entries: Iterator[Entry]) -> Iterator[tuple[Entry, Record]]:
        """Leave out the few episodes that are off their graphs, unless only words are needed."""
        off_graph = []
        for entry, record in super().read(entries):
            if self.file.words_only or "path" in record or "reference_path" not in record:
                yield entry, record
            elif self.file.data.has(record["scan"]):
                off_graph.append(record)
            else:
                raise PathgenError(
                    f"{self.where(entry)}: its reference path is too sparse to show the way, and "
                    f"there is no graph of scan {record['scan']}. Put the file's _gt.json.gz "
                    "beside it, or give the graph with `scans=`. Run `pathgen data download` for "
                    "Matterport's."
                )
        if off_graph:
            self._report(off_graph)

    def _report(self, off_graph: list[Record]) -> None:
        count, total = len(off_graph), len(self.first["episodes"])
        shown = ", ".join(record["instr_id"] for record in off_graph[:SHOWN])
        problem = (
            f"{count:,} of the {total:,} episodes of {self.file.path} have a reference path "
            f"that no walk along the graph follows within {MAX_METRES_OFF:g} m: episode_id "
            f"{shown}{' and more' * (count > SHOWN)}."
        )
        if count <= MOST_UNMATCHED_SHARE * total:
            warn(
                f"{problem} They are left out. `ablate` and `audit` with `keep=` still write them."
            )
        elif 2 * sum(map(self._fits_with_z_up, off_graph)) > count:
            raise PathgenError(f"{problem} They fit with z up, but {_Y_IS_UP}")
        else:
            raise PathgenError(
                f"{problem} Remove them, or give `scans=` the graphs that they were made on."
            )

    def _fits_with_z_up(self, record: Record) -> bool:
        points = tuple((x, z, -y) for x, y, z in record["reference_path"])
        return bool(_nodes(self.file.data.scan(record["scan"]), points))

    def words(self, record: Record) -> Record:
        return record["instruction"]

    def as_r2r(self, entry: Entry) -> Record:
        try:
            episode = msgspec.convert(entry.record, _Episode)
        except msgspec.ValidationError as error:
            raise PathgenError(f"{self.where(entry)}: {error}. Correct that field.") from None
        path_id = episode.episode_id if episode.trajectory_id is None else episode.trajectory_id
        record = {
            "path_id": as_id(path_id),
            "instr_id": str(episode.episode_id),
            "scan": self._scan_name(episode.scene_id),
            "instruction": self.chosen_text(entry),
            **{key: episode.instruction[key] for key in _OF_THE_TEXT if key in episode.instruction},
        }
        if episode.start_rotation:
            record["heading"] = heading_of(episode.start_rotation)
        if episode.info and episode.info.geodesic_distance is not None:
            record["geodesic_distance"] = episode.info.geodesic_distance
        if episode.info and episode.info.false_text:
            record[FALSE_TEXT] = episode.info.false_text
        if episode.info and episode.info.split:
            record["split"] = episode.info.split
        if self._follows_truth or self._is_dense:
            return record | self._trajectory(entry, episode)
        file = self.file
        has_graph = file.data.has(record["scan"])
        # The test split has only the start.
        if points := episode.reference_path or tuple(filter(None, [episode.start_position])):
            if len(points) > MAX_PATH_VIEWPOINTS:
                raise PathgenError(
                    f"{file.path}, {entry.place}: its reference path has {len(points):,} points, "
                    f"and the limit is {MAX_PATH_VIEWPOINTS:,}. Split it."
                )
            record["reference_path"] = list(map(list, points))
            if has_graph and (nodes := _nodes(scan := file.data.scan(record["scan"]), points)):
                record["path"] = [scan.viewpoints[node] for node in nodes]
                record["distance"] = round(scan.length_of(nodes), 2)
        return record

    # A file's episodes are all paths on graphs, or all trajectories.

    @cached_property
    def _sample(self) -> list[_Episode]:
        records, sample = self.first["episodes"], []
        for record in records[:: len(records) // SAMPLE + 1]:
            with suppress(msgspec.ValidationError):  # It is named when it is read.
                sample.append(msgspec.convert(record, _Episode))
        return sample

    @cached_property
    def _is_dense(self) -> bool:
        dense = [episode for episode in self._sample if is_dense(episode.reference_path)]
        return 2 * len(dense) > len(self._sample) and not all(map(self._lists_viewpoints, dense))

    def _lists_viewpoints(self, episode: _Episode) -> bool:
        """So does a path that was exported from a fine graph, whose words are true on that."""
        name = self._scan_name(episode.scene_id)
        if episode.action_sequence or episode.actions or not self.file.data.has(name):
            return False
        track = track_of(from_habitat(np.array(episode.reference_path)))
        viewpoints = track_of(self.file.data.scan(name).positions)
        return all(abs(viewpoints - place).min() < ON_VIEWPOINT_METRES for place in track)

    @cached_property
    def _follows_truth(self) -> bool:
        if not self.file.walks_file:
            return False
        records = (record for record in self.first["episodes"] if isinstance(record, dict))
        scans = map(self._scan_name, {str(record.get("scene_id")) for record in records})
        return self.file.prefers_walks or self._is_dense or not all(map(self.file.data.has, scans))

    def _trajectory(self, entry: Entry, episode: _Episode) -> Record:
        with naming(self.where(entry)):
            positions, turns = self._walk_of(episode)
            if len(positions) and steep_share(positions):
                raise PathgenError(f"much of its way is steeper than 45°. {_Y_IS_UP}")
        walk = {"positions": positions.round(4).tolist(), "scale": 1}
        if turns is not None and episode.start_rotation and self.file.reads_headings:
            facing = heading_of(episode.start_rotation) + np.radians(self._turn * turns)
            walk["headings"] = (facing % math.tau).round(6).tolist()
        return walk

    def _walk_of(self, episode: _Episode) -> tuple[Floats, Floats | None]:
        """Return its positions and, if it has actions, its `turns_before_poses`."""
        walk = Walk(episode.reference_path or (), episode.action_sequence or episode.actions or ())
        if self._follows_truth:
            if str(episode.episode_id) not in self._walks:
                raise PathgenError(
                    f"{self.file.walks_file} has no walk for it. Put the ground truth of these "
                    "episodes there."
                )
            walk = self._walks[str(episode.episode_id)]
        positions, turns = walk.positions(), None
        # A ground truth may leave out the places of moves that a wall stopped.
        with suppress(PathgenError) if self._follows_truth else nullcontext():
            turns = turns_before_poses(walk.actions, len(positions)) if walk.actions else None
        return positions, turns

    @cached_property
    def _turn(self) -> float:
        """The degrees of one action, as the moves after the turns show them."""
        walks = []
        for episode in self._sample:
            with suppress(PathgenError):  # It is named when it is read.
                positions, turns = self._walk_of(episode)
                if turns is not None and episode.start_rotation:
                    walks.append((track_of(positions), heading_of(episode.start_rotation), turns))
        return turn_shown_by(walks, self.file.actions.turn)

    @cached_property
    def _walks(self) -> dict[str, Walk]:
        return read_json(self.file.walks_file or "", dict[str, Walk])

    def _scan_name(self, scene_id: str) -> str:
        """HM3D's scans are named after the mesh's folder, and others after its file."""
        scene = PurePosixPath(scene_id)
        stem, folder = scene.name.partition(".")[0], scene.parent.name
        return folder if folder.endswith(f"-{stem}") and not self.file.data.has(stem) else stem

    def with_words(self, record: Record, changes: Record) -> Record:
        return record | {"instruction": record["instruction"] | changes}

    def noted(self, record: Record, key: str, value: object) -> Record:
        """Habitat refuses an episode with a key that it does not know, except in `info`."""
        info = record.get("info") or {}
        if key not in (FALSE_TEXT, SPANS) or (value is None and key not in info):
            return record
        return record | {"info": super().noted(info, key, value)}

    def write(self, out: StrPath, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        self.refuse_lines(out)
        for number, (key, value) in enumerate(self.first.items()):
            stream.write((b"," if number else b"{") + msgspec.json.encode(key) + b":")
            if key == "episodes":
                write_encoded(stream, chunks, as_lines=False)
            else:
                stream.write(msgspec.json.encode(value))
        stream.write(b"}\n")


@lru_cache(maxsize=4096)  # Matching is slow, and a suite of masks reads its file a dozen times.
def _nodes(scan: Scan, points: tuple[Point, ...]) -> list[int] | None:
    nodes, metres_off = path_through(scan, from_habitat(np.array(points)))
    return nodes if metres_off <= MAX_METRES_OFF else None
