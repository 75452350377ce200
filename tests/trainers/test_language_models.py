"""NavGPT's and MapGPT's records, and the steps that evaluate a suite with them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TARGETS
from tests.trainers.files import load

each_agent = pytest.mark.parametrize("name", ["navgpt", "mapgpt"])

# Stands in for either agent: it takes their flags, walks each path and saves where they do.
AGENT = """
import argparse, json, pathlib
parser = argparse.ArgumentParser()
for flag in "--val_env_name", "--split", "--output_dir":
    parser.add_argument(flag)
parser.add_argument("--iters", type=int, default=10)
parser.add_argument("--save_pred", action="store_true")
args = parser.parse_known_args()[0]
split = args.val_env_name or args.split
records = json.loads(pathlib.Path(f"../datasets/R2R/annotations/{split}.json").read_text())
runs = [{"instr_id": r["instr_id"], "trajectory": [[v] for v in r["path"]]} for r in records]
if args.val_env_name:
    files = {f"submit_{split}": runs[: args.iters]}
else:
    files = {f"case_InstrID_{run['instr_id']}": run for run in runs if args.save_pred}
preds = pathlib.Path(args.output_dir, "preds")
preds.mkdir(parents=True, exist_ok=True)
for name, content in files.items():
    (preds / f"{name}.json").write_text(json.dumps(content))
"""


@each_agent
def test_a_record_holds_one_instruction_and_no_token_ids(tmp_path, name):
    (episode,) = pathgen.sample("demo", 1)
    record = episode.to_record()
    source, out = tmp_path / "in.json", tmp_path / TARGETS[name].file.format("demo")
    source.write_text(json.dumps([record | {"instr_encodings": [[1], [2], [3]]}]))
    pathgen.export(source, name, out)
    texts = record.pop("instructions")
    assert load(out) == [
        json.loads(json.dumps(record)) | {"instr_id": instr_id, "instruction": text}
        for instr_id, text in zip(episode.instr_ids(), texts, strict=True)
    ]


def test_val_unseen_equals_navgpts_released_file_but_for_white_space(tmp_path, real, real_file):
    def records(file):
        return [one | {"instruction": one["instruction"].split()} for one in load(file)]

    out = tmp_path / "R2R_val_unseen_instr.json"
    pathgen.export(pathgen.read("val_unseen", data=real), "navgpt", out)
    assert records(out) == records(real_file("other/navgpt_val_unseen_instr.json"))


@each_agent
def test_a_subset_keeps_the_ids_that_it_came_with(run, name):
    run("sample", "--env", "demo", "--n", 4, "--to", name, "--out", TARGETS[name].file.format("a"))
    last = load(TARGETS[name].file.format("a"))[2::3]
    Path("subset.json").write_text(json.dumps(last))
    for file in pathgen.ablation_suite("subset.json", "suite", to=name, only=["swap"]).values():
        assert [one["instr_id"] for one in load(file)] == [one["instr_id"] for one in last]


@each_agent
def test_the_recipe_gives_a_name_that_the_agent_loads(tmp_path, name):
    few, word = pathgen.sample("demo", 1), {"navgpt": "instr", "mapgpt": "processed"}[name]
    report = pathgen.export(few, name, tmp_path / "plain.json")
    assert f"R2R_plain_{word}.json" in report.goes and f"R2R_plain_{word}.json" in report.flag
    for out in "instr_processed.jsonl", "instr_processed.json.gz":
        with pytest.raises(pathgen.PathgenError, match=f"cannot load .*{out}"):
            pathgen.export(few, name, tmp_path / out)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("name", "script", "root"),
    [("navgpt", "nav_src/NavGPT.py", "."), ("mapgpt", "MapGPT/vln/main_gpt.py", "MapGPT")],
)
def test_the_printed_steps_take_a_probe_of_twins_to_a_diagnosis(run, name, script, root):
    Path("datasets/R2R/annotations").mkdir(parents=True)
    Path(script).parent.mkdir(parents=True)
    Path(script).write_text(AGENT)
    flags = "--env", "demo", "--n", 9, "--max-edges", 5, "--to", name, "--json"
    twins = json.loads(run("pairs", *flags).stdout)
    flags = "--suite", "my suite", "--only", "swap", "--probe", 12, "--to", name, "--json"
    report = json.loads(run("ablate", twins["out"], *flags).stdout)

    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "IMG_ROOT": "images"}
    script = " && ".join([*report["steps"], f"printf '%s\\n' {report['diagnose']}"])
    words = subprocess.check_output(["bash", "-c", script], cwd=root, env=env, text=True)
    diagnosis = json.loads(run(*words.splitlines()[1:], "--json").stdout)
    assert diagnosis["instructions"] == 12
    assert diagnosis["conditions"]["swap"]["twins"] == {"right": 6, "count": 6, "share": 1.0}


def test_a_move_to_where_navgpt_stands_costs_nothing():
    """It records one as an empty list."""
    source = pathgen.sample("demo", 1, instructions=1)
    (episode,) = source
    start, *rest = ([viewpoint] for viewpoint in episode.path)
    results = [{"instr_id": episode.instr_ids()[0], "trajectory": [start, [], *rest, []]}]
    assert pathgen.score(results, source).spl == pytest.approx(1)
