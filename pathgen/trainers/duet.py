"""DUET's fine-tuning: cshizhe/VLN-DUET."""

from pathgen.trainers.shared.target import Trainer

TRAINER = Trainer(
    name="duet",
    tokens=200,
    steps=15,
    stops_at_goal=True,
    file="R2R_{}_enc.json",
    goes="datasets/R2R/annotations/{file} in VLN-DUET",
    flag="--aug ../datasets/R2R/annotations/{file}",
    then=("in map_nav_src/scripts/run_r2r.sh, add {flag} to the train command",),
    evaluation=(
        "cp {folder}/{files} datasets/R2R/annotations/",
        "in map_nav_src/r2r/main_nav.py, set val_env_names = {list}",
        # It skips a split whose results are already in the folder.
        "run only the test command of map_nav_src/scripts/run_r2r.sh, with your --resume_file and "
        "a new --output_dir ../ablations",
    ),
    results="ablations/preds/submit_{each}.json",
    token_key="instr_encodings",
)
