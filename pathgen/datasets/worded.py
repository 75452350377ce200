"""Reading an episode's words again, in the style and among the labels that made them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import ScanGroup, along_outlines
from pathgen.datasets.provenance import Provenance, is_read_by, labels_checksum
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.registry import STYLES
from pathgen.routes.moves import Halt
from pathgen.routes.outline import Outline
from pathgen.routes.routes import Pose, Routes
from pathgen.routes.walks import Walks, is_outlined
from pathgen.styles.loader import DEFAULT_STYLE, load_style, style_from_toml
from pathgen.styles.style import Prover, Reckoned, Style, Texts
from pathgen.text.words import Span
from pathgen.world.data import Data
from pathgen.world.scan import Scan


class Worded(NamedTuple):
    """An episode's style, its start among the labels that its words used, and its path as nodes.

    `changed` says what is no longer as it was when the words were made, if anything. A trajectory's
    path is that of its `outline`.
    """

    style: Style
    pose: Pose
    path: list[int]
    changed: str | None = None

    @property
    def outline(self) -> Outline | None:
        return self.pose.outline

    @property
    def scan(self) -> Scan:
        """The graph, for a search among other walks. A trajectory has none."""
        return cast(Scan, self.pose.layout)

    @property
    def route(self) -> Routes:
        return routes_of([self], self.pose.as_published)

    def align(self, text: str) -> list[Span] | None:
        """Return each sentence with its stretch of `path`, or None unless the text is true."""
        return align_each([self], [[text]])[0][0]

    def reckoned(self, text: str) -> Reckoned | None:
        """Return the text's numbers, or None if it gives no degrees."""
        if not isinstance(self.style, Prover):
            return None
        along_outline = bool(self.outline) or is_outlined(self.scan, self.pose.as_published)
        return self.style.reckoned(text, along_outline)

    def step_at(self, halt: Halt) -> int:
        """Return the index in `path` at which a motion begins."""
        return halt.point if self.outline else halt.arrives


class Alike(NamedTuple):
    """The `routes` of episodes that were worded alike, and their `places` in a list."""

    places: Sequence[int]
    style: Style
    routes: Routes
    changed: str | None

    @property
    def can_be_followed(self) -> bool:
        """Whether other walks can be searched, which takes turns that are made edge by edge."""
        return isinstance(self.routes, Walks) and not is_outlined(
            self.routes.scan, self.routes.as_published
        )


def alike(worded: Sequence[Worded]) -> Iterator[Alike]:
    """Put them together for a style to read, but for those that never leave their start."""
    places = defaultdict(list)
    for at, (style, pose, path, changed) in enumerate(worded):
        if len(path) > 1:
            places[style, pose.layout, pose.as_published, changed].append(at)
    for (style, _, as_published, changed), these in places.items():
        yield Alike(these, style, routes_of([worded[at] for at in these], as_published), changed)


def align_each(worded: Sequence[Worded], texts: Texts) -> list[list[list[Span] | None]]:
    """As `Worded.align`, for each text of each episode. It is far quicker than a loop."""
    found: list[list[list[Span] | None]] = [[None] * len(said) for said in texts]
    for places, style, routes, _ in alike(worded):
        if isinstance(style, Prover):
            # On a fine graph, words speak of the outline.
            aligned = iter(style.align_all(routes.outlined, [texts[at] for at in places]))
            for at, steps in zip(places, routes.outline_steps(), strict=True):
                found[at] = list(islice(aligned, len(texts[at])))
                if routes.outlined is not routes:
                    found[at] = [
                        spans and [span.at(steps) for span in spans] for spans in found[at]
                    ]
    return found


def routes_of(worded: Sequence[Worded], as_published: bool = False) -> Routes:
    """Return the routes of episodes that share a layout."""
    paths = [episode.path for episode in worded]
    headings = np.array([math.radians(episode.pose.facing) for episode in worded])
    if not (outlines := [episode.outline for episode in worded if episode.outline]):
        return Walks.of(worded[0].scan, paths, headings, as_published)
    nodes, steps = np.fromiter(chain(*paths), np.intp), np.array(list(map(len, paths))) - 1
    return Routes(worded[0].pose.layout, nodes, steps, headings, outlines=outlines)


