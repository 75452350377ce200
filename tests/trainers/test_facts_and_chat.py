import json
import math
import re
from pathlib import Path

import pytest

import pathgen
from examples.drives import Drive, random_drive
from tests import reference
from tests.routes import plain_follower
from tests.styles.test_reckoning import docking, lift, turning_last

pytestmark = pytest.mark.usefixtures("run")


def exported(source, to, **options):
    pathgen.export(source, to, "out.jsonl", **options)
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


def lines_of(record):
    return record["messages"][1]["content"].splitlines()


def replayed(record, start, facing):
    """The corners to which the moves lead."""
    corners = [tuple(start[:2])]
    for line in lines_of(record)[:-1]:
        kind, size = re.fullmatch(
            r"(turn left|turn right|move forward) (\d+) (?:degrees|cm)", line
        ).groups()
        if kind == "move forward":
            (x, y), metres = corners[-1], int(size) / 100
            corners.append((x + metres * math.sin(facing), y + metres * math.cos(facing)))
        else:
            facing += math.radians(int(size)) * (1 if "right" in kind else -1)
    return corners


@pytest.mark.parametrize(("turn", "stride"), [(None, None), (30, 0.1)])
def test_whole_actions_follow_the_route(turn, stride):
    drives = [random_drive(seed).positions(0.25, 0.02) for seed in range(30)]
    drives.append(Drive([30, 100], [77], 8).positions(2))
    episodes = [
        *pathgen.describe(drives, instructions=1),
        *pathgen.sample("demo", 60, instructions=1),
    ]
    records = exported(episodes, "chat", turn=turn, stride=stride)
    for episode, record in zip(episodes, records, strict=True):
        scan = episode.scan and pathgen.Data().scan(episode.scan)
        track = episode.positions or scan.positions[[scan.node_of[name] for name in episode.path]]
        corners = replayed(record, track[0], episode.heading)
        assert plain_follower.frechet(corners, track) < 0.76
        assert record["messages"][0] == {"role": "user", "content": episode.instructions[0]}
        for move in record["moves"][:-1]:
            verb, way, size, _ = move["move"].split()
            assert int(size) % (turn or 15 if verb == "turn" else 10 if stride else 25) == 0
            if not turn and verb == "turn" and 65 < int(size) < 100:
                assert way in move["sentence"] or "around" in move["sentence"]


def test_a_line_that_actions_can_follow_gets_no_wiggles():
    drives = [Drive([20, 20], [45]).positions(0.25, 0.02, seed) for seed in range(10)]
    for record in exported(pathgen.describe(drives, instructions=1), "chat"):
        assert [line for line in lines_of(record) if "turn" in line] == ["turn right 45 degrees"]


def test_the_moves_are_the_texts_own_numbers():
    described = pathgen.describe(Drive([2.5, 60], [-142]).positions(), style="precise")
    for record in exported(described, "chat", turn=30):
        assert lines_of(record) == [
            "move forward 250 cm",
            "turn left 142 degrees",
            "move forward 6000 cm",
            "stop",
        ]
        assert ["142" in move["sentence"] for move in record["moves"]] == [0, 1, 1, 0]


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
@pytest.mark.parametrize(
    ("route", "moves", "sentence"),
    [
        (docking(), ["turn right 90 degrees", "move backward 300 cm"], "Back up for 3.0 m."),
        (lift(3), ["move up 300 cm", "move forward 400 cm"], "Rise 3.0 m."),
        (lift(-3), ["move down 300 cm", "move forward 400 cm"], "Descend 3.0 m."),
        (turning_last(-90), ["turn left 90 degrees"], "Turn left 90 degrees. Stop."),
    ],
)
def test_backing_rising_and_a_last_turn(route, moves, sentence, style):
    described = pathgen.describe(route, style=style, instructions=1)
    assert lines_of(*exported(described, "chat"))[1:-1] == moves
    assert sentence in exported(described, "facts")[0]["account"]


def test_numbers_that_miss_the_route_are_left_out_and_counted():
    (episode,) = pathgen.describe(Drive([3, 5], [-90]).positions(), style="precise")
    episode.instructions[1] = episode.instructions[1].replace("90", "60")
    with pytest.warns(match="left out"):
        report = pathgen.export(episode, "chat", "out.jsonl")
    assert (report.instructions, report.records, *report.notes.values()) == (3, 2, 1)
    assert "60" not in Path("out.jsonl").read_text()


def test_an_export_with_nothing_left_is_refused():
    described = pathgen.describe(Drive([3, 5], [-90]).positions())
    with pytest.raises(pathgen.PathgenError, match="no whole actions fit"):
        pathgen.export(described, "chat", "out.jsonl", stride=10)
    assert not Path("out.jsonl").exists()


def test_swapped_text_gets_no_moves():
    described = pathgen.describe(Drive([3, 5], [-90]).positions(), style="precise")
    with pytest.raises(pathgen.PathgenError, match="wrong on purpose"):
        exported(pathgen.ablate(described, "swap"), "chat")


def test_an_episodes_own_actions_are_its_moves_though_they_tack():
    actions = [-1, 3, 3, 1, 3, 1, 2, 1, 1, 1, 1, 1]
    record = {"id": 1, "video": "v", "actions": actions, "instructions": ["Go."]}
    Path("walks.json").write_text(json.dumps([record]))
    (chat,) = exported(pathgen.read("walks.json", turn=30), "chat")
    sizes = [line.split()[1:3] for line in lines_of(chat)[:-1]]
    assert (
        " ".join(map(" ".join, sizes))
        == "right 60 forward 25 right 30 forward 25 left 30 forward 125"
    )


def test_one_flag_reads_and_writes_actions(run):
    record = {"id": 1, "video": "v", "actions": [-1, 1, 1, 2, 2, 1, 1], "instructions": ["Go."]}
    Path("walks.json").write_text(json.dumps([record]))
    flags = "--turn", 25, "--stride", 1, "--out", "out.jsonl", "--json"
    report = json.loads(run("export", "walks.json", "--to", "chat", *flags).stdout)
    assert report["actions"] == {"turn": 25, "stride": 1}
    moves = ["move forward 200 cm", "turn left 50 degrees", "move forward 200 cm", "stop"]
    assert lines_of(json.loads(Path("out.jsonl").read_text())) == moves
    assert lines_of(*exported(pathgen.read("walks.json", turn=25, stride=1), "chat")) == moves


def test_moves_have_their_frames_and_hugging_face_loads_them(tmp_path, monkeypatch):
    import datasets

    # The variable of this name is read once, on import, and would last into other tests.
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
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
