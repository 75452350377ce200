"""What a shape of file must tell: where its records are, and where their words are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from pathgen.datasets.episode import DERIVED_FROM_WORDS
from pathgen.datasets.records import WHOLE_FILE, Placed, Record, known_as, write_encoded
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, is_json_lines, is_stream

if TYPE_CHECKING:
    from pathgen.datasets.episode_file import EpisodeFile

_SIDE = re.compile(r"\b(left|right)\b", re.IGNORECASE)
_NO_OTHER_TEXT = DERIVED_FROM_WORDS | {
    *("path_id", "scan", "path", "heading", "distance", "instr_id", "positions", "account"),
    *("unread_instruction", "unread_instructions"),  # What `text=` has already passed over.
}


class Entry(NamedTuple):
    """A record as it is stored, its place for messages, and its `key` in an object of records.

    It `lacks_heading` if it is a trajectory that does not say how it faces at its start.
    """

    place: str
    record: Record
    key: str | None = None
    lacks_heading: bool = False


class Raw(NamedTuple):
    """What an episode keeps of its file: one record, or one for each instruction.

    `edits` has the kinds of the edits that its texts have had since, and is None until it is
    edited. `is_filled` says that its path is no longer its record's.
    """

    shape: Shape
    entries: tuple[Entry, ...]
    edits: frozenset[str] | None = None
    is_filled: bool = False


class Shape:
    """An array or JSON Lines of R2R's records, or of one for each instruction.

    Other shapes override what differs. One object serves one pass over one file.

    Attributes:
        text_keys: Where a record's words usually are. The first that it has is read.
        word_list: The words that the file's token ids number, if it has them.
        converts_frame: Whether `as_r2r` itself turns positions from the file's `frame` into ours.
    """

    text_keys: tuple[str, ...] = ("instructions", "instruction")
    word_list: Sequence[str] = ()
    converts_frame = False

    def __init__(self, file: EpisodeFile, first: Placed) -> None:
        self.file = file
        self.first_place, self.first = first
        self._with_text: Entry | None = None
        self._without_text: Entry | None = None
        self._plain_keys: set[str] | None = None  # Those of a record that can hold no other text.
        self._mentioned: set[str] = set()

    @staticmethod
    def fits(place: str, first: Record, text: str | None) -> bool:
        """Whether a file has this shape, by its first JSON object."""
        return True

    def where(self, entry: Entry) -> str:
        """The file, the place and the id of a record, for a message."""
        return f"{self.file.path}, {entry.place}{known_as(entry.record)}"

    # Reading

    def entries(self, objects: Iterator[Placed]) -> Iterator[Entry]:
        return (Entry(place, record) for place, record in objects)

    def read(self, entries: Iterator[Entry]) -> Iterator[tuple[Entry, Record]]:
        """Yield each entry that makes an episode, with what `as_r2r` gives for it."""
        return ((entry, self.as_r2r(entry)) for entry in entries)

    def as_r2r(self, entry: Entry) -> Record:
        """The record with the keys that `r2r.episode_at` reads."""
        if self.file.text is None:
            return entry.record
        texts = self.chosen_text(entry)
        record = {
            f"unread_{key}" if key in Shape.text_keys else key: value
            for key, value in entry.record.items()
            if key != self.file.text
        }
        return record | {"instruction" if isinstance(texts, str) else "instructions": texts}

    def words(self, record: Record) -> Record:
        """The part of a record that holds its text and token ids."""
        return record

    def text_key(self, record: Record) -> str:
        words = self.words(record)
        return self.file.text or next((key for key in self.text_keys if key in words), "")

    def texts(self, record: Record) -> list[str]:
        found = self.words(record).get(self.text_key(record))
        return [found] if isinstance(found, str) else found or []

    def chosen_text(self, entry: Entry) -> str | list[str]:
        key = self.text_key(entry.record) or self.text_keys[0]
        texts = self.words(entry.record).get(key)
        if isinstance(texts, str) or (
            isinstance(texts, list) and all(isinstance(text, str) for text in texts)
        ):
            return texts
        others = " or ".join(self._other_text_keys(entry.record, key)) or "KEY"
        raise PathgenError(
            f"{self.where(entry)} has no text in `{key}`. Add it, or give `text={others}`."
        )

    def check_text(self, entry: Entry) -> None:
        """Refuse a record whose instructions may be under another key than the one that is read."""
        if entry.record.keys() == self._plain_keys:
            return
        key = self.text_key(entry.record)
        if key:
            self._with_text = self._with_text or entry
        else:
            self._without_text = self._without_text or entry
        if (having := self._with_text) and (lacking := self._without_text):
            others = self._other_text_keys(lacking.record, "")
            remedy = f"Rename its `{others[0]}`" if others else "Add that key, or remove the record"
            raise PathgenError(
                f"{self.where(lacking)} has no `{self.text_key(having.record)}`, as "
                f"{having.place} has. {remedy}."
            )
        if (
            key
            and _NO_OTHER_TEXT.issuperset(entry.record.keys() - {key})
            and self.words(entry.record) is entry.record
        ):
            self._plain_keys = set(entry.record)
        others = self._other_text_keys(entry.record, key)
        if others and any(self.texts(entry.record)) and not any(map(_names_instructions, others)):
            self._mention_directions(entry, key, others)  # They may be a label or a note.
            return
        if others:
            others.sort(key=_names_instructions, reverse=True)
            keys = "` and in `".join(filter(None, [key, *others]))
            raise PathgenError(
                f"{self.where(entry)} has text in `{keys}`. Say which key holds the instructions, "
                f"as in `text={others[0]}`."
            )

    def _mention_directions(self, entry: Entry, key: str, others: list[str]) -> None:
        for other in others:
            if other not in self._mentioned and _SIDE.search(str(self.words(entry.record)[other])):
                self._mentioned.add(other)
                warn(
                    f"The instructions of {self.file.path} are read from `{key}`. Its `{other}` "
                    f"says left or right too; to read that, give `text={other}`."
                )

    def _other_text_keys(self, record: Record, text_key: str) -> list[str]:
        return [
            key
            for key, value in self.words(record).items()
            if key != text_key and key not in _NO_OTHER_TEXT and _is_prose(key, value)
        ]

    # Writing

    def with_words(self, record: Record, changes: Record) -> Record:
        """A copy with other values of some keys of `words`."""
        return record | changes

    def noted(self, record: Record, key: str, value: object) -> Record:
        """A copy with a key of pathgen's, where there is room for it. None removes the key."""
        noted = record | {key: value}
        if value is None:
            del noted[key]
        return noted

    def write(self, out: StrPath, stream: BinaryIO, chunks: Iterable[bytes]) -> None:
        """Lay out encoded records. A stream has no ending, so it takes the source's."""
        as_lines = is_json_lines(self.file.path if is_stream(out) else out)
        write_encoded(stream, chunks, as_lines or self.first_place == WHOLE_FILE)

    def refuse_lines(self, out: StrPath) -> None:
        """For a shape that is one object."""
        if is_json_lines(out):
            raise PathgenError(
                f"{self.file.path} is one JSON object, so {out} cannot hold it. End that in .json "
                "or .json.gz."
            )


def _names_instructions(key: str) -> bool:
    return "instr" in key.lower()


def _is_prose(key: str, value: object) -> bool:
    """Two words will do under a key that speaks of instructions. A room's name may have three."""
    text = value[0] if value and type(value) is list else value
    return isinstance(text, str) and len(text.split(maxsplit=4)) >= (
        2 if _names_instructions(key) else 4
    )
