import math
import sys
import unicodedata
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathgen
from pathgen.routes.routes import Pose
from pathgen.styles.loader import load_style
from pathgen.styles.metric import follow
from pathgen.styles.metric.grammar import parse
from pathgen.styles.metric.speak import plan, speak
from tests import reference

SPANISH = Path(__file__).parents[2] / "examples" / "spanish.toml"
seeds = st.integers(0, 10**6)


@pytest.mark.parametrize("name", ["paper", "precise", SPANISH])
@given(seed=seeds, detail=st.integers(0, 6))
def test_speaking_then_parsing_returns_the_route(name, seed, detail):
    table, walks = load_style(name).table, reference.wander(reference.random_house(seed), seed)
    routes = plan(walks.events, table, detail)
    texts = speak(routes, table, np.arange(len(walks), dtype=np.uint64) + seed, 3).instructions
    for route, wordings, path, heading in zip(
        routes.tolist(), texts, walks.paths(), walks.headings, strict=True
    ):
        for text in wordings:
            parsed = parse(text, table)
            assert (parsed.route, parsed.stops) == (route, True)
            assert " ".join(parsed.sentences) == text
        measured = follow.measure(Pose.of(walks.scan, path[0], heading), path)
        assert all(all(it.fits(leg)) for it, leg in zip(measured, route, strict=True))


def test_what_a_text_means():
    first, second = pathgen.parse(
        "TURN  left\r\nand go straight for 1 meter.Go down the stairs. stop ."
    )
    assert (first.turn, first.move) == ((-1, 30, 120), (0, 0, 1.5))
    assert (second.turn, second.move) == ((0, -math.inf, 30), (-1, 0, math.inf))
    whole, half = pathgen.parse(
        "Go forward for 3 meters. Go forward for 3.0 meters.", style="precise"
    )
    assert (whole.move, half.move) == ((0, 2.5, 3.5), (0, 2.75, 3.25))


def test_accents_may_be_composed_either_way():
    text = "Gira a la derecha. Después, avanza 2,5 metros. Espera aquí."
    (leg,) = pathgen.parse(unicodedata.normalize("NFD", text), style=SPANISH)
    assert (leg.turn, leg.move) == ((1, 30, 120), (0, 2.25, 2.75))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Walk past the sofa.",
        "Turn left and",
        "Stop. Go up the stairs.",
        "Don't turn left and go up the stairs. Stop.",
        *(f"Go forward for {n} meters." for n in ("0", "-2", "03", "2.5", "9" * 5000, "٣")),
    ],
)
def test_text_outside_the_grammar_is_refused(text):
    with pytest.raises(pathgen.PathgenError, match="style paper"):
        pathgen.parse(text)


@pytest.mark.parametrize("piece", ["Turn left and go up the stairs. ", "turn ", "1.", " ", "é"])
def test_the_parser_does_linear_work(piece):
    def calls(repeats):
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            pathgen.parse(piece * repeats)
        except pathgen.PathgenError:
            pass
        finally:
            sys.setprofile(None)
        return len(events)

    calls(1)
    assert calls(2000) <= 10.1 * calls(200)


@given(seed=seeds)
def test_the_follower_agrees_with_brute_force(seed):
    scan = reference.random_house(seed, size=16)
    graph, walks = scan.to_networkx(), reference.wander(scan, seed, count=1)
    start, heading = walks.viewpoint_paths()[0][0], walks.headings[0]
    by_words = {}
    for path in nx.all_simple_paths(graph, start, set(graph) - {start}, cutoff=3):
        by_words.setdefault(tuple(reference.paper_words(graph, path, heading)), []).append(path)
    for words, paths in list(by_words.items())[:15]:
        episodes = reference.dataset(scan, reference.episode(scan, paths[0], heading))
        text = next(iter(pathgen.describe(episodes))).instructions[0]
        found = pathgen.follow(text, scan, start, heading)
        assert not found.undecided
        assert sorted(it for it in found.walks if len(it) <= 4) == sorted(paths)
        for walk in found.walks:
            assert len(set(walk)) == len(walk)
            assert tuple(reference.paper_words(graph, walk, heading)) == words


def test_a_search_that_reaches_the_bound_is_undecided_and_never_unique():
    # Every rising run of viewpoints along one line fits: about 2^28 walks, all to one goal.
    spots = [(0, 0.1 * at, 0) for at in range(29)] + [(0, 9, 0)]
    links = [(a, b) for a in range(30) for b in range(a)]
    scan = pathgen.Scan("line", [f"v{at}" for at in range(30)], spots, links)
    text = "Go straight for 9 meters. Stop."
    episodes = reference.dataset(scan, reference.episode(scan, ["v0", "v29"], 0, [text]))
    report = pathgen.verify(episodes)
    assert (report.true, report.undecided, report.unique_goal, report.within_3m) == (1, 1, 0, 0)
    assert list(pathgen.describe(episodes, style="precise")) == []
