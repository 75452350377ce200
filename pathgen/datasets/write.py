"""Writing a dataset, with its .meta.json."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.provenance import encode_meta, meta_path
from pathgen.datasets.read import Source, read
from pathgen.datasets.records import encode, write_encoded
from pathgen.datasets.shapes import r2r
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath, check_ending, is_json_lines, is_stream, writing

Progress = Callable[[int], None]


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
        for count, own_scans, chunk in dataset.map_chunks(_encode):
            yield chunk
            written += count
            scans.update(own_scans)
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


def _refuse_shared_ids(dataset: Dataset) -> None:
    """A file tells its parts apart by their ids alone."""
    provenance = dataset.provenance
    for episode in dataset:
        own = provenance.of_episode(episode).of_words
        if any(
            part.made.of_words != own and part.has(episode.path_id) for part in provenance.parts
        ):
            raise PathgenError(
                f"Episodes of different styles or labels share path_id {episode.path_id}, so the "
                "file cannot say which is which. Use pathgen.export with renumber=True."
            )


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


def _encode(episodes: list[Episode]) -> tuple[int, set[str], bytes]:
    return len(episodes), {episode.scan for episode in episodes}, encode(r2r.records_of(episodes))
