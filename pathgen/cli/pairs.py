from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.cli.summary import write_and_summarise


@help_page.command("pairs", "pathgen pairs --env demo --n 50 --max-edges 6 --out twins.json")
@options.env
@click.option("--n", type=options.Count(), default="all", show_default=True, help="How many pairs.")
@options.out(default="R2R_pathgen_ENV_pairs.json")
@options.to()
@options.vocab
@options.seed
@options.style
@options.instructions
@options.unique
@options.path_rules
@options.as_published
@options.first_id
@options.jobs
@options.rooms
@options.objects
@options.data
@options.as_json
def command(
    env: str | None, out: str | None, to: str | None, vocab: str | None, as_json: bool, **flags: Any
) -> None:
    """Write twins, whose texts differ in one left or right.

    The two start from one pose and end at least 3 m apart, so an agent has to heed that word.
    """
    if to:
        out = out or options.default_export(to, f"pathgen_{env or 'scans'}_pairs")
    else:
        options.refuse(["vocab"], "needs --to")
        out = out or options.default_out("R2R_pathgen_{env}_pairs.json", env)
    with show.progress("Searching for twins"):
        dataset = pathgen.pairs(env, **flags)
    write_and_summarise(dataset, out, as_json, to, vocab)
