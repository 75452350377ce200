"""Whether an agent listens to directions, as in Hahn, Raj and Rehg's Table 3, and how it fails."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.read import Source, read
from pathgen.datasets.results.outcomes import Results
from pathgen.datasets.results.runs import Run, house_by_house, read_runs
from pathgen.errors import PathgenError, counted
from pathgen.files import StrPath
from pathgen.scoring.bootstrap import intervals, numbered
from pathgen.scoring.choices import named_steps, twins_both_right
from pathgen.scoring.conditions import ORDER, by_condition
from pathgen.scoring.departures import departure_of
from pathgen.scoring.diagnosis import Condition, Diagnosis, Share, Versus
from pathgen.scoring.failures import ON_PATH, failures_of
from pathgen.scoring.table import ESTIMATES, RULES, Table, table_of
from pathgen.scoring.verdict import verdict_of
from pathgen.text.words import is_foreign
from pathgen.world.geometry import Bools

_NO_WALKS = "Turns, twins and departures need trajectories."
_ONE_WALK = (
    "Where the original leaves a path, it makes one walk for all of that path's instructions. "
    "So the table of turns cannot show whether naming a turn helps it."
)


class _Outcomes(NamedTuple):
    """Of each run. The kinds of departure are empty with no trajectories."""

    succeeds: Bools
    departures: list[str]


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
        on: The original episodes: a Dataset, a split's name, a file's path, a list of episodes or
            one episode.
        success: "r2r" or "reverie", as for `score`.
        partial: Allow results that lack some instructions, and leave those out.
        strict: Refuse results that jump, as for `score`.
        seed: For the bootstrap.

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
    source = read(on).on_graphs()
    given = dict(results) if isinstance(results, Mapping) else by_condition(results)
    if ORIGINAL not in given:
        raise PathgenError("No results are those of the original. Name them, as original=FILE.")
    names = sorted(given, key=lambda name: ORDER.index(name) if name in ORDER else len(ORDER))
    named = {name: list(own) if isinstance(own, Iterator) else own for name, own in given.items()}
    shared = _shared_ids(named.values(), source, strict) if partial else None
    conditions: dict[str, Condition] = {}
    notes: list[str] = []
    worse: dict[str, int] = {}
    steps: dict[str, tuple[int, ...]] | None = None
    for name in names:
        matched = read_runs(named[name], source, partial, strict=strict)
        matched.runs = runs = [
            run for run in matched.runs if shared is None or run.instr_id in shared
        ]
        if not runs:
            raise PathgenError("The results share no instr_id. Run the agent on the same episodes.")
        if not MASKS.keys().isdisjoint(names):
            matched.runs = runs = _in_english(runs, source, notes)
        table = table_of(matched, source, success=success)
        walked = all(run.nodes for run in runs)
        conditions[name] = condition = _condition(runs if walked else [], table)
        outcomes = _Outcomes(table.columns["sr"] > 0, _departures(runs) if walked else [])
        if walked:
            if steps is None:
                steps = named_steps(source, {run.instr_id for run in runs})
            condition.failures = failures_of(
                runs, table.columns["sr"], outcomes.departures, steps, seed
            )
            turns = condition.failures.turns["side"].values()
            right, count = sum(own.count for own in turns), sum(own.of for own in turns)
            condition.turns = Share.of([True] * right + [False] * (count - right))
        if name == ORIGINAL:
            original, rule = outcomes, table.rule
            succeeded = {run.instr_id: run.task.group for run in compress(runs, original.succeeds)}
            notes += [_ONE_WALK] if walked and _has_one_walk_a_path(runs) else []
        elif table.rule == rule:
            drops = original.succeeds - table.columns["sr"]
            condition.drop, condition.versus = float(drops.mean()), _versus(original, outcomes)
            groups = numbered(run.task.group for run in runs)
            (condition.interval,) = intervals(drops[:, None], groups, seed)
            by_path = np.bincount(groups, drops)
            worse[name] = int((by_path > 0).sum())
        else:
            raise PathgenError(
                f"Of the results for {ORIGINAL} and {name}, only one holds an evaluator's "
                "measures, so their successes do not compare. Give the same kind for both."
            )
        notes += [
            RULES.get(rule, ""),
            ESTIMATES * bool(condition.estimated),
            _NO_WALKS * (not walked),
        ]
        if matched.jumps:
            notes.append(
                f"{name} has {counted(matched.jumps, 'jump')}, counted as the shortest way."
            )
        if have := table.counts().get("spl"):
            notes.append(f"The SPL of {name} is over the {have:,} of {len(runs):,} that have one.")
        del matched, runs, table  # Or two conditions' runs are held while the next is read.
    verdict = verdict_of(conditions, given, source.words_only(), succeeded, worse)
    return Diagnosis(
        len(original.succeeds), conditions, *verdict, [*filter(None, dict.fromkeys(notes))]
    )


def _condition(walked: list[Run], table: Table) -> Condition:
    spl = float(np.nanmean(table.columns["spl"])) if "spl" in table.columns else None
    estimated = [key for key in table.estimated if key in ("sr", "spl")]
    estimated += ["turns", "twins", "failures"] if walked and table.estimated else []
    choices = Share.of([]), Share.of(twins_both_right(walked))
    return Condition(float(table.columns["sr"].mean()), spl, None, None, *choices, estimated)


def _departures(runs: list[Run]) -> list[str]:
    kinds = [ON_PATH] * len(runs)
    for row, run in house_by_house(runs):
        kinds[row] = departure_of(run).kind or ON_PATH
    return kinds


def _has_one_walk_a_path(runs: list[Run]) -> bool:
    """Whether, on 30 paths or more, runs that stray never differ between instructions."""
    pairs = [
        one.nodes == other.nodes
        for one, other in pairwise(runs)
        if one.task is other.task and other.index == 1 and tuple(one.visits) != one.task.path
    ]
    return len(pairs) >= 30 and all(pairs)


def _versus(original: _Outcomes, this: _Outcomes) -> Versus:
    was, now = original.succeeds, this.succeeds
    cells = was & now, was & ~now, now & ~was, ~was & ~now
    both, only_original, only_this, neither = map(int, np.sum(cells, axis=1))
    lost = dict(Counter(compress(this.departures, was & ~now)).most_common())
    gained = dict(Counter(compress(original.departures, now & ~was)).most_common())
    return Versus(both, only_original, only_this, neither, lost, gained)


def _shared_ids(results: Iterable[Results], source: Dataset, strict: bool) -> set[str]:
    each = (read_runs(own, source, True, strict=strict).runs for own in results)
    return reduce(set.intersection, ({run.instr_id for run in runs} for runs in each))


def _in_english(runs: list[Run], source: Dataset, notes: list[str]) -> list[Run]:
    """The masks leave other languages alone, so their runs would make every drop too small."""
    english = [run for run in runs if not is_foreign((), run.language)]
    if not english:
        raise PathgenError(
            f"None of these instructions of {source.name} is in English, and the masks change no "
            "other language. Run the agent on English ones."
        )
    if len(english) < len(runs):
        notes.append(
            f"The masks change only English, so the figures are for the {len(english):,} of "
            f"{len(runs):,} instructions that are in it."
        )
    return english
