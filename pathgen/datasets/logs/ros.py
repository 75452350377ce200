"""ROS 1 bags, and ROS 2's MCAP and sqlite recordings. No ROS need be installed."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.datasets.logs import LogFormat, Poses
from pathgen.errors import PathgenError, require
from pathgen.limits import MAX_POSES
from pathgen.overwrites import protect

_POSES = "Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped"
_TRANSFORMS = "TFMessage", "tfMessage"


def read(path: Path, topic: str | None) -> Poses:
    """A transform's topic is written TOPIC:PARENT.CHILD, as in /tf:odom.base_link."""
    require("rosbags", "ros")
    protect(path)
    wanted = topic and "/" + topic.lstrip("/")
    found = _poses_by_topic(path, wanted and wanted.partition(":")[0])
    if wanted in found:
        found = {wanted: found[wanted]}
    elif wanted and (":" in wanted or not found):
        names = ", ".join(_poses_by_topic(path, None)) or "none"
        raise PathgenError(f"{path} has no poses on {topic}. Give `topic=` one of: {names}.")
    if not found:
        raise PathgenError(f"{path} has no topic of poses. Record {', '.join(_POSES)} or /tf.")
    if len(found) > 1:
        raise PathgenError(f"{path} has several topics. Give `topic=` one of: {', '.join(found)}.")
    ((name, values),) = found.items()
    table = np.reshape(values, (-1, 8))
    return Poses(table[:, 1:4], lambda at: f"message {at + 1} of {name}", table[:, 0], table[:, 4:])


def _poses_by_topic(path: Path, topic: str | None) -> dict[Any, array]:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    found: dict[Any, array] = defaultdict(lambda: array("d"))
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
            connections = [
                connection
                for connection in reader.connections
                if connection.msgtype.rpartition("/")[2] in (*_POSES, *_TRANSFORMS)
                and topic in (None, "/" + connection.topic.lstrip("/"))
                and not connection.topic.endswith("tf_static")
            ]
            for connection, _, raw in reader.messages(connections) if connections else ():
                message = reader.deserialize(raw, connection.msgtype)
                for name, pose in _poses_in("/" + connection.topic.lstrip("/"), message):
                    if len(found[name]) <= 8 * MAX_POSES:
                        found[name].extend(pose)
    except Exception as error:  # A damaged file fails in whichever decoder meets the damage.
        raise PathgenError(f"{path} is no whole ROS recording ({error}). Copy it again.") from None
    return {name: found[name] for name in sorted(found) if ":" not in name or _moves(found[name])}


def _moves(values: array) -> bool:
    """A transform that never moves, such as a sensor's mounting, is no route."""
    return bool(np.ptp(np.reshape(values, (-1, 8))[:, 1:4], axis=0).any())


def _poses_in(topic: str, message: Any) -> Iterator[tuple[str, tuple[float, ...]]]:
    for stamped in getattr(message, "transforms", [message]):
        name, stamp = topic, stamped.header.stamp
        if hasattr(stamped, "transform"):
            place, turn = stamped.transform.translation, stamped.transform.rotation
            if stamped is not message:
                name += f":{stamped.header.frame_id}.{stamped.child_frame_id}"
        else:
            pose = getattr(stamped.pose, "pose", stamped.pose)
            place, turn = pose.position, pose.orientation
        time = stamp.sec + stamp.nanosec / 1e9
        yield name, (time, place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w)


FORMAT = LogFormat((".bag", ".mcap", ".db3"), read, has_topics=True)
