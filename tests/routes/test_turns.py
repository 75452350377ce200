"""Turns of made-up drives, whose truth is how they were steered."""

import math
import re

import numpy as np
import pytest

import pathgen
from examples.drives import Drive, random_drive, word_for
from pathgen import Trajectory
from tests.reference import corridor

STYLES = "paper", "precise", "natural"
ZIGZAG = Drive([6, 4, 6], [-90, 90], 0.5)


def turns(positions, **options):
    return [
        event.degrees for event in Trajectory(positions, **options).events() if event.kind == "turn"
    ]


def words(positions, **options):
    return list(map(word_for, turns(positions, **options)))


def test_the_turns_do_not_depend_on_the_density():
    right = [
        all(
            words(drive.positions(spacing, 0.02, seed, heading=37 * seed)) == drive.words()
            for spacing in (0.05, 0.3, 1)
        )
        for seed, drive in enumerate(map(random_drive, range(150)))
    ]
    assert np.mean(right) >= 0.98


@pytest.mark.parametrize("degrees", [-135, -90, -45, 60, 110])
@pytest.mark.parametrize("radius", [0, 0.6])
def test_a_corner_keeps_its_angle(degrees, radius):
    assert turns(Drive([5, 5], [degrees], radius).positions()) == pytest.approx([degrees], abs=8)


def test_a_wide_u_turn_keeps_its_side():
    events = Trajectory(Drive([4, 4], [-190], 1).positions()).events()
    ((side, degrees),) = [(event.side, event.degrees) for event in events if event.kind == "turn"]
    assert (side, degrees) == ("left", pytest.approx(-190, abs=2))


def test_a_loop_is_quarter_turns():
    assert turns(Drive([4, 4], [-270], 1).positions()) == pytest.approx([-90] * 3, abs=15)


def test_a_mirror_image_turns_the_other_way():
    for drive in map(random_drive, range(20)):
        track = drive.positions(noise=0.02)
        assert turns(track * [-1, 1]) == pytest.approx([-turn for turn in turns(track)], abs=0.2)


def test_pauses_sidesteps_and_shuffles_are_no_turns():
    line = Drive([10], []).positions()
    pause = line[50] + np.random.default_rng(0).normal(0, 0.03, (2000, 2))
    assert turns(np.vstack([line[:50], pause, line[50:]])) == []
    assert turns(Drive([5, 0.4, 5], [90, -90]).positions()) == []
    assert turns(Drive([0.4, 5, 0.4], [90, -90]).positions()) == []


def test_back_and_forth_along_one_line():
    assert words(Drive([6, 6, 6], [180, 180]).positions()) == ["around", "around"]
    assert words([(0, 0), (0, 8), (0, 3), (0, 12)]) == ["around", "around"]


def test_the_heading_is_not_snapped():
    assert turns([(0, 0), (0, 5)], heading=math.radians(40)) == [-40]
    assert turns([(0, 0), (3, 5)]) == []


def test_a_turn_on_the_spot_has_the_poses_in_which_it_is_made():
    track = [(0, y) for y in range(5)] + [(0, 4)] * 6 + [(x, 4) for x in range(1, 5)]
    found = [(event.kind, event.first, event.last) for event in Trajectory(track).events()]
    assert found == [("straight", 0, 4), ("turn", 4, 10), ("straight", 10, 14), ("stop", 14, 14)]


def test_a_drive_is_read_at_the_scale_of_its_speed_and_never_of_its_shape():
    lane_change = [(0, 0), (0, 60), (3, 63), (3, 150)]
    street = Drive([90, 120, 80], [90, -90], radius=12).positions(1) + lane_change[-1]
    drive = np.vstack([lane_change, street])
    metres = np.r_[0, np.cumsum(np.hypot(*np.diff(drive, axis=0).T))]
    assert words(drive, scale=15) == words(drive, times=metres / 12) == ["right", "left"]
    # Its shape says nothing: at a walk, the change of lane is two turns.
    assert words(drive)[:2] == words(drive, times=metres)[:2] == ["right", "left"]
    assert len(words(drive)) > 2
    walk = Drive([6] * 80, [90, -90] * 39 + [90])
    assert words(walk.positions(0.25)) == walk.words()


