"""Results from continuous houses, REVERIE and RxR."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import pathgen
from pathgen.scoring.metrics import ndtw_of
from pathgen.world.matching import evenly_spaced

# An L, with a way on to the other side at its corner.
HOUSE = pathgen.Scan(
    "house",
    list("abcde"),
    [(0, 0, 0), (0, 4, 0), (4, 4, 0), (8, 4, 0), (-4, 4, 0)],
    [(0, 1), (1, 2), (2, 3), (1, 4)],
)
DATA = pathgen.Data(scans=[HOUSE])
RECORD = {"path_id": 1, "scan": "house", "path": list("abcd"), "heading": 0.0}


def save(name, content):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    lines = isinstance(content, str)
    Path(name).write_text(content if lines else json.dumps(content))
    return name


def source(count=1, data=DATA, **extra):
    episode = pathgen.Episode(**RECORD, instructions=["Turn right."] * count, extra=extra)
    return pathgen.read(episode, data)


def habitat(*points):
    return [[x, 0.0, -y] for x, y in points]


@pytest.mark.parametrize(("agent", "sr"), [("cma", 0.508997), ("vlnbert", 0.497429)])
def test_real_measures_are_read_as_they_are(real, real_file, agent, sr):
    results = real_file(f"results/vlnce_{agent}_val_seen.json")
    episodes = real_file("other/vlnce_val_seen.json.gz")
    report = pathgen.score(results, pathgen.read(episodes, real))
    each = json.loads(results.read_text()).values()
    assert report.sr == pytest.approx(sr, abs=1e-6) and report.cls is None
    assert report.ne == pytest.approx(sum(record["distance_to_goal"] for record in each) / 778)
    assert sum(means.instructions for means in report.by["turns"].values()) == 778
    assert pathgen.score(results, episodes).intervals == report.intervals  # With no graphs.


def test_measures_of_another_split_are_refused(real_file):
    each = json.loads(real_file("results/vlnce_cma_val_seen.json").read_text())
    others = dict(zip(each, reversed(each.values()), strict=True))
    with pytest.raises(pathgen.PathgenError, match="Give the split"):
        pathgen.score(others, real_file("other/vlnce_val_seen.json.gz"))


def test_streamvln_s_lines_and_its_closing_means(run):
    lines = [{"episode_id": f"1_{n}", "success": n, "spl": n / 2, "os": 1, "ne": 2} for n in (0, 1)]
    text = "\n".join(map(json.dumps, [*lines, {"sucs_all": 0.5, "length": 2}]))
    report = pathgen.score(save("result.json", text), source(2))
    assert (report.sr, report.spl, report.osr, report.ne, report.ndtw) == (0.5, 0.25, 1, 2, None)
    assert "trajectory" in " ".join(report.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"success": 0.4, "spl": 0.3}, "means over a split"),
        ({"1_0": {"success": 0.4}}, "0 or 1"),
        ('{"1_0": {"success": 0}, "1_0": {"success": 1}}', "repeats"),
        ({"1_0": {"success": 1, "scene_id": "elsewhere"}}, "ran in elsewhere"),
        ({"1_0": {"success": 1, "spl": 87.5}}, "from 0 to 1"),
        ({"1_0": {"success": 1, "ne": 10**400}}, "Give metres|out of range"),
        ({"1_0": [[0, 4, 0], [0, 8, 0]]}, "Habitat's frame"),
        ({"1_0": habitat((0, 0), (99, 0))}, "91.1 m from every viewpoint"),
        ({"1_0": habitat((0, 0), (1e9, 0))}, "too long to match"),
        ('{"1_0": [[0, 0, 0], [NaN, 0, 0]]}', "1_0"),
    ],
)
def test_faulty_results_are_refused(run, content, cause):
    with pytest.raises(pathgen.PathgenError, match=cause):
        pathgen.score(save("results.json", content), source())


def test_diagnose_pairs_measures_and_does_not_mix_them_with_walks():
    def measures(*outcomes):
        return {f"1_{n}": {"success": sr} for n, sr in enumerate(outcomes)}

    results = {"original": measures(1, 1, 0, 1), "swap": measures(0, 1, 0, 0)}
    diagnosis = pathgen.diagnose(results, source(4))
    assert diagnosis.conditions["swap"].drop == 0.5 and "trajectories" in diagnosis.notes[-1]
    results["swap"] = [{"instr_id": f"1_{n}", "trajectory": ["a"]} for n in range(4)]
    with pytest.raises(pathgen.PathgenError, match="same kind"):
        pathgen.diagnose(results, source(4))


@pytest.mark.parametrize(
    ("end", "ne", "length", "turns"),
    [((5.5, 4), 2.5, 9.5, 1), ((4.5, 4), 3.5, 8.5, 1), ((-3, 4), 11, 7, 0)],
)
def test_positions_give_estimates(end, ne, length, turns):
    results = {"1_0": [{"position": point} for point in habitat((0, 0), (0, 4), end)]}
    report = pathgen.score(results, source(), strict=False)
    assert report.jumps == 2 and "length" in report.estimated
    assert (report.ne, report.length, report.sr) == pytest.approx((ne, length, int(ne < 3)))
    assert "ne" in report.estimated
    diagnosis = pathgen.diagnose({"original": results}, source(), strict=False)
    assert diagnosis.conditions["original"].turns.share == turns
    assert r"| \~" in pathgen.diagnosis_table(diagnosis, "markdown")


def test_a_measure_that_habitat_could_not_take_is_left_out(run):
    text = '{"1_0": {"success": 0, "ne": Infinity, "nDTW": 0.5, "steps": NaN},\n'
    text += '"1_1": {"success": 1, "ne": 2, "nDTW": 1}}'
    report = pathgen.score(save("results.json", text), source(2))
    assert (report.sr, report.ne, report.ndtw) == (0.5, 2, 0.75)
    assert "ne is the mean of the 1 of 2" in " ".join(report.notes)


@pytest.mark.parametrize("name", ["r.json", "r.jsonl", "array.json"])
def test_a_measure_is_the_mean_of_those_that_have_it(run, name):
    """A failure's SPL is 0, whatever the evaluator wrote."""
    each = enumerate([(1, 0.8), (1, math.nan), (0, math.nan)])
    records = [{"episode_id": f"1_{n}", "success": sr, "spl": spl} for n, (sr, spl) in each]
    save(name, records if name == "array.json" else "\n".join(map(json.dumps, records)))
    report = pathgen.score(name, source(3), out="runs.json")
    assert (report.spl, report.intervals["spl"], report.counts) == (0.4, (0.4, 0.4), {"spl": 2})
    assert [record["spl"] for record in json.loads(Path("runs.json").read_text())] == [0.8, None, 0]
    assert pathgen.score(records, source(3)) == report
    diagnosis = pathgen.diagnose([name], source(3))
    assert diagnosis.conditions["original"].spl == 0.4 and "2 of 3" in diagnosis.notes[-2]


