"""Stages 5 to 9 in float64. Densities and scores are costs: negated logarithms, in nats."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox import tuning
from fixvox.compiler.scorer.garbage import Garbage, chosen_garbage
from fixvox.compiler.scorer.mixtures import (
    Floats,
    Mixtures,
    grouped,
    normalized_limit,
    stream_spans,
)
from fixvox.compiler.scorer.sections import mixture_groups
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan

Picks = list[tuple[NDArray[np.int64], Floats]]
Wanted = NDArray[np.bool_]
"""[frame, codebook], without the garbage model's, which is always scored."""


def euclid(points: Floats, means: Floats) -> Floats:
    """Stage 5, for each dimension."""
    return points - means


def mahalanobis(euclids: Floats, variances: Floats) -> Floats:
    """Stage 6, for each dimension."""
    return np.asarray(np.abs(euclids) / np.sqrt(variances))


def density(distances: Floats, variances: Floats) -> Floats:
    """Stage 7; the last axis is one stream's dimensions."""
    return np.asarray((distances**2 + np.log(2 * np.pi * variances)).sum(axis=-1) / 2)


def best(densities: Floats, count: int) -> tuple[NDArray[np.int64], Floats]:
    """The numbers and densities of the least along the last axis, in rising order."""
    left = densities.reshape(-1, densities.shape[-1]).copy()
    rows = np.arange(len(left))
    numbers = np.empty((len(left), min(count, left.shape[1])), np.int64)
    for rank in range(numbers.shape[1]):
        numbers[:, rank] = left.argmin(axis=1)
        left[rows, numbers[:, rank]] = np.inf
    numbers = numbers.reshape(*densities.shape[:-1], -1)
    return numbers, np.take_along_axis(densities, numbers, axis=-1)


def normalized(densities: Floats, least: Floats, limit: float) -> Floats:
    """Stage 8; `least` is the best density of the stream, over all codebooks."""
    return np.minimum(densities - least, limit)


def acoustic(numbers: NDArray[np.int64], costs: Floats, weights: Floats) -> Floats:
    """Stage 9 for one codebook: [frame, stream, rank] and [stream, Gaussian, senone]."""
    rows = weights[np.arange(len(weights))[:, None], numbers]
    least = costs[..., :1]
    mixed = (np.exp(least - costs)[:, :, None] @ rows)[:, :, 0]
    return np.asarray((least - np.log(mixed)).sum(axis=1))


class _Codebooks:
    """Stages 5 to 7 as one matrix product for each stream."""

    def __init__(self, mixtures: Mixtures, streams: list[slice]) -> None:
        self.mixtures, self.streams = mixtures, streams
        costs = mixtures.weight_costs.astype(np.float64)
        self.weights = [np.exp(-costs[..., span]) for span in mixtures.senone_spans]
        self.terms = []
        for span in streams:
            mean, variance = mixtures.means[..., span], mixtures.variances[..., span]
            constant = density(mahalanobis(mean, variance), variance)[..., None]
            terms = np.concatenate([0.5 / variance, -mean / variance, constant], axis=2)
            self.terms.append(terms.reshape(-1, terms.shape[2]).T.copy())

    def densities(self, features: Floats) -> Floats:
        """[frame, stream, codebook, Gaussian]"""
        result = np.empty((len(features), len(self.streams), self.terms[0].shape[1]))
        for stream, (span, terms) in enumerate(zip(self.streams, self.terms, strict=True)):
            x = features[:, span]
            np.matmul(np.c_[x**2, x, np.ones(len(x))], terms, out=result[:, stream])
        return result.reshape(*result.shape[:2], *self.mixtures.means.shape[:2])


class Scorer:
    """Codebooks are numbered as in the integer scorer, with the garbage model last."""

    def __init__(
        self,
        model: AcousticModel,
        plan: Plan,
        senones: ArrayLike,
        garbage: bool | Garbage = False,
    ) -> None:
        self.top_n, self.limit = plan.top_n, normalized_limit(model)
        self.streams = stream_spans(model)
        self.garbage = chosen_garbage(model, plan, garbage)
        self.groups = mixture_groups(model, plan, senones, self.garbage)
        self._codebooks = [_Codebooks(group, self.streams) for group in self.groups]
        kept = grouped(model, senones)
        columns = np.zeros(len(model.senone_codebook), np.int64)
        columns[kept] = np.arange(len(kept))
        self._order = columns[np.asarray(senones, np.int64)]
        sizes = self.groups[0].sizes
        self.column_codebooks = np.arange(len(sizes)).repeat(sizes)[self._order]

    def gaussians(self, stream: int) -> tuple[Floats, Floats]:
        """A stream's means and variances, codebook after codebook: [Gaussian, dimension]."""
        span = self.streams[stream]
        means = [np.concatenate(group.means[..., span]) for group in self.groups]
        variances = [np.concatenate(group.variances[..., span]) for group in self.groups]
        return np.concatenate(means), np.concatenate(variances)

    def densities(self, features: Floats) -> list[Floats]:
        """For each of `groups`: [frame, stream, codebook, Gaussian]."""
        return [codebooks.densities(features) for codebooks in self._codebooks]

    def picks(self, features: Floats, wanted: Wanted | None = None) -> Picks:
        """For each of `groups`: numbers and stage 8, as [frame, stream, codebook, rank].

        A codebook that is not wanted has no say in the least density, and stands at the clamp.
        """
        found = [best(densities, self.top_n) for densities in self.densities(features)]
        if wanted is not None:
            np.copyto(found[0][1], np.inf, where=~wanted[:, None, :, None])
        least = np.min([d.min(axis=(2, 3), keepdims=True) for _, d in found], axis=0)
        return [(numbers, normalized(d, least, self.limit)) for numbers, d in found]

    def mix(self, picks: Picks) -> Floats:
        """[frame, senone] in the given order; with a garbage model, then any sound and quiet."""
        scores = [
            np.hstack([acoustic(n[:, :, b], c[:, :, b], w) for b, w in enumerate(books.weights)])
            for books, (n, c) in zip(self._codebooks, picks, strict=True)
        ]
        columns = scores[0][:, self._order]
        if not self.garbage:
            return columns
        quiet = scores[1][:, self.garbage.quiet]
        return np.column_stack([columns, scores[1].min(axis=1), quiet.min(axis=1)])

    def score(self, features: Floats, wanted: Wanted | None = None) -> Floats:
        """Costs above a constant of each frame."""
        features = np.asarray(features, np.float64)
        scores = np.empty((len(features), len(self._order) + 2 * bool(self.garbage)))
        gaussians = sum(group.means[..., 0].size for group in self.groups) * len(self.streams)
        step = max(tuning.REFERENCE_VALUES_AT_ONCE // gaussians, 64)
        for at in range(0, len(features), step):
            span = slice(at, at + step)
            scores[span] = self.mix(
                self.picks(features[span], None if wanted is None else wanted[span])
            )
        return scores
