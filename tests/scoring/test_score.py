import json
import math
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import pathgen
from pathgen.scoring.metrics import ndtw_of
from pathgen.scoring.results import read_runs, runs_of
from pathgen.scoring.runs import table_of
from tests.reference import corridor, dataset, episode

HOUSE = corridor((0, 0), (0, 2), (0, 4), (0, 6), (0, 8))
SOURCE = dataset(HOUSE, episode(HOUSE, ["v0", "v1", "v2"], instructions=["a", "b"]))
KEYS = "length", "ne", "sr", "osr", "spl", "ndtw", "sdtw", "cls"


def result(instr_id, *nodes):
    return {"instr_id": instr_id, "trajectory": [[f"v{node}", 0, 0] for node in nodes]}


def test_metrics_by_hand():
    report = pathgen.score([result(f"1_{k}", 0, 0, 1, 2, 3) for k in (0, 1)], SOURCE)
    ndtw = math.exp(-2 / 9)
    expected = [6, 2, 1, 1, 4 / 6, ndtw, ndtw, 4 / 6]
    assert [getattr(report, key) for key in KEYS] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "expected", "duet"),
    [
        (
            "trained",
            [9.986329, 4.136103, 0.601533, 0.648787, 0.560069, 0.670170, 0.531596, 0.653384],
            0.560462,
        ),
        (
            "random",
            [9.841036, 9.216509, 0.159217, 0.211154, 0.139828, 0.332820, 0.126148, 0.357555],
            0.140233,
        ),
    ],
)
def test_real_results(real, real_file, name, expected, duet):
    file, source = real_file(f"results/{name}_val_unseen.json"), pathgen.read("val_unseen", real)
    report = pathgen.score(file, source)
    assert [getattr(report, key) for key in KEYS] == pytest.approx(expected, abs=1e-6)
    low, high = report.intervals["sr"]
    assert low < report.sr < high < low + 0.07
    for groups in report.by.values():
        assert sum(means.sr * means.instructions for means in groups.values()) == pytest.approx(
            report.sr * 2349
        )
    assert pathgen.score(file, source, convention="duet").spl == pytest.approx(duet, abs=1e-6)


def test_duets_layout_scores_the_same():
    lists = [{"instr_id": f"1_{k}", "trajectory": [["v0"], ["v1", "v2"]]} for k in (0, 1)]
    triples = [result(f"1_{k}", 0, 1, 2) for k in (0, 1)]
    assert pathgen.score(lists, SOURCE) == pathgen.score(triples, SOURCE)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([result("1_0", 0)], "lacks instr_id 1_1.*`partial=True`"),
        ([result("1_0", 0), result("1_0", 0)], r"record 2 \(instr_id 1_0\) repeats"),
        ([result("1_0", 0), result("1_1", 0), result("2_0", 0)], "has no instr_id 2_0"),
        ([result("1_0", 1)], "1_0: it starts at v1"),
        ([result("1_0", 0, 9)], "1_0: .* no viewpoint v9"),
        ([{"instr_id": "1_0"}], "1_0.*trajectory"),
        ([{"instr_id": "1_0", "trajectory": [["v0", True, 0]]}], "1_0.*got `bool`"),
        (SOURCE, "holds episodes, not an agent's results"),
        ([{"1_0": ["v0"]}], "record 1 is no result"),
        ([], "holds no result"),
        ([{"inst_idx": 1, "trajectory": ["v0"]}], "record 1 is no result: it has no `instr_id`"),
        ([result("1_0", 0), {"instr_id": "1_1", "success": 1}], "record 2 .*one run's files"),
        ([7], "record 1 is no result"),
    ],
)
def test_refusals(results, message):
    with pytest.raises(pathgen.PathgenError, match=message):
        pathgen.score(results, SOURCE)


def test_a_jump_is_charged_and_filled(tmp_path):
    flags = {"partial": True, "strict": False}
    with pytest.warns(UserWarning, match="lacks 1 of 2"):
        report = pathgen.score([result("1_0", 0, 3)], SOURCE, **flags)
        pathgen.leaderboard([result("1_0", 0, 3)], SOURCE, tmp_path / "o.json", **flags)
    assert "1 jump, counted as the shortest way" in report.notes[0]
    assert (report.length, report.jumps, report.missing) == (6, 1, 1)
    assert json.loads((tmp_path / "o.json").read_text()) == [result("1_0", 0, 1, 2, 3)]


