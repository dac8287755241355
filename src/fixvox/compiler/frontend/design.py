"""What a front end's settings mean, as real numbers: filters, DCT and feature layout."""

from dataclasses import dataclass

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


_LINEAR_HZ_A_MEL, _LINEAR_MELS, _NATS_A_MEL = 200 / 3, 15, np.log(6.4) / 27  # Slaney's scale

WINDOW_SHAPES = {
    "hamming": ((0.54, -0.46), 1),
    "hann": ((0.5, -0.5), 1),
    "povey": ((0.5, -0.5), 0.85),
    "blackman": ((0.42, -0.5, 0.08), 1),
    "rectangular": ((1,), 1),
}
"""A sum of cosines, and the power that it is raised to."""


@dataclass(frozen=True, kw_only=True)
class FrontendSettings(FeatureSettings):
    """With all that a front end of one's own may change. The defaults are every Sphinx model's."""

    convention: str = "sphinx"  # or "kaldi", "librosa": for the details that have no setting
    window_shape: str = "hamming"
    edges: str = "pad"
    mel_scale: str = "htk"
    energy: bool = False  # C0 is the log energy of the frame's samples
    full_scale: float = 32768  # the samples' units, in which energies are counted
    floor: float = ENERGY_FLOOR
    add_floor: bool = True  # else it is the least energy
    log_unit: float = 1  # the output's units in a nat
    top_db: float | None = None

    @property
    def frame_length(self) -> int:
        """librosa's frame spans the FFT, with the window in its middle."""
        return self.fft_size if self.convention == "librosa" else self.window_length

    @property
    def frame_alone(self) -> bool:
        """Whether DC removal, and then pre-emphasis, see nothing outside the frame."""
        return self.convention == "kaldi"

    @property
    def bins(self) -> int:
        """From 0 Hz to just below half the sample rate. No filter reaches that."""
        return (self.fft_size + 1) // 2

    @property
    def margins(self) -> tuple[int, int]:
        """The samples that are made up before and after the audio."""
        length, hop = self.frame_length, self.frame_shift
        if self.edges == "mirror":  # frame t is centred on sample (t + 1/2) hop
            lead = length // 2 - hop // 2
            return lead, length - lead - (hop - hop // 2)
        return (0, 0) if self.edges in ("snip", "pad") else (length // 2, length // 2)

    @property
    def energy_unit(self) -> float:
        """What an energy of 1 in 16-bit samples is in the units of `full_scale`."""
        return (self.full_scale / 32768) ** 2


def in_full(settings: FeatureSettings) -> FrontendSettings:
    return (
        settings if isinstance(settings, FrontendSettings) else FrontendSettings(**vars(settings))
    )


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
    ends, count = np.array([settings.lower_hz, settings.upper_hz]), settings.filters + 2
    if in_full(settings).mel_scale == "slaney":
        knee = _LINEAR_MELS * _LINEAR_HZ_A_MEL
        low, high = np.minimum(ends, knee) / _LINEAR_HZ_A_MEL + (
            np.log(np.maximum(ends, knee) / knee) / _NATS_A_MEL
        )
        mels = np.linspace(low, high, count)
        above = np.maximum(mels - _LINEAR_MELS, 0)
        edges: Floats = (mels - above) * _LINEAR_HZ_A_MEL * np.exp(above * _NATS_A_MEL)
    else:
        low, high = np.log1p(ends / 700)
        edges = 700 * np.expm1(np.linspace(low, high, count))
    spacing = settings.sample_rate / settings.fft_size
    return np.floor(edges / spacing + 0.5) * spacing if settings.round_filters else edges


def mel_filters(settings: FeatureSettings) -> Floats:
    """[band, bin]."""
    edges = mel_edges(settings)[:, None]
    at, widths = bin_frequencies(settings), edges[2:] - edges[:-2]
    if in_full(settings).mel_scale == "kaldi":  # its triangles are straight in mels, not in Hz
        at, edges = np.log1p(at / 700), np.log1p(edges / 700)
    left, centre, right = edges[:-2], edges[1:-1], edges[2:]
    slopes = np.minimum((at - left) / (centre - left), (right - at) / (right - centre))
    triangles: Floats = np.maximum(slopes, 0)
    return triangles * 2 / widths if settings.unit_area else triangles


def bin_frequencies(settings: FeatureSettings) -> Floats:
    return np.arange(in_full(settings).bins) * settings.sample_rate / settings.fft_size


def window_of(settings: FeatureSettings) -> Floats:
    """Over the whole frame. librosa's are periodic, and the others symmetric."""
    full, length = in_full(settings), settings.window_length
    terms, power = WINDOW_SHAPES[full.window_shape]
    turns = np.arange(length) / (length - (full.convention != "librosa"))
    window: Floats = np.cos(2 * np.pi * np.outer(turns, range(len(terms)))) @ terms
    spare = full.frame_length - length
    return np.pad(window**power, (spare // 2, spare - spare // 2))


def log_bands(settings: FeatureSettings, density: Floats | float) -> Floats:
    """The log energies of noise that has this variance per sample, in each bin or in all."""
    turns = np.arange(in_full(settings).bins) / settings.fft_size
    emphasis = np.abs(1 - settings.preemphasis * np.exp(2j * np.pi * turns)) ** 2
    power = density * emphasis * (window_of(settings) ** 2).sum()
    logs: Floats = np.log(np.maximum(mel_filters(settings) @ power, 1e-30))
    return logs


def dct_matrix(settings: FeatureSettings) -> Floats:
    """[coefficient, band], with the lifter. The frame's energy, if it is C0, is one more band."""
    full = in_full(settings)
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
        height = settings.lifter // 2 if full.convention == "sphinx" else settings.lifter / 2
        first = full.convention == "librosa"
        matrix *= 1 + height * np.sin(np.pi * (order + first) / settings.lifter)
    if full.energy:
        matrix = np.hstack([matrix * (order > 0), order == 0])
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
