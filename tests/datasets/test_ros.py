"""ROS recordings of one drive: 6 m east, left, 5 m, right, 4 m."""

import re
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

import pathgen

pytestmark = pytest.mark.usefixtures("run")

YAWS = np.repeat([0, np.pi / 2, 0], [60, 50, 41])
PLACES = np.cumsum(np.c_[np.cos(YAWS), np.sin(YAWS), 0 * YAWS] / 10, axis=0)
TIMES = 1_700_000_000 + np.arange(len(YAWS)) / 10
SAID = ["left", "right"]


def matrix(place=(0, 0, 0), degrees=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    pose[:3, 3] = place
    return pose


DRIVE = np.array(
    [matrix(at, (0, 0, yaw)) for at, yaw in zip(PLACES, np.degrees(YAWS), strict=True)]
)
MIRROR = np.diag([1, -1, 1, 1])
NED, FRD, OPTICAL = (matrix(degrees=turn) for turn in [(180, 0, 90), (180, 0, 0), (-90, 0, -90)])


class Bag:
    """Collects messages, and writes them on leaving a `with`."""

    def __init__(self, path="bag"):
        self.path, self.is_old, self.topics = path, path.endswith(".bag"), defaultdict(list)
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_old else Stores.LATEST)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        plugin = rosbag2.StoragePlugin["MCAP" if "mcap" in self.path else "SQLITE3"]
        if self.is_old:
            writer, encode = rosbag1.Writer(self.path), self.store.serialize_ros1
        else:
            writer = rosbag2.Writer(self.path, version=9, storage_plugin=plugin)
            encode = self.store.serialize_cdr
        with writer:
            for topic, messages in self.topics.items():
                kind = messages[0][1].__msgtype__
                connection = writer.add_connection(topic, kind, typestore=self.store)
                for time, message in sorted(messages, key=lambda timed: timed[0]):
                    writer.write(connection, round(time * 1e9), encode(message, kind))

    def made(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, time, frame):
        stamp = self.made("builtin_interfaces/Time", int(time), round(time % 1 * 1e9))
        return self.made("std_msgs/Header", *[0] * self.is_old, stamp, frame)

    def parts(self, pose, kind):
        turn = self.made("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        return self.made(f"geometry_msgs/{kind}", *pose[:3, 3]), turn

    def stamped(self, pose, time, frame):
        pose = self.made("geometry_msgs/Pose", *self.parts(pose, "Point"))
        return self.made("geometry_msgs/PoseStamped", self.header(time, frame), pose)

    def poses(self, topic, poses=DRIVE, frame="odom", stamps=TIMES, recorded=TIMES):
        for pose, stamp, time in zip(poses, stamps, recorded, strict=False):
            self.topics[topic].append((time, self.stamped(pose, stamp, frame)))

    def plan(self, topic, poses, time=TIMES[0]):
        poses = [self.stamped(pose, 0, "map") for pose in poses]
        self.topics[topic].append((time, self.made("nav_msgs/Path", self.header(0, "map"), poses)))

    def link(self, parent, child, poses, stamps=TIMES, topic="/tf"):
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            fields = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(fields, "tf2_msgs/msg/TFMessage"))
        for pose, stamp in zip(poses, stamps, strict=False):
            move = self.made("geometry_msgs/Transform", *self.parts(pose, "Vector3"))
            one = self.made(
                "geometry_msgs/TransformStamped", self.header(stamp, parent), child, move
            )
            self.topics[topic].append((stamp or TIMES[0], self.made("tf2_msgs/TFMessage", [one])))

    def static(self, parent, child, pose):
        self.link(parent, child, [pose], [0], "/tf_static")


def route(source="bag", **options):
    (episode,) = pathgen.read(source, **options)
    return episode.trajectory()


def sides(source="bag", **options):
    return re.findall(
        "left|right|around|back", pathgen.describe_path(route(source, **options)).lower()
    )


@pytest.mark.parametrize("path", ["one.bag", "sqlite", "mcap"])
def test_each_storage_and_the_choice_of_a_topic(path):
    with Bag(path) as bag:
        bag.poses("/pose")
        bag.poses("/mirrored", MIRROR @ DRIVE @ MIRROR)
    for source in path, *Path(path).glob("*.[dm]*"):
        with pytest.raises(pathgen.PathgenError, match="`topic=` one of: /mirrored, /pose"):
            pathgen.read(source)
        assert sides(source, topic="/pose") == SAID
        assert sides(source, topic="mirrored") == SAID[::-1]
    with pytest.raises(pathgen.PathgenError, match=r"no poses on /odom.* /mirrored, /pose"):
        pathgen.read(path, topic="/odom")


