"""Recurrent-VLN-BERT: YicongHong/Recurrent-VLN-BERT. Its --aug has one record an instruction."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import singles_of
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import R2R_KEYS, Job, Records, Trainer

TOKENS = 80


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        for index, text, record in singles_of(episode):
            ids = job.bert_ids(text, source, episode)
            if len(ids) > TOKENS:
                ids[TOKENS - 1 :] = [job.pieces.sep]
                job.notes[f"instructions were cut to {TOKENS} tokens"] += 1
            record["path_id"] = record.pop("instr_id", f"{episode.path_id}_{index}")
            ids += [job.pieces.pad] * (TOKENS - len(ids))
            yield record | {"instructions": [text], "instr_enc": ids}


def check(checker: Checker) -> None:
    checker.check_no_at_sign()
    held_out = checker.screening.held_out(checker.source.data)
    for record, episode, at in checker.records():
        unread = len(episode.instructions) - 1
        if unread > 0 and record.keys() >= {*R2R_KEYS, "instr_enc"}:
            problem = "as --aug, it reads only a record's first instruction"
            checker.add("drop", problem, at, checker.export_remedy, "instructions", unread)
        if held_out.split_of_house(episode.scan) == "test":
            problem = "it knows no scan of R2R's test split"
            checker.add("crash", problem, at, "Sample from --env train.")


TRAINER = Trainer(
    name="recurrent-vln-bert",
    tokens=TOKENS,
    steps=15,
    teacher="shortest",
    if_key_missing="drop",  # As --aug, it skips such a record and says nothing.
    check=check,
    file="{}_recurrent_aug.json",
    goes="data/{file} in Recurrent-VLN-BERT",
    flag="--train auglistener --aug data/{file}",
    then=("in run/train_agent.bash, replace its own --aug with --aug data/{file}",),
    evaluate_with="r2r",
    naming_keys=("instr_id",),
    records=records,
    token_key="instr_enc",
    single=True,
    padded=True,
)
