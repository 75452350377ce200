"""Giving a scan its rooms and objects, from every file that labels it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from unicodedata import normalize

import msgspec

from pathgen.errors import PathgenError, counted, warn
from pathgen.files import StrPath, read_text
from pathgen.world.labels import (
    ROOM_KINDS,
    UNKNOWN,
    LabelSource,
    Sight,
    decode_labels,
    label_files,
    plain_label,
)
from pathgen.world.looks import View, agreed_looks
from pathgen.world.scan import Scan

Rooms = dict[str, dict[str, str]]  # By scan, then viewpoint.


def plain_id(name: str) -> str:
    """Systems differ in how they store an accent, so ids are compared in one Unicode form."""
    return normalize("NFC", name)


def downloaded_rooms(path: Path) -> Rooms:
    """The labels that `download` fetches, which number the kinds of room."""
    kinds = dict(enumerate(ROOM_KINDS.values()))
    scans = decode_labels(read_text(path), dict[str, dict[str, int]], str(path))
    if unknown := {number for scan in scans.values() for number in scan.values()} - kinds.keys():
        raise PathgenError(f"{path} has a room class {min(unknown)}. Delete it and download again.")
    return {
        name: {viewpoint: kinds[number] for viewpoint, number in scan.items()}
        for name, scan in scans.items()
    }


class _Region(msgspec.Struct):
    region_index: int | str


class _Regions(msgspec.Struct):
    pano_info: dict[str, dict[str, _Region]]


def downloaded_regions(path: Path) -> dict[str, dict[str, int]]:
    """Matterport's number for each viewpoint's room, by scan."""
    scans = decode_labels(read_text(path), _Regions, str(path)).pano_info
    try:
        return {
            name: {viewpoint: int(own.region_index) for viewpoint, own in scan.items()}
            for name, scan in scans.items()
        }
    except ValueError:
        raise PathgenError(
            f"{path} has a region_index that is no number. Delete it and download again."
        ) from None


def own_rooms(path: StrPath) -> Rooms:
    """From a file or a folder of them. A viewpoint with two different labels gets neither."""
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for file, source in label_files(path, "rooms"):
        assert source.rooms
        for scan, viewpoint, kind in source.rooms(file):
            found[plain_id(scan), plain_id(viewpoint)].add(plain_label(kind))
    labels: Rooms = defaultdict(dict)
    conflicts = []
    for (scan, viewpoint), kinds in found.items():
        known = sorted(kinds - {UNKNOWN})
        labels[scan][viewpoint] = known[0] if len(known) == 1 else UNKNOWN
        if len(known) > 1:
            conflicts.append(f"{viewpoint} of {scan} is {' and '.join(known)}")
    if not found:
        raise PathgenError(f"`rooms=` {path} holds no label. Give a file that has some.")
    if conflicts:
        warn(
            f"{path} gives {counted(len(conflicts), 'viewpoint')} conflicting labels, so no "
            f"room is named there: {'; '.join(conflicts[:3])}."
        )
    return dict(labels)


def merged_rooms(scan: Scan, downloaded: dict[str, str], own: dict[str, str]) -> list[str]:
    """Each viewpoint's label. The user's own go before the graph's and the downloaded ones."""
    kinds = scan.rooms or [downloaded.get(viewpoint, UNKNOWN) for viewpoint in scan.viewpoints]
    usual = dict(zip(map(plain_id, scan.viewpoints), kinds, strict=True))
    _check_viewpoints("`rooms=`", dict.fromkeys(own, 1), scan)
    changed = [
        viewpoint
        for viewpoint, kind in usual.items()
        if kind != UNKNOWN and own.get(viewpoint, UNKNOWN) not in (UNKNOWN, kind)
    ]
    if changed:
        first = changed[0]
        warn(
            f"`rooms=` overrules other labels for {counted(len(changed), 'viewpoint')} of "
            f"{scan.name}: {first} is {own[first]}, not {usual[first]}."
        )
    return [own.get(viewpoint, usual[viewpoint]) for viewpoint in map(plain_id, scan.viewpoints)]


