"""What a front end is judged by: its distance from float64, or a figure of the user's."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fixvox.audio import Audio, Samples
from fixvox.compiler.frontend.design import Floats
from fixvox.errors import FixvoxError
from fixvox.evaluation import Figure
from fixvox.evaluation.scoring import scaled
from fixvox.frontend import Frontend
from fixvox.frontend.extractor import Extractor
from fixvox.frontend.keys import PRESETS, WIDTHS
from fixvox.lab import tuning
from fixvox.lab.cost import Cost, frontend_work, price
from fixvox.lab.report.decision import Loss
from fixvox.reference import frontend as reference

Callback = Callable[[Floats, Any], Any]
"""From one recording's features and its Item to a number, of which more is better."""

_FLOAT_DUST = 1e-18  # the variance that rounding alone gives constant features
OWN, ERROR = "figure", "feature error"


@dataclass(frozen=True, eq=False)
class Mean(Figure):
    """Of any numbers, where a Figure counts events."""

    @property
    def higher_is_better(self) -> bool:
        return self.name == OWN

    def interval(self) -> tuple[float, float]:
        from scipy.special import stdtrit  # noqa: PLC0415 (heavy, and only reports need it)

        if self.name == OWN and np.isin(self.counts, (-self.is_change, 0, 1)).all():
            return super().interval()  # right or wrong: few events leave doubt
        spread = float(stdtrit(max(len(self.counts) - 1, 1), 0.975)) * self.standard_error()
        low = self.value - spread
        return max(low, 0) if self.name == ERROR else low, self.value + spread


class Distance(NamedTuple):
    """Sums of squares over one recording: of the error, and of the values about their means."""

    error: float = 0
    signal: float = 0
    frames: float = 0

    def plus(self, values: Floats, exact: Floats) -> "Distance":
        if not len(exact):
            return self
        error, signal = (
            np.square(values - exact).sum(),
            len(exact) * (exact - exact[0]).var(0).sum(),
        )
        return Distance(self.error + error, self.signal + signal, self.frames + len(exact))


def error_figure(distances: Sequence[Distance]) -> Mean:
    """The error's root mean square, in per cent of the features'. One point is 40 dB."""
    errors, signals, frames = np.transpose(distances)
    if not (signals > _FLOAT_DUST * frames).any():
        raise FixvoxError("the audio is silent or too short, so there is nothing to measure")
    return Mean(ERROR, np.sqrt(errors * frames), np.sqrt(signals * frames))


def snr_db(distances: Sequence[Distance]) -> float:
    errors, signals, _ = np.transpose(distances)
    return 10 * math.log10(signals.sum() / max(errors.sum(), 1e-30))


def own_figure(scores: Sequence[float]) -> Mean:
    return Mean(OWN, np.array(scores), np.ones(len(scores)))


class _FeatureError(Loss):
    def sentence(self, where: str = "", against: str = "float64") -> str:
        several = len(self.change.counts) > 1
        interval = " (95 % interval: {:.3g} to {:.3g})".format(*self.interval) * several
        return (
            f"Its features differ from {against}'s by {self.points:.3g} %{where}{interval}. A loss "
            "of 1 point is an SNR of 40 dB; to judge by your model's accuracy, give a figure."
        )


def loss_of(figure: Mean, baseline: Mean | None) -> Loss:
    """Float64 has no error, so that needs no baseline."""
    return Loss(figure.minus(baseline)) if baseline else _FeatureError(figure)


def score(figure: Callback, features: Floats, item: Any) -> float:
    given = figure(features, item)
    value = given.item() if np.ndim(given) == 0 and hasattr(given, "item") else given
    if not isinstance(value, Real) or not math.isfinite(value):
        name = getattr(item, "audio", "the audio")
        raise FixvoxError(f"{name}: figure= returned {given!r:.60}; it must return one number")
    return float(value)


def check_callback(figure: object) -> None:
    if figure is not None and not callable(figure):
        raise FixvoxError(f"figure= takes a function of (features, item), not {figure!r:.60}")


def at_full_width(frontend: Frontend) -> Frontend:
    """The same features, as exact as the core can make them."""
    keys = (*WIDTHS, "fft_scaling", "log_range")
    return frontend.replace(**{key: PRESETS[frontend.preset][key] for key in keys})


def stages_of(logmel: bool) -> tuple[str, ...]:
    return WIDTHS[:-1] if logmel else WIDTHS


def extractor_of(frontend: Frontend, logmel: bool) -> Extractor:
    return frontend.extractor("logmel" if logmel else "mfcc", None)


def exact_features(extractor: Extractor, samples: Samples) -> Floats:
    compute = reference.cepstra if extractor.cepstral else reference.log_spectrum
    return compute(samples, extractor.settings)


def as_recorded(audio: Audio, gain_db: float = 0) -> Samples:
    """In 16 bits, as a device's converter gives them: the reader's own gain is taken back."""
    samples = audio.samples()
    return scaled(samples, 10 ** (gain_db / 20) / audio.gain)


def pieces(extractor: Extractor, samples: Samples) -> Iterator[Samples]:
    """Each is taken for a recording, which bounds the memory that float64 needs."""
    settings = extractor.settings
    frames = max(tuning.FRONTEND_VALUES_AT_ONCE // settings.fft_size, 1)
    step = max(frames * settings.frame_shift, 2 * settings.frame_length)
    return (samples[at : at + step] for at in range(0, len(samples), step))


def frame_seconds(frontend: Frontend) -> float:
    settings = frontend.at_rate(None)
    return settings.frame_shift / settings.sample_rate


def cost_of(frontend: Frontend, logmel: bool) -> Cost:
    """Every frame takes the same work."""
    work = frontend_work(extractor_of(frontend, logmel).image, 1)
    return price(work, frontend, frame_seconds(frontend))
