"""The search for the cheapest plan, as it applies to a recognizer: its keys, prices and losses."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Any

from fixvox.errors import PlanError
from fixvox.lab.cost import price
from fixvox.lab.sweep.descent import SEARCH
from fixvox.lab.sweep.points import GAIN, WIDTHS, Axes, Point, total_bits
from fixvox.lab.sweep.rows import Row
from fixvox.lab.sweep.study import NOTHING, Study
from fixvox.plan import CHOICES, Plan

COSTS = ("bits", "bit_operations", "flash", "ram")

_SIZE_LADDERS: Axes = {
    "network": ["large", "small", "none"],
    "compression": ["none", "qhmm", "sdchmm"],
    "gaussians": [None, 96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 2, 1],
    "top_n": [4, 3, 2, 1],
    "max_hmms": [None, 3000, 2000, 1500, 1000, 700, 500, 300, 200, 128, 96, 64, 48, 32, 24, 16, 8],
}


def check_search(max_loss: float, cost: str) -> None:
    if not (isinstance(max_loss, int | float) and 0 <= max_loss < math.inf):
        raise PlanError(f"the loss must be a number of points from 0 up, not {max_loss!r}")
    if cost not in COSTS:
        raise PlanError(f"the cost cannot be {cost!r}; choose from {', '.join(COSTS)}")


def ladders(start: Plan, axes: Axes, cost: str) -> Axes:
    """The values that the search may give each key, dearest first."""
    known = {key: list(reversed(CHOICES[key])) for key in WIDTHS}
    known |= {} if cost == "bits" else _SIZE_LADDERS
    if stray := [key for key in axes if key not in known]:
        hint = "" if stray[0] == GAIN else "; to fix its value, give a plan"
        raise PlanError(
            f"the search for least {cost} varies {', '.join(known)}, not {stray[0]}{hint}"
        )
    if axes:
        return {
            key: sorted(values, key=partial(_dearness, key), reverse=True)
            for key, values in axes.items()
        }
    own = start.as_dict()
    return {
        key: [
            own[key],
            *(value for value in values if _dearness(key, value) < _dearness(key, own[key])),
        ]
        for key, values in known.items()
    }


def _dearness(key: str, value: Any) -> float:
    if isinstance(value, str):  # any other network ranks with the large one
        return -_SIZE_LADDERS[key].index(value) if value in _SIZE_LADDERS[key] else 0
    return float("inf") if value is None else float(value)


class PlanTrials:
    """A plan must hold in each of the study's conditions. `start` is the dearest one."""

    def __init__(self, study: Study, start: Plan, cost: str, max_loss: float) -> None:
        self._study, self._start, self._cost, self._max_loss = study, start, cost, max_loss
        self._sizes: dict[Plan, int] = {}

    def measure(self, plans: Sequence[Plan]) -> None:
        self._study.add([point for plan in plans for point in self._points(plan)], SEARCH)

    def holds(self, plan: Plan) -> bool:
        """With a standard error to spare: among many tries, some look good by luck."""
        for row, start in zip(self._rows(plan), self._rows(self._start), strict=True):
            for loss in row.losses:
                change = row.counts[loss.change.name].minus(start.counts[loss.change.name])
                if loss.points + change.standard_error() > self._max_loss:
                    return False
        return True

    def loss(self, plan: Plan, part: str) -> float:
        return max(loss.points for row in self._rows(plan, part) for loss in row.losses)

    def price(self, plan: Plan) -> int:
        if self._cost == "bits":
            return total_bits(plan)
        if self._cost == "bit_operations":
            return round(fmean(row.bit_operations or 0 for row in self._rows(plan)))
        if plan not in self._sizes:
            ((_, sized),) = self._study.measure([Point(plan)], NOTHING)
            size = sized.image_bytes if self._cost == "flash" else sized.arena_bytes
            self._sizes[plan] = size or 0
        return self._sizes[plan]

    def quote(self, plan: Plan) -> int | None:
        """Other widths do much the same work as the start's; another size does not."""
        if self._cost != "bit_operations":
            return self.price(plan)
        if any(getattr(plan, key) != getattr(self._start, key) for key in _SIZE_LADDERS):
            return None
        start = self._rows(self._start)[0]
        return price(start.work, plan, start.audio_seconds).bit_operations

    def _points(self, plan: Plan) -> list[Point]:
        return [Point(plan, condition=each) for each in self._study.subject.conditions]

    def _rows(self, plan: Plan, part: str = SEARCH) -> list[Row]:
        self._study.add(points := self._points(plan), part)
        return [self._study.rows[point, part] for point in points]
