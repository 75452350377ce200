import math
import os
import subprocess
import sys
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

import pathgen
from pathgen.text.align import estimate
from pathgen.text.lattice import leave_one_out_posterior
from pathgen.text.mentions import read_text
from pathgen.text.network import FOLDS, WEIGHTS, name_of
from pathgen.text.words import swap_sides
from tests.reference import corridor, random_house, wander

TEXTS = [
    "Turn left and walk past the couch, then take a right into the kitchen.",
    "Go up the stairs. Turn around. Wait by the second door on your left.",
    "right",
    "Walk down the hall, keep going, and then go down the steps and veer slightly right and stop.",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Turn LEFT, then make a right.", ["left", "right"]),
        ("Enter the door on your left.", ["left"]),
        ("Go back to the room you left and stop right there.", []),
        ("Wait right in front of the sink.", []),
        ("Stand left of the couch.", ["left?"]),
        ("Keep the piano on your right.", ["right?"]),
        ("Do not turn left, but go right.", ["left?", "right"]),
        ("Turn all the way around.", ["around"]),
        ("Walk around the table. Turn around the corner.", []),
        ("Go up the stairs, then head downstairs.", ["up", "down"]),
        ("Descend the steps. Take the stairs up.", ["down", "up"]),
        ("Go down the hall to the stairs. Walk up to the stairs.", []),
        ("Pass the stairs leading up.", []),
        (
            "Turn 180 degrees. Climb the stairs, then climb down the steps.",
            ["around", "up", "down"],
        ),
        ("Ignore the door on your left.", ["left?"]),
    ],
)
def test_direction_words(text, expected):
    found = read_text(text).directions
    assert [one.way + "?" * (not one.judged) for one in found] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Turn left, and then stop. Wait", ["turn left", "stop", "wait"]),
        ("Go two and a half meters and 2.5 m", ["go two and a half meters", "2 . 5 m"]),
        ("- Turn left\n- Walk to the\nsink", ["turn left", "walk to the sink"]),
        ("", []),
    ],
)
def test_clauses(text, expected):
    read = read_text(text)
    assert [" ".join(read.words[clause.first : clause.end]) for clause in read.clauses] == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_lattice_equals_a_sum_over_every_alignment(seed):
    draw, tokens, states = np.random.default_rng(seed), 4, 5
    scores, moves = draw.uniform(0.1, 3, (tokens, states)), draw.uniform(0, 1, tokens)
    skip, enter = -draw.uniform(0, 2, states), draw.normal(size=states)
    expected = np.zeros((tokens, states))
    for places in combinations_with_replacement(range(states), tokens):
        weight = math.exp(sum(skip[at] for at in range(states) if at not in places))
        for move, (here, there) in zip(moves[1:], pairwise(places), strict=True):
            weight *= 1 - move if here == there else move * math.exp(enter[there])
        weight *= math.prod(scores[range(tokens), places])
        for token, at in enumerate(places):
            expected[token, at] += weight / scores[token, at]

    arrays = (array[..., None] for array in (scores, moves / (1 - moves), skip, enter))
    found = leave_one_out_posterior(*arrays, np.ones((states, 1), dtype=bool))[..., 0]
    assert found / found.sum(1, keepdims=True) == pytest.approx(
        expected / expected.sum(1, keepdims=True)
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_mirror_image_with_its_sides_swapped_is_judged_the_same(seed):
    scan = random_house(seed)
    links = list(zip(scan.edge_start.tolist(), scan.edge_end.tolist(), strict=True))
    mirror = pathgen.Scan("mirror", scan.viewpoints, scan.positions * [-1, 1, 1], links)
    for path in wander(scan, seed, 10).paths():
        names = [scan.viewpoints[node] for node in path]
        for text in TEXTS:
            given = pathgen.audit_text(text, names, scan, 0.7)
            other = pathgen.audit_text(swap_sides(text), names, mirror, -0.7)
            assert given.suspicion == pytest.approx(other.suspicion, rel=0.01)


def test_a_text_is_judged_alone_whatever_shares_its_batch():
    walks = wander(random_house(1), 1, 12)
    together = iter(estimate([(walks, [TEXTS] * len(walks))]))
    for at in range(len(walks)):
        for text in TEXTS:
            (alone,) = estimate([(walks.take([at]), [[text]])])
            assert next(together).ratio == pytest.approx(alone.ratio, rel=1e-12)


@pytest.mark.parametrize("stride", [2, 0.25])
def test_a_turn_is_found_at_its_step_on_coarse_and_fine_graphs(stride):
    steps = round(6 / stride)
    spots = [(0, at * stride) for at in range(steps)] + [
        (at * stride, 6) for at in range(steps + 1)
    ]
    scan = corridor(*spots)
    true, wrong = (
        pathgen.audit_text(
            f"Walk down the hall and turn {way}, then stop.", scan.viewpoints, scan, 0
        )
        for way in ("right", "left")
    )
    assert (true.verdict, wrong.verdict) == ("passed", "flagged")
    assert wrong.words[0].evidence == f"step {steps} turns 90° right"


def test_sentences_cover_the_text_and_the_path_in_order():
    walks = wander(random_house(2), 2)
    found = iter(estimate([(walks, [TEXTS] * len(walks))], with_spans=True))
    for path in walks.paths():
        for text in TEXTS:
            spans = next(found).spans
            assert " ".join(span.text for span in spans) == text
            assert (spans[0].first, spans[-1].last) == (0, len(path) - 1)
            assert all(one.first <= one.last == other.first for one, other in pairwise(spans))


def test_the_weights_are_small_and_hold_only_numbers():
    assert WEIGHTS.stat().st_size < 5_000_000
    with np.load(WEIGHTS) as stored:
        assert {stored[name].dtype.kind for name in stored} == {"f", "u"}


def test_each_fold_has_a_network_of_its_own():
    with np.load(WEIGHTS) as stored:
        for part in "text", "path":
            graphs = {stored[f"{name_of(fold)}.{part}"].tobytes() for fold in (*range(FOLDS), None)}
            assert len(graphs) == FOLDS + 1


def test_onnxruntime_is_loaded_with_its_telemetry_off():
    program = """if True:
        import os, sys
        import pathgen
        def check(event, details):
            if event == "import" and details[0] == "onnxruntime":
                assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
        sys.addaudithook(check)
        pathgen.audit_text("Turn left and stop.", ["v000", "v001"], "demo-0", 0.0)
        assert "onnxruntime" in sys.modules
    """
    others = {name: it for name, it in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", program], env=others, check=True)
