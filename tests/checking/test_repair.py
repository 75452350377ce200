import json
import re
from pathlib import Path

import pytest

import pathgen
from examples.drives import Drive
from pathgen.registry import TEMPLATES
from tests.datasets.test_shapes import FILES, load, save, swapped, word_ids

pytestmark = pytest.mark.usefixtures("run")
TRACK = Drive([6, 4, 6], [-90, 90]).positions(0.5).tolist()
TRUE = "Go  six meters,\r\nturn LEFT, go 4 m and turn right 90 degrees. Go 6 meters. "


def source(*texts):
    record = {"path_id": 1, "note": "mine", "positions": TRACK, "instructions": texts}
    Path("in.json").write_text(json.dumps([record]))
    return "in.json"


def repaired(*texts, **options):
    report = pathgen.repair(source(*texts), "out.json", **options)
    return load("out.json")[0]["instructions"], report


def test_only_the_wrong_words_change_and_each_edit_is_recorded():
    wrong = [TRUE.replace("LEFT", "RIGHT"), TRUE.replace("six", "twenty").replace("90", "15")]
    texts, report = repaired(TRUE, *wrong)
    assert texts == [TRUE] * 3 and load("out.json") == load(source(*texts))
    assert (report.instructions, report.words_changed, report.turns_added) == (3, 3, 0)
    edits = load(report.edits)
    assert [(edit["instr_id"], edit["old"]) for edit in edits] == [
        ("1_1", "RIGHT"),
        ("1_2", "twenty meters"),
        ("1_2", "15 degrees"),
    ]
    assert "90° left" in edits[0]["evidence"] and "6.0 m" in edits[1]["evidence"]


def test_a_mistake_with_no_clear_correction_stays():
    text = "Walk straight ahead without turning."
    texts, report = repaired(text)
    assert (texts, report.left_flagged) == ([text], 1)


@pytest.mark.parametrize("name", ["r2r.jsonl.gz", "navgpt.json", "keyed.json", "reverie.json"])
def test_every_shape_comes_back_as_it_was_before_the_swap(run, name):
    result = run("repair", save(name, FILES[name](swapped)), "--json")
    found, true = (
        re.findall("left|right", json.dumps(content))
        for content in (load(json.loads(result.stdout)["out"]), FILES[name](str))
    )
    assert sum(map(str.__eq__, found, true)) > 0.8 * len(true)
    blind = (
        re.sub("left|right", "", json.dumps(content))
        for content in (load(json.loads(result.stdout)["out"]), load(name))
    )
    assert len(set(blind)) == 1


def test_token_ids_follow_the_words():
    pathgen.repair(save("ce.json.gz", FILES["vln_ce.json.gz"](swapped)), "out.json")
    said = [episode["instruction"] for episode in load("out.json")["episodes"]]
    assert said != [episode["instruction"] for episode in load("ce.json.gz")["episodes"]]
    assert all(one["instruction_tokens"] == word_ids(one["instruction_text"]) for one in said)


def test_text_that_its_style_proves_is_never_touched():
    """In this style "left" means right, so the audit doubts what the style proves."""
    paper = (TEMPLATES / "paper.toml").read_text()
    mirrored = paper.replace('= "left"', '= "?"').replace('= "right"', '= "left"')
    Path("mirrored.toml").write_text(mirrored.replace('= "?"', '= "right"'))
    pathgen.write(pathgen.sample("demo", 20, style="mirrored.toml", instructions=1), "in.json")
    assert pathgen.repair("in.json", "out.json").words_changed == 0
    Path("in.json.meta.json").unlink()
    assert pathgen.repair("in.json", "unproved.json").words_changed > 10


def test_natural_text_stays_and_workers_change_nothing():
    sampled = pathgen.sample("demo", 150, style="natural")
    assert pathgen.repair(sampled, "out.json").words_changed == 0
    wrong = list(pathgen.ablate(list(sampled)[::10], "swap"))
    pathgen.repair(wrong, "one.json", densify=True)
    pathgen.repair(wrong, "two.json", densify=True, jobs=2)
    assert load("one.json") == load("two.json")


def test_decisions_as_the_viewer_has_always_saved_them(run):
    true, wrong = (f"Go 6 meters, turn {side} and go 4 meters." for side in ("left", "right"))
    record = {"path_id": 1, "positions": [[0, 0], [0, 6], [-4, 6]]}
    save("same.json", [record | {"instructions": [wrong, wrong]}])
    save("other.json", [record | {"instructions": [wrong, true]}])
    edit = {"instr_id": "1_0", "start": 18, "end": 23, "old": "right", "new": "left"}
    decisions = [edit | {"accept": False}]
    save("decisions.json", {"format": 1, "data": "7a23aaeeac4560b2", "decisions": decisions})
    pathgen.repair("same.json", "out.json", decisions="decisions.json")
    assert load("out.json")[0]["instructions"] == [wrong, true]
    result = run("repair", "other.json", "--decisions", "decisions.json", "--out", "new.json")
    assert (result.exit_code, "made for other data" in result.output) == (2, True)
    assert not list(Path().glob("new.json*"))


def test_kept_texts_keep_their_ids():
    pathgen.audit(source(TRUE.replace("LEFT", "RIGHT"), TRUE, TRUE), keep="kept.json")
    assert next(iter(pathgen.read("kept.json"))).instr_ids() == ["1_1", "1_2"]


def test_people_s_text(real):
    episodes = list(pathgen.read("val_unseen", real))
    report = pathgen.repair(episodes, "out.json")
    assert report.instructions_changed <= 0.02 * report.instructions


@pytest.mark.parametrize(
    "text",
    [
        "Go 6 m, turn 270 degrees right, go 4 m, turn right and go 6 m.",
        "Go 6 meters (about 20 feet), turn left, go 4 meters (13 feet), turn right and go 6 m.",
        "- Walk **6 meters**\n- Turn **left** and walk **4 meters**\n- Turn **right** and walk 6 m",
        "6 m \u2192 90° left \u2192 4 m \u2192 90° right \u2192 6 m",
    ],
)
def test_true_text_in_a_models_manner_stays_and_a_wrong_side_in_it_is_mended(text):
    wrong = "left".join(text.rsplit("right", 1))
    assert repaired(text, wrong, densify=True)[0] == [text, text]
