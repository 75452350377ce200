"""Does DUET train on pathgen's file, and do its teacher and its evaluator agree with pathgen?

python benchmarks/duet.py CHECKOUT PYTHON > benchmarks/results/duet.json

CHECKOUT is VLN-DUET's, and is only read. PYTHON is one in which DUET and MatterSim already run.
The image features are random, the model has one layer of each kind, and the validation splits are
cut short, so this shows that the files work, and nothing of how well an agent learns from them.
"""

import argparse
import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pathgen

ITERATIONS = 20
VALIDATION_PATHS = {"val_train_seen": 3, "val_seen": 3, "val_unseen": 40}
SMALL = f"--iters {ITERATIONS} --num_l_layers 1 --num_x_layers 1 --num_pano_layers 1"
# pathgen's name: DUET's, and what it multiplies by.
METRICS = {
    "length": ("lengths", 1),
    "ne": ("nav_error", 1),
    "sr": ("sr", 100),
    "osr": ("oracle_sr", 100),
    "spl": ("spl", 100),
    "ndtw": ("nDTW", 100),
    "sdtw": ("SDTW", 100),
    "cls": ("CLS", 100),
}


def lay_out(checkout: Path, root: Path) -> Path:
    """A copy of DUET with the graphs and R2R. Returns the folder of its annotations."""
    shutil.copytree(checkout / "map_nav_src", root / "map_nav_src")
    data, annotations = pathgen.Data(), root / "datasets/R2R/annotations"
    shutil.copytree(data.folder / "connectivity", root / "datasets/R2R/connectivity")
    annotations.mkdir()
    shutil.copyfile(data.require_split("train"), annotations / "R2R_train.json")
    for split, paths in VALIDATION_PATHS.items():
        source = data.require_split("train" if split == "val_train_seen" else split)
        records = json.loads(source.read_text())[:paths]
        (annotations / f"R2R_{split}.json").write_text(json.dumps(records))
    return annotations


def train(python: Path, root: Path, aug: str) -> dict[str, Any]:
    """Run DUET with the flags of its own script, and the one that the recipe adds."""
    source, report = root / "map_nav_src", root / "report.json"
    flags, _ = (source / "scripts/run_r2r.sh").read_text().split("# train\n")
    inside = Path(__file__).resolve().with_name("duet_inside.py")
    subprocess.run(
        ["bash", "-c", f'{flags}\n"$@" $flag {aug} {SMALL}', "-", python, inside, report],
        cwd=source,
        env=os.environ | {"PYTHONPATH": "."},
        stdout=sys.stderr,
        check=True,
    )
    return json.loads(report.read_text())


def turns(walks: list[dict], aligned: list[dict]) -> dict[str, float]:
    """Set each "left" and "right" against the teacher's move there. `aligned` is FGR2R's format."""
    degrees = {walk["instr_id"]: walk["degrees"] for walk in walks}
    towards_word = []
    for record in aligned:
        moves = degrees[f"{record['path_id']}_0"]
        texts = ast.literal_eval(record["new_instructions"])
        for sentences, spans in zip(texts, record["chunk_view"], strict=True):
            for words, (first, _) in zip(sentences, spans, strict=True):
                for side, sign in ("left", -1), ("right", 1):
                    if side in words:
                        towards_word.append(sign * moves[first - 1])
    return {
        "spoken": len(towards_word),
        "teacher_to_that_side": sum(angle > 0 for angle in towards_word),
        "at_most_30_degrees": sum(angle <= 30 for angle in towards_word),
        "least_degrees": round(min(towards_word), 1),
    }


def both_scores(evaluated: dict[str, Any], source: Path) -> dict[str, Any]:
    ours = pathgen.score(evaluated["results"], source, convention="duet", partial=True)
    theirs = {name: evaluated["metrics"][key] / scale for name, (key, scale) in METRICS.items()}
    return {
        "runs": ours.instructions,
        "duet": theirs,
        "pathgen": {name: getattr(ours, name) for name in METRICS},
        "largest_difference": max(abs(getattr(ours, name) - theirs[name]) for name in METRICS),
    }


def main(checkout: Path, python: Path, paths: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        annotations = lay_out(checkout, root)
        file, aligned = annotations / "R2R_pathgen_enc.json", root / "aligned.json"
        sample = f"sample --env train --n {paths} --for duet --to duet --out".split()
        subprocess.run([sys.executable, "-m", "pathgen", *sample, file], stdout=2, check=True)
        records = json.loads(file.read_text())
        pathgen.export(file, "fgr2r", aligned)

        found = train(python, root, f"--aug ../datasets/R2R/annotations/{file.name}")
        commit = ["git", "-C", checkout, "rev-parse", "--short", "HEAD"]
        return {
            "duet": subprocess.check_output(commit, text=True).strip(),
            "pathgen": pathgen.__version__,
            "torch": found["torch"],
            "features": "random",
            "flags": SMALL,
            "instructions": sum(len(record["instructions"]) for record in records),
            **{key: found[key] for key in ("loaded", "same_tokens", "trained_on", "loss")},
            "turns": turns(found["walks"], json.loads(aligned.read_text())),
            "trained_agent": both_scores(found["trained"], annotations / "R2R_val_unseen.json"),
            "teacher_a_step_short": both_scores(found["short"], file),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--paths", type=int, default=6000)
    args = parser.parse_args()
    print(json.dumps(main(args.checkout, args.python.absolute(), args.paths), indent=1))
