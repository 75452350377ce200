"""Texts that give numbers, on routes that are driven here from a short list of turns and moves."""

import math
from random import Random

import numpy as np
import pytest

import pathgen
from examples.drives import drive_of_kind
from pathgen import Trajectory
from pathgen.datasets.one_path import route_of
from pathgen.text.align import estimate
from pathgen.text.replayed import fits

GAITS = {"f": 0, "b": 180, "<": -90, ">": 90}


def driven(moves, headings=True):
    """As in "f2 l90 b1". l and r turn on the spot, < and > step sideways, and u rises."""
    poses = [(0.0, 0.0, 0.0, 0.0)]
    for move in moves.split():
        way, size = move[0], float(move[1:])
        for _ in range(round(abs(size) / (15 if way in "lr" else 0.25))):
            x, y, z, facing = poses[-1]
            if way in "lr":
                facing += 15 if way == "r" else -15
            elif way == "u":
                z += math.copysign(0.25, size)
            else:
                bearing = math.radians(facing + GAITS[way])
                x, y = x + 0.25 * math.sin(bearing), y + 0.25 * math.cos(bearing)
            poses.append((x, y, z, facing))
    logged = np.radians(np.array(poses)[:, 3] % 360) if headings else None
    return Trajectory(np.array(poses)[:, :3].round(6), 0.0, headings=logged, frame="ros")


def judged(text, route, **options):
    route = driven(route) if isinstance(route, str) else route
    return estimate([(route_of(route, None, None, None), [[text]])], **options)[0]


def proved(text, route):
    """The text after its proved edit, or None."""
    guess = judged(text, route)
    if guess.proved is None:
        return None
    word = guess.words[guess.proved]
    assert guess.is_suspect
    assert [other for other in guess.words if other.suspicion > 0.01] == [word]
    return text[: word.start] + word.correction + text[word.end :]


TRUE = [
    ("f4 l90 f3", "Walk four meters, turn left, and walk three."),
    ("f4 l90 f3", "Walk 13 feet, make a quarter turn to the left and go 300 cm."),
    ("f4 l90 f3", "Walk 4 m, turn to 9 o'clock and walk 3 m."),
    ("f4 l90 f3", "Forward 4 m. Turn left 90. Forward 3 m."),
    ("f4 l90 f3", "1. Walk **4 m**\n2. Turn **left**\n3. Walk **3 m**"),
    ("f4 l270 f3", "Walk 4 m, turn left 270° and walk 3 m."),
    ("f4 r270 f3", "Walk 4 m, turn three quarters of a circle clockwise and walk 3 m."),
    ("f4 r330 f3", "Walk 4 m, rotate 330 degrees clockwise and walk 3 m."),
    ("f4 r630 f3", "Walk 4 m, turn right 630 degrees and walk 3 m."),
    ("l180 f3", "Turn half a circle counter-clockwise and go 3 meters."),
    ("f3 r360 f2", "Go 3 m, complete a full clockwise rotation, and go 2 m."),
    ("f5 r180 f2", "Go 5 m, turn around and come back 2 m."),
    ("f5 r180 f2", "Go 5 m, then go back 2 m."),
    ("f5 r180 f2 l90 f3", "Go 5 m, drive back 2 m, turn left and go 3 m."),
    ("f5 b2 r90 f3", "Go 5 m, step back 2 m, turn right and go 3 m."),
    ("f5 b2 l90 f3", "Go 5 m, go back 2 m, turn left and go 3 m."),
    ("b2 l90 f4", "Back up 2 meters, turn left and go 4 meters."),
    ("f4 b4 l30 f2", "Go 4 meters and immediately reverse 4 meters. Turn left 30° and go 2 m."),
    ("f3 <2 f3", "Go 3 m, move sideways 2 m to the left, and go 3 m."),
    ("f3 >2 f3", "Go 3 m, sidestep right 2 m, and go 3 m."),
    ("f3 l90 f2 r90 f3", "Go 3 m, move 2 m to the left, turn right and go 3 m."),
    ("f3 u2 f3 u-2 f1", "Fly 3 m, rise 2 m, fly 3 m, descend 2 m and fly 1 m."),
    ("f3 r30 f4 l135 f3", "Go 3 m, take a slight right, go 4 m, make a sharp left and go 3 m."),
    ("f3 r60 f8", "Go 3 m, turn right and go 8 m."),
    ("f3 r90 f2 l120", "Go 3 m, turn right 90 degrees, go 2 m and stop facing the chair."),
    ("f1 l30 f.25 r30 f1", "Go 1 m, turn left 30°, go 0.25 m, turn right 30° and go 1 m."),
]


