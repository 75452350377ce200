import cmath
import json
import math
import random
import re
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pytest

import pathgen
from pathgen.datasets.alignment import alignments
from pathgen.datasets.worded import AsWorded
from pathgen.registry import TEMPLATES
from pathgen.routes.walks import Walks
from pathgen.styles.loader import load_style, tomllib
from pathgen.styles.natural import search
from pathgen.world.labels import Sight
from tests import plain_natural, reference

LIKE_R2R = {"style": "natural", "min_edges": 4, "max_edges": 6, "instructions": 1}
SIDE = re.compile(r"\b(left|right)\b")
# A side that says where a landmark lies, and not which way to turn.
BESIDE = re.compile(
    r"\b(past|pass|by|keep|near|next to|beside|with) (the|an?) [a-z ]+? "
    r"((on|to) (the|your)|on) (left|right)"
    r"|(keeping|so that|see|there is|will be)( [a-z ]+?)? (on|to) (the|your) (left|right)"
    r"|(left|right) (side )?of the"
)
ROOMS = {
    **{it: {it} for it in ("bedroom", "kitchen", "closet", "office", "garage", "laundry room")},
    **{"bathroom": {"bathroom", "toilet"}, "hallway": {"hallway"}, "balcony": {"balcony"}},
}


@pytest.fixture(scope="module", params=["demo", "real", "objects"])
def made(request):
    if request.param == "demo":
        return pathgen.Dataset(list(pathgen.sample("demo", 300, **LIKE_R2R)))
    captions = "labels/navgpt_observations_list.tar.gz"
    objects = request.getfixturevalue("real_file")(captions) if request.param == "objects" else None
    data = pathgen.Data(request.getfixturevalue("real_folder"), objects=objects)
    return pathgen.Dataset(list(pathgen.sample("val_unseen", 300, data=data, **LIKE_R2R)), data)


def judge_of(source, episode):
    scan = source.scan_of(episode)
    path = source.nodes_of(episode, scan)
    route, style = Walks.of(scan, [path], [episode.heading]), load_style("natural")
    return lambda text: style.match_all(route, [[text]])[0].verdict


def test_all_is_true(made):
    report = pathgen.verify(pathgen.Dataset(list(made)[::3], made.data), style="natural")
    assert report.true == 1
    assert 0 < report.within_3m < 1


def test_any_swapped_side_and_a_wrong_room_are_caught(made):
    swaps = 0
    for episode in made:
        (text,), judge = episode.instructions, judge_of(made, episode)
        for side in SIDE.finditer(text):
            other = "left" if side[0] == "right" else "right"
            assert judge(text[: side.start()] + other + text[side.end() :]) == "untrue", text
            swaps += 1
        if "the bedroom" in text and "garage" not in made.scan_of(episode).rooms:
            assert judge(text.replace("the bedroom", "the garage", 1)) == "untrue", text
    assert swaps > 400


def test_turns_and_rooms_agree_with_an_independent_reading(made):
    graphs = {name: made.data.scan(name).to_networkx() for name in {it.scan for it in made}}
    for episode in made:
        (text,), graph = episode.instructions, graphs[episode.scan]
        assert not re.search(r"\d|meter|[{}]", text)
        legs = reference.legs(graph, episode.path, episode.heading)
        turns = iter("left" if turn < 0 else "right" for turn, *_ in legs if abs(turn) > 30)
        assert all(side in turns for side in SIDE.findall(BESIDE.sub("", text.lower()))), text
        near = {
            graph.nodes[it]["room"]
            for it in {*episode.path, *nx.node_boundary(graph, episode.path)}
        }
        assert all(near & kinds for noun, kinds in ROOMS.items() if f"the {noun}" in text), text


def plain_houses(source):
    template = tomllib.loads((TEMPLATES / "natural.toml").read_text())
    names = {it.scan for it in source}
    return {name: plain_natural.House(source.data.scan(name), template) for name in names}


