"""The recipe as a researcher would script it: networkx, Python loops and json.dump.

python benchmarks/baseline.py DATA_FOLDER N|all OUT
"""

import json
import math
import random
import sys
from itertools import pairwise
from pathlib import Path

import networkx as nx

STRAIGHT = ["go straight", "go forward", "continue straight"]


def load_graph(path: Path) -> nx.Graph:
    nodes = json.loads(path.read_text())
    graph = nx.Graph()
    for node in nodes:
        if node["included"]:
            graph.add_node(node["image_id"], xyz=node["pose"][3:12:4], height=node["height"])
    for node in nodes:
        for other, linked in zip(nodes, node["unobstructed"], strict=True):
            if linked and node["included"] and other["included"]:
                length = math.dist(node["pose"][3:12:4], other["pose"][3:12:4])
                graph.add_edge(node["image_id"], other["image_id"], weight=length)
    return graph


def legs_of(graph: nx.Graph, path: list[str], facing: float) -> list[list]:
    legs: list[list] = []
    for a, b in pairwise(path):
        start, end = graph.nodes[a], graph.nodes[b]
        dx, dy, dz = (q - p for p, q in zip(start["xyz"], end["xyz"], strict=True))
        bearing = math.degrees(math.atan2(dx, dy)) if math.hypot(dx, dy) >= 0.05 else facing
        turn, facing = (bearing - facing + 180) % 360 - 180, bearing
        floor = dz - end["height"] + start["height"]
        slope = "up" if min(dz, floor) > 0.2 else "down" if max(dz, floor) < -0.2 else "level"
        if not legs or abs(turn) > 30 or slope != legs[-1][1]:
            legs.append([turn, slope, 0.0])
        legs[-1][2] += graph[a][b]["weight"]
    return legs


def word(legs: list[list]) -> str:
    sentences = []
    for turn, slope, length in legs:
        meters = max(1, round(length))
        text = f"go {slope} the stairs"
        if slope == "level":
            text = f"{random.choice(STRAIGHT)} for {meters} meter{'s' * (meters > 1)}"
        if abs(turn) > 30:
            side = "around" if abs(turn) > 120 else "left" if turn < 0 else "right"
            text = f"turn {side}{random.choice([' and', ', then'])} {text}"
        sentences.append(text.capitalize() + ".")
    return " ".join([*sentences, random.choice(["Stop.", "Wait here."])])


def main(data: Path, n: str, out: str) -> None:
    random.seed(0)
    splits = {path.stem: json.loads(path.read_text()) for path in data.glob("r2r/R2R_*.json")}
    taken = {(it["scan"], tuple(it["path"])) for split in splits.values() for it in split}
    graphs, pool = {}, []
    for scan in sorted({it["scan"] for it in splits["R2R_train"]}):
        graphs[scan] = load_graph(data / "connectivity" / f"{scan}_connectivity.json")
        for _, paths in nx.all_pairs_dijkstra_path(graphs[scan]):
            for path in paths.values():
                if 5 <= len(path) - 1 <= 10 and (scan, tuple(path)) not in taken:
                    pool.append((scan, path))
    records = []
    for scan, path in pool if n == "all" else random.sample(pool, int(n)):
        facing = 30 * random.randrange(12)
        legs = legs_of(graphs[scan], path, facing)
        records.append(
            {
                "path_id": 1_000_000 + len(records),
                "scan": scan,
                "path": path,
                "heading": math.radians(facing),
                "distance": round(sum(leg[2] for leg in legs), 2),
                "instructions": [word(legs) for _ in range(3)],
            }
        )
    with open(out, "w") as stream:
        json.dump(records, stream)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
