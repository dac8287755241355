"""Compiles a front end of one's own, which has no model to take its ranges from."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fixvox import tuning
from fixvox.compiler.frontend.design import (
    Floats,
    FrontendSettings,
    bin_frequencies,
    dct_matrix,
    log_bands,
    mel_edges,
    mel_filters,
    window_of,
)
from fixvox.compiler.frontend.tables import (
    Range,
    cepstrum_bounds,
    dct_sections,
    energy_fraction_bits,
    fft_sections,
    filter_sections,
    log_energies,
    log_table,
    plain_parameters,
    steps_and_lows,
    weight_fraction_bits,
)
from fixvox.compiler.frontend.wide_fft import wide_fft_sections
from fixvox.compiler.image import Sections, c_struct
from fixvox.core.native import lib

_EDGES = {
    "pad": lib.FV_EDGES_LAST_FRAME,
    "snip": lib.FV_EDGES_ZEROS,
    "zeros": lib.FV_EDGES_ZEROS,
    "reflect": lib.FV_EDGES_REFLECT,
    "mirror": lib.FV_EDGES_MIRROR,
}
_FREE_ENERGY_BITS = 32  # with no linear energies, these only keep every logarithm positive
_WIDE_FILTER_SHIFT = 16


@dataclass(frozen=True)
class OwnWidths:
    audio: int
    fft: int
    logspec: int
    mfcc: int
    fft_scaling: str
    log_range: tuple[float, float] | None


@dataclass(frozen=True)
class OwnFrontend:
    """A code of the log spectrum stands for (code + log_zero) * log_step."""

    sections: Sections
    steps: Floats  # of the output
    log_step: float
    log_zero: int


def is_wide(settings: FrontendSettings, widths: OwnWidths) -> bool:
    """Whether the 16-bit FFT, which is radix-2, cannot serve."""
    size = settings.fft_size
    return widths.fft > 16 or size.bit_count() > 1 or not 64 <= size <= lib.FV_MAX_FFT_SIZE


def compile_own(
    settings: FrontendSettings, widths: OwnWidths, cepstral: bool, gain_bits: int = 0
) -> OwnFrontend:
    """For cepstra, or else the log spectrum, of samples that were scaled by 2^gain_bits."""
    filters, window, wide = mel_filters(settings), window_of(settings), is_wide(settings, widths)
    nats, _ = log_energies(filters, window, settings)
    nats = Range(nats.low, max(nats.high, math.log(len(window) * 2**30), nats.low + 1))
    possible = Range(_in_units(nats.low, settings), _in_units(nats.high, settings))
    usual = _usual_bands(settings)
    logs = _log_range(possible, usual, settings, widths)
    log_step, lowest = map(float, steps_and_lows(logs, widths.logspec))
    log_zero = int(lowest) + 2 ** (widths.logspec - 1)

    weight_bits = weight_fraction_bits(filters)
    energy_bits = max(energy_fraction_bits(nats), 0) if settings.remove_noise else _FREE_ENERGY_BITS
    sample_shift, fraction_bits = energy_bits - 2 * gain_bits, energy_bits + lib.FV_MEAN_GAIN_BITS

    def in_core(log: float) -> int:
        """As the core's Q16 log2."""
        octaves = float(log) / settings.log_unit / math.log(2) - math.log2(settings.energy_unit)
        return int(round((octaves + fraction_bits) * 2**16, 0))

    floor, floor_exponent = math.frexp(settings.floor / settings.energy_unit)
    energy = settings.energy and cepstral
    fields = plain_parameters(settings, widths) | {"filters": settings.filters + energy}
    parameters = c_struct(
        "fv_frontend_parameters",
        **fields | ({} if cepstral else {"cepstra": settings.filters}),
        telephone_filters=settings.filters,
        energy_bits=energy_bits,
        energy_shift=sample_shift - weight_bits + _WIDE_FILTER_SHIFT * wide,
        energy_floor=int(floor * 2**32),
        log_centre=in_core(log_zero * log_step),
        log_gain=round(settings.log_unit * math.log(2) / log_step * 2**16),
    )
    fft, window_shift = (
        wide_fft_sections(window, settings.fft_size)
        if wide
        else (fft_sections(window, settings.fft_size), 0)
    )
    options = c_struct(
        "fv_frontend_options",
        log_floor=max(in_core(possible.low), 0),
        log_step=round(log_step * 2**lib.FV_STEP_BITS),
        log_zero=log_zero,
        floor_shift=floor_exponent - 32 + fraction_bits,
        window_shift=window_shift,
        sample_shift=sample_shift,
        lead=settings.margins[0],
        trail=settings.margins[1],
        edges=_EDGES[settings.edges],
        frame_alone=settings.frame_alone,
        adds_floor=settings.add_floor,
        energy=energy,
        stops_at_logspec=not cepstral,
    )
    weights = np.pad(np.round(filters * 2.0**weight_bits), ((0, int(energy)), (0, 0)))
    block = lib.FV_WIDE_FILTER_BLOCK if wide else lib.FV_FILTER_BLOCK
    sections = {"fpar": parameters, "fopt": options, **fft, "flog": log_table()}
    sections |= filter_sections(weights, block)
    if not cepstral:
        return OwnFrontend(sections, np.full(settings.filters, log_step), log_step, log_zero)

    dct = dct_matrix(settings)
    cepstra = cepstrum_bounds(dct, possible)
    if widths.mfcc < 16:
        cepstra = cepstra.narrowed(*_usual_cepstra(usual, possible, settings), widths.mfcc)
    steps, lows = steps_and_lows(cepstra, widths.mfcc)
    sections |= dct_sections(dct * log_step, dct.sum(axis=1) * log_zero * log_step, steps, lows)
    return OwnFrontend(sections, steps, log_step, log_zero)


