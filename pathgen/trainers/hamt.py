"""HAMT's fine-tuning: cshizhe/VLN-HAMT."""

from pathgen.trainers.shared.target import Trainer

TRAINER = Trainer(
    name="hamt",
    tokens=60,
    steps=15,
    file="R2R_{}_enc.json",
    goes="datasets/R2R/annotations/{file} in VLN-HAMT",
    flag="--aug ../datasets/R2R/annotations/{file}",
    then=("in finetune_src/scripts/run_r2r.sh, replace its own --aug with {flag}",),
    evaluation=(
        "cp {folder}/{files} datasets/R2R/annotations/",
        "in finetune_src/r2r/main.py, set val_env_names = {list}",
        # It skips a split whose results are already in the folder.
        "run only the inference command of finetune_src/scripts/run_r2r.sh, with your "
        "--resume_file and a new --output_dir ../ablations",
    ),
    results="ablations/preds/submit_{each}.json",
    token_key="instr_encodings",
)
