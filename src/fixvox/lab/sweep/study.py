"""Measures points on parts of one list, each once, and keeps them as they finish."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from fixvox.base.cache import fingerprint
from fixvox.base.workers import run_jobs
from fixvox.errors import FixvoxError
from fixvox.evaluation import Condition
from fixvox.formats.lists import Item
from fixvox.lab import tuning
from fixvox.lab.cost import Work
from fixvox.lab.sweep.folder import Folder
from fixvox.lab.sweep.points import Point
from fixvox.lab.sweep.rows import ALL, Measurement, Row
from fixvox.lab.sweep.subject import Job, Judge, Subject

NOTHING = "nothing"
"""The part without recordings, on which only a plan's sizes are measured."""


class Workers(NamedTuple):
    """Without an executor, jobs run on the caller's thread."""

    executor: Executor | None = None
    jobs: int = 1


class Study:
    """`key` is the subject's. `report` is told how many points are done, and `on_row` of each new
    row."""

    def __init__(
        self,
        subject: Subject,
        key: str,
        workers: Workers,
        folder: Folder | None,
        report: Callable[[float], object],
        on_row: Callable[[Row], object],
    ) -> None:
        self.subject, self._key, self._workers = subject, key, workers
        self._folder = folder if subject.resumes else None
        self._report, self._on_row, self._done = report, on_row, 0.0
        self.parts: dict[str, Sequence[int]] = {ALL: range(len(subject.items)), NOTHING: []}
        self.rows: dict[tuple[Point, str], Row] = {}
        self._judges: dict[tuple[Condition, str], Judge] = {}
        self.resumed = 0

    def add(self, points: Sequence[Point], part: str) -> list[Row]:
        """Returns their rows, which are made as they finish."""
        for point in points:
            if (point.condition, part) not in self._judges:
                self._add_judge(point.condition, part)
        new = [point for point in dict.fromkeys(points) if (point, part) not in self.rows]
        with closing(self.measure(new, part)) as measured:  # an interrupt then cancels the jobs
            for point, measurement in measured:
                self._add_row(point, part, measurement)
        return [self.rows[point, part] for point in points]

    def measure(self, points: Sequence[Point], part: str) -> Generator[tuple[Point, Measurement]]:
        missing, count = [], len(self.parts[part])
        for point in points:
            if kept := self._folder and self._folder.load(self._name(point, part), count):
                self.resumed += part != NOTHING
                self._advance(1, part)
                yield point, kept
            else:
                missing.append(point)
        for finished in self._run(missing, part):
            if self.subject.key() != self._key:
                raise FixvoxError("a recording, or a file of the task, changed during the sweep")
            if self._folder:
                for point, measurement in finished:
                    self._folder.save(self._name(point, part), measurement)
            yield from finished

    def _run(self, points: list[Point], part: str) -> Iterator[list[tuple[Point, Measurement]]]:
        if not points:
            return
        subject, size, batches = self.subject, self.subject.points_in_a_job, self._batches(part)
        points = sorted(points, key=subject.job_order)
        groups = [points[at : at + size] for at in range(0, len(points), size)]
        jobs = (
            ((g, b), Job(group, batch))
            for g, group in enumerate(groups)
            for b, batch in enumerate(batches)
        )
        if self._workers.executor:
            outcomes = run_jobs(self._workers.executor, subject.run_job, jobs)
        else:
            outcomes = ((place, subject.run_job(job)) for place, job in jobs)
        pieces: dict[int, dict[int, list[Measurement]]] = {}
        with closing(outcomes):
            for (g, b), measurements in outcomes:
                pieces.setdefault(g, {})[b] = measurements
                self._advance(len(measurements) / len(batches), part)
                if len(pieces[g]) == len(batches):
                    in_order = [piece for _, piece in sorted(pieces.pop(g).items())]
                    whole = map(_joined, zip(*in_order, strict=True))
                    yield list(zip(groups[g], whole, strict=True))

    def _batches(self, part: str) -> list[list[tuple[Item, float]]]:
        recordings = self._recordings(part)
        total = sum(seconds for _, seconds in recordings)
        most = min(total / (2 * self._workers.jobs), tuning.SWEEP_JOB_SECONDS)
        batches: list[list[tuple[Item, float]]] = [[]]
        filled = 0.0
        for item, seconds in recordings:
            if filled > most:
                batches.append([])
                filled = 0
            batches[-1].append((item, seconds))
            filled += seconds
        return batches

    def _recordings(self, part: str) -> list[tuple[Item, float]]:
        return [(self.subject.items[n], self.subject.seconds[n]) for n in self.parts[part]]

    def _name(self, point: Point, part: str) -> str:
        return fingerprint(self._key, point, self.parts[part])

    def _add_judge(self, condition: Condition, part: str) -> None:
        point = self.subject.reference(condition)
        measured = dict(self.measure([point], part))[point] if point else None
        self._judges[condition, part] = self.subject.judge(self._recordings(part), measured)
        if point and measured and self.subject.shows_reference:
            self._add_row(point, part, measured)

    def _add_row(self, point: Point, part: str, measurement: Measurement) -> None:
        row = self.rows[point, part] = self._judges[point.condition, part](point, part, measurement)
        self._on_row(row)

    def _advance(self, points: float, part: str) -> None:
        self._done += points * (part != NOTHING)
        self._report(self._done)


def _joined(pieces: Sequence[Measurement]) -> Measurement:
    return replace(
        pieces[0],
        results=[result for piece in pieces for result in piece.results],
        cpu_seconds=sum(piece.cpu_seconds for piece in pieces),
        work=dict(sum((Work(piece.work) for piece in pieces), Work())),
    )
