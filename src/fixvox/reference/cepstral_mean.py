"""The cepstral mean in float64. Cepstra are in units of MeanModel.sigmas."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.frontend.design import Floats
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.compiler.frontend.policy import MeanPolicy
from fixvox.core.native import lib

Restorer = Callable[[Floats, Floats], Floats]
"""From cepstra and their mean to the cepstra to use."""


class Levels(NamedTuple):
    """For each frame."""

    levels: Floats  # C0, smoothed
    floors: Floats
    noise_frames: NDArray[np.intp]  # how long the level has been steady, if it is at the floor


class Estimate(NamedTuple):
    """For each frame."""

    cepstra: Floats  # as restored
    means: Floats
    loud: NDArray[np.bool_]


def listen(c0: Floats, policy: MeanPolicy) -> Levels:
    levels, steady = np.maximum(c0, policy.quietest), np.ones(len(c0), np.intp)
    floors, anchor = levels.copy(), levels[0]
    unmuting = lib.FV_UNMUTING_FRAMES * (c0[0] < policy.quietest)
    for frame in range(1, len(levels)):
        muted = c0[frame] < policy.quietest
        if muted or not unmuting:
            levels[frame] += (1 - policy.smoothing) * (levels[frame - 1] - levels[frame])
            floors[frame] = min(floors[frame - 1] + policy.rise, levels[frame])
        unmuting = lib.FV_UNMUTING_FRAMES if muted else max(unmuting - 1, 0)
        if abs(levels[frame] - anchor) > policy.wobble:
            anchor = levels[frame]
        else:
            steady[frame] += steady[frame - 1]
    return Levels(levels, floors, np.where(levels <= floors + policy.margin, steady, 0))


def nearest_classes(centred: Floats, mean: MeanModel) -> Floats:
    centres: Floats = mean.classes[(centred @ mean.classes.T + mean.class_biases).argmax(axis=-1)]
    return centres


def whole_mean(
    cepstra: Floats, heard: Levels, mean: MeanModel, policy: MeanPolicy, restore: Restorer
) -> Estimate:
    peak, floor = heard.levels.max(), heard.levels.min()
    noise_heard = heard.noise_frames.max() >= policy.steady_frames
    least = _least_loud(policy, peak, floor)
    estimate = expected = _expected(mean, policy, peak, floor, noise_heard)
    for _ in range(lib.FV_FITTING_PASSES):
        restored = restore(cepstra, estimate)
        residuals = _residuals(restored[restored[:, 0] >= least], estimate, mean, policy)
        total = residuals.sum(axis=0) + policy.prior_frames * expected
        estimate = total / (len(residuals) + policy.prior_frames)
    restored = restore(cepstra, estimate)
    return Estimate(restored, np.broadcast_to(estimate, cepstra.shape), restored[:, 0] >= least)


def causal_means(
    cepstra: Floats, heard: Levels, mean: MeanModel, policy: MeanPolicy, restore: Restorer
) -> Estimate:
    estimates, loud = np.empty_like(cepstra), np.zeros(len(cepstra), bool)
    cepstra, peak = cepstra.copy(), heard.levels[0]
    average, count, noise_heard = np.zeros(cepstra.shape[1]), 0, False
    for frame, (cepstrum, level, floor, noise) in enumerate(zip(cepstra, *heard, strict=True)):
        if level > floor + policy.activity:
            peak += policy.decay * (level - peak)
        peak = max(peak, level)
        noise_heard |= noise >= policy.steady_frames
        if abs(peak - policy.headroom - average[0]) > policy.jump:
            count = 0
        prior = policy.prior_frames * _expected(mean, policy, peak, floor, noise_heard)
        estimates[frame] = (count * average + prior) / (count + policy.prior_frames)
        cepstrum[:] = restore(cepstrum, estimates[frame])
        if cepstrum[0] >= _least_loud(policy, peak, floor):
            loud[frame], count = True, min(count + 1, policy.memory)
            average += (_residuals(cepstrum, estimates[frame], mean, policy) - average) / count
    return Estimate(cepstra, estimates, loud)


def _expected(
    mean: MeanModel, policy: MeanPolicy, peak: float, floor: float, noise_heard: bool
) -> Floats:
    footroom = max(policy.footroom - (peak - floor) / 2, 0) if noise_heard else 0
    return np.append(max(peak - policy.headroom, floor + footroom), mean.prior[1:])


def _least_loud(policy: MeanPolicy, peak: float, floor: float) -> float:
    return max(peak - policy.window, floor + policy.margin)


def _residuals(cepstra: Floats, estimate: Floats, mean: MeanModel, policy: MeanPolicy) -> Floats:
    """What is left of each cepstrum without its class, or without speech in general."""
    guessed, general = nearest_classes(cepstra - estimate, mean), mean.shares @ mean.classes
    residuals: Floats = cepstra - policy.trust * guessed - (1 - policy.trust) * general
    return residuals