def test_every_claim_is_true_by_a_second_statement_of_the_definitions(made):
    houses, others = plain_houses(made), []
    for episode, other in pairwise(made):
        (text,), house = episode.instructions, houses[episode.scan]
        claims = pathgen.parse(text, style="natural")
        assert plain_natural.is_true(house, claims, episode.path, episode.heading), text
        others.append(plain_natural.is_true(houses[other.scan], claims, other.path, other.heading))
    assert sum(others) < 0.1 * len(others)


def test_what_a_person_would_not_say_is_not_said(made):
    houses, flights = plain_houses(made), 0
    for episode in made:
        (text,), house = episode.instructions, houses[episode.scan]
        claims = pathgen.parse(text, style="natural")
        acts, rises = [it.act for it in claims], plain_natural.climbs(house, episode.path)
        assert not re.search("further|some way|part way|first door|second|between", text)
        assert not {"indoors", "outdoors"} <= set(acts), text
        assert not re.search("(around|between) the (window|painting|picture|mirror)", text)
        if ("turn", "turn") in pairwise(acts):
            assert min(abs(house.offset(*edge)) for edge in pairwise(episode.path)) < 1.2, text
        for act, sign in ("up", 1), ("down", -1):
            assert act not in acts or max(sign * rise for rise in rises) >= 0.399, text
            flights += act in acts
        if acts[-1] in ("top", "bottom") and rises:
            assert (rises[-1] > 0) == (acts[-1] == "top"), text
    assert flights > 10


@pytest.mark.filterwarnings("ignore:.*no labels")
def test_a_flight_after_a_landing_is_said_again():
    scan = reference.corridor(
        (0, 0, 0), (0, 2, 0), (0, 5, 1.6), (3, 5, 1.6), (3, 2, 3.2), (6, 2, 3.2)
    )
    source = reference.dataset(scan, reference.episode(scan))
    (worded,) = pathgen.describe(source, style="natural", instructions=40)
    for text in worded.instructions:
        acts = [claim.act for claim in pathgen.parse(text, style="natural")]
        assert acts.count("up") == 2 and "top" not in acts[: -acts[::-1].index("up")], text


def wordings(spots, links, rooms):
    """The claims of many texts, for the path along the first four spots."""
    names = [*map(str, range(len(spots)))]
    scan = pathgen.Scan("flat", names, spots, links, rooms=rooms)
    episode = reference.episode(scan).changed(path=names[:4])
    (worded,) = pathgen.describe(reference.dataset(scan, episode), style="natural", instructions=80)
    return [pathgen.parse(text, style="natural") for text in worded.instructions]


@pytest.mark.parametrize(("beyond", "is_the_end"), [((1, 4, 0), True), ((-2.5, 7, 0), False)])
def test_a_hall_does_not_end_where_it_goes_on_beside_the_path(beyond, is_the_end):
    spots = [(0, 0, 0), (0, 3, 0), (0, 6, 0), (3, 6, 0), beyond]
    rooms = ["hallway"] * 3 + ["kitchen", "hallway"]
    texts = wordings(spots, [(0, 1), (1, 2), (2, 3), (1, 4)], rooms)
    assert any(claim.act == "end" for claims in texts for claim in claims) == is_the_end


@pytest.mark.parametrize(("height", "is_the_top"), [(0.8, True), (1.9, False)])
def test_stairs_do_not_end_where_the_graph_lacks_a_link(height, is_the_top):
    spots = [(0, 0, 0), (0, 2, 0), (0, 3, 0.8), (0, 4, 1.6), (0.5, 4.5, height)]
    texts = wordings(spots, [(0, 1), (1, 2), (2, 3)], ["office"] * 2 + ["stairs"] * 3)
    assert any(claims[-1].act == "top" for claims in texts) == is_the_top


def test_a_room_is_not_entered_before_the_stairs_that_lead_to_it():
    spots = [(0, 0, 0), (0, 2, 0), (0, 5, 1.6), (0, 7, 1.6)]
    rooms = ["office"] * 2 + ["kitchen"] * 2
    for claims in wordings(spots, [(0, 1), (1, 2), (2, 3)], rooms):
        acts = [claim.act for claim in claims]
        assert "enter" not in acts[: acts.index("up")]


