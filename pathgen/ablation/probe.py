"""A small test set, for agents whose every run costs money."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.episode_file import thinned
from pathgen.datasets.read import Source, read
from pathgen.datasets.rewrite import entries_of
from pathgen.datasets.shapes.r2r import episode_of
from pathgen.errors import PathgenError
from pathgen.seeding import key_of

# The share of runs whose outcome a mask changes, either way. A small follower's is 0.20 to 0.26
# under the masks of directions, and 0.31 with no words: see docs/language-models.md.
USUAL_CHANGE = 0.3


def probe(source: Source, n: int, *, seed: int = 0) -> Dataset:
    """Choose a seeded subset of instructions, with their ids unchanged, to ablate and run cheaply.

    Every path gives its first instruction before any gives a second, since different paths tell
    more. Twins stay together, unless `n` is odd. With one seed, a larger probe holds a smaller.

    Args:
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        n: How many instructions.
        seed: Decides the paths.

    Returns:
        A Dataset in the source's order. `meta["probe"]` has its `instructions`, those it is `of`,
        the `seed`, and the half-width of the 95% interval of a drop in success: `usual_margin`
        where 30% of runs change their outcome, and `worst_margin` where all do.

    Examples:
        >>> probe = pathgen.probe("demo", 100)
        >>> len(list(probe)), round(probe.meta["probe"]["usual_margin"], 2)
        (100, 0.11)
    """
    dataset = read(source)
    ranks = list(_ranks(dataset, int(seed)))
    if not 1 <= n <= len(ranks):
        raise PathgenError(
            f"`probe=` is {n:,}, and {dataset.name} has {len(ranks):,} instructions. "
            "Give a number from 1 to that."
        )
    chosen = set(sorted(range(len(ranks)), key=ranks.__getitem__)[:n])
    stays = bytes(at in chosen for at in range(len(ranks)))
    if dataset.stored and dataset.is_as_stored:
        subset = Dataset(dataset.stored.subset(stays), dataset.data, dataset.name)
    else:
        subset = dataset.derived(partial(_chosen, dataset, stays), dataset.name, {})
    # At worst the instructions of one path all fare alike, and count as one.
    paths = sum(ranks[at][0] == 0 for at in chosen)
    size = {"instructions": n, "of": len(ranks), "seed": int(seed)}
    margins = {
        "usual_margin": 1.96 * math.sqrt(USUAL_CHANGE / n),
        "worst_margin": min(1.96 / math.sqrt(paths), 1.0),
    }
    subset.meta = dataset.provenance.to_meta() | {"probe": size | margins}
    return subset


def _ranks(dataset: Dataset, seed: int) -> Iterator[tuple[int, int]]:
    """For each instruction: how many of its path come before it, and its path's lot."""
    before: Counter[str] = Counter()
    for episode in dataset.words_only():
        name = str(episode.path_id)
        lot = key_of(seed, "probe", min(name, str(episode.extra.get("twin_id", name))))
        for _ in episode.instructions:
            yield before[name], lot
            before[name] += 1


def _chosen(dataset: Dataset, stays: bytes) -> Iterator[Episode]:
    shape, entries = entries_of(Dataset(dataset))
    return (episode_of(entry.record) for entry in thinned(shape, entries, stays))
