from typing import Any

import click

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command
from pathgen.cli.flags import Flag
from pathgen.cli.summary import bare_stem, default_export, export_rows
from pathgen.errors import counted
from pathgen.registry import SAME


@command(
    example="pathgen export demo --to duet",
    flags=[
        flags.to(required=True),
        flags.out(flags.FILE_OR_FOLDER, default="a name that suits the trainer"),
        Flag("scene", metavar="PATTERN"),
    ],
    reads=flags.ROUTES + flags.CAMERA + flags.LABELS,
)
def export(
    sources: list["pathgen.Dataset"],
    to: str,
    out: str | None,
    turn: float | None,
    stride: float | None,
    **options: Any,
) -> None:
    """Merge episodes into the file or the folder that a trainer loads.

    Each SOURCE is a split, an episode file or a pose log.
    """
    stem = bare_stem(sources[0]) if len(sources) == 1 else "merged"
    if to == SAME and not out:
        raise click.UsageError("--to same needs --out.")
    out = out or default_export(to, f"pathgen_{stem}", sources)
    with show.progress("Exporting") as advance:
        report = pathgen.export(
            sources, to, out, turn=turn, stride=stride, progress=advance, **options
        )
    show.as_json(report)
    counts = f"{report.records:,}, from {counted(report.episodes, 'path')}"
    counts += f" and {counted(report.instructions, 'instruction')}"
    show.facts([("records", counts), *export_rows(report)])
