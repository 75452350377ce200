"""What `diagnose` finds, and its tables: for the terminal, Markdown or LaTeX."""

import msgspec

from pathgen.ablation.suite import ORIGINAL
from pathgen.scoring.bootstrap import Interval
from pathgen.scoring.failures import ON_PATH, Failures, Hint, Rate
from pathgen.scoring.runs import DEPARTURES
from pathgen.scoring.sheets import Sheet, percent, percent_range, twins_sheet, written
from pathgen.scoring.twins import TwinScore

# Agents that hear no words have had gaps of this size, with intervals that left out 0.
CLEAR_GAP = 0.05
_DEPARTURES = DEPARTURES | {ON_PATH: "kept to the path"}
_TURNS = {
    "stairs": "onto stairs",
    "level": "on the level",
    "named": "named in the text",
    "unnamed": "not named",
}


class Share(msgspec.Struct):
    """`right` of `count`. The `share` is None if there was nothing to count."""

    right: int
    count: int
    share: float | None

    @classmethod
    def of(cls, right: int, count: int) -> "Share":
        return cls(right, count, right / count if count else None)


class Versus(msgspec.Struct):
    """Run for run: how many instructions succeed for both, for only one, and for neither.

    `lost` says how this condition first left the path where only the original succeeds, and
    `gained` how the original did where only this one does.
    """

    both: int
    only_original: int
    only_this: int
    neither: int
    lost: dict[str, int]
    gained: dict[str, int]


class Condition(msgspec.Struct, omit_defaults=True):
    """`drop` is the original's success less this one's, and `interval` its paired 95% interval."""

    sr: float
    spl: float | None
    drop: float | None
    interval: Interval | None
    turns: Share
    twins: Share
    estimated: list[str] = []
    failures: Failures | None = None
    versus: Versus | None = None
    twins_by_kind: dict[str, TwinScore] = {}
    sr_by_seed: dict[str, float] = {}
    sr_sd: float | None = None
    drop_sd: float | None = None


class Contrast(msgspec.Struct):
    """The `agent`'s `measure` less the `other`'s, which is "sr" for the original and else "drop".

    `p` is two-sided, and `p_holm` allows for all the contrasts of that measure.
    """

    agent: str
    other: str
    condition: str
    measure: str
    difference: float
    interval: Interval
    p: float
    p_holm: float


class Diagnosis(msgspec.Struct, omit_defaults=True):
    """`listens` is None where the results cannot tell."""

    instructions: int
    conditions: dict[str, Condition]
    listens: bool | None
    verdict: str
    notes: list[str] = []
    agents: dict[str, "Diagnosis"] = {}
    contrasts: list[Contrast] = []


def diagnosis_table(diagnosis: Diagnosis, format: str) -> str:
    """Set a diagnosis as a table, with its verdict.

    Args:
        diagnosis: What `diagnose` returned.
        format: "markdown", or "latex", which needs booktabs.

    Returns:
        The table's text, with a row a condition. Its figures are percentages. A diagnosis of
        one results file has the tables of its failures too. One of several agents or seeds has
        agents by conditions, their drops, and the tests between them.

    Examples:
        >>> dataset = pathgen.sample("demo", 20)
        >>> results = {
        ...     "original": pathgen.baseline("rules", dataset),
        ...     "swap": pathgen.baseline("rules", pathgen.ablate(dataset, "swap")),
        ... }
        >>> diagnosis = pathgen.diagnose(results, dataset)
        >>> pathgen.diagnosis_table(diagnosis, "markdown").splitlines()[0]
        '| condition | SR | drop | 95% interval | SPL | turns correct |'
    """
    return written(sheets_of(diagnosis, for_paper=True), format)


def sheets_of(diagnosis: Diagnosis, for_paper: bool = False) -> list[Sheet]:
    """Return those of the conditions and twins, the comparison run for run, and the failures."""
    original = diagnosis.conditions[ORIGINAL]
    sheets = [_conditions(diagnosis), _twins(diagnosis)]
    if diagnosis.agents:
        sheets[:1] = _agents(diagnosis), _drops(diagnosis), _contrasts(diagnosis)
    elif not (for_paper and len(diagnosis.conditions) > 1):
        sheets.append(_run_for_run(diagnosis))
        if failures := original.failures:
            estimated = "failures" in original.estimated
            sheets += _departures(failures, estimated), _turns(failures, estimated)
    return [sheet for sheet in sheets if len(sheet.rows) > 1]


def _twins(diagnosis: Diagnosis) -> Sheet:
    scores, estimated = {}, False
    for agent, report in (diagnosis.agents or {"": diagnosis}).items():
        for name, condition in report.conditions.items():
            estimated |= "twins" in condition.estimated
            for kind, score in condition.twins_by_kind.items():
                label = agent, name * (len(report.conditions) > 1), kind
                scores[", ".join(filter(None, label))] = score
    return twins_sheet(scores, estimated)


def _seeds(agent: Diagnosis) -> int:
    return len(agent.conditions[ORIGINAL].sr_by_seed) or 1


def _spread(mean: float | None, sd: float | None, condition: Condition) -> str:
    return percent(mean, "sr" in condition.estimated) + ("" if sd is None else f" ± {percent(sd)}")


