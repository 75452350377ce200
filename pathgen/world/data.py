"""Finding scans, labels and R2R's splits on this machine, and reporting what is there."""

import os
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.overwrites import protect
from pathgen.world import demo
from pathgen.world.graph_files import METRES_IN, UP_AXES, graph_files_in, graphs_given, load_scan
from pathgen.world.labelling import (
    GivenObjects,
    GivenRooms,
    Rooms,
    downloaded_regions,
    downloaded_rooms,
)
from pathgen.world.labels import UNKNOWN
from pathgen.world.occupancy import MAP_ENDINGS, NamedPlaces, OccupancyMap, read_map
from pathgen.world.reverie import sights_of
from pathgen.world.scan import Scan

TERMS_URL = "http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf"
HELD_OUT_SPLITS = ("val_seen", "val_unseen", "test")
SPLITS = ("train", *HELD_OUT_SPLITS)
DEMO = "demo"
MATTERPORT_SCANS = 90

ROOM_LABELS = "labels/house_pano_info.json"
ROOM_CLASSES = "labels/region_label.txt"
VOCABULARY = "vocab/r2r_train_vocab.txt"
# Where `download` puts each, and then where else it is looked for: unpacked, or in DUET's layout.
_DUET = "annotations/{}", "../REVERIE/annotations/{}"
REGIONS = "labels/vp2room_label.json", *(place.format("vp2room_label.json") for place in _DUET)
BOXES: tuple[str, ...] = "labels/reverie_bbox.tar.gz", "labels/BBox", "labels/BBoxes.json"
BOXES += tuple(place.format("BBoxes.json") for place in _DUET)
RANGES = "labels/navgpt_objects_list.tar.gz", "labels/objects_list", "objects_list"
CAPTIONS = "labels/navgpt_observations_list.tar.gz", "labels/observations_list", "observations_list"
GET_DATA = (
    "Run `pathgen data download`, or point `data=` (or PATHGEN_DATA) at a folder that has it."
)

# Ours, Matterport3DSimulator's and DUET's.
SPLIT_LAYOUTS = (
    "r2r/R2R_{}.json",
    "tasks/R2R/data/R2R_{}.json",
    "annotations/R2R_{}_enc.json",
    "annotations/R2R_{}.json",
)
# About a thousand houses stay loaded, so that shuffled episodes do not reload them all the time.
CACHED_VIEWPOINTS = 200_000
SCANS_IN_USE = 100  # Only so many keep the tables that they derive, which are larger.


