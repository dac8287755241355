"""Measures front ends on parts of one list, each once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fixvox.audio import Samples, read_blocks
from fixvox.evaluation import Condition, amplified
from fixvox.formats.lists import Item
from fixvox.frontend import Frontend
from fixvox.frontend.extractor import Extractor
from fixvox.frontend.keys import WIDTHS
from fixvox.lab import tuning
from fixvox.lab.frontend import judging
from fixvox.lab.frontend.judging import Callback, Distance, Mean
from fixvox.lab.report.decision import Loss, Outlay
from fixvox.lab.sweep.descent import SEARCH
from fixvox.lab.sweep.points import QUIET
from fixvox.lab.sweep.study import ALL

_T = TypeVar("_T")


class Point(NamedTuple):
    frontend: Frontend
    gain_db: float = 0
    condition: Condition = QUIET


@dataclass(frozen=True)
class Row:
    point: Point
    part: str  # of the list: "all", "search" or "held-out"
    figure: Mean  # the user's, or else the features' error
    loss: Loss
    feature_snr_db: float
    outlay: Outlay
    bits: int  # the sum of the widths

    @property
    def frontend(self) -> Frontend:
        return self.point.frontend


class Study:
    """A user's figure is set against that of `base` in float64, at the recorded level and in the
    same noise. `report` is told how many points are done."""

    def __init__(
        self,
        base: Frontend,
        logmel: bool,
        items: Sequence[Item],
        figure: Callback | None,
        report: Callable[[float], object],
    ) -> None:
        self.base, self.logmel, self.items, self.figure = base, logmel, items, figure
        self.parts: dict[str, Sequence[int]] = {ALL: range(len(items))}
        self.rows: dict[tuple[Point, str], Row] = {}
        self.baselines: dict[tuple[Condition, str], Mean] = {}
        self._report, self._done = report, 0.0
        self._kept: dict[Any, Any] = {}
        self._passing: dict[Any, Any] = {}
        self._room = tuning.FRONTEND_KEPT_BYTES

    def extractor(self, frontend: Frontend) -> Extractor:
        return judging.extractor_of(frontend, self.logmel, frontend.sample_rate)

    def total_bits(self, frontend: Frontend) -> int:
        return sum(frontend.as_dict()[key] for key in WIDTHS[: len(WIDTHS) - self.logmel])

    def measured(self, points: Sequence[Point], part: str) -> list[Row]:
        if new := [point for point in dict.fromkeys(points) if (point, part) not in self.rows]:
            self._add(new, part)
        return [self.rows[point, part] for point in points]

    def _add(self, points: list[Point], part: str) -> None:
        numbers, extractors = self.parts[part], [self.extractor(p.frontend) for p in points]
        found: list[list[tuple[Distance, float]]] = [[] for _ in points]
        for number in numbers:
            for point, extractor, results in zip(points, extractors, found, strict=True):
                results.append(self._measure(number, point, extractor))
            self._done += len(points) / len(numbers)
            self._report(self._done)
        for point, extractor, results in zip(points, extractors, found, strict=True):
            distances, scores = zip(*results, strict=True)
            error = judging.error_figure(distances)
            figure = judging.own_figure(scores) if self.figure else error
            self.rows[point, part] = Row(
                *(point, part, figure, judging.loss_of(figure, self._baseline(point, part))),
                *(judging.snr_db(distances), judging.outlay_of(extractor)),
                self.total_bits(point.frontend),
            )

    def _measure(self, number: int, point: Point, extractor: Extractor) -> tuple[Distance, float]:
        samples, distance = self._samples(number, point), Distance()
        for at, piece in enumerate(judging.pieces(extractor, samples)):
            key = "exact", number, *point[1:], extractor.settings, at
            exact = self._keep(key, judging.exact_features, extractor, piece)
            distance = distance.plus(extractor.whole([piece]).to_float(), exact)
        if not self.figure:
            return distance, 0
        features = extractor.whole([samples]).to_float()
        return distance, judging.score(self.figure, features, self.items[number])

    def _baseline(self, point: Point, part: str) -> Mean | None:
        if self.figure and (point.condition, part) not in self.baselines:
            heard, extractor = Point(self.base, 0, point.condition), self.extractor(self.base)
            scores = [
                judging.score(
                    self.figure,
                    judging.exact_features(extractor, self._samples(number, heard)),
                    self.items[number],
                )
                for number in self.parts[part]
            ]
            self.baselines[point.condition, part] = judging.own_figure(scores)
        return self.baselines.get((point.condition, part))

    def _samples(self, number: int, point: Point) -> Samples:
        heard = point.gain_db, point.condition, point.frontend.sample_rate
        return self._keep(("samples", number, *heard), _heard, self.items[number], *heard)

    def _keep(self, key: tuple[Any, ...], make: Callable[..., _T], *arguments: Any) -> _T:
        """For as long as there is room; after that, only the last array of each kind."""
        if key in self._kept:
            kept: _T = self._kept[key]
            return kept
        last_key, made = self._passing.get(key[0], (None, None))
        if last_key != key:
            made = make(*arguments)
            self._passing[key[0]] = key, made
            self._room -= np.asarray(made).nbytes
            if self._room > 0:
                self._kept[key] = made
        return made  # type: ignore[no-any-return]


def _heard(item: Item, gain_db: float, condition: Condition, rate: int) -> Samples:
    if condition == QUIET:
        return judging.as_recorded(read_blocks(item.audio, rate), gain_db)
    samples, own_rate = amplified(item, gain_db, condition)
    return read_blocks(samples, rate, sample_rate=own_rate).samples()


class FrontendTrials:
    """What `Descent` asks. A front end must hold in each of the conditions."""

    def __init__(
        self,
        study: Study,
        start: Frontend,
        conditions: Sequence[Condition],
        cost: str,
        limit: float,
    ) -> None:
        self._study, self._start, self._conditions = study, start, conditions
        self._cost, self._limit = cost, limit

    def measure(self, plans: Sequence[Frontend]) -> None:
        self._rows(plans, SEARCH)

    def holds(self, plan: Frontend) -> bool:
        """With a standard error to spare: among many tries, some look good by luck."""
        pairs = zip(self._rows([plan], SEARCH), self._rows([self._start], SEARCH), strict=True)
        return all(
            row.loss.points + row.figure.minus(start.figure).standard_error() <= self._limit
            for row, start in pairs
        )

    def loss(self, plan: Frontend, part: str) -> float:
        return max(row.loss.points for row in self._rows([plan], part))

    def price(self, plan: Frontend) -> int:
        if self._cost == "bits":
            return self._study.total_bits(plan)
        operations, flash, ram = judging.outlay_of(self._study.extractor(plan))
        return {"bit_operations": round(operations), "flash": flash, "ram": ram}[self._cost]

    quote = price

    def _rows(self, plans: Sequence[Frontend], part: str) -> list[Row]:
        points = [Point(plan, 0, each) for plan in plans for each in self._conditions]
        return self._study.measured(points, part)
