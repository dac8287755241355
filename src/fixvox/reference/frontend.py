"""Samples to cepstra in float64, one function a stage."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fixvox.compiler.frontend.design import (
    GAIN_LIMIT,
    Floats,
    dct_matrix,
    in_full,
    mel_filters,
    window_of,
)
from fixvox.compiler.frontend.mean import MeanModel
from fixvox.core.native import lib
from fixvox.formats.sphinx.acoustic_model import FeatureSettings


def cepstra(
    samples: ArrayLike, settings: FeatureSettings, narrowband: MeanModel | None = None
) -> Floats:
    """[frame, coefficient], before mean removal, from samples in int16 units.

    For audio with nothing above 4 kHz, `narrowband` is `fit_mean_model(model)`.
    """
    heard = audio(samples, settings)
    logs = below_peak(logspec(fft(heard, settings), settings, narrowband), settings)
    return mfcc(np.hstack([logs, log_energy(heard, settings)]), settings)


def log_spectrum(samples: ArrayLike, settings: FeatureSettings) -> Floats:
    """[frame, band]."""
    return below_peak(logspec(fft(audio(samples, settings), settings), settings), settings)


def audio(samples: ArrayLike, settings: FeatureSettings) -> Floats:
    """Stage 1. Dither adds 1 to a quarter of the samples, chosen by a hash of their position."""
    values = np.asarray(samples, np.float64)
    if not settings.dither:
        return values
    hashed = np.arange(len(values), dtype=np.uint32) * np.uint32(0x9E3779B1)
    chosen: NDArray[np.bool_] = (hashed ^ hashed >> 15) * np.uint32(0x85EBCA6B) >> 30 == 0
    return values + chosen


def fft(
    samples: Floats, settings: FeatureSettings, for_network: bool = False
) -> NDArray[np.complex128]:
    """Stage 2: [frame, bin], from 0 Hz to just below half the sample rate.

    A network hears no DC offset, not even as a step at either end of the audio.
    """
    full, samples = in_full(settings), extended(samples, settings)
    now, held = _frames(samples, settings), _frames(np.ones(len(samples)), settings)
    if full.frame_alone:
        before = np.hstack([now[:, :1], now[:, :-1]]) * held
    else:
        before = _frames(np.append(samples[:1] if for_network else 0, samples)[:-1], settings)
    frames = now - settings.preemphasis * before
    if for_network:
        frames = frames - held * frames.sum(axis=1, keepdims=True) / held.sum(axis=1, keepdims=True)
    elif settings.remove_dc:
        offsets = (1 - settings.preemphasis) * now if full.frame_alone else frames
        frames = frames - offsets.mean(axis=1, keepdims=True)
    return np.fft.rfft(frames * window_of(settings), settings.fft_size)[:, : full.bins]


def logspec(
    spectra: NDArray[np.complex128],
    settings: FeatureSettings,
    narrowband: MeanModel | None = None,
    for_network: bool = False,
) -> Floats:
    """Stage 3: [frame, band]. A network sees to noise and to missing bands itself."""
    narrowband = None if for_network else narrowband
    heard = narrowband.band_weights.shape[1] if narrowband else settings.filters
    energies = (spectra.real**2 + spectra.imag**2) @ mel_filters(settings)[:heard].T
    if settings.remove_noise and not for_network and len(energies):
        energies = energies * _noise_gains(energies)
    logs = _floored_log(energies, settings)
    if narrowband:
        return np.hstack([logs, logs @ narrowband.band_weights.T + narrowband.band_biases])
    return logs


def log_energy(samples: Floats, settings: FeatureSettings) -> Floats:
    """[frame, 1] where C0 is the energy of the frame's samples, and else [frame, 0]."""
    frames = _frames(extended(samples, settings), settings)
    if not in_full(settings).energy:
        return frames[:, :0]
    frames = frames - settings.remove_dc * frames.mean(axis=1, keepdims=True)
    return _floored_log((frames**2).sum(axis=1, keepdims=True), settings)


def below_peak(logspecs: Floats, settings: FeatureSettings) -> Floats:
    """With nothing more than `top_db` below the recording's loudest band."""
    full = in_full(settings)
    if full.top_db is None or not logspecs.size:
        return logspecs
    depth = full.top_db * np.log(10) / 10 * full.log_unit
    return logspecs.clip(min=logspecs.max() - depth)


def mfcc(logspecs: Floats, settings: FeatureSettings) -> Floats:
    """Stage 4."""
    return logspecs @ dct_matrix(settings).T


def extended(samples: Floats, settings: FeatureSettings) -> Floats:
    """With what is made up beyond its ends."""
    full = in_full(settings)
    if full.edges == "reflect" and len(samples):
        return np.pad(samples, full.margins, "reflect")
    if full.edges == "mirror" and len(samples):
        return np.pad(samples, full.margins, "symmetric")
    return np.pad(samples, full.margins)


def _floored_log(energies: Floats, settings: FeatureSettings) -> Floats:
    full = in_full(settings)
    floored = (np.add if full.add_floor else np.maximum)(energies * full.energy_unit, full.floor)
    logs: Floats = np.log(floored) * full.log_unit
    return logs


def _frames(signal: Floats, settings: FeatureSettings) -> Floats:
    """Every whole frame, and for Sphinx what is left, padded with zeros."""
    full = in_full(settings)
    length, shift = full.frame_length, full.frame_shift
    whole = max((len(signal) - length) // shift + 1, 0)
    count = whole + (full.edges == "pad" and len(signal) > whole * shift)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(signal, (0, length)), length)
    return windows[::shift][:count]


def _envelope(level: Floats, target: Floats) -> Floats:
    return level + np.where(target >= level, lib.FV_ENVELOPE_RISE / 1000, 0.5) * (target - level)


def _noise_gains(energies: Floats) -> Floats:
    """Sphinx's noise suppression: subtract a lower envelope, and mask what follows a peak."""
    power, peak = energies[0], np.zeros_like(energies[0])
    noise = floor = power / GAIN_LIMIT
    gains = np.empty_like(energies)
    memory, decay = lib.FV_POWER_MEMORY / 1000, lib.FV_PEAK_DECAY / 1000
    for frame, energy in enumerate(energies):
        power = memory * power + (1 - memory) * energy
        noise = _envelope(noise, power)
        signal = np.maximum(power - noise, 1)
        floor = _envelope(floor, signal)
        peak = decay * peak
        heard = np.where(signal < decay * peak, lib.FV_MASKED_LEVEL / 1000 * peak, signal)
        peak = np.maximum(peak, signal)
        gains[frame] = np.maximum(heard, floor) / np.maximum(power, 1e-30)
    bands = np.arange(energies.shape[1])
    near = np.abs(bands[:, None] - bands) <= lib.FV_GAIN_REACH
    smoothed: Floats = np.clip(gains, 1 / GAIN_LIMIT, GAIN_LIMIT) @ (near / near.sum(axis=0))
    return smoothed
