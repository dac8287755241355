"""`sweep` and `minimize` for a recogniser."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from fixvox.base.workers import checked_jobs, executor_for
from fixvox.lab.sweep.descent import Goal
from fixvox.lab.sweep.points import Noise, check_size, checked_axes, conditions_of, without_noise
from fixvox.lab.sweep.recognizer.jobs import release_memory
from fixvox.lab.sweep.recognizer.keys import anchored, checked, ladders
from fixvox.lab.sweep.recognizer.results import RecognizerSweep
from fixvox.lab.sweep.recognizer.subject import RecognizerSubject
from fixvox.lab.sweep.run import Runner
from fixvox.lab.sweep.study import Workers
from fixvox.lab.sweep.subject import Recordings
from fixvox.plan import PlanSource, load_plan
from fixvox.recipe import PathLike


def sweep(
    recordings: Recordings,
    vary: Mapping[str, Any],
    *,
    each: bool = False,
    noise: Noise = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    live: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    plan: PlanSource = None,
    **task: Any,
) -> RecognizerSweep:
    """Measures every combination of the values in `vary` or, with `each`, one key at a time.

    `noise` is the file or files that `snr_db` mixes in, and `task` holds arguments of `Recognizer`.
    docs/guide/sweeps.md is the reference.
    """
    axes, jobs = checked_axes(vary, checked), checked_jobs(jobs)
    conditions = conditions_of(axes, noise)
    check_size(axes, each, len(conditions))
    subject = RecognizerSubject(recordings, axes, conditions, live, {"plan": plan, **task})
    with _workers(jobs, executor, scheduler) as workers:
        return Runner(subject, subject.results, axes, output, overwrite, workers).sweep(each)


def minimize(
    recordings: Recordings,
    max_loss: float,
    *,
    cost: str = "bits",
    vary: Mapping[str, Any] | None = None,
    noise: Noise = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    live: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    plan: PlanSource = None,
    **task: Any,
) -> RecognizerSweep:
    """Searches half of the recordings for the cheapest plan that loses at most `max_loss` against
    float64, and confirms it on the rest. The result's `plan` is None if there is none.

    `vary` limits the search to those keys and values; the plan must hold at each `snr_db` in it.
    The other arguments are `sweep`'s.
    """
    goal, axes, jobs = Goal(cost, max_loss), checked_axes(vary or {}, checked), checked_jobs(jobs)
    conditions = conditions_of(axes, noise)
    rungs = ladders(anchored(load_plan(plan)), without_noise(axes), cost)
    subject = RecognizerSubject(recordings, axes | rungs, conditions, live, {"plan": plan, **task})
    with _workers(jobs, executor, scheduler) as workers:
        runner = Runner(subject, subject.results, axes, output, overwrite, workers)
        return runner.minimize(rungs, goal)


@contextmanager
def _workers(jobs: int, executor: Executor | None, scheduler: str | None) -> Iterator[Workers]:
    try:
        with executor_for(jobs, executor, scheduler) as chosen:
            yield Workers(chosen, jobs)
    finally:
        release_memory()
