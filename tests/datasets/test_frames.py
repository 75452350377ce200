"""Cameras that are tilted, and logs whose up is another axis than their format's."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import pathgen

pytestmark = pytest.mark.usefixtures("run")

# A camera's x, y and z are its body's right, down and front.
OPTICAL = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
FLAT = (0, 6, 0), (90, 5, 0), (0, 4, 0)


def walk(*legs):
    """A leg is a yaw in degrees, its metres and its rise. The body first faces along x."""
    places, yaws = [np.zeros(3)], [0.0]
    for yaw, metres, rise in legs:
        move = np.array([metres * np.cos(np.radians(yaw)), metres * np.sin(np.radians(yaw)), rise])
        count = round(np.linalg.norm(move) * 10)
        places += [places[-1]] * 9 + list(np.linspace(places[-1], places[-1] + move, count))
        yaws += [*np.linspace(yaws[-1], yaw, 9), *[yaw] * count]
    return np.array(places), Rotation.from_euler("z", np.c_[yaws], degrees=True)


def filmed(legs, down=0, roll=0):
    """Return the poses in the frame of the first picture."""
    places, bodies = walk(*legs)
    mount = Rotation.from_euler("xy", [roll, down], degrees=True) * OPTICAL
    return mount.inv().apply(places), mount.inv() * bodies * mount


def kitti(places, rotations, scale=1):
    matrices = np.dstack([rotations.as_matrix() * scale, places])
    np.savetxt("a.kitti", matrices.reshape(-1, 12), fmt="%.6f")
    return "a.kitti"


def tum(places, rotations):
    np.savetxt("a.tum", np.c_[np.arange(len(places)) / 10, places, rotations.as_quat()], fmt="%.6f")
    return "a.tum"


def route(source, **options):
    (episode,) = pathgen.read(source, **options)
    return episode.trajectory()


def turns(trajectory):
    return [event.side for event in trajectory.events() if event.kind == "turn"]


@pytest.mark.parametrize("scale", [1, 2.5])
def test_kittis_rotations_show_a_first_turn(scale):
    assert turns(route(kitti(*filmed([(90, 5, 0), (0, 4, 0)]), scale))) == ["left", "right"]


def test_twelve_numbers_that_are_no_matrix_are_refused():
    lines = Path(kitti(*filmed(FLAT))).read_text().splitlines()
    lines[6] = " ".join(map(str, range(12)))
    Path("a.kitti").write_text("\n".join(lines))
    with pytest.raises(pathgen.PathgenError, match="line 7 has 12 numbers, but they are no pose"):
        route("a.kitti")


@pytest.mark.parametrize(("down", "roll"), [(0, 0), (4, 0), (15, 0), (-20, 3), (40, -6)])
@pytest.mark.parametrize(
    "legs",
    [
        FLAT,
        [(90, 5, 0), (0, 6, 0)],
        [(0, 12, 0)],
        [(0, 2, 0), (0, 7, 4.5), (0, 2, 0)],
        [(0, 6, 0), (90, 5, -3), (90, 3, 0), (0, 4, 0)],
        [(0, 5, 0), (0, 20, 1.6), (-90, 4, 0)],
        [(0, 5, 0), (90, 4, 0), (90, 0, 3), (180, 5, 0)],
    ],
    ids=["flat", "turn first", "straight", "stairs ahead", "stairs aside", "ramp", "lift"],
)
def test_a_tilted_camera_gives_the_true_heights(legs, down, roll):
    places, _ = walk(*legs)
    found = route(kitti(*filmed(legs, down, roll)))
    assert found.positions[:, 2] == pytest.approx(places[:, 2], abs=0.3)
    yaws = np.diff([0, *(yaw for yaw, _, _ in legs)])
    assert turns(found) == ["left" if yaw > 0 else "right" for yaw in yaws if yaw]


@pytest.mark.parametrize("seed", range(10))
def test_a_camera_that_bobs_is_levelled_too(seed):
    random = np.random.default_rng(seed)
    yaws = np.cumsum([0, *random.choice([-90, -45, 45, 90], 4)])
    legs = [(yaw, random.uniform(3, 8), 0) for yaw in yaws]
    places, _ = filmed(legs, random.uniform(-30, 45), random.uniform(-5, 5))
    found = pathgen.Trajectory(places + random.normal(0, 0.02, places.shape), frame="camera")
    assert np.ptp(found.positions[:, 2]) < 0.5


def test_stairs_that_lie_in_one_plane_with_a_hall_are_kept():
    found = route(kitti(*filmed([(0, 5, 3), (90, 6, 0)])))
    assert found.positions[-1, 2] == pytest.approx(3)


def test_a_car_keeps_its_hill():
    found = pathgen.read(kitti(*filmed([(0, 30, 0), (0, 120, 10), (90, 30, 0)], 2)), segment=1e6)
    assert next(iter(found)).positions[-1][2] == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("down", [0, 10])
def test_a_cameras_log_in_tums_format_needs_its_frame(down):
    tum(*filmed([(0, 1.5, 0), (90, 14, 0)], down))
    with pytest.raises(pathgen.PathgenError, match=r"flat about y.*`frame=`"):
        route("a.tum")
    assert turns(route("a.tum", frame="camera")) == ["left"]
    assert route("a.tum", frame="ros").positions[-1, 2] == pytest.approx(1.5, abs=0.05)


@pytest.mark.parametrize("turns_its_body", [True, False])
def test_a_robots_log_in_kittis_format_needs_its_frame(turns_its_body):
    places, bodies = walk((0, 20, 0), (90, 3, 0), (0, 20, 0))
    kitti(places, bodies if turns_its_body else Rotation.identity(len(places)))
    with pytest.raises(pathgen.PathgenError, match=r"does not fit its frame.*`frame=`"):
        route("a.kitti")
    assert turns(route("a.kitti", frame="ros")) == ["left", "right"]


@pytest.mark.parametrize("middle", [(0, 0, 3), (0, 9, 6)], ids=["lift", "stairs"])
@pytest.mark.parametrize("yaw", [0, 90])
def test_a_straight_hall_with_a_climb_is_not_refused(middle, yaw):
    places, bodies = walk((yaw, 15, 0), (yaw, *middle[1:]), (yaw, 15, 0))
    assert route(tum(places, bodies)).positions[-1, 2] == middle[2]


def test_kittis_flat_town_has_no_rise(real_file):
    episodes = pathgen.read(real_file("trajectories/KITTI_00_gt.txt"))
    words = " ".join(each.instructions[0] for each in pathgen.describe(episodes, style="precise"))
    assert "left" in words and not re.search("(?i)rise|descend|stairs", words)


@pytest.mark.parametrize("yaw", [90, 180])
def test_a_camera_that_looks_down_is_not_taken_to_have_z_up(yaw):
    places, bodies = walk(*FLAT)
    wobble = Rotation.from_euler("y", np.sin(np.arange(len(places)) / 9)[:, None] * 2, degrees=True)
    mount = Rotation.from_euler("xz", [180, yaw], degrees=True)
    log = tum(mount.inv().apply(places), mount.inv() * bodies * wobble * mount)
    with pytest.raises(pathgen.PathgenError, match="starts at the identity"):
        route(log)
    turns = [event.degrees for event in route(log, frame="ned").events() if event.kind == "turn"]
    assert turns == pytest.approx([-90, 90], abs=5)
    assert len(route(tum(places, bodies * wobble)).events()) == 6


def test_a_log_that_goes_up_and_down_with_no_floor_is_a_flight():
    def kinds(legs):
        return {event.kind for event in route(tum(*walk(*legs))).events()}

    climbs = [(0, 4, 2), (90, 4, -2)] * 3
    assert "stairs" not in kinds(climbs)
    assert "stairs" in kinds(leg for climb in climbs for leg in (climb, (climb[0], 4, 0)))
