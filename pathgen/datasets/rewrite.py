"""Writing a file again in its own shape, with other words or fewer of them."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, cycle, islice, repeat
from pathlib import Path
from typing import Any

from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import (
    DERIVED_FROM_WORDS,
    PER_INSTRUCTION,
    RESTATED_WORDS,
    SPANS,
    TOKEN_IDS,
    Episode,
)
from pathgen.datasets.records import Record, known_as
from pathgen.datasets.restated import restated
from pathgen.datasets.shapes.r2r import has_positions, is_complete
from pathgen.datasets.shapes.shape import Entry, Shape
from pathgen.datasets.shapes.singles import is_single
from pathgen.datasets.token_ids import Encoder, encoder_of, id_lists
from pathgen.datasets.write import Progress, write_with_meta
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, is_json_lines
from pathgen.parallel import batched
from pathgen.registry import SAME
from pathgen.routes.walks import without_repeats

_Text = tuple[str, Any]  # An instruction, and its `spans` if it has any.
# How many records show how a file's token ids were made.
SAMPLES = 200
_SPLIT = re.compile(r"(?<![a-z])(val_seen|val_unseen|val_train_seen|train|test)(?![a-z])")


def entries_of(dataset: Dataset) -> tuple[Shape, Iterator[Entry]]:
    """The records of its file. Episodes that come from none have R2R's."""
    if dataset.stored:
        return dataset.stored.open()
    entries = (Entry(f"path_id {own.path_id}", own.to_record()) for own in dataset)
    return Shape(dataset.name, ("", {}), dataset.data, None), entries


def write_entries(
    shape: Shape, entries: Iterator[Entry], out: StrPath, meta: Callable[[], dict[str, Any]]
) -> None:
    chunks = map(shape.encode, batched(entries, CHUNK))
    write_with_meta(out, chunks, meta, partial(shape.write, out))


def rewritten_name(dataset: Dataset, suffix: str) -> str:
    """The file's name with `suffix` after its split's, so that a loader takes both for a split."""
    if not dataset.stored or dataset.stored.held is not None:
        return f"R2R_{dataset.stem}_{suffix}.json"
    name = Path(dataset.stored.path).name
    stem = re.sub(r"(?i)(\.(jsonl?|ndjson))?(\.gz)?$", "", name, count=1)
    at = split.end() if (split := _SPLIT.search(stem)) else len(stem)
    return f"{name[:at]}_{suffix}{name[at:]}"


def format_keeping_shape(dataset: Dataset) -> str:
    """The format that keeps a source's shape: "r2r" for plain R2R, and else "same"."""
    if not dataset.stored:
        return "r2r"
    shape, entries = dataset.stored.open()
    is_plain = (
        shape.is_r2r
        and not (shape.text or is_json_lines(shape.path))
        and all(
            is_complete(record)
            and not is_single(record)
            and DERIVED_FROM_WORDS.isdisjoint(record.keys() - {SPANS})
            for _, record, _ in entries
        )
    )
    return "r2r" if is_plain else SAME


def in_place_of(source: Dataset, describe: Callable[[int], Dataset]) -> Dataset | None:
    """A new text for each of the source's, so that `write_in_own_shape` can keep the file's shape.

    `describe` gives that many wordings of each path, in order, and may leave paths out. The result
    is None where R2R's records will do.
    """
    if not (source.stored and source.is_as_stored) or format_keeping_shape(source) != SAME:
        return None
    # These are R2R's records, with pathgen's own notes on each old text.
    if any(PER_INSTRUCTION in entry.record for entry in source.stored.open()[1]):
        return None
    counts: Counter[tuple[object, ...]] = Counter()
    for episode in source.words_only():
        counts[_route(episode)] += len(episode.instructions)
    if not all(counts.values()):
        return None
    described = describe(min(max(counts.values(), default=1), 100))
    wordings = {_route(episode): cycle(_with_spans(episode)) for episode in described}
    stays = bytearray()
    texts: list[_Text] = []
    for episode in source.words_only():
        own = wordings.get(_route(episode))
        stays += bytes([own is not None]) * len(episode.instructions)
        texts += islice(own or (), len(episode.instructions))

    def reworded(episodes: Dataset) -> Iterator[Episode]:
        rest = iter(texts)
        for episode in episodes:
            new = [*islice(rest, len(episode.instructions))]
            episode = episode.edited([text for text, _ in new])
            if any(spans for _, spans in new):
                episode.extra[SPANS] = [spans for _, spans in new]
            yield episode

    described.meta["summary"]["instructions"] = len(texts)
    kept = Dataset(source.stored.subset(bytes(stays)), source.data, source.name)
    return kept.text_for_text(reworded, source.name, described.meta)


def _route(episode: Episode) -> tuple[object, ...]:
    viewpoints = without_repeats(episode.path)
    track = hash(tuple(chain.from_iterable(episode.positions or ())))
    return episode.path_id, episode.scan, repr(episode.heading), track, *viewpoints


def _with_spans(episode: Episode) -> Iterator[_Text]:
    spans = episode.extra.get(SPANS) if episode.positions is not None else None
    return zip(episode.instructions, spans or repeat(None), strict=False)


