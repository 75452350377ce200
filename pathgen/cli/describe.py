from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options
from pathgen.cli.summary import write_and_summarise
from pathgen.registry import SAME


@help_page.command("describe", "pathgen describe demo --style natural --out described.json")
@options.source
@options.out(default="R2R_pathgen_SOURCE_described.json")
@options.seed
@options.style
@options.instructions
@options.unique
@options.as_published
@click.option("--speaker", metavar="DIR", help="Let a generative agent speak, with no proof.")
@options.features
@options.device
@options.vocab
@options.jobs
@options.rooms
@options.objects
@options.data
@options.trajectories
@options.fill_paths
@options.as_json
def command(source: "pathgen.Dataset", out: str | None, as_json: bool, **flags: Any) -> None:
    """Give existing paths new words.

    SOURCE is a split (train, val_seen, val_unseen, demo), an episode file or a pose log. Ids stay
    the same, and so does the file's shape unless --instructions is given.
    """
    from pathgen.datasets.rewrite import rewritten_name

    vocab = flags.pop("vocab")
    speaker = flags.pop("speaker")
    unused = (
        ("features", "device") if speaker is None else ("style", "unique", "as_published", "jobs")
    )
    options.refuse(unused, "needs --speaker" if speaker is None else "does nothing with --speaker")
    flags = {name: value for name, value in flags.items() if name not in unused}
    if speaker is None:
        flags["instructions"] = (
            None if options.is_default("instructions") else flags["instructions"]
        )
        described = pathgen.describe(source, **flags)
    else:
        from pathgen import agents

        described = agents.describe(speaker, source, **flags)
    if described.stored:
        out = out or options.default_name(rewritten_name(source, "described"))
    out = out or options.default_out("R2R_pathgen_{env}_described.json", options.stem(source))
    write_and_summarise(described, out, as_json, SAME if described.stored else None, vocab)
