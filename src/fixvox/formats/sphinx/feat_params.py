"""`feat.params`: each setting is honoured, known to have no effect, or refused by name."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from fixvox.errors import FormatError
from fixvox.formats.sphinx.acoustic_model import FeatureSettings
from fixvox.formats.text import quoted, read_text

MAX_FFT_SIZE = 4096
MAX_FILTERS = 128
MAX_CEPSTRA = 64
DEFAULTS_HINT = "for Sphinx's default front end, write the one line '-feat 1s_c_d_dd'"

_T = TypeVar("_T")
_TRUTH = {
    **dict.fromkeys(("yes", "y", "true", "t", "1"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0"), False),
}
# These concern Sphinx's own input, logs, voice detector and cepstral mean, matter only beside a
# setting that is refused (agcthresh, warp_type), or repeat what the files' shapes say (model).
_WITHOUT_EFFECT = {
    *("input_endian", "seed", "verbose", "agcthresh", "warp_type", "model", "remove_silence"),
    *("vad_prespeech", "vad_postspeech", "vad_startspeech", "vad_threshold", "cmninit"),
}
_UNSUPPORTED_SWITCHES = ("varnorm", "doublebw", "logspec", "smoothspec")


def _pairs(text: str, path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.partition("#")[0].split()
        if len(fields) % 2 or not all(name.startswith("-") for name in fields[::2]):
            raise FormatError(f"{path}: line {number} is not '-name value': {quoted(line)}")
        yield from zip((name[1:] for name in fields[::2]), fields[1::2], strict=True)


def _json_pairs(text: str, path: Path) -> list[tuple[str, str]]:
    """SoundSwallower's form of the same settings."""
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path}: is not JSON: {error}") from None
    if not isinstance(pairs, tuple):
        raise FormatError(f'{path}: must be one JSON object, such as {{"nfilt": 20}}')
    return [(name.removeprefix("-"), str(value)) for name, value in pairs if value is not None]


