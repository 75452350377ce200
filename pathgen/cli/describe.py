from typing import Any

import click

import pathgen
from pathgen.cli import options
from pathgen.cli.summary import write_and_summarise


@click.command("describe")
@options.source
@options.out("[default: R2R_pathgen_SOURCE_described.json]")
@options.seed
@options.style
@options.instructions
@options.unique
@options.jobs
@options.data
@options.fill_paths
@options.as_json
def command(source: "pathgen.Dataset", out: str | None, as_json: bool, **flags: Any) -> None:
    """Give existing paths new words.

    SOURCE is a split (train, val_seen, val_unseen, demo) or an episode file. Ids stay the same.
    """
    out = out or options.default_out("R2R_pathgen_{env}_described.json", options.stem(source))
    write_and_summarise(pathgen.describe(source, **flags), out, as_json)
