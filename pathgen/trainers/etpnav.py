"""ETPNav's fine-tuning: MarSaKi/ETPNav. It reads VLN-CE's episodes, with BERT's ids for words."""

from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

from pathgen.datasets.tokens import word_pieces
from pathgen.errors import PathgenError
from pathgen.trainers.shared import habitat
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import Job, Trainer

BERT_ROWS = 30_522
SIMULATORS = 8  # On each GPU, in run_r2r/main.bash.
_IDS_REMEDY = "Export the episodes that this file was made from with `to=etpnav`."


def layout(job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
    if str(job.vocab).lower().endswith(".json.gz"):
        raise PathgenError(
            "ETPNav reads BERT's ids, not VLN-CE's. Give `vocab=` a BERT vocab.txt, or none."
        )
    # Its loader needs a word list, but looks nothing up in it.
    habitat.write(stream, chunks, [habitat.PAD, habitat.UNKNOWN])


def advice(job: Job) -> list[str]:
    if job.evaluation_only or not 1 < (houses := len(job.scans)) < SIMULATORS:
        return []
    return [f"with only {houses} houses, run it on one GPU with NUM_ENVIRONMENTS {houses}"]


def check(checker: Checker) -> None:
    """Unlike VLN-CE it pads ids itself, and trains with no ground-truth file."""
    _, loaded = habitat.check(checker, BERT_ROWS, _IDS_REMEDY)
    for episode, at in loaded:
        ids = episode.instruction.instruction_tokens
        # VLN-CE's word ids fit the embedding, so nothing but this would tell of them.
        if checker.can_count_tokens and ids[:1] != [word_pieces(checker.vocab).cls]:
            problem = "it reads the ids as BERT's, but they do not start with [CLS]"
            checker.add("unknown_words", problem, at, _IDS_REMEDY, "instructions")
        checker.check_length(episode.instruction.instruction_text, ids, at)
    scenes = {episode.scene_id for episode, _ in loaded}
    if 1 < len(scenes) < SIMULATORS:
        problem = f"it shares the houses among {SIMULATORS} simulators, and stops with too few"
        remedy = f"Add houses, or run it on one GPU with NUM_ENVIRONMENTS {len(scenes)}."
        checker.add_for_file("crash", problem, remedy, f"{len(scenes)} houses")


TRAINER = Trainer(
    name="etpnav",
    tokens=80,
    steps=15,  # They go to waypoints that it predicts, for which the viewpoints stand in.
    check=check,
    file="{}_etpnav.json.gz",
    goes="data/datasets/{file} in ETPNav",
    flag="TASK_CONFIG.DATASET.DATA_PATH data/datasets/{file}",
    then=(
        "in run_r2r/main.bash, add {flag} to the end of flag1, and change its --exp_name",
        "bash run_r2r/main.bash train 2333",
    ),
    evaluation=(
        "for split in {each}; do python run.py --exp_name ablations --run-type eval "
        "--exp-config run_r2r/iter_train.yaml EVAL.CKPT_PATH_DIR YOUR_CHECKPOINT "
        "IL.back_algo control EVAL.SPLIT $split "
        "TASK_CONFIG.DATASET.DATA_PATH {folder}/${{split}}_etpnav.json.gz "
        "TASK_CONFIG.TASK.NDTW.GT_PATH {folder}/${{split}}_etpnav_gt.json.gz; done",
    ),
    results="data/logs/eval_results/ablations/stats_ep_ckpt_*_{each}_r0_w1.json",
    advice=advice,
    records=partial(habitat.records, Job.bert_ids),
    layout=layout,
    side_file=habitat.GROUND_TRUTH,
    needs_path=True,
    names_meshes=True,
    writes_integer_ids=True,
)
