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
AGENT = click.Argument(["agent"], metavar="DIR")
WITHOUT = Flag("without", type=click.Choice(["language", "vision"]))
# What `train` takes as **options. Its docstring has their meanings.
SETTINGS = [
    Flag("policy", type=click.Choice(list(POLICIES))),
    *(Flag(name, type=int) for name in ("steps", "pretrain_steps", "batch", "seed", "width")),
    Flag("senses", type=click.Choice(["geometry", "rooms", "captions"])),
    WITHOUT,
    Flag("teacher", type=click.Choice(["goal", "path", "fidelity"])),
    *(Flag(name, type=float) for name in ("sampled", "mix", "finish", "mirror", "learning_rate")),
    Flag("negatives", type=click.Choice(["shuffled", "counterfactual", "swapped"]), multiple=True),
    Flag("sll", is_flag=True),
    Flag("scratch", is_flag=True),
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
    """Train an agent on splits or episode files.

    Defaults are in brackets. Three are those of a discriminative, a generative and a ranker agent.
    A follower of 3,000 steps or more has other defaults. docs/agents.md lists them all.
    """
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
    show.facts([("instructions", f"{len(records):,}"), ("wrote", show.place(out))])


agent = click.Group(
    "agent",
    [train, run, explain],
    help="Train, run and explain small agents, with no simulator.",
)
