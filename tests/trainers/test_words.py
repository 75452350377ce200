"""Text that must not be trained on, or that a trainer would not read as it was meant."""

import json
import re
from pathlib import Path

import pytest

import pathgen
from pathgen.datasets.tokens import habitat_words, r2r_words
from pathgen.registry import TARGETS, TRAINERS
from tests.reference import corridor, dataset, episode
from tests.trainers.files import ONLY_TRAIN, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TRUE = list(pathgen.read("demo"))[:6]
ALTER = {
    "swap": lambda: pathgen.ablate(TRUE[3:], "swap"),
    "masked swap": lambda: pathgen.ablate(pathgen.ablate(TRUE[3:], "swap"), "left-right"),
    "negatives": lambda: pathgen.negatives(TRUE[3:], kinds=["mismatched", "swapped"]),
}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path, vocab):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pathgen.datasets.tokens._fetch_bert_vocab", lambda: str(vocab))


def saying(text):
    scan = corridor((0, 0), (0, 2), (0, 4), (0, 6), (0, 8))
    return dataset(scan, episode(scan, instructions=[text]))


@pytest.mark.parametrize("how", ALTER)
def test_false_text_is_refused_for_training_by_whatever_way_it_comes(how):
    altered = ALTER[how]()
    pathgen.write(altered, "file.json")
    assert "never train" in pathgen.export("file.json", "duet", "alone.json").then[0]
    assert pathgen.check("alone.json", "duet").ok
    pathgen.write(TRUE[:3] + list(altered), "mixed.json")
    assert not pathgen.check("mixed.json", "envdrop").ok
    forms = altered, list(altered), "file.json", "alone.json", pathgen.probe("file.json", 2)
    for sources in *([TRUE[:3], form] for form in forms), "mixed.json":
        with pytest.raises(pathgen.PathgenError, match="not for training"):
            pathgen.export(sources, "duet", "out.json", allow_held_out=True)
    assert not Path("out.json").exists()
    # Its paths with new words are fit again, and so are its originals.
    again = [TRUE, pathgen.describe("file.json")]
    assert "--aug" in pathgen.export(again, "duet", "out.json", renumber=True).then[0]


@pytest.mark.parametrize("how", ["swap", "negatives"])
@pytest.mark.parametrize("name", [name for name in TARGETS if name not in ONLY_TRAIN])
def test_false_text_is_known_in_every_format_without_its_meta(how, name):
    file = TARGETS[name].file.format("train_aug")
    first = pathgen.export(ALTER[how](), name, file)
    Path(f"{file}.meta.json").unlink()
    for report in first, pathgen.export(file, "duet", "again_train.json", renumber=True):
        assert report.then[0].endswith("never train on it: its text is wrong on purpose")
        advice = " ".join([report.goes, report.flag, *report.then])
        assert not re.search(r"--aug \S+json|train_traj_files|/R2R_train.json|type train", advice)
    with pytest.raises(pathgen.PathgenError, match="wrong on purpose"):
        pathgen.export([TRUE, file], "r2r", "out.json", renumber=True)
    if name in TRAINERS:
        checked = pathgen.check(file, name)
        (finding,) = (one for one in checked.findings if "wrong on purpose" in one.problem)
        assert checked.evaluation_only and finding.kind == "warning"


@pytest.mark.parametrize("how", ["swap", "negatives"])
@pytest.mark.parametrize(
    "name", [name for name in ONLY_TRAIN if name != "navila"]
)  # It needs frames.
def test_a_target_that_only_trains_takes_no_false_text(how, name):
    file = TARGETS[name].file.format("x")
    with pytest.raises(pathgen.PathgenError, match=r"on purpose.*only for training.*To evaluate"):
        pathgen.export(ALTER[how](), name, file, allow_held_out=True)
    assert not Path(file).exists()
    if name in TRAINERS:
        pathgen.write(ALTER[how](), "false.json")
        findings = pathgen.check("false.json", name).findings
        assert [one.kind for one in findings if "on purpose" in one.problem] == ["unfit"]


@pytest.mark.parametrize("out", ["sll.jsonl", "-"])
def test_the_spatial_language_loss_takes_no_false_text(capfd, out):
    with pytest.raises(pathgen.PathgenError, match="wrong on purpose"):
        pathgen.write_sll(ALTER["swap"](), out, allow_held_out=True)
    assert not Path(out).exists() and not capfd.readouterr().out