def check_scan_names(flag: str, counts: Mapping[str, int], has: Callable[[str], bool]) -> None:
    """`counts` are of the labels of each scan."""
    unknown = [name for name in counts if not (has(name) or has(normalize("NFD", name)))]
    if unknown and len(unknown) == len(counts):
        raise PathgenError(
            f"{flag} labels only scans that have no graph, such as {unknown[0]!r}. Check the "
            "names, or give `scans=`."
        )
    if unknown:
        warn(
            f"{flag} has {_labels(sum(counts[name] for name in unknown))} for scans that have no "
            f"graph, such as {unknown[0]!r}. These are not used. Check the names, or give `scans=`."
        )


def _check_viewpoints(flag: str, counts: Mapping[str, int], scan: Scan) -> None:
    known = set(map(plain_id, (*scan.viewpoints, *scan.not_included)))
    if unknown := [viewpoint for viewpoint in counts if viewpoint not in known]:
        like = f" Its own ids are like {scan.viewpoints[0]!r}." if len(scan) else ""
        if len(unknown) == len(counts):
            raise PathgenError(
                f"{flag} labels only viewpoints that scan {scan.name} lacks, such as "
                f"{unknown[0]!r}.{like} Correct the ids."
            )
        warn(
            f"{flag} has {_labels(sum(counts[name] for name in unknown))} for viewpoints that scan "
            f"{scan.name} lacks, such as {unknown[0]!r}. These are not used.{like}"
        )


def _labels(count: int) -> str:
    return counted(count, "label")


class Objects:
    """The objects that a file, or the files of a folder, say are seen from each viewpoint."""

    def __init__(self, path: StrPath) -> None:
        self._listed: dict[str, dict[str, list[Sight]]] = {}  # By scan, then viewpoint.
        self._looks: dict[str, list[tuple[str, Sight, str]]] = defaultdict(list)
        self.counts: Counter[str] = Counter()  # Of each scan's labels.
        nameless = []
        files_of: dict[LabelSource, list[Path]] = defaultdict(list)
        for file, source in label_files(path, "objects"):
            files_of[source].append(file)
            if source.objects:
                for label in source.objects(file):
                    scan, viewpoint, sight = label[:3]
                    if not plain_label(sight.name):
                        nameless.append(f"{viewpoint} of {scan}")
                        continue
                    by_viewpoint = self._listed.setdefault(plain_id(scan), {})
                    by_viewpoint.setdefault(viewpoint, []).append(sight)
                    self.counts[plain_id(scan)] += 1
                    if len(label) == 4:
                        named = sight._replace(name=plain_label(sight.name))
                        self._looks[plain_id(scan)].append((plain_id(viewpoint), named, label[3]))
        if nameless:
            warn(
                f"`objects=` has {_labels(len(nameless))} with no object's name, such as at "
                f"{nameless[0]}. These are not used."
            )
        self._locators = [
            source.locator(files) for source, files in files_of.items() if source.locator
        ]
        for locator in self._locators:
            # A locator that knows its scans beforehand counts their labels too.
            for scan, count in getattr(locator, "counts", {}).items():
                self.counts[plain_id(scan)] += count
        if not (self.counts or nameless or self._locators):
            raise PathgenError(f"`objects=` {path} holds no label. Give a file that has some.")

    def of(self, scan: Scan) -> list[list[Sight]]:
        """The sights of each node."""
        found: dict[str, set[Sight]] = defaultdict(set)
        counts: Counter[str] = Counter()
        located = [locate(scan) for locate in self._locators]
        for by_viewpoint in self._listed.get(plain_id(scan.name), {}), *located:
            for viewpoint, sights in by_viewpoint.items():
                named = (sight._replace(name=plain_label(sight.name)) for sight in sights)
                found[plain_id(viewpoint)].update(sight for sight in named if sight.name)
                counts[plain_id(viewpoint)] += len(sights) or 1
        _check_viewpoints("`objects=`", counts, scan)
        names = list(map(plain_id, scan.viewpoints))
        node_of, looks = (
            {name: node for node, name in enumerate(names)},
            self._looks[plain_id(scan.name)],
        )
        views = [View(node_of[name], sight, look) for name, sight, look in looks if name in node_of]
        for node, sight in agreed_looks(scan, views):
            found[names[node]].add(sight)
        return [sorted(found[name]) for name in names]
