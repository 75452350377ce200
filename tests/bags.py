"""Made-up recordings whose pictures show their own number."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

EPOCH = 1_700_000_000
TOPIC = "/front/image_raw/compressed"
BITS = 16


def drive(*moves, hertz=10):
    """Return rows of seconds, x, y and yaw in ROS's frame, from the origin along x.

    A move is ("forward", metres), ("back", metres), ("left", degrees), ("right", degrees) or
    ("pause", seconds). The robot does 0.5 m or 45° in a second.
    """
    rates = {"forward": (0.5, 0), "back": (-0.5, 0), "left": (0, 45), "right": (0, -45)}
    steps = [(0, 0)]
    for kind, amount in moves:
        metres, degrees = rates.get(kind, (0, 0))
        seconds = amount / (abs(metres + degrees) or 1)
        count = round(seconds * hertz)
        steps += [(metres * seconds / count, degrees * seconds / count)] * count
    metres, degrees = np.transpose(steps)
    yaws = np.radians(np.cumsum(degrees))
    xs, ys = np.cumsum(metres * np.cos(yaws)), np.cumsum(metres * np.sin(yaws))
    return np.column_stack([EPOCH + np.arange(len(yaws)) / hertz, xs, ys, yaws])


def picture(number, size=(128, 96)):
    """Return RGB pixels: the number's bits as stripes above, and red below."""
    width, height = size
    bits = number >> (np.arange(width) * BITS // width) & 1
    pixels = np.full((height, width, 3), (200, 30, 30), np.uint8)
    pixels[: height // 2] = 255 * bits[:, None]
    return pixels


def encoded(pixels, kind="JPEG"):
    Image.fromarray(pixels).save(file := BytesIO(), kind)
    return file.getvalue()


def number_of(file):
    """Read the number in a picture's bytes or file, at whatever size."""
    with Image.open(BytesIO(file) if isinstance(file, bytes) else file) as image:
        row = np.asarray(image.convert("L"))[image.height // 4]
    return sum(int(row[int((bit + 0.5) * len(row) / BITS)] > 127) << bit for bit in range(BITS))


def write_bag(path, poses, frames=None, aside=None, size=(128, 96)):
    """Write /odom and TOPIC. Picture k is taken at pose k, for each k in `frames` or for all.

    `aside` mounts the camera so many degrees to the right.
    """
    with Recording(path) as bag:
        if aside is not None:
            bag.link("base_link", "camera", (0, 0, -aside))
            bag.link("camera", "camera_optical", (-90, 0, -90))
        for pose in poses:
            bag.odometry(*pose)
        for at in range(len(poses)) if frames is None else frames:
            bag.compressed(poses[at][0], encoded(picture(at, size)))
    return Path(path)


def write_tum(folder, poses, frames=None, size=(128, 96)):
    """Write groundtruth.txt, rgb.txt and rgb/, with pictures as `write_bag` takes them."""
    (folder := Path(folder)).joinpath("rgb").mkdir(parents=True)
    rows = [(time, x, y, 0, 0, 0, np.sin(yaw / 2), np.cos(yaw / 2)) for time, x, y, yaw in poses]
    np.savetxt(folder / "groundtruth.txt", rows, "%.6f")
    lines = ["# timestamp filename"]
    for at in range(len(poses)) if frames is None else frames:
        name = f"rgb/{poses[at][0]:.6f}.png"
        (folder / name).write_bytes(encoded(picture(at, size), "PNG"))
        lines.append(f"{poses[at][0]:.6f} {name}")
    (folder / "rgb.txt").write_text("\n".join(lines) + "\n")
    return folder


class Recording:
    """Collects messages, and on leaving a `with` writes a .bag, a .mcap or a sqlite folder."""

    def __init__(self, path):
        self.path, self.messages = Path(path), []
        self.is_old = self.path.suffix == ".bag"
        self.store = get_typestore(Stores.ROS1_NOETIC if self.is_old else Stores.LATEST)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        is_mcap = self.path.suffix == ".mcap"
        folder = self.path.with_suffix(".parts") if is_mcap else self.path
        if self.is_old:
            writer, encode = rosbag1.Writer(self.path), self.store.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin["MCAP" if is_mcap else "SQLITE3"]
            writer = rosbag2.Writer(folder, version=9, storage_plugin=plugin)
            encode = self.store.serialize_cdr
        connections = {}
        with writer:
            for time, topic, message in sorted(self.messages, key=lambda timed: timed[0]):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], round(time * 1e9), encode(message, kind))
        if is_mcap:
            next(folder.glob("*.mcap")).replace(self.path)
            (folder / "metadata.yaml").unlink()
            folder.rmdir()

    def made(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, time, frame):
        stamp = self.made("builtin_interfaces/Time", *divmod(round(time * 1e9), 10**9))
        return self.made("std_msgs/Header", *[0] * self.is_old, stamp, frame)

    def odometry(self, time, x, y, yaw):
        turn = self.made("geometry_msgs/Quaternion", 0, 0, np.sin(yaw / 2), np.cos(yaw / 2))
        pose = self.made("geometry_msgs/Pose", self.made("geometry_msgs/Point", x, y, 0), turn)
        still = self.made("geometry_msgs/Vector3", 0, 0, 0)
        twist = self.made("geometry_msgs/Twist", still, still)
        message = self.made(
            "nav_msgs/Odometry",
            self.header(time, "odom"),
            "base_link",
            self.made("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
            self.made("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
        )
        self.messages.append((time, "/odom", message))

    def compressed(self, time, data, kind="jpeg", topic=TOPIC, frame="camera_optical", late=0):
        header, data = self.header(time, frame), np.frombuffer(data, np.uint8)
        message = self.made("sensor_msgs/CompressedImage", header, kind, data)
        self.messages.append((time + late, topic, message))

    def raw(self, time, pixels, encoding, topic="/front/image_raw", padding=0):
        height, width = pixels.shape[:2]
        rows = np.frombuffer(pixels.tobytes(), np.uint8).reshape(height, -1)
        rows = np.pad(rows, ((0, 0), (0, padding)))
        fields = height, width, encoding, pixels.dtype.byteorder == ">", rows.shape[1], rows.ravel()
        message = self.made("sensor_msgs/Image", self.header(time, "camera_optical"), *fields)
        self.messages.append((time, topic, message))

    def link(self, parent, child, degrees, time=EPOCH, topic="/tf_static"):
        """`degrees` are the child's roll, pitch and yaw."""
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            fields = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(fields, "tf2_msgs/msg/TFMessage"))
        turn = Rotation.from_euler("xyz", degrees, degrees=True).as_quat()
        move = self.made(
            "geometry_msgs/Transform",
            self.made("geometry_msgs/Vector3", 0.1, 0, 0.1),
            self.made("geometry_msgs/Quaternion", *turn),
        )
        one = self.made("geometry_msgs/TransformStamped", self.header(time, parent), child, move)
        self.messages.append((time, topic, self.made("tf2_msgs/TFMessage", [one])))
