import json
import math
from collections import Counter
from importlib import import_module

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import pathgen
from pathgen.errors import PathgenWarning
from tests import reference
from tests.reference import dataset, episode, random_house

HOUSES = [random_house(seed, size, f"h{size}") for seed, size in [(1, 12), (2, 25), (3, 40)]]


def sample(n="all", scans=HOUSES, **options):
    return list(pathgen.sample(n=n, data=pathgen.Data(scans=scans), **{"min_edges": 2} | options))


def paths(episodes):
    return [tuple(it.path) for it in episodes]


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(0, 4), st.floats(0, 3))
def test_the_pool_is_networkx_s(seed, fewest, more, metres):
    scan = random_house(seed, 35)
    graph = scan.to_networkx()
    found = sample(scans=[scan], min_edges=fewest, max_edges=fewest + more, min_distance=metres)
    assert sorted(paths(found)) == sorted(
        path
        for path in reference.shortest_paths(graph, fewest, fewest + more)
        if nx.path_weight(graph, path, "weight") >= metres and not reference.bends(graph, path)
    )
    for it in found[:20]:
        assert it.distance == pytest.approx(nx.path_weight(graph, it.path, "weight"), abs=0.0051)


def test_max_drift_keeps_exactly_the_straight_ones():
    graph = HOUSES[2].to_networkx()
    every = sample(scans=HOUSES[2:])
    straight = [
        it
        for it in every
        if all(leg[3] <= 20 for leg in reference.legs(graph, it.path, it.heading))
    ]
    assert 0 < len(straight) < len(every)
    assert paths(sample(scans=HOUSES[2:], max_drift=20)) == paths(straight)


def test_pairs_and_headings_are_uniform():
    pool = len(sample())
    drawn = [it for seed in range(60) for it in sample(300, seed=seed, instructions=1)]
    counts = Counter((it.scan, *it.path) for it in drawn)
    assert len(counts) == pool
    assert chisquare(list(counts.values())).pvalue > 0.01
    headings = Counter(round(math.degrees(it.heading), 3) for it in drawn)
    assert sorted(headings) == list(range(0, 360, 30))
    assert chisquare(list(headings.values())).pvalue > 0.01


def test_a_record_does_not_depend_on_n():
    every = {(it.scan, *it.path): (it.heading, it.instructions) for it in sample()}
    assert all(every[(it.scan, *it.path)] == (it.heading, it.instructions) for it in sample(50))


def test_neighbouring_seeds_share_no_more_than_chance():
    first, second = (set(paths(pathgen.sample("demo", 500, seed=seed))) for seed in (0, 1))
    assert len(first & second) < 25


def test_ids_are_unique_from_the_first():
    assert [it.path_id for it in sample(200, first_id=7)] == list(range(7, 207))


def test_balance_by_scan_fills_up_from_larger_scans():
    small = len(sample(scans=HOUSES[:1]))
    counts = Counter(it.scan for it in sample(small + 400, balance="scan"))
    assert counts == {"h12": small, "h25": 200, "h40": 200}


def test_balance_by_length():
    counts = Counter(len(it.path) - 1 for it in pathgen.sample("demo", 603, balance="length"))
    assert sorted(counts) == [5, 6, 7, 8, 9, 10]
    assert sorted(counts.values()) == [100, 100, 100, 101, 101, 101]


def test_exclude_and_its_reverse():
    scan = HOUSES[1]
    every = paths(sample(scans=[scan]))
    taken = dataset(scan, episode(scan, every[0]))
    assert set(every) - set(paths(sample(scans=[scan], exclude=taken))) == {every[0]}
    both = sample(scans=[scan], exclude=[taken], exclude_reversed=True)
    assert set(every) - set(paths(both)) == {every[0], every[0][::-1]}


def test_an_exclude_of_other_scans_warns():
    with pytest.warns(PathgenWarning, match="excludes nothing"):
        sample(5, exclude="demo")


