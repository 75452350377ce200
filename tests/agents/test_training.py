import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import pathgen
from pathgen import agents
from pathgen.agents.agent import load
from pathgen.agents.examples import Corpus
from pathgen.agents.policies.ranker import guesses
from pathgen.agents.policy import Settings
from pathgen.agents.walking import greedy

DEMO = pathgen.Dataset(
    [episode.edited(episode.instructions[:1]) for episode in pathgen.read("demo")][::2]
)
SHORT = {"min_edges": 4, "max_edges": 6, "instructions": 1}
TINY = {"steps": 4, "batch": 4, "width": 8}
QUICK = {"width": 32, "sampled": 0.05, "learning_rate": 0.025}
STORED = Path(__file__).parent / "format-1"


def success(results, on=DEMO):
    return pathgen.score(results, on).sr


@pytest.fixture(scope="module")
def lessons():
    return pathgen.Dataset(list(pathgen.sample("demo", 3000, **SHORT)))


@pytest.fixture(scope="module")
def follower(lessons, tmp_path_factory):
    out = tmp_path_factory.mktemp("follower")
    agents.train(lessons, out, steps=250, batch=32, **QUICK)
    return out


@pytest.fixture(scope="module")
def generative(lessons, tmp_path_factory):
    out = tmp_path_factory.mktemp("generative")
    agents.train(lessons, out, policy="generative", steps=100, pretrain_steps=140, batch=8, **QUICK)
    return out


@pytest.fixture(scope="module")
def chance():
    return success(pathgen.baseline("random", DEMO))


def test_the_follower_beats_chance_by_listening(follower, chance):
    heard = success(agents.run(follower, DEMO))
    assert heard > chance + 0.2
    assert success(agents.run(follower, pathgen.ablate(DEMO, "swap"))) < heard - 0.1
    assert success(agents.run(follower, DEMO, without="language")) < heard - 0.1


def test_the_generative_policy_beats_chance(generative, chance):
    assert success(agents.run(generative, DEMO)) > chance + 0.1


PATHS = [episode.edited(episode.instructions[:1]) for episode in pathgen.read("demo")]


@pytest.mark.parametrize("scratch", [False, True])
def test_a_ranker_learns_to_choose_among_the_same_beams(lessons, follower, scratch, tmp_path):
    """Any choice among a good follower's beams would beat a random walker."""

    def ranked(name, **options):
        return success(agents.run(tmp_path / name, PATHS, beam_width=8, **options), PATHS)

    shared = {"policy": "ranker", "follower": follower, "batch": 16}
    agents.train(
        lessons, tmp_path / "untrained", **shared, scratch=True, steps=1, learning_rate=1e-9
    )
    if scratch:
        options = {"steps": 200, "negatives": ["counterfactual", "swapped"], "learning_rate": 0.02}
    else:
        options = {"steps": 200, "negatives": ["shuffled", "counterfactual", "swapped"]}
    agents.train(lessons, tmp_path / "trained", **shared, scratch=scratch, **options)
    assert ranked("trained") > ranked("untrained") + 0.08
    assert ranked("trained") > ranked("trained", without="language") + 0.04


def test_the_spatial_loss_teaches_sides_and_keeps_what_the_follower_knew(
    lessons, follower, tmp_path
):
    class Stop(Exception):
        pass

    def stop_after_its_stage(stage, done, total, loss):
        if stage == "ranker":
            raise Stop

    options = {"policy": "ranker", "follower": follower, "sll": True, "steps": 400, "batch": 16}
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Stop):
        patch.setattr("pathgen.agents.training.SAVE_SECONDS", 0)
        agents.train(lessons, tmp_path, progress=stop_after_its_stage, **options)
    agent, corpus = load(tmp_path)[0].eval(), Corpus([DEMO], need_paths=True)
    senses, batch = agent.senses(corpus, None), agent.batch(corpus.examples)
    sides = [agent.ids["left"], agent.ids["right"]]
    hidden = np.isin(batch.tokens, sides)
    scores = guesses(agent["ranker"], senses, batch, hidden)
    correct = np.take(sides, scores[:, sides].argmax(dim=1)) == batch.tokens[hidden]
    assert correct.mean() > 0.62

    scores[:, sides].sum().backward()
    assert agent["ranker"].text.embed.weight.grad[sides].abs().min() > 0

    def walks(model):
        ends = greedy(agent[model].scorer(senses, batch.tokens), corpus.world, batch.starts, 20)
        return np.mean(
            corpus.world.distance(np.array([walk[-1] for walk in ends]), batch.goals) < 3
        )

    assert walks("ranker") > walks("follower") - 0.08


