"""Refits merged mixtures so that they tell a task's senones apart as the whole ones do.

Merging keeps each codebook's likelihood, and knows nothing of its rivals. Here frames are drawn
from the whole mixtures, and gradient descent brings the merged ones' senone posteriors to theirs.
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.scorer import tuning
from fixvox.compiler.scorer.gaussians import stream_of
from fixvox.compiler.scorer.mixtures import Floats, Mixtures, spans
from fixvox.compiler.scorer.quantisers import cluster_gaussians

_Values = NDArray[np.float32]
_Codes = NDArray[np.int64]
_LEAST_EXPONENT = -30  # keeps products clear of float32's slow denormals
_MOMENTUM, _MEMORY, _DAMPING = 0.9, 0.99, 0.01  # Adam's


class _Stream(NamedTuple):
    means: _Values  # [codebook, Gaussian, dimension]
    log_variances: _Values
    costs: _Values  # [Gaussian, senone]


class _Lesson(NamedTuple):
    books: NDArray[np.intp]  # of each senone
    moments: _Values  # of each frame: its squares, itself and 1
    targets: _Values  # [frame, senone]
    random: np.random.Generator


def distilled(
    groups: list[Mixtures],
    whole: Mixtures,
    streams: list[slice],
    silent: NDArray[np.bool_],
    prototypes: int | None,
) -> list[Mixtures]:
    """The first group is refitted; `silent` marks its senones of silence. With `prototypes`, the
    fit goes on with each dimension of all groups tied to so many, as they will be stored."""
    books = np.repeat(np.arange(len(whole.sizes)), whole.sizes)
    groups = [copy.deepcopy(group) for group in groups]
    task, random = groups[0], np.random.default_rng(0)
    for number, span in enumerate(streams):
        frames = _drawn(whole, number, span, books, silent, random)
        centre, scale = frames.mean(axis=0), frames.std(axis=0)  # so one rate suits all dimensions
        moments = _moments((frames - centre) / scale)
        teacher = _scaled(whole, number, span, centre, scale)
        lesson = _Lesson(books, moments, _posteriors(teacher, whole.senone_spans, moments), random)
        student = _scaled(task, number, span, centre, scale)
        student.costs.clip(max=tuning.MOST_COST_NATS, out=student.costs)
        own = np.arange(student.means.size).reshape(student.means.shape)
        _descend(student, own, lesson, tuning.FREE)
        _store(task, span, student, own, centre, scale)
        if prototypes:
            tied, codes = _tied(groups, number, span, prototypes)
            student = _scaled(tied, number, slice(None), centre, scale)
            _descend(student, codes[0], lesson, tuning.TIED)
            for group, own in zip(groups, codes, strict=True):
                _store(group, span, student, own, centre, scale)
    task.weight_costs.clip(min=0, out=task.weight_costs)
    return groups


def _scaled(mixtures: Mixtures, stream: int, span: slice, centre: Floats, scale: Floats) -> _Stream:
    """The costs are shared, not copied."""
    return _Stream(
        np.ascontiguousarray((mixtures.means[..., span] - centre) / scale, np.float32),
        np.ascontiguousarray(np.log(mixtures.variances[..., span] / scale**2), np.float32),
        mixtures.weight_costs[stream],
    )


def _store(
    mixtures: Mixtures, span: slice, fitted: _Stream, codes: _Codes, centre: Floats, scale: Floats
) -> None:
    mixtures.means[..., span] = fitted.means.take(codes) * scale + centre
    mixtures.variances[..., span] = np.exp(fitted.log_variances.take(codes)) * scale**2


def _tied(
    groups: list[Mixtures], number: int, span: slice, prototypes: int
) -> tuple[Mixtures, list[_Codes]]:
    """The prototypes as [prototype, dimension], and each group's places in that array."""
    stream = stream_of(groups, [group.occupancy() for group in groups], number, span)
    clusters = [
        cluster_gaussians(mean[:, None], variance[:, None], stream.occupancy, prototypes)
        for mean, variance in zip(stream.means.T, stream.variances.T, strict=True)
    ]
    means, variances, codes = (np.column_stack(parts) for parts in zip(*clusters, strict=True))
    places = codes * len(clusters) + np.arange(len(clusters))
    runs = spans([books * size for books, size in stream.shapes])
    return groups[0]._replace(means=means, variances=variances), [
        places[run].reshape(*shape, -1) for run, shape in zip(runs, stream.shapes, strict=True)
    ]


