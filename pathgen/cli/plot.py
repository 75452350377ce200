from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show


@help_page.command("plot", "pathgen plot demo --id 1 --out route.png")
@options.source
@click.option("--id", help="A path_id or an instr_id.  [default: the first]")
@options.results
@options.success
@options.known_style
@options.out("A .png, .svg or .pdf.", default="SOURCE_ID.png", records=False)
@options.rooms
@options.objects
@options.data
@options.trajectories
@options.fill_paths
def command(source: "pathgen.Dataset", id: str | None, out: str | None, **flags: Any) -> None:
    """Draw one route from above, with its instruction.

    SOURCE is a split, an episode file or a pose log.
    """
    out = out or options.default_out("{env}.png", f"{source.stem}_{id}" if id else source.stem)
    pathgen.plot(source, id, out=out, **flags)
    show.facts([("wrote", out)])
