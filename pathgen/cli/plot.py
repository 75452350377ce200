from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out


@command(
    example="pathgen plot demo --id 1 --out route.png",
    flags=[
        flags.RESULTS,
        flags.SUCCESS,
        flags.KNOWN_STYLE,
        flags.out("A .png, .svg or .pdf.", default="SOURCE_ID.png", records=False),
    ],
    reads=flags.ROUTES + flags.LABELS,
    json=False,
)
def plot(source: "pathgen.Dataset", id: str | None, out: str | None, **options: Any) -> None:
    """Draw one route from above, with its instruction.

    SOURCE is a split, an episode file or a pose log.
    """
    out = out or default_out("{}.png", f"{source.stem}_{id}" if id else source.stem)
    pathgen.plot(source, id, out=out, **options)
    show.facts([("wrote", out)])
