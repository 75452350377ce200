"""Frames from bags and folders. Each picture shows its own number, above a patch of red."""

from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pathgen.datasets.cameras import frames_in, open_camera
from pathgen.errors import PathgenError, PathgenWarning
from pathgen.overwrites import note_output
from tests.bags import (
    EPOCH,
    TOPIC,
    Recording,
    drive,
    encoded,
    number_of,
    picture,
    write_bag,
    write_tum,
)

POSES = drive(("forward", 1), ("left", 45))
JPEG = encoded(picture(5))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbers(camera, frames=None):
    return [*map(number_of, camera.jpegs(frames or range(len(camera.times))))]


def patch(jpeg):
    return np.asarray(Image.open(BytesIO(jpeg)).convert("RGB"))[-5, 5].astype(int)


def save(names):
    for number, name in enumerate(names):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(number)).save(name)


@pytest.mark.parametrize("name", ["run.bag", "run.mcap", "run"])
def test_a_bag_gives_the_frames_that_are_asked_for(name):
    camera = open_camera(TOPIC, write_bag(name, POSES))
    assert camera.times == pytest.approx(POSES[:, 0], abs=1e-6)
    assert numbers(camera, [3, 4, 17, 30]) == [3, 4, 17, 30]
    assert [*camera.jpegs([5])] == [*camera.jpegs([5], 128)] == [JPEG]
    assert [*camera.jpegs([])] == []
    assert camera is open_camera(name) is open_camera(camera.name) is open_camera(f"{name}:{TOPIC}")


def test_a_late_message_keeps_its_place_in_time():
    with Recording("run.mcap") as bag:
        for at in range(8):
            bag.compressed(EPOCH + at / 10, encoded(picture(at)), late=0.25 * (at in (2, 5)))
    camera = open_camera("run.mcap")
    assert numbers(camera) == [*range(8)]
    assert numbers(camera, [2, 3, 5]) == [2, 3, 5]


def test_a_large_picture_is_shrunk_in_proportion():
    (jpeg,) = open_camera(TOPIC, write_bag("run.mcap", POSES, size=(640, 480))).jpegs([21], 200)
    assert Image.open(BytesIO(jpeg)).size == (200, 150)
    assert number_of(jpeg) == 21


RGB = picture(9)
GREY = np.asarray(Image.fromarray(RGB).convert("L"))
ALPHA = np.full(GREY.shape, 255, np.uint8)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", RGB),
        ("bgr8", RGB[:, :, ::-1]),
        ("rgba8", np.dstack([RGB, ALPHA])),
        ("bgra8", np.dstack([RGB[:, :, ::-1], ALPHA])),
        ("mono8", GREY),
        ("mono16", (GREY.astype(int) * 256).astype("<u2")),
        ("mono16", (GREY.astype(int) * 256).astype(">u2")),
    ],
)
def test_raw_pictures_keep_their_colours(encoding, pixels, padding):
    with Recording("run.bag") as bag:
        bag.raw(EPOCH, pixels, encoding, padding=padding)
    (jpeg,) = open_camera("run.bag").jpegs([0])
    assert number_of(jpeg) == 9
    assert patch(jpeg) == pytest.approx([81] * 3 if "mono" in encoding else [200, 30, 30], abs=4)


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("png", encoded(RGB, "PNG")),
        ("rgb8; jpeg compressed bgr8", encoded(RGB)),
        ("bayer_rggb8; jpeg compressed bgr8", encoded(RGB)),
        ("rgb8; jpeg compressed rgb8", encoded(RGB)),
    ],
    ids=range(4),
)
def test_compressed_pictures_keep_their_colours(kind, data):
    with Recording("run.mcap") as bag:
        bag.compressed(EPOCH, data, kind)
    (jpeg,) = open_camera("run.mcap").jpegs([0])
    assert jpeg.startswith(b"\xff\xd8")
    assert patch(jpeg) == pytest.approx([200, 30, 30], abs=4)


def test_depth_bayer_and_wrong_topics_are_refused():
    with Recording("run.mcap") as bag:
        bag.raw(EPOCH, GREY.astype("<u2"), "16UC1", "/depth")
        bag.raw(EPOCH, GREY, "bayer_rggb8", "/bayer")
        bag.compressed(EPOCH, JPEG, "16UC1; compressedDepth png", "/small")
    for topic, message in [
        ("/depth", "/depth has pictures in '16UC1'"),
        ("bayer", "/bayer has pictures in 'bayer_rggb8'"),
        ("/small", "compressedDepth"),
        ("/front", "no pictures on /front. .* one of: /bayer, /depth, /small"),
        ("run.mcap", "3 topics of pictures. .* one of: /bayer, /depth, /small"),
    ]:
        with pytest.raises(PathgenError, match=message):
            open_camera(topic, Path("run.mcap"))
    with pytest.raises(PathgenError, match="camera /front is not there"):
        open_camera("/front")


@pytest.mark.parametrize("data", [JPEG[:-200], b"", b"secret"], ids=["cut", "empty", "text"])
def test_a_damaged_picture_is_named(data):
    with Recording("run.mcap") as bag:
        bag.compressed(EPOCH, JPEG)
        bag.compressed(EPOCH + 1, data)
    with pytest.raises(PathgenError, match=f"message 2 of {TOPIC} is damaged"):
        numbers(open_camera("run.mcap"))
    Path("a.jpg").write_bytes(data)
    Path("list.txt").write_text("1.5 a.jpg")
    with pytest.raises(PathgenError, match=r"a\.jpg is damaged, or is no picture"):
        numbers(open_camera("list.txt"))


