"""Whether an agent listens to directions, by how its success drops under an ablation."""

import math
import os
from collections.abc import Iterator, Mapping
from itertools import compress, islice

from pathgen.ablation.ablate import ablate_quietly
from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.errors import counted
from pathgen.scoring.diagnosis import Condition
from pathgen.scoring.failures import Outcomes
from pathgen.scoring.results import Results, files_of

# A drop matters from this share of the agent's success up.
MATTERS = 0.1
# A bootstrap of a few paths that fare alike gives an interval of no width. Chance makes six paths
# all fare worse once in 64 times, and a tenth of all paths goes unseen among 30 once in 24 times.
FEWEST_WORSE, FEWEST_SUCCEEDING = 6, 30


def verdict_of(
    conditions: dict[str, Condition],
    results: Mapping[str, Results],
    source: Dataset,
    original: Outcomes,
    worse_paths: Mapping[str, int],
) -> tuple[bool | None, str]:
    """Return whether the agent listens and why, by the sharpest test of directions that is fair.

    `worse_paths` counts the paths that fare worse under each condition.
    """
    tests = [name for name, mask in MASKS.items() if mask.direction_test and name in conditions]
    if not tests:
        return None, "To tell whether this agent listens to directions, add its results for swap."
    succeeded = set(compress(original.instr_ids, original.succeeds))
    if not succeeded:
        return None, "This agent never succeeds, so there is no telling whether it listens."
    succeeding_paths, flaws = len(set(original.paths[original.succeeds].tolist())), []
    for name in reversed(tests):
        listens, verdict = _by_one_test(name, conditions)
        flaw = (
            _given_twice(name, results)
            or _changes_too_little(name, source.words_only(), succeeded, listens)
            or _too_few(name, listens, succeeding_paths, worse_paths[name])
        )
        if not flaw:
            return listens, verdict
        flaws.append(flaw)
    return None, f"There is no telling whether this agent listens to directions: {flaws[0]}"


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


def _given_twice(name: str, results: Mapping[str, Results]) -> str | None:
    """The same file or the same list is a slip. Equal content is not: a deaf agent gives that."""

    def inodes(condition: str) -> set[tuple[int, int]]:
        return {(file.st_dev, file.st_ino) for file in map(os.stat, files_of(results[condition]))}

    for other in ORIGINAL, *MASKS:
        if other == name or other not in results:
            continue
        if results[other] is results[name] or inodes(other) & inodes(name):
            return (
                f"the same results were given for {other} and for {name}, so nothing shows what "
                f"{MASKS[name].direction_test} does. Give each run's own file."
            )
    return None


def _changes_too_little(
    name: str, source: Dataset, succeeded: set[str], listens: bool | None
) -> str | None:
    """Success can drop only where the text changes, so a small drop may be the ablation's fault."""
    needed = math.ceil(MATTERS * len(succeeded)) if listens is False else 1
    changed = (instr_id for instr_id in _changed_ids(source, name) if instr_id in succeeded)
    count = sum(1 for _ in islice(changed, needed))
    if count == needed:
        return None
    return (
        f"{MASKS[name].direction_test} changes {f'only {count:,}' if count else 'none'} of the "
        f"{len(succeeded):,} instructions on which it succeeds. Test it on texts that say left or "
        "right, such as those of `pathgen pairs`."
    )


def _changed_ids(source: Dataset, mask: str) -> Iterator[str]:
    for episode, ablated in zip(source, ablate_quietly(source, mask), strict=True):
        texts = zip(episode.instr_ids(), episode.instructions, ablated.instructions, strict=True)
        yield from (instr_id for instr_id, before, after in texts if before != after)


def _too_few(name: str, listens: bool | None, succeeding: int, worse: int) -> str | None:
    if listens and worse < FEWEST_WORSE:
        found = f"{MASKS[name].direction_test} makes it fare worse on {counted(worse, 'path')}"
    elif not listens and succeeding < FEWEST_SUCCEEDING:
        found = f"it succeeds on {counted(succeeding, 'path')}"
    else:
        return None
    return f"{found}, too few to tell. Run it on more episodes."
