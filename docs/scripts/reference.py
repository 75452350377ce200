"""The list of calls, from the code: python -m docs.scripts.reference"""

import inspect
from collections.abc import Iterator

import click

import pathgen
from docs.scripts.pages import DOCS, Parts, table, write
from pathgen.cli import cli
from pathgen.cli.command import Command


def commands(group: click.Group = cli, prefix: str = "") -> Iterator[tuple[str, Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        elif isinstance(command, Command):
            yield prefix + name, command
        else:
            raise TypeError(f"{name} has no help page.")


def public_names() -> dict[str, object]:
    from pathgen import agents

    found = {f"pathgen.{name}": getattr(pathgen, name) for name in pathgen.__all__}
    return found | {f"pathgen.agents.{name}": getattr(agents, name) for name in agents.__all__}


def calls() -> str:
    rows = [
        (f"`{name.removeprefix('pathgen.')}`", str(inspect.getdoc(call)).splitlines()[0])
        for name, call in public_names().items()
    ]
    return table(("Name", "What it is or does"), rows)


def parts() -> Parts:
    return {DOCS / "api.md": {"calls": calls()}}


if __name__ == "__main__":
    write(parts())
