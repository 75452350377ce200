"""DUET's pre-training: cshizhe/VLN-DUET. It reads one line an instruction."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import singles_of
from pathgen.trainers.shared.target import Job, Records, Trainer


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        for index, text, record in singles_of(episode):
            words = {"instruction": text, "instr_encoding": job.bert_ids(text, source, episode)}
            yield {"instr_id": f"{episode.path_id}_{index}"} | record | words


TRAINER = Trainer(
    name="duet-pretrain",
    tokens=200,
    steps=20,
    keys=("instr_id", "scan", "path", "heading"),
    file="R2R_{}_duet_pretrain.jsonl",
    goes="datasets/R2R/annotations/pretrain_map/{file} in VLN-DUET",
    flag=(
        'add "../datasets/R2R/annotations/pretrain_map/{file}" to train_traj_files in '
        "pretrain_src/config/r2r_pretrain.json"
    ),
    evaluate_with="duet",
    naming_keys=("instr_id",),
    records=records,
    token_key="instr_encoding",
    single=True,
)
