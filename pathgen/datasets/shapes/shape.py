"""What a shape of file must tell: where its records are, and where their words are."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, BinaryIO, NamedTuple

from pathgen.datasets.episode import DERIVED_FROM_WORDS, PER_INSTRUCTION
from pathgen.datasets.records import WHOLE_FILE, Placed, Record, encode, known_as, write_encoded
from pathgen.errors import PathgenError
from pathgen.files import StrPath, is_json_lines, is_stream
from pathgen.world.data import Data

_ONE_AN_INSTRUCTION = DERIVED_FROM_WORDS | {"instr_ids", PER_INSTRUCTION}
_NO_OTHER_TEXT = DERIVED_FROM_WORDS | {
    *("path_id", "scan", "path", "heading", "distance", "instr_id", "positions", "account"),
    *("unread_instruction", "unread_instructions"),  # What `text=` has already passed over.
}


class Entry(NamedTuple):
    """A record as it is stored, its place for messages, and its `key` in an object of records."""

    place: str
    record: Record
    key: str = ""


class Unmatched(Exception):
    """A record is sound, but its path is on no graph here."""

    def __init__(self, record: Record, has_z_up: bool = False) -> None:
        self.record, self.has_z_up = record, has_z_up


class Shape:
    """An array or JSON Lines of R2R's records, or of one for each instruction.

    Other shapes override what differs. One object serves one pass over one file.

    Attributes:
        text_keys: Where a record's words usually are. The first that it has is read.
        is_r2r: Whether `ablate` writes R2R's format for it, unless told otherwise.
        takes_spans: Whether a record may gain the key `spans`, and its loader still read it.
        word_list: The words that the file's own token ids number, if it has them.
    """

    text_keys: tuple[str, ...] = ("instructions", "instruction")
    is_r2r = True
    takes_spans = True
    word_list: Sequence[str] = ()

    def __init__(self, path: StrPath, first: Placed, data: Data, text: str | None) -> None:
        self.path, self.data, self.text = path, data, text
        self.first_place, self.first = first

    @staticmethod
    def fits(place: str, first: Record, text: str | None) -> bool:
        """Whether a file has this shape, by its first JSON object."""
        return True

    # Reading

    def entries(self, objects: Iterator[Placed]) -> Iterator[Entry]:
        return (Entry(place, record) for place, record in objects)

    def words(self, record: Record) -> Record:
        """The part of a record that holds its text and token ids."""
        return record

    def text_key(self, record: Record) -> str:
        words = self.words(record)
        return self.text or next((key for key in self.text_keys if key in words), "")

    def texts(self, record: Record) -> list[str]:
        found = self.words(record).get(self.text_key(record))
        return [found] if isinstance(found, str) else found or []

    def unread_keys(self, record: Record) -> list[str]:
        """Other keys that seem to hold instructions."""
        read = self.text_key(record)
        return [
            key
            for key, value in self.words(record).items()
            if key != read and key not in _NO_OTHER_TEXT and _is_prose(key, value)
        ]

    def as_r2r(self, entry: Entry) -> Record:
        """The record with the keys that `r2r.episode_at` reads. It may raise Unmatched."""
        if self.text is None:
            return entry.record
        texts = self.chosen_text(entry)
        record = {
            f"unread_{key}" if key in Shape.text_keys else key: value
            for key, value in entry.record.items()
            if key != self.text
        }
        return record | {"instruction" if isinstance(texts, str) else "instructions": texts}

    def chosen_text(self, entry: Entry) -> str | list[str]:
        key = self.text_key(entry.record) or self.text_keys[0]
        texts = self.words(entry.record).get(key)
        if isinstance(texts, str) or (
            isinstance(texts, list) and all(isinstance(text, str) for text in texts)
        ):
            return texts
        others = " or ".join(self.unread_keys(entry.record)) or "KEY"
        raise PathgenError(
            f"{self.path}, {entry.place}{known_as(entry.record)} has no text in `{key}`. "
            f"Add it, or give `text={others}`."
        )

    # Writing

    def with_words(self, record: Record, changes: Record) -> Record:
        """A copy with other values of some keys of `words`."""
        return record | changes

    def with_only(self, record: Record, stays: Sequence[int]) -> Record:
        """A copy with some of its several instructions, and what goes with those."""

        def thinned(value: Any) -> Any:
            if isinstance(value, str):  # FGR2R has a list as Python would print it.
                with suppress(ValueError, SyntaxError):
                    return repr(thinned(ast.literal_eval(value)))
            is_parallel = isinstance(value, list) and len(value) == len(stays)
            return list(compress(value, stays)) if is_parallel else value

        keys = {self.text_key(record), *_ONE_AN_INSTRUCTION}
        return {key: thinned(own) if key in keys else own for key, own in record.items()}

    def encode(self, entries: list[Entry]) -> bytes:
        """One a line."""
        return encode([entry.record for entry in entries])

    def write(self, out: StrPath, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        """Lay out what `encode` gave. A stream has no ending, so it takes the source's."""
        as_lines = is_json_lines(self.path if is_stream(out) else out)
        write_encoded(stream, chunks, as_lines or self.first_place == WHOLE_FILE)

    def refuse_lines(self, out: StrPath) -> None:
        """For a shape that is one object."""
        if is_json_lines(out):
            raise PathgenError(
                f"{self.path} is one JSON object, so {out} cannot hold it. End that in .json or "
                ".json.gz."
            )


def _is_prose(key: str, value: object) -> bool:
    """Two words will do under a key that speaks of instructions. A room's name may have three."""
    text = value[0] if value and type(value) is list else value
    return isinstance(text, str) and len(text.split(maxsplit=4)) >= (
        2 if "instr" in key.lower() else 4
    )
