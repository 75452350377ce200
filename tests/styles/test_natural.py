"""What each everyday phrase means, on a house that is small enough to draw.

stairs 8, rising to 9
7 ------ 6 bedroom
2 ------ 5 bathroom
1 ------ 4 office        10 kitchen is to the left of 1
0 hallway, as are 1, 2 and 7
3 bedroom
"""

import math
import re
from copy import copy
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TEMPLATES
from pathgen.world.labels import Sight
from tests.reference import dataset, episode

SPOTS = {
    **{0: (0, 0, 0, "hallway"), 1: (0, 2, 0, "hallway"), 2: (0, 4, 0, "hallway")},
    **{3: (0, -2, 0, "bedroom"), 4: (2, 2, 0, "office"), 5: (1.2, 4, 0, "bathroom")},
    **{6: (2, 6, 0, "bedroom"), 7: (0, 6, 0, "hallway"), 8: (0, 7.5, 1.2, "stairs")},
    **{9: (0, 9, 2.4, "balcony"), 10: (-2, 2, 0, "kitchen")},
}
LINKS = [(3, 0), (0, 1), (1, 2), (2, 7), (1, 4), (2, 5), (7, 6), (7, 8), (8, 9), (1, 10)]
HOUSE = pathgen.Scan(
    "house",
    [*map(str, SPOTS)],
    [it[:3] for it in SPOTS.values()],
    LINKS,
    rooms=[it[3] for it in SPOTS.values()],
)
SIGHTS = {
    0: [Sight("couch", 300, 1.2), Sight("chair", 50, 1.2), Sight("chair", 70, 1.4)],
    2: [Sight("piano", 270, 1.0)],
    6: [Sight("bed", 90, 1.0)],
}
HOUSE.sights = [SIGHTS.get(node, []) for node in SPOTS]
TO_BATHROOM, UPSTAIRS = "3 0 1 2 5", "3 0 1 2 7 8 9"


def verdict(path, text, heading=0.0):
    source = dataset(HOUSE, episode(HOUSE, path.split(), heading, [text]))
    report = pathgen.verify(source, style="natural")
    return "true" if report.true else report.failures[0].verdict


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (TO_BATHROOM, "Exit the bedroom, walk down the hall and turn right. Stop in the bathroom."),
        (TO_BATHROOM, "Leave the room. Take the second door on the right and wait in the doorway."),
        (TO_BATHROOM, "Walk past the kitchen on your left. Enter the bathroom. Stop."),
        (TO_BATHROOM, "Pass the office on the right, then turn right at the piano and stop."),
        (TO_BATHROOM, "  WAIT just inside\r\nthe restroom. "),
        (TO_BATHROOM, "Walk straight down the hall. Turn right. Stop."),
        ("0 1", "Walk to the right of the sofa and stop."),
        ("0 1", "Walk between the couch and the chair. Stop."),
        ("0 1", "Pass the chairs on your right. Stop."),
        ("2 7 6", "Turn right into the room with the bed. Stop next to the bed."),
        ("3 0 1 4", "Take the first right into the office. Stop there."),
        ("0 1 2 7 6", "At the end of the hallway, turn right. Stop in the bedroom."),
        (UPSTAIRS, "Go past the piano on your left and go up the stairs. Stop at the top."),
        ("1 2 7 8", "Climb the stairs. Stop in the middle of the stairs."),
        ("0 1 2 7", "Go straight. Wait at the bottom of the stairs."),
        ("3 0 1", "Exit the bedroom. Stop a few steps down the hallway."),
        ("3 0 1 2", "Enter the hall and stop further on."),
        ("9 8 7", "Turn around and go downstairs. Stop at the foot of the staircase."),
    ],
)
def test_true(path, text):
    assert verdict(path, text) == "true"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (TO_BATHROOM, "Exit the bedroom, walk down the hall and turn left. Stop in the bathroom."),
        (TO_BATHROOM, "Exit the kitchen and turn right. Stop in the bathroom."),
        (TO_BATHROOM, "Turn right. Stop in the office."),
        (TO_BATHROOM, "Take the first door on the right and stop."),
        (TO_BATHROOM, "Walk past the kitchen on your right. Enter the bathroom. Stop."),
        (TO_BATHROOM, "Turn right at the couch and stop."),
        (TO_BATHROOM, "Veer right and stop."),
        (TO_BATHROOM, "Go straight into the bathroom. Stop."),
        (TO_BATHROOM, "At the end of the hallway, turn right. Stop."),
        (TO_BATHROOM, "Turn right and exit the bedroom. Stop in the bathroom."),  # Out of order.
        (TO_BATHROOM, "Walk down the hallway. Stop in the doorway."),  # Nothing settles the turn.
        (TO_BATHROOM, "Enter the room. Stop."),  # Nor does this, since there are other rooms.
        (TO_BATHROOM, "Enter the bathroom."),
        ("0 1", "Walk to the left of the sofa and stop."),
        ("0 1", "Walk between the chairs. Stop."),
        ("0 1", "Pass the couches. Stop."),
        ("0 1", "Walk around the couch. Stop."),
        ("2 7 6", "Turn right into the room with the couch. Stop."),
        ("3 0 1 2 7", "Exit the bedroom and stop."),  # Not there.
        ("3 0", "Stop a few steps down the hallway."),  # Only just in it.
        ("3 0 1 2", "Stop a few steps down the hallway."),
        ("3 0 1", "Stop further down the hallway."),
        ("3 0 1 2", "Stop further into the bedroom."),
        ("0 1 2", "Stop further down the hallway."),  # It was never entered.
        (UPSTAIRS, "Go down the stairs. Stop at the top."),
        (UPSTAIRS, "Go up the stairs. Stop at the bottom."),
        (UPSTAIRS, "Stop on the balcony."),  # The stairs are not said.
        (UPSTAIRS, "Go past the piano on your right and go up the stairs. Stop."),
    ],
)
def test_untrue(path, text):
    assert verdict(path, text) == "untrue"


