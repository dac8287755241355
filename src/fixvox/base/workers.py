"""Where jobs run: threads, the caller's executor, or the workers of a Dask scheduler."""

import itertools
import pickle
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import closing, contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from fixvox import tuning
from fixvox.base.arguments import whole_number
from fixvox.base.cache import fingerprint
from fixvox.base.doubts import keeping_doubts, tell_doubts
from fixvox.base.threads import map_in_order, usable_cores
from fixvox.errors import FixvoxError

T = TypeVar("T")
R = TypeVar("R")
Tag = TypeVar("Tag")

_CONNECT_SECONDS = 10
# A trip to a worker costs as much as a short recording, but a long batch leaves others idle.
_LEAST_BATCHES, _LARGEST_BATCH = 64, 32


def checked_jobs(jobs: int | None) -> int:
    """By default, one for each core that the process may use."""
    return usable_cores() if jobs is None else whole_number("jobs", jobs, 1)


@cache
def code_version() -> str:
    """Of the Python code, and the same wherever it is installed."""
    return fingerprint(*sorted(Path(__file__).parents[1].rglob("*.py")))


def check_version(sender: str) -> None:
    """On a worker."""
    if sender != code_version():
        raise FixvoxError("a worker runs another version of fixvox; install the same everywhere")


@contextmanager
def executor_for(jobs: int, executor: Executor | None, scheduler: str | None) -> Iterator[Executor]:
    """Threads by default: the core runs without the GIL, and they share one compiled graph."""
    if executor is not None and scheduler is not None:
        raise FixvoxError("give an executor or a scheduler, not both")
    if executor is not None:
        yield executor
    elif scheduler is not None:
        with _client(scheduler) as client:
            yield client.get_executor(pure=False)
    else:
        with ThreadPoolExecutor(jobs) as pool:
            yield pool


@contextmanager
def _client(address: str) -> Iterator[Any]:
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
            yield client
        except (KilledWorker, CancelledError):
            raise FixvoxError(f"{address}: the cluster lost a job; run the command again") from None


def run_jobs(
    executor: Executor, run: Callable[..., R], jobs: Iterable[tuple[Tag, Any]], *shared: Any
) -> Generator[tuple[Tag, R]]:
    """Yields each `run(job, *shared)` as it ends. Closing it cancels the rest."""
    waiting = iter(jobs)
    pending: dict[Future[R], Tag] = {}
    try:
        while True:
            for tag, job in itertools.islice(waiting, tuning.SWEEP_PENDING_JOBS - len(pending)):
                pending[executor.submit(run, job, *shared)] = tag
            if not pending:
                return
            done, _ = wait(pending, return_when=FIRST_COMPLETED)
            for future in [future for future in pending if future in done]:
                yield pending.pop(future), future.result()
    finally:
        for future in pending:
            future.cancel()


def map_on_workers(
    function: Callable[[T], R], inputs: Sequence[T], jobs: int, scheduler: str | None
) -> Iterator[R]:
    """Like `map`, on `jobs` threads or else on a scheduler's workers. Each of those unpickles
    `function` once, and its warnings are given here. Paths must be absolute."""
    if scheduler is None:
        yield from map_in_order(function, inputs, jobs)
        return
    size = min(len(inputs) // _LEAST_BATCHES + 1, _LARGEST_BATCH)
    batches = enumerate(inputs[at : at + size] for at in range(0, len(inputs), size))
    with _client(scheduler) as client:
        client.wait_for_workers(1)
        sent = client.scatter(pickle.dumps(function), broadcast=True, hash=False)
        executor = client.get_executor(pure=False)
        early, due = {}, 0
        with closing(run_jobs(executor, _run_batch, batches, sent, code_version())) as ended:
            for number, outcomes in ended:
                early[number] = outcomes
                while due in early:
                    for result, doubts in early.pop(due):
                        tell_doubts(doubts, stacklevel=2)
                        yield result
                    due += 1


_unpickled = lru_cache(2)(pickle.loads)
_unpickling = threading.Lock()


def _run_batch(inputs: Sequence[Any], pickled: bytes, version: str) -> list[tuple[Any, list[str]]]:
    check_version(version)
    with _unpickling:
        function = _unpickled(pickled)
    outcomes = []
    for value in inputs:
        doubts: list[str] = []
        with keeping_doubts(doubts):
            outcomes.append((function(value), doubts))
    return outcomes