def test_the_test_split_has_a_leaderboard_file_and_no_score(run, real, real_folder, tmp_path):
    (tmp_path / "r.json").write_text(
        json.dumps(pathgen.baseline("random", pathgen.read("test", real)))
    )
    refused = run("score", "r.json", "test", "--data", real_folder)
    assert (refused.exit_code, "no goals" in refused.stderr) == (2, True)
    assert (
        run("score", "r.json", "test", "--data", real_folder, "--leaderboard", "o.json").stdout
        == ""
    )
    assert len(json.loads((tmp_path / "o.json").read_text())) == 4173


@pytest.fixture
def files(run):
    """One path's episodes, with results that walk it and results that jump to its goal."""
    source = pathgen.sample("demo", 1)
    pathgen.write(source, "e.json")
    results = pathgen.baseline("shortest", source)
    Path("whole.json").write_text(json.dumps(results))
    del results[0]["trajectory"][1:-1]
    Path("jump.json").write_text(json.dumps(results))


@pytest.mark.parametrize(
    "words",
    [
        "score {} e.json",
        "score {} e.json --json --out o.json",
        "score {} e.json --leaderboard o.json",
        "diagnose whole.json swap={} --on e.json",
        "diagnose {} --on e.json --partial",
    ],
)
def test_a_jump_gets_no_score(run, files, words):
    refused = run(*words.format("jump.json").split())
    assert (refused.exit_code, refused.stdout, Path("o.json").exists()) == (1, "", False)
    assert "jump.json has 1 jump" in refused.stderr and "--allow-jumps" in refused.stderr
    assert "1 jump, counted" in run(*words.format("jump.json").split(), "--allow-jumps").stdout
    assert run(*words.format("whole.json").split()).exit_code == 0


@pytest.mark.parametrize(
    "call",
    [
        pathgen.score,
        lambda results, on, **flags: pathgen.diagnose({"original": results}, on, **flags),
        lambda results, on, **flags: pathgen.study(lambda _: results, on, masks=[], **flags),
        lambda results, on, **flags: pathgen.leaderboard(results, on, "o.json", **flags),
    ],
)
def test_a_jump_is_refused_in_python(run, call):
    results = [result(f"1_{k}", 0, 2) for k in (0, 1)]
    with pytest.raises(pathgen.PathgenError, match="2 jumps: 1_0 moves from v0 to v2"):
        call(results, SOURCE)
    assert call(results, SOURCE, strict=False)


def test_a_picture_gives_a_jump_no_verdict():
    with pytest.warns(UserWarning, match="1 jump"):
        runs = runs_of([result("1_0", 0, 2), result("1_1", 0, 1, 2)], SOURCE, SOURCE)
    assert [run.is_scorable for run in runs.values()] == [False, True]


def test_a_failed_run_replaces_nothing(run, files):
    for name in "runs.jsonl", "entry.json":
        Path(name).write_text("old")
    outputs = "--out", "runs.jsonl", "--leaderboard", "entry.json"
    for flags in ("--by", "language"), ("--success", "reverie"):
        assert run("score", "whole.json", "e.json", *outputs, *flags).exit_code == 2
        assert Path("runs.jsonl").read_text() == Path("entry.json").read_text() == "old"


def test_several_files_are_one_run(run, files):
    Path("parts").mkdir()
    for at, record in enumerate(json.loads(Path("whole.json").read_text())):
        Path(f"parts/{at}.json").write_text(json.dumps([record]))
    parts, whole = sorted(Path("parts").iterdir()), run("score", "whole.json", "e.json").stdout
    assert run("score", "parts", "e.json").stdout == run("score", *parts, "e.json").stdout == whole
    assert pathgen.score(parts, "e.json").instructions == 3
    assert run("diagnose", *(f"original={part}" for part in parts), "--on", "e.json").exit_code == 0
    assert "whole.json, record 1" in run("score", "parts", "whole.json", "e.json").stderr
    Path("empty").mkdir()
    assert "has no .json" in run("score", "empty", "e.json").stderr


