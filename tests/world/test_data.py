import gzip
import json

import pooch
import pytest

from pathgen import Data, PathgenError
from pathgen.world import demo
from pathgen.world.data import SPLITS

LAYOUTS = {
    "ours": "r2r/R2R_{}.json",
    "simulator": "tasks/R2R/data/R2R_{}.json",
    "duet": "annotations/R2R_{}_enc.json",
}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def corridor(length):
    return [
        {
            "image_id": f"v{node}",
            "pose": [1, 0, 0, 0, 0, 1, 0, 2 * node, 0, 0, 1, 1.5, 0, 0, 0, 1],
            "included": True,
            "unobstructed": [abs(node - other) == 1 for other in range(length)],
            "height": 1.5,
        }
        for node in range(length)
    ]


def test_the_flag_beats_the_variable_which_beats_the_cache(tmp_path, monkeypatch):
    assert (Data().origin, Data().folder) == ("cache", pooch.os_cache("pathgen"))
    monkeypatch.setenv("PATHGEN_DATA", str(tmp_path / "variable"))
    assert (Data().origin, Data().folder) == ("PATHGEN_DATA", tmp_path / "variable")
    assert (Data(tmp_path).origin, Data(tmp_path).folder) == ("--data", tmp_path)


def test_an_empty_variable_means_the_cache(monkeypatch):
    monkeypatch.setenv("PATHGEN_DATA", "")
    assert Data().origin == "cache"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert Data("~/mp3d").folder == tmp_path / "mp3d"


def test_a_mistyped_folder_does_not_fall_back_to_the_next(tmp_path, monkeypatch):
    put(tmp_path / "r2r/R2R_train.json", [])
    monkeypatch.setenv("PATHGEN_DATA", str(tmp_path))
    with pytest.raises(PathgenError, match=r"typo \(`data=`; there is no such folder\).*download"):
        Data(tmp_path / "typo").require_split("train")


@pytest.mark.parametrize("ending", ["", ".gz"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_found(tmp_path, layout, ending):
    put(tmp_path / f"connectivity/hall_connectivity.json{ending}", corridor(3))
    (tmp_path / "connectivity/scans.txt").write_text("hall\n")
    files = [put(tmp_path / (LAYOUTS[layout].format(split) + ending), []) for split in SPLITS]
    data = Data(tmp_path)
    assert [data.require_split(split) for split in SPLITS] == files
    assert list(data.graph_files) == ["hall"]
    assert data.scan("hall").name == "hall" and data.is_matterport("hall")


def test_layouts_are_tried_in_order(tmp_path):
    for path in [put(tmp_path / layout.format("train"), []) for layout in LAYOUTS.values()]:
        assert Data(tmp_path).split_file("train") == path
        path.unlink()
    assert Data(tmp_path).split_file("train") is None


def test_a_missing_scan_names_the_folder_and_the_remedy(tmp_path):
    with pytest.raises(PathgenError, match=r"no graph of scan hall.*pathgen data download") as bad:
        Data(tmp_path).scan("hall")
    assert str(tmp_path) in str(bad.value)


@pytest.mark.parametrize("given", ["", "connectivity", "connectivity/hall_connectivity.json"])
def test_other_houses_are_a_file_or_a_folder(tmp_path, given):
    put(tmp_path / "connectivity/hall_connectivity.json", corridor(3))
    data = Data(scans=tmp_path / given)
    assert data.scan("hall").name == "hall" and not data.is_matterport("hall")


def test_other_houses_must_hold_a_graph(tmp_path):
    with pytest.raises(PathgenError, match="holds no graph"):
        Data(scans=tmp_path)


def test_demo_houses_need_no_folder():
    name = next(iter(demo.SCANS))
    assert Data().scan(name).name == name and not Data().is_matterport(name)
