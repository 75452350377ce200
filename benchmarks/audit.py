"""How well `pathgen audit` finds wrong directions, and how fast.

    python benchmarks/audit.py [SPLIT] > benchmarks/results/audit.json

SPLIT is val_unseen unless given. Speakers' files and FGR2R's are read from PATHGEN_DATA's folders
speakers/ and other/, and left out if they are not there.
"""

import ast
import json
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
# Plain patterns, and not the audit's own rules, so that "stop right there" is swapped too.
SIDE = re.compile(r"\b(left|right)\b", re.IGNORECASE)
STAIRS = re.compile(r"\b(up|down)(?= (the )?(stairs|steps))", re.IGNORECASE)
OPENING_TURN = re.compile(r"(?<=^turn )(left|right)\b", re.IGNORECASE)
BARE_TURN = re.compile(r"(?<=\w[.,] )[Tt]urn (left|right),? (?:and |then )+")
Episodes = list[pathgen.Episode]


def singles(source: Any) -> Episodes:
    return [
        own.changed(instructions=[text])
        for own in pathgen.read(source, DATA)
        for text in own.instructions
    ]


def verdicts(episodes: Episodes, data: pathgen.Data = DATA) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        pathgen.audit(pathgen.read(episodes, data), out=(out := Path(folder, "out.json")))
        return json.loads(out.read_text())


def suspicions(found: Iterable[dict[str, Any]]) -> np.ndarray:
    return np.array([own["suspicion"] for own in found])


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
    episodes = [own for own in episodes if pattern.search(own.instructions[0])]
    original, rows = suspicions(verdicts(episodes, data)), []
    for rng in map(random.Random, SEEDS):
        changed, starts = zip(*(spoilt(own, pattern, new, rng) for own in episodes), strict=True)
        found = verdicts(list(changed), data)
        named = [
            max(own["words"], key=lambda word: word["suspicion"])["start"] == start
            for own, start in zip(found, starts, strict=True)
            if own["words"] and len(pattern.findall(own["instruction"])) > 1
        ]
        flagged = np.mean([own["verdict"] == "flagged" for own in found])
        rows.append([auc(suspicions(found), original), flagged, np.mean(named) if named else 0])
    keys = "auc", "flagged", "named_among_several"
    return {"texts": len(episodes), **dict(zip(keys, np.round(rows, 4).T.tolist(), strict=True))}


def mixed(episodes: Episodes, share: float, seed: int) -> tuple[Episodes, np.ndarray]:
    """Texts with a side, of which about `share` have one swapped, and which those are."""
    rng, episodes = (
        random.Random(seed),
        [own for own in episodes if SIDE.search(own.instructions[0])],
    )
    wrong = np.array([rng.random() < share for _ in episodes])
    each = zip(episodes, wrong, strict=True)
    return [spoilt(own, SIDE, opposite, rng)[0] if swap else own for own, swap in each], wrong


def calibration(episodes: Episodes) -> list[dict[str, float]]:
    """With a tenth swapped. People's own mistakes count as right, so high bins fall short."""
    runs = [mixed(episodes, 0.1, seed) for seed in SEEDS]
    said = np.concatenate([suspicions(verdicts(own)) for own, _ in runs])
    wrong, bins = (
        np.concatenate([own for _, own in runs]),
        np.digitize(said, [0.02, 0.1, 0.3, 0.5, 0.8]),
    )
    return [
        {"texts": int(own.sum()), "suspicion": said[own].mean(), "swapped": wrong[own].mean()}
        for own in (bins == at for at in range(6))
    ]


def summary(episodes: Any) -> dict[str, Any]:
    report = pathgen.audit(pathgen.read(episodes, DATA))
    keys = "instructions", "with_directions", "flagged", "error_rate", "error_rate_interval"
    return {key: getattr(report, key) for key in keys}


def keyed_by_id(file: Path, key: str) -> Episodes:
    fields = "scan", "path", "heading"
    return [
        pathgen.Episode(path_id=name, instructions=[own[key]], **{it: own[it] for it in fields})
        for name, own in json.loads(file.read_text()).items()
    ]


def hear(file: Path) -> dict[str, Any]:
    """The suspicion of each left and right, by HEAR's label of the span that it is in."""
    by_label: dict[int, list[float]] = {1: [], 0: [], -1: []}
    found = verdicts(keyed_by_id(file, "original_instr"))
    for record, own in zip(json.loads(file.read_text()).values(), found, strict=True):
        for word in (word for word in own["words"] if word["way"] in ("left", "right")):
            at = len(own["instruction"][: word["start"]].split())
            for span, label in record["id2label"].items():
                if int(span.split("-")[0]) <= at <= int(span.split("-")[-1]):
                    by_label[label].append(word["suspicion"])
    right, wrong, needless = by_label.values()
    return {
        "right_wrong_needless": [len(own) for own in by_label.values()],
        "of_those_flagged": [sum(it >= 0.5 for it in own) for own in by_label.values()],
        "auc_wrong": auc(wrong, right),
        "auc_wrong_or_needless": auc(wrong + needless, right),
    }


