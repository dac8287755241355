"""A front end's settings as users give them: the presets, and what each value may be."""

import math
import re
import reprlib
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from fixvox.audio.recording import MAX_RATE, MIN_RATE
from fixvox.compiler.frontend.design import ENERGY_FLOOR, WINDOW_SHAPES
from fixvox.core.native import lib
from fixvox.errors import PlanError

LOG_UNITS = {"ln": 1.0, "log10": 1 / math.log(10), "db": 10 / math.log(10)}
LOG_NAMES = {"ln": "nat", "log10": "bel", "db": "dB"}
WIDTHS = ("audio", "fft", "logspec", "mfcc")

_SHARED: dict[str, Any] = {
    "sample_rate": 16000,
    "window": "25ms",
    "hop": "10ms",
    "fft_size": None,
    "bands": 23,
    "cepstra": None,
    "lower_hz": 0.0,
    "upper_hz": None,
    "edges": "snip",
    "window_shape": "hann",
    "preemphasis": 0.97,
    "remove_dc": False,
    "dither": False,
    "mel_scale": "htk",
    "unit_area": True,
    "round_filters": False,
    "remove_noise": False,
    "full_scale": 32768.0,
    "floor": ENERGY_FLOOR,
    "add_floor": False,
    "log": "ln",
    "top_db": None,
    "transform": "dct",
    "lifter": 22,
    "energy": False,
    **{"audio": 16, "fft": lib.FV_WIDE_BITS, "logspec": 16, "mfcc": 16},
    "fft_scaling": "block",
    "log_range": None,
}
PRESETS: dict[str, dict[str, Any]] = {
    "kaldi": _SHARED
    | {"lower_hz": 20.0, "window_shape": "povey", "remove_dc": True, "mel_scale": "kaldi"}
    | {"unit_area": False, "floor": 2.0**-23, "energy": True},
    "librosa": _SHARED
    | {"sample_rate": None, "window": None, "hop": 512, "fft_size": 2048, "bands": 128}
    | {"edges": "zeros", "preemphasis": 0.0, "mel_scale": "slaney", "full_scale": 1.0}
    | {"floor": 1e-10, "log": "db", "top_db": 80.0, "lifter": 0},
    "sphinx": _SHARED
    | {"window": "25.625ms", "bands": 25, "lower_hz": 130.0, "edges": "pad"}
    | {"window_shape": "hamming", "round_filters": True, "remove_noise": True, "add_floor": True},
}
"""Each library's defaults; Sphinx's are those of its en-us model. None follows other settings."""

