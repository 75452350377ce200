"""Room-for-Room: longer paths, made by joining one path's end to another's start."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from msgspec.structs import replace

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FALSE_TEXT, FIRST_ID, Episode
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.read import Source, read
from pathgen.datasets.runner import Run, options_of
from pathgen.datasets.worded import AsWorded
from pathgen.errors import PathgenError
from pathgen.routes.walks import Walks
from pathgen.sampling.env import ValSeenPaths
from pathgen.sampling.pool import check_first_id
from pathgen.sampling.wording import MAX_INSTRUCTIONS
from pathgen.styles.style import Style
from pathgen.world.geometry import SUCCESS_METRES
from pathgen.world.scan import Scan


def join(source: Source, *, first_id: int = FIRST_ID, as_published: bool = False) -> Dataset:
    """Join each path to every path that starts within 3 m of its end, as Room-for-Room does.

    People's instructions are joined in all pairs, as in R4R. Generated text is worded anew in its
    own style, so that it is true of the joined path, and that path contains none of val_seen's.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        first_id: The first path_id. 0 gives R4R's own numbering.
        as_published: Join generated text as people's is, though it then stops in mid-route.

    Returns:
        A Dataset. An episode's `extra` has `first_path_id`, `second_path_id`, `shortest_path` and
        `shortest_path_distance`.

    Examples:
        >>> joined = pathgen.join("demo")
        >>> len(next(iter(joined)).instructions)
        9
    """
    check_first_id(first_id)
    source = read(source)
    run = Run("join", options_of(join, locals()), source.data)
    by_scan: dict[str, list[Episode]] = defaultdict(list)
    for groups in run.read(source):
        for group in groups:
            by_scan[group.walks.scan.name] += group.episodes
    if as_published:
        houses = [_Joins(source.scan_of(halves[0]), halves) for halves in by_scan.values()]
    else:
        houses = _joins_in_their_style(source, list(by_scan.values()))

    run.provenance = inherited = replace(source.provenance, parts=())
    if houses and (style := houses[0].style):
        fresh = Provenance.of_style(style, source.data, (house.scan for house in houses))
        run.provenance = replace(
            fresh.on_paths_of(inherited),
            rooms=fresh.rooms or inherited.rooms,
            objects=fresh.objects or inherited.objects,
        )

    def make() -> Iterator[Episode]:
        episodes = (episode for house in houses for episode in house.episodes())
        for path_id, episode in enumerate(episodes, start=first_id):
            episode.path_id = path_id
            yield episode

    summary = Counter(episodes=0, unjoined=0, paths=0, instructions=0, scans=len(houses))
    for house in houses:
        summary.update(house.counts())
    return source.derived(make, f"{source.name} joined", run.finish(summary=dict(summary)))


@dataclass
class _Joins:
    """The joins among the `halves` of one scan. With a `style`, they get new words in it."""

    scan: Scan
    halves: list[Episode]
    style: Style | None = None
    val_seen: ValSeenPaths | None = None

    def counts(self) -> Counter[str]:
        """Count the halves, those in no join, the joins and their instructions."""
        used: set[int] = set()
        paths = instructions = 0
        for first, seconds in self._partners():
            used.update(map(id, [first, *seconds] if seconds else ()))
            paths += len(seconds)
            instructions += sum(self._wordings(first, second) for second in seconds)
        unjoined = len(self.halves) - len(used)
        return Counter(
            episodes=len(self.halves), unjoined=unjoined, paths=paths, instructions=instructions
        )

    def episodes(self) -> Iterator[Episode]:
        for first, seconds in self._partners():
            paths = [self._path(first, second) for second in seconds]
            texts = self._texts(first, seconds, paths)
            for second, path, instructions in zip(seconds, paths, texts, strict=True):
                yield self._episode(first, second, path, instructions)

    def _partners(self) -> Iterator[tuple[Episode, list[Episode]]]:
        scan, val_seen = self.scan, self.val_seen
        starts = np.array([scan.node_of[episode.path[0]] for episode in self.halves])
        for first in self.halves:
            gaps = scan.distances_from(scan.node_of[first.path[-1]])[starts]
            near = (self.halves[at] for at in np.flatnonzero(gaps <= SUCCESS_METRES))
            if val_seen:
                near = (one for one in near if not val_seen.lie_in(scan, self._path(first, one)))
            yield first, list(near)

    def _path(self, first: Episode, second: Episode) -> list[int]:
        a, b = ([self.scan.node_of[name] for name in half.path] for half in (first, second))
        return a[:-1] + self.scan.way(a[-1], b[0]) + b[1:]

    def _wordings(self, first: Episode, second: Episode) -> int:
        pairs = len(first.instructions) * len(second.instructions)
        return min(pairs, MAX_INSTRUCTIONS) if self.style else pairs

    def _texts(
        self, first: Episode, seconds: list[Episode], paths: list[list[int]]
    ) -> list[list[str]]:
        if not (self.style and paths):
            pairs = (product(first.instructions, second.instructions) for second in seconds)
            return [[a + b for a, b in each] for each in pairs]
        scan, counts = self.scan, [self._wordings(first, second) for second in seconds]
        walks = Walks.of(scan, paths, [first.heading] * len(paths))
        speech = self.style.speak(walks.outlined, walks.keys(0), max(1, *counts), unique=False)
        return [texts[:count] for texts, count in zip(speech.instructions, counts, strict=True)]

    def _episode(
        self, first: Episode, second: Episode, path: list[int], instructions: list[str]
    ) -> Episode:
        scan, shortest = self.scan, self.scan.way(path[0], path[-1])
        episode = Episode(
            path_id=0,
            scan=scan.name,
            path=[scan.viewpoints[node] for node in path],
            heading=first.heading,
            distance=round(scan.length_of(path), 2),
            instructions=instructions,
            extra={
                "first_path_id": first.path_id,
                "second_path_id": second.path_id,
                "shortest_path": [scan.viewpoints[node] for node in shortest],
                "shortest_path_distance": round(float(scan.length_of(shortest)), 6),
            },
        )
        if not self.style and (first.has_false_text or second.has_false_text):
            episode.extra[FALSE_TEXT] = "join"
        return episode


def _joins_in_their_style(source: Dataset, by_scan: list[list[Episode]]) -> list[_Joins]:
    if source.provenance.parts:
        raise PathgenError(
            f"{source.name} mixes kinds of text, so a joined path has no one style. Join each kind "
            "by itself, or word them alike first with `pathgen describe`."
        )
    if source.meta.get("command") in ("ablate", "negatives"):
        raise PathgenError(
            f"The text of {source.name} is wrong on purpose. Join the true episodes first."
        )
    as_worded = AsWorded(source)
    worded = [as_worded(halves[0]) for halves in by_scan]
    # With no .meta.json, the paper's text still gives itself away by being provably true.
    generated = source.provenance.style or any(
        one.align(text)
        for one, halves in zip(worded, by_scan, strict=True)
        for text in halves[0].instructions[:1]
    )
    val_seen = ValSeenPaths(source.data) if generated else None
    return [
        _Joins(one.scan, halves, one.style if generated else None, val_seen)
        for one, halves in zip(worded, by_scan, strict=True)
    ]
