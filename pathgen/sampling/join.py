"""Room-for-Room: longer paths, made by joining one path's end to another's start."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import FALSE_TEXT, FIRST_ID, Episode
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.read import Source, read
from pathgen.datasets.runner import Run, options_of
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.errors import PathgenError
from pathgen.parallel import batched
from pathgen.routes.walks import Walks
from pathgen.sampling.env import val_seen_test
from pathgen.sampling.pool import check_first_id
from pathgen.sampling.wording import MAX_INSTRUCTIONS
from pathgen.styles.style import Style
from pathgen.world.geometry import SUCCESS_METRES
from pathgen.world.scan import Scan

WORDED_AT_ONCE = 1000


class Join(NamedTuple):
    first: Episode
    second: Episode
    path: list[int]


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
    firsts = [halves[0] for halves in by_scan.values()]
    scans, style, leaks = list(map(source.scan_of, firsts)), None, None
    run.provenance = inherited = replace(source.provenance, parts=())
    if not as_published and (worded := _generated_text(source, firsts)):
        scans, style = [one.scan for one in worded], worded[0].style
        leaks, fresh = val_seen_test(source.data), Provenance.of_style(style, source.data, scans)
        run.provenance = replace(
            fresh.on_paths_of(inherited),
            rooms=fresh.rooms or inherited.rooms,
            objects=fresh.objects or inherited.objects,
        )

    def make() -> Iterator[Episode]:
        summary = Counter(episodes=0, unjoined=0, paths=0, instructions=0, scans=len(scans))
        for scan, halves in zip(scans, by_scan.values(), strict=True):
            unjoined = set(map(id, halves))
            for joins in batched(_joins(scan, halves, leaks), WORDED_AT_ONCE):
                unjoined -= {id(half) for one in joins for half in (one.first, one.second)}
                for episode in _episodes(scan, joins, style):
                    episode.path_id = first_id + summary["paths"]
                    summary["paths"] += 1
                    summary["instructions"] += len(episode.instructions)
                    yield episode
            summary.update(episodes=len(halves), unjoined=len(unjoined))
        run.finish(summary=dict(summary))

    return source.derived(make, f"{source.name} joined", run.finish())


def _generated_text(source: Dataset, firsts: list[Episode]) -> list[Worded]:
    """Return how each scan's first episode was worded, or nothing if the text is people's."""
    if source.provenance.parts:
        raise PathgenError(
            f"{source.name} mixes kinds of text, so a joined path has no one style. Join each kind "
            "by itself, or word them alike first with `pathgen describe`."
        )
    if source.meta.get("command") in ("ablate", "negatives"):
        raise PathgenError(
            f"The text of {source.name} is wrong on purpose. Join the true episodes first."
        )
    worded = list(map(AsWorded(source), firsts))
    # With no .meta.json, the paper's text still gives itself away by being provably true.
    generated = source.provenance.style or any(
        one.align(text)
        for one, first in zip(worded, firsts, strict=True)
        for text in first.instructions[:1]
    )
    return worded if generated else []


def _joins(
    scan: Scan, halves: list[Episode], leaks: Callable[[Scan, list[int]], bool] | None
) -> Iterator[Join]:
    nodes = [[scan.node_of[viewpoint] for viewpoint in half.path] for half in halves]
    starts = np.array([path[0] for path in nodes])
    for first, (*lead, end) in zip(halves, nodes, strict=True):
        for at in np.flatnonzero(scan.distances_from(end)[starts] <= SUCCESS_METRES):
            path = lead + scan.way(end, nodes[at][0]) + nodes[at][1:]
            if not (leaks and leaks(scan, path)):
                yield Join(first, halves[at], path)


def _episodes(scan: Scan, joins: Sequence[Join], style: Style | None) -> Iterator[Episode]:
    """With a `style`, the joins get new words in it, as many as they would have had without."""
    texts = [
        [a + b for a, b in product(first.instructions, second.instructions)]
        for first, second, _ in joins
    ]
    if style:
        walks = Walks.of(scan, [one.path for one in joins], [one.first.heading for one in joins])
        count = min(max(1, *map(len, texts)), MAX_INSTRUCTIONS)
        speech = style.speak_all(walks.outlined, walks.keys(0), count)
        texts = [new[: len(old)] for new, old in zip(speech.instructions, texts, strict=True)]
    for (first, second, path), instructions in zip(joins, texts, strict=True):
        shortest = scan.way(path[0], path[-1])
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
        if not style and (first.has_false_text or second.has_false_text):
            episode.extra[FALSE_TEXT] = "join"
        if "val_seen" in (first.extra.get("split"), second.extra.get("split")):
            episode.extra["split"] = "val_seen"
        yield episode
