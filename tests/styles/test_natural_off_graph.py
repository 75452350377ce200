"""The natural style on logged routes: gaits, turns, and the landmarks of maps and houses."""

import cmath
import gzip
import json
import math
import random
import re
from itertools import groupby

import numpy as np
import pytest
from PIL import Image

import pathgen
from pathgen.registry import TEMPLATES
from pathgen.world.labels import Sight

# What a listener hears. The first that matches counts.
HEARD = {
    "back": r"back up|backwards|reverse",
    "rise": r"upwards|rise|ascend",
    "sink": r"downwards|descend",
    "around": r"turn (completely |all the way )?around",
    "left": r"left",
    "right": r"right",
    "ahead": r"straight|forward",
}
LISTENER = re.compile("|".join(rf"\b(?P<{move}>{words})\b" for move, words in HEARD.items()))
TURNS = {"left": -90, "right": 90, "around": 180}
# East, north and up, for a walker who faces north.
MOVES = {"ahead": (1, 0), "back": (-1, 0), "rise": (0, 1), "sink": (0, -1)}


def driven(moves, start=(0, 0, 0), scan=""):
    """Return the record of these moves of 4 m, and turns by name or in degrees. It faces north."""
    positions, headings = [np.array(start, float)], [0.0]
    for move in moves.split():
        if move in MOVES:
            (onward, up), facing = MOVES[move], headings[-1]
            step = np.array([onward * math.sin(facing), onward * math.cos(facing), up]) / 10
            positions += [positions[-1] + step * at for at in range(1, 41)]
            headings += [facing] * 40
        else:
            radians = math.radians(TURNS.get(move) or int(move))
            headings += [headings[-1] + radians * at / 10 for at in range(1, 11)]
            positions += positions[-1:] * 10
    extra = {"headings": np.mod(headings, math.tau).tolist(), "scale": 1, "flying": True}
    positions = np.round(positions, 4).tolist()
    return pathgen.Episode(
        path_id=1, scan=scan, positions=positions, heading=0.0, instructions=[], extra=extra
    )


def texts_of(episode, count=20, data=None, style="natural"):
    described = pathgen.describe(pathgen.read([episode], data), style=style, instructions=count)
    assert pathgen.verify(described).true == 1
    return next(iter(described)).instructions


def verdict(episode, text, data=None):
    source = pathgen.read([episode.changed(instructions=[text])], data)
    report = pathgen.verify(source, style="natural")
    return report.failures[0] if report.failures else None


def random_moves(seed):
    draw, moves = random.Random(seed), []
    for _ in range(draw.randint(1, 5)):
        moves += draw.choice([[], [], ["rise"], ["sink"]])
        moves += draw.choice([[], ["left"], ["right"]])
        moves.append(draw.choice(["ahead", "back"]))
    moves += draw.choice([[], [], ["rise"]])
    moves += draw.choice([[], ["left"], ["right"], ["around"]])
    return [move for move, _ in groupby(moves)]


@pytest.mark.parametrize("seed", range(40))
def test_a_listener_hears_every_move_in_order(seed):
    moves = random_moves(seed)
    for text in texts_of(driven(" ".join(moves)), count=5):
        assert [found.lastgroup for found in LISTENER.finditer(text.lower())] == moves, text


@pytest.mark.parametrize(
    ("moves", "text", "true"),
    [
        ("ahead right back", "Go straight. Turn right and back up. Stop.", True),
        ("ahead right back", "Go straight. Turn right and go straight. Stop.", False),
        ("ahead right back", "Go straight. Turn right. Stop.", False),
        ("ahead right back", "Go straight. Turn left and back up. Stop.", False),
        ("ahead right ahead", "Go straight. Turn right and back up. Stop.", False),
        ("back", "Back up and go straight. Stop.", False),
        ("back left back", "Back up and turn left. Stop.", False),
        ("back ahead back", "Back up. Stop.", False),
        ("ahead rise ahead", "Go straight, rise and go straight. Stop.", True),
        ("ahead rise ahead", "Go straight. Stop.", False),
        ("ahead rise ahead", "Go straight, descend and go straight. Stop.", False),
        ("ahead rise ahead", "Go straight, go up the stairs and go straight. Stop.", False),
        ("ahead", "Go straight and rise. Stop.", False),
        ("ahead left", "Go straight and turn left on the spot. Stop.", True),
        ("ahead left", "Go straight and turn left. Stop.", True),
        ("ahead left", "Go straight. Stop.", False),
        ("ahead left", "Go straight, turn left and go straight. Stop.", False),
        ("ahead left ahead", "Go straight and turn left on the spot. Stop.", False),
        ("left ahead", "Go straight. Stop.", False),
        ("ahead 110 ahead", "Go straight, turn around and go straight. Stop.", False),
        ("ahead 170 ahead", "Go straight, turn around and go straight. Stop.", True),
    ],
)
def test_the_prover_wants_each_gait_and_turn_and_no_other(moves, text, true):
    failure = verdict(driven(moves), text)
    assert (failure and failure.verdict) == (None if true else "untrue")


