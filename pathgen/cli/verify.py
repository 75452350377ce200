import sys
from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command

ROWS = {
    "true": "true",
    "unique_goal": "true, and all walks end on the goal",
    "within_3m": "true, and all walks end within 3 m of it",
    "undecided": "true, but the search reached its bound",
    "untrue": "untrue",
    "unreadable": "unreadable",
    "unchecked": "cannot be checked",
}


@command(
    example="pathgen verify demo --out verdicts.jsonl",
    flags=[flags.KNOWN_STYLE, flags.out("Write a verdict for each instruction.")],
    reads=flags.ROUTES + flags.LABELS,
)
def verify(source: "pathgen.Dataset", **options: Any) -> None:
    """Check that pathgen's words are true of their paths.

    SOURCE is a split, an episode file or a pose log. The exit status is 1 unless every instruction
    is true.
    """
    with show.progress("Verifying") as advance:
        report = pathgen.verify(source, progress=advance, **options)
    show.as_json(report)
    rows = [
        (label, f"{report.counts[key]:,}", show.share(getattr(report, key)))
        for key, label in ROWS.items()
        if key in report.counts
    ]
    show.table((f"style {report.style}", "instructions", "share"), rows)
    for failure in report.failures:
        show.line()
        problem = ROWS[failure.verdict], show.with_flags(failure.problem)
        show.facts([(failure.instr_id, failure.instruction[:1000]), problem])
    if report.unreadable:
        show.note(
            f"\n{report.counts['unreadable']:,} instructions are unreadable: they are outside the "
            "style's grammar, and so neither proved nor refuted. People's text, such as R2R's own, "
            "mostly is: `pathgen audit` reads that. If pathgen wrote them, give their --style."
        )
    if report.true < 1:
        sys.exit(1)
