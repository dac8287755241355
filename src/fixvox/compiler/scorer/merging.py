"""Makes codebooks smaller by merging, again and again, the pair that loses least likelihood."""

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning

_Floats = NDArray[np.float64]


def merge_gaussians(
    means: _Floats, variances: _Floats, occupancy: _Floats, count: int
) -> tuple[_Floats, _Floats, NDArray[np.int64]]:
    """Takes [codebook, Gaussian, dimension]; also returns the new number of each old Gaussian."""
    step = max(tuning.MERGED_PAIRS_AT_ONCE // means.shape[1] ** 2, 1)
    parts = [
        _Merger(means[at : at + step], variances[at : at + step], occupancy[at : at + step]).run(
            count
        )
        for at in range(0, len(means), step)
    ]
    merged_means, merged_variances, owners = map(np.concatenate, zip(*parts, strict=True))
    return merged_means, merged_variances, owners


class _Merger:
    """Works on many codebooks in step. Live Gaussians are kept at the front of each."""

    def __init__(self, means: _Floats, variances: _Floats, occupancy: _Floats) -> None:
        books, size, _ = means.shape
        self.books = np.arange(books)
        self.mean = means.transpose(2, 0, 1).astype(np.float32, order="C")
        self.variance = variances.transpose(2, 0, 1).astype(np.float32, order="C")
        self.mass = (occupancy + 1e-9).astype(np.float32)
        self.spread = self.mass * np.log(self.variance).sum(axis=0)
        self.owner = np.tile(np.arange(size), (books, 1))
        self.loss = np.full((books, size, size), np.inf, np.float32)
        for gaussian in range(1, size):
            self._update_losses(np.full(books, gaussian), gaussian)

    def _joined(
        self, one: NDArray[np.int64], others: tuple[NDArray[np.int64] | slice, ...]
    ) -> tuple[NDArray[np.float32], ...]:
        """The mass, mean and variance of each codebook's Gaussian `one` with each of `others`."""
        here = (self.books[:, None], one[:, None])
        mass = self.mass[here] + self.mass[others]
        share = self.mass[others] / mass
        mean, variance = self.mean[:, *here], self.variance[:, *here]
        gap = self.mean[:, *others] - mean
        variance = (1 - share) * (variance + share * gap * gap) + share * self.variance[:, *others]
        return mass, mean + share * gap, variance

    def _update_losses(self, one: NDArray[np.int64], live: int) -> None:
        mass, _, variance = self._joined(one, np.s_[:, :live])
        loss = mass * np.log(variance).sum(axis=0) - self.spread[:, :live]
        loss -= self.spread[self.books, one, None]
        self.loss[self.books, one, :live] = self.loss[self.books, :live, one] = loss
        self.loss[self.books, one, one] = np.inf

    def _merge(self, kept: NDArray[np.int64], gone: NDArray[np.int64], last: int) -> None:
        books = self.books
        mass, mean, variance = self._joined(kept, (books[:, None], gone[:, None]))
        self.mass[books, kept] = mass[:, 0]
        self.mean[:, books, kept], self.variance[:, books, kept] = mean[..., 0], variance[..., 0]
        self.spread[books, kept] = (mass * np.log(variance).sum(axis=0))[:, 0]
        self.owner = np.where(self.owner == gone[:, None], kept[:, None], self.owner)
        self.owner = np.where(self.owner == last, gone[:, None], self.owner)
        for array in (self.mass, self.spread, self.mean, self.variance):
            array[..., books, gone] = array[..., last]
        self.loss[books, gone] = self.loss[:, last]
        self.loss[books, :, gone] = self.loss[:, :, last]
        self._update_losses(kept, last)

    def run(self, count: int) -> tuple[_Floats, _Floats, NDArray[np.int64]]:
        for live in range(self.mass.shape[1], count, -1):
            best = self.loss[:, :live, :live].reshape(len(self.books), -1).argmin(axis=1)
            pair = np.divmod(best, live)
            self._merge(np.minimum(*pair), np.maximum(*pair), live - 1)
        # With the most used first, a scalar search for the best displaces fewer picks.
        order = np.argsort(-self.mass[:, :count], axis=1, kind="stable")
        mean, variance = (
            array[:, self.books[:, None], order].transpose(1, 2, 0).astype(np.float64)
            for array in (self.mean, self.variance)
        )
        return mean, variance, np.take_along_axis(order.argsort(axis=1), self.owner, axis=1)
