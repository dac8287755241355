"""From statistics to a model: MLLR moves every mean, and MAP then moves what was heard."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fixvox.adapting import tuning
from fixvox.adapting.statistics import Floats, Statistics
from fixvox.compiler.scorer.mixtures import collapsed
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.formats.sphinx.folder import VARIANCE_FLOOR


def estimated(prior: AcousticModel, statistics: Statistics) -> AcousticModel:
    phones = np.zeros(len(prior.means[0]), np.intp)  # of each codebook
    phones[prior.senone_codebook[prior.hmm_senones]] = prior.hmm_phone[:, None]
    streams = (_gaussians(prior, statistics, n, phones) for n in range(len(prior.means)))
    means, variances = zip(*streams, strict=True)
    return replace(prior, means=means, variances=variances, weight_costs=_costs(prior, statistics))


def _gaussians(
    prior: AcousticModel, statistics: Statistics, stream: int, phones: NDArray[np.intp]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    old_means, old_variances = prior.means[stream], prior.variances[stream]
    counts, sums = statistics.counts[stream][..., None], statistics.sums[stream]
    usual = old_variances.mean(axis=(0, 1), dtype=float)
    in_use = ~collapsed(old_variances, usual)[..., None]
    precisions = in_use / np.maximum(old_variances, tuning.LEAST_VARIANCE_SHARE * usual)
    means = mllr(old_means.astype(float), precisions, counts, sums, tuning.MLLR_PRIOR_FRAMES)
    for phone in np.unique(phones[counts.any(axis=(1, 2))]):
        own = phones == phone
        means[own] = mllr(
            means[own], precisions[own], counts[own], sums[own], tuning.PHONE_PRIOR_FRAMES
        )
    means = (tuning.MEAN_PRIOR_FRAMES * means + sums) / (tuning.MEAN_PRIOR_FRAMES + counts)
    scatter = np.maximum(statistics.squares[stream] - 2 * means * sums + counts * means**2, 0)
    variances = tuning.VARIANCE_PRIOR_FRAMES * old_variances + scatter
    variances /= tuning.VARIANCE_PRIOR_FRAMES + counts
    return (
        np.where(in_use, means, old_means).astype(np.float32),
        np.where(in_use, variances, old_variances).clip(VARIANCE_FLOOR).astype(np.float32),
    )


def _costs(prior: AcousticModel, statistics: Statistics) -> NDArray[np.float32]:
    costs = prior.weight_costs.copy()
    heard = np.flatnonzero(statistics.weights.any(axis=(0, 1)))
    counts, weights = statistics.weights[..., heard], np.exp(-costs[..., heard], dtype=float)
    # A sendump's rounded weights add up to less than one, and each senone keeps its own sum.
    seen = counts * weights.sum(axis=1, keepdims=True)
    frames = tuning.WEIGHT_PRIOR_FRAMES + counts.sum(axis=1, keepdims=True)
    costs[..., heard] = -np.log((tuning.WEIGHT_PRIOR_FRAMES * weights + seen) / frames)
    return costs


def mllr(means: Floats, precisions: Floats, counts: Floats, sums: Floats, prior: float) -> Floats:
    """The means under the likeliest affine map. So many `prior` frames, spread over the Gaussians
    and lying on their means, keep it near the identity where speech says little."""
    size = means.shape[-1]
    extended = np.c_[means.reshape(-1, size), np.ones(means.size // size)]
    frames = counts + prior / len(extended)
    weights = (frames * precisions).reshape(-1, size)
    normal = np.stack([(extended.T * column) @ extended for column in weights.T])
    errors = ((sums - counts * means) * precisions).reshape(-1, size).T @ extended
    # A phone with fewer Gaussians than dimensions does not determine the map.
    change = (np.linalg.pinv(normal, hermitian=True) @ errors[..., None])[..., 0]
    moved: Floats = means + (extended @ change.T).reshape(means.shape)
    return moved
