import json
import re
from pathlib import Path

import pytest

import pathgen
from examples.drives import Drive
from pathgen.checking.decisions import fingerprint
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


def test_a_proved_word_changes_and_each_edit_is_recorded():
    wrong = [TRUE.replace("LEFT", "RIGHT"), TRUE.replace("six", "twenty")]
    texts, report = repaired(TRUE, *wrong)
    assert texts == [TRUE] * 3 and load("out.json") == load(source(*texts))
    assert (report.instructions, report.words_changed, report.proposed) == (3, 2, 0)
    edits = load(report.edits)
    assert [(edit["instr_id"], edit["old"], edit["applied"], edit["proved"]) for edit in edits] == [
        ("1_1", "RIGHT", True, True),
        ("1_2", "twenty meters", True, True),
    ]
    assert "90° left" in edits[0]["evidence"] and "6.0 m" in edits[1]["evidence"]


def test_what_is_not_proved_is_proposed_and_made_only_when_accepted():
    wrong = TRUE.replace("six", "twenty").replace("90", "15")
    texts, report = repaired(wrong)
    assert (texts, report.proposed, report.left_flagged) == ([wrong], 2, 1)
    edits = load(report.edits)
    assert not any(edit["applied"] or edit["proved"] for edit in edits)
    least = min(edit["suspicion"] for edit in edits)
    assert repaired(wrong, accept_above=least)[0] == [TRUE]
    assert least < 1 and repaired(wrong, accept_above=(least + 1) / 2)[0] != [TRUE]


@pytest.mark.parametrize("value", ["-0.1", "90", "nan"])
def test_accept_above_is_a_suspicion(run, value):
    result = run("repair", source(TRUE), "--accept-above", value)
    assert result.exit_code == 2 and "--accept-above" in result.output


def test_a_text_that_is_too_long_is_refused_as_the_audit_refuses_it(run):
    source(TRUE + "It is a nice room. " * 500)
    repair, audit = run("repair", "in.json", "--out", "out.json"), run("audit", "in.json")
    assert (repair.exit_code, repair.output) == (2, audit.output)
    assert not list(Path().glob("out.json*"))


def test_a_mistake_with_no_clear_correction_stays():
    text = "Walk straight ahead without turning."
    texts, report = repaired(text)
    assert (texts, report.left_flagged) == ([text], 1)


@pytest.mark.parametrize("name", ["r2r.jsonl.gz", "navgpt.json", "keyed.json", "reverie.json"])
def test_every_shape_comes_back_as_it_was_before_the_swap(run, name):
    result = run("repair", save(name, FILES[name](swapped)), "--accept-above", "0.3", "--json")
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
    pathgen.repair(
        save("ce.json.gz", FILES["vln_ce.json.gz"](swapped)), "out.json", accept_above=0.5
    )
    said = [episode["instruction"] for episode in load("out.json")["episodes"]]
    assert said != [episode["instruction"] for episode in load("ce.json.gz")["episodes"]]
    assert all(one["instruction_tokens"] == word_ids(one["instruction_text"]) for one in said)


def test_text_that_its_style_proves_is_never_touched():
    """In this style "left" means right, so the audit doubts what the style proves."""
    paper = (TEMPLATES / "paper.toml").read_text()
    mirrored = paper.replace('= "left"', '= "?"').replace('= "right"', '= "left"')
    Path("mirrored.toml").write_text(mirrored.replace('= "?"', '= "right"'))
    pathgen.write(pathgen.sample("demo", 20, style="mirrored.toml", instructions=1), "in.json")
    assert pathgen.repair("in.json", "out.json", accept_above=0).words_changed == 0
    Path("in.json.meta.json").unlink()
    assert pathgen.repair("in.json", "unproved.json", accept_above=0).words_changed > 10


def test_natural_text_stays_and_workers_change_nothing():
    sampled = pathgen.sample("demo", 150, style="natural")
    assert pathgen.repair(sampled, "out.json", accept_above=0).words_changed == 0
    wrong = list(pathgen.ablate(list(sampled)[::10], "swap"))
    pathgen.repair(wrong, "one.json", densify=True, accept_above=0.5)
    pathgen.repair(wrong, "two.json", densify=True, accept_above=0.5, jobs=2)
    assert load("one.json") == load("two.json")


def decide(*decisions, **keys):
    data = fingerprint(pathgen.read("in.json"))
    return save("decisions.json", {"format": 2, "data": data, "decisions": decisions} | keys)


def edit_of(instr_id, text, old, new, accept=True):
    place = {"start": text.index(old), "end": text.index(old) + len(old)}
    return {"instr_id": instr_id, **place, "old": old, "new": new, "accept": accept}


