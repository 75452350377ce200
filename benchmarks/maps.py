"""Routes on occupancy maps: their cost on Willow, and how they compare with a graph's on coda.

    python benchmarks/maps.py > benchmarks/results/maps.json

Both maps are read from PATHGEN_DATA's folder maps/. coda is one office that has a map, a Matterport
graph and 40 paths with people's instructions.
"""

import json
import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from measure import PATHGEN, measure

import pathgen
from pathgen.routes.events import Event, listed_events
from pathgen.routes.map_routes import Planner
from pathgen.routes.walks import Walks
from pathgen.world.occupancy import read_map

MAPS = pathgen.Data().folder / "maps"
CLEAR_DEGREES = 45


def cost_of_sampling(scans: Path, folder: str) -> dict[str, float]:
    out = Path(folder, "out.jsonl")
    cost = measure(*PATHGEN, "sample", "--scans", scans, "--n", 6000, "--out", out)
    floor = measure(*PATHGEN, "sample", "--env", "train", "--n", 6000, "--out", out)
    return {**cost._asdict(), "times_sampling_train": cost.seconds / floor.seconds}


def city(folder: str) -> Path:
    """30,000 crossings, about 80 m apart."""
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(150, 200), label_attribute="cell")
    draw = np.random.default_rng(0)
    for _, node in graph.nodes(data=True):
        node["x"], node["y"] = (80 * np.array(node.pop("cell")) + draw.normal(0, 8, 2)).tolist()
    nx.write_graphml(graph, file := Path(folder, "city.graphml"))
    return file


def clear_turns(events: list[Event]) -> list[str | None]:
    """Those after the start, where both routes face their first move."""
    return [it.side for it in events if it.start_m and abs(it.degrees or 0) >= CLEAR_DEGREES]


def coda() -> dict[str, Any]:
    planner = Planner(read_map(MAPS / "coda/coda.yaml"), 0.2)
    data = pathgen.Data(scans=next((MAPS / "coda").glob("*_connectivity.json")))
    ratios, turns = [], []
    episodes = list(pathgen.read(MAPS / "coda/R2R_coda.json", data))
    for episode in episodes:
        scan = data.scan(episode.scan)
        path = [scan.node_of[viewpoint] for viewpoint in episode.path]
        points = scan.positions[path]
        start, goal = (abs(planner.places - complex(*points[at, :2])).argmin() for at in (0, -1))
        costs, before = planner.tree_from(start, np.inf)
        if np.isfinite(costs[goal]):
            route = planner.route_to(goal, before)
            on_map, on_graph = (np.hypot(*np.diff(it[:, :2].T)).sum() for it in (route, points))
            ratios.append(on_map / on_graph)
            theirs = next(listed_events(Walks.of(scan, [path], [episode.heading])))
            turns.append([clear_turns(pathgen.Trajectory(route).events()), clear_turns(theirs)])
    matcher = (SequenceMatcher(None, *pair).get_matching_blocks() for pair in turns)
    return {
        "paths": len(episodes),
        "drivable": len(ratios),
        "length_map_over_graph_5_50_95": np.percentile(ratios, [5, 50, 95]).round(3).tolist(),
        "clear_turns_map_graph": [sum(map(len, each)) for each in zip(*turns, strict=True)],
        "clear_turns_in_common": sum(block.size for blocks in matcher for block in blocks),
        "paths_with_the_same_turns": sum(ours == theirs for ours, theirs in turns),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        willow = cost_of_sampling(next((MAPS / "willow").glob("*.yaml")), folder)
        streets = cost_of_sampling(city(folder), folder)
    json.dump({"willow": willow, "city": streets, "coda": coda()}, sys.stdout, indent=1)
