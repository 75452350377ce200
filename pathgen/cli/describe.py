from typing import Any

import pathgen
from pathgen.cli import flags
from pathgen.cli.command import command, default_out, refuse
from pathgen.cli.flags import Flag
from pathgen.cli.summary import bare_stem, default_export, write_and_summarise
from pathgen.registry import SAME


@command(
    example="pathgen describe demo --style natural --out described.json",
    flags=[
        flags.out(flags.FILE_OR_FOLDER, default="R2R_pathgen_SOURCE_described.json"),
        flags.to(same=True),
        flags.STYLE,
        Flag("speaker", metavar="DIR", help="Let a generative agent speak, with no proof."),
        Flag("features", metavar="FILE", help="The image features that the speaker takes."),
        Flag("device", default="auto", show_default=True, help="cpu, cuda or cuda:N."),
        flags.VOCAB,
    ],
    reads=flags.ROUTES + flags.CAMERA + flags.LABELS,
)
def describe(
    source: "pathgen.Dataset",
    out: str | None,
    to: str | None,
    speaker: str | None,
    vocab: str | None,
    **options: Any,
) -> None:
    """Give existing paths new words.

    SOURCE is a split (train, val_seen, val_unseen, demo), an episode file or a pose log. Ids stay
    the same, and so does the file's shape unless --instructions or --to is given.
    """
    from pathgen.datasets.write import rewritten_name

    if speaker is None:
        refuse(["features", "device"], "needs --speaker")
        options.setdefault("instructions", None)
        described = pathgen.describe(source, **options)
    else:
        refuse(["style", "unique", "as_published", "jobs"], "does nothing with --speaker")
        from pathgen import agents

        described = agents.describe(speaker, source, **options)
    if to and to != SAME:
        out = out or default_export(to, f"pathgen_{bare_stem(source)}", [described])
    elif described.reader:
        to = SAME
        out = out or default_out(rewritten_name(source, "described"))
    out = out or default_out("R2R_pathgen_{}_described.json", bare_stem(source))
    write_and_summarise(described, out, to, vocab)
