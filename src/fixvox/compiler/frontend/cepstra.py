"""Compiles a model's front end into the sections that csrc/frontend/ reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.frontend.design import (
    ENERGY_FLOOR,
    GAIN_LIMIT,
    Floats,
    dct_matrix,
    mel_filters,
)
from fixvox.compiler.frontend.features import compile_features, pad_rows
from fixvox.compiler.frontend.mean import MeanModel, fit_mean_model
from fixvox.compiler.image import Sections, c_struct
from fixvox.core.native import ffi, lib
from fixvox.formats.sphinx.acoustic_model import AcousticModel, FeatureSettings
from fixvox.plan import Plan

_ENERGY_TOP_BIT = 62


@dataclass(frozen=True)
class CompiledFrontend:
    """The steps are the model's units in one step of each integer value."""

    sections: Sections
    cepstrum_steps: Floats
    feature_steps: Floats
    log_step: float  # nats in one code of the log spectrum
    log_centre: float  # nats at code 0


@dataclass(frozen=True)
class _Range:
    """Where the values of a stage lie: one interval, or one for each coefficient."""

    low: Any
    high: Any

    def narrowed(self, centre: Any, spread: Any, bits: int) -> "_Range":
        """The part that a uniform quantiser of this width should cover."""
        reach = (1 + tuning.RANGE_SIGMAS_PER_BIT * bits) * spread
        return _Range(np.maximum(self.low, centre - reach), np.minimum(self.high, centre + reach))


