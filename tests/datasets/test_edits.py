"""Edits and drops, made in any order, come out in the shape of the episodes' file."""

import json
import pickle
import tracemalloc

import pytest

import pathgen
from pathgen.datasets.edits import Edit, edited, keeping

ROUTE = {"scan": "demo-0", "path": ["v000", "v001"], "heading": 0}
TEXTS = ["Turn left.", "Turn right.", "Stop."]
KEYED = {
    f"{path_id}_{index}": ROUTE | {"instruction": text}
    for path_id in (1, 2)
    for index, text in enumerate(TEXTS)
}


@pytest.fixture
def keyed(tmp_path):
    (tmp_path / "keyed.json").write_text(json.dumps(KEYED))
    return pathgen.read(tmp_path / "keyed.json")


def written(dataset, folder):
    pathgen.export(dataset, "same", folder / "out.json")
    return json.loads((folder / "out.json").read_text())


def test_edits_come_in_any_order_and_insertions_keep_theirs():
    edits = [
        Edit(10, 10, "", " Go on.", "turn"),
        Edit(5, 9, "left", "right", "side"),
        Edit(10, 10, "", " Stop.", "turn"),
    ]
    assert edited("Turn left.", edits) == "Turn right. Go on. Stop."


@pytest.mark.parametrize("extra", [{}, {"per_instruction": [{"by": name} for name in "abc"]}])
def test_the_texts_that_stay_keep_their_ids_and_keys(extra):
    episode = pathgen.Episode(path_id=7, **ROUTE, instructions=TEXTS, extra=extra)
    kept = keeping(episode, [0, 1, 1])
    assert (kept.instructions, kept.instr_ids()) == (TEXTS[1:], ["7_1", "7_2"])
    assert kept.keys_by_text() == ([{"by": "b"}, {"by": "c"}] if extra else [{}, {}])
    assert episode.instr_ids() == ["7_0", "7_1", "7_2"]


def test_a_mask_and_a_probe_give_the_same_file_in_either_order(keyed, tmp_path):
    expected = {key: ROUTE | {"instruction": "Turn [MASK] ."} for key in ("1_0", "2_0")}
    assert written(pathgen.probe(pathgen.ablate(keyed, "left-right"), 2), tmp_path) == expected
    assert written(pathgen.ablate(pathgen.probe(keyed, 2), "left-right"), tmp_path) == expected


def test_a_pickle_of_a_file_s_dataset_keeps_the_shape(keyed, tmp_path):
    assert written(pickle.loads(pickle.dumps(keyed)), tmp_path) == KEYED


def test_a_file_is_edited_in_flat_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("pathgen.datasets.dataset.CHUNK", 50)
    file, out = tmp_path / "large.jsonl", tmp_path / "out.jsonl"
    record = ROUTE | {"instructions": ["Turn left."], "note": "x" * 5000}
    file.write_text("\n".join(json.dumps(record | {"path_id": at}) for at in range(4000)))
    export, ablated = pathgen.export, pathgen.ablate(file, "swap")  # Imports are not counted.
    tracemalloc.start()
    report = export(ablated, "same", out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert report.records == 4000 and peak < file.stat().st_size / 5
