"""Making a file's token ids anew, in the way that it made them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pathgen.datasets.tokens import habitat_words, word_pieces
from pathgen.files import StrPath
from pathgen.text.words import MASK

PAD, BERT_CLS = 0, 101
Ids = list[int]


class Encoder(NamedTuple):
    """`pads` says whether the file fills each list with zeros. `end` is the id that closes one."""

    ids_of: Callable[[str], Ids]
    pads: bool
    end: int | None = None

    def __call__(self, text: str, old_text: str, old: Ids) -> Ids:
        """The ids of `text`, cut and padded as `old` were."""
        ids = self.ids_of(text)
        was_cut = len(old) < len(self.ids_of(old_text))
        if len(ids) > len(old) and (self.pads or was_cut):
            closes = self.end is not None and self.end in old
            return ids[: len(old) - 1] + ids[-1:] if closes else ids[: len(old)]
        return ids + [PAD] * (len(old) - len(ids) if self.pads else 0)


def encoder_of(
    samples: list[Ids], word_list: Sequence[str], vocab: StrPath | None
) -> Encoder | None:
    """The file's own word list, or else BERT's pieces. The caller checks it on every text.

    The waypoint trainers' files keep a word list beside BERT's ids, which all begin with [CLS].
    """
    pads = any(ids[-1:] == [PAD] for ids in samples)
    firsts = {ids[0] for ids in samples if ids}
    if "<unk>" in word_list and firsts != {BERT_CLS}:
        id_of = {word: index for index, word in enumerate(word_list)}

        def numbered(text: str) -> Ids:
            words = habitat_words(text.replace(MASK, " _mask_ "))  # One unknown word.
            return [id_of.get(word, id_of["<unk>"]) for word in words]

        return Encoder(numbered, pads)
    if not vocab and firsts != {BERT_CLS}:
        return None
    pieces = word_pieces(vocab)
    if firsts == {pieces.cls}:
        return Encoder(pieces, pads, pieces.sep)
    return Encoder(lambda text: pieces(text)[1:-1], pads)


def id_lists(stored: Any, count: int) -> list[Ids] | None:
    """What a record holds under a key of token ids, as a list for each of its `count` texts."""
    if not (isinstance(stored, list) and stored):
        return None
    lists = stored if isinstance(stored[0], list) else [stored]
    sound = all(isinstance(ids, list) and all(type(id) is int for id in ids) for ids in lists)
    return lists if sound and len(lists) == count else None