@pytest.mark.parametrize("spacing", [0.05, 0.25, 1])
def test_stairs_are_one_flight_and_a_ramp_or_a_drone_has_none(spacing):
    y = np.arange(0, 10, spacing)
    stairs = np.c_[0 * y, y, 0.17 * np.clip((y - 3) // 0.28, 0, 12)]

    def climbs(track, **options):
        return [
            event.side for event in Trajectory(track, **options).events() if event.kind == "stairs"
        ]

    assert (climbs(stairs), climbs(stairs[::-1])) == (["up"], ["down"])
    assert climbs(np.c_[0 * y, y, y / 12]) == climbs(stairs, flying=True) == []


@pytest.mark.parametrize("style", STYLES)
def test_every_style_is_true_and_its_swap_is_not(style):
    drives = [random_drive(seed) for seed in range(60)]
    routes = [
        Trajectory(drive.positions(0.2, 0.02), heading=at) for at, drive in enumerate(drives[:6])
    ]
    routes += [Trajectory(drive.positions(0.2, 0.02)) for drive in drives[6:]]
    described = list(pathgen.describe(routes, style=style))
    assert pathgen.verify(described).true == 1
    sided = [
        episode
        for episode in described
        if all(re.search("left|right", it) for it in episode.instructions)
    ]
    assert len(sided) > 40 and pathgen.verify(pathgen.ablate(sided, "swap")).true == 0
    alone = next(iter(pathgen.describe(routes[9], style=style)))
    assert alone.instructions == described[9].instructions


@pytest.mark.parametrize("style", STYLES)
def test_a_fine_graph_gets_its_turns_the_same_way(style):
    scan = corridor(*ZIGZAG.positions(0.25).tolist())
    episode = pathgen.Episode(
        path_id=1, scan=scan.name, path=scan.viewpoints, heading=0.0, instructions=[]
    )
    described = pathgen.describe(pathgen.read(episode, pathgen.Data(scans=[scan])), style=style)
    for text in next(iter(described)).instructions:
        assert re.findall("left|right", text) == ["left", "right"]
    assert pathgen.verify(described).true == 1
    assert pathgen.audit(described).flagged == 0


def test_the_audit_names_the_pose():
    track = ZIGZAG.positions(0.1)
    assert (
        pathgen.audit_text("Walk on, turn left, then turn right and stop.", track).verdict
        == "passed"
    )
    found = pathgen.audit_text("Go 6 m, turn right, go 4 m, turn left and go 6 m.", track)
    assert found.verdict == "flagged"
    corners = [event.first for event in Trajectory(track).events() if event.kind == "turn"]
    assert {word.step for word in found.words if word.kind == "side"} <= {*corners}


@pytest.mark.parametrize(
    ("positions", "options", "problem"),
    [
        ([(0, 0)], {}, "two or more rows"),
        ([(0, 0), (1, 2, 3)], {}, "two or more rows"),
        ([(0, 0), (0, math.nan)], {}, "position 1 is not finite"),
        ([(0, 0), (0, 0.01)], {}, "never gets"),
        ([(0, 0), (0, 5)], {"heading": 90}, "degrees"),
        ([(0, 0), (0, 5)], {"times": [2, 1]}, "time 1 .* backwards"),
        ([(0, 0), (0, 5)], {"frame": "up"}, "Choose from ros"),
        ([(0, 0, 0), (0, 0, 5), (5, 0, 5)], {}, "does not fit its frame.*habitat"),
    ],
)
def test_refusals(positions, options, problem):
    with pytest.raises(pathgen.PathgenError, match=problem):
        Trajectory(positions, **options).events()
