import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pathgen
from pathgen.cache import cached
from pathgen.files import together, writing
from pathgen.registry import TEMPLATES

NATURAL = ["--style", "natural", "--rooms", "rooms.csv"]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def project(run):
    """A data folder, a graph, labels, a template and a dataset that was made with them."""
    nodes = {f"n{at}": [2.0 * at, 0, 0] for at in range(8)}
    edges = {at: {"nodes": [f"n{at}", f"n{at + 1}"]} for at in range(7)}
    Path("graphs").mkdir()
    Path("graphs/h.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
    Path("rooms.csv").write_text("scan,viewpoint,room\nh,n0,kitchen\nh,n1,hallway\n")
    shutil.copy(TEMPLATES / "paper.toml", "copy.toml")
    assert run("sample", "--scans", "graphs", "--n", 2, *NATURAL, "--out", "a.json").exit_code == 0
    Path("data/r2r").mkdir(parents=True)
    shutil.copy("a.json", "data/r2r/R2R_val_unseen.json")
    os.symlink("a.json", "link.json")
    os.symlink("copy.toml", "template.json")
    os.symlink("rooms.csv", "rooms.json")
    Path("same.json").touch()
    os.symlink("same.json", "same.png")


@pytest.mark.parametrize(
    "command",
    [
        "ablate val_unseen --data data --mask swap --out data/r2r/R2R_val_unseen.json",
        "sample --n 2 --data data --out data/r2r/R2R_val_unseen.json",
        "sample --n 2 --out graphs/h.json",
        "sample --n 2 --style copy.toml --out template.json",
        "sample --n 2 --exclude a.json --out link.json",
        "sample --n 2 --vocab copy.toml --out template.json",
        "verify a.json --out rooms.json",
        "verify a.json --out a.json.meta.json",
        "describe link.json --out a.json",
        "export a.json --to r2r --out ./a.json",
        "counterfactuals a.json --out same.json --plot same.png",
    ],
)
def test_no_output_replaces_an_input(run, project, command):
    before = contents()
    result = run(*command.split(), "--scans", "graphs")
    assert (result.exit_code, "would be lost" in result.output) == (2, True)
    assert contents() == before


@pytest.mark.parametrize("more", [[], ["--to", "fgr2r"]])
def test_a_default_name_replaces_no_other_data(run, more):
    sample = "sample", "--env", "demo", "--n", 2, *more
    name = json.loads(run(*sample, "--json").stdout)["out"]
    before = contents()
    assert run(*sample).exit_code == 0  # The same data again.
    other = run(*sample, "--seed", 1)
    assert (other.exit_code, "holds other data" in other.output) == (2, True)
    assert contents() == before
    assert run(*sample, "--seed", 1, "--out", name).exit_code == 0
    assert contents() != before


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    (file := tmp_path / "a.json").touch()
    file.chmod(mode)
    with writing(file) as stream:
        assert os.fstat(stream.fileno()).st_mode & 0o777 == mode
    assert file.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("name", ["a.parquet", "a.CSV.gz"])
def test_an_unknown_ending_is_refused(run, name):
    assert ".json, .jsonl" in run("sample", "--env", "demo", "--out", name).stderr
    assert ".html" in run("view", "demo", "--limit", 1, "--out", name).stderr
    with pytest.raises(pathgen.PathgenError, match="End its name"):
        pathgen.write("demo", name)
    assert not contents()


def test_nor_does_a_second_output(run, project):
    shutil.copy("a.json", "b.json.meta.json")
    result = run("describe", "b.json.meta.json", "--scans", "graphs", "--out", "b.json")
    assert (result.exit_code, "b.json.meta.json is an input" in result.output) == (2, True)


def test_python_calls_spare_what_was_loaded_earlier(project):
    data = pathgen.Data("data", scans="graphs", rooms="rooms.csv")
    episodes = list(pathgen.sample("val_unseen", 2, data=data, style="copy.toml"))
    before = contents()
    for out in "rooms.json", "template.json", "graphs/h.json", "data/r2r/R2R_val_unseen.json":
        with pytest.raises(pathgen.PathgenError, match="is an input"):
            pathgen.write(episodes, out)
    with pytest.raises(pathgen.PathgenError, match="is an input"):
        pathgen.write(pathgen.describe(pathgen.read("a.json", data)), "a.json")
    assert contents() == before


def test_episodes_in_memory_may_be_written_back(project):
    assert pathgen.write(list(pathgen.read("a.json"))[:1], "a.json") == 1


def test_files_written_together_appear_all_or_none(tmp_path):
    with pytest.raises(KeyError), together():
        pathgen.write("demo", tmp_path / "a.json")
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_a_killed_run_leaves_the_old_file_and_only_a_hidden_folder(tmp_path):
    (out := tmp_path / "a.json").write_text("old")
    killed = f"import os, pathgen.files as f\nwith f.writing({str(out)!r}): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    (abandoned,) = set(tmp_path.iterdir()) - {out}
    assert abandoned.match(".pathgen-*.part") and out.read_text() == "old"


def test_of_two_writers_the_last_to_finish_wins(tmp_path):
    out = tmp_path / "a[1].json"
    with writing(out) as slower:
        with writing(out) as quicker:
            quicker.write(b"first")
        slower.write(b"last")
    assert (list(tmp_path.iterdir()), out.read_bytes()) == ([out], b"last")


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    pathgen.write("demo", tmp_path / "a.json")
    assert (tmp_path / "a.json").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_failed_write_to_the_cache_leaves_nothing(tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr("os.replace", full)
    assert cached(lambda: [1, 2], list[int], ["key"]) == [1, 2]
    assert not list((tmp_path / "derived").iterdir())
