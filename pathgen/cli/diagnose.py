from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.cli.score import exit_on_jumps, strict


@help_page.command(
    "diagnose",
    "pathgen ablate demo --mask swap --out swapped.json",
    "pathgen agent run rules demo --out rules.json",
    "pathgen agent run rules swapped.json --out rules_swap.json",
    "pathgen diagnose rules.json swap=rules_swap.json --on demo",
)
@click.argument("results", nargs=-1, required=True)
@click.option(
    "--on", "source", required=True, metavar="SOURCE", help="The original split or episode file."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "markdown", "latex"]),
    default="table",
    show_default=True,
    help="How to print the report.",
)
@options.plot("Draw the success under each ablation,")
@options.success
@options.partial
@strict
@options.seed
@options.data
@options.fill_paths
@options.as_json
def command(
    results: tuple[str, ...],
    source: "pathgen.Dataset",
    form: str,
    as_json: bool,
    plot: str | None,
    **flags: Any,
) -> None:
    """Say if an agent listens to directions, and how it fails.

    RESULTS are its results on SOURCE and on the sets from `pathgen ablate`. Write each as
    NAME=FILE, as in swap=duet_swap.json, unless a suite named them. A lone file with no NAME is the
    original. It shows the failures, and another agent's under any NAME is compared run for run.
    """
    from pathgen.scoring.diagnosis_tables import sheets_of

    with exit_on_jumps():
        report = pathgen.diagnose(results, source, **flags)
    if plot:
        pathgen.plot_diagnosis(report, plot)
    if as_json or form == "json":
        show.as_json(report)
    elif form == "table":
        for number, ((header, *rows), caption) in enumerate(sheets_of(report)):
            click.echo("\n" * bool(number), nl=False)
            show.table(header, rows)
            click.echo(f"\n{caption}")
    else:
        click.echo(pathgen.diagnosis_table(report, form))
