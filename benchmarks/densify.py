"""What densified text teaches: our follower on R2R train, and on the same with its turns added.

python benchmarks/densify.py FOLDER

Work that results/densify.jsonl holds is not done again. It takes about ten minutes on one core.
"""

import sys
from functools import partial
from pathlib import Path

from figures import Results
from lab import Lab, Trained

import pathgen
from pathgen import agents

SEEDS = 0, 1, 2


def both_twins(agent: Trained, twins: pathgen.Dataset) -> dict[str, float]:
    found = pathgen.diagnose({"original": agents.run(agent(), twins)}, twins)
    return {"sr": round(found.conditions["original"].twins.share, 4)}


def main(folder: Path) -> None:
    unseen, dense = pathgen.read("val_unseen"), folder / "dense.json"
    for seed in SEEDS:
        lab = Lab(Results("densify"), folder, seed)
        if not dense.exists():
            pathgen.repair("train", dense, densify=True)
        twins = lab.stored("twins", partial(pathgen.pairs, "val_unseen", instructions=1))
        for name, source in ("r2r", "train"), ("densified", dense):
            agent = lab.agent(name, pathgen.read(source), senses="captions")
            lab.score(name, agent, unseen)
            lab.score(f"{name}.swap", agent, unseen, "swap")
            lab.once(f"{name}.twins", partial(both_twins, agent, twins))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
