import ast
import json
import math
import re
import statistics
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pytest

import pathgen
from pathgen.datasets.ids import SeenIds
from pathgen.datasets.tokens import r2r_words, word_pieces
from pathgen.registry import TARGETS
from pathgen.trainers.shared.target import SideFile
from tests.reference import corridor, dataset, episode
from tests.trainers.files import load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_token_ids(tmp_path, vocab):
    scan, pieces = corridor((0, 0), (0, 2)), vocab.read_text().split()
    texts = ["Go 2 METERS,\tthen [MASK] zebra.", "left " * 100]
    source = dataset(scan, episode(scan, instructions=texts))
    pathgen.export(source, "duet", tmp_path / "d.json", vocab=vocab)
    ids, long = load(tmp_path / "d.json")[0]["instr_encodings"]
    assert (
        " ".join(pieces[token] for token in ids)
        == "[CLS] go 2 meter ##s , then [MASK] [UNK] . [SEP]"
    )
    assert len(long) == 102
    report = pathgen.export(source, "recurrent-vln-bert", tmp_path / "r.json", vocab=vocab)
    first, second = load(tmp_path / "r.json")
    assert (first["path_id"], first["instructions"]) == ("1_0", texts[:1])
    assert first["instr_enc"] == ids + [0] * (80 - len(ids))
    assert second["instr_enc"] == long[:79] + long[-1:]
    assert report.notes == {"instructions were cut to 80 tokens": 1}


def test_bert_by_name_is_the_released_vocabulary(real_file):
    text = "Turn left and stop."
    by_file = word_pieces(real_file("vocab/bert_base_uncased_vocab.txt"))
    assert by_file(text) == word_pieces(None)(text) == [101, 2735, 2187, 1998, 2644, 1012, 102]


def test_r2r_words():
    words = ["go", "2", ".", "5m", ",", "stop", "!", "?", "now", "..."]
    assert r2r_words("Go 2.5m, stop!? Now... ") == words


def test_clashing_ids_are_refused_or_renumbered(run):
    run("sample", "--env", "demo", "--n", 10, "--out", "a.json")
    run("pairs", "--env", "demo", "--n", 3, "--max-edges", 5, "--out", "b.json")
    refused = run("export", "a.json", "b.json", "--to", "r2r", "--out", "m.json")
    assert refused.exit_code == 2 and not Path("m.json").exists()
    assert re.search("b.json, path_id 1000000.*--renumber", refused.stderr)
    run("export", "a.json", "b.json", "--to", "r2r", "--out", "m.json", "--renumber")
    merged = load("m.json")
    assert [record["path_id"] for record in merged] == list(range(1_000_000, 1_000_016))
    assert [record["twin_id"] - 1_000_000 for record in merged[10:]] == [11, 10, 13, 12, 15, 14]


def test_seen_ids_agree_with_a_set():
    names = [7, "7", "07", "7_0", "7_0", "7_1", "7_9", "7_9", -7, "a_0", 263, "263_3", "7_00", 7]
    seen = SeenIds()
    assert [seen.add(name) for name in names] == [
        str(name) not in map(str, names[:at]) for at, name in enumerate(names)
    ]


def test_fgr2r_aligns_each_sentence(tmp_path):
    scan = corridor((0, 0), (0, 2), (0, 4), (3, 4))
    worded = pathgen.describe(dataset(scan, episode(scan)), instructions=1)
    pathgen.export(worded, "fgr2r", tmp_path / "f.json")
    (record,) = load(tmp_path / "f.json")
    assert record["chunk_view"] == [[[1, 3], [3, 4], [4, 4]]]
    (chunks,) = ast.literal_eval(record["new_instructions"])
    assert chunks[0][-2:] == ["4", "meters"] and chunks[1][:2] == ["turn", "right"]
    assert "chunk_view_estimated" not in record


