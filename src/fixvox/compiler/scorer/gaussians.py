"""The three stored forms of the Gaussians: plain, qHMM and SDCHMM."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.scorer.grid import Grid
from fixvox.compiler.scorer.mixtures import Floats, Mixtures, spans
from fixvox.compiler.scorer.quantisers import cluster_gaussians, lloyd_levels, nearest
from fixvox.core.native import lib
from fixvox.plan import Plan

_Codes = NDArray[np.int64]
_MEAN_VALUES = np.arange(-128.0, 128.0)
_LOG_PRECISIONS = np.log(np.arange(1.0, 256.0))


@dataclass(frozen=True)
class Stream:
    """One stream's Gaussians, codebook after codebook."""

    means: Floats  # [Gaussian, dimension]
    variances: Floats
    occupancy: Floats
    span: slice
    shapes: list[tuple[int, int]]  # runs of (codebooks, Gaussians in each)

    def by_codebook(self, rows: _Codes) -> _Codes:
        """From [Gaussian, value] to the stored order: [codebook][value][Gaussian]."""
        runs = spans([books * size for books, size in self.shapes])
        parts = [
            rows[run].reshape(*shape, -1) for run, shape in zip(runs, self.shapes, strict=True)
        ]
        return np.concatenate([part.transpose(0, 2, 1) for part in parts], axis=None)


@dataclass(frozen=True)
class StoredStream:
    """What each Gaussian has become, and the words and codes that say so."""

    means: _Codes  # [Gaussian, dimension]
    precisions: _Codes
    constants: _Codes  # [Gaussian]
    words: NDArray[np.int64]
    codes: _Codes = field(default_factory=lambda: np.zeros(0, np.int64))


def stream_of(groups: list[Mixtures], uses: list[Floats], stream: int, span: slice) -> Stream:
    length = span.stop - span.start
    # Each codebook counts alike: one with few senones, such as silence, is heard no less.
    shares = [use[stream] / use[stream].sum(axis=1, keepdims=True) for use in uses]
    return Stream(
        np.concatenate([group.means[..., span].reshape(-1, length) for group in groups]),
        np.concatenate([group.variances[..., span].reshape(-1, length) for group in groups]),
        np.concatenate(shares, axis=None),
        span,
        [(group.means.shape[0], group.means.shape[1]) for group in groups],
    )


