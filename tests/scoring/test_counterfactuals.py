import json

import pytest

import pathgen
from tests.reference import corridor, dataset, episode

CROSSING = pathgen.Scan(
    "crossing",
    ["south", "middle", "north", "west", "east", "northeast"],
    [(0, -2, 0), (0, 0, 0), (0, 2, 0), (-2, 0, 0), (2, 0, 0), (2, 2, 0)],
    [(1, 0), (1, 2), (1, 3), (1, 4), (1, 5)],
)


def test_each_kind_of_way_counts_once(tmp_path):
    source = dataset(CROSSING, episode(CROSSING, ["south", "middle", "west"], heading=3))
    report = pathgen.counterfactuals(source, out=tmp_path / "turns.json")
    assert (report.turns, report.counterfactuals_per_turn) == (1, 2)
    (turn,) = json.loads((tmp_path / "turns.json").read_text())
    assert (turn["viewpoint"], turn["degrees"], turn["taken"]) == ("middle", -90, "left")
    assert turn["alternatives"] == {"right": ["east", "northeast"], "straight": ["north"]}


@pytest.mark.parametrize(("x", "with_way_back"), [(2, 1), (-2, 0)])
def test_a_corridor_has_none_but_the_way_back(x, with_way_back):
    scan = corridor((0, 0), (0, 2), (x, 2))
    report = pathgen.counterfactuals(dataset(scan, episode(scan)))
    assert report.share_with_counterfactual == 0
    assert report.with_way_back.share_with_counterfactual == with_way_back


def test_no_turn_gives_no_ratio():
    source = dataset(CROSSING, episode(CROSSING, ["south", "middle", "northeast"]))
    assert pathgen.counterfactuals(source, threshold=44).turns == 1
    report = pathgen.counterfactuals(source, threshold=45)
    assert (report.turns, report.counterfactuals_per_turn) == (0, None)


def test_scans_add_up():
    report = pathgen.counterfactuals(pathgen.read("demo"), by_scan=True)
    assert len(report.by_scan) == 8
    assert sum(scan.turns for scan in report.by_scan.values()) == report.turns


@pytest.mark.parametrize(
    ("split", "turns", "figures", "shares"),
    [
        ("val_unseen", 1300, (1.660, 1.202, 1.335), (0.8731, 0.9315)),
        ("val_seen", 554, (1.629, 1.338, 1.440), (0.9116, 0.9657)),
        ("train", 7756, (1.659, 1.277, 1.406), (0.8954, 0.9536)),
    ],
)
def test_r2r(real, split, turns, figures, shares):
    report = pathgen.counterfactuals(pathgen.read(split, real))
    both = report, report.with_way_back
    assert report.turns == turns
    found = report.turns_per_episode, *(counted.counterfactuals_per_turn for counted in both)
    assert found == pytest.approx(figures, abs=5e-4)
    assert [counted.share_with_counterfactual for counted in both] == pytest.approx(
        shares, abs=5e-5
    )
    assert bool(report.published) == (split == "val_unseen")
