"""Checking trainers that look whole words up in R2R's train_vocab.txt."""

from collections import Counter

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.tokens import r2r_words
from pathgen.files import StrPath, read_text
from pathgen.trainers.shared.check import Checker
from pathgen.trainers.shared.trainer import Trainer
from pathgen.world.data import VOCABULARY

SHOWN_WORDS = 10
_PROBLEM = "it reads words as <UNK>"


class WordListChecker(Checker):
    words_remedy = "Add them to its train_vocab.txt before training. `style=natural` has few."

    def __init__(self, source: Dataset, trainer: Trainer, vocab: StrPath | None) -> None:
        super().__init__(source, trainer, vocab)
        self._unknown: Counter[str] = Counter()
        self._known: set[str] | None = None
        if path := vocab or source.data.find(VOCABULARY):
            self._known = {word.strip() for word in read_text(path).splitlines()}
        else:
            remedy = "Run `pathgen data download`, or give `vocab=`."
            self.add("warning", "unknown words were not looked for", source.name, remedy, "files")

    def check_instruction(self, episode: Episode, index: int, at: str) -> None:
        if self._known is None:
            return
        if unknown := set(r2r_words(episode.instructions[index])) - self._known:
            self._unknown.update(unknown)
            self.add("unknown_words", _PROBLEM, at, self.words_remedy, "instructions")

    def check_contents(self) -> None:
        super().check_contents()
        if self._unknown:
            commonest = sorted(self._unknown, key=lambda word: (-self._unknown[word], word))
            shown = (f"{word} ({self._unknown[word]:,})" for word in commonest[:SHOWN_WORDS])
            self.findings[_PROBLEM].example = ", ".join(shown)
