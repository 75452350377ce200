"""EnvDrop: airsplay/R2R-EnvDrop."""

from pathlib import Path
from typing import Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.tokens import WHOLE_WORD_MASK, r2r_words
from pathgen.files import StrPath
from pathgen.text.words import TOKEN, is_foreign
from pathgen.trainers.shared.target import Job, Records
from pathgen.trainers.shared.trainer import Trainer
from pathgen.trainers.shared.word_list import WordListChecker


class EnvDropChecker(WordListChecker):
    words_remedy = (
        "Add them to its train_vocab.txt, which resizes the embedding: then train the base agent "
        "again, or remove --load. `style=natural` has few."
    )

    def check_file(self, file: Path) -> None:
        super().check_file(file)
        if "@" in file.name:
            self.add("crash", "it reads @ as a sample size", file.name, "Rename it.", "files")

    def check_ids(self, record: dict[str, Any], at: str) -> None:
        super().check_ids(record, at)
        if "_" in str(record.get("path_id")):
            self.add("crash", "its evaluator splits ids at _", at, self.renumber_remedy)

    def check_instruction(self, episode: Episode, index: int, at: str) -> None:
        super().check_instruction(episode, index, at)
        if not episode.instructions[index].strip():
            self.add("drop", "it skips empty text", at, "Run `pathgen describe`.", "instructions")


class EnvDrop(Trainer):
    tokens = 80
    steps = 35
    teacher = "shortest"
    checker = EnvDropChecker

    file = "R2R_{}_envdrop.json"
    suite_file = "R2R_{}.json"  # It loads a split by this name.
    goes = "tasks/R2R/data/{file} in R2R-EnvDrop"
    then = "--train auglistener --aug tasks/R2R/data/{file}, without --selfTrain"
    recipe = (
        "in run/bt_envdrop.bash, replace its own --aug with --aug tasks/R2R/data/{file}, and "
        "remove --selfTrain",
        "if you add words to train_vocab.txt, train the base agent again (run/agent.bash) or "
        "remove --load",
    )

    evaluation = (
        "cp {folder}/{files} tasks/R2R/data/",
        "in train_val of r2r_src/train.py, set val_env_names = {list}",
        "python r2r_src/train.py --train validlistener --submit --name ablations --attn soft "
        "--angleFeatSize 128 --subout max --maxAction 35 --load YOUR_CHECKPOINT",
    )
    results = "snap/ablations/submit_{each}.json"

    writes_integer_ids = True
    mask_token = WHOLE_WORD_MASK

    def count_tokens(self, text: str, vocab: StrPath | None) -> int:
        return len(r2r_words(text)) + 2  # <BOS> and <EOS>

    def records(self, job: Job, source: Dataset, episodes: list[Episode]) -> Records:
        for episode in episodes:
            texts = (text for text in episode.instructions if not text.isascii())
            if any(is_foreign(TOKEN.findall(text), None) for text in texts):
                problem = "its text is in another script, so EnvDrop would read it all as <UNK>."
                raise source.error(episode, f"{problem} For a word list of yours, use `to=r2r`.")
            yield episode.to_record()


TRAINER = EnvDrop()
