"""Undoes some of the blur of merging, which widens Gaussians and evens out their weights."""

import numpy as np

from fixvox import tuning
from fixvox.compiler.frontend.design import feature_matrix, feature_terms
from fixvox.compiler.scorer.mixtures import Floats, Mixtures
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan


def sharpened(
    groups: list[Mixtures], model: AcousticModel, plan: Plan, senones: object = None
) -> list[Mixtures]:
    """The task's mixtures, then any garbage model's. That pays about what the task's sharper
    weights cost, so that a confidence keeps its meaning."""
    if plan.merging != "sharp":
        return groups
    scales = _variance_scales(model)
    task, *others = (group._replace(variances=group.variances * scales) for group in groups)
    costs = task.weight_costs * np.float32(tuning.SHARP_WEIGHT_EXPONENT)
    extra = np.float32(tuning.SHARP_GARBAGE_NATS)
    others = [group._replace(weight_costs=group.weight_costs + extra) for group in others]
    return [task._replace(weight_costs=costs), *others]


def _variance_scales(model: AcousticModel) -> Floats:
    """Differences count for more, as they do not depend on a live mean. LDA mixes the two."""
    if model.lda is not None:
        return np.ones(1)
    kind, cepstrum = feature_terms(model.settings)[feature_matrix(model).argmax(axis=1)].T
    scales = np.array([tuning.SHARP_VARIANCES, tuning.SHARP_C0_VARIANCES])
    return np.asarray(scales[(cepstrum == 0).astype(int), np.minimum(kind, lib.FV_ACCELERATION)])
