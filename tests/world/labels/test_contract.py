"""What every label source does. A new one adds an example of its format to EXAMPLES."""

import gzip
import json
import pickle
import subprocess
import sys
from collections import Counter

import pytest

import pathgen
from pathgen.registry import LABEL_SOURCES
from pathgen.world.labels import LabelSource, Sight, json_documents, sources_of
from tests.reference import corridor

SCAN = corridor((0, 0), (2, 0), (4, 0))
HOUSE = """R 0 0 0 0 k
P v0 0 0 0 0 0 1.5
C 0 7 couch 5 sofa
O 0 0 0 1 1 0.5
"""
CAPTIONS = {"v0": ["", "a sofa", *[""] * 6], "v1": [*[""] * 7, "a couch"]}
# Each says that v0 is in a kitchen, or that it sees a couch at (1, 1).
EXAMPLES = {
    ("captions", "objects"): json.dumps(CAPTIONS),
    ("house", "rooms"): HOUSE,
    ("house", "objects"): HOUSE,
    ("regions", "rooms"): "0 v0 0 k",
    ("table", "rooms"): "scan,viewpoint,room\nhouse,v0,kitchen",
    ("table", "objects"): "scan,viewpoint,object,degrees,meters\nhouse,v0,couch,45,1.4142136",
}
KINDS = "rooms", "objects"
each_source = pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for kind in KINDS for name in sources_of(kind)]
)


def example(folder, name, kind):
    assert (name, kind) in EXAMPLES, "Add an example of this format to EXAMPLES."
    file = folder / f"house{LABEL_SOURCES[name].endings[0]}"
    file.write_text(EXAMPLES[name, kind])
    return file


def test_every_source_gives_something():
    assert {name for kind in KINDS for name in sources_of(kind)} == set(LABEL_SOURCES)


@each_source
@pytest.mark.parametrize("form", ["file", "gzip", "folder"])
def test_its_labels_reach_the_scan_even_in_a_worker(tmp_path, name, kind, form):
    path = example(tmp_path, name, kind)
    if form == "gzip":
        content, path = path.read_bytes(), path.with_name(f"{path.name}.gz")
        path.write_bytes(gzip.compress(content))
    elif form == "folder":
        (tmp_path / "notes.md").write_text("No labels here.")
        path = tmp_path
    scan = pickle.loads(pickle.dumps(pathgen.Data(scans=[SCAN], **{kind: path}))).scan("house")
    if kind == "rooms":
        assert scan.rooms == ["kitchen", "", ""]
    else:
        assert scan.sights[0] == [("couch", 45, pytest.approx(2**0.5))]
        assert scan.sights[2] == []


@each_source
@pytest.mark.parametrize("content", [b"not a label", b"\xff\x00", None])
def test_a_bad_or_missing_file_is_named(tmp_path, name, kind, content):
    for ending in LABEL_SOURCES[name].endings:
        file = tmp_path / f"house{ending}"
        if content is not None:
            file.write_bytes(content)
        with pytest.raises(pathgen.PathgenError, match=file.name):
            pathgen.Data(**{kind: file})


@each_source
def test_the_help_and_the_error_list_its_endings(run, name, kind):
    help = run("sample", "--help").stdout.split(f"  --{kind} ")[1].split("\n  --")[0]
    error = run("sample", "--env", "demo", f"--{kind}", "labels.unknown").stderr
    for ending in LABEL_SOURCES[name].endings:
        assert ending in help
        assert ending in error


@pytest.mark.parametrize("kind", KINDS)
def test_no_two_sources_claim_a_file_by_one_ending(kind):
    claims = Counter(ending for source in sources_of(kind).values() for ending in source.endings)
    assert max(claims.values()) == 1


def test_the_longest_ending_wins(tmp_path, monkeypatch):
    def boxes(file):
        for _, _, content in json_documents(file):
            yield "house", "v2", Sight(content["box"], 0, 1)

    source = LabelSource((".boxes.json",), objects=boxes)
    monkeypatch.setattr("pathgen.world.labels.LABEL_SOURCES", {**LABEL_SOURCES, "boxes": source})
    example(tmp_path, "captions", "objects")
    (tmp_path / "other.boxes.json").write_text('{"box": "piano"}')
    sights = pathgen.Data(scans=[SCAN], objects=tmp_path).scan("house").sights
    assert [seen[0].name for seen in sights] == ["couch", "couch", "piano"]


def imported_by(*words):
    program = "import sys; from pathgen.cli import cli; cli(standalone_mode=False); "
    program += "print(*sys.modules)"
    command = [sys.executable, "-c", program, *words]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


def test_a_run_without_labels_imports_no_source():
    modules = imported_by("sample", "--env", "demo", "--n", "2", "--style", "natural", "--out", "-")
    assert "pathgen.world.labels" in modules
    assert not [module for module in modules if module.startswith("pathgen.world.labels.")]


def test_the_help_imports_no_heavy_library():
    modules = imported_by("sample", "--help")
    assert "pathgen.world.labels.table" in modules
    assert not modules & {"nltk", "matplotlib", "networkx", "torch"}
    assert not imported_by("--help") & {"numpy", "msgspec"}
