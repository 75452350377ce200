"""Words are true of the route as it was driven, by a follower that shares no code with ours."""

import math
import re

import numpy as np
import pytest

import pathgen
from examples.drives import KINDS, Drive, drive_of_kind
from pathgen import Trajectory
from pathgen.routes.replay import Driven, Motion, replay
from tests.routes import plain_follower

DRIVES = 100


def logged(kind, seed):
    drive = drive_of_kind(kind, seed)
    spacing = [0.05, 0.1, 0.25][seed % 3] if kind != "warehouse" else 0.25
    return drive, *drive.poses(spacing, 0.02 * (seed % 2), seed, heading=37 * seed)


@pytest.mark.parametrize("kind", KINDS)
def test_precise_words_fit(kind):
    for seed in range(30 if kind == "warehouse" else DRIVES):  # Long lines are slow to judge.
        drive, positions, headings = logged(kind, seed)
        text = pathgen.describe_path(Trajectory(positions, headings=headings), style="precise")
        curve = math.radians(abs(drive.turns[-1])) * drive.radius
        backed = curve - drive.legs[-1] if drive.legs[-1] < 0 else 0
        assert plain_follower.fits(text, positions, headings[0], headings, backed), (seed, text)


@pytest.mark.parametrize("kind", ["flat", "warehouse", "arcs", "docking"])
def test_paper_has_exactly_the_planned_turns(kind):
    right = 0
    for seed in range(DRIVES):
        drive, positions, headings = logged(kind, seed)
        text = pathgen.describe_path(Trajectory(positions, headings=headings))
        right += re.findall("left|right|around", text) == drive.words()
    assert right >= 0.97 * DRIVES


def test_a_docking_curve_is_seen_with_few_poses():
    for seed in range(50):
        drive = drive_of_kind("docking", seed)
        positions, headings = drive.poses(0.25)
        text = pathgen.describe_path(Trajectory(positions, headings=headings))
        assert re.findall("left|right|around", text) == drive.words(), seed


def test_precise_words_fit_the_walks_of_vln_ce(real, real_file):
    source = pathgen.read(real_file("other/vlnce_val_seen.json.gz"), real)
    described = list(pathgen.describe(source, style="precise", instructions=1))
    assert len(described) == len(list(source))
    for episode in described:
        assert plain_follower.fits(episode.instructions[0], episode.positions, episode.heading)
        text, route = episode.instructions[0], (episode.positions, episode.heading)
        assert plain_follower.heights_fit(text, *route), text
        if "stairs" in text:
            flipped = re.sub(r"\b(up|down)\b", lambda way: "down" if way[0] == "up" else "up", text)
            assert not plain_follower.heights_fit(flipped, *route), text
    assert sum("stairs" in episode.instructions[0] for episode in described) > 20


def test_the_leash_is_the_frechet_distance():
    draw, verdicts = np.random.default_rng(0), []
    for _ in range(300):
        turns, legs = draw.choice([0, 45, -90, 170, 180], 4), draw.uniform(0.3, 3, 4)
        positions = Drive([0, *legs], list(turns)).positions(0.07)
        turns, legs = turns + draw.normal(0, 7, 4), (legs + draw.normal(0, 0.25, 4)).clip(0.1)
        bearings = np.radians(np.cumsum(turns))
        corners = np.cumsum([(0, 0), *np.c_[np.sin(bearings), np.cos(bearings)] * np.c_[legs]], 0)
        metres = plain_follower.frechet(corners, positions, spacing=0.05)
        if abs(metres - 0.75) > 0.04:
            driven = Driven(np.c_[positions, 0 * positions[:, 0]], 0.0)
            verdicts.append(replay(list(map(Motion, turns, legs)), driven).fits)
            assert verdicts[-1] == (metres < 0.75)
    assert 0.2 < np.mean(verdicts) < 0.8


