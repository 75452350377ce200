"""Meeting the number of paths that was asked for, though some cannot be worded."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from pathgen import parallel
from pathgen.datasets.dataset import CHUNK
from pathgen.errors import PathgenError
from pathgen.sampling.pool import Pool, Queue
from pathgen.sampling.wording import Wording

FIRST_TRIAL = 32
# The probability that one trial overrates a part.
RISK = 1e-12


def allow_for_drops(
    pool: Pool, wording: Wording, share_out: Callable[[int], None], n: int, jobs: int
) -> None:
    """Shrink the parts that would run dry, and share `n` out again. Every shard does the same."""
    parts = pool.parts
    sure = [0] * len(parts)
    while doubtful := [at for at, part in enumerate(parts) if part.quota > sure[at]]:
        trials = (
            partial(_trial, pool.queue(parts[at]), wording, parts[at].size, parts[at].quota)
            for at in doubtful
        )
        for at, (least, most) in zip(doubtful, parallel.run(trials, jobs), strict=True):
            sure[at], parts[at].size = least, most
        if (total := sum(part.size for part in parts)) < n:
            needs = ["fix the goal"] if wording.fixes_goal else []
            if wording.trainer:
                needs.append(f"fit {wording.trainer.name}")
            raise PathgenError(
                f"`n=` is {n}, but of the pool's {pool.size:,} paths at most {total:,} have words "
                f"in style {wording.style.name} that {' and '.join(needs)}. "
                "Ask for fewer, or use `n=all`."
            )
        if any(part.quota > part.size for part in parts):
            share_out(n)


def _trial(queue: Queue, wording: Wording, size: int, quota: int) -> Iterator[tuple[int, int]]:
    """The least and the most paths that the part can give, from as few of them as will do."""
    tried = kept = least = 0
    while least < quota:
        walks, keys = queue.take(min(max(FIRST_TRIAL, tried), CHUNK))
        if not len(walks):
            yield kept, kept
            return
        tried += len(walks)
        kept += len(wording.word(walks, keys)[0].kept)
        # Hoeffding's bound: the queue's order is random.
        share = kept / tried - math.sqrt(-math.log(RISK) / (2 * tried))
        least = kept + int(max(share, 0) * (size - tried))
    yield least, size
