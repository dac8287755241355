"""The tables and ranges of stages 1 to 4, for a model's front end and for one of one's own."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.compiler.frontend.design import GAIN_LIMIT, Floats, in_full
from fixvox.compiler.frontend.features import pad_rows
from fixvox.compiler.image import Sections
from fixvox.core.native import ffi, lib
from fixvox.formats.sphinx.acoustic_model import FeatureSettings

_ENERGY_TOP_BIT = 62
_WIDEST_SHIFT = 30


class Widths(Protocol):
    """The keys of a plan that concern stages 1 to 4."""

    @property
    def audio(self) -> int: ...
    @property
    def fft(self) -> int: ...
    @property
    def logspec(self) -> int: ...
    @property
    def mfcc(self) -> int: ...
    @property
    def fft_scaling(self) -> str: ...


@dataclass(frozen=True)
class Range:
    """Where the values of a stage lie: one interval, or one for each coefficient."""

    low: Any
    high: Any

    def narrowed(self, centre: Any, spread: Any, bits: int) -> "Range":
        """The part that a uniform quantiser of this width should cover."""
        reach = (1 + tuning.RANGE_SIGMAS_PER_BIT * bits) * spread
        return Range(np.maximum(self.low, centre - reach), np.minimum(self.high, centre + reach))


def plain_parameters(settings: FeatureSettings, plan: Widths) -> dict[str, int]:
    copied = "sample_rate frame_shift fft_size filters cepstra"
    flags = "dither remove_dc remove_noise"
    return {name: int(getattr(settings, name)) for name in f"{copied} {flags}".split()} | {
        "window_length": in_full(settings).frame_length,
        "emphasis": min(round(settings.preemphasis * 2**15), 2**15 - 1),
        "audio_bits": plan.audio,
        # Speech seldom nears full scale, so below 10 bits clipping costs less than coarse steps.
        "audio_shift": min(16 - plan.audio, 11 - plan.audio // 2),
        "fft_bits": plan.fft,
        "fft_fixed": plan.fft_scaling == "fixed",
        "logspec_bits": plan.logspec,
        "mfcc_bits": plan.mfcc,
    }


def log_energies(filters: Floats, window: Floats, settings: FeatureSettings) -> tuple[Range, float]:
    """The log energies that a band can have, by Parseval's theorem, and a usual one."""
    power = (window**2).sum()
    loudest = filters.max() * settings.fft_size / 2 * power * 65536**2 * GAIN_LIMIT
    usual = filters.sum(axis=1).mean() * power * tuning.SPEECH_RMS**2
    full = in_full(settings)
    return Range(np.log(full.floor / full.energy_unit), np.log(loudest)), np.log(usual)


def weight_fraction_bits(filters: Floats) -> int:
    return int(np.floor(np.log2(65535 / filters.max())))


def energy_fraction_bits(possible: Range) -> int:
    """Of the linear energies that noise suppression works on."""
    return min(20, int(_ENERGY_TOP_BIT - (possible.high - np.log(GAIN_LIMIT)) / np.log(2)))


def cepstrum_bounds(dct: Floats, logs: Range) -> Range:
    ends = np.array([dct * logs.low, dct * logs.high])
    return Range(ends.min(axis=0).sum(axis=1), ends.max(axis=0).sum(axis=1))


def steps_and_lows(values: Range, bits: int) -> tuple[Floats, Floats]:
    """Codes count from zero, so a step is also large enough for the ends to fit 16 bits."""
    largest = np.maximum(-values.low, values.high)
    steps = np.maximum((values.high - values.low) / (2**bits - 1), largest / (2**15 - 1))
    stored: Floats = np.ceil(steps * 2**lib.FV_STEP_BITS).clip(1, 2**32 - 1)
    steps = stored / float(2**lib.FV_STEP_BITS)
    return steps, np.clip(np.round(values.low / steps), -(2**15), 2**15 - 2**bits)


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


def fft_sections(window: Floats, size: int) -> Sections:
    """Of the 16-bit FFT."""
    return {
        "fwin": pad_rows(np.round(window * 2**15).clip(0, 2**15 - 1), lib.FV_WINDOW_BLOCK),
        "ftwi": _twiddles(size // 2),
    }


def log_table() -> NDArray[np.uint16]:
    """Raised by the mean amount that a chord lies below the curve."""
    spacing = 2.0**-lib.FV_LOG_TABLE_BITS
    x = np.arange(1, 2 + spacing, spacing)
    table: Floats = np.log2(x) + (spacing / x) ** 2 / (12 * np.log(2))
    return np.round(table * 2**15).astype("<u2")


def filter_sections(weights: Floats, block: int = lib.FV_FILTER_BLOCK) -> Sections:
    """Each filter's run of bins, widened to whole blocks within the spectrum."""
    spans, weights = [], np.pad(weights, ((0, 0), (0, -weights.shape[1] % block)))
    for row in weights:
        used = np.flatnonzero(row)
        first, bins = (used[0], used[-1] + 1 - used[0]) if len(used) else (0, 0)
        bins += -bins % block
        spans.append((min(first, len(row) - bins), bins))
    runs = [row[first : first + bins] for row, (first, bins) in zip(weights, spans, strict=True)]
    return {"fmel": np.array(spans, "<u2"), "fwgt": np.concatenate(runs).astype("<u2")}


def integer_rows(matrix: Floats) -> NDArray[np.int16]:
    """Rounding the running sums keeps each row's total, so a change of level moves C0 alone."""
    return pad_rows(np.diff(np.round(np.cumsum(matrix, axis=1)), prepend=0), lib.FV_FILTER_BLOCK)


def dct_sections(matrix: Floats, offsets: Floats, steps: Floats, lows: Floats) -> Sections:
    """Each row is scaled as far as a 32-bit sum allows."""
    matrix = matrix / steps[:, None]
    sizes = np.maximum(np.abs(matrix), 2.0**-_WIDEST_SHIFT)  # a lifter can leave a row of zeros
    room = np.minimum((65535 - matrix.shape[1]) / sizes.sum(axis=1), 32766 / sizes.max(axis=1))
    shifts = np.floor(np.log2(room)).astype(int).clip(max=_WIDEST_SHIFT)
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
        "fdct": integer_rows(matrix * 2.0 ** shifts[:, None]),
        "frow": np.frombuffer(ffi.buffer(ffi.new("fv_cepstrum_row[]", rows)), np.uint8),
    }
