"""A front end as the subject of a sweep."""

import time
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fixvox.audio import Samples, read_blocks
from fixvox.evaluation import Condition, amplified
from fixvox.evaluation.conditions import QUIET
from fixvox.formats.lists import Item
from fixvox.frontend import Frontend
from fixvox.frontend.extractor import Extractor
from fixvox.frontend.keys import LOG_NAMES
from fixvox.lab import tuning
from fixvox.lab.cost import frontend_work
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.judging import Callback, Distance, Mean
from fixvox.lab.frontend.results import FrontendRow, FrontendSweep
from fixvox.lab.measuring.recordings import check_opens
from fixvox.lab.report.formats import Format, frontend_formats
from fixvox.lab.sweep.points import FLOAT64, Point
from fixvox.lab.sweep.rows import Measurement, Row
from fixvox.lab.sweep.subject import Job, Judge, Recordings, Subject


class FrontendSubject(Subject):
    """One with no rate takes the first recording's. A recording's result is the numbers of its
    `Distance`, and then its score."""

    points_in_a_job = tuning.FRONTEND_POINTS_IN_A_JOB
    shows_reference = False

    def __init__(
        self,
        base: Frontend,
        recordings: Recordings,
        conditions: Sequence[Condition],
        logmel: bool,
        figure: Callback | None,
    ) -> None:
        super().__init__(recordings, conditions)
        for item in self.items:
            check_opens(item.audio, None, None)
        rate = base.sample_rate or read_blocks(self.items[0].audio, None).rate
        self.plan, self._logmel, self._figure = base.replace(sample_rate=rate), logmel, figure
        self.request = {"frontend": str(self.plan), "logmel": logmel}
        # Nothing tells whether a user's figure has changed, so such a sweep is like no other.
        self.resumes, self._figure_version = not figure, figure and uuid.uuid4()
        self.run_job, self._arrays = self._run_job, _Arrays()

    def results(self, **fields: Any) -> FrontendSweep:
        return FrontendSweep(logmel=self._logmel, has_figure=bool(self._figure), **fields)

    def inputs(self) -> Sequence[object]:
        return self._logmel, self._figure_version

    def job_order(self, point: Point) -> tuple[Any, ...]:
        return repr(point.condition), point.gain_db, repr(point.plan.at_rate(None))

    def reference(self, condition: Condition) -> Point | None:
        """Float64 has no error, so only a figure needs it."""
        return super().reference(condition) if self._figure else None

    def judge(self, recordings: list[tuple[Item, float]], reference: Measurement | None) -> Judge:
        return partial(self._row, _scores(reference) if reference else None)

    def total_bits(self, plan: Frontend) -> int:
        return sum(plan.as_dict()[key] for key in judging.stages_of(self._logmel))

    def expected_operations(self, plan: Frontend, known: Row) -> int:
        return judging.cost_of(plan, self._logmel).bit_operations

    def formats(self, plan: Frontend) -> list[Format]:
        return frontend_formats(self._extractor(plan).image, LOG_NAMES[plan.log])

    def _extractor(self, plan: Frontend) -> Extractor:
        return judging.extractor_of(plan, self._logmel)

    def _run_job(self, job: Job) -> list[Measurement]:
        extractors = [self._extractor(point.plan) for point in job.points]
        results: list[list[tuple[float, ...]]] = [[] for _ in job.points]
        seconds = [0.0] * len(job.points)
        for item, _ in job.recordings:
            for n, (point, extractor) in enumerate(zip(job.points, extractors, strict=True)):
                result, spent = self._measure(item, point, extractor)
                results[n].append(result)
                seconds[n] += spent
        return [
            Measurement(own, spent, extractor.image.size, extractor.arena_bytes)
            for own, spent, extractor in zip(results, seconds, extractors, strict=True)
        ]

    def _measure(
        self, item: Item, point: Point, extractor: Extractor
    ) -> tuple[tuple[float, ...], float]:
        """With the CPU time of the front end alone."""
        heard = item.audio, point.gain_db, point.condition, point.plan.sample_rate
        samples, distance = self._arrays.get(_samples, heard, *heard), Distance()
        if self._figure and point.arithmetic == FLOAT64:
            exact = judging.exact_features(extractor, samples)
            return (*distance, judging.score(self._figure, exact, item)), 0
        seconds = 0.0
        for at, piece in enumerate(judging.pieces(extractor, samples)):
            key = heard, extractor.settings, at
            exact = self._arrays.get(judging.exact_features, key, extractor, piece)
            start, features = time.thread_time(), extractor.whole([piece])
            seconds += time.thread_time() - start
            distance = distance.plus(features.to_float(), exact)
        if not self._figure:
            return (*distance, 0), seconds
        values = extractor.whole([samples]).to_float()
        return (*distance, judging.score(self._figure, values, item)), seconds

    def _row(self, baseline: Mean | None, point: Point, part: str, measured: Measurement) -> Row:
        distances = [Distance(*result[:-1]) for result in measured.results]
        error = judging.error_figure(distances)
        figure, extractor = _scores(measured) if baseline else error, self._extractor(point.plan)
        return FrontendRow(
            point=point,
            part=part,
            counts={figure.name: figure},
            losses=[judging.loss_of(figure, baseline)],
            bits=self.total_bits(point.plan),
            image_bytes=measured.image_bytes,
            arena_bytes=measured.arena_bytes,
            cpu_seconds=measured.cpu_seconds,
            work=frontend_work(extractor.image, 1),  # every frame takes the same
            audio_seconds=judging.frame_seconds(point.plan),
            feature_snr_db=judging.snr_db(distances),
        )


class _Arrays:
    """Keeps what functions made for as long as there is room; after that, the last of each."""

    def __init__(self) -> None:
        self._kept: dict[Any, NDArray[Any]] = {}
        self._last: dict[Any, tuple[Any, NDArray[Any]]] = {}
        self._room = tuning.FRONTEND_KEPT_BYTES

    def get(self, make: Callable[..., NDArray[Any]], key: Any, *arguments: Any) -> NDArray[Any]:
        if (kept := self._kept.get((make, key))) is not None:
            return kept
        if make not in self._last or self._last[make][0] != key:
            made = make(*arguments)
            self._last[make], self._room = (key, made), self._room - made.nbytes
            if self._room > 0:
                self._kept[make, key] = made
        return self._last[make][1]


def _scores(measured: Measurement) -> Mean:
    return judging.own_figure([result[-1] for result in measured.results])


def _samples(audio: Path, gain_db: float, condition: Condition, rate: int) -> Samples:
    if condition == QUIET:
        return judging.as_recorded(read_blocks(audio, rate), gain_db)
    samples, own_rate = amplified(Item(audio), gain_db, condition)
    return read_blocks(samples, rate, sample_rate=own_rate).samples()
