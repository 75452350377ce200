"""A reviewer's decisions on proposed edits, as the viewer saves them."""

import hashlib
from collections import defaultdict
from itertools import pairwise

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import Edit
from pathgen.errors import PathgenError
from pathgen.files import StrPath, read_json

FORMAT = 2  # Format 1 drops no texts.


class Decision(msgspec.Struct):
    instr_id: str
    start: int
    end: int
    new: str
    accept: bool
    old: str | None = None


class _File(msgspec.Struct):
    format: int
    data: str
    decisions: list[Decision]
    source: str = ""
    dropped: list[str] = []


def fingerprint(source: Dataset) -> str:
    """Return a checksum of the texts and their routes, whatever the file is called."""
    digest = hashlib.sha256()
    for episode in source.words_only():
        route = episode.scan, episode.path, episode.positions, repr(episode.heading)
        digest.update(msgspec.json.encode([episode.instr_ids(), episode.instructions, route]))
    return digest.hexdigest()[:16]


class Decisions:
    """Those in the file at `path`, which must have been saved for `source`. None has none."""

    def __init__(self, path: StrPath | None, source: Dataset) -> None:
        saved = _File(FORMAT, "", []) if path is None else _read(path, source)
        self._path, self.dropped = path, frozenset(saved.dropped)
        self._of_text: dict[str, list[Decision]] = defaultdict(list)
        for decision in saved.decisions:
            self._of_text[decision.instr_id].append(decision)
        self._unused = {*self._of_text, *self.dropped}

    def accepted(self, instr_id: str, text: str, proposed: list[Edit]) -> list[Edit]:
        """A person's word holds even for an edit that is no longer among those `proposed`."""
        if instr_id in self._of_text or instr_id in self.dropped:
            if instr_id not in self._unused:
                raise PathgenError(
                    f"{self._path} decides on instr_id {instr_id}, which two instructions have. "
                    "Give each its own id, and review them again."
                )
            self._unused.remove(instr_id)
        known = {(edit.start, edit.end, edit.new): edit for edit in proposed}
        edits = {}
        for one in self._of_text.get(instr_id, ()):
            old = text[one.start : one.end]
            if not 0 <= one.start <= one.end <= len(text) or one.old not in (None, old):
                raise self._error(instr_id, f"has other words at character {one.start}")
            if one.accept:
                edit = Edit(one.start, one.end, old, one.new, "reviewed", "a person accepted it")
                key = one.start, one.end, one.new
                edits[key] = known.get(key, edit)
        if any(first[1] > second[0] for first, second in pairwise(sorted(edits))):
            raise self._error(instr_id, "has two accepted edits of the same words")
        return list(edits.values())

    def covers(self, instr_id: str, edit: Edit) -> bool:
        """Whether an edit of those characters was accepted or rejected."""
        places = ((one.start, one.end) for one in self._of_text.get(instr_id, ()))
        return (edit.start, edit.end) in places

    def check_all_used(self) -> None:
        if self._unused:
            raise self._error(min(self._unused), "is not in the source")

    def _error(self, instr_id: str, problem: str) -> PathgenError:
        return PathgenError(
            f"{self._path}: instr_id {instr_id} {problem}. Review it again with `pathgen view`."
        )


def _read(path: StrPath, source: Dataset) -> _File:
    saved: _File = read_json(path, _File)
    if not 1 <= saved.format <= FORMAT:
        raise PathgenError(f"{path} has format {saved.format}, not {FORMAT}. Upgrade pathgen.")
    if saved.data != fingerprint(source):
        raise PathgenError(
            f"{path} was made for other data ({saved.source}) than {source.name}. Repair that, "
            "or review this source with `pathgen view`."
        )
    return saved
