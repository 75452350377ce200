"""How often `repair --densify` adds a turn, and whether that stands in its place.

python benchmarks/densify_places.py > benchmarks/results/densify_places.json

results/densify_verdicts.csv has model-labelled verdicts on four rounds of 100 additions. The rules
were tightened after each round, so a count `when_read` is a fair test, and one `still_added` is
not. A source that ends in "_cut" has a writer's turn taken out. There, an addition with the
writer's side in the writer's place counted as right without being read.
"""

import csv
import json
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import pathgen

SPLITS = "train", "val_seen", "val_unseen"
SPEAKERS = {"t5_sampled_val_seen": "generated_instr", "lana_train": None}
VERDICTS = Path(__file__).parent / "results" / "densify_verdicts.csv"
BARE_TURN = re.compile(
    r"(?<=\w[.,] )[Tt]urn (left|right)(?:,? (?:and |then )+|[.,] (?=\w))"
    r"|(?<=\w),? and turn (left|right)(?=\. )"
)


class Densified(NamedTuple):
    texts: dict[str, str]  # As they were, by id.
    edits: list[dict[str, Any]]
    turns_named: list[float]  # Before and after.


def densified(episodes: list[pathgen.Episode]) -> Densified:
    with tempfile.TemporaryDirectory() as folder:
        report = pathgen.repair(episodes, Path(folder, "out.json"), densify=True)
        edits = map(json.loads, Path(report.edits).read_text().splitlines())
        named = [round(pathgen.stats(it).turns_named, 3) for it in (episodes, report.out)]
    each = (zip(one.instr_ids(), one.instructions, strict=True) for one in episodes)
    texts = {instr_id: text for pairs in each for instr_id, text in pairs}
    return Densified(texts, [edit for edit in edits if edit["kind"] == "turn"], named)


def without_first_turns(episode: pathgen.Episode) -> pathgen.Episode:
    texts = [BARE_TURN.sub("", text, count=1) for text in episode.instructions]
    return episode.changed(instructions=texts)


def put_back(whole: Densified, cut: Densified) -> Counter[str]:
    """Where the turns go that are added only once a writer's turn is taken out."""
    changed, counts = {edit["instr_id"] for edit in whole.edits}, Counter[str]()
    for edit in cut.edits:
        if (instr_id := edit["instr_id"]) not in changed:
            turn = BARE_TURN.search(whole.texts[instr_id])
            start, end = sorted((edit["start"], turn.start()))
            if re.sub(r"and|[Tt]hen|\W", "", cut.texts[instr_id][start:end]):
                counts["elsewhere"] += 1
            else:
                same_side = (turn[1] or turn[2]) in edit["new"]
                counts["as_written" if same_side else "same_place_other_side"] += 1
    return counts


def rounds(found: dict[str, Densified]) -> dict[str, Any]:
    added = {
        (source, edit["instr_id"], str(edit["step"]))
        for source, result in found.items()
        for edit in result.edits
    }
    counts = defaultdict(lambda: {"when_read": Counter(), "still_added": Counter()})
    with VERDICTS.open() as lines:
        for row in csv.DictReader(lines):
            counts[row["round"]]["when_read"][row["model_verdict"]] += 1
            if (row["source"], row["instr_id"], row["step"]) in added:
                counts[row["round"]]["still_added"][row["model_verdict"]] += 1
    return counts


def main() -> None:
    found, figures = {}, {}
    for split in SPLITS:
        episodes = list(pathgen.read(split))
        found[split] = whole = densified(episodes)
        found[f"{split}_cut"] = cut = densified(list(map(without_first_turns, episodes)))
        figures[split] = {
            "texts": len(whole.texts),
            "changed": len({edit["instr_id"] for edit in whole.edits}),
            "turns_named": whole.turns_named,
            "put_back": put_back(whole, cut),
        }
    for name, key in SPEAKERS.items():
        if file := pathgen.Data().find(f"speakers/{name}.json"):
            found[name] = densified(list(pathgen.read(file, text=key)))
    print(json.dumps(figures | {"rounds": rounds(found)}, indent=1))


if __name__ == "__main__":
    main()