def test_a_long_last_step_is_said_if_the_stop_names_no_place():
    spots = [(0, 0, 0), (0, 2, 0), (4, 2, 0)]
    texts = wordings(spots, [(0, 1), (1, 2)], ["office"] * 3)
    before = {claims[-2].act for claims in texts if claims[-1].act == "here"}
    assert before and "turn" not in before


def test_objects_are_named_in_all_the_ways_that_people_do():
    texts = " ".join(it.instructions[0] for it in pathgen.sample("demo", 3000, **LIKE_R2R))
    for words in "around the", "left of the", "room with the", "chairs", "sofa":
        assert words in texts


def test_the_first_door_is_said_only_if_asked_for_and_no_other_comes_before(tmp_path):
    source = (TEMPLATES / "natural.toml").read_text()
    (tmp_path / "mine.toml").write_text(source.replace("first_door = 0", "first_door = 1"))
    made, told = pathgen.sample("demo", 3000, **LIKE_R2R | {"style": tmp_path / "mine.toml"}), 0
    houses = plain_houses(made)
    for episode in (it for it in made if "first" in it.instructions[0]):
        house, path, told = houses[episode.scan], episode.path, told + 1
        claims = pathgen.parse(episode.instructions[0], style="natural")
        side = next(claim.turn.side for claim in claims if claim.nth)
        assert any(
            house.label[here] == "hallway"
            and house.door(here, there)
            and not any(
                house.door(at, way)
                and way not in path
                and (spot.imag * side > abs(spot) / 2)
                and house.region[way] not in map(house.region.get, path)
                for at in (before, here)
                for way, spot in house.ways(at, house.offset(before, here)).items()
            )
            for before, here, there in zip(path, path[1:], path[2:], strict=False)
        )
    assert told > 5


def test_with_no_landmarks_every_turn_with_a_counterfactual_is_said(tmp_path):
    house = reference.random_house(3, 40)
    flat = pathgen.Scan(
        "flat",
        house.viewpoints,
        house.positions * [1, 1, 0],
        [*zip(house.edge_start, house.edge_end, strict=True)],
    )
    with pytest.warns(UserWarning, match="no labels of rooms"):
        made = pathgen.Dataset(
            list(pathgen.sample(n=150, data=pathgen.Data(scans=[flat]), **LIKE_R2R)),
            pathgen.Data(scans=[flat]),
        )
    pathgen.counterfactuals(made, out=tmp_path / "turns.json")
    turns = json.loads((tmp_path / "turns.json").read_text())
    for episode in made:
        (text,) = episode.instructions
        said = iter(SIDE.findall(text))
        assert all(
            it["taken"] in said
            for it in turns
            if it["path_id"] == episode.path_id and it["alternatives"]
        )
        assert not re.search("room|hall|door", text)
    assert sum(bool(it["alternatives"]) for it in turns) > 100


def test_a_hallway_is_not_walked_down_twice_running():
    twice = re.compile(r"down the hall\w*[ ,.]+(and |then )*\w+ down the hall\w*[,.]", re.I)
    episodes = pathgen.sample("demo", 1500, **LIKE_R2R | {"instructions": 3})
    assert not [text for it in episodes for text in it.instructions if twice.search(text)]


def test_words_depend_on_the_seed_and_the_path_alone():
    first, again, other = (
        list(pathgen.sample("demo", n, style="natural", seed=seed))
        for n, seed in ((20, 0), (60, 0), (20, 1))
    )
    texts = {(it.scan, *it.path): it.instructions for it in again}
    shared = [it for it in first if (it.scan, *it.path) in texts]
    assert len(shared) > 10
    assert all(texts[(it.scan, *it.path)] == it.instructions for it in shared)
    assert all(len(set(it.instructions)) == 3 for it in first + other)
    by_seed = (pathgen.describe(first, style="natural", seed=seed) for seed in (0, 1))
    assert all(a.instructions != b.instructions for a, b in zip(*by_seed, strict=True))


