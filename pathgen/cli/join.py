from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out
from pathgen.cli.summary import bare_stem


@command(
    example="pathgen join demo --out long.json",
    flags=[flags.out(default="R4R_pathgen_SOURCE.json")],
    reads=flags.PATHS,
)
def join(source: "pathgen.Dataset", out: str | None, **options: Any) -> None:
    """Join paths end to start, as R4R does.

    SOURCE is a split (train, val_seen, val_unseen, demo) or an episode file. Each path is joined to
    every path that starts within 3 m of its end.
    """
    out = out or default_out("R4R_pathgen_{}.json", bare_stem(source))
    dataset = pathgen.join(source, **options)
    with show.progress("Joining") as advance:
        pathgen.write(dataset, out, progress=advance)
    summary = dataset.meta["summary"]
    show.as_json({**summary, "out": out})
    rows = [
        ("paths", "{paths:,}, with {instructions:,} instructions".format(**summary)),
        ("source", "{episodes:,} episodes, of which {unjoined:,} meet no path".format(**summary)),
        ("scans", f"{summary['scans']:,}"),
        ("wrote", show.place(out)),
    ]
    show.facts(rows)
