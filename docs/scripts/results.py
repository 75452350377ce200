"""The tables of figures, from benchmarks/results/: python -m docs.scripts.results

A row that has no raw figures is left out.
"""

import json
from statistics import fmean
from typing import Any

from benchmarks.figures import METRICS, Results, cell, minutes
from docs.scripts.pages import DOCS, ROOT, Parts, table, write

AGENTS, MOTION = Results("agents"), Results("motion")
TEACHERS = {
    "precise-400": "`precise`, on a map",
    "precise-400-metres": "The same, with its moves respelled in metres",
    "snav-400": "SNav's templates",
    "motion-400": "`--preset motion`",
}
# A label, the name in agents.jsonl, and the published success.
R2R = [
    ("a random walker", "random", ""),
    ("discriminative, with geometry alone", "geometry", ""),
    ("discriminative", "discriminative", 38.0),
    ("generative", "generative", 43.4),
    ("combined", "combined", ""),
    ("combined, backtracking", "backtracking", ""),
    ("discriminative + the preset", "discriminative-preset", 43.1),
    ("generative + the preset", "generative-preset", 47.6),
    ("those combined", "combined-preset", 48.9),
    ("those combined, backtracking", "backtracking-preset", 51.8),
]
R4R = [
    ("discriminative, `--teacher path`", "r4r-discriminative-path", 17.2),
    ("discriminative, `--teacher fidelity`", "r4r-discriminative-fidelity", 21.1),
    ("generative, `--teacher path`", "r4r-generative-path", 19.3),
    ("generative, `--teacher fidelity`", "r4r-generative-fidelity", 25.5),
]
# Recurrent-VLN-BERT's published drop under each mask.
HIDDEN = {
    **{"nouns": 18.8, "adjectives": 3.6, "verbs": 4.7, "objects": 8.1, "numerals": -0.2},
    **{"spatial": 13.1, "left-right": 8.1, "swap": 16.1, "no language": "", "no vision": ""},
}
# VLN-BERT's published success, and its drops with no nouns and under swap.
RANKERS = [
    ("the follower that finds the beams", "captions", ""),
    ("a ranker", "ranker-plain", "55.9, 12.2, -0.2"),
    ("+ `--negatives shuffled`", "ranker-shuffling", "59.0, 13.2, 2.6"),
    ("+ `--sll`", "ranker-sll", "60.6, 17.3, 3.2"),
    ("+ the preset's data", "ranker-preset", "54.5, 14.3, 0.6"),
    ("+ twins as data", "ranker-twins", ""),
    ("+ `--negatives counterfactual`", "ranker-counterfactual", ""),
    ("+ `--negatives swapped`", "ranker-swapped", ""),
]
AUDITED = {
    **{split: f"R2R {split}" for split in ("train", "val_seen", "val_unseen")},
    "lana_train": "LANA's speaker, on train",
    "t5": "A T5 speaker, on val_seen",
    "natural on val_unseen": "pathgen's `natural`",
}


def drop(results: Results, name: str, mask: str) -> str:
    return cell(results.lead(name, f"{name}.{mask}"))


def taught() -> str:
    rows = [
        (label, f"{MOTION.of(name, 'texts')[0]:,}", len(MOTION.of(name)), cell(MOTION.of(name)))
        for name, label in TEACHERS.items()
        if MOTION.of(name)
    ]
    return table(("It learned from", "Texts", "Seeds", "Success (%)"), rows)


def measured(name: str) -> Any:
    return json.loads((ROOT / "benchmarks" / "results" / f"{name}.json").read_text())


def detection() -> str:
    audit, walks = measured("audit"), measured("trajectories")
    changes = {
        "A left or right is swapped.": audit["side"],
        "The same, with no room labels.": audit["side_with_no_rooms"],
        "Up or down the stairs is swapped.": audit["stairs"],
        "A side is swapped on VLN-CE's val_seen walks, with no graph.": walks["audit_vln_ce"],
        "A turn's side is swapped on map2seq's streets.": walks["audit_map2seq_turn_words"],
    }
    rows = [
        (change, f"{it['texts']:,}", f"{fmean(it['auc']):.3f}", f"{fmean(it['flagged']):.0%}")
        for change, it in changes.items()
    ]
    return table(("Change", "Texts", "AUC", "Flagged"), rows)


