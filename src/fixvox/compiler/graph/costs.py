"""How costs in nats become the search's numbers, in integers or in float64."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.core.native import dtype_of, float_core, integer_core, lib
from fixvox.plan import COST_UNIT


@dataclass(frozen=True)
class Costs:
    """`unit` is the nats in one step of a path score. With `exact`, nothing is rounded."""

    unit: float
    language_bits: int
    exact: bool

    @classmethod
    def for_path(cls, path_bits: int, beam: int, language_bits: int, exact: bool) -> "Costs":
        """A narrow path score takes the finest step at which it still spans the beam."""
        coarseness = 1 if exact else max(1, beam / (2**path_bits - 1))
        return cls(COST_UNIT * coarseness, language_bits, exact)

    @property
    def core(self) -> Any:
        return float_core if self.exact else integer_core

    @property
    def impossible(self) -> int:
        return int(self.core.lib.FV_HIGHEST_COST)

    def structs(self, c_type: str, **fields: ArrayLike) -> NDArray[np.void]:
        """An array of that core's structs, from each field's values. Other fields are 0."""
        shape = np.broadcast_shapes(*map(np.shape, fields.values()))
        array = np.zeros(shape, dtype_of(c_type, self.core))
        for name, values in fields.items():
            array[name] = values
        return array

    def whole(self, default_steps: float) -> int:
        """A beam or penalty that is given in COST_UNIT."""
        return round(default_steps * COST_UNIT / self.unit)

    def of(self, nats: ArrayLike) -> NDArray[np.float64]:
        steps = np.asarray(nats, np.float64) / self.unit
        return steps if self.exact else np.rint(steps)

    def transitions(self, probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
        with np.errstate(divide="ignore"):
            steps = self.of(-np.log(probabilities))
        forbidden: int = lib.FV_NO_STEP
        return np.where(probabilities > 0, np.minimum(steps, forbidden - 1), forbidden)

    def language(self, nats: NDArray[Any]) -> NDArray[np.float64]:
        """Stage 10. Where its width is too narrow for whole steps, it takes the evenly spaced
        levels that fit the costs best."""
        steps, levels = self.of(nats), 2**self.language_bits
        if self.exact or not steps.size or np.ptp(steps) < levels:
            return steps
        values, counts = np.unique(steps, return_counts=True)
        marks = np.linspace(values[0], values[-1], tuning.COST_RANGE_MARKS)
        # A free arc stays free, or every phone of a grammar would pay.
        ranges = [(a, b) for a, b in combinations(marks, 2) if values[0] != 0 or a == 0]
        best = min(
            ranges, key=lambda ends: counts @ (_levelled(values, ends, levels) - values) ** 2
        )
        return _levelled(steps, best, levels)

    def tests(self, steps: NDArray[np.float64]) -> NDArray[Any]:
        """Arc costs as fv_token, with a tag of 0."""
        if self.exact:
            return self.structs("fv_token", cost=steps)
        return np.asarray(steps.astype("<u4") << 16)


def _levelled(
    steps: NDArray[np.float64], ends: tuple[float, float], levels: int
) -> NDArray[np.float64]:
    low, high = ends
    spacing = max(1.0, (high - low) / (levels - 1))
    return np.asarray(np.rint(low + spacing * np.rint((steps - low) / spacing).clip(0, levels - 1)))
