"""What a sweep measures: points, and the grids of them that users ask for."""

import itertools
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fixvox.errors import PlanError
from fixvox.evaluation.conditions import MAX_SNR_DB, QUIET, Condition, every_condition
from fixvox.frontend.keys import as_text
from fixvox.plan import SCORER_WIDTHS, STAGES, Plan

INTEGER, FLOAT64, Q19_12 = "integer", "float64", "Q19.12"
GAIN, SNR, NOISE, CLEAN = "gain_db", "snr_db", "noise", "clean"
NETWORK_WIDTHS = ("network_weight", "network_activation")
WIDTHS = tuple(dict.fromkeys([*STAGES, *SCORER_WIDTHS, *NETWORK_WIDTHS]))
MOST_POINTS = 5000
_MOST_GAIN = 100

AnyPlan = Any
"""A Plan, or a Frontend. Both have `replace`, `as_dict` and `to_toml`."""

Axes = dict[str, list[Any]]
"""The values that each varied key takes."""

Noise = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


@dataclass(frozen=True)
class Point:
    plan: AnyPlan
    gain_db: float = 0
    arithmetic: str = INTEGER
    condition: Condition = QUIET

    def value(self, key: str) -> Any:
        """As a table shows it."""
        if key == GAIN:
            return self.gain_db
        if key in (SNR, NOISE):
            noise = self.condition.noise
            return CLEAN if not noise else self.condition.snr_db if key == SNR else str(noise)
        if isinstance(self.plan, Plan):
            return "auto" if (value := getattr(self.plan, key)) is None else value
        value = self.plan.as_dict()[key]
        return as_text(value) if value is None or isinstance(value, tuple) else value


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


def checked_axes(vary: Mapping[str, Any], checked: Callable[[str, Any], Any]) -> Axes:
    """Values in their usual form and without repeats. `checked` gives that of a plan's key."""
    if not isinstance(vary, Mapping):
        raise PlanError(f"vary takes a mapping such as {{'fft': [8, 12, 16]}}, not {vary!r}")
    axes = {}
    for key, given in vary.items():
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        usual_form = _decibels if key in (GAIN, SNR) else checked
        axes[key] = list(dict.fromkeys(usual_form(key, value) for value in values))
        if not axes[key]:
            raise PlanError(f"{key} is given no values")
    return axes


def _decibels(key: str, given: Any) -> float | str:
    if key == SNR and (given is None or str(given).strip().lower() == CLEAN):
        return CLEAN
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


def check_size(axes: Axes, each: bool, conditions: int) -> None:
    count = (sum if each else math.prod)(map(len, without_noise(axes).values())) or 1
    if (count := count * conditions) > MOST_POINTS:
        raise PlanError(f"that makes {count:,} points, and the limit is {MOST_POINTS:,}")


def grid(base: AnyPlan, axes: Axes, each: bool, conditions: Sequence[Condition]) -> list[Point]:
    """Every combination of the values or, with `each`, one key at a time; in every condition."""
    axes = without_noise(axes)
    if each and axes:
        changes = [{key: value} for key, values in axes.items() for value in values]
    else:
        changes = [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
    tried = dict.fromkeys((keys.pop(GAIN, 0), base.replace(**keys)) for keys in changes)
    return [Point(plan, gain, condition=heard) for heard in conditions for gain, plan in tried]
