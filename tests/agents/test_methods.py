"""Each method against values worked out by hand."""

import math

import numpy as np
import pytest
import torch

import pathgen
from pathgen.agents.examples import END, Example, Minibatch
from pathgen.agents.imitation import faithful_target, imitation_loss
from pathgen.agents.policies.discriminative import Follower
from pathgen.agents.policies.generative import Speaker
from pathgen.agents.policy import Settings
from pathgen.agents.running import one_minus_tent
from pathgen.agents.senses import Senses, size_of
from pathgen.agents.training import Optimizer
from pathgen.agents.walking import World, backtracking, beams, greedy
from tests.reference import corridor

# 0 - 1 - 2, with a dead end 3 to the right of 1, and 4 beyond 2.
FORK = pathgen.Scan(
    "fork",
    "abcde",
    [(0, 0, 0), (0, 2, 0), (0, 4, 0), (2, 2, 0), (0, 6, 0)],
    [(0, 1), (1, 2), (1, 3), (2, 4)],
)


def batch_of(path, words=("go",), mirrored=None):
    ids = {"go": 3, "left": 4, "right": 5}
    return Minibatch.of([Example("1_0", list(words), path, 0.0)], ids, mirrored)


def test_generative_loss():
    class Scripted(Speaker):
        def token_log_probs(self, text, encoded):
            # Rows: stop and go at the first step; stop and go back at the second.
            return torch.tensor([[0.1, 0.5], [0.3, 0.5], [0.4, 0.5], [0.2, 0.25]]).log()

    senses, settings = Senses(World([corridor((0, 0), (0, 2))])), Settings.of(teacher="path")
    policy = Scripted(6, size_of((), 0), 8).eval()
    loss = imitation_loss(policy, senses, batch_of([0, 1]), settings, np.random.default_rng(0))
    # Going is 0.15 / (0.05 + 0.15), and then stopping 0.2 / (0.2 + 0.05).
    assert loss.item() == pytest.approx(-(math.log(0.75) + math.log(0.8)) / 2)


def test_a_speaker_scores_by_a_proper_language_model():
    torch.manual_seed(0)
    speaker, senses = Speaker(9, size_of((), 0), 8).eval(), Senses(World([FORK]))
    batch = batch_of([0, 1, 3], ["go", "right"])
    encoded = speaker.encode_taken(senses, batch.starts.along(batch.paths), np.array([1]))
    text = speaker.encode_text(batch.tokens)
    table = speaker.word_log_probs(speaker.hidden(text.states, encoded)[0])
    assert table.exp().sum(dim=1).tolist() == pytest.approx([1, 1, 1])
    by_word = table[[0, 1, 2], [3, 5, END]].sum().item()
    assert speaker.scores(text, encoded).item() == pytest.approx(by_word)


def test_one_minus_tent():
    probabilities = torch.tensor([[0.2, 0.3, 0.5], [0.2, 0.1, 0.0]])
    three_to_one = 1 + 0.75 * math.log2(0.75) + 0.25 * math.log2(0.25)
    assert one_minus_tent(probabilities.log()).tolist() == pytest.approx(
        [0, three_to_one, 1], abs=1e-6
    )
    assert one_minus_tent(probabilities[:1].log()).tolist() == [0, 0, 0]


def test_right_is_positive_and_a_mirror_turns_house_and_words():
    senses, one = Senses(World([FORK])), np.array([1])
    for mirrored, sine, word in (False, 1, 5), (True, -1, 4):
        assert senses.of(one, 3 * one, np.zeros(1), np.array([mirrored]))[0, 1] == pytest.approx(
            sine
        )
        assert batch_of([0, 1, 3], ["right"], np.array([mirrored])).tokens.tolist() == [[word, END]]


@pytest.mark.parametrize(
    ("walk", "path", "target"),
    [
        ([0, 1], [0, 1, 3, 1, 2], 3),
        ([0, 1, 3, 1], [0, 1, 3, 1, 2], 2),
        ([0, 1, 3, 1, 2], [0, 1, 3, 1, 2], 2),
        ([0, 1, 3], [0, 1, 2, 4], 1),
    ],
)
def test_the_faithful_teacher(walk, path, target):
    assert faithful_target(World([FORK]), walk, path) == target


def scorer(walks):
    """It likes the dead end, wants to turn back there, and stops at 2."""
    wishes = {0: [0.01, 0.99], 1: [0.01, 0.01, 0.38, 0.6], 2: [0.9, 0.05, 0.05], 3: [0.01, 0.99]}
    rows = [wishes.get(end, [0.5, 0.5]) for end in walks.ends]
    with np.errstate(divide="ignore"):
        return np.log([[*row, 0, 0][:4] for row in rows])


def test_backtracking_leaves_a_dead_end_that_traps_a_greedy_walk():
    world, starts = World([FORK]), batch_of([0]).starts
    assert greedy(scorer, world, starts, 6) == [[0, 1, 3, 1, 3, 1, 3]]
    assert backtracking(scorer, world, starts, 6) == [[0, 1, 3, 1, 2]]


def test_beams_are_the_likeliest_walks():
    found = beams(scorer, World([FORK]), batch_of([0]).starts, width=3, limit=6).paths()
    assert found == [[0, 1, 2], [0], [0, 1, 2, 4]]  # Stopping at 1 was fourth when it was tried.


def test_a_follower_that_remembers_agrees_with_one_that_reads_all_again():
    torch.manual_seed(0)
    follower, senses = Follower(6, size_of((), 0), 8).eval(), Senses(World([FORK]))
    paths = [0, 1, 2, 4], [3, 1], [4, 2, 1, 3]
    examples = [Example("1_0", ["go", "left"][: len(path) // 2], path, 0.0) for path in paths]
    batch = Minibatch.of(examples, {"go": 3, "left": 4})
    text = follower.encode_text(batch.tokens)
    incremental = follower.incremental(senses, text)
    for size, going in (1, [0, 1, 2]), (3, [0, 2]), (4, [2]):
        walks = batch.starts.along([path[:size] for path in paths]).take(np.array(going))
        again = follower.log_probs(senses, text, walks, last=True)
        torch.testing.assert_close(incremental(walks), again)


def test_muon_stays_in_float32():
    layer = torch.nn.Linear(2, 2)
    torch.nn.init.zeros_(layer.weight)
    layer.weight.grad = torch.eye(2)
    Optimizer(layer, {}, decay=0).step(rate=1, done=0)
    value = 1 / math.sqrt(2)  # Each singular value, once the matrix has norm 1.
    for _ in range(4):
        value = 3.4445 * value - 4.7750 * value**3 + 2.0315 * value**5
    assert layer.weight[0, 0].item() == pytest.approx(-0.2 * math.sqrt(2) * value, rel=1e-4)
