import ast
import json
import os
import random
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import pathgen
from pathgen.checking.error_rate import ErrorRate
from tests.reference import corridor, dataset, episode

HOUSE = corridor((0, 0), (0, 2), (0, 4), (0, 6), (2, 6), (4, 6), (6, 6))
TRUE, WRONG = (f"Walk down the hall and turn {way}, then stop." for way in ("right", "left"))
SIDE = re.compile(r"\b(left|right)\b", re.IGNORECASE)


def load(file):
    return json.loads(Path(file).read_text())


def judged(text, scan=HOUSE, heading=0.0):
    return pathgen.audit_text(text, scan.viewpoints, scan, heading)


def with_one_swapped(text, draw):
    word = draw.choice(list(SIDE.finditer(text)))
    return text[: word.start()] + ("right" if len(word[0]) == 4 else "left") + text[word.end() :]


def test_the_report_and_the_verdicts(tmp_path):
    texts = [
        TRUE,
        WRONG,
        "Walk to the sink.",
        "Gira a la derecha y para junto al sofá.",
        "",
    ]
    source = dataset(HOUSE, episode(HOUSE, instructions=texts))
    report = pathgen.audit(source, out=tmp_path / "out.json")
    assert (report.instructions, report.with_directions, report.flagged) == (5, 0.4, 0.2)
    assert [finding.instr_id for finding in report.worst] == ["1_1"]
    found = load(tmp_path / "out.json")
    verdicts = ["passed", "flagged", "no_directions", "not_english", "no_directions"]
    assert [finding["verdict"] for finding in found] == verdicts
    (word,) = found[1]["words"]
    assert WRONG[word["start"] : word["end"]] == word["word"] == "left"
    assert (word["step"], word["degrees"]) == (3, 90) and word["suspicion"] > 0.5


def test_a_side_that_no_graph_can_judge_is_not_accused():
    for text in "Go down the hall and stop left of the couch.", "Walk on, and do not turn left.":
        found = pathgen.audit_text(text, HOUSE.viewpoints, HOUSE, 0, threshold=0.01)
        assert found.verdict == "unjudged" and not found.words[0].judged


def test_other_scripts_are_not_english_however_their_accents_are_stored():
    assert judged("बाएं मुड़ें").verdict == "not_english"
    assert judged("Café déjà été").verdict == judged(normalize("NFD", "Café déjà été")).verdict


def test_a_speaker_s_key_is_not_passed_over_in_silence(run):
    record = next(iter(pathgen.read("demo"))).to_record() | {"generated_instr": "Turn left."}
    Path("list.json").write_text(json.dumps([record]))
    Path("keyed.json").write_text(json.dumps({"1_0": record}))
    for file in "list.json", "keyed.json":
        assert "--text generated_instr" in run("audit", file).stderr


def test_stairs():
    scan = corridor((0, 0), (0, 2), (0, 3.5, 1), (0, 5, 2), (0, 7, 2))
    up, down = (judged(f"Go {way} the stairs and wait.", scan) for way in ("up", "down"))
    assert (up.verdict, down.verdict) == ("passed", "flagged")
    assert down.words[0].evidence.endswith("goes 1.0 m up")


def test_turning_around():
    scan = corridor((0, 0), (0, 2), (0, 4), (0, 6), (0, 8))
    text = "Turn around and walk straight to the end of the hall."
    assert judged(text, scan, np.pi).verdict == "passed"
    assert judged(text, scan).suspicion > 10 * judged(text, scan, np.pi).suspicion


@pytest.mark.parametrize("share", [0, 0.05, 0.3])
def test_the_error_rate_finds_a_known_share(share):
    """Evidence is normal around 0 for a right text, and around 2 for a wrong one."""
    draw, rate = np.random.default_rng(0), ErrorRate()
    evidence = draw.normal(size=20_000) + 2 * (np.arange(20_000) < share * 20_000)
    rate.add(np.exp(2 * evidence - 2).tolist())
    low, high = rate.interval()
    assert low <= share <= high < low + 0.025 and low <= rate.estimate() <= high


