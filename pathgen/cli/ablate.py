from typing import Any

import click

import pathgen
from pathgen.ablation.masks import MASKS, WORD_CLASSES
from pathgen.cli import help_page, options, show
from pathgen.cli.summary import export_rows
from pathgen.registry import SAME

_PROBE = (
    "{instructions:,} of {of:,} instructions. A drop in success will be known to about "
    "±{usual_margin:.1%} (95%), and at worst ±{worst_margin:.1%}"
)


@help_page.command("ablate", "pathgen ablate demo --suite ablations --only swap --only left-right")
@options.source
@click.option("--mask", metavar="WORDS", help=f"What to hide: {', '.join(MASKS)}.")
@click.option("--suite", metavar="DIR", help="Write the original and every mask into this folder.")
@click.option("--only", multiple=True, metavar="WORDS", help="Limit --suite to a mask. Repeatable.")
@click.option(
    "--probe", type=int, metavar="N", help="Take only N instructions, the same for every mask."
)
@click.option("--sll", is_flag=True, help="Write examples for the spatial language loss.")
@options.tagger("nav")
@click.option(
    "--like",
    default="left-right",
    show_default=True,
    help=f"random hides as many tokens as this class has: {', '.join(WORD_CLASSES)}.",
)
@click.option("--token", help="What stands for a hidden word.  [default: [MASK], or --to's]")
@options.out(default="SOURCE's name with the mask")
@options.to(same=True)
@options.vocab
@options.renumber
@options.seed
@options.data
@options.trajectories
@options.fill_paths
@options.as_json
def command(
    source: "pathgen.Dataset",
    mask: str | None,
    suite: str | None,
    only: tuple[str, ...],
    probe: int | None,
    sll: bool,
    out: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Hide one class of words, or swap left and right.

    SOURCE is a split, an episode file or a pose log. Give one of --mask, --suite and --sll. The
    file keeps its shape unless --to names another: only the words and their token ids change.
    """
    from pathgen.datasets.rewrite import format_keeping_shape

    if [mask is not None, suite is not None, sll].count(True) != 1:
        raise click.UsageError("Give one of --mask, --suite and --sll.")
    if (suite is not None and out) or (sll and flags["to"]):
        raise click.UsageError("--suite takes no --out, and --sll no --to. Drop one.")
    if suite is None:
        options.refuse(["only"], "needs --suite")
    flags = {key: value for key, value in flags.items() if value is not None}
    if probe is not None:
        source = pathgen.probe(source, probe, seed=flags["seed"])
    report: dict[str, Any]
    if suite is not None:
        to = flags["to"] = flags.get("to") or format_keeping_shape(source)
        with show.progress("Writing") as advance:
            files = pathgen.ablation_suite(source, suite, only=only, progress=advance, **flags)
        text = source.stored.text if source.stored else None
        recipe = pathgen.suite_recipe(files, to, data=source.data, text=text)
        report = {"files": files}
        report |= {"steps": recipe.steps, "diagnose": recipe.diagnose}
        steps = filter(None, [*recipe.steps, recipe.diagnose])
        rows = [*report["files"].items(), *(("then", step) for step in steps)]
    elif sll:
        out = out or options.default_out("{env}_sll.jsonl", source.stem)
        counts = pathgen.write_sll(source, out, tagger=flags["tagger"], vocab=flags.get("vocab"))
        report = {**counts, "out": out}
        rows = [(key.replace("_", " "), f"{count:,}") for key, count in counts.items()]
        rows.append(("wrote", show.place(out)))
    else:
        if "to" not in flags and format_keeping_shape(source) == SAME:
            flags["to"] = SAME
        out, report, rows = _one_mask(source, str(mask), out, **flags)
    if probe is not None:
        report["probe"] = source.meta["probe"]
        rows.insert(0, ("probe", _PROBE.format(**report["probe"])))
    if as_json:
        show.as_json(report)
    else:
        show.facts(rows, err=show.takes_stdout(out))


def _one_mask(
    source: "pathgen.Dataset",
    mask: str,
    out: str | None,
    renumber: bool,
    to: str | None = None,
    vocab: str | None = None,
    **flags: Any,
) -> tuple[str, dict[str, Any], list[tuple[str, str]]]:
    from pathgen.ablation.suite import mask_token
    from pathgen.datasets.rewrite import rewritten_name

    flags.setdefault("token", mask_token(to or "r2r"))
    dataset, stem = pathgen.ablate(source, mask, **flags), f"{source.stem}_{mask}"
    if to == SAME:
        out = out or options.default_name(rewritten_name(source, mask))
    with show.progress("Masking") as advance:
        if to or renumber:
            out = out or options.default_export(to or "r2r", stem)
            how: dict[str, Any] = {"vocab": vocab, "renumber": renumber, "progress": advance}
            rows = export_rows(pathgen.export(dataset, to or "r2r", out, **how))[:1]
        else:
            out = out or options.default_out("R2R_{env}.json", stem)
            pathgen.write(dataset, out, progress=advance)
            rows = [("wrote", show.place(out))]
    summary = dataset.meta["summary"]
    changed = "{tokens_changed:,} of {tokens:,} tokens, in {instructions_changed:,} of "
    changed += "{instructions:,} instructions"
    return out, {**summary, "out": out}, [("changed", changed.format(**summary)), *rows]