class Data:
    """Where scans, their labels and R2R come from. Other calls take one as `data`.

    The demo houses are always there.

    Args:
        folder: Holds Matterport's graphs and R2R. The default is PATHGEN_DATA, then the cache that
            `download` fills.
        scans: Other houses: a graph file, a folder of them, or a list of those or of Scan objects.
            Or a ROS map's YAML, for which `rooms` and `objects` are tables of names and
            coordinates. In a list of maps the first is the building, and the others are masks,
            such as Nav2's keepout.
        rooms: A file or a folder of room labels, which go before any others. docs/natural.md has
            the formats, and `pathgen sample --help` lists them.
        objects: A file or a folder that says which objects are seen from each viewpoint, in place
            of REVERIE's or the demo's.
        units: Those of the positions in `scans`: "m", "cm", "mm", "in" or "ft". The default is
            metres, and then a graph that looks otherwise is refused.
        up: The axis of `scans` that points up: "z", or "y" as in Habitat. The default is that of
            the file's format, and then a graph that looks otherwise is refused.

    Examples:
        >>> hall = pathgen.Scan("hall", ["a", "b"], [(0, 0, 0), (0, 2, 0)], [(0, 1)])
        >>> data = pathgen.Data(scans=[hall])
        >>> dataset = pathgen.sample(n="all", data=data, min_edges=1)
        >>> sorted(episode.path for episode in dataset)
        [['a', 'b'], ['b', 'a']]
    """

    def __init__(
        self,
        folder: StrPath | None = None,
        scans: StrPath | Iterable[StrPath | Scan] | None = None,
        *,
        rooms: StrPath | None = None,
        objects: StrPath | None = None,
        units: str | None = None,
        up: str | None = None,
    ) -> None:
        for flag, value, known in ("`units=`", units, METRES_IN), ("`up=`", up, UP_AXES):
            if value is not None and value not in known:
                raise PathgenError(f"{flag} is {value!r}. Give one of {', '.join(known)}.")
            if value is not None and scans is None:
                raise PathgenError(f"{flag} describes the graphs of `scans=`. Give those with it.")
        self._units, self._up = units, up
        if folder is not None:
            self.origin, self._folder = "--data", os.fspath(folder)
        elif os.environ.get("PATHGEN_DATA"):
            self.origin, self._folder = "PATHGEN_DATA", os.environ["PATHGEN_DATA"]
        else:
            self.origin, self._folder = "cache", ""
        given = [scans] if isinstance(scans, str | os.PathLike) else list(scans or ())
        paths = [Path(path) for path in given if not isinstance(path, Scan)]
        self._map_files = [path for path in paths if path.suffix.lower() in MAP_ENDINGS]
        if 0 < len(self._map_files) < len(given):
            raise PathgenError(
                f"`scans=` has both graphs and the map {self._map_files[0]}. Give only one kind."
            )
        if self._map_files and (units or up):
            raise PathgenError("A ROS map is in metres, with z up. Drop `units=` and `up=`.")
        self.given_scans = {} if self._map_files else graphs_given(given)
        self._read_labels(rooms, objects)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what was loaded, since a worker can load it again."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(Data, name, None), cached_property)
        }

    @cached_property
    def folder(self) -> Path:
        if self.origin != "cache":
            return Path(self._folder).expanduser()
        import pooch

        return Path(pooch.os_cache("pathgen"))

    @cached_property
    def map(self) -> OccupancyMap | None:
        """The occupancy map that `scans` names, if it names one."""
        return read_map(*self._map_files) if self._map_files else None

    def map_of(self, scan: str) -> OccupancyMap | None:
        """Return the map, for a trajectory whose `scan` names it or is empty."""
        return self.map if self.map and scan in ("", self.map.name) else None

    def find(self, *relative_paths: str) -> Path | None:
        """Return the first of these files that the folder has, plain or gzipped."""
        paths = (self.folder / (path + ending) for path in relative_paths for ending in ("", ".gz"))
        if found := next((path for path in paths if path.is_file()), None):
            protect(found)
        return found

    def find_all(self, *places: str) -> list[Path]:
        """Return the first of these that the folder has: a file, or the JSON files of a folder."""
        for place in places:
            found = self.find(place)
            if files := [found] if found else sorted((self.folder / place).glob("*.json")):
                for file in files:
                    protect(file)
                return files
        return []

    @cached_property
    def captions(self) -> dict[str, dict[str, list[str]]]:
        """NavGPT's, by scan and viewpoint, for agents to sense."""
        from pathgen.world.labels.captions import read_captions

        return read_captions(self.find_all(*CAPTIONS))

    @cached_property
    def object_files(self) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
        """The files of REVERIE's boxes, and of their distances."""
        return tuple(self.find_all(*BOXES)), tuple(self.find_all(*RANGES))

    def split_file(self, split: str) -> Path | None:
        return self.find(*(layout.format(split) for layout in SPLIT_LAYOUTS))

    def require_split(self, split: str) -> Path:
        path = self.split_file(split)
        if path is None:
            raise PathgenError(f"R2R's {split} split is not in {self._searched}. {GET_DATA}")
        return path

    @cached_property
    def graph_files(self) -> dict[str, Path]:
        """Matterport's graphs, by scan."""
        return graph_files_in(self.folder / "connectivity")

    def scan(self, name: str) -> Scan:
        """Load a scan, with its labels.

        Args:
            name: That of one of `scans`, of a demo house or of one of Matterport's.

        Returns:
            The Scan, which is kept for later calls.

        Examples:
            >>> scan = pathgen.Data().scan("demo-0")
            >>> scan.viewpoints[0], scan.rooms[0]
            ('v000', 'hallway')
        """
        return self._loaded.get(name, lambda: self._labelled(self._load(name)))

    def has(self, name: str) -> bool:
        """Whether there is a graph of that name."""
        return name in self.given_scans or demo.is_demo(name) or name in self.graph_files

    def is_matterport(self, name: str) -> bool:
        """Whether Matterport's terms cover what is made from this scan."""
        if name in self.given_scans:
            return self.scan(name).is_matterport or name in self.graph_files
        return not demo.is_demo(name)

    def with_labels(self, sources: dict[str, str]) -> "Data":
        """Return the same houses, with these `label_sources` for the kinds that this one lacks."""
        merged = sources | self.label_sources
        if merged == self.label_sources:
            return self
        if (key := frozenset(merged.items())) not in self._relabelled:
            other = copy(self)  # As for a worker, it has nothing loaded.
            other._read_labels(**merged)
            self._relabelled[key] = other
        return self._relabelled[key]

    @cached_property
    def _relabelled(self) -> dict[frozenset, "Data"]:
        return {}

    @cached_property
    def _loaded(self) -> "_LoadedScans":
        return _LoadedScans()

    def _read_labels(self, rooms: StrPath | None = None, objects: StrPath | None = None) -> None:
        given = {"rooms": rooms, "objects": objects}.items()
        self.label_sources = {key: os.path.abspath(path) for key, path in given if path is not None}
        self.named_places: NamedPlaces | None = None
        if self.label_sources and self.map:
            from pathgen.world.labels.table import landmarks_in

            landmarks = {  # One file may be given as both.
                (landmark.name, landmark.place): landmark
                for kind, path in self.label_sources.items()
                for landmark in landmarks_in(Path(path), are_rooms=kind == "rooms")
            }
            self.named_places = NamedPlaces(self.map, list(landmarks.values()))
            rooms = objects = None
        self._rooms = None if rooms is None else GivenRooms(rooms, self.has)
        self._objects = None if objects is None else GivenObjects(objects, self.has)

    def _load(self, name: str) -> Scan:
        if name in self.given_scans:
            return load_scan(name, self.given_scans[name], self._units, self._up)
        if demo.is_demo(name):
            return demo.house(name)
        if name in self.graph_files:
            return load_scan(name, self.graph_files[name], is_matterport=True)
        places = f"`scans=` or {self._searched}" if self.given_scans else self._searched
        raise PathgenError(
            f"There is no graph of scan {name} in {places}. {GET_DATA} Other houses need `scans=`."
        )

    def _labelled(self, scan: Scan) -> Scan:
        """Return a copy if there are labels to add, since the scan may be the caller's."""
        rooms = {} if scan.rooms else self._downloaded_rooms.get(scan.name, {})
        if not (rooms or self._rooms or self._objects or scan.is_matterport):
            return scan
        scan = copy(scan)
        if rooms:
            scan.rooms = [rooms.get(viewpoint, UNKNOWN) for viewpoint in scan.viewpoints]
            if regions := self._downloaded_regions.get(scan.name):
                scan.regions = [regions.get(viewpoint, -1) for viewpoint in scan.viewpoints]
        if self._rooms:
            scan.rooms = self._rooms.of(scan)
        if self._objects:
            scan.sights = self._objects.of(scan)
        elif scan.is_matterport and self.object_files[0]:
            scan.find_sights = partial(sights_of, *self.object_files)
        return scan

    @cached_property
    def _downloaded_rooms(self) -> Rooms:
        file = self.find(ROOM_LABELS)
        return downloaded_rooms(file) if file else {}

    @cached_property
    def _downloaded_regions(self) -> dict[str, dict[str, int]]:
        file = self.find(*REGIONS)
        return downloaded_regions(file) if file else {}

    @property
    def _searched(self) -> str:
        missing = "" if self.folder.is_dir() else "; there is no such folder"
        return f"{self.folder} ({self.origin.replace('--data', '`data=`')}{missing})"


