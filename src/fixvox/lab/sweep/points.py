"""What a sweep measures: points, and the grids of them that users ask for."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fixvox.errors import PlanError
from fixvox.plan import CHOICES, SCORER_WIDTHS, STAGES, Plan

INTEGER, FLOAT64, Q19_12 = "integer", "float64", "Q19.12"
GAIN = "gain_db"
NETWORK_WIDTHS = ("network_weight", "network_activation")
WIDTHS = tuple(dict.fromkeys([*STAGES, *SCORER_WIDTHS, *NETWORK_WIDTHS]))
MOST_POINTS = 5000
_MOST_GAIN = 100

Axes = dict[str, list[Any]]
"""The values that each varied key takes."""


@dataclass(frozen=True)
class Point:
    plan: Plan
    gain_db: float = 0
    arithmetic: str = INTEGER

    def replace(self, keys: Mapping[str, Any]) -> "Point":
        changes = {key: value for key, value in keys.items() if key != GAIN}
        return Point(self.plan.replace(**changes), keys.get(GAIN, self.gain_db), self.arithmetic)

    def value(self, key: str) -> Any:
        value = self.gain_db if key == GAIN else getattr(self.plan, key)
        return "auto" if value is None else value


def total_bits(plan: Plan) -> int:
    unused = NETWORK_WIDTHS if plan.network == "none" else ()
    return sum(getattr(plan, key) for key in WIDTHS if key not in unused)


def anchored(plan: Plan) -> Plan:
    """With the whole path of its network, which a plan file in another folder needs."""
    return plan.replace(network=file.absolute()) if (file := plan.network_file) else plan


def parse_axes(texts: Iterable[str]) -> dict[str, list[str]]:
    """From options such as "mfcc=4,6..8". A key may come twice."""
    axes: dict[str, list[str]] = {}
    for text in texts:
        key, equals, values = text.partition("=")
        if not equals:
            raise PlanError(f"--vary {text}: write a key and its values, as in mfcc=4,6,8")
        parts = axes.setdefault(key.strip().lower(), [])
        for part in filter(str.strip, values.split(",")):
            parts += _spelt_out(part)
    return axes


def _spelt_out(part: str) -> list[str]:
    span = re.fullmatch(r"\s*([-+]?[0-9]{1,5})\s*\.\.\s*([-+]?[0-9]{1,5})\s*", part)
    if not span:
        return [part]
    low, high = sorted(map(int, span.groups()))
    return [str(value) for value in range(low, high + 1)]


def checked_axes(vary: Mapping[str, Any]) -> Axes:
    """Values in their usual form and without repeats, or an error that lists the choices."""
    if not isinstance(vary, Mapping):
        raise PlanError(f"vary takes a mapping such as {{'mfcc': [4, 6, 8]}}, not {vary!r}")
    axes = {}
    for key, given in vary.items():
        if key not in (keys := [*CHOICES, GAIN]):
            raise PlanError(f"{key!r} cannot be varied; the keys are {', '.join(keys)}")
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        axes[key] = list(dict.fromkeys(_usual_form(key, value) for value in values))
        if not axes[key]:
            raise PlanError(f"{key} is given no values")
    return axes


def _usual_form(key: str, given: Any) -> Any:
    return _gain(given) if key == GAIN else getattr(anchored(Plan(**{key: given})), key)


def _gain(given: Any) -> float:
    try:
        gain = float(given)
    except (TypeError, ValueError):
        gain = math.nan
    if not abs(gain) <= _MOST_GAIN:
        raise PlanError(f"{GAIN} cannot be {given!r}; choose from -{_MOST_GAIN} to {_MOST_GAIN}")
    return int(gain) if gain.is_integer() else gain


def check_size(axes: Axes, each: bool) -> None:
    count = (sum if each else math.prod)(map(len, axes.values()))
    if count > MOST_POINTS:
        raise PlanError(f"that makes {count:,} points, and the limit is {MOST_POINTS:,}")


def grid(base: Plan, axes: Axes, each: bool) -> list[Point]:
    """Every combination of the values or, with `each`, one key at a time."""
    if each:
        changes = [{key: value} for key, values in axes.items() for value in values]
    else:
        changes = [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
    return list(dict.fromkeys(Point(base).replace(change) for change in changes))
