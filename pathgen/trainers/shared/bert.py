"""Trainers that read BERT's ids ready made from the file."""

from typing import Any

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import Job, Records
from pathgen.trainers.shared.trainer import R2R_KEYS, Trainer


class BertChecker(Checker):
    """`ids_key` holds a list of ids for each instruction or, in a `single` record, the one list."""

    ids_key = "instr_encodings"
    single = False

    def stored_token_ids(self, record: dict[str, Any], count: int, at: str) -> list[list[int]]:
        if self.ids_key not in record:
            return []
        stored = record[self.ids_key]
        try:
            encodings = msgspec.convert([stored] if self.single else stored, list[list[int]])
        except msgspec.ValidationError:
            encodings = []
        if len(encodings) < (1 if self.single else count):
            problem = f"`{self.ids_key}` needs ids for each instruction"
            self.add("crash", problem, at, self.export_remedy)
        else:
            self.check_padding(encodings, at)
        return encodings

    def check_padding(self, encodings: list[list[int]], at: str) -> None:
        if any(ids[-1:] == [0] for ids in encodings):
            self.add("warning", "it reads padding as text", at, self.export_remedy)


class BertTrainer(Trainer):
    """R2R's records with `instr_encodings`. They are unpadded, or padding would be read as text."""

    keys: tuple[str, ...] = (*R2R_KEYS, "instr_encodings")
    encodes_text = True
    checker: type[Checker] = BertChecker

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        for episode in episodes:
            encodings = [job.ids_of(text, source, episode) for text in episode.instructions]
            yield episode.to_record() | {"instr_encodings": encodings}
