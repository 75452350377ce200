from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show


@help_page.command(
    "repair",
    "pathgen ablate demo --mask swap --out swapped.json",
    "pathgen repair swapped.json --out repaired.json",
)
@options.source
@click.option("--densify", is_flag=True, help="Also add the turns that a text leaves out.")
@click.option("--decisions", metavar="FILE", help="Follow the decisions saved from `pathgen view`.")
@options.out(default="SOURCE_repaired.json")
@options.vocab
@options.jobs
@options.rooms
@options.data
@options.trajectories
@options.fill_paths
@options.as_json
def command(source: "pathgen.Dataset", out: str | None, as_json: bool, **flags: Any) -> None:
    """Correct wrong directions, and add the turns that are left out.

    SOURCE is a split or an episode file, in English. It is written again in its own shape. Each
    edit is recorded beside it, with its evidence.
    """
    from pathgen.datasets.rewrite import rewritten_name

    out = out or options.default_name(rewritten_name(source, "repaired"))
    with show.progress("Repairing") as advance:
        report = pathgen.repair(source, out, progress=advance, **flags)
    if as_json:
        show.as_json(report)
        return
    changed = f"{report.instructions:,}, of which {report.instructions_changed:,} changed"
    rows = [("instructions", changed), ("words corrected", f"{report.words_changed:,}")]
    rows += [("turns added", f"{report.turns_added:,}")] * flags["densify"]
    rows += [("still flagged", f"{report.left_flagged:,}, since no correction is clear")] * bool(
        report.left_flagged
    )
    rows += [("not read", f"{report.unchecked:,}, on no graph")] * bool(report.unchecked)
    for example in report.examples[:2]:
        old, new = (" ".join(example[key].split())[:500] for key in ("old", "new"))
        rows += [(show.printable(example["instr_id"]), old), ("is now", new)]
    rows.append(("wrote", " and ".join(filter(None, [show.place(out), report.edits]))))
    show.facts(rows, err=show.takes_stdout(out))
