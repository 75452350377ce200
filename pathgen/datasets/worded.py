"""Reading an episode's words again, in the style and among the labels that made them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import ScanGroup, along_outlines
from pathgen.datasets.provenance import Provenance, is_read_by, labels_checksum
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.registry import STYLES
from pathgen.routes.outline import needs_outline, outlined_path
from pathgen.routes.walks import Pose, Walks
from pathgen.styles.loader import DEFAULT_STYLE, load_style, style_from_toml
from pathgen.styles.style import Match, Prover, Style, as_prover
from pathgen.text.sentences import Span
from pathgen.world.data import Data
from pathgen.world.scan import Scan


class Worded(NamedTuple):
    """An episode's style, its start in a scan that has its labels, and its path as nodes.

    `changed` says what is no longer as it was when the words were made, if anything.
    """

    style: Style
    pose: Pose
    path: list[int]
    changed: str | None = None

    def align(self, text: str) -> list[Span] | None:
        """Return each sentence with its stretch of `path`, or None unless the text is true."""
        if not isinstance(self.style, Prover):
            return None
        pose, path, steps = outlined_path(self.pose, self.path)
        spans = self.style.align(text, pose, path)
        return spans and ([span.at(steps) for span in spans] if steps else spans)

    def turns_said(self, text: str) -> set[int] | None:
        """Return the steps whose turns a true text names. It is None on a graph that is fine."""
        if isinstance(self.style, Prover) and self.can_be_followed:
            return self.style.turns_said(text, self.pose, self.path)
        return None

    def match(self, texts: Iterable[str]) -> Iterator[Match]:
        pose, path, _ = outlined_path(self.pose, self.path)
        return as_prover(self.style).match(texts, pose, path)

    @property
    def can_be_followed(self) -> bool:
        """Whether other walks can be searched, which takes turns that are made edge by edge."""
        scan = self.pose.scan
        return scan.shows_other_ways and not needs_outline(scan, self.pose.as_published)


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
            walks = along_outlines(self._source, [episode], labelled)
            return Worded(
                style, walks.poses()[0], walks.paths()[0], self._change(made, style, None)
            )
        scan = self._source.scan_of(episode, labelled)
        path = self._source.nodes_of(episode, scan)
        if (place := (*key, scan.name)) not in self._changes:
            self._changes[place] = self._change(made, style, scan)
        pose = Pose.of(scan, path[0], episode.heading, self._as_published or made.as_published)
        return Worded(style, pose, path, self._changes[place])

    def data_of(self, episode: Episode) -> Data:
        """Return the labelled Data of an episode that this was called with."""
        return self._known[self._provenance.of_episode(episode), self._source.data_of(episode)][1]

    def walks_of(self, group: ScanGroup) -> Walks:
        """Return a group's walks, with the labels and the rules of its first episode's words."""
        pose, walks = self(group.episodes[0]).pose, group.walks
        if pose.scan.shows_other_ways:
            return replace(walks, scan=pose.scan, as_published=pose.as_published)
        if pose.scan.names == walks.scan.names:
            return walks
        return along_outlines(self._source, group.episodes, self.data_of(group.episodes[0]))

    def of_group(self, group: ScanGroup) -> list[Worded]:
        """As a call for each episode, but quick where all were worded alike."""
        if self._provenance.parts:
            return list(map(self, group.episodes))
        style, _, _, changed = self(group.episodes[0])
        walks = self.walks_of(group)
        return list(map(Worded, repeat(style), walks.poses(), walks.paths(), repeat(changed)))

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

    def own_style(self, episode: Episode) -> Style | None:
        """The style of a user's template, which may be in any language. It needs no graph."""
        made = self._provenance.of_episode(episode)
        return self._style_of(made) if made.template else None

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