def test_a_gait_that_is_left_out_is_named():
    assert "the route backs up" in verdict(driven("ahead back"), "Go straight. Stop.").problem


@pytest.mark.parametrize(
    ("degrees", "words"),
    [(45, "slight|veer|bear"), (140, "hard|sharp"), (-140, "hard|sharp"), (172, "around")],
)
def test_a_turn_gets_the_words_that_are_nearest_to_it(degrees, words):
    assert all(
        re.search(words, text.lower()) for text in texts_of(driven(f"ahead {degrees} ahead"))
    )


def test_the_misses_of_words_for_turns_do_not_add_up():
    # Four plain rights would leave a listener 80° off.
    for text in texts_of(driven("ahead" + " 70 ahead" * 4)):
        turns, slight = text.count("right"), len(re.findall("slight|veer|bear", text.lower()))
        assert (turns, slight) in ((4, 1), (4, 2))


def test_a_template_is_refused_only_for_a_gait_that_a_route_needs(tmp_path):
    source = (TEMPLATES / "natural.toml").read_text()
    style = tmp_path / "mine.toml"
    style.write_text(re.sub(r"\[say\.(back|rise|sink|spot)\][^[]*", "", source))
    assert all("left" in text for text in texts_of(driven("ahead left"), style=style))
    for moves in "back", "rise", "sink":
        with pytest.raises(pathgen.PathgenError, match=rf"\[say\.{moves}\]") as raised:
            texts_of(driven(moves), style=style)
        mended = tmp_path / f"{moves}.toml"
        lines = str(raised.value).partition("language: ")[2].split(" | ")
        mended.write_text("\n".join([style.read_text(), *lines]))
        assert texts_of(driven(moves), style=mended)


@pytest.fixture
def hall(tmp_path):
    """Return a function that names places on a map of one room, 12 m wide and 30 m long."""
    Image.new("L", (120, 300), 254).save(tmp_path / "hall.png")
    keys = "resolution: 0.1\norigin: [-6, -10, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.2"
    (tmp_path / "hall.yaml").write_text(f"image: hall.png\n{keys}")

    def named(*rows):
        (tmp_path / "names.csv").write_text("\n".join(["name,kind,x,y", *rows]))
        return pathgen.Data(scans=tmp_path / "hall.yaml", rooms=tmp_path / "names.csv")

    return named


def test_the_middle_of_a_room_is_not_its_other_end(hall):
    data, route = hall("lounge,room,0,1", "lounge,room,0,8"), driven("ahead left ahead")
    text = " ".join(texts_of(route, 100, data))
    assert "the lounge" in text
    assert not re.search("other|far|opposite|corner|end of", text)
    claim = "Walk to the other end of the lounge. Turn left and go straight. Stop."
    assert verdict(route, claim, data).verdict == "unchecked"


def test_a_corridor_is_not_crossed_lengthwise(hall):
    text = " ".join(texts_of(driven("ahead"), 100, hall("east corridor,room,0,2")))
    assert not re.search("cross", text.lower())


def test_no_side_is_said_while_backing(hall):
    data = hall("sofa,thing,1,-1", "piano,thing,1,1")
    assert re.search("piano on the right", " ".join(texts_of(driven("ahead"), 100, data)))
    assert not re.search("left|right|past", " ".join(texts_of(driven("back"), 100, data)))
    assert verdict(driven("back"), "Back up. Walk past the sofa. Stop.", data)


