import networkx as nx
import pytest

import pathgen
from tests.reference import corridor, random_house


@pytest.mark.parametrize(
    "scan", [random_house(0), corridor((0, 0, 0), (0, 1, 0.25), heights=[1, 1])]
)
def test_networkx_round_trip(scan):
    assert pathgen.Scan.from_networkx(scan.to_networkx(), scan.name).checksum == scan.checksum


def test_distances_are_networkx_s():
    scan = random_house(1)
    expected = nx.single_source_dijkstra_path_length(scan.to_networkx(), "v0")
    found = dict(zip(scan.viewpoints, scan.distances_from(0), strict=True))
    assert found == pytest.approx(dict.fromkeys(scan.viewpoints, float("inf")) | expected)


def test_viewpoints_in_one_spot_stay_linked():
    assert corridor((0, 0), (0, 0), (0, 2)).distances_from(0).tolist() == [0, 0, 2]


@pytest.mark.parametrize(
    ("graph", "cause"), [(nx.path_graph(2), "`position`"), (nx.DiGraph([(0, 1)]), "not back")]
)
def test_unfit_graphs(graph, cause):
    with pytest.raises(pathgen.PathgenError, match=cause):
        pathgen.Scan.from_networkx(graph, "house")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"viewpoints": ["a", "a"]}, "twice"),
        ({"positions": [(0, 0), (1, 1)]}, "x, y, z"),
        ({"positions": [(0, 0, 0), (float("nan"), 0, 0)]}, "viewpoint b is not finite"),
        ({"links": [(0, 2)]}, "indices"),
        ({"links": [(0, -1)]}, "indices"),
        ({"links": [("a", "b")]}, "indices"),
        ({"heights": [1]}, "each viewpoint"),
    ],
)
def test_unfit_arguments(changes, cause):
    good = {"viewpoints": ["a", "b"], "positions": [(0, 0, 0), (1, 0, 0)], "links": [(0, 1)]}
    with pytest.raises(pathgen.PathgenError, match=cause):
        pathgen.Scan("house", **good | changes)
