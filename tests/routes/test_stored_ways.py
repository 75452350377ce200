"""The cache of Matterport's shortest paths gives what a fresh search would."""

import networkx as nx
import numpy as np
import pytest

import pathgen
from pathgen.routes.shortest import Exclusions, PathRules, ShortestPaths
from tests.reference import random_house

HOUSE = "GdvgFV5R1Z5"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    return tmp_path / "derived"


def house(seed, is_matterport=True, name=HOUSE):
    scan = random_house(seed, 40, name)
    scan.is_matterport = is_matterport
    return scan


def pool(scan, held_out=(), **rules):
    found = ShortestPaths.build(
        scan, range(len(scan)), PathRules(2, **rules), Exclusions(held_out=held_out)
    )
    return found.walks(scan, np.arange(len(found)), found.keys(scan, 0)).paths(), found.left_out


@pytest.mark.parametrize("limit", [np.inf, 5])
def test_distances_are_networkx_s_when_stored_and_when_read(cache, limit):
    for seed in 1, 2, 1:  # Another graph of the same name comes between.
        scan = house(seed)
        distance, before = scan.shortest_paths([3, 0], limit)
        known = nx.single_source_dijkstra_path_length(scan.to_networkx(), scan.viewpoints[3], limit)
        expected = [known.get(viewpoint, np.inf) for viewpoint in scan.viewpoints]
        assert distance[0] == pytest.approx(expected, abs=1e-3)
        assert ((before < 0) == (np.isinf(distance) | (distance == 0))).all()
    assert len(list(cache.iterdir())) == 2


def test_no_graph_rule_or_held_out_path_gets_the_pool_of_another(cache):
    held = [pool(house(0, False))[0][0]]
    asked = [{}, {"max_edges": 3}, {"as_published": True}, {"held_out": held}, {"min_distance": 9}]
    cases = [(seed, rules) for seed in (0, 2) for rules in asked if not (seed and rules)]
    fresh = [pool(house(seed, False), **rules) for seed, rules in cases]
    assert not cache.exists() and len({repr(paths) for paths in fresh}) == len(cases)
    for _ in "stored", "read":
        assert [pool(house(seed), **rules) for seed, rules in cases] == fresh


@pytest.mark.parametrize("end", [b"", bytes(3000)], ids=["cut short", "zeroed"])
def test_a_damaged_cache_is_made_again(cache, end):
    first = pool(house(1))
    for file in cache.iterdir():
        file.write_bytes(file.read_bytes()[:-3000] + end)
    assert pool(house(1)) == first


def test_a_caller_cannot_change_what_the_next_one_gets():
    scan = house(1)
    scan.shortest_paths(0)[0][:] = -1
    assert scan.shortest_paths(0)[0].min() == 0


def test_other_houses_are_not_stored(cache):
    list(pathgen.sample(n=5, data=pathgen.Data(scans=[house(1, name="villa")]), min_edges=2))
    assert not cache.exists()