POSITIONS, HEADINGS = Drive([6, -3], [90]).poses()
DOCKING = Driven(np.c_[POSITIONS, np.clip(POSITIONS[:, 1] - 2, 0, 2)], 0.0, HEADINGS)
UP = [Motion(0, 2), Motion(0, 2, stairs=1), Motion(0, 2)]


@pytest.mark.parametrize(
    ("motions", "problem"),
    [
        ([*UP, Motion(90, -3)], None),
        ([Motion(0, 6, rise=2), Motion(90, -3)], None),
        ([*UP, Motion(-90, 3), Motion(180)], "backs up"),
        ([*UP, Motion(90, -3), Motion(-40)], "facing 40° further right"),
        ([*UP, Motion(-90, -3)], "off the route"),
        (UP, "ends 3.0 m away"),
        ([Motion(0, 6), Motion(90, -3)], "ends 2.0 m higher"),
        ([Motion(0, 6, stairs=-1), Motion(90, -3)], "does not go down"),
    ],
)
def test_each_way_to_misfit(motions, problem):
    found = replay(motions, DOCKING).problem
    assert found is None if problem is None else problem in found


def kinds_and_sizes(positions, **options):
    events = Trajectory(positions, **options).events()[:-1]
    return [(event.kind, round(event.degrees or event.metres)) for event in events]


def test_backing_up_and_a_last_turn_are_events():
    positions, headings = Drive([-6, 3, 0], [-90, 120]).poses(0.05)
    assert kinds_and_sizes(positions, headings=headings) == [
        ("back", 6),
        ("turn", -90),
        ("straight", 3),
        ("turn", 120),
    ]


def test_a_lift_is_a_rise_and_a_flight_takes_no_stairs():
    lift = [(0, 0, 0), (0, 15, 0), (0, 15, -4), (0, 30, -4)]
    assert kinds_and_sizes(lift, frame="ros") == [("straight", 15), ("rise", -4), ("straight", 15)]
    assert kinds_and_sizes([(0, 0, 0), (0, 0, 10)], frame="ros") == [("rise", 10)]
    climb = [(0, 0, 2), (0, 4, 2), (0, 8, 5), (0, 12, 5)]
    assert ("stairs", 5) in kinds_and_sizes(climb, frame="ros")
    after_take_off = kinds_and_sizes([(0, 0, 0), *climb], frame="ros")
    assert after_take_off == [("rise", 2), ("straight", 8), ("rise", 3), ("straight", 4)]


def test_a_long_route_keeps_its_stairs():
    halls = [(0, 0, 0), (0, 45, 0), (5, 45, 3), (7, 45, 3), (7, 0, 3)]
    assert ("stairs", 6) in kinds_and_sizes(halls)


@pytest.mark.parametrize("noise", [0.05, 0.15, 0.3])
def test_noise_makes_no_turns_and_goes_nowhere(noise):
    with pytest.raises(pathgen.PathgenError, match="goes nowhere"):
        Trajectory(np.random.default_rng(0).normal(0, noise, (300, 2))).events()
    track = Drive([8, 8], [90]).positions(0.02, min(noise, 0.1))
    assert [kind for kind, _ in kinds_and_sizes(track)] == ["straight", "turn", "straight"]


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
@pytest.mark.parametrize("radius", [0, 0.2, 1])
@pytest.mark.parametrize("degrees", [185, 195])
def test_a_u_turn_that_goes_too_far_is_not_given_the_other_side(style, radius, degrees):
    positions, headings = Drive([5, 4], [degrees], radius).poses(0.02)
    if not radius:  # The robot turns on the spot, in several poses.
        positions = np.insert(positions, 251, [positions[250]] * 10, axis=0)
        headings = np.insert(headings, 251, np.radians(np.linspace(0, degrees, 10)))
    route = Trajectory(positions, headings=headings)
    assert [event.side for event in route.events() if event.kind == "turn"] == ["right"]
    for text in next(iter(pathgen.describe(route, style=style, instructions=10))).instructions:
        assert "left" not in text
