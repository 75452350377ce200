"""VLN-CE's ground truth, and what `check` says of its files."""

import gzip
import json
import math
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import pathgen
from tests.reference import corridor, dataset, episode
from tests.trainers.files import load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def replay(start, rotation, actions):
    """As Habitat moves: forward is -z, and a left turn is positive about y."""
    x, z, yaw = start[0], start[2], 2 * math.atan2(rotation[1], rotation[3])
    places = [(x, z)]
    for action in actions:
        yaw += math.radians({2: 15, 3: -15}.get(action, 0))
        if action == 1:
            x, z = x - 0.25 * math.sin(yaw), z - 0.25 * math.cos(yaw)
            places.append((x, z))
    return np.array(places)


def off_the_line(point, line):
    gaps = []
    for a, b in pairwise(np.array(line)):
        share = np.clip((point - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1)
        gaps.append(math.dist(point, a + share * (b - a)))
    return min(gaps)


def ndtw(walk, truth):
    row = [0.0] + [math.inf] * len(truth)
    for point in walk:
        above, row = row, [math.inf]
        for at, other in enumerate(truth):
            row.append(math.dist(point, other) + min(above[at], above[at + 1], row[-1]))
    return math.exp(-row[-1] / (3 * len(truth)))


def test_the_actions_of_a_corner(tmp_path):
    scan = corridor((0, 0), (0, 1), (0.5, 1))
    report = pathgen.export(
        dataset(scan, episode(scan, instructions=["Go."])), "vln-ce", tmp_path / "a.json.gz"
    )
    (truth,) = load(tmp_path / "a_gt.json.gz").values()
    assert truth["actions"] == [1] * 4 + [3] * 6 + [1] * 2 + [0] and truth["forward_steps"] == 6
    assert report.flag.endswith(
        "GT_PATH data/datasets/pathgen_a_gt.json.gz IL.DAGGER.update_size 1"
    )
    assert "not checked against the mesh" in report.then[1]
    for folder in "checkpoints", "tensorboard_dirs", "trajectories_dirs":
        assert f" data/{folder}/pathgen_a" in report.then[0]


@pytest.mark.parametrize("trainer", ["vln-ce", "etpnav"])
def test_check_reports_loops_and_detours(tmp_path, vocab, trainer):
    scan = corridor((0, 0), (0, 2), (0, 4))
    whole = episode(scan, instructions=["Go."])
    a, b, c = whole.path
    paths = [a, b, c], [a, b, a], [a, b, c, b]
    source = dataset(scan, *(whole.changed(path=way, path_id=id) for id, way in enumerate(paths)))
    words = vocab if trainer == "etpnav" else None
    pathgen.export(source, trainer, tmp_path / "a.json.gz", vocab=words)
    findings = pathgen.check(tmp_path / "a.json.gz", trainer, vocab=words).findings
    assert [
        (f.kind, f.count, f.example) for f in findings if re.search("loop|detour", f.problem)
    ] == [
        ("crash", 1, "episode_id 100"),
        ("warning", 1, "episode_id 200"),
    ]


def test_the_actions_lead_to_the_locations_which_keep_to_the_edges(tmp_path):
    files = pathgen.export(pathgen.sample("demo", 60), "vln-ce", tmp_path / "a.json.gz").files
    episodes, truths = load(files[0])["episodes"], load(files[1])
    assert list(truths) == [str(one["episode_id"]) for one in episodes]
    for one, truth in list(zip(episodes, truths.values(), strict=True))[::3]:
        places = np.array(truth["locations"])
        walked = replay(one["start_position"], one["start_rotation"], truth["actions"])
        assert walked == pytest.approx(places[:, ::2], abs=1e-5)
        assert truth["actions"].index(0) == len(truth["actions"]) - 1
        assert max(off_the_line(place, one["reference_path"]) for place in places) < 0.25
        assert math.dist(places[-1], one["goals"][0]["position"]) < 0.25


def test_the_ground_truth_is_near_the_releases(real, real_file, tmp_path):
    released = load(real_file("other/vlnce_val_seen_gt.json.gz"))
    episodes = load(real_file("other/vlnce_val_seen.json.gz"))["episodes"]
    theirs = {one["trajectory_id"]: released[str(one["episode_id"])] for one in episodes}
    report = pathgen.export(pathgen.read("val_seen", real), "vln-ce", tmp_path / "v.json.gz")
    ours = load(report.files[1])
    pairs = [(ours[str(100 * id)]["locations"], truth["locations"]) for id, truth in theirs.items()]
    low, median = np.percentile([ndtw(*pair) for pair in pairs], [5, 50])
    assert low > 0.88 and median > 0.93


def test_a_stream_still_takes_the_episodes(run):
    result = run("sample", "--env", "demo", "--n", 2, "--to", "vln-ce", "--out", "-")
    assert len(json.loads(result.stdout)["episodes"]) == 6
    assert "takes only the first" in result.stderr and not list(Path().iterdir())


def test_a_ground_truth_that_cannot_be_written_stops_the_export(run):
    Path("a_gt.json.gz").mkdir()
    result = run("export", "demo", "--to", "vln-ce", "--out", "a.json.gz")
    assert result.exit_code == 2 and "a_gt.json.gz" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["a_gt.json.gz"]


def test_a_vocabulary_larger_than_the_embedding(run, vocab):
    words = ["<pad>", "<unk>", *vocab.read_text().split()[5:], "meters"]
    words.remove(".")
    words += [*(f"w{n}" for n in range(2504 - len(words))), "."]
    Path("raw.json").write_text(json.dumps({"instruction_vocab": {"word_list": words}}))
    flags = "--to", "vln-ce", "--vocab", "raw.json", "--out", "a.json.gz"
    printed = " ".join(run("sample", "--env", "demo", "--n", 2, *flags).stdout.split())
    assert "use_pretrained_embeddings False MODEL.INSTRUCTION_ENCODER.vocab_size 2505" in printed
    first = pathgen.check("a.json.gz", "vln-ce").findings[0]
    assert (first.kind, first.count) == ("crash", 6) and "has 2504" in first.example


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda one: one.pop("trajectory_id"), "trajectory_id"),
        (lambda one: one.update(episode_id=7), "no ground truth"),
        (lambda one: one.update(episode_id=100_000_001), "id repeats"),
        (lambda one: one["instruction"]["instruction_tokens"].pop(), "not padded alike"),
    ],
)
def test_what_it_would_fail_on(tmp_path, spoil, problem):
    file = tmp_path / "a.json.gz"
    pathgen.export(pathgen.sample("demo", 2), "vln-ce", file)
    stored = load(file)
    spoil(stored["episodes"][0])
    file.write_bytes(gzip.compress(json.dumps(stored).encode()))
    report = pathgen.check(file, "vln-ce")
    assert not report.ok and problem in report.findings[0].problem
    assert report.findings[0].count == 1


def test_no_remedy_exports_a_file_that_export_cannot_read(tmp_path):
    pathgen.export(pathgen.sample("demo", 2), "vln-ce", tmp_path / "b.json.gz")
    (tmp_path / "a.json").write_text(json.dumps(load(tmp_path / "b.json.gz")))
    findings = pathgen.check(tmp_path / "a.json", "vln-ce").findings
    assert findings[0].remedy.startswith("Gzip") and "ground-truth" in findings[-1].problem
    assert not any("pathgen export" in finding.remedy for finding in findings)


def test_the_two_releases(real_file):
    assert pathgen.check(real_file("other/vlnce_preprocessed_val_seen.json.gz"), "vln-ce").ok
    raw = load(file := real_file("other/vlnce_val_seen.json.gz"))["episodes"]
    past = sum(max(one["instruction"]["instruction_tokens"]) > 2503 for one in raw)
    crashes = [found for found in pathgen.check(file, "vln-ce").findings if found.kind == "crash"]
    assert [(found.count, found.unit) for found in crashes] == [(past, "records"), (1, "files")]
