"""Cepstra to the model's feature vectors in float64."""

from functools import partial

import numpy as np

from fixvox.compiler.frontend.design import Floats, feature_matrix, feature_terms
from fixvox.compiler.frontend.mean import MeanModel, fit_mean_model
from fixvox.compiler.frontend.policy import adaptation_policy, mean_policy, restores_band
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan
from fixvox.reference.adaptation import causal_maps, whole_map
from fixvox.reference.cepstral_mean import causal_means, listen, whole_mean

_REACH: int = lib.FV_FEATURE_REACH


def features(
    cepstra: Floats,
    model: AcousticModel,
    live: bool,
    plan: Plan | None = None,
    narrowband: bool = False,
) -> Floats:
    """[frame, dimension]: the streams one after another. With `live`, all estimates are causal.

    Of the plan, only `adaptation` counts.
    """
    matrix = feature_matrix(model)
    if not len(cepstra):
        return np.empty((0, len(matrix)))
    if model.settings.remove_mean:
        kinds = _normalised_kinds(cepstra, model, live, plan or Plan(), narrowband)
    else:
        kinds = _kinds(cepstra)
    kind, coefficient = feature_terms(model.settings).T
    projected: Floats = kinds[:, kind, coefficient] @ matrix.T
    return projected


def _kinds(cepstra: Floats, least_c0: Floats | float = -np.inf) -> Floats:
    """[frame, kind, coefficient]. Each frame reads its neighbours' C0 as `least_c0` or more."""
    padded = np.pad(cepstra, [(_REACH, _REACH), (0, 0)], mode="edge")
    at = {k: padded[_REACH + k :][: len(cepstra)].copy() for k in range(-_REACH, _REACH + 1)}
    for shifted in at.values():
        shifted[:, 0] = np.maximum(shifted[:, 0], least_c0)
    return np.stack([at[0], at[2] - at[-2], at[3] - at[-1] - at[1] + at[-3], at[4] - at[-4]], 1)


def _normalised_kinds(
    cepstra: Floats, model: AcousticModel, live: bool, plan: Plan, narrowband: bool
) -> Floats:
    mean = fit_mean_model(model)
    policy = mean_policy(model.settings, mean, plan)
    cepstra, frames = cepstra / mean.sigmas, np.arange(len(cepstra))
    newest = np.minimum(frames + policy.delay, frames[-1])  # when each frame's feature is made
    heard = listen(cepstra[:, 0], policy)
    restoring = narrowband and restores_band(model.settings, mean, plan)
    restore = partial(_restored, mean, policy.least_c0) if restoring else lambda cepstra, _: cepstra
    estimate = causal_means if live else whole_mean
    cepstra, means, loud = estimate(cepstra, heard, mean, policy, restore)

    kinds = _kinds(cepstra, means[newest, 0] + policy.least_c0)
    kinds[:, 0] -= means[newest]
    paused = heard.noise_frames[newest] >= np.maximum(newest - frames + 1, policy.pause_frames)
    paused &= kinds[:, 0, 0] < 0
    if adaptation := adaptation_policy(model.settings, mean, plan):
        centred = (cepstra - means)[loud]
        if live:
            fits = np.cumsum(loud)[newest] // adaptation.period
            kinds = kinds @ causal_maps(centred, mean, adaptation)[fits].mT
        else:
            kinds = kinds @ whole_map(centred, mean, adaptation).T
    kinds[paused, 0] = mean.silence
    return kinds * mean.sigmas


def _restored(mean: MeanModel, least_c0: float, cepstra: Floats, estimate: Floats) -> Floats:
    """With each class's correction of the missing band, weighted by its posterior."""
    centred = cepstra - estimate
    centred[..., 0] = np.maximum(centred[..., 0], least_c0)
    scores = centred @ mean.restoration_weights.T + mean.restoration_biases
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    by_class = weights @ mean.restoration_corrections / weights.sum(axis=-1, keepdims=True)
    restored: Floats = cepstra + centred @ mean.restoration_common.T + by_class
    return restored