def test_a_swap_of_fgr2r_takes_a_record_with_a_text_that_is_not_restated():
    record = TRUE[0].to_record() | {"instructions": ["Go left.", "Go right.", "Bear left."]}
    restated = {"new_instructions": "[[['go', 'left']], [['go', 'right']]]"}
    Path("fg.json").write_text(json.dumps([record | restated]))
    pathgen.export(pathgen.ablate("fg.json", "swap"), "same", "out.json")
    (swapped,) = load("out.json")
    assert swapped["instructions"] == ["Go right.", "Go left.", "Bear right."]
    assert swapped["new_instructions"] == "[[['go', 'right']], [['go', 'left']]]"


def test_negatives_that_an_earlier_release_worded_anew_are_true():
    keys = {"kind": "swapped", "source_id": 1}
    Path("old.json").write_text(json.dumps([one.to_record() | keys for one in TRUE]))
    Path("old.json.meta.json").write_text(json.dumps({"format": 1, "command": "describe"}))
    assert "--aug" in pathgen.export("old.json", "duet", "new.json").then[0]


def test_an_export_marks_swapped_text_that_only_its_meta_told_of():
    Path("old.json").write_text(json.dumps([one.to_record() for one in TRUE]))
    meta = {"format": 1, "command": "ablate", "options": {"mask": "swap"}}
    Path("old.json.meta.json").write_text(json.dumps(meta))
    pathgen.export("old.json", "duet", "new.json")
    assert [record["false_text"] for record in load("new.json")] == ["swap"] * 6


@pytest.mark.parametrize("beside", [[], [TRUE[:3]]])
def test_masked_text_is_a_control_to_train_on(beside):
    masked = pathgen.ablate(TRUE[3:], "left-right")
    assert "--aug" in pathgen.export([*beside, masked], "duet", "R2R_train_enc.json").then[0]
    assert not any("false_text" in record for record in load("R2R_train_enc.json"))
    checked = pathgen.check("R2R_train_enc.json", "duet")
    assert checked.ok and not checked.evaluation_only
    assert any("masked" in finding.problem for finding in checked.findings)


def test_each_mask_is_one_token_for_its_trainer(vocab):
    source = saying("Turn [MASK], then ([MASK][MASK]) go [MASK].")
    for name in "vln-bert", "envdrop", "duet":
        pathgen.export(source, name, f"{name}.json")
    pathgen.export(source, "vln-ce", "ce.json.gz")
    assert load("vln-bert.json")[0]["instructions"][0].split().count("[MASK]") == 4
    assert r2r_words(load("envdrop.json")[0]["instructions"][0]).count("masked") == 4
    words = load("ce.json.gz")["episodes"][0]["instruction"]["instruction_text"]
    assert habitat_words(words).count("masked") == 4
    mask = vocab.read_text().split().index("[MASK]")
    assert load("duet.json")[0]["instr_encodings"][0].count(mask) == 4
    Path("glued.json").write_text(json.dumps([one.to_record() for one in source]))
    for file, splits in ("glued.json", True), ("vln-bert.json", False):
        findings = pathgen.check(file, "vln-bert").findings
        assert any("[MASK]" in finding.problem for finding in findings) == splits


@pytest.mark.parametrize(
    "name",
    [
        "duet",
        "duet-pretrain",
        "hamt-pretrain",
        "recurrent-vln-bert",
        "etpnav",
        "vln-bert",
        "envdrop",
    ],
)
def test_text_that_is_mostly_unknown_is_refused(name):
    with pytest.raises(pathgen.PathgenError, match=r"path_id 1: .*UNK"):
        pathgen.export(saying("上楼后左转 在门口等候"), name, TARGETS[name].file.format("x"))
    assert not list(Path().iterdir())


def test_token_ids_with_no_words_are_called_that(run):
    record = TRUE[0].to_record() | {"instr_encodings": [[101, 102]]}
    del record["instructions"]
    Path("ids.json").write_text(json.dumps([record]))
    for to in "r2r", "duet":
        result = run("export", "ids.json", "--to", to)
        assert result.exit_code == 2 and "token ids" in result.stderr


def test_an_ending_that_the_trainer_cannot_load_is_refused_and_a_stream_has_its_layout(run):
    with pytest.raises(pathgen.PathgenError, match=r"End `out=` in \.jsonl"):
        pathgen.export(TRUE, "duet-pretrain", "x.json")
    pathgen.write(TRUE, "six.json")
    lines = run("export", "six.json", "--to", "duet-pretrain", "--out", "-").stdout.splitlines()
    assert [json.loads(line)["instr_id"] for line in lines][:2] == ["1_0", "1_1"]
