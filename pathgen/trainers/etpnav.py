"""ETPNav's fine-tuning: MarSaKi/ETPNav. It reads VLN-CE's episodes, with BERT's ids for words."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.tokens import word_pieces
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.text.words import MASK
from pathgen.trainers.shared.target import Job, Records
from pathgen.trainers.vln_ce import UNKNOWN, VlnCe, VlnCeChecker

BERT_ROWS = 30_522
SIMULATORS = 8  # On each GPU, in run_r2r/main.bash.
_IDS_REMEDY = "Export the episodes that this file was made from with `to=etpnav`."


class EtpNavChecker(VlnCeChecker):
    """Unlike VLN-CE it pads ids itself, and trains with no ground-truth file."""

    def check_contents(self) -> None:
        name, records = self.source.name, self._stored.get("episodes")
        if not isinstance(records, list):
            super().check_contents()  # It says that this is no VLN-CE file.
            return
        self.records = self.instructions = len(records)
        if not records:
            self.add("crash", "it has no records", name, "Check the file.", "files")
        vocabulary = self._stored.get("instruction_vocab")
        if not (isinstance(vocabulary, dict) and isinstance(vocabulary.get("word_list"), list)):
            problem = "it needs `instruction_vocab` with a `word_list`"
            self.add("crash", problem, name, "Add one. It may be empty.", "files")
        scenes = set()
        for episode in self._loaded(records):
            at, words = f"episode_id {episode.episode_id}", episode.instruction
            scenes.add(episode.scene_id)
            self._check_episode(episode, at)
            self._check_token_ids(words.instruction_tokens, at)
            self.check_length(words.instruction_text, words.instruction_tokens, at)
        if 1 < len(scenes) < SIMULATORS:
            problem = f"it shares the houses among {SIMULATORS} simulators, and stops with too few"
            remedy = f"Add houses, or run it on one GPU with NUM_ENVIRONMENTS {len(scenes)}."
            self.add("crash", problem, f"{len(scenes)} houses", remedy, "files")

    def _check_token_ids(self, ids: list[int], at: str) -> None:
        if max(ids, default=0) >= BERT_ROWS:
            problem = f"it loads them, but ids pass BERT's {BERT_ROWS:,} embeddings"
            self.add("crash", problem, f"{at} has {max(ids)}", _IDS_REMEDY)
        # VLN-CE's word ids fit the embedding, so nothing but this would tell of them.
        if self._can_count_tokens and ids[:1] != [word_pieces(self.vocab).cls]:
            problem = "it reads the ids as BERT's, but they do not start with [CLS]"
            self.add("unknown_words", problem, at, _IDS_REMEDY, "instructions")


class EtpNav(VlnCe):
    tokens = 80
    steps = 15  # They go to waypoints that it predicts, for which the viewpoints stand in.
    checker = EtpNavChecker

    file = "{}_etpnav.json.gz"
    goes = "data/datasets/{file} in ETPNav"
    then = "TASK_CONFIG.DATASET.DATA_PATH data/datasets/{file}"
    recipe = (
        "in run_r2r/main.bash, add {flag} to the end of flag1, and change its --exp_name",
        "bash run_r2r/main.bash train 2333",
    )

    evaluation = (
        "for split in {each}; do python run.py --exp_name ablations --run-type eval "
        "--exp-config run_r2r/iter_train.yaml EVAL.CKPT_PATH_DIR YOUR_CHECKPOINT "
        "IL.back_algo control EVAL.SPLIT $split "
        "TASK_CONFIG.DATASET.DATA_PATH {folder}/${{split}}_etpnav.json.gz "
        "TASK_CONFIG.TASK.NDTW.GT_PATH {folder}/${{split}}_etpnav_gt.json.gz; done",
    )
    results = "data/logs/eval_results/ablations/stats_ep_ckpt_*_{each}_r0_w1.json"

    mask_token = MASK

    def count_tokens(self, text: str, vocab: StrPath | None) -> int:
        return len(word_pieces(vocab)(text))

    def check_options(self, job: Job) -> None:
        if str(job.vocab).lower().endswith(".json.gz"):
            raise PathgenError(
                "ETPNav reads BERT's ids, not VLN-CE's. Give `vocab=` a BERT vocab.txt, or none."
            )
        super().check_options(job)

    def further_steps(self, job: Job) -> list[str]:
        if not 1 < (houses := len(job.scans)) < SIMULATORS:
            return []
        return [f"with only {houses} houses, run it on one GPU with NUM_ENVIRONMENTS {houses}"]

    def warn_of_evaluation(self, job: Job) -> None:
        """BERT's ids fit every checkpoint."""

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        # VLN-CE gets no words, or it would number them and warn of its own limits.
        blank = [one.changed(instructions=[""] * len(one.instructions)) for one in episodes]
        places = super().records(replace(job, word_ids={UNKNOWN: 1}), source, blank)
        texts = ((episode, text) for episode in episodes for text in episode.instructions)
        for record, (episode, text) in zip(places, texts, strict=True):
            words = {
                "instruction_text": text,
                "instruction_tokens": job.ids_of(text, source, episode),
            }
            yield record | {"instruction": words}

    def write(self, job: Job, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        """Its loader needs a word list but looks nothing up, so this one has only the markers."""
        super().write(replace(job, vocab=None), stream, chunks)


TRAINER = EtpNav()
