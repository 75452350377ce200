"""Added turns are true, stand in their places, and repeat nothing."""

import cmath
import json
import math
import re
from pathlib import Path

import networkx
import pytest

import pathgen
from examples.drives import Drive
from pathgen.checking.densify import keeping_proof
from pathgen.datasets.edits import Edit
from pathgen.datasets.worded import AsWorded

pytestmark = pytest.mark.usefixtures("run")

# North out of a bedroom, then west down a hall that also goes east, and into a kitchen.
WALK = [(0, 0, "bedroom"), (0, 3, "hallway"), (-2, 3, "hallway"), (-4, 3, "hallway")]
WALK += [(-6, 3, "kitchen"), (-8, 3, "kitchen")]
SPARSE = "Exit the bedroom{} walk down the hallway into the kitchen. Stop by the sink."


def added_to(source):
    report = pathgen.repair(source, "out.json", densify=True)
    edits = map(json.loads, Path(report.edits).read_text().splitlines())
    return [edit for edit in edits if edit["kind"] == "turn"]


def densified(source):
    edits = added_to(source)
    return json.loads(Path("out.json").read_text())[0]["instructions"][0], edits


def in_house(text, walk=WALK, has_fork=True, has_rooms=True):
    graph = networkx.path_graph(len(walk))
    places = dict(enumerate(walk))
    if has_fork:
        graph.add_edge(1, "other way")
        places["other way"] = -walk[2][0], 3, "hallway"
    for node, (x, y, room) in places.items():
        graph.nodes[node].update({"x": x, "y": y} | ({"room": room} if has_rooms else {}))
    data = pathgen.Data(scans=[pathgen.Scan.from_networkx(graph, "flat")])
    path = list(map(str, range(len(walk))))
    record = {"path_id": 1, "scan": "flat", "path": path, "heading": 0, "instructions": [text]}
    Path("in.json").write_text(json.dumps([record]))
    return densified(pathgen.read("in.json", data))


def on_track(text, drive):
    record = {"path_id": 1, "positions": drive.positions(0.5).tolist(), "instructions": [text]}
    Path("in.json").write_text(json.dumps([record]))
    return densified("in.json")


@pytest.mark.parametrize(
    ("join", "with_turn"),
    [
        (" and", ", turn left, and"),
        (", then", ", turn left, then"),
        (",", ", turn left,"),
        (";", "; turn left;"),
        (".", ". turn left."),
        (". Then", ". Turn left. Then"),
    ],
)
def test_a_turn_goes_between_its_two_moves_with_no_other_word(join, with_turn):
    dense, (edit,) = in_house(SPARSE.format(join))
    assert dense == SPARSE.format(with_turn)
    assert (edit["old"], edit["kind"], edit["step"]) == ("", "turn", 1)
    assert edit["evidence"] == "step 1 turns 90° left"


def test_the_mirrored_house_gets_the_other_side():
    mirrored = [(-x, y, room) for x, y, room in WALK]
    assert in_house(SPARSE.format(" and"), mirrored)[0] == SPARSE.format(", turn right, and")


def test_markup_stays_whole():
    text = "Exit the **bedroom**{} walk down the hallway into the kitchen. Stop by the sink."
    assert in_house(text.format(" and"))[0] == text.format(", turn left, and")


@pytest.mark.parametrize(
    "text",
    [
        "Exit by the door to the left of the bed and walk down the hallway into the kitchen. Stop.",
        "Exit the bedroom and take the hallway on your left into the kitchen. Stop by the sink.",
        "Exit the bedroom and follow the hallway as it curves into the kitchen. Stop by the sink.",
        "Exit the bedroom and walk around the corner into the kitchen. Stop by the sink.",
        "Exit the bedroom and head west down the hallway into the kitchen. Stop by the sink.",
        "Exit the bedroom and walk at 9 o'clock down the hallway into the kitchen. Stop there.",
        "Exit the bedroom and move sideways down the hallway into the kitchen. Stop by the sink.",
        "Exit the bedroom and walk straight down the hallway into the kitchen. Stop by the sink.",
        "Exit the bedroom and follow the hallway into the kitchen. Stop by the sink.",
        "Exit the bedroom and walk down the hallway. Turn into the kitchen. Stop by the sink.",
        "Exit the bedroom and walk down the hallway into the kitchen to the west. Stop there.",
        "Exit the bedroom and wait in the kitchen by the sink.",
        "Walk down the hallway into the kitchen. Stop by the sink.",
    ],
)
def test_no_turn_is_added_that_is_implied_or_has_no_move_on_each_side(text):
    assert in_house(text) == (text, [])


