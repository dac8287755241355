"""What the scorer derives from a model: the grid of its means, its floors and its ranges."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.scorer.mixtures import Floats, collapsed, normalized_limit, stream_lengths
from fixvox.formats.sphinx.acoustic_model import AcousticModel


@dataclass(frozen=True)
class Grid:
    centres: Floats  # per dimension, in the features' units
    steps: Floats
    sigma_floor: float  # in steps: the sigma of precision 255
    bottoms: Floats  # per stream: a low value of the sum of ln(sigma in steps)
    spread: float  # nats from the bottom to a high value of it, in the widest stream
    dimensions: int  # of the longest stream
    limit: float  # nats: the clamp of stage 8

    @property
    def z_step(self) -> float:
        """Sigmas in a step of the 8-bit stage 6, which is difference * precision / 128."""
        return 128 / (255 * self.sigma_floor)

    @property
    def sum_step(self) -> float:
        """Nats in a step of the sum of squares."""
        return self.z_step**2 / 2

    def mean_codes(self, means: Floats, span: slice = slice(None)) -> NDArray[np.int64]:
        codes = np.rint((means - self.centres[span]) / self.steps[span])
        return np.clip(codes, -128, 127).astype(np.int64)

    def precision_codes(self, variances: Floats, span: slice = slice(None)) -> NDArray[np.int64]:
        codes = np.rint(255 * self.sigma_floor * self.steps[span] / np.sqrt(variances))
        return np.clip(codes, 1, 255).astype(np.int64)

    def log_sigmas(self, precisions: NDArray[np.int64]) -> Floats:
        """Taken from the rounded precisions, so that each Gaussian still integrates to one."""
        return np.log(255 * self.sigma_floor / np.arange(1, 256))[precisions - 1]


def fit_grid(model: AcousticModel) -> Grid:
    centres, steps, sigmas = [], [], []
    for means, variances in zip(model.means, model.variances, strict=True):
        mean, sigma = _sample(means, variances)
        low = np.quantile(mean - tuning.GRID_REACH_SIGMAS * sigma, tuning.GRID_OUTLIERS, axis=0)
        high = np.quantile(
            mean + tuning.GRID_REACH_SIGMAS * sigma, 1 - tuning.GRID_OUTLIERS, axis=0
        )
        centres.append((low + high) / 2)
        steps.append((high - low) / 255)
        sigmas.append(sigma / steps[-1])
    sharpest = np.quantile(np.concatenate(sigmas, axis=None), tuning.GRID_OUTLIERS)
    floor = float(np.clip(sharpest, *tuning.GRID_FLOOR_STEPS))
    constants = [np.log(np.maximum(sigma, floor)).sum(axis=1) for sigma in sigmas]
    bottoms, tops = np.transpose(
        [np.quantile(c, [2 * tuning.GRID_OUTLIERS, tuning.GRID_TOP_QUANTILE]) for c in constants]
    )
    return Grid(
        np.concatenate(centres),
        np.concatenate(steps),
        floor,
        bottoms,
        float((tops - bottoms).max()),
        max(stream_lengths(model)),
        normalized_limit(model),
    )


def _sample(means: NDArray[np.float32], variances: NDArray[np.float32]) -> tuple[Floats, Floats]:
    means, variances = (a.reshape(-1, a.shape[2]) for a in (means, variances))
    stride = len(means) // tuning.GRID_SAMPLE | 1
    mean, variance = means[::stride].astype(np.float64), variances[::stride].astype(np.float64)
    live = ~collapsed(variance, variance.mean(axis=0))
    return mean[live], np.sqrt(variance[live])
