"""Time and memory on 1,000 generated houses, at one size and at a tenth of it.

python benchmarks/scale.py [--paths 5000000] [--stream-paths 1000000]
"""

import argparse
import json
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
from measure import PATHGEN, measure

import pathgen


def save(graph: nx.Graph, path: Path) -> None:
    """As a Discrete-Continuous-VLN graph."""
    nodes = {name: [x, z, -y] for name, (x, y, z) in graph.nodes(data="position")}
    edges = {f"{a}-{b}": {"nodes": [a, b]} for a, b in graph.edges}
    path.write_text(json.dumps({"nodes": nodes, "edges": edges}))


def hall(columns: int, rows: int) -> nx.Graph:
    graph = nx.grid_2d_graph(columns, rows)
    jitter = np.random.default_rng(0)
    for spot in graph:
        graph.nodes[spot]["position"] = (*(2.0 * np.array(spot) + jitter.uniform(-0.4, 0.4, 2)), 0)
    return nx.relabel_nodes(graph, lambda spot: "{}x{}".format(*spot))


def report(label: str, paths: int, *arguments: object) -> float:
    cost = measure(*PATHGEN, *arguments)
    print(
        f"{label:22} {paths:>9,} paths {cost.seconds:7.1f} s {cost.megabytes:5.0f} MB", flush=True
    )
    return cost.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--houses", type=int, default=1000)
    parser.add_argument("--paths", type=int, default=5_000_000)
    parser.add_argument("--stream-paths", type=int, default=1_000_000)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "houses"), Path(scratch, "paths.jsonl")
        folder.mkdir()
        for number in range(flags.houses):
            save(pathgen.Data().scan(f"demo-{number}").to_networkx(), folder / f"h{number}.json")
        scans = "--scans", folder
        small, large = (
            report("sample", n, "sample", *scans, "--n", n, "--out", out)
            for n in (flags.paths // 10, flags.paths)
        )
        print(f"Ten times the paths take {large / small:.1f} times as long.")
        for n in flags.stream_paths // 10, flags.stream_paths:
            measure(*PATHGEN, "sample", *scans, "--n", n, "--instructions", 1, "--out", out)
            lines = Path(scratch, "duet.jsonl")
            report("export", n, "export", out, *scans, "--to", "duet-pretrain", "--out", lines)
            report("check", n, "check", lines, *scans, "--for", "duet-pretrain")
            report("verify", n, "verify", out, *scans)
        save(hall(100, 50), large_scan := Path(scratch, "hall.json"))
        n = 100_000
        report(
            "sample, 5,000 viewpoints", n, "sample", "--scans", large_scan, "--n", n, "--out", out
        )


if __name__ == "__main__":
    main()