_OTHER_NAMES = {
    "sample_rate": "sr rate samp_freq samprate",
    "window": "win_length window_length frame_length frame_length_ms window_ms wlen",
    "hop": "hop_length frame_shift frame_shift_ms hop_ms shift stride",
    "fft_size": "n_fft nfft",
    "bands": "n_mels num_bins num_mel_bins nfilt filters",
    "cepstra": "n_mfcc num_ceps ncep coefficients",
    "lower_hz": "fmin f_min low_freq lowerf low_hz",
    "upper_hz": "fmax f_max high_freq upperf high_hz",
    "edges": "center centre snip_edges pad_mode",
    "window_shape": "window_type",
    "preemphasis": "preemph_coeff alpha",
    "remove_dc": "remove_dc_offset",
    "mel_scale": "htk",
    "unit_area": "norm",
    "floor": "amin eps",
    "lifter": "cepstral_lifter",
    "energy": "use_energy",
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

_Rule = tuple[Callable[[Any], Any], str]
"""What puts a value in its usual form or raises ValueError, and what it expects."""


def _real(value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise ValueError
    if not low <= (number := float(value)) <= high:
        raise ValueError
    return number


def _integer(value: Any, low: int, high: int) -> int:
    if not (number := _real(value, low, high)).is_integer():
        raise ValueError
    return int(number)


def _number(low: float, high: float) -> _Rule:
    return lambda value: _real(value, low, high), f"a number from {low:g} to {high:g}"


def _whole(low: int, high: int) -> _Rule:
    return lambda value: _integer(value, low, high), f"a whole number from {low} to {high}"


def _choice(*choices: str) -> _Rule:
    return lambda value: choices[choices.index(str(value))], f"one of {', '.join(choices)}"


def _or_none(rule: _Rule) -> _Rule:
    def parse(value: Any) -> Any:
        return None if str(value).lower() in ("none", "auto") else rule[0](value)

    return parse, f"{rule[1]}, or None"


def _duration(value: Any) -> int | str:
    """Samples, or a time. A number below 1 can only be seconds."""
    if isinstance(value, str) and (timed := re.fullmatch(r"(.+?) ?(m?)s", value)):
        return f"{_real(timed[1], 1e-6, 1e6) * (1 if timed[2] else 1000):.9g}ms"
    if _real(value, 1e-6, 1e9) < 1:
        return _duration(f"{value}s")
    return _integer(value, 1, 10**9)


def _fft_bits(value: Any) -> int:
    if (
        lib.FV_NARROWED_WIDE_BITS
        < (bits := _integer(value, 2, lib.FV_WIDE_BITS))
        < lib.FV_WIDE_BITS
    ):
        raise ValueError
    return bits


def _interval(value: Any) -> tuple[float, float]:
    ends = value.split(":") if isinstance(value, str) else value
    low, high = (_real(end, -1000, 1000) for end in ends)
    if high - low < 1:
        raise ValueError
    return low, high


_SWITCH: _Rule = lambda value: _TRUTH[str(value).lower()], "True or False"
_DURATION: _Rule = _duration, 'a number of samples, or a time such as "25ms"'
_RULES: dict[str, _Rule] = {
    "sample_rate": _or_none(_whole(MIN_RATE, MAX_RATE)),
    "window": _or_none(_DURATION),
    "hop": _DURATION,
    "fft_size": _or_none(_whole(lib.FV_MIN_OWN_WINDOW, lib.FV_MAX_WIDE_FFT_SIZE)),
    "bands": _whole(1, 10**9),  # the FFT's bins set a limit that says more
    "cepstra": _or_none(_whole(1, lib.FV_MAX_OWN_FILTERS)),
    "lower_hz": _number(0, MAX_RATE / 2),
    "upper_hz": _or_none(_number(-MAX_RATE / 2, MAX_RATE / 2)),
    "edges": _choice("snip", "pad", "zeros", "reflect", "mirror"),
    "window_shape": _choice(*WINDOW_SHAPES),
    "preemphasis": _number(0, 1),
    "mel_scale": _choice("htk", "kaldi", "slaney"),
    "full_scale": _number(1, 2**31),
    "floor": _number(1e-30, 1e30),
    "log": _choice(*LOG_UNITS),
    "top_db": _or_none(_number(0, 1000)),
    "transform": _choice("dct", "htk", "legacy"),
    "lifter": _whole(0, 255),
    **dict.fromkeys(WIDTHS, _whole(2, 16)),
    "fft": (_fft_bits, f"a width of 2 to {lib.FV_NARROWED_WIDE_BITS} bits, or {lib.FV_WIDE_BITS}"),
    "fft_scaling": _choice("block", "fixed"),
    "log_range": _or_none(
        (_interval, "a lowest and a highest value at least 1 apart, as in -5:25")
    ),
    **{key: _SWITCH for key, value in _SHARED.items() if isinstance(value, bool)},
}


def checked(key: str, given: Any) -> Any:
    """The value in its usual form, or an error that says what it may be."""
    if key not in _RULES:
        ours = [name for name, others in _OTHER_NAMES.items() if key in others.split()]
        hint = f"here it is called {ours[0]}" if ours else f"the settings are {', '.join(_SHARED)}"
        raise PlanError(f"{reprlib.repr(key)} is not a setting of a front end; {hint}")
    value = given.item() if isinstance(given, np.generic) else given
    value = value.strip().lower() if isinstance(value, str) else value
    parse, expected = _RULES[key]
    try:
        return parse(value)
    except (ValueError, KeyError, TypeError, OverflowError):
        if key == "window" and str(value) in WINDOW_SHAPES:
            expected += "; its shape is window_shape"
        raise PlanError(f"{key} cannot be {reprlib.repr(given)}; it takes {expected}") from None


def as_text(value: Any) -> str:
    """As `checked` reads it back."""
    if isinstance(value, tuple):
        return ":".join(map(as_text, value))
    return str(value).lower().removesuffix(".0")


def changes(keys: Mapping[str, Any], base: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value != base[key]}
