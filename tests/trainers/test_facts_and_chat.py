import json
import math
import re
from itertools import pairwise
from pathlib import Path

import pytest

import pathgen
from examples.drives import Drive, random_drive
from tests import reference

pytestmark = pytest.mark.usefixtures("run")


def exported(source, to):
    pathgen.export(source, to, "out.jsonl")
    return list(map(json.loads, Path("out.jsonl").read_text().splitlines()))


def test_the_facts_of_a_graph_are_the_references_legs():
    episodes = list(pathgen.sample("demo", 60))
    for episode, record in zip(episodes, exported(episodes, "facts"), strict=True):
        legs = reference.legs(
            pathgen.Data().scan(episode.scan).to_networkx(), episode.path, episode.heading
        )
        events = record["events"]
        turns = [event["degrees"] for event in events if event["kind"] == "turn"]
        assert turns == pytest.approx([leg[0] for leg in legs if abs(leg[0]) > 30], abs=0.06)
        assert [event["metres"] for event in events if "metres" in event] == pytest.approx(
            [leg[2] for leg in legs], abs=0.01
        )
        assert [row["start_m"] for row in events] == sorted(event["start_m"] for event in events)
        assert (events[-1]["kind"], events[-1]["end_m"]) == (
            "stop",
            pytest.approx(episode.distance, abs=0.011),
        )
        assert record["rooms"]


def test_a_log_has_facts_though_it_has_no_words():
    (record,) = exported(Drive([3, 5], [-90]).positions(), "facts")
    assert (
        record["account"]
        == "Go straight for 3.0 m. Turn left 90 degrees. Go straight for 5.0 m. Stop."
    )


def replayed(record, facing):
    x = y = 0.0
    for line in record["messages"][1]["content"].splitlines()[:-1]:
        kind, size = re.fullmatch(
            r"(turn left|turn right|move forward) (\d+) (?:degrees|cm)", line
        ).groups()
        if kind == "move forward":
            x, y = x + int(size) / 100 * math.sin(facing), y + int(size) / 100 * math.cos(facing)
        else:
            facing += math.radians(int(size)) * (1 if "right" in kind else -1)
    return x, y


def test_replaying_the_moves_reaches_the_goal():
    drives = [random_drive(seed).positions(0.25, 0.02) for seed in range(30)]
    drives.append(Drive([300, 200], [77], 8).positions(2))
    episodes = [
        *pathgen.describe(drives, instructions=1),
        *pathgen.sample("demo", 60, instructions=1),
    ]
    for episode, record in zip(episodes, exported(episodes, "chat"), strict=True):
        scan = episode.scan and pathgen.Data().scan(episode.scan)
        start, *_, goal = (
            episode.positions or scan.positions[[scan.node_of[name] for name in episode.path]]
        )
        assert (
            math.dist(replayed(record, episode.heading), (goal[0] - start[0], goal[1] - start[1]))
            < 0.5
        )
        assert record["messages"][0] == {"role": "user", "content": episode.instructions[0]}
        for move in record["moves"]:
            if (turn := re.match(r"turn (\w+) (\d+)", move["move"])) and 65 < int(turn[2]) < 100:
                assert turn[1] in move["sentence"]
        turns = re.findall(r"turn (\w+) (\d+)", record["messages"][1]["content"])
        slight = [side if int(size) <= 15 else None for side, size in turns]
        assert not any(
            a and b and c and a != b != c for (a, b), (_, c) in pairwise(pairwise(slight))
        )


def test_moves_have_their_frames_and_hugging_face_loads_them(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    actions = [-1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1]
    record = {
        "id": 1,
        "video": "v",
        "actions": actions,
        "instructions": ["Go on. Turn left and stop."],
    }
    Path("annotations.json").write_text(json.dumps([record]))
    exported(["annotations.json", pathgen.sample("demo", 3)], "chat")
    loaded = datasets.Dataset.from_json("out.jsonl", cache_dir=str(tmp_path / "cache"))
    assert [message["role"] for message in loaded[-1]["messages"]] == ["user", "assistant"]
    assert [(move["move"], move["first"], move["last"]) for move in loaded[0]["moves"]] == [
        ("move forward 100 cm", 0, 4),
        ("turn left 45 degrees", 4, 7),
        ("move forward 150 cm", 7, 13),
        ("stop", 13, 13),
    ]


def test_no_space_follows_a_chinese_full_stop():
    template = Path(pathgen.registry.TEMPLATES, "paper.toml").read_text()
    Path("mine.toml").write_text(re.sub(r'\."', '。"', template), encoding="utf-8")
    sampled = pathgen.sample("demo", 5, style="mine.toml")
    assert all(
        "。 " not in text and "。" in text[:-1]
        for episode in sampled
        for text in episode.instructions
    )
    assert pathgen.verify(sampled).true == 1
