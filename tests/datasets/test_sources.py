"""What stands for a dataset in Python, and what it remembers of how it was made."""

import copy
import json
import pickle
from pathlib import Path

import pytest

import pathgen
from pathgen.world import demo

FEW = {"instructions": 1, "min_edges": 3, "max_edges": 4}


@pytest.fixture
def labelled(tmp_path, monkeypatch):
    """Natural text about rooms that only a user's table knows."""
    monkeypatch.chdir(tmp_path)
    house = demo.house("demo-1")
    rows = [f"mine,{at},{room}" for at, room in zip(house.viewpoints, house.rooms, strict=True)]
    Path("rooms.csv").write_text("\n".join(["scan,viewpoint,room", *rows]))
    links = list(zip(house.edge_start, house.edge_end, strict=True))
    bare = pathgen.Scan("mine", house.viewpoints, house.positions, links)
    data = pathgen.Data(scans=[bare], rooms="rooms.csv")
    return pathgen.sample(None, 12, data=data, style="natural", **FEW), pathgen.Data(scans=[bare])


def test_every_form_of_a_source_gives_the_same_report(tmp_path):
    dataset, file = pathgen.read("demo"), tmp_path / "demo.jsonl"
    pathgen.write("demo", file)
    expected = pathgen.counterfactuals(dataset)
    for source in "demo", file, str(file), list(dataset), tuple(dataset), iter(dataset):
        assert pathgen.counterfactuals(source) == expected
    assert pathgen.counterfactuals(next(iter(dataset))).episodes == 1


@pytest.mark.parametrize("wrong", [None, 7, {"path_id": 1}, [{"path_id": 1}], ["demo"]])
def test_what_is_no_source_is_named(wrong):
    with pytest.raises(pathgen.PathgenError, match="is no Episode"):
        pathgen.verify(wrong)


def test_data_may_be_a_folder(tmp_path):
    with pytest.raises(pathgen.PathgenError, match=tmp_path.name):
        pathgen.sample("train", data=tmp_path)
    assert pathgen.read("demo", str(tmp_path)).data.folder == tmp_path
    assert pathgen.Dataset([], tmp_path).data.folder == tmp_path
    assert pathgen.data_status(tmp_path).folder == str(tmp_path)


def test_episodes_keep_their_style_labels_and_houses(labelled):
    episodes = list(labelled[0])
    for source in episodes, episodes[3], copy.deepcopy(episodes), [*map(copy.copy, episodes)]:
        report = pathgen.verify(source)
        assert (report.true, report.style) == (1, "natural")
    assert pathgen.verify(pathgen.read(pickle.loads(pickle.dumps(episodes)), labelled[1])).true == 1
    assert episodes[0] == pathgen.Episode(**episodes[0].to_record())


def test_new_words_forget_the_old_style(labelled):
    report = pathgen.verify(list(pathgen.describe(list(labelled[0]), style="precise")))
    assert (report.true, report.style) == (1, "precise")


def test_a_list_may_mix_styles_and_houses(labelled):
    mixed = [*pathgen.sample("demo", 5, style="precise"), *labelled[0]]
    report = pathgen.verify(mixed)
    assert (report.true, report.style) == (1, "precise, natural")
    with pytest.raises(pathgen.PathgenError, match="share path_id 1000000"):
        pathgen.write(mixed, "clashing.json")


def test_every_step_carries_the_provenance(labelled):
    natural, bare = labelled
    pathgen.write(list(natural), "listed.json")
    pathgen.export([natural, natural], "r2r", "merged.json", renumber=True)
    pathgen.write(pathgen.ablate(pathgen.read("merged.json", bare), "swap"), "swapped.json")
    pathgen.write(pathgen.ablate(pathgen.read("swapped.json", bare), "swap"), "back.json")
    for file in "listed.json", "merged.json", "back.json":
        assert pathgen.verify(pathgen.read(file, bare)).true == 1
    for made in pathgen.negatives(natural), pathgen.join(natural):
        assert (made.meta["style"], Path(made.meta["rooms"]).name) == ("natural", "rooms.csv")


def test_a_merge_of_styles_remembers_each_through_shuffles_and_renumbering(labelled):
    natural, bare = labelled
    precise = pathgen.sample("demo", 5, style="precise", first_id=0)
    named = [episode.changed(path_id=f"p{episode.path_id}") for episode in precise]
    pathgen.export([precise, natural, named], "r2r", "mixed.json")
    Path("mixed.json").write_text(json.dumps(json.loads(Path("mixed.json").read_text())[::-1]))
    pathgen.export(["demo", pathgen.read("mixed.json", bare)], "r2r", "again.json", renumber=True)
    for file in "mixed.json", "again.json":
        assert pathgen.verify(pathgen.read(file, bare)).true == 1
    assert json.loads(Path("again.json.meta.json").read_text())["parts"][0] == {
        "made": {"style": "precise", "rules": 2, "checksums": list(precise.meta["checksums"])},
        "ranges": [[1000320, 1000324], [1000337, 1000341]],
    }


def test_written_lists_carry_the_terms(real, tmp_path):
    pathgen.write(list(pathgen.read("val_seen", real))[:2], tmp_path / "two.json")
    assert "MP_TOS" in pathgen.read(tmp_path / "two.json").meta["terms"]


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
def test_one_path_gets_the_words_that_describe_gives(style):
    episode = next(iter(pathgen.read("demo")))
    (expected,) = pathgen.describe(episode, style=style, instructions=1, seed=4)
    turning = [(at, episode.heading + turn, 0) for at in episode.path for turn in (0, 0.5)]
    for path, heading in (episode.path, episode.heading), (turning, None):
        said = pathgen.describe_path(path, episode.scan, heading, style=style, seed=4)
        assert [said] == expected.instructions


@pytest.mark.parametrize(
    ("path", "heading", "problem"),
    [
        (["a", "b"], None, "heading is None"),
        (["a", "a"], 0, "never leaves"),
        (["a", "x"], 0, "no viewpoint x"),
        ([["a"], ["c"]], 0, "jumps from a to c"),
    ],
)
def test_a_path_that_cannot_be_worded(path, heading, problem):
    scan = pathgen.Scan("line", "abc", [(0, 0, 0), (0, 2, 0), (0, 4, 0)], [(0, 1), (1, 2)])
    with pytest.raises(pathgen.PathgenError, match=problem):
        pathgen.describe_path(path, scan, heading)
