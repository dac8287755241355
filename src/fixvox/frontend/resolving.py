"""From a front end's settings to numbers at one sample rate, or to why there are none."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fixvox.compiler.frontend.design import FrontendSettings, mel_edges, mel_filters
from fixvox.compiler.frontend.own import OwnWidths, is_wide
from fixvox.compiler.frontend.wide_fft import radices
from fixvox.core.native import lib
from fixvox.errors import PlanError
from fixvox.frontend.keys import LOG_UNITS, WIDTHS

_USUAL_CEPSTRA = {"kaldi": 13, "librosa": 20, "sphinx": 13}
_SPHINX_UPPER_HZ = 6800
_FLOORS = (1e-12, 1e12)  # in 16-bit samples' units: the core's logarithms stay positive
_LEAST_WEIGHT = 1e-9  # which only float64's rounding gives a bin on a filter's edge
_COPIED = """lower_hz edges window_shape preemphasis remove_dc dither mel_scale unit_area
    round_filters remove_noise full_scale floor add_floor top_db transform lifter energy"""


def widths_of(keys: Mapping[str, Any]) -> OwnWidths:
    return OwnWidths(*(keys[key] for key in (*WIDTHS, "fft_scaling", "log_range")))


def resolved(preset: str, keys: Mapping[str, Any], rate: int) -> FrontendSettings:
    """Unchecked."""

    def samples(duration: int | str) -> int:
        if isinstance(duration, int):
            return duration
        exact = round(float(duration.removesuffix("ms")) * rate / 1000, 6)
        return int(exact if preset == "kaldi" else exact + 0.5)  # Kaldi rounds down

    _require(bool(keys["window"] or keys["fft_size"]), "give a window or an fft_size")
    window, upper = samples(keys["window"] or keys["fft_size"]), keys["upper_hz"]
    if upper is None:
        upper = min(rate / 2, _SPHINX_UPPER_HZ) if preset == "sphinx" else 0
    return FrontendSettings(
        convention=preset,
        sample_rate=rate,
        window_length=window,
        frame_shift=samples(keys["hop"]),
        fft_size=keys["fft_size"] or 1 << max(window - 1, 0).bit_length(),
        filters=keys["bands"],
        cepstra=keys["cepstra"] or min(_USUAL_CEPSTRA[preset], keys["bands"]),
        upper_hz=upper if upper > 0 else rate / 2 + upper,
        log_unit=LOG_UNITS[keys["log"]],
        **{key: keys[key] for key in _COPIED.split()},
    )


def check_sizes(settings: FrontendSettings, widths: OwnWidths) -> None:
    """All but the filters' places, which depend on the rate even if lengths are in samples."""
    window, hop, size = settings.window_length, settings.frame_shift, settings.fft_size
    bands, shortest, longest = settings.filters, lib.FV_MIN_OWN_WINDOW, lib.FV_MAX_WIDE_FFT_SIZE
    _require(
        shortest <= window <= longest,
        f"the window is {window} samples; it must be {shortest} to {longest}",
    )
    _require(window <= size, f"fft_size {size} is too short for the window of {window} samples")
    _require(hop >= 1, "the hop is shorter than one sample")
    _require(
        hop <= window,
        f"the hop of {hop} samples is past the window of {window}, so samples would be skipped",
    )
    _require(
        bands < settings.bins,
        f"{bands} bands are more than the {settings.bins - 1} bins between 0 Hz and half the "
        f"sample rate in an FFT of {size} points; lower bands, or raise fft_size",
    )
    _require(bands <= lib.FV_MAX_OWN_FILTERS, f"the limit is {lib.FV_MAX_OWN_FILTERS} bands")
    _require(
        settings.cepstra <= bands, f"{settings.cepstra} cepstra are more than the {bands} bands"
    )
    _require(
        (radix := max(radices(size))) <= lib.FV_MAX_RADIX,
        f"fft_size {size} has the prime factor {radix}; the limit is {lib.FV_MAX_RADIX}",
    )
    _require(
        widths.fft_scaling == "block" or not is_wide(settings, widths),
        "fft_scaling=fixed needs fft=16 or less, and an fft_size that is a power of two from 64 to "
        f"{lib.FV_MAX_FFT_SIZE}",
    )
    low, high = (floor * settings.energy_unit for floor in _FLOORS)
    _require(
        low <= settings.floor <= high,
        f"floor is {settings.floor:g}; at this full_scale it must be {low:.2g} to {high:.2g}",
    )


def check_filters(settings: FrontendSettings) -> None:
    rate, low, high = settings.sample_rate, settings.lower_hz, settings.upper_hz
    _require(high <= rate / 2, f"upper_hz {high:g} is above half the sample rate of {rate} Hz")
    _require(low < high, f"lower_hz {low:g} is not below the filters' upper end, {high:g} Hz")
    edges = mel_edges(settings)
    gaps = np.diff(edges)
    empty = np.minimum(gaps[:-1], gaps[1:]) <= 0
    if not empty.any():
        empty = mel_filters(settings).max(axis=1) <= _LEAST_WEIGHT
    band = int(empty.argmax())
    _require(
        not empty.any(),
        f"{settings.filters} bands are too many for bins {rate / settings.fft_size:.4g} Hz "
        f"apart: the band at {edges[band + 1]:.0f} Hz is too narrow for one; "
        "lower bands, or raise fft_size",
    )


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise PlanError(f"front end: {cause}")
