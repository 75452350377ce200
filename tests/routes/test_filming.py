"""Actions and frames along made-up drives, checked by a walker that shares no code with them."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from pathgen import Trajectory
from pathgen.routes.filming import Cut, filmed_parts
from pathgen.world.geometry import ActionSize

HERTZ = 20


def drive(*legs, noise=0.0):
    """A leg is metres ahead, degrees to the right, and perhaps metres to the right and upwards."""
    rows, draw = [(0.0, 0.0, 0.0, 0.0)], random.Random(0)
    for ahead, degrees, aside, up in ((*leg, 0, 0)[:4] for leg in legs):
        ticks = round(HERTZ * max(math.hypot(ahead, aside, up) / 0.5, abs(degrees) / 45, 0.5))
        for _ in range(ticks):
            x, y, z, facing = rows[-1]
            facing += math.radians(degrees) / ticks
            x += (ahead * math.sin(facing) + aside * math.cos(facing)) / ticks
            y += (ahead * math.cos(facing) - aside * math.sin(facing)) / ticks
            rows.append((x, y, z + up / ticks, facing))
    poses = np.array([[value + draw.gauss(0, noise) for value in row] for row in rows])
    times = np.arange(len(poses)) / HERTZ
    return Trajectory.checked(poses[:, :3], None, times, 1, False, poses[:, 3] % math.tau)


def filmed(route, times=None, turn=15, stride=0.25):
    """Return each part's actions and the metres that were cut, after a check of every frame."""
    times = route.times[::2] if times is None else times
    parts, cuts, last = [], Counter(), -1
    for found in filmed_parts(route, times, ActionSize(turn, stride), None):
        if isinstance(found, Cut):
            cuts[found.reason] += found.metres
            continue
        part, actions = found
        (x, y, _), facing = part.positions[0], part.heading
        for action, time in zip(actions, part.times, strict=True):
            facing += math.radians({2: -turn, 3: turn}.get(action, 0))
            x += stride * (action == 1) * math.sin(facing)
            y += stride * (action == 1) * math.cos(facing)
            pose = round(time * HERTZ)
            assert time in times and time >= last
            assert math.dist((x, y), route.positions[pose, :2]) <= 0.501
            assert math.cos(facing - route.headings[pose]) >= math.cos(math.radians(25.01))
            last = time
        parts.append(actions)
    return parts, cuts


def test_a_pause_and_a_look_around_give_no_frames():
    plain = [-1] + [1] * 12 + [2] * 6 + [1] * 8
    assert filmed(drive((3, 0), (0, -90), (2, 0))) == ([plain], {})
    pause = [(0, 0)] * 30
    assert filmed(drive((3, 0), *pause, (0, 40), (0, -130), (2, 0), *pause)) == ([plain], {})


@pytest.mark.parametrize("degrees", [-270, -200, -180, -165, 165, 180, 200, 270])
@pytest.mark.parametrize("after", [0, 2])
def test_a_half_turn_goes_the_way_that_the_robot_turned(degrees, after):
    (actions,), cuts = filmed(drive((3, 0), (0, degrees), (after, 0)))
    side, other = (3, 2) if degrees > 0 else (2, 3)
    assert not cuts and actions.count(side) >= 11 and actions.count(other) <= 1


@pytest.mark.parametrize(
    ("leg", "reason", "metres"),
    [
        ((-2, 0), "backs_up", 2),
        ((0, 0, 2), "camera_faces_aside", 2),
        ((0, 0, 0, 3), "rises", 0),
    ],
)
def test_what_no_action_does_is_cut_out(leg, reason, metres):
    parts, cuts = filmed(drive((4, 0), leg, (4, 0)))
    assert len(parts) == 2 and all(actions.count(1) >= 13 for actions in parts)
    assert cuts[reason] == pytest.approx(metres, abs=0.6) and reason in cuts


def test_a_ramp_and_stairs_are_walked():
    for rise in 0.8, 3:
        assert filmed(drive((2, 0), (6, 0, 0, rise), (2, 0))) == ([[-1] + [1] * 40], {})


def test_a_stretch_with_no_frames_is_cut_out():
    route = drive((12, 0))
    parts, cuts = filmed(route, route.times[(route.times < 8) | (route.times > 16)])
    assert len(parts) == 2 and cuts == {"frames_missing": pytest.approx(4, abs=0.1)}


@pytest.mark.parametrize(("turn", "stride"), [(15, 0.25), (30, 0.25), (10, 0.5)])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_curves_and_corners_are_filmed_nearly_whole(turn, stride, noise):
    draw, cut, whole = random.Random(1), 0, 0
    for _ in range(8):
        legs = []
        for _ in range(4):
            degrees, radius = draw.uniform(-170, 170), draw.choice([0, 0.3, 0.7, 1.5, 4])
            legs += [(draw.uniform(0.5, 5), 0), (radius * math.radians(abs(degrees)), degrees)]
        cut += filmed(drive(*legs, noise=noise), turn=turn, stride=stride)[1].total()
        whole += sum(leg[0] for leg in legs)
    assert cut < 0.01 * whole


def test_poses_and_frames_that_lie_far_apart_count_as_missing():
    route = drive((20, 0)).part(slice(None, None, 80), None)
    assert filmed(route, route.times) == ([], {"frames_missing": pytest.approx(20)})


@pytest.mark.parametrize("gap", [(6.2, 7.7), (5, 7.5), (6.5, 9)])
def test_a_part_begins_and_ends_where_a_frame_was_taken(gap):
    route = drive((3, 0), (0, 90), (3, 0))
    times = route.times[(route.times < gap[0]) | (route.times > gap[1])]
    parts = filmed_parts(route, times, ActionSize(), None)
    parts = [found[0] for found in parts if not isinstance(found, Cut)]
    assert len(parts) == 2
    for part in parts:
        assert len(set(part.times)) == len(part.times)
        assert part.heading == pytest.approx(route.headings[round(part.times[0] * HERTZ)], abs=0.05)


@pytest.mark.parametrize("turn", [15, 30])
@pytest.mark.parametrize("degrees", [-75, -45, 45, 100, 135])
def test_words_name_no_turn_that_only_makes_up_for_the_size_of_actions(turn, degrees):
    route = drive((4, 0), (0, degrees), (12, 0))
    ((part, _),) = filmed_parts(route, route.times, ActionSize(turn), None)
    sides = [event.side for event in part.events() if event.kind == "turn"]
    assert sides == ["right" if degrees > 0 else "left"]


@pytest.mark.parametrize("noise", [0.03, 0.04, 0.05, 0.07])
def test_noise_cuts_nothing_out_of_a_drive_forwards(noise):
    exact, noisy = (drive((10, 0), (0, 90), (10, 0), noise=one) for one in (0, noise))
    route = Trajectory.checked(noisy.positions, None, exact.times, 1, False, exact.headings)
    parts, cuts = filmed(route)
    assert len(parts) == 1 and not cuts