def test_fgr2r_estimates_the_alignment_of_any_english(tmp_path):
    scan = corridor((0, 0), (0, 2), (0, 4), (0, 6), (0, 8), (3, 8))
    texts = ["Walk straight down the hall to its end. Turn right and stop.", "Hop along."]
    pathgen.export(dataset(scan, episode(scan, instructions=texts)), "fgr2r", tmp_path / "f.json")
    (record,) = load(tmp_path / "f.json")
    ((start, cut), last), whole = record["chunk_view"]
    assert (start, last, whole) == (1, [cut, 6], [[1, 6]]) and cut in (4, 5)  # The turn is at 5.
    assert record["chunk_view_estimated"] == [True, True]
    spanish = episode(scan, instructions=["Gira a la derecha y para junto al sofá."])
    with pytest.raises(pathgen.PathgenError, match="cannot be aligned"):
        pathgen.export(dataset(scan, spanish), "fgr2r", tmp_path / "g.json")


def test_beams_are_walks_with_one_success_in_no_fixed_place(tmp_path):
    source = pathgen.sample("demo", 20, instructions=1, max_edges=7)
    pathgen.export(source, "vln-bert", tmp_path / "R2R_x.json")
    places = set()
    for sampled, beams in zip(source, load(tmp_path / "beams_x.json"), strict=True):
        graph = source.data.scan(sampled.scan).to_networkx()
        far = nx.single_source_dijkstra_path_length(graph, sampled.path[-1])
        walks = [[step[0] for step in walk] for walk in beams["ranked_paths"]]
        assert beams["instr_id"] == f"{sampled.path_id}_0" and len(walks) == 30
        assert all(nx.is_path(graph, walk) and walk[0] == sampled.path[0] for walk in walks)
        assert [walk for walk in walks if far[walk[-1]] <= 3] == [sampled.path]
        assert max(map(len, walks)) <= 8
        places.add(walks.index(sampled.path))
    assert len(places) > 5


def test_hamt_views(real, tmp_path, vocab):
    path = [human for human in pathgen.read("train", real) if human.path_id == 6250]
    pathgen.export(pathgen.Dataset(path, real), "hamt-pretrain", tmp_path / "h.jsonl", vocab=vocab)
    (record,) = load(tmp_path / "h.jsonl")
    assert record["action_viewindex"] == [18, 22, 0, 0, 12, -1]
    assert record["path_viewindex"] == [19, 18, 22, 0, 0, 12]
    spots = dict(real.scan(path[0].scan).to_networkx().nodes(data="position"))
    for step, (a, b) in enumerate(pairwise(record["path"])):
        dx, dy, dz = (q - p for p, q in zip(spots[a], spots[b], strict=True))
        turn, elevation = record["rel_act_angles"][step]
        faced = record["path_viewindex"][step] % 12 * math.pi / 6
        assert math.cos(faced + turn - math.atan2(dx, dy)) == pytest.approx(1)
        assert elevation == pytest.approx(math.atan2(dz, math.hypot(dx, dy)), abs=1e-5)


def test_vln_ce_matches_the_release(real, real_file, tmp_path):
    release = real_file("other/vlnce_val_seen.json.gz")
    pathgen.export(pathgen.read("val_seen", real), "vln-ce", tmp_path / "v.json.gz", vocab=release)

    def by_text(path):
        episodes = load(path)["episodes"]
        return {
            (record["trajectory_id"], record["instruction"]["instruction_text"]): record
            for record in episodes
        }

    ours, gaps = by_text(tmp_path / "v.json.gz"), []
    for key, theirs in by_text(release).items():
        mine = ours[key]
        rotations = zip(mine["start_rotation"], theirs["start_rotation"], strict=True)
        assert abs(sum(a * b for a, b in rotations)) == pytest.approx(1, abs=1e-9)
        assert mine.keys() == theirs.keys() and mine["scene_id"] == theirs["scene_id"]
        tokens = theirs["instruction"]["instruction_tokens"]
        assert mine["instruction"]["instruction_tokens"] == tokens + [0] * (200 - len(tokens))
        gaps.append(math.dist(mine["start_position"], theirs["start_position"]))
    assert len(gaps) > 700 and statistics.median(gaps) < 0.15


