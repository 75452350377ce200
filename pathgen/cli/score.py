from typing import Any

import click

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command
from pathgen.cli.flags import Flag, Output
from pathgen.errors import PathgenError

COLUMNS = {
    **{"length": "length", "ne": "NE", "sr": "SR", "osr": "OSR"},
    **{"spl": "SPL", "ndtw": "nDTW", "sdtw": "SDTW", "cls": "CLS", "rgs": "RGS", "rgspl": "RGSPL"},
}
GROUPS = {"length": "edges: {}", "turns": "turns: {}", "scan": "{}", "language": "{}"}


@command(
    example="""
        pathgen agent run random demo --out results.json
        pathgen score results.json demo --by turns
    """,
    flags=[
        click.Argument(["results"], nargs=-1, required=True),
        Flag("by", multiple=True, type=click.Choice(list(GROUPS)), help="Add a breakdown."),
        Flag(
            "leaderboard", type=Output(), help="Rewrite RESULTS as triples, every move on an edge."
        ),
        flags.SUCCESS,
        flags.STRICT,
        flags.out("Write each run's metrics, and how it left the path."),
    ],
    reads=flags.PATHS,
)
def score(
    results: tuple[str, ...],
    source: "pathgen.Dataset",
    by: tuple[str, ...],
    partial: bool,
    strict: bool,
    leaderboard: str | None,
    out: str | None,
    **options: Any,
) -> None:
    """Score an agent's trajectories.

    RESULTS has viewpoints as the leaderboard or DUET list them, positions in Habitat, or a VLN-CE
    evaluator's measures for each episode. It is one run's file, files or folder. SOURCE is the
    split or file that it ran on.
    """
    from pathgen.files import together
    from pathgen.scoring.results import read_runs
    from pathgen.scoring.runs import NoGoal

    # Read once for both calls, since the results may come through a pipe.
    source = source.reread(walks_file=None)
    runs = read_runs(results, source, partial, strict=strict, keep_records=bool(leaderboard))
    report = None
    with together():
        try:
            report = pathgen.score(runs, source, out=out, **options)
        except NoGoal as problem:
            if out or not leaderboard:
                raise
            show.note(str(problem))
        for name in by:
            if report and name not in report.by:
                raise PathgenError(
                    f"`by={name}` needs the {name} of the episodes of {source.name}. Drop it or, "
                    "for lengths and turns, give their graphs with `data=`."
                )
        if leaderboard:
            pathgen.leaderboard(runs, source, leaderboard)
    show.as_json(report or {"instructions": len(runs.runs), "leaderboard": leaderboard})
    if report:
        _print(report, source.name, by)
    for file in filter(None, [leaderboard, out]):
        show.note(f"Wrote {show.place(file)}.")


def _print(report: Any, title: str, by: tuple[str, ...]) -> None:
    keys = [key for key in COLUMNS if getattr(report, key) is not None]

    def figure(key: str, value: float | None) -> str:
        if value is None:
            return ""
        mark = "~" * (key in report.estimated)
        return f"{mark}{value:.2f} m" if key in ("length", "ne") else f"{mark}{value:.1%}"

    def row(label: str, means: Any) -> list[str]:
        return [label, f"{means.instructions:,}", *(figure(k, getattr(means, k)) for k in keys)]

    rows = [row(title, report)]
    for end, label in enumerate(("95% from", "95% to")):
        rows.append([label, "", *(figure(key, report.intervals[key][end]) for key in keys)])
    rows += [
        row(GROUPS[name].format(key), means)
        for name in by
        for key, means in report.by[name].items()
    ]
    show.table(["", "instructions", *map(COLUMNS.__getitem__, keys)], rows)
    show.line("\n".join([*report.notes, report.signature]))
