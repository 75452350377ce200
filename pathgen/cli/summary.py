"""Writing generated episodes, and saying what they are like."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pathgen
from pathgen.cli import show
from pathgen.cli.command import default_out
from pathgen.registry import SAME, TRAINERS

if TYPE_CHECKING:
    from pathgen.trainers.shared.export import Export

Rows = list[tuple[str, str]]


def default_export(
    to: str, stem: str, sources: Sequence["pathgen.Dataset"] = (), sampled: bool = False
) -> str:
    """Return the default output, by the name that the target's trainer looks for."""
    from pathgen.trainers.shared.target import target_named

    target = target_named(to, sources)
    return default_out(target.sample_file if sampled else target.file, stem)


def bare_stem(source: "pathgen.Dataset") -> str:
    """For a default name that adds "pathgen_" itself."""
    return source.stem.removeprefix("pathgen_")


def export_rows(report: "Export") -> Rows:
    rows = [("wrote", " and ".join(map(show.place, report.files)))]
    rows += cut_rows(report.cut)
    if report.to == SAME:
        return rows
    if report.frames is not None:
        rows += [("actions", str(report.actions)), ("frames", f"{report.frames:,}")]
        rows += [
            ("note", f"{count:,} {show.with_flags(note)}") for note, count in report.notes.items()
        ]
    elif report.actions:
        rows.append(("actions", f"{report.actions}, where a text gives no degrees"))
    if report.to in TRAINERS and report.files != ["-"]:
        rows.append(("check it", f"pathgen check {shlex.quote(report.files[0])} --for {report.to}"))
    return [*rows, ("put it at", report.goes), *(("then", step) for step in report.then)]


def cut_rows(cut: dict[str, dict[str, float]]) -> Rows:
    rows = []
    for reason, size in cut.items():
        stretches = f"{size['stretches']:,} stretch{'es' * (size['stretches'] != 1)}"
        rows.append(("cut", f"{size['metres']:,.1f} m in {stretches}: {reason.replace('_', ' ')}"))
    return rows


def write_and_summarise(
    dataset: "pathgen.Dataset",
    out: str,
    to: str | None = None,
    vocab: str | None = None,
    advice: Sequence[tuple[str, str]] = (),
) -> None:
    exported = None
    with show.progress("Wording", dataset.meta.get("quota")) as advance:
        if to:
            exported = pathgen.export(dataset, to, out, vocab=vocab, progress=advance)
        else:
            pathgen.write(dataset, out, progress=advance)
    meta = dataset.meta
    keys = "dropped", "cut", "pool", "pairs", "pairs_found"
    counts = {key: meta[key] for key in keys if key in meta}
    report = {**meta["summary"], **counts, "out": out}
    show.as_json(report | {"export": exported} if exported else report)
    rows = _summary_rows(meta)
    if exported:
        if exported.frames is not None:  # Its rows give the actions.
            rows = [row for row in rows if row[0] != "actions"]
        rows += export_rows(exported)
    else:
        rows += [("wrote", show.place(out)), *cut_rows(meta.get("cut", {}))]
    show.facts([*rows, *advice])


def _summary_rows(meta: dict[str, Any]) -> Rows:
    from pathgen.text.words import R2R_DENSITY

    summary, rows = meta["summary"], []
    if "pairs" in meta:
        among = f" of {meta['pairs_found']:,}" if meta["pairs_found"] else ""
        rows.append(("pairs", f"{meta['pairs']:,}{among}"))
    pool = f" of a pool of {meta['pool']:,}" if "pool" in meta else ""
    paths = f"{summary['paths']:,}{pool}, with {summary['instructions']:,} instructions"
    rows.append(("paths", paths))
    for reason, count in meta["dropped"].items():
        rows.append(("dropped", f"{count:,} {reason.replace('_', ' ')}"))
    if count := summary.get("same_ends"):
        others = "with the start and goal of an excluded path; --exclude-ends leaves such out"
        rows.append(("same ends", f"{count:,} {others}"))
    held = meta.get("held_out_scans")
    besides = f", without {len(held):,} that R2R holds out for evaluation" if held else ""
    if summary["scans"]:
        rows.append(("scans", f"{summary['scans']:,}{besides}"))
    if "turn" in meta and "stride" in meta:
        rows.append(("actions", f"turns of {meta['turn']:g}° and strides of {meta['stride']:g} m"))
    for key in "turns", "stairs":
        per_path = summary[key] / max(summary["paths"], 1)
        rows.append((key, f"{summary[key]:,} ({per_path:.2f} a path)"))
    # The words counted are English, so another language has none.
    if any(summary["density"].values()):
        densities = (
            f"{words} {share:.3f} (R2R {R2R_DENSITY[words]:.3f})"
            for words, share in summary["density"].items()
        )
        rows.append(("density", ", ".join(densities)))
    rows.append(("example", summary["example"] or "-"))
    return rows