def fgr2r(file: Path) -> dict[str, Any]:
    """At each place in a text where people and the export both cut: how far apart the viewpoints
    are. The even split goes by the share of the words."""
    theirs = json.loads(file.read_text())
    with tempfile.TemporaryDirectory() as folder:
        bare = [own.edited(own.instructions) for own in pathgen.read(file, DATA)]
        pathgen.export(bare, "fgr2r", out := Path(folder, "out.json"))
        ours = json.loads(out.read_text())

    def cuts(record: dict[str, Any]) -> Iterable[tuple[int, dict[int, int]]]:
        for chunks, views in zip(
            ast.literal_eval(record["new_instructions"]), record["chunk_view"], strict=True
        ):
            *ends, words = accumulate(map(len, chunks))
            yield words, {end: view[1] for end, view in zip(ends, views, strict=False)}

    errors, human_cuts = [], 0
    for human, own in zip(theirs, ours, strict=True):
        # People aligned only the first three instructions of a path.
        for (words, truth), (own_words, guess) in zip(cuts(human), cuts(own), strict=False):
            if words == own_words:  # Else the two split some word differently.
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


def repaired(episodes: Episodes, densify: bool = False) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        pathgen.repair(
            pathgen.read(episodes, DATA), out := Path(folder, "out.json"), densify=densify
        )
        return [own["instructions"][0] for own in json.loads(out.read_text())]


def repairs(episodes: Episodes) -> dict[str, Any]:
    sided = [own for own in episodes if SIDE.search(own.instructions[0])]
    undone = []
    for rng in map(random.Random, SEEDS):
        texts = repaired([spoilt(own, SIDE, opposite, rng)[0] for own in sided])
        undone.append(
            np.mean([[new] == old.instructions for new, old in zip(texts, sided, strict=True)])
        )
    touched = [
        [new] != old.instructions for new, old in zip(repaired(episodes), episodes, strict=True)
    ]
    return {"undone": np.round(undone, 4).tolist(), "touched": np.mean(touched)}


def densified(episodes: Episodes) -> dict[str, Any]:
    """Also takes people's own "turn left and" out of their text, to see where it is put back."""
    each = zip(episodes, repaired(episodes, densify=True), strict=True)
    dense = [episode.changed(instructions=[text]) for episode, text in each]
    cuts = [(own, cut) for own in episodes if (cut := BARE_TURN.search(own.instructions[0]))]
    bare = [own.changed(instructions=[BARE_TURN.sub("", cut.string, 1)]) for own, cut in cuts]
    same = other = 0
    for (_, cut), old, new in zip(cuts, bare, repaired(bare, densify=True), strict=True):
        words = re.findall(r"\w+", new.lower())
        following = re.findall(r"\w+", cut.string[cut.end() :].lower())[:3]
        if words.count(cut[1]) > old.instructions[0].lower().count(cut[1]):
            is_same = re.search(rf"{cut[1]}(?: and| then)* {' '.join(following)}", " ".join(words))
            same, other = same + bool(is_same), other + (not is_same)
    return {
        "turns_named": [pathgen.stats(own).turns_named for own in (episodes, dense)],
        "taken_out": len(cuts),
        "put_back_in_its_place": same,
        "put_back_elsewhere": other,
    }


def speed(episodes: Episodes) -> dict[str, Any]:
    audit, stats = (
        min(measure(*PATHGEN, own, "train") for _ in range(3)) for own in ("audit", "stats")
    )
    started = time.perf_counter()
    for own in episodes[:500]:
        pathgen.audit_text(own.instructions[0], own.path, own.scan, own.heading, data=DATA)
    one_text = (time.perf_counter() - started) / 500
    return {"audit_train": audit.seconds, "stats_train": stats.seconds, "one_text": one_text}


def main(split: str = "val_unseen") -> None:
    people, speakers = singles(split), DATA.folder / "speakers"
    scans = (DATA.scan(name) for name in {own.scan for own in people})
    bare = [pathgen.Scan.from_networkx(scan.to_networkx(), scan.name) for scan in scans]
    for scan in bare:
        scan.rooms = [""] * len(scan)
    own_text = {
        f"{style} on {env}": singles(pathgen.sample(env, 2000, style=style, instructions=1, seed=9))
        for style in ("paper", "precise", "natural")
        for env in (split, "demo")
    }
    sources: dict[str, Any] = {name: name for name in ("train", "val_seen", split)} | own_text
    results: dict[str, Any] = {
        "split": split,
        "side": detection(people),
        "side_with_no_rooms": detection(people, data=pathgen.Data(scans=bare)),
        "stairs": detection(people, STAIRS, lambda word: "down" if word.lower() == "up" else "up"),
        "around_for_opening_side": detection(people, OPENING_TURN, lambda _: "around"),
        "side_in_own_text": {name: detection(own[:500]) for name, own in own_text.items()},
        "repair": repairs(people),
        "densify": densified(people),
        "calibration": calibration(people),
        "with_share_swapped": {
            name: {share: summary(mixed(own, share, 0)[0]) for share in (0, 0.1, 0.3)}
            for name, own in ((split, people), ("natural", own_text[f"natural on {split}"]))
        },
        "turns_named": {
            name: pathgen.stats(own).turns_named for name, own in sources.items() if split in name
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
