from typing import Any

import click

import pathgen
from pathgen.ablation.masks import MASKS, WORD_CLASSES
from pathgen.cli import flags, show
from pathgen.cli.command import command, default_out, refuse
from pathgen.cli.flags import Flag
from pathgen.cli.summary import Rows, default_export, export_rows
from pathgen.registry import SAME

_PROBE = (
    "{instructions:,} of {of:,} instructions. A drop in success will be known to about "
    "±{usual_margin:.1%} (95%), and at worst ±{worst_margin:.1%}"
)
_CHANGED = (
    "{tokens_changed:,} of {tokens:,} tokens, in {instructions_changed:,} of {instructions:,} "
    "instructions"
)
Report = tuple[dict[str, Any], Rows]  # For --json, and for people.


@command(
    example="pathgen ablate demo --suite ablations --only swap --only left-right",
    call="ablation_suite",
    flags=[
        Flag("mask", metavar="WORDS", help=f"What to hide: {', '.join(MASKS)}."),
        Flag("suite", metavar="DIR", help="Write the original and every mask into this folder."),
        Flag("only", multiple=True, metavar="WORDS", help="Limit --suite to a mask."),
        Flag(
            "probe",
            type=int,
            metavar="N",
            help="Take only N instructions, the same for every mask.",
        ),
        Flag("sll", is_flag=True, help="Write examples for the spatial language loss."),
        Flag(
            "like",
            help=f"random hides as many tokens as this class has: {', '.join(WORD_CLASSES)}.",
        ),
        flags.out(default="SOURCE's name with the mask"),
        flags.to(same=True),
        flags.VOCAB,
        Flag("allow_held_out", is_flag=True, help="Let held-out paths into a training file."),
    ],
    reads=flags.ROUTES,
)
def ablate(
    source: "pathgen.Dataset",
    mask: str | None,
    suite: str | None,
    probe: int | None,
    sll: bool,
    out: str | None,
    to: str | None,
    seed: int,
    **options: Any,
) -> None:
    """Hide one class of words, or swap left and right.

    SOURCE is a split, an episode file or a pose log. Give one of --mask, --suite and --sll. The
    file keeps its shape unless --to names another: only the words and their token ids change.
    """
    if [mask is not None, suite is not None, sll].count(True) != 1:
        raise click.UsageError("Give one of --mask, --suite and --sll.")
    if (suite is not None and out) or (sll and to):
        raise click.UsageError("--suite takes no --out, and --sll no --to. Drop one.")
    if suite is None:
        refuse(["only"], "needs --suite")
    if not (sll or (mask and to)):
        refuse(["allow_held_out"], "needs --sll, or --mask with --to")
    if probe is not None:
        source = pathgen.probe(source, probe, seed=seed)
    if suite is not None:
        report, rows = _suite(source, suite, to, seed=seed, **options)
    elif mask is not None:
        report, rows = _one_mask(source, mask, out, to, seed=seed, **options)
    else:
        report, rows = _sll(source, out, options)
    if probe is not None:
        report["probe"] = source.meta["probe"]
        rows.insert(0, ("probe", _PROBE.format(**report["probe"])))
    show.as_json(report)
    show.facts(rows)


def _suite(source: "pathgen.Dataset", folder: str, to: str | None, **options: Any) -> Report:
    from pathgen.datasets.write import format_keeping_shape

    to = to or format_keeping_shape(source)
    with show.progress("Writing") as advance:
        files = pathgen.ablation_suite(source, folder, to=to, progress=advance, **options)
    text = source.reader.text if source.reader else None
    recipe = pathgen.suite_recipe(files, to, data=source.data, text=text)
    steps = [("then", step) for step in (*recipe.steps, recipe.diagnose) if step]
    report = {"files": files, "steps": recipe.steps, "diagnose": recipe.diagnose}
    return report, [*files.items(), *steps]


def _sll(source: "pathgen.Dataset", out: str | None, options: dict[str, Any]) -> Report:
    out = out or default_out("{}_sll.jsonl", source.stem)
    given = {key: options[key] for key in options.keys() & {"tagger", "vocab", "allow_held_out"}}
    counts = pathgen.write_sll(source, out, **given)
    rows = [(key.replace("_", " "), f"{count:,}") for key, count in counts.items()]
    return {**counts, "out": out}, [*rows, ("wrote", show.place(out))]


def _one_mask(
    source: "pathgen.Dataset",
    mask: str,
    out: str | None,
    to: str | None,
    renumber: bool = False,
    vocab: str | None = None,
    allow_held_out: bool = False,
    **options: Any,
) -> Report:
    from pathgen.ablation.suite import mask_token
    from pathgen.datasets.write import format_keeping_shape, rewritten_name

    if not to and (renumber or format_keeping_shape(source) == SAME):
        to = format_keeping_shape(source)
    options.setdefault("token", mask_token(to or "r2r"))
    dataset, stem = pathgen.ablate(source, mask, **options), f"{source.stem}_{mask}"
    if to == SAME:
        out = out or default_out(rewritten_name(source, mask))
    with show.progress("Masking") as advance:
        if to:
            out = out or default_export(to, stem)
            how: dict[str, Any] = {"vocab": vocab, "renumber": renumber, "progress": advance}
            exported = pathgen.export(dataset, to, out, allow_held_out=allow_held_out, **how)
            report, rows = {"out": out, "export": exported}, export_rows(exported)
        else:
            out = out or default_out("R2R_{}.json", stem)
            pathgen.write(dataset, out, progress=advance)
            report, rows = {"out": out}, [("wrote", show.place(out))]
    summary = dataset.meta["summary"]
    return summary | report, [("changed", _CHANGED.format(**summary)), *rows]
