import gzip
import json
import tarfile

import pytest

import pathgen
from tests.reference import corridor

SCAN = corridor((0, 0), (2, 0), (4, 0))
HOUSE = """ASCII 1.1
R 0 0 0 0 k 0 0 0
R 1 0 0 0 b 0 0 0
P 0 0 1 - 0 0 0 1 1 1 0 0 0 0
P v0 0 0 0 0 0 1.5 0 0 0 0 0
P v1 1 1 0 2 0 1.5 0 0 0 0 0
P v2 2 -1 0 4 0 1.5 0 0 0 0 0
C 0 7 dining#table 5 table 0 0 0 0 0
C 1 2 wall 1 wall 0 0 0 0 0
O 0 0 0 1 0 0.5
O 1 0 1 0 1 1
O 2 0 0 0 9 0.5
"""


def labelled(**labels):
    return pathgen.Data(scans=[SCAN], **labels).scan("house")


def saved(folder, name, text):
    content = text.encode()
    (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return folder / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("house.house", HOUSE),
        ("house_panorama_to_region.txt", "0 v0 0 k\r\n\r\n1 v1 1 b\r\n2 v2 -1 -\r\n"),
        (
            "rooms.csv.gz",
            "\ufeffRoom,scan,viewpoint\r\nKitchen,house,v0\r\n\r\nbedroom,house,v1\r\n",
        ),
    ],
)
def test_rooms_from_each_format(tmp_path, name, text):
    assert labelled(rooms=saved(tmp_path, name, text)).rooms == ["kitchen", "bedroom", ""]
    assert SCAN.rooms is None


def test_conflicting_labels_are_reported_and_not_used(tmp_path):
    saved(tmp_path, "house.house", HOUSE)
    saved(tmp_path, "given.csv", "scan,viewpoint,room\nhouse,v0,sauna")
    with pytest.warns(UserWarning, match="v0 of house is kitchen and sauna"):
        assert labelled(rooms=tmp_path).rooms == ["", "bedroom", ""]


@pytest.mark.parametrize("name", ["gZ6f7yhEvPG.house", "GdvgFV5R1Z5_panorama_to_region.txt"])
def test_matterports_files_agree_with_the_download(real, real_file, name):
    scan = real.scan(name[:11])
    bare = pathgen.Scan("x", scan.viewpoints, scan.positions, [])
    bare.name = scan.name
    given = pathgen.Data("nowhere", scans=[bare], rooms=real_file(f"labels/{name}")).scan(scan.name)
    assert given.rooms == scan.rooms
    assert any(given.rooms)


def test_objects_of_a_house_file_are_seen_within_their_region(tmp_path):
    assert labelled(objects=saved(tmp_path, "house.house", HOUSE)).sights == [
        [("dining table", 90, 1)],
        [],
        [],
    ]


def test_captions_count_where_two_lines_of_sight_cross(tmp_path):
    captions = {viewpoint: ["a white wall"] * 8 for viewpoint in SCAN.viewpoints}
    captions["v0"][1], captions["v1"][7] = "a Sofa, a piano and a bed", "two couches"
    captions["v1"][1] = "a piano"  # Parallel to the other view of it.
    file = saved(tmp_path, "house.json", json.dumps(captions))
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        archive.add(file, "observations_list/house.json")
    for source in file, tmp_path / "all.tar.gz":
        metres = pytest.approx(2**0.5)
        assert labelled(objects=source).sights == [
            [("couch", 45, metres)],
            [("couch", 315, metres)],
            [],
        ]


@pytest.mark.parametrize(
    ("flag", "name", "text", "problem"),
    [
        ("rooms", "a.csv", "scan;viewpoint;kind", "no column room"),
        ("rooms", "a.csv", "scan,viewpoint,room\nhouse,v0", "line 2"),
        ("rooms", "house.house", HOUSE.replace(" k ", " ? "), "line 2"),
        ("rooms", "a.xlsx", "", "ends in"),
        ("objects", "a.csv", "scan,viewpoint,object,degrees\nhouse,v0,bed,nan", "line 2"),
        ("objects", "house.house", HOUSE + "O 3 0 9 0 0 0", "no category 9"),
        ("objects", "house.json", '{"v0": ["a bed"]}', "8 captions"),
        ("objects", "house.json", '{"v0": ["a bed"], "v1": [3]}', "at v1: Expected `str`"),
        ("objects", "a.tar.gz", "not an archive", "Copy it again"),
    ],
)
def test_bad_labels(tmp_path, flag, name, text, problem):
    with pytest.raises(pathgen.PathgenError, match=problem) as raised:
        labelled(**{flag: saved(tmp_path, name, text)})
    assert name in str(raised.value)
