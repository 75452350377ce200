"""Generated files in the real formats. Only the features say which door has which colour."""

import base64
import json
import random
import warnings

import h5py
import numpy as np
import pytest

import pathgen
from pathgen import agents
from pathgen.agents.agent import load
from pathgen.agents.senses import Features
from pathgen.errors import PathgenWarning
from tests.reference import episode

COLOURS = "red", "green", "blue"
# The way to each door, and the simulator's view that faces it.
DOORS = {"north": ((0, 4, 0), 12), "east": ((4, 0, 0), 15), "west": ((-4, 0, 0), 21)}


@pytest.fixture(scope="module")
def houses():
    draw, scans, episodes, views = random.Random(0), [], [], {}
    for number in range(60):
        spots = [(0, 0, 0), *(spot for spot, _ in DOORS.values())]
        scan = pathgen.Scan(f"s{number}", ["hub", *DOORS], spots, [(0, 1), (0, 2), (0, 3)])
        scans.append(scan)
        views |= {
            (scan.name, viewpoint): np.full((36, 4), 0.1, "<f4") for viewpoint in scan.viewpoints
        }
        for door, colour in zip(DOORS, draw.sample(range(3), 3), strict=True):
            views[scan.name, "hub"][DOORS[door][1], colour] = 1
            episodes.append(episode(scan, ["hub", door], 0.0, [COLOURS[colour]], len(episodes)))
    data = pathgen.Data(scans=scans)
    return pathgen.Dataset(episodes[:120], data), pathgen.Dataset(episodes[120:], data), views


def tsv(views, path, ending="\n"):
    rows = (
        f"{a}\t{b}\t640\t480\t60\t{base64.b64encode(values).decode()}"
        for (a, b), values in views.items()
    )
    path.write_bytes("".join(row + ending for row in rows).encode())
    return path


def test_features_alone_give_the_answer(houses, tmp_path):
    lessons, test, views = houses
    with h5py.File(tmp_path / "views.h5", "w") as file:
        for key, values in views.items():
            file["_".join(key)] = values
    text = tsv(views, tmp_path / "views.tsv")
    agents.train(
        lessons, tmp_path, features=text, steps=100, batch=16, width=16, learning_rate=0.03
    )
    results = agents.run(tmp_path, test, features=tmp_path / "views.h5")
    assert results == agents.run(tmp_path, test, features=text)
    assert pathgen.score(results, test).sr > 0.9
    assert pathgen.score(agents.run(tmp_path, test, features=text, without="vision"), test).sr < 0.5
    with pytest.raises(pathgen.PathgenError, match="`features="):
        agents.run(tmp_path, test)
    with pytest.raises(pathgen.PathgenError, match="lacks s40_hub"):
        agents.run(
            tmp_path, test, features=tsv(dict(list(views.items())[:4]), tmp_path / "few.tsv")
        )


def test_a_tsv_as_people_save_it(houses, tmp_path):
    views = dict(list(houses[2].items())[:2])
    path = tsv(views, tmp_path / "views.tsv", "\r\n\r\n")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert (Features(path).views("s0_hub") == views["s0", "hub"]).all()
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(pathgen.PathgenError, match="s0_north is not 36 rows"):
        Features(path).views("s0_north")


def test_class_scores_after_the_features_can_be_left_out(houses, tmp_path):
    lessons, draw = list(houses[0])[:6], np.random.default_rng(0)
    wide = {key: draw.random((36, 1768), "f4") for key in list(houses[2])[:8]}
    both = tsv(wide, tmp_path / "both.tsv")
    alone = tsv({key: views[:, :768].copy() for key, views in wide.items()}, tmp_path / "alone.tsv")

    def trained(name, **options):
        agents.train(lessons, tmp_path / name, steps=2, batch=4, width=8, **options)
        return [weight.tolist() for weight in load(tmp_path / name)[0].state_dict().values()]

    with pytest.raises(pathgen.PathgenError, match="give `feature_size=768`"):
        trained("all", features=both)
    trained("all", features=both, feature_size=1768)
    with warnings.catch_warnings():
        warnings.simplefilter("error", PathgenWarning)
        assert trained("cut", features=both, feature_size=768) == trained("alone", features=alone)
        results = agents.run(tmp_path / "cut", lessons, features=both)
        assert results == agents.run(tmp_path / "cut", lessons, features=alone)
    trained("few", features=alone, feature_size=4)
    assert agents.run(tmp_path / "few", lessons, features=alone)
    with pytest.raises(pathgen.PathgenError, match="trained on a file with 768"):
        agents.run(tmp_path / "few", lessons, features=both)
    with pytest.raises(pathgen.PathgenError, match="sees 1768"):
        agents.run(tmp_path / "all", lessons, features=alone)
    for options in {"feature_size": 4}, *({"features": alone, "feature_size": n} for n in (0, 769)):
        with pytest.raises(pathgen.PathgenError, match="`feature_size="):
            trained("refused", **options)


def test_captions_are_sensed_by_direction_and_kept_with_the_agent(tmp_path):
    """Only a caption tells which way the piano is, and each text names the piano or the couch."""
    draw, scans, episodes = np.random.default_rng(0), [], []
    for number in range(40):
        scan = pathgen.Scan(
            f"h{number}", "abc", [(0, 0, 0), (4, 0, 0), (-4, 0, 0)], [(0, 1), (0, 2)]
        )
        east, west = draw.permutation(["piano", "couch"])
        views = ["middle: a wall"] * 8
        captions = {"a": views.copy(), "b": views, "c": views}
        captions["a"][2], captions["a"][6] = f"middle: a {east}", f"middle: a {west}\ntop: a {east}"
        (tmp_path / "observations_list").mkdir(exist_ok=True)
        (tmp_path / f"observations_list/{scan.name}.json").write_text(json.dumps(captions))
        scans.append(scan)
        episodes += [
            pathgen.Episode(
                path_id=f"{number}{end}",
                scan=scan.name,
                path=["a", end],
                heading=0,
                instructions=[f"go to the {thing}"],
            )
            for end, thing in (("b", east), ("c", west))
        ]
    data = pathgen.Data(tmp_path, scans=scans)
    known, new = pathgen.read(episodes[:60], data), pathgen.read(episodes[60:], data)
    agents.train(known, tmp_path / "agent", senses="captions", steps=200, batch=32, width=16)
    assert pathgen.score(agents.run(tmp_path / "agent", new), new).sr > 0.9
    with pytest.raises(pathgen.PathgenError, match="pathgen data download"):
        agents.run(tmp_path / "agent", "demo")
