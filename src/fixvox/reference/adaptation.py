"""Speaker adaptation in float64, from the loud frames less their mean."""

import numpy as np

from fixvox.compiler.frontend.design import Floats
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.compiler.frontend.policy import AdaptationPolicy
from fixvox.core.native import lib
from fixvox.reference.cepstral_mean import nearest_classes


def whole_map(centred: Floats, mean: MeanModel, policy: AdaptationPolicy) -> Floats:
    """The matrix that adapts a whole recording."""
    warp: Floats = policy.warps[(_warp_scores(centred, mean, policy).sum(0) + policy.once).argmax()]
    matrix, warped = warp, centred @ warp.T
    for _ in range(lib.FV_FITTING_PASSES):
        centres = nearest_classes(centred @ matrix.T, mean)
        matrix = _fit(warped.T @ warped, centres.T @ warped, len(centred), policy) @ warp
    return matrix


def causal_maps(centred: Floats, mean: MeanModel, policy: AdaptationPolicy) -> Floats:
    """The matrix in use at the start, and after each period."""
    warp = policy.warps[policy.once.argmax()]
    matrices, frame_scores = [warp], _warp_scores(centred, mean, policy)
    scores, moments = np.zeros(len(policy.warps)), np.zeros((2, *warp.shape))
    warp_frames = frames = 0
    for seen, frame in enumerate(centred, 1):
        warped = warp @ frame
        scores += frame_scores[seen - 1]
        moments += np.multiply.outer([warped, nearest_classes(matrices[-1] @ frame, mean)], warped)
        warp_frames, frames = warp_frames + 1, frames + 1
        if warp_frames >= policy.warp_memory:
            scores, warp_frames = scores / 2, warp_frames // 2
        if frames >= policy.moment_memory:
            moments, frames = moments / 2, frames // 2
        if seen % policy.period == 0:
            warp = policy.warps[(scores + policy.once).argmax()]
            matrices.append(_fit(moments[0], moments[1], frames, policy) @ warp)
    return np.array(matrices)


def _warp_scores(centred: Floats, mean: MeanModel, policy: AdaptationPolicy) -> Floats:
    """[frame, warp]: the log likelihood under the nearest class."""
    warped = centred @ policy.warps.mT
    best = (warped @ mean.classes.T + mean.class_biases).max(axis=2)
    scores: Floats = (best - (warped**2).sum(axis=2) / 2).T + policy.each_frame
    return scores


def _fit(own: Floats, cross: Floats, frames: int, policy: AdaptationPolicy) -> Floats:
    """Gradient ascent on ln |A| - E |A z - centre|^2 / 2, from the sums of z z' and centre z'."""
    matrix = identity = np.eye(len(own))
    if frames < policy.least_frames:
        return identity
    total = frames + policy.prior_frames
    own = (own + policy.prior_frames * (policy.classes + identity)) / total
    cross = (cross + policy.prior_frames * policy.classes) / total
    step = 1.5 / (max(np.abs(own).sum(axis=1).max(), 1) + 1)
    for _ in range(policy.steps):
        matrix = matrix + step * (identity + (cross - matrix @ own) @ matrix.T) @ matrix
    return matrix
