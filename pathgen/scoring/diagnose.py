"""Whether an agent listens to directions, as in Hahn, Raj and Rehg's Table 3, and how it fails."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress, islice, pairwise, product

import numpy as np

from pathgen.ablation.ablate import ablate_quietly
from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.provenance import without_their_meta
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath
from pathgen.routes.walks import without_repeats
from pathgen.scoring.bootstrap import intervals
from pathgen.scoring.choices import named_steps
from pathgen.scoring.diagnosis import Condition, Diagnosis, Share, Versus
from pathgen.scoring.failures import Outcomes, failures_of, outcomes_of
from pathgen.scoring.results import Results, files_of, read_runs
from pathgen.scoring.robot import LogOptions
from pathgen.scoring.runs import Runs, Table, notes_on, table_of
from pathgen.scoring.twins import pooled, twin_scores, twins_verdict
from pathgen.text.words import is_foreign

# A drop matters from this share of the agent's success up.
MATTERS = 0.1
# A bootstrap of a few paths that fare alike gives an interval of no width. Chance makes six paths
# all fare worse once in 64 times, and a tenth of all paths goes unseen among 30 once in 24 times.
FEWEST_WORSE, FEWEST_SUCCEEDING = 6, 30
_ORIGINAL_AS_A_WORD = re.compile(rf"(?<![a-zA-Z]){ORIGINAL}(?![a-zA-Z])")
_NO_TEST = "To tell whether this agent listens to directions, add its results for swap."
_TOO_FEW = "too few to tell. Run it on more episodes."
_ONE_WALK_NOTE = (
    "Where the original leaves a path, it makes one walk for all of that path's instructions. "
    "So the table of turns cannot show whether naming a turn helps it."
)


def diagnose(
    results: Mapping[str, Results] | Iterable[StrPath],
    on: Source,
    *,
    success: str | None = None,
    partial: bool = False,
    strict: bool = True,
    seed: int = 0,
    frame: str | None = None,
    topic: str | None = None,
    odometry: bool | None = None,
    radius: float | None = None,
) -> Diagnosis:
    """Say whether an agent listens to directions, from its results with and without ablations.

    One results file is enough to learn how it fails, and two agents' are compared run for run.

    Args:
        results: Maps "original" and masks' names to results, as `score` takes them. Or it lists
            files, each written as "swap=FILE" or named as an ablation suite's are; a lone file with
            no name is the original. The verdict needs "swap", "left-right" or "spatial".
        on: The original split or episode file. A Dataset, a list of episodes or one episode will
            do too.
        success: "r2r" or "reverie", as for `score`.
        partial: Allow results that lack some instructions, and leave those out.
        strict: Refuse results that jump, as for `score`.
        seed: Fixes the bootstrap's draws.
        frame: The axes of a robot's runs, as for `score`.
        topic: The topic of a robot's poses, as for `score`.
        odometry: Whether a robot's runs are odometry or in the map's frame, as for `score`.
        radius: How near to its goal a robot must stop, as for `score`.

    Returns:
        A report with these attributes.
            instructions: How many all the results share.
            conditions: By name, each one's `sr` and `spl`; the `drop` in success from the original,
                with its 95% `interval`; and the counterfactual `turns` and the `twins` that the
                agent got right, each as `right`, `count` and `share`. `estimated` names those that
                are estimates. `failures` has its `departures` from the path, its `turns` by kind
                and a `hint`; `versus` compares it with the original run for run.
            listens: True or False, or None where the results cannot tell, as when the ablation
                changes no text, one file is given twice or the paths are too few.
            verdict: That, as a sentence.
            notes: What else to know of the figures.

    Examples:
        >>> dataset = pathgen.sample("demo", 20)
        >>> results = {
        ...     "original": pathgen.baseline("rules", dataset),
        ...     "swap": pathgen.baseline("rules", pathgen.ablate(dataset, "swap")),
        ... }
        >>> diagnosis = pathgen.diagnose(results, dataset)
        >>> diagnosis.listens, diagnosis.conditions["original"].sr
        (True, 1.0)
    """
    source = read(on).reread(walks_file=None)
    given = dict(results) if isinstance(results, Mapping) else by_condition(results)
    if ORIGINAL not in given:
        raise PathgenError("No results are those of the original. Name them, as original=FILE.")
    known = [name for name in (ORIGINAL, *MASKS) if name in given]
    given = {name: given[name] for name in [*known, *given]}
    for name, records in given.items():
        if isinstance(records, Iterator):
            given[name] = list(records)  # With `partial`, they are read twice.
    shared, logs = None, LogOptions(frame, topic, odometry, radius)
    if partial:
        each = (read_runs(given[name], source, partial, strict=strict, logs=logs) for name in given)
        shared = reduce(set.intersection, ({run.instr_id for run in runs} for runs in each))
        if not shared:
            raise PathgenError("The results share no instr_id. Run the agent on the same episodes.")

    comparison = _Comparison(source, shared, success, seed, only_english=len(known) > 1)
    for name in given:  # One condition's runs are held at a time.
        comparison.add(name, read_runs(given[name], source, partial, strict=strict, logs=logs))
    count, notes = len(comparison.original.instr_ids), list(dict.fromkeys(comparison.notes))
    return Diagnosis(count, comparison.conditions, *comparison.verdict(given), notes)


@dataclass
class _Comparison:
    """Conditions beside the original, which is added first. All are on the same instructions.

    Attributes:
        shared: The instr_ids to compare on, where some results lack some.
        worse_paths: How many paths fare worse under each condition.
    """

    source: Dataset
    shared: set[str] | None
    success: str | None
    seed: int
    only_english: bool
    original: Outcomes = field(init=False)
    named_steps: dict[str, tuple[int, ...]] | None = None
    conditions: dict[str, Condition] = field(default_factory=dict)
    worse_paths: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, matched: Runs) -> None:
        runs = matched
        if self.shared is not None:
            shared = self.shared
            runs = runs.where(lambda run: run.instr_id in shared)
        if self.only_english:
            runs = self._in_english(runs)
        table = table_of(runs, self.source, success=self.success)
        outcomes = outcomes_of(runs, table)
        condition = self.conditions[name] = self._condition(runs, table, outcomes)
        if table.rule == "robot" and len(runs) < len(matched):  # What others lack is not its fault.
            condition.twins_by_kind = twin_scores(matched, table_of(matched, self.source))
        else:
            condition.twins_by_kind = twin_scores(runs, table)
        twins = pooled(list(condition.twins_by_kind.values()))
        condition.twins = Share.of(twins.right, twins.count)
        if table.doubt and name != "swap":
            self.notes.append(table.doubt)
        if name == ORIGINAL:
            self.original = outcomes
            if outcomes.departures and _has_one_walk_a_path(runs):
                self.notes.append(_ONE_WALK_NOTE)
        else:
            self._compare(name, outcomes)
        self.notes += notes_on(runs, table, ["spl"], f" for {name}")
        if not outcomes.departures and table.rule != "robot":
            self.notes.append("Turns, twins and departures need trajectories.")

    def _condition(self, runs: Runs, table: Table, outcomes: Outcomes) -> Condition:
        sr = float(outcomes.succeeds.mean())
        spl = float(np.nanmean(table.columns["spl"])) if "spl" in table.columns else None
        estimated = [key for key in table.estimated if key in ("sr", "spl")]
        if not outcomes.departures:
            return Condition(sr, spl, None, None, Share.of(0, 0), Share.of(0, 0), estimated)
        if table.estimated:
            estimated += ["turns", "twins", "failures"]
        if self.named_steps is None:
            self.named_steps = named_steps(self.source, set(outcomes.instr_ids))
        failures = failures_of(runs, outcomes, self.named_steps, self.seed)
        sides = failures.turns["side"].values()
        turns = Share.of(sum(side.count for side in sides), sum(side.of for side in sides))
        return Condition(sr, spl, None, None, turns, Share.of(0, 0), estimated, failures)

    def _compare(self, name: str, this: Outcomes) -> None:
        original, condition = self.original, self.conditions[name]
        if this.rule != original.rule:
            raise PathgenError(
                f"Of the results for {ORIGINAL} and {name}, only one holds an evaluator's "
                "measures, so their successes do not compare. Give the same kind for both."
            )
        drops = original.succeeds - this.succeeds.astype(float)
        condition.drop = float(drops.mean())
        (condition.interval,) = intervals([drops], original.paths, self.seed)
        self.worse_paths[name] = int((np.bincount(original.paths, drops) > 0).sum())
        lost, gained = drops > 0, drops < 0
        condition.versus = Versus(
            both=int((original.succeeds & this.succeeds).sum()),
            only_original=int(lost.sum()),
            only_this=int(gained.sum()),
            neither=int((~original.succeeds & ~this.succeeds).sum()),
            lost=dict(Counter(compress(this.departures, lost)).most_common()),
            gained=dict(Counter(compress(original.departures, gained)).most_common()),
        )

    def verdict(self, results: Mapping[str, Results]) -> tuple[bool | None, str]:
        """Return whether the agent listens and why, by the sharpest test that is a fair one."""
        tests = [name for name, mask in MASKS.items() if mask.direction_test and name in results]
        if not tests:
            twins = self.conditions[ORIGINAL].twins_by_kind
            is_robot = self.original.rule == "robot"
            return twins_verdict(twins) if twins and is_robot else (None, _NO_TEST)
        if not self.original.succeeds.any():
            return None, "This agent never succeeds, so there is no telling whether it listens."
        flaws = []
        for name in reversed(tests):
            listens, verdict = _by_one_test(name, self.conditions)
            if not (flaw := self._flaw(name, listens, results)):
                return listens, verdict
            flaws.append(flaw)
        return None, f"There is no telling whether this agent listens to directions: {flaws[0]}"

    def _flaw(self, name: str, listens: bool | None, results: Mapping[str, Results]) -> str | None:
        """Return why this mask is no fair test."""
        test, original = MASKS[name].direction_test, self.original
        for other in ORIGINAL, *MASKS:
            if other != name and other in results and _are_same(results[other], results[name]):
                return (
                    f"the same results were given for {other} and for {name}, so nothing shows "
                    f"what {test} does. Give each run's file."
                )
        # Success can drop only where the text changes, so a small drop may be the mask's fault.
        succeeded = set(compress(original.instr_ids, original.succeeds))
        needed = math.ceil(MATTERS * len(succeeded)) if listens is False else 1
        changed = filter(succeeded.__contains__, _changed_ids(self.source.words_only(), name))
        if (count := len(list(islice(changed, needed)))) < needed:
            return (
                f"{test} changes {f'only {count:,}' if count else 'none'} of the "
                f"{len(succeeded):,} instructions on which it succeeds. Test it on texts that say "
                "left or right, such as those of `pathgen pairs`."
            )
        worse = self.worse_paths[name]
        succeeding = len(np.unique(original.paths[original.succeeds]))
        if listens and worse < FEWEST_WORSE:
            return f"{test} makes it fare worse on {counted(worse, 'path')}, {_TOO_FEW}"
        if not listens and succeeding < FEWEST_SUCCEEDING:
            return f"it succeeds on {counted(succeeding, 'path')}, {_TOO_FEW}"
        return None

    def _in_english(self, runs: Runs) -> Runs:
        """The masks leave other languages alone, so their runs would make every drop too small."""
        if not any(run.language for run in runs):
            return runs
        english = runs.where(lambda run: not is_foreign((), run.language))
        if not english:
            raise PathgenError(
                f"None of these instructions of {self.source.name} is in English, and the masks "
                "change no other language. Run the agent on English ones."
            )
        if len(english) < len(runs):
            self.notes.append(
                f"The masks change only English, so the figures are for the {len(english):,} of "
                f"{len(runs):,} instructions that are in it."
            )
        return english


def _has_one_walk_a_path(runs: Runs) -> bool:
    """Whether, on 30 paths or more, runs that stray never differ between instructions."""
    alike = [
        first.nodes == second.nodes
        for first, second in pairwise(runs)
        if second.index == 1 and first.path_id == second.path_id
        if tuple(without_repeats(first.nodes)) != first.path
    ]
    return len(alike) >= 30 and all(alike)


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


def _are_same(one: Results, other: Results) -> bool:
    """The same file or the same list is a slip. Equal content is not: a deaf agent gives that."""

    def inodes(results: Results) -> set[tuple[int, int]]:
        return {(file.st_dev, file.st_ino) for file in map(os.stat, files_of(results))}

    return one is other or bool(inodes(one) & inodes(other))


def _changed_ids(source: Dataset, mask: str) -> Iterator[str]:
    for episode, ablated in zip(source, ablate_quietly(source, mask), strict=True):
        texts = zip(episode.instr_ids(), episode.instructions, ablated.instructions, strict=True)
        yield from (instr_id for instr_id, before, after in texts if before != after)


def by_condition(files: Iterable[StrPath] | StrPath) -> dict[str, Results]:
    """Sort files by the NAME of NAME=FILE, or by the names that an ablation suite gave them.

    A lone file with no NAME is the original. A condition's several files are one run.
    """
    named: dict[str, list[str]] = defaultdict(list)
    unnamed = []
    given = without_their_meta([files] if isinstance(files, str | os.PathLike) else files)
    for file in map(str, given):
        name, _, path = file.partition("=")
        if name and path and not os.path.exists(file):
            named[name].append(path)
        else:
            unnamed.append(file)
    if len(unnamed) == 1 and ORIGINAL not in named:
        return {ORIGINAL: unnamed, **named}
    in_suite = _conditions_in_suite(set(unnamed))
    for file in unnamed:
        if len(in_suite[file]) != 1:
            raise PathgenError(
                f"Nothing says which condition {file} is for. Write it as NAME=FILE, where NAME is "
                f"{ORIGINAL}, a mask such as swap, or any other name for a row of its own."
            )
        (name,) = in_suite[file]
        named[name].append(file)
    return dict(named)


def _conditions_in_suite(files: set[str]) -> dict[str, set[str]]:
    """A suite's paths differ only in that each has its mask's name where one has "original"."""
    conditions = defaultdict(set)
    for file, mask in product(files, MASKS):
        words = _ORIGINAL_AS_A_WORD.finditer(file)
        siblings = {file[: word.start()] + mask + file[word.end() :] for word in words}
        siblings.add(_ORIGINAL_AS_A_WORD.sub(mask, file))
        for sibling in (siblings & files) - {file}:
            conditions[file].add(ORIGINAL)
            conditions[sibling].add(mask)
    return conditions
