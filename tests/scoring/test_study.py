"""`pathgen.study` runs an agent that is a function."""

import numpy as np
import pytest

import pathgen


@pytest.mark.parametrize("form", ["records", "mapping", "trajectories"])
def test_a_study_in_one_call(form, twins):
    def agent(episodes):
        records = pathgen.baseline("rules", episodes)
        walks = {record["instr_id"]: record["trajectory"] for record in records}
        return {"records": records, "mapping": walks, "trajectories": walks.values()}[form]

    diagnosis = pathgen.study(agent, twins, masks=["swap"])
    assert diagnosis.listens and [condition.sr for condition in diagnosis.conditions.values()] == [
        1,
        0,
    ]


def paths(episodes):
    return [episode.path for episode in episodes for _ in episode.instructions]


def test_an_agent_that_changes_its_episodes_is_scored_against_the_real_ones():
    def one_step(episodes):
        walks = paths(episodes)
        for walk in walks:
            del walk[2:]
        return walks

    episodes = list(pathgen.sample("demo", 10, min_distance=10))
    diagnosis = pathgen.study(one_step, episodes, masks=["swap"])
    assert [condition.sr for condition in diagnosis.conditions.values()] == [0, 0]
    assert all(len(episode.path) > 5 for episode in episodes)


def test_arrays_and_a_list_that_is_filled_again_will_do():
    def reusing(episodes):
        walk = []
        for path in paths(episodes):
            walk[:] = path
            yield walk

    for agent in reusing, lambda episodes: map(np.array, paths(episodes)):
        diagnosis = pathgen.study(agent, pathgen.sample("demo", 5), masks=["swap"])
        assert diagnosis.conditions["original"].sr == 1


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (
            lambda episodes: [episode.path for episode in episodes],
            "5 trajectories for the 15 instructions",
        ),
        (
            lambda episodes: {episode.path_id: episode.path for episode in episodes},
            "such as 1000000_0",
        ),
        (lambda episodes: pathgen.baseline("shortest", episodes)[1:], "nothing for 1 of 15"),
        (lambda episodes: [["nowhere"]] * 15, "nowhere"),
        (lambda episodes: {}, "0 trajectories"),
        (lambda episodes: None, "returned None"),
    ],
)
def test_a_mistake_names_its_mask_before_the_next_is_run(mistake, said):
    runs = iter([paths, mistake])
    with pytest.raises(pathgen.PathgenError, match=f"run for swap: .*{said}"):
        pathgen.study(lambda episodes: next(runs)(episodes), pathgen.sample("demo", 5))
