from typing import Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command


@command(
    example="pathgen counterfactuals demo --by-scan",
    flags=[
        flags.out("Write each turn with its alternatives."),
        flags.plot("Draw turn angles and lengths beside R2R's,"),
    ],
    reads=flags.PATHS,
)
def counterfactuals(source: "pathgen.Dataset", plot: str | None, **options: Any) -> None:
    """Count turns, and the other ways out at each.

    SOURCE is a split (train, val_seen, val_unseen, demo) or an episode file.
    """
    report = pathgen.counterfactuals(source, **options)
    if plot:
        pathgen.plot_distributions(source, plot, threshold=report.threshold)
    show.as_json(report)

    def ways(counted: Any) -> list[str]:
        per_turn, share = counted.counterfactuals_per_turn, counted.share_with_counterfactual
        return [show.number(per_turn, ".3f"), show.number(share, ".2%")]

    def row(name: str, counted: Any) -> list[str]:
        per_episode = show.number(counted.turns_per_episode, ".3f")
        return [name, f"{counted.episodes:,}", f"{counted.turns:,}", per_episode, *ways(counted)]

    rows = [row(scan, counted) for scan, counted in report.by_scan.items()]
    rows.append(row(source.name, report))
    rows.append(["with the way back", "", "", "", *ways(report.with_way_back)])
    if report.published:
        per_episode, per_turn, share = report.published.values()
        rows.append(["published", "", "", f"{per_episode}", f"{per_turn}", f"{share:.2%}"])
    header = "", "episodes", "turns", "turns an episode", "counterfactuals a turn", "turns with one"
    show.table(header, rows)
