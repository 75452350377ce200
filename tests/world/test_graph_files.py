"""Graph files that say more, or less, than one position for each node."""

import json

import pytest

import pathgen

XY = "".join(f'<key id="{it}" for="node" attr.name="{it}" attr.type="double"/>' for it in "xy")
YED = '<key id="g" for="node" yfiles.type="nodegraphics"/>'
DRAWN = '<data key="g"><y:ShapeNode><y:Geometry x="70" y="500"/></y:ShapeNode></data>'
RAISED = '<data key="z">1.25</data>'
Z = '<key id="z" {} attr.name="z" attr.type="double">{}</key>'


def node(name, x, more=""):
    return f'<node id="{name}"><data key="x">{x}</data><data key="y">1</data>{more}</node>'


def graphml(keys, *parts):
    return (
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" '
        f'xmlns:y="http://www.yworks.com/xml/graphml">{keys}<graph edgedefault="undirected">'
        f'{"".join(parts)}<edge source="a" target="b"/></graph></graphml>'
    )


def node_link(*nodes):
    nodes = [{"id": name, "pos": position} for name, *position in nodes]
    return json.dumps({"nodes": nodes, "links": [{"source": "a", "target": "b"}]})


def positions(folder, text):
    (path := folder / ("h.graphml" if text[0] == "<" else "h.json")).write_text(text)
    return pathgen.Data(scans=path).scan("h").positions.tolist()


@pytest.mark.parametrize("scope", ['for="node"', 'for="all"', ""])
def test_a_key_s_default_counts(tmp_path, scope):
    keys = XY + Z.format(scope, "<default>1.5</default>")
    text = graphml(keys, node("a", 0), node("b", 2, RAISED))
    assert positions(tmp_path, text) == [[0, 1, 1.5], [2, 1, 1.25]]


def test_yed_s_drawing_does_not_replace_positions(tmp_path):
    text = graphml(XY + YED, node("a", 0, DRAWN), node("b", 2, DRAWN))
    assert positions(tmp_path, text) == [[0, 1, 0], [2, 1, 0]]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (graphml(XY, node("a", 0), node("b", 2), node("a", 1)), "node a twice"),
        (graphml(XY + XY, node("a", 0), node("b", 2)), "key x twice"),
        (graphml(XY, node("a", 0)), "ends at b"),
        (graphml(XY, node("a", 0), "</graph><graph>", node("b", 2)), "several graphs"),
        (graphml(XY + Z.format("", ""), node("a", 0), node("b", 2, RAISED)), "node a has no z"),
        (graphml(YED, *(f'<node id="{it}">{DRAWN}</node>' for it in "ab")), "y points down"),
        (node_link(("a", 0, 0), ("b", 2, 0), ("a", 1, 0)), "node a twice"),
        (node_link(("a", 0, 0, 1.5), ("b", 2, 0)), "node b has no z"),
        (node_link(("a", 0, 0), ("b", 200, 0)), "pixels, whose y points down"),
        ('{"nodes": {"a": [0, 0, 0], "a": [1, 0, 0]}, "edges": {}}', "node a twice"),
        (
            '{"nodes": {"a": [0, 0, 0], "b": [1, 0, 0], "c": [2, 0, 0]}, '
            '"edges": {"e": {"nodes": ["a", "b"]}, "e": {"nodes": ["b", "c"]}}}',
            "edge e twice",
        ),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, text, problem):
    with pytest.raises(pathgen.PathgenError, match=problem):
        positions(tmp_path, text)


def test_several_graphs_are_all_kept(tmp_path):
    (tmp_path / "other").mkdir()
    files = [tmp_path / name for name in ("one.json", "two.json", "other/one.json")]
    for file in files:
        file.write_text(node_link(("a", 0, 0), ("b", 2, 0)))
    routes = pathgen.sample(n="all", min_edges=1, data=pathgen.Data(scans=files[:2]))
    assert {route.scan for route in routes} == {"one", "two"}
    with pytest.raises(pathgen.PathgenError, match="Two scans are named one"):
        pathgen.Data(scans=files)
