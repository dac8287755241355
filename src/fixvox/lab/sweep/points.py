"""What a sweep measures: points, and the grids of them that users ask for."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fixvox.errors import PlanError
from fixvox.evaluation.conditions import MAX_SNR_DB, Condition, every_condition
from fixvox.plan import CHOICES, SCORER_WIDTHS, STAGES, Plan

INTEGER, FLOAT64, Q19_12 = "integer", "float64", "Q19.12"
GAIN, SNR, NOISE, CLEAN = "gain_db", "snr_db", "noise", "clean"
QUIET = Condition()
NETWORK_WIDTHS = ("network_weight", "network_activation")
WIDTHS = tuple(dict.fromkeys([*STAGES, *SCORER_WIDTHS, *NETWORK_WIDTHS]))
MOST_POINTS = 5000
_MOST_GAIN = 100

Axes = dict[str, list[Any]]
"""The values that each varied key takes."""

Noise = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


@dataclass(frozen=True)
class Point:
    plan: Plan
    gain_db: float = 0
    arithmetic: str = INTEGER
    condition: Condition = QUIET

    def replace(self, keys: Mapping[str, Any]) -> "Point":
        changes = {key: value for key, value in keys.items() if key != GAIN}
        return replace(
            self, plan=self.plan.replace(**changes), gain_db=keys.get(GAIN, self.gain_db)
        )

    def value(self, key: str) -> Any:
        if key in (SNR, NOISE):
            return value_in(self.condition, key)
        value = self.gain_db if key == GAIN else getattr(self.plan, key)
        return "auto" if value is None else value


def value_in(condition: Condition, key: str) -> Any:
    """Of SNR or NOISE, as a table shows it."""
    noise = condition.noise
    return CLEAN if not noise else condition.snr_db if key == SNR else str(noise)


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
        if key not in (keys := [*CHOICES, SNR, GAIN]):
            raise PlanError(f"{key!r} cannot be varied; the keys are {', '.join(keys)}")
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        axes[key] = list(dict.fromkeys(_usual_form(key, value) for value in values))
        if not axes[key]:
            raise PlanError(f"{key} is given no values")
    return axes


def _usual_form(key: str, given: Any) -> Any:
    if key == SNR and (given is None or str(given).strip().lower() == CLEAN):
        return CLEAN
    if key in (GAIN, SNR):
        return _decibels(key, given)
    return getattr(anchored(Plan(**{key: given})), key)


def _decibels(key: str, given: Any) -> float:
    try:
        decibels = float(given)
    except (TypeError, ValueError):
        decibels = math.nan
    most, others = (_MOST_GAIN, "") if key == GAIN else (MAX_SNR_DB, f", or {CLEAN}")
    if not abs(decibels) <= most:
        raise PlanError(f"{key} cannot be {given!r}; choose from -{most} to {most}{others}")
    return int(decibels) if decibels.is_integer() else decibels


def conditions_of(axes: Axes, noise: Noise) -> list[Condition]:
    """Each noise at each of the axes' ratios. The files are checked now."""
    given = [noise] if isinstance(noise, str | os.PathLike) else noise or ()
    files = list(dict.fromkeys(Path(file).absolute() for file in given))
    ratios = [ratio for ratio in axes.get(SNR, ()) if ratio != CLEAN]
    if ratios and not files:
        raise PlanError(f"{SNR} needs a recording of noise to mix in: give --noise (noise=)")
    if files and not ratios:
        raise PlanError(f"noise needs signal-to-noise ratios, as in --vary {SNR}={CLEAN},12,6")
    noisy = every_condition(files, ratios) if files else []
    return [QUIET] * (CLEAN in axes.get(SNR, [CLEAN])) + noisy


def without_noise(axes: Axes) -> Axes:
    return {key: values for key, values in axes.items() if key != SNR}


def check_size(axes: Axes, each: bool, conditions: int = 1) -> None:
    count = (sum if each else math.prod)(map(len, without_noise(axes).values())) or 1
    if (count := count * conditions) > MOST_POINTS:
        raise PlanError(f"that makes {count:,} points, and the limit is {MOST_POINTS:,}")


def combinations(axes: Axes, each: bool) -> list[dict[str, Any]]:
    """Every one of the values' or, with `each`, one key at a time. Noise is no part of them."""
    axes = without_noise(axes)
    if each:
        return [{key: value} for key, values in axes.items() for value in values] or [{}]
    return [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]


def grid(base: Plan, axes: Axes, each: bool, conditions: Sequence[Condition]) -> list[Point]:
    """Each combination in every condition."""
    points = dict.fromkeys(Point(base).replace(change) for change in combinations(axes, each))
    return [replace(point, condition=condition) for condition in conditions for point in points]