class GaussianStore:
    """Stores streams so that a sum of `floor` stands for a stream's bottom."""

    def __init__(self, grid: Grid, plan: Plan, gaussians: int, lengths: list[int]) -> None:
        self.grid, self.plan = grid, plan
        self.mean_bits, self.variance_bits = plan.mean, plan.variance
        self.fields = {"compression": lib.FV_COMPRESSION_NONE, "subspace": 1}
        self._store = self._plain
        # No constant term is less than that of the sharpest Gaussian, so none is negative.
        self._sharpest = float(np.log(grid.sigma_floor))
        self._depths = grid.bottoms - self._sharpest * np.array(lengths)
        self.floor = float(self._depths.max())
        if plan.compression == "qhmm":
            self.mean_bits = min(plan.mean, tuning.QHMM_MEAN_BITS)
            self.variance_bits = min(plan.variance, tuning.QHMM_VARIANCE_BITS)
            self._store = self._qhmm
            self.fields |= {
                "compression": lib.FV_COMPRESSION_QHMM,
                "mean_levels": 1 << self.mean_bits,
                "prototypes": 1 << self.mean_bits + self.variance_bits,
            }
        if plan.compression == "sdchmm":
            self._store = self._sdchmm
            usual = tuning.SDCHMM_SUBSPACE, _prototypes_for(gaussians)
            subspace, prototypes = tuning.SHARP_SDCHMM if plan.merging == "sharp" else usual
            self.fields = {
                "compression": lib.FV_COMPRESSION_SDCHMM,
                "subspace": subspace,
                "prototypes": prototypes,
            }

    def store(self, stream: Stream, number: int) -> StoredStream:
        return self._store(stream, self.floor - float(self._depths[number]))

    def _constants(self, precisions: _Codes, lift: float) -> _Codes:
        nats = (self.grid.log_sigmas(precisions) - self._sharpest).sum(axis=-1) + lift
        return np.asarray(np.minimum(np.rint(nats / self.grid.sum_step), 0xFFFF), np.int64)

    def _rows(self, means: _Codes, precisions: _Codes, lift: float) -> _Codes:
        return np.column_stack([self._constants(precisions, lift), (means & 255) << 8 | precisions])

    def _rounded(
        self, means: Floats, variances: Floats, use: Floats, span: slice
    ) -> tuple[_Codes, _Codes]:
        return (
            _narrowed(self.grid.mean_codes(means, span) + 128, use, _MEAN_VALUES, self.mean_bits)
            - 128,
            _narrowed(
                self.grid.precision_codes(variances, span) - 1,
                use,
                _LOG_PRECISIONS,
                self.variance_bits,
            )
            + 1,
        )

    def _plain(self, stream: Stream, lift: float) -> StoredStream:
        means, precisions = self._rounded(
            stream.means, stream.variances, stream.occupancy, stream.span
        )
        rows = self._rows(means, precisions, lift)
        return StoredStream(means, precisions, rows[:, 0], stream.by_codebook(rows))

    def _qhmm(self, stream: Stream, lift: float) -> StoredStream:
        means, precisions = self._rounded(
            stream.means, stream.variances, stream.occupancy, stream.span
        )
        words, codes, sums = [], [], np.zeros(len(means), np.int64)
        for d in range(means.shape[1]):
            mean_levels, mean_codes = _levels(means[:, d], self.mean_bits)
            levels, precision_codes = _levels(precisions[:, d], self.variance_bits)
            constants = self._constants(levels[:, None], 0 if d else lift)
            words += [(mean_levels & 255) << 8, np.c_[constants, levels].ravel()]
            codes.append(precision_codes << self.mean_bits | mean_codes)
            sums += constants[precision_codes]
        return StoredStream(
            means,
            precisions,
            sums,
            np.concatenate(words),
            stream.by_codebook(np.stack(codes, axis=1)),
        )

    def _sdchmm(self, stream: Stream, lift: float) -> StoredStream:
        all_means, all_precisions, words, codes = [], [], [], []
        count, start = self.fields["prototypes"], stream.span.start
        for d in range(0, stream.means.shape[1], self.fields["subspace"]):
            part = np.s_[:, d : d + self.fields["subspace"]]
            mean, variance, code = cluster_gaussians(
                stream.means[part], stream.variances[part], stream.occupancy, count
            )
            span = slice(start + d, start + d + mean.shape[1])
            use = np.bincount(code, stream.occupancy, count).astype(np.float64)
            means, precisions = self._rounded(mean, variance, use, span)
            words.append(self._rows(means, precisions, 0 if d else lift).T.ravel())
            all_means.append(means[code])
            all_precisions.append(precisions[code])
            codes.append(code)
        return StoredStream(
            np.hstack(all_means),
            np.hstack(all_precisions),
            np.sum([block[code] for block, code in zip(words, codes, strict=True)], axis=0),
            np.concatenate(words),
            stream.by_codebook(np.stack(codes, axis=1)),
        )


def _prototypes_for(gaussians: int) -> int:
    """Keeps the prototypes to a fraction of the bytes and the work that the codes take."""
    return max(count for least, count in tuning.SDCHMM_PROTOTYPES.items() if gaussians >= least)


def _narrowed(codes: _Codes, use: Floats, values: Floats, bits: int) -> _Codes:
    """Moves indices of `values` to the 2^bits best ones for each dimension."""
    if bits >= 8:
        return codes
    columns = []
    for column in codes.T:
        histogram = np.bincount(column, use + 1e-12, len(values)).astype(np.float64)
        levels = lloyd_levels(histogram, values, 1 << bits)
        columns.append(levels[nearest(values[levels], values)][column])
    return np.stack(columns, axis=1)


def _levels(column: _Codes, bits: int) -> tuple[_Codes, _Codes]:
    levels, codes = np.unique(column, return_inverse=True)
    return np.pad(levels, (0, (1 << bits) - len(levels)), mode="edge"), codes
