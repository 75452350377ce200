import sys

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.errors import counted


@help_page.command(
    "check",
    "pathgen export demo --to duet --out demo_enc.json",
    "pathgen check demo_enc.json --for duet",
)
@options.source
@options.trainer(required=True, help="The trainer that is to load it")
@options.vocab
@options.data
@options.fill_paths
@options.as_json
def command(source: "pathgen.Dataset", trainer: str, vocab: str | None, as_json: bool) -> None:
    """Predict what a trainer would do to a file.

    SOURCE is a split or an episode file. The exit status is 1 if the trainer would crash, lose
    records, or train on held-out paths or altered text.
    """
    report = pathgen.check(source, trainer, vocab=vocab)
    if as_json:
        show.as_json(report)
    else:
        verdict = "would load them all"
        if not report.ok:
            loads = report.findings[0].kind == "unfit"
            verdict = "must not train on them" if loads else "would crash or lose records"
        counts = (
            f"{counted(report.records, 'record')}, {counted(report.instructions, 'instruction')}"
        )
        show.facts([(trainer, f"{counts}: it {verdict}")])
        for finding in report.findings:
            click.echo()
            problem = f"{finding.problem} ({finding.unit}: {finding.count:,})"
            kind = finding.kind.replace("_", " ")
            show.facts(
                [
                    (kind, problem),
                    ("example", finding.example),
                    ("remedy", show.with_flags(finding.remedy)),
                ]
            )
    if not report.ok:
        sys.exit(1)