@pytest.mark.parametrize("headings", [True, False])
@pytest.mark.parametrize(("moves", "text"), TRUE)
def test_a_true_text_fits_and_passes(moves, text, headings):
    guess = judged(text, driven(moves, headings))
    assert (guess.fits, guess.proved) == (True, None)
    assert guess.suspicion < 0.001
    assert all(word.evidence for word in guess.words)


@pytest.mark.parametrize(
    ("length", "metres"),
    [
        ("point seven five meters", 0.75),
        ("two point five meters", 2.5),
        ("zero point twenty-five meters", 0.25),
        (".5 m", 0.5),
        ("a meter", 1),
        ("a meter and a half", 1.5),
        ("one and a half metres", 1.5),
        ("half a meter", 0.5),
        ("a half meter", 0.5),
        ("three quarters of a meter", 0.75),
    ],
)
def test_a_length_is_read(length, metres):
    text = f"Walk {length}, turn left and walk 3 m."
    # At a tenth of the scale, the leash is shorter than the gaps between these lengths.
    route = Trajectory([(0, 0), (0, metres), (-3, metres)], 0.0, scale=0.1)
    assert judged(text, route).fits


@pytest.mark.parametrize(
    ("moves", "text", "right"),
    [
        ("f4 l90 f3", "Go 4 m, turn {} and go 3 m.", ("right", "left")),
        ("f4 l30 f.25", "Go 4 m, turn {} 30 degrees and go 0.25 m.", ("right", "left")),
        ("f4 r60", "Go 4 m, and turn 60 degrees {}.", ("counterclockwise", "clockwise")),
        ("l180 f3", "Turn 180 degrees {} and go 3 m.", ("right", "left")),
        ("b2 l90 f4", "Back up 2 m, turn {} and go 4 m.", ("right", "left")),
        ("f3 <2 f3", "Go 3 m, sidestep {} 2 m, and go 3 m.", ("right", "left")),
        ("f4 l90 f3", "Go 4 m, turn left {} degrees and go 3 m.", ("30", "90")),
        ("f4 l90 f3", "Go {} meters, turn left and go 3 m.", ("nine", "four")),
        ("f4.5 l90 f3", "Go {} m, turn left and go 3 m.", ("1.5", "4.5")),
    ],
)
def test_one_wrong_word_is_proved(moves, text, right):
    assert proved(text.format(right[0]), moves) == text.format(right[1])


@pytest.mark.parametrize(
    ("moves", "text"),
    [
        # A turn or a move is left out.
        ("f2 r60 f.25 l30 f3", "Go 2 m, go 0.25 m, turn left 30 degrees and go 3 m."),
        ("f4 l90 r180", "Go 4 m and turn left 90 degrees."),
        ("f4 l90 f8", "Go 4 m, turn left and go 3 m to the door. Stop in the kitchen."),
        ("f8 l90 f3", "Go 4 m, walk on to the door, turn left and go 3 m."),
        # It is rough.
        ("f4 l90 f3", "Go about 5 m, turn left and go 3 m."),
        ("f4 l90 f3", "Go 5 m, turn left and go 3 m."),
        ("f4 l90 f3", "Take 7 steps, turn left and go 3 m."),
        # A part cannot be read, or can be read in two ways.
        ("r180 r90 f3", "Turn to the window. Turn right 90 degrees and go 3 m."),
        ("f4 r270 f3", "Go 4 m, make three right turns and go 3 m."),
        ("f2 r30 f2 r30 f2", "Go 2 m and turn right 30 degrees. Repeat that twice. Go 2 m."),
        ("f3 <2 r90 f3", "Go 3 m, move 2 m to the left, turn right 90 degrees and go 3 m."),
        ("f5 r180 f2 l90 f3", "Go 5 m, go back 2 m, turn left and go 3 m."),
        ("f4 l90 f3", "Go 9 km, turn left and go 3 m."),
        # Two words are wrong.
        ("f3 l90 f3 l90 f2", "Go 3 m, turn right, go 3 m, turn right and go 2 m."),
    ],
)
def test_nothing_is_proved_where_there_is_another_explanation(moves, text):
    assert proved(text, moves) is None


