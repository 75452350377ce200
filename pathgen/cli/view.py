from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out
from pathgen.cli.summary import cut_rows


@command(
    example="pathgen view demo --out demo.html",
    flags=[
        flags.RESULTS,
        flags.SUCCESS,
        flags.KNOWN_STYLE,
        flags.out("The page.", default="SOURCE.html", records=False),
    ],
    reads=flags.ROUTES + flags.CAMERA + flags.LABELS,
    json=False,
)
def view(source: "pathgen.Dataset", out: str | None, **options: Any) -> None:
    """Write one HTML page for browsing and reviewing a dataset offline.

    SOURCE is a split, an episode file, a StreamVLN folder or a pose log. If it has a camera, the
    page shows the frame of each action beside the map, and so holds small copies of the pictures.
    """
    out = out or default_out("{}.html", source.stem)
    shown = pathgen.view(source, out, **options)
    cut = cut_rows(source.meta.get("cut", {}))
    show.facts([("episodes", f"{shown:,}"), ("wrote", show.place(out)), *cut])