def test_warping_agrees_with_the_plain_recurrence():
    random = np.random.default_rng(0)
    for shape in (1, 1), (1, 6), (6, 1), (7, 12), (12, 7):
        apart = random.uniform(0, 9, shape)
        cost = {(-1, -1): 0.0}
        for (i, j), metres in np.ndenumerate(apart):
            before = (i - 1, j), (i, j - 1), (i - 1, j - 1)
            cost[i, j] = metres + min(cost.get(cell, math.inf) for cell in before)
        assert ndtw_of(apart) == pytest.approx(math.exp(-cost[i, j] / (3 * shape[0])))


def test_a_long_walk_takes_memory_by_its_length():
    nodes = [0, 1] * 400
    source = dataset(HOUSE, episode(HOUSE, [f"v{node}" for node in nodes], instructions=["a"]))
    matched = read_runs([result("1_0", *nodes)], source)
    tracemalloc.start()
    try:
        table = table_of(matched, source)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert table.columns["ndtw"] == 1 and peak < len(nodes) ** 2  # An eighth of the whole matrix.


@pytest.mark.parametrize("nodes", [[0, 1] * 10_001, [0, 4] * 3000])
def test_a_walk_past_the_limit_is_refused(nodes):
    with pytest.raises(pathgen.PathgenError, match=r"1_0.* over 20,000 steps"):
        pathgen.score([result("1_0", *nodes), result("1_1", 0)], SOURCE, strict=False)


@pytest.mark.parametrize("others", [0, 1])
def test_an_episode_of_one_viewpoint_is_named(others):
    lone = episode(HOUSE, ["v0"], instructions=["a"], path_id=7)
    source = dataset(HOUSE, *[episode(HOUSE, instructions=["a"])] * others, lone)
    results = [result("1_0", 0)] * others + [result("7_0", 0)]
    with pytest.raises(pathgen.PathgenError, match="path_id 7: the path is one viewpoint") as error:
        pathgen.score(results, source)
    assert "R2R" not in str(error.value)


@pytest.mark.parametrize(
    ("file", "kind"), [("e.json", "holds episodes"), ("e.json.meta.json", "is no result")]
)
def test_a_file_of_another_kind_is_named_for_what_it_is(run, tmp_path, file, kind):
    pathgen.write(pathgen.sample("demo", 2), tmp_path / "e.json")
    refused = run("score", file, "e.json")
    assert (refused.exit_code, kind in refused.stderr) == (2, True)


def test_the_leaderboard_keeps_the_angles_that_were_given(tmp_path):
    steps = [["v0", 1.5, -0.5], ["v0", 2.0, 0.5], "v1"]
    results = [{"instr_id": f"1_{k}", "trajectory": steps} for k in (0, 1)]
    pathgen.leaderboard(results, SOURCE, tmp_path / "o.json")
    written = json.loads((tmp_path / "o.json").read_text())
    assert written[1]["trajectory"] == [*steps[:2], ["v1", 0, 0]]


def test_a_result_takes_under_a_kilobyte(tmp_path):
    count = 1000
    episodes = (episode(HOUSE, instructions=["Go. " * 250], path_id=k) for k in range(count))
    pathgen.write(dataset(HOUSE, *episodes), tmp_path / "e.jsonl")
    source = pathgen.read(tmp_path / "e.jsonl", SOURCE.data)
    tracemalloc.start()
    try:
        matched = read_runs((result(f"{k}_0", 0, 1, 2, 3, 4) for k in range(count)), source)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held / len(matched) < 1000


def test_results_from_a_pipe_serve_the_score_and_the_leaderboard(run, files):
    out, into = os.pipe()
    os.write(into, Path("whole.json").read_bytes())
    os.close(into)
    with open(out):
        done = run("score", f"/dev/fd/{out}", "e.json", "--json", "--leaderboard", "o.json")
    assert json.loads(done.stdout)["sr"] == 1 and len(json.loads(Path("o.json").read_text())) == 3
