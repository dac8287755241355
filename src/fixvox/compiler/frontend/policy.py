"""The constants of the cepstral mean and of speaker adaptation, scaled to a model.

The C structs of the same fields say what each is.
"""

from typing import NamedTuple

import numpy as np

from fixvox.compiler.frontend.design import Floats, dct_matrix, log_bands, mel_edges
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.plan import Plan

_WARPS = np.arange(-4, 5)
_WARP_STEP = 0.03
_WARP_KNEE = 0.8  # above this share of the band, a warp bends back to meet its upper edge
_WARP_PENALTY = 10.0  # nats for the square of the steps: large, as frames are not independent
_VOLUME_SHARE = 0.8  # of ln |warp|: in full it holds the choice too near to no warp


class MeanPolicy(NamedTuple):
    """Levels are in standard deviations of C0, and rates are per frame."""

    quietest: float
    window: float
    margin: float
    headroom: float
    footroom: float
    activity: float
    jump: float
    rise: float
    wobble: float
    least_c0: float
    prior_frames: Floats
    delay: int
    smoothing: float = 0.3
    decay: float = 0.002
    trust: float = 0.75
    memory: int = 300
    steady_frames: int = 12
    pause_frames: int = 20


class AdaptationPolicy(NamedTuple):
    """Matrices act on cepstra in standard deviations, and scores are in nats."""

    warps: Floats
    each_frame: Floats
    once: Floats
    classes: Floats
    prior_frames: int = 700
    least_frames: int = 100
    steps: int = 32
    period: int = 32
    warp_memory: int = 400
    moment_memory: int = 1500


def mean_policy(settings: FeatureSettings, mean: MeanModel, plan: Plan) -> MeanPolicy:
    level_row = dct_matrix(settings)[0] / mean.sigmas[0]
    db = level_row.sum() * np.log(10) / 10
    speech = mean.shares @ mean.classes[:, 0]
    return MeanPolicy(
        quietest=level_row @ log_bands(settings, 1 / 12),  # the rounding noise of 16-bit samples
        window=30 * db,
        margin=5 * db,
        headroom=max(speech + 18 * db, 0),
        footroom=max(-mean.silence[0] - 2 * db, 0),
        activity=13 * db,
        jump=17 * db,
        rise=0.08 * db,
        wobble=3 * db,
        least_c0=mean.silence[0] - 11 * db,
        # Microphones and voices differ mostly in the low coefficients. C0's prior is the peak.
        prior_frames=np.append(30, 10 + 2 * np.arange(settings.cepstra - 1.0)),
        delay=12 if plan.adaptation == "none" else 20,  # 26 bytes a frame, where memory is short
    )


def adaptation_policy(
    settings: FeatureSettings, mean: MeanModel, plan: Plan
) -> AdaptationPolicy | None:
    if not _adapts(settings, plan):
        return None
    warps = np.array([_warp(settings, factor) for factor in np.exp(_WARP_STEP * _WARPS)])
    return AdaptationPolicy(
        warps=(warps * mean.sigmas / mean.sigmas[:, None]).clip(-1.99, 1.99),
        each_frame=_VOLUME_SHARE * np.linalg.slogdet(warps)[1],
        once=-_WARP_PENALTY * _WARPS.astype(np.float64) ** 2,
        classes=mean.classes.T * mean.shares @ mean.classes,
    )


def _warp(settings: FeatureSettings, factor: float) -> Floats:
    """Reads the smooth spectrum that cepstra describe at `factor` times each band's frequency."""
    centres, bands = mel_edges(settings)[1:-1], np.arange(settings.filters)
    knee = _WARP_KNEE * settings.upper_hz / max(factor, 1)
    hz = np.interp(centres, [0, knee, settings.upper_hz], [0, factor * knee, settings.upper_hz])
    mel = np.log1p(np.array([centres, hz]) / 700)
    spacing = np.log((700 + settings.upper_hz) / (700 + settings.lower_hz)) / (len(bands) + 1)
    moved = np.clip(bands + (mel[1] - mel[0]) / spacing, -0.5, len(bands) - 0.5)
    angles = np.pi * np.arange(settings.cepstra) / len(bands)
    warped, plain = (
        dct_matrix(settings) @ np.cos(np.outer(at + 0.5, angles)) for at in (moved, bands)
    )
    matrix: Floats = warped @ np.linalg.pinv(plain)
    return matrix


def restores_band(settings: FeatureSettings, mean: MeanModel, plan: Plan) -> bool:
    """Whether narrow-band cepstra get the correction by class, whose tables must fit 16 bits."""
    rows = np.vstack([mean.restoration_weights / np.log(2), 4 * mean.restoration_common])
    fits = np.abs(rows).sum(axis=1).max() < 127
    return bool(fits and len(mean.band_biases)) and _adapts(settings, plan)


def _adapts(settings: FeatureSettings, plan: Plan) -> bool:
    padded = settings.cepstra + -settings.cepstra % lib.FV_FILTER_BLOCK
    return plan.adaptation != "none" and settings.remove_mean and bool(padded == lib.FV_ADAPTED)
