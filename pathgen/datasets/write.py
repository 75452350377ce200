"""Writing a dataset with its .meta.json: in R2R's format, or in the shape of its file."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.provenance import encode_meta, meta_path
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode, write_encoded
from pathgen.datasets.rewriter import Rewriter
from pathgen.datasets.shapes.lerobot import LeRobot
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, check_ending, is_json_lines, is_stream, together, writing
from pathgen.registry import SAME

Progress = Callable[[int], None]
Meta = Callable[[], dict[str, Any]]
Layout = Callable[[BinaryIO, Iterable[bytes]], None]
Save = Callable[[StrPath, Iterable[bytes], Meta], None]
RecordsOf = Callable[[list[Episode]], list[Any]]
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
    if dataset.provenance.parts:
        _refuse_shared_ids(dataset)
    counts = _write(dataset, out, _as_r2r, progress, lambda: dataset.meta)
    if not counts["episodes"]:
        warn(f"{dataset.name} gave no episode, so {out} is empty.")
    return counts["episodes"]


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

    def made() -> dict[str, Any]:
        return meta or {"command": "export", **dataset.meta, "export": {"to": SAME}}

    if not dataset.reader:
        return _write(dataset, out, _as_r2r, progress, made)
    shape = dataset.reader.shape()
    rewriter = Rewriter(shape, vocab)
    if isinstance(shape, LeRobot):
        save: Save = partial(_write_folder, shape)
    else:
        save = partial(write_with_meta, layout=partial(shape.write, out))
    counts = _write(dataset.words_only(), out, rewriter.records, progress, made, save)
    rewriter.warn_of_features()
    return counts


def _write(
    dataset: Dataset,
    out: StrPath,
    records_of: RecordsOf,
    progress: Progress | None,
    meta: Meta,
    save: Save | None = None,
) -> Counter[str]:
    counts: Counter[str] = Counter()
    scans: set[str] = set()

    def chunks() -> Iterator[bytes]:
        for chunk, sizes, its_scans in dataset.map_chunks(partial(_encoded, records_of)):
            yield chunk
            counts.update(sizes)
            scans.update(its_scans)
            if progress:
                progress(sizes["episodes"])

    def with_terms() -> dict[str, Any]:
        return meta() | dataset.provenance.with_terms(dataset.data, scans).to_meta()

    (save or write_with_meta)(out, chunks(), with_terms)
    return counts


def _write_folder(shape: LeRobot, out: StrPath, chunks: Iterable[bytes], meta: Meta) -> None:
    with together():
        shape.write_folder(out, chunks)
        with writing(meta_path(out)) as beside:
            beside.write(encode_meta(meta()))


def _encoded(
    records_of: RecordsOf, episodes: list[Episode]
) -> tuple[bytes, dict[str, int], set[str]]:
    records = records_of(episodes)
    texts = sum(len(episode.instructions) for episode in episodes)
    sizes = {"episodes": len(episodes), "instructions": texts, "records": len(records)}
    return encode(records), sizes, {episode.scan for episode in episodes}


def _as_r2r(episodes: list[Episode]) -> list[Any]:
    return [episode.to_record() if episode.extra else episode for episode in episodes]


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
    out: StrPath | None, chunks: Iterable[bytes], meta: Meta, layout: Layout | None = None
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
