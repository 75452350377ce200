"""Giving a scan its rooms and objects, from the files that the user gives or that were downloaded.

Every label that a user gives is used or reported.
"""

import cmath
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple
from unicodedata import normalize

import msgspec

from pathgen.errors import PathgenError, counted, warn
from pathgen.files import StrPath, read_json
from pathgen.world.geometry import Floats
from pathgen.world.labels import (
    ROOM_KINDS,
    SEEN_WITHIN_METRES,
    UNKNOWN,
    LabelSource,
    Sight,
    crossing,
    label_files,
    plain_label,
)
from pathgen.world.scan import Scan

SAME_PLACE_METRES, SAME_FLOOR_METRES = 1.0, 1.0  # For two views to be of one thing.

_RoomClass = Annotated[int, msgspec.Meta(ge=0, lt=len(ROOM_KINDS))]
Rooms = dict[str, dict[str, str]]  # By scan, then viewpoint.
HasScan = Callable[[str], bool]  # Says whether there is a graph of that name.


def downloaded_rooms(path: Path) -> Rooms:
    """Read the labels that `download` fetches, which number the kinds of room."""
    kinds = list(ROOM_KINDS.values())
    return {
        name: {viewpoint: kinds[number] for viewpoint, number in scan.items()}
        for name, scan in read_json(path, dict[str, dict[str, _RoomClass]]).items()
    }


class _Region(msgspec.Struct):
    region_index: int | Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]{1,9}$")]


class _Regions(msgspec.Struct):
    pano_info: dict[str, dict[str, _Region]]


def downloaded_regions(path: Path) -> dict[str, dict[str, int]]:
    """Read Matterport's number for each viewpoint's room, by scan."""
    return {
        name: {viewpoint: int(room.region_index) for viewpoint, room in scan.items()}
        for name, scan in read_json(path, _Regions).pano_info.items()
    }


class GivenRooms:
    """The rooms of `rooms=`. A viewpoint with two different labels gets neither."""

    def __init__(self, path: StrPath, has_scan: HasScan) -> None:
        found: dict[tuple[str, str], set[str]] = defaultdict(set)
        for file, source in label_files(path, "rooms"):
            assert source.rooms
            for scan, viewpoint, kind in source.rooms(file):
                found[_plain_id(scan), _plain_id(viewpoint)].add(plain_label(kind))
        if not found:
            raise PathgenError(f"`rooms=` {path} holds no label. Give a file that has some.")
        self._rooms: Rooms = defaultdict(dict)
        conflicts = []
        for (scan, viewpoint), kinds in found.items():
            known = sorted(kinds - {UNKNOWN})
            self._rooms[scan][viewpoint] = known[0] if len(known) == 1 else UNKNOWN
            if len(known) > 1:
                conflicts.append(f"{viewpoint} of {scan} is {' and '.join(known)}")
        if conflicts:
            warn(
                f"{path} gives {counted(len(conflicts), 'viewpoint')} conflicting labels, so no "
                f"room is named there: {'; '.join(conflicts[:3])}."
            )
        _check_scans("`rooms=`", Counter(scan for scan, _ in found), has_scan)

    def of(self, scan: Scan) -> list[str] | None:
        """Return each node's room. A given label goes before the one that the scan has."""
        if not (given := self._rooms.get(_plain_id(scan.name))):
            return scan.rooms
        _check_viewpoints("`rooms=`", dict.fromkeys(given, 1), scan)
        viewpoints = list(map(_plain_id, scan.viewpoints))
        usual = dict(zip(viewpoints, scan.rooms or [UNKNOWN] * len(scan), strict=True))
        changed = [
            viewpoint
            for viewpoint, kind in usual.items()
            if kind != UNKNOWN and given.get(viewpoint, UNKNOWN) not in (UNKNOWN, kind)
        ]
        if changed:
            first = changed[0]
            warn(
                f"`rooms=` overrules other labels for {counted(len(changed), 'viewpoint')} of "
                f"{scan.name}: {first} is {given[first]}, not {usual[first]}."
            )
        return [given.get(viewpoint, usual[viewpoint]) for viewpoint in viewpoints]


class _View(NamedTuple):
    """A sight that a file lists. `look` is the thing's colour or material, or empty."""

    viewpoint: str
    sight: Sight
    look: str = ""


