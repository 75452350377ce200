"""ETPNav's pre-training: MarSaKi/ETPNav. It walks the graph with DUET's loader, on shorter text."""

from dataclasses import replace

from pathgen.trainers import duet_pretrain

TRAINER = replace(
    duet_pretrain.TRAINER,
    name="etpnav-pretrain",
    tokens=100,
    file="R2R_{}_etpnav_pretrain.jsonl",
    goes="pretrain_src/datasets/R2R/annotations/pretrain_map/{file} in ETPNav",
    flag=(
        'add "pretrain_src/datasets/R2R/annotations/pretrain_map/{file}" to train_traj_files in '
        "pretrain_src/run_pt/r2r_pretrain_habitat.json"
    ),
    evaluate_with="etpnav",
)
