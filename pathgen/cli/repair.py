from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out
from pathgen.errors import counted

ON_PROPOSALS = "Review them with `pathgen view --suspects`, or give --accept-above."


@command(
    example="""
        pathgen ablate demo --mask swap --out swapped.json
        pathgen repair swapped.json --accept-above 0.9 --out repaired.json
    """,
    flags=[flags.out(default="SOURCE_repaired.json")],
    reads=flags.ROUTES + flags.ROOMS,
)
def repair(source: "pathgen.Dataset", out: str | None, **options: Any) -> None:
    """Correct wrong directions, and add the turns that are left out.

    SOURCE is a split or an episode file, in English. It is written again in its own shape. A
    word changes only on proof, or if you accept the edit. Each edit, made or only proposed, is
    recorded beside it with its evidence.
    """
    from pathgen.datasets.write import rewritten_name

    out = out or default_out(rewritten_name(source, "repaired"))
    with show.progress("Repairing") as advance:
        report = pathgen.repair(source, out, progress=advance, **options)
    show.as_json(report)
    changed = f"{report.instructions:,}, of which {report.instructions_changed:,} changed"
    rows = [("instructions", changed), ("words corrected", f"{report.words_changed:,}")]
    if options.get("densify"):
        rows.append(("turns added", f"{report.turns_added:,}"))
    if report.dropped:
        rows.append(("dropped", f"{report.dropped:,}"))
    if report.proposed:
        rows.append(("edits only proposed", f"{report.proposed:,}. {ON_PROPOSALS}"))
    if report.left_flagged:
        rows.append(("still flagged", counted(report.left_flagged, "instruction")))
    if report.unchecked:
        rows.append(("not read", f"{report.unchecked:,}, on no graph"))
    if report.actions:
        rows.append(("actions", str(report.actions)))
    for example in report.examples[:2]:
        old, new = (" ".join(example[key].split())[:500] for key in ("old", "new"))
        rows += [(show.printable(example["instr_id"]), old), ("is now", new)]
    rows.append(("wrote", " and ".join(filter(None, [show.place(out), report.edits]))))
    show.facts(rows)
