from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show


@help_page.command("view", "pathgen view demo --out demo.html")
@options.source
@click.option("--id", help="The path_id or instr_id to open at.")
@options.results
@options.success
@click.option("--limit", default=10_000, show_default=True, help="Sample this many episodes.")
@options.known_style
@options.seed
@options.out("The page.", default="SOURCE.html", records=False)
@options.rooms
@options.objects
@options.data
@options.trajectories
@options.fill_paths
def command(source: "pathgen.Dataset", out: str | None, **flags: Any) -> None:
    """Write one HTML page for browsing a dataset offline.

    SOURCE is a split, an episode file or a pose log.
    """
    out = out or options.default_out("{env}.html", source.stem)
    shown = pathgen.view(source, out, **flags)
    show.facts([("episodes", f"{shown:,}"), ("wrote", show.place(out))], show.takes_stdout(out))
