"""Decodes a job's recordings under its points, on whichever worker it was sent to."""

import threading
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from fixvox import reference
from fixvox.audio import AudioSource, holds_cepstra
from fixvox.base.workers import check_version
from fixvox.compiler.build import Compiler
from fixvox.compiler.image import pack
from fixvox.core.native import Image
from fixvox.evaluation import amplified, decode_source
from fixvox.evaluation.conditions import QUIET
from fixvox.formats.lists import Item
from fixvox.lab import tuning
from fixvox.lab.cost import Work, work_of
from fixvox.lab.sweep.points import FLOAT64, INTEGER, Point
from fixvox.lab.sweep.recognizer.q19_12 import RoundedRecognizer
from fixvox.lab.sweep.recognizer.reuse import ReusingRecognizer, Shelf, scorer_key
from fixvox.lab.sweep.rows import Measurement
from fixvox.lab.sweep.subject import Job
from fixvox.plan import Plan
from fixvox.recipe import Recipe
from fixvox.recognizer import Recognizer
from fixvox.results import Result


@dataclass(frozen=True)
class Setup:
    """What all points of a sweep share. `key` changes with any of its files."""

    key: str
    code: str
    recipe: Recipe
    threshold: float | None
    live: bool

    def __hash__(self) -> int:
        return hash(self.key)


class _Workshop:
    """Compiles for all the threads of a process, and keeps what they are still using."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._compiler = setup, Compiler(setup.recipe)
        self._image = lru_cache(3 * tuning.SWEEP_POINTS_IN_A_JOB)(self._compile)
        self._reference = lru_cache(2)(self._load_reference)

    def _compile(self, plan: Plan) -> Image:
        return Image(pack(self._compiler.sections(plan)))

    def _load_reference(self, plan: Plan, arithmetic: str) -> Recognizer:
        kind = reference.Recognizer if arithmetic == FLOAT64 else RoundedRecognizer
        return kind(model=self._setup.recipe, plan=plan, threshold=self._setup.threshold)

    def recognizer(self, point: Point, shelf: Shelf, has_twin: bool) -> Recognizer:
        if point.arithmetic != INTEGER:
            return self._reference(point.plan, point.arithmetic)
        shares = has_twin and self._setup.recipe.tasks[0].kind == "dictation"
        return ReusingRecognizer(
            self._image(point.plan), self._setup.threshold, point, shelf, shares
        )


_workshop = lru_cache(2)(_Workshop)
_compiling = threading.Lock()
release_memory = _workshop.cache_clear


def run_job(setup: Setup, job: Job) -> list[Measurement]:
    check_version(setup.code)
    shelf, twins = Shelf(), Counter(map(scorer_key, job.points))
    with _compiling:
        workshop = _workshop(setup)
        recognizers = [workshop.recognizer(p, shelf, twins[scorer_key(p)] > 1) for p in job.points]
    results: list[list[Result]] = [[] for _ in job.points]
    seconds, work = [0.0] * len(job.points), [Work() for _ in job.points]
    for item, length in job.recordings:
        shelf.clear()
        for n, (point, recognizer) in enumerate(zip(job.points, recognizers, strict=True)):
            source, rate = _source(item, length, point, recognizer.sample_rate, shelf)
            start, before = shelf.clock(), shelf.counted()
            results[n].append(decode_source(recognizer, source, rate, setup.live))
            seconds[n] += shelf.clock() - start
            if point.arithmetic == INTEGER:
                work[n] += work_of(recognizer.image, shelf.counted() - before, setup.live)
    return [
        Measurement(heard, time, *_sizes(recognizer), dict(done))
        for heard, time, recognizer, done in zip(results, seconds, recognizers, work, strict=True)
    ]


def _source(
    item: Item, seconds: float, point: Point, model_rate: int, shelf: Shelf
) -> tuple[AudioSource, int | None]:
    """Samples where they decode exactly as the file does, which a resampled one's would not."""
    heard_as = point.gain_db, point.condition
    altered = heard_as != (0, QUIET)
    if altered or (seconds <= tuning.SWEEP_KEPT_SECONDS and not holds_cepstra(item.audio)):
        samples, rate = shelf.get(heard_as, lambda: amplified(item, *heard_as))
        if altered or rate == model_rate:
            return samples, rate
    return item.audio, None


def _sizes(recognizer: Recognizer) -> tuple[int | None, int | None]:
    if isinstance(recognizer, reference.Recognizer):
        return None, None
    info = recognizer.info()
    return info["image_bytes"], info["arena_bytes"]
