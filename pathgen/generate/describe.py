"""New words for existing paths."""

from collections.abc import Iterator
from functools import partial

from pathgen import chance
from pathgen.formats.dataset import Batch, Dataset, in_chunk_order
from pathgen.formats.meta import Inputs
from pathgen.formats.styles import load_style
from pathgen.generate.generated import Chunk, Generated, Task
from pathgen.generate.wording import Tally, Wording


def describe(
    source: Dataset, *, seed: int = 0, style: str = "paper", instructions: int = 3, jobs: int = 1
) -> Dataset:
    """The same episodes in the same order, with new instructions from their own headings."""
    wording = Wording(load_style(style), instructions)
    options = {"source": source.name, "seed": seed, "style": style, "instructions": instructions}
    meta = {"command": "describe", "options": options}

    def tasks() -> Iterator[Task]:
        inputs = Inputs(source.data)
        for batches in source.chunks_by_scan():
            for batch in batches:
                inputs.add(batch.walks.scan, batch.walks)
            yield partial(_reword, batches, wording, seed)
        meta.update(inputs.meta())

    return Generated(tasks, source.data, source.name, meta, jobs)


def _reword(batches: list[Batch], wording: Wording, seed: int) -> Iterator[Chunk]:
    total, reworded = Tally(), []
    for batch in batches:
        walks, scan = batch.walks, batch.walks.scan
        keys = chance.pair_keys(seed, scan.name, scan.viewpoints, walks.starts, walks.goals)
        texts, tally = wording.word(walks, keys)
        total.add(tally)
        reworded.append([it.reworded(new) for it, new in zip(batch.episodes, texts, strict=True)])
    yield in_chunk_order(batches, reworded), total
