"""Making a file's records again from its edited episodes.

The keys that follow from a text change with it: its token ids, its spans, and those that restate
it, such as RxR's `timed_instruction`.
"""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import msgspec

from pathgen.datasets.edits import DESCRIBED, MASKED, Edit, edited
from pathgen.datasets.episode import (
    DERIVED_FROM_WORDS,
    FALSE_TEXT,
    RESTATED_WORDS,
    SPANS,
    TOKEN_IDS,
    Episode,
)
from pathgen.datasets.records import Record
from pathgen.datasets.shapes.shape import Entry, Raw, Shape
from pathgen.datasets.tokens import habitat_words, word_pieces
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, read_json
from pathgen.text.words import MASK, TOKEN

PAD, BERT_CLS = 0, 101
Ids = list[int]
SAMPLES = 200  # How many records show how a file's token ids were made.
_GIVE_VOCAB = "give `vocab=` the BERT vocab.txt or the VLN-CE file whose words made it"
# Keys that say nothing true of a wholly new text.
_OUTDATED = {*DERIVED_FROM_WORDS, "language"} - {*TOKEN_IDS, SPANS}


class _Words(msgspec.Struct):
    word_list: list[str]


class _Release(msgspec.Struct):
    instruction_vocab: _Words


class Rewriter:
    """Call `records` with each chunk of one pass over a dataset that has a file."""

    def __init__(self, shape: Shape, vocab: StrPath | None) -> None:
        self._shape, self._vocab = shape, vocab
        self._samples: list[Record] = []
        self._encoders: dict[str, Encoder | None] = {}
        self._lacks_token_ids = False

    def records(self, episodes: list[Episode]) -> list[Record]:
        raws = [episode.raw for episode in episodes if episode.raw]
        if not self._samples:
            self._samples = [entry.record for raw in raws for entry in raw.entries][:SAMPLES]
        each = zip(episodes, raws, strict=True)
        return [record for episode, raw in each for record in self._records_of(episode, raw)]

    def warn_of_features(self) -> None:
        if self._lacks_token_ids:
            warn(
                f"{self._shape.file.path} has no token ids. If your agent reads stored text "
                "features, as RxR's baseline in VLN-CE does, make them anew, or it gets the old "
                "words."
            )

    def _records_of(self, episode: Episode, raw: Raw) -> Iterator[Record]:
        shape, end = self._shape, 0
        spans, false_text = episode.extra.get(SPANS), episode.extra.get(FALSE_TEXT)
        for entry in raw.entries:
            start, end = end, end + len(shape.texts(entry.record))
            record = self._with_texts(entry, episode.instructions[start:end], raw.edits or ())
            if raw.edits is not None:
                # Beside a `path`, a key `spans` is the user's and not ours.
                if not record.get("path"):
                    record = shape.noted(record, SPANS, spans[start:end] if spans else None)
                if false_text or DESCRIBED in raw.edits:
                    record = shape.noted(record, FALSE_TEXT, false_text)
            yield {entry.key: record} if entry.key is not None else record

    def _with_texts(self, entry: Entry, new: list[str], edits: Collection[str]) -> Record:
        """Return the record with these texts, which `edits` of these kinds have made."""
        shape, record = self._shape, entry.record
        words, text_key, old = shape.words(record), shape.text_key(record), shape.texts(record)
        if not old and not words.keys().isdisjoint(TOKEN_IDS):
            raise PathgenError(
                f"{shape.where(entry)} has token ids but no words. Give `text=` KEY, or the file "
                "that it was encoded from."
            )
        if new == old:
            return record
        changes: Record = {text_key: new[0] if isinstance(words[text_key], str) else new}
        # With `text=`, other keys may go with the record's usual text, which stays.
        is_second_text = text_key not in shape.text_keys and any(map(words.get, shape.text_keys))
        for key in filter(words.get, TOKEN_IDS):
            if ids := self._ids(key, words[key], old, new):
                changes[key] = ids
            elif not is_second_text:
                raise self._stale(entry, key, _GIVE_VOCAB)
        self._lacks_token_ids |= text_key == "instruction_text" and len(changes) == 1
        if not is_second_text:
            changes |= self._restatements(entry, old, new, edits)
        return shape.with_words(record, changes)

    def _restatements(
        self, entry: Entry, old: list[str], new: list[str], edits: Collection[str]
    ) -> Record:
        words = self._shape.words(entry.record)
        if DESCRIBED in edits:
            return dict.fromkeys(filter(words.get, _OUTDATED))
        changes: Record = {}
        for key in filter(words.get, RESTATED_WORDS):
            try:
                changes[key] = _restated(words[key], old, new)
            except (ValueError, TypeError, SyntaxError):
                if MASKED in edits:
                    raise self._stale(entry, key, "give a `token=` that is one token") from None
                # A repair has added words, which have no times.
                changes |= dict.fromkeys(filter(words.get, [key, "chunk_view"]))
        return changes

    def _stale(self, entry: Entry, key: str, remedy: str) -> PathgenError:
        return PathgenError(
            f"{self._shape.where(entry)}: its `{key}` cannot be made from its text, so an agent "
            f"that reads it would get the old words. Remove that key, or {remedy}."
        )

    def _ids(self, key: str, stored: Any, old: list[str], new: list[str]) -> Any:
        """None unless encoding the old texts gives just the ids that are stored."""
        if not (lists := _id_lists(stored, len(old))):
            return None
        if key not in self._encoders:
            shape, samples = self._shape, lists.copy()
            for record in self._samples:
                samples += _id_lists(shape.words(record).get(key), len(shape.texts(record))) or ()
            self._encoders[key] = _encoder_of(samples, shape.word_list, self._vocab)
        encode, each = self._encoders[key], list(zip(new, old, lists, strict=True))
        if not encode or any(encode(was, was, ids) != ids for _, was, ids in each):
            return None
        made = [encode(now, was, ids) for now, was, ids in each]
        return made if isinstance(stored[0], list) else made[0]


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