def test_a_template_with_no_phrase_for_a_place_does_not_name_it(tmp_path):
    source = (TEMPLATES / "natural.toml").read_text()
    (tmp_path / "mine.toml").write_text(re.sub(r"\[stop\.end\][^[]*", "", source))
    for style in "natural", tmp_path / "mine.toml":
        made = pathgen.sample("demo", 600, **LIKE_R2R | {"style": style})
        stops = {pathgen.parse(it.instructions[0], style=style)[-1].act for it in made}
        assert ("end" in stops) == (style == "natural")
        assert pathgen.verify(made).true == 1


def test_the_odds_are_the_template_s(tmp_path):
    source = (TEMPLATES / "natural.toml").read_text()
    (tmp_path / "mine.toml").write_text(re.sub(r"(?m)^object = .*", "object = 0", source))
    for style in "natural", tmp_path / "mine.toml":
        texts = (it.instructions[0] for it in pathgen.sample("demo", 200, style=style))
        assert any("couch" in text for text in texts) == (style == "natural")


def test_truth_only_gives_the_same_verdicts_and_no_search(tmp_path):
    for style in "paper", "natural":
        source = list(pathgen.sample("demo", 40, style=style))
        source[::2] = pathgen.ablate(source[::2], "swap")
        whole, quick = (pathgen.verify(source, truth_only=only) for only in (False, True))
        assert 0.4 < whole.true == quick.true < 0.9 and whole.untrue == quick.untrue
        assert quick.within_3m is None and "within_3m" not in quick.counts


def test_the_preset_yields_to_flags_and_is_recorded(run):
    flags = "sample", "--env", "demo", "--n", 200, "--preset", "augment", "--out"
    run(*flags, "a.json")
    run(*flags, "b.json", "--style", "paper", "--instructions", 3)
    first, second = pathgen.read("a.json"), pathgen.read("b.json")
    stands_for = first.meta["preset"]["augment"]
    assert list(first) == list(pathgen.sample("demo", 200, **stands_for))
    assert (first.meta["style"], second.meta["style"]) == ("natural", "paper")
    assert {len(it.instructions) for it in second} == {3}
    assert run(*flags, "c.json", "--preset", "best").exit_code == 2


def test_the_preset_needs_labels_only_in_matterports_houses(real_folder, tmp_path):
    for name in "connectivity", "r2r":
        (tmp_path / name).symlink_to(real_folder / name)
    with pytest.raises(pathgen.PathgenError, match="pathgen data download"):
        pathgen.sample("val_unseen", 1, data=tmp_path, preset="augment")
    data = pathgen.Data(scans=[reference.random_house(0)])
    with pytest.warns(UserWarning, match="room"):
        assert pathgen.verify(pathgen.sample(n=5, data=data, preset="augment")).true == 1
    with pytest.raises(pathgen.PathgenError, match="`mid_room=` needs room labels"):
        pathgen.sample(n=1, data=data, mid_room=0.5)


def test_mid_room_thins_only_the_paths_that_enter_no_room_at_their_end():
    scan = pathgen.Data().scan("demo-1")
    region = dict(zip(scan.viewpoints, scan.regions, strict=True))
    label = dict(zip(scan.viewpoints, scan.rooms, strict=True))
    every, none, half = (
        {
            tuple(it.path)
            for it in pathgen.sample(
                n="all", data=pathgen.Data(scans=[scan]), mid_room=share, max_edges=5
            )
        }
        for share in (1, 0, 0.5)
    )
    assert {it for it in every if label[it[-1]] != label[it[-2]]} <= none < half < every
    assert all(region[it[-1]] != region[it[-2]] for it in none)
    assert len(half - none) / len(every - none) == pytest.approx(0.5, abs=0.06)


def test_workers_write_the_same():
    alone, shared = (pathgen.sample("demo", 40, jobs=jobs, **LIKE_R2R) for jobs in (1, 2))
    assert list(alone) == list(shared)


