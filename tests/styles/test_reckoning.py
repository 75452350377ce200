"""Metric words along a logged route: what they say, and what `verify` makes of them."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import pathgen
from examples.drives import Drive
from pathgen import Trajectory
from pathgen.registry import TEMPLATES
from tests.routes import plain_follower

pytestmark = pytest.mark.usefixtures("run")

SPANISH = Path(__file__).parents[2] / "examples" / "spanish.toml"
PAPER, PRECISE = ((TEMPLATES / f"{name}.toml").read_text() for name in ("paper", "precise"))
SQUARE = Drive([3, 2, 3, 2], [-90, -90, -90]).positions()


def lift(metres):
    """4 m north over poses 0 to 40, up until pose 60, and 4 m on."""
    north = np.r_[np.linspace(0, 4, 41), np.full(20, 4), np.linspace(4.1, 8, 40)]
    heights = np.r_[np.zeros(41), np.linspace(0, metres, 21)[1:], np.full(40, metres)]
    return Trajectory(np.c_[0 * north, north, heights], frame="ros")


def docking():
    positions, headings = Drive([6, -3], [90]).poses()
    return Trajectory(positions, headings=headings)


def turning_last(degrees):
    """4 m north over poses 0 to 40, and then a turn on the spot until pose 50."""
    north = np.r_[np.linspace(0, 4, 41), np.full(10, 4)]
    headings = np.radians(np.r_[np.zeros(41), np.linspace(0, degrees, 11)[1:]])
    return Trajectory(np.c_[0 * north, north], headings=headings)


def said(route, style):
    """The text without its choices of wording, and without its stop."""
    (episode,) = described = pathgen.describe(route, style=style, instructions=1)
    assert pathgen.verify(described).true == 1
    text = re.sub("(go|continue) (forward|straight) for", "go", episode.instructions[0].lower())
    text = text.replace(", then", " and").replace("sigue recto", "avanza")
    return text.replace("dobla", "gira").rsplit(". ", 1)[0]


def verdict(route, text, style="precise"):
    (episode,) = pathgen.describe(route, style=style, instructions=1)
    episode.instructions = [text]
    return next(iter(pathgen.verify([episode], style=style).failures), None)


@pytest.mark.parametrize(
    ("route", "style", "words"),
    [
        (docking(), "precise", "go 6 meters. turn 90 degrees right and back up for 3 meters"),
        (docking(), "paper", "go 6 meters. turn right and back up for 3 meters"),
        (lift(3.5), "precise", "go 4 meters. rise 3.5 meters. go 4 meters"),
        (lift(-3), "precise", "go 4 meters. descend 3 meters. go 4 meters"),
        (lift(3), "paper", "go 4 meters. rise 3 meters. go 4 meters"),
        (lift(-3), SPANISH, "avanza 4 metros. desciende 3 metros. avanza 4 metros"),
        (turning_last(-90), "precise", "go 4 meters. turn 90 degrees left"),
        (turning_last(20), "precise", "go 4 meters. turn 20 degrees right"),
        (turning_last(180), "precise", "go 4 meters. turn around"),
        (turning_last(-90), "paper", "go 4 meters. turn left"),
        (turning_last(20), "paper", "go 4 meters"),
        (turning_last(90), SPANISH, "avanza 4 metros. por último, gira a la derecha"),
    ],
)
def test_backing_rising_and_a_last_turn_are_said(route, style, words):
    assert said(route, style) == words


@pytest.mark.parametrize(("metres", "degrees"), [(4, "90"), (40, "92"), (900, "92.3")])
def test_a_longer_leg_gets_a_finer_angle(metres, degrees):
    route = Drive([5, metres], [92.3]).positions(0.25)
    assert (
        said(route, "precise")
        == f"go 5 meters. turn {degrees} degrees right and go {metres} meters"
    )


@pytest.mark.parametrize(
    ("route", "text", "leg", "problem"),
    [
        (SQUARE, "Turn 20 degrees left and go forward for 3 meters. Stop.", 0, "off the route"),
        (SQUARE, "Go forward for 3 meters. Stop.", 1, "the route goes on"),
        (lift(3.5), "Go forward for 8 meters. Stop.", 1, "3.5 m higher"),
        (turning_last(-90), "Go forward for 4 meters. Stop.", 1, "90° further left"),
        (turning_last(-90), "Go forward for 4 meters. Turn 90 degrees left.", 2, "is missing"),
        (
            docking(),
            "Go forward for 6 meters. Turn 90 degrees left and go forward for 3 meters. Stop.",
            1,
            "the robot backs up",
        ),
    ],
)
def test_numbers_that_do_not_fit_are_untrue(route, text, leg, problem):
    found = verdict(route, text)
    assert (found.verdict, found.leg) == ("untrue", leg)
    assert problem in found.problem


@pytest.mark.parametrize(
    ("degrees", "text"),
    [
        (140, "Go forward for 5 meters. Turn around and go forward for 9 meters. Stop."),
        (25, "Go forward for 14 meters. Stop."),
        # "Continue" is only in the grammar for graphs, where 90 stands for up to 97.5.
        (
            97,
            "Go forward for 5 meters. Turn 90 degrees right and continue straight for 9 meters. "
            "Stop.",
        ),
    ],
)
def test_a_text_cannot_pass_by_the_grammar_for_graphs(degrees, text):
    route = Drive([5, 9], [degrees]).positions()
    assert verdict(route, text).verdict == "untrue"
    assert "degrees" in text or verdict(route, text, "paper") is None


def test_any_numbers_that_fit_are_true():
    text = (
        "Go forward for 1 meter. Turn 1 degree right and go forward for 2.2 meters. "
        "Turn 93.5 degrees left and go forward for 2 meters. Turn 88 degrees left and go forward "
        "for 3 meters. Turn 90 degrees left and go forward for 1.8 meters. Stop."
    )
    assert plain_follower.fits(text, SQUARE, 0)
    assert verdict(SQUARE, text) is None


@pytest.mark.parametrize(
    ("route", "text", "problem"),
    [
        (lift(3), "Go forward for 4 meters. Descend 3 meters.", "a rise of 3.00 m"),
        (
            docking(),
            "Go forward for 6 meters. Turn right and go forward for 3 meters.",
            "backwards",
        ),
        (turning_last(-90), "Go forward for 4 meters. Turn right. Stop.", "90.0° left"),
    ],
)
def test_rough_words_are_judged_by_the_events(route, text, problem):
    assert problem in verdict(route, text, "paper").problem


def test_a_turn_on_the_spot_comes_last():
    with pytest.raises(pathgen.PathgenError, match="turn on the spot"):
        pathgen.parse("Turn left. Go forward for 3 meters. Stop.")


@pytest.mark.parametrize("style", ["paper", "precise"])
@pytest.mark.parametrize(
    ("route", "firsts"), [(lift(3), [0, 40, 60, 100]), (turning_last(90), [0, 40, 50])]
)
def test_a_sentence_has_the_poses_of_its_motion(route, firsts, style):
    (episode,) = pathgen.describe(route, style=style, instructions=1)
    assert [span["first"] for span in episode.extra["spans"][0]] == pytest.approx(firsts, abs=1)


def test_each_sentence_of_a_spiral_has_its_own_poses():
    positions = Drive([1, 1], [720], 3).positions()
    (episode,) = pathgen.describe(positions, style="precise", instructions=1)
    (text,), (spans,) = episode.instructions, episode.extra["spans"]
    assert len(spans) > 10
    for span in spans[:-1]:
        corners, *_ = plain_follower.follow(text[: span["end"]], positions[0], episode.heading)
        assert span["first"] < span["last"]
        assert math.dist(corners[-1], positions[span["last"]]) < 0.8


@pytest.mark.parametrize("template", [PAPER, PRECISE], ids=["paper", "precise"])
@pytest.mark.parametrize("route", [docking(), lift(3), lift(-3), turning_last(90)])
def test_a_template_is_refused_with_the_lines_that_it_lacks(template, route):
    older = re.sub(r"\[\[[\w.]+]]\ngait.*|last_turn[^\n]*", "", template, flags=re.DOTALL)
    Path("mine.toml").write_text(older)
    assert pathgen.describe_path(SQUARE, style="mine.toml")
    with pytest.raises(pathgen.PathgenError, match=r"mine\.toml has no words") as refusal:
        pathgen.describe_path(route, style="mine.toml")
    lines = str(refusal.value).partition("language: ")[2].replace(" | ", "\n")
    is_frame = "[sentences]" in lines
    mended = older.replace("\nstop =", f"\n{lines}\nstop =") if is_frame else f"{older}\n{lines}"
    Path("mine.toml").write_text(mended)
    assert pathgen.verify(pathgen.describe(route, style="mine.toml")).true == 1


@pytest.mark.parametrize(
    "template",
    [
        PRECISE.replace("[0.5, 0.1, 0.05]", "5"),
        re.sub(r'say = \["turn (left|right)"]', r'step = 30\nsay = ["turn {n} \1"]', PAPER),
    ],
    ids=["for trajectories", "for graphs"],
)
def test_a_route_that_no_numbers_fit_is_never_written(template):
    Path("mine.toml").write_text(template)
    fits, misses = Drive([5, 10], [90]).positions(), Drive([2.5, 7.5], [103]).positions()
    described = pathgen.describe([misses, fits], style="mine.toml")
    assert [episode.path_id for episode in described] == [2]
    assert described.meta["dropped"] == {"no_fitting_words": 1}
    with pytest.raises(pathgen.PathgenError, match="finer `step`"):
        pathgen.describe_path(misses, style="mine.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[5, 1, 0.1]", "[5, 2]", "multiples of the finest"),
        ("step = 15", "step = [15, 5]", "Give one step"),
        ('gait = "back"', 'gait = "back"\nslope = "up"', "not both"),
        ('gait = "back"', 'gait = "back"\nmeters = [0, 5]', 'gait "back" from 5 to inf'),
        ('["{turn}."]', '["{move}."]', "sentences.last_turn"),
    ],
)
def test_a_wrong_table_is_refused(old, new, message):
    Path("mine.toml").write_text(PRECISE.replace(old, new, 1))
    with pytest.raises(pathgen.PathgenError, match=message):
        pathgen.describe_path(SQUARE, style="mine.toml")
