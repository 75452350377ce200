"""pathgen's follower and verdicts against those of a follower written from the docs alone."""

import json
import random
import re
from collections import Counter

import networkx as nx
import pytest

import pathgen
from tests import follower, reference

GO = "(go straight|go forward|continue straight)"
SIDES = ("left", "right")
PAPER_PHRASES = [
    *("go straight", "go forward", "continue straight", r"stop\.", r"wait here\."),
    *(rf"(^|\. ){GO}", " and ", ", then ", "turn left", "turn right", "turn around"),
    *(rf"{GO} for 1 meter\b", rf"{GO} for \d+ meters", r"up the stairs\.", r"down the stairs\."),
]
PRECISE_PHRASES = [
    *(f"turn {size} {side}" for size in ("slightly", "sharply", r"\d+ degrees") for side in SIDES),
    *(rf"{way} the stairs for \d+ meter" for way in ("up", "down")),
    *(rf"{move} for \d+\.\d meters" for move in (GO, "stairs")),
    *(rf"{GO} for exactly \d+\.\d meters", "without veering"),
    *(f", veering {size}{side}" for size in ("", r"\d+ degrees ") for side in SIDES),
]
PHRASES = {"paper": PAPER_PHRASES, "precise": PAPER_PHRASES + PRECISE_PHRASES}


def crowded_house(seed):
    """A random house in which each viewpoint has a near double, so that fine details are needed."""
    draw = random.Random(seed)
    graph = reference.random_house(seed, size=22).to_networkx()
    spots = [
        (x + draw.uniform(-0.3, 0.3), y + draw.uniform(-0.3, 0.3), z)
        for _, (x, y, z) in graph.nodes(data="position")
        for _ in range(2)
    ]
    links = [
        (2 * a + i, 2 * b + j)
        for a, b in nx.convert_node_labels_to_integers(graph).edges
        for i in range(2)
        for j in range(2)
        if draw.random() < 0.6
    ]
    return pathgen.Scan(f"crowded{seed}", [f"v{node}" for node in range(len(spots))], spots, links)


def near_misses(episodes, graphs):
    """Each episode with a new last viewpoint, one fewer, a new heading, or one side swapped."""
    draw = random.Random(0)
    for episode in episodes:
        path, text = list(episode.path), episode.instructions[0]
        other = draw.choice(sorted(graphs[episode.scan][path[-2]]))
        swapped = re.sub("left|right", lambda side: SIDES[side[0] == "left"], text, count=1)
        change = draw.choice(
            [
                {"path": [*path[:-1], other]},
                {"path": path[:-1]},
                {"heading": episode.heading + draw.uniform(0, 1)},
                {"instructions": [swapped]},
            ]
        )
        yield pathgen.Episode(**episode.to_record() | change | {"path_id": episode.path_id + 10**6})


def compare(sampled, data, graphs, style, out):
    """Check the sample and its near misses, and give the sample's texts."""
    episodes = [*sampled, *near_misses(sampled, graphs)]
    pathgen.verify(pathgen.Dataset(episodes, data), style=style, out=out)
    records = [json.loads(line) for line in out.read_text().splitlines()]
    seen = Counter()
    for index, (episode, record) in enumerate(zip(episodes, records, strict=True)):
        graph, path, heading = graphs[episode.scan], episode.path, episode.heading
        (text,) = episode.instructions
        walks = follower.walks(graph, path[0], heading, text)
        goals = {walk[-1] for walk in walks}
        followed = pathgen.follow(text, data.scan(episode.scan), path[0], heading, style=style)
        assert not followed.undecided
        assert sorted(map(tuple, followed.walks)) == sorted(walks), text

        true = follower.fits(graph, path, heading, text)
        near = nx.single_source_dijkstra_path_length(graph, path[-1], cutoff=3)
        expected = {
            "true": true,
            "unique_goal": true and goals <= {path[-1]},
            "within_3m": true and all(near.get(goal, 3) < 3 for goal in goals),
        }
        if true:
            # The episode's own path counts even if it loops.
            expected |= {"walks": len(walks | {tuple(path)}), "goals": len(goals | {path[-1]})}
        assert {key: record[key] for key in expected} == expected, text
        seen[true, expected["unique_goal"]] += 1
        if index < len(sampled):
            assert tuple(path) in walks, text
            assert style == "paper" or goals == {path[-1]}, text
    assert {(False, False), (True, True)} <= seen.keys()
    assert style == "precise" or (True, False) in seen  # True, but the goal is left open.
    return [episode.instructions[0].lower() for episode in sampled]


@pytest.mark.parametrize("style", PHRASES)
def test_random_houses(style, tmp_path):
    scans = [reference.random_house(seed, name=f"house{seed}") for seed in range(4)]
    scans += [crowded_house(seed) for seed in range(4)]
    data = pathgen.Data(scans=scans)
    graphs = {scan.name: scan.to_networkx() for scan in scans}
    sampled = list(pathgen.sample(None, 400, data=data, style=style, instructions=1, min_edges=2))
    texts = compare(sampled, data, graphs, style, tmp_path / "verdicts.jsonl")
    missing = [kind for kind in PHRASES[style] if not any(re.search(kind, text) for text in texts)]
    assert not missing


@pytest.mark.parametrize("style", PHRASES)
def test_real_houses(style, real, real_folder, tmp_path):
    sampled = list(pathgen.sample("val_unseen", 300, data=real, style=style, instructions=1))
    names = {episode.scan for episode in sampled}
    graphs = {name: reference.matterport_graph(real_folder, name) for name in names}
    compare(sampled, real, graphs, style, tmp_path / "verdicts.jsonl")