def test_beta_weighs_the_first_agent(follower, generative):
    few = pathgen.Dataset(list(DEMO)[:12])
    assert agents.run(generative, few, combine=follower, beta=0) == agents.run(follower, few)
    assert agents.run(generative, few, combine=follower, beta=1) == agents.run(generative, few)
    mixed = agents.run(generative, few, combine=follower, backtrack=True)
    assert pathgen.score(mixed, few).jumps == 0


def test_a_combination_takes_the_best_weighted_sum(follower, generative):
    corpus = Corpus([DEMO], need_paths=True)
    first_moves = []
    for agent in (load(folder)[0].eval() for folder in (generative, follower)):
        batch = agent.batch(corpus.examples)
        scorer = agent.navigator.scorer(agent.senses(corpus, None), batch.tokens)
        first_moves.append(scorer(batch.starts))
    best = (0.3 * first_moves[0] + 0.7 * first_moves[1]).argmax(axis=1)
    assert all((best != scores.argmax(axis=1)).any() for scores in first_moves)
    went = [
        result["trajectory"][:2][-1][0]
        for result in agents.run(generative, DEMO, combine=follower, beta=0.3)
    ]
    assert went == [
        corpus.world.viewpoints[node] for node in corpus.world.ways[batch.starts.ends, best]
    ]


def test_long_runs_get_other_defaults_and_flags_win():
    assert (Settings.of(steps=2999).width, Settings.of(steps=3000).width) == (64, 96)
    assert Settings.of(steps=9000, width=32).width == 32


@pytest.mark.parametrize("policy", ["ranker", "generative"])
def test_the_other_policies_of_format_1_walk_as_they_did(policy):
    expected = json.loads((STORED / policy / "results.json").read_text())
    assert agents.run(STORED / policy, list(pathgen.read("demo"))[:3]) == expected


@pytest.mark.parametrize(
    ("command", "meant"),
    [
        ({"steps": 5000, "batch": 2}, {"sampled": 0.25}),
        ({"policy": "generative"}, {"steps": 600, "pretrain_steps": 1200, "batch": 16}),
        ({"policy": "generative", "steps": 2000}, {"batch": 16, "sampled": 1 / 3}),
    ],
)
def test_the_command_that_began_a_checkpoint_resumes_it_under_new_defaults(
    command, meant, tmp_path
):
    def stop(*_):
        raise KeyboardInterrupt

    for options in {"width": 64, "learning_rate": 0.012, "finish": 0, **meant}, {}:
        with pytest.raises(KeyboardInterrupt):
            agents.train(DEMO, tmp_path, progress=stop, **command, **options)
    assert load(tmp_path)[0].settings.width == 64
    with pytest.raises(pathgen.PathgenError, match="differs in"):
        agents.train(DEMO, tmp_path, **command, seed=1)


def test_explain_and_describe(run, generative, follower):
    assert (
        run("agent", "explain", generative, "demo", "--id", "1_2", "--plot", "a.png").exit_code == 0
    )
    (explained,) = json.loads(Path("explained_demo.json").read_text())
    result = agents.run(generative, pathgen.Dataset([next(iter(pathgen.read("demo")))]))[2]
    assert [[step["viewpoint"]] for step in explained["steps"]] == result["trajectory"]
    for step in explained["steps"]:
        assert len(step["one_minus_tent"]) == len(explained["tokens"])
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "--policy generative" in run("agent", "explain", follower, "demo").stderr

    pathgen.write(list(DEMO)[:5], "few.json")
    assert run("describe", "few.json", "--speaker", generative, "--out", "said.json").exit_code == 0
    said = list(pathgen.read("said.json"))
    assert [episode.path for episode in said] == [episode.path for episode in list(DEMO)[:5]]
    assert all("meter" in " ".join(episode.instructions) for episode in said)
    (alone,) = agents.describe(generative, pathgen.Dataset(said[3:4]))
    assert alone.instructions == said[3].instructions


def test_sources_are_mixed_and_the_first_finishes(tmp_path, monkeypatch):
    drawn, batch = [], agents.agent.Agent.batch
    monkeypatch.setattr(
        agents.agent.Agent,
        "batch",
        lambda self, examples, *rest: (
            drawn.extend(len(example.instr_id) > 7 for example in examples)
            or batch(self, examples, *rest)
        ),
    )
    extra = pathgen.sample("demo", 50, **SHORT)
    agents.train([DEMO, extra], tmp_path, **TINY | {"steps": 16}, mix=0.75, finish=0.5)
    assert (sum(drawn[:32]), sum(drawn[32:])) == (24, 0)


