import json
import os
import threading
from pathlib import Path

import pytest

import pathgen

GOOD = {"path_id": 1, "scan": "demo-0", "path": ["v000", "v001", "v002"], "heading": 0.5}
GOOD |= {"instructions": ["Go."]}


def without(key, **more):
    return {name: value for name, value in GOOD.items() if name != key} | more


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", f"{json.dumps(GOOD, indent=1)}\n" * 2, "pretty-printed"),
        ("a.json", f"{json.dumps(GOOD, indent=1)}\n" * 2, "pretty-printed"),
        ("a.json", f"[{json.dumps(GOOD)},]", "comma after its last record"),
        ("a.json", f"// Ours\n[{json.dumps(GOOD)}]", "begins with '// Ours'"),
        ("a.json", f"{json.dumps(GOOD)}\n" * 2, "End its name in .jsonl"),
        ("a.json", [GOOD, GOOD | {"path_id": 7, "heading": float("nan")}], "record 2 (path_id 7)"),
        ("a.json", f"[{json.dumps(GOOD)} {json.dumps(GOOD)}]", "after record 1"),
        ("a.json", json.dumps([GOOD] * 3)[:-9], "record 3"),
        ("a.json", [without("instructions", Instructions=["Go."])], "`Instructions`"),
        ("a.json", [without("path_id", **{"Path ID": 1})], "`Path ID`, but no `path_id`"),
        ("a.json", [without("heading")], "`heading`. Add it"),
        (
            "a.json",
            [{"instr_id": "1_0", "trajectory": []}],
            "keys are instr_id, trajectory. pathgen reads",
        ),
        (
            "a.json",
            [{"scan": "s", "planner_path": []}],
            "keys are scan, planner_path. pathgen reads",
        ),
        ("a.json", {"nodes": {}, "edges": []}, "keys are nodes, edges. pathgen reads"),
        ("a.json", [GOOD | {"path": ["v000", "v000"]}], "path_id 1: it has no path"),
        ("a.json", [GOOD | {"heading": 270}], "270 looks like degrees"),
        ("a.json", [GOOD | {"heading": -45.5}], "-45.5 looks like degrees"),
    ],
)
def test_a_message_names_the_real_cause(run, name, text, cause):
    Path(name).write_text(text if isinstance(text, str) else json.dumps(text))
    result = run("describe", name)
    assert (result.exit_code, cause in result.output) == (2, True), result.output
    assert os.listdir() == [name]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("heading", [6.284, -3.1, 6, 9.42])
def test_radians_past_one_turn_are_no_degrees(heading):
    assert (
        pathgen.verify(pathgen.describe(pathgen.Episode(**GOOD | {"heading": heading}))).true == 1
    )


@pytest.mark.parametrize("heading", [90.0, 450.5])
def test_degrees_are_refused_in_memory(heading):
    with pytest.raises(pathgen.PathgenError, match=f"path_id 1: the heading {heading:g} looks"):
        pathgen.write(pathgen.Episode(**GOOD | {"heading": heading}), "-")


@pytest.mark.parametrize("command", ["verify", "audit", "ablate --mask swap", "export --to r2r"])
@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([GOOD, GOOD | {"path_id": 2, "heading": 270}], "record 2 (path_id 2): the heading 270"),
        ([GOOD, without("instructions", text=["Go."])], "record 2 (path_id 1) has no `instr"),
        ([without("instructions"), GOOD], "record 1 (path_id 1) has no `instructions`"),
        ([GOOD, GOOD | {"new_instr": "Go to the red door."}], "and in `new_instr`"),
        ({"lana": {"1_0": GOOD}, "t5": [GOOD]}, "keys are lana, t5. pathgen reads"),
        ([GOOD | {"path": ["v000", "v001"] * 1001}], "2,002 viewpoints, and the limit is 2,000"),
        ([GOOD | {"instructions": ["Go. " * 12_501]}], "the limit is 50,000"),
    ],
)
def test_every_command_refuses_alike(run, command, records, cause):
    Path("a.json").write_text(json.dumps(records))
    result = run(*command.split(), "a.json")
    assert (result.exit_code, cause in result.output) == (2, True), result.output
    assert os.listdir() == ["a.json"]


def test_work_on_paths_alone_needs_no_choice_of_text(run):
    Path("a.json").write_text(json.dumps([GOOD | {"new_instr": "Go to the red door."}]))
    assert run("describe", "a.json", "--out", "b.json").exit_code == 0
    assert run("verify", "b.json").exit_code == 0  # Its words are pathgen's own.
    assert run("sample", "--env", "demo", "--n", 1, "--exclude", "a.json").exit_code == 0


def test_turns_in_place_count_once():
    turning = pathgen.Episode(**GOOD | {"path": ["v000", "v000", "v001", "v001", "v002"]})
    described = list(pathgen.describe(turning))
    assert described == list(pathgen.describe(pathgen.Episode(**GOOD)))
    assert pathgen.verify(turning.changed(instructions=described[0].instructions)).true == 1


def test_a_pipe_gives_its_episodes_on_every_pass(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    threading.Thread(target=pipe.write_text, args=[json.dumps([GOOD])], daemon=True).start()
    dataset = pathgen.read(pipe)
    assert list(dataset) == list(dataset) == [pathgen.Episode(**GOOD)]


def test_an_empty_output_is_said(tmp_path):
    with pytest.warns(UserWarning, match="is empty"):
        pathgen.write([], tmp_path / "a.json")


def test_an_export_leaves_turns_in_place_out(tmp_path):
    turning = pathgen.Episode(**GOOD | {"path": ["v000", "v001", "v001", "v002"]})
    with pytest.warns(UserWarning, match="Once in this export, paths repeated a viewpoint"):
        pathgen.export(turning, "r2r", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == [GOOD]
