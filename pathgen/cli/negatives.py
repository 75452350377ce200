from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show


@help_page.command(
    "negatives", "pathgen negatives demo --kind counterfactual --kind swapped --out wrong.json"
)
@options.source
@options.out(default="R2R_pathgen_SOURCE_negatives.json")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="KIND",
    help="shuffled, counterfactual, swapped or mismatched. Repeatable.  [default: all four]",
)
@click.option(
    "--shuffle",
    default="any",
    show_default=True,
    metavar="HOW",
    help="any (other order of the viewpoints) or non-adjacent (swap two that are not neighbours).",
)
@options.seed
@options.as_published
@options.first_id
@options.rooms
@options.objects
@options.data
@options.fill_paths
@options.as_json
def command(
    source: "pathgen.Dataset",
    out: str | None,
    kinds: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Write hard negatives for path rankers.

    SOURCE is a split (train, val_seen, val_unseen, demo) or an episode file. Each episode gets one
    record of each kind, in which the path and the instructions do not belong together.
    """
    out = out or options.default_out("R2R_pathgen_{env}_negatives.json", options.stem(source))
    dataset = pathgen.negatives(source, kinds=kinds or None, **flags)
    with show.progress("Making negatives") as advance:
        pathgen.write(dataset, out, progress=advance)
    summary = dataset.meta["summary"]
    if as_json:
        show.as_json({**summary, "out": out})
        return
    err = show.takes_stdout(out)
    rows = (
        (kind, *(f"{counts[key]:,}" for key in ("paths", "instructions", "without")))
        for kind, counts in summary["kinds"].items()
    )
    show.table(("kind", "negatives", "instructions", "episodes with none"), rows, err)
    facts = [
        ("source", f"{summary['episodes']:,} episodes"),
        ("wrote", show.place(out)),
    ]
    show.facts(facts, err)
