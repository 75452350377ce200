"""Printing: reports to standard output, progress and notes to standard error.

A command gives its report in both forms. With --json only `as_json` prints, and without it only
`line`, `facts` and `table` do.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pathgen.scoring.sheets import Sheet

_FLAGS = {"trainer": "for", "kinds": "kind", "strict": "allow_jumps"}
_TO_STDERR = "pathgen.report_to_stderr"


def wants_json() -> bool:
    return bool(click.get_current_context().params.get("as_json"))


def as_json(report: Any) -> None:
    if wants_json():
        click.echo(json_text(report))


def json_text(report: Any) -> str:
    import msgspec

    return json.dumps(msgspec.to_builtins(report), indent=2)


def with_flags(message: object) -> str:
    """The library names its parameters, as in `min_edges=3`. Here each becomes its flag."""

    def flag(parameter: re.Match[str]) -> str:
        name, value = parameter.groups()
        if (name, value) == ("odometry", "False"):
            return "--map-frame"
        name = _FLAGS.get(name, name).replace("_", "-")
        return f"--{name}" if value in ("", "True", "False") else f"--{name} {value}"

    return re.sub(r"`([a-z_]+)=([^`]*)`", flag, str(message))


def note(message: str) -> None:
    click.echo(with_flags(message), err=True)


def report_to_stderr() -> None:
    """Keep this command's report off standard output, which its records take."""
    click.get_current_context().meta[_TO_STDERR] = True


def _to_stderr() -> bool:
    return _TO_STDERR in click.get_current_context().meta


def line(text: str = "") -> None:
    if not wants_json():
        click.echo(text, err=_to_stderr())


def facts(rows: Iterable[tuple[str, object]]) -> None:
    """Labelled lines. They are not wrapped, so that paths and instructions can be copied."""
    rows = list(rows)
    width = max(len(label) for label, _ in rows)
    for label, value in rows:
        line(f"{click.style(label.ljust(width), bold=True)}  {printable(value)}")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table whose first column names the rows, and whose others hold figures."""
    if wants_json():
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, title in enumerate(header):
        grid.add_column(printable(title), justify="right" if column else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(printable, row))
    console = Console(stderr=_to_stderr(), markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(grid)


def report(found: Any, sheets: Sequence["Sheet"], form: str) -> None:
    """What was `found`, in one of the forms of --format. Only JSON does without its `sheets`."""
    from pathgen.scoring.sheets import written

    as_json(found)
    if form != "table":
        line(json_text(found) if form == "json" else written(sheets, form))
        return
    for number, ((header, *rows), caption) in enumerate(sheets):
        if number:
            line()
        table(header, rows)
        line("\n".join(["", *map(printable, caption.splitlines())]))


def printable(value: object) -> str:
    """Users' text, with control characters spelled out so that they cannot drive the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(value))


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def share(value: float) -> str:
    """As a percentage that is never rounded to all or none."""
    return f"{min(max(value, 0.0001), 0.9999) if 0 < value < 1 else value:.2%}"


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. The bar shows on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.advance(task, done)


def place(out: str) -> str:
    return "standard output" if out == "-" else out
