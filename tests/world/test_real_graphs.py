import re
from collections import Counter

import numpy as np
import pytest

import pathgen
from pathgen.routes.walks import Walks
from pathgen.text.words import R2R_DENSITY, direction_counts
from pathgen.world.geometry import Slope
from pathgen.world.matterport import split_of_house

ALL_SPLITS = "train", "val_seen", "val_unseen"
CLIMBS = {
    Slope.UP: re.compile(r"\b(up|climb|ascend)\b[^.]{0,30}(stair|steps)|upstairs"),
    Slope.DOWN: re.compile(r"\b(down|descend)\b[^.]{0,30}(stair|steps)|downstairs"),
}


def walk_of(real, path_id):
    episode = next(
        episode
        for split in ALL_SPLITS
        for episode in pathgen.read(split, real)
        if episode.path_id == path_id
    )
    return walks_of(real, episode), episode


def walks_of(real, episode):
    scan = real.scan(episode.scan)
    return Walks.of(scan, [[scan.node_of[name] for name in episode.path]], [episode.heading])


def test_totals(real):
    scans = [real.scan(name) for name in real.graph_files]
    assert len(scans) == 90
    assert sum(map(len, scans)) == 10_567
    assert sum(len(scan.edge_end) for scan in scans) == 2 * 21_468
    assert sum(np.isnan(scan.edge_bearing).sum() for scan in scans) == 2 * 15


def test_path_6250(real):
    walks, episode = walk_of(real, 6250)
    assert walks.events.step_turn[1:] == pytest.approx([130.6, 52.8, -4.0, 8.7], abs=0.05)
    assert walks.scan.edge_length[walks.step_edge] == pytest.approx(
        [2.56, 3.25, 2.12, 1.33, 2.40], abs=0.005
    )
    unsnapped = walks.events.step_turn[0] + walks.step_facing[0] - np.degrees(episode.heading)
    assert unsnapped == pytest.approx(-37.7, abs=0.05)


def test_path_1838_does_not_turn_on_its_tiny_edge(real):
    walks, _ = walk_of(real, 1838)
    assert walks.events.step_turn[0] == 0
    assert abs(walks.events.step_turn[1]) > 120


def test_our_left_is_the_annotators_left(real):
    votes = Counter()
    for split in ALL_SPLITS:
        source = pathgen.read(split, real)
        for human, ours in zip(source, pathgen.describe(source), strict=True):
            for text in human.instructions:
                sides = [
                    re.match(r"turn (left|right)", said.lower())
                    for said in (text, ours.instructions[0])
                ]
                if all(sides):
                    votes[sides[0][1], sides[1][1]] += 1
    assert votes["left", "left"] > 5 * votes["left", "right"] > 0
    assert votes["right", "right"] > 5 * votes["right", "left"] > 0


def test_stairs_agree_with_the_annotators(real):
    found, false = [], []  # Of climbs that two annotators describe; of paths where none does.
    for episode in (episode for split in ALL_SPLITS for episode in pathgen.read(split, real)):
        slopes = walks_of(real, episode).step_slope
        texts = [text.lower() for text in episode.instructions]
        for slope, words in CLIMBS.items():
            if sum(bool(words.search(text)) for text in texts) >= 2:
                found.append(slope in slopes)
        if not any("stair" in text or "step" in text for text in texts):
            false.append(slopes.any())
    assert (len(found), len(false)) == (1734, 2607)
    assert np.mean(found) >= 0.95
    assert np.mean(false) <= 0.025


def test_r2r_s_density(real):
    texts = (text for episode in pathgen.read("train", real) for text in episode.instructions)
    *words, tokens = np.array([*map(direction_counts, texts)]).T
    assert (words / tokens).mean(axis=1) == pytest.approx([*R2R_DENSITY.values()], abs=0.0005)


def test_each_house_s_split_is_known_without_r2r(real):
    for split in "train", "val_unseen", "test":
        assert {split_of_house(it.scan) for it in pathgen.read(split, real)} == {split}
    assert split_of_house("demo-0") is None