@pytest.mark.parametrize("name", ["r.json", "r.jsonl"])
def test_a_resumed_run_writes_on_after_its_means(run, name):
    means = json.dumps({"sucs_all": 0.5, "length": 2})
    first, second = (json.dumps({"episode_id": f"1_{n}", "success": n}) + "\n" for n in (0, 1))
    assert pathgen.score(save(name, first + means + second + means * 2), source(2)).sr == 0.5


def test_a_file_for_each_episode_is_known_by_its_id_and_not_its_name(run):
    save("log/stats_1_0.json", {"id": "1_1", "success": 0})
    save("log/stats_1_1.json", {"id": "1_0", "success": 1})
    save("log/any.json", {"id": "1_2", "success": 0})
    save("log/notes.txt", "Not a result.")
    assert pathgen.score("log", source(3), out="runs.json").sr == 1 / 3
    assert [record["sr"] for record in json.loads(Path("runs.json").read_text())] == [1, 0, 0]
    save("log/stats_1_3.json", {"success": 1})
    with pytest.raises(pathgen.PathgenError, match=r"stats_1_3\.json, .* has no `id`"):
        pathgen.score("log", source(4))


def stepping(*corners, metres=0.25):
    """Positions in Habitat's frame, along these corners."""
    return evenly_spaced(np.array(habitat(*corners)), metres).tolist()


def test_no_distance_is_under_the_straight_line():
    episodes = source(reference_path=habitat((0, 0), (0, 4), (4, 4), (8.8, 4)))
    report = pathgen.score({"1_0": stepping((0, 0), (0, 4), (5.5, 4))}, episodes)
    assert (report.ne, report.sr, report.osr) == (pytest.approx(3.3), 0, 0)


@pytest.mark.parametrize(("start", "metres"), [(0, 0.75), (1, 0.25)])
def test_a_step_that_vln_ce_s_server_refuses_is_a_jump(start, metres):
    episodes = source(reference_path=habitat((0, 0), (0, 4), (4, 4), (8, 4)))
    assert pathgen.score({"1_0": habitat((0, 0), (0, 0.74))}, episodes).jumps == 0
    with pytest.raises(pathgen.PathgenError, match=r"1 jump: 1_0 takes a step of 0\.75 m"):
        pathgen.score({"1_0": habitat((0, start), (0, start + metres))}, episodes)


@pytest.mark.parametrize("points", [[(0, 0)] * 11, [(0, 0), (0, 3)]])
def test_positions_past_the_limit_are_refused(monkeypatch, points):
    monkeypatch.setattr("pathgen.scoring.habitat.MAX_POSITIONS_BY_EDGES", 80)
    with pytest.raises(pathgen.PathgenError, match="limit is 10 positions"):
        pathgen.score({"1_0": habitat(*points)}, source(), strict=False)


def test_an_evaluator_s_success_goes_before_the_estimate():
    record = {"episode_id": "1_0", "success": 0, "trajectory": habitat((0, 0), (0, 4), (8, 4))}
    report = pathgen.score([record], source(), strict=False)
    assert (report.sr, report.spl, report.sdtw) == (0, 0, 0) and "sr" not in report.estimated
    assert report.ndtw == pytest.approx(1)


