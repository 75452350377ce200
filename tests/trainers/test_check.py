import json
import math
import re
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np
import pytest

import pathgen
from pathgen.registry import TRAINERS
from pathgen.routes.walks import Walks
from tests.reference import corridor, dataset, episode
from tests.trainers.recipes import DOCS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SCAN = corridor(*((0, 2 * n) for n in range(17)))


def found(report):
    return {
        (finding.kind, finding.count) for finding in report.findings if finding.kind != "warning"
    }


def test_a_plain_file_is_lost_on_recurrent_vln_bert_and_crashes_duet(run, vocab):
    run("sample", "--env", "demo", "--n", 9, "--max-edges", 5, "--out", "p.json")
    for trainer, kind in ("recurrent-vln-bert", "drop"), ("duet", "crash"):
        result = run("check", "p.json", "--for", trainer, "--vocab", vocab, "--json")
        first = json.loads(result.stdout)["findings"][0]
        assert (result.exit_code, first["kind"], first["count"]) == (1, kind, 9)
        assert f"--to {trainer}" in first["remedy"]


@pytest.mark.parametrize(
    ("trainer", "viewpoints", "words", "expected"),
    [
        ("hamt", 15, 58, set()),
        ("hamt", 16, 59, {("steps", 1), ("truncate", 3)}),
        ("recurrent-vln-bert", 15, 78, set()),
        ("recurrent-vln-bert", 15, 79, {("truncate", 3)}),
        ("duet-pretrain", 17, 199, {("truncate", 3)}),
    ],
)
def test_limits_to_the_token_and_the_step(tmp_path, vocab, trainer, viewpoints, words, expected):
    source = dataset(SCAN, episode(SCAN, SCAN.viewpoints[:viewpoints], 0, ["go " * words] * 3))
    out = tmp_path / ("x.jsonl" if "pretrain" in trainer else "x.json")
    pathgen.export(source, trainer, out, vocab=vocab)
    report = pathgen.check(pathgen.read(out, source.data), trainer, vocab=vocab)
    assert report.ok and found(report) == expected


def test_the_limits_are_those_of_the_manual():
    """Elsewhere, samples are compared with the very limits that they were made by."""
    table = DOCS.read_text().partition("## Limits")[2].partition("## check")[0]
    documented = {}
    for names, tokens, steps in re.findall(r"\| (`.*?) \| (.*?) \| (.*?) \|", table):
        limits = ([int(n) for n in re.findall(r"(?:^|; )(\d+)", cell)] for cell in (tokens, steps))
        documented |= zip(
            re.findall("`(.*?)`", names), zip(*map(cycle, limits), strict=False), strict=False
        )
    assert len(documented) >= 13
    assert documented == {
        name: (TRAINERS[name].tokens, TRAINERS[name].steps) for name in documented
    }


def test_the_baseline_spends_steps_on_turning():
    def steps(heading):
        source = dataset(SCAN, episode(SCAN, heading=heading, instructions=["go"] * 3))
        return [
            finding.example
            for finding in pathgen.check(source, "r2r").findings
            if finding.kind == "steps"
        ]

    assert steps(0) == [] and steps(3.14) == ["path_id 1 takes 22"]


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("x.jsonl", {}, "only plain JSON"),
        ("x@2.json", {}, "@"),
        ("x.json", {"path_id": "a_b"}, "splits ids"),
        ("x.json", {"path_id": 1}, "id repeats"),
        ("x.json", {"instructions": [" "]}, "empty text"),
        ("x.json", {"path": ["v0", "nowhere"]}, "not in the graph"),
    ],
)
def test_what_envdrop_would_lose(tmp_path, name, change, problem):
    record = episode(SCAN, instructions=["go"]).to_record()
    records = [record, record | {"path_id": 2} | change]
    text = "\n".join(map(json.dumps, records)) if "jsonl" in name else json.dumps(records)
    (tmp_path / name).write_text(text)
    report = pathgen.check(pathgen.read(tmp_path / name, pathgen.Data(scans=[SCAN])), "envdrop")
    assert not report.ok and problem in report.findings[0].problem


def test_envdrop_lacks_meters(real):
    report = pathgen.check(pathgen.sample("val_unseen", 200, data=real), "envdrop")
    (unknown,) = (finding for finding in report.findings if finding.kind == "unknown_words")
    assert report.ok and unknown.example.startswith("meters")


def test_sample_for_a_trainer_meets_n_and_counts_what_it_drops(run, vocab):
    flags = ["--env", "demo", "--n", 300, "--vocab", vocab, "--to", "hamt", "--json"]
    run("sample", *flags, "--out", "free.json")
    assert (
        pathgen.check(pathgen.read("free.json"), "hamt", vocab=vocab).findings[0].kind == "truncate"
    )
    summary = json.loads(run("sample", *flags, "--for", "hamt", "--out", "fit.json").stdout)
    records = json.loads(Path("fit.json").read_text())
    assert summary["paths"] == len(records) == 300 and summary["dropped"]["too_many_tokens"] > 0
    assert max(len(ids) for record in records for ids in record["instr_encodings"]) == 60
    run("sample", *flags, "--for", "hamt", "--jobs", 2, "--out", "jobs.json")
    assert Path("jobs.json").read_bytes() == Path("fit.json").read_bytes()


def baseline_actions(spots, heading):
    """Its teacher, an action at a time. It sees 40° to each side."""
    facing, row, actions = round(math.degrees(heading) / 30) * 30, 0, 1
    for here, there in pairwise(spots):
        dx, dy, dz = there - here
        while True:
            actions += 1
            turn = (math.degrees(math.atan2(dx, dy)) - facing + 180) % 360 - 180
            rise = math.degrees(math.atan2(dz, math.hypot(dx, dy))) - 30 * row
            if abs(turn) > 40 and row:
                row = 0
            elif abs(turn) > 30:
                facing += math.copysign(30, turn)
            elif (rise > 30 and row < 1) or (rise < -30 and row > -1):
                row += math.copysign(1, rise)
            else:
                break
    return actions


def test_the_baseline_levels_its_camera_before_it_turns():
    spots = np.random.default_rng(0).uniform(-2, 2, (200, 6, 3))
    for points in spots:
        scan = pathgen.Scan("s", list("abcdef"), points, list(pairwise(range(6))))
        walks = Walks.of(scan, [list(range(6))], [1.0])
        assert TRAINERS["r2r"].count_steps(walks) == [baseline_actions(points, 1.0)]


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_folder_is_refused(run, trainer):
    Path("runs.json").mkdir()
    result = run("check", "runs.json", "--for", trainer)
    assert result.exit_code == 2 and "runs.json is a folder" in result.stderr
