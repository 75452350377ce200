from itertools import product

import numpy as np
import pytest

from pathgen.errors import PathgenError
from pathgen.world import demo

NAMES = [f"demo-{number}" for number in [*range(39), 999_999]]
CHECKSUMS = {
    "demo-0": "10191cb936914763",
    "demo-1": "7e9ec23f9e108ba0",
    "demo-2": "2303d2d8f5b688f2",
    "demo-3": "2f6b3a12c957909b",
    "demo-4": "e1558b8a4f7975bb",
    "demo-5": "3a6c4ed908507c4e",
    "demo-6": "289221196ef97292",
    "demo-7": "4daa230cfd6680bc",
}


@pytest.fixture(scope="module")
def houses():
    return [demo.house(name) for name in NAMES]


def routes_of_5_to_10_edges(scan):
    _, before = scan.shortest_paths(np.arange(len(scan)))
    nodes, edges = before, np.zeros_like(before)
    while (nodes >= 0).any():
        edges += nodes >= 0
        nodes = np.where(nodes >= 0, np.take_along_axis(before, nodes.clip(0), axis=1), -1)
    return ((edges >= 5) & (edges <= 10)).sum()


def cells(scan):
    across = np.round(scan.positions[:, :2] * 1000 / demo.CELL_MM)
    floors = scan.positions[:, 2] * 1000 // demo.STOREY_MM
    return [tuple(cell) for cell in np.column_stack([across, floors]).astype(int).tolist()]


@pytest.mark.parametrize(
    "name", ["demo", "demo-", "demo-01", "demo--1", "demo-1000000", "demo-1\n", "demo-٣", "Demo-1"]
)
def test_other_names_are_refused(name):
    assert not demo.is_demo(name)
    with pytest.raises(PathgenError, match="not a demo house"):
        demo.house(name)


def test_houses_never_change():
    assert {name: demo.house(name).checksum[:16] for name in demo.SCANS} == CHECKSUMS


def test_houses_differ(houses):
    assert len({scan.positions.tobytes() for scan in houses}) == len(houses)


def test_scans_have_one_two_and_three_floors():
    assert {1 + max(cell[2] for cell in cells(demo.house(n))) for n in demo.SCANS} == {1, 2, 3}


def test_houses_are_connected_and_furnished(houses):
    for name, scan in zip(NAMES, houses, strict=True):
        assert scan.name == name
        assert 60 <= len(scan) <= 140
        assert np.isfinite(scan.distances_from(0)).all()
        assert scan.heights is None
        assert len(scan.rooms) == len(scan)
        assert {"bedroom", "bathroom", "kitchen", "living room", "hallway"} <= set(scan.rooms)
        assert all(viewpoint.isalnum() for viewpoint in scan.viewpoints)
        assert (scan.positions == scan.positions.round(3)).all()


def test_spacing_and_degree_are_like_real_graphs(houses):
    for scan in houses:
        assert 3.3 < len(scan.edge_end) / len(scan) < 4.8
        assert 1.8 < np.median(scan.edge_length) < 2.2
        assert 1 < scan.edge_length.min() < scan.edge_length.max() < 3.1
        assert (np.abs(scan.edge_bearing % 90 - 45) < 30).mean() > 0.3


def test_edges_are_clearly_stairs_or_clearly_level(houses):
    for scan in houses:
        rises = np.abs(scan.positions[scan.edge_end, 2] - scan.positions[scan.edge_start, 2])
        on_stairs = np.array(scan.rooms) == "stairs"
        stairs = on_stairs[scan.edge_start] | on_stairs[scan.edge_end]
        assert (rises[stairs] >= 0.4).all()
        assert (rises[~stairs] < 0.1).all()
        assert ((scan.edge_slope != 0) == stairs).all()


def test_links_cross_walls_only_at_doors(houses):
    for scan in houses:
        plan, cell_of = demo.floor_plan(scan.name), cells(scan)
        level = scan.edge_slope == 0
        for start, end in zip(scan.edge_start[level], scan.edge_end[level], strict=True):
            spanned = set(product(*zip(cell_of[start], cell_of[end], strict=True)))
            for a, b in product(spanned, repeat=2):
                if a < b and (a[0] == b[0] or a[1] == b[1]):
                    assert plan.rooms[a] == plan.rooms[b] or (a, b) in plan.doors


def test_some_rooms_form_a_loop():
    for name in NAMES:
        plan = demo.floor_plan(name)
        joined = {(plan.rooms[a], plan.rooms[b]) for a, b in plan.doors}
        assert len(joined) + len(plan.staircases) >= len(set(plan.rooms.values()))


def test_there_are_enough_routes(houses):
    routes = [routes_of_5_to_10_edges(scan) for scan in houses]
    assert sum(routes[: len(demo.SCANS)]) >= 25_000
    assert np.mean(routes) >= 5_500