def walks(*paths, **keys):
    each = enumerate(paths)
    return [{"instr_id": f"1_{n}", "trajectory": list(path), **keys} for n, path in each]


@pytest.fixture
def with_boxes(run):
    def seen(*views):
        return {"7": {"name": "lamp", "visible_pos": views, "bbox2d": []}}

    save("data/labels/BBoxes.json", {"house_b": seen(3), "house_c": seen(), "house_d": seen(3)})
    return pathgen.Data("data", scans=[HOUSE])


def test_reverie_succeeds_where_the_object_is_in_view(with_boxes):
    episodes = source(2, with_boxes, objId=7)
    results = walks("ab", "abc", predObjId="7")
    del results[1]["predObjId"]
    report = pathgen.score(results, episodes)
    assert (report.sr, report.osr, report.rgs, report.rgspl) == (0.5, 1, 0.5, 0.5)
    assert pathgen.score(results[:1], source(1, with_boxes, objId=7), success="r2r").sr == 0
    assert pathgen.score(walks("abc", "abc"), episodes).rgs is None
    assert pathgen.diagnose({"original": walks("abc", "abc")}, episodes).conditions[
        "original"
    ].sr == pytest.approx(0)


def test_rgspl_charges_for_a_detour(with_boxes):
    report = pathgen.score(walks("abebcd", predObjId=7), source(1, with_boxes, objId=7))
    assert (report.rgs, report.rgspl) == pytest.approx((1, 12 / 20))


def test_reverie_is_refused_without_its_boxes(with_boxes):
    for episodes in source(objId=7), source(data=with_boxes, objId=8):
        with pytest.raises(pathgen.PathgenError, match="`success=r2r`"):
            pathgen.score(walks("abcd"), episodes)


def test_boxes_of_another_release_are_refused(with_boxes):
    """Even where the episodes that were run happen to fit them."""
    each = enumerate(["abcd", "abc"], start=1)
    episodes = [
        pathgen.Episode(
            **RECORD | {"path_id": n, "path": list(path)},
            instructions=["Dust."],
            extra={"objId": 7},
        )
        for n, path in each
    ]
    with pytest.warns(UserWarning), pytest.raises(pathgen.PathgenError, match="path_id 2"):
        pathgen.score(walks("abcd"), pathgen.read(episodes, with_boxes), partial=True)


def test_stopping_one_short_on_real_reverie(real, real_file):
    second = pathgen.read(real_file("other/REVERIE_val_seen.json"), real)
    with pytest.raises(pathgen.PathgenError, match="goal of 3 episodes"):
        pathgen.score(pathgen.baseline("shortest", second), second)
    changed = {"1333_363", "4784_794", "4780_237"}
    episodes = pathgen.read([e for e in second if e.extra["id"] not in changed], real)
    results = [
        {"instr_id": id, "trajectory": e.path[:-1]} for e in episodes for id in e.instr_ids()
    ]
    assert pathgen.score(results, episodes).sr == pytest.approx(0.07, abs=0.005)
    assert pathgen.score(results, episodes, success="r2r").sr > 0.8


def test_the_leaderboard_reads_reverie_s_test_split_and_keeps_every_key(run):
    start = {"id": "1", "scan": "house", "path": ["a"], "heading": 0, "instructions": ["Dust."]}
    test = pathgen.read(save("REVERIE_test.json", [start]), DATA)
    pathgen.leaderboard(walks("ab", pred_objid="7", mine=[1]), test, "out.json")
    (record,) = json.loads(Path("out.json").read_text())
    assert (record["predObjId"], record["mine"], len(record["trajectory"])) == ("7", [1], 2)


def test_rxr_s_example_has_our_ndtw_for_its_warping_cost():
    """Its README gives both, for a path of five viewpoints."""
    rows = np.full((5, 5), 99.0)
    np.fill_diagonal(rows, 1.54617 / 5)
    assert ndtw_of(rows) == pytest.approx(0.902057, abs=1e-6)


def test_rxr_by_language(run):
    languages = "en-US", "hi-IN", "hi-IN"
    records = [
        RECORD | {"instruction_id": 10 + n, "language": code, "instruction": "Turn right."}
        for n, code in enumerate(languages)
    ]
    episodes = pathgen.read(save("rxr.json", records), DATA)
    paths = "abcd", "abe", "abcd"
    results = [{"instruction_id": 10 + n, "path": list(path)} for n, path in enumerate(paths)]
    by = pathgen.score(results, episodes).by["language"]
    assert {name: means.sr for name, means in by.items()} == {"en-US": 1, "hi-IN": 0.5}
    assert pathgen.diagnose({"original": results}, episodes).instructions == 3
    swapped = [results[0] | {"path": ["a"]}, *results[1:]]
    diagnosis = pathgen.diagnose({"original": results, "swap": swapped}, episodes)
    assert (diagnosis.instructions, diagnosis.conditions["swap"].drop) == (1, 1)
    assert "1 of 3" in diagnosis.notes[0]
