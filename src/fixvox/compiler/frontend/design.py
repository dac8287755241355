"""What a model's settings mean, as real numbers: filters, DCT and feature layout."""

import numpy as np
from numpy.typing import NDArray

from fixvox.core.native import lib
from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import AcousticModel, FeatureSettings

Floats = NDArray[np.float64]

ENERGY_FLOOR = 1e-4
"""Added to a band's energy before the logarithm."""

GAIN_LIMIT: int = lib.FV_GAIN_LIMIT
"""The most that the noise suppressor raises or lowers a band."""

STATIC, DELTA, ACCELERATION, LONG_DELTA = range(4)
"""The kinds of feature, in the order of fv_feature_kind."""


def check_limits(settings: FeatureSettings) -> None:
    limits = {
        "-samprate": (settings.sample_rate, 1000, 192000),
        "-nfft": (settings.fft_size, 64, lib.FV_MAX_FFT_SIZE),
        "the window (-wlen), in samples,": (settings.window_length, 2, settings.fft_size),
        "the frame shift (-frate), in samples,": (settings.frame_shift, 1, settings.window_length),
        "-alpha": (settings.preemphasis, 0, 1),
        "-upperf": (settings.upper_hz, settings.lower_hz, settings.sample_rate / 2),
        "-nfilt": (settings.filters, 1, min(lib.FV_MAX_FILTERS, settings.fft_size)),
        "-ncep": (settings.cepstra, 1, min(lib.FV_MAX_CEPSTRA, settings.filters)),
    }
    for name, (value, low, high) in limits.items():
        if not low <= value <= high:
            raise FormatError(f"feat.params: {name} is {value:g}; it must be {low:g} to {high:g}")
    if np.diff(mel_edges(settings)).min() <= 0 or not mel_filters(settings).any():
        raise FormatError(
            f"feat.params: -nfft {settings.fft_size} has too few bins for -nfilt {settings.filters}"
        )


def mel_edges(settings: FeatureSettings) -> Floats:
    """In Hz: filter i rises from edge i to i + 1, and falls to i + 2."""
    low, high = np.log1p(np.array([settings.lower_hz, settings.upper_hz]) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, settings.filters + 2))
    spacing = settings.sample_rate / settings.fft_size
    return np.floor(edges / spacing + 0.5) * spacing if settings.round_filters else edges


def mel_filters(settings: FeatureSettings) -> Floats:
    """[band, bin]."""
    edges = mel_edges(settings)[:, None]
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    hz = np.arange(settings.fft_size // 2) * settings.sample_rate / settings.fft_size
    slopes = np.minimum((hz - left) / (centre - left), (right - hz) / (right - centre))
    triangles: Floats = np.maximum(slopes, 0)
    return triangles * 2 / (right - left) if settings.unit_area else triangles


def log_bands(settings: FeatureSettings, density: Floats | float) -> Floats:
    """The log energies of noise that has this variance per sample, in each bin or in all."""
    turns = np.arange(settings.fft_size // 2) / settings.fft_size
    emphasis = np.abs(1 - settings.preemphasis * np.exp(2j * np.pi * turns)) ** 2
    power = density * emphasis * (np.hamming(settings.window_length) ** 2).sum()
    logs: Floats = np.log(np.maximum(mel_filters(settings) @ power, 1e-30))
    return logs


def dct_matrix(settings: FeatureSettings) -> Floats:
    """[coefficient, band], with the lifter."""
    bands, order = settings.filters, np.arange(settings.cepstra)[:, None]
    matrix: Floats = np.cos(np.pi * order * (np.arange(bands) + 0.5) / bands)
    if settings.transform == "legacy":
        matrix[:, 0] /= 2
        matrix /= bands
    else:
        matrix *= np.sqrt(2 / bands)
    if settings.transform == "dct":
        matrix[0] /= np.sqrt(2)
    if settings.lifter:
        matrix *= 1 + settings.lifter // 2 * np.sin(np.pi * order / settings.lifter)
    return matrix


def feature_terms(settings: FeatureSettings) -> NDArray[np.intp]:
    """The (kind, coefficient) of each dimension, before LDA and the split into streams."""
    every = range(settings.cepstra)
    if settings.feature == "s2_4x":
        terms = [(kind, i) for kind in (STATIC, DELTA, LONG_DELTA) for i in every[1:]]
        terms += [(STATIC, 0), (DELTA, 0)] + [(ACCELERATION, i) for i in every]
    else:
        terms = [(kind, i) for kind in (STATIC, DELTA, ACCELERATION) for i in every]
    return np.array(terms)


def feature_matrix(model: AcousticModel) -> Floats:
    """[dimension, term]: from the terms to the model's streams, one after another."""
    matrix = np.eye(len(feature_terms(model.settings))) if model.lda is None else model.lda
    order = [dimension for stream in model.settings.subvectors for dimension in stream]
    return matrix[order] if order else matrix
