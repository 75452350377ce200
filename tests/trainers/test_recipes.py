"""What an export and an ablation suite tell the user to do next."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import pathgen
from pathgen.ablation import suite
from pathgen.registry import TARGETS
from pathgen.trainers.shared import recipes
from tests.released import surface
from tests.trainers.files import FOLDERS, fit_for
from tests.trainers.recipes import BLOCK, DOCS, last_lines

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DOCUMENTED = dict(BLOCK.findall(DOCS.read_text()))


@pytest.fixture(autouse=True)
def offline(monkeypatch, vocab):
    monkeypatch.setattr("pathgen.datasets.tokens._fetch_bert_vocab", lambda: str(vocab))
    monkeypatch.setattr(suite, "MASKS", ("left-right", "swap"))


def expanded(words):
    """As bash would read them."""
    if not shutil.which("bash"):
        pytest.skip("needs bash")
    script = f"printf '%s\\n' {words}"
    return subprocess.check_output(["bash", "-c", script], text=True).splitlines()


def test_every_released_target_has_its_recipe_in_the_docs():
    assert set(surface.TARGETS) <= DOCUMENTED.keys()


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_docs_hold_an_exports_last_lines(run, name):
    assert DOCUMENTED[name] == last_lines(name), "Run `python -m tests.trainers.recipes`."
    out = TARGETS[name].file.format("pathgen")
    printed = run("sample", "--env", "demo", "--n", 2, "--to", name, "--out", out).stdout
    expected = last_lines(name, {"episodes": 2, "instructions": 6, "records": 6})
    assert " ".join(expected.split()) in " ".join(printed.split())


@pytest.mark.parametrize("name", ["hamt", "scalevln", "envdrop", "recurrent-vln-bert"])
def test_a_script_that_passes_an_aug_has_it_replaced(name):
    assert "replace its own --aug" in last_lines(name)


@pytest.mark.parametrize(
    ("name", "runs_in"),
    [
        ("duet-pretrain", "pretrain_src"),
        ("scalevln-pretrain", "VLN-DUET/pretrain_src"),
        ("hamt-pretrain", "."),
    ],
)
def test_a_pretraining_entry_leads_to_where_the_file_goes(name, runs_in):
    goes, flag, _ = recipes.recipe(TARGETS[name], "x.jsonl", {})
    assert Path(runs_in, flag.split('"')[1]).resolve() == Path(goes.split()[0]).resolve()


@pytest.mark.parametrize("name", TARGETS)
def test_a_suite_ends_with_steps_that_name_its_files_and_a_diagnose_that_runs(run, name):
    run("sample", "--env", "demo", "--n", 8, "--max-edges", 6, "--out", "few.json")
    source = fit_for(name, pathgen.read("few.json")).name
    words = "ablate", source, "--suite", "my suite", "--to", name, "--renumber"
    report = json.loads(run(*words, "--json").stdout)
    recipe = pathgen.suite_recipe(report["files"], name)
    assert (report["steps"], report["diagnose"]) == (recipe.steps, recipe.diagnose)
    if name in FOLDERS:  # No folder is replaced.
        shutil.rmtree("my suite")
    assert run(*words).stdout.endswith(f"{recipe.diagnose or recipe.steps[-1]}\n")
    if recipe.steps[0].startswith("cp "):
        assert [*map(Path, expanded(recipe.steps[0])[1:-1])] == [
            Path(file).absolute() for file in report["files"].values()
        ]
    if recipe.diagnose:
        command = expanded(recipe.diagnose)[1:]
        for results, file in zip(command[1:4], report["files"].values(), strict=True):
            Path(results).parent.mkdir(parents=True, exist_ok=True)
            run("agent", "run", "rules", file, "--out", results)
        conditions = json.loads(run(*command, "--json").stdout)["conditions"]
        assert conditions.keys() == report["files"].keys()
        assert conditions["original"]["sr"] > conditions["swap"]["sr"]


def test_vln_berts_suite_leaves_nothing_in_its_checkout(run):
    files = pathgen.ablation_suite(pathgen.sample("demo", 2, max_edges=6), "suite", to="vln-bert")
    for name in "task/R2R_val_unseen.json", "beamsearch/beams_val_unseen.json", "features":
        Path("repo/data", name).parent.mkdir(parents=True, exist_ok=True)
        Path("repo/data", name).write_text("theirs")
    before = {file: file.read_text() for file in Path("repo/data").rglob("*") if file.is_file()}
    # It stands in for test.py, and keeps a cache as that does.
    Path("repo/test.py").write_text(
        "cache=data/task/R2R_val_unseen_tokenized_60.json; test -f data/features || exit 1\n"
        "test -f $cache || cp data/task/R2R_val_unseen.json $cache\n"
        "mkdir -p ablations/run-$6 && cp $cache ablations/run-$6/results_val_unseen.json"
    )
    (step,) = pathgen.suite_recipe(files, "vln-bert").steps
    expanded("needs bash")
    subprocess.run(["bash", "-c", step.replace("python ", "bash ")], cwd="repo", check=True)
    assert before == {f: f.read_text() for f in Path("repo/data").rglob("*") if f.is_file()}
    for mask, file in files.items():
        assert Path(f"repo/results_demo_{mask}.json").read_text() == Path(file).read_text()


def test_the_diagnose_command_finds_the_graphs(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}_connectivity.json").write_text("[]")
    data, files = pathgen.Data(tmp_path / "data", tmp_path), {"original": "R2R_x_original.json"}
    words = shlex.split(pathgen.suite_recipe(files, data=data).diagnose)
    assert words[-4:] == ["--data", str(tmp_path / "data"), "--scans", str(tmp_path)]
    with pytest.raises(pathgen.PathgenError, match="no original named R2R_SOURCE_original_enc"):
        pathgen.suite_recipe(files, "duet")
