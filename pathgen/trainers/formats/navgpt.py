"""NavGPT's records, one an instruction: GengzeZhou/NavGPT."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import DERIVED_FROM_WORDS, Episode
from pathgen.datasets.shapes.r2r import singles_of
from pathgen.trainers.shared.target import Job, Records, Target


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        instr_ids = episode.instr_ids()
        # A path's token ids and alignments would be repeated with each of its instructions.
        for index, text, record in singles_of(episode.without(DERIVED_FROM_WORDS)):
            yield record | {"instr_id": instr_ids[index], "instruction": text}


TRAINER = Target(
    name="navgpt",
    file="R2R_{}_instr.json",
    goes="datasets/R2R/annotations/{file} in NavGPT",
    flag="--val_env_name $(basename {file} .json) --iters {records}",
    then=("in nav_src, run python NavGPT.py {flag}",),
    # The loader takes records of one instruction only from a file with this in its name.
    name_holds="instr",
    # It runs 10 instructions unless --iters says more, and skips a split that has results. So
    # these go in the suite's folder, where another suite cannot find them.
    evaluation=(
        "cp {folder}/{files} datasets/R2R/annotations/",
        "(cd nav_src && for split in R2R_{each}_instr; do "
        "python NavGPT.py --val_env_name $split --output_dir {folder}/navgpt "
        "--iters $(grep -c '\"instr_id\":' {folder}/$split.json) || exit; done)",
    ),
    results="{folder}/navgpt/preds/submit_R2R_{each}_instr.json",
    naming_keys=("instr_id", "instruction_id", "id"),
    recipe_trains=False,
    any_ending=False,
    records=records,
)
