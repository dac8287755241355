"""Runs a sweep or a search from start to finish."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from fixvox.audio import holds_cepstra
from fixvox.base.cache import fingerprint
from fixvox.base.progress import progress_bar
from fixvox.base.workers import checked_jobs, executor_for
from fixvox.errors import FixvoxError
from fixvox.evaluation import Condition
from fixvox.formats.lists import Item, read_list
from fixvox.lab.sweep import folder as files
from fixvox.lab.sweep.descent import HELD_OUT, SEARCH, Choice, Descent, halves
from fixvox.lab.sweep.jobs import release_memory
from fixvox.lab.sweep.page import report_text
from fixvox.lab.sweep.points import (
    GAIN,
    INTEGER,
    NOISE,
    Q19_12,
    SNR,
    Axes,
    Noise,
    Point,
    anchored,
    check_size,
    checked_axes,
    conditions_of,
    grid,
    without_noise,
)
from fixvox.lab.sweep.rows import Row
from fixvox.lab.sweep.study import ALL, Study, Subject
from fixvox.lab.sweep.tables import Sweep
from fixvox.lab.sweep.trials import PlanTrials, check_search, ladders
from fixvox.plan import Plan, PlanSource, load_plan
from fixvox.recipe import PathLike
from fixvox.recognizer import Recognizer

Recordings = PathLike | Iterable[Item | PathLike]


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
) -> Sweep:
    """Measures every combination of the values in `vary` or, with `each`, one key at a time.

    `noise` is the file or files that `snr_db` mixes in, and `task` holds arguments of `Recognizer`.
    docs/guide/sweeps.md is the reference.
    """
    axes, jobs = checked_axes(vary), checked_jobs(jobs)
    conditions = conditions_of(axes, noise)
    check_size(axes, each, len(conditions))
    run = _Run(recordings, axes, conditions, {"vary": axes, "each": each}, live, plan=plan, **task)
    points = grid(run.subject.plan, axes, each, conditions)
    with run.started(output, overwrite, jobs, executor, scheduler, points) as study:
        study.add(points, ALL)
        study.add([run.rounded_reference()], ALL)
        return run.finish(None)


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
) -> Sweep:
    """Searches half of the recordings for the cheapest plan that loses at most `max_loss` against
    float64, and confirms it on the rest. The result's `plan` is None if there is none.

    `vary` limits the search to those keys and values; the plan must hold at each `snr_db` in it.
    The other arguments are `sweep`'s.
    """
    check_search(max_loss, cost)
    jobs = checked_jobs(jobs)
    axes = checked_axes(vary or {})
    conditions = conditions_of(axes, noise)
    rungs = ladders(anchored(load_plan(plan)), without_noise(axes), cost)
    axes = axes | rungs
    request = {"vary": axes, "cost": cost, "max_loss": float(max_loss)}
    run = _Run(recordings, axes, conditions, request, live, plan=plan, **task)
    start = run.subject.plan.replace(**{key: values[0] for key, values in rungs.items()})
    seen, unseen = halves(run.subject.items, run.subject.counted())
    with run.started(output, overwrite, jobs, executor, scheduler, None) as study:
        study.parts |= {SEARCH: seen, HELD_OUT: unseen}
        trials = PlanTrials(study, start, cost, max_loss)
        choice = Descent(trials, start, rungs, cost, max_loss).choose()
        study.add([run.rounded_reference()], HELD_OUT)
        return run.finish(choice)


class _Run:
    """Keeps the output folder up to date with a study."""

    def __init__(
        self,
        recordings: Recordings,
        axes: Axes,
        conditions: Sequence[Condition],
        request: dict[str, Any],
        live: bool,
        **settings: Any,
    ) -> None:
        self._name, items = _read(recordings)
        if axes.keys() & {GAIN, SNR} and (kept := [i for i in items if holds_cepstra(i.audio)]):
            raise FixvoxError(
                f"{kept[0].audio}: holds cepstra, so its level or noise cannot be varied"
            )
        subject = self.subject = Subject(
            Recognizer(**settings), items, live, axes.get("network", ()), conditions
        )
        noises = list(dict.fromkeys(str(each.noise) for each in conditions if each.noise))
        request |= {NOISE: noises} if noises else {}
        rejects = subject.task != "dictation" and subject.setup.threshold != 0
        about = subject.task, live, rejects, subject.labelled, len(items), sum(subject.seconds)
        self._empty = Sweep(*about, subject.plan, [*axes, *[NOISE] * (len(noises) > 1)], [])
        labels = [(item.speaker, item.text, item.slots, item.intent) for item in items]
        self._record = {
            "id": fingerprint(subject.setup.key, labels, subject.plan, request),
            "finished": False,
            "list": self._name,
            "task": subject.task,
            "live": live,
            "threshold": subject.setup.threshold,
            "recipe": vars(subject.setup.recipe),
            "base": subject.plan.as_dict(),
            **request,
        }
        self._folder: files.Folder | None = None
        self._rows_due = 0

    def rounded_reference(self) -> Point:
        return Point(self.subject.plan, arithmetic=Q19_12, condition=self.subject.conditions[0])

    @contextmanager
    def started(
        self,
        output: PathLike | None,
        overwrite: bool,
        jobs: int,
        executor: Executor | None,
        scheduler: str | None,
        points: Sequence[Point] | None,
    ) -> Iterator[Study]:
        """`points` is None for a search, which does not know them yet."""
        self._order = {point: n for n, point in enumerate(points or ())}
        with ExitStack() as stack:
            stack.callback(release_memory)
            workers = stack.enter_context(executor_for(jobs, executor, scheduler))
            if output is not None:
                claim = files.claimed(Path(output), self._record, points is None, overwrite)
                self._folder = stack.enter_context(claim)
            total = len(points) + len(self.subject.conditions) + 1 if points else None
            report = stack.enter_context(progress_bar("sweeping", total, "points"))
            self._study = Study(self.subject, workers, jobs, self._folder, report, self._keep)
            yield self._study

    def finish(self, choice: Choice[Plan] | None) -> Sweep:
        result = self._so_far(choice)
        if folder := self._folder:
            folder.write(files.TABLE, result.csv())
            if result.plan:
                notes = "".join(f"# {' '.join(line.split())}\n" for line in result.verdict()[1:])
                folder.write_plan(files.PLAN, notes + result.plan.to_toml())
            formats = self.subject.formats(result.advice.about.plan)
            name = "/".join(Path(self._name).parts[-2:])
            folder.write(files.PAGE, report_text(result, name, formats))
            outcome: dict[str, Any] = {
                "finished": True,
                "choice": choice and dataclasses.asdict(choice),
            }
            outcome |= {"decision": result.verdict(), "formats": formats}
            parts = {
                part: [str(self.subject.items[n].audio) for n in self._study.parts[part]]
                for part in dict.fromkeys(row.part for row in result.rows)
            }
            folder.write_record(self._record | outcome | {"rows": result.records(), "parts": parts})
        return result

    def _keep(self, row: Row) -> None:
        if not self._folder:
            return
        if name := self._empty.plan_file(row):
            self._folder.write_plan(name, row.plan.to_toml())
        if (rows := len(self._study.rows)) >= self._rows_due:
            self._folder.write(files.TABLE, self._so_far(None).csv())
            self._rows_due = rows + rows // 50  # which keeps a long sweep's writing linear

    def _so_far(self, choice: Choice[Plan] | None) -> Sweep:
        def place(row: Row) -> tuple[Any, ...]:
            return (
                row.part == HELD_OUT,
                row.point.arithmetic != INTEGER,
                self._order.get(row.point, 0),
            )

        rows = sorted(self._study.rows.values(), key=place)
        return dataclasses.replace(
            self._empty, rows=rows, resumed=self._study.resumed, choice=choice
        )


def _read(recordings: Recordings) -> tuple[str, list[Item]]:
    if isinstance(recordings, str | os.PathLike):
        return str(Path(recordings).absolute()), read_list(recordings)
    return "recordings", [r if isinstance(r, Item) else Item(Path(r)) for r in recordings]
