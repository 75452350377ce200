"""EnvDrop: airsplay/R2R-EnvDrop."""

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.tokens import WHOLE_WORD_MASK, r2r_words
from pathgen.text.words import TOKEN, is_foreign
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.target import Job, Records, Trainer


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    for episode in episodes:
        texts = (text for text in episode.instructions if not text.isascii())
        if any(is_foreign(TOKEN.findall(text), None) for text in texts):
            problem = "its text is in another script, so EnvDrop would read it all as <UNK>."
            raise source.error(episode, f"{problem} For your word list, use `to=r2r`.")
        yield episode.to_record()


def check(checker: Checker) -> None:
    checker.check_no_at_sign()
    for record, episode, at in checker.records():
        if "_" in str(record.get("path_id")):
            checker.add("crash", "its evaluator splits ids at _", at, checker.renumber_remedy)
        if empty := sum(not text.strip() for text in episode.instructions):
            remedy = "Run `pathgen describe`."
            checker.add("drop", "it skips empty text", at, remedy, "instructions", empty)


TRAINER = Trainer(
    name="envdrop",
    tokens=80,
    steps=35,
    teacher="shortest",
    count_tokens=lambda text, vocab: len(r2r_words(text)) + 2,  # <BOS> and <EOS>
    words_remedy=(
        "Add them to its train_vocab.txt, which resizes the embedding: then train the base agent "
        "again, or remove --load. `style=natural` has few."
    ),
    check=check,
    file="R2R_{}_envdrop.json",
    split_file_name="R2R_{}.json",
    goes="tasks/R2R/data/{file} in R2R-EnvDrop",
    flag="--train auglistener --aug tasks/R2R/data/{file}, without --selfTrain",
    then=(
        "in run/bt_envdrop.bash, replace its own --aug with --aug tasks/R2R/data/{file}, and "
        "remove --selfTrain",
        "if you add words to train_vocab.txt, train the base agent again (run/agent.bash) or "
        "remove --load",
    ),
    evaluation=(
        "cp {folder}/{files} tasks/R2R/data/",
        "in train_val of r2r_src/train.py, set val_env_names = {list}",
        "python r2r_src/train.py --train validlistener --submit --name ablations --attn soft "
        "--angleFeatSize 128 --subout max --maxAction 35 --load YOUR_CHECKPOINT",
    ),
    results="snap/ablations/submit_{each}.json",
    writes_integer_ids=True,
    mask_token=WHOLE_WORD_MASK,
    records=records,
)