class _LoadedScans:
    """The scans that were loaded last. The oldest first lose their tables, and then are dropped."""

    def __init__(self) -> None:
        self._scans: dict[str, Scan] = {}
        self._in_use: dict[str, Scan] = {}
        self._viewpoints = 0

    def get(self, name: str, load: Callable[[], Scan]) -> Scan:
        if name not in self._scans:
            self._scans[name] = load()
            self._viewpoints += len(self._scans[name])
        self._in_use[name] = scan = self._scans[name]
        if len(self._in_use) > SCANS_IN_USE:
            self._in_use.pop(next(iter(self._in_use))).clear_caches()
        while self._viewpoints > CACHED_VIEWPOINTS:
            self._viewpoints -= len(self._scans.pop(next(iter(self._scans))))
        return scan


DataLike = Data | StrPath | None


def as_data(data: DataLike) -> Data:
    """Return `data` itself, or the Data of a folder, or the default one."""
    if isinstance(data, Data):
        return data
    if data is not None and not isinstance(data, str | os.PathLike):
        raise PathgenError(
            f"`data` is {repr(data)[:60]}. Give a folder, or pathgen.Data(scans=...) for scans."
        )
    return Data(data)


class DataStatus(msgspec.Struct, frozen=True):
    """Counts of scans, and the path of each file: None where it is missing."""

    folder: str
    origin: str  # --data, PATHGEN_DATA or cache
    folder_exists: bool
    complete: bool  # Every graph and every split is there.
    graphs: int
    splits: dict[str, str | None]
    room_labels: str | None
    room_classes: str | None
    vocabulary: str | None
    own_scans: int
    demo_houses: int
    regions: str | None = None
    objects: str | None = None
    object_distances: str | None = None
    captions: str | None = None


