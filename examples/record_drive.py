"""Draw a robot's drive through examples/office, and write it as the ROS 2 recording run.mcap.

It has /odom and /front/image_raw/compressed. It needs the extras `ros` and `maps`.
"""

import math
import shutil
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

HERTZ = 10
WIDTH, HEIGHT = 320, 240
CELL = 0.05  # The metres of a pixel on the map.
START = 7.0, 3.5, math.pi  # In the lobby, facing west.
CORNER = 0.8 * math.pi / 2  # The length of a rounded one.
# Seconds, metres forward, and degrees to the left.
MOVES = [
    (6, 3.7, 0), (3, CORNER, -90), (3, 1.9, 0), (3, CORNER, -90), (8, 5, 0),  # To the corridor.
    (4, 0, 0),  # A pause.
    (7, 4.4, 0), (3, CORNER, -90), (5, 3.7, 0),  # Into the kitchen.
    (5, -1.5, 0), (5, 0, 180),  # Back up, and turn on the spot.
    (4, 2.2, 0), (3, CORNER, -90), (6, 3.9, 0), (3, CORNER, 90), (4, 2.4, 0),  # Into Room 102.
    (3, 0, 90), (3, 2, 0),
]  # fmt: skip
COLOURS = np.array([(214, 96, 77), (240, 200, 90), (90, 170, 120), (80, 130, 200), (170, 120, 190)])
TYPES = get_typestore(Stores.LATEST)


def poses(moves=MOVES, hertz=HERTZ):
    """Yield seconds, x, y and yaw."""
    (x, y, yaw), tick = START, 0
    for seconds, metres, degrees in moves:
        steps = seconds * hertz
        turn = math.radians(degrees) / steps
        for _ in range(steps):
            yield 1_700_000_000 + tick / hertz, x, y, yaw
            x += metres / steps * math.cos(yaw + turn / 2)
            y += metres / steps * math.sin(yaw + turn / 2)
            yaw, tick = yaw + turn, tick + 1


def view(walls, x, y, yaw):
    """Return what the robot sees, as a JPEG. Each column's ray goes on until it meets a wall."""
    leftward, ahead = np.linspace(1, -1, WIDTH)[:, None], np.arange(1, 500) * CELL * 0.8
    xs = x + ahead * (math.cos(yaw) - leftward * math.sin(yaw))
    ys = y + ahead * (math.sin(yaw) + leftward * math.cos(yaw))
    cells = (np.array([ys, xs]) / CELL).astype(int)
    hits = walls.take(cells[0] * walls.shape[1] + cells[1], mode="clip").argmax(axis=1)
    depths, columns = ahead[hits], np.arange(WIDTH)
    panels = (xs[columns, hits] + 0.5) // 2 + 2 * ((ys[columns, hits] + 1.5) // 2)
    colours = COLOURS[panels.astype(int) % len(COLOURS)] / (1 + depths[:, None] / 15)
    heights = np.arange(HEIGHT / 2, -HEIGHT / 2, -1)[:, None] / (WIDTH / 2) * depths
    pixels = np.tile(colours.astype(np.uint8), (HEIGHT, 1, 1))
    pixels[heights > 1.4], pixels[heights < -1] = 235, 110  # The ceiling and the floor.
    Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG")
    return jpeg.getvalue()


def made(kind, *fields):
    return TYPES.types[kind.replace("/", "/msg/")](*fields)


def header(seconds, frame):
    stamp = made("builtin_interfaces/Time", *divmod(round(seconds * 1e9), 10**9))
    return made("std_msgs/Header", stamp, frame)


def odometry(seconds, x, y, yaw):
    turn = made("geometry_msgs/Quaternion", 0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
    pose = made("geometry_msgs/Pose", made("geometry_msgs/Point", x, y, 0), turn)
    twist = made("geometry_msgs/Twist", *[made("geometry_msgs/Vector3", 0, 0, 0)] * 2)
    return made(
        "nav_msgs/Odometry",
        header(seconds, "odom"),
        "base_link",
        made("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
        made("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
    )


def compressed(seconds, jpeg):
    data = np.frombuffer(jpeg, np.uint8)
    return made("sensor_msgs/CompressedImage", header(seconds, "front"), "jpeg", data)


def record(path, messages):
    """Write pairs of a topic and a message, which come in the order of time."""
    with tempfile.TemporaryDirectory(dir=Path(path).parent) as scratch:
        folder, connections = Path(scratch, "bag"), {}
        with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
            for topic, message in messages:
                kind, stamp = message.__msgtype__, message.header.stamp
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
                raw = TYPES.serialize_cdr(message, kind)
                writer.write(connections[topic], stamp.sec * 10**9 + stamp.nanosec, raw)
        shutil.move(next(folder.glob("*.mcap")), path)


def drive():
    with Image.open(Path(__file__).parent / "office/office.png") as plan:
        walls = np.asarray(plan)[::-1] < 100
    for seconds, *pose in poses():
        yield "/odom", odometry(seconds, *pose)
        yield "/front/image_raw/compressed", compressed(seconds, view(walls, *pose))


if __name__ == "__main__":
    record("run.mcap", drive())
    print("wrote run.mcap")
