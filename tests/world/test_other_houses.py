import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pathgen
from tests.reference import connectivity, random_house


def habitat(scan):
    graph = scan.to_networkx()
    nodes = {name: [x, z, -y] for name, (x, y, z) in graph.nodes(data="position")}
    return {"nodes": nodes, "edges": {f"{a}{b}": {"nodes": [a, b]} for a, b in graph.edges}}


def test_both_graph_formats_give_the_same_words(run, vocab):
    scans = [random_house(seed, 40, f"0000{seed}-abc") for seed in (1, 2)]
    for folder in "hm3d", "habitat":
        Path(folder).mkdir()
        Path(folder, "notes.json").write_text("[]")
    for scan in scans:  # Their ids repeat, and their heights would hide every stair.
        records = [record | {"height": record["pose"][11]} for record in connectivity(scan)]
        Path(f"hm3d/{scan.name}_connectivity.json").write_text(json.dumps(records))
        Path(f"habitat/{scan.name}.json").write_text(json.dumps(habitat(scan)))
    expected = list(pathgen.sample(n=80, min_edges=3, data=pathgen.Data(scans=scans)))
    assert any("stairs" in made.instructions[0] for made in expected)
    for folder in "hm3d", "habitat":
        run("sample", "--scans", folder, "--n", 80, "--min-edges", 3, "--out", "x.json")
        assert list(pathgen.read("x.json")) == expected
        for command in (
            *(["verify"], ["join"], ["negatives"], ["counterfactuals"], ["describe"]),
            *(["check", "--for", "envdrop"], ["export", "--to", "hamt-pretrain", "--vocab", vocab]),
        ):
            assert run(*command, "x.json", "--scans", folder).exit_code == 0


def test_an_edge_to_nowhere_is_named(tmp_path):
    graph = {"nodes": {"a": [0, 0, 0]}, "edges": {"e7": {"nodes": ["a", "b"]}}}
    (tmp_path / "h.json").write_text(json.dumps(graph))
    with pytest.raises(pathgen.PathgenError, match=r"h\.json: edge e7 ends at b"):
        pathgen.Data(scans=tmp_path / "h.json").scan("h")


@pytest.mark.parametrize(
    ("graph", "place"),
    [
        ({"nodes": {"a": [0, 0, 0], "b": [1, 0]}, "edges": {}}, "`nodes`, at b"),
        ({"nodes": {"a": [0, 0, 0]}, "edges": {"e7": {"nodes": ["a"]}}}, "`edges`, at e7"),
    ],
)
def test_a_faulty_node_or_edge_is_named(tmp_path, graph, place):
    (tmp_path / "h.json").write_text(json.dumps(graph))
    with pytest.raises(pathgen.PathgenError, match=rf"h\.json, {place}"):
        pathgen.Data(scans=tmp_path / "h.json").scan("h")


def test_five_thousand_viewpoints():
    spots = np.indices((1000, 5, 1)).reshape(3, -1).T * 2.0
    spots += np.random.default_rng(0).uniform(-0.1, 0.1, spots.shape)
    links = [(n, n + 1) for n in range(5000) if n % 5 < 4] + [(n, n + 5) for n in range(4995)]
    data = pathgen.Data(scans=[pathgen.Scan("hall", list(map(str, range(5000))), spots, links)])
    report = pathgen.verify(pathgen.sample(n=40, instructions=1, data=data))
    assert (report.instructions, report.true) == (40, 1)


def test_a_dask_cluster_gives_the_same_bytes(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "dask_cluster.py"
    subprocess.run([sys.executable, example, tmp_path / "dask.json"], check=True, timeout=300)
    pathgen.write(pathgen.sample("demo", n=5000), tmp_path / "here.json")
    assert (tmp_path / "dask.json").read_bytes() == (tmp_path / "here.json").read_bytes()
