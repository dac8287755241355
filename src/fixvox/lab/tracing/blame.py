"""Shares out the error of the Gaussians' scores among its sources, in nats.

The float64 scorer is made integer one part after another, and each part is charged with the change
that it brings. So no stage pays for the rounding, or the compression, of the tables that it reads.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.lab.scorer_stages import RIVALRY, ScorerOutput, ScorerStages, score_error
from fixvox.lab.tracing.traces import Floats, Integers, StageTrace
from fixvox.plan import COST_UNIT
from fixvox.reference import scorer as exact

GAUSSIANS, WEIGHTS = "stored Gaussians", "stored weights"
_DENSITY_SOURCES = ("features", GAUSSIANS, "euclid", "mahalanobis", "density")
SOURCES = (*_DENSITY_SOURCES, "normalized", WEIGHTS, "acoustic")

Errors = dict[str, float]
"""By source: the variance, in squared nats, that it adds to the cost of a senone."""

Gaussians = tuple[Floats, Floats]
"""Means and variances."""

_FAR_NATS = 1e4
_NO_ERROR = 1e-6  # squared nats, which keep the logarithm finite


class StoredModel:
    """The image's Gaussians and weights in float64."""

    def __init__(self, stages: ScorerStages) -> None:
        streams = range(len(stages.compiled.streams))
        self.gaussians = [stages.stored_gaussians(stream) for stream in streams]
        self._weights = [np.exp(-COST_UNIT * costs) for costs in stages.stored_weights()]
        self._quiet = stages.image.struct("spar", "fv_scorer_params").quiet_senones

    def mix(self, numbers: Integers, costs: Floats) -> Floats:
        """From [frame, stream, codebook, rank] to the core's columns."""
        *senones, garbage = (
            exact.acoustic(numbers[:, :, b, : w.shape[1]], costs[:, :, b, : w.shape[1]], w)
            for b, w in enumerate(self._weights)
        )
        return np.column_stack(
            [*senones, garbage.min(axis=1), garbage[:, : self._quiet].min(axis=1)]
        )


def rivalry(costs: Floats, limit: float) -> Floats:
    """How much a Gaussian's error counts, by its stage 8. At the clamp, it reaches no score."""
    return np.exp(-costs / RIVALRY) * (costs < limit)


def density_errors(
    points: tuple[Floats, Floats],
    gaussians: tuple[Gaussians, Gaussians],
    chain: list[ScorerOutput],
    weights: Floats,
) -> Errors:
    """Of one stream. Each pair is the reference's, then the core's; `chain` is stages 5 to 7."""

    def density(euclids: Floats, variances: Floats) -> Floats:
        return exact.density(exact.mahalanobis(euclids, variances), variances)

    (means, variances), (stored_means, stored_variances) = gaussians
    densities = [
        *(density(each - means, variances) for each in points),
        density(points[1] - stored_means, stored_variances),
        density(chain[0].values, stored_variances),
        exact.density(chain[1].values, stored_variances),
        chain[2].values,
    ]
    changes = np.diff(densities, axis=0)
    return {
        name: _variance(own, weights) for name, own in zip(_DENSITY_SOURCES, changes, strict=True)
    }


def normalized_error(stage: StageTrace, computed: NDArray[np.bool_], limit: float) -> Errors:
    """From [frame, stream, pick]."""
    variance = _variance(stage.values - stage.local, rivalry(stage.local, limit) * computed)
    return {"normalized": variance * stage.codes.shape[1]}


def mixing_errors(stage: StageTrace, unrounded: Floats, computed: NDArray[np.bool_]) -> Errors:
    """`unrounded` is the stage's local value, had the model's own weights been mixed."""
    exact_weights, stored_weights, integer = (
        np.where(computed, scores, _FAR_NATS) for scores in (unrounded, stage.local, stage.values)
    )
    return {
        WEIGHTS: score_error(stored_weights, exact_weights) ** 2,
        "acoustic": score_error(integer, stored_weights) ** 2,
    }


def _variance(errors: Floats, weights: Floats) -> float:
    """An error that all Gaussians share changes no result."""
    if not weights.any():
        return 0.0
    return float(np.average((errors - np.average(errors, weights=weights)) ** 2, weights=weights))


class Blame:
    """Geometric means over blocks of frames. Now and then the core and the reference decide
    differently what is speech, and one such block would outweigh all the rest in a plain mean."""

    def __init__(self) -> None:
        self._logs, self._steps = dict.fromkeys(SOURCES, 0.0), 0

    def add(self, errors: Errors, steps: int) -> None:
        self._steps += steps
        for source, variance in errors.items():
            self._logs[source] += steps * math.log1p(variance / _NO_ERROR)

    def figures(self) -> list[dict[str, Any]]:
        """Nothing, if the gate never opened."""
        variances = {
            source: _NO_ERROR * math.expm1(logs / max(self._steps, 1))
            for source, logs in self._logs.items()
        }
        total = sum(variances.values())
        return [
            {"name": source, "nats": math.sqrt(variance), "share": variance / total}
            for source, variance in variances.items()
            if total
        ]