def _agents(diagnosis: Diagnosis) -> Sheet:
    agents = diagnosis.agents
    names = dict.fromkeys(name for agent in agents.values() for name in agent.conditions)
    rows = [["agent", "seeds", *names]]
    for label, agent in agents.items():
        cells = {name: _spread(it.sr, it.sr_sd, it) for name, it in agent.conditions.items()}
        rows.append([label, str(_seeds(agent)), *(cells.get(name, "") for name in names)])
    caption = f"Success (%) on {diagnosis.instructions:,} instructions"
    if any(_seeds(agent) > 1 for agent in agents.values()):
        caption += ", as the mean of each agent's seeds ± their standard deviation"
    # With no ablation there is no table of drops to carry them, as for robots on twins.
    verdicts = _verdicts(diagnosis) if len(names) == 1 else []
    return Sheet(rows, "\n".join([" ".join([f"{caption}.", *diagnosis.notes]), *verdicts]))


def _drops(diagnosis: Diagnosis) -> Sheet:
    rows = [["agent", "condition", "drop", "95% interval"]]
    for label, agent in diagnosis.agents.items():
        for name, it in list(agent.conditions.items())[1:]:
            rows.append([label, name, _spread(it.drop, it.drop_sd, it), percent_range(it.interval)])
    caption = "Each drop is in points, from that agent's own original."
    return Sheet(rows, "\n".join([caption, *_verdicts(diagnosis)]))


def _verdicts(diagnosis: Diagnosis) -> list[str]:
    return [
        f"{name}: {it.verdict}" if name else it.verdict for name, it in diagnosis.agents.items()
    ]


def _contrasts(diagnosis: Diagnosis) -> Sheet:
    def chance(p: float) -> str:
        return "<0.001" if p < 0.001 else f"{p:.3f}"

    rows = [["agents", "in", "difference", "95% interval", "p", "Holm's p"]]
    for it in diagnosis.contrasts:
        what = "success" if it.measure == "sr" else f"drop under {it.condition}"
        figures = (
            percent(it.difference),
            percent_range(it.interval),
            *map(chance, (it.p, it.p_holm)),
        )
        rows.append([f"{it.agent} less {it.other}", what, *figures])
    caption = (
        "Differences in points, by a two-sided test that is paired over paths and allows for the "
        "spread of seeds. Holm's p allows for there being several rows."
    )
    if lone := [name for name, agent in diagnosis.agents.items() if _seeds(agent) == 1]:
        caption += (
            f" With one seed of {' and of '.join(lone)}, a test speaks of the model that was run, "
            "and not of its method."
        )
    return Sheet(rows, caption)


def _conditions(diagnosis: Diagnosis) -> Sheet:
    def cell(share: Share, estimated: bool) -> str:
        return f"{percent(share.share, estimated)} (n = {share.count:,})" if share.count else ""

    rows = [
        ["condition", "SR", "drop", "95% interval", "SPL", "turns correct", "twins both correct"]
    ]
    for name, condition in diagnosis.conditions.items():
        sr, spl, turns = (key in condition.estimated for key in ("sr", "spl", "turns"))
        drop = percent(condition.drop, sr), percent_range(condition.interval, sr)
        choices = cell(condition.turns, turns), cell(condition.twins, turns)
        rows.append([name, percent(condition.sr, sr), *drop, percent(condition.spl, spl), *choices])
    if not any(condition.twins.count for condition in diagnosis.conditions.values()):
        rows = [row[:-1] for row in rows]
    return Sheet(rows, " ".join([diagnosis.verdict, *diagnosis.notes]))


def _run_for_run(diagnosis: Diagnosis) -> Sheet:
    def cell(count: int, kinds: dict[str, int]) -> str:
        kind = max(kinds, key=kinds.__getitem__, default=None)
        return f"{count:,} ({kinds[kind]:,} {_DEPARTURES[kind]})" if kind else f"{count:,}"

    rows = [
        ["beside the original", "both succeed", "only it fails", "only it succeeds", "both fail"]
    ]
    for name, condition in diagnosis.conditions.items():
        if versus := condition.versus:
            only = cell(versus.only_original, versus.lost), cell(versus.only_this, versus.gained)
            rows.append([name, f"{versus.both:,}", *only, f"{versus.neither:,}"])
    caption = "The instructions on which each run succeeds, beside the original's."
    if any("(" in row[2] + row[3] for row in rows):
        caption += " In brackets is how the failing run most often left the path."
    return Sheet(rows, caption)


def _departures(failures: Failures, estimated: bool) -> Sheet:
    rows = [["departure", "runs", "% of all", "95% interval", "fail", "% succeed", "95% interval"]]
    for kind, departed in failures.departures.items():
        runs, succeed = departed.runs, departed.succeed
        of_all = f"{runs.count:,}", *_rate(runs, estimated)
        outcome = f"{runs.count - succeed.count:,}", *_rate(succeed, estimated)
        rows.append([_DEPARTURES[kind], *of_all, *outcome])
    caption = "How the original's runs first left the path, and how many succeeded all the same."
    return Sheet(rows, caption)


def _turns(failures: Failures, estimated: bool) -> Sheet:
    rows = [["turn", "reached", "% correct", "95% interval"]]
    for by, rates in failures.turns.items():
        for name, rate in rates.items():
            label = f"{name} degrees" if by == "angle" else _TURNS.get(name, name)
            rows.append([label, f"{rate.of:,}", *_rate(rate, estimated)])
    caption = "These are the original run's turns that offered a choice."
    return Sheet(rows, f"{caption} {_hint(failures.hint)}" if failures.hint else caption)


def _hint(hint: Hint) -> str:
    finding = "suggests that it listens" if hint.interval[0] > CLEAR_GAP else "shows nothing"
    return (
        f"At like angles it is correct at named turns by {percent(hint.gap)} points more than at "
        f"unnamed ones ({percent_range(hint.interval)}), which {finding}. That is only a hint: "
        "the test is its results for swap."
    )


def _rate(rate: Rate, estimated: bool) -> tuple[str, str]:
    return percent(rate.share, estimated), percent_range(rate.interval)
