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
from fixvox.reference.cepstral_mean import (
    Estimate,
    causal_means,
    follow_levels,
    level_spans,
    whole_mean,
)
from fixvox.reference.vad import Presence

_REACH: int = lib.FV_FEATURE_REACH


def features(
    cepstra: Floats,
    presence: Presence,
    model: AcousticModel,
    plan: Plan,
    live: bool,
    narrowband: bool = False,
) -> Floats:
    """[frame, dimension]: the streams one after another. With `live`, all estimates are causal.

    Of the plan, only `adaptation` counts.
    """
    if not len(cepstra):
        return np.empty((0, len(feature_matrix(model))))
    if not model.settings.remove_mean:
        return plain_features(cepstra, model)
    return _projected(_normalised_kinds(cepstra, presence, model, plan, live, narrowband), model)


def plain_features(cepstra: Floats, model: AcousticModel) -> Floats:
    """The cepstra as they are, with their differences."""
    return _projected(_kinds(cepstra), model)


def _projected(kinds: Floats, model: AcousticModel) -> Floats:
    kind, coefficient = feature_terms(model.settings).T
    projected: Floats = kinds[:, kind, coefficient] @ feature_matrix(model).T
    return projected


def _kinds(cepstra: Floats, least_c0: Floats | float = -np.inf) -> Floats:
    """[frame, kind, coefficient]. Each frame reads its neighbours' C0 as `least_c0` or more."""
    padded = np.pad(cepstra, [(_REACH, _REACH), (0, 0)], mode="edge")
    at = {k: padded[_REACH + k :][: len(cepstra)].copy() for k in range(-_REACH, _REACH + 1)}
    for shifted in at.values():
        shifted[:, 0] = np.maximum(shifted[:, 0], least_c0)
    return np.stack([at[0], at[2] - at[-2], at[3] - at[-1] - at[1] + at[-3], at[4] - at[-4]], 1)


def _normalised_kinds(
    cepstra: Floats,
    presence: Presence,
    model: AcousticModel,
    plan: Plan,
    live: bool,
    narrowband: bool,
) -> Floats:
    mean = fit_mean_model(model)
    policy = mean_policy(model.settings, mean, plan)
    cepstra, frames = cepstra / mean.sigmas, np.arange(len(cepstra))
    newest = np.minimum(frames + policy.delay, frames[-1])  # when each frame's feature is made
    heard = follow_levels(cepstra[:, 0], presence, policy)
    restoring = narrowband and restores_band(model.settings, mean, plan)
    restore = partial(_restored, mean, policy.least_c0) if restoring else lambda cepstra, _: cepstra
    if live:
        parts = [causal_means(cepstra, presence, heard, mean, policy, restore)]
    else:
        parts = [
            whole_mean(cepstra[span], presence[span], peak, mean, policy, restore)
            for span, peak in level_spans(heard, presence, policy)
        ]
    cepstra, means, loud = Estimate(*map(np.concatenate, zip(*parts, strict=True)))

    kinds = _kinds(cepstra, means[newest, 0] + policy.least_c0)
    kinds[:, 0] -= means[newest]
    if adaptation := adaptation_policy(model.settings, mean, plan):
        centred = [(part.cepstra - part.means)[part.loud] for part in parts]
        if live:
            maps = causal_maps(centred[0], mean, adaptation)
            in_use = np.cumsum(loud) // adaptation.period
        else:
            maps = np.array([whole_map(own, mean, adaptation) for own in centred])
            in_use = np.arange(len(parts)).repeat([len(part.loud) for part in parts])
        kinds = kinds @ maps[in_use[newest]].mT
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
