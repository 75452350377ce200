from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.cli.summary import write_and_summarise


@help_page.command(
    "sample", "pathgen sample --env demo --style natural --n 1000 --out natural.json"
)
@options.env
@click.option("--n", type=options.Count(), default=6000, show_default=True, help="How many paths.")
@options.out(default="R2R_pathgen_ENV.json")
@click.option(
    "--preset",
    metavar="augment",
    help="The flags that trained agents best: natural, 1 instruction, 3 to 7 edges, 5 m or more "
    "and --mid-room 0.2. Any that you give override it.",
)
@options.seed
@options.style
@options.instructions
@options.unique
@options.path_rules
@options.as_published
@click.option(
    "--mid-room",
    default=1.0,
    metavar="SHARE",
    help="Keep only this share of the paths that end past a room's first viewpoint.",
)
@click.option(
    "--balance", metavar="scan|length", help="Equal numbers of each, as far as there are paths."
)
@options.to()
@options.trainer(help="Keep within the token and step limits of")
@options.vocab
@options.first_id
@click.option(
    "--shard", type=options.Shard(), default="1/1", help="Only part K, from 1 to N, of the output."
)
@click.option("--shuffle", is_flag=True, help="Mix the scans. The records stay the same.")
@click.option(
    "--radius", default=0.2, show_default=True, help="The robot's radius on a map, in metres."
)
@options.jobs
@options.rooms
@options.objects
@options.data
@options.as_json
def command(env: str | None, out: str | None, to: str | None, as_json: bool, **flags: Any) -> None:
    """Sample shortest paths that R2R lacks, and word them."""
    index, shards = flags["shard"]
    part = f"_{index:0{len(str(shards))}}of{shards}" if shards > 1 else ""
    stem = f"pathgen_{env or 'scans'}{part}"
    if to:
        out = out or options.default_export(to, stem, sampled=True)
    out = out or options.default_out("R2R_{env}.json", stem)
    if flags["preset"] is not None:
        flags = {name: value for name, value in flags.items() if not options.is_default(name)}
    with show.progress("Counting the pool"):
        dataset = pathgen.sample(env, **flags)
    write_and_summarise(dataset, out, as_json, to, flags.get("vocab"))
