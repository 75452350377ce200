import json
import math
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathgen
from tests import reference

OPPOSITE = {"left": "right", "right": "left", "up": "down", "down": "up"}


def mutations(text):
    for word in re.finditer(r"\b(left|right|up|down)\b|\d+(?=(\.\d)? meter)", text):
        other = OPPOSITE.get(word[0]) or str(int(word[0]) + 1)
        yield text[: word.start()] + other + text[word.end() :]
    sentences = re.split(r"(?<=\.) ", text)
    for at in range(len(sentences)):
        yield " ".join(sentences[:at] + sentences[at + 1 :])
    yield f"{sentences[0]} {text}"


@pytest.mark.parametrize("style", ["paper", "precise"])
def test_every_mutation_is_caught(style):
    dataset = pathgen.sample("demo", 300, style=style, instructions=1)
    assert pathgen.verify(dataset).true == 1
    mutated = [it.reworded(list(mutations(it.instructions[0]))) for it in dataset]
    report = pathgen.verify(pathgen.Dataset(mutated), style=style)
    assert report.instructions > 3000
    assert report.true == 0
    assert report.untrue > 0.99  # The rest have a number that the style never says.


@given(seed=st.integers(0, 10**6))
def test_another_paths_text_is_true_only_when_the_geometry_agrees(seed):
    scan = reference.random_house(seed)
    graph, data = scan.to_networkx(), pathgen.Data(scans=[scan])
    episodes = list(pathgen.sample(None, 20, data=data, min_edges=1, max_edges=2, instructions=1))
    texts = [it.instructions[0] for it in episodes]
    for episode in episodes[:3]:
        words = reference.paper_words(graph, episode.path, episode.heading)
        report = pathgen.verify(reference.dataset(scan, episode.reworded(texts)))
        assert report.counts["true"] == sum(reference.gist(text) == words for text in texts)


def test_a_path_that_loops_can_be_true():
    scan = reference.corridor((0, 0), (0, 2), (3, 2))
    text = "Go forward for 2 meters. Turn around and go forward for 2 meters. Stop."
    episode = reference.episode(scan, ["v0", "v1", "v0"], 2 * math.pi, [text])
    assert pathgen.verify(reference.dataset(scan, episode)).true == 1


def test_a_failure_shows_the_leg_and_what_the_graph_has(run):
    scan = reference.corridor((0, 0), (0, 2), (3, 2))
    Path("house_connectivity.json").write_text(json.dumps(reference.connectivity(scan)))
    texts = [
        f"Go forward for 2 meters. Turn {it} and go forward for 3 meters. Stop."
        for it in ("right", "left")
    ]
    episode = reference.episode(scan, instructions=[*texts, "Find the [bold]sofa."])
    Path("in.json").write_text(json.dumps([episode.to_record()]))
    result = run("verify", "in.json", "--scans", ".", "--out", "verdicts.json")
    assert result.exit_code == 1
    assert texts[1] in result.stdout
    assert "[bold]sofa" in result.stdout
    assert "at viewpoint v1 the route has a turn of 90.0° right, then 3.00 m level" in result.stdout
    assert "outside the style's grammar" in result.stderr
    verdicts = json.loads(Path("verdicts.json").read_text())
    assert [(it["instr_id"], it["verdict"], it["leg"], it["unique_goal"]) for it in verdicts] == [
        ("1_0", "true", None, True),
        ("1_1", "untrue", 1, False),
        ("1_2", "unreadable", None, False),
    ]


def test_nothing_to_verify_is_no_pass(run):
    Path("empty.json").write_text("[]")
    assert run("verify", "empty.json").exit_code == 2


def test_workers_change_no_verdict(run):
    run("sample", "--env", "demo", "--n", 2500, "--instructions", 1, "--out", "in.json")
    one, two = (run("verify", "in.json", "--jobs", jobs, "--out", "-") for jobs in (1, 2))
    assert (one.exit_code, one.stdout) == (0, two.stdout)


def test_the_first_failures_are_shown_whatever_chunks_they_are_in(tmp_path, monkeypatch):
    episodes = list(pathgen.ablate(pathgen.sample("demo", 12, instructions=1), "swap"))
    for at in 3, 9:
        episodes[at] = episodes[at].changed(instructions=["Dance."])
    monkeypatch.setattr("pathgen.datasets.dataset.CHUNK", 2)
    report = pathgen.verify(episodes, out=tmp_path / "verdicts.json")
    verdicts = json.loads((tmp_path / "verdicts.json").read_text())
    untrue = [verdict["instr_id"] for verdict in verdicts if verdict["verdict"] == "untrue"]
    assert report.counts["untrue"] == len(untrue) > 5 and report.counts["unreadable"] == 2
    assert [verdict.instr_id for verdict in report.failures] == sorted([*untrue[:5], "1000003_0"])


def test_how_much_the_published_rules_leave_open(real):
    report = pathgen.verify(pathgen.sample("train", 6000, data=real, instructions=1))
    assert (report.true, report.undecided) == (1, 0)
    assert report.unique_goal == pytest.approx(0.61, abs=0.015)
    assert report.within_3m == pytest.approx(0.86, abs=0.015)
    assert pathgen.verify(pathgen.read("val_unseen", real)).unreadable == 1


def test_verdicts_do_not_replace_their_source(run):
    run("sample", "--env", "demo", "--n", 5, "--out", "in.json")
    before = Path("in.json").read_bytes()
    result = run("verify", "in.json", "--out", "./in.json")
    assert (result.exit_code, Path("in.json").read_bytes()) == (2, before)
