"""ScaleVLN's pre-training: wz0919/ScaleVLN. It has DUET's loader, and another config."""

from dataclasses import replace

from pathgen.trainers import duet_pretrain

TRAINER = replace(
    duet_pretrain.TRAINER,
    name="scalevln-pretrain",
    goes="VLN-DUET/datasets/R2R/annotations/pretrain_map/{file} in ScaleVLN",
    flag=(
        'add "../datasets/R2R/annotations/pretrain_map/{file}" to train_traj_files in '
        "VLN-DUET/pretrain_src/config/r2r_pretrain_hm3d+mp3d+gibson_clip-b16.json"
    ),
    evaluate_with="scalevln",
)
