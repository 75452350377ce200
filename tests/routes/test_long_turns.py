"""A turn of over 180° keeps its side, whether it was logged in whole actions or with noise."""

import math
import re

import numpy as np
import pytest

import pathgen
from pathgen.routes.replay import Driven, Motion, replay

LONG = [-345, -270, -200, 235, 300]


def logged(*motions, noise=0.0):
    """Return the positions and headings of turns on the spot, each followed by a move."""
    poses = [(0.0, 0.0, 1.0)]
    for degrees, metres in motions:
        for turn, ahead in [(5, 0)] * abs(degrees // 5) + [(0, 0.05)] * round(abs(metres) / 0.05):
            x, y, facing = poses[-1]
            facing += math.radians(math.copysign(turn, degrees))
            ahead = math.copysign(ahead, metres)
            poses.append((x + ahead * math.sin(facing), y + ahead * math.cos(facing), facing))
    noisy = poses + np.random.default_rng(0).normal(0, noise, (len(poses), 3))
    return noisy[:, :2], noisy[:, 2] % math.tau


def route_of(*motions, noise=0.0):
    positions, headings = logged(*motions, noise=noise)
    return pathgen.Trajectory(positions, headings=headings)


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("degrees", LONG)
def test_events_and_numbers_have_it_at_the_start_the_middle_and_the_end(degrees, noise):
    for motions in [(degrees, 3)], [(0, 3), (degrees, 4)], [(0, 3), (degrees, 0)]:
        route = route_of(*motions, noise=noise)
        turns = [event.degrees for event in route.events() if event.kind == "turn"]
        text = pathgen.describe_path(route, style="precise")
        said = re.findall(r"(\d+) degrees (\w+)", text)
        said = [int(size) * (-1 if side == "left" else 1) for size, side in said]
        assert turns == pytest.approx([degrees], abs=3) and said == [degrees], (motions, text)


@pytest.mark.parametrize("style", ["paper", "natural"])
@pytest.mark.parametrize("degrees", [190, 210, 215, 270, 330, 360])
def test_words_with_no_degrees_never_name_the_other_side(style, degrees):
    routes = [route_of((0, 3)), route_of((0, 3), (degrees, 4)), route_of((0, 3), (degrees, 0))]
    described = pathgen.describe(routes, style=style, instructions=20)
    assert not any("left" in text for episode in described for text in episode.instructions)
    assert described.meta["dropped"] == ({"no_fitting_words": 2} if 215 <= degrees < 330 else {})


@pytest.mark.parametrize(
    ("made", "said", "fits"),
    [
        (-270, -270, True),
        (-270, 90, False),
        (90, -270, False),
        (190, -170, False),
        (360, -360, False),
        (0, 360, False),
        (-180, 180, True),  # "Turn around".
        (450, 90, True),  # A circle that is left unsaid makes no word false.
        (360, 0, True),
    ],
)
def test_the_replay_knows_the_way_round(made, said, fits):
    positions, headings = logged((0, 3), (made, 4), noise=0.005)
    driven = Driven(np.c_[positions, np.zeros(len(positions))], headings[0], headings)
    assert replay([Motion(0, 3), Motion(said, 4)], driven).fits == fits


def test_of_several_circles_the_last_is_said():
    text = pathgen.describe_path(route_of((0, 3), (-810, 2), (720, 0)), style="precise")
    assert re.findall(r"\d+ degrees \w+", text) == ["90 degrees left", "360 degrees right"]


def test_going_to_and_fro_is_said_move_by_move():
    route = route_of((0, 1), (0, -0.5), (0, 1.25), (180, 0.75), (0, -2))
    text = pathgen.describe_path(route, style="precise")
    assert re.findall(r"([\d.]+) meter", text) == ["1", "0.5", "1.25", "0.75", "2"]


def test_tacks_that_hold_a_line_are_not_said():
    route = route_of((0, 1), *[(15, 0.5), (-15, 0.5)] * 6)
    assert len(re.findall("meter", pathgen.describe_path(route, style="precise"))) <= 2


@pytest.mark.parametrize(("degrees", "said"), [(240, "left"), (-270, "right")])
def test_the_audits_evidence_has_the_turn_as_it_was_made(degrees, said):
    text = f"Go 3 m, turn {said} {abs(degrees)} degrees and go 4 m."
    finding = pathgen.audit_text(text, route_of((0, 3), (degrees, 4)))
    (word,) = (word for word in finding.words if word.kind == "side")
    assert finding.verdict == "flagged"
    assert word.evidence.endswith(f"{abs(degrees)}° {'left' if degrees < 0 else 'right'}")
