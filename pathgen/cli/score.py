from typing import Any

import click

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command
from pathgen.cli.flags import Flag, Output


@command(
    example="""
        pathgen agent run random demo --out results.json
        pathgen score results.json demo --by turns
    """,
    flags=[
        click.Argument(["results"], nargs=-1, required=True),
        Flag(
            "by",
            multiple=True,
            type=click.Choice(["length", "turns", "scan", "language"]),
            help="Add a breakdown.",
        ),
        flags.FORMAT,
        Flag(
            "leaderboard", type=Output(), help="Rewrite RESULTS as triples, every move on an edge."
        ),
        flags.SUCCESS,
        flags.STRICT,
        *flags.ROBOT,
        flags.out("Write each run's metrics, and how it left the path."),
    ],
    reads=flags.PATHS,
)
def score(
    results: tuple[str, ...],
    source: "pathgen.Dataset",
    by: tuple[str, ...],
    form: str,
    partial: bool,
    strict: bool,
    leaderboard: str | None,
    out: str | None,
    **options: Any,
) -> None:
    """Score an agent's trajectories.

    RESULTS has viewpoints as the leaderboard or DUET list them, positions in Habitat, a VLN-CE
    evaluator's measures, or a robot's pose logs, each named by its episode. It is one run's file,
    files or folder. SOURCE is the split or file that it ran on.
    """
    from pathgen.files import together
    from pathgen.scoring.results import read_runs
    from pathgen.scoring.robot import LogOptions
    from pathgen.scoring.runs import NoGoal
    from pathgen.scoring.score import score_sheets

    # Read once for both calls, since the results may come through a pipe.
    source = source.reread(walks_file=None)
    logs = LogOptions(*(options.pop(name, None) for name in LogOptions._fields))
    runs = read_runs(
        results, source, partial, strict=strict, keep_records=bool(leaderboard), logs=logs
    )
    report = None
    with together():
        try:
            report = pathgen.score(runs, source, out=out, **options)
        except NoGoal as problem:
            if out or not leaderboard:
                raise
            show.note(str(problem))
        title = runs.name if form in ("markdown", "latex") else source.name
        sheets = score_sheets({title: report}, by) if report else []
        if leaderboard:
            pathgen.leaderboard(runs, source, leaderboard)
    show.report(report or {"instructions": len(runs), "leaderboard": leaderboard}, sheets, form)
    for file in filter(None, [leaderboard, out]):
        show.note(f"Wrote {show.place(file)}.")