class _Options:
    """Hands each setting out once, so that any left over can be refused."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unused: dict[str, str] = {}
        text = read_text(path)
        for name, written in (_json_pairs if path.suffix == ".json" else _pairs)(text, path):
            value = written.lower().strip("\"'")
            if self.unused.setdefault(name.lower(), value) != value:
                raise FormatError(f"{path}: gives {quoted('-' + name)} again, with another value")

    def take(self, name: str, default: _T, parse: Callable[[str], _T], expected: str) -> _T:
        if name not in self.unused:
            return default
        value = self.unused.pop(name)
        try:
            return parse(value)
        except (ValueError, KeyError):
            raise FormatError(
                f"{self.path}: -{name} {quoted(value)} is not supported; it must be {expected}"
            ) from None

    def number(self, name: str, default: float, low: float, high: float) -> float:
        expected = f"a number from {low:g} to {high:g}"
        return self.take(name, default, lambda text: _bounded(text, low, high), expected)

    def whole(self, name: str, default: int, low: int, high: int) -> int:
        expected = f"a whole number from {low} to {high}"
        return self.take(name, default, lambda text: _whole(text, low, high), expected)

    def switch(self, name: str, default: bool) -> bool:
        return self.take(name, default, _TRUTH.__getitem__, "yes or no")

    def choice(self, name: str, *choices: str) -> str:
        """The first choice is the default."""
        return self.take(
            name, choices[0], lambda text: choices[choices.index(text)], " or ".join(choices)
        )

    def require(self, condition: bool, cause: str) -> None:
        if not condition:
            raise FormatError(f"{self.path}: {cause}")


def read_feat_params(path: Path) -> tuple[FeatureSettings, int]:
    """Returns the settings, and how many rows of an LDA matrix to keep (0 for all)."""
    options = _Options(path)
    options.require(bool(options.unused), f"has no settings; {DEFAULTS_HINT}")
    settings = _take_settings(options)
    lda_rows = options.whole("ldadim", 0, 0, 4 * MAX_CEPSTRA)
    options.whole("ceplen", settings.cepstra, settings.cepstra, settings.cepstra)
    options.choice("agc", "none")
    for name in _UNSUPPORTED_SWITCHES:
        options.require(not options.switch(name, False), f"-{name} yes is not supported")
    options.require(
        "lda" not in options.unused,
        "-lda is not supported; remove it, and name the matrix feature_transform in this folder",
    )
    for name in options.unused:
        options.require(name in _WITHOUT_EFFECT, f"{quoted('-' + name)} is not a supported setting")
    _check(settings, options)
    return settings, lda_rows


def _take_settings(options: _Options) -> FeatureSettings:
    default = FeatureSettings()
    rate = options.whole("samprate", default.sample_rate, 4000, 96000)
    window = int(options.number("wlen", 0.025625, 0.002, 1) * rate + 0.5)
    cepstra = options.whole("ncep", default.cepstra, 1, MAX_CEPSTRA)
    return FeatureSettings(
        sample_rate=rate,
        frame_shift=int(rate / options.whole("frate", 100, 10, 1000) + 0.5),
        window_length=window,
        fft_size=options.whole("nfft", 0, 0, MAX_FFT_SIZE) or 1 << (window - 1).bit_length(),
        preemphasis=options.number("alpha", default.preemphasis, 0, 1),
        filters=options.whole("nfilt", default.filters, 1, MAX_FILTERS),
        lower_hz=options.number("lowerf", default.lower_hz, 0, 48000),
        upper_hz=options.number("upperf", default.upper_hz, 0, 48000),
        round_filters=options.switch("round_filters", default.round_filters),
        unit_area=options.switch("unit_area", default.unit_area),
        cepstra=cepstra,
        transform=options.choice("transform", "legacy", "dct", "htk"),
        lifter=options.whole("lifter", default.lifter, 0, 255),
        remove_noise=options.switch("remove_noise", default.remove_noise),
        remove_dc=options.switch("remove_dc", default.remove_dc),
        dither=options.switch("dither", default.dither),
        remove_mean=options.choice("cmn", "live", "batch", "current", "prior", "none") != "none",
        feature=options.choice("feat", "1s_c_d_dd", "s2_4x"),
        subvectors=options.take("svspec", (), _parse_subvectors, "like 0-12/13-25/26-38"),
    )


def _check(settings: FeatureSettings, options: _Options) -> None:
    window, size = settings.window_length, settings.fft_size
    options.require(size <= MAX_FFT_SIZE, f"-wlen is {window} samples; the limit is {MAX_FFT_SIZE}")
    options.require(
        size >= window and size.bit_count() == 1,
        f"-nfft {size} must be a power of two that holds the window's {window} samples",
    )
    options.require(settings.frame_shift <= window, "-frate leaves gaps between windows of -wlen")
    options.require(settings.lower_hz < settings.upper_hz, "-lowerf must be below -upperf")
    options.require(
        settings.upper_hz <= settings.sample_rate / 2,
        f"-upperf {settings.upper_hz:g} is above half of -samprate {settings.sample_rate}",
    )
    options.require(settings.cepstra <= settings.filters, "-ncep must not exceed -nfilt")
    if settings.feature == "s2_4x":
        options.require(settings.cepstra == 13, "-feat s2_4x needs -ncep 13")
        options.require(not settings.subvectors, "-svspec cannot divide -feat s2_4x")
    options.require(
        all(max(stream) < 3 * settings.cepstra for stream in settings.subvectors),
        f"-svspec goes past the {3 * settings.cepstra} dimensions of the features",
    )


def _bounded(text: str, low: float, high: float) -> float:
    value = float(text)
    if not low <= value <= high:
        raise ValueError
    return value


def _whole(text: str, low: int, high: int) -> int:
    """SphinxTrain writes some whole numbers as 16000.0."""
    value = _bounded(text, low, high)
    if not value.is_integer():
        raise ValueError
    return int(value)


def _parse_subvectors(text: str) -> tuple[tuple[int, ...], ...]:
    if text.count(",") + text.count("/") >= 3 * MAX_CEPSTRA:
        raise ValueError
    streams = tuple(
        tuple(dimension for span in stream.split(",") for dimension in _parse_span(span))
        for stream in text.split("/")
    )
    if sum(map(len, streams)) > 3 * MAX_CEPSTRA:
        raise ValueError
    return streams


def _parse_span(text: str) -> range:
    first, dash, last = text.partition("-")
    start = _whole(first, 0, 3 * MAX_CEPSTRA)
    return range(start, (_whole(last, start, 3 * MAX_CEPSTRA) if dash else start) + 1)
