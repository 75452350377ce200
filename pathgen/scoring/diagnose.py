"""Whether an agent listens to directions, as in Hahn, Raj and Rehg's Table 3, and how it fails."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress, pairwise

import numpy as np
from msgspec.structs import replace

from pathgen.ablation.masks import MASKS
from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError
from pathgen.routes.walks import without_repeats
from pathgen.scoring.bootstrap import intervals
from pathgen.scoring.choices import named_steps
from pathgen.scoring.comparison import contrasts_of, over_seeds
from pathgen.scoring.diagnosis import Condition, Diagnosis, Share, Versus
from pathgen.scoring.entries import KNOWN, Given, Key, by_agent
from pathgen.scoring.failures import Outcomes, failures_of, outcomes_of
from pathgen.scoring.results import RepeatError, Results, read_runs
from pathgen.scoring.robot import LogOptions
from pathgen.scoring.runs import Runs, Table, notes_on, table_of
from pathgen.scoring.twins import pooled, twin_scores
from pathgen.scoring.verdict import Evidence, verdict_on
from pathgen.text.words import is_foreign

_ONE_ORIGINAL_NOTE = (
    "Every drop is from the one original. Name another agent's ablations as AGENT:CONDITION."
)
_ONE_WALK_NOTE = (
    "Where the original leaves a path, it makes one walk for all of that path's instructions. "
    "So the table of turns cannot show whether naming a turn helps it."
)


def diagnose(
    results: Given,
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
    Several agents, each with its own ablations and seeds, give the table for a paper.

    Args:
        results: Maps "original" and masks' names to results, as `score` takes them. Or it lists
            files, each written as "swap=FILE" or named as an ablation suite's are; a lone file with
            no name is the original. The verdict needs "swap", "left-right" or "spatial". For
            several agents or seeds, a name is "AGENT:CONDITION" or "AGENT:CONDITION:SEED", or a
            tuple of those. A path such as "runs/{agent}/{condition}_{seed}.json" finds them all.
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
                and a `hint`; `versus` compares it with the original run for run. `twins_by_kind`
                is as `score` gives it. Over seeds, these are means, with `sr_by_seed` and the
                standard deviations `sr_sd` and `drop_sd`.
            listens: True or False, or None where the results cannot tell, as when the ablation
                changes no text, one file is given twice or the paths are too few.
            verdict: That, as a sentence.
            agents: Where there are several agents or seeds, such a report for each agent. The
                `conditions` and the verdict above are then the first agent's.
            contrasts: For each two agents and each `condition`, the `difference` between the drops
                of `agent` and `other`, with its 95% `interval`, its `p` and that as `p_holm`. For
                the original, it is between their successes.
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
    agents, logs = by_agent(results), LogOptions(frame, topic, odometry, radius)
    seeds = [given for agent in agents.values() for given in agent.values()]

    def runs_in(records: Results) -> Runs:
        try:
            return read_runs(records, source, partial, strict=strict, logs=logs)
        except RepeatError as error:
            hint = "Name those of other agents or seeds as AGENT:CONDITION:SEED=FILE."
            raise PathgenError(f"{error} {hint}") from None

    shared = None
    if partial:
        each = (runs_in(records) for given in seeds for records in given.values())
        shared = reduce(set.intersection, ({run.instr_id for run in runs} for runs in each))
        if not shared:
            raise PathgenError("The results share no instr_id. Run the agent on the same episodes.")
    only_english = any(name in MASKS for given in seeds for name in given)
    judge = _Judge(source, runs_in, shared, success, seed, only_english)
    evidence = {
        name: over_seeds({key: judge.one_seed(name, key, given) for key, given in agent.items()})
        for name, agent in agents.items()
    }
    reports = {
        name: Diagnosis(len(agent.original.paths), agent.conditions, *verdict_on(agent, source))
        for name, agent in evidence.items()
    }
    report = replace(next(iter(reports.values())), notes=list(dict.fromkeys(judge.notes)))
    if len(seeds) > 1:
        report.agents, report.contrasts = reports, contrasts_of(evidence)
    elif "" in agents and len(seeds[0]) > 2 and not {*seeds[0]} <= {*KNOWN}:
        report.notes.append(_ONE_ORIGINAL_NOTE)
    return report


@dataclass
class _Judge:
    """Measures runs, one condition's at a time. All are on the same instructions, by one rule.

    Attributes:
        shared: The instr_ids to compare on, where some results lack some.
        first: The first runs that were measured.
    """

    source: Dataset
    runs_in: Callable[[Results], Runs]
    shared: set[str] | None
    success: str | None
    seed: int
    only_english: bool
    first: tuple[Key, Outcomes] | None = None
    named_steps: dict[str, tuple[int, ...]] | None = None
    notes: list[str] = field(default_factory=list)

    def one_seed(self, agent: str, seed: str, results: dict[str, Results]) -> Evidence:
        """Compare each condition with the original, which comes first."""
        conditions, successes = {}, {}
        for name, records in results.items():
            conditions[name], this = self._measured(Key(agent, name, seed), self.runs_in(records))
            successes[name] = np.bincount(this.paths, this.succeeds).astype(float)[None]
            if name == ORIGINAL:
                original = this
            else:
                self._compare(conditions[name], original, this)
        return Evidence(conditions, original, successes, results)

    def _measured(self, key: Key, matched: Runs) -> tuple[Condition, Outcomes]:
        runs = matched
        if (shared := self.shared) is not None:
            runs = runs.where(lambda run: run.instr_id in shared)
        if self.only_english:
            runs = self._in_english(runs)
        table = table_of(runs, self.source, success=self.success)
        outcomes = self._like_the_first(key, outcomes_of(runs, table))
        condition = self._condition(runs, table, outcomes)
        if table.rule == "robot" and len(runs) < len(matched):  # What others lack is not its fault.
            condition.twins_by_kind = twin_scores(matched, table_of(matched, self.source))
        else:
            condition.twins_by_kind = twin_scores(runs, table)
        twins = pooled(list(condition.twins_by_kind.values()))
        condition.twins = Share.of(twins.right, twins.count)
        if table.doubt and key.condition != "swap":
            self.notes.append(f"For {key}: {table.doubt}")
        is_alone = key == Key("", ORIGINAL)  # Only then is its table of turns shown.
        if is_alone and outcomes.departures and _has_one_walk_a_path(runs):
            self.notes.append(_ONE_WALK_NOTE)
        self.notes += notes_on(runs, table, ["spl"], f" for {key}")
        if not outcomes.departures and table.rule != "robot":
            self.notes.append("Turns, twins and departures need trajectories.")
        return condition, outcomes

    def _like_the_first(self, key: Key, this: Outcomes) -> Outcomes:
        """Refuse runs that do not compare with the first. Their lists are held once."""
        name, first = self.first = self.first or (key, this)
        if this.rule != first.rule:
            kind = "an evaluator's measures"
            kind = kind if "evaluator" in (this.rule, first.rule) else "a robot's runs"
            raise PathgenError(
                f"Of the results for {name} and {key}, only one holds {kind}, so their successes "
                "do not compare. Give the same kind for both."
            )
        if this.instr_ids != first.instr_ids:
            raise PathgenError(
                f"The results for {name} and {key} are of different instructions. Name all runs by "
                "instr_id or all by path_id, or give `partial=True`."
            )
        return this._replace(instr_ids=first.instr_ids, paths=first.paths)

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

    def _compare(self, condition: Condition, original: Outcomes, this: Outcomes) -> None:
        drops = original.succeeds - this.succeeds.astype(float)
        condition.drop = float(drops.mean())
        (condition.interval,) = intervals([drops], original.paths, self.seed)
        lost, gained = drops > 0, drops < 0
        condition.versus = Versus(
            both=int((original.succeeds & this.succeeds).sum()),
            only_original=int(lost.sum()),
            only_this=int(gained.sum()),
            neither=int((~original.succeeds & ~this.succeeds).sum()),
            lost=dict(Counter(compress(this.departures, lost)).most_common()),
            gained=dict(Counter(compress(original.departures, gained)).most_common()),
        )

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
