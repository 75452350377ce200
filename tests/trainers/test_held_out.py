"""A made-up R2R: one house shared by train and val_seen, one of val_unseen and one of test."""

import json
import re
from pathlib import Path

import pytest

import pathgen
from pathgen.trainers.shared.held_out import HeldOut
from tests.trainers.files import load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HOUSES = {"train": "demo-0", "val_seen": "demo-0", "val_unseen": "demo-1", "test": "demo-2"}


@pytest.fixture(autouse=True)
def splits(run, monkeypatch, tmp_path):
    (tmp_path / "r2r").mkdir()
    demo, found = [episode.to_record() for episode in pathgen.read("demo")], {}
    for at, (split, house) in enumerate(HOUSES.items()):
        found[split] = [record for record in demo if record["scan"] == house][3 * at : 3 * at + 3]
        save(f"r2r/R2R_{split}.json", found[split])
    monkeypatch.setenv("PATHGEN_DATA", str(tmp_path))
    return found


def save(name, records):
    Path(name).write_text(json.dumps(records))
    return name


def held_out(report):
    return {
        found[1]: f.count
        for f in report.findings
        if (found := re.search(r"out for (\w+)", f.problem))
    }


def test_check_counts_each_kind(splits):
    mixed = splits["train"] + splits["val_seen"][:1] + splits["val_unseen"][:2] + splits["test"]
    report = pathgen.check(save("mine.json", mixed), "envdrop")
    assert not report.ok and held_out(report) == {"val_seen": 1, "val_unseen": 2, "test": 3}
    pathgen.export("mine.json", "vln-ce", "mine.json.gz", allow_held_out=True)
    assert pathgen.check("mine.json.gz", "vln-ce").ok
    Path("mine.json.gz.meta.json").unlink()
    assert held_out(pathgen.check("mine.json.gz", "vln-ce")) == {"val_unseen": 6, "test": 9}


@pytest.mark.parametrize(
    ("name", "ok"),
    [
        ("R2R_val_unseen_swap.json", True),
        ("unseen.json", True),
        ("val_unseen_aug.json", False),
        ("train_and_val_unseen.json", False),
    ],
)
def test_check_names_held_out_houses_and_fails_a_training_file(run, splits, name, ok):
    result = run("check", save(name, splits["val_unseen"]), "--for", "envdrop")
    assert "held out for val_unseen: demo-1" in " ".join(result.stdout.split())
    assert result.exit_code == (not ok)


@pytest.mark.parametrize(
    ("sources", "out", "split"),
    [
        (["train"], "x.json", None),
        (["val_unseen"], "x.json", None),
        (["val_seen", "val_unseen"], "x.json", None),
        (["train", "val_seen"], "x.json", "val_seen"),
        (["train", "mine.json"], "x.json", "val_unseen"),
        (["train", "mine.json"], "val_unseen.json", "val_unseen"),
        (["val_unseen"], "R2R_train.json", "val_unseen"),
        (["val_unseen"], "aug.json", "val_unseen"),
        (["val_unseen"], "R2R_augment2_enc.json", "val_unseen"),
        (["val_unseen"], "R2R_training.json", "val_unseen"),
        (["val_unseen"], "pretraining.json", "val_unseen"),
    ],
)
def test_export_refuses_held_out_paths_in_training_data(run, splits, sources, out, split):
    save("mine.json", splits["val_unseen"])
    words = "export", *sources, "--to", "r2r", "--out", out
    result = run(*words)
    if split:
        assert result.exit_code == 2 and not Path(out).exists()
        assert f"out for {split}" in result.stderr and "(3 episodes; the first is" in result.stderr
        result = run(*words, "--allow-held-out")
    assert result.exit_code == 0 and not result.stderr
    assert len(load(out)) == 3 * len(sources)


def test_a_stream_gets_no_held_out_record_of_a_training_file(run):
    result = run("export", "train", "val_unseen", "--to", "r2r", "--out", "-")
    assert result.exit_code == 2 and "demo-1" not in result.stdout


def test_r2rs_houses_are_known_without_its_splits(real):
    known = HeldOut(pathgen.Data())
    for split in HOUSES:
        found = {known.split_of(episode.scan) for episode in pathgen.read(split, real)}
        assert found == {split if split in ("val_unseen", "test") else None}


@pytest.mark.parametrize("way", [1, -1])
def test_a_generated_path_that_holds_one_of_val_seen_is_refused(splits, way):
    record = splits["val_seen"][0]
    path = record["path"][::way]
    longer = save("longer.json", [record | {"path": [*path, path[-2]], "path_id": 9000}])
    with pytest.raises(pathgen.PathgenError, match="held out for val_seen"):
        pathgen.export(["train", pathgen.describe(longer)], "r2r", "x.json")
    part = save("part.json", [record | {"path": path[1:], "path_id": 9000}])
    assert pathgen.export(["train", pathgen.describe(part)], "r2r", "x.json").episodes == 4


def test_a_sample_is_held_out_as_its_env_is(run, vocab):
    for env in "val_seen", "val_unseen":
        flags = "sample", "--env", env, "--n", 4
        assert " out for " not in run(*flags, "--to", "recurrent-vln-bert", "--vocab", vocab).stderr
        run(*flags, "--out", "drawn.json")
        assert held_out(pathgen.check("drawn.json", "envdrop")) == {env: 4}
        with pytest.raises(pathgen.PathgenError, match=f"for {env}.*4 episodes"):
            pathgen.export(["train", "drawn.json"], "r2r", "x.json")


@pytest.mark.parametrize("split", HOUSES)
def test_rxr_records_have_their_real_split(splits, split):
    drawn = pathgen.sample(split, 2)
    for source in drawn, pathgen.ablate(drawn, "swap"), save("mine.json", splits[split]):
        pathgen.export(source, "rxr", "out.jsonl", allow_held_out=True)
        assert {record["split"] for record in load("out.jsonl")} == {split}


def test_an_export_for_evaluation_gives_no_recipe_for_training():
    assert "never train" in pathgen.export("val_unseen", "envdrop", "a.json").then[0]
    assert "--aug" in " ".join(pathgen.export("train", "envdrop", "a.json").then)


def test_check_repeats_what_only_the_export_knew():
    sampled = pathgen.sample("val_seen", 4, max_edges=5)
    pathgen.export(["train", sampled], "r2r", "a.json", allow_held_out=True)
    assert held_out(pathgen.check("a.json", "r2r")) == {"val_seen": 4}