@pytest.mark.parametrize("style", ["paper", "precise", "natural"])
def test_generated_text_passes_and_its_swap_does_not(style):
    source = pathgen.sample("demo", 200, style=style, instructions=1)
    assert pathgen.audit(source).flagged <= 0.01
    swapped = pathgen.audit(pathgen.ablate(source, "swap"))
    assert swapped.flagged > 0.5 * swapped.with_directions


def test_keep_holds_the_shape_of_its_source(tmp_path):
    base = {"scan": "house", "path": HOUSE.viewpoints, "heading": 0, "note": ["a", "b"]}
    records = [
        base | {"path_id": 1, "instructions": [WRONG, TRUE], "instr_encodings": [[1], [2]]},
        base | {"path_id": 2, "instructions": [WRONG]},
        base | {"path_id": 3, "instructions": [TRUE, WRONG], "new_instructions": "[['x'], ['y']]"},
        base | {"path_id": 4, "instructions": ["Walk to the sink."]},
    ]
    singles = [
        base | {"path_id": 1, "instr_id": f"1_{at}", "instruction": text}
        for at, text in enumerate([WRONG, TRUE])
    ]
    found = []
    for listed in records, singles:
        (tmp_path / "in.json").write_text(json.dumps(listed))
        source = pathgen.read(tmp_path / "in.json", pathgen.Data(scans=[HOUSE]))
        found.append(
            (pathgen.audit(source, keep=tmp_path / "k.json").kept, load(tmp_path / "k.json"))
        )
    (kept, (first, third, fourth)), (_, of_singles) = found
    assert (kept.instructions, kept.removed_instructions, kept.removed_records) == (3, 3, 1)
    assert first == records[0] | {
        "instructions": [TRUE],
        "instr_encodings": [[2]],
        "instr_ids": ["1_1"],
    }
    assert ast.literal_eval(third["new_instructions"]) == [["x"]]
    assert fourth == records[3] and of_singles == singles[1:]


def test_jobs_threads_and_batches_change_nothing(tmp_path, monkeypatch):
    file = tmp_path / "in.json"
    pathgen.write(pathgen.ablate(pathgen.sample("demo", 120, instructions=2), "swap"), file)
    words = [sys.executable, "-m", "pathgen", "audit", file, "--out", tmp_path / "threads.json"]
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "4")
    subprocess.run(words, check=True, capture_output=True, env=os.environ | threads)
    reports = [pathgen.audit(file, out=tmp_path / "one.json")]
    monkeypatch.setattr("pathgen.datasets.dataset.CHUNK", 50)
    reports.append(pathgen.audit(file, out=tmp_path / "jobs.json", jobs=2))
    monkeypatch.setattr("pathgen.text.align.BLOCK_STEPS", 50)
    reports.append(pathgen.audit(file, out=tmp_path / "blocks.json"))
    assert reports[0] == reports[1] == reports[2]
    for name in "threads", "jobs", "blocks":
        assert load(tmp_path / f"{name}.json") == load(tmp_path / "one.json"), name


@pytest.mark.parametrize(("steps", "words"), [(301, 1), (1999, 1), (6, 2001), (6, 10_000)])
def test_a_path_or_text_past_the_limit_is_refused_in_little_memory(tmp_path, steps, words):
    path = [HOUSE.viewpoints[at % 2] for at in range(steps + 1)]
    long = episode(HOUSE, instructions=["left " * words]).changed(path=path, path_id=2)
    source = dataset(HOUSE, episode(HOUSE, instructions=[TRUE]), long)
    judged(TRUE)  # Loads the network.
    tracemalloc.start()
    try:
        with pytest.raises(pathgen.PathgenError, match=r"2_0 is too long .* 2,000 tokens .* 300"):
            pathgen.audit(source, out=tmp_path / "out.json")
        assert tracemalloc.get_traced_memory()[1] < 100e6 and not list(tmp_path.iterdir())
    finally:
        tracemalloc.stop()
    assert pathgen.audit_text(long.instructions[0], path, HOUSE, 0).verdict == "too_long"


def test_a_file_in_another_language_is_refused():
    with pytest.raises(pathgen.PathgenError, match="knows only English"):
        pathgen.audit(dataset(HOUSE, episode(HOUSE, instructions=["向前走然后右转", ""])))


