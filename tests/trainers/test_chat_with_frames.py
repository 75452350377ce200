import gzip
import json
import math
import random
from itertools import pairwise
from pathlib import Path

import pytest
from PIL import Image

import pathgen
from tests.bags import TOPIC, drive, encoded, number_of, picture, write_bag

pytestmark = pytest.mark.usefixtures("run")


def lines_in(file):
    return list(map(json.loads, Path(file).read_text().splitlines()))


def streamvln_folder(walks, texts=("Go.",), name="walk"):
    records = []
    for number, actions in enumerate(walks):
        video = f"images/{name}_{number}"
        Path("walks", video, "rgb").mkdir(parents=True)
        for frame in range(len(actions) + 1):
            Path("walks", video, f"rgb/{frame:03}.jpg").write_bytes(encoded(picture(frame)))
        record = {"id": f"{name}_{number}", "video": video, "actions": [-1, *actions]}
        records.append(record | {"instructions": list(texts)})
    Path("walks/annotations.json").write_text(json.dumps(records))
    return "walks"


def actions_of(sample, turn=15, centimetres=25):
    actions = []
    for line in sample["completion"][0]["content"].splitlines():
        match line.split():
            case ["stop"]:
                actions.append(0)
            case ["move", "forward", size, "cm"]:
                actions += [1] * (int(size) // centimetres)
            case ["turn", side, size, "degrees"]:
                actions += [{"left": 2, "right": 3}[side]] * (int(size) // turn)
    return actions


def frames_of(sample):
    return [number_of(Path("out", name)) for name in sample["file_names"]]


@pytest.mark.parametrize(("turn", "stride"), [(15, 0.25), (30, 0.5)])
def test_each_answer_is_what_follows_its_last_frame(turn, stride):
    chance = random.Random(0)
    walks = [[1, *chance.choices([1, 1, 1, 2, 3], k=count), 1] for count in (1, 2, 3, 4, 70)]
    pathgen.export(streamvln_folder(walks), "chat", "out", turn=turn, stride=stride)
    samples = lines_in("out/metadata.jsonl")
    for number, walk in enumerate(walks):
        taken, presents = [], []
        for sample in (sample for sample in samples if sample["id"] == f"walk_{number}_0"):
            frames = frames_of(sample)
            presents.append(len(taken))
            assert (frames[0], frames[-1], sample["step"]) == (0, len(taken), len(taken))
            assert frames == sorted(set(frames) & set(presents))
            assert len(frames) == min(len(presents), 8)
            taken += actions_of(sample, turn, round(100 * stride))
        assert taken == [*walk, 0]


def test_a_left_turn_of_a_recording_is_said_while_its_frames_show_it():
    poses = drive(("forward", 3), ("left", 90), ("forward", 3))
    write_bag("run.mcap", poses)
    described = pathgen.describe(pathgen.read("run.mcap", camera=TOPIC), instructions=1)
    pathgen.export(described, "chat", "out")
    samples, turned = lines_in("out/metadata.jsonl"), 0
    for sample in samples:
        assert math.degrees(poses[frames_of(sample)[-1]][3]) == pytest.approx(turned, abs=10)
        turned += 15 * (actions_of(sample).count(2) - actions_of(sample).count(3))
    assert (turned, actions_of(samples[-1])[-1]) == (90, 0)


def test_only_the_column_of_llama_factory_marks_the_pictures():
    source = streamvln_folder([[1] * 9], ["Go.", "Go to the <image>."])
    with pytest.warns(match="<image>"):
        report = pathgen.export(source, "chat", "out")
    assert (report.records, *report.notes.values()) == (3, 1)
    (info,) = json.loads(Path("out/dataset_info.json").read_text()).values()
    for count, sample in enumerate(lines_in(Path("out", info["file_name"])), 1):
        asked, answered = sample[info["columns"]["messages"]]
        assert len(sample[info["columns"]["images"]]) == count
        assert asked == {"from": "human", "value": "<image>" * count + "Go."}
        assert answered == {"from": "gpt", "value": sample["completion"][0]["content"]}
        assert sample["prompt"] == [{"role": "user", "content": "Go."}]
        assert "messages" not in sample  # TRL would take that, and train on the prompt.


def test_the_recipe_for_hugging_face_loads_pictures_whatever_the_episodes_are_named(
    tmp_path, monkeypatch
):
    import datasets

    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    report = pathgen.export(streamvln_folder([[1] * 9], name="test"), "chat", "out")
    monkeypatch.chdir("walks")

    class Trainer:
        def __init__(self, model, settings, train_dataset):
            self.train = lambda: (settings, train_dataset)

    names = {"MODEL": "", "SFTTrainer": Trainer, "SFTConfig": dict, "datasets": datasets}
    settings, loaded = eval(report.flag, names)
    assert settings["completion_only_loss"]
    assert [len(sample["images"]) for sample in loaded] == [1, 2, 3]
    assert isinstance(loaded[2]["images"][2], Image.Image)
    assert number_of(loaded[2]["images"][2].filename) == 8


# VLN-CE


def vln_ce_file(actions, locations):
    episode = {
        "episode_id": 7,
        "trajectory_id": 1,
        "scene_id": "mp3d/house/house.glb",
        "start_position": locations[0],
        "start_rotation": [0, 0, 0, 1],
        "reference_path": [locations[0], locations[-1]],
        "instruction": {"instruction_text": "Turn right and go on. Turn left and stop."},
    }
    Path("ce.json").write_text(json.dumps({"episodes": [episode]}))
    Path("ce_gt.json").write_text(json.dumps({"7": {"locations": locations, "actions": actions}}))
    return "ce.json"


CORNER = [[x / 4, 0, 0] for x in range(9)] + [[2, 0, -z / 4] for z in range(1, 13)]
ROUND_THE_CORNER = [3] * 6 + [1] * 8 + [2] * 6 + [1] * 12 + [0]


def spans_of(record):
    return [(move["move"], move["first"], move["last"]) for move in record["moves"]]


@pytest.mark.parametrize("worded", ["by people", "in memory", "in a file"])
def test_the_frames_of_vln_ce_count_its_turns(worded):
    source = vln_ce_file(ROUND_THE_CORNER, CORNER)
    if worded != "by people":
        source = pathgen.describe(source, instructions=1)
    if worded == "in a file":
        pathgen.write(source, "described.json")
        source = "described.json"
    pathgen.export(source, "chat", "out.jsonl", renumber=True)
    assert spans_of(*lines_in("out.jsonl")) == [
        ("turn right 90 degrees", 0, 6),
        ("move forward 200 cm", 6, 14),
        ("turn left 90 degrees", 14, 20),
        ("move forward 300 cm", 20, 32),
        ("stop", 32, 32),
    ]


def test_a_ground_truth_that_hides_blocked_moves_is_counted():
    with pytest.warns(match="count poses"):
        pathgen.export(vln_ce_file([1, *ROUND_THE_CORNER], CORNER), "chat", "out.jsonl")
    assert spans_of(*lines_in("out.jsonl"))[-1] == ("stop", 20, 20)


def test_a_path_on_a_graph_gets_the_frames_of_its_ground_truth():
    pathgen.export(pathgen.sample("demo", 20, instructions=1), "vln-ce", "ce.json.gz")
    walks = json.loads(gzip.decompress(Path("ce_gt.json.gz").read_bytes()))
    pathgen.export("ce.json.gz", "chat", "out.jsonl")
    turns = 0
    for record in lines_in("out.jsonl"):
        actions, spans = walks[record["id"]]["actions"], spans_of(record)
        assert spans[-1] == ("stop", len(actions) - 1, len(actions) - 1)
        assert all(before[2] <= after[1] for before, after in pairwise(spans))
        for words, first, last in spans:
            if words.startswith("turn") and 60 <= int(words.split()[2]) <= 135:
                assert set(actions[first:last]) == {2 if "left" in words else 3}
                turns += 1
    assert turns > 10