def _drawn(
    whole: Mixtures,
    stream: int,
    span: slice,
    books: NDArray[np.intp],
    silent: NDArray[np.bool_],
    random: np.random.Generator,
) -> NDArray[np.float64]:
    extra = round(tuning.SILENCE_SHARE * tuning.FRAMES) if silent.any() else 0
    senones = np.append(
        np.resize(np.flatnonzero(silent), extra), np.arange(tuning.FRAMES - extra) % len(books)
    )
    costs = whole.weight_costs[stream].T[senones]
    chosen = books[senones], (random.gumbel(size=costs.shape) - costs).argmax(axis=1)
    means, variances = whole.means[chosen][:, span], whole.variances[chosen][:, span]
    return np.asarray(random.normal(means, np.sqrt(variances)))


def _moments(frames: NDArray[np.float64]) -> _Values:
    return np.hstack([frames**2, frames, np.ones((len(frames), 1))], dtype=np.float32)


def _log_densities(means: _Values, log_variances: _Values, moments: _Values) -> _Values:
    """[frame, Gaussian], up to a constant."""
    precisions = np.exp(-log_variances)
    constants = (means**2 * precisions + log_variances).sum(axis=-1, keepdims=True)
    terms = np.concatenate([-precisions / 2, means * precisions, -constants / 2], axis=-1)
    return np.asarray(moments @ terms.reshape(-1, moments.shape[1]).T)


def _relative(logs: _Values, best: _Values) -> _Values:
    return np.asarray(np.exp(np.maximum(logs - best, _LEAST_EXPONENT)))


def _posteriors(teacher: _Stream, senones: list[slice], moments: _Values) -> _Values:
    """[frame, senone]. One codebook at a time, to bound memory."""
    parts, bests = [], []
    for means, log_variances, own in zip(*teacher[:2], senones, strict=True):
        logs = _log_densities(means, log_variances, moments)
        bests.append(logs.max(axis=1, keepdims=True))
        parts.append(_relative(logs, bests[-1]) @ np.exp(-teacher.costs[:, own]))
    best = np.max(bests, axis=0)
    scaled = [part * _relative(own, best) for part, own in zip(parts, bests, strict=True)]
    likelihoods = np.hstack(scaled) + tuning.LEAST_TEACHER
    return np.asarray(likelihoods / likelihoods.sum(axis=1, keepdims=True))


def _gradients(
    student: _Stream, books: NDArray[np.intp], moments: _Values, targets: _Values
) -> _Stream:
    """Of the posteriors' cross-entropy, less LIKELIHOOD_WEIGHT times the log likelihood."""
    means, log_variances, costs = student
    senones, shares = np.arange(len(books)), np.exp(-costs)
    blocks = np.zeros((*means.shape[:2], len(books)), np.float32)
    blocks[books, :, senones] = shares.T
    weights = blocks.reshape(-1, len(books))
    logs = _log_densities(means, log_variances, moments)
    densities = _relative(logs, logs.max(axis=1, keepdims=True))
    likelihoods = densities @ weights + tuning.LEAST_STUDENT
    errors = 1 / likelihoods.sum(axis=1, keepdims=True)
    errors = errors - (1 + tuning.LIKELIHOOD_WEIGHT) * targets / likelihoods
    sums = (((errors @ weights.T) * densities).T @ moments).reshape(*means.shape[:2], -1)
    (squares, firsts), counts = np.split(sums[..., :-1], 2, axis=-1), sums[..., -1:]
    precisions = np.exp(-log_variances)
    by_weight = (densities.T @ errors).reshape(blocks.shape)[books, :, senones].T
    return _Stream(
        (firsts - means * counts) * precisions,
        ((squares - 2 * means * firsts + means**2 * counts) * precisions - counts) / 2,
        # The second term draws each senone's weights to a sum of 1.
        -(by_weight + tuning.LIKELIHOOD_WEIGHT * targets.sum(axis=0)) * shares,
    )


def _descend(student: _Stream, codes: _Codes, lesson: _Lesson, schedule: tuning.Schedule) -> None:
    """Adam, in place, at a rate that falls to 0. `codes` are each Gaussian's places in it."""
    averages = [np.zeros((2, *values.shape), np.float32) for values in student]
    for step in range(schedule.steps):
        batch = lesson.random.integers(len(lesson.moments), size=tuning.BATCH)
        spread = _Stream(
            student.means.take(codes), student.log_variances.take(codes), student.costs
        )
        *each, by_cost = _gradients(
            spread, lesson.books, lesson.moments[batch], lesson.targets[batch]
        )
        shape, size = student.means.shape, student.means.size
        summed = [np.bincount(codes.ravel(), own.ravel(), size).reshape(shape) for own in each]
        gradients: list[NDArray[np.number]] = [*summed, by_cost]
        unbiased = (1 - _MEMORY ** (step + 1)) ** 0.5 / (1 - _MOMENTUM ** (step + 1))
        pace = (1 - step / schedule.steps) * unbiased
        for values, gradient, (mean, square), rate in zip(
            student, gradients, averages, schedule.rates, strict=True
        ):
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY) * (gradient**2 - square)
            values -= rate * pace * mean / (np.sqrt(square) + _DAMPING)
