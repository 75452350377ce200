"""ETPNav's two targets, where they differ from VLN-CE's and DUET's."""

import gzip
import json
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TARGETS
from pathgen.trainers.shared.recipes import recipe
from tests.reference import corridor, dataset, episode
from tests.trainers.files import load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path, vocab):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pathgen.datasets.tokens._fetch_bert_vocab", lambda: str(vocab))


def saying(*texts):
    scan = corridor((0, 0), (0, 1))
    return dataset(scan, episode(scan, instructions=list(texts)))


def kinds(file, trainer="etpnav"):
    found = pathgen.check(file, trainer).findings
    return {finding.kind: finding.count for finding in found if finding.kind != "warning"}


def test_the_episodes_are_vln_ces_but_for_the_ids_which_are_duets(vocab):
    source = pathgen.sample("demo", 10)
    pathgen.export(source, "etpnav", "etp.json.gz", vocab=vocab)
    pathgen.export(source, "vln-ce", "ce.json.gz")
    pathgen.export(source, "duet-pretrain", "duet.jsonl")
    expected = load("ce.json.gz")["episodes"]
    for one, line in zip(expected, load("duet.jsonl"), strict=True):
        one["instruction"]["instruction_tokens"] = line["instr_encoding"]
    assert load("etp.json.gz")["episodes"] == expected
    assert load("etp_gt.json.gz") == load("ce_gt.json.gz")


def test_vln_ces_limits_on_words_do_not_apply():
    report = pathgen.export(saying("go " * 3000), "etpnav", "a.json.gz")
    assert not [note for note in report.notes if note.startswith("instructions")]


@pytest.mark.parametrize(("trainer", "limit"), [("etpnav", 80), ("etpnav-pretrain", 100)])
def test_check_counts_text_past_the_limit(trainer, limit):
    file = TARGETS[trainer].file.format("a")
    pathgen.export(saying("go " * (limit - 2), "go " * (limit - 1)), trainer, file)
    assert kinds(file, trainer) == {"truncate": 1}


@pytest.mark.parametrize(("houses", "stops"), [(1, False), (2, True), (7, True), (8, False)])
def test_two_to_seven_houses_stop_it(houses, stops):
    pathgen.export(saying(*["Go."] * 8), "etpnav", "a.json.gz")
    stored = load("a.json.gz")
    for at, one in enumerate(stored["episodes"]):
        one["scene_id"] = f"{at % houses}.glb"
    Path("b.json.gz").write_bytes(gzip.compress(json.dumps(stored).encode()))
    assert kinds("b.json.gz") == ({"crash": 1} if stops else {})


def test_check_tells_vln_ces_word_ids_from_berts():
    pathgen.export(pathgen.sample("demo", 5, trainer="etpnav"), "vln-ce", "ce.json.gz")
    assert kinds("ce.json.gz")["unknown_words"] > 0


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda file: None, {}),
        (lambda file: file["episodes"][0]["instruction"]["instruction_tokens"].append(30_521), {}),
        (
            lambda file: file["episodes"][0]["instruction"]["instruction_tokens"].append(30_522),
            {"crash": 1},
        ),
        (lambda file: file.pop("instruction_vocab"), {"crash": 1}),
        (lambda file: file["episodes"].clear(), {"crash": 1}),
        (lambda file: file["episodes"].append(file["episodes"][0]), {"drop": 1}),
    ],
)
def test_check_of_a_changed_file_with_no_ground_truth(spoil, expected):
    pathgen.export(saying("Go.", "Turn left."), "etpnav", "a.json.gz")
    spoil(stored := load("a.json.gz"))
    Path("b.json.gz").write_bytes(gzip.compress(json.dumps(stored).encode()))
    assert kinds("b.json.gz") == expected


@pytest.mark.parametrize(
    ("out", "words", "message"),
    [("a.jsonl", None, "End `out=` in .json.gz"), ("a.json.gz", "train.json.gz", "not VLN-CE's")],
)
def test_it_refuses_before_writing(out, words, message):
    with pytest.raises(pathgen.PathgenError, match=message):
        pathgen.export("demo", "etpnav", out, vocab=words)
    assert not list(Path().iterdir())


def test_the_pretraining_entry_starts_at_the_checkouts_root():
    goes, flag, _ = recipe(TARGETS["etpnav-pretrain"], "x.jsonl", {})
    assert flag.split('"')[1] == goes.split()[0]
