from typing import TYPE_CHECKING, Any

import pathgen
from pathgen.cli import flags, show
from pathgen.cli.command import command, refuse
from pathgen.cli.flags import Flag, Output
from pathgen.errors import counted

if TYPE_CHECKING:
    from pathgen.checking.audit import Audit, Finding

ROWS = {
    "with_directions": "with directions",
    "flagged": "  flagged",
    "unjudged": "  not judged: the route cannot tell",
    "no_directions": "not judged: no direction word",
    "not_english": "not judged: not English",
}
CHECKED = (
    "Checked: sides, stairs, distances, angles and the order of turns.\n"
    "Not checked: rooms, objects and where they stand. A turn that is left out is no mistake.\n"
    "Steps are counted from 0."
)


@command(
    example="""
        pathgen ablate demo --mask swap --out swapped.json
        pathgen audit demo swapped.json
    """,
    flags=[flags.out("Write a verdict for each instruction."), Flag("keep", type=Output())],
    reads=flags.ROUTES + flags.ROOMS,
)
def audit(sources: list["pathgen.Dataset"], **options: Any) -> None:
    """Find wrong directions in anybody's instructions.

    Each SOURCE is a split or an episode file, in English. A text with numbers passes if doing
    what it says follows the route. In any other, each direction is weighed against the route. The
    error rate estimates how many of the texts with directions have a wrong one, flagged or not, and
    comes with its 95% interval.
    """
    if len(sources) > 1:
        refuse(["out", "keep"], "is for a run with one SOURCE")
    with show.progress("Auditing") as advance:
        reports = [pathgen.audit(source, progress=advance, **options) for source in sources]
    show.as_json(reports[0] if len(reports) == 1 else {"sources": reports})

    rows = [["instructions", *(f"{report.instructions:,}" for report in reports)]]
    for key, label in ROWS.items():
        rows.append([label, *(_count(report, key) for report in reports)])
    of_each = list(map(_rarer_rows, reports))
    for label in of_each[0]:
        if any(cells := [of_report[label] for of_report in of_each]):
            rows.append([label, *(f"{cell:,}" for cell in cells)])
    rows.append(["estimated error rate", *map(_error_rate, reports)])
    show.table(
        [f"threshold {reports[0].threshold:g}", *(report.source for report in reports)], rows
    )
    show.line(CHECKED)
    for report in reports:
        if report.actions:
            show.line(f"The actions of {show.printable(report.source)} are {report.actions}.")
    for report in reports:
        for finding in report.worst[: None if len(reports) == 1 else 2]:
            show.line()
            source = f"{report.source} " if len(reports) > 1 else ""
            show.facts(_evidence(source, finding, report.threshold))
    written = [("wrote", show.place(options["out"]))] if "out" in options else []
    if kept := reports[0].kept:
        removed = counted(kept.removed_instructions, "instruction")
        emptied = counted(kept.removed_records, "record")
        written += [
            ("removed", f"{removed}, and {emptied} with none left"),
            ("kept", f"{counted(kept.instructions, 'instruction')}, in {show.place(kept.file)}"),
        ]
    if written:
        show.line()
        show.facts(written)


def _rarer_rows(report: "Audit") -> dict[str, int]:
    return {
        "true by replay": report.fit,
        "stairs not judged: no heights": report.not_shown["no_heights"],
        "backing up not judged: no headings": report.not_shown["no_headings"],
        "compass words not judged": report.not_shown["compass"],
        "first turn not judged: no heading": report.without_heading,
    }


def _count(report: "Audit", key: str) -> str:
    return f"{report.counts[key]:,} ({show.share(getattr(report, key))})"


def _error_rate(report: "Audit") -> str:
    if report.error_rate is None or report.error_rate_interval is None:
        return "-"
    return "{:.1%} ({:.1%} to {:.1%})".format(report.error_rate, *report.error_rate_interval)


def _evidence(source: str, finding: "Finding", threshold: float) -> list[tuple[str, str]]:
    from pathgen.text.links import suspects

    words, text = suspects(finding.words, finding.suspicion, threshold), finding.instruction
    for word in reversed(words):
        text = f"{text[: word.start]}[{word.word}]{text[word.end :]}"
    rows = [
        (f"[{word.word}]", f"{word.evidence}; suspicion {show.share(word.suspicion)}")
        for word in words
    ]
    return [(show.printable(source + finding.instr_id), " ".join(text.split())[:1000]), *rows]
