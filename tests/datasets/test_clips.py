"""Which frame each action gets, in recordings whose pictures show their own number."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import pathgen
from pathgen.datasets.clips import FACING_AWAY, NO_ACTIONS, NO_FRAMES, clips_of
from pathgen.world.geometry import ActionSize
from tests.bags import TOPIC, drive, encoded, number_of, picture, write_bag, write_tum

pytestmark = pytest.mark.usefixtures("run")
CORNER = drive(("forward", 3), ("pause", 5), ("left", 90), ("forward", 2))
ACTIONS = [-1] + [1] * 12 + [2] * 6 + [1] * 8
DOCKING = drive(("forward", 3), ("back", 2), ("right", 90), ("forward", 3))


def clips(dataset):
    return list(clips_of(dataset, list(dataset), dataset.provenance.actions))


def shown(clip):
    distinct = sorted(set(clip.frames))
    numbers = dict(zip(distinct, map(number_of, clip.camera.jpegs(distinct)), strict=True))
    return [numbers[frame] for frame in clip.frames]


def check_corner(dataset):
    (clip,) = clips(dataset)
    assert clip.actions == ACTIONS
    places = [(0.25 * at, 0, 0) for at in range(13)] + [(3, 0, 15 * at) for at in range(1, 7)]
    places += [(3, 0.25 * at, 90) for at in range(1, 9)]
    for (x, y, degrees), (_, *place, yaw) in zip(places, CORNER[shown(clip)], strict=True):
        assert math.dist((x, y), place) < 0.03 and abs(degrees - math.degrees(yaw)) < 2.5


def test_each_action_shows_the_picture_of_its_pose():
    check_corner(pathgen.read(write_bag("run.mcap", CORNER), camera=TOPIC))
    check_corner(pathgen.read(write_tum("tum", CORNER) / "groundtruth.txt", camera="tum"))


@pytest.mark.parametrize("camera", [TOPIC, None])
def test_words_that_were_stored_find_their_frames(camera):
    worded = pathgen.describe(pathgen.read(write_bag("run.mcap", CORNER), camera=camera))
    pathgen.write(worded, "run.json")
    check_corner(pathgen.read("run.json", camera=None if camera else TOPIC))


def test_numbered_pictures_go_with_as_many_poses():
    Path("rgb").mkdir()
    for at in range(len(CORNER)):
        Path(f"rgb/{at:06}.jpg").write_bytes(encoded(picture(at)))
    np.savetxt("log.csv", CORNER[:, 1:], delimiter=",", header="x,y,yaw", comments="")
    check_corner(pathgen.read("log.csv", camera="rgb"))
    Path("rgb/000000.jpg").unlink()
    with pytest.raises(pathgen.PathgenError, match="one picture for each pose"):
        pathgen.read("log.csv", camera="rgb")


def test_a_stretch_is_cut_out_before_it_is_worded_and_else_its_text_is_left_out():
    bag = write_bag("run.mcap", DOCKING)
    worded = pathgen.describe(pathgen.read(bag, camera=TOPIC), style="precise", instructions=1)
    assert not any("ack" in episode.instructions[0] for episode in worded)
    assert len(clips(worded)) == 2 and worded.meta["cut"]["backs_up"]["stretches"] == 1
    assert worded.meta["cut"]["backs_up"]["metres"] == pytest.approx(2, abs=0.5)
    whole = pathgen.describe(bag, style="precise")
    assert clips(whole) == [NO_ACTIONS] and clips(pathgen.read(whole, camera=bag)) == [NO_FRAMES]


@pytest.mark.parametrize(("aside", "said"), [(90, "90° to the right"), (-22, "22° to the left")])
def test_a_camera_that_is_mounted_sideways_films_nothing(aside, said):
    bag = write_bag("run.mcap", CORNER, aside=aside)
    with pytest.raises(pathgen.PathgenError, match=said):
        pathgen.read(bag, camera=TOPIC)
    assert clips(pathgen.read(pathgen.describe(bag), camera=bag)) == [FACING_AWAY]


@pytest.mark.parametrize("aside", [0, 90])
def test_the_pose_of_a_camera_looks_along_its_z(aside):
    log = write_tum("tum", CORNER) / "groundtruth.txt"
    optical = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    turned = Rotation.from_euler("z", CORNER[:, 3:] + math.radians(aside)) * optical
    np.savetxt(log, np.c_[CORNER[:, :3], np.ones(len(CORNER)), turned.as_quat()], "%.6f")
    if not aside:
        return check_corner(pathgen.read(log, camera="tum"))
    with pytest.raises(pathgen.PathgenError, match="camera faces aside"):
        pathgen.read(log, camera="tum")
    assert clips(pathgen.read(pathgen.describe(log), camera="tum")) == [FACING_AWAY]


def test_another_clock_or_another_size_of_action_is_refused():
    later = write_tum("later", CORNER + np.array([1000, 0, 0, 0]))
    with pytest.raises(pathgen.PathgenError, match="one clock"):
        pathgen.read(write_bag("run.mcap", CORNER), camera=later)
    cut = pathgen.read("run.mcap", camera=TOPIC)
    with pytest.raises(pathgen.PathgenError, match="another size of action"):
        list(clips_of(cut, list(cut), ActionSize(turn=30)))


def test_an_exported_folder_keeps_its_size_of_action():
    worded = pathgen.describe(pathgen.read(write_bag("run.mcap", CORNER), camera=TOPIC))
    pathgen.export(worded, "streamvln", "office")
    check_corner(pathgen.read("office", turn=15))
    with pytest.raises(pathgen.PathgenError, match="turns of 15°"):
        pathgen.export("office", "navila", "other", turn=30)
