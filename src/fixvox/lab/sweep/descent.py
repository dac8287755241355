"""Searches for the cheapest plan within a loss, and confirms it on other recordings."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

from fixvox.base.cache import fingerprint
from fixvox.errors import FixvoxError
from fixvox.formats.lists import Item
from fixvox.lab.sweep.points import Axes

SEARCH, HELD_OUT = "search", "held-out"

_WIDEST_MARGIN = 3


class Keyed(Protocol):
    def replace(self, /, **keys: Any) -> Self: ...


K = TypeVar("K", bound=Keyed)
P = TypeVar("P", contravariant=True)


@dataclass(frozen=True)
class Choice(Generic[K]):
    """The outcome of a search. Losses are from float64, in the units of the task's figure."""

    plan: K | None  # None if nothing held; the losses are then the safest plan's
    cost: str
    max_loss: float
    start_cost: int
    end_cost: int
    search_loss: float
    held_out_loss: float
    tried_on_held_out: int


class Trials(Protocol[P]):
    """What a search asks of the recordings."""

    def measure(self, plans: Sequence[P]) -> None:
        """On the search's half, all at once, before they are asked about."""

    def holds(self, plan: P) -> bool:
        """Whether its loss on the search's half is safely within the limit."""

    def loss(self, plan: P, part: str) -> float: ...

    def price(self, plan: P) -> int: ...

    def quote(self, plan: P) -> int | None:
        """Its price as far as that is known without decoding."""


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


class Descent(Generic[K]):
    """Finds each key's limit alone, backs all off together until they hold jointly, and then
    takes single steps down in turn, so that no key spends the whole loss."""

    def __init__(
        self, trials: Trials[K], start: K, rungs: Axes, cost: str, max_loss: float
    ) -> None:
        """`rungs` has each key's values, from the start's down. `cost` names the price."""
        self._trials, self._rungs, self._cost, self._max_loss = trials, rungs, cost, max_loss
        self._start = start

    def choose(self) -> Choice[K]:
        """Steps back towards the start until a plan holds on the held-out part."""
        path, tried = self._path(), 0
        for plan in reversed(path):
            tried += 1
            losses = self._trials.loss(plan, SEARCH), self._trials.loss(plan, HELD_OUT)
            if held := max(losses) <= self._max_loss:
                break
        costs = self._trials.price(self._start), self._trials.price(plan)
        return Choice(plan if held else None, self._cost, self._max_loss, *costs, *losses, tried)

    def _path(self) -> list[K]:
        """Ever cheaper plans, from the start."""
        self._trials.measure([self._start])
        rungs = {key: self._paying_rungs(key) for key in self._rungs}
        limits = self._limits_alone(rungs)
        path, at = [self._start], dict.fromkeys(rungs, 0)
        for margin in range(_WIDEST_MARGIN, -1, -1):
            steps = {key: max(limit - margin, 0) for key, limit in limits.items()}
            plan = self._start.replace(**{key: rungs[key][step] for key, step in steps.items()})
            if self._trials.price(plan) < self._trials.price(path[-1]):
                if not self._trials.holds(plan):
                    break
                path, at = [*path, plan], steps
        moving = list(rungs)
        while moving:
            moving = [key for key in moving if self._step_down(path, key, rungs[key], at)]
        return path

    def _paying_rungs(self, key: str) -> list[Any]:
        """Those that each cost less than the one before: a 6-bit weight still takes a byte."""

        def quote(value: Any) -> int | None:
            return self._trials.quote(self._start.replace(**{key: value}))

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
            self._trials.measure(list(plans.values()))
            for key, plan in plans.items():
                (good if self._trials.holds(plan) else bad)[key] = middles[key]
        return good

    def _step_down(self, path: list[K], key: str, rungs: list[Any], at: dict[str, int]) -> bool:
        if at[key] + 1 == len(rungs):
            return False
        plan = path[-1].replace(**{key: rungs[at[key] + 1]})
        if self._trials.price(plan) >= self._trials.price(path[-1]) or not self._trials.holds(plan):
            return False
        path.append(plan)
        at[key] += 1
        return True