def test_no_turn_is_added_that_is_the_only_way_or_that_no_room_places():
    text = SPARSE.format(" and")
    assert in_house(text, has_fork=False)[0] == in_house(text, has_rooms=False)[0] == text


def test_a_turn_inside_a_room_does_not_follow_leaving_it():
    inside = [(x, y, "bedroom" if x > -3 else room) for x, y, room in WALK]
    assert in_house(SPARSE.format(" and"), inside)[1] == []


def test_a_turn_outdoors_does_not_follow_entering():
    text = "Enter the house{} walk down the hallway into the kitchen. Stop by the sink."
    from_porch = [(0, 0, "porch"), *WALK[1:]]
    assert in_house(text.format(" and"), from_porch)[0] == text.format(", turn left, and")
    assert in_house(text.format(" and"), [(0, 0, "outdoor"), (0, 3, "porch"), *WALK[2:]])[1] == []


def test_nothing_has_been_passed_just_after_the_start():
    text = "Walk past the bed{} walk down the hallway into the kitchen. Stop by the sink."
    assert in_house(text.format(" and"))[0] == text.format(", turn left, and")
    assert in_house(text.format(" and"), [(0, 2, "bedroom"), *WALK[1:]])[1] == []


def test_a_text_with_numbers_gains_a_turn_only_if_it_then_fits():
    drive, text = (
        Drive([6, 4, 6], [-90, 90]),
        "Go 6 meters,{} walk {} meters, turn right and go 6 m.",
    )
    dense, (edit,) = on_track(text.format("", 4), drive)
    assert dense == text.format(" turn left,", 4)
    assert edit["step"] == 12 and edit["evidence"] == "step 12 turns 90° left"
    assert on_track(text.format("", 3), drive)[1] == []


def test_a_sidestep_is_no_turn():
    text = "Go forward 5 meters, move sideways 3 meters to the left, then go forward 5 meters."
    assert on_track(text, Drive([5, 3, 5], [-90, 90])) == (text, [])


def test_natural_text_stays_true():
    pathgen.write(pathgen.sample("demo", 600, style="natural", instructions=1), "in.json")
    assert added_to("in.json")
    assert pathgen.verify("out.json").true == 1


def test_an_addition_that_breaks_a_proof_goes():
    sampled = pathgen.sample("demo", 1, style="natural", instructions=1)
    (episode,) = sampled
    (text,), worded = episode.instructions, AsWorded(sampled)(episode)
    added = [Edit(0, 0, "", "Turn left. Turn right. Turn left. ", "turn")]
    assert keeping_proof(added, text, worded) == []
    assert keeping_proof(added, "Walk to the door.", worded) == added


def turn_at(step, episode, data):
    """In degrees, left negative, from the graph's positions alone."""
    places = data.scan(episode.scan).to_networkx().nodes(data="position")
    a, b, c = (complex(*places[name][:2]) for name in episode.path[step - 1 : step + 2])
    return -math.degrees(cmath.phase((c - b) / (b - a)))


def test_people_s_text_gains_only_true_turns_and_only_once(real):
    episodes = list(pathgen.read("val_seen", real))
    by_id = {instr_id: episode for episode in episodes for instr_id in episode.instr_ids()}
    edits = added_to(episodes)
    assert len(edits) > 5
    for edit in edits:
        (side,) = re.fullmatch(r"(?:, )?[Tt]urn (left|right)(?:,|[.;] )?", edit["new"]).groups()
        degrees = turn_at(edit["step"], by_id[edit["instr_id"]], real)
        assert degrees < -30 if side == "left" else degrees > 30
    assert len({(edit["instr_id"], edit["start"]) for edit in edits}) == len(edits)
    assert added_to(list(pathgen.read("out.json", real))) == []