@pytest.mark.parametrize(
    ("topic", "frame", "world", "body"),
    [
        ("/pose", "odom_ned", NED, FRD),
        ("/pose", "uav1/NED", NED, FRD),
        ("/pose", "local_frd", FRD, FRD),
        ("/airsim_node/drone/odom_local_ned", "drone", NED, FRD),
        ("/pose", "camera_color_optical_frame", OPTICAL, OPTICAL),
        ("/from_ned", "world_enu", np.eye(4), np.eye(4)),
        ("/pose", "map_aligned", np.eye(4), np.eye(4)),
        ("/pose", "camera_link", np.eye(4), np.eye(4)),
    ],
)
def test_a_name_settles_the_frame(topic, frame, world, body):
    with Bag() as bag:
        bag.poses(topic, np.linalg.inv(world) @ DRIVE @ body, frame)
    assert sides() == SAID and route().headings is not None


def test_a_given_frame_is_believed_over_a_name():
    with Bag() as bag:
        bag.poses("/pose", frame="odom_ned")
    assert (sides(), sides(frame="ros")) == (SAID[::-1], SAID)


@pytest.mark.parametrize("world", [NED, np.eye(4)], ids=["ned", "enu"])
def test_a_body_whose_z_is_down_shows_its_parents_frame(world):
    with Bag() as bag:
        bag.link("drone", "base_link_frd", np.linalg.inv(world) @ DRIVE @ FRD)
        bag.static("base_link_frd", "front_optical", FRD @ OPTICAL)
    assert sides() == sides(topic="/tf:drone.front_optical") == SAID


def drift(times):
    """A steady slide and a steady turn, so that two samples of it give all the others."""
    return np.array([matrix((t / 10, -t / 20, 0), (0, 0, 30 + t)) for t in times - TIMES[0]])


MOUNT, DOCK = matrix((0.2, 0.1, 0.5)) @ OPTICAL, matrix((3, -2, 0), (0, 0, 70))


@pytest.mark.parametrize("path", ["bag", "one.bag"])
def test_transforms_are_composed_from_any_frame_to_any_other(path):
    with Bag(path) as bag:
        bag.link("/map", "/odom", drift(TIMES[::30]), TIMES[::30])
        bag.link("odom", "base_link", DRIVE)
        bag.link("base_link", "wheel", [matrix((0, 0.2, 0), (0, at, 0)) for at in range(151)])
        bag.static("base_link", "lens_optical", MOUNT)
        bag.static("map", "dock", DOCK)
    in_map = drift(TIMES) @ DRIVE
    for frames, poses in {
        "odom.base_link": DRIVE,
        "map.base_link": in_map,
        "dock.lens_optical": np.linalg.inv(DOCK) @ in_map @ MOUNT,
    }.items():
        found = route(path, topic=f"/tf:{frames}")
        assert found.positions == pytest.approx(poses[:, :3, 3], abs=1e-3)
        assert found.times == pytest.approx(TIMES, abs=1e-3, rel=0)
        east, north = poses[:, :2, 2 if "optical" in frames else 0].T
        assert np.cos(found.headings - np.arctan2(east, north)).min() > 0.9999
    for topic in None, "/tf", "/tf:map.odom", "/tf:map.nowhere", "/tf:base_link.wheel":
        with pytest.raises(
            pathgen.PathgenError, match=r"of: /tf:map.base_link, /tf:odom.base_link\.$"
        ):
            pathgen.read(path, topic=topic)


def test_a_drift_is_not_offered_whatever_its_name():
    with Bag() as bag:
        bag.link("site", "start", drift(TIMES))
        bag.link("start", "robot", DRIVE)
    with pytest.raises(pathgen.PathgenError, match=r"of: /tf:site.robot, /tf:start.robot\.$"):
        route()


def test_links_on_two_clocks_are_not_composed():
    with Bag() as bag:
        bag.link("map", "odom", drift(TIMES), TIMES - 1e9)
        bag.link("odom", "base_link", DRIVE)
    with pytest.raises(pathgen.PathgenError, match=r"map\.odom shares no time"):
        route(topic="/tf:map.base_link")


