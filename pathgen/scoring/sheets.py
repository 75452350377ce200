"""Tables of scores, and the one writer that sets them in Markdown or LaTeX."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pathgen.registry import check_choice
from pathgen.scoring.bootstrap import Interval
from pathgen.scoring.twins import TwinScore

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
    "±": r"$\pm$",
}


class Sheet(NamedTuple):
    """The first row is the header."""

    rows: list[list[str]]
    caption: str


def written(sheets: Iterable[Sheet], format: str) -> str:
    check_choice("format", format, ("markdown", "latex"))
    return "\n\n".join(map(_markdown if format == "markdown" else _latex, sheets))


def _markdown(sheet: Sheet) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))

    header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in sheet.rows)
    rule = "|---" + "|--:" * (len(sheet.rows[0]) - 1) + "|"
    return "\n".join([header, rule, *rows, "", escaped(sheet.caption)])


def _latex(sheet: Sheet) -> str:
    def escaped(text: str) -> str:
        text = " ".join(text.split()).translate(str.maketrans(_LATEX))
        return re.sub(r"(?<!\S)-(?=\d)", "$-$", text)

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in sheet.rows)
    columns = "l" + "r" * (len(sheet.rows[0]) - 1)
    opening = [r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{columns}}}"]
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*opening, *body, rf"\caption{{{escaped(sheet.caption)}}}", r"\end{table}"])


def percent(share: float | None, estimated: bool = False) -> str:
    return "" if share is None else f"{'~' if estimated else ''}{100 * share:.1f}"


def percent_range(interval: Interval | None, estimated: bool = False) -> str:
    return f"{percent(interval[0], estimated)} to {percent(interval[1])}" if interval else ""


def twins_sheet(scores: Mapping[str, TwinScore], estimated: bool = False) -> Sheet:
    """Return a row for each of these labels."""
    header = "twins", "pairs", "both right", "%", "95% interval", "one right"
    rows = [[*header, "lack a run", "not run"]]
    for label, score in scores.items():
        share = percent(score.share, estimated), percent_range(score.interval)
        others = (f"{count:,}" for count in (score.one_right, score.lacking_one, score.not_run))
        rows.append([label, f"{score.count:,}", f"{score.right:,}", *share, *others])
    caption = "The pairs in which each run stops at its own goal, with exact intervals."
    if any(score.count > score.trials for score in scores.values()):
        caption += " Runs of the same two routes are one trial in those."
    if not any(score.lacking_one or score.not_run for score in scores.values()):
        rows = [row[: len(header)] for row in rows]
    return Sheet(rows, caption)