@pytest.mark.parametrize(
    ("name", "to"),
    [("REVERIE_val_seen", "r2r"), ("FGR2R_val_seen", "fgr2r"), ("rxr_guide_record", "rxr")],
)
def test_other_datasets_survive_a_round_trip(real, real_file, tmp_path, name, to):
    path = real_file(f"other/{name}.json")
    pathgen.write(pathgen.read(path, real), tmp_path / "between.jsonl")
    pathgen.export(pathgen.read(tmp_path / "between.jsonl", real), to, tmp_path / "out.json")
    original = load(path)
    assert load(tmp_path / "out.json") == (original if isinstance(original, list) else [original])


def test_keys_of_one_instruction_stay_with_it(tmp_path, vocab):
    shared = {"path_id": 4, "scan": "s", "path": ["a"], "heading": 0.0, "split": "x"}
    records = [
        shared | {"instruction": text, "instruction_id": n, "annotator_id": n, "language": language}
        for n, (text, language) in enumerate([("Go.", "en-IN"), ("जाओ", "hi-IN")], start=8)
    ]
    records.append(records[0] | {"heading": 1.0, "instruction_id": 3})
    (tmp_path / "rxr.jsonl").write_text("\n".join(map(json.dumps, records)))
    source = pathgen.read(tmp_path / "rxr.jsonl")
    assert [gathered.instr_ids() for gathered in source] == [["4_8", "4_9"], ["4_3"]]
    pathgen.export(source, "rxr", tmp_path / "out.jsonl")
    assert load(tmp_path / "out.jsonl") == records
    with pytest.raises(pathgen.PathgenError, match="`renumber=True`"):
        pathgen.export(source, "duet", tmp_path / "out.json", vocab=vocab)


def test_start_and_goal_alone_need_fill_paths(run):
    run("sample", "--env", "demo", "--n", 30, "--out", "whole.json")
    ends = [
        record | {"path": [record["path"][0], record["path"][-1]]} for record in load("whole.json")
    ]
    Path("ends.json").write_text(json.dumps(ends))
    for command in ["export", "--to", "r2r"], ["verify"], ["describe"], ["counterfactuals"]:
        refused = run(*command, "ends.json")
        assert refused.exit_code == 2 and "--fill-paths" in refused.stderr
        assert run(*command, "ends.json", "--fill-paths").exit_code == 0
    assert load("R2R_pathgen_ends_r2r.json") == load("whole.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a\nb", r"no line \[PAD\]"), ("[PAD]\n\n[UNK]\n[CLS]\n[SEP]\n[MASK]", "line 2")],
)
def test_a_wrong_vocabulary_is_refused(tmp_path, text, cause):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(pathgen.PathgenError, match=cause):
        pathgen.export(pathgen.read("demo"), "duet", tmp_path / "o.json", vocab=tmp_path / "v.txt")
    assert not (tmp_path / "o.json").exists()


def test_a_side_file_and_a_recipe_with_counts(tmp_path, monkeypatch):
    def lengths(job, source, episodes):
        return ({"viewpoints": len(walked.path)} for walked in episodes)

    side_file = SideFile(lambda out: Path(out).with_name("lengths.json"), lengths)
    flag = "{episodes} {instructions} {records}"
    changed = replace(TARGETS["envdrop"], side_file=side_file, flag=flag)
    monkeypatch.setattr("pathgen.trainers.envdrop.TRAINER", changed)
    elsewhere = pathgen.Episode(
        path_id=1, scan="s", path=["a", "b"], heading=0.0, instructions=["Go.", "Walk."]
    )
    counted = []
    report = pathgen.export(elsewhere, "envdrop", tmp_path / "x.json", progress=counted.append)
    assert load(report.files[1]) == [{"viewpoints": 2}]
    assert report.flag == "1 2 1" and counted == [1] and list(report.notes.values()) == [1]
    with pytest.raises(pathgen.PathgenError, match="two files"):
        pathgen.export(elsewhere, "envdrop", "-")
