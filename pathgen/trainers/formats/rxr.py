"""RxR's guide records."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.shapes.r2r import singles_of
from pathgen.styles.loader import style_from_toml
from pathgen.text.words import is_foreign
from pathgen.trainers.shared.target import Job, Records, Target, instruction_number


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        split = job.screening.split_of(source, episode) or "train"
        for index, text, record in singles_of(episode):
            language = record.get("language") or _language_of(text, source, episode)
            if "instruction_id" not in record:
                record["instruction_id"] = instruction_number(source, episode, index)
                # Nobody spoke these words, so they have no times.
                record["timed_instruction"] = [{"word": word} for word in text.split()]
                record["edit_distance"] = 0.0
            defaults = {"annotator_id": 0, "split": split, "language": language}
            yield defaults | record | {"instruction": text}


def _language_of(text: str, source: Dataset, episode: Episode) -> str:
    made = source.provenance.of_episode(episode)
    if made.template:
        if language := style_from_toml(made.template, str(made.style)).language:
            return language
        raise source.error(
            episode,
            f"RxR names each text's language, and template {made.style} does not. Put a line such "
            'as `language = "zh-CN"` at its top, and word the routes again.',
        )
    if is_foreign(text.split(), None):
        raise source.error(episode, 'it is not English. Give it a `language`, such as "zh-CN".')
    return "en-US"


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
