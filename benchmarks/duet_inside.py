"""The half of duet.py that runs in DUET's own environment, where there is no pathgen.

python duet_inside.py REPORT FLAG...    The flags are those of DUET's r2r/main_nav.py.
"""

import json
import math
import re
import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from models.graph_utils import GraphMap
from r2r import main_nav

HUMAN_SPLITS = ("train", "val_train_seen", "val_seen", "val_unseen")


def encode_human_splits(folder: Path, tokenizer: Any) -> None:
    for split in HUMAN_SPLITS:
        records = json.loads((folder / f"R2R_{split}.json").read_text())
        for record in records:
            record["instr_encodings"] = tokenizer(record["instructions"])["input_ids"]
        (folder / f"R2R_{split}_enc.json").write_text(json.dumps(records))


def write_random_features(file: Path, graphs: Path, size: int) -> None:
    """Viewpoints share 100 panoramas, by links, which keeps the file small."""
    file.parent.mkdir()
    rng = np.random.default_rng(0)
    with h5py.File(file, "w") as features:
        panoramas = [
            features.create_dataset(str(number), data=rng.standard_normal((36, size), "float32"))
            for number in range(100)
        ]
        for graph in sorted(graphs.glob("*_connectivity.json")):
            scan = graph.name.removesuffix("_connectivity.json")
            for viewpoint in json.loads(graph.read_text()):
                features[f"{scan}_{viewpoint['image_id']}"] = panoramas[rng.integers(100)]


def teacher_walk(agent: Any, item: dict) -> dict[str, Any]:
    """Let the teacher lead. Note the angle of each move, as the model is shown it."""
    env = agent.env
    env.data, env.ix = [item], 0
    [seen] = env.reset(batch_size=1)
    graph, walk, degrees = GraphMap(seen["viewpoint"]), {"path": [[seen["viewpoint"]]]}, []
    while True:
        graph.update_graph(seen)
        agent._update_scanvp_cands([seen])
        ways = [None, *(candidate["viewpointId"] for candidate in seen["candidate"])]
        [choice] = agent._teacher_action_r4r(
            [seen], [ways], [False], imitation_learning=True, t=len(degrees)
        ).tolist()
        if choice == 0:
            return {"instr_id": item["instr_id"], "trajectory": walk["path"], "degrees": degrees}
        degrees.append(math.remainder(math.degrees(seen["candidate"][choice - 1]["heading"]), 360))
        agent.make_equiv_action([ways[choice]], [graph], [seen], [walk])
        [seen] = env._get_obs()


def evaluated(env: Any, results: list[dict]) -> dict[str, Any]:
    return {"results": results, "metrics": env.eval_metrics(results)[0]}


def main(report: Path) -> None:
    # The only change to DUET: everything stays on the CPU.
    torch.Tensor.cuda = torch.nn.Module.cuda = lambda self, *_, **__: self
    args = main_nav.parse_args()
    tokenizer = main_nav.get_tokenizer(args)
    encode_human_splits(Path(args.anno_dir), tokenizer)
    write_random_features(Path(args.img_ft_file), Path(args.connectivity_dir), args.image_feat_size)
    main_nav.set_random_seed(args.seed)
    train_env, val_envs, aug_env = main_nav.build_dataset(args)
    loaded = list(aug_env.data)

    # `train` keeps its agent to itself, so it is handed one.
    agent = main_nav.GMapNavAgent(args, train_env)
    main_nav.GMapNavAgent = lambda *_, **__: agent
    main_nav.train(args, train_env, val_envs, aug_env=aug_env, rank=0)
    log = Path(args.log_dir, "train.txt").read_text()
    trained = evaluated(val_envs["val_unseen"], agent.get_results())  # Its last run was there.

    agent.env, trained_on = aug_env, aug_env.ix
    del aug_env.env.sims[1:]
    walks = [teacher_walk(agent, item) for item in loaded if item["instr_id"].endswith("_0")]
    # These succeed and fail in like numbers, which an agent this young does not.
    short = [
        {"instr_id": item["instr_id"], "trajectory": item["trajectory"][:-1]} for item in walks
    ]
    encodings = tokenizer([item["instruction"] for item in loaded])["input_ids"]
    found = {
        "torch": torch.__version__,
        "loaded": len(loaded),
        "same_tokens": sum(
            item["instr_encoding"] == ids for item, ids in zip(loaded, encodings, strict=True)
        ),
        "trained_on": trained_on,
        "loss": float(re.findall(r"IL_loss (\S+),", log)[-1]),
        "walks": walks,
        "trained": trained,
        "short": evaluated(aug_env, short),
    }
    report.write_text(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv.pop(1)))