class GivenObjects:
    """The objects that `objects=` says are seen from each viewpoint."""

    def __init__(self, path: StrPath, has_scan: HasScan) -> None:
        self._views: dict[str, list[_View]] = defaultdict(list)  # By scan.
        files_of: dict[LabelSource, list[Path]] = defaultdict(list)
        nameless = []
        for file, source in label_files(path, "objects"):
            files_of[source].append(file)
            for scan, viewpoint, sight, *look in source.objects(file) if source.objects else ():
                if name := plain_label(sight.name):
                    view = _View(_plain_id(viewpoint), sight._replace(name=name), *look)
                    self._views[_plain_id(scan)].append(view)
                else:
                    nameless.append(f"{viewpoint} of {scan}")
        if nameless:
            warn(
                f"`objects=` has {counted(len(nameless), 'label')} with no object's name, such as "
                f"at {nameless[0]}. These are not used."
            )
        self._evidence = [
            (source.locate, {_plain_id(scan): it for scan, it in source.evidence(files).items()})
            for source, files in files_of.items()
            if source.evidence and source.locate
        ]
        if not (self._views or nameless or self._evidence):
            raise PathgenError(f"`objects=` {path} holds no label. Give a file that has some.")
        counts = Counter({scan: len(views) for scan, views in self._views.items()})
        for _, by_scan in self._evidence:
            counts.update({scan: len(evidence) for scan, evidence in by_scan.items()})
        _check_scans("`objects=`", counts, has_scan)

    def of(self, scan: Scan) -> list[list[Sight]]:
        """Return what each node sees."""
        views = self._views.get(_plain_id(scan.name), [])
        seen: dict[str, set[Sight]] = defaultdict(set)
        counts = Counter(view.viewpoint for view in views)
        for view in *views, *_with_agreed_looks(scan, views):
            seen[view.viewpoint].add(view.sight)
        for locate, by_scan in self._evidence:
            evidence = by_scan.get(_plain_id(scan.name), {})
            counts.update(map(_plain_id, evidence))
            for viewpoint, sights in zip(scan.viewpoints, locate(scan, evidence), strict=True):
                seen[_plain_id(viewpoint)].update(sights)
        _check_viewpoints("`objects=`", counts, scan)
        return [sorted(seen[_plain_id(viewpoint)]) for viewpoint in scan.viewpoints]


def _with_agreed_looks(scan: Scan, views: list[_View]) -> Iterator[_View]:
    """Yield "white couch" for each view of a couch that all other views of it call white too."""
    places = dict(zip(map(_plain_id, scan.viewpoints), scan.positions, strict=True))
    by_name = defaultdict(list)
    for view in views:
        if view.look and view.viewpoint in places:
            by_name[view.sight.name].append(view)
    for name, alike in by_name.items():
        for view in alike:
            if {other.look for other in alike if _of_one_thing(view, other, places)} == {view.look}:
                yield view._replace(sight=view.sight._replace(name=f"{view.look} {name}"))


def _of_one_thing(one: _View, other: _View, places: Mapping[str, Floats]) -> bool:
    dx, dy, dz = (places[other.viewpoint] - places[one.viewpoint]).tolist()
    if one.viewpoint == other.viewpoint or abs(dz) > SAME_FLOOR_METRES:
        return False
    ours, theirs = math.radians(one.sight.bearing), math.radians(other.sight.bearing)
    if one.sight.metres and other.sight.metres:
        apart = cmath.rect(one.sight.metres, ours) - cmath.rect(other.sight.metres, theirs)
        return abs(apart - complex(dy, dx)) <= SAME_PLACE_METRES
    return all(0 < metres <= SEEN_WITHIN_METRES for metres in crossing(dx, dy, ours, theirs))


def _plain_id(name: str) -> str:
    """Systems differ in how they store an accent, so ids are compared in one Unicode form."""
    return normalize("NFC", name)


def _check_scans(flag: str, counts: Mapping[str, int], has_scan: HasScan) -> None:
    unknown = [name for name in counts if not (has_scan(name) or has_scan(normalize("NFD", name)))]
    _report(flag, counts, unknown, "scans that have no graph", "Check the names, or give `scans=`.")


def _check_viewpoints(flag: str, counts: Mapping[str, int], scan: Scan) -> None:
    known = set(map(_plain_id, (*scan.viewpoints, *scan.not_included)))
    unknown = [viewpoint for viewpoint in counts if viewpoint not in known]
    remedy = f"Give ids like {scan.viewpoints[0]!r}." if len(scan) else "Correct the ids."
    _report(flag, counts, unknown, f"viewpoints that scan {scan.name} lacks", remedy)


def _report(
    flag: str, counts: Mapping[str, int], unknown: list[str], what: str, remedy: str
) -> None:
    """Warn of the labels of `unknown` names, or refuse them if there are no others."""
    if unknown and len(unknown) == len(counts):
        raise PathgenError(f"{flag} labels only {what}, such as {unknown[0]!r}. {remedy}")
    if unknown:
        labels = counted(sum(counts[name] for name in unknown), "label")
        warn(
            f"{flag} has {labels} for {what}, such as {unknown[0]!r}. These are not used. {remedy}"
        )
