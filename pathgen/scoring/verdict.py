"""Whether an agent listens to directions, by the sharpest ablation that is a fair test."""

import math
from collections.abc import Iterator, Mapping
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from pathgen.ablation.ablate import ablate_quietly
from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.errors import counted
from pathgen.scoring.diagnosis import Condition
from pathgen.scoring.entries import identities
from pathgen.scoring.failures import Outcomes
from pathgen.scoring.results import Results
from pathgen.scoring.twins import twins_verdict
from pathgen.world.geometry import Floats

# A drop matters from this share of the agent's success up.
MATTERS = 0.1
# A bootstrap of a few paths that fare alike gives an interval of no width. Chance makes six paths
# all fare worse once in 64 times, and a tenth of all paths goes unseen among 30 once in 24 times.
FEWEST_WORSE, FEWEST_SUCCEEDING = 6, 30
_NO_TEST = "To tell whether this agent listens to directions, add its results for swap."
_TOO_FEW = "too few to tell. Run it on more episodes."


class Evidence(NamedTuple):
    """What is known of one agent.

    Attributes:
        original: An instruction succeeds here if it does for any seed.
        successes: By condition, a row for each seed, with how often it succeeds on each path.
        results: Those of its first seed, as they were given.
    """

    conditions: dict[str, Condition]
    original: Outcomes
    successes: dict[str, Floats]
    results: Mapping[str, Results]

    def drops(self, name: str) -> Floats:
        return self.successes[ORIGINAL] - self.successes[name]


def verdict_on(agent: Evidence, source: Dataset) -> tuple[bool | None, str]:
    """Return whether it listens, and why."""
    tests = [name for name, mask in MASKS.items() if mask.direction_test and name in agent.results]
    if not tests:
        twins = agent.conditions[ORIGINAL].twins_by_kind
        return (
            twins_verdict(twins) if twins and agent.original.rule == "robot" else (None, _NO_TEST)
        )
    if not agent.original.succeeds.any():
        return None, "This agent never succeeds, so there is no telling whether it listens."
    flaws = []
    for name in reversed(tests):
        listens, verdict = _by_one_test(name, agent.conditions)
        if not (flaw := _flaw(name, listens, agent, source)):
            return listens, verdict
        flaws.append(flaw)
    return None, f"There is no telling whether this agent listens to directions: {flaws[0]}"


def _flaw(name: str, listens: bool | None, agent: Evidence, source: Dataset) -> str | None:
    """Return why this mask is no fair test."""
    test, original, results = MASKS[name].direction_test, agent.original, agent.results
    own = identities(results[name])
    for other in ORIGINAL, *MASKS:
        if other != name and other in results and own & identities(results[other]):
            return (
                f"the same results were given for {other} and for {name}, so nothing shows "
                f"what {test} does. Give each run's file."
            )
    # Success can drop only where the text changes, so a small drop may be the mask's fault.
    succeeded = set(compress(original.instr_ids, original.succeeds))
    needed = math.ceil(MATTERS * len(succeeded)) if listens is False else 1
    changed = filter(succeeded.__contains__, _changed_ids(source.words_only(), name))
    if (count := len(list(islice(changed, needed)))) < needed:
        return (
            f"{test} changes {f'only {count:,}' if count else 'none'} of the "
            f"{len(succeeded):,} instructions on which it succeeds. Test it on texts that say "
            "left or right, such as those of `pathgen pairs`."
        )
    worse = int((agent.drops(name).sum(axis=0) > 0).sum())
    succeeding = len(np.unique(original.paths[original.succeeds]))
    if listens and worse < FEWEST_WORSE:
        return f"{test} makes it fare worse on {counted(worse, 'path')}, {_TOO_FEW}"
    if not listens and succeeding < FEWEST_SUCCEEDING:
        return f"it succeeds on {counted(succeeding, 'path')}, {_TOO_FEW}"
    return None


def _by_one_test(name: str, conditions: dict[str, Condition]) -> tuple[bool | None, str]:
    success = conditions[ORIGINAL].sr
    test = conditions[name]
    low, high = test.interval or (0.0, 0.0)
    effect = (
        f"{MASKS[name].direction_test} takes its success from {success:.1%} to {test.sr:.1%} "
        f"(the drop is between {100 * low:.1f} and {100 * high:.1f} points, with 95% confidence)."
    )
    if low > 0 and success - test.sr >= MATTERS * success:
        return True, f"This agent listens to directions: {effect}"
    if high < MATTERS * success:
        return False, f"This agent {'barely uses' if low > 0 else 'ignores'} directions: {effect}"
    return None, f"It is unclear whether this agent listens to directions: {effect}"


def _changed_ids(source: Dataset, mask: str) -> Iterator[str]:
    for episode, ablated in zip(source, ablate_quietly(source, mask), strict=True):
        texts = zip(episode.instr_ids(), episode.instructions, ablated.instructions, strict=True)
        yield from (instr_id for instr_id, before, after in texts if before != after)
