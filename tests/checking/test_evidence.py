"""Evidence that is missing or has changed gives "unchecked", never "untrue"."""

import json
import math
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TEMPLATES

# North for two edges, right onto stairs that go up, then left. Side rooms make each turn a choice.
PLACES = [(0, 0, 0), (0, 2, 0), (0, 4, 0), (2, 4, 1.5), (2, 6, 1.5), (-2, 4, 0), (4, 4, 1.5)]
NAMES = list("abcdefg")
EDGES = [(0, 1), (1, 2), (2, 3), (3, 4), (2, 5), (3, 6)]
DATA = {"scans": [pathgen.Scan("h", NAMES, PLACES, EDGES)]}
ROOMS = ["kitchen", "hallway", "hallway", "hallway", "bedroom", "office", "bathroom"]


def label(file, rooms):
    rows = [f"h,{name},{room}" for name, room in zip(NAMES, rooms, strict=True)]
    Path(file).write_text("\n".join(["scan,viewpoint,room", *rows]))


def sample(file, rooms="rooms.csv", **flags):
    data = pathgen.Data(**DATA, rooms=rooms)
    pathgen.write(pathgen.sample(n="all", data=data, style="natural", min_edges=2, **flags), file)


def read(file):
    return pathgen.read(file, pathgen.Data(**DATA))


@pytest.fixture(autouse=True)
def labelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label("rooms.csv", ROOMS)
    sample("a.json")


@pytest.mark.parametrize("steps", ["none", "merge", "mixed merge", "mask", "list"])
def test_changed_labels_are_noticed_after_any_step(steps):
    label("other.csv", ROOMS[::-1])
    sample("other.json", "other.csv")
    if "merge" in steps:
        second = "other.json" if "mixed" in steps else "a.json"
        pathgen.export([read("a.json"), read(second)], "r2r", "b.json", renumber=True)
    elif steps == "mask":
        pathgen.write(pathgen.ablate(pathgen.ablate(read("a.json"), "swap"), "swap"), "b.json")
    else:
        pathgen.write(list(read("a.json")) if steps == "list" else read("a.json"), "b.json")
    assert pathgen.verify(read("b.json")).true == 1
    label("rooms.csv", ["garage", *ROOMS[1:]])
    with pytest.warns(UserWarning, match="labels of scan h have changed"):
        report = pathgen.verify(read("b.json"))
    assert report.untrue == 0 < report.unchecked < 1


@pytest.mark.filterwarnings("error")
def test_labels_that_are_only_saved_anew_still_refute():
    header, *rows = Path("rooms.csv").read_text().split()
    Path("rooms.csv").write_text("\r\n".join([header, *rows[::-1]]))
    report = pathgen.verify(pathgen.ablate(read("a.json"), "swap"))
    assert report.unchecked == 0 < report.untrue


def test_an_edited_template_cannot_refute():
    paper = (TEMPLATES / "paper.toml").read_text()
    Path("mine.toml").write_text(paper)
    pathgen.write(pathgen.sample("demo", 5, style="mine.toml"), "b.json")
    mirrored = paper.replace('= "left"', '= "?"').replace('= "right"', '= "left"')
    Path("mine.toml").write_text(mirrored.replace('= "?"', '= "right"'))
    assert pathgen.verify("b.json").true == 1
    with pytest.warns(UserWarning, match="style mine.toml has changed"):
        report = pathgen.verify("b.json", style="mine.toml")
    assert report.untrue == 0 < report.unchecked


def test_negatives_keep_the_style_of_each_part():
    precise = pathgen.sample("demo", 9, style="precise")
    pathgen.export([precise, read("a.json")], "r2r", "mixed.json", renumber=True)
    pathgen.write(pathgen.negatives(read("mixed.json"), kinds=["swapped"], first_id=0), "b.json")
    assert pathgen.verify(read("b.json")).untrue == 1


WAY = "turn right, go up the stairs, turn left and"


@pytest.mark.parametrize(
    ("text", "rooms", "heading", "verdict", "reason"),
    [
        (f"{WAY} stop.", None, 0, "true", ""),
        (f"{WAY} wait by the couch.", "rooms.csv", 0, "unchecked", "`objects=`"),
        (f"Leave the kitchen, {WAY} stop.", None, 0, "unchecked", "`rooms=`"),
        (f"Leave the garage, {WAY} stop.", "rooms.csv", 0, "untrue", "garage"),
        (f"{WAY} stop.", None, math.pi, "untrue", "180.0° back"),
        ("Turn left and go up the stairs. Turn left and stop.", None, 0, "untrue", "90.0° right"),
        ("Turn right. Turn left and stop.", None, 0, "untrue", "stairs up that are not said"),
        ("Go up the stairs. Turn right and stop.", None, 0, "untrue", "90.0° left"),
    ],
)
def test_a_failure_gives_its_real_reason(text, rooms, heading, verdict, reason):
    episode = pathgen.Episode(
        path_id=1, scan="h", path=NAMES[:5], heading=heading, instructions=[text]
    )
    source = pathgen.read(episode, pathgen.Data(**DATA, rooms=rooms))
    pathgen.verify(source, style="natural", out="verdict.jsonl")
    found = json.loads(Path("verdict.jsonl").read_text())
    assert (found["verdict"], reason in (found["problem"] or "")) == (verdict, True), found
