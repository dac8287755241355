"""Searches for the cheapest plan within a loss, and confirms it on other recordings."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.errors import FixvoxError, PlanError
from fixvox.formats.lists import Item
from fixvox.lab.sweep.points import GAIN, WIDTHS, Axes, Point, total_bits
from fixvox.lab.sweep.rows import FALSE_ACCEPTS, Row
from fixvox.lab.sweep.study import NOTHING, Study
from fixvox.plan import CHOICES, Plan

SEARCH, HELD_OUT = "search", "held-out"
COSTS = ("bits", "flash", "ram")

_SIZE_LADDERS: Axes = {
    "network": ["large", "small", "none"],
    "compression": ["none", "qhmm", "sdchmm"],
    "gaussians": [None, 96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 2, 1],
    "top_n": [4, 3, 2, 1],
    "max_hmms": [None, 3000, 2000, 1500, 1000, 700, 500, 300, 200, 128, 96, 64, 48, 32, 24, 16, 8],
}
_WIDEST_MARGIN = 3


@dataclass(frozen=True)
class Choice:
    """The outcome of a search. Losses are from float64, in the units of the task's figure."""

    plan: Plan | None  # None if nothing held; the losses are then the safest plan's
    cost: str
    max_loss: float
    start_cost: int
    end_cost: int
    search_loss: float
    held_out_loss: float
    tried_on_held_out: int


def ladders(start: Plan, axes: Axes, cost: str) -> Axes:
    """The values that the search may give each key, dearest first."""
    if cost not in COSTS:
        raise PlanError(f"the cost cannot be {cost!r}; choose from {', '.join(COSTS)}")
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


def halves(items: Sequence[Item], counted: Sequence[bool]) -> tuple[list[int], list[int]]:
    """Two parts, each with its share of the recordings that are `counted` in the main figure and
    of those that are to be rejected. The split depends on names, not on the list's order."""
    folder = os.path.commonpath([item.audio for item in items])
    sides: dict[str, int] = {}
    parts: tuple[list[int], list[int]] = [], []
    for kind in (True, False):
        groups = _groups({n: item for n, item in enumerate(items) if counted[n] == kind}, folder)
        sizes, filled = Counter(groups.values()), [0, 0]
        for group in sorted(sizes, key=lambda g: (g not in sides, -sizes[g], fingerprint(g))):
            filled[sides.setdefault(group, filled.index(min(filled)))] += sizes[group]
        if kind and sizes and not all(filled):
            break
        for n, group in groups.items():
            parts[sides[group]].append(n)
    if not all(parts):
        raise FixvoxError("a search needs two recordings or more of what is to be recognised")
    return sorted(parts[0]), sorted(parts[1])


def _groups(items: dict[int, Item], folder: str) -> dict[int, str]:
    """What may not be on both sides: a speaker or, where one has most of the items, a file."""
    files = {n: os.path.relpath(item.audio, folder) for n, item in items.items()}
    speakers = {n: item.speaker or files[n] for n, item in items.items()}
    most = max(Counter(speakers.values()).values(), default=0)
    return files if most > len(items) * 2 / 3 else speakers


