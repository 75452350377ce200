"""The poses in ROS 1 bags, and in ROS 2's MCAP and sqlite recordings."""

import re
from array import array
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.datasets.logs import LogFormat, Poses
from pathgen.datasets.recording import open_recording, order_of, seconds_of, times_of, topics_of
from pathgen.datasets.transforms import Link, Samples, Tree, composed, is_fixed
from pathgen.errors import PathgenError, naming, warn
from pathgen.limits import MAX_POSES
from pathgen.routes.frames import frame_of_ros_name
from pathgen.world.geometry import Floats, Ints

_POSES = "Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped"
_TRANSFORMS = "TFMessage", "tfMessage"
_PATHS = ("Path",)
_GOALS = re.compile(r"goal[^/]*$|initial_?pose$")
FEW_MESSAGES = 10
PLANNING_SECONDS = 0.001  # Poses that are stamped faster than this were not driven.
_ROW = 9  # A stamp, the recorder's time, a position and a quaternion.


def read(path: Path, topic: str | None) -> Poses:
    """A transform's topic is written TOPIC:PARENT.CHILD, as in /tf:map.base_link."""
    if (part := re.fullmatch(r"(.*)_\d+\.bag", path.name)) and all(
        path.with_name(f"{part[1]}_{number}.bag").exists() for number in (0, 1)
    ):
        warn(f"{path} is read alone. To read all the parts of a split bag, give their folder.")
    with open_recording(path) as reader, naming(path):
        name = "/" + topic.lstrip("/") if topic else _only_route(_routes(reader))
        if name in topics_of(reader, _TRANSFORMS):
            name = _only_route(_routes_among_transforms(reader, name) or _routes(reader), name)
        poses: Poses | None
        if name in topics_of(reader, _POSES):
            poses = _read_poses(reader, name)
        elif name in topics_of(reader, _PATHS):
            poses = _read_path(reader, name)
        else:
            poses = _read_transform(reader, name)
        if poses is None:
            choices = ", ".join(_routes(reader, every=True)) or "none"
            raise PathgenError(f"it has no poses on {name}. Give `topic=` one of: {choices}.")
        return poses


def _routes(reader: Any, every: bool = False) -> list[str]:
    """A path may be a mere plan, so it is a choice only beside others, or if little else is."""
    counts = {
        name: sum(connection.msgcount for connection in connections)
        for name, connections in topics_of(reader, _POSES).items()
        if not _GOALS.search(name)
    }
    driven = [name for name, count in counts.items() if count >= FEW_MESSAGES]
    for name in topics_of(reader, _TRANSFORMS):
        driven += [] if name.endswith("_static") else _routes_among_transforms(reader, name)
    if len(driven) == 1 and not every:
        return driven
    return sorted({*driven, *counts, *topics_of(reader, _PATHS)})


def _only_route(routes: list[str], topic: str = "") -> str:
    if not routes:
        raise PathgenError(
            f"it has no topic of poses that is a route. Record {', '.join(_POSES)}, Path or /tf. "
            "A topic of goals is read only if you give it as `topic=`."
        )
    if len(routes) > 1 or not routes[0].startswith(topic):
        raise PathgenError(f"its route must be chosen. Give `topic=` one of: {', '.join(routes)}.")
    return routes[0]


def _messages(reader: Any, connections: list[Any]) -> Iterator[tuple[float, Any]]:
    for connection, nanoseconds, raw in reader.messages(connections) if connections else ():
        yield nanoseconds / 1e9, reader.deserialize(raw, connection.msgtype)


def _pose_in(stamped: Any) -> tuple[float, ...]:
    if hasattr(stamped, "transform"):
        place, turn = stamped.transform.translation, stamped.transform.rotation
    else:
        pose = getattr(stamped.pose, "pose", stamped.pose)
        place, turn = pose.position, pose.orientation
    return place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w


def _add(rows: array, recorded: float, stamped: Any) -> None:
    if len(rows) <= _ROW * MAX_POSES:  # One too many is enough for the refusal.
        rows.extend((seconds_of(stamped), recorded, *_pose_in(stamped)))


def _samples(rows: array, name: str) -> tuple[Samples, Ints]:
    """Return them sorted by time, and the index of each one's message."""
    table = np.reshape(rows, (-1, _ROW))
    times = times_of(table[:, 0], table[:, 1])
    order = order_of(times, name)
    return Samples(times[order], table[order, 2:5], table[order, 5:]), order


def _poses(name: str, link: Link, samples: Samples, order: Ints) -> Poses:
    times, positions, quaternions = samples
    frame = _frame_named_by(name.partition(":")[0], *link, quaternions)
    return Poses(
        positions, lambda at: f"message {order[at] + 1} of {name}", times, quaternions, frame=frame
    )


def _frame_named_by(topic: str, parent: str, body: str, quaternions: Floats) -> str:
    if stated := frame_of_ros_name(parent):
        return stated
    # AirSim's parent frame is the vehicle's name. A body whose z is down shows where down is.
    if frame_of_ros_name(body) == "ned":
        is_aligned = np.median(quaternions[:, 0] ** 2 + quaternions[:, 1] ** 2) < 0.5
        return "ned" if is_aligned else "ros"
    return "ned" if frame_of_ros_name(topic) == "ned" else "ros"


def _link_of(stamped: Any) -> Link:
    return stamped.header.frame_id.lstrip("/"), getattr(stamped, "child_frame_id", "").lstrip("/")


def _read_poses(reader: Any, name: str) -> Poses:
    rows, link = array("d"), ("", "")
    for recorded, message in _messages(reader, topics_of(reader, _POSES)[name]):
        _add(rows, recorded, message)
        link = _link_of(message)
    return _poses(name, link, *_samples(rows, name))


