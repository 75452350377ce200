"""How well `pathgen audit` finds wrong directions, and how fast.

    python benchmarks/audit.py [SPLIT] > benchmarks/results/audit.json

SPLIT is val_unseen unless given. Speakers' files and FGR2R's are read from PATHGEN_DATA's folders
speakers/ and other/, and left out if they are not there.
"""

import ast
import json
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from measure import PATHGEN, measure
from scipy.stats import mannwhitneyu

import pathgen
from pathgen.text.words import opposite

DATA = pathgen.Data()
SEEDS = range(5)
ACCEPT_ABOVE = 0.5, 0.8, 0.95
# Plain patterns, and not the audit's own rules, so that "stop right there" is swapped too.
SIDE = re.compile(r"\b(left|right)\b", re.IGNORECASE)
STAIRS = re.compile(r"\b(up|down)(?= (the )?(stairs|steps))", re.IGNORECASE)
OPENING_TURN = re.compile(r"(?<=^turn )(left|right)\b", re.IGNORECASE)
Episodes = list[pathgen.Episode]


def singles(source: Any) -> Episodes:
    return [
        episode.changed(instructions=[text])
        for episode in pathgen.read(source, DATA)
        for text in episode.instructions
    ]


def verdicts(episodes: Episodes, data: pathgen.Data = DATA) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        pathgen.audit(pathgen.read(episodes, data), out=(out := Path(folder, "out.json")))
        return json.loads(out.read_text())


def suspicions(found: Iterable[dict[str, Any]]) -> np.ndarray:
    return np.array([finding["suspicion"] for finding in found])


def auc(wrong: Any, right: Any) -> float:
    return float(mannwhitneyu(wrong, right).statistic / len(wrong) / len(right))


def spoilt(
    episode: pathgen.Episode,
    pattern: re.Pattern[str],
    new: Callable[[str], str],
    rng: random.Random,
) -> tuple[pathgen.Episode, int]:
    """With one match changed, and where that starts."""
    text = episode.instructions[0]
    word = rng.choice(list(pattern.finditer(text)))
    changed = text[: word.start()] + new(word[0]) + text[word.end() :]
    return episode.changed(instructions=[changed]), word.start()


def detection(
    episodes: Episodes,
    pattern: re.Pattern[str] = SIDE,
    new: Callable[[str], str] = opposite,
    data: pathgen.Data = DATA,
) -> dict[str, Any]:
    episodes = [episode for episode in episodes if pattern.search(episode.instructions[0])]
    original, rows = suspicions(verdicts(episodes, data)), []
    for rng in map(random.Random, SEEDS):
        changed, starts = zip(
            *(spoilt(episode, pattern, new, rng) for episode in episodes), strict=True
        )
        found = verdicts(list(changed), data)
        named = [
            max(finding["words"], key=lambda word: word["suspicion"])["start"] == start
            for finding, start in zip(found, starts, strict=True)
            if finding["words"] and len(pattern.findall(finding["instruction"])) > 1
        ]
        flagged = np.mean([finding["verdict"] == "flagged" for finding in found])
        rows.append([auc(suspicions(found), original), flagged, np.mean(named) if named else 0])
    keys = "auc", "flagged", "named_among_several"
    return {"texts": len(episodes), **dict(zip(keys, np.round(rows, 4).T.tolist(), strict=True))}


def mixed(episodes: Episodes, share: float, seed: int) -> tuple[Episodes, np.ndarray]:
    """Texts with a side, of which about `share` have one swapped, and which those are."""
    rng, episodes = (
        random.Random(seed),
        [episode for episode in episodes if SIDE.search(episode.instructions[0])],
    )
    wrong = np.array([rng.random() < share for _ in episodes])
    each = zip(episodes, wrong, strict=True)
    return [
        spoilt(episode, SIDE, opposite, rng)[0] if swap else episode for episode, swap in each
    ], wrong


