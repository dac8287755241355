"""Measures points on parts of one list, each once, and keeps them as they finish."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace

from fixvox.base.cache import fingerprint
from fixvox.base.workers import code_version, run_jobs
from fixvox.compiler.sources import Sources
from fixvox.compiler.stored import task_key
from fixvox.compiler.version import compiler_version
from fixvox.errors import FixvoxError
from fixvox.evaluation import Condition, Run, check_labels, score, seconds_of
from fixvox.formats.lists import Item
from fixvox.lab import tuning
from fixvox.lab.cost import Work
from fixvox.lab.stages.formats import Format, formats, path_unit
from fixvox.lab.sweep.folder import Folder
from fixvox.lab.sweep.jobs import Job, Measurement, Setup, run_job
from fixvox.lab.sweep.points import FLOAT64, QUIET, Point, anchored
from fixvox.lab.sweep.reuse import scorer_key
from fixvox.lab.sweep.rows import Judge, Row
from fixvox.plan import Plan
from fixvox.recognizer import Recognizer
from fixvox.results import Result

ALL, NOTHING = "all", "nothing"


class Subject:
    """A task, a starting plan, a list and its conditions, all checked, with any other `networks`
    to be tried."""

    def __init__(
        self,
        recognizer: Recognizer,
        items: Sequence[Item],
        live: bool,
        networks: Sequence[str] = (),
        conditions: Sequence[Condition] = (QUIET,),
    ) -> None:
        if not recognizer.recipe:
            raise FixvoxError(
                f"{recognizer.image.name}: a compiled image has one plan; sweep the model's folder"
            )
        if len(recognizer.tasks) > 1:
            raise FixvoxError("a sweep measures one task at a time; give it without tasks=")
        if not items:
            raise FixvoxError("there are no recordings to sweep")
        self.labelled = any(item.labelled for item in items)
        if self.labelled:
            check_labels(recognizer.task, items)
        self.items = [replace(item, audio=item.audio.absolute()) for item in items]
        self.task, self.keywords = recognizer.task, recognizer.keywords
        self.plan = anchored(recognizer.plan)
        self.conditions, self._words = conditions, recognizer.info()["words"]
        sources = self._sources = Sources(recognizer.recipe)
        if not sources.network(self.plan):  # another model's sweep has no network widths to save
            self.plan = self.plan.replace(network="none")
        plans = [self.plan, *(Plan(network=network) for network in networks)]
        self._other_files = [plan.network_file for plan in plans if plan.network_file]
        self._other_files += dict.fromkeys(each.noise for each in conditions if each.noise)
        for plan in plans:
            sources.network(plan)  # a bad file is refused before any work
        setup = Setup("", code_version(), recognizer.recipe, recognizer.threshold, live)
        self.setup = replace(setup, key=self._key(setup))
        self.seconds = [seconds_of(item) for item in self.items]

    def counted(self) -> list[bool]:
        """Which recordings the main figure counts. The others are there to be rejected."""
        if not self.labelled:
            return [True] * len(self.items)
        silence = Run([Result()] * len(self.items), self.seconds, 0, 0)
        main = next(iter(score(self.task, self.items, silence, self.keywords).values()))
        return [bool(total) for total in main.totals]

    def formats(self, plan: Plan) -> list[Format]:
        return formats(self._sources, plan, path_unit(self.task, plan, self._words))

    def check_unchanged(self) -> None:
        if self._key(self.setup) != self.setup.key:
            raise FixvoxError("a recording, or a file of the task, changed during the sweep")

    def _key(self, setup: Setup) -> str:
        task = setup.recipe.model, *task_key(setup.recipe), setup.threshold, setup.live
        files = *self._other_files, *(item.audio for item in self.items)
        return fingerprint(setup.code, compiler_version(), *task, *files)


class Study:
    """`report` is told how many points are done, and `on_row` of each new row."""

    def __init__(
        self,
        subject: Subject,
        executor: Executor,
        jobs: int,
        folder: Folder | None,
        report: Callable[[float], object],
        on_row: Callable[[Row], object],
    ) -> None:
        self.subject, self._executor, self._jobs, self._folder = subject, executor, jobs, folder
        self._report, self._on_row, self._done = report, on_row, 0.0
        self.parts: dict[str, Sequence[int]] = {ALL: range(len(subject.items)), NOTHING: []}
        self.rows: dict[tuple[Point, str], Row] = {}
        self._judges: dict[tuple[Condition, str], Judge] = {}
        self.resumed = 0

    def _add_reference(self, condition: Condition, part: str) -> None:
        point = Point(self.subject.plan, arithmetic=FLOAT64, condition=condition)
        ((_, reference),) = self.measure([point], part)
        task, keywords = self.subject.task, self.subject.keywords
        self._judges[condition, part] = Judge(task, keywords, self._recordings(part), reference)
        self._add_row(point, part, reference)

    def add(self, points: Sequence[Point], part: str) -> None:
        """Makes a row of each point that has none, as it finishes."""
        for point in points:
            if (point.condition, part) not in self._judges:
                self._add_reference(point.condition, part)
        new = [point for point in points if (point, part) not in self.rows]
        with closing(self.measure(new, part)) as measured:  # an interrupt then cancels the jobs
            for point, measurement in measured:
                self._add_row(point, part, measurement)

    def measure(self, points: Sequence[Point], part: str) -> Generator[tuple[Point, Measurement]]:
        missing = []
        for point in points:
            count = len(self.parts[part])
            if kept := self._folder and self._folder.load(self._key(point, part), count):
                self.resumed += part != NOTHING
                self._advance(1, part)
                yield point, kept
            else:
                missing.append(point)
        for finished in self._run(missing, part):
            self.subject.check_unchanged()
            if self._folder:
                for point, measurement in finished:
                    self._folder.save(self._key(point, part), measurement)
            yield from finished

    def _run(self, points: list[Point], part: str) -> Iterator[list[tuple[Point, Measurement]]]:
        """Points that share their first stages go into the same jobs."""
        points = sorted(points, key=scorer_key)
        groups = [
            points[at : at + tuning.SWEEP_POINTS_IN_A_JOB]
            for at in range(0, len(points), tuning.SWEEP_POINTS_IN_A_JOB)
        ]
        batches = self._batches(part)
        jobs = (
            ((g, b), Job(self.subject.setup, group, batch))
            for g, group in enumerate(groups)
            for b, batch in enumerate(batches)
        )
        pieces: dict[int, dict[int, list[Measurement]]] = {}
        with closing(run_jobs(self._executor, run_job, jobs)) as outcomes:
            for (g, b), measurements in outcomes:
                pieces.setdefault(g, {})[b] = measurements
                self._advance(len(measurements) / len(batches), part)
                if len(pieces[g]) == len(batches):
                    in_order = [piece for _, piece in sorted(pieces.pop(g).items())]
                    whole = map(_joined, zip(*in_order, strict=True))
                    yield list(zip(groups[g], whole, strict=True))

    def _batches(self, part: str) -> list[list[tuple[Item, float]]]:
        recordings = self._recordings(part)
        most = min(
            sum(seconds for _, seconds in recordings) / (2 * self._jobs), tuning.SWEEP_JOB_SECONDS
        )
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

    def _key(self, point: Point, part: str) -> str:
        return fingerprint(self.subject.setup.key, point, self.parts[part])

    def _add_row(self, point: Point, part: str, measurement: Measurement) -> None:
        judge = self._judges[point.condition, part]
        row = self.rows[point, part] = judge.row(point, part, measurement)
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
