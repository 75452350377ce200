"""The command line. Each module is one command: it reads flags, calls the library and prints.

A command imports its library call only when it is chosen, so that `pathgen --help` is instant.
"""

import atexit
import gc
import os
import signal
import sys
import warnings
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

import click

import pathgen
from pathgen.cli import show
from pathgen.errors import PathgenError, PathgenWarning
from pathgen.overwrites import one_run

COMMANDS = (
    *("sample", "describe", "pairs", "join", "negatives"),
    *("export", "check", "verify", "audit", "repair", "counterfactuals"),
    *("stats", "ablate", "score", "diagnose"),
    *("plot", "view", "agent", "data"),
)
BAD_INPUT = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"pathgen.cli.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        note_once = cache(show.note)
        try:
            with one_run(), warnings.catch_warnings():
                warnings.simplefilter("always", PathgenWarning)
                warnings.showwarning = lambda message, *_: note_once(f"Warning: {message}")
                return super().invoke(ctx)
        except PathgenError as error:
            _fail(show.printable(show.with_flags(error)), getattr(error, "exit_code", BAD_INPUT))
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    epilog="Example, with no download: pathgen sample --env demo --n 1000",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(pathgen.__version__, prog_name="pathgen")
def cli() -> None:
    """Make training data for vision-and-language navigation, audit a dataset's directions, and
    test whether an agent listens to them.
    """


def main() -> None:
    # Schedulers send SIGTERM, and a lost terminal SIGHUP. Unwinding removes the unfinished output.
    for stop in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(stop) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    # Records come by the million and form no cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Skips the last one, a tenth of a short run.
    if sys.stdout is None:
        _fail("Standard output is closed. Send it to a file, or to /dev/null.")
    # Buffered whatever PYTHONUNBUFFERED says, since only then is a write that stops short an error.
    sys.stdout = os.fdopen(1, "w", -1, sys.stdout.encoding, sys.stdout.errors, closefd=False)
    try:
        cli(prog_name="pathgen")
    except OSError as error:
        _fail(f"{error.filename or 'Cannot write the output'}: {error.strerror}. Mend that.")
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # It has been reported, and Python would try again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _fail(message: str, exit_code: int = BAD_INPUT) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(exit_code)
