"""What a dataset remembers of how it was made. It is stored in the .meta.json beside each file."""

from __future__ import annotations

import hashlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec.structs import replace

import pathgen
from pathgen.datasets.episode import Episode, as_id
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, read_json
from pathgen.registry import STYLES
from pathgen.world import geometry
from pathgen.world.data import TERMS_URL, Data
from pathgen.world.matterport import split_of_house
from pathgen.world.scan import Scan

if TYPE_CHECKING:
    from pathgen.routes.routes import Routes
    from pathgen.styles.style import Style
    from pathgen.world.layout import Layout

FORMAT = 1
# Versions of the rules that words follow. The second counts a bend as a turn.
PUBLISHED_RULES, CURRENT_RULES = 1, 2


class Provenance(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The keys of a .meta.json that pass on to whatever is made from its dataset.

    A user's `template` is kept whole, so that the data can be verified anywhere. `rooms` and
    `objects` are the places of the labels that the words speak of, and `walks` that of VLN-CE's
    ground truth if they follow it. A merge of datasets that differ
    in those has `parts` instead. `checksums` tell whether something has changed since: each is
    "style NAME: HEX", "graph of SCAN: HEX" or "labels of SCAN: HEX". `altered` says that the words
    are "false" on purpose, "partly" false, or "masked". `for_val_seen` marks paths that are held
    out, though they lie in train's houses. `turn` and `stride` are the size of the actions that its
    routes are made of, and `camera` says where its frames are.
    """

    style: str | None = None
    rules: int = PUBLISHED_RULES
    template: str | None = None
    rooms: str | None = None
    objects: str | None = None
    walks: str | None = None
    walks_have_headings: bool = False  # Files from before those were read do not speak of them.
    checksums: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    data_sha256: str | None = None
    terms: str | None = None
    altered: str | None = None
    for_val_seen: bool = False
    turn: float | None = None
    stride: float | None = None
    camera: str | None = None

    @classmethod
    def of_style(
        cls, style: Style, data: Data, scans: Iterable[Scan], as_published: bool = False
    ) -> Provenance:
        """Of new words in this style. `scans` is read only if the style uses their labels."""
        checksums = {
            style_checksum(style),
            *map(labels_checksum, scans if style.uses_labels else ()),
        }
        labels = data.label_sources
        if "objects" in labels and not style.uses_labels:
            warn(f"Style {style.name} names no objects. For those, give `style=natural`.")
        return cls(
            style=style.name,
            rules=PUBLISHED_RULES if as_published else CURRENT_RULES,
            template=None if style.name in STYLES else style.source,
            rooms=labels.get("rooms") if style.uses_labels else None,
            objects=labels.get("objects") if style.uses_labels else None,
            checksums=tuple(sorted(checksums)),
        )

    @classmethod
    def from_meta(cls, meta: dict[str, Any], name: str) -> Provenance:
        try:
            made = msgspec.convert(meta, cls)
        except msgspec.ValidationError as error:
            raise PathgenError(f"The .meta.json of {name}: {error}. Correct that field.") from None
        command, options = meta.get("command"), meta.get("options")
        options = options if isinstance(options, dict) else {}
        if "val_seen" in (options.get("env"), options.get("source")):
            made = replace(made, for_val_seen=True)
        if command == "negatives" or options.get("mask") == "swap":
            return replace(made, altered="false")
        if command == "ablate" and not made.altered:
            return replace(made, altered="masked")
        return made

    def to_meta(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    @property
    def as_published(self) -> bool:
        """Whether a style made the words by the published rules."""
        return self.style is not None and self.rules == PUBLISHED_RULES

    @property
    def of_words(self) -> Provenance:
        """Only what is needed to read the words again."""
        words = replace(self, checksums=(), data_sha256=None, terms=None, altered=None)
        return words.on_paths_of(Provenance())

    @property
    def actions(self) -> geometry.ActionSize:
        return geometry.ActionSize.of(self.turn, self.stride)

    def on_paths_of(self, source: Provenance) -> Provenance:
        """Of these new words on the paths of `source`, which stay held out if they were."""
        keys = "for_val_seen", "turn", "stride", "camera"
        return replace(self, **{key: getattr(source, key) for key in keys})

    @property
    def under_new_ids(self) -> Provenance:
        """For episodes that are numbered anew, of which the parts' ids say nothing."""
        return replace(self, parts=tuple(Part(part.made) for part in self.parts))

    def differs(self, checksum: str) -> bool:
        """Whether it remembers another checksum of the same thing."""
        subject = checksum.rpartition(" ")[0]
        if any(stored.startswith(subject) and stored != checksum for stored in self.checksums):
            return True
        return any(part.made.differs(checksum) for part in self.parts)

    def of_episode(self, episode: Episode) -> Provenance:
        if not self.parts:
            return self
        if episode.origin:
            return episode.origin.provenance
        made = next((part.made for part in self.parts if part.has(episode.path_id)), Provenance())
        return replace(made, terms=self.terms, altered=self.altered, for_val_seen=self.for_val_seen)

    def with_labels_of(self, data: Data) -> Provenance:
        """With the places that `rooms=` and `objects=` now give to the labels that it remembers."""
        moved = {kind: path for kind, path in data.label_sources.items() if getattr(self, kind)}
        return replace(self, **moved)

    def with_terms(self, data: Data, scans: Iterable[str]) -> Provenance:
        """With the link to Matterport's terms, if they cover one of these scans."""
        if not self.terms and any(
            data.is_matterport(scan) if data.has(scan) else split_of_house(scan) for scan in scans
        ):
            return replace(self, terms=TERMS_URL)
        return self


def style_checksum(style: Style) -> str:
    return f"style {style.name}: {_digest(style.source)}"


def is_read_by(style: Style, made: Provenance) -> bool:
    """Whether the words were made by this version of the style, or by one that it replaces."""
    known = style_checksum(style), *(f"style {style.name}: {old}" for old in style.replaces)
    return not all(map(made.differs, known))


def graph_checksum(scan: Scan) -> str:
    """Of the viewpoints' places, to the millimetre, and of their links, in whatever order."""
    order = np.argsort(scan.viewpoints)
    rank = np.argsort(order)
    links = np.sort(rank[scan.edge_start] * len(scan) + rank[scan.edge_end])
    digest = hashlib.sha256("\n".join(sorted(scan.viewpoints)).encode())
    for array in np.rint(geometry.on_grid(scan.positions[order] * 1000)), links:
        digest.update(array.astype("<i8").tobytes())
    return f"graph of {scan.name}: {digest.hexdigest()[:16]}"


def labels_checksum(scan: Scan) -> str:
    """Of what the labels say, whatever form their files had."""
    rooms, sights = scan.rooms or [""] * len(scan), scan.sights or [[]] * len(scan)
    # Rounded, since machines differ in the last digit of an angle.
    seen = ([(name, round(way, 3), round(far, 3)) for name, way, far in view] for view in sights)
    labels = sorted(zip(scan.viewpoints, rooms, seen, strict=True))
    regions = sorted(zip(scan.viewpoints, scan.regions or (), strict=False))
    return f"labels of {scan.name}: {_digest(repr(labels) + repr(regions))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Part(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """The episodes of a merge that were `made` alike. Their path_ids are in `ranges`, each with
    both ends included, or else among the `names`."""

    made: Provenance
    ranges: tuple[tuple[int, int], ...] = ()
    names: tuple[str, ...] = ()

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.names)

    def has(self, path_id: int | str) -> bool:
        if isinstance(number := as_id(path_id), str):
            return number in self._names
        after = bisect(self.ranges, number, key=lambda ends: ends[0])
        return after > 0 and number <= self.ranges[after - 1][1]


class Merge:
    """The provenance of episodes from several sources. Each episode is added under its final id."""

    def __init__(self, sources: Iterable[Provenance]) -> None:
        kinds = {source.of_words for source in sources}
        self.is_mixed = len(kinds) > 1 or any(kind.parts for kind in kinds)
        self._ranges: dict[Provenance, list[list[int]]] = defaultdict(list)
        self._names: dict[Provenance, list[str]] = defaultdict(list)
        self._added: set[Provenance] = set()

    def add(self, path_id: int | str, made: Provenance) -> None:
        if not (self.is_mixed and made.style):
            return
        self._added.add(made)
        ranges, number = self._ranges[made.of_words], as_id(path_id)
        if isinstance(number, str):
            self._names[made.of_words].append(number)
        elif ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])

    def result(self, sources: Sequence[Provenance]) -> Provenance:
        """`sources` are given again, since a generated one knows its terms only at its end."""
        if not sources:
            return Provenance()
        if self.is_mixed:
            parts = (
                Part(_with_checksums(made, self._added), _united(ranges), tuple(self._names[made]))
                for made, ranges in self._ranges.items()
            )
            merged = Provenance(parts=tuple(parts))
        else:
            merged = _with_checksums(sources[0].of_words, sources)
        return replace(
            merged,
            terms=next((source.terms for source in sources if source.terms), None),
            altered=_altered({source.altered for source in sources}),
            for_val_seen=all(source.for_val_seen for source in sources),
        )


def _altered(kinds: set[str | None]) -> str | None:
    """Of a merge of sources of these kinds. Masked text is not false."""
    if kinds == {"false"}:
        return "false"
    if kinds & {"false", "partly"}:
        return "partly"
    return "masked" if "masked" in kinds else None


def _with_checksums(made: Provenance, sources: Iterable[Provenance]) -> Provenance:
    alike = (source.checksums for source in sources if source.of_words == made)
    return replace(made, checksums=tuple(sorted(set().union(*alike))))


def _united(ranges: list[list[int]]) -> tuple[tuple[int, int], ...]:
    united: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if united and first <= united[-1][1] + 1:
            united[-1] = united[-1][0], max(united[-1][1], last)
        else:
            united.append((first, last))
    return tuple(united)


class Checksum:
    """A running checksum of the graphs and paths used, whatever form their files had."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._digest = hashlib.sha256()
        self._under_terms = False
        self._graphs: dict[str, str] = {}

    def add(self, scan: Layout, *paths: Routes, data: Data | None = None) -> None:
        self._digest.update(scan.checksum.encode())
        if not isinstance(scan, Scan):  # A trajectory is all in its record.
            self._under_terms = self._under_terms or bool(split_of_house(scan.name))
            return
        if scan.name not in self._graphs:
            self._graphs[scan.name] = graph_checksum(scan)
        for routes in paths:
            self._digest.update(routes.nodes.astype("<i8").tobytes())
        self._under_terms = self._under_terms or (data or self._data).is_matterport(scan.name)

    def onto(self, provenance: Provenance | None = None) -> Provenance:
        """That provenance, with this checksum and the terms that cover these graphs."""
        provenance = provenance or Provenance()
        terms = TERMS_URL if self._under_terms else provenance.terms
        checksums = tuple(sorted({*provenance.checksums, *self._graphs.values()}))
        digest = self._digest.hexdigest()
        return replace(provenance, checksums=checksums, data_sha256=digest, terms=terms)


def meta_path(path: StrPath) -> Path:
    return Path(f"{Path(path)}.meta.json")  # A folder's name may end in a slash.


def without_their_meta(given: Iterable[Any]) -> list[Any]:
    """A pattern such as `*.json` finds each file's .meta.json too."""
    given = list(given)
    beside = {meta_path(Path(source)) for source in given if isinstance(source, str | Path)}
    return [
        source
        for source in given
        if not (isinstance(source, str | Path) and Path(source) in beside)
    ]


def encode_meta(meta: dict[str, Any]) -> bytes:
    stamped = {"format": FORMAT, "version": pathgen.__version__}
    stamped |= {key: value for key, value in meta.items() if key not in stamped}
    return msgspec.json.format(msgspec.json.encode(stamped)) + b"\n"


def read_meta(path: StrPath) -> dict[str, Any]:
    """The meta of the episode file `path`; empty if it has none."""
    beside = meta_path(path)
    meta: dict[str, Any] = read_json(beside, dict[str, Any]) if beside.is_file() else {}
    if meta.get("format", FORMAT) != FORMAT:
        raise PathgenError(
            f"{beside} has format {meta['format']}, and this pathgen reads {FORMAT}. Upgrade it."
        )
    return meta
