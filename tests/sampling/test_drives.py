"""The routes of the preset `motion`, judged from their records in plain Python."""

import json
import math
import re
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import shapely

import pathgen
from tests.sampling.test_maps import OFFICE, office_walls

pytestmark = pytest.mark.usefixtures("run")
ON_MAP = {"data": pathgen.Data(scans=OFFICE / "office.yaml")}


def drives(n=30, **options):
    where = {} if "data" in options else {"env": "demo"}
    return pathgen.sample(n=n, preset="motion", **{"style": "precise"} | where | options)


@cache
def in_demo():
    return list(drives(150, turn=30))


def actions_of(episode, turn, stride):
    """Name the action between each two poses, which must be exactly one."""
    poses = zip(episode.positions, episode.extra["headings"], strict=True)
    for ((x, y, z), facing), ((x2, y2, z2), facing2) in pairwise(poses):
        turned = math.degrees(math.remainder(facing2 - facing, math.tau))
        ahead = (x2 - x) * math.sin(facing) + (y2 - y) * math.cos(facing)
        sizes = abs(turned), abs(ahead), math.dist((x, y, z), (x2, y2, z2))
        if sizes == pytest.approx((turn, 0, 0), abs=1e-3):
            yield "turn left" if turned < 0 else "turn right"
        else:
            assert sizes == pytest.approx((0, stride, stride), abs=1e-3)
            yield "move backward" if ahead < 0 else "move forward"


def moves_of(episode, turn=30, stride=0.25):
    for action, run in groupby(actions_of(episode, turn, stride)):
        count = len(list(run))
        size = f"{count * turn} degrees" if "turn" in action else f"{count * stride * 100:.0f} cm"
        yield f"{action} {size}"


@pytest.mark.parametrize(
    ("style", "turn", "stride", "where"),
    [("motion", 30, 0.25, {}), ("precise", 15, 0.25, ON_MAP), ("motion", 10, 0.3, ON_MAP)],
)
def test_chat_has_just_the_actions(style, turn, stride, where):
    dataset = drives(style=style, turn=turn, stride=stride, **where)
    pathgen.export(dataset, "chat", "chat.jsonl")
    records = list(map(json.loads, Path("chat.jsonl").read_text().splitlines()))
    assert len(records) == 30
    for episode, record in zip(dataset, records, strict=True):
        said = []
        for action, size in re.findall(r"(\w+ \w+) (\d+)", record["messages"][1]["content"]):
            count = int(size) / (turn if "turn" in action else 100 * stride)
            assert count == pytest.approx(round(count))
            said += ["turn" if size == "180" and "turn" in action else action] * round(count)
        made = actions_of(episode, turn, stride)
        # "Turn around" names no side.
        assert all(one.startswith(other) for one, other in zip(made, said, strict=True))


def test_they_have_what_shortest_paths_lack():
    routes = [list(moves_of(episode)) for episode in in_demo()]
    moves = {move for route in routes for move in route}
    for side in "left", "right":
        assert all(f"turn {side} {degrees} degrees" in moves for degrees in (30, 90, 180, 270))
    assert any("backward" in move for move in moves)
    assert any(re.search(r"1\d{3} cm", move) for move in moves)
    for end in 0, -1:
        assert 0.25 < np.mean(["turn" in route[end] for route in routes]) < 0.7
    assert len({episode.heading for episode in in_demo()}) > 130


def test_events_have_each_turn_as_it_was_made():
    for episode in in_demo():
        turns = (move.split() for move in moves_of(episode) if "turn" in move)
        made = [(side, int(size)) for _, side, size, _ in turns if size != "30"]
        events = (event for event in episode.trajectory().events() if event.kind == "turn")
        found = [("left" if event.degrees < 0 else "right", abs(event.degrees)) for event in events]
        assert found == made


@pytest.mark.parametrize("radius", [0.2, 0.35])
def test_the_robot_fits_on_the_map(radius):
    for episode in drives(radius=radius, **ON_MAP):
        line = shapely.LineString(episode.positions).segmentize(0.02)
        metres, _ = office_walls().query(shapely.get_coordinates(line))
        assert metres.min() >= 0.97 * radius + 0.025  # To the middle of a pixel.


def test_it_keeps_to_the_edges_and_hops_no_wall():
    # Two corridors, 0.7 m apart, that meet only at their far ends. Stairs lead off one.
    graph = nx.path_graph([f"a{at}" for at in range(7)] + [f"b{at}" for at in range(7)][::-1])
    for name in graph:
        graph.nodes[name]["position"] = [2.0 * int(name[1]), 0.7 * (name[0] == "b"), 0]
    graph.add_node("up", position=[-3, 0, 0.6])
    graph.add_edge("a0", "up")
    data = pathgen.Data(scans=[pathgen.Scan.from_networkx(graph, "two")])
    edges = shapely.LineString([(0, 0), (12, 0), (12, 0.7), (0, 0.7)])
    for episode in drives(80, data=data):
        line = shapely.LineString(episode.positions)
        assert edges.buffer(0.501).contains(line)
        sides = [y > 0.35 for x, y, _ in episode.positions]
        assert len(set(sides)) == 1 or max(x for x, _, _ in episode.positions) > 9.5


def test_rooms_and_things_are_named_truly():
    dataset = drives(style="motion")
    assert sum("kitchen" in text or "bedroom" in text for e in dataset for text in e.instructions)
    assert pathgen.verify(dataset).true == 1


@pytest.mark.parametrize("where", [{}, ON_MAP])
def test_records_depend_on_no_shard_and_on_no_count(where):
    whole = list(drives(12, **where))
    assert [one for part in (1, 2) for one in drives(12, shard=(part, 2), **where)] == whole
    more = [(one.positions, one.instructions) for one in drives(30, **where)]
    assert all((one.positions, one.instructions) in more for one in whole)


@pytest.mark.parametrize("where", [{}, ON_MAP])
def test_an_excluded_route_does_not_come_again(where):
    pathgen.write(first := drives(20, **where), "first.json")
    second = drives(20, exclude="first.json", **where)
    assert second.meta["left_out_of_pool"]["excluded"] == 20
    assert not any(one.positions == other.positions for one in first for other in second)


def test_val_seen_is_kept_out(real_folder):
    name = "17DRP5sb8fy"  # A small house, in which many routes would hold a path of val_seen.
    data = pathgen.Data(
        real_folder, scans=Path(real_folder, f"connectivity/{name}_connectivity.json")
    )
    scan, dataset = data.scan(name), drives(300, data=data, min_edges=6)
    held = [{*one.path} for one in pathgen.read("val_seen", data=data) if one.scan == name]
    assert held and dataset.meta["left_out_of_pool"]["holds_val_seen"]
    for episode in dataset:
        metres = np.linalg.norm(scan.positions - np.array(episode.positions)[:, None], axis=2)
        passed = {scan.viewpoints[node] for node in metres.argmin(axis=1)}
        assert not any(path <= passed for path in held)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"n": "all"}, "no end of routes"),
        ({"turn": 11.25, "style": "motion"}, "multiples of 0.1 degrees"),
        ({"stride": 0.125, "style": "motion"}, "and 0.01 m"),
        ({"unique": True}, "for shortest paths"),
        ({"mid_room": 0.5}, "for shortest paths"),
        ({"min_distance": 500, **ON_MAP}, "only 0 routes"),
    ],
)
def test_what_cannot_be_done_is_refused(options, problem):
    with pytest.raises(pathgen.PathgenError, match=problem):
        drives(**options)
