import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.errors import counted
from pathgen.registry import check_choice
from pathgen.scoring.conventions import CONVENTIONS

COLUMNS = {
    **{"length": "length", "ne": "NE", "sr": "SR", "osr": "OSR"},
    **{"spl": "SPL", "ndtw": "nDTW", "sdtw": "SDTW", "cls": "CLS", "rgs": "RGS", "rgspl": "RGSPL"},
}
GROUPS = {"length": "edges: {}", "turns": "turns: {}", "scan": "{}", "language": "{}"}
strict = click.option(
    "--strict/--allow-jumps",
    default=True,
    help="At a jump, exit 1 (the default), or count it as the shortest way.",
)


@contextmanager
def exit_on_jumps() -> Iterator[None]:
    from pathgen.datasets.results.runs import JumpError

    try:
        yield
    except JumpError as error:
        show.note(f"Error: {error}")
        sys.exit(1)


@help_page.command(
    "score",
    "pathgen agent run random demo --out results.json",
    "pathgen score results.json demo --by turns",
)
@click.argument("results", nargs=-1, required=True)
@options.source
@click.option(
    "--by", multiple=True, type=click.Choice(list(GROUPS)), help="Add a breakdown. Repeatable."
)
@click.option(
    "--convention",
    default="standard",
    show_default=True,
    help=f"Whose SPL and nDTW: {' or '.join(CONVENTIONS)}.",
)
@options.success
@options.partial
@strict
@click.option(
    "--leaderboard", metavar="OUT", help="Rewrite RESULTS as triples, every move on an edge."
)
@options.out("Write each run's metrics, and how it left the path.")
@options.seed
@options.data
@options.fill_paths
@options.as_json
def command(
    results: tuple[str, ...],
    source: "pathgen.Dataset",
    by: tuple[str, ...],
    convention: str,
    success: str | None,
    partial: bool,
    strict: bool,
    leaderboard: str | None,
    out: str | None,
    seed: int,
    as_json: bool,
) -> None:
    """Score an agent's trajectories.

    RESULTS has viewpoints as the leaderboard or DUET list them, positions in Habitat, or a VLN-CE
    evaluator's measures for each episode. It is one run's file, files or folder. SOURCE is the
    split or file that it ran on.
    """
    from pathgen.datasets.results.leaderboard import write_leaderboard
    from pathgen.datasets.results.runs import read_runs
    from pathgen.files import together
    from pathgen.scoring.score import score_runs
    from pathgen.scoring.table import why_no_score

    # What pathgen.score and pathgen.leaderboard do, with the results read once.
    check_choice("--convention", convention, CONVENTIONS)
    entry = leaderboard and options.checked_out(leaderboard, "leaderboard")
    if entry and entry == out:
        raise click.UsageError("--leaderboard and --out name one file. Change one.")
    with exit_on_jumps():
        runs = read_runs(results, source, partial, strict=strict, whole=bool(entry))
    problem = why_no_score(runs, source) if entry and not out else None
    with together():
        report = None if problem else score_runs(runs, source, convention, success, seed, out, by)
        if entry:
            write_leaderboard(runs, source, entry)
    if problem:
        show.note(problem)
    if as_json:
        show.as_json(report or {"instructions": len(runs.runs), "leaderboard": entry})
    elif report:
        _print(report, source.name, by, err=show.takes_stdout(entry) or show.takes_stdout(out))
    for file, noun in (entry, "result"), (out, "run"):
        if file:
            show.note(f"Wrote {counted(len(runs.runs), noun)} to {show.place(file)}.")


def _print(report: Any, title: str, by: tuple[str, ...], err: bool) -> None:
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
    show.table(["", "instructions", *map(COLUMNS.__getitem__, keys)], rows, err)
    click.echo("\n".join([*report.notes, report.signature]), err=err)
