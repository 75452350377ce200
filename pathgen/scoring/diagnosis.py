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


class Diagnosis(msgspec.Struct, omit_defaults=True):
    """`listens` is None where the results cannot tell."""

    instructions: int
    conditions: dict[str, Condition]
    listens: bool | None
    verdict: str
    notes: list[str] = []


def diagnosis_table(diagnosis: Diagnosis, format: str) -> str:
    """Set a diagnosis as a table, with its verdict.

    Args:
        diagnosis: What `diagnose` returned.
        format: "markdown", or "latex", which needs booktabs.

    Returns:
        The table's text, with a row a condition. Its figures are percentages. A diagnosis of
        one results file has the tables of its failures too.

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
    if not (for_paper and len(diagnosis.conditions) > 1):
        sheets.append(_run_for_run(diagnosis))
        if failures := original.failures:
            estimated = "failures" in original.estimated
            sheets += _departures(failures, estimated), _turns(failures, estimated)
    return [sheet for sheet in sheets if len(sheet.rows) > 1]


def _twins(diagnosis: Diagnosis) -> Sheet:
    conditions = diagnosis.conditions
    scores = {
        f"{name}, " * (len(conditions) > 1) + kind: score
        for name, condition in conditions.items()
        for kind, score in condition.twins_by_kind.items()
    }
    return twins_sheet(scores, any("twins" in each.estimated for each in conditions.values()))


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
