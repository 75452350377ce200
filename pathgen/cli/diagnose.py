from typing import Any

import click

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command
from pathgen.cli.flags import Flag


@command(
    example="""
        pathgen ablate demo --mask swap --out swapped.json
        pathgen agent run rules demo --out rules.json
        pathgen agent run rules swapped.json --out rules_swap.json
        pathgen diagnose rules.json swap=rules_swap.json --on demo
    """,
    flags=[
        click.Argument(["results"], nargs=-1, required=True),
        Flag(
            "source",
            "--on",
            required=True,
            metavar="SOURCE",
            help="The original split or episode file.",
        ),
        flags.FORMAT,
        flags.plot("Draw the success under each ablation,"),
        flags.SUCCESS,
        flags.STRICT,
        *flags.ROBOT,
    ],
    reads=flags.PATHS,
)
def diagnose(
    results: tuple[str, ...], source: "pathgen.Dataset", form: str, plot: str | None, **options: Any
) -> None:
    """Say if an agent listens to directions, and how it fails.

    RESULTS are its results on SOURCE and on the sets from `pathgen ablate`. Write each as
    NAME=FILE, as in swap=duet_swap.json, unless a suite named them. A lone file with no NAME is the
    original. It shows the failures, and another agent's under any NAME is compared run for run.

    For several agents or seeds, write AGENT:CONDITION:SEED=FILE, or give one path such as
    'runs/{agent}/{condition}_{seed}.json'. Each agent is then compared with its own original.
    """
    from pathgen.scoring.diagnosis import sheets_of

    report = pathgen.diagnose(results, source, **options)
    if plot:
        pathgen.plot_diagnosis(report, plot)
    show.report(report, sheets_of(report, for_paper=form != "table"), form)