@pytest.mark.parametrize(("degrees", "is_old"), [(270, False), (263.7, True), (41.2, True)])
def test_the_first_turn_of_vln_ce_v1_2_is_not_judged(run, degrees, is_old):
    links = list(zip(HOUSE.edge_start.tolist(), HOUSE.edge_end.tolist(), strict=True))
    house = pathgen.Scan("AnyHouse123", HOUSE.viewpoints, HOUSE.positions, links)
    half = np.radians(degrees) / 2
    base = {
        "trajectory_id": 1,
        "scene_id": f"mp3d/{house.name}/{house.name}.glb",
        "start_rotation": [0, -np.sin(half), 0, np.cos(half)],
        "reference_path": [[x, z - 1.4, -y] for x, y, z in house.positions.tolist()],
    }
    texts = f"Turn left. {TRUE}", f"Turn right. {TRUE}", f"Turn right. {WRONG}"
    episodes = [
        base | {"episode_id": at, "instruction": {"instruction_text": text}}
        for at, text in enumerate(texts)
    ]
    Path("in.json").write_text(json.dumps({"episodes": episodes}))
    report = pathgen.audit(pathgen.read("in.json", pathgen.Data(scans=[house])), out="out.json")
    found = load("out.json")
    assert report.without_heading == 3 * is_old
    assert [finding["verdict"] for finding in found] == [
        "passed" if is_old else "flagged",
        "passed",
        "flagged",
    ]
    assert [finding["words"][0]["judged"] for finding in found[:2]] == [not is_old] * 2


def test_a_heading_in_degrees_is_refused_and_nothing_is_written(tmp_path):
    file = tmp_path / "degrees.json"
    file.write_text(json.dumps([episode(HOUSE, heading=270, instructions=[TRUE]).to_record()]))
    with pytest.raises(pathgen.PathgenError, match="degrees"):
        source = pathgen.read(file, pathgen.Data(scans=[HOUSE]))
        pathgen.audit(source, out=tmp_path / "out.json", keep=tmp_path / "kept.json")
    assert list(tmp_path.iterdir()) == [file]


def test_the_command(run):
    pathgen.write(pathgen.sample("demo", 30), "true.json")
    run("ablate", "true.json", "--mask", "swap", "--out", "swapped.json")
    both = run("audit", "true.json", "swapped.json")
    assert both.exit_code == 0 and re.search(r"\[(left|right)] +step \d+ turns \d+°", both.stdout)
    report = json.loads(run("audit", "swapped.json", "--json", "--keep", "kept.json").stdout)
    left = sum(len(record["instructions"]) for record in load("kept.json"))
    assert left == report["instructions"] - report["counts"]["flagged"] < report["instructions"] / 2
    for words in (
        ["demo", "--threshold", 5],
        ["demo", "demo", "--keep", "a.json"],
        ["demo", "--keep", "a.json", "--out", "a.json"],
        ["swapped.json", "--keep", "swapped.json"],
    ):
        assert run("audit", *words).exit_code == 2


def test_the_example_runs_with_no_torch():
    example = Path(__file__).parents[2] / "examples" / "filter_speaker.py"
    code = f"import runpy, sys; sys.modules['torch'] = None; runpy.run_path({str(example)!r})"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    before, after = map(float, re.findall(r"([\d.]+)% wrong", printed))
    assert after < before / 3


def test_people_s_text_is_told_from_its_copy_with_one_side_swapped(real, tmp_path):
    people, draw = pathgen.read("val_unseen", real), random.Random(0)
    original = [
        path.changed(instructions=list(filter(SIDE.search, path.instructions))) for path in people
    ]
    changed = [
        path.changed(instructions=[with_one_swapped(text, draw) for text in path.instructions])
        for path in original
    ]
    found = []
    for episodes in changed, original:
        pathgen.audit(episodes, out=tmp_path / "out.json")
        found.append([finding["suspicion"] for finding in load(tmp_path / "out.json")])
    assert mannwhitneyu(*found).statistic / len(found[0]) ** 2 >= 0.92
    assert 0.005 < pathgen.audit(people).flagged < 0.05
