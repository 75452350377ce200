from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command

if TYPE_CHECKING:
    from pathgen.scoring.stats import Stats


@command(
    example="pathgen stats demo",
    flags=[flags.plot("Draw turn angles and lengths beside R2R's,")],
    reads=flags.ROUTES,
)
def stats(sources: list["pathgen.Dataset"], plot: str | None, **options: Any) -> None:
    """Compare the words and the paths of datasets.

    Each SOURCE is a split, an episode file or a pose log.
    """
    with show.progress("Tagging") as advance:
        reports = [pathgen.stats(source, progress=advance, **options) for source in sources]
    if plot:
        pathgen.plot_distributions(sources, plot)
    show.as_json(reports[0] if len(reports) == 1 else {"sources": reports})

    columns = [list(_figures(report)) for report in reports]
    rows = (
        [cells[0][0], *(show.number(value, form) for _, form, value in cells)]
        for cells in zip(*columns, strict=True)
    )
    show.table([f"tagger {reports[0].tagger}", *(report.source for report in reports)], rows)


def _figures(report: "Stats") -> Iterator[tuple[str, str, float | None]]:
    """Yield each row's label, its format and this report's figure."""
    for key in "episodes", "scans", "instructions", "vocabulary":
        yield key, ",", getattr(report, key)
    yield "length in tokens", ".1f", report.length
    for key, density in report.density.items():
        yield key, ".3f", density
    yield "left/right tagged noun", ".1%", report.sides_as_nouns
    for key in "edges", "meters", "turns":
        yield f"{key} a path", ".2f", getattr(report.paths, key, None)
    yield "paths with stairs", ".1%", getattr(report.paths, "with_stairs", None)
    yield "counterfactual turns named", ".1%", report.turns_named
