"""Where the error of a front end of one's own arises."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fixvox.lab.measuring.tally import Entry
from fixvox.lab.tracing.traces import StageTrace

_OWNERS = {"logspec": "the log spectrum's", "mfcc": "the cepstra's"}


@dataclass
class Clamps:
    """Parts a stage's own squared error: rounding leaves less than a step, and a clamp more."""

    rounded: float = 0
    clamped: float = 0
    low: float = math.inf  # of the float64 values
    high: float = -math.inf

    def add(self, stage: StageTrace) -> None:
        errors = np.square(stage.values - stage.local)
        beyond = (errors > np.square(stage.steps)) & bool(stage.saturated)
        self.rounded += errors[~beyond].sum()
        self.clamped += errors[beyond].sum()
        self.low = stage.local.min(initial=self.low)
        self.high = stage.local.max(initial=self.high)

    def parts(self, name: str, power: float) -> dict[str, float]:
        share = self.clamped / (self.clamped + self.rounded or 1)
        owner = _OWNERS[name]
        return {f"{owner} steps": power * (1 - share), f"{owner} range": power * share}


def blame(rows: list[Entry], clamps: Mapping[str, Clamps]) -> list[str]:
    """Errors in the samples and the bins show in the log spectrum, so they are weighed there."""
    powers = {
        row["name"]: [10 ** (-(each["snr_db"] or math.inf) / 10) for each in (row, row["local"])]
        for row in rows
        if row["local"]
    }
    (whole, local), logs = powers["logspec"], clamps["logspec"]
    parts = {"the samples and the FFT": max(whole - local, 0)} | logs.parts("logspec", local)
    if "mfcc" in powers and (inherited := sum(parts.values())):
        whole, local = powers["mfcc"]
        parts = {name: part / inherited * max(whole - local, 0) for name, part in parts.items()}
        parts |= clamps["mfcc"].parts("mfcc", local)
    if not (total := sum(parts.values())):
        return []
    worst = max(parts, key=parts.__getitem__)
    line = f"The largest part of the error, {parts[worst] / total * 100:.0f} %, is from {worst}."
    if worst == f"{_OWNERS['logspec']} range":
        line += f" log_range={math.floor(logs.low)}:{math.ceil(logs.high)} would hold every value."
    return [line]
