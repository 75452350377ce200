import json
from pathlib import Path

import pytest

import pathgen

# A T: up from a to b, then right along c, d and e, or left to f. g is behind the start.
HOUSE = pathgen.Scan(
    "house",
    list("abcdefg"),
    [(0, 0, 0), (0, 4, 0), (4, 4, 0), (6, 4, 0), (10, 4, 0), (-4, 4, 0), (0, -4, 0)],
    [(0, 1), (1, 2), (2, 3), (3, 4), (1, 5), (0, 6)],
)
WALKS = {
    "abcd": (None, None, 1),
    "aabbcd": (None, None, 1),  # Turns in place.
    "ad": (None, None, 1),  # A jump is the shortest way.
    "ag": ("first_move", 0, 0),
    "agabcd": ("first_move", 0, 1),
    "abf": ("wrong_way", 1, 0),
    "abcb": ("wrong_way", 2, 0),
    "a": ("stopped_early", 0, 0),
    "abc": ("stopped_early", 2, 1),
    "abcde": ("overshot", 3, 0),
}


def source(texts):
    episode = pathgen.Episode(
        path_id=1, scan="house", path=list("abcd"), heading=0.0, instructions=texts
    )
    return pathgen.read(episode, pathgen.Data(scans=[HOUSE]))


def results(walks):
    return [{"instr_id": f"1_{n}", "trajectory": list(walk)} for n, walk in enumerate(walks)]


def test_a_record_for_each_run(tmp_path):
    report = pathgen.score(
        results(WALKS), source(["Go."] * 10), out=tmp_path / "runs.json", strict=False
    )
    records = json.loads((tmp_path / "runs.json").read_text())
    found = [(run["departure"], run["departure_step"], run["sr"]) for run in records]
    assert found == list(WALKS.values())
    for key in "length", "ne", "sr", "osr", "spl", "ndtw", "sdtw", "cls":
        assert sum(run[key] for run in records) / 10 == pytest.approx(getattr(report, key))


def test_measures_alone_claim_no_departure(tmp_path):
    pathgen.score({"1_0": {"success": 1}}, source(["Go."]), out=tmp_path / "runs.json")
    assert json.loads((tmp_path / "runs.json").read_text()) == [{"instr_id": "1_0", "sr": 1}]


def test_departures_and_recoveries_by_hand():
    found = pathgen.diagnose({"original": results(WALKS)}, source(["Go."] * 10), strict=False)
    departures = found.conditions["original"].failures.departures
    assert {kind: (left.runs.count, left.succeed.count) for kind, left in departures.items()} == {
        **{"first_move": (2, 1), "wrong_way": (2, 0), "stopped_early": (2, 1)},
        **{"overshot": (1, 0), "none": (3, 3)},
    }
    assert "| wrong first move | 2 | 20.0 |" in pathgen.diagnosis_table(found, "markdown")


def test_turns_by_kind_by_hand():
    texts = ["Walk ahead, turn right and stop at the end."] * 2 + ["Walk to the kitchen."] * 3
    found = pathgen.diagnose({"original": results(["abcd"] * 3 + ["abf", "ag"])}, source(texts))
    turns = found.conditions["original"].failures.turns
    assert {by: {k: (r.count, r.of) for k, r in rates.items()} for by, rates in turns.items()} == {
        "side": {"right": (3, 4)},
        "angle": {"60-90": (3, 4)},
        "stairs": {"level": (3, 4)},
        "text": {"named": (2, 2), "unnamed": (1, 2)},
    }


@pytest.mark.parametrize("listens", [True, False])
def test_the_hint_tells_who_listens(listens):
    """Half of the texts lose their sides. One agent needs those, and one errs by the path."""
    told = list(pathgen.sample("demo", 300, instructions=2))
    hidden = list(pathgen.ablate(told, "left-right"))
    texts = [
        one.changed(instructions=[one.instructions[0], other.instructions[1]])
        for one, other in zip(told, hidden, strict=True)
    ]
    runs = [
        {"instr_id": instr_id, "trajectory": episode.path[: None if goes else 3]}
        for episode in texts
        for index, instr_id in enumerate(episode.instr_ids())
        for goes in [index == 0 if listens else episode.path_id % 2]
    ]
    low, high = (
        pathgen.diagnose({"original": runs}, texts).conditions["original"].failures.hint.interval
    )
    assert low > 0.2 if listens else -0.05 < low <= 0 <= high < 0.05


def test_two_agents_run_for_run():
    one, other = ["abcd", "abcd", "abcd", "ag", "a"], ["abcd", "abf", "abf", "abc", "ag"]
    found = pathgen.diagnose({"original": results(one), "b": results(other)}, source(["Go."] * 5))
    versus = found.conditions["b"].versus
    assert (versus.both, versus.only_original, versus.only_this, versus.neither) == (1, 2, 1, 1)
    assert (versus.lost, versus.gained) == ({"wrong_way": 2}, {"first_move": 1})


def test_a_real_agent(run, real_folder, real_file):
    file = real_file("results/trained_val_unseen.json")
    run("score", file, "val_unseen", "--data", real_folder, "--out", "runs.jsonl")
    records = list(map(json.loads, Path("runs.jsonl").read_text().splitlines()))
    first_moves = sum(record["departure"] == "first_move" for record in records)
    assert round(first_moves / len(records), 2) == 0.30
    shown = run("diagnose", file, "--on", "val_unseen", "--data", real_folder).stdout
    assert "turns correct" in shown and "76.6" in shown and "only a hint" in shown
    assert "makes one walk" in shown  # Its three runs of each path are one.
