"""A diagnosis as tables: for the terminal, Markdown or LaTeX. Figures are percentages."""

import re
from typing import NamedTuple

from pathgen.ablation.suite import ORIGINAL
from pathgen.registry import check_choice
from pathgen.scoring.bootstrap import Interval
from pathgen.scoring.departures import DEPARTURES
from pathgen.scoring.diagnosis import Diagnosis, Share
from pathgen.scoring.failures import ON_PATH, Failures, Hint, Rate

_DEPARTURES = DEPARTURES | {ON_PATH: "kept to the path"}
# Agents that hear no words have had gaps of this size, with intervals that left out 0.
CLEAR_GAP = 0.05
_TURNS = {
    **{"stairs": "onto stairs", "level": "on the level"},
    **{"named": "named in the text", "unnamed": "not named"},
}
_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


class Sheet(NamedTuple):
    """The first row is the header."""

    rows: list[list[str]]
    caption: str


def sheets_of(diagnosis: Diagnosis) -> list[Sheet]:
    """That of the conditions, then the comparison run for run, then the original's failures."""
    original = diagnosis.conditions[ORIGINAL]
    sheets = [Sheet(_conditions(diagnosis), " ".join([diagnosis.verdict, *diagnosis.notes]))]
    if len(diagnosis.conditions) > 1:
        sheets.append(_run_for_run(diagnosis))
    if original.failures:
        sheets += _failures(original.failures, "~" * ("turns" in original.estimated))
    return sheets


def _percent(value: float | None) -> str:
    return "" if value is None else f"{100 * value:.1f}"


def _range(interval: Interval | None) -> str:
    return " to ".join(map(_percent, interval or ()))


def _conditions(diagnosis: Diagnosis) -> list[list[str]]:
    def share(outcomes: Share) -> str:
        return f"{_percent(outcomes.share)} (n = {outcomes.count:,})" if outcomes.count else ""

    rows = [
        ["condition", "SR", "drop", "95% interval", "SPL", "turns correct", "twins both correct"]
    ]
    for name, own in diagnosis.conditions.items():
        cells = [
            *(
                ("sr", cell)
                for cell in (_percent(own.sr), _percent(own.drop), _range(own.interval))
            ),
            ("spl", _percent(own.spl)),
            ("turns", share(own.turns)),
            ("twins", share(own.twins)),
        ]
        rows.append([name, *("~" * bool(it and key in own.estimated) + it for key, it in cells)])
    return rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]


def _run_for_run(diagnosis: Diagnosis) -> Sheet:
    def cell(count: int, kinds: dict[str, int]) -> str:
        kind = max(kinds, key=kinds.__getitem__, default=None)
        return f"{count:,} ({kinds[kind]:,} {_DEPARTURES[kind]})" if kind else f"{count:,}"

    rows = [
        ["beside the original", "both succeed", "only it fails", "only it succeeds", "both fail"]
    ]
    for name, condition in diagnosis.conditions.items():
        if own := condition.versus:
            only = cell(own.only_original, own.lost), cell(own.only_this, own.gained)
            rows.append([name, f"{own.both:,}", *only, f"{own.neither:,}"])
    caption = "The instructions on which each run succeeds, beside the original's."
    if any("(" in row[2] + row[3] for row in rows):
        caption += " In brackets is how the failing run most often left the path."
    return Sheet(rows, caption)


def _failures(failures: Failures, mark: str) -> list[Sheet]:
    def cells(rate: Rate) -> list[str]:
        return [mark + _percent(rate.share), _range(rate.interval)] if rate.of else ["", ""]

    departures = [
        ["departure", "runs", "% of all", "95% interval", "fail", "% succeed", "95% interval"]
    ]
    for kind, own in failures.departures.items():
        figures = (
            f"{own.runs.count:,}",
            *cells(own.runs),
            f"{own.runs.count - own.succeed.count:,}",
            *cells(own.succeed),
        )
        departures.append([_DEPARTURES[kind], *figures])
    turns = [["turn", "reached", "% correct", "95% interval"]]
    for by, rates in failures.turns.items():
        for name, rate in rates.items():
            label = f"{name} degrees" if by == "angle" else _TURNS.get(name, name)
            turns.append([label, f"{rate.of:,}", *cells(rate)])
    sheets = [
        Sheet(
            departures,
            "How the original's runs first left the path, and how many succeeded all the same.",
        ),
        Sheet(
            turns,
            "These are the original run's turns that offered a choice." + _hint(failures.hint),
        ),
    ]
    return [sheet for sheet in sheets if sheet.rows[1:]]


def _hint(hint: Hint | None) -> str:
    if hint is None:
        return ""
    finding = "suggests that it listens" if hint.interval[0] > CLEAR_GAP else "shows nothing"
    return (
        f" At like angles it is correct at named turns by {_percent(hint.gap)} points more than at "
        f"unnamed ones ({_range(hint.interval)}), which {finding}. That is only a hint: the test "
        "is its results for swap."
    )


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
    check_choice("format", format, ("markdown", "latex"))
    sheets = sheets_of(diagnosis)[: 1 if len(diagnosis.conditions) > 1 else None]
    return "\n\n".join(_set(sheet, format) for sheet in sheets)


def _set(sheet: Sheet, format: str) -> str:
    header, *rows = ([" ".join(cell.split()) for cell in row] for row in sheet.rows)
    if format == "markdown":
        rule = "|---" + "|--:" * (len(header) - 1) + "|"
        lines = [f"| {' | '.join(map(_markdown, row))} |" for row in (header, *rows)]
        return "\n".join([lines[0], rule, *lines[1:], "", sheet.caption])
    lines = [" & ".join(map(_latex, row)) + r" \\" for row in (header, *rows)]
    opening = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"]
    body = [r"\toprule", lines[0], r"\midrule", *lines[1:], r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*opening, *body, rf"\caption{{{_latex(sheet.caption)}}}", r"\end{table}"])


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in text)
