import json
from pathlib import Path

import numpy as np
import pytest

import pathgen
from pathgen.world import demo
from tests.reference import connectivity


def moved(scan, positions):
    links = np.column_stack([scan.edge_start, scan.edge_end])
    return pathgen.Scan("house", scan.viewpoints, positions, links)


def loaded(scan, **frame):
    return pathgen.Data(scans=[scan], **frame).scan(scan.name)


HOUSE = demo.house("demo-0")
CORNER = pathgen.Scan("corner", "abc", [(0, 0, 0), (0, 3, 0), (3, 3, 0)], [(0, 1), (1, 2)])


@pytest.mark.parametrize(
    ("scan", "units", "scale"),
    [(HOUSE, "cm", 100), (HOUSE, "mm", 1000), (HOUSE, "ft", 1 / 0.3048), (CORNER, "cm", 100)],
)
def test_other_units_are_refused_until_they_are_given(scan, units, scale):
    other = moved(scan, scan.positions * scale)
    with pytest.raises(pathgen.PathgenError, match=f"units of scan house .* `units={units}`"):
        loaded(other)
    with pytest.raises(pathgen.PathgenError, match="units of scan house"):
        pathgen.describe_path(other.viewpoints[:2], other, 0)
    assert np.allclose(loaded(other, units=units).positions, scan.positions)
    assert np.allclose(loaded(other, units="m").positions, other.positions)


@pytest.mark.parametrize("scan", [HOUSE, CORNER])
def test_y_up_is_refused_until_it_is_given(scan):
    other = moved(scan, [(x, z, -y) for x, y, z in scan.positions])
    with pytest.raises(pathgen.PathgenError, match=r"up axis of scan house .* `up=y`"):
        loaded(other)
    assert np.allclose(loaded(other, up="y").positions, scan.positions)


def test_what_no_flag_mends_is_named():
    with pytest.raises(pathgen.PathgenError, match="x up"):
        loaded(moved(HOUSE, HOUSE.positions[:, [2, 1, 0]]))
    with pytest.raises(pathgen.PathgenError, match="Convert its positions"):
        loaded(moved(HOUSE, HOUSE.positions / 1000))
    with pytest.raises(pathgen.PathgenError, match="one of m, cm"):
        loaded(HOUSE, units="yards")
    with pytest.raises(pathgen.PathgenError, match="graphs of `scans="):
        pathgen.Data(up="y")


def test_nodes_and_edges_may_have_z_up(tmp_path):
    nodes = dict(zip("abc", CORNER.positions.tolist(), strict=True))
    edges = {"0": {"nodes": ["a", "b"]}, "1": {"nodes": ["b", "c"]}}
    (tmp_path / "h.json").write_text(json.dumps({"nodes": nodes, "edges": edges}))
    with pytest.raises(pathgen.PathgenError, match="may have z up"):
        pathgen.Data(scans=tmp_path).scan("h")
    assert np.allclose(pathgen.Data(scans=tmp_path, up="z").scan("h").positions, CORNER.positions)


def test_no_demo_house_is_doubted():
    assert all(loaded(demo.house(name)).frame_is_checked for name in demo.SCANS)


def test_no_matterport_graph_is_doubted(real):
    assert all(real.scan(name).frame_is_checked for name in real.graph_files)


def test_the_flags_give_the_words_of_the_graph_in_metres(run):
    other = moved(CORNER, [(100 * x, 100 * z, -100 * y) for x, y, z in CORNER.positions])
    Path("house_connectivity.json").write_text(json.dumps(connectivity(other)))
    record = {"path_id": 1, "scan": "house", "path": ["a", "b", "c"], "heading": 0}
    Path("a.json").write_text(json.dumps([record]))
    describe = "describe", "a.json", "--scans", "house_connectivity.json", "--out", "-"
    assert run(*describe).exit_code == run(*describe, "--units", "cm").exit_code == 2
    (made,) = json.loads(run(*describe, "--units", "cm", "--up", "y").stdout)
    text = made["instructions"][0]
    assert (text.count("3 meters"), "right" in text, "stairs" in text) == (2, True, False)
