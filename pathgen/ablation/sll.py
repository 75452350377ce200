"""Examples for the spatial language loss: every spatial word is masked, and nothing else."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from pathgen.ablation.ablate import hiding
from pathgen.ablation.masks import members
from pathgen.datasets.edits import edited
from pathgen.datasets.episode import DERIVED_FROM_WORDS
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode
from pathgen.datasets.runner import Run
from pathgen.datasets.shapes.r2r import singles_of
from pathgen.datasets.tokens import WordPieces, word_pieces
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_stream
from pathgen.registry import check_choice
from pathgen.text.lexicon import SPATIAL
from pathgen.text.taggers import TAGGERS
from pathgen.text.words import TOKEN
from pathgen.trainers.shared.screening import Screening

IGNORED = -100  # PyTorch's cross-entropy skips this label.


def mask_spatial(token_ids: Any, *, vocab: StrPath | None = None) -> tuple[Any, Any]:
    r"""Mask the spatial words in a batch of BERT's token ids, for the spatial language loss.

    It goes by the ids alone, so it masks every left and right.

    Args:
        token_ids: One sequence of ids or a batch of them: a tensor, an array or lists.
        vocab: BERT's vocab.txt. The default is bert-base-uncased's, which is fetched on first use.

    Returns:
        The ids with [MASK] for each spatial word, and labels: those words' ids, and -100 elsewhere.
        A tensor gives tensors on its device, an array gives arrays, and lists give lists.

    Examples:
        >>> from pathlib import Path
        >>> pieces = "[PAD] [UNK] [CLS] [SEP] [MASK] turn left right".split()
        >>> _ = Path("vocab.txt").write_text("\n".join(pieces))
        >>> pathgen.mask_spatial([2, 5, 6, 3], vocab="vocab.txt")  # [CLS] turn left [SEP]
        ([2, 5, 4, 3], [-100, -100, 6, -100])
    """
    pieces = word_pieces(vocab)
    if hasattr(token_ids, "new_tensor"):
        inputs, labels = _masked(np.array(token_ids.tolist()), pieces)
        return token_ids.new_tensor(inputs), token_ids.new_tensor(labels)
    if isinstance(token_ids, np.ndarray):
        return _masked(token_ids, pieces)
    if len(token_ids) and np.ndim(token_ids[0]):
        rows = [mask_spatial(list(row), vocab=vocab) for row in token_ids]
        return [row[0] for row in rows], [row[1] for row in rows]
    inputs, labels = _masked(np.array(token_ids), pieces)
    return inputs.tolist(), labels.tolist()


def _masked(token_ids: np.ndarray, pieces: WordPieces) -> tuple[np.ndarray, np.ndarray]:
    ids = token_ids.astype(np.int64)
    if ids.size and not 0 <= ids.min() <= ids.max() < len(pieces.pieces):
        raise PathgenError("A token id is not in the vocabulary. Give the `vocab` that made them.")
    spatial = np.isin(ids, [pieces.id_of[word] for word in SPATIAL & pieces.id_of.keys()])
    spatial[..., :-1] &= ~pieces.continues[ids[..., 1:]]  # "up" is no word in "up ##hol ##stered".
    return np.where(spatial, pieces.mask, ids), np.where(spatial, ids, IGNORED)


def write_sll(
    source: Source,
    out: StrPath,
    *,
    tagger: str = "nav",
    vocab: StrPath | None = None,
    allow_held_out: bool = False,
) -> dict[str, int]:
    r"""Write examples for the spatial language loss, one an instruction.

    They are only for training, so held-out paths and false text are refused.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        out: The file: .json or .jsonl, or either with .gz. Each record has its episode's keys, the
            masked `instruction`, the hidden words as `targets`, `input_ids` and `labels`.
        tagger: "nav", which knows commands and that "right there" names no side, or "nltk", as in
            the paper.
        vocab: BERT's vocab.txt. The default is bert-base-uncased's, which is fetched on first use.
        allow_held_out: Take held-out houses and paths too, as for a validation loss.

    Returns:
        The counts of `instructions`, of their `targets`, and of those `without_target`.

    Examples:
        >>> from pathlib import Path
        >>> pieces = "[PAD] [UNK] [CLS] [SEP] [MASK] turn left right".split()
        >>> _ = Path("vocab.txt").write_text("\n".join(pieces))
        >>> pathgen.write_sll("demo", "sll.jsonl", vocab="vocab.txt")["instructions"]
        960
    """
    check_choice("tagger", tagger, TAGGERS)
    source = read(source)
    pieces = word_pieces(vocab)
    counts = Counter(instructions=0, targets=0, without_target=0)
    options = {"source": source.name, "sll": True, "tagger": tagger, "vocab": vocab and str(vocab)}
    run = Run("ablate", options, source.data, source.provenance)
    screening = Screening([source])

    def examples() -> Iterator[bytes]:
        for episode in source:
            run.scans.add(episode.scan)
            screening.add(source, episode)
            singles = singles_of(episode.without(DERIVED_FROM_WORDS))
            for instr_id, (_, text, record) in zip(episode.instr_ids(), singles, strict=True):
                example = _example(text, tagger, pieces)
                targets = len(example["targets"])
                counts.update(instructions=1, targets=targets, without_target=0 if targets else 1)
                yield encode([record | {"instr_id": instr_id} | example])
        screening.refuse_for_training(allow_held_out)
        if not counts["targets"]:
            raise PathgenError(
                f"{source.name} has no English spatial word, so its examples would teach nothing. "
                "Give English instructions."
            )

    # What a stream has taken cannot be taken back.
    run.write(out, list(examples()) if is_stream(out) else examples())
    return dict(counts)


def _example(text: str, tagger: str, pieces: WordPieces) -> dict[str, Any]:
    tokens = list(TOKEN.finditer(text))
    targets = [tokens[at] for at in members(tuple(token[0] for token in tokens), "spatial", tagger)]
    inputs, labels, done = [pieces.cls], [IGNORED], 0
    for target in targets:
        plain, hidden = pieces(text[done : target.start()])[1:-1], pieces(target[0])[1:-1]
        inputs += plain + [pieces.mask] * len(hidden)
        labels += [IGNORED] * len(plain) + hidden
        done = target.end()
    rest = pieces(text[done:])[1:]
    return {
        "instruction": edited(text, hiding(text, targets)),
        "targets": [target[0] for target in targets],
        "input_ids": inputs + rest,
        "labels": labels + [IGNORED] * len(rest),
    }
