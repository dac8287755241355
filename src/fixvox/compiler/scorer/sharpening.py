"""Undoes some of the blur of merging, which widens Gaussians and evens out their weights."""

import numpy as np
from numpy.typing import ArrayLike

from fixvox.compiler.frontend.design import feature_matrix, feature_terms
from fixvox.compiler.scorer import tuning
from fixvox.compiler.scorer.distilling import distilled
from fixvox.compiler.scorer.mixtures import Floats, Mixtures, grouped, stream_spans, task_mixtures
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan
from fixvox.tuning import SHARP_SDCHMM


def sharpened(
    groups: list[Mixtures], model: AcousticModel, plan: Plan, senones: ArrayLike
) -> list[Mixtures]:
    """The mixtures of the task's `senones`, then any garbage model's."""
    if plan.merging != "sharp":
        return groups
    task = groups[0]
    was_merged = task.means.shape[1] < model.means[0].shape[1]
    if was_merged and task.weight_costs[0].size * len(task.sizes) <= tuning.MOST_WEIGHTS:
        silent = np.isin(grouped(model, senones), model.hmm_senones[model.silence])
        whole = task_mixtures(model, senones, None)
        prototypes = SHARP_SDCHMM[1] if plan.compression == "sdchmm" else None
        groups = distilled(groups, whole, stream_spans(model), silent, prototypes)
    scales = _variance_scales(model)
    return [group._replace(variances=group.variances * scales) for group in groups]


def _variance_scales(model: AcousticModel) -> Floats:
    """Differences count for more, as they do not depend on a live mean. LDA mixes the two."""
    if model.lda is not None:
        return np.ones(1)
    kind, cepstrum = feature_terms(model.settings)[feature_matrix(model).argmax(axis=1)].T
    scales = np.array([tuning.VARIANCES, tuning.C0_VARIANCES])
    return np.asarray(scales[(cepstrum == 0).astype(int), np.minimum(kind, lib.FV_ACCELERATION)])
