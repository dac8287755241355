"""The constants of the VAD, of the cepstral mean and of speaker adaptation, scaled to a model.

The C structs of the same fields say what each is.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fixvox import tuning
from fixvox.compiler.frontend.design import Floats, dct_matrix, log_bands, mel_edges
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.plan import Plan

_WARPS = np.arange(-tuning.VTLN_STEPS, tuning.VTLN_STEPS + 1)


class VadPolicy(NamedTuple):
    """Levels are in standard deviations of C0, rates are per frame, and `release` is in nats."""

    quietest: float
    margin: float
    rise: float
    wobble: float
    lead_frames: int
    release: float
    smoothing: float = tuning.LEVEL_SMOOTHING
    steady_frames: int = tuning.VAD_STEADY_FRAMES
    expects_room: bool = False  # the core knows it by the mean's `opening`


class MeanPolicy(NamedTuple):
    """Likewise."""

    window: float
    headroom: float
    jump: float
    least_c0: float
    prior_frames: Floats
    delay: int
    onset_frames: int
    opening: float
    smoothing: float = tuning.LEVEL_SMOOTHING
    decay: float = tuning.CMN_PEAK_DECAY
    trust: float = tuning.CMN_TRUST
    memory: int = tuning.CMN_MEMORY_FRAMES
    pause_frames: int = tuning.CMN_PAUSE_FRAMES


class AdaptationPolicy(NamedTuple):
    """Matrices act on cepstra in standard deviations, and scores are in nats."""

    warps: Floats
    each_frame: Floats
    once: Floats
    classes: Floats
    prior_frames: int = tuning.FMLLR_PRIOR_FRAMES
    least_frames: int = tuning.FMLLR_LEAST_FRAMES
    steps: int = tuning.FMLLR_STEPS
    period: int = tuning.FMLLR_PERIOD_FRAMES
    warp_memory: int = tuning.VTLN_MEMORY_FRAMES
    moment_memory: int = tuning.FMLLR_MEMORY_FRAMES


def vad_policy(
    settings: FeatureSettings, mean: MeanModel, for_network: bool, standby: bool = False
) -> VadPolicy:
    """Standby expects a background before any word, so a steady level is soon taken for one."""
    db, gate = _decibel(settings, mean), gate_tuning(for_network)
    rounding_noise = log_bands(settings, 1 / 12)  # of 16-bit samples
    return VadPolicy(
        quietest=dct_matrix(settings)[0] @ rounding_noise / mean.sigmas[0],
        margin=tuning.VAD_MARGIN_DB * db,
        rise=tuning.VAD_RISE_DB * db,
        wobble=tuning.VAD_WOBBLE_DB * db,
        lead_frames=gate.lead_frames,
        release=gate.release,
        steady_frames=tuning.STANDBY_STEADY_FRAMES if standby else tuning.VAD_STEADY_FRAMES,
        expects_room=standby,
    )


def planned_settings(settings: FeatureSettings, plan: Plan) -> FeatureSettings:
    return replace(settings, remove_noise=False) if plan.suppression == "none" else settings


def gate_tuning(for_network: bool) -> tuning.Gate:
    return tuning.NETWORK_GATE if for_network else tuning.ENERGY_GATE


def mean_policy(settings: FeatureSettings, mean: MeanModel, plan: Plan) -> MeanPolicy:
    db, speech = _decibel(settings, mean), mean.shares @ mean.classes[:, 0]
    extra_frames = tuning.CMN_PRIOR_FRAMES_PER_COEFFICIENT * np.arange(settings.cepstra - 1.0)
    delay = tuning.CMN_PLAIN_DELAY_FRAMES if plan.network == "none" else tuning.CMN_DELAY_FRAMES
    delay = tuning.CMN_SMALL_DELAY_FRAMES if plan.adaptation == "none" else delay
    room_first = plan.network == "none" and plan.silence == "skip"
    headroom = tuning.CMN_ROOM_HEADROOM_DB if room_first else tuning.CMN_HEADROOM_DB
    return MeanPolicy(
        window=tuning.CMN_WINDOW_DB * db,
        headroom=max(float(speech) + headroom * db, 0),
        jump=tuning.CMN_JUMP_DB * db,
        least_c0=mean.silence[0] - tuning.CMN_BELOW_SILENCE_DB * db,
        prior_frames=np.append(tuning.CMN_C0_PRIOR_FRAMES, plan.cmn_prior + extra_frames),
        delay=delay,
        onset_frames=delay,  # so the level is known when the segment's first frame is due
        opening=tuning.CMN_OPENING_DB * db * room_first,
    )


def _decibel(settings: FeatureSettings, mean: MeanModel) -> float:
    return float(dct_matrix(settings)[0].sum() / mean.sigmas[0] * np.log(10) / 10)


def adaptation_policy(
    settings: FeatureSettings, mean: MeanModel, plan: Plan
) -> AdaptationPolicy | None:
    if not _adapts(settings, plan):
        return None
    warps = _warps(settings)
    return AdaptationPolicy(
        warps=(warps * mean.sigmas / mean.sigmas[:, None]).clip(-1.99, 1.99),
        each_frame=tuning.VTLN_JACOBIAN_SHARE * np.linalg.slogdet(warps)[1],
        once=-tuning.VTLN_PENALTY_NATS * _WARPS.astype(np.float64) ** 2,
        classes=mean.classes.T * mean.shares @ mean.classes,
    )


@lru_cache(1)  # the reference asks again for every recording
def _warps(settings: FeatureSettings) -> Floats:
    return np.array([_warp(settings, factor) for factor in np.exp(tuning.VTLN_STEP * _WARPS)])


def _warp(settings: FeatureSettings, factor: float) -> Floats:
    """Reads the smooth spectrum that cepstra describe at `factor` times each band's frequency."""
    centres, bands = mel_edges(settings)[1:-1], np.arange(settings.filters)
    knee = tuning.VTLN_KNEE * settings.upper_hz / max(factor, 1)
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
