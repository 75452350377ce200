"""Flags that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import pathgen

Command = Callable[..., None]


def data(command: Command) -> Command:
    """Add --data and --scans, and pass them on as one `data: pathgen.Data`."""

    @click.option(
        "--data",
        "folder",
        metavar="FOLDER",
        help="Matterport's graphs and R2R.  [default: PATHGEN_DATA, then the cache]",
    )
    @click.option("--scans", metavar="PATH", help="Other houses: a graph file or a folder of them.")
    @wraps(command)
    def with_data(folder: str | None, scans: str | None, **flags: Any) -> None:
        command(data=pathgen.Data(folder, scans), **flags)

    return with_data


def out(help: str, required: bool = False) -> Callable[[Command], Command]:
    """Add --out, checked before any work starts."""

    def check(context: click.Context, _: click.Parameter, path: str | None) -> str | None:
        from pathgen.files import STDOUT, check_writable

        if path == STDOUT and context.params.get("as_json"):
            raise click.UsageError("--json and `--out -` both need standard output. Drop one.")
        if path is not None:
            check_writable(path)
        return path

    formats = "The ending picks .json, .jsonl or either with .gz; - is standard output."
    return click.option(
        "--out", metavar="FILE", callback=check, required=required, help=f"{help} {formats}"
    )


class Count(click.ParamType):
    """A number, or `all`."""

    name = "N|all"

    def convert(self, value: Any, param: Any, ctx: click.Context | None) -> int | str:
        try:
            return value if value == "all" else int(value)
        except ValueError:
            self.fail(f"{value!r} is neither a whole number nor `all`.", param, ctx)


source = click.argument("source")
as_json = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, help="Report as one JSON object."
)
seed = click.option("--seed", default=0, show_default=True, help="Same seed, same bytes.")
style = click.option("--style", default="paper", show_default=True, help="The wording: paper.")
jobs = click.option(
    "--jobs", default=1, show_default=True, help="Worker processes; -1 is one a core."
)
