"""Routes on occupancy maps: their cost, where their words lead, and a graph's beside them.

    python benchmarks/maps.py > benchmarks/results/maps.json

coda and Willow are read from PATHGEN_DATA's folder maps/. coda is one office that has a map, a
Matterport graph and 40 paths with people's instructions.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import yaml
from measure import PATHGEN, measure
from PIL import Image
from scipy.ndimage import distance_transform_edt, label
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

import pathgen
from pathgen.routes.events import Event, listed_events
from pathgen.routes.map_routes import Planner
from pathgen.routes.walks import Walks
from pathgen.world.geometry import ActionSize
from pathgen.world.occupancy import read_map

MAPS = pathgen.Data().folder / "maps"
BUILDINGS = {
    "coda": MAPS / "coda/coda.yaml",
    "willow": MAPS / "willow/willow-2010-02-18-0.10.yaml",
    "office": Path(__file__).parents[1] / "examples/office/office.yaml",
}
ROUTES, RADIUS, CLEAR_DEGREES = 6000, 0.2, 45
SAID = re.compile(
    r"turn (?:left |right )?(?:(?P<degrees>[\d.]+) degrees(?: left)?|around)"
    r"|(?P<length>[\d.]+) (?P<unit>meter|cm)"
)


class Floor:
    """A map's image, and a follower on it that uses nothing of pathgen's."""

    def __init__(self, file: Path) -> None:
        keys = yaml.safe_load(file.read_text())
        grey = np.array(Image.open(file.parent / keys["image"]).convert("L"))[::-1]
        self.size, self.origin = keys["resolution"], np.array(keys["origin"][:2])
        self.to_wall = distance_transform_edt(np.pad(grey > 205, 1), self.size)[1:-1, 1:-1]

    def pixels(self, points: Any) -> tuple[np.ndarray, ...]:
        columns_and_rows = ((np.array(points)[:, :2] - self.origin) // self.size).astype(int)
        return tuple(columns_and_rows[:, ::-1].clip(0, np.array(self.to_wall.shape) - 1).T)

    def follow(self, words: str, record: dict[str, Any]) -> tuple[float, float]:
        """Return how near it comes to a wall, by pixels, and how far from the goal it ends."""
        line, facing = [np.array(record["positions"][:1])[:, :2]], record["heading"]
        for said in SAID.finditer(words.lower()):
            if said["length"]:
                metres = float(said["length"]) / (100 if said["unit"] == "cm" else 1)
                along = np.linspace(0, metres, int(100 * metres) + 2)
                line.append(line[-1][-1] + np.outer(along, (math.sin(facing), math.cos(facing))))
            else:
                side = -1 if "left" in said[0] else 1
                facing += side * math.radians(float(said["degrees"] or 180))
        miss = math.dist(line[-1][-1], record["positions"][-1][:2])
        return self.to_wall[self.pixels(np.vstack(line))].min(), miss

    def covered(self, records: list[dict[str, Any]]) -> float:
        """The share of the largest area that the robot fits on which lies within 1 m of a route."""
        areas, _ = label(self.to_wall > RADIUS + self.size, np.ones((3, 3)))
        main = areas == np.bincount(areas[areas > 0]).argmax()
        unvisited = np.ones_like(main)
        unvisited[self.pixels([at for record in records for at in record["positions"]])] = False
        return float((distance_transform_edt(unvisited, self.size)[main] <= 1).mean())

    def detours(self, records: list[dict[str, Any]]) -> list[float]:
        """Each length over that of the shortest way between its ends, by the moves of a king or a
        knight. That is within 3% of a straight line."""
        fits = self.to_wall > RADIUS
        node = np.where(fits, np.cumsum(fits).reshape(fits.shape) - 1, -1)
        links = []
        for move in (0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1):
            other = np.roll(node, move, (0, 1))
            both = fits & (other >= 0)
            links.append((np.full(both.sum(), math.hypot(*move)), node[both], other[both]))
        pixels, *ends = map(np.concatenate, zip(*links, strict=True))
        graph = coo_matrix((pixels * self.size, ends), (fits.sum(),) * 2).tocsr()
        ratios = []
        for record in records:
            start, goal = node[self.pixels(record["positions"])][[0, -1]]
            ratios.append(record["distance"] / dijkstra(graph, False, start, limit=30)[goal])
        return ratios


def walls_crossed(scans: Path, folder: str) -> dict[str, Any]:
    def written(*words: Any, out: Path) -> list[dict[str, Any]]:
        command = *PATHGEN, *words, "--scans", scans, "--out", out
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return list(map(json.loads, out.read_text().splitlines()))

    floor, file, followed = Floor(scans), Path(folder, f"{scans.stem}.jsonl"), {}
    for style in "precise", "paper", "natural":
        records = written("sample", "--n", ROUTES, "--style", style, "--instructions", 1, out=file)
        chats = written("export", file, "--to", "chat", out=file.with_name(f"chat_{file.name}"))
        said = {f"moves of {style}": [chat["messages"][1]["content"] for chat in chats]}
        if style == "precise":
            said["words of precise"] = [record["instructions"][0] for record in records]
        for name, texts in said.items():
            each = zip(texts, records, strict=True)
            to_wall, miss = np.transpose([floor.follow(*pair) for pair in each])
            followed[name] = {
                "routes": len(texts),
                "cross_a_wall": int((to_wall == 0).sum()),
                "least_metres_to_a_wall": round(to_wall.min(), 2),
                "most_metres_off_the_goal": round(miss.max(), 3),
            }
    detours = np.percentile(floor.detours(records[:: ROUTES // 200]), [5, 50, 95])
    return followed | {
        "floor_within_1_m": round(floor.covered(records), 3),
        "length_over_shortest_5_50_95": detours.round(2).tolist(),
    }


def cost_of_sampling(scans: Path, folder: str) -> dict[str, float]:
    out = Path(folder, "out.jsonl")
    cost = measure(*PATHGEN, "sample", "--scans", scans, "--n", ROUTES, "--out", out)
    floor = measure(*PATHGEN, "sample", "--env", "train", "--n", ROUTES, "--out", out)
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
    """Those after the start, where the two routes face different ways."""
    return [it.side for it in events if it.start_m and abs(it.degrees or 0) >= CLEAR_DEGREES]


def coda() -> dict[str, Any]:
    planner = Planner(read_map(BUILDINGS["coda"]), RADIUS, ActionSize())
    data = pathgen.Data(scans=next((MAPS / "coda").glob("*_connectivity.json")))
    ratios, turns = [], []
    episodes = list(pathgen.read(MAPS / "coda/R2R_coda.json", data))
    for episode in episodes:
        scan = data.scan(episode.scan)
        path = [scan.node_of[viewpoint] for viewpoint in episode.path]
        points = scan.positions[path]
        start, goal = (abs(planner.places - complex(*points[at, :2])).argmin() for at in (0, -1))
        if plan := planner.plan(start, *planner.tree_to(goal, np.inf)):
            route = plan.positions(planner.actions.stride)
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
        willow = cost_of_sampling(BUILDINGS["willow"], folder)
        streets = cost_of_sampling(city(folder), folder)
        walls = {name: walls_crossed(scans, folder) for name, scans in BUILDINGS.items()}
    results = {"willow": willow, "city": streets, "coda": coda(), "walls": walls}
    json.dump(results, sys.stdout, indent=1)
