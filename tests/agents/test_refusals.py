"""What an agent must not be trained or run on."""

import json
from pathlib import Path

import pytest

import pathgen
from pathgen import agents
from pathgen.agents.agent import load
from tests.reference import corridor, dataset, episode

EPISODES = list(pathgen.read("demo"))[:6]
TINY = {"steps": 2, "batch": 2, "width": 8}


def test_held_out_houses_need_the_flag(run):
    Path("r2r").mkdir()
    Path("r2r/R2R_val_unseen.json").write_text(json.dumps([EPISODES[0].to_record()]))
    words = ["agent", "train", "val_unseen", "--data", ".", "--out", "a", "--steps", 2]
    refused = run(*words)
    assert refused.exit_code == 2 and "--allow-held-out" in refused.stderr
    assert not Path("a").exists()
    assert run(*words, "--allow-held-out").exit_code == 0


def test_false_text_is_refused_and_masked_text_makes_a_baseline(tmp_path):
    for false in pathgen.ablate(EPISODES, "swap"), pathgen.negatives(EPISODES, kinds=["swapped"]):
        with pytest.raises(pathgen.PathgenError, match="wrong on purpose"):
            agents.train([EPISODES, false], tmp_path, **TINY)
    assert agents.train(pathgen.ablate(EPISODES, "left-right"), tmp_path, **TINY).updates == 2


def test_a_file_is_judged_by_its_content_and_not_by_its_name(tmp_path):
    false, sound = tmp_path / "R2R_train.json", tmp_path / "swap_val_unseen.json"
    pathgen.write(pathgen.ablate(EPISODES, "swap"), false)
    pathgen.write(EPISODES, sound)
    for meta in tmp_path.glob("*.meta.json"):
        meta.unlink()
    with pytest.raises(pathgen.PathgenError, match="wrong on purpose"):
        agents.train(false, tmp_path / "agent", **TINY)
    assert agents.train(sound, tmp_path / "agent", **TINY).updates == 2


def test_detours_need_a_teacher(tmp_path):
    loops = [episode.changed(path=episode.path + episode.path[-2:0:-1]) for episode in EPISODES]
    with pytest.raises(pathgen.PathgenError, match="`teacher=path"):
        agents.train(loops, tmp_path, **TINY)
    assert agents.train(loops, tmp_path, teacher="goal", **TINY).updates == 2


def test_an_agent_that_senses_rooms_needs_them(tmp_path):
    agents.train(EPISODES, tmp_path, senses="rooms", **TINY)
    scan = corridor((0, 0), (0, 2))
    with pytest.raises(pathgen.PathgenError, match="`rooms="):
        agents.run(tmp_path, dataset(scan, episode(scan, instructions=["Go."])))


def test_a_loaded_checkpoint_does_not_hold_its_file():
    """Windows cannot replace a file that is mapped into memory."""
    folder, maps = Path(__file__).parent / "format-1" / "half-trained", Path("/proc/self/maps")
    if not maps.exists():
        pytest.skip("needs Linux")
    _, moments = load(folder)
    assert moments and str(folder) not in maps.read_text()