def test_a_path_is_a_route_and_goals_are_none():
    with Bag("goals") as goals, Bag() as bag:
        goals.poses("/move_base_simple/goal", DRIVE[[60, -1]])
        bag.poses("/goal_pose", DRIVE[[60, -1]])
        for length in 0, 50, 151:
            bag.plan("/trail", DRIVE[:length], TIMES[0] + length)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert sides() == SAID and route().times is None
    with pytest.raises(pathgen.PathgenError, match="no topic of poses that is a route"):
        route("goals")
    assert len(route(topic="/goal_pose").positions) == 2


def test_what_was_driven_comes_before_a_plan_and_the_longest_plan_is_read():
    back_west = [matrix((x, 0, 0)) for x in np.arange(0, -5, -0.1)] + [
        matrix((-5, 0, 0), (0, 0, 9))
    ]
    with Bag() as bag:
        bag.poses("/odom")
        bag.plan("/plan", back_west)
        bag.plan("/plan", back_west[30:], TIMES[9])
    assert sides() == SAID
    with pytest.warns(UserWarning, match="2 paths, and only the longest is read: message 1"):
        plan = route(topic="/plan")
    assert len(plan.positions) == 51 and plan.headings is None  # It does not back up.


def test_a_few_poses_beside_a_path_need_a_choice():
    with Bag() as bag:
        bag.poses("/target", DRIVE[[0, 60, -1]])
        bag.plan("/path", DRIVE)
    with pytest.raises(pathgen.PathgenError, match="one of: /path, /target"):
        route()


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        (0 * TIMES, TIMES),
        (0 * TIMES + 5, TIMES),
        ((TIMES - 2) * (np.arange(151) % 50 > 0), TIMES - 2),
        ((TIMES - TIMES[0]) * 3, (TIMES - TIMES[0]) * 3),
    ],
    ids=["zero", "stuck", "some zero", "simulated"],
)
def test_unset_stamps_follow_the_recorder(stamps, times):
    with Bag() as bag:
        bag.poses("/pose", stamps=stamps)
    assert route().times == pytest.approx(times, abs=1e-3, rel=0)


def test_a_late_message_is_sorted_and_a_reset_clock_is_refused():
    order = np.r_[:20, 21, 20, 22:151]
    with Bag() as bag:
        bag.poses("/late", DRIVE[order], stamps=TIMES[order])
        bag.poses("/reset", stamps=TIMES - 60 * (np.arange(151) >= 70))
    assert route(topic="/late").positions == pytest.approx(PLACES, abs=1e-3)
    with pytest.raises(pathgen.PathgenError, match="message 71 of /reset: time runs backwards"):
        route(topic="/reset")


def test_the_folder_of_a_split_bag_is_one_recording(run):
    Path("run").mkdir()
    for number, part in enumerate(np.array_split(np.arange(151), 11)):  # 10 sorts before 2.
        with Bag(f"run/x_{number}.bag") as bag:
            bag.poses("/pose", DRIVE[part], stamps=TIMES[part], recorded=TIMES[part])
    assert route("run").positions == pytest.approx(PLACES, abs=1e-3)
    assert run("describe", "run", "--out", "words.json").exit_code == 0
    with pytest.warns(UserWarning, match="is read alone.*give their folder"):
        assert len(route("run/x_0.bag").positions) == 14
    with Bag("run/tomorrow.bag") as bag:
        bag.poses("/pose", stamps=TIMES + 86_400, recorded=TIMES + 86_400)
    with pytest.raises(pathgen.PathgenError, match=r"more than one recording.*tomorrow\.bag"):
        route("run")


def test_only_the_chosen_topic_is_decoded(monkeypatch):
    with Bag() as bag:
        bag.poses("/pose")
        bag.plan("/plan", DRIVE)
        bag.link("odom", "base_link", DRIVE)
    decode, kinds = AnyReader.deserialize, []
    monkeypatch.setattr(
        AnyReader, "deserialize", lambda *given: kinds.append(given[2]) or decode(*given)
    )
    route(topic="/pose")
    assert kinds == ["geometry_msgs/msg/PoseStamped"] * 151


def test_the_chain_of_a_real_robot_agrees_with_its_localiser(real_file):
    path = real_file("trajectories/nav2_turtlebot.mcap")
    chain, amcl = (route(path, topic=topic) for topic in ("/tf:map.base_link", "/amcl_pose"))
    then = np.searchsorted(chain.times, amcl.times)
    assert np.median(np.linalg.norm(chain.positions[then] - amcl.positions, axis=1)) < 0.05
