"""Turns that a text leaves out or invents, and claims that its source cannot show."""

import random

import numpy as np
import pytest

from examples.drives import Drive
from pathgen import Trajectory, audit_text
from tests.reference import corridor


def with_headings(drive):
    track, headings = drive.poses(0.25)
    return Trajectory(track, headings=headings)


def told(seed, lengths, angles):
    """A drive, and the clauses that tell of it. Those at odd places are its turns."""
    rng = random.Random(seed)
    legs = rng.choices(lengths, k=5)
    turns = [rng.choice(angles) * rng.choice([-1, 1]) for _ in legs[1:]]
    clauses = [f"Go {legs[0]} meters."]
    for degrees, metres in zip(turns, legs[1:], strict=True):
        side = "left" if degrees < 0 else "right"
        clauses += [f"Turn {side} {abs(degrees)} degrees.", f"Go {metres} meters."]
    return Drive(legs, turns), clauses


@pytest.mark.parametrize("lengths", [(2, 3, 5, 8), (0.25, 0.5, 0.75, 2)], ids=["halls", "zigzags"])
@pytest.mark.parametrize("dropped", [1, 2], ids=["a turn", "a turn and its leg"])
def test_what_is_left_out_makes_no_other_word_suspect(lengths, dropped):
    for seed in range(15):
        drive, clauses = told(seed, lengths, (30, 60, 90))
        at = 1 + 2 * (seed % 3)
        text = " ".join(clauses[:at] + clauses[at + dropped :])
        assert audit_text(text, with_headings(drive)).verdict == "passed", text


@pytest.mark.parametrize("said", ["Turn around.", "Make a U-turn.", "Turn 180 degrees."])
def test_a_u_turn_that_is_not_made_is_flagged(said):
    for seed in range(12):
        drive, clauses = told(seed, (2, 3, 5), (45, 90, 110))
        clauses[1 + 2 * (seed % 4)] = said
        assert audit_text(" ".join(clauses), drive.positions()).verdict == "flagged", clauses
    text = f"Walk down the hall. {said} Walk to the door and stop."
    routes = [Drive([6, 5], [degrees]).positions() for degrees in (90, 175)]
    assert [audit_text(text, route).verdict for route in routes] == ["flagged", "passed"]


@pytest.mark.parametrize("gap", [0.5, 1.5, 2.5])
@pytest.mark.parametrize("said", ["turn left, then left again", "turn around"])
def test_two_near_lefts_are_two_turns_or_one(gap, said):
    track = Drive([5, gap, 5], [-90, -90]).positions(0.25)
    assert (
        audit_text(f"Walk down the hall, {said} and walk to the door.", track).verdict == "passed"
    )


def test_two_near_lefts_are_no_right():
    house = corridor((0, 0), (0, 4), (-2.5, 4), (-2.5, 2.5))
    text = "Walk about 4 m. Hang a right and pass the desk. After about 2.5 m, turn left. Go in."
    found = audit_text(text, house.viewpoints, house, 0.0)
    assert (found.verdict, found.words[1].correction) == ("flagged", "left")


def test_a_turn_that_is_not_there_has_no_other_side():
    track = Drive([6, 6], [18]).positions()
    found = audit_text("Walk 6 meters, turn left and walk 6 meters to the door.", track)
    assert not any(word.correction for word in found.words if word.kind == "side")


@pytest.mark.parametrize(("rest", "correction"), [("stop", "down"), ("stop at the top", None)])
def test_stairs_are_not_half_corrected(rest, correction):
    track = [(0, 0, 2), (0, 3, 2), (0, 6, 0), (0, 9, 0)]
    found = audit_text(f"Walk ahead, go up the stairs and {rest}.", Trajectory(track))
    assert (found.verdict, found.words[0].correction) == ("flagged", correction)


def test_stairs_are_judged_only_where_there_are_heights():
    track, text = Drive([4, 6], [-90]).positions()[:, :2], "Go on, turn left and climb the stairs."
    for flat in track, np.c_[track, np.full(len(track), 1.5)]:
        found = audit_text(text, flat)
        assert found.verdict == "passed"
        stairs = found.words[1]
        assert (stairs.judged, stairs.unjudged, stairs.suspicion) == (False, "no_heights", 0)
    uneven = np.c_[track, np.linspace(0, 0.02, len(track))]
    assert audit_text(text, uneven).words[1].judged


def test_compass_words_are_listed_and_not_judged():
    track = Drive([3, 5, 4], [90, -90]).positions()
    found = audit_text("Head south, turn west and stop in the north wing.", track)
    assert found.verdict == "unjudged"
    assert [(word.word, word.unjudged) for word in found.words] == [
        ("south", "compass"),
        ("west", "compass"),
    ]
    text = "Head north 3 m, turn east, go 5 m, turn {} and go 4 m."
    verdicts = [audit_text(text.format(side), track).verdict for side in ("left", "right")]
    assert verdicts == ["passed", "flagged"]


BACKING = "Reverse out of the dock, turn right, drive down the hall and turn left."


def test_backing_up_is_judged_only_by_headings():
    backs, goes_on = (Drive([metres, 5, 4], [90, -90]) for metres in (-2, 2))
    verdicts = [audit_text(BACKING, with_headings(drive)).verdict for drive in (backs, goes_on)]
    assert verdicts == ["passed", "flagged"]
    found = audit_text(BACKING, Trajectory(backs.poses(0.25)[0], heading=0.0))
    assert (found.verdict, {word.unjudged for word in found.words}) == ("unjudged", {"no_headings"})
