"""Fine-Grained R2R: each sentence with its stretch of the path."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.worded import AsWorded
from pathgen.errors import PathgenError
from pathgen.parallel import batched
from pathgen.text.words import TOKEN
from pathgen.trainers.shared.target import Job, Records, Target

_WORD = re.compile(r"\[mask]|\d+[.,]\d+|\w+")
_ESTIMATED = "instructions have an estimated alignment, marked in chunk_view_estimated"


def records(job: Job, source: Dataset, episodes: list[Episode]) -> Records:
    new = [episode for episode in episodes if "new_instructions" not in episode.extra]
    aligned = _alignments(source, new)
    for episode in episodes:
        record = episode.to_record()
        if "new_instructions" not in episode.extra:
            record |= _keys_of(next(aligned))
        job.notes[_ESTIMATED] += sum(record.get("chunk_view_estimated", ()))
        yield record


def _alignments(source: Dataset, episodes: list[Episode]) -> Iterator[list[Alignment]]:
    worded = list(map(AsWorded(source), episodes))
    for episode, found in zip(episodes, alignments(episodes, worded), strict=True):
        if None in found:
            raise source.error(
                episode,
                f"instruction {found.index(None)} cannot be aligned: it is empty, too long or not "
                "English, and no true text of its style. Remove it, or use `pathgen describe`.",
            )
        yield list(filter(None, found))


def _keys_of(aligned: list[Alignment]) -> dict[str, Any]:
    words = [[_WORD.findall(span.text.lower()) for span in one.spans] for one in aligned]
    views = [[[span.first + 1, span.last + 1] for span in one.spans] for one in aligned]
    keys: dict[str, Any] = {"new_instructions": repr(words), "chunk_view": views}
    estimated = [one.estimated for one in aligned]
    return keys | {"chunk_view_estimated": estimated} if any(estimated) else keys


def prepare_ablation(original: Dataset, ablated: Dataset) -> Dataset:
    """Masked words cannot be parsed, so they take the alignment of their original."""

    def episodes() -> Iterator[Episode]:
        chunks = (_alignments(original, chunk) for chunk in batched(original, CHUNK))
        for episode, unmasked in zip(ablated, chain.from_iterable(chunks), strict=True):
            episode.extra |= _keys_of(list(map(_cut_like, unmasked, episode.instructions)))
            yield episode

    return ablated.derived(episodes, ablated.name, ablated.meta)


def _cut_like(original: Alignment, text: str) -> Alignment:
    """Ablated text, cut where the sentences of its original end. It has as many tokens."""
    tokens = list(TOKEN.finditer(text))
    sizes = [len(TOKEN.findall(span.text)) for span in original.spans]
    if len(tokens) != sum(sizes):
        raise PathgenError("`to=fgr2r` needs a `token=` that is one token. Use [MASK].")
    cut = []
    for span, size in zip(original.spans, sizes, strict=True):
        sentence, tokens = tokens[:size], tokens[size:]
        cut.append(span._replace(text=text[sentence[0].start() : sentence[-1].end()]))
    return original._replace(spans=cut)


TRAINER = Target(
    name="fgr2r",
    file="FGR2R_{}.json",
    goes="beside FGR2R_train.json, as FGR2R_SPLIT.json",
    flag="give your loader SPLIT as a split",
    needs_path=True,
    recipe_trains=False,
    records=records,
    prepare_ablation=prepare_ablation,
)