def _read_path(reader: Any, name: str) -> Poses | None:
    """A trail grows with each message, and a plan shrinks, so the longest holds most of either."""
    connections = topics_of(reader, _PATHS)[name]
    longest, chosen, count = b"", 0, 0
    for count, (_, _, raw) in enumerate(reader.messages(connections), 1):
        if len(raw) >= len(longest):
            longest, chosen = raw, count
    message = reader.deserialize(longest, connections[0].msgtype)
    if not message.poses:
        return None
    table = np.array([(seconds_of(pose), *_pose_in(pose)) for pose in message.poses])
    times, positions, quaternions = table[:, 0], table[:, 1:4], table[:, 4:]
    first = next(path for _, path in _messages(reader, connections) if path.poses)
    if chosen < count or np.abs(positions[0] - _pose_in(first.poses[0])[:3]).max() > 0.5:
        warn(f"{name} has {count:,} paths, and only the longest is read: message {chosen:,}.")
    # A planner leaves out the times, and often every orientation but the goal's.
    seconds = np.diff(times)
    has_times = len(seconds) > 0 and seconds.min() >= 0 and np.median(seconds) > PLANNING_SECONDS
    has_orientations = (quaternions[:-1] != quaternions[0]).any()
    return Poses(
        positions,
        lambda at: f"pose {at + 1} in message {chosen} of {name}",
        times if has_times else None,
        quaternions if has_orientations else None,
        frame=_frame_named_by(name, *_link_of(message), quaternions),
    )


def _transforms(reader: Any, *names: str) -> Iterator[tuple[Link, float, Any]]:
    topics = topics_of(reader, _TRANSFORMS)
    connections = [connection for name in names for connection in topics.get(name, ())]
    for recorded, message in _messages(reader, connections):
        for stamped in message.transforms:
            yield _link_of(stamped), recorded, stamped


def _routes_among_transforms(reader: Any, topic: str) -> list[str]:
    tree = Tree()
    for link, _, stamped in _transforms(reader, topic, f"{topic}_static"):
        tree.add(link, _pose_in(stamped)[:3])
    return [f"{topic}:{parent}.{child}" for parent, child in tree.routes()]


def _chain(reader: Any, topic: str, frames: str) -> tuple[Link, list[Link]]:
    """Read only until the two frames are joined. Their names may have dots of their own."""
    dots = [dot.start() for dot in re.finditer(r"\.", frames)]
    pairs = [(frames[:at].lstrip("/"), frames[at + 1 :].lstrip("/")) for at in dots]
    tree = Tree()
    for link, _, stamped in _transforms(reader, topic, f"{topic}_static"):
        if link not in tree.reach:
            tree.add(link, _pose_in(stamped)[:3])
            for pair in pairs:
                if chain := tree.chain(*pair):
                    return pair, chain
    return ("", ""), []


def _links(reader: Any, topic: str, chain: list[Link]) -> dict[Link, tuple[Samples, Ints]]:
    rows = {link: array("d") for link in chain}
    for link, recorded, stamped in _transforms(reader, topic):
        if link in rows:
            _add(rows[link], recorded, stamped)
    unheard = {link for link in chain if not rows[link]}
    for link, recorded, stamped in _transforms(reader, f"{topic}_static"):
        if link in unheard:  # The last one holds for all time.
            del rows[link][:]
            _add(rows[link], recorded, stamped)
    return {link: _samples(rows[link], f"{topic}:{'.'.join(link)}") for link in chain}


def mounting(reader: Any, frame: str, times: Floats) -> Floats | None:
    """Return the matrices that turn a sensor's frame into the robot's base, if /tf joins them."""
    from scipy.spatial.transform import Rotation

    tree = Tree()
    for topic in "/tf_static", "/tf":  # Most sensors are fixed, which spares a pass over /tf.
        for link, _, stamped in _transforms(reader, topic):
            if link in tree.reach:
                continue
            tree.add(link, _pose_in(stamped)[:3])
            if base := tree.base_of(frame):
                found = _links(reader, topic, tree.chain(base, frame))
                chain = {link: samples for link, (samples, _) in found.items()}
                return Rotation.from_quat(composed(base, chain, times).quaternions).as_matrix()
    return None


def _read_transform(reader: Any, name: str) -> Poses | None:
    topic, _, frames = name.partition(":")
    (parent, child), chain = _chain(reader, topic, frames)
    if not chain:
        return None
    if is_fixed(child):
        raise PathgenError(
            f"{child} is fixed to the world, so {name} is no route. Give `topic=` one of: "
            f"{', '.join(_routes(reader, every=True)) or 'none'}."
        )
    found = _links(reader, topic, chain)
    samples, order = max(found.values(), key=lambda each: np.ptp(each[0].positions, axis=0).max())
    if not np.ptp(samples.positions, axis=0).any():  # It is a sensor's mounting, or a joint.
        return None
    if chain != [(parent, child)]:
        samples = composed(parent, {link: found[link][0] for link in chain}, samples.times)
    poses = _poses(name, (parent, child), samples, order)
    # A camera's name says nothing of its parent, but that of a body on the way to it may.
    for end, (link, following) in enumerate(pairwise(chain), 1):
        (body,) = {*link} & {*following}
        if frame_of_ros_name(body) == "ned":
            so_far = composed(parent, {link: found[link][0] for link in chain[:end]}, samples.times)
            poses.frame = _frame_named_by(topic, parent, body, so_far.quaternions)
    return poses


FORMAT = LogFormat((".bag", ".mcap", ".db3"), read, has_topics=True)
