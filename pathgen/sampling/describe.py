"""New words for existing paths."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from pathgen import parallel, seeding
from pathgen.datasets.dataset import Dataset, ScanGroup, in_chunk_order
from pathgen.datasets.episode import Episode
from pathgen.datasets.one_path import walk_of
from pathgen.datasets.provenance import Checksum, Provenance
from pathgen.datasets.read import Source, read
from pathgen.datasets.same import in_place_of
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.sampling.wording import Chunk, Generated, Tally, Wording
from pathgen.styles.loader import load_style
from pathgen.world.data import DataLike
from pathgen.world.scan import Scan
from pathgen.world.walks import Walks


def describe(
    source: Source,
    *,
    seed: int = 0,
    style: StrPath = "paper",
    instructions: int | None = 3,
    unique: bool = False,
    as_published: bool = False,
    jobs: int = 1,
) -> Dataset:
    """Give existing paths new instructions, each from its own heading.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        seed: The same seed gives the same records.
        style: "paper", "precise", "natural" or the path of a TOML template.
        instructions: How many wordings each path gets, from 1 to 100. None gives a file that is not
            plain R2R a new text for each old one, so that `export` to "same" keeps its shape.
        unique: Drop paths whose words fit another goal too, as the precise style always does.
            After a pass, `meta["dropped_ids"]` lists them.
        as_published: Call a leg straight however far its small turns bend it, as the paper does.
        jobs: Worker processes; -1 is one a core. It does not change the records.

    Returns:
        A Dataset of the same episodes, with the same ids and order. Other keys are kept, but for
        those that restate the old words, such as token ids.

    Examples:
        >>> described = pathgen.describe("demo", style="natural", instructions=1)
        >>> pathgen.verify(described).true
        1.0
    """
    if instructions is None:
        source = read(source)
        worded = partial(
            describe,
            source,
            seed=seed,
            style=style,
            unique=unique,
            as_published=as_published,
            jobs=jobs,
        )
        return in_place_of(source, lambda count: worded(instructions=count)) or worded()
    dataset = read(source).paths_only().on_any_graph()
    wording = Wording(load_style(style), instructions, unique)
    provenance = Provenance.of_style(wording.style, dataset.data, _scans_of(dataset), as_published)
    options = {"source": dataset.name, "seed": seed, **wording.options}
    options["as_published"] = as_published
    meta = {"command": "describe", "options": options, **provenance.to_meta()}

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        checksum = Checksum(dataset.data)
        for chunk in dataset.map_chunks(list):
            groups = dataset.by_scan(chunk)
            for group in groups:
                checksum.add(group.walks.scan, group.walks)
                group.walks = replace(group.walks, as_published=as_published)
            yield partial(_reword, groups, wording, seed)
        meta.update(checksum.onto(provenance).to_meta())

    return Generated(tasks, dataset.data, dataset.name, meta, jobs)


def describe_path(
    path: Iterable[Any],
    scan: Scan | str,
    heading: float | None = None,
    *,
    data: DataLike = None,
    seed: int = 0,
    style: StrPath = "paper",
) -> str:
    """Word one path, or a trajectory that an agent has just walked.

    Args:
        path: Its viewpoints, or a `trajectory` as in a results file: [viewpoint, heading,
            elevation] for each step, or DUET's lists of viewpoints. It may loop, and turns in place
            are left out.
        scan: The house, or its name.
        heading: The direction faced at the start, in radians. Give it unless the trajectory's
            first step has one.
        data: Where a house that is given by name is: a `Data` or a folder. The default is
            PATHGEN_DATA, then the cache. In a loop, pass one `Data`, so that it is loaded once.
        seed: Another seed gives another wording.
        style: "paper", "precise", "natural" or the path of a TOML template.

    Returns:
        An instruction that is true of the path. In the precise style it also fixes the goal
        wherever words can.

    Examples:
        >>> pathgen.describe_path(["v000", "v001", "v002"], "demo-0", heading=0.0)
        'Turn right, then continue straight for 3 meters. Wait here.'
    """
    if isinstance(path, str | Episode):
        raise PathgenError("Give a list of viewpoints. For whole episodes, use pathgen.describe.")
    walks = walk_of(path, scan, heading, data)
    speech = load_style(style).speak(walks, _keys(walks, seed), count=1, unique=False)
    return speech.instructions[0][0]


def _scans_of(dataset: Dataset) -> Iterator[Scan]:
    examples = {episode.scan: episode for episode in dataset}
    yield from map(dataset.scan_of, examples.values())


def _keys(walks: Walks, seed: int) -> seeding.Keys:
    scan = walks.scan
    return seeding.pair_keys(seed, scan.name, scan.viewpoints, walks.starts, walks.goals)


def _reword(groups: list[ScanGroup], wording: Wording, seed: int) -> Iterator[Chunk]:
    total, reworded = Tally(), []
    for group in groups:
        speech, tally = wording.word(group.walks, _keys(group.walks, seed))
        texts = dict(zip(speech.kept, speech.instructions, strict=True))
        episodes: list[Episode | None] = []
        for index, episode in enumerate(group.episodes):
            episodes.append(episode.reworded(texts[index]) if index in texts else None)
            if index not in texts:
                tally.dropped_ids.append(episode.path_id)
        total.add(tally)
        reworded.append(episodes)
    yield [episode for episode in in_chunk_order(groups, reworded) if episode is not None], total