@pytest.mark.parametrize(
    "spoken",
    [
        *("the men's restroom", "the Women's Restroom", "the manager's office", "the 3D printer"),
        *("the 2nd floor lobby", "Lab 3B", "Room 101", "Wing C", "Ada's desk", "my desk"),
        "Dr. Lee's office",
    ],
)
def test_a_name_has_an_article_where_english_needs_one(hall, spoken):
    name = spoken.removeprefix("the ")
    texts = texts_of(driven("ahead"), 100, hall(f"{name},thing,1,1"))
    found = re.findall(f"(?i)(?:the )?{name}", " ".join(texts))
    assert {words[0].lower() + words[1:] for words in found} == {spoken[0].lower() + spoken[1:]}
    assert not re.search(r"(^|\. )[a-z]", "\n".join(texts), re.MULTILINE)


def house():
    """A bedroom, and then a hallway from y = 4 to 12. The closet is behind the hallway's wall, and
    the office is above it. Cameras are 1.5 m up."""
    spots = [(0, y, 1.5, "bedroom" if y < 3 else "hallway") for y in range(0, 14, 2)]
    spots += [(0.7, 8, 1.5, "closet"), (3, 8, 1.5, "closet"), (0.4, 8, 4.5, "office")]
    spots += [(2, 12, 1.5, "kitchen"), (4, 12, 1.5, "kitchen")]
    links = [*((at, at + 1) for at in range(6)), (7, 8), (6, 10), (10, 11), (11, 8)]
    names = [f"v{at}" for at in range(len(spots))]
    scan = pathgen.Scan(
        "flat", names, [spot[:3] for spot in spots], links, rooms=[spot[3] for spot in spots]
    )
    # The piano is at (0.3, 6.5), on the right of the viewpoints.
    scan.sights = [[] for _ in spots]
    for at in 1, 2, 3, 4:
        metres, radians = cmath.polar(complex(6.5 - spots[at][1], 0.3))
        scan.sights[at] = [Sight("piano", math.degrees(radians), metres)]
    return pathgen.Data(scans=[scan])


def test_a_route_in_a_house_gets_its_rooms_and_none_from_behind_a_wall():
    text = " ".join(texts_of(driven("ahead ahead", (0.4, 0, 0), "flat"), 100, house()))
    assert "bedroom" in text
    assert not re.search("closet|office|study|end of", text)


def test_the_end_of_a_hallway_is_read_from_the_graph():
    text = "Walk down the hall. Stop at the end of the hall."
    assert not verdict(driven("ahead ahead", (0, 4, 0), "flat"), text, house())
    assert verdict(driven("ahead", (0, 4, 0), "flat"), text, house())


def test_a_thing_s_side_is_as_the_route_passes_it():
    route = driven("ahead", (1, 4, 0), "flat")
    assert not verdict(route, "Walk past the piano on your left. Stop.", house())
    assert verdict(route, "Walk past the piano on your right. Stop.", house())


def test_a_route_in_another_frame_gets_no_labels():
    text = " ".join(texts_of(driven("left ahead ahead", scan="flat"), 50, house()))
    assert "room" not in text


def test_walks_of_vln_ce_get_the_rooms_of_their_paths_and_spans(real, real_file, run):
    file = real_file("other/vlnce_val_seen.json.gz")
    flags = "--data", real.folder
    assert run("describe", file, "--style", "natural", "--out", "a.json.gz", *flags).exit_code == 0
    assert pathgen.verify(pathgen.read("a.json.gz", real)).true == 1
    with gzip.open("a.json.gz") as stream:
        records = json.load(stream)["episodes"]
    paths = {episode.path_id: episode.path for episode in pathgen.read(file, real)}
    nouns = {"kitchen", "bedroom", "closet", "office", "balcony", "garage"}
    agrees = []
    for record in records:
        text, scan = record["instruction"]["instruction_text"], record["scene_id"].split("/")[1]
        (spans,), scan = record["info"]["spans"], real.scan(scan)
        assert " ".join(text[span["start"] : span["end"]] for span in spans) == text
        rooms = {scan.rooms[scan.node_of[name]] for name in paths[record["trajectory_id"]]}
        said = re.findall(rf"({'|'.join(nouns)})(?! island)", text)
        agrees += [noun in rooms for noun in said]
    assert len(agrees) > 300
    assert np.mean(agrees) > 0.98