def test_an_unsaid_turn_needs_a_landmark_before_the_next_side():
    assert verdict(TO_BATHROOM, "Turn right and stop.", math.pi / 2) == "untrue"
    assert verdict(TO_BATHROOM, "Exit the bedroom. Turn right and stop.", math.pi / 2) == "true"


@pytest.mark.parametrize(
    "text", ["", ".", "Turn right", "Hop. Stop.", "Stop. Turn right.", "and " * 5000]
)
def test_unreadable(text):
    assert verdict(TO_BATHROOM, text) == "unreadable"


def test_follow_and_parse():
    def ends(text):
        return {walk[-1] for walk in pathgen.follow(text, HOUSE, "3", 0.0, style="natural").walks}

    assert ends("Go straight. Turn right and stop.") == {"4", "5", "6"}
    assert ends("Exit the bedroom. Turn right and stop.") == {"4"}  # The others leave steps unsaid.
    assert ends("Take the third right and stop.") == {"6"}
    assert ends("Wait further down the hall.") == {"2", "7"}
    turn, stop = pathgen.parse("Turn left into the kitchen and wait.", style="natural")
    assert (turn.act, turn.name, turn.turn.side, stop.stops) == ("enter", "kitchen", -1, True)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"turn {way}" =', '"turn left" =', "in all phrases or none"),
        ('"cross the {room}"', '"cross the {room} on the left"', "names a side"),
        ('"cross the {room}"', '"cross the {place}"', "has {place}"),
        ('"cross the {room}"', '"enter the {room}"', "two meanings"),
        ('"cross the {room}"', '"Cross the {room}!"', "lower-case"),
        ("[say.cross]", "[say.swim]", "say.swim"),
        ("[stop.here]", "[stop.landing2]", "stop.landing2"),
        ("[105, 180]\nspoken = [130, 180]", "[105, 170]", "none fits"),
        ("spoken = [130, 180]", "spoken = [90, 180]", "within its"),
        ("first_turn = ", "first_turn = -", "odds.say.first_turn: give a number"),
        ("sofa = 20", "kitchen = 20", "a room's noun"),
        ("first_turn =", "first_tern =", "odds.say.first_tern"),
        ('right = "right"', 'right = "left"', "must differ"),
    ],
)
def test_an_unsound_template_is_refused(tmp_path, old, new, problem):
    source = (TEMPLATES / "natural.toml").read_text()
    assert old in source
    (tmp_path / "mine.toml").write_text(source.replace(old, new))
    with pytest.raises(pathgen.PathgenError, match=r"mine\.toml") as raised:
        pathgen.parse("Stop.", style=tmp_path / "mine.toml")
    assert problem in str(raised.value)


