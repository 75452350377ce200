"""Writing generated episodes, and saying what they are like."""

import pathgen
from pathgen.cli import show


def write_and_summarise(dataset: "pathgen.Dataset", out: str, as_json: bool) -> None:
    from pathgen.analysis.words import R2R_DENSITY
    from pathgen.files import STDOUT

    with show.progress("Wording", dataset.meta.get("quota")) as advance:
        pathgen.write(dataset, out, progress=advance)
    meta, summary = dataset.meta, dataset.meta["summary"]
    if as_json:
        known = {
            key: meta[key] for key in ("dropped", "pool", "pairs", "pairs_found") if key in meta
        }
        show.as_json({**summary, **known, "out": out})
        return

    def each(key: str) -> str:
        return f"{summary[key]:,} ({summary[key] / max(summary['paths'], 1):.2f} a path)"

    twins = [("pairs", "{pairs:,} of {pairs_found:,}".format(**meta))] if "pairs" in meta else []
    pool = f" of a pool of {meta['pool']:,}" if "pool" in meta else ""
    density = (
        f"{words} {share:.3f} (R2R {R2R_DENSITY[words]:.3f})"
        for words, share in summary["density"].items()
    )
    rows = [
        *twins,
        ("paths", f"{summary['paths']:,}{pool}, with {summary['instructions']:,} instructions"),
        *(("dropped", f"{count:,} {reason}") for reason, count in meta["dropped"].items()),
        ("scans", f"{summary['scans']:,}"),
        ("turns", each("turns")),
        ("stairs", each("stairs")),
        # The words counted are English, so another language has none.
        *([("density", ", ".join(density))] if any(summary["density"].values()) else []),
        ("example", summary["example"] or "-"),
        ("wrote", "standard output" if out == STDOUT else out),
    ]
    show.facts(rows, err=show.takes_stdout(out))
