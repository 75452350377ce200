from typing import Any

import pathgen
from pathgen.cli import help_page, options, show


@help_page.command("stats", "pathgen stats demo")
@options.sources
@options.tagger("nltk")
@options.jobs
@options.plot("Draw turn angles and lengths beside R2R's,")
@options.data
@options.trajectories
@options.fill_paths
@options.as_json
def command(
    sources: list["pathgen.Dataset"], as_json: bool, plot: str | None, **flags: Any
) -> None:
    """Compare the words and the paths of datasets.

    Each SOURCE is a split, an episode file or a pose log.
    """
    with show.progress("Tagging") as advance:
        reports = [pathgen.stats(source, progress=advance, **flags) for source in sources]
    if plot:
        pathgen.plot_distributions(sources, plot)
    if as_json:
        show.as_json(reports[0] if len(reports) == 1 else {"sources": reports})
        return

    def row(label: str, form: str, values: Any) -> list[str]:
        return [label, *(show.number(value, form) for value in values)]

    counted = "episodes", "scans", "instructions", "vocabulary"
    paths = {"edges": "edges a path", "meters": "meters a path", "turns": "turns a path"}
    rows = [
        *(row(key, ",", (getattr(report, key) for report in reports)) for key in counted),
        row("length in tokens", ".1f", (report.length for report in reports)),
        *(
            row(key, ".3f", (report.density[key] for report in reports))
            for key in reports[0].density
        ),
        row("left/right tagged noun", ".1%", (report.sides_as_nouns for report in reports)),
        *(
            row(label, ".2f", (getattr(report.paths, key, None) for report in reports))
            for key, label in paths.items()
        ),
        row(
            "paths with stairs",
            ".1%",
            (report.paths and report.paths.with_stairs for report in reports),
        ),
        row("counterfactual turns named", ".1%", (report.turns_named for report in reports)),
    ]
    show.table([f"tagger {flags['tagger']}", *(report.source for report in reports)], rows)