def write_in_own_shape(
    dataset: Dataset, out: StrPath, vocab: StrPath | None, progress: Progress | None
) -> Counter[str]:
    """Write the records of a dataset's file with the dataset's words, and count what was met."""
    counts: Counter[str] = Counter()
    scans: set[str] = set()

    def texts() -> Iterator[_Text]:
        for episode in dataset.words_only():
            counts.update(episodes=1, instructions=len(episode.instructions))
            scans.add(episode.scan)
            yield from _with_spans(episode)
            if progress:
                progress(1)

    new = texts()
    new = chain(list(islice(new, 1)), new)  # A faulty file is explained by its reader.
    shape, entries = entries_of(dataset)
    head = list(islice(entries, SAMPLES))
    editor = _Editor(shape, [entry.record for entry in head], vocab, dataset.meta.get("command"))

    def edited() -> Iterator[Entry]:
        for entry in chain(head, entries):
            counts["records"] += 1
            own = list(islice(new, len(shape.texts(entry.record))))
            record = editor(entry, [text for text, _ in own])
            if shape.takes_spans and any(spans for _, spans in own):
                record = record | {SPANS: [spans for _, spans in own]}
            elif SPANS in record and has_positions(shape.as_r2r(entry)):
                record = {key: value for key, value in record.items() if key != SPANS}
            yield entry._replace(record=record)
        deque(new, maxlen=0)  # An ablation reports at its end.
        editor.report()

    def meta() -> dict[str, Any]:
        known = dataset.provenance.with_terms(dataset.data, scans).to_meta()
        return {"command": "export", **dataset.meta, **known, "export": {"to": SAME}}

    write_entries(shape, edited(), out, meta)
    return counts


class _Editor:
    """Puts new words into records, and token ids that go with them."""

    def __init__(
        self, shape: Shape, samples: list[Record], vocab: StrPath | None, command: str | None
    ) -> None:
        self._shape, self._samples, self._vocab = shape, samples, vocab
        self._command = command
        self._encoders: dict[str, Encoder | None] = {}
        self._has_stored_features = False

    def __call__(self, entry: Entry, new: list[str]) -> Record:
        shape, record = self._shape, entry.record
        words, key, old = shape.words(record), shape.text_key(record), shape.texts(record)
        if not old and not words.keys().isdisjoint(TOKEN_IDS):
            raise PathgenError(
                f"{shape.path}, {entry.place}{known_as(record)} has token ids but no words. Give "
                "`text=` KEY, or the file that it was encoded from."
            )
        if new == old:
            return record
        changes: Record = {key: new[0] if isinstance(words[key], str) else new}
        # With `text=`, other keys may go with the record's usual text, which stays.
        is_beside = key not in shape.text_keys and any(map(words.get, shape.text_keys))
        for other in filter(words.get, TOKEN_IDS):
            if ids := self._ids(other, words[other], old, new):
                changes[other] = ids
            elif not is_beside:
                raise self._stale(entry, other, "give `vocab=` the BERT vocab.txt that made it")
        self._has_stored_features |= key == "instruction_text" and len(changes) == 1
        if self._command == "describe" and not is_beside:
            outdated = {*DERIVED_FROM_WORDS, "language"} - {*TOKEN_IDS, SPANS}
            changes |= dict.fromkeys(filter(words.get, outdated))
        elif not is_beside:
            for other in filter(words.get, RESTATED_WORDS):
                try:
                    changes[other] = restated(words[other], old, new)
                except (ValueError, TypeError, SyntaxError):
                    if self._command == "repair":  # It has added words, which have no times.
                        changes |= dict.fromkeys(filter(words.get, [other, "chunk_view"]))
                        continue
                    raise self._stale(entry, other, "give a `token=` that is one token") from None
        return shape.with_words(record, changes)

    def _stale(self, entry: Entry, key: str, remedy: str) -> PathgenError:
        return PathgenError(
            f"{self._shape.path}, {entry.place}{known_as(entry.record)}: its `{key}` cannot be "
            "made from its text, so an agent that reads it would get the old words. Remove that "
            f"key, or {remedy}."
        )

    def _ids(self, key: str, stored: Any, old: list[str], new: list[str]) -> Any:
        """None unless encoding the old texts gives just the ids that are stored."""
        if not (lists := id_lists(stored, len(old))):
            return None
        if key not in self._encoders:
            shape, samples = self._shape, lists.copy()
            for record in self._samples:
                samples += id_lists(shape.words(record).get(key), len(shape.texts(record))) or ()
            self._encoders[key] = encoder_of(samples, shape.word_list, self._vocab)
        encode, each = self._encoders[key], list(zip(new, old, lists, strict=True))
        if not encode or any(encode(was, was, ids) != ids for _, was, ids in each):
            return None
        made = [encode(*own) for own in each]
        return made if isinstance(stored[0], list) else made[0]

    def report(self) -> None:
        path = self._shape.path
        if self._has_stored_features:
            warn(
                f"{path} has no token ids. If your agent reads stored text features, as RxR's "
                "baseline in VLN-CE does, make them anew, or it gets the old words."
            )
