"""New words for existing paths."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import msgspec

from pathgen import parallel
from pathgen.datasets.alignment import add_spans
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import in_place_of
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import ScanGroup, in_chunk_order
from pathgen.datasets.one_path import route_of
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.read import Source, read
from pathgen.datasets.runner import Chunk, Run, Tally, options_of
from pathgen.datasets.shapes.actions import Actions
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.routes.trajectory import Trajectory
from pathgen.sampling.wording import INSTRUCTIONS, Wording
from pathgen.styles.loader import DEFAULT_STYLE, load_style
from pathgen.world.data import DataLike
from pathgen.world.scan import Scan


def describe(
    source: Source,
    *,
    seed: int = 0,
    style: StrPath = DEFAULT_STYLE,
    instructions: int | None = INSTRUCTIONS,
    unique: bool = False,
    as_published: bool = False,
    jobs: int = 1,
) -> Dataset:
    """Give existing paths new instructions, each from its own heading.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        seed: The same seed gives the same records.
        style: "paper", "precise", "natural", "motion" or the path of a TOML template.
        instructions: How many wordings each path gets, from 1 to 100. None gives a file that is not
            plain R2R a new text for each old one, so that `export` to "same" keeps its shape.
        unique: Drop paths whose words fit another goal too, as the precise style always does.
            After a pass, `meta["dropped_ids"]` lists them.
        as_published: Call a leg straight however far its small turns bend it, as the paper does.
        jobs: Worker processes; -1 is one a core. It does not change the records.

    Returns:
        A Dataset of the same episodes, with the same ids and order. Other keys are kept, but for
        those that restate the old words, such as token ids. A trajectory's `extra` gains `spans`.

    Examples:
        >>> described = pathgen.describe("demo", style="natural", instructions=1)
        >>> pathgen.verify(described).true
        1.0
    """
    options = options_of(describe, locals(), without=["source", "style", "instructions"])
    source = read(source).reread(prefers_walks=True, reads_headings=True)
    if instructions is None:
        worded = partial(describe, source, style=style, jobs=jobs, **options)
        return in_place_of(source, lambda count: worded(instructions=count)) or worded()
    dataset = source.reread(doubts_text=False)
    dataset.meta = {}  # The words are new, so it does not matter if the graphs have changed.
    wording = Wording(load_style(style), instructions, unique)
    provenance = Provenance.of_style(wording.style, dataset.data, dataset.scans(), as_published)
    if dataset.reader and dataset.reader.walks_file:
        walks = os.path.abspath(dataset.reader.walks_file)
        provenance = msgspec.structs.replace(provenance, walks=walks, walks_have_headings=True)
    provenance = provenance.on_paths_of(source.provenance)
    if dataset.reader and isinstance(dataset.reader.shape(), Actions):
        provenance = msgspec.structs.replace(provenance, **asdict(dataset.reader.actions))
    options.update(source=dataset.name, style=wording.style.name, instructions=instructions)
    run = Run("describe", options, dataset.data, provenance, jobs)
    if isinstance(source.meta.get("cut"), dict):
        run.meta["cut"] = source.meta["cut"]

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        for groups in run.read(dataset, trajectories=True):
            for group in groups:
                if unique:
                    dataset.require_paths(group.episodes, "`unique=` needs a graph. Drop that.")
                group.routes = replace(group.routes, as_published=as_published)
            yield partial(reworded, groups, wording, seed)

    return run.generate(dataset.name, tasks)


def describe_path(
    path: Iterable[Any] | Trajectory,
    scan: Scan | str | None = None,
    heading: float | None = None,
    *,
    data: DataLike = None,
    seed: int = 0,
    style: StrPath = DEFAULT_STYLE,
) -> str:
    """Word one path, or a trajectory that an agent has just walked.

    Args:
        path: Its viewpoints, or a `trajectory` as in a results file: [viewpoint, heading,
            elevation] for each step, or DUET's lists of viewpoints. It may loop, and turns in place
            are left out. Or a `Trajectory` or an array of positions, which needs no scan.
        scan: The house, or its name.
        heading: The direction faced at the start, in radians. Give it unless the trajectory's
            first step has one.
        data: Where a house that is given by name is: a `Data` or a folder. The default is
            PATHGEN_DATA, then the cache. In a loop, pass one `Data`, so that it is loaded once.
        seed: Another seed gives another wording.
        style: "paper", "precise", "natural", "motion" or the path of a TOML template.

    Returns:
        An instruction that is true of the path. In the precise style it also fixes the goal
        wherever words can.

    Examples:
        >>> pathgen.describe_path(["v000", "v001", "v002"], "demo-0", heading=0.0)
        'Turn right, then continue straight for 3 meters. Wait here.'
    """
    if isinstance(path, str | Episode):
        raise PathgenError("Give a list of viewpoints. For whole episodes, use pathgen.describe.")
    route = route_of(path, scan, heading, data)
    speech = load_style(style).speak_all(route.outlined, route.keys(seed), count=1)
    return speech.instructions[0][0]


def reworded(groups: list[ScanGroup], wording: Wording, seed: int) -> Iterator[Chunk]:
    """Yield the groups' episodes with new words, in their chunk's order, as one chunk."""
    total, by_group = Tally(), []
    for group in groups:
        speech, tally = wording.word(group.routes, group.routes.keys(seed))
        texts = dict(zip(speech.kept, speech.instructions, strict=True))
        episodes: list[Episode | None] = []
        for index, episode in enumerate(group.episodes):
            episodes.append(episode.reworded(texts[index]) if index in texts else None)
            if index not in texts:
                tally.dropped_ids.append(episode.path_id)
        add_spans(episodes, group.routes, wording.style)
        total.add(tally)
        by_group.append(episodes)
    yield [episode for episode in in_chunk_order(groups, by_group) if episode is not None], total