def calibration(episodes: Episodes) -> list[dict[str, float]]:
    """With a tenth swapped. People's own mistakes count as right, so high bins fall short."""
    runs = [mixed(episodes, 0.1, seed) for seed in SEEDS]
    said = np.concatenate([suspicions(verdicts(texts)) for texts, _ in runs])
    wrong, bins = (
        np.concatenate([swapped for _, swapped in runs]),
        np.digitize(said, [0.02, 0.1, 0.3, 0.5, 0.8]),
    )
    return [
        {
            "texts": int(in_bin.sum()),
            "suspicion": said[in_bin].mean(),
            "swapped": wrong[in_bin].mean(),
        }
        for in_bin in (bins == at for at in range(6))
    ]


def summary(episodes: Any) -> dict[str, Any]:
    report = pathgen.audit(pathgen.read(episodes, DATA))
    keys = "instructions", "with_directions", "flagged", "error_rate", "error_rate_interval"
    return {key: getattr(report, key) for key in keys}


def keyed_by_id(file: Path, key: str) -> Episodes:
    fields = "scan", "path", "heading"
    return [
        pathgen.Episode(
            path_id=name, instructions=[record[key]], **{it: record[it] for it in fields}
        )
        for name, record in json.loads(file.read_text()).items()
    ]


def hear(file: Path) -> dict[str, Any]:
    """The suspicion of each left and right, by HEAR's label of the span that it is in."""
    by_label: dict[int, list[float]] = {1: [], 0: [], -1: []}
    found = verdicts(keyed_by_id(file, "original_instr"))
    for record, finding in zip(json.loads(file.read_text()).values(), found, strict=True):
        for word in (word for word in finding["words"] if word["way"] in ("left", "right")):
            at = len(finding["instruction"][: word["start"]].split())
            for span, label in record["id2label"].items():
                if int(span.split("-")[0]) <= at <= int(span.split("-")[-1]):
                    by_label[label].append(word["suspicion"])
    right, wrong, needless = by_label.values()
    return {
        "right_wrong_needless": [len(scores) for scores in by_label.values()],
        "of_those_flagged": [sum(it >= 0.5 for it in scores) for scores in by_label.values()],
        "auc_wrong": auc(wrong, right),
        "auc_wrong_or_needless": auc(wrong + needless, right),
    }


def fgr2r(file: Path) -> dict[str, Any]:
    """At each place in a text where people and the export both cut: how far apart the viewpoints
    are. The even split goes by the share of the words."""
    theirs = json.loads(file.read_text())
    with tempfile.TemporaryDirectory() as folder:
        bare = [episode.edited(episode.instructions) for episode in pathgen.read(file, DATA)]
        pathgen.export(bare, "fgr2r", out := Path(folder, "out.json"))
        ours = json.loads(out.read_text())

    def cuts(record: dict[str, Any]) -> Iterable[tuple[int, dict[int, int]]]:
        for chunks, views in zip(
            ast.literal_eval(record["new_instructions"]), record["chunk_view"], strict=True
        ):
            *ends, words = accumulate(map(len, chunks))
            yield words, {end: view[1] for end, view in zip(ends, views, strict=False)}

    errors, human_cuts = [], 0
    for human, exported in zip(theirs, ours, strict=True):
        # People aligned only the first three instructions of a path.
        for (words, truth), (our_words, guess) in zip(cuts(human), cuts(exported), strict=False):
            if words == our_words:  # Else the two split some word differently.
                human_cuts += len(truth)
                for end in truth.keys() & guess.keys():
                    even = 1 + round(end / words * (len(human["path"]) - 1))
                    errors.append([abs(guess[end] - truth[end]), abs(even - truth[end])])
    table = np.array(errors)
    return {
        "columns": ["export", "even split"],
        "cuts": [len(table), human_cuts],
        "exact": (table == 0).mean(0).tolist(),
        "within_one": (table <= 1).mean(0).tolist(),
        "mean_error": table.mean(0).tolist(),
    }


def offered(episodes: Episodes) -> list[dict[str, Any]]:
    """The edits that repair makes or proposes. Each `instr_id` is a place in `episodes`."""
    numbered = [episode.changed(path_id=at) for at, episode in enumerate(episodes)]
    with tempfile.TemporaryDirectory() as folder:
        report = pathgen.repair(pathgen.read(numbered, DATA), Path(folder, "out.json"))
        return list(map(json.loads, Path(report.edits or "").read_text().splitlines()))


