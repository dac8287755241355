"""The cepstral mean in float64. Cepstra are in units of MeanModel.sigmas."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.frontend.design import Floats
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.compiler.frontend.policy import MeanPolicy
from fixvox.core.native import lib
from fixvox.reference.vad import Presence

Restorer = Callable[[Floats, Floats], Floats]
"""From cepstra and their mean to the cepstra to use."""


class Estimate(NamedTuple):
    """For each frame."""

    cepstra: Floats  # as restored
    means: Floats
    loud: NDArray[np.bool_]


class Levels(NamedTuple):
    """For each frame. A segment is speech with no long pause in it."""

    levels: Floats  # C0, smoothed
    peaks: Floats  # of the segment, so far
    spoken: NDArray[np.intp]  # its frames of speech, so far


def follow_levels(c0: Floats, presence: Presence, policy: MeanPolicy) -> Levels:
    levels, peaks, spoken = c0.copy(), c0.copy(), (presence > 0).astype(np.intp)
    afresh = _nothing_heard(presence)
    afresh[_onsets(presence, policy)] = True
    for frame in np.flatnonzero(~afresh):
        levels[frame] += (1 - policy.smoothing) * (levels[frame - 1] - c0[frame])
        peaks[frame] = max(peaks[frame - 1], levels[frame] if presence[frame] >= 0 else -np.inf)
        spoken[frame] += spoken[frame - 1]
    return Levels(levels, peaks, spoken)


def level_spans(
    heard: Levels, presence: Presence, policy: MeanPolicy
) -> Iterator[tuple[slice, float]]:
    """A whole recording, cut before each segment at quite another level, with each part's peak."""
    start, peak = 0, None
    for onset, end in pairwise([*_onsets(presence, policy), len(presence)]):
        own = heard.peaks[end - 1]
        if heard.spoken[end - 1] < policy.onset_frames:
            continue
        if peak is not None and abs(own - peak) > policy.jump:
            yield slice(start, onset), peak
            start, peak = onset, None
        peak = own if peak is None else max(peak, own)
    yield slice(start, None), heard.peaks[-1] if peak is None else peak


def nearest_classes(centred: Floats, mean: MeanModel) -> Floats:
    centres: Floats = mean.classes[(centred @ mean.classes.T + mean.class_biases).argmax(axis=-1)]
    return centres


def whole_mean(
    cepstra: Floats,
    presence: Presence,
    peak: float,
    mean: MeanModel,
    policy: MeanPolicy,
    restore: Restorer,
) -> Estimate:
    """Of one of the `level_spans`."""
    estimate = expected = _expected(mean, policy, peak)
    for _ in range(lib.FV_FITTING_PASSES):
        restored = restore(cepstra, estimate)
        loud = restored[_is_loud(restored[:, 0], presence, peak, policy)]
        total = _residuals(loud, estimate, mean, policy).sum(axis=0)
        estimate = (total + policy.prior_frames * expected) / (len(loud) + policy.prior_frames)
    restored = restore(cepstra, estimate)
    means = np.broadcast_to(estimate, cepstra.shape)
    return Estimate(restored, means, _is_loud(restored[:, 0], presence, peak, policy))


def causal_means(
    cepstra: Floats,
    presence: Presence,
    heard: Levels,
    mean: MeanModel,
    policy: MeanPolicy,
    restore: Restorer,
) -> Estimate:
    estimates, loud = np.empty_like(cepstra), np.zeros(len(cepstra), bool)
    cepstra, first = cepstra.copy(), _nothing_heard(presence)
    average, count, peak = np.zeros(cepstra.shape[1]), 0, 0.0
    for frame, (level, own_peak, spoken) in enumerate(zip(*heard, strict=True)):
        if first[frame] or presence[frame] >= 0:
            peak += policy.decay * (level - peak) * (presence[frame] > 0)
            peak = level + policy.opening if first[frame] else max(peak, level)
            if spoken == policy.onset_frames and own_peak < peak - policy.jump:
                peak, count = own_peak, 0
            if abs(peak - policy.headroom - average[0]) > policy.jump:
                count = 0
            prior = policy.prior_frames * _expected(mean, policy, peak)
            estimate = (count * average + prior) / (count + policy.prior_frames)
        estimates[frame], cepstra[frame] = estimate, restore(cepstra[frame], estimate)
        is_room = policy.opening and not presence[frame]
        if not is_room and _is_loud(cepstra[frame, 0], presence[frame], peak, policy):
            loud[frame], count = True, min(count + 1, policy.memory)
            average += (_residuals(cepstra[frame], estimate, mean, policy) - average) / count
    return Estimate(cepstra, estimates, loud)


def _onsets(presence: Presence, policy: MeanPolicy) -> NDArray[np.intp]:
    speech = np.flatnonzero(presence > 0)
    return speech[np.diff(speech, prepend=-np.inf) > policy.pause_frames]


def _nothing_heard(presence: Presence) -> NDArray[np.bool_]:
    """The frames with nothing but noise before them."""
    return np.append(True, np.logical_and.accumulate(presence < 0)[:-1])


def _expected(mean: MeanModel, policy: MeanPolicy, peak: float) -> Floats:
    return np.append(peak - policy.headroom, mean.prior[1:])


def _is_loud(c0: Floats, presence: Presence, peak: float, policy: MeanPolicy) -> NDArray[np.bool_]:
    return (presence >= 0) & (c0 >= peak - policy.window)


def _residuals(cepstra: Floats, estimate: Floats, mean: MeanModel, policy: MeanPolicy) -> Floats:
    """What is left of each cepstrum without its class, or without speech in general."""
    guessed, general = nearest_classes(cepstra - estimate, mean), mean.shares @ mean.classes
    residuals: Floats = cepstra - policy.trust * guessed - (1 - policy.trust) * general
    return residuals