def compile_frontend(
    model: AcousticModel, plan: Plan, mean: MeanModel | None = None, for_network: bool = False
) -> CompiledFrontend:
    """`mean` is `fit_mean_model(model)`, for a caller that has kept it."""
    settings = model.settings
    mean = mean or fit_mean_model(model)
    filters, dct = mel_filters(settings), dct_matrix(settings)
    window = np.hamming(settings.window_length)
    possible, usual = _log_energies(filters, window, settings)
    logs = (
        possible
        if plan.logspec == 16
        else possible.narrowed(usual, tuning.LOG_ENERGY_SPREAD_NATS, plan.logspec)
    )
    log_step = (logs.high - logs.low) / (2**plan.logspec - 1)
    log_centre = logs.low + log_step * 2 ** (plan.logspec - 1)

    cepstra = _cepstrum_bounds(dct, possible)
    # The FFT's range never clips, but only 16 bits can afford it.
    if plan.mfcc_range == "model" or (plan.mfcc_range == "auto" and plan.mfcc < 16):
        centre = np.append(dct[0].sum() * usual, (mean.prior * mean.sigmas)[1:])
        cepstra = cepstra.narrowed(centre, tuning.CHANNEL_SPREAD * mean.spread, plan.mfcc)
    steps = _cepstrum_steps(cepstra, plan.mfcc)
    lows = np.clip(np.round(cepstra.low / steps), -(2**15), 2**15 - 2**plan.mfcc)

    weight_bits = int(np.floor(np.log2(65535 / filters.max())))
    energy_bits = min(20, int(_ENERGY_TOP_BIT - (possible.high - np.log(GAIN_LIMIT)) / np.log(2)))
    parameters = c_struct(
        "fv_frontend_parameters",
        **_plain_parameters(settings, plan),
        telephone_filters=mean.band_weights.shape[1],
        energy_bits=energy_bits,
        energy_shift=energy_bits - weight_bits,
        energy_floor=round(ENERGY_FLOOR * 2 ** (energy_bits + lib.FV_MEAN_GAIN_BITS)),
        log_centre=round((log_centre / np.log(2) + energy_bits + lib.FV_MEAN_GAIN_BITS) * 2**16),
        log_gain=round(np.log(2) / log_step * 2**16),
    )
    features, feature_steps = compile_features(model, plan, mean, steps, for_network)
    sections: Sections = {
        "fpar": parameters,
        "fwin": pad_rows(np.round(window * 2**15).clip(max=2**15 - 1), lib.FV_WINDOW_BLOCK),
        "ftwi": _twiddles(settings.fft_size // 2),
        "flog": _log_table(),
        **_filter_sections(np.round(filters * 2.0**weight_bits)),
        **_dct_sections(dct * log_step, dct.sum(axis=1) * log_centre, steps, lows),
        **_band_sections(mean, log_centre, log_step),
        **features,
    }
    return CompiledFrontend(sections, steps, feature_steps, log_step, log_centre)


def _plain_parameters(settings: FeatureSettings, plan: Plan) -> dict[str, int]:
    copied = "sample_rate frame_shift window_length fft_size filters cepstra"
    flags = "dither remove_dc remove_noise"
    return {name: int(getattr(settings, name)) for name in f"{copied} {flags}".split()} | {
        "emphasis": min(round(settings.preemphasis * 2**15), 2**15 - 1),
        "audio_bits": plan.audio,
        # Speech seldom nears full scale, so below 10 bits clipping costs less than coarse steps.
        "audio_shift": min(16 - plan.audio, 11 - plan.audio // 2),
        "fft_bits": plan.fft,
        "fft_fixed": plan.fft_scaling == "fixed",
        "logspec_bits": plan.logspec,
        "mfcc_bits": plan.mfcc,
    }


def _log_energies(
    filters: Floats, window: Floats, settings: FeatureSettings
) -> tuple[_Range, float]:
    """The log energies that a band can have, by Parseval's theorem, and a usual one."""
    power = (window**2).sum()
    loudest = filters.max() * settings.fft_size / 2 * power * 65536**2 * GAIN_LIMIT
    usual = filters.sum(axis=1).mean() * power * tuning.SPEECH_RMS**2
    return _Range(np.log(ENERGY_FLOOR), np.log(loudest)), np.log(usual)


def _cepstrum_bounds(dct: Floats, logs: _Range) -> _Range:
    ends = np.array([dct * logs.low, dct * logs.high])
    return _Range(ends.min(axis=0).sum(axis=1), ends.max(axis=0).sum(axis=1))


def _cepstrum_steps(cepstra: _Range, bits: int) -> Floats:
    """Codes count from zero, so a step is also large enough for the ends to fit 16 bits."""
    largest = np.maximum(-cepstra.low, cepstra.high)
    steps = np.maximum((cepstra.high - cepstra.low) / (2**bits - 1), largest / (2**15 - 1))
    stored: Floats = np.ceil(steps * 2**lib.FV_STEP_BITS).clip(max=2**32 - 1)
    return stored / float(2**lib.FV_STEP_BITS)


def _twiddles(points: int) -> NDArray[np.int16]:
    """Entry span + k holds the angle pi k / span: the nearest point within the unit circle."""
    index = np.arange(points * 3 // 2 + 1).clip(min=1)
    exact = np.exp(1j * np.pi * (index / 2 ** np.floor(np.log2(index)) - 1))
    exact *= 2**lib.FV_TWIDDLE_BITS
    corners = (
        np.floor(exact.real) + 1j * np.floor(exact.imag) + np.array([[0], [1], [1j], [1 + 1j]])
    )
    inside = corners.real**2 + corners.imag**2 <= 4**lib.FV_TWIDDLE_BITS
    nearest = np.where(inside, np.abs(corners - exact), np.inf).argmin(axis=0)
    chosen = corners[nearest, np.arange(len(index))]
    return np.column_stack([chosen.real, chosen.imag]).astype("<i2")


def _log_table() -> NDArray[np.uint16]:
    """Raised by the mean amount that a chord lies below the curve."""
    spacing = 2.0**-lib.FV_LOG_TABLE_BITS
    x = np.arange(1, 2 + spacing, spacing)
    table: Floats = np.log2(x) + (spacing / x) ** 2 / (12 * np.log(2))
    return np.round(table * 2**15).astype("<u2")


def _filter_sections(weights: Floats) -> Sections:
    """Each filter's run of bins, widened to whole blocks within the spectrum."""
    spans = []
    for row in weights:
        used = np.flatnonzero(row)
        first, bins = (used[0], used[-1] + 1 - used[0]) if len(used) else (0, 0)
        bins += -bins % lib.FV_FILTER_BLOCK
        spans.append((min(first, len(row) - bins), bins))
    runs = [row[first : first + bins] for row, (first, bins) in zip(weights, spans, strict=True)]
    return {"fmel": np.array(spans, "<u2"), "fwgt": np.concatenate(runs).astype("<u2")}


def _integer_rows(matrix: Floats) -> NDArray[np.int16]:
    """Rounding the running sums keeps each row's total, so a change of level moves C0 alone."""
    return pad_rows(np.diff(np.round(np.cumsum(matrix, axis=1)), prepend=0), lib.FV_FILTER_BLOCK)


def _band_sections(mean: MeanModel, log_centre: float, log_step: float) -> Sections:
    if not len(mean.band_biases):
        return {}
    biases = (mean.band_biases + (mean.band_weights.sum(axis=1) - 1) * log_centre) / log_step
    return {
        "fban": _integer_rows(mean.band_weights * 2**lib.FV_BAND_BITS),
        "fbab": np.round((biases + 0.5) * 2**lib.FV_BAND_BITS).astype("<i4"),
    }


def _dct_sections(matrix: Floats, offsets: Floats, steps: Floats, lows: Floats) -> Sections:
    """Each row is scaled as far as a 32-bit sum allows."""
    matrix = matrix / steps[:, None]
    room = np.minimum(
        (65535 - matrix.shape[1]) / np.abs(matrix).sum(axis=1), 32766 / np.abs(matrix).max(axis=1)
    )
    shifts = np.floor(np.log2(room)).astype(int)
    rows = [
        {
            "bias": round((offset / step + 0.5) * 2.0**shift),
            "step": round(step * 2**lib.FV_STEP_BITS),
            "low": int(low),
            "shift": shift,
        }
        for offset, step, low, shift in zip(offsets, steps, lows, shifts, strict=True)
    ]
    return {
        "fdct": _integer_rows(matrix * 2.0 ** shifts[:, None]),
        "frow": np.frombuffer(ffi.buffer(ffi.new("fv_cepstrum_row[]", rows)), np.uint8),
    }