def repairs(episodes: Episodes) -> dict[str, Any]:
    """An edit is right if it undoes a swap. One of an unchanged text counts as wrong, though people
    do make mistakes. The two are weighed as in a file with a given share of wrong texts."""
    sided = [episode for episode in episodes if SIDE.search(episode.instructions[0])]
    of_true, of_swapped = offered(episodes), []
    for rng in map(random.Random, SEEDS):
        changed, starts = zip(*(spoilt(one, SIDE, opposite, rng) for one in sided), strict=True)
        for edit in offered(list(changed)):
            of_swapped.append((edit, edit["start"] == starts[int(edit["instr_id"][:-2])]))
    rows = {}
    for least in ACCEPT_ABOVE:
        made = [is_right for edit, is_right in of_swapped if edit["suspicion"] >= least]
        undone, tried = np.array([sum(made), len(made)]) / len(sided) / len(SEEDS)
        harmed = sum(edit["suspicion"] >= least for edit in of_true) / len(episodes)
        rows[least] = {"undone": undone, "edits_a_true_text": harmed} | {
            f"right_at_{share}": share * undone / (share * tried + (1 - share) * harmed)
            for share in (0.01, 0.1)
        }
    return {"changed_by_default": sum(edit["applied"] for edit in of_true), "accept_above": rows}


def speed(episodes: Episodes) -> dict[str, Any]:
    """In seconds of processor time, which other work on the machine hardly changes."""

    def seconds_of(command: str) -> float:
        before = os.times()
        measure(*PATHGEN, command, "train")
        after = os.times()
        spent = after.children_user + after.children_system
        return spent - before.children_user - before.children_system

    audit, stats = (min(map(seconds_of, [command] * 3)) for command in ("audit", "stats"))
    started = time.process_time()
    for episode in episodes[:500]:
        pathgen.audit_text(
            episode.instructions[0], episode.path, episode.scan, episode.heading, data=DATA
        )
    one_text = (time.process_time() - started) / 500
    return {"audit_train": audit, "stats_train": stats, "one_text": one_text}


def main(split: str = "val_unseen") -> None:
    people, speakers = singles(split), DATA.folder / "speakers"
    scans = (DATA.scan(name) for name in {episode.scan for episode in people})
    bare = [pathgen.Scan.from_networkx(scan.to_networkx(), scan.name) for scan in scans]
    for scan in bare:
        scan.rooms = [""] * len(scan)
    generated = {
        f"{style} on {env}": singles(pathgen.sample(env, 2000, style=style, instructions=1, seed=9))
        for style in ("paper", "precise", "natural")
        for env in (split, "demo")
    }
    sources: dict[str, Any] = {name: name for name in ("train", "val_seen", split)} | generated
    results: dict[str, Any] = {
        "split": split,
        "side": detection(people),
        "side_with_no_rooms": detection(people, data=pathgen.Data(scans=bare)),
        "stairs": detection(people, STAIRS, lambda word: "down" if word.lower() == "up" else "up"),
        "around_for_opening_side": detection(people, OPENING_TURN, lambda _: "around"),
        "side_in_own_text": {name: detection(texts[:500]) for name, texts in generated.items()},
        "repair": repairs(people),
        "calibration": calibration(people),
        "with_share_swapped": {
            name: {share: summary(mixed(texts, share, 0)[0]) for share in (0, 0.1, 0.3)}
            for name, texts in ((split, people), ("natural", generated[f"natural on {split}"]))
        },
        "turns_named": {
            name: pathgen.stats(texts).turns_named
            for name, texts in sources.items()
            if split in name
        },
    }
    if speakers.is_dir():
        sources["lana_train"] = speakers / "lana_train.json"
        sources["t5"] = keyed_by_id(speakers / "t5_sampled_val_seen.json", "generated_instr")
        sources["hear"] = keyed_by_id(speakers / "hear_dev40.json", "original_instr")
        results["hear"] = hear(speakers / "hear_dev40.json")
    if file := DATA.find("other/FGR2R_val_seen.json"):
        results["fgr2r"] = fgr2r(file)
    results["sources"] = {name: summary(source) for name, source in sources.items()}
    results["speed"] = speed(people)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
