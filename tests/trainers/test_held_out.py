"""A made-up R2R: one house shared by train and val_seen, one of val_unseen and one of test."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TARGETS
from pathgen.trainers.shared.screening import HeldOut
from tests.trainers.files import FOLDERS, ONLY_TRAIN, fit_for, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
HOUSES = {"train": "demo-0", "val_seen": "demo-0", "val_unseen": "demo-1", "test": "demo-2"}
NAMES = "R2R_val_unseen.json", "pretrained_train_aug.json", "R2R_val_seen.json"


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


@pytest.mark.parametrize("name", NAMES)
def test_check_passes_a_held_out_file_for_evaluation_alone(run, splits, name):
    result = run("check", save(name, splits["val_unseen"]), "--for", "envdrop")
    assert "held out for val_unseen: demo-1" in " ".join(result.stdout.split())
    assert result.exit_code == 0 and pathgen.check(name, "envdrop").evaluation_only
    mixed = pathgen.check(save(name, splits["val_unseen"] + splits["train"][:1]), "envdrop")
    assert not mixed.ok and not mixed.evaluation_only
    fit = pathgen.check(save(name, splits["train"]), "envdrop")
    assert fit.ok and not fit.evaluation_only and not held_out(fit)


@pytest.mark.parametrize("out", NAMES[:2])
@pytest.mark.parametrize(
    ("sources", "split"),
    [
        (["train"], None),
        (["val_unseen"], None),
        (["val_seen", "val_unseen"], None),
        (["train", "val_seen"], "val_seen"),
        (["train", "mine.json"], "val_unseen"),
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
        found = {known.split_of(episode) for episode in pathgen.read(split, real)}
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
        assert "never train" in run(*flags, "--to", "duet", "--vocab", vocab).stdout
        run(*flags, "--out", "drawn.json")
        assert held_out(pathgen.check("drawn.json", "envdrop")) == {env: 4}
        with pytest.raises(pathgen.PathgenError, match=f"for {env}.*4 episodes"):
            pathgen.export(["train", "drawn.json"], "r2r", "x.json")
        pathgen.write(pathgen.describe("drawn.json"), "worded.json")
        pathgen.write(pathgen.ablate("worded.json", "left-right"), "masked.json")
        listed = [*pathgen.read("train"), *pathgen.read("drawn.json")]
        for sources in ["train", "worded.json"], ["train", "masked.json"], listed:
            with pytest.raises(pathgen.PathgenError, match=f"for {env}.*4 episodes"):
                pathgen.export(sources, "r2r", "x.json")


@pytest.mark.parametrize("split", HOUSES)
def test_rxr_records_have_their_real_split(splits, split):
    drawn = pathgen.sample(split, 2)
    for source in drawn, pathgen.ablate(drawn, "swap"), save(NAMES[2], splits[split]):
        pathgen.export(source, "rxr", "out.jsonl", allow_held_out=True)
        assert {record["split"] for record in load("out.jsonl")} == {split}


@pytest.mark.parametrize("name", NAMES)
def test_the_recipe_follows_the_content_and_not_the_name(splits, vocab, name):
    report = pathgen.export("val_unseen", "duet", name, vocab=vocab)
    assert "never train" in report.then[0] and "--aug" not in str(report)
    _, written, copy = report.then[1].split()
    assert Path(written).samefile(name) and report.then[2].split()[:2] == ["cp", copy]
    split = re.fullmatch(r"R2R_(eval_.*)_enc.json", Path(copy).name)[1]
    assert report.then[3].endswith(f"val_env_names = ['{split}']")
    assert "--aug" in pathgen.export("val_unseen", "envdrop", name, allow_held_out=True).then[0]
    Path(f"{name}.meta.json").unlink()
    assert "--aug" in pathgen.export(save(name, splits["train"]), "envdrop", f"a_{name}").then[0]


@pytest.mark.parametrize("name", sorted(TARGETS.keys() - set(ONLY_TRAIN)))
def test_no_recipe_for_held_out_data_trains(vocab, name):
    words = None if name == "vln-ce" else vocab
    report = pathgen.export("val_unseen", name, TARGETS[name].file.format("x"), vocab=words)
    advice = " ".join([report.goes, report.flag, *report.then[1:]])
    assert "never train" in report.then[0]
    assert not re.search(r"--aug|/R2R_train.json|type train|training_mode|bash train", advice)


@pytest.mark.parametrize("name", ONLY_TRAIN)
def test_a_target_that_only_trains_takes_no_held_out_data(vocab, name):
    out, source = TARGETS[name].file.format("val_unseen"), fit_for(name, "val_unseen")
    with pytest.raises(pathgen.PathgenError, match=r"only for training.*val_unseen.*To evaluate"):
        pathgen.export(source, name, out, vocab=vocab)
    assert not Path(out).exists()
    pathgen.export(source, name, out, vocab=vocab, allow_held_out=True)
    if name == "streamvln":
        Path(out, "annotations.json.meta.json").unlink()
        with pytest.raises(pathgen.PathgenError, match="held out for val_unseen"):
            pathgen.export(out, "chat", "chat.jsonl")
    elif name not in ("chat", "navila"):
        assert pathgen.check(out, name, vocab=vocab).ok
        Path(f"{out}.meta.json").unlink()
        assert pathgen.check(out, name, vocab=vocab).findings[0].kind == "unfit"


@pytest.mark.parametrize(
    "keys",
    [
        {"video": "images/Loft7_r2r_000001"},
        {"frames": ["Loft7/0.jpg", "Loft7/1.jpg"]},
        {"scan": "mp3d/Loft7/Loft7.glb"},
        {"split": "val_unseen"},
    ],
)
def test_a_trajectory_is_held_out_by_any_key_that_tells(splits, keys):
    save("r2r/R2R_val_unseen.json", [splits["val_unseen"][0] | {"scan": "Loft7"}])
    record = {"path_id": 1, "positions": [[0, 0, 0], [0, 3, 0]], "instructions": ["Go."]}
    with pytest.raises(pathgen.PathgenError, match="held out for val_unseen"):
        pathgen.export(save("a.json", [record | keys]), "chat", "a.jsonl")
    elsewhere = record | {"video": "images/Loft77_r2r_000001"}
    assert "SFTTrainer" in pathgen.export(save("b.json", [elsewhere]), "chat", "b.jsonl").then[0]


def test_a_trajectory_of_val_seen_is_known_by_its_text(real):
    published = next(iter(pathgen.read("val_seen", real)))
    record = {"id": 1, "video": f"{published.scan}_1", "actions": [-1, 1, 1, 1, 1]}
    file = save("a.json", [record | {"instructions": published.instructions[:1]}])
    with pytest.raises(pathgen.PathgenError, match="held out for val_seen"):
        pathgen.export(pathgen.read(file, real), "chat", "a.jsonl")


@pytest.mark.parametrize("file", ["REVERIE_val_seen.json", "vlnce_val_seen.json.gz"])
def test_the_val_seen_of_other_datasets_is_for_evaluation(real, real_file, file):
    source = pathgen.read(real_file(f"other/{file}"), real)
    assert "never train" in pathgen.export(source, "r2r", "a.json", renumber=True).then[0]
    trainer = "vln-ce" if "vlnce" in file else "r2r"
    assert pathgen.check(source, trainer).evaluation_only


def test_one_training_path_among_many_of_val_seen_is_a_mix(real):
    held = list(pathgen.read("val_seen", real))[:30]
    for split in "train", "demo":
        one = next(e for e in pathgen.read(split, real) if e.scan in (held[0].scan, "demo-0"))
        with pytest.raises(pathgen.PathgenError, match="held out for val_seen"):
            pathgen.export([*held, one], "r2r", "a.json")


def test_paths_that_are_joined_from_a_copy_of_val_seen_are_held_out(real):
    for split, is_held_out in ("val_seen", True), ("train", False):
        records = [episode.to_record() for episode in pathgen.read(split, real)]
        some = sorted(records, key=lambda record: record["scan"])[:340]
        pathgen.write(pathgen.join(pathgen.read(save("copy.json", some), real)), "joined.json")
        report = pathgen.export(pathgen.read("joined.json", real), "envdrop", "a.json")
        assert ("never train" in report.then[0]) == is_held_out
        assert pathgen.check(pathgen.read("a.json", real), "envdrop").evaluation_only == is_held_out


@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("kept", ["records", "meta"])
def test_a_merge_with_a_sample_for_val_seen_stays_held_out(as_published, kept):
    sampled = pathgen.sample("val_seen", 4, max_edges=5, as_published=as_published)
    pathgen.export(["train", sampled], "r2r", "a.json", allow_held_out=True)
    if kept == "records":
        Path("a.json.meta.json").unlink()
    else:  # As earlier releases wrote it.
        save("a.json", [{k: v for k, v in one.items() if k != "split"} for one in load("a.json")])
    assert held_out(pathgen.check("a.json", "r2r")) == {"val_seen": 4}
    with pytest.raises(pathgen.PathgenError, match=r"for val_seen.*4 episodes"):
        pathgen.export("a.json", "r2r", "x.json")


@pytest.mark.parametrize("name", ["r2r", "duet", "etpnav"])
def test_a_sample_for_val_seen_needs_no_meta(vocab, name):
    file = TARGETS[name].file.format("v")
    pathgen.export(pathgen.sample("val_seen", 4, max_edges=5), name, file, vocab=vocab)
    Path(f"{file}.meta.json").unlink()
    assert pathgen.check(file, name, vocab=vocab).evaluation_only


def test_only_a_sample_for_val_seen_by_todays_rules_is_marked():
    for env, as_published in ("val_seen", False), ("val_seen", True), ("train", False):
        pathgen.write(pathgen.sample(env, 2, as_published=as_published), "a.json")
        marks = {record.get("split") for record in load("a.json")}
        assert marks == {"val_seen" if env == "val_seen" and not as_published else None}


def test_a_list_of_two_files_keeps_the_mark():
    pathgen.write(pathgen.sample("val_seen", 4, as_published=True), "v.json")
    pathgen.write(pathgen.sample("train", 2, first_id=5000), "t.json")
    pathgen.write([*pathgen.read("v.json"), *pathgen.read("t.json")], "m.json")
    assert [one.get("split") for one in load("m.json")] == ["val_seen"] * 4 + [None] * 2


def test_the_spatial_language_loss_takes_no_held_out_paths_unasked(vocab):
    with pytest.raises(pathgen.PathgenError, match="held out for val_unseen"):
        pathgen.write_sll("val_unseen", "sll.jsonl", vocab=vocab)
    assert not Path("sll.jsonl").exists()
    assert pathgen.write_sll("val_unseen", "sll.jsonl", vocab=vocab, allow_held_out=True)["targets"]


def test_ablate_does_as_export_does(run, vocab):
    def ablate(source, *flags):
        return run("ablate", source, *flags, "--vocab", vocab)

    for source, mask in ("train", "swap"), ("val_unseen", "left-right"):
        assert "never train on it" in ablate(source, "--mask", mask, "--to", "duet").stdout
        refused = ablate(source, "--mask", mask, "--to", "duet-pretrain")
        assert refused.exit_code == 2 and "only for training" in refused.stderr
    for flags in ["--sll"], ["--mask", "left-right", "--to", "chat"]:
        assert ablate("val_unseen", *flags).exit_code == 2
        assert ablate("val_unseen", *flags, "--allow-held-out").exit_code == 0


def test_check_never_advises_training_on_masked_text_that_is_held_out():
    report = pathgen.check(pathgen.ablate("val_seen", "left-right"), "envdrop")
    assert any("masked" in finding.problem for finding in report.findings)
    assert report.evaluation_only and "Train on" not in str(report)


@pytest.mark.parametrize("stem", ["train", "val_unseen", "prevalent_aug", "my file"])
@pytest.mark.parametrize(
    "name", sorted(TARGETS.keys() - {"chat", "facts", "rxr", "fgr2r", *FOLDERS})
)
def test_no_recipe_puts_a_file_at_a_name_of_the_trainers(vocab, name, stem):
    target, words = TARGETS[name], None if name == "vln-ce" else vocab
    Path("out").mkdir()
    out = "out/" + target.suite_file.format(stem)
    report = pathgen.export("train", name, out, vocab=words)
    assert "pathgen" in Path(report.goes.split()[0]).name
    if name in ONLY_TRAIN or not target.recipe_trains:
        return
    report = pathgen.export("val_unseen", name, out, vocab=words)
    for step in (step for step in report.then if step.startswith("cp ")):
        _, old, new = shlex.split(step)
        if new.endswith("/"):
            Path(new).mkdir(parents=True)
        assert "eval_" in Path(shutil.copy(old, new)).name
    assert name == "r2r" or list(Path("out").glob("*eval_*"))


def test_a_sample_for_val_seen_stays_held_out_in_a_file_with_training_episodes():
    mixed = [*pathgen.read("train"), *pathgen.sample("val_seen", 4, max_edges=5)]
    pathgen.write(mixed, "mixed.json")
    pathgen.write(pathgen.describe(mixed), "worded.json")
    Path("mixed.json.meta.json").unlink()
    for file in "mixed.json", "worded.json":
        report = pathgen.check(file, "envdrop")
        assert not report.ok and held_out(report) == {"val_seen": 4}
        with pytest.raises(pathgen.PathgenError, match=r"for val_seen.*4 episodes"):
            pathgen.export(file, "r2r", "x.json")
