"""Text as trainers' tokens: BERT's word pieces, or whole words."""

import json
import re
import string
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.errors import PathgenError
from pathgen.files import StrPath, read_text
from pathgen.overwrites import protect

BERT = "google-bert/bert-base-uncased"
# Trainers of whole words split [MASK] into three. To them this is one unknown word.
WHOLE_WORD_MASK = " masked "
_SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


class WordPieces:
    """BERT's uncased tokenizer over a vocab.txt."""

    def __init__(self, path: StrPath) -> None:
        protect(path)
        self.pieces = read_text(path).strip("\n").split("\n")
        self.id_of = {piece.strip(): index for index, piece in enumerate(self.pieces)}
        if missing := [piece for piece in _SPECIAL if piece not in self.id_of]:
            raise PathgenError(
                f"{path} has no line {missing[0]}. Give `vocab=` a BERT vocab.txt, one piece a "
                "line."
            )
        if "" in self.id_of:
            raise PathgenError(
                f"{path}, line {self.id_of[''] + 1} is blank, which shifts every later id. "
                "Give `vocab=` the file as it was released."
            )
        self.pad, _, self.cls, self.sep, self.mask = map(self.id_of.__getitem__, _SPECIAL)
        self.continues = np.array([piece.startswith("##") for piece in self.pieces])
        tokenizer = _bert_tokenizer(self.id_of)
        # No piece crosses a space, and few distinct words occur.
        self.of_word = lru_cache(100_000)(lambda word: list(tokenizer.encode(word).ids))

    def __call__(self, text: str) -> list[int]:
        """The ids of `text`, between CLS and SEP."""
        ids = [self.cls]
        for pieces in map(self.of_word, text.split(" ")):
            ids += pieces
        ids.append(self.sep)
        return ids


def word_pieces(vocab: StrPath | None) -> WordPieces:
    """Over `vocab`, or else over bert-base-uncased's, fetched once from the Hugging Face Hub."""
    path = Path(vocab or _fetch_bert_vocab())
    return _word_pieces(path, path.absolute(), path.is_file() and path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _word_pieces(path: Path, *_version: object) -> WordPieces:
    return WordPieces(path)


@cache
def _fetch_bert_vocab() -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(BERT, "vocab.txt")
    except Exception as error:  # The hub's errors share no base class.
        raise PathgenError(
            f"Cannot fetch the word pieces of {BERT} ({type(error).__name__}). "
            "Give `vocab=` that model's vocab.txt."
        ) from None


def _bert_tokenizer(id_of: dict[str, int]) -> Any:
    from tokenizers import Tokenizer

    off = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    cleaning = dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), True)
    model = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": id_of}
    # tokenizer.json is the one interface that versions 0 and 1 of the library share.
    description = {
        "version": "1.0",
        "added_tokens": [
            {"id": id_of[piece], "content": piece, "special": True, **off} for piece in _SPECIAL
        ],
        "normalizer": {"type": "BertNormalizer", "strip_accents": None, **cleaning},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "max_input_chars_per_word": 100, **model},
    }
    tokenizer = Tokenizer.from_str(json.dumps(description))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def r2r_words(text: str) -> list[str]:
    """As the R2R baseline and EnvDrop split text. A run of marks splits up unless it is dots."""
    words: list[str] = []
    for run in map(str.strip, re.findall(r"\w+|\W+", text.lower())):
        if not run.strip(string.punctuation) and run.strip("."):
            words.extend(run)
        elif run:
            words.append(run)
    return words


def habitat_words(text: str) -> list[str]:
    """As Habitat splits text. It drops commas and question marks."""
    text = re.sub("[,?]", "", text.lower().replace("'s", " 's"))
    return [word for word in map(str.strip, re.findall(r"[\w-]+|[^\w-]+", text)) if word]
