import math
from itertools import combinations

import networkx as nx
import pytest

import pathgen
from tests import reference


def check_twins(dataset):
    episodes = list(dataset)
    graphs = {name: dataset.data.scan(name).to_networkx() for name in {it.scan for it in episodes}}
    for left, right in zip(episodes[::2], episodes[1::2], strict=True):
        assert (left.extra["twin_id"], right.extra["twin_id"]) == (right.path_id, left.path_id)
        assert (left.scan, left.path[0], left.heading) == (right.scan, right.path[0], right.heading)
        for a, b in zip(left.instructions, right.instructions, strict=True):
            words = zip(a.replace(",", "").split(), b.replace(",", "").split(), strict=True)
            assert [it for it in words if it[0] != it[1]] == [("left", "right")]
        graph = graphs[left.scan]
        assert nx.dijkstra_path_length(graph, left.path[-1], right.path[-1]) >= 3
        for twin, sign in (left, -1), (right, 1):
            turn = twin.extra["twin_turn"]
            so_far = reference.legs(graph, twin.path[: turn["step"] + 2], twin.heading)
            assert (len(so_far) - 1, turn["side"]) == (turn["leg"], "left" if sign < 0 else "right")
            assert so_far[-1][0] * sign > 30
    return pathgen.verify(dataset)


def test_the_search_finds_what_brute_force_does():
    scan = reference.random_house(3, size=30)
    graph, data = scan.to_networkx(), pathgen.Data(scans=[scan])
    metres = dict(nx.all_pairs_dijkstra_path_length(graph))

    def leads_near_its_goal(path, heading):
        (episode,) = pathgen.describe(
            reference.dataset(scan, reference.episode(scan, path, heading))
        )
        walks = pathgen.follow(episode.instructions[0], scan, path[0], heading).walks
        return all(metres[walk[-1]][path[-1]] < 3 for walk in walks)

    expected, paths = set(), reference.shortest_paths(graph, 2, 4)
    for heading in (math.radians(30 * step) for step in range(12)):
        words = {path: reference.paper_words(graph, path, heading) for path in paths}
        for a, b in combinations(paths, 2):
            if a[0] == b[0] and len(words[a]) == len(words[b]) and metres[a[-1]][b[-1]] >= 3:
                differing = [
                    set(it) for it in zip(words[a], words[b], strict=True) if it[0] != it[1]
                ]
                if differing == [{"left", "right"}] and all(
                    leads_near_its_goal(it, heading) for it in (a, b)
                ):
                    expected.add(frozenset((a, b)))
    found = [tuple(it.path) for it in pathgen.pairs(data=data, min_edges=2, max_edges=4)]
    assert len(found) == 2 * len(expected) > 20
    assert set(map(frozenset, zip(found[::2], found[1::2], strict=True))) == expected


def test_n_counts_pairs_and_workers_change_nothing():
    options = {"env": "demo", "n": 30, "max_edges": 5}
    dataset = pathgen.pairs(**options)
    assert check_twins(dataset).instructions == 180
    assert list(dataset) == list(pathgen.pairs(**options, jobs=2))
    assert list(dataset) != list(pathgen.pairs(**options, seed=1))
    with pytest.raises(pathgen.PathgenError, match=f"only {dataset.meta['pairs_found']:,} pairs"):
        pathgen.pairs("demo", 10**6, max_edges=5)


def test_the_twins_of_val_unseen(real):
    report = check_twins(pathgen.pairs("val_unseen", data=real, instructions=1))
    assert (report.instructions, report.within_3m) == (2 * 949, 1)
    assert pathgen.pairs("val_unseen", data=real, as_published=True).meta["pairs_found"] == 961
    assert check_twins(pathgen.pairs("val_unseen", data=real, style="precise")).unique_goal == 1


def lattice(size):
    """Of 0.25 m, with diagonals."""
    graph = nx.strong_product(nx.path_graph(size), nx.path_graph(size))
    nx.set_node_attributes(graph, {(x, y): (x / 4, y / 4, 0) for x, y in graph}, "position")
    return pathgen.Data(scans=[pathgen.Scan.from_networkx(graph, "lattice")])


def test_a_few_pairs_on_a_fine_graph_take_no_whole_search(monkeypatch):
    monkeypatch.setattr("pathgen.sampling.pairs._search", None)
    data = lattice(30)
    dataset = pathgen.pairs(n=3, data=data)
    report = check_twins(dataset)
    assert (report.instructions, report.true, report.within_3m) == (18, 1, None)
    assert list(dataset) != list(pathgen.pairs(n=3, data=data, seed=1))
    with pytest.raises(pathgen.PathgenError, match="the limit is 100 tries a pair"):
        pathgen.pairs(n=3, data=data, min_edges=1, max_edges=5, style="natural")


def test_drawing_to_the_end_finds_what_the_whole_search_does(monkeypatch, run):
    def pairs_of(dataset):
        return sorted((it.path, it.heading, it.instructions) for it in dataset)

    options = {"data": pathgen.Data(scans=[reference.random_house(3, 30)]), "min_edges": 2}
    whole = pathgen.pairs(**options)
    monkeypatch.setattr("pathgen.sampling.pairs.CROWDED", 0)
    drawn = pathgen.pairs(n=whole.meta["pairs"], **options)
    assert (pairs_of(drawn), drawn.meta["pairs_found"]) == (pairs_of(whole), None)
    with pytest.raises(pathgen.PathgenError, match=f"only {whole.meta['pairs']} pairs"):
        pathgen.pairs(n=whole.meta["pairs"] + 1, **options)
    assert run("pairs", "--env", "demo", "--n", "2", "--out", "two.json").exit_code == 0


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_search_that_ends_early_gives_pairs_of_the_whole_search(monkeypatch, jobs):
    def walks(dataset):
        return {(it.scan, tuple(it.path), it.heading, *it.instructions) for it in dataset}

    whole = pathgen.pairs("demo", "all")
    monkeypatch.setattr("pathgen.sampling.pairs.WHOLE_POOL", 0)
    few = pathgen.pairs("demo", 20, jobs=jobs)
    assert few.meta["pairs_found"] is None and len(list(few)) == 40
    assert walks(few) <= walks(whole)
    check_twins(few)
