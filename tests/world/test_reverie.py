import json
import math
import subprocess
import sys
import tarfile

import numpy as np
import pytest

import pathgen
from tests.reference import connectivity, corridor

HOUSE = corridor((0, 0), (0, 2), (0, 4), name="villa")


def box(view, x=320):
    return {"visible_pos": [view], "bbox2d": [[x - 20, 220, 40, 40]]}


# The sofa is at (2, 2). v2's box of it is wrong.
BOXES = {
    "v0": {"1": {"name": "sofa"} | box(13, 431), "2": {"name": "light#switch"} | box(12)},
    "v1": {"1": {"name": "sofa"} | box(15), "3": {"name": "bed", "visible_pos": [], "bbox2d": []}},
    "v2": {"1": {"name": "sofa"} | box(21)},
}
RANGES = {
    "v0": [{}, {"sofa": {"heading": 20, "distance": 2.83}}, *[{}] * 6],
    "v1": [{}, {}, {"sofa_1": {"heading": 80, "distance": 2}}, *[{}] * 5],
}


def save(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content))


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "R2R/connectivity/villa_connectivity.json", connectivity(HOUSE))
    return tmp_path / "R2R"


@pytest.mark.parametrize("layout", ["files", "archive", "duet"])
def test_objects_are_found_and_placed(folder, layout):
    save(folder / "labels/objects_list/villa.json", RANGES)
    if layout == "duet":
        merged = {f"villa_{viewpoint}": seen for viewpoint, seen in BOXES.items()}
        save(folder.parent / "REVERIE/annotations/BBoxes.json", merged)
    else:
        boxes = (folder / "labels" if layout == "files" else folder.parent) / "BBox"
        for viewpoint, seen in BOXES.items():
            save(boxes / f"villa_{viewpoint}.json", {viewpoint: seen})
        if layout == "archive":
            with tarfile.open(folder / "labels/reverie_bbox.tar.gz", "w:gz") as archive:
                archive.add(boxes, "BBox")
    (first,), (second,), third = pathgen.Data(folder).scan("villa").sights
    assert (first.name, third) == ("couch", []) and pathgen.data_status(folder).objects
    assert [*first[1:], *second[1:]] == pytest.approx([45, 2.83, 90, 2], rel=0.01)


def test_what_is_cached_follows_the_labels_and_the_graph(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path / "cache"))
    code = f"import pathgen; print(pathgen.Data({str(folder)!r}).scan('villa').sights[0])"

    def seen():
        return subprocess.check_output([sys.executable, "-c", code], text=True)

    save(folder / "labels/objects_list/villa.json", RANGES)
    save(boxes := folder / "labels/BBoxes.json", {f"villa_{v}": box for v, box in BOXES.items()})
    first = seen()
    assert "couch" in first and seen() == first
    for file in cache.rglob("*.msgpack"):
        file.write_bytes(b"damaged")
    assert seen() == first
    moved = corridor((0, 0), (0, 2.4), (0, 4), name="villa")
    save(folder / "connectivity/villa_connectivity.json", connectivity(moved))
    assert seen() != first
    boxes.write_text(boxes.read_text().replace("sofa", "bed"))
    assert "bed" in seen()


def test_damaged_boxes_stop_only_the_style_that_needs_them(folder):
    save(folder / "labels/BBoxes.json", {"villa_v0": {"1": {"name": 3}}})
    source = pathgen.read(
        pathgen.Episode(path_id=1, scan="villa", path=["v0", "v1"], heading=0, instructions=[]),
        folder,
    )
    assert len(list(pathgen.describe(source))) == 1
    with pytest.raises(pathgen.PathgenError, match=r"BBoxes\.json, at villa_v0"):
        list(pathgen.describe(source, style="natural"))


def test_they_stand_where_matterport_has_them(real, real_file):
    file = real_file("labels/GdvgFV5R1Z5.house")
    real_file("labels/reverie_bbox.tar.gz")
    rows = [line.split() for line in file.read_text().splitlines()]
    spots = np.array([row[4:6] for row in rows if row[:1] == ["O"]], dtype=float)
    scan, errors = real.scan(file.stem), []
    for (x, y, _), sights in zip(scan.positions, scan.sights, strict=True):
        for _, degrees, metres in sights:
            way = np.array([math.sin(math.radians(degrees)), math.cos(math.radians(degrees))])
            spot_errors = (
                np.hypot(*(spots - (x, y) - offset).T).min()
                for offset in (metres * way, -metres * way)
            )
            errors.append(list(spot_errors))
    placed, opposite = np.median(errors, axis=0)
    assert len(errors) > 30 and placed < 0.2 < opposite