def data_status(data: DataLike = None) -> DataStatus:
    """Report which data is found, and where. Files are looked for, but not read.

    Args:
        data: A `Data` or a folder. The default is PATHGEN_DATA, then the cache.

    Returns:
        A report with these attributes.
            folder, folder_exists: Where it looked, and whether that is there.
            origin: What named the folder: "--data", "PATHGEN_DATA" or "cache".
            complete: Whether every graph and every split is there.
            graphs, own_scans, demo_houses: The counts of each kind of scan.
            splits: The path of each split's file, or None where it is missing.
            room_labels, room_classes, vocabulary: The paths of those files, or None.
            regions, objects, object_distances, captions: Likewise, of a file or a folder.

    Examples:
        >>> status = pathgen.data_status("an-empty-folder")
        >>> status.complete, status.graphs, status.demo_houses
        (False, 0, 8)
    """
    data = as_data(data)

    def place(*places: str) -> str | None:
        files = data.find_all(*places)
        return str(files[0].parent if len(files) > 1 else files[0]) if files else None

    try:
        splits = {split: place(*(it.format(split) for it in SPLIT_LAYOUTS)) for split in SPLITS}
        return DataStatus(
            folder=str(data.folder),
            origin=data.origin,
            folder_exists=data.folder.is_dir(),
            complete=len(data.graph_files) >= MATTERPORT_SCANS and all(splits.values()),
            graphs=len(data.graph_files),
            splits=splits,
            room_labels=place(ROOM_LABELS),
            room_classes=place(ROOM_CLASSES),
            vocabulary=place(VOCABULARY),
            own_scans=len(data.given_scans),
            demo_houses=len(demo.SCANS),
            regions=place(*REGIONS),
            objects=place(*BOXES),
            object_distances=place(*RANGES),
            captions=place(*CAPTIONS),
        )
    except OSError as error:
        raise PathgenError(
            f"Cannot look in {data.folder} ({data.origin}): {error.strerror}. "
            "Mend that, or give `data=` another folder."
        ) from None