def _encoder_of(
    samples: list[Ids], word_list: Sequence[str], vocab: StrPath | None
) -> Encoder | None:
    """The file's word list, or else BERT's pieces. The caller checks it on every text.

    The waypoint trainers' files keep a word list beside BERT's ids, which all begin with [CLS].
    """
    pads = any(ids[-1:] == [PAD] for ids in samples)
    firsts = {ids[0] for ids in samples if ids}
    if vocab and str(vocab).lower().removesuffix(".gz").endswith(".json"):
        word_list, vocab = read_json(vocab, _Release).instruction_vocab.word_list, None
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


def _id_lists(stored: Any, count: int) -> list[Ids] | None:
    """What a record holds under a key of token ids, as a list for each of its `count` texts."""
    if not (isinstance(stored, list) and stored):
        return None
    lists = stored if isinstance(stored[0], list) else [stored]
    sound = all(isinstance(ids, list) and all(type(id) is int for id in ids) for ids in lists)
    return lists if sound and len(lists) == count else None


def _restated(stored: Any, old: list[str], new: list[str]) -> Any:
    """`stored` with the changes from the `old` texts to the `new`. It raises ValueError unless
    they are token for token."""
    if isinstance(stored, str) and stored.startswith("[["):  # FGR2R prints its list as Python does.
        return repr(_restated(ast.literal_eval(stored), old, new))
    if len(old) > 1:
        # FGR2R restates only the first three of a record's texts.
        each = zip(stored, old[: len(stored)], new[: len(stored)], strict=True)
        return [_restated(part, [was], [now]) for part, was, now in each]
    pieces: list[str] = []
    _each_piece(stored, pieces.append)
    changed = _changed(pieces, old[0], new[0])
    return _each_piece(stored, lambda _: next(changed))


def _each_piece(stored: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(stored, list):
        return [_each_piece(part, change) for part in stored]
    if isinstance(stored, dict):
        if "word" not in stored:
            raise ValueError("no word")
        return stored | {"word": _each_piece(stored["word"], change)}
    return change(stored) if isinstance(stored, str) else stored


def _changed(pieces: list[str], old: str, new: str) -> Iterator[str]:
    """The pieces may be lemmas, in lower case and with no punctuation."""
    tokens = [list(TOKEN.finditer(piece)) for piece in pieces]
    restating = [token[0].lower() for of_piece in tokens for token in of_piece]
    pairs = list(zip(TOKEN.findall(old), TOKEN.findall(new), strict=True))
    if all(map(_is_word, restating)):
        pairs = [pair for pair in pairs if _is_word(pair[0])]
    matcher = SequenceMatcher(None, [was.lower() for was, _ in pairs], restating, autojunk=False)
    new_words: dict[int, str] = {}
    for _, first, after, start, end in matcher.get_opcodes():
        for at, (was, word) in enumerate(pairs[first:after] if start < end else ()):
            if word != was:
                new_words[min(start + at, end - 1)] = word
    done = 0
    for piece, of_piece in zip(pieces, tokens, strict=True):
        edits = [
            Edit(*token.span(), token[0], _cased(new_words[at], token[0]), MASKED)
            for at, token in enumerate(of_piece, start=done)
            if at in new_words
        ]
        yield edited(piece, edits)
        done += len(of_piece)


def _is_word(token: str) -> bool:
    return bool(re.match(r"\w", token))


def _cased(word: str, like: str) -> str:
    return word.lower() if word.istitle() and like.islower() else word