def test_unique_and_twins():
    data = pathgen.Data(scans=[pathgen.Data().scan("demo-1")])
    sure = pathgen.sample(n=6, data=data, unique=True, **LIKE_R2R)
    assert pathgen.verify(sure).unique_goal == 1
    twins = pathgen.pairs(data=data, style="natural", min_edges=5, max_edges=5)
    episodes = list(twins)
    assert pathgen.verify(pathgen.Dataset(episodes, data), style="natural").within_3m == 1
    for left, right in zip(episodes[::2], episodes[1::2], strict=True):
        assert (left.path[0], left.heading) == (right.path[0], right.heading)
        for a, b in zip(left.instructions, right.instructions, strict=True):
            words = zip(re.findall(r"\w+", a), re.findall(r"\w+", b), strict=True)
            assert [it for it in words if it[0] != it[1]] == [("left", "right")]


def test_given_objects_are_named_and_other_commands_find_them(run):
    scan = pathgen.Data().scan("demo-1")
    rows = [
        f"demo-1,{it},{name},{90 * at}"
        for at, it in enumerate(scan.viewpoints)
        for name in ("Loom", "left shoe")
    ]
    Path("things.csv").write_text("\n".join(["scan,viewpoint,object,degrees", *rows]))
    pathgen.write([it for it in pathgen.read("demo") if it.scan == "demo-1"][:15], "few.json")
    run("describe", "few.json", "--style", "natural", "--objects", "things.csv", "--out", "a.json")
    run("describe", "a.json", "--style", "natural", "--out", "b.json")
    assert "loom" in Path("a.json").read_text()
    assert not re.search(
        "loom|shoe", Path("b.json").read_text() + Path("a.json").read_text().replace("loom", "")
    )
    assert pathgen.read("a.json").meta["objects"] == str(Path("things.csv").resolve())

    assert run("verify", "a.json").exit_code == 0
    assert run("export", "a.json", "--to", "fgr2r", "--out", "fine.json").exit_code == 0
    for record in json.loads(Path("fine.json").read_text()):
        assert all((it[0][0], it[-1][1]) == (1, len(record["path"])) for it in record["chunk_view"])
    Path("things.csv").rename("moved.csv")
    lost = run("verify", "a.json")
    assert (lost.exit_code, "--objects" in lost.stderr) == (2, True)
    assert run("verify", "a.json", "--objects", "moved.csv").exit_code == 0


@pytest.mark.filterwarnings("ignore:.*no labels")
@pytest.mark.parametrize("seed", range(6))
def test_any_walk_with_any_labels_is_worded_truly(seed):
    """Walks that loop and turn back, over edges with no bearing, among odd and missing labels."""
    draw, house = random.Random(seed), reference.random_house(seed, 20)
    spots = [*house.positions, *(house.positions[:3] + 0.01)]
    links = [
        *zip(house.edge_start, house.edge_end, strict=True),
        (0, 20),
        (1, 21),
        (2, 22),
        (20, 5),
    ]
    kinds = ["hallway", "hallway", "bedroom", "stairs", "porch", "toilet", "", "sauna", "left wing"]
    rooms = draw.choices(kinds[: 2 + 3 * seed], k=len(spots))
    scan = pathgen.Scan("odd", [*map(str, range(len(spots)))], spots, links, rooms=rooms)
    things = "toilet", "door", "bar", "sauna", "end table", "piano"
    scan.sights = [[Sight(draw.choice(things), draw.uniform(0, 360), 1.0)] for _ in spots]
    episodes = []
    for path_id in range(40):
        path = [draw.choice([node for node, ways in enumerate(scan.exits) if ways])]
        for _ in range(draw.randint(1, 9)):
            path.append(draw.choice([*scan.exits[path[-1]]]))
        episodes.append(reference.episode(scan, map(str, path), draw.uniform(0, 7), (), path_id))
    for episode in pathgen.describe(reference.dataset(scan, *episodes), style="natural"):
        route = Walks.of(scan, [[*map(int, episode.path)]], [episode.heading])
        assert all(load_style("natural").align_all(route, [episode.instructions])), episode


