"""Lloyd's algorithm, for bytes and for Gaussians."""

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning

_Floats = NDArray[np.float64]


def lloyd_levels(histogram: NDArray[np.number], values: _Floats, count: int) -> NDArray[np.int64]:
    """`count` rising indices of `values`, which rise too, with the least weighted squared error."""
    if np.count_nonzero(histogram) <= count:
        used = np.flatnonzero(histogram)
        return np.pad(used, (0, count - len(used)), mode="edge")
    # The best levels of a fine quantiser are as dense as the cube root of the data.
    density = np.cumsum(np.cbrt(histogram * np.gradient(values) ** 2))
    levels = values[np.searchsorted(density, (np.arange(count) + 0.5) / count * density[-1])]
    for _ in range(tuning.LLOYD_ROUNDS):
        cell = nearest(levels, values)
        mass = np.bincount(cell, histogram, count)
        moment = np.bincount(cell, histogram * values, count)
        levels = np.sort(np.divide(moment, mass, out=levels, where=mass > 0))
    return nearest(values, levels)


def nearest(levels: NDArray[np.number], values: NDArray[np.number]) -> NDArray[np.int64]:
    """The index of the nearest of the rising levels."""
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


def cross_entropies(
    means: _Floats, variances: _Floats, centre_means: _Floats, centre_variances: _Floats
) -> NDArray[np.float32]:
    """Expected nats, less a constant, of each Gaussian's points under each centre: [n, centres]."""
    moments = np.c_[variances + means**2, means, np.ones(len(means))]
    constant = (centre_means**2 / centre_variances + np.log(centre_variances)).sum(axis=1)
    terms = np.c_[0.5 / centre_variances, -centre_means / centre_variances, 0.5 * constant]
    return np.asarray(moments.astype(np.float32) @ terms.T.astype(np.float32))


def cluster_gaussians(
    means: _Floats, variances: _Floats, mass: _Floats, count: int
) -> tuple[_Floats, _Floats, NDArray[np.int64]]:
    """`count` Gaussians that stand for these, and each one's cluster. Grown by splitting."""
    if len(np.unique(means[:, 0])) <= count:  # they may be tied already
        distinct, cluster = np.unique(np.c_[means, variances], axis=0, return_inverse=True)
        if len(distinct) <= count < len(means):
            both = np.resize(distinct, (count, distinct.shape[1]))
            return both[:, : means.shape[1]], both[:, means.shape[1] :], cluster.ravel()
    if len(means) > tuning.MOST_CLUSTERED:
        some = np.random.default_rng(0).choice(len(means), tuning.MOST_CLUSTERED, replace=False)
        centres = cluster_gaussians(means[some], variances[some], mass[some], count)[:2]
        runs = np.array_split(np.arange(len(means)), len(means) // tuning.MOST_CLUSTERED)
        parts = [cross_entropies(means[r], variances[r], *centres).argmin(axis=1) for r in runs]
        return *centres, np.concatenate(parts)
    mass = mass + 1e-12 * mass.sum()
    origin = np.average(means, axis=0, weights=mass)
    means = means - origin
    cluster = np.zeros(len(means), np.int64)
    centres = _centres(means, variances, mass, cluster, 1)
    while (size := len(centres[0])) < count:
        grown = min(size + (size + 1) // 2, count)
        cluster = _split(means, variances, mass, cluster, centres, grown - size)
        for _ in range(tuning.CLUSTER_ROUNDS_PER_SPLIT):
            centres = _centres(means, variances, mass, cluster, grown)
            cluster = cross_entropies(means, variances, *centres).argmin(axis=1)
    centre_means, centre_variances = _centres(means, variances, mass, cluster, count)
    return centre_means + origin, centre_variances, cluster


def _sums(cluster: NDArray[np.int64], values: _Floats, count: int) -> _Floats:
    return np.stack([np.bincount(cluster, column, count) for column in values.T], axis=1)


def _centres(
    means: _Floats, variances: _Floats, mass: _Floats, cluster: NDArray[np.int64], count: int
) -> tuple[_Floats, _Floats]:
    """Matches each cluster's moments. An empty one copies the first Gaussian."""
    total = np.bincount(cluster, mass, count)
    share = (mass / total[cluster])[:, None]
    mean = _sums(cluster, share * means, count)
    variance = _sums(cluster, share * (variances + (means - mean[cluster]) ** 2), count)
    mean[total == 0], variance[total == 0] = means[0], variances[0]
    return mean, variance


def _split(
    means: _Floats,
    variances: _Floats,
    mass: _Floats,
    cluster: NDArray[np.int64],
    centres: tuple[_Floats, _Floats],
    extra: int,
) -> NDArray[np.int64]:
    """Cuts the `extra` clusters that lose most in two, across the parameter that varies most."""
    size = len(centres[0])
    mean, variance = centres[0][cluster], centres[1][cluster]
    offsets = np.c_[(means - mean) / np.sqrt(variance), np.log(variances / variance) / np.sqrt(2)]
    offsets -= _centres(offsets, np.zeros_like(offsets), mass, cluster, size)[0][cluster]
    scatter = _sums(cluster, mass[:, None] * offsets**2, size)
    new = np.full(size, -1)
    new[np.argsort(-scatter.sum(axis=1), kind="stable")[:extra]] = size + np.arange(extra)
    upper = offsets[np.arange(len(means)), scatter.argmax(axis=1)[cluster]] > 0
    return np.where(upper & (new[cluster] >= 0), new[cluster], cluster)