@pytest.mark.parametrize("aside", [0, 20, -90, 170])
@pytest.mark.parametrize("pitch", [0, 40])
@pytest.mark.parametrize("frame", ["camera", "camera_optical", "cam0"])
def test_the_mounting_is_read_from_the_transforms(aside, pitch, frame):
    with Recording("run.mcap") as bag:
        bag.link("odom", "base_link", (0, 0, 50), topic="/tf")
        bag.link("base_link", "camera", (0, pitch, -aside))
        bag.link("camera", "camera_optical", (-90, 0, -90))
        bag.link("camera", "cam0", (-90, 0, -90))
        bag.compressed(EPOCH, JPEG, frame=frame)
    assert open_camera("run.mcap").degrees_aside == pytest.approx(aside, abs=1e-6)


def test_a_camera_on_a_joint_has_its_usual_direction():
    with Recording("run.bag") as bag:
        bag.link("head", "camera_optical", (-90, 0, -90))
        for at, yaw in enumerate([0, 60, 60, 60, 60]):
            bag.link("base_link", "head", (0, 0, yaw), EPOCH + at, "/tf")
            bag.compressed(EPOCH + at, JPEG)
    with pytest.warns(PathgenWarning, match="pans: 1 of its frames"):
        assert open_camera("run.bag").degrees_aside == pytest.approx(-60)


@pytest.mark.parametrize(("pitch", "said"), [(90, "90° down"), (-70, "70° up")])
def test_a_camera_that_looks_at_the_floor_or_the_ceiling_is_refused(pitch, said):
    with Recording("run.mcap") as bag:
        bag.link("base_link", "camera", (0, pitch, 0))
        bag.link("camera", "camera_optical", (-90, 0, -90))
        bag.compressed(EPOCH, JPEG, frame="camera_optical")
    with pytest.raises(PathgenError, match=said):
        _ = open_camera("run.mcap").degrees_aside


def test_a_camera_with_no_mounting_looks_ahead():
    assert open_camera(TOPIC, write_bag("run.mcap", POSES)).degrees_aside == 0


@pytest.mark.parametrize("name", ["tum", "tum/rgb", "tum/rgb.txt"])
def test_a_tum_folder_opens_by_any_of_its_parts(name):
    write_tum("tum", POSES)
    camera = open_camera(name)
    assert camera.times == pytest.approx(POSES[:, 0], abs=1e-6)
    assert numbers(camera) == [*range(len(POSES))]
    assert camera is open_camera(camera.name)
    with pytest.raises(PathgenError, match="is an input"):
        note_output(next(Path("tum/rgb").iterdir()))


@pytest.mark.parametrize("name", [".", "mav0", "mav0/cam0", "mav0/cam0/data", "mav0/cam0/data.csv"])
def test_euroc_has_nanoseconds(name):
    stamps = [EPOCH * 10**9 + at * 50_000_000 for at in range(3)]
    save(f"mav0/cam0/data/{stamp}.png" for stamp in stamps)
    rows = "".join(f"{stamp},{stamp}.png\r\n" for stamp in stamps)
    Path("mav0/cam0/data.csv").write_text("#timestamp [ns],filename\n" + rows)
    assert open_camera(name).times - EPOCH == pytest.approx([0, 0.05, 0.1], abs=1e-6)
    assert numbers(open_camera(name)) == [0, 1, 2]


@pytest.mark.parametrize("name", ["00", "00/image_2", "00/times.txt"])
def test_kitti_has_its_times_in_a_list(name):
    save(f"00/image_2/{at:06}.png" for at in range(3))
    Path("00/times.txt").write_text("0.000000e+00\n1.036e-01\n2.07e-01\n")
    camera = open_camera(name)
    assert ([*camera.times], camera.is_numbered) == ([0, 0.1036, 0.207], False)


@pytest.mark.parametrize("name", [".", "images", "airsim_rec.txt"])
def test_airsim_lists_milliseconds_and_several_cameras(name):
    save(["images/0.png", "images/1.png"])
    Path("airsim_rec.txt").write_text(
        "VehicleName\tTimeStamp\tPOS_X\tImageFile\nCar\t1000\t7\t0.png;x.png\nCar\t1200\t8\t1.png"
    )
    assert [*open_camera(name).times] == [1, 1.2]


def test_counters_are_no_times():
    save(f"rgb/frame-{at}.color.jpg" for at in range(12))
    camera = open_camera("rgb")
    assert camera.is_numbered
    assert numbers(camera) == [*camera.times] == [*range(12)]
    assert numbers(frames_in(Path("rgb")))[:4] == [0, 1, 10, 11]  # As StreamVLN sorts them.


def test_a_listed_picture_that_is_not_there_is_a_missing_frame():
    save(["a.png", "b.png"])
    Path("notes").write_text("no picture")
    Path("list.txt").write_text("3.0 b.png\n1.0 a.png\n2.0 gone.png\n4.0 notes\n")
    with pytest.warns(PathgenWarning, match="2 rows, from line 3 on"):
        camera = open_camera("list.txt")
    assert ([*camera.times], numbers(camera)) == ([1, 3], [0, 1])


@pytest.mark.parametrize(
    ("files", "text", "message"),
    [
        (["1.png", "plot.png"], "", "plot.png has no time in its name"),
        (["1.color.png", "1.depth.png"], "", "have the same number"),
        ([], "", "has no pictures"),
        (["a.png"], "1.0 a.png\na.png", "line 2 has no time"),
        ([], "1.0 a.png", "not there, such as a.png"),
    ],
)
def test_pictures_without_times_are_refused(files, text, message):
    save(files)
    Path("rgb.txt").write_text(text)
    with pytest.raises(PathgenError, match=message):
        open_camera(".")


def test_one_picture_is_no_camera():
    save(["1.png"])
    with pytest.raises(PathgenError, match=r"1\.png is no list of pictures"):
        open_camera("1.png")