def test_a_sentence_that_opens_with_a_turn_starts_at_that_turn(made):
    episodes, checked = list(made), 0
    aligned = alignments(episodes, list(map(AsWorded(made), episodes)))
    for episode, (alignment,) in zip(episodes, aligned, strict=True):
        places = made.scan_of(episode).to_networkx().nodes(data="position")
        for span in alignment.spans:
            if span.first and (said := re.match(r"(?:Turn|Veer) (left|right)\b", span.text)):
                around = episode.path[span.first - 1 : span.first + 2]
                a, b, c = (complex(*places[viewpoint][:2]) for viewpoint in around)
                leftwards = math.degrees(cmath.phase((c - b) / (b - a)))
                assert leftwards * {"left": 1, "right": -1}[said[1]] > 15, span.text
                checked += 1
    assert checked > 30


def test_it_speaks_as_people_do():
    texts = [episode.instructions[0] for episode in pathgen.sample("demo", 3000, preset="augment")]
    for phrase in (
        "until you",
        "away from",
        "again",
        "corner",
        "next room",
        "and into",
        "other side",
    ):
        assert any(phrase in text for text in texts), phrase
    assert sum(bool(re.search("(?i)slight|veer|bear", text)) for text in texts) < 300
    for claims in (pathgen.parse(text, style="natural") for text in texts):
        straight = [claim.straight or claim.act == "ahead" for claim in claims]
        assert not any(map(all, pairwise(straight)))


@pytest.mark.parametrize(
    ("looks", "said"),
    [(("red", "red"), True), (("red", "blue"), False), (("red", ""), False)],
)
def test_a_colour_is_said_only_if_two_views_agree(tmp_path, looks, said):
    spots = [(0, y, 1.5) for y in (0, 2, 4, 6)]
    scan = pathgen.Scan("flat", list("abcd"), spots, [(0, 1), (1, 2), (2, 3)], rooms=["office"] * 4)
    (table := tmp_path / "things.csv").write_text(
        "scan,viewpoint,object,degrees,meters,Color\n"
        f"flat,b,piano,45,1.41,{looks[0]}\nflat,c,piano,135,1.41,{looks[1]}\n"
    )
    data = pathgen.Data(scans=[scan], objects=table)
    dataset = pathgen.sample(n="all", data=data, style="natural", min_edges=2, instructions=30)
    texts = [text for episode in dataset for text in episode.instructions]
    assert any("red piano" in text for text in texts) == said
    assert all(text.count("piano") < 2 for text in texts)
    assert pathgen.verify(dataset).true == 1


def test_colours_from_captions(real_folder):
    captions = real_folder / "labels/navgpt_observations_list.tar.gz"
    dataset = pathgen.sample(
        "val_unseen", 2000, preset="augment", data=pathgen.Data(real_folder, objects=captions)
    )
    assert sum(" white " in episode.instructions[0] for episode in dataset) > 10
    assert pathgen.verify(dataset, truth_only=True).true == 1


def test_a_verdict_does_not_depend_on_the_texts_beside_it(tmp_path, monkeypatch):
    episodes = list(pathgen.sample("demo", 20, style="natural", instructions=1))
    for episode, other in zip(episodes, episodes[::-1], strict=True):
        (text,) = episode.instructions
        dropped, swapped = text.partition(". ")[2], text.replace("left", "right")
        episode.instructions = [text, "Dance.", dropped, swapped, *other.instructions[:1]]

    def verdicts(source):
        pathgen.verify(source, style="natural", out=tmp_path / "verdicts.jsonl")
        return list(map(json.loads, (tmp_path / "verdicts.jsonl").read_text().splitlines()))

    together = verdicts(episodes)
    assert {"true", "untrue", "unreadable"} <= {found["verdict"] for found in together}
    assert together == [found for episode in episodes for found in verdicts([episode])]
    monkeypatch.setattr(search, "MAX_READINGS", 100)  # So that the search is cut in two.
    assert together == verdicts(episodes)


def test_a_search_gives_up_on_each_text_by_itself(monkeypatch):
    episodes = list(pathgen.sample("demo", 20, style="natural", instructions=1))
    monkeypatch.setattr(search, "MAX_STEPS", 40)
    alone = sum(pathgen.verify([episode], style="natural").undecided for episode in episodes)
    assert 0 < alone < 20
    assert pathgen.verify(episodes, style="natural").undecided == pytest.approx(alone / 20)
