"""Compiles the step from cepstra to features into the sections that features.c reads."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.compiler.frontend.design import Floats, feature_matrix, feature_terms
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.compiler.frontend.policy import (
    AdaptationPolicy,
    MeanPolicy,
    VadPolicy,
    adaptation_policy,
    mean_policy,
    restores_band,
    vad_policy,
)
from fixvox.compiler.image import Sections, c_struct
from fixvox.core.native import ffi, lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel
from fixvox.plan import Plan

_SIGMA = 2**lib.FV_SIGMA_BITS
_ADAPTATION_COUNTS = "prior_frames least_frames steps period warp_memory moment_memory"


def compile_features(
    model: AcousticModel, plan: Plan, mean: MeanModel, cepstrum_steps: Floats, for_network: bool
) -> tuple[Sections, Floats]:
    """The sections, and each feature's step. The steps are the same under every plan, so that the
    mean keeps its fraction and a sweep need not compile the scorer again."""
    settings, steps = model.settings, mean.sigmas / _SIGMA
    terms, matrix = feature_terms(settings), feature_matrix(model)
    policy = mean_policy(settings, mean, plan)
    vad = vad_policy(settings, mean, for_network, plan.silence == "skip")
    sections = _mean_sections(mean, policy) | vad_section(vad)
    if adaptation := adaptation_policy(settings, mean, plan):
        sections |= _adaptation_sections(adaptation)
    if restores_band(settings, mean, plan) and not for_network:
        sections |= _restoration_sections(mean)
    if model.lda is None:
        terms = terms[matrix.argmax(axis=1)]
        feature_steps = steps[terms[:, 1]]
    else:
        matrix = matrix * steps[terms[:, 1]]
        feature_steps = np.maximum(np.linalg.norm(matrix, axis=1), 1e-12)
        sections["flda"] = _codes(matrix / feature_steps[:, None] * 2**15)
    parameters = c_struct(
        "fv_features_parameters",
        cepstra=len(steps),
        dimensions=len(feature_steps),
        terms=len(terms),
        kinds=feature_terms(settings)[:, 0].max() + 1,
        remove_mean=settings.remove_mean,
        least_c0=_codes(policy.least_c0 * _SIGMA) if settings.remove_mean else -(2**15),
        **_fields(policy, "delay"),
    )
    return sections | {
        "ffea": parameters,
        "fter": terms.astype(np.uint8),
        "fgai": np.round(cepstrum_steps / steps * 2**16).clip(max=2**31 - 1).astype("<i4"),
    }, feature_steps


def pad_rows(values: Floats, block: int) -> NDArray[np.int16]:
    """As int16, with zeros up to a whole number of blocks."""
    return np.pad(_codes(values), [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % block)])


def _codes(values: ArrayLike) -> NDArray[np.int16]:
    return np.asarray(np.clip(np.round(np.asarray(values)), -(2**15), 2**15 - 1), "<i2")


def _fields(
    policy: MeanPolicy | VadPolicy | AdaptationPolicy, names: str, scale: int = 1
) -> dict[str, int]:
    return {name: round(getattr(policy, name) * scale) for name in names.split()}


def vad_section(policy: VadPolicy) -> Sections:
    parameters = c_struct(
        "fv_vad_parameters",
        **_fields(policy, "steady_frames lead_frames"),
        **_fields(policy, "quietest margin rise wobble", _SIGMA),
        **_fields(policy, "smoothing", 2**16),
        **_fields(policy, "release", lib.FV_PRESENCE_STEPS_PER_NAT),
    )
    return {"fvad": parameters}


def _mean_sections(mean: MeanModel, policy: MeanPolicy) -> Sections:
    parameters = c_struct(
        "fv_mean_parameters",
        **_fields(policy, "memory pause_frames onset_frames"),
        **_fields(policy, "window headroom jump", _SIGMA),
        **_fields(policy, "smoothing decay trust", 2**16),
    )
    offsets = (1 - policy.trust) * mean.shares @ mean.classes
    priors = np.c_[mean.prior * _SIGMA, policy.prior_frames, offsets * _SIGMA]
    opening = {"fope": _codes([policy.opening * _SIGMA])} if policy.opening else {}
    return opening | {
        "fmea": parameters,
        "fpri": _codes(priors),
        "fcla": pad_rows(mean.classes * _SIGMA, lib.FV_FILTER_BLOCK),
        "fclb": np.round(mean.class_biases * _SIGMA**2).astype("<i4"),
    }


def _matrix(values: Floats) -> dict[str, Any]:
    padded = np.pad(values * 2**lib.FV_MATRIX_BITS, (0, lib.FV_ADAPTED - len(values)))
    return {"at": _codes(padded).tolist()}


def _adaptation_sections(policy: AdaptationPolicy) -> Sections:
    scores = _codes(np.c_[policy.each_frame, policy.once] * 2**lib.FV_WARP_SCORE_BITS).tolist()
    warps = [(_matrix(warp), *score) for warp, score in zip(policy.warps, scores, strict=True)]
    counts = _fields(policy, _ADAPTATION_COUNTS)
    return {
        "fada": c_struct("fv_adaptation_parameters", classes=_matrix(policy.classes), **counts),
        "fwar": np.frombuffer(ffi.buffer(ffi.new("fv_warp[]", warps)), np.uint8),
    }


def _restoration_sections(mean: MeanModel) -> Sections:
    biases = mean.restoration_biases / np.log(2) * _SIGMA**2
    return {
        "frem": c_struct("fv_matrix", **_matrix(mean.restoration_common)),
        "frec": pad_rows(mean.restoration_corrections * _SIGMA, lib.FV_ADAPTED),
        "frew": pad_rows(mean.restoration_weights / np.log(2) * _SIGMA, lib.FV_ADAPTED),
        "freb": np.round(biases).clip(min=-(2**31)).astype("<i4"),
    }
