import sys

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command
from pathgen.errors import counted


@command(
    example="""
        pathgen export demo --to duet --out demo_enc.json
        pathgen check demo_enc.json --for duet
    """,
    flags=[flags.trainer("The trainer that is to load it", required=True)],
    reads=flags.PATHS,
)
def check(source: "pathgen.Dataset", trainer: str, vocab: str | None) -> None:
    """Predict what a trainer would do to a file.

    SOURCE is a split or an episode file. The exit status is 1 if the trainer would crash, lose
    records, or train on held-out paths or false text.
    """
    report = pathgen.check(source, trainer, vocab=vocab)
    show.as_json(report)
    if report.ok and report.evaluation_only:
        verdict = "would load them all, for evaluation only: never train on them"
    elif report.ok:
        verdict = "would load them all"
    elif report.findings[0].kind == "unfit":
        verdict = "must not train on them"
    else:
        verdict = "would crash or lose records"
    counts = f"{counted(report.records, 'record')}, {counted(report.instructions, 'instruction')}"
    show.facts([(trainer, f"{counts}: it {verdict}")])
    for finding in report.findings:
        problem = f"{finding.problem} ({finding.unit}: {finding.count:,})"
        kind, remedy = finding.kind.replace("_", " "), show.with_flags(finding.remedy)
        show.line()
        show.facts([(kind, problem), ("example", finding.example), ("remedy", remedy)])
    if not report.ok:
        sys.exit(1)
