import sys
from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show

ROWS = {
    "true": "true",
    "unique_goal": "true, and all walks end on the goal",
    "within_3m": "true, and all walks end within 3 m of it",
    "undecided": "true, but the search reached its bound",
    "untrue": "untrue",
    "unreadable": "unreadable",
    "unchecked": "cannot be checked",
}


@help_page.command("verify", "pathgen verify demo --out verdicts.jsonl")
@options.source
@options.known_style
@options.as_published
@click.option("--truth-only", is_flag=True, help="Skip the search for other walks.")
@options.out("Write a verdict for each instruction.")
@options.jobs
@options.rooms
@options.objects
@options.data
@options.trajectories
@options.fill_paths
@options.as_json
def command(source: "pathgen.Dataset", as_json: bool, **flags: Any) -> None:
    """Check that pathgen's words are true of their paths.

    SOURCE is a split, an episode file or a pose log. The exit status is 1 unless every instruction
    is true.
    """
    with show.progress("Verifying") as advance:
        report = pathgen.verify(source, progress=advance, **flags)
    if as_json:
        show.as_json(report)
    else:
        err = show.takes_stdout(flags["out"])
        rows = [
            (label, f"{report.counts[key]:,}", show.share(getattr(report, key)))
            for key, label in ROWS.items()
            if key in report.counts
        ]
        show.table((f"style {report.style}", "instructions", "share"), rows, err)
        for failure in report.failures:
            click.echo(err=err)
            text = failure.instruction[:1000]
            show.facts(
                [
                    (failure.instr_id, text),
                    (ROWS[failure.verdict], show.with_flags(failure.problem)),
                ],
                err,
            )
    if report.unreadable:
        show.note(
            f"\n{report.counts['unreadable']:,} instructions are unreadable: they are outside the "
            "style's grammar, and so neither proved nor refuted. People's text, such as R2R's own, "
            "mostly is: `pathgen audit` reads that. If pathgen wrote them, give their --style."
        )
    if report.true < 1:
        sys.exit(1)
