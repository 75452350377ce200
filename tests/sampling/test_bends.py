"""Small turns that add up to over 60° are never called straight."""

import json
import math
import re

import numpy as np
import pytest

import pathgen
from tests import reference

STYLES = "paper", "precise", "natural"


def arc(*turns, metres=2):
    bearings = np.radians(np.cumsum([0, *turns]))
    steps = metres * np.c_[np.sin(bearings), np.cos(bearings)]
    return reference.corridor((0, 0), *map(tuple, np.cumsum(steps, axis=0)))


def described(scan, **flags):
    return pathgen.describe(reference.dataset(scan, reference.episode(scan)), **flags)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("turns", "sides"),
    [
        ((25, 25, 25, 0), ["right"]),
        ((-25, 10, -25, -25, 0), ["left"]),
        ((-28, 25, 25, 25, 0), ["right"]),
        ((25, 25, 25, -25, -25, -25, 0), ["right", "left"]),
        ((25, 25, -25, -25, 25), []),
    ],
)
def test_a_bend_is_said(style, turns, sides):
    scan = arc(*turns)
    made = described(scan, style=style)
    for text in made[0].instructions:
        assert re.findall("left|right", text) == sides
        assert scan.viewpoints in pathgen.follow(text, scan, "v0", 0.0, style=style).walks
    assert pathgen.verify(made).true == 1


@pytest.mark.parametrize("style", STYLES)
def test_text_is_judged_by_the_rules_that_made_it(style, tmp_path):
    scan, file = arc(25, 25, 25, 0), tmp_path / "old.json"
    pathgen.write(described(scan, style=style, as_published=True), file)
    meta = json.loads((tmp_path / "old.json.meta.json").read_text())
    assert "rules" not in meta  # As in the files of earlier releases.

    def true(**flags):
        stored = pathgen.read(file, pathgen.Data(scans=[scan]))
        return pathgen.verify(stored, style=style, **flags).true

    assert true() == 1
    (tmp_path / "old.json.meta.json").unlink()
    assert (true(), true(as_published=True)) == (0, 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_pool_loses_just_the_paths_that_bend(seed):
    draw = np.random.default_rng(seed)
    angles = np.sort(draw.uniform(0, math.tau, 40))
    spots = np.c_[np.sin(angles), np.cos(angles), 0 * angles] * draw.uniform(7, 7.4, (40, 1))
    links = [(a, b) for a in range(40) for b in range(a) if math.dist(spots[a], spots[b]) < 3]
    scan = pathgen.Scan("ring", [f"v{node}" for node in range(40)], spots, links)
    graph = scan.to_networkx()
    every = reference.shortest_paths(graph, 2, 10)
    straight = {path for path in every if not reference.bends(graph, path)}
    made = pathgen.sample(n="all", data=pathgen.Data(scans=[scan]), min_edges=2, instructions=1)
    assert {tuple(episode.path) for episode in made} == straight
    assert made.meta["left_out_of_pool"]["bends"] == len(every) - len(straight) > 0


def test_a_changed_graph_is_refused_until_the_paths_are_worded_anew(tmp_path):
    scan, file = arc(90, 0), tmp_path / "made.json"
    pathgen.write(described(scan), file)
    backwards = pathgen.Scan(
        scan.name, scan.viewpoints[::-1], scan.positions[::-1], [(0, 1), (1, 2), (2, 3)]
    )
    assert pathgen.verify(pathgen.read(file, pathgen.Data(scans=[backwards]))).true == 1
    mirrored = pathgen.read(file, pathgen.Data(scans=[arc(-90, 0)]))
    for use in pathgen.verify, pathgen.audit, pathgen.counterfactuals:
        with pytest.raises(pathgen.PathgenError, match="graph of scan house has changed"):
            use(mirrored)
    assert "left" in pathgen.describe(mirrored)[0].instructions[0]
