"""LeRobot datasets in InternData-N1's three layouts, each made here from a list of moves."""

import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pathgen

LAYOUTS = "vln_ce", "vln_n1", "vln_pe"
each_layout = pytest.mark.parametrize("layout", LAYOUTS)
# Forward by 0.25 m, and left or right by 15°.
GOES_LEFT, GOES_RIGHT = ("r" * 6 + "f" * 16 + side * 6 + "f" * 12 for side in "lr")
TEXT = "Turn 90 degrees right, then walk 4 meters. Turn 90 degrees {} and walk 3 meters."
LEFT, RIGHT = TEXT.format("left"), TEXT.format("right")
WORDS = ["<pad>", "<unk>", "turn", "left", "right", "walk"]


def walked(moves, yaw=0.7):
    """x, y and a yaw that runs anticlockwise, in a world with z up."""
    poses = [(1.0, 2.0, yaw)]
    for move in moves:
        x, y, yaw = poses[-1]
        ahead = 0.25 * (move == "f")
        turn = math.radians({"l": 15, "r": -15}.get(move, 0))
        poses.append((x + ahead * math.cos(yaw), y + ahead * math.sin(yaw), yaw + turn))
    return poses


def camera(x, y, yaw, opengl, pitch=0.5):
    """The matrix from a camera that looks down a little to the world."""
    level = np.array([math.cos(yaw), math.sin(yaw), 0])
    ahead = level * math.cos(pitch) - [0, 0, math.sin(pitch)]
    right = np.cross(level, [0, 0, 1])
    down = np.cross(ahead, right)
    axes = [right, -down, -ahead] if opengl else [right, down, ahead]
    return np.vstack([np.column_stack([*axes, [x, y, 1.25]]), [0, 0, 0, 1]])


def word_ids(text):
    words = text.lower().replace(",", "").replace(".", " .").split()
    return ([WORDS.index(word) if word in WORDS else 1 for word in words] + [0] * 60)[:60]


def save_lines(file, records):
    Path(file).write_text("".join(json.dumps(record) + "\n" for record in records))


def lines(file):
    return list(map(json.loads, Path(file).read_text().splitlines()))


def table_of(folder, index):
    return Path(folder, f"data/chunk-000/episode_{index:06d}.parquet")


def make(layout, episodes, world=np.eye(4)):  # noqa: B008
    """Each episode is its moves and its text, or its tasks. Equal tasks share an index."""
    for folder in "meta", "data/chunk-000", "videos":
        Path("set", folder).mkdir(parents=True)
    Path("set/videos/0.mp4").write_bytes(b"film")
    tasks, listed, stats = [], [], []
    for index, (moves, text) in enumerate(episodes):
        poses = walked(moves)
        of_episode = text if isinstance(text, list) else [text]
        if layout == "vln_n1" and isinstance(text, str):
            of_episode = [json.dumps({"sub_instruction": text, "sub_indexes": [0, len(moves)]})]
        tasks += [task for task in of_episode if task not in tasks]
        task = tasks.index(of_episode[0])
        columns = {"frame_index": range(len(poses)), "task_index": [task] * len(poses)}
        if layout == "vln_pe":
            columns["observation.robot_position"] = [[x, y, 1.0] for x, y, _ in poses]
            columns["observation.robot_yaw"] = [yaw for *_, yaw in poses]
            stats.append({"episode_index": index, "task_index": {"min": task, "max": task}})
        else:
            matrices = [(world @ camera(*pose, layout == "vln_n1")).tolist() for pose in poses]
            columns["action"] = matrices if layout == "vln_n1" else [1] * len(poses)
            columns |= {"pose.125cm_30deg": matrices} if layout == "vln_ce" else {}
            span = {"min": [task], "max": [task], "count": [len(poses)]}
            stats.append({"episode_index": index, "stats": {"task_index": span}})
        pq.write_table(pa.table(columns), table_of("set", index))
        listed.append({"episode_index": index, "tasks": of_episode, "length": len(poses)})
    rows = [{"task_index": index, "task": task} for index, task in enumerate(tasks)]
    for row in rows if layout == "vln_pe" else ():
        row |= {"instruction_text": row["task"], "instruction_tokens": word_ids(row["task"])}
    for name, records in ("episodes", listed), ("tasks", rows), ("episodes_stats", stats):
        save_lines(f"set/meta/{name}.jsonl", records)
    Path("set/meta/info.json").write_text(json.dumps({"total_tasks": len(tasks), "fps": 30}))
    Path("words.json").write_text(json.dumps({"instruction_vocab": {"word_list": WORDS}}))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def loaded(folder, layout):
    """Each episode's text, once it is clear that every place that holds it agrees."""
    rows, texts = lines(f"{folder}/meta/tasks.jsonl"), []
    assert [row["task_index"] for row in rows] == list(range(len(rows)))
    assert json.loads(Path(folder, "meta/info.json").read_text())["total_tasks"] == len(rows)
    each = (lines(f"{folder}/meta/{name}.jsonl") for name in ("episodes", "episodes_stats"))
    for line, stats in zip(*each, strict=True):
        (index,) = set(
            pq.read_table(table_of(folder, line["episode_index"]))["task_index"].to_pylist()
        )
        span, task = stats.get("stats", stats)["task_index"], rows[index]["task"]
        assert np.ravel([span["min"], span["max"]]).tolist() == [index, index]
        assert line["tasks"] == [task]
        if layout == "vln_pe":
            assert rows[index]["instruction_text"] == task
            assert rows[index]["instruction_tokens"] == word_ids(task)
        texts.append(json.loads(task)["sub_instruction"] if layout == "vln_n1" else task)
    return texts


