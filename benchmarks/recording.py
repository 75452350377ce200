"""What it costs to export a recording at 30 Hz and 640 by 480, beside reading its messages once.

python benchmarks/recording.py > benchmarks/results/recording.md

It needs 10 GB of disk. Each file has just been written, so it is read from the system's cache.
"""

import os
import random
import sys
import tempfile
from io import BytesIO
from multiprocessing import Process
from pathlib import Path

from measure import PATHGEN, Cost, measure

sys.path.append(str(Path(__file__).parents[1]))

HERTZ, SIZE, TOPIC = 30, (640, 480), "/front"
RUNS = ("CompressedImage", 10), ("CompressedImage", 100), ("Image", 2)
READ_ONCE = """
import pathlib, sys
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    for _ in reader.messages(): pass
"""


def moves(minutes: int) -> list[tuple[int, float, float]]:
    """Legs at 0.5 m/s, with rounded corners, turns on the spot and pauses between them."""
    chance, found, seconds = random.Random(0), [], 0
    while seconds < 60 * minutes:
        leg, side = chance.randint(6, 20), chance.choice([-90, 90])
        found += [(leg, leg / 2, 0), chance.choice([(3, 1.5, side), (3, 0, side), (3, 0, 0)])]
        seconds += leg + 3
    return found


def write(path: Path, kind: str, minutes: int) -> None:
    """This runs in its own process, since a child's peak memory starts at that of its parent."""
    import numpy as np
    from PIL import Image

    from examples import record_drive as drive

    # Smooth noise compresses about as well as a photograph.
    noise = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    picture = Image.fromarray(noise).resize(SIZE, Image.Resampling.BICUBIC)
    picture.save(jpeg := BytesIO(), "JPEG", quality=65)
    raw = *SIZE[::-1], "bgr8", 0, 3 * SIZE[0], np.asarray(picture).ravel()

    def messages():
        for _, (seconds, *pose) in zip(
            range(60 * minutes * HERTZ), drive.poses(moves(minutes), HERTZ), strict=False
        ):
            yield "/odom", drive.odometry(seconds, *pose)
            if kind == "Image":
                yield TOPIC, drive.made("sensor_msgs/Image", drive.header(seconds, "front"), *raw)
            else:
                yield TOPIC, drive.compressed(seconds, jpeg.getvalue())

    drive.record(path, messages())


def with_cpu(*command: object) -> tuple[Cost, float]:
    """Return the seconds of CPU too, which other programs on the machine do not change."""
    before, cost = os.times(), measure(*command)
    return cost, sum(os.times()[2:4]) - sum(before[2:4])


def row(kind: str, minutes: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bag, out = Path(folder, "run.mcap"), Path(folder, "office")
        (writer := Process(target=write, args=(bag, kind, minutes))).start()
        writer.join()
        _, floor = with_cpu(sys.executable, "-c", READ_ONCE, bag)
        flags = "--camera", TOPIC, "--style", "natural", "--to", "streamvln", "--out", f"{out}/"
        cost, cpu = with_cpu(*PATHGEN, "describe", bag, *flags)
        frames = sum(1 for _ in out.rglob("*.jpg"))
        return (
            f"| `{kind}` | {minutes} | {bag.stat().st_size / 1e9:.1f} GB | {frames:,} "
            f"| {cost.seconds:.1f} s | {cost.megabytes:.0f} MB | {cpu:.1f} s | {floor:.1f} s "
            f"| {cpu / floor:.1f} |"
        )


if __name__ == "__main__":
    print("| Topic | Minutes | File | Frames | Time | Memory | CPU | CPU to read it | Ratio |")
    print("|---|---|---|---|---|---|---|---|---|")
    for run in RUNS:
        print(row(*run), flush=True)
