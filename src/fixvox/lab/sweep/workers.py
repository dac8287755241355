"""Where jobs run: threads, the caller's executor, or Dask."""

import itertools
import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from typing import TypeVar

from fixvox import tuning
from fixvox.errors import FixvoxError
from fixvox.lab.sweep.jobs import Job, Measurement, release_memory, run_job

Tag = TypeVar("Tag")

_CONNECT_SECONDS = 10


def checked_jobs(jobs: int | None) -> int:
    """By default, one for each core that the process may use."""
    if jobs is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return cores or 1
    if not isinstance(jobs, int) or jobs < 1:
        raise FixvoxError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    return jobs


@contextmanager
def executor_for(jobs: int, executor: Executor | None, scheduler: str | None) -> Iterator[Executor]:
    """Threads by default: the core runs without the GIL, and they share one compiled graph."""
    if executor is not None and scheduler is not None:
        raise FixvoxError("give an executor or a scheduler, not both")
    try:
        if executor is not None:
            yield executor
        elif scheduler is not None:
            yield from _dask(scheduler)
        else:
            with ThreadPoolExecutor(jobs) as pool:
                yield pool
    finally:
        release_memory()


def _dask(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker  # noqa: PLC0415 (optional)
    except ImportError:
        raise FixvoxError("a scheduler needs Dask: pip install 'fixvox[dask]'") from None
    if not address.strip():  # Dask would take it as a wish for a cluster of its own
        raise FixvoxError("the scheduler's address is empty")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise FixvoxError(f"{address}: no Dask scheduler answers: {error}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError):
            raise FixvoxError(f"{address}: the cluster lost a job; run again to resume") from None


def run_jobs(
    executor: Executor, jobs: Iterable[tuple[Tag, Job]]
) -> Generator[tuple[Tag, list[Measurement]]]:
    """Yields each job's outcome as it ends. Closing it cancels the rest."""
    waiting = iter(jobs)
    pending: dict[Future[list[Measurement]], Tag] = {}
    try:
        while True:
            for tag, job in itertools.islice(waiting, tuning.SWEEP_PENDING_JOBS - len(pending)):
                pending[executor.submit(run_job, job)] = tag
            if not pending:
                return
            done, _ = wait(pending, return_when=FIRST_COMPLETED)
            for future in [future for future in pending if future in done]:
                yield pending.pop(future), future.result()
    finally:
        for future in pending:
            future.cancel()
