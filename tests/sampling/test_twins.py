"""Twins by side, distance and angle, checked by followers that share no code with pathgen."""

import math
import re
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image, ImageDraw

import pathgen
from tests import reference
from tests.sampling.test_maps import OFFICE, halls, office_walls, saved

pytestmark = pytest.mark.usefixtures("run")
MAP = OFFICE / "office.yaml"
KINDS = ["side", "distance", "angle"]
ORDER = re.compile(r"turn (?:(\d+) degrees )?(left|right)|([\d.]+) meter")


def on(file=MAP, n=24, **options):
    return list(pathgen.pairs(n=n, data=pathgen.Data(scans=file), **{"vary": KINDS} | options))


def in_twos(episodes):
    episodes = list(episodes)
    for one, other in zip(episodes[::2], episodes[1::2], strict=True):
        assert (one.extra["twin_id"], other.extra["twin_id"]) == (other.path_id, one.path_id)
        assert (one.scan, one.heading) == (other.scan, other.heading)
        yield one, other


def differing(one, other, index=0):
    texts = (re.findall(r"\d+\.\d+|\w+|\S", it.instructions[index]) for it in (one, other))
    (words,) = (words for words in zip(*texts, strict=True) if words[0] != words[1])
    return words


def followed(text, x, y, yaw):
    """Return the place after each centimetre of doing what it says. A bare turn is square."""
    line = []
    for degrees, side, metres in ORDER.findall(text.lower()):
        yaw += math.radians(float(degrees or 90)) * {"left": 1, "right": -1, "": 0}[side]
        for _ in range(round(100 * float(metres or 0))):
            x, y = x + math.cos(yaw) / 100, y + math.sin(yaw) / 100
            line.append((x, y))
    return line


def assert_each_text_is_true_of_one(episodes):
    episodes = list(episodes)
    swapped = [a.edited(b.instructions) for two in in_twos(episodes) for a, b in (two, two[::-1])]
    assert pathgen.verify(episodes, truth_only=True).true == 1
    assert pathgen.verify(swapped, truth_only=True).untrue == 1


@pytest.mark.parametrize(
    "options",
    [
        {"instructions": 2},
        {"turn": 30, "stride": 0.4, "radius": 0.35, "seed": 1},
        {"turn": 20, "stride": 0.1, "min_distance": 4, "max_edges": 3},
        {"style": "paper", "vary": ["side", "distance"], "stride": 0.3},
    ],
)
def test_doing_what_each_twin_says_leads_clear_of_the_walls_to_its_own_goal(options):
    episodes = on(**options)
    turn, stride = options.get("turn", 15), options.get("stride", 0.25)
    for one, other in in_twos(episodes):
        assert one.extra["start_pose"] == other.extra["start_pose"]
        assert round(math.degrees(one.extra["start_pose"]["yaw"])) % 90 == 0
        assert math.dist(one.positions[-1], other.positions[-1]) >= 2
        for index in range(options.get("instructions", 1)):
            words = differing(one, other, index)
            kind = one.extra["twin_kind"]
            if kind == "side":
                assert set(words) == {"left", "right"}
            else:
                assert abs(float(words[0]) - float(words[1])) >= (30 if kind == "angle" else 2)
        where = one.extra["twin_move" if kind == "distance" else "twin_turn"]
        sentences = (it.instructions[0].split(". ")[where["leg"]] for it in (one, other))
        assert len(set(sentences)) == 2
        assert one.positions[: where["step"] + 1] == other.positions[: where["step"] + 1]
    for episode in episodes:
        for text in episode.instructions:
            line = followed(text, **episode.extra["start_pose"])
            assert math.dist(line[-1], episode.positions[-1][:2]) < 0.005, text
            assert office_walls().query(line)[0].min() > options.get("radius", 0.2), text
            assert all(int(degrees or 0) % turn == 0 for degrees, *_ in ORDER.findall(text.lower()))
        steps = np.hypot(*np.diff(episode.positions, axis=0).T[:2])
        assert set(steps.round(2)) <= {0, stride}
        assert (
            options.get("min_distance", 2) <= episode.distance <= 2.5 * options.get("max_edges", 4)
        )
    assert_each_text_is_true_of_one(episodes)


def test_no_habit_scores():
    """Within each kind, sides and orders are even, and do not simply alternate."""
    firsts = {kind: [] for kind in KINDS}
    for one, other in in_twos(on(n=72)):
        words, kind = differing(one, other), one.extra["twin_kind"]
        rises = words[0] == "left" if kind == "side" else float(words[0]) < float(words[1])
        firsts[kind].append((rises, one.extra.get("twin_turn", {}).get("side")))
        if kind != "angle":
            assert set(re.findall(r"(\d+) degrees", one.instructions[0])) <= {"90"}
    assert Counter(firsts["side"]) == {(True, "left"): 12, (False, "right"): 12}
    assert Counter(firsts["distance"]) == {(True, None): 12, (False, None): 12}
    assert list(Counter(firsts["angle"]).values()) == [6] * 4
    assert all(len({first[0] for first in each[::2]}) == 2 for each in firsts.values())