def sides(text):
    return [word for word in text.replace(",", " ").replace(".", " ").split() if word in WORDS[3:5]]


@each_layout
def test_describe_gives_the_true_sides_and_parts_a_shared_task(run, layout):
    make(layout, [(GOES_LEFT, "Walk."), (GOES_RIGHT, "Walk."), (GOES_RIGHT, "Turn.")])
    before = contents("set")
    done = run("describe", "set/", "--style", "precise", "--vocab", "words.json")
    assert done.exit_code == 0, done.stderr
    texts = loaded("set_described", layout)
    assert list(map(sides, texts)) == [["right", "left"], ["right", "right"], ["right", "right"]]
    assert contents("set") == before
    assert [table_of("set_described", at).is_symlink() for at in range(3)] == [True, False, True]
    assert Path("set_described/videos").is_symlink()
    assert Path("set_described/videos/0.mp4").read_bytes() == b"film"
    assert pathgen.verify("set_described").true == 1


@each_layout
def test_audit_and_repair_find_the_one_wrong_side(run, layout):
    make(layout, [(GOES_LEFT, LEFT)] * 3 + [(GOES_RIGHT, LEFT), (GOES_RIGHT, RIGHT)])
    assert json.loads(run("audit", "set", "--json").stdout)["flagged"] == 1 / 5
    assert run("repair", "set", "--out", "new", "--vocab", "words.json").exit_code == 0
    assert loaded("new", layout) == [LEFT] * 3 + [RIGHT] * 2
    assert [edit["instr_id"] for edit in lines("new.edits.jsonl")] == ["3_0"]
    # Two tasks now have one text, and each must stay with its episode.
    assert (
        run("ablate", "new", "--mask", "swap", "--out", "x", "--vocab", "words.json").exit_code == 0
    )
    assert list(map(sides, loaded("x", layout))) == [["left", "right"]] * 3 + [["left", "left"]] * 2
    assert all(episode.has_false_text for episode in pathgen.read("x"))


def test_joined_instructions_are_read_and_written_one_by_one(run):
    make("vln_ce", [(GOES_LEFT, "<INSTRUCTION_SEP>".join([LEFT, RIGHT, LEFT]))])
    assert [episode.instructions for episode in pathgen.read("set")] == [[LEFT, RIGHT, LEFT]]
    run("repair", "set", "--out", "new")
    assert loaded("new", "vln_ce") == ["<INSTRUCTION_SEP>".join([LEFT] * 3)]


@pytest.mark.parametrize("spell", [json.dumps, dict])
def test_each_stretch_of_frames_gets_its_words(run, spell):
    tasks = [
        {"sub_instruction": "a", "sub_indexes": [0, 22], "revised_sub_instruction": "b"},
        {"sum_instruction": "c", "sum_indexes": [0, 40]},
        {"sub_instruction": "d", "sub_indexes": [22, 40]},
    ]
    make("vln_n1", [(GOES_LEFT, list(map(spell, tasks)))])
    assert [episode.path_id for episode in pathgen.read("set")] == ["0-0-22", "0-0-40", "0-22-40"]
    run("describe", "set", "--style", "precise", "--out", "new")
    written = lines("new/meta/episodes.jsonl")[0]["tasks"]
    assert written == [row["task"] for row in lines("new/meta/tasks.jsonl")]
    first, whole, last = written if spell is dict else map(json.loads, written)
    assert sides(first["sub_instruction"]) == sides(first["revised_sub_instruction"]) == ["right"]
    assert sides(whole["sum_instruction"]) == ["right", "left"]
    assert (sides(last["sub_instruction"]), last["sub_indexes"]) == (["left"], [22, 40])


@pytest.mark.parametrize("layout", LAYOUTS[:2])
@pytest.mark.parametrize(
    ("frame", "axes"),
    [("habitat", [[1, 0, 0], [0, 0, 1], [0, -1, 0]]), ("ned", [[0, 1, 0], [1, 0, 0], [0, 0, -1]])],
)
def test_a_world_with_another_axis_up_is_refused_until_it_is_named(run, layout, frame, axes):
    world = np.eye(4)
    world[:3, :3] = axes
    make(layout, [(GOES_LEFT, "Walk.")], world)
    done = run("describe", "set", "--out", "new")
    assert done.exit_code == 2 and "--frame" in done.stderr
    run("describe", "set", "--style", "precise", "--frame", frame, "--out", "new")
    assert sides(loaded("new", layout)[0]) == ["right", "left"]


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        ("repair set --out new", "--vocab"),
        ("repair set --out set", "folder"),
        ("repair set --out set/new", "inside"),
        ("repair set --out new.json", "folder"),
        ("audit set --keep new", "would lose a text"),
        ("audit .", "such as set"),
    ],
)
def test_a_refusal_leaves_nothing_written(run, command, remedy):
    make("vln_pe", [(GOES_LEFT, LEFT)] * 3 + [(GOES_RIGHT, LEFT)])
    before = contents("."), sorted(Path().rglob("*"))
    done = run(*command.split())
    assert done.exit_code == 2 and remedy in done.stderr
    assert (contents("."), sorted(Path().rglob("*"))) == before


@pytest.mark.parametrize("damage", ["missing", "cut", "no poses"])
def test_a_bad_table_is_named(run, damage):
    make("vln_ce", [(GOES_LEFT, LEFT), (GOES_RIGHT, RIGHT)])
    table = table_of("set", 1)
    table.write_bytes(table.read_bytes()[:100])
    if damage == "missing":
        table.unlink()
    elif damage == "no poses":
        pq.write_table(pa.table({"action": [1, 2]}), table)
    done = run("describe", "set", "--out", "new")
    assert done.exit_code == 2 and table.name in done.stderr and not Path("new").exists()
