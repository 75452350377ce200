"""Routes on maps that the tests draw, checked against their pixels."""

import cmath
import json
import math
import re
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

import pathgen

pytestmark = pytest.mark.usefixtures("run")
OFFICE = Path(__file__).parents[2] / "examples/office"
NAMED = {"scans": OFFICE / "office.yaml", "rooms": OFFICE / "names.csv"}


def saved(image, /, **keys):
    image.save("map.png")
    keys = {"image": "map.png", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0} | keys
    keys = {"occupied_thresh": 0.65, "free_thresh": 0.196} | keys
    Path("map.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items()))
    return "map.yaml"


def halls(*points, width=30):
    image = Image.new("L", (400, 400), 205)
    for grey, size in (0, width + 8), (254, width):
        ImageDraw.Draw(image).line(points, grey, size, joint="curve")
    return image


def sampled(file, n=40, **options):
    return list(pathgen.sample(n=n, data=pathgen.Data(scans=file), **options))


def places(episodes):
    return np.array([complex(x, y) for route in episodes for x, y, _ in route.positions])


@cache
def office_walls():
    pixels = np.array(Image.open(OFFICE / "office.png"))[::-1]
    return KDTree((np.argwhere(pixels != 254)[:, ::-1] + 0.5) * 0.05)


def once_under_way(episode):
    return episode.instructions[0].split("meter", 1)[1]


@pytest.mark.parametrize("degrees", [0, 10, 22, 45, 70])
def test_a_straight_corridor_has_no_turn(degrees):
    way = cmath.rect(180, math.radians(degrees))
    file = saved(halls((200 - way.real, 200 - way.imag), (200 + way.real, 200 + way.imag)))
    assert not re.search("(?i)turn", " ".join(map(once_under_way, sampled(file))))


def test_the_first_row_is_the_top_and_the_origin_places_it():
    # In the image it runs down the left edge and then along the bottom: a left turn from the top.
    file = saved(halls((40, 20), (40, 360), (380, 360)), origin=[10, -5, 0])
    episodes = sampled(file, 100)
    on_image = places(episodes) - (10 - 5j)
    assert ((abs(on_image.real - 2) < 0.6) | (abs(on_image.imag - 2) < 0.6)).all()
    seen = set()
    for episode in episodes:
        start, goal = places([episode])[[0, -1]] - (10 - 5j)
        if min(start.imag, goal.real) > 5 or min(start.real, goal.imag) > 5:
            seen.add(side := "left" if start.imag > 5 else "right")
            assert re.findall("left|right", once_under_way(episode)) == [side]
    assert seen == {"left", "right"}


@pytest.mark.parametrize("radius", [0.2, 0.4])
def test_routes_keep_off_the_walls_are_short_and_spread(radius):
    walls = office_walls()
    episodes = sampled(OFFICE / "office.yaml", 200, radius=radius)
    points = places(episodes)
    assert walls.query(np.c_[points.real, points.imag])[0].min() >= radius - 0.02
    assert len({(int(point.real // 7), int(point.imag // 4.7)) for point in points}) == 9
    assert len({json.dumps(route.positions) for route in episodes}) == 200
    free = {
        (x, y) for x in range(88) for y in range(56) if walls.query((x / 4, y / 4))[0] >= radius
    }
    grid = nx.Graph()
    for x, y in free:
        near = ((x + dx, y + dy) for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)))
        grid.add_weighted_edges_from(
            ((x, y), cell, math.dist((x, y), cell) / 4) for cell in near if cell in free
        )
    for episode in episodes[::25]:
        ends = (
            min(free, key=lambda at, end=end: math.dist(at, np.multiply(end[:2], 4)))
            for end in (episode.positions[0], episode.positions[-1])
        )
        assert episode.distance < 1.15 * nx.dijkstra_path_length(grid, *ends) + 0.5


def followed(words, episode):
    """Return a place for each centimetre of doing what they say, and the degrees of each turn."""
    line, facing, turns = [places([episode])[0]], episode.heading, []
    for said in re.finditer(
        r"turn [^.,\n]*?(degrees( left)?|around)|\d+ (meter|cm)", words.lower()
    ):
        number = int(next(iter(re.findall(r"\d+", said[0])), 180))
        if said[0].startswith("turn"):
            turns.append(-number if "left" in said[0] else number)
            facing += math.radians(turns[-1])
        else:
            along = np.arange(1, number * (1 if said[3] == "cm" else 100) + 1) / 100
            line.extend(line[-1] + along * complex(math.sin(facing), math.cos(facing)))
    return np.array(line), turns


def assert_drivable(words, episode):
    line, _ = followed(words, episode)
    assert abs(line[-1] - places([episode])[-1]) < 0.005, words
    assert office_walls().query(np.c_[line.real, line.imag])[0].min() > 0.2, words


@pytest.mark.parametrize(("turn", "stride"), [(15, 0.25), (30, 0.4), (22.5, 0.1)])
def test_precise_words_are_whole_actions_that_lead_exactly_along_the_route(run, turn, stride):
    flags = "--style", "precise", "--turn", turn, "--stride", stride, "--n", 60, "--out", "a.json"
    assert run("sample", "--scans", NAMED["scans"], *flags).exit_code == 0
    episodes = list(pathgen.read("a.json"))
    for episode in episodes:
        assert_drivable(text := episode.instructions[0], episode)
        assert all(degrees % turn == 0 for degrees in followed(text, episode)[1])
        assert abs(np.diff(places([episode]))) == pytest.approx(stride, abs=0.001)
    assert 0.7 < np.mean([it.instructions[0].startswith("Turn") for it in episodes]) < 1


@pytest.mark.parametrize(
    ("style", "turn"), [("precise", 15), ("paper", 15), ("natural", 15), ("paper", 10)]
)
def test_no_move_leads_through_a_wall(style, turn):
    routes = pathgen.sample(
        n=60, data=pathgen.Data(**NAMED), style=style, turn=turn, instructions=1
    )
    pathgen.export(routes, "chat", "chat.jsonl")
    for line, episode in zip(Path("chat.jsonl").read_text().splitlines(), routes, strict=True):
        assert_drivable(json.loads(line)["messages"][1]["content"], episode)


def test_the_paper_style_says_every_turn_and_every_leg_s_exact_length():
    for episode in sampled(NAMED["scans"], 60):
        strides = np.diff(places([episode]))
        facings = np.r_[1j * cmath.rect(1, -episode.heading), strides]
        turns = np.angle(facings[:-1] / facings[1:], deg=True).round()
        legs = np.diff([0, *np.flatnonzero(turns[1:]) + 1, len(strides)]) / 4
        sides = [
            "around" if abs(it) == 180 else "left" if it < 0 else "right" for it in turns if it
        ]
        assert re.findall("left|right|around", episode.instructions[0]) == sides
        assert list(map(int, re.findall(r"\d+", episode.instructions[0]))) == legs.tolist()


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (("--scans", NAMED["scans"], "--stride", 0.33), "Give a --turn such as"),
        (("--scans", NAMED["scans"], "--turn", 0), "Give 1 to 90"),
        (("--env", "demo", "--turn", 30), "shape the routes on a map"),
    ],
)
def test_actions_that_make_no_route_are_refused(run, flags, problem):
    result = run("sample", *flags, "--out", "a.json")
    assert result.exit_code == 2 and problem in " ".join(result.output.split()), result.output


def test_specks_rays_and_unknown_space_make_no_routes():
    image = halls((20, 60), (380, 60), width=40)
    draw = ImageDraw.Draw(image)
    draw.polygon([(200, 75), (185, 390), (215, 390)], 254)
    draw.ellipse((300, 300, 330, 330), 254)
    assert places(sampled(saved(image, free_thresh=0.25))).imag.min() > 15.5


def test_negate_and_the_modes_give_the_same_map():
    grey = np.array(halls((40, 20), (40, 360), (380, 360)))
    raw = np.select([grey == 254, grey == 0], [0, 100], 255).astype(np.uint8)
    clear = np.dstack([grey] * 3 + [np.where(grey == 205, 0, 255).astype(np.uint8)])
    forms = (
        (grey, {}),
        (255 - grey, {"negate": 1}),
        (raw, {"mode": "raw"}),
        (clear, {"mode": "scale"}),
    )
    found = [sampled(saved(Image.fromarray(pixels), **keys), 10) for pixels, keys in forms]
    assert all(routes == found[0] for routes in found)


def test_routes_keep_to_a_map_and_to_its_mask(run):
    mask = Image.new("L", (10, 200), 255)
    ImageDraw.Draw(mask).rectangle((3, 0, 6, 200), 0)  # From x = 9.8 to 10.2.
    saved(mask, resolution=0.1, origin=[9.5, 0, 0])
    flags = "sample", "--scans", NAMED["scans"], "--n", 30
    run(*flags, "--out", "alone.json")
    assert run(*flags, "--scans", "map.yaml", "--out", "both.json").exit_code == 0
    alone, both = (places(pathgen.read(name)) for name in ("alone.json", "both.json"))
    assert abs(alone.real - 10).min() < 0.2 and abs(both.real - 10).min() > 0.39
    assert office_walls().query(np.c_[both.real, both.imag])[0].min() > 0.18
    assert "30,000 square metres" in " ".join(run("sample", "--help").stdout.split())


def test_shards_and_workers_change_no_record():
    data = pathgen.Data(**NAMED)
    options = {"n": 30, "data": data, "style": "natural"}
    whole = list(pathgen.sample(**options))
    assert [route for k in (1, 2) for route in pathgen.sample(**options, shard=(k, 2))] == whole
    assert list(pathgen.sample(**options, jobs=2)) == whole


def ends(episodes):
    return {(*episode.positions[0], *episode.positions[-1]) for episode in episodes}


def test_exclude_keeps_one_sample_out_of_another(run):
    sample = "sample", "--scans", NAMED["scans"], "--instructions", 1
    run(*sample, "--n", 50, "--out", "test.json")
    run(*sample, "--n", 300, "--out", "leaky.json")
    assert run(*sample, "--n", 300, "--exclude", "test.json", "--out", "train.json").exit_code == 0
    test, leaky, train = (pathgen.read(f"{name}.json") for name in ("test", "leaky", "train"))
    assert ends(test) < ends(leaky)
    assert len(ends(train) - ends(test)) == 300
    assert [episode.path_id for episode in train] == list(range(1_000_000, 1_000_300))
    assert train.meta["left_out_of_pool"] == {"excluded": 50}
    shards = (sampled(NAMED["scans"], 30, exclude=test, shard=(k, 2)) for k in (1, 2))
    assert [route for shard in shards for route in shard] == sampled(
        NAMED["scans"], 30, exclude=test
    )


def test_exclude_reversed_on_a_map():
    routes = sampled(NAMED["scans"], 10)
    backwards = [route.changed(positions=route.positions[::-1]) for route in routes]
    assert ends(sampled(NAMED["scans"], 10, exclude=backwards)) == ends(routes)
    others = sampled(NAMED["scans"], 10, exclude=backwards, exclude_reversed=True)
    assert not ends(others) & ends(routes)


def test_an_exclude_from_elsewhere_warns_on_a_map():
    with pytest.warns(UserWarning, match="no route on map office"):
        sampled(NAMED["scans"], 2, exclude="demo")


def test_names_are_said_as_given_and_are_true(run):
    flags = "--scans", NAMED["scans"]
    assert (
        run(
            "sample",
            *flags,
            "--rooms",
            NAMED["rooms"],
            "--preset",
            "augment",
            "--n",
            400,
            "--out",
            "a.json",
        ).exit_code
        == 0
    )
    episodes = list(pathgen.read("a.json"))
    text = " ".join(route.instructions[0] for route in episodes)
    assert all(name in text for name in ("the conference room", "Room 101", "the printer"))
    assert not re.search("the Room|qz|unnamed", text)
    for episode in episodes:
        if re.search(r"(enter|into|inside|in) Room 101", episode.instructions[0]):
            assert any(8.1 < x < 14.1 and y > 7.9 for x, y, _ in episode.positions)
    for words in "verify", "audit", "plot", "view", "export --to facts", "export --to chat":
        assert run(*words.split(), "a.json", *flags).exit_code == 0, words
    assert "Room 101" in Path("pathgen_a_facts.jsonl").read_text()
    assert "data:image/png" in Path("a.html").read_text()
    assert "needs a `path` on a navigation graph" in run("counterfactuals", "a.json", *flags).output
    assert "Give that map's YAML as --scans" in run("verify", "a.json").output
    Path("b.json").write_text(Path("a.json").read_text().replace("Room 101", "Room 102"))
    assert (
        run("verify", "b.json", *flags, "--style", "natural", "--rooms", NAMED["rooms"]).exit_code
        == 1
    )


def test_with_no_labels_the_preset_says_what_geometry_allows():
    assert pathgen.verify(sampled(OFFICE / "office.yaml", preset="augment")).true == 1


@pytest.mark.parametrize(
    ("image", "keys", "problem"),
    [
        (halls((20, 60), (380, 60)), {"image": "lost.pgm"}, "Cannot read lost.pgm"),
        (Image.new("L", (50, 50), 205), {}, "no free space"),
        (Image.new("1", (5001, 5000), 1), {}, "limit of 25,000,000 pixels"),
        (halls((20, 60), (380, 60), width=4), {}, "robot of radius 0.2 m"),
        (halls((20, 60), (80, 60)), {}, "holds only 0 routes"),
        (halls((20, 60), (380, 60)), {"resolution": "fine"}, "no ROS map.*resolution"),
        (halls((20, 60), (380, 60)), {"origin": [2, -3, 1.2]}, "yaw of 1.2.*Nav2"),
        (halls((20, 60), (380, 60)), {"mode": "binary"}, "`mode` is 'binary'"),
        (halls((20, 60), (380, 60)), {"resolution": "0.05\nresolution: 1"}, "`resolution` twice"),
    ],
)
def test_a_faulty_map_is_refused(run, image, keys, problem):
    result = run("sample", "--scans", saved(image, **keys), "--out", "a.json")
    assert result.exit_code == 2 and re.search(problem, result.output), result.output
    assert not Path("a.json").exists()


@pytest.mark.parametrize("name", ["xy.graphml", "pos.graphml", "links.json", "edges.json"])
def test_graphs_that_networkx_reads(name):
    graph = nx.path_graph("abc")
    for node, (x, y) in zip("abc", [(0, 0), (0, 3), (4, 3)], strict=True):
        known = (
            {"x": x, "y": y} if "xy" in name else {"pos": f"{x},{y}" if "pos" in name else [x, y]}
        )
        graph.nodes[node].update(known)
    if "graphml" in name:
        nx.write_graphml(graph, name)
    else:
        Path(name).write_text(json.dumps(nx.node_link_data(graph, edges=name[:5])))
    found = {route.path[0]: route.instructions[0] for route in sampled(name, "all", min_edges=2)}
    assert re.search(r"3 meters. Turn right\D*4", found["a"]) and re.search(
        r"4 meters. Turn left", found["c"]
    )
    assert pathgen.Scan.from_networkx(graph, "abc").positions.tolist()[2] == [4, 3, 0]


def test_a_route_s_words_do_not_depend_on_the_routes_beside_it():
    data = pathgen.Data(**NAMED)
    routes = list(pathgen.sample(n=150, data=data, style="natural"))
    orders = (pathgen.read(order, data=data) for order in (routes, routes[::-1]))
    one, other = (
        {
            route.path_id: route.instructions
            for route in pathgen.describe(it, style="natural", instructions=10)
        }
        for it in orders
    )
    assert one == other