@pytest.mark.parametrize("where", [{"data": pathgen.Data(scans=MAP)}, {"env": "demo"}])
def test_twins_in_the_motion_style(where):
    twins = list(pathgen.pairs(n=12, vary=KINDS, style="motion", instructions=2, **where))
    for one, other in in_twos(twins):
        assert differing(one, other, 0) and differing(one, other, 1)
        assert one.positions[0] == other.positions[0]
        assert math.dist(one.positions[-1], other.positions[-1]) >= 2
    assert_each_text_is_true_of_one(twins)


def test_a_small_room_and_a_narrow_corridor_that_lies_askew():
    room = Image.new("L", (100, 100), 0)
    ImageDraw.Draw(room).rectangle((5, 5, 94, 94), 254)
    assert len(on(saved(room), 12)) == 24
    corridor = saved(halls((20, 60), (380, 200), width=20))
    for episode in on(corridor, 8, vary=["side", "distance"]):
        askew = math.degrees(episode.extra["start_pose"]["yaw"] + math.atan2(140, 360))
        assert abs(math.remainder(askew, 90)) < 3
    with pytest.raises(pathgen.PathgenError, match=r"gave up at pair 1.*differ in their angle"):
        on(corridor, 1, vary="angle")


def test_a_default_length_gives_way_to_one_that_is_given():
    assert min(episode.distance for episode in on(n=3, min_edges=6)) >= 6
    assert max(episode.distance for episode in on(n=3, vary="side", max_edges=1)) <= 2.5


def test_seeds_workers_and_exclude_on_a_map():
    first = on(n=6)
    assert first == on(n=6, jobs=2) != on(n=6, seed=1)
    tracks = [episode.positions for episode in on(n=6, exclude=first)]
    assert not any(episode.positions in tracks for episode in first)


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (("--scans", MAP, "--vary", "colour"), "Choose from side, distance, angle"),
        (("--scans", MAP, "--n", "all"), "Give --n a number"),
        (("--scans", MAP, "--style", "natural"), "natural gives no metres"),
        (("--scans", MAP, "--style", "paper", "--vary", "angle"), "paper gives no degrees"),
        (("--scans", MAP, "--unique"), "--unique is for shortest paths"),
        (("--scans", MAP, "--stride", 0.33), "Give a --turn such as"),
        (("--scans", MAP, "--turn", 90, "--vary", "angle"), "Give a smaller --turn"),
        (("--scans", MAP, "--env", "demo"), "Drop one"),
        (("--env", "demo", "--style", "natural", "--vary", "distance"), "gives no metres"),
        (("--env", "demo", "--style", "paper", "--vary", "angle"), "gives no degrees"),
        (("--env", "demo", "--radius", 0.3), "--radius is for a map"),
        (("--env", "demo", "--turn", 30), "give them to `export`"),
    ],
)
def test_what_makes_no_twins_is_refused(run, flags, problem):
    result = run("pairs", *flags, "--out", "a.json")
    assert result.exit_code == 2 and problem in " ".join(result.output.split()), result.output
    assert not Path("a.json").exists()


@pytest.mark.parametrize(("kind", "style"), [("distance", "paper"), ("angle", "precise")])
def test_on_a_graph_the_legs_differ_as_the_word_says(kind, style):
    scan = reference.random_house(3, size=30)
    graph, data = scan.to_networkx(), pathgen.Data(scans=[scan])
    twins = list(pathgen.pairs(data=data, vary=kind, style=style, min_edges=1, max_edges=3))
    rises = []
    for one, other in in_twos(twins):
        assert one.path[0] == other.path[0] and one.extra["twin_kind"] == kind
        assert nx.dijkstra_path_length(graph, one.path[-1], other.path[-1]) >= 3
        leg = one.extra["twin_turn" if kind == "angle" else "twin_move"]["leg"]
        legs = [reference.legs(graph, it.path, it.heading)[leg] for it in (one, other)]
        sizes = [abs(it[0]) if kind == "angle" else it[2] for it in legs]
        said = list(map(float, differing(one, other)))
        assert said == pytest.approx(sizes, abs=7.5 if kind == "angle" else 0.5)
        assert abs(sizes[0] - sizes[1]) >= (30 if kind == "angle" else 2)
        rises.append(sizes[0] < sizes[1])
    assert len(rises) > 10 and abs(2 * sum(rises) - len(rises)) <= 1
    assert pathgen.verify(twins).within_3m == 1
    assert_each_text_is_true_of_one(twins)


def test_kinds_share_n_on_a_graph(run):
    flags = "--env", "demo", "--vary", "angle", "--vary", "side", "--max-edges", 5
    assert run("pairs", *flags, "--n", 5, "--out", "a.json").exit_code == 0
    twins = pathgen.read("a.json")
    assert [one.extra["twin_kind"] for one, _ in in_twos(twins)] == ["side"] * 3 + ["angle"] * 2
    assert_each_text_is_true_of_one(twins)
