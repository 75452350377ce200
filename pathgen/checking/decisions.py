"""A reviewer's decisions on proposed edits, as the viewer saves them."""

import hashlib

import msgspec

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.edits import Edit
from pathgen.errors import PathgenError
from pathgen.files import StrPath, read_json

FORMAT = 1


class Decision(msgspec.Struct):
    instr_id: str
    start: int
    end: int
    old: str
    new: str
    accept: bool


class _File(msgspec.Struct):
    format: int
    data: str
    decisions: list[Decision]
    source: str = ""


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
        self._path = path
        self._accepts = {
            (decision.instr_id, decision.start, decision.end, decision.new): decision.accept
            for decision in (_read(path, source) if path is not None else ())
        }
        self._unused = {key for key, accepts in self._accepts.items() if accepts}

    def makes(self, instr_id: str, edit: Edit) -> bool:
        """An edit on which nothing was decided is made if it is clear."""
        key = instr_id, edit.start, edit.end, edit.new
        self._unused.discard(key)
        return self._accepts.get(key, edit.clear)

    def check_all_used(self) -> None:
        if self._unused:
            raise PathgenError(
                f"{self._path} accepts an edit of {min(self._unused)[0]} that is not proposed now. "
                "Give the same graphs and labels as for `pathgen view`, or review it again."
            )


def _read(path: StrPath, source: Dataset) -> list[Decision]:
    saved: _File = read_json(path, _File)
    if saved.format != FORMAT:
        raise PathgenError(f"{path} has format {saved.format}, not {FORMAT}. Upgrade pathgen.")
    if saved.data != fingerprint(source):
        raise PathgenError(
            f"{path} was made for other data ({saved.source}) than {source.name}. Repair that, "
            "or review this source with `pathgen view`."
        )
    return saved.decisions
