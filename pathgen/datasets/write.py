"""Writing a dataset with its .meta.json: in R2R's format, or in the shape of its file."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO

from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.derived_keys import Rewriter
from pathgen.datasets.edits import DESCRIBED
from pathgen.datasets.episode import FALSE_TEXT, SPANS, Episode
from pathgen.datasets.episode_file import EpisodeFile
from pathgen.datasets.provenance import encode_meta, meta_path
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode, write_encoded
from pathgen.datasets.shapes.shape import Entry, Raw, Shape, with_key
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, check_ending, is_json_lines, is_stream, writing
from pathgen.parallel import batched
from pathgen.registry import SAME

Progress = Callable[[int], None]
# How many records show how a file's token ids were made.
SAMPLES = 200
_SPLIT = re.compile(r"(?<![a-z])(val_seen|val_unseen|val_train_seen|train|test)(?![a-z])")


def write(episodes: Source, out: StrPath, *, progress: Progress | None = None) -> int:
    """Write episodes in R2R's format, and beside them OUT.meta.json, which says how they were made.

    The file appears whole or not at all.

    Args:
        episodes: A Dataset, a list of episodes, one episode, a split's name or a file's path.
        out: The file. Its ending picks JSON, JSON Lines (.jsonl) or either gzipped (.gz), and "-"
            is standard output.
        progress: Called with the number of episodes in each chunk that is written.

    Returns:
        The number of episodes written.

    Examples:
        >>> pathgen.write(pathgen.sample("demo", 100), "R2R_pathgen_demo.json")
        100
    """
    dataset = read(episodes)
    written, scans = 0, set()

    def chunks() -> Iterator[bytes]:
        nonlocal written
        for count, chunk_scans, chunk in dataset.map_chunks(_encode):
            yield chunk
            written += count
            scans.update(chunk_scans)
            if progress:
                progress(count)

    def meta() -> dict[str, Any]:
        return dataset.meta | dataset.provenance.with_terms(dataset.data, scans).to_meta()

    if dataset.provenance.parts:
        _refuse_shared_ids(dataset)
    write_with_meta(out, chunks(), meta)
    if not written:
        warn(f"{dataset.name} gave no episode, so {out} is empty.")
    return written


def _encode(episodes: list[Episode]) -> tuple[int, set[str], bytes]:
    records = [episode.to_record() if episode.extra else episode for episode in episodes]
    return len(episodes), {episode.scan for episode in episodes}, encode(records)


def _refuse_shared_ids(dataset: Dataset) -> None:
    """A file tells its parts apart by their ids alone."""
    provenance = dataset.provenance
    for episode in dataset:
        made = provenance.of_episode(episode).of_words
        parts = (part for part in provenance.parts if part.has(episode.path_id))
        if any(part.made.of_words != made for part in parts):
            raise PathgenError(
                f"Episodes of different styles or labels share path_id {episode.path_id}, so the "
                "file cannot say which is which. Use pathgen.export with renumber=True."
            )


def write_in_shape(
    dataset: Dataset,
    out: StrPath,
    vocab: StrPath | None = None,
    progress: Progress | None = None,
    meta: dict[str, Any] | None = None,
) -> Counter[str]:
    """Write the records that a dataset was read from, with its edits made and its drops left out.

    Episodes that come from no file get R2R's records. `meta` says how the file was made, if it is
    no export. The result counts the `episodes`, `instructions` and `records` written.
    """
    counts: Counter[str] = Counter()
    scans: set[str] = set()
    episodes = _with_raw(dataset)
    head = list(islice(episodes, SAMPLES))
    shape = head[0][1].shape if head else _shape_of(dataset)
    samples = [entry.record for _, raw in head for entry in raw.entries]
    rewriter = Rewriter(shape, samples[:SAMPLES], vocab)

    def entries() -> Iterator[Entry]:
        for episode, raw in chain(head, episodes):
            yield from _rewritten(episode, raw, rewriter)
            counts["episodes"] += 1
            counts["instructions"] += len(episode.instructions)
            counts["records"] += len(raw.entries)
            scans.add(episode.scan)
            if progress:
                progress(1)

    def whole_meta() -> dict[str, Any]:
        made = meta or {"command": "export", **dataset.meta, "export": {"to": SAME}}
        return made | dataset.provenance.with_terms(dataset.data, scans).to_meta()

    chunks = map(shape.encode, batched(entries(), CHUNK))
    write_with_meta(out, chunks, whole_meta, partial(shape.write, out))
    if rewriter.lacks_token_ids:
        warn(
            f"{shape.file.path} has no token ids. If your agent reads stored text features, as "
            "RxR's baseline in VLN-CE does, make them anew, or it gets the old words."
        )
    return counts


def _shape_of(dataset: Dataset) -> Shape:
    if dataset.reader:
        return dataset.reader.shape()
    return Shape(EpisodeFile(dataset.name, dataset.data), first=("", {}))


def _with_raw(dataset: Dataset) -> Iterator[tuple[Episode, Raw]]:
    if dataset.reader:
        for episode in dataset.words_only():
            assert episode.raw, "A step must pass on its episodes, or their `changed` copies."
            yield episode, episode.raw
    else:
        shape = _shape_of(dataset)
        for episode in dataset:
            yield episode, Raw(shape, (Entry(f"path_id {episode.path_id}", episode.to_record()),))


def _rewritten(episode: Episode, raw: Raw, rewriter: Rewriter) -> Iterator[Entry]:
    """Yield an episode's records, with what has become of its texts."""
    shape, end = raw.shape, 0
    spans, false_text = episode.extra.get(SPANS), episode.extra.get(FALSE_TEXT)
    for entry in raw.entries:
        start, end = end, end + len(shape.texts(entry.record))
        record = rewriter.with_texts(entry, episode.instructions[start:end], raw.edits or ())
        if raw.edits is not None:
            # Beside a `path`, a key `spans` is the user's and not ours.
            if shape.takes_spans and not record.get("path"):
                record = with_key(record, SPANS, spans[start:end] if spans else None)
            if false_text or DESCRIBED in raw.edits:
                record = shape.marked(record, false_text)
        yield entry._replace(record=record)


