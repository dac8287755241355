"""A stage's values in the integer core, beside the same values in float64."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

ACTIVATIONS, ENHANCED, HYBRID = "network.activations", "network.logspec", "network.costs"
NETWORK_ROWS = {ACTIVATIONS: "logspec", ENHANCED: "logspec", HYBRID: "acoustic"}
"""With a network: its last layer, the log spectrum with its gains, and the scores with its costs.
Each has the stage that it follows."""

Trace = dict[str, "StageTrace"]
"""By plan key. "euclid.best", "mahalanobis.best" and "density.best" are those stages for each
codebook's best N Gaussians, and "lm.used" is the language costs of live hypotheses.
With a network there are NETWORK_ROWS too."""

Series = dict[str, NDArray[Any]]
"""By plan key: codes as [time, stream]."""


@dataclass(frozen=True, eq=False)
class StageTrace:
    """`codes`, `values`, `reference` and `local` have one shape, and `steps` broadcasts to it."""

    codes: NDArray[Any]  # the core's integers
    values: Floats  # what they stand for, in the reference's units
    reference: Floats  # float64 from the audio on
    local: Floats  # this stage in float64, on the input that the integer stage had
    steps: Floats  # what a code is worth
    index: Mapping[str, Integers]  # for each row: its "frame", and whatever else places it
    saturations: NDArray[Any]  # for each row
    logarithmic: bool = False  # `steps` are octaves

    @property
    def saturated(self) -> int:
        """How many values met the stage's clamp."""
        return int(self.saturations.sum())

    def rows(self, chosen: NDArray[np.bool_]) -> "StageTrace":
        steps = np.broadcast_to(self.steps, self.codes.shape)
        return StageTrace(
            self.codes[chosen],
            self.values[chosen],
            self.reference[chosen],
            self.local[chosen],
            steps[chosen],
            {name: numbers[chosen] for name, numbers in self.index.items()},
            self.saturations[chosen],
            self.logarithmic,
        )


@dataclass(frozen=True)
class Block:
    """Some stages, over some frames."""

    stages: Trace
    series: Series
    errors: dict[str, float] = field(default_factory=dict)  # of the scorer: see blame.Errors
    scored: int = 0  # the steps that those are over
    shared: int = 0  # sampled hypotheses that the integer search and the reference both hold
    held: int = 0  # that either holds


def joined(parts: Sequence[StageTrace]) -> StageTrace:
    return StageTrace(
        np.concatenate([part.codes for part in parts]),
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.reference for part in parts]),
        np.concatenate([part.local for part in parts]),
        np.concatenate([np.broadcast_to(part.steps, part.codes.shape) for part in parts]),
        {name: np.concatenate([part.index[name] for part in parts]) for name in parts[0].index},
        np.concatenate([part.saturations for part in parts]),
        parts[0].logarithmic,
    )
