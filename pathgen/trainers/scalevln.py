"""ScaleVLN's fine-tuning: wz0919/ScaleVLN. It has DUET's loader, and other scripts."""

from dataclasses import replace

from pathgen.trainers import duet

TRAINER = replace(
    duet.TRAINER,
    name="scalevln",
    goes="VLN-DUET/datasets/R2R/annotations/{file} in ScaleVLN",
    then=("in VLN-DUET/map_nav_src/scripts/r2r_b16_mix.sh, replace its own --aug with {flag}",),
    evaluation=(
        "cp {folder}/{files} VLN-DUET/datasets/R2R/annotations/",
        "in VLN-DUET/map_nav_src/r2r/main_nav.py, set val_env_names = {list}",
        "run only the test command of VLN-DUET/map_nav_src/scripts/r2r_b16_mix.sh, which is "
        "commented out, with your --resume_file and a new --output_dir ../ablations",
    ),
    results="VLN-DUET/ablations/preds/submit_{each}.json",
)
