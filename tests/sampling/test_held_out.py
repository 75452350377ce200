import json

import pytest

import pathgen

# From a to d, the way by b is shorter than the way by c.
PLACES = {"a": (0, 0, 0), "b": (1, 2, 0), "c": (-3, 2, 0), "d": (0, 4, 0)}
SQUARE = pathgen.Scan("s", list(PLACES), list(PLACES.values()), [(0, 1), (0, 2), (1, 3), (2, 3)])


def paths(dataset):
    return {tuple(episode.path) for episode in dataset}


def sample_without(path, **flags):
    held = pathgen.Episode(path_id=1, scan="s", path=list(path), heading=0.0, instructions=[])
    data = pathgen.Data(scans=[SQUARE])
    dataset = pathgen.sample(n="all", data=data, min_edges=2, exclude=held, **flags)
    found = {"".join(path) for path in paths(dataset)}
    return found & {"abd", "dba"}, dataset.meta["summary"]["same_ends"]


@pytest.mark.parametrize(
    ("path", "flags", "kept", "counted"),
    [
        ("abd", {}, {"dba"}, 0),
        ("acd", {}, {"abd", "dba"}, 1),
        ("acd", {"exclude_reversed": True}, {"abd", "dba"}, 2),
        ("acd", {"exclude_ends": True}, {"dba"}, 0),
        ("acd", {"exclude_ends": True, "exclude_reversed": True}, set(), 0),
        ("ad", {}, {"dba"}, 0),
        ("ad", {"exclude_reversed": True}, set(), 0),
        ("aabd", {}, {"dba"}, 0),
    ],
)
def test_other_routes_between_excluded_ends_are_counted_or_left_out(path, flags, kept, counted):
    assert sample_without(path, **flags) == (kept, counted)


def val_seen_inside(real_folder, episodes):
    """How many of val_seen's paths lie whole inside these, by a search for text in text."""
    records = json.loads((real_folder / "r2r" / "R2R_val_seen.json").read_text())
    made = "|".join(" ".join(episode.path) for episode in episodes)
    return sum(
        " ".join(record["path"]) in made or " ".join(record["path"][::-1]) in made
        for record in records
    )


def test_only_the_published_rules_leak_val_seen(real, real_folder):
    flags = {"data": real, "instructions": 1}
    assert val_seen_inside(real_folder, pathgen.sample("train", as_published=True, **flags)) == 147
    assert val_seen_inside(real_folder, pathgen.sample("train", **flags)) == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda data: pathgen.sample("val_seen", 3000, data=data, min_edges=3, max_edges=7),
        lambda data: pathgen.negatives(pathgen.read("train", data), kinds=["counterfactual"]),
        lambda data: pathgen.join(pathgen.sample("train", 1000, data=data, instructions=1)),
    ],
)
def test_no_new_path_holds_one_of_val_seen(real, real_folder, make):
    made = list(make(real))
    assert len(made) > 500
    assert val_seen_inside(real_folder, made) == 0


def test_train_and_val_seen_share_no_path_whatever_the_seed(real):
    flags = {"data": real, "instructions": 1, "min_edges": 3}
    train = paths(pathgen.sample("train", "all", max_edges=3, **flags))
    val_seen = paths(pathgen.sample("val_seen", "all", max_edges=4, seed=5, **flags))
    assert len(val_seen) > 1000
    assert not train & (val_seen | {path[::-1] for path in val_seen})


def test_a_folder_of_matterports_graphs_gives_only_trains_houses(real, real_folder):
    data = pathgen.Data(real_folder, real_folder / "connectivity")
    made = pathgen.sample(n=2000, data=data, instructions=1)
    assert {it.scan for it in made} <= {it.scan for it in pathgen.read("train", real)}
    assert len(made.meta["held_out_scans"]) == 29
    unseen = real_folder / "connectivity" / f"{made.meta['held_out_scans'][0]}_connectivity.json"
    with pytest.raises(pathgen.PathgenError, match="holds out every house"):
        pathgen.sample(n=1, data=pathgen.Data(real_folder, unseen))


def test_a_house_of_matterports_needs_the_splits():
    house = pathgen.Scan("17DRP5sb8fy", list(PLACES), list(PLACES.values()), [(0, 1)])
    with pytest.raises(pathgen.PathgenError, match="four splits"):
        pathgen.sample(n=1, data=pathgen.Data(scans=[house]), min_edges=1)