def _in_units(nats: float | Floats, settings: FrontendSettings) -> Floats:
    """From the log energy of 16-bit samples to the output's units."""
    return np.asarray(settings.log_unit * (nats + math.log(settings.energy_unit)))


def _usual_bands(settings: FrontendSettings) -> Floats:
    """The mean log spectrum of ordinary recordings, and last the log energy of their frames."""
    hz, decibels = np.transpose(tuning.SPEECH_SPECTRUM)
    density = 10 ** (np.interp(bin_frequencies(settings), hz, decibels) / 10)
    density *= tuning.SPEECH_DENSITY
    energy = np.log(density.mean() * settings.frame_length)
    return _in_units(np.append(log_bands(settings, density), energy), settings)


def _log_range(
    possible: Range, usual: Floats, settings: FrontendSettings, widths: OwnWidths
) -> Range:
    if widths.log_range:
        return Range(*map(np.float64, widths.log_range))
    if widths.logspec == 16:
        return possible
    spread = np.hypot(tuning.BAND_SPREAD_NATS * settings.log_unit, usual[:-1].std())
    centre = np.clip(usual[:-1].mean(), possible.low, possible.high)
    return possible.narrowed(centre, spread, widths.logspec)


def _usual_cepstra(
    usual: Floats, possible: Range, settings: FrontendSettings
) -> tuple[Floats, Floats]:
    """Means and standard deviations, if bands move together the more, the nearer they lie."""
    mels = np.log1p(mel_edges(settings)[1:-1] / 700)
    near = np.exp(-np.abs(mels[:, None] - mels) / tuning.BAND_CORRELATION_REACH)
    alone = tuning.BAND_OWN_SHARE
    plain = dct_matrix(replace(settings, energy=False))
    variances = ((plain @ ((1 - alone) * near + alone * np.eye(len(mels)))) * plain).sum(axis=1)
    usual = usual.clip(possible.low, possible.high)
    centres = plain @ usual[:-1]
    if settings.energy:
        centres[0], variances[0] = usual[-1], 1
    return centres, np.sqrt(variances) * tuning.BAND_SPREAD_NATS * settings.log_unit
