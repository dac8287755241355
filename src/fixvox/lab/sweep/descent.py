"""Searches for the cheapest plan within a loss, and confirms it on other recordings."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from fixvox.base.cache import fingerprint
from fixvox.errors import FixvoxError, PlanError
from fixvox.formats.lists import Item
from fixvox.lab.sweep.points import AnyPlan, Axes, Point
from fixvox.lab.sweep.rows import HELD_OUT, SEARCH, Row
from fixvox.lab.sweep.study import NOTHING, Study

COST_CHOICES = ("bits", "bit_operations", "flash", "ram")

_WIDEST_MARGIN = 3


@dataclass(frozen=True)
class Goal:
    """The cheapest plan by `cost`, among those that lose at most `max_loss` points."""

    cost: str
    max_loss: float

    def __post_init__(self) -> None:
        if not (isinstance(self.max_loss, int | float) and 0 <= self.max_loss < math.inf):
            raise PlanError(f"the loss must be a number of points from 0 up, not {self.max_loss!r}")
        if self.cost not in COST_CHOICES:
            choices = ", ".join(COST_CHOICES)
            raise PlanError(f"the cost cannot be {self.cost!r}; choose from {choices}")


@dataclass(frozen=True)
class Choice:
    """The outcome of a search. Losses are from float64, in the units of the task's figure."""

    plan: AnyPlan | None  # None if nothing held; the losses are then the safest plan's
    cost: str
    max_loss: float
    start_cost: int
    end_cost: int
    search_loss: float
    held_out_loss: float
    tried_on_held_out: int


def halves(items: Sequence[Item], in_main_figure: Sequence[bool]) -> tuple[list[int], list[int]]:
    """Two parts, each with its share of the recordings that the main figure counts and of those
    that are to be rejected. The split depends on names, not on the list's order."""
    folder = os.path.commonpath([item.audio for item in items])
    sides: dict[str, int] = {}
    parts: tuple[list[int], list[int]] = [], []
    for kind in (True, False):
        of_kind = {n: item for n, item in enumerate(items) if in_main_figure[n] == kind}
        groups = _groups(of_kind, folder)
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
    takes single steps down in turn, so that no key spends the whole loss.

    A plan must hold in each of the subject's conditions.
    """

    def __init__(self, study: Study, rungs: Axes, goal: Goal) -> None:
        """`rungs` has each key's values, from the dearest down."""
        self._study, self._subject, self._rungs = study, study.subject, rungs
        self._cost, self._max_loss = goal.cost, goal.max_loss
        self._start = self._subject.plan.replace(**{key: own[0] for key, own in rungs.items()})
        self._sizes: dict[AnyPlan, int] = {}

    def choose(self) -> Choice:
        """Steps back towards the start until a plan holds on the held-out part."""
        path, tried = self._path(), 0
        for plan in reversed(path):
            tried += 1
            losses = self._loss(plan, SEARCH), self._loss(plan, HELD_OUT)
            if held := max(losses) <= self._max_loss:
                break
        costs = self._price(self._start), self._price(plan)
        return Choice(plan if held else None, self._cost, self._max_loss, *costs, *losses, tried)

    def _path(self) -> list[AnyPlan]:
        """Ever cheaper plans, from the start."""
        self._rows(self._start)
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

        def quote(value: Any) -> int | None:
            """Its price, as far as that is known without measuring it on the recordings."""
            plan = self._start.replace(**{key: value})
            if self._cost != "bit_operations":
                return self._price(plan)
            return self._subject.expected_operations(plan, self._rows(self._start)[0])

        first, *others = self._rungs[key]
        if not others or (least := quote(first)) is None or (last := quote(others[-1])) is None:
            return self._rungs[key]
        paying = [first]
        for value in others if last < least else ():
            if (price := quote(value) or 0) < least:
                paying, least = [*paying, value], price
        return paying

    def _limits_alone(self, rungs: Axes) -> dict[str, int]:
        """The lowest rung that holds with the other keys at the start, by bisection."""
        good, bad = dict.fromkeys(rungs, 0), {key: len(values) for key, values in rungs.items()}
        while middles := {k: (good[k] + bad[k]) // 2 for k in rungs if bad[k] - good[k] > 1}:
            plans = {k: self._start.replace(**{k: rungs[k][step]}) for k, step in middles.items()}
            self._rows(*plans.values())  # together, so that they share jobs
            for key, plan in plans.items():
                (good if self._holds(plan) else bad)[key] = middles[key]
        return good

    def _step_down(
        self, path: list[AnyPlan], key: str, rungs: list[Any], at: dict[str, int]
    ) -> bool:
        if at[key] + 1 == len(rungs):
            return False
        plan = path[-1].replace(**{key: rungs[at[key] + 1]})
        if self._price(plan) >= self._price(path[-1]) or not self._holds(plan):
            return False
        path.append(plan)
        at[key] += 1
        return True

    def _rows(self, *plans: AnyPlan, part: str = SEARCH) -> list[Row]:
        conditions = self._subject.conditions
        return self._study.add([Point(p, condition=c) for p in plans for c in conditions], part)

    def _holds(self, plan: AnyPlan) -> bool:
        """With a standard error to spare: among many tries, some look good by luck."""
        for row, start in zip(self._rows(plan), self._rows(self._start), strict=True):
            for loss in row.losses:
                change = row.counts[loss.change.name].minus(start.counts[loss.change.name])
                if loss.points + change.standard_error() > self._max_loss:
                    return False
        return True

    def _loss(self, plan: AnyPlan, part: str) -> float:
        return max(loss.points for row in self._rows(plan, part=part) for loss in row.losses)

    def _price(self, plan: AnyPlan) -> int:
        if self._cost == "bits":
            return self._subject.total_bits(plan)
        if self._cost == "bit_operations":
            return round(fmean(row.bit_operations or 0 for row in self._rows(plan)))
        if plan not in self._sizes:
            ((_, sized),) = self._study.measure([Point(plan)], NOTHING)
            size = sized.image_bytes if self._cost == "flash" else sized.arena_bytes
            self._sizes[plan] = size or 0
        return self._sizes[plan]
