"""What generated data teaches, from benchmarks/results/gain.jsonl: python -m docs.scripts.curve"""

from statistics import fmean

from benchmarks.figures import Results, cell, minutes
from docs.scripts.pages import DOCS, Parts, table, write
from pathgen.viz.canvas import INK, LEGS, drawing

GAIN = Results("gain")
UPDATES = 3000, 9000, 27_000, 90_000
HELD_OUT_UPDATES = 16_000, 48_000
# By their names in benchmarks/gain.py.
DATA = {
    "alone": "R2R alone",
    "preset": "+ 100,000 texts",
    "preset-400k": "+ 400,000 texts",
    "preset-2400k": "+ 2,400,000 texts",
    "paper": "+ 100,000 of `paper`",
}
VARIANTS = {
    "preset": "The preset",
    "longer": "Paths of up to 10 edges",
    "natural-twins": "10% of natural twins",
    "some-motion": "15% of `motion` text",
}
DRAWN = {".seen": "val_seen", "": "val_unseen", ".twins": "Twins"}
SCORES = DRAWN | {".natural-twins": "Natural twins"}
MIXED = "-mix75-finish10"


def runs(kind: str) -> dict[int, str]:
    """Return the name of each run that was measured, by its updates."""
    names = {n: f"captions-{kind}-{n}x96{MIXED * (kind != 'alone')}" for n in UPDATES}
    return {updates: name for updates, name in names.items() if GAIN.of(name)}


def scores(name: str) -> list[str]:
    return [cell(GAIN.of(name + end)) for end in SCORES]


def data() -> str:
    rows = [
        [label, f"{updates:,}", minutes(GAIN, name), *scores(name), drop]
        for kind, label in DATA.items()
        for updates, name in runs(kind).items()
        for drop in [cell(GAIN.lead(name, f"{name}.swap"))]
    ]
    return table(("Data", "Updates", "Minutes", *SCORES.values(), "Drop under `swap`"), rows)


def variants() -> str:
    rows = [
        [label, f"{updates:,}", *scores(name)]
        for updates in HELD_OUT_UPDATES
        for kind, label in VARIANTS.items()
        if GAIN.of(name := f"held-out-captions-{kind}-{updates}x64{MIXED}")
    ]
    header = "Generated data", "Updates", "val_seen", "Held-out houses", "Twins", "Natural twins"
    return table(header, rows)


def parts() -> Parts:
    return {DOCS / "agent-results.md": {"data": data(), "variants": variants()}}


def draw() -> None:
    curves = {kind: runs(kind) for kind in DATA if kind != "paper"}
    ticks = sorted({updates for curve in curves.values() for updates in curve})
    with drawing(8, 3.1, DOCS / "images" / "curve.png", layout="constrained") as figure:
        panels = figure.subplots(1, len(DRAWN))
        for axes, (end, title) in zip(panels, DRAWN.items(), strict=True):
            for (kind, curve), colour, mark in zip(
                curves.items(), (INK, *LEGS), "os^D", strict=False
            ):
                seeds = {n: [100 * it for it in GAIN.of(name + end)] for n, name in curve.items()}
                means = list(map(fmean, seeds.values()))
                axes.plot(list(seeds), means, marker=mark, ms=5, color=colour, label=DATA[kind])
                for updates, values in seeds.items():
                    axes.vlines(updates, min(values), max(values), color=colour)
            axes.set(title=title, xlabel="updates", xscale="log")
            axes.set_xticks(ticks, [f"{updates:,}" for updates in ticks])
            axes.minorticks_off()
        panels[1].sharey(panels[0])
        panels[0].autoscale()
        panels[0].set_ylabel("success (%)")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)


if __name__ == "__main__":
    write(parts())
    draw()
