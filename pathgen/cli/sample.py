from typing import Any

import click

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out
from pathgen.cli.flags import Flag
from pathgen.cli.summary import default_export, write_and_summarise
from pathgen.sampling.presets import PRESETS, needs_of

AUGMENT = ", ".join(f"`{name}={value}`" for name, value in PRESETS["augment"].items())
FOR_EVALUATION = "advice", "these paths are held out: evaluate on them, and never train on them"
FOR_TRAINING = "advice", "to train an agent, use --preset augment, which trained ours best"


def _shard(text: str) -> tuple[int, int]:
    try:
        index, shards = map(int, text.split("/"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not of the form K/N, such as 2/8.") from None
    return index, shards


@command(
    example="pathgen sample --env demo --style natural --n 1000 --out natural.json",
    flags=[
        *flags.POOL,
        flags.out(default="R2R_pathgen_ENV.json"),
        flags.to(),
        Flag(
            "preset",
            metavar="|".join(PRESETS),
            help=f"With augment, the flags that trained agents best: {show.with_flags(AUGMENT)}. "
            "With motion, a route is a few turns and moves in whole actions, and each is said with "
            "its number. Flags that you give win.",
        ),
        flags.STYLE,
        Flag("mid_room", metavar="SHARE"),
        Flag("turn", metavar="DEGREES"),
        Flag("stride", metavar="METRES"),
        Flag("balance", metavar="scan|length"),
        flags.trainer(help="Keep within the token and step limits of"),
        Flag("shard", type=_shard, default="1/1", metavar="K/N"),
    ],
    reads=flags.DATA + flags.LABELS,
)
def sample(
    env: str | None,
    out: str | None,
    to: str | None,
    shard: tuple[int, int],
    turn: float,
    stride: float,
    **options: Any,
) -> None:
    """Sample shortest paths that R2R lacks, and word them."""
    from pathgen.world.data import HELD_OUT_SPLITS

    index, shards = shard
    part = f"_{index:0{len(str(shards))}}of{shards}" if shards > 1 else ""
    stem = f"pathgen_{env or 'scans'}{part}"
    if to:
        out = out or default_export(to, stem, sampled=True)
    out = out or default_out("R2R_{}.json", stem)
    if "preset" in options:
        options = needs_of(to) | options
    with show.progress("Counting the pool"):
        dataset = pathgen.sample(env, shard=shard, turn=turn, stride=stride, **options)
    if env in HELD_OUT_SPLITS:
        advice = [] if to else [FOR_EVALUATION]  # An export's recipe says so.
    else:
        advice = [] if "preset" in options else [FOR_TRAINING]
    write_and_summarise(dataset, out, to, options.get("vocab"), advice)