def test_a_checkpoint_of_format_1_still_walks_as_it_did():
    expected = json.loads((STORED / "results.json").read_text())
    assert agents.run(STORED, pathgen.Dataset(list(DEMO)[: len(expected)])) == expected


def test_a_half_trained_checkpoint_of_format_1_resumes_with_its_moments(tmp_path):
    """Both files were made without torch.optim: after 4 updates, and after all 8."""
    shutil.copytree(STORED / "half-trained", tmp_path, dirs_exist_ok=True)
    report = agents.train(list(pathgen.read("demo"))[:8], tmp_path, **TINY | {"steps": 8})
    assert report.resumed_at == 4
    resumed = safetensors.torch.load_file(tmp_path / "agent.safetensors")
    expected = safetensors.torch.load_file(STORED / "completed" / "agent.safetensors")
    # The two add Adam's epsilon in different places, which moves a weight by 0.0001.
    # Losing the moments moves one by 0.013.
    torch.testing.assert_close(resumed, expected, atol=3e-4, rtol=0)


def test_a_checkpoint_of_format_2_walks_and_resumes_as_it_did(tmp_path):
    """The ranker was stored by the release that introduced the format, after 4 and 8 updates."""
    stored, episodes = STORED.with_name("format-2"), list(pathgen.read("demo"))[:8]
    expected = json.loads((stored / "results.json").read_text())
    assert agents.run(stored / "completed", episodes[:3]) == expected

    shutil.copytree(stored / "half-trained", tmp_path, dirs_exist_ok=True)
    report = agents.train(episodes, tmp_path, policy="ranker", sll=True, steps=3, batch=2, width=4)
    assert (report.resumed_at, report.updates) == (4, 8)
    resumed = safetensors.torch.load_file(tmp_path / "agent.safetensors")
    completed = safetensors.torch.load_file(stored / "completed" / "agent.safetensors")
    torch.testing.assert_close(resumed, completed, atol=1e-4, rtol=0)


def test_a_ranker_takes_only_a_follower_that_fits(follower, generative, tmp_path):
    for options, problem in [
        ({"follower": follower}, "`follower=` is not for a discriminative agent"),
        ({"policy": "ranker", "follower": generative}, "holds a generative agent"),
        ({"policy": "ranker", "follower": follower, "width": 8}, "which has 32"),
    ]:
        with pytest.raises(pathgen.PathgenError, match=problem):
            agents.train(DEMO, tmp_path, **options)


def test_the_commands(run):
    tiny = [f"--{key}={value}" for key, value in TINY.items()]
    trained = run("agent", "train", "demo", "--out", "a", "--senses", "rooms", *tiny)
    assert "follower: 4 of 4" in trained.stderr
    pathgen.write(list(DEMO)[:9], "few.json")
    assert run("agent", "run", "a", "few.json").exit_code == 0
    assert run("agent", "run", "shortest", "few.json", "--out", "results_few.json").exit_code == 0
    report = json.loads(run("score", "results_few.json", "few.json", "--json").stdout)
    assert (report["instructions"], report["sr"]) == (9, 1)

    good = Path("a/agent.safetensors").read_bytes()
    for name, content in ("cut", good[:-9]), ("new", good.replace(b'format\\":2', b'format\\":3')):
        Path(name).mkdir()
        Path(name, "agent.safetensors").write_bytes(content)
    for words, problem in [
        (
            ["train", "demo", "--out", "a", "--senses", "rooms", "--seed", 1, *tiny],
            "differs in seed",
        ),
        (["train", "demo", "--out", "b", "--mix", 2], "--mix"),
        (["train", "demo", "--out", "b", "--sll"], "--policy ranker"),
        (["train", "demo", "--out", "b", "--device", "abacus"], "--device abacus"),
        (["run", "b", "demo"], "holds no agent.safetensors"),
        (["run", "cut", "demo"], "damaged"),
        (["run", "new", "demo"], "has format 3"),
        (["run", "random", "demo", "--backtrack"], "--backtrack is for trained agents"),
    ]:
        result = run("agent", *words)
        assert (result.exit_code, problem in result.stderr) == (2, True), words
    assert Path("a/agent.safetensors").read_bytes() == good
    assert not Path("b").exists()


@pytest.mark.parametrize(("teacher", "sampled"), [("goal", 0.6), ("fidelity", 1 / 3)])
def test_a_generative_agent_that_must_keep_to_its_path_strays_less_in_training(teacher, sampled):
    assert Settings.of(policy="generative", teacher=teacher).sampled == sampled
