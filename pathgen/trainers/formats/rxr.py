"""RxR's guide records."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import singles_of
from pathgen.trainers.shared.target import Job, Records, Target, instruction_number


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    if "template" in source.meta:
        job.notes["paths from your own template are labelled en-US"] += len(episodes)
    for episode in episodes:
        split = job.screening.split_of(source, episode) or "train"
        defaults = {"annotator_id": 0, "split": split, "language": "en-US"}
        for index, text, record in singles_of(episode):
            if "instruction_id" not in record:
                record["instruction_id"] = instruction_number(source, episode, index)
                # Nobody spoke these words, so they have no times.
                record["timed_instruction"] = [{"word": word} for word in text.split()]
                record["edit_distance"] = 0.0
            yield defaults | record | {"instruction": text}


TRAINER = Target(
    name="rxr",
    file="rxr_{}_guide.jsonl.gz",
    goes="beside rxr_train_guide.jsonl.gz, as rxr_SPLIT_guide.jsonl.gz",
    flag="give your loader SPLIT as a split",
    writes_integer_ids=True,
    naming_keys=("instruction_id",),
    recipe_trains=False,
    records=records,
)
