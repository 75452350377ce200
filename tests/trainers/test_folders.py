"""Exports that are folders: StreamVLN's and NaVILA's, from recordings with numbered pictures."""

import json
import math
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pathgen
from pathgen.datasets.cameras import open_camera
from pathgen.datasets.clips import Clip
from pathgen.trainers.shared.pictures import Pictures
from tests.bags import TOPIC, drive, encoded, number_of, picture, write_bag
from tests.trainers.files import FOLDERS, load, render

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
POSES = drive(
    ("forward", 3), ("pause", 2), ("left", 90), ("forward", 4), ("right", 90), ("forward", 3)
)
DESCRIBE = "describe", "run.mcap", "--camera", TOPIC, "--style", "natural"
each_folder = pytest.mark.parametrize("name", FOLDERS)


@pytest.fixture(autouse=True)
def recording(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_bag("run.mcap", POSES)


def annotations(folder, *walks):
    Path(folder).mkdir()
    records = [
        {"id": at, "video": f"images/{at}", "instructions": ["Go."], "actions": [-1, *actions]}
        for at, actions in enumerate(walks)
    ]
    Path(folder, "annotations.json").write_text(json.dumps(records))
    return folder


def shown(folder, walk):
    """The number in each frame, listed as StreamVLN's loader lists them."""
    rgb = Path(folder, walk["video"], "rgb")
    return [number_of(rgb / name) for name in sorted(os.listdir(rgb))]


def assert_taken_at(number, x, y, yaw):
    _, true_x, true_y, true_yaw = POSES[number]
    assert math.hypot(x - true_x, y - true_y) <= 0.5
    assert math.cos(yaw - true_yaw) >= math.cos(math.radians(25))


@pytest.mark.parametrize(("turn", "stride"), [(15, 0.25), (30, 0.5)])
def test_each_action_has_the_frame_that_was_taken_where_it_leads(run, turn, stride):
    sizes = "--turn", turn, "--stride", stride
    result = run(*DESCRIBE, *sizes, "--instructions", 2, "--to", "streamvln", "--out", "o.v2/")
    (walk,) = load("o.v2")
    assert walk["actions"][0] == -1 and len(walk["instructions"]) == 2 and walk["id"] == 1
    x = y = yaw = 0
    for action, number in zip(walk["actions"], shown("o.v2", walk), strict=True):
        yaw += math.radians(turn) * ((action == 2) - (action == 3))
        x += stride * math.cos(yaw) * (action == 1)
        y += stride * math.sin(yaw) * (action == 1)
        assert_taken_at(number, x, y, yaw)
    assert math.hypot(x - 6, y - 4) <= 0.5
    assert re.search(rf"frames +{len(walk['actions'])}\n", result.stdout)
    assert ("its prompt says 15 degrees" in result.stdout) == (turn != 15)
    meta = load("o.v2/annotations.json.meta.json")
    assert (meta["turn"], meta["stride"], meta["style"]) == (turn, stride, "natural")
    assert "camera" not in meta and os.getcwd() not in json.dumps(meta)
    assert run("verify", "o.v2").exit_code == 0


def test_spans_count_the_new_frames(run):
    run("describe", "run.mcap", "--camera", TOPIC, "--to", "streamvln", "--out", "o")
    (walk,) = load("o")
    turns = 0
    for text, spans in zip(walk["instructions"], walk["spans"], strict=True):
        assert (spans[0]["first"], spans[-1]["last"]) == (0, len(walk["actions"]) - 1)
        for span in spans:
            words = text[span["start"] : span["end"]].lower()
            actions = walk["actions"][span["first"] + 1 : span["last"] + 1]
            for side, action in ("left", 2), ("right", 3):
                assert actions.count(action) == 6 * (side in words)
                turns += side in words
    assert turns == 2 * len(walk["instructions"])


@each_folder
def test_describing_and_then_exporting_gives_the_same_folder(run, name):
    run(*DESCRIBE, "--to", name, "--out", "direct")
    run(*DESCRIBE, "--out", "described.json")
    report = json.loads(run("export", "described.json", "--to", name, "--json").stdout)
    direct, later = (
        {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*.jpg")}
        for folder in ("direct", report["files"][0])
    )
    assert direct == later and report["frames"] == len(direct) > 0
    assert load("direct") == load(report["files"][0])
    assert report["actions"] == {"turn": 15, "stride": 0.25}


def test_the_call_takes_a_camera():
    pathgen.write(pathgen.describe("run.mcap"), "words.json")
    report = pathgen.export("words.json", "streamvln", "o", camera=f"run.mcap:{TOPIC}")
    assert report.frames == len(load("o")[0]["actions"])


def test_what_was_cut_is_reported(run):
    write_bag("gap.mcap", drive(("forward", 12)), frames=[*range(80), *range(160, 241)])
    words = "describe", "gap.mcap", "--camera", TOPIC, "--to", "streamvln"
    (cut,) = json.loads(run(*words, "--json").stdout)["export"]["cut"].values()
    assert cut["stretches"] == 1 and 3 <= cut["metres"] <= 4.5
    assert re.search(r"\ncut +[34]\.\d m in 1 stretch", run(*words, "--out", "o").stdout)


def test_navilas_answers_lead_to_where_the_last_frame_was_taken(run):
    run(*DESCRIBE, "--instructions", 1, "--to", "navila", "--out", "o")
    *records, last = load("o")
    x = y = yaw = 0
    for record in records:
        assert_taken_at(number_of(Path("o", record["frames"][-1])), x, y, yaw)
        pattern = (
            r"The next action is (?:move forward (25|50|75) cm|turn (\w+) (15|30|45) degree)\."
        )
        centimetres, side, degrees = re.fullmatch(pattern, record["a"]).groups(0)
        yaw += math.radians(int(degrees)) * {"left": 1, "right": -1, 0: 0}[side]
        x += int(centimetres) / 100 * math.cos(yaw)
        y += int(centimetres) / 100 * math.sin(yaw)
    assert last["a"] == "The next action is stop." and math.hypot(x - 6, y - 4) <= 0.5


@pytest.mark.parametrize("source", ["theirs", "theirs/annotations.json"])
def test_navila_takes_a_streamvln_folders_own_frames(source):
    render(annotations("theirs", [2, 1, 1, 1, 1]))
    pathgen.export(source, "navila", "o")
    assert [
        ([number_of(Path("o", frame)) for frame in one["frames"]], one["a"][19:])
        for one in load("o")
    ] == [
        ([0], "turn left 15 degree."),
        ([0, 1], "move forward 75 cm."),
        ([0, 1, 2, 3, 4], "move forward 25 cm."),
        ([0, 1, 2, 3, 4, 5], "stop."),
    ]


@pytest.mark.parametrize("size", [("--turn", 10), ("--turn", 60), ("--stride", 0.3)])
def test_navila_refuses_sizes_that_it_would_misread(run, size):
    result = run(*DESCRIBE, *size, "--to", "navila")
    assert result.exit_code == 2 and "would misread" in result.stderr


def test_navila_takes_no_false_text():
    false = pathgen.ablate(render(annotations("theirs", [1] * 5, [2, 1, 1, 1])), "swap")
    with pytest.raises(pathgen.PathgenError, match=r"on purpose.*only for training"):
        pathgen.export(false, "navila", "o")
    assert sorted(os.listdir()) == ["run.mcap", "theirs"]


def test_with_no_camera_streamvln_has_annotations_alone_and_counts_short_walks_out():
    report = pathgen.export(annotations("theirs", [1, 1], [1, 1, 1]), "streamvln", "o")
    assert [walk["id"] for walk in load("o")] == [1] and not Path("o/images").exists()
    assert [count for note, count in report.notes.items() if "under four" in note] == [1]
    assert report.frames == 0 and "streamvln_trajectory_generation.py" in report.then[0]


def test_sources_with_and_without_frames_are_not_merged():
    sources = [render(annotations("a", [1] * 4)), annotations("b", [1] * 4)]
    with pytest.raises(pathgen.PathgenError, match="has no frames, and another source has"):
        pathgen.export(sources, "streamvln", "o", renumber=True)


def test_names_sort_past_999_and_a_shared_frame_is_a_file_for_each():
    frames = [step // 10 for step in range(1001)]
    pictures = Pictures()
    pictures.folder = Path("o")
    pictures.add("v", Clip([1] * 1001, frames, frames, open_camera(f"run.mcap:{TOPIC}")))
    pictures.flush()
    assert shown("o", {"video": "v"}) == frames
    assert Path("o/v/rgb/1001.jpg").read_bytes() == encoded(picture(100))


@each_folder
def test_only_an_empty_folder_is_replaced(run, name):
    Path("o").mkdir()
    Path("file").write_text("mine")
    assert run(*DESCRIBE, "--to", name, "--out", "o").exit_code == 0
    before = sorted(Path().rglob("*"))
    for out in "o", "file", "-", "new.json", ".":
        result = run(*DESCRIBE, "--to", name, "--out", out)
        assert result.exit_code == 2 and "--out" in result.stderr
    assert "o is already there" in run("export", "missing", "--to", name, "--out", "o").stderr
    assert sorted(Path().rglob("*")) == before and Path("file").read_text() == "mine"


def test_a_full_disk_leaves_no_half():
    def shrink_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    write_bag("big.mcap", POSES, size=(640, 480))
    words = "describe", "big.mcap", "--camera", TOPIC, "--to", "streamvln", "--out", "o"
    command = [sys.executable, "-B", "-m", "pathgen", *words]
    result = subprocess.run(command, preexec_fn=shrink_disk, capture_output=True, text=True)
    assert result.returncode == 2 and "Cannot write o: File too large" in result.stderr
    assert sorted(os.listdir()) == ["big.mcap", "run.mcap"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_between_two_pictures_leaves_no_half(number):
    program = f"""if True:
        import os, sys
        from pathgen.cli import main
        def at_the_fifth(event, args):
            if event == "open" and str(args[0]).endswith("005.jpg"):
                os.kill(os.getpid(), {int(number)})
        sys.addaudithook(at_the_fifth)
        main()
    """
    command = [sys.executable, "-c", program, *DESCRIBE, "--to", "streamvln", "--out", "o"]
    assert subprocess.run(command, capture_output=True).returncode in (-number, 128 + number)
    left = set(os.listdir()) - {"run.mcap"}
    assert [name[:9] for name in left] == [".pathgen-"] * (number == signal.SIGKILL)


@pytest.mark.parametrize("command", ["export", "describe"])
def test_a_folders_actions_are_not_given_another_size(run, command):
    run(*DESCRIBE, "--to", "streamvln", "--out", "o")
    result = run(command, "o", "--turn", 30, "--to", "navila", "--out", "doubled")
    assert result.exit_code == 2 and "are turns of 15°" in result.stderr
    assert run(command, "o", "--turn", 15, "--to", "navila", "--out", "same").exit_code == 0
