"""What every registered policy must do."""

import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch

import pathgen
from pathgen import agents
from pathgen.registry import POLICIES

EPISODES = list(pathgen.read("demo"))[::8]
TINY = {"steps": 4, "batch": 4, "width": 8}


def weights(folder):
    return safetensors.torch.load_file(folder / "agent.safetensors")


@pytest.fixture(scope="module", params=POLICIES)
def trained(request, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param)
    return agents.train(EPISODES, out, policy=request.param, **TINY)


def test_a_killed_run_resumes_to_the_same_weights(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("pathgen.agents.training.SAVE_SECONDS", 0)
    options = {**TINY, "policy": trained.policy}

    def kill(stage, done, total, loss):
        if done % 2 == 0 and done < total:
            raise KeyboardInterrupt

    # In the middle of each stage, and between stages.
    for _ in range(2, trained.updates, 2):
        with pytest.raises(KeyboardInterrupt):
            agents.train(EPISODES, tmp_path, progress=kill, **options)
    assert agents.train(EPISODES, tmp_path, **options).resumed_at == trained.updates - 2
    whole, resumed = weights(Path(trained.out)), weights(tmp_path)
    assert whole.keys() == resumed.keys()
    assert all(whole[key].equal(resumed[key]) for key in whole)


def test_another_seed_gives_other_weights(trained, tmp_path):
    agents.train(EPISODES, tmp_path, policy=trained.policy, seed=1, **TINY)
    first, other = weights(Path(trained.out)), weights(tmp_path)
    assert not all(first[key].equal(other[key]) for key in first)


def test_score_reads_its_results(trained):
    few = pathgen.Dataset(EPISODES[:4])
    report = pathgen.score(agents.run(trained.out, few), few)
    assert (report.instructions, report.jumps) == (12, 0)


def test_it_never_sees_the_goal(trained):
    starts = [episode.changed(path=episode.path[:1]) for episode in EPISODES[:4]]
    assert agents.run(trained.out, starts) == agents.run(trained.out, EPISODES[:4])


@pytest.mark.parametrize("option", ["combine", "backtrack", "beams_from"])
def test_it_takes_the_options_that_it_lists_and_refuses_the_rest(trained, option):
    given = {option: {"combine": trained.out, "backtrack": True, "beams_from": EPISODES}[option]}
    if option in POLICIES[trained.policy].options:
        assert len(agents.run(trained.out, EPISODES[0], **given)) == 3
    else:
        with pytest.raises(pathgen.PathgenError, match=f"`{option}=` is not for"):
            agents.run(trained.out, EPISODES[0], **given)


def test_only_a_ranker_takes_beams_and_it_does_not_walk_step_by_step():
    for name in "discriminative", "generative":
        assert set(POLICIES[name].options) == {"combine", "backtrack"}
    assert {"combine", "backtrack", "beams_from"} & set(POLICIES["ranker"].options) == {
        "beams_from"
    }


def test_an_unknown_policy_is_refused_with_the_choices(tmp_path):
    with pytest.raises(pathgen.PathgenError, match=", ".join(POLICIES)):
        agents.train(EPISODES, tmp_path, policy="oracle")


def test_help_lists_the_policies_without_importing_torch():
    command = [sys.executable, "-X", "importtime", "-m", "pathgen", "agent", "train", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "|".join(POLICIES) in shown.stdout
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "click" in imported
    assert "torch" not in imported
