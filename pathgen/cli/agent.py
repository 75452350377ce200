from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

import click

import pathgen
from pathgen.cli import help_page, options, show
from pathgen.registry import POLICIES

REPORT_SECONDS = 10


def choice(flag: str, *values: str, help: str, multiple: bool = False) -> Callable[[Any], Any]:
    return click.option(flag, type=click.Choice(values), help=help, multiple=multiple)


folder = click.argument("agent", metavar="DIR")
without = choice("--without", "language", "vision", help="Hide the words, or all but headings.")


@help_page.command("train", "pathgen agent train demo --steps 200 --out follower")
@options.sources
@click.option("--out", required=True, metavar="DIR", help="Its folder. The same command resumes.")
@choice("--policy", *POLICIES, help="The kind of agent.  [default: discriminative]")
@click.option("--steps", type=int, help="Updates of the last stage.  [default: by policy]")
@click.option(
    "--pretrain-steps", type=int, help="Updates of the speaker, or of a ranker's follower."
)
@click.option("--batch", type=int, help="Instructions in an update.  [default: by policy]")
@options.seed
@choice(
    "--senses",
    "geometry",
    "rooms",
    "captions",
    help="What it sees of each way out.  [default: geometry]",
)
@options.features
@click.option(
    "--feature-size", type=int, help="Read this many values of each view.  [default: all]"
)
@without
@choice(
    "--teacher",
    "goal",
    "path",
    "fidelity",
    help="Whom it imitates. R4R needs path or fidelity.  [default: goal]",
)
@click.option("--sampled", type=float, help="The share of steps that the agent itself takes.")
@click.option("--mix", type=float, help="The share of a batch from later sources.  [default: 0.75]")
@click.option("--finish", type=float, help="The last share of updates, on the first source alone.")
@click.option(
    "--mirror", type=float, help="The share of episodes mirrored, house and words.  [default: 0.5]"
)
@choice(
    "--negatives",
    "shuffled",
    "counterfactual",
    "swapped",
    help="More wrong examples for a ranker. Repeatable.",
    multiple=True,
)
@click.option("--sll", is_flag=True, help="Give a ranker the spatial language loss first.")
@click.option("--scratch", is_flag=True, help="Train a ranker on its own, not from its follower.")
@click.option("--follower", metavar="DIR", help="A trained follower, for a ranker's candidates.")
@click.option("--width", type=int, help="The size of the hidden layers.  [default: by --steps]")
@click.option(
    "--learning-rate", type=float, help="The peak of the schedule.  [default: by --steps]"
)
@click.option("--allow-held-out", is_flag=True, help="Train on held-out houses and paths too.")
@options.device
@options.rooms
@options.data
@options.fill_paths
@options.as_json
def train(sources: list["pathgen.Dataset"], out: str, as_json: bool, **flags: Any) -> None:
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

    report = agents.train(sources, out, progress=progress, **flags)
    if as_json:
        show.as_json(report)
        return
    earlier = f", {report.resumed_at:,} of them made before" if report.resumed_at else ""
    show.facts(
        [
            ("policy", f"{report.policy}, {report.parameters:,} parameters"),
            ("instructions", f"{report.instructions:,}"),
            ("updates", f"{report.updates:,}{earlier}"),
            ("wrote", out),
        ]
    )


@help_page.command("run", "pathgen agent run side-blind demo --out results.json")
@folder
@options.source
@options.out(default="results_SOURCE.json")
@click.option("--combine", metavar="DIR", help="A second agent, whose opinion is added.")
@click.option("--beta", default=0.5, show_default=True, help="The first agent's weight.")
@click.option("--backtrack", is_flag=True, help="Back up when the favourite move would loop.")
@click.option("--beam-width", default=20, show_default=True, help="A ranker's candidates.")
@click.option("--beams-from", metavar="SOURCE", help="Find those with this source's words.")
@without
@options.features
@options.device
@options.seed
@options.known_style
@options.rooms
@options.objects
@options.data
@options.fill_paths
@options.as_json
def run(
    agent: str,
    source: "pathgen.Dataset",
    out: str | None,
    seed: int,
    style: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Write an agent's results, for `score` and `diagnose`.

    DIR is a trained agent, or one of random, shortest, rules and side-blind.
    """
    from pathgen.scoring.baselines import BASELINES

    out = out or options.default_out("results_{env}.json", source.stem)
    if agent in BASELINES and not Path(agent, "agent.safetensors").exists():
        options.refuse(flags, f"is for trained agents, not {agent}")
        results = pathgen.baseline(agent, source, style=style, seed=seed)
    else:
        from pathgen import agents

        with show.progress("Running") as advance:
            results = agents.run(agent, source, progress=advance, **flags)
    _write(results, out, source, as_json)


@help_page.command(
    "explain",
    "pathgen agent train demo --policy generative --steps 20 --out generative",
    "pathgen agent explain generative demo --id 1_0 --plot tent.png",
)
@folder
@options.source
@options.out(default="explained_SOURCE.json")
@click.option("--id", help="A path_id or an instr_id.  [default: all]")
@options.plot("Draw the first instruction")
@options.features
@options.device
@options.rooms
@options.data
@options.fill_paths
@options.as_json
def explain(
    agent: str,
    source: "pathgen.Dataset",
    out: str | None,
    plot: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Give each token's 1-TENT at each step of a generative agent."""
    from pathgen import agents

    if out and Path(out).suffix.lower() in (".png", ".svg", ".pdf"):
        raise click.UsageError(f"--out takes the JSON. For a picture, give --plot {out}.")
    out = out or options.default_out("explained_{env}.json", source.stem)
    with show.progress("Explaining") as advance:
        explained = agents.explain(agent, source, progress=advance, **flags)
    if plot:
        pathgen.plot_explanation(explained[0], plot)
    _write(explained, out, source, as_json)


def _write(records: list[Any], out: str, source: "pathgen.Dataset", as_json: bool) -> None:
    from pathgen.datasets.provenance import Provenance
    from pathgen.datasets.records import encode
    from pathgen.datasets.write import write_with_meta

    context = click.get_current_context()
    meta = {"command": f"agent {context.info_name}", "options": context.params}
    meta |= Provenance().with_terms(source.data, {episode.scan for episode in source}).to_meta()
    write_with_meta(out, [encode(records)], lambda: meta)
    if as_json:
        show.as_json({"instructions": len(records), "out": out})
    else:
        rows = [("instructions", f"{len(records):,}"), ("wrote", show.place(out))]
        show.facts(rows, err=show.takes_stdout(out))


command = click.Group(
    "agent",
    [train, run, explain],
    help="Train, run and explain small agents, with no simulator.",
)
