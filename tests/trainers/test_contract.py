"""What every target of `export` must do. A new file in pathgen/trainers/ is tested as it is."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import pathgen
from pathgen.ablation import suite
from pathgen.registry import TARGETS, TRAINERS
from tests.trainers.files import FOLDERS, ONLY_TRAIN, fit_for, load, records_file, text_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
each_target = pytest.mark.parametrize("name", TARGETS)
each_trainer = pytest.mark.parametrize("name", TRAINERS)


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path, vocab):
    """An empty folder, a small default vocabulary, and masks that need no tagger."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pathgen.datasets.tokens._fetch_bert_vocab", lambda: str(vocab))
    monkeypatch.setattr(suite, "MASKS", ("left-right", "swap"))


def sampled(name, n=20):
    """In one house, since ETPNav cannot share the demo's few among its simulators."""
    return fit_for(name, pathgen.Dataset(_sampled(name if name in TRAINERS else None)[:n]))


@cache
def _sampled(trainer):
    drawn = list(pathgen.sample("demo", 400, trainer=trainer))
    return [episode for episode in drawn if episode.scan == drawn[0].scan]


def core(episodes):
    return [(one.path_id, one.scan, one.path, one.heading, one.instructions) for one in episodes]


def serious(report):
    return [finding for finding in report.findings if finding.kind != "warning"]


@each_target
def test_it_is_named_after_its_file_and_offered_by_the_flags(run, name):
    def offered(command):
        return "".join(run(command, "--help").stdout.split())

    assert TARGETS[name].name == name
    assert name in offered("export")
    assert name not in TRAINERS or name in offered("check")


@each_target
def test_every_instruction_arrives_under_the_default_name(run, name):
    source = sampled(name)
    pathgen.write(source, "plain.json")
    report = json.loads(run("export", "plain.json", "--to", name, "--json").stdout)
    assert report["files"][0] == TARGETS[name].file.format("pathgen_plain")
    assert all(records_file(file).is_file() for file in report["files"])
    assert (report["episodes"], report["instructions"]) == (20, 60)
    written = text_of(report["files"][0])
    texts = [text for episode in source for text in episode.instructions]
    assert all(written.count(json.dumps(text)) >= texts.count(text) for text in texts)


@each_target
def test_sampling_straight_to_it_equals_exporting_and_reads_back(run, name):
    limits = ["--for", name] if name in TRAINERS else []
    flags = ["sample", "--env", "demo", "--n", 60, *limits]
    if name == "navila":
        assert "needs frames" in run(*flags, "--to", name).stderr
        return
    out = json.loads(run(*flags, "--to", name, "--json").stdout)["out"]
    run(*flags, "--out", "plain.json")
    again = run("export", "plain.json", "--to", name, "--out", f"again_{out}")
    assert load(f"again_{out}") == load(out)
    assert again.stdout.splitlines()[-1].startswith("then")
    if not TARGETS[name].keeps_routes:
        return
    if '"path":' in text_of(out):
        assert core(pathgen.read(out)) == core(pathgen.read("plain.json"))
    elif name in FOLDERS:  # Actions, which name no viewpoint.
        found, made = ([e.instructions for e in pathgen.read(f)] for f in (out, "plain.json"))
        assert found == made
        assert "not of the level actions" in again.stdout
        run("describe", out, "--to", name, "--out", "reworded")
        assert [one["actions"] for one in load("reworded")] == [one["actions"] for one in load(out)]
        out = "reworded"
    else:  # Positions, whose viewpoints are found again.
        found, made = (
            [(e.path, e.instructions) for e in pathgen.read(f)] for f in (out, "plain.json")
        )
        assert found == made
    assert run("verify", out).exit_code == 0


@each_target
def test_the_recipe_names_the_file(name):
    target, source = TARGETS[name], sampled(name, 2)
    files = [target.file.format(stem) for stem in ("pathgen_one", "pathgen_other")]
    one, other = (pathgen.export(source, name, file) for file in files)
    assert one.flag and "{" not in one.goes + one.flag
    if one.goes == other.goes:  # The trainer loads a fixed name, which the file must be given.
        assert "." + target.file.partition(".")[2] in one.goes
    else:
        assert files[0] in one.goes and files[1] in other.goes


@each_trainer
def test_a_sample_stays_within_the_limits_and_its_export_passes_check(run, name):
    trainer, source = TRAINERS[name], sampled(name, 60)
    for episode in source:
        assert len(episode.path) <= trainer.steps
        for text in episode.instructions:
            assert trainer.count_tokens(text, None) <= trainer.tokens
    out = trainer.file.format("demo")
    pathgen.export(source, name, out)
    report = pathgen.check(out, name)
    assert report.ok and report.instructions == 180 and not serious(report)
    assert run("check", out, "--for", name).exit_code == 0


@each_trainer
def test_check_fails_a_file_that_it_cannot_load(run, name):
    pathgen.write(sampled(name), "plain.jsonl.gz")
    Path("empty.json").write_text("[]")
    for file in "plain.jsonl.gz", "empty.json":
        result = run("check", file, "--for", name, "--json")
        assert result.exit_code == 1
        assert json.loads(result.stdout)["findings"][0]["kind"] == "crash"


@each_target
def test_the_ablation_suite_is_written_in_its_format(name):
    files = pathgen.ablation_suite(sampled(name, 5), "suite", to=name)
    assert list(files) == ["original", "left-right", *(["swap"] * (name not in ONLY_TRAIN))]
    assert len({text_of(file) for file in files.values()}) == len(files)
    assert TARGETS[name].mask_token.strip() in text_of(files["left-right"])
    if name in TRAINERS:
        assert all(pathgen.check(file, name).ok for file in files.values())


@pytest.mark.parametrize("form", ["split", "str", "path", "list", "iterator", "episode"])
def test_the_calls_take_any_source(form):
    episodes = list(pathgen.read("demo"))
    pathgen.write(episodes[:3], "three.json")
    make, count = {
        "split": (lambda: "demo", len(episodes)),
        "str": (lambda: "three.json", 3),
        "path": (lambda: Path("three.json"), 3),
        "list": (lambda: episodes[:3], 3),
        "iterator": (lambda: iter(episodes[:3]), 3),
        "episode": (lambda: episodes[0], 1),
    }[form]
    assert pathgen.export(make(), "r2r", "out.json").episodes == count
    assert pathgen.check(make(), "envdrop").records == count
    files = pathgen.ablation_suite(make(), "suite")
    assert [len(load(file)) for file in files.values()] == [count] * 3


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(pathgen.PathgenError, match=r"no `to=nope`\. Choose from .*rxr"):
        pathgen.export("demo", "nope", "out.json")
    for call in pathgen.check, lambda env, trainer: pathgen.sample(env, trainer=trainer):
        with pytest.raises(pathgen.PathgenError, match=r"no `trainer=rxr`\. Choose from .*duet"):
            call("demo", "rxr")


@pytest.mark.parametrize("words", [["--help"], ["sample", "--env", "demo", "--n", "3"]])
def test_a_command_that_needs_no_trainer_imports_none(monkeypatch, words):
    monkeypatch.setenv("PYTHONPATH", str(Path(pathgen.__file__).parents[1]))
    script = f"""
import sys
from pathgen.cli import cli
cli({words}, standalone_mode=False)
assert not [name for name in sys.modules if name.startswith("pathgen.trainers")]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
