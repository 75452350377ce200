from pathlib import Path
from time import monotonic
from typing import Any

import click

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out, refuse
from pathgen.cli.flags import Flag
from pathgen.registry import POLICIES

REPORT_SECONDS = 10


def choice(name: str, *values: str, **settings: Any) -> Flag:
    return Flag(name, type=click.Choice(values), **settings)


AGENT = click.Argument(["agent"], metavar="DIR")
WITHOUT = choice("without", "language", "vision", help="Hide the words, or all but headings.")
# What `train` takes as **options.
SETTINGS = [
    choice("policy", *POLICIES, help="The kind of agent.  [default: discriminative]"),
    Flag("steps", type=int, help="Updates of the last stage.  [default: by policy]"),
    Flag("pretrain_steps", type=int, help="Updates of the speaker, or of a ranker's follower."),
    Flag("batch", type=int, help="Instructions in an update.  [default: by policy]"),
    Flag("seed", type=int, help="Fixes every random choice.  [default: 0]"),
    choice(
        "senses",
        "geometry",
        "rooms",
        "captions",
        help="What it sees of each way out.  [default: geometry]",
    ),
    WITHOUT,
    choice(
        "teacher",
        "goal",
        "path",
        "fidelity",
        help="Whom it imitates. R4R needs path or fidelity.  [default: goal]",
    ),
    Flag("sampled", type=float, help="The share of steps that the agent itself takes."),
    Flag("mix", type=float, help="The share of a batch from later sources.  [default: 0.75]"),
    Flag("finish", type=float, help="The last share of updates, on the first source alone."),
    Flag(
        "mirror",
        type=float,
        help="The share of episodes mirrored, house and words.  [default: 0.5]",
    ),
    choice(
        "negatives",
        "shuffled",
        "counterfactual",
        "swapped",
        multiple=True,
        help="More wrong examples for a ranker.",
    ),
    Flag("sll", is_flag=True, help="Give a ranker the spatial language loss first."),
    Flag("scratch", is_flag=True, help="Train a ranker on its own, not from its follower."),
    Flag("width", type=int, help="The size of the hidden layers.  [default: by --steps]"),
    Flag("learning_rate", type=float, help="The peak of the schedule.  [default: by --steps]"),
]


@command(
    example="pathgen agent train demo --steps 200 --out follower",
    call="agents.train",
    flags=[
        Flag("out", required=True, metavar="DIR", help="Its folder. The same command resumes."),
        *SETTINGS,
        Flag("follower", metavar="DIR"),
    ],
    reads=flags.PATHS + flags.ROOMS,
)
def train(sources: list["pathgen.Dataset"], out: str, **options: Any) -> None:
    """Train an agent on splits or episode files."""
    from pathgen import agents

    started = shown = monotonic()
    losses: list[float] = []

    def progress(stage: str, done: int, total: int, loss: float) -> None:
        nonlocal shown
        losses.append(loss)
        if done == total or monotonic() - shown > REPORT_SECONDS:
            shown, mean = monotonic(), sum(losses) / len(losses)
            show.note(f"{stage}: {done:,} of {total:,}, loss {mean:.3f}, {shown - started:.0f} s")
            losses.clear()

    report = agents.train(sources, out, progress=progress, **options)
    show.as_json(report)
    earlier = f", {report.resumed_at:,} of them made before" if report.resumed_at else ""
    show.facts(
        [
            ("policy", f"{report.policy}, {report.parameters:,} parameters"),
            ("instructions", f"{report.instructions:,}"),
            ("updates", f"{report.updates:,}{earlier}"),
            ("wrote", out),
        ]
    )


@command(
    example="pathgen agent run side-blind demo --out results.json",
    call="agents.run",
    flags=[
        AGENT,
        flags.out(default="results_SOURCE.json"),
        Flag("combine", metavar="DIR"),
        Flag("beams_from", metavar="SOURCE"),
        WITHOUT,
        Flag("seed", default=0, show_default=True, help="Decides the walks of random."),
        flags.KNOWN_STYLE,
    ],
    reads=flags.PATHS + flags.LABELS,
)
def run(
    agent: str,
    source: "pathgen.Dataset",
    out: str | None,
    seed: int,
    style: str | None,
    **options: Any,
) -> None:
    """Write an agent's results, for `score` and `diagnose`.

    DIR is a trained agent, or one of random, shortest, rules and side-blind.
    """
    from pathgen.scoring.baselines import BASELINES

    out = out or default_out("results_{}.json", source.stem)
    if agent in BASELINES and not Path(agent, "agent.safetensors").exists():
        refuse(options, f"is for trained agents, not {agent}")
        results = pathgen.baseline(agent, source, style=style, seed=seed)
    else:
        from pathgen import agents

        with show.progress("Running") as advance:
            results = agents.run(agent, source, progress=advance, **options)
    _write(results, out, source)


@command(
    example="""
        pathgen agent train demo --policy generative --steps 20 --out generative
        pathgen agent explain generative demo --id 1_0 --plot tent.png
    """,
    call="agents.explain",
    flags=[
        AGENT,
        flags.out(default="explained_SOURCE.json"),
        flags.plot("Draw the first instruction"),
    ],
    reads=flags.PATHS + flags.ROOMS,
)
def explain(
    agent: str, source: "pathgen.Dataset", out: str | None, plot: str | None, **options: Any
) -> None:
    """Give each token's 1-TENT at each step of a generative agent."""
    from pathgen import agents

    if out and Path(out).suffix.lower() in (".png", ".svg", ".pdf"):
        raise click.UsageError(f"--out takes the JSON. For a picture, give --plot {out}.")
    out = out or default_out("explained_{}.json", source.stem)
    with show.progress("Explaining") as advance:
        explained = agents.explain(agent, source, progress=advance, **options)
    if plot:
        pathgen.plot_explanation(explained[0], plot)
    _write(explained, out, source)


def _write(records: list[Any], out: str, source: "pathgen.Dataset") -> None:
    from pathgen.datasets.records import encode
    from pathgen.datasets.runner import Run

    context = click.get_current_context()
    written = Run(f"agent {context.info_name}", context.params, source.data)
    written.scans.update(episode.scan for episode in source)
    written.write(out, [encode(records)])
    show.as_json({"instructions": len(records), "out": out})
    rows = [("instructions", f"{len(records):,}"), ("wrote", show.place(out))]
    show.facts(rows)


agent = click.Group(
    "agent",
    [train, run, explain],
    help="Train, run and explain small agents, with no simulator.",
)