def accepted() -> str:
    rows = [
        (least, *(f"{found[key]:.0%}" for key in ("undone", "right_at_0.01", "right_at_0.1")))
        for least, found in measured("audit")["repair"]["accept_above"].items()
    ]
    header = "`--accept-above`", "Swapped sides undone", "Edits right, with 1% of texts wrong"
    return table((*header, "With 10% wrong"), rows)


def replayed() -> str:
    kinds = {
        "It is exact.": "exact",
        "One side is swapped.": "one_side_swapped",
        "Two sides are swapped.": "two_sides_swapped",
        "A turn is left out.": "a_turn_dropped",
    }
    rows = [
        (source, label, found["texts"], found["flagged"], found.get("undone", ""), harmed)
        for source, name in (("NavSpace", "navspace_precise_odd"), ("SNav", "snav_precise"))
        for label, key in kinds.items()
        for found in [measured("navspace")[name][key]]
        for harmed in [found.get("made_worse", found.get("rewritten"))]
    ]
    return table(("Source", "Text", "Texts", "Flagged", "Restored", "Made worse"), rows)


def sources() -> str:
    rows = [
        (
            label,
            f"{found['instructions']:,}",
            f"{found['flagged']:.1%}",
            "{:.1%} ({:.1%} to {:.1%})".format(found["error_rate"], *found["error_rate_interval"]),
        )
        for name, label in AUDITED.items()
        for found in [measured("audit")["sources"][name]]
    ]
    return table(("Unchanged text", "Instructions", "Flagged", "Error rate"), rows)


def policies(listed: list[tuple[str, str, object]]) -> str:
    rows = [
        [label, minutes(AGENTS, name), *(cell(AGENTS.of(name, key)) for key in METRICS), published]
        for label, name, published in listed
        if AGENTS.of(name)
    ]
    return table(("Agent", "Minutes", "SR", "SPL", "CLS", "nDTW", "SDTW", "Published SR"), rows)


def tent() -> str:
    rows = [
        [label, *(cell(AGENTS.of(f"{name}.tent", key)) for key in ("first", "top_3", "chance"))]
        for label, name, _ in R2R
        if AGENTS.of(f"{name}.tent", "first")
    ]
    return table(("Agent", "Highest", "Among the three highest", "Highest by chance"), rows)


def hidden() -> str:
    rows = [(mask, drop(AGENTS, "discriminative", mask), theirs) for mask, theirs in HIDDEN.items()]
    return table(("Hidden", "Our follower's drop", "Recurrent-VLN-BERT's, as published"), rows)


def rankers() -> str:
    rows = [
        [
            label,
            cell(AGENTS.of(name)),
            *(drop(AGENTS, name, mask) for mask in ("nouns", "swap")),
            published,
        ]
        for label, name, published in RANKERS
        if AGENTS.of(name)
    ]
    header = "Agent", "Success", "Drop with no nouns", "Drop under `swap`", "The same, published"
    return table(header, rows)


def printed(benchmark: str) -> str:
    return (ROOT / "benchmarks" / "results" / f"{benchmark}.md").read_text().strip()


def parts() -> Parts:
    agents = {part.__name__: part() for part in (tent, hidden, rankers)}
    timings = {name: printed(name) for name in ("speed", "against", "commands", "scale", "viewer")}
    return {
        DOCS / "audit.md": {
            part.__name__: part() for part in (accepted, detection, replayed, sources)
        },
        DOCS / "scores.md": {"alarms": printed("false_alarms")},
        DOCS / "video.md": {"recording": printed("recording")},
        DOCS / "motion.md": {"taught": taught()},
        DOCS / "natural.md": {"wording": printed("natural")},
        DOCS / "agent-results.md": agents | {"r2r": policies(R2R), "r4r": policies(R4R)},
        DOCS / "performance.md": timings,
    }


if __name__ == "__main__":
    write(parts())
