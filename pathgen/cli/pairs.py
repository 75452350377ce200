from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out, refuse
from pathgen.cli.flags import Flag
from pathgen.cli.summary import default_export, write_and_summarise

FOR_A_ROBOT = "then", "run each from its start_pose, and give `pathgen score` the pose logs"


@command(
    example="pathgen pairs --env demo --n 50 --max-edges 6 --out twins.json",
    flags=[
        *flags.POOL,
        flags.out(default="R2R_pathgen_ENV_pairs.json"),
        flags.to(),
        flags.VOCAB,
        Flag("vary", multiple=True, default=["side"], metavar="side|distance|angle"),
        Flag("style", metavar="STYLE"),
        Flag("turn", metavar="DEGREES"),
        Flag("stride", metavar="METRES"),
    ],
    reads=flags.DATA + flags.LABELS,
)
def pairs(
    env: str | None,
    out: str | None,
    to: str | None,
    vocab: str | None,
    turn: float,
    stride: float,
    **options: Any,
) -> None:
    """Write twins, whose texts differ in one word: a side, a distance or an angle.

    The two start from one pose and end at least 3 m apart on a graph, or 2 m on a map, so an agent
    has to heed that word.
    """
    stem = f"pathgen_{env or 'scans'}_pairs"
    if to:
        out = out or default_export(to, stem)
    else:
        refuse(["vocab"], "needs --to")
        out = out or default_out("R2R_{}.json", stem)
    with show.progress("Searching for twins"):
        dataset = pathgen.pairs(env, turn=turn, stride=stride, **options)
    advice = [FOR_A_ROBOT] if "stride" in dataset.meta and not to else []
    write_and_summarise(dataset, out, to, vocab, advice)