def test_the_demo_s_episodes_never_come_out():
    in_demo = {(it.scan, *it.path) for it in pathgen.read("demo")}
    found = pathgen.sample("demo", "all", min_edges=4, max_edges=6, instructions=1)
    assert not in_demo & {(it.scan, *it.path) for it in found}
    assert found.meta["left_out_of_pool"]["in_demo"] == len(in_demo)


@pytest.mark.parametrize("options", [{}, {"balance": "length"}, {"max_drift": 25}])
def test_shards_add_up_to_the_whole(options):
    whole = list(pathgen.sample("demo", 700, **options))
    shards = [list(pathgen.sample("demo", 700, shard=(k, 3), **options)) for k in (1, 2, 3)]
    assert all(shards)
    assert [it for shard in shards for it in shard] == whole


@pytest.mark.parametrize("options", [{"style": "natural"}, {"balance": "length"}, {"unique": True}])
def test_the_size_of_tasks_and_batches_changes_nothing(monkeypatch, options):
    whole = pathgen.sample("demo", 300, **options)
    expected = list(whole), whole.meta
    module = import_module("pathgen.sampling.sample")
    monkeypatch.setattr(module, "TEXTS_A_TASK", 50)
    monkeypatch.setattr(module, "TEXTS_AT_ONCE", 20)
    in_pieces = pathgen.sample("demo", 300, **options)
    assert (list(in_pieces), in_pieces.meta) == expected


def test_blocks_and_rebuilt_pools_change_no_record(monkeypatch):
    def records():
        taken = dataset(HOUSES[2], *sample(30, scans=HOUSES[2:]))
        return sorted((it.scan, it.path, it.instructions) for it in sample(exclude=taken))

    whole = records()
    monkeypatch.setattr("pathgen.sampling.pool.KEPT_POOL_BYTES", 0)
    assert records() == whole
    whole = sorted((it.scan, it.path, it.instructions) for it in sample())
    monkeypatch.setattr("pathgen.routes.shortest.BLOCK_PAIRS", 100)
    assert sorted((it.scan, it.path, it.instructions) for it in sample()) == whole


def test_too_many_is_refused_with_the_pool_s_size():
    pool = len(sample())
    assert len(sample(pool)) == pool
    with pytest.raises(pathgen.PathgenError, match=f"only {pool:,} paths"):
        sample(pool + 1)


@pytest.mark.parametrize(
    ("env", "options", "pool"),
    [
        ("train", {}, 386_311),
        ("val_unseen", {}, 38_633),
        ("train", {"min_edges": 6, "max_edges": 9}, 260_090),
        ("val_unseen", {"min_edges": 6, "max_edges": 9}, 25_755),
    ],
)
def test_real_pools(real, env, options, pool):
    assert pathgen.sample(env, 1, data=real, as_published=True, **options).meta["pool"] == pool


def test_the_field_s_augmentation_set(real):
    filters = {"min_edges": 4, "max_edges": 6, "min_distance": 5}
    meta = pathgen.sample("train", 1, data=real, as_published=True, **filters).meta
    assert meta["pool"] + meta["left_out_of_pool"]["in_r2r"] == 178_300


def test_all_of_val_unseen_against_networkx(real, real_folder):
    r2r = json.loads((real_folder / "r2r/R2R_val_unseen.json").read_text())
    graphs = {
        scan: reference.matterport_graph(real_folder, scan) for scan in {it["scan"] for it in r2r}
    }
    expected = {
        path
        for graph in graphs.values()
        for path in reference.shortest_paths(graph)
        if not reference.bends(graph, path)
    }
    found = list(pathgen.sample("val_unseen", "all", data=real))
    assert sorted(paths(found)) == sorted(expected - {tuple(it["path"]) for it in r2r})
    for it in found:
        assert len(set(it.instructions)) == 3
        words = reference.paper_words(graphs[it.scan], it.path, it.heading)
        assert reference.gist(it.instructions[it.path_id % 3]) == words


def test_the_test_split_has_no_paths_to_leave_out(real):
    assert pathgen.sample("test", 10, data=real).meta["left_out_of_pool"].keys() == {"bends"}
