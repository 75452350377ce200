from typing import Any

import pathgen
from pathgen.cli import help_page, options, show


@help_page.command("join", "pathgen join demo --out long.json")
@options.source
@options.out(default="R4R_pathgen_SOURCE.json")
@options.first_id
@options.as_published
@options.data
@options.fill_paths
@options.as_json
def command(source: "pathgen.Dataset", out: str | None, as_json: bool, **flags: Any) -> None:
    """Join paths end to start, as R4R does.

    SOURCE is a split (train, val_seen, val_unseen, demo) or an episode file. Each path is joined to
    every path that starts within 3 m of its end. --first-id 0 gives R4R's own numbering.
    """
    out = out or options.default_out("R4R_pathgen_{env}.json", options.stem(source))
    with show.progress("Pairing"):
        dataset = pathgen.join(source, **flags)
    summary = dataset.meta["summary"]
    with show.progress("Joining", summary["paths"]) as advance:
        pathgen.write(dataset, out, progress=advance)
    if as_json:
        show.as_json({**summary, "out": out})
        return
    rows = [
        ("paths", "{paths:,}, with {instructions:,} instructions".format(**summary)),
        ("source", "{episodes:,} episodes, of which {unjoined:,} meet no path".format(**summary)),
        ("scans", f"{summary['scans']:,}"),
        ("wrote", show.place(out)),
    ]
    show.facts(rows, err=show.takes_stdout(out))