class AsWorded:
    """Call it with each episode of `source`. A `style`, and the labels of the source's own Data, go
    before those that the source remembers."""

    def __init__(
        self, source: Dataset, style: StrPath | None = None, as_published: bool = False
    ) -> None:
        self._source, self._provenance = source, source.provenance
        self._as_published = as_published
        self._style = None if style is None else load_style(style)
        self._known: dict[tuple[Provenance, Data], tuple[Style, Data]] = {}
        self._changes: dict[tuple[Provenance, Data, str], str | None] = {}
        self._warned = False

    def __call__(self, episode: Episode) -> Worded:
        made, data = key = self._provenance.of_episode(episode), self._source.data_of(episode)
        if key not in self._known:
            self._known[key] = self._style or self._style_of(made), self._labelled(made, data)
        style, labelled = self._known[key]
        if episode.positions is not None:
            routes = along_outlines(self._source, [episode], labelled)
            scan, pose, path = routes.layout.house, routes.poses()[0], routes.paths()[0]
        else:
            scan = self._source.scan_of(episode, labelled)
            path = self._source.nodes_of(episode, scan)
            pose = Pose.of(scan, path[0], episode.heading, self._as_published or made.as_published)
        if (place := (*key, scan.name if scan else "")) not in self._changes:
            self._changes[place] = self._change(made, style, scan)
        return Worded(style, pose, path, self._changes[place])

    def data_of(self, episode: Episode) -> Data:
        """Return the labelled Data of an episode that this was called with."""
        return self._known[self._provenance.of_episode(episode), self._source.data_of(episode)][1]

    def routes_of(self, group: ScanGroup) -> Routes:
        """Return a group's routes, with the labels and the rules of its first episode's words."""
        first, routes = self(group.episodes[0]), group.routes
        if not first.outline:
            return replace(routes, layout=first.scan, as_published=first.pose.as_published)
        if self.data_of(group.episodes[0]) is self._source.data_of(group.episodes[0]):
            return routes
        return along_outlines(self._source, group.episodes, self.data_of(group.episodes[0]))

    def of_group(self, group: ScanGroup) -> list[Worded]:
        """As a call for each episode, but quick where all were worded alike."""
        if self._provenance.parts:
            return list(map(self, group.episodes))
        first, routes = self(group.episodes[0]), self.routes_of(group)
        columns = routes.poses(), routes.paths(), repeat(first.changed)
        return list(map(Worded, repeat(first.style), *columns))

    def alike(self, group: ScanGroup) -> list[Alike]:
        if self._provenance.parts:
            return list(alike(self.of_group(group)))
        first = self(group.episodes[0])
        return [
            Alike(range(len(group.episodes)), first.style, self.routes_of(group), first.changed)
        ]

    def _change(self, made: Provenance, style: Style, scan: Scan | None) -> str | None:
        if not is_read_by(style, made):
            change, remedy = f"style {style.name} has changed", "Give the old template to `style=`"
        elif scan and style.uses_labels and made.differs(labels_checksum(scan)):
            change = f"the labels of scan {scan.name} have changed"
            remedy = "Give the old labels (`rooms=`, `objects=` or `data=`)"
        else:
            return None
        if not self._warned:
            self._warned = True
            warn(
                f"Since {self._source.name} was worded, {change}, so words that do not fit cannot "
                f"be checked. {remedy}, or word it anew with `pathgen describe`."
            )
        return change

    def users_style(self, episode: Episode) -> Style | None:
        """The style of a user's template, which may be in any language, or else `motion`, whose
        sides may be "clockwise" or "3 o'clock". It needs no graph."""
        made = self._provenance.of_episode(episode)
        return self._style_of(made) if made.template or made.style == "motion" else None

    def _style_of(self, made: Provenance) -> Style:
        name = made.style or DEFAULT_STYLE
        if made.template is not None:
            return style_from_toml(made.template, name)
        if name not in STYLES:
            raise PathgenError(
                f"The .meta.json of {self._source.name} names style {name}. Give `style=`."
            )
        return load_style(name)

    def _labelled(self, made: Provenance, data: Data) -> Data:
        places = {"rooms": made.rooms, "objects": made.objects}
        sources = {kind: path for kind, path in places.items() if path}
        for kind, path in sources.items():
            if kind not in data.label_sources and not Path(path).exists():
                raise PathgenError(
                    f"{self._source.name} was worded with the {kind} in {path}, which is not "
                    f"there, so its words cannot be checked. Give its place with `{kind}=`."
                )
        return data.with_labels(sources)