@pytest.mark.parametrize(
    ("moves", "text"),
    [
        ("f3 r180 f2", "Go 3 m and back up 2 m."),
        ("f4 l90 f3", "Go 4 m, turn left, go 3 m and turn right 90 degrees."),
        ("f3 u2 f3", "Fly 3 m, descend 2 m and fly 3 m."),
        ("f3 u2 f3 u-2 f3", "Fly 3 m, descend 2 m, fly 3 m, rise 2 m and fly 3 m."),
        ("f1 l30 f.25 r30 f1", "Go 1 m, turn right 30°, go 0.25 m, turn left 30° and go 1 m."),
        ("f2 r15 f2 l30 f.25", "Go 4 m, turn right 30 degrees and go 0.25 m."),
        ("f6", "Go 5.5 m, turn left and go 0.5 m."),
    ],
)
def test_a_false_text_that_keeps_near_the_line_does_not_fit(moves, text):
    assert judged(text, moves).fits is False


def test_true_numbers_do_not_excuse_the_wrong_stairs():
    route = Trajectory([(0, 0, 0), (0, 3, 0), (-4, 3, 2.4), (-6, 3, 2.4)], 0.0)
    text = "Go 3 m, turn left, go {} the stairs for 4 m and go 2 m."
    assert judged(text.format("up"), route).suspicion < 0.001
    guess = judged(text.format("down"), route)
    assert guess.is_suspect
    assert max(guess.words, key=lambda word: word.suspicion).word == "down"


def test_what_the_route_cannot_show_is_not_judged():
    text = "Back up 2 m, turn left, go 4 m, rise 2 m and turn right 90 degrees."
    found = pathgen.audit_text(text, driven("b2 l90 f4", headings=False))
    assert found.verdict == "passed"
    assert {word.word: word.unjudged for word in found.words if not word.judged} == {
        "Back": "no_headings",
        "2 m": "no_heights",
        "right": "no_headings",
        "90 degrees": "no_headings",
    }


def test_a_text_that_fits_has_its_steps_its_spans_and_its_unsaid_turn():
    text, route = "Go 2 m. Turn left and go 2 m. Turn right, and go 1 m.", "f2 l90 f2 r90 f1 l90"
    found = pathgen.audit_text(text, driven(route))
    sides = [(word.step, word.degrees) for word in found.words if word.kind == "side"]
    assert sides == [(8, -90), (22, 90)]
    assert [(turn.step, turn.degrees) for turn in found.unsaid] == [(32, -90)]
    spans = judged(text, route, with_spans=True).spans
    assert [span[1:4] for span in spans] == [(0, 1, ()), (1, 2, (1,)), (2, 4, (2,))]


@pytest.mark.parametrize(
    "text",
    [
        "Walk to the door, turn left and go 3 m.",
        "Go 4 m. Look to your right, about 90 degrees round, and go 3 m.",
        "Go 4 m, turn left 90 degrees clockwise and go 3 m.",
    ],
)
def test_a_text_that_leaves_a_length_or_a_side_open_is_not_replayed(text):
    assert judged(text, "f4 l90 f3").fits is None


def test_other_sizes_of_turn_and_move_can_be_tried():
    text, route = "Go 8 m, turn left 90 degrees and go 6 m.", driven("f4 r45 f3").outline.driven
    tried = [(1, 1), (0.5, 0.5), (-1, 0.5), (-0.5, 0.5)]
    assert [fits(text, route, *sizes) for sizes in tried] == [False, False, False, True]
    assert fits("Turn left at the door.", route) is None


@pytest.mark.parametrize("seed", range(20))
def test_each_swapped_side_of_random_actions_is_undone(seed):
    random = Random(seed)
    legs = [
        (random.choice(["left", "right"]), 30 * random.randint(1, 6), random.randint(1, 12) / 4)
        for _ in range(5)
    ]
    route = driven(" ".join(f"{side[0]}{degrees} f{metres}" for side, degrees, metres in legs))

    def text(*swapped):
        sides = [
            {"left": "right", "right": "left"}[side] if at in swapped else side
            for at, (side, _, _) in enumerate(legs)
        ]
        return " ".join(
            f"Turn {side} {degrees} degrees and go {metres:g} meters."
            for side, (_, degrees, metres) in zip(sides, legs, strict=True)
        )

    assert judged(text(), route).fits
    assert [proved(text(at), route) for at in range(5)] == [text()] * 5
    assert proved(text(*random.sample(range(5), 2)), route) is None


@pytest.mark.parametrize("seed", range(10))
def test_precise_text_of_a_curving_drive_fits(seed):
    track, headings = drive_of_kind("arcs", seed).poses(0.25)
    route = Trajectory(track, headings=headings)
    assert judged(pathgen.describe_path(route, style="precise"), route).fits
