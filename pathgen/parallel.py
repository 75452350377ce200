"""Running tasks in order, here or in joblib's workers."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from pathgen.errors import PathgenError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
Item = TypeVar("Item")
Task = Callable[[], Iterable[T]]

TASKS_PER_WORKER = 4


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def check_jobs(jobs: int) -> None:
    if jobs < 1 and jobs != -1:
        raise PathgenError(f"`jobs=` is {jobs}. Give a number of processes, or -1 for one a core.")


def map(function: Callable[[Item], T], items: Iterable[Item], jobs: int) -> Iterator[T]:
    """Yield `function` of each item, in order."""
    check_jobs(jobs)
    if jobs == 1:
        yield from (function(item) for item in items)
        return
    from joblib import Parallel, delayed, effective_n_jobs

    watch = {"initializer": _exit_with_parent, "initargs": _lifeline()[:1]}
    with Parallel(n_jobs=jobs, max_nbytes=None, **watch) as workers:
        # In waves, or workers would outrun a slow disk and results pile up in memory.
        for wave in batched(items, TASKS_PER_WORKER * effective_n_jobs(jobs)):
            yield from workers(delayed(function)(item) for item in wave)


@cache
def _lifeline() -> "tuple[Connection, Connection]":
    """A pipe whose writing end only this process holds, so that it closes however this one ends."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _exit_with_parent(lifeline: "Connection") -> None:
    def wait() -> None:
        with suppress(EOFError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def run(tasks: Iterable[Task[T]], jobs: int) -> Iterator[T]:
    """Yield all that each task yields, in order. With one job, nothing waits in memory."""
    for results in map(lambda task: task() if jobs == 1 else list(task()), tasks, jobs):
        yield from results
