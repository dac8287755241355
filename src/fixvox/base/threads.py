"""Work on several threads, with results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from fixvox import tuning

T = TypeVar("T")
R = TypeVar("R")


def usable_cores() -> int:
    """Those that the process may use, where the system says."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def map_in_order(function: Callable[[T], R], inputs: Iterable[T], jobs: int) -> Iterator[R]:
    """Like `map`. It reads only a little ahead, and drops waiting work when it is abandoned."""
    return map(function, inputs) if jobs == 1 else _on_threads(function, inputs, jobs)


def _on_threads(function: Callable[[T], R], inputs: Iterable[T], jobs: int) -> Iterator[R]:
    from concurrent.futures import Future, ThreadPoolExecutor  # noqa: PLC0415 (loads logging)

    pool = ThreadPoolExecutor(jobs)
    pending: deque[Future[R]] = deque()
    try:
        for value in inputs:
            pending.append(pool.submit(function, value))
            if len(pending) > tuning.ITEMS_AHEAD_PER_JOB * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
