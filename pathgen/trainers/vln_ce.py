"""VLN-CE: jacobkrantz/VLN-CE. Its episodes are positions in Habitat's frame."""

from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.tokens import WHOLE_WORD_MASK, habitat_words
from pathgen.errors import PathgenError, warn
from pathgen.files import read_json
from pathgen.trainers.shared import habitat
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.habitat import PAD, UNKNOWN
from pathgen.trainers.shared.target import Job, Trainer, refuse_unknown

TOKENS = 200
EMBEDDING_ROWS = 2504
PREPROCESSED = "data/datasets/R2R_VLNCE_v1-3_preprocessed/train/train.json.gz"
_CONFIG = "vlnce_baselines/config/r2r_baselines/cma.yaml"
_PREPROCESSED_REMEDY = (
    "Use VLN-CE's preprocessed release, or export the episodes that this file was made from with "
    f"`vocab=` {PREPROCESSED}."
)
_TRUTH_REMEDY = (
    "Keep the _gt.json.gz that came with it beside it, or take NDTW out of "
    "TASK_CONFIG.TASK.MEASUREMENTS."
)


def word_ids(job: Job, text: str, source: Dataset, episode: Episode) -> list[int]:
    """Return the padded ids of a text. With no `vocab=`, its new words join the list."""
    known, words = job.word_ids, habitat_words(text)
    if job.vocab:
        ids = [known.get(word, known[UNKNOWN]) for word in words]
        unknown = sum(word not in known for word in words if word != WHOLE_WORD_MASK.strip())
        refuse_unknown(unknown, len(ids), source, episode)
    else:
        ids = [known.setdefault(word, len(known)) for word in words]
    job.notes["instructions have a word that `vocab=` lacks"] += int(known[UNKNOWN] in ids)
    job.notes[f"instructions were cut to {TOKENS} tokens"] += int(len(ids) > TOKENS)
    return (ids + [0] * TOKENS)[:TOKENS]


def layout(job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
    words = [PAD, UNKNOWN]
    if job.vocab:
        words = read_json(job.vocab, habitat.Release).instruction_vocab.word_list
    if words[:1] != [PAD] or UNKNOWN not in words:
        raise PathgenError(
            f"The word_list of {job.vocab} must start with {PAD} and hold {UNKNOWN}. "
            "Give `vocab=` one of VLN-CE's .json.gz files."
        )
    job.word_ids = {word: index for index, word in enumerate(words)}
    habitat.write(stream, chunks, words if job.vocab else job.word_ids)


def advice(job: Job) -> list[str]:
    if job.vocab and len(job.word_ids) == EMBEDDING_ROWS:
        return []
    if job.screening.evaluation_only() or job.screening.masked_text:  # As in a suite.
        warn(f"These word ids fit no released checkpoint. For one, give `vocab=` {PREPROCESSED}.")
    if job.evaluation_only:
        return []
    return [
        "since these word ids fit no released embedding, end that command with "
        "MODEL.INSTRUCTION_ENCODER.use_pretrained_embeddings False "
        f"MODEL.INSTRUCTION_ENCODER.vocab_size {len(job.word_ids)}, and export what you "
        f"evaluate on with this file as --vocab. Or export again with --vocab {PREPROCESSED}"
    ]


def check(checker: Checker) -> None:
    words, loaded = habitat.check(checker, EMBEDDING_ROWS, _PREPROCESSED_REMEDY)
    if words is not None and len(words) != EMBEDDING_ROWS:
        problem = "its released embeddings are of other words"
        checker.add_for_file("warning", problem, _PREPROCESSED_REMEDY, f"{len(words):,} words")
    if (truth_file := habitat.truth_path(checker.source.file or checker.source.name)).is_file():
        truths = read_json(truth_file, dict[str, msgspec.Raw])
        for episode, at in loaded:
            if str(episode.episode_id) not in truths:
                checker.add("crash", "nDTW finds no ground truth for it", at, _TRUTH_REMEDY)
    elif loaded:
        problem = "nDTW needs a ground-truth file, in training too, and none is beside this one"
        checker.add_for_file("warning", problem, _TRUTH_REMEDY, str(truth_file))
    lengths = {len(episode.instruction.instruction_tokens) for episode, _ in loaded}
    if len(lengths) > 1:
        problem = "it loads them, but cannot batch word ids that are not padded alike"
        example = f"from {min(lengths)} to {max(lengths)} ids"
        checker.add_for_file("crash", problem, _PREPROCESSED_REMEDY, example)


TRAINER = Trainer(
    name="vln-ce",
    tokens=TOKENS,
    steps=habitat.MAX_ACTIONS,  # They are of 0.25 m or 15°, and only the mesh can count them truly.
    count_tokens=lambda text, vocab: len(habitat_words(text)),
    check=check,
    file="{}_vln_ce.json.gz",
    goes="data/datasets/{file} in VLN-CE, with {side} beside it",
    flag=(
        "TASK_CONFIG.DATASET.DATA_PATH data/datasets/{file} "
        "TASK_CONFIG.TASK.NDTW.GT_PATH data/datasets/{side} IL.DAGGER.update_size {records}"
    ),
    then=(
        "python run.py --run-type train --exp-config " + _CONFIG + " {flag} "
        # Its defaults would overwrite the baseline's checkpoints, and clear its trajectories.
        "CHECKPOINT_FOLDER data/checkpoints/{stem} TENSORBOARD_DIR data/tensorboard_dirs/{stem} "
        "IL.DAGGER.lmdb_features_dir data/trajectories_dirs/{stem}/trajectories.lmdb",
        "mind that {side} follows the graph's edges, and was not checked against the mesh",
    ),
    evaluation=(
        "mkdir -p ablations",
        # As it is, it saves only the means.
        "sed -i 's/json.dump(aggregated_stats/json.dump(stats_episodes/' "
        "vlnce_baselines/common/base_il_trainer.py",
        "for split in {each}; do python run.py --run-type eval --exp-config " + _CONFIG + " "
        "EVAL_CKPT_PATH_DIR YOUR_CHECKPOINT RESULTS_DIR ablations EVAL.SPLIT $split "
        "TASK_CONFIG.DATASET.DATA_PATH {folder}/${{split}}_vln_ce.json.gz "
        "TASK_CONFIG.TASK.NDTW.GT_PATH {folder}/${{split}}_vln_ce_gt.json.gz; done",
    ),
    results="ablations/stats_ckpt_*_{each}.json",
    advice=advice,
    records=partial(habitat.records, word_ids),
    layout=layout,
    side_file=habitat.GROUND_TRUTH,
    needs_path=True,
    names_meshes=True,
    writes_integer_ids=True,
    mask_token=WHOLE_WORD_MASK,
)