def test_decisions_as_the_viewer_has_always_saved_them(run):
    true, wrong = (f"Go 6 meters, turn {side} and go 4 meters." for side in ("left", "right"))
    record = {"path_id": 1, "positions": [[0, 0], [0, 6], [-4, 6]]}
    save("same.json", [record | {"instructions": [wrong, wrong]}])
    save("other.json", [record | {"instructions": [wrong, true]}])
    decisions = [edit_of("1_1", wrong, "right", "left")]
    save("decisions.json", {"format": 1, "data": "7a23aaeeac4560b2", "decisions": decisions})
    report = pathgen.repair("same.json", "out.json", decisions="decisions.json")
    assert (load("out.json")[0]["instructions"], report.proposed) == ([wrong, true], 1)
    result = run("repair", "other.json", "--decisions", "decisions.json", "--out", "new.json")
    assert (result.exit_code, "made for other data" in result.output) == (2, True)
    assert not list(Path().glob("new.json*"))


def test_a_rejected_edit_is_not_made_whatever_its_suspicion():
    wrong = TRUE.replace("LEFT", "RIGHT")
    source(wrong, wrong)
    file = decide(edit_of("1_0", wrong, "RIGHT", "LEFT", accept=False))
    assert repaired(wrong, wrong, decisions=file, accept_above=0)[0] == [wrong, TRUE]


def test_an_accepted_edit_is_made_though_it_is_not_proposed_now():
    source(TRUE)
    texts, _ = repaired(TRUE, decisions=decide(edit_of("1_0", TRUE, "six", "6")))
    assert texts == [TRUE.replace("six", "6")]


def test_dropped_texts_are_left_out_and_the_others_keep_their_ids():
    source("Go.", TRUE, TRUE)
    texts, report = repaired("Go.", TRUE, TRUE, decisions=decide(dropped=["1_0"]))
    assert (texts, report.dropped) == ([TRUE, TRUE], 1)
    assert next(iter(pathgen.read("out.json"))).instr_ids() == ["1_1", "1_2"]


@pytest.mark.parametrize(
    ("decisions", "problem"),
    [
        ([edit_of("7_0", TRUE, "six", "6")], "7_0 is not in the source"),
        ([edit_of("1_0", "six", "six", "6")], "1_0 has other words"),
        ([edit_of("1_0", TRUE, "six", new) for new in "67"], "two accepted edits"),
    ],
)
def test_decisions_that_do_not_fit_the_text_are_refused(decisions, problem):
    source(TRUE)
    with pytest.raises(pathgen.PathgenError, match=problem):
        repaired(TRUE, decisions=decide(*decisions))
    assert not list(Path().glob("out.json*"))


def test_kept_texts_keep_their_ids():
    pathgen.audit(source(TRUE.replace("LEFT", "RIGHT"), TRUE, TRUE), keep="kept.json")
    assert next(iter(pathgen.read("kept.json"))).instr_ids() == ["1_1", "1_2"]


def test_people_s_text(real):
    episodes = list(pathgen.read("val_unseen", real))
    report = pathgen.repair(episodes, "out.json")
    assert report.instructions_changed == 0 < report.proposed <= 0.02 * report.instructions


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
    assert repaired(text, wrong, densify=True, accept_above=0.5)[0] == [text, text]


@pytest.mark.parametrize(
    "text",
    [
        "Go 6 m, turn left, go at least 2 m, turn right and go 6 m.",
        "Go 6 m, turn left, go up to 10 m, turn right and go 6 m.",
        "Go 2 x 3 m, turn left, go 4 m, turn right and go 6 m.",
        "Go 6 m, turn left, go halfway down the 8 m hall, turn right and go 6 m.",
        "Go 6 m, skip the right turn, take the other and go 4 m. Turn right and go 6 m.",
        "Go 6 m. If you turn right you are lost. Go 4 m the other way, turn right and go 6 m.",
        "Go 6 m, turn left 45 degrees, then 45 more, go 4 m, turn right and go 6 m.",
        "Go 6 m, turn left 45 degrees, and again, go 4 m, turn right and go 6 m.",
        "Go 6 m, face the way you came, turn right 90 degrees, go 4 m, turn right and go 6 m.",
        "Go 6 m, turn right and retreat 4 m. Turn left and go 6 m.",
    ],
)
def test_nothing_is_proved_of_a_true_text_that_says_more_than_is_read(text):
    assert repaired(text)[0] == [text]


def test_with_no_heading_the_first_turn_is_not_judged_and_later_ones_are_proved():
    texts, report = repaired("Turn left. " + TRUE, "Turn left. " + TRUE.replace("LEFT", "RIGHT"))
    assert (texts, report.left_flagged) == (["Turn left. " + TRUE] * 2, 0)
    assert pathgen.audit("in.json").without_heading == 2
