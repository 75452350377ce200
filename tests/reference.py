"""Houses for tests, and an independent statement of the rules in plain Python on networkx."""

import cmath
import json
import math
import random
import re
import statistics
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np

import pathgen
from pathgen.routes.walks import Walks


def random_house(seed, size=25, name="house"):
    """Scattered viewpoints on two levels, linked when near."""
    draw = random.Random(seed)
    spots = [
        (draw.uniform(0, 12), draw.uniform(0, 12), draw.choice([0, 0, 0, 0.8])) for _ in range(size)
    ]
    links = [(a, b) for a in range(size) for b in range(a) if math.dist(spots[a], spots[b]) < 3.6]
    return pathgen.Scan(name, [f"v{node}" for node in range(size)], spots, links)


def corridor(*spots, name="house", heights=None):
    names = [f"v{node}" for node in range(len(spots))]
    spots = [(*spot, 0)[:3] for spot in spots]
    return pathgen.Scan(name, names, spots, list(pairwise(range(len(spots)))), heights)


def episode(scan, path=None, heading=0.0, instructions=(), path_id=1):
    return pathgen.Episode(
        path_id=path_id,
        scan=scan.name,
        path=list(path or scan.viewpoints),
        heading=heading,
        instructions=list(instructions),
    )


def dataset(scan, *episodes):
    return pathgen.Dataset(episodes, pathgen.Data(scans=[scan]))


def connectivity(scan):
    """The scan as the records of a connectivity file."""
    graph = scan.to_networkx()
    return [
        {
            "image_id": name,
            "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1],
            "included": True,
            "unobstructed": [graph.has_edge(name, other) for other in graph],
            "height": 1.5,
        }
        for name, (x, y, z) in graph.nodes(data="position")
    ]


def matterport_graph(folder, scan):
    nodes = json.loads((folder / "connectivity" / f"{scan}_connectivity.json").read_text())
    graph = nx.Graph(measured_heights=True)
    for node in nodes:
        if node["included"]:
            graph.add_node(node["image_id"], position=node["pose"][3:12:4], height=node["height"])
    for node in nodes:
        for other, linked in zip(nodes, node["unobstructed"], strict=True):
            if linked and node["included"] and other["included"]:
                length = math.dist(node["pose"][3:12:4], other["pose"][3:12:4])
                graph.add_edge(node["image_id"], other["image_id"], weight=length)
    return graph


def shortest_paths(graph, fewest=5, most=10):
    paths = (path for _, found in nx.all_pairs_dijkstra_path(graph) for path in found.values())
    return {tuple(path) for path in paths if fewest <= len(path) - 1 <= most}


@cache
def flight_edges(graph):
    """The upward edges of each run of low steps that climbs over 0.3 m."""
    at = dict(graph.nodes(data="position"))
    lengths = [math.dist(at[a], at[b]) for a, b in graph.edges]
    if graph.graph["measured_heights"] and not (lengths and statistics.median(lengths) < 1):
        return set()

    def rise(a, b):
        return round(at[b][2] - at[a][2], 8)

    def across(a, b):
        return math.dist(at[a][:2], at[b][:2])

    def in_line(step, edge):
        if min(across(*step), across(*edge)) < 0.05:
            return False
        u, v = (complex(*at[b][:2]) - complex(*at[a][:2]) for a, b in (step, edge))
        return round(abs(math.degrees(cmath.phase(v / u))), 8) <= 30

    both_ways = graph.to_directed().edges
    steps = {edge for edge in both_ways if rise(*edge) > max(0.05, across(*edge) / 4)}
    rising = nx.DiGraph(steps)

    def cross_tread(step, tread):
        for edge in ((tread[-1], node) for node in graph[tread[-1]]):
            depth = round(sum(across(*part) for part in (*pairwise(tread), edge)), 8)
            if edge in steps and in_line(step, edge):
                rising.add_edges_from(pairwise(tread))
            elif abs(rise(*edge)) <= 0.05 and depth <= 0.4 and in_line(step, edge):
                cross_tread(step, [*tread, edge[1]])

    for step in steps:
        cross_tread(step, [step[1]])
    found = {
        (a, b)
        for a, b in rising.edges
        for foot in {a} | nx.ancestors(rising, a)
        for top in {b} | nx.descendants(rising, b)
        if rise(foot, top) > 0.3
    }
    return {(a, b) for a, b in found if (b, a) not in found}


def slope_of(graph, a, b):
    start, end = graph.nodes[a], graph.nodes[b]
    dz = end["position"][2] - start["position"][2]
    rises, limit = [dz], 0.3
    if graph.graph["measured_heights"]:
        rises, limit = [dz, dz - end["height"] + start["height"]], 0.2
    if min(rises) > limit or max(rises) < -limit:
        return "up" if dz > 0 else "down"
    flights = flight_edges(graph)
    return "up" if (a, b) in flights else "down" if (b, a) in flights else "level"


def legs(graph, path, heading, as_published=False):
    """[turn, slope, metres, drift] of each leg. The side comes from a cross product."""
    snapped = math.radians(math.floor(math.degrees(heading % math.tau) / 30 + 0.5) * 30)
    fx, fy = math.sin(snapped), math.cos(snapped)
    found, bearings = [], [0]  # Those of the leg's edges so far, from that of its first.
    for a, b in pairwise(path):
        start, end = graph.nodes[a], graph.nodes[b]
        dx, dy, dz = (q - p for p, q in zip(start["position"], end["position"], strict=True))
        turn = 0
        if math.hypot(dx, dy) >= 0.05:
            turn = round(-math.degrees(math.atan2(fx * dy - fy * dx, fx * dx + fy * dy)), 8)
            fx, fy = dx, dy
        slope = slope_of(graph, a, b)
        bearings.append(bearings[-1] + turn)
        widest = round(max((bearings[-1] - earlier for earlier in bearings), key=abs), 6)
        if not found or abs(turn) > 30 or slope != found[-1][1]:
            found.append([turn, slope, 0, 0])
            bearings = [0]
        elif abs(widest) > 60 and slope == "level" and not as_published:
            found.append([widest, slope, 0, 0])
            bearings = [0]
        found[-1][2] += math.hypot(dx, dy, dz)
        found[-1][3] = max(found[-1][3], abs(bearings[-1]) if slope == "level" else 0)
    return found


def bends(graph, path):
    return len(legs(graph, path, 0)) > len(legs(graph, path, 0, as_published=True))


def paper_words(graph, path, heading, as_published=False):
    """The words that carry the meaning, as `gist` finds them in a text."""
    words = []
    for turn, slope, metres, _ in legs(graph, path, heading, as_published):
        if abs(turn) > 30:
            words.append("around" if abs(turn) > 120 else "left" if turn < 0 else "right")
        words += [str(max(1, math.floor(metres + 0.5))) if slope == "level" else slope, "."]
    return [*words, "."]


def gist(text):
    return re.findall(r"left|right|around|\bup\b|down|\d+|\.", text)


def wander(scan, seed, count=20):
    """Random walks, which may loop and go straight back."""
    draw = np.random.default_rng(seed)
    paths = [[int(start)] for start in draw.choice(scan.edge_start, count)]
    for path in paths:
        for _ in range(draw.integers(1, 9)):
            path.append(int(draw.choice(list(scan.exits[path[-1]]))))
    return Walks.of(scan, paths, draw.uniform(-7, 7, count))
