from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.cli.summary import export_rows
from pathgen.errors import counted
from pathgen.registry import SAME


@help_page.command("export", "pathgen export demo --to duet")
@options.sources
@options.to(required=True)
@options.out(default="a name that suits the trainer")
@options.vocab
@options.renumber
@click.option(
    "--scene",
    metavar="PATTERN",
    help="Where VLN-CE finds a mesh, such as gibson/{scan}.glb.  [default: Matterport's or HM3D's]",
)
@click.option(
    "--allow-held-out", is_flag=True, help="Let held-out houses and paths into a training file."
)
@options.rooms
@options.objects
@options.data
@options.trajectories
@options.fill_paths
@options.as_json
def command(
    sources: list["pathgen.Dataset"], to: str, out: str | None, as_json: bool, **flags: Any
) -> None:
    """Merge episodes into the file that a trainer loads.

    Each SOURCE is a split, an episode file or a pose log.
    """
    stem = options.stem(sources[0]) if len(sources) == 1 else "merged"
    if to == SAME and not out:
        raise click.UsageError("--to same needs --out.")
    out = out or options.default_export(to, f"pathgen_{stem}")
    with show.progress("Exporting") as advance:
        report = pathgen.export(sources, to, out, progress=advance, **flags)
    if as_json:
        show.as_json(report)
        return
    counts = f"{report.records:,}, from {counted(report.episodes, 'path')}"
    counts += f" and {counted(report.instructions, 'instruction')}"
    show.facts([("records", counts), *export_rows(report)], err=show.takes_stdout(out))
