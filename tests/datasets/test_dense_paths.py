"""VLN-CE's episodes as trajectories, and StreamVLN's odd records."""

import json
import math
from pathlib import Path

import networkx as nx
import pytest

import pathgen

# Right, 3 m, left, 2 m and a last right turn in place, by turns of 30°.
ACTIONS = [3] * 3 + [1] * 12 + [2] * 3 + [1] * 8 + [3] * 3 + [0]
NAMES = "STOP", "MOVE_FORWARD", "TURN_LEFT", "TURN_RIGHT"


def places(actions):
    """The position before each action, in Habitat, where an agent starts by facing -z."""
    points, x, z, yaw = [], 0.0, 0.0, 0.0
    for action in actions:
        points.append([x, 0.1, z])
        yaw += math.radians({2: 30, 3: -30}.get(action, 0))
        if action == 1:
            x, z = x - 0.25 * math.sin(yaw), z - 0.25 * math.cos(yaw)
    return points


POINTS = places(ACTIONS)
MOVED = [point for at, point in enumerate(POINTS) if at == 0 or ACTIONS[at - 1] == 1]
SPARSE = [MOVED[0], MOVED[12], MOVED[-1]]


def episode(points, scan="flat", number=1, **keys):
    return {
        "episode_id": number,
        "scene_id": f"scenes/{scan}.glb",
        "start_rotation": [0, 0, 0, 1],
        "instruction": {"instruction_text": "Go."},
        "reference_path": points,
    } | keys


def save(name, content):
    Path(name).write_text(json.dumps(content))
    return name


def turns(source):
    events = next(iter(pathgen.read(source))).trajectory().events()
    return [round(event.degrees) for event in events if event.kind == "turn"]


@pytest.mark.parametrize("scan", ["flat", "demo-0"])
@pytest.mark.parametrize(
    ("points", "keys", "expected"),
    [
        (MOVED, {}, [90, -90]),
        (POINTS, {"action_sequence": ACTIONS}, [90, -90, 90]),
        (POINTS, {"action_sequence": [NAMES[action] for action in ACTIONS]}, [90, -90, 90]),
        (POINTS, {"actions": [-1, *ACTIONS[:-1]]}, [90, -90, 90]),
        (MOVED, {"actions": ACTIONS}, [90, -90, 90]),
    ],
)
def test_a_dense_path_is_a_trajectory_in_any_house(run, scan, points, keys, expected):
    assert turns(save("a.json", {"episodes": [episode(points, scan, **keys)]})) == expected


def test_the_ground_truth_gives_headings_but_not_to_words_that_were_made_without(run):
    save("a_gt.json", {"1": {"locations": MOVED, "actions": ACTIONS}})
    assert turns(save("a.json", {"episodes": [episode(SPARSE)]})) == [90, -90, 90]
    run("describe", "a.json", "--style", "precise", "--out", "b.json")
    assert turns("b.json") == [90, -90, 90] and pathgen.verify("b.json").true == 1
    meta = json.loads(Path("b.json.meta.json").read_text())
    del meta["walks_have_headings"]
    save("b.json.meta.json", meta)
    assert turns("b.json") == [90, -90]


def test_a_file_is_never_half_trajectories(run):
    short = episode(SPARSE, "demo-0", 3)
    dense = save("a.json", {"episodes": [episode(MOVED), episode(MOVED, number=2), short]})
    save("b_gt.json", {name: {"locations": MOVED} for name in "13"})
    for file in dense, save("b.json", {"episodes": [short, episode(SPARSE)]}):
        assert all(one.positions for one in pathgen.read(file))


def test_an_export_from_a_fine_graph_stays_on_it(run):
    graph = nx.relabel_nodes(nx.grid_2d_graph(18, 18), lambda node: "{}-{}".format(*node))
    for name, keys in graph.nodes.items():
        keys["x"], keys["y"] = (0.4 * int(part) for part in name.split("-"))
    nx.write_graphml(graph, "fine.graphml")
    scans = "--scans", "fine.graphml"
    sizes = "--n", "5", "--min-distance", "2", "--max-edges", "9"
    assert run("sample", *scans, *sizes, "--out", "a.json").exit_code == 0
    assert run("export", "a.json", *scans, "--to", "vln-ce", "--out", "b.json.gz").exit_code == 0
    data = pathgen.Data(scans="fine.graphml")
    paths = [[one.path for one in pathgen.read(name, data)] for name in ("a.json", "b.json.gz")]
    assert paths[0] == paths[1]
    assert run("verify", "b.json.gz", *scans).exit_code == 0


@pytest.mark.parametrize(
    ("record", "remedy"),
    [
        (episode(SPARSE), "too sparse"),
        (episode([[x, -z, y] for x, y, z in MOVED]), "(x, z, -y)"),
        (episode(POINTS, actions=[1, 2]), "2 actions"),
        (episode(POINTS, actions=[9] * len(POINTS)), "action 9"),
    ],
)
def test_what_cannot_be_followed_is_named(run, record, remedy):
    done = run("describe", save("a.json", {"episodes": [record]}))
    assert done.exit_code == 2 and remedy in done.stderr and "episode_id 1" in done.stderr


def test_one_string_and_a_walk_of_turns_keep_their_shape(run):
    walk = [-1] + [1] * 12 + [2] * 4 + [1] * 8
    text = "Walk 3 meters, turn 60 degrees {} and walk 2 meters."
    records = [
        {"id": 1, "instructions": text.format("right"), "actions": walk},
        {"id": 2, "instructions": ["Turn left and stop."], "actions": [-1] + [2] * 6 + [0]},
    ]
    assert json.loads(run("audit", save("a.json", records), "--json").stdout)["flagged"] == 0.5
    run("repair", "a.json", "--out", "b.json")
    records[0]["instructions"] = text.format("left")
    assert json.loads(Path("b.json").read_text()) == records
    run("describe", "a.json", "--style", "precise", "--out", "c.json")
    one, listed = (record["instructions"] for record in json.loads(Path("c.json").read_text()))
    assert "60 degrees left" in one and "90 degrees left" in listed[0]
