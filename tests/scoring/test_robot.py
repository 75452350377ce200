"""A robot's runs are made here from turns and moves, with no code of the scorer's."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom, binomtest

import pathgen
from pathgen.errors import PathgenError, PathgenWarning
from pathgen.scoring.bootstrap import exact_interval

# Each twin's degrees to the left and metres, after 2 m ahead. The goals are just 2 m apart.
ORDERS = {"side": [(90, 1), (-90, 1)], "distance": [(90, 1), (90, 3)], "angle": [(30, 2), (90, 2)]}


def drive(pose, degrees, metres):
    """Return x, y and yaw after each quarter metre."""
    poses = [pose]
    for turn in [0] * 8 + [math.radians(degrees)] + [0] * (4 * metres - 1):
        x, y, yaw = poses[-1]
        poses.append((x + math.cos(yaw + turn) / 4, y + math.sin(yaw + turn) / 4, yaw + turn))
    return poses


def make_twins(pairs=2, texts=1):
    random, episodes = np.random.default_rng(0), []
    for kind in [*ORDERS] * pairs:
        pose = *random.uniform(3, 30, 2).tolist(), random.uniform(-3, 3)
        for at, order in enumerate(ORDERS[kind]):
            path_id = len(episodes)
            extra = {"twin_id": path_id ^ 1, "twin_kind": kind, "pose": pose, "at": at}
            episode = pathgen.Episode(
                path_id=path_id,
                positions=[[x, y, 0.0] for x, y, _ in drive(pose, *order)],
                heading=(math.pi / 2 - pose[2]) % math.tau,
                instructions=[f"Turn left {order}."] * texts,
                extra=extra,
            )
            episodes.append(episode)
    return episodes


TWINS = make_twins()


def poses_of(episode, start=None, deaf=False):
    order = ORDERS[episode.extra["twin_kind"]][0 if deaf else episode.extra["at"]]
    return drive(start or episode.extra["pose"], *order)


def write_logs(folder, twins=TWINS, name="{}_0.csv", mirror=1, **how):
    Path(folder).mkdir(exist_ok=True)
    for episode in twins:
        poses = [(x, mirror * y, mirror * yaw) for x, y, yaw in poses_of(episode, **how)]
        lines = ["x,y,yaw", *(",".join(map(str, pose)) for pose in poses)]
        if name.endswith(".tum"):
            lines = [
                f"{time} {x} {y} 0 0 0 {math.sin(yaw / 2)} {math.cos(yaw / 2)}"
                for time, (x, y, yaw) in enumerate(poses)
            ]
        Path(folder, name.format(episode.path_id)).write_text("\n".join(lines))
    return folder


def records(twins=TWINS, **how):
    return [
        {"instr_id": instr_id, "positions": [pose[:2] for pose in poses_of(episode, **how)]}
        for episode in twins
        for instr_id in episode.instr_ids()
    ]


def both_right(report):
    return {kind: (score.right, score.count) for kind, score in report.twins.items()}


@pytest.mark.parametrize("name", ["{}_0.csv", "{}.tum"])
@pytest.mark.parametrize("start", [None, (0, 0, 0), (0, 0, 2.0)])
def test_logs_on_the_map_or_from_the_origin(tmp_path, name, start):
    report = pathgen.score(write_logs(tmp_path, name=name, start=start), TWINS)
    assert both_right(report) == dict.fromkeys(ORDERS, (2, 2))
    assert report.ne == pytest.approx(0, abs=1e-3)
    assert (report.spl, report.ndtw, report.cls) == pytest.approx((1, 1, 1), abs=1e-3)
    assert ("poses:odometry" if start else "poses:map") in report.signature
    assert report.intervals["sr"][0] == pytest.approx(0.025 ** (1 / 6))


@pytest.mark.parametrize("radius", [None, 3, 50])
def test_no_ending_counts_for_both_twins(radius):
    deaf = pathgen.score(records(deaf=True), TWINS, radius=radius)
    assert (deaf.sr, both_right(deaf)) == (0.5, dict.fromkeys(ORDERS, (0, 2)))
    halfway = records()
    for at, record in enumerate(halfway):
        record["positions"][-1] = (
            np.add(TWINS[at].positions[-1], TWINS[at ^ 1].positions[-1])[:2] / 2
        )
    assert not any(
        score.right for score in pathgen.score(halfway, TWINS, radius=radius).twins.values()
    )


def test_a_frame_is_never_guessed(tmp_path):
    unreset = write_logs(tmp_path / "unreset", start=(50, 60, 1))
    with pytest.raises(PathgenError, match="not all in the map's frame, nor all from"):
        pathgen.score(unreset, TWINS)
    assert pathgen.score(unreset, TWINS, odometry=True).sr == 1
    with pytest.raises(PathgenError, match="has no orientation that looks"):
        pathgen.score(records(start=(0, 0, 0)), TWINS)
    assert pathgen.score(records(start=(0, 0, 0)), TWINS, odometry=True).sr == 1
    with pytest.raises(PathgenError, match="nothing shows which way it faced"):
        pathgen.score(records(start=(50, 60, 1)), TWINS, odometry=True)
    mixed = write_logs(write_logs(tmp_path / "mixed"), TWINS[3:4], start=(0, 0, 0))
    with pytest.raises(PathgenError, match="instr_id 3_0 starts"):
        pathgen.score(mixed, TWINS)
    x, y, yaw = TWINS[0].extra["pose"]
    turned = write_logs(write_logs(tmp_path / "turned"), TWINS[:1], start=(x, y, yaw + math.pi / 2))
    with pytest.raises(PathgenError, match=" m and 90 degrees"):
        pathgen.score(turned, TWINS)
    in_cm = [
        {**run, "positions": 100 * np.array(run["positions"])} for run in records(start=(0, 0, 0))
    ]
    with pytest.raises(PathgenError, match="in metres"):
        pathgen.score(in_cm, TWINS, odometry=True)


def test_mirrored_odometry_is_doubted_until_its_frame_is_named(tmp_path):
    logs = write_logs(tmp_path, start=(0, 0, 0), mirror=-1)
    assert "12 runs would succeed and not 0" in pathgen.score(logs, TWINS).notes[-1]
    assert pathgen.score(logs, TWINS, frame="ned").sr == 1


def test_a_missing_run_is_counted(tmp_path):
    write_logs(tmp_path, TWINS[3:])
    with pytest.raises(PathgenError, match=r"lacks instr_id 0_0 \(and 2 more\)"):
        pathgen.score(tmp_path, TWINS)
    with pytest.warns(PathgenWarning, match="lacks 3 of 12"):
        report = pathgen.score(tmp_path, TWINS, partial=True)
    assert both_right(report) == {"side": (1, 1), "distance": (1, 2), "angle": (2, 2)}
    assert (report.twins["side"].not_run, report.twins["distance"].lacking_one) == (1, 1)


def test_a_robot_that_never_moved_fails(tmp_path):
    write_logs(tmp_path, start=(0, 0, 0))
    (tmp_path / "0_0.csv").write_text("x,y,yaw\n0,0,0\n")
    assert both_right(pathgen.score(tmp_path, TWINS))["side"] == (1, 2)


def test_wordings_of_a_pair_are_one_trial(tmp_path):
    twins = make_twins(texts=3)
    each = pathgen.score(records(twins), twins).twins["side"]
    once = pathgen.score(write_logs(tmp_path, twins, "{}.csv"), twins).twins["side"]
    assert (each.count, once.count, each.interval) == (6, 2, once.interval)


@pytest.mark.parametrize("count", [1, 5, 12])
def test_the_interval_is_exact(count):
    ends = np.array([exact_interval(right / count, count) for right in range(count + 1)])
    for right, interval in enumerate(ends):
        assert interval == pytest.approx(binomtest(right, count).proportion_ci(), abs=1e-9)
    for share in np.linspace(0, 1, 21):
        covers = (ends[:, 0] <= share) & (share <= ends[:, 1])
        assert binom.pmf(range(count + 1), count, share) @ covers >= 0.95


@pytest.mark.parametrize(
    ("pairs", "deaf", "listens"),
    [(2, False, None), (3, False, True), (2, True, None), (5, True, False)],
)
def test_twins_alone_give_a_verdict(pairs, deaf, listens):
    twins = make_twins(pairs)
    report = pathgen.diagnose({"original": records(twins, deaf=deaf)}, twins)
    assert report.listens is listens
    assert report.conditions["original"].twins_by_kind["angle"].right == pairs * (not deaf)


def test_the_commands(run, tmp_path):
    name, runs = "twins.jsonl", "a_b&c|5%"
    pathgen.write(TWINS, tmp_path / name)
    write_logs(tmp_path / runs, start=(0, 0, 0), mirror=-1)
    words = "score", runs, name, "--frame", "ned"
    assert json.loads(run(*words, "--json").stdout)["twins"]["side"]["right"] == 2
    latex, markdown = (run(*words, "--format", form).stdout for form in ("latex", "markdown"))
    assert r"a\_b\&c\textbar{}5\% & 12 &" in latex
    assert r"| a\_b\&c\|5% | 12 |" in markdown
    assert "| side | 2 | 2 | 100.0 | 15.8 to 100.0 | 0 |" in markdown
    assert "15.8 to 100.0" in run("diagnose", runs, "--on", name, "--frame", "ned").stdout


def test_standing_still_reaches_no_goal_of_the_preset_motion():
    drives = pathgen.sample("demo", 40, preset="motion")
    still = [{"path_id": one.path_id, "positions": one.positions[:1]} for one in drives]
    assert pathgen.score(still, drives).sr == 0 < pathgen.score(still, drives, radius=3).sr