def test_text_that_leaves_steps_unsaid_is_true_and_is_followed_anywhere():
    text = "Exit the bedroom. Turn right and stop."
    near, far = (
        pathgen.verify(dataset(HOUSE, episode(HOUSE, path.split(), 0, [text])), style="natural")
        for path in ("3 0 1 4", "3 0 1 2 7 6")
    )
    assert (near.true, near.unique_goal, far.true, far.within_3m) == (1, 1, 1, 0)


def test_the_built_in_template_reads_back(tmp_path):
    # An exact copy would be taken on trust.
    (tmp_path / "copy.toml").write_text((TEMPLATES / "natural.toml").read_text() + "# A copy.")
    assert pathgen.parse("Stop.", style=tmp_path / "copy.toml")[0].stops


def test_a_door_at_the_hallway_s_entrance_counts():
    text = "Go straight. Take the first door on the right and stop."
    assert verdict("1 2 5", text) == "untrue"
    assert verdict("0 1 4", text) == "true"


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("degrees", "true"), [(30, False), (31, True), (150, True), (151, False)])
def test_a_turn_is_of_over_30_degrees_and_at_most_150(side, degrees, true):
    angle = math.radians(degrees if side == "right" else -degrees)
    spots = [(0, 0, 0), (2 * math.sin(angle), 2 * math.cos(angle), 0)]
    scan = pathgen.Scan("house", "ab", spots, [(0, 1)])
    texts = [f"Turn {way} and stop." for way in (side, "left" if side == "right" else "right")]
    report = pathgen.verify(dataset(scan, episode(scan, instructions=texts)), style="natural")
    assert [failure.instruction for failure in report.failures] == texts[true:]


def test_straight_back_is_no_side():
    assert verdict("1 0", "Turn around and stop.") == "true"
    for side in "left", "right":
        assert verdict("1 0", f"Make a hard {side} and stop.") == "untrue"


def test_two_bedrooms_that_touch_are_two_rooms():
    rooms = pathgen.Scan("house", "ab", [(0, 0, 0), (0, 2, 0)], [(0, 1)], rooms=["bedroom"] * 2)
    for regions, true in ([0, 0], 0), ([0, 1], 1):
        scan = copy(rooms)
        scan.regions = regions
        source = dataset(scan, episode(scan, instructions=["Exit the bedroom and stop."]))
        assert pathgen.verify(source, style="natural").true == true


def test_the_search_finds_a_stop_a_few_steps_inside():
    text = "Exit the bedroom. Stop a few steps down the hallway."
    assert pathgen.follow(text, HOUSE, "3", 0.0, style="natural").walks == [["3", "0", "1"]]


def test_a_repeated_turn_at_a_landmark_is_read_as_release_0_1_0_wrote_it():
    stored = list(pathgen.read(Path(__file__).with_name("natural-0.1.0.jsonl")))
    assert pathgen.verify(stored, style="natural").true == 1

    def swapped(side):
        return "left" if side[0] == "right" else "right"

    repeated = re.compile(r"(?<=another )(left|right)|(left|right)(?= again)")
    wrong = [it.changed(instructions=[repeated.sub(swapped, it.instructions[0])]) for it in stored]
    assert pathgen.verify(wrong, style="natural").untrue == 1


@pytest.mark.parametrize(
    "again", ["turn left again", "take another left", "make another left", "go left again"]
)
@pytest.mark.parametrize(
    "phrase",
    [
        *("at the top, {}", "at the landing, {}", "once in the kitchen, {}", "{} at the couch"),
        *("{} at the end of the hall", "{} at the second door", "{} to exit the bedroom"),
        *("{} to enter the kitchen", "{} to go up the stairs", "when you reach the bottom, {}"),
    ],
)
def test_within_a_longer_phrase_a_repeated_turn_is_a_plain_one(phrase, again):
    repeated, plain = (
        pathgen.parse(f"Turn left. {phrase.format(turn)}. Stop.", style="natural")
        for turn in (again, "turn left")
    )
    assert repeated == plain


def test_the_keys_of_older_templates_are_read_but_never_said(tmp_path):
    source = (TEMPLATES / "natural.toml").read_text()
    older = 'then = "whereupon"\nagain = { "turn {way} once more" = 50 }\n'
    (style := tmp_path / "older.toml").write_text(older + source)
    assert pathgen.parse("Turn left whereupon turn left once more. Stop.", style=style) == (
        pathgen.parse("Turn left and turn left. Stop.", style="natural")
    )
    texts, usual = (
        [it.instructions for it in pathgen.sample("demo", 50, style=name)]
        for name in (style, "natural")
    )
    assert texts == usual
