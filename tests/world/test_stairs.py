import math
import random
from itertools import pairwise, product

import pytest

import pathgen
from tests.reference import corridor, dataset, episode, gist, paper_words, slope_of

SLOPES = {-1: "down", 0: "level", 1: "up"}


def floor_at(metres):
    """Twelve steps, 0.17 m high and 0.28 m deep, that begin 1 m along."""
    return 0.17 * min(12, max(0, math.floor((metres - 1) / 0.28 + 1)))


def staircase(spacing, measured=False):
    spots = [(0, n * spacing, floor_at(n * spacing)) for n in range(round(6 / spacing))]
    return corridor(*spots, heights=[0] * len(spots) if measured else None)


def lattice(seed, spacing, height):
    draw, cells = random.Random(seed), list(product(range(4), range(round(3 / spacing))))
    angle = draw.uniform(0, 1)
    spots = [
        (x, y, height(x * math.sin(angle) + y * math.cos(angle)) + draw.uniform(-0.03, 0.03))
        for x, y in ((i * spacing, j * spacing) for i, j in cells)
    ]
    links = [(a, b) for a, p in enumerate(cells) for b in range(a) if math.dist(p, cells[b]) < 1.5]
    return pathgen.Scan("house", list(map(str, cells)), spots, links)


@pytest.mark.parametrize("spacing", [0.1, 0.2, 0.25, 0.32, 0.5, 0.6, 1.0])
@pytest.mark.parametrize("measured", [False, True])
def test_a_staircase_is_one_flight_at_any_spacing(spacing, measured):
    scan = staircase(spacing, measured)
    for path, way in (scan.viewpoints, "up"), (scan.viewpoints[::-1], "down"):
        heading = 0.0 if way == "up" else math.pi
        text = pathgen.describe_path(path, scan, heading=heading)
        assert text.lower().count("stairs") == text.lower().count(f"{way} the stairs") == 1
        assert gist(text) == paper_words(scan.to_networkx(), path, heading)


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
def test_every_style_says_the_flight_and_refuses_its_absence(style):
    scan = staircase(0.25)
    flat = corridor(*((0, y, 0) for _, y, _ in scan.positions))
    said, level = (
        pathgen.describe_path(scan.viewpoints, house, heading=0.0, style=style)
        for house in (scan, flat)
    )
    for house, text, true in (scan, said, 1), (scan, level, 0), (flat, said, 0):
        made = dataset(house, episode(house, instructions=[text]))
        assert pathgen.verify(made, style=style).true == true


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spacing", [0.125, 0.25, 0.5])
def test_each_edge_of_a_rough_lattice_is_as_the_reference_says(seed, spacing):
    scan = lattice(seed, spacing, floor_at)
    graph, names = scan.to_networkx(), scan.viewpoints
    edges = zip(scan.edge_start, scan.edge_end, strict=True)
    expected = [slope_of(graph, names[a], names[b]) for a, b in edges]
    assert [SLOPES[slope] for slope in scan.edge_slope] == expected
    assert "up" in expected


@pytest.mark.parametrize(
    "height",
    [lambda y: 0, lambda y: y / 12, lambda y: 0.17 * (y > 1)],
    ids=["rough floor", "ramp", "one step"],
)
def test_what_is_no_flight(height):
    assert not lattice(0, 0.25, height).edge_slope.any()


def test_a_landing_parts_two_flights():
    rises = [0, 0.17, 0.34, 0.34, 0.34, 0.34, 0.51, 0.68]
    scan = corridor(*((0, 0.25 * n, z) for n, z in enumerate(rises)))
    assert [scan.exits[a][b].slope for a, b in pairwise(range(8))] == [1, 1, 0, 0, 0, 1, 1]
