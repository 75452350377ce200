from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out
from pathgen.cli.flags import Flag
from pathgen.cli.summary import bare_stem


@command(
    example="pathgen negatives demo --kind counterfactual --kind swapped --out wrong.json",
    flags=[
        flags.out(default="R2R_pathgen_SOURCE_negatives.json"),
        Flag("kinds", "--kind", multiple=True, metavar="KIND"),
        Flag("shuffle", metavar="HOW"),
    ],
    reads=flags.PATHS + flags.LABELS,
)
def negatives(source: "pathgen.Dataset", out: str | None, **options: Any) -> None:
    """Write hard negatives for path rankers.

    SOURCE is a split (train, val_seen, val_unseen, demo) or an episode file. Each episode gets one
    record of each kind, in which the path and the instructions do not belong together.
    """
    out = out or default_out("R2R_pathgen_{}_negatives.json", bare_stem(source))
    dataset = pathgen.negatives(source, **options)
    with show.progress("Making negatives") as advance:
        pathgen.write(dataset, out, progress=advance)
    summary = dataset.meta["summary"]
    show.as_json({**summary, "out": out})
    rows = (
        (kind, *(f"{counts[key]:,}" for key in ("paths", "instructions", "without")))
        for kind, counts in summary["kinds"].items()
    )
    show.table(("kind", "negatives", "instructions", "episodes with none"), rows)
    show.facts([("source", f"{summary['episodes']:,} episodes"), ("wrote", show.place(out))])