def format_keeping_shape(dataset: Dataset) -> str:
    """The format that keeps a source's shape: "r2r" for plain R2R, and else "same"."""
    return "r2r" if not dataset.reader or dataset.reader.is_plain_r2r() else SAME


def rewritten_name(dataset: Dataset, suffix: str) -> str:
    """The file's name with `suffix` after its split's, so that a loader takes both for a split."""
    file = dataset.reader.on_disk if dataset.reader else None
    if not file:
        return f"R2R_{dataset.stem}_{suffix}.json"
    stem = re.sub(r"(?i)(\.(jsonl?|ndjson))?(\.gz)?$", "", file.name, count=1)
    at = split.end() if (split := _SPLIT.search(stem)) else len(stem)
    return f"{file.name[:at]}_{suffix}{file.name[at:]}"


def write_with_meta(
    out: StrPath | None,
    chunks: Iterable[bytes],
    meta: Callable[[], dict[str, Any]],
    layout: Callable[[BinaryIO, Iterable[bytes]], None] | None = None,
) -> None:
    """`meta` is asked for last, since only then is it known what was dropped.

    With no `out` the chunks are still made, for what their maker counts on the way.
    """
    layout = layout or partial(write_encoded, as_lines=is_json_lines(out or ""))
    if out is None:
        deque(chunks, maxlen=0)
    elif is_stream(out):
        with writing(out) as stream:
            layout(stream, chunks)
    else:
        check_ending(out)
        # Nested, so that neither old file is replaced before both new ones are on disk.
        with writing(meta_path(out)) as beside, writing(out) as stream:
            layout(stream, chunks)
            beside.write(encode_meta(meta()))
            beside.flush()
