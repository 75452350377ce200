"""How well the audit finds gross mistakes in text that states numbers, and repair undoes them.

    python benchmarks/claims.py > benchmarks/results/claims.json

A language model wrote model_written.jsonl from each route's legs, with no sight of the audit's
rules, and marked its sides and numbers. The first 240 lines were read while the rules were made,
and the rest were written afterwards.
"""

import json
import math
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import pathgen
from pathgen.text.words import value_of, written_like

MARK = re.compile(r"\[\[(\w+):(.*?)]]")
TEXTS = [json.loads(line) for line in Path(__file__).with_name("model_written.jsonl").open()]
OTHER_SIDE = {"left": "right", "right": "left", "clockwise": "counterclockwise"}
FACTORS = {"distance": (3, 1 / 3), "angle": (1 / 5,), "side": (1,)}
# A whole clause that tells of one turn.
TURN = re.compile(
    r"\b(?:turn|make a|take a|hang a) (?:\d+ degrees )?(?:left|right)(?: \d+ degrees)?"
    r"(?P<join>[,.] (?:and |then )*| and | then )",
    re.IGNORECASE,
)
U_TURNS = "turn around", "make a U-turn", "turn 180 degrees"


def route_of(legs: list[list[float]]) -> pathgen.Trajectory:
    points, facing = [np.zeros(2)], 0.0
    for turn, metres in legs:
        facing += math.radians(turn)
        points.append(points[-1] + metres * np.array([math.sin(facing), math.cos(facing)]))
    return pathgen.Trajectory(points, heading=0.0)


def mistakes(marked: str) -> Iterator[tuple[str, str]]:
    """Yield the text with each marked word made wrong in turn, and the kind of that word."""
    for mark in MARK.finditer(marked):
        kind, word = mark.groups()
        for factor in FACTORS[kind]:
            if kind == "side":
                new = OTHER_SIDE.get(word.lower(), "clockwise")
                new = new.capitalize() if word[0].isupper() else new
            else:
                value = value_of(word) * factor
                new = written_like(round(value, 1 if value < 1.5 else None), word)
            yield kind, MARK.sub(r"\2", marked[: mark.start()] + new + marked[mark.end() :])


def turns_changed(true: str, legs: list[list[float]]) -> Iterator[tuple[str, str]]:
    """Yield the text with each later turn left out, and with a U-turn in place of each turn."""
    for turn in TURN.finditer(true):
        before, after = true[: turn.start()], true[turn.end() :]
        if before:
            yield "turn_left_out", before + after
        if all(abs(degrees) <= 120 for degrees, _ in legs):
            yield from (("u_turn", before + said + turn["join"] + after) for said in U_TURNS)


def measured(records: list[dict[str, Any]]) -> dict[str, Any]:
    rows = []
    for record in records:
        true = MARK.sub(r"\2", record["text"])
        episode = next(iter(pathgen.read(route_of(record["route"]))))
        for kind, text in (
            ("true", true),
            *mistakes(record["text"]),
            *turns_changed(true, record["route"]),
        ):
            rows.append((kind, true, episode.changed(path_id=len(rows), instructions=[text])))
    episodes = [episode for _, _, episode in rows]
    with tempfile.TemporaryDirectory() as folder:
        pathgen.audit(episodes, out=(out := Path(folder, "out.json")))
        verdicts = json.loads(out.read_text())
        pathgen.repair(episodes, out)
        repaired = [record["instructions"][0] for record in json.loads(out.read_text())]
    found: dict[str, Any] = {}
    for kind in "true", *FACTORS, "mistakes", "u_turn", "turn_left_out":
        kinds = FACTORS if kind == "mistakes" else [kind]
        chosen = [at for at, row in enumerate(rows) if row[0] in kinds]
        flagged = [verdicts[at]["verdict"] == "flagged" for at in chosen]
        restored = [repaired[at] == rows[at][1] for at in chosen]
        found[kind] = {
            "texts": len(chosen),
            "flagged": np.mean(flagged).round(4),
            "as_written_after_repair": np.mean(restored).round(4),
        }
    return found


if __name__ == "__main__":
    json.dump(
        {"read": measured(TEXTS[:240]), "unread": measured(TEXTS[240:])}, sys.stdout, indent=1
    )
