"""DUET's pre-training: cshizhe/VLN-DUET. It reads one line an instruction."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.singles import singles_of
from pathgen.trainers.shared.bert import BertChecker, BertTrainer
from pathgen.trainers.shared.target import Job, Records


class DuetPretrainChecker(BertChecker):
    ids_key = "instr_encoding"
    single = True


class DuetPretrain(BertTrainer):
    tokens = 200
    steps = 20
    step_unit = "viewpoints"
    keys = ("instr_id", "scan", "path", "heading", "instr_encoding")
    checker = DuetPretrainChecker

    file = "R2R_{}_duet_pretrain.jsonl"
    goes = "datasets/R2R/annotations/pretrain_map/{file} in VLN-DUET"
    then = (
        'add "../datasets/R2R/annotations/pretrain_map/{file}" to train_traj_files in '
        "pretrain_src/config/r2r_pretrain.json"
    )

    evaluation = ("pre-training does not navigate, so write the suite with `to=` duet",)
    results = None

    naming_keys = ("instr_id",)

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        for episode in episodes:
            for index, text, record in singles_of(episode):
                words = {"instruction": text, "instr_encoding": job.ids_of(text, source, episode)}
                yield {"instr_id": f"{episode.path_id}_{index}"} | record | words


TRAINER = DuetPretrain()