class Descent:
    """Finds each key's limit alone, backs all off together until they hold jointly, and then
    takes single steps down in turn, so that no key spends the whole loss."""

    def __init__(self, study: Study, rungs: Axes, cost: str, max_loss: float) -> None:
        self._study, self._rungs, self._cost, self._max_loss = study, rungs, cost, max_loss
        self._start = study.subject.plan.replace(**{key: rungs[key][0] for key in rungs})
        self._sizes: dict[Plan, int] = {}

    def choose(self) -> Choice:
        """Steps back towards the start until a plan holds on the held-out part."""
        path, tried = self._path(), 0
        for plan in reversed(path):
            tried += 1
            if held := max(self._loss(plan, SEARCH), self._loss(plan, HELD_OUT)) <= self._max_loss:
                break
        losses = self._loss(plan, SEARCH), self._loss(plan, HELD_OUT)
        costs = self._price(self._start), self._price(plan)
        return Choice(plan if held else None, self._cost, self._max_loss, *costs, *losses, tried)

    def _path(self) -> list[Plan]:
        """Ever cheaper plans, from the start."""
        self._row(self._start, SEARCH)
        rungs = {key: self._paying_rungs(key) for key in self._rungs}
        limits = self._limits_alone(rungs)
        path, at = [self._start], dict.fromkeys(rungs, 0)
        for margin in range(_WIDEST_MARGIN, -1, -1):
            steps = {key: max(limit - margin, 0) for key, limit in limits.items()}
            plan = self._start.replace(**{key: rungs[key][step] for key, step in steps.items()})
            if self._price(plan) < self._price(path[-1]):
                if not self._holds(plan):
                    break
                path, at = [*path, plan], steps
        moving = list(rungs)
        while moving:
            moving = [key for key in moving if self._step_down(path, key, rungs[key], at)]
        return path

    def _paying_rungs(self, key: str) -> list[Any]:
        """Those that each cost less than the one before: a 6-bit weight still takes a byte."""
        first, *others = self._rungs[key]
        paying, least = [first], self._price(self._start)
        if others and self._price(self._start.replace(**{key: others[-1]})) < least:
            for value in others:
                if (price := self._price(self._start.replace(**{key: value}))) < least:
                    paying, least = [*paying, value], price
        return paying

    def _limits_alone(self, rungs: Axes) -> dict[str, int]:
        """The lowest rung that holds with the other keys at the start, by bisection."""
        good, bad = dict.fromkeys(rungs, 0), {key: len(values) for key, values in rungs.items()}
        while middles := {k: (good[k] + bad[k]) // 2 for k in rungs if bad[k] - good[k] > 1}:
            plans = {k: self._start.replace(**{k: rungs[k][step]}) for k, step in middles.items()}
            self._study.add([Point(plan) for plan in plans.values()], SEARCH)
            for key, plan in plans.items():
                (good if self._holds(plan) else bad)[key] = middles[key]
        return good

    def _step_down(self, path: list[Plan], key: str, rungs: list[Any], at: dict[str, int]) -> bool:
        if at[key] + 1 == len(rungs):
            return False
        plan = path[-1].replace(**{key: rungs[at[key] + 1]})
        if self._price(plan) >= self._price(path[-1]) or not self._holds(plan):
            return False
        path.append(plan)
        at[key] += 1
        return True

    def _holds(self, plan: Plan) -> bool:
        """With a standard error to spare: among many tries, some look good by luck."""
        row, start = self._row(plan, SEARCH), self._row(self._start, SEARCH)
        for name, loss in _losses(row).items():
            change = row.counts[name].minus(start.counts[name])
            if loss + change.standard_error() > self._max_loss:
                return False
        return True

    def _loss(self, plan: Plan, part: str) -> float:
        return max(_losses(self._row(plan, part)).values())

    def _row(self, plan: Plan, part: str) -> Row:
        self._study.add([Point(plan)], part)
        return self._study.rows[Point(plan), part]

    def _price(self, plan: Plan) -> int:
        if self._cost == "bits":
            return total_bits(plan)
        if plan not in self._sizes:
            ((_, sized),) = self._study.measure([Point(plan)], NOTHING)
            size = sized.image_bytes if self._cost == "flash" else sized.arena_bytes
            self._sizes[plan] = size or 0
        return self._sizes[plan]


def worst_loss(row: Row) -> float:
    """The far end of the main figure's interval."""
    name, estimate = next(iter(row.figures.items()))
    return -estimate.low if row.counts[name].higher_is_better else estimate.high


def _losses(row: Row) -> dict[str, float]:
    """Of the main figure, and of false accepts: accepting more is no way to find more."""
    return {
        name: 0 - estimate.delta if row.counts[name].higher_is_better else estimate.delta
        for n, (name, estimate) in enumerate(row.figures.items())
        if n == 0 or name in FALSE_ACCEPTS
    }
