"""Each kind of claim, on a route of 3 m, a right angle to the right, and 5 m."""

import pytest

import pathgen
from examples.drives import Drive
from pathgen.text import align
from pathgen.text.network import hashed, network
from pathgen.text.words import value_of, written_like
from tests.reference import corridor

POINTS = (0, 0), (0, 3), (2.5, 3), (5, 3)
HOUSE = corridor(*POINTS)
ROUTES = {"graph": (HOUSE.viewpoints, HOUSE, 0.0), "trajectory": (pathgen.Trajectory(POINTS),)}
each_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


@each_route
@pytest.mark.parametrize(
    "text",
    [
        "Walk 3 meters, turn right 90 degrees and walk 5 meters.",
        "Go ten feet, head for 3 o'clock and stop after about sixteen feet.",
        "Turn right after four steps, then take seven more steps.",
        "Before turning right, go 3 m. Then go 500 cm.",
        "Step 1: Move 3 m. Step 2: Rotate clockwise, about 85°. Step 3: Move 4.5 m.",
        "Walk 3 meters and turn right. Walk 5 meters and stop 1 meter from the 20 foot wall.",
        "Pass a man who is going upstairs and a woman turning left, then turn right and stop.",
        "Go straight without turning, then turn right and walk on.",
        "Walk 8 meters.",
    ],
)
def test_true_text_passes(route, text):
    assert pathgen.audit_text(text, *route).verdict == "passed"


@each_route
@pytest.mark.parametrize(
    ("text", "kind", "correction"),
    [
        ("Walk [40 meters], turn right and walk 5 meters.", "distance", "3 meters"),
        ("Walk 3 meters, turn right and walk [One meter].", "distance", "Five meters"),
        ("Walk [thirty feet], turn right and walk 16 feet.", "distance", "ten feet"),
        ("Walk 3 meters, turn right [10 degrees] and walk 5 meters.", "angle", "90 degrees"),
        ("Walk 3 meters, turn [LEFT] and walk 5 meters.", "side", "RIGHT"),
        ("Walk ten feet, head for [9 o'clock] and go sixteen feet.", "clock", "3 o'clock"),
        ("Walk ahead, rotate [counterclockwise] and go on to the lamp.", "rotation", "clockwise"),
        ("Walk ahead, make a [U-turn] and stop.", "around", None),
        ("Walk straight ahead [without turning] until you reach the lamp.", "straight", None),
        ("Turn right, then turn right again and take the next [right].", "side", None),
    ],
)
def test_a_mistake_is_flagged_for_its_words(route, text, kind, correction):
    found = pathgen.audit_text(text.replace("[", "").replace("]", ""), *route)
    worst = max(found.words, key=lambda word: word.suspicion)
    assert (found.verdict, worst.kind, worst.correction) == ("flagged", kind, correction)
    assert (worst.start, worst.end) == (text.index("["), text.index("]") - 1)


def test_two_turns_in_the_wrong_order():
    track = Drive([6, 4, 6], [-90, 90]).positions()
    text = "Go 6 meters, turn {}, go 4 meters, turn {} and go 6 meters."
    assert pathgen.audit_text(text.format("left", "right"), track).verdict == "passed"
    found = pathgen.audit_text(text.format("right", "left"), track)
    assert [word.correction for word in found.words if word.kind == "side"] == ["left", "right"]


def test_a_turn_that_is_left_out_is_listed_and_is_no_mistake():
    found = pathgen.audit_text("Walk to the lamp and stop.", *ROUTES["graph"])
    assert (found.verdict, [(turn.step, turn.degrees) for turn in found.unsaid]) == (
        "no_directions",
        [(1, 90)],
    )
    assert not pathgen.audit_text(
        "Walk on, turn right and stop at the lamp.", *ROUTES["graph"]
    ).unsaid


def test_a_street_is_read_at_its_scale():
    street = Drive([80, 160, 90], [90, -90], radius=6).positions(5)
    text = "Go to the light and turn {}. Pass the bank on your right, then make a left and stop."
    verdicts = [pathgen.audit_text(text.format(side), street).verdict for side in ("right", "left")]
    assert verdicts == ["passed", "flagged"]


def test_numbers_are_read_as_they_are_written():
    assert all(value_of(written_like(number, "two")) == number for number in range(1, 130))
    said = {
        "one hundred and twenty": 120,
        "2,5": 2.5,
        "1,200": 1200,
        "two and a half": 2.5,
        "half a": 0.5,
    }
    assert {text: value_of(text) for text in said} == said


def test_no_text_is_judged_by_a_network_that_saw_its_house(real, monkeypatch):
    left_out = []
    monkeypatch.setattr(align, "network", lambda fold: left_out.append(fold) or network(fold))
    for split in "train", "val_seen", "val_unseen":
        for house, one in {one.scan: one for one in pathgen.read(split, real)}.items():
            pathgen.audit_text("Turn left.", one.path, house, one.heading, data=real)
            assert left_out.pop() == (None if split == "val_unseen" else hashed(house) % 3)
    # Its own training text would look far cleaner than new text from the same houses.
    train, seen = (
        pathgen.audit(list(pathgen.read(split, real))[:700]) for split in ("train", "val_seen")
    )
    assert train.flagged > 0.6 * seen.flagged
