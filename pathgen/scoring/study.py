"""The whole study in one call, for an agent that is a Python function."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from pathgen.ablation.ablate import ablate
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError, naming
from pathgen.scoring.diagnose import diagnose
from pathgen.scoring.diagnosis import Diagnosis
from pathgen.scoring.results import read_runs
from pathgen.text.words import MASK


def study(
    agent: Callable[[Dataset], Any],
    source: Source,
    *,
    masks: Iterable[str] = ("swap", "left-right", "spatial", "all"),
    token: str = MASK,
    success: str | None = None,
    strict: bool = True,
    seed: int = 0,
) -> Diagnosis:
    """Make the ablations, run an agent on the original and on each, and diagnose it.

    Args:
        agent: Called with a Dataset for each mask, whose episodes are copies. It returns a
            trajectory for each instruction of each episode, in order; or a mapping from instr_ids
            to trajectories; or records, as `score` takes them. A trajectory lists viewpoints,
            from the start on.
        source: A Dataset, a split's name, a file's path, a list of episodes or one episode.
        masks: As for `ablate`. The default ones need no tagger.
        token: What stands for a hidden word.
        success: "r2r" or "reverie", as for `score`.
        strict: Refuse trajectories that jump, as for `score`.
        seed: For the "random" mask and the bootstrap.

    Returns:
        What `diagnose` does.

    Examples:
        >>> def deaf(episodes):
        ...     return [episode.path for episode in episodes for _ in episode.instructions]
        >>> pathgen.study(deaf, pathgen.sample("demo", 40)).listens
        False
    """
    original = read(source)
    sets = {ORIGINAL: original}
    for mask in [masks] if isinstance(masks, str) else masks:
        sets[mask] = ablate(original, mask, token=token, seed=seed)
    for episodes in sets.values():
        len(episodes)  # A set that cannot be made fails now, before the agent has spent any time.
    results = {}
    for name, episodes in sets.items():
        returned = agent(episodes.mapped(_copies, episodes.name, episodes.meta))
        with naming(f"The agent's run for {name}"):
            results[name] = _records(returned, original)
            read_runs(results[name], original, strict=strict)  # A fault stops the study at once.
    return diagnose(results, original, success=success, strict=strict, seed=seed)


def _copies(episodes: Iterator[Episode]) -> Iterator[Episode]:
    """An agent that changes its episodes must not change those that it is scored against."""
    for episode in episodes:
        path, texts = list(episode.path), list(episode.instructions)
        yield episode.changed(path=path, instructions=texts, extra=deepcopy(episode.extra))


def _records(returned: Any, episodes: Dataset) -> list[dict[str, Any]]:
    ids = [instr_id for episode in episodes for instr_id in episode.instr_ids()]
    if not isinstance(returned, Iterable):
        raise PathgenError(f"it returned {repr(returned)[:40]}. Return its trajectories.")
    if isinstance(returned, Mapping):
        returned = [{"instr_id": key, "trajectory": walk} for key, walk in returned.items()]
    # Copied as they come, since an agent may fill one list again and again.
    items = [_plain(item) for item in returned]
    if not (items and isinstance(items[0], dict)):
        if len(items) != len(ids):
            raise PathgenError(
                f"it returned {len(items):,} trajectories for the {len(ids):,} instructions of "
                f"{episodes.name}. Return one for each instruction of each episode, in order."
            )
        return [{"instr_id": key, "trajectory": walk} for key, walk in zip(ids, items, strict=True)]
    records = (item for item in items if isinstance(item, dict))
    named = {str(record["instr_id"]) for record in records if "instr_id" in record}
    if named and (missing := [key for key in ids if key not in named]):
        raise PathgenError(
            f"it returned nothing for {len(missing):,} of {len(ids):,} instructions, such as "
            f"{missing[0]}. Return a trajectory for each of every episode's `instr_ids()`."
        )
    return items


def _plain(value: Any) -> Any:
    """A copy that has lists for arrays."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
