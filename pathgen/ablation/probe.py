"""A small test set, for agents whose every run costs money."""

import math
from collections import Counter
from collections.abc import Iterator

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import keeping
from pathgen.datasets.episode import Episode
from pathgen.datasets.read import Source, read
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
    # For each instruction: its place among those of its path, the path's random lot, and its id.
    candidates: list[tuple[int, int, str]] = []
    seen: Counter[str] = Counter()
    for episode in dataset.words_only():
        path_id = str(episode.path_id)
        lot = key_of(int(seed), "probe", min(path_id, str(episode.extra.get("twin_id", path_id))))
        for _ in episode.instructions:
            candidates.append((seen[path_id], lot, path_id))
            seen[path_id] += 1
    if not 1 <= n <= len(candidates):
        raise PathgenError(
            f"`probe=` is {n:,}, and {dataset.name} has {len(candidates):,} instructions. "
            "Give a number from 1 to that."
        )
    candidates.sort(key=lambda candidate: candidate[:2])
    quotas = Counter(path_id for _, _, path_id in candidates[:n])
    size = {"instructions": n, "of": len(candidates), "seed": int(seed)}
    margins = {
        "usual_margin": 1.96 * math.sqrt(USUAL_CHANGE / n),
        # At worst the instructions of one path all fare alike, and count as one.
        "worst_margin": min(1.96 / math.sqrt(len(quotas)), 1.0),
    }

    def chosen(episodes: Iterator[Episode]) -> Iterator[Episode]:
        left = quotas.copy()
        for episode in episodes:
            path_id, count = str(episode.path_id), len(episode.instructions)
            if not count or left[path_id] > 0:
                yield keeping(episode, [index < left[path_id] for index in range(count)])
                left[path_id] -= count

    meta = dataset.provenance.to_meta() | {"probe": size | margins}
    return dataset.mapped(chosen, dataset.name, meta)
