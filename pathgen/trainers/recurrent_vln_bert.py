"""Recurrent-VLN-BERT: YicongHong/Recurrent-VLN-BERT. Its --aug has one record an instruction."""

from pathlib import Path

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import read_paths
from pathgen.datasets.shapes.singles import singles_of
from pathgen.files import StrPath
from pathgen.trainers.shared.bert import BertChecker, BertTrainer
from pathgen.trainers.shared.target import Job, Records
from pathgen.trainers.shared.trainer import R2R_KEYS, Trainer


class RecurrentChecker(BertChecker):
    ids_key = "instr_enc"
    single = True

    def __init__(self, source: Dataset, trainer: Trainer, vocab: StrPath | None) -> None:
        super().__init__(source, trainer, vocab)
        test_split = source.data.split_file("test")
        self._test_scans = {path.scan for path in read_paths(test_split)} if test_split else set()

    def check_file(self, file: Path) -> None:
        super().check_file(file)
        if "@" in file.name:
            self.add("crash", "it reads @ as a sample size", file.name, "Rename it.", "files")

    def report_missing(self, keys: str, at: str) -> None:
        self.add("drop", f"as --aug, it skips records with no {keys}", at, self.export_remedy)

    def check_instruction_count(self, count: int, has_keys: bool, at: str) -> None:
        super().check_instruction_count(count, has_keys, at)
        if count > 1 and has_keys:
            problem = "as --aug, it reads only a record's first instruction"
            self.add("drop", problem, at, self.export_remedy, "instructions", count - 1)

    def check_padding(self, encodings: list[list[int]], at: str) -> None:
        if len(encodings[0]) != self.trainer.tokens:
            problem = f"`{self.ids_key}` must be padded to {self.trainer.tokens}"
            self.add("crash", problem, at, self.export_remedy)

    def check_scan(self, name: str, at: str) -> None:
        if name in self._test_scans:
            problem = "it knows no scan of R2R's test split"
            self.add("crash", problem, at, "Sample from --env train.")
        else:
            super().check_scan(name, at)


class RecurrentVlnBert(BertTrainer):
    tokens = 80
    steps = 15
    keys = (*R2R_KEYS, "instr_enc")
    teacher = "shortest"
    checker = RecurrentChecker

    file = "{}_recurrent_aug.json"
    goes = "data/{file} in Recurrent-VLN-BERT"
    then = "--train auglistener --aug data/{file}"
    recipe = ("in run/train_agent.bash, replace its own --aug with --aug data/{file}",)

    evaluation = (
        "these files are for --aug, and its evaluator reads only R2R's own format, so run this "
        "command again with --to r2r",
        "cp {folder}/R2R_{each}.json data/",
        "in train_val of r2r_src/train.py, under `else`, set val_env_names = {list}",
        "in run/test_agent.bash, set name=ablations, --submit 1 and your --load, and run it",
    )
    results = "snap/ablations/submit_{each}.json"

    naming_keys = ("instr_id",)

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        for episode in episodes:
            for index, text, record in singles_of(episode):
                ids = job.ids_of(text, source, episode)
                if len(ids) > self.tokens:
                    ids[self.tokens - 1 :] = [job.pieces.sep]
                    job.notes[f"instructions were cut to {self.tokens} tokens"] += 1
                record["path_id"] = record.pop("instr_id", f"{episode.path_id}_{index}")
                ids += [job.pieces.pad] * (self.tokens - len(ids))
                yield record | {"instructions": [text], "instr_enc": ids}


TRAINER = RecurrentVlnBert()
