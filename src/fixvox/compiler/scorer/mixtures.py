"""The Gaussian mixtures that a task needs, in floating point, before any quantisation."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.compiler.scorer.merging import merge_gaussians
from fixvox.formats.sphinx.acoustic_model import AcousticModel

Floats = NDArray[np.float64]

_UNUSED_WIDENING = 1e4
_UNUSED_COST = 30.0


class Mixtures(NamedTuple):
    """Codebooks of one size. Streams lie side by side, and senones in codebook order."""

    means: Floats  # [codebook, Gaussian, dimension]
    variances: Floats
    weight_costs: NDArray[np.float32]  # -ln weight: [stream, Gaussian, senone]
    sizes: NDArray[np.int64]  # senones of each codebook

    @property
    def senone_spans(self) -> list[slice]:
        return spans(self.sizes)

    def occupancy(self) -> Floats:
        """How much the senones use each Gaussian: [stream, codebook, Gaussian]."""
        starts = np.cumsum(self.sizes) - self.sizes
        totals = np.add.reduceat(np.exp(-self.weight_costs, dtype=float), starts, axis=2)
        return np.asarray(totals.transpose(0, 2, 1), np.float64)


def spans(lengths: ArrayLike) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *np.cumsum(lengths).tolist()])]


def stream_lengths(model: AcousticModel) -> list[int]:
    return [means.shape[2] for means in model.means]


def stream_spans(model: AcousticModel) -> list[slice]:
    return spans(stream_lengths(model))


def normalized_limit(model: AcousticModel) -> float:
    """Nats by which a Gaussian can fall behind its stream's best: the clamp of stage 8."""
    return tuning.CLAMP_NATS_PER_DIMENSION * max(*stream_lengths(model), 13)


def collapsed(variances: NDArray[np.floating], typical: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Training leaves some Gaussians on a single point; they never score in floating point."""
    return np.asarray((variances < tuning.COLLAPSED_VARIANCE_SHARE * typical).all(axis=-1))


def grouped(model: AcousticModel, senones: ArrayLike) -> NDArray[np.int64]:
    """The distinct senones by codebook, and within each in their given order."""
    given = np.asarray(senones, np.int64)
    given = given[np.sort(np.unique(given, return_index=True)[1])]
    return given[np.argsort(model.senone_codebook[given], kind="stable")]


def task_mixtures(model: AcousticModel, senones: ArrayLike, gaussians: int | None) -> Mixtures:
    """The mixtures of `grouped(model, senones)`, with at most so many Gaussians in a codebook."""
    senones = grouped(model, senones)
    books, sizes = np.unique(model.senone_codebook[senones], return_counts=True)
    means = np.concatenate([m[books] for m in model.means], axis=2, dtype=np.float64)
    variances = np.concatenate([v[books] for v in model.variances], axis=2, dtype=np.float64)
    costs = model.weight_costs.take(senones, axis=2)
    for stream, span in enumerate(stream_spans(model)):
        # A floor on the variance would bring them to life, so they are put out of reach.
        typical = model.variances[stream].mean(axis=(0, 1))
        unused = collapsed(variances[:, :, span], typical)
        variances[:, :, span][unused] = _UNUSED_WIDENING * typical
        costs[stream][np.repeat(unused.T, sizes, axis=1)] = _UNUSED_COST
    mixtures = Mixtures(means, variances, costs, sizes)
    if gaussians is None or gaussians >= means.shape[1]:
        return mixtures
    return _merged(mixtures, stream_spans(model), gaussians)


def _merged(mixtures: Mixtures, streams: list[slice], count: int) -> Mixtures:
    means, variances, costs = [], [], []
    senone_books = np.repeat(np.arange(len(mixtures.sizes)), mixtures.sizes)
    for span, use, cost in zip(streams, mixtures.occupancy(), mixtures.weight_costs, strict=True):
        mean, variance, owner = merge_gaussians(
            mixtures.means[:, :, span], mixtures.variances[:, :, span], use, count
        )
        weights = np.zeros((count, len(senone_books)))
        np.add.at(
            weights,
            (owner[senone_books].T, np.arange(len(senone_books))),
            np.exp(-cost, dtype=float),
        )
        means.append(mean)
        variances.append(variance)
        costs.append(-np.log(weights))
    return Mixtures(
        np.concatenate(means, axis=2),
        np.concatenate(variances, axis=2),
        np.array(costs, np.float32),
        mixtures.sizes,
    )
