"""Runs a sweep or a search from start to finish, and keeps its output folder up to date."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from fixvox.base.cache import fingerprint
from fixvox.base.progress import progress_bar
from fixvox.lab.sweep.descent import Choice, Descent, Goal, halves
from fixvox.lab.sweep.folder import PAGE, PLAN, TABLE, Folder, claimed
from fixvox.lab.sweep.page import report_text
from fixvox.lab.sweep.points import NOISE, Axes, Point, grid
from fixvox.lab.sweep.results import Sweep
from fixvox.lab.sweep.rows import ALL, HELD_OUT, SEARCH, Row
from fixvox.lab.sweep.study import Study, Workers
from fixvox.lab.sweep.subject import Subject
from fixvox.recipe import PathLike

_Sweep = TypeVar("_Sweep", bound=Sweep[Any])


class Runner(Generic[_Sweep]):
    """`results` makes the subject's kind of Sweep from the fields that all kinds have."""

    def __init__(
        self,
        subject: Subject,
        results: Callable[..., _Sweep],
        axes: Axes,
        output: PathLike | None,
        overwrite: bool,
        workers: Workers,
    ) -> None:
        self._subject, self._results, self._axes = subject, results, axes
        self._output, self._overwrite, self._workers = output, overwrite, workers
        self._folder: Folder | None = None
        self._rows_due = 0

    def sweep(self, each: bool) -> _Sweep:
        points = grid(self._subject.plan, self._axes, each, self._subject.conditions)
        with self._started({"each": each}, points) as study:
            study.add(points, ALL)
            study.add(self._subject.other_references(), ALL)
            return self._finish(None)

    def minimize(self, rungs: Axes, goal: Goal) -> _Sweep:
        """`rungs` has the values that each key may take, dearest first."""
        self._axes = self._axes | rungs
        seen, unseen = halves(self._subject.items, self._subject.in_main_figure())
        with self._started({"cost": goal.cost, "max_loss": float(goal.max_loss)}, None) as study:
            study.parts |= {SEARCH: seen, HELD_OUT: unseen}
            choice = Descent(study, rungs, goal).choose()
            study.add(self._subject.other_references(), HELD_OUT)
            return self._finish(choice)

    @contextmanager
    def _started(self, request: dict[str, Any], points: Sequence[Point] | None) -> Iterator[Study]:
        """`points` is None for a search, which does not know them yet."""
        subject, key = self._subject, self._subject.key()
        request = {"vary": self._axes, **request}
        request |= {NOISE: list(map(str, subject.noises))} if subject.noises else {}
        labels = [(item.speaker, item.text, item.slots, item.intent) for item in subject.items]
        self._record = {
            "id": fingerprint(key, labels, subject.plan, request),
            "finished": False,
            "list": subject.name,
            **subject.request,
            "base": subject.plan.as_dict(),
            **request,
        }
        self._order = {point: n for n, point in enumerate(points or ())}
        self._empty = self._results(
            base=subject.plan,
            keys=[*self._axes, *[NOISE] * (len(subject.noises) > 1)],
            files=len(subject.items),
            audio_seconds=sum(subject.seconds),
        )
        with ExitStack() as stack:
            if self._output is not None:
                claim = claimed(Path(self._output), self._record, points is None, self._overwrite)
                self._folder = stack.enter_context(claim)
            references = *map(subject.reference, subject.conditions), *subject.other_references()
            total = len(points) + sum(map(bool, references)) if points else None
            report = stack.enter_context(progress_bar("sweeping", total, "points"))
            self._study = Study(subject, key, self._workers, self._folder, report, self._keep)
            yield self._study

    def _finish(self, choice: Choice | None) -> _Sweep:
        result, subject = self._so_far(choice), self._subject
        if folder := self._folder:
            folder.write(TABLE, result.csv())
            if result.plan:
                notes = "".join(f"# {' '.join(line.split())}\n" for line in result.verdict()[1:])
                folder.write_plan(PLAN, notes + result.plan.to_toml())
            formats = subject.formats(result.advice.about.plan)
            folder.write(
                PAGE, report_text(result, "/".join(Path(subject.name).parts[-2:]), formats)
            )
            outcome = {
                "finished": True,
                "choice": choice and asdict(choice),
                "decision": result.verdict(),
                "formats": formats,
                "rows": result.records(),
                "parts": {
                    part: [str(subject.items[n].audio) for n in self._study.parts[part]]
                    for part in dict.fromkeys(row.part for row in result.rows)
                },
            }
            folder.write_record(self._record | outcome)
        return result

    def _keep(self, row: Row) -> None:
        if not self._folder:
            return
        if name := self._empty.plan_file(row):
            self._folder.write_plan(name, row.plan.to_toml())
        if (rows := len(self._study.rows)) >= self._rows_due:
            self._folder.write(TABLE, self._so_far(None).csv())
            self._rows_due = rows + rows // 50  # which keeps a long sweep's writing linear

    def _so_far(self, choice: Choice | None) -> _Sweep:
        def place(row: Row) -> tuple[Any, ...]:
            return row.part == HELD_OUT, row.is_reference, self._order.get(row.point, 0)

        rows = sorted(self._study.rows.values(), key=place)
        return replace(self._empty, rows=rows, resumed=self._study.resumed, choice=choice)
