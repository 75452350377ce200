"""Running tasks in order, here or in joblib's workers."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from pathgen.errors import PathgenError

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


def run(tasks: Iterable[Task[T]], jobs: int) -> Iterator[T]:
    """Yield all that each task yields, in order. With one job, nothing waits in memory."""
    check_jobs(jobs)
    if jobs == 1:
        for task in tasks:
            yield from task()
        return
    from joblib import Parallel, delayed, effective_n_jobs

    with Parallel(n_jobs=jobs, max_nbytes=None) as workers:
        # In waves, or workers would outrun a slow disk and results pile up in memory.
        for wave in batched(tasks, TASKS_PER_WORKER * effective_n_jobs(jobs)):
            for results in workers(delayed(_finish)(task) for task in wave):
                yield from results


def map(function: Callable[[Item], T], items: Iterable[Item], jobs: int) -> Iterator[T]:
    """Yield `function` of each item, in order."""
    return run((partial(_one_result, function, item) for item in items), jobs)


def _one_result(function: Callable[[Item], T], item: Item) -> list[T]:
    return [function(item)]


def _finish(task: Task[T]) -> list[T]:
    return list(task())
