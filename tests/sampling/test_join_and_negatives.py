import cmath
import math
from collections import Counter
from itertools import product

import networkx as nx
import pytest

import pathgen


@pytest.mark.parametrize(
    ("split", "paths", "instructions"),
    [("val_seen", 115, 1035), ("val_unseen", 5026, 45234), ("train", 25921, 233532)],
)
def test_r4r_counts(real, split, paths, instructions):
    joined = pathgen.join(pathgen.read(split, real))
    sizes = [len(it.instructions) for it in joined]
    summary = joined.meta["summary"]
    assert (len(sizes), sum(sizes)) == (paths, instructions)
    assert (summary["paths"], summary["instructions"]) == (paths, instructions)


def test_join_against_networkx():
    episodes = [it for it in pathgen.read("demo") if it.scan == "demo-0"]
    graph = pathgen.Data().scan("demo-0").to_networkx()
    expected = [
        (a.path[:-1] + way + b.path[1:], a.heading, a.instructions[0] + b.instructions[1])
        for a, b in product(episodes, repeat=2)
        for gap, way in [nx.single_source_dijkstra(graph, a.path[-1], b.path[0])]
        if gap <= 3
    ]
    joined = list(pathgen.join(pathgen.Dataset(episodes), as_published=True))
    assert expected and [(it.path, it.heading, it.instructions[1]) for it in joined] == expected
    for it in joined:
        assert it.distance == pytest.approx(nx.path_weight(graph, it.path, "weight"), abs=0.006)


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
def test_joined_generated_text_is_true_of_the_whole_path(style):
    halves = pathgen.describe(list(pathgen.read("demo"))[:12], style=style, instructions=2)
    joined = pathgen.join(halves)
    report = pathgen.verify(joined, truth_only=True)
    assert (report.true, report.style) == (1, style)
    assert report.instructions == joined.meta["summary"]["instructions"] == 4 * len(joined) > 0


def test_the_papers_text_is_known_without_a_meta():
    assert pathgen.verify(pathgen.join(list(pathgen.read("demo"))[:12]), truth_only=True).true == 1


def test_wrong_text_is_not_joined():
    with pytest.raises(pathgen.PathgenError, match="wrong on purpose"):
        pathgen.join(pathgen.ablate("demo", "swap"))


def test_a_join_of_false_text_is_marked_in_its_records():
    halves = list(pathgen.read("demo"))[:40]
    swapped = list(pathgen.ablate(halves[:20], "swap"))
    false_ids = {half.path_id for half in swapped}
    marks = Counter(
        (
            it.has_false_text,
            bool(false_ids & {it.extra["first_path_id"], it.extra["second_path_id"]}),
        )
        for it in pathgen.join(swapped + halves[20:], as_published=True)
    )
    assert marks.keys() == {(True, True), (False, False)}


def test_a_path_past_the_limit_gets_no_negatives():
    long = next(iter(pathgen.read("demo")))
    with pytest.raises(pathgen.PathgenError, match="limit for negatives is 1,000"):
        list(pathgen.negatives(long.changed(path=long.path[:2] * 501)))


@pytest.fixture(scope="module")
def made():
    source = {it.path_id: it for it in pathgen.read("demo")}
    return [(source[it.extra["source_id"]], it) for it in pathgen.negatives(pathgen.read("demo"))]


def way_at(graph, path, step):
    before, here, after = (
        complex(*graph.nodes[name]["position"][:2]) for name in path[step - 1 : step + 2]
    )
    leftwards = math.degrees(cmath.phase((after - here) / (here - before)))
    return "straight" if abs(leftwards) <= 30 else "left" if leftwards > 0 else "right"


def test_each_kind_is_what_it_says(made):
    data = pathgen.Data()
    counts = Counter(it.extra["kind"] for _, it in made)
    assert (
        min(counts[kind] for kind in ("shuffled", "counterfactual", "swapped", "mismatched")) > 200
    )
    for true, it in made:
        scan, kind = data.scan(it.scan), it.extra["kind"]
        if kind == "shuffled":
            assert it.path != true.path and sorted(it.path) == sorted(true.path)
        elif kind == "counterfactual":
            graph, turn = scan.to_networkx(), it.extra["turn"]
            step = turn["step"]
            assert nx.is_path(graph, it.path) and it.path[: step + 1] == true.path[: step + 1]
            assert nx.dijkstra_path_length(graph, it.path[-1], true.path[-1]) > 3
            assert way_at(graph, it.path, step) == turn["instead"] != turn["taken"]
            assert way_at(graph, true.path, step) == turn["taken"]
        else:
            assert it.path == true.path and not {*it.instructions} & {*true.instructions}


def test_no_negative_is_true(made):
    walkable = [it for _, it in made if it.distance is not None]
    assert pathgen.verify(pathgen.Dataset(walkable)).untrue == 1


def test_non_adjacent_swaps_two_and_the_seed_decides():
    source = pathgen.read("demo")

    def paths(seed):
        made = pathgen.negatives(source, kinds=["shuffled"], shuffle="non-adjacent", seed=seed)
        return [it.path for it in made]

    assert paths(1) == paths(1) != paths(2)
    for true, path in zip(source, paths(1), strict=True):
        a, b = (at for at, name in enumerate(path) if name != true.path[at])
        assert b > a + 1


def test_command_counts_episodes_with_no_negative(run):
    result = run("negatives", "demo", "--kind", "swapped", "--out", "n.json")
    made = len(list(pathgen.read("n.json")))
    assert result.stdout.splitlines()[2].split()[1::2] == [str(made), str(320 - made)]
    assert run("negatives", "demo", "--kind", "odd").exit_code == 2


@pytest.mark.parametrize("kept", [100_000, 200])
def test_donors_do_not_depend_on_the_order(monkeypatch, kept):
    monkeypatch.setitem(pathgen.negatives.__globals__, "DONORS_KEPT", kept)
    episodes = list(pathgen.sample("demo", 2500, instructions=1))

    def donors(source):
        made = pathgen.negatives(source, kinds=["mismatched"])
        return {it.extra["source_id"]: it.extra["instructions_of"] for it in made}

    assert donors(episodes) == donors(episodes[::-1])
    assert 100 < len(set(donors(episodes).values())) <= kept


def test_a_join_of_held_out_paths_says_so_in_its_records():
    halves = [episode.changed(extra={"split": "val_seen"}) for episode in pathgen.read("demo")]
    assert {episode.extra.get("split") for episode in pathgen.join(halves[:60])} == {"val_seen"}
