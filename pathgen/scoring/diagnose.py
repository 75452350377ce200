"""Whether an agent listens to directions, as in Hahn, Raj and Rehg's Table 3, and how it fails."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import compress, pairwise, product

import numpy as np

from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.provenance import without_their_meta
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath
from pathgen.routes.walks import without_repeats
from pathgen.scoring.bootstrap import intervals
from pathgen.scoring.choices import named_steps, twins_both_right
from pathgen.scoring.diagnosis import Condition, Diagnosis, Share, Versus
from pathgen.scoring.failures import Outcomes, failures_of, outcomes_of
from pathgen.scoring.results import Results, read_runs
from pathgen.scoring.runs import ESTIMATES_NOTE, RULE_NOTES, Run, Runs, Table, table_of
from pathgen.scoring.verdict import verdict_of
from pathgen.text.words import is_foreign

_ORIGINAL_AS_A_WORD = re.compile(rf"(?<![a-zA-Z]){ORIGINAL}(?![a-zA-Z])")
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
        seed: The seed of the bootstrap.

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
    shared = _shared_ids(given.values(), source, strict) if partial else None

    comparison = _Comparison(source, success, seed, only_english=len(known) > 1)
    for name in given:  # One condition's runs are held at a time.
        comparison.add(name, _among(shared, read_runs(given[name], source, partial, strict=strict)))
    conditions, original = comparison.conditions, comparison.original
    listens, verdict = verdict_of(conditions, given, source, original, comparison.worse_paths)
    notes = list(dict.fromkeys(comparison.notes))
    return Diagnosis(len(original.instr_ids), conditions, listens, verdict, notes)


def _shared_ids(results: Iterable[Results], source: Dataset, strict: bool) -> set[str]:
    each = (read_runs(given, source, partial=True, strict=strict).runs for given in results)
    shared = reduce(set.intersection, ({run.instr_id for run in runs} for runs in each))
    if not shared:
        raise PathgenError("The results share no instr_id. Run the agent on the same episodes.")
    return shared


def _among(instr_ids: set[str] | None, matched: Runs) -> Runs:
    if instr_ids is None:
        return matched
    return matched._replace(runs=[run for run in matched.runs if run.instr_id in instr_ids])


class _Comparison:
    """Conditions beside the original, which is added first. All are on the same instructions."""

    original: Outcomes

    def __init__(self, source: Dataset, success: str | None, seed: int, only_english: bool) -> None:
        self.source, self.success, self.seed = source, success, seed
        self.only_english = only_english
        self.named_steps: dict[str, tuple[int, ...]] | None = None
        self.conditions: dict[str, Condition] = {}
        self.worse_paths: dict[str, int] = {}
        self.notes: list[str] = []

    def add(self, name: str, matched: Runs) -> None:
        if self.only_english:
            matched = matched._replace(runs=self._in_english(matched.runs))
        runs, table = matched.runs, table_of(matched, self.source, success=self.success)
        outcomes = outcomes_of(runs, table)
        self.conditions[name] = condition = self._condition(runs, table, outcomes)
        if name == ORIGINAL:
            self.original = outcomes
            if outcomes.departures and _has_one_walk_a_path(runs):
                self.notes.append(_ONE_WALK_NOTE)
        else:
            self._compare(name, outcomes)
        self.notes += _notes(name, matched, table, condition)

    def _condition(self, runs: list[Run], table: Table, outcomes: Outcomes) -> Condition:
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
        sides, pairs = failures.turns["side"].values(), twins_both_right(runs)
        turns = Share.of(sum(side.count for side in sides), sum(side.of for side in sides))
        twins = Share.of(sum(pairs), len(pairs))
        return Condition(sr, spl, None, None, turns, twins, estimated, failures)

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

    def _in_english(self, runs: list[Run]) -> list[Run]:
        """The masks leave other languages alone, so their runs would make every drop too small."""
        english = [run for run in runs if not is_foreign((), run.language)]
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


def _notes(name: str, matched: Runs, table: Table, condition: Condition) -> Iterator[str]:
    if table.rule in RULE_NOTES:
        yield RULE_NOTES[table.rule]
    if condition.estimated:
        yield ESTIMATES_NOTE
    if not condition.failures:
        yield "Turns, twins and departures need trajectories."
    if matched.jumps:
        yield f"{name} has {counted(matched.jumps, 'jump')}, counted as the shortest way."
    if count := table.counts().get("spl"):
        yield f"The SPL of {name} is over the {count:,} of {len(matched.runs):,} that have one."


def _has_one_walk_a_path(runs: list[Run]) -> bool:
    """Whether, on 30 paths or more, runs that stray never differ between instructions."""
    alike = [
        first.nodes == second.nodes
        for first, second in pairwise(runs)
        if second.index == 1 and first.path_id == second.path_id
        if tuple(without_repeats(first.nodes)) != first.path
    ]
    return len(alike) >= 30 and all(alike)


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
