"""Gathers one stage's traces in bounded memory, and turns them into its figures."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fixvox.lab import tuning
from fixvox.lab.measuring import estimators
from fixvox.lab.tracing.traces import Floats, StageTrace

_EXACT_DB = 240  # an error this small is float64's own
_DB_PER_BIT, _SINE_DB = 6.02, 1.76

Entry = dict[str, Any]
"""Part of bits.json, such as the figures of one stage."""


class Bound(NamedTuple):
    """The bits that a stage's range could need, and the unit that they count."""

    bits: float
    unit: float | None = None  # for the stage's own step
    unit_name: str = "stage's step"


class Tally:
    """Ranges, errors and saturations count every value; entropies come from an even sample.

    With `by_column`, each column (a band, a coefficient) is a source of its own, so that what
    merely tells the columns apart is not counted as signal.
    """

    def __init__(self, by_column: bool, seed: int) -> None:
        self._by_column, self._random = by_column, np.random.default_rng(seed)
        self.count = self._saturated = 0
        self._codes, self._reference = _Range(), _Range()
        self._noises = _Noise(), _Noise()
        self._share = 1.0  # of the rows that the sample holds
        self._sample: list[Floats] = []  # [row, column, (code, reference, local, step)]
        self._series: list[NDArray[Any]] = []
        self._sampled = self._followed = 0

    def add(self, trace: StageTrace) -> None:
        if not trace.codes.size:
            return
        columns = trace.codes.shape[1] if self._by_column else 1
        codes, values, reference, local = (
            array.reshape(-1, columns)
            for array in (trace.codes, trace.values, trace.reference, trace.local)
        )
        self.count += codes.size
        self._saturated += trace.saturated
        self._codes.add(codes)
        self._reference.add(reference)
        for noise, exact in zip(self._noises, (reference, local), strict=True):
            noise.add(values, exact)
        count = self._random.binomial(len(codes), self._share)
        rows = self._random.choice(len(codes), count, replace=False, shuffle=False)
        steps = np.broadcast_to(trace.steps, trace.codes.shape).reshape(-1, columns)
        drawn = [array[rows] for array in (codes, values, reference, local, steps)]
        self._keep(*drawn, logarithmic=trace.logarithmic)

    def _keep(self, *drawn: Floats, logarithmic: bool) -> None:
        codes, values, reference, local, steps = drawn
        exact = [_in_steps(e, codes, values, steps, logarithmic) for e in (reference, local)]
        self._sample.append(np.stack([codes, *exact, steps], axis=-1))
        self._sampled += codes.size
        while self._sampled > 2 * tuning.BITS_SAMPLE_VALUES:
            sample = np.concatenate(self._sample)
            self._sample = [sample[self._random.random(len(sample)) < 0.5]]
            self._sampled, self._share = self._sample[0][..., 0].size, self._share / 2

    def follow(self, series: NDArray[Any]) -> None:
        """The start of the list stands for the codes' order in time."""
        if rows := min(
            len(series), (tuning.BITS_SERIES_SYMBOLS - self._followed) // series.shape[1]
        ):
            self._series.append(series[:rows].astype(np.int32))
            self._followed += self._series[-1].size

    def figures(self, stored_bits: int, unit: float | None) -> Entry:
        """`unit` is what `span_bits` counts in; None for the stage's own step."""
        if not self.count:
            return dict.fromkeys(_NAMES) | {"stored_bits": stored_bits, "values": 0}
        sample = np.concatenate(self._sample).T
        codes, exact, local, steps = sample
        used = math.log2(self._codes.widest + 1)
        span = self._reference.widest / unit if unit else np.ptp(exact)
        predicted = _mean(estimators.differential_entropy, exact)
        return {
            "stored_bits": stored_bits,
            "used_bits": used,
            "headroom_bits": stored_bits - used,
            "span_bits": math.log2(span + 1),
            "saturated": min(self._saturated / self.count, 1.0),
            "saturated_count": self._saturated,
            "entropy_bits": _mean(estimators.entropy, codes),
            "differential_entropy_bits": (
                None if predicted is None else predicted + float(np.log2(steps).mean())
            ),
            "predicted_entropy_bits": predicted,
            **_agreement(codes, exact, self._noises[0]),
            "local": _agreement(codes, local, self._noises[1]),
            "values": self.count,
            "sampled_values": codes.size,
        }

    def row(self, name: str, stored_bits: int, bound: Bound) -> Entry:
        """All of a stage's figures."""
        series = np.concatenate(self._series) if self._series else np.empty((0, 1))
        rate = estimators.entropy_rate(series)
        return {
            "name": name,
            **self.figures(stored_bits, bound.unit),
            "bound_bits": bound.bits,
            "span_unit": bound.unit_name,
            "entropy_rate_bits": rate and rate.bits,
            "entropy_rate_is_bound": rate and rate.is_bound,
            "uncorrected_entropy_rate_bits": rate and rate.uncorrected_bits,
            "taylor_exponent": estimators.taylor_exponent(series),
        }


_NAMES = (
    *("stored_bits", "used_bits", "headroom_bits", "span_bits", "saturated", "saturated_count"),
    *("entropy_bits", "differential_entropy_bits", "predicted_entropy_bits"),
    *("kept_bits", "snr_db", "effective_bits", "exact", "local", "values", "sampled_values"),
)


class _Range:
    def __init__(self) -> None:
        self._low: Any = np.inf
        self._high: Any = -np.inf

    def add(self, rows: NDArray[Any]) -> None:
        self._low = np.minimum(self._low, rows.min(axis=0).astype(np.float64))
        self._high = np.maximum(self._high, rows.max(axis=0).astype(np.float64))

    @property
    def widest(self) -> float:
        return float(np.max(self._high - self._low))


class _Noise:
    """The signal is the exact values' variance, and the noise all of the error, bias included."""

    def __init__(self) -> None:
        self._rows = 0
        self._origin: Any = None  # so that a constant signal has no variance at all
        self._sums: Any = 0.0
        self._squares = self._errors = 0.0

    def add(self, values: Floats, exact: Floats) -> None:
        if self._origin is None:
            self._origin = exact[0].copy()
        work = exact - self._origin
        self._rows += len(exact)
        self._sums += work.sum(axis=0)
        self._squares += float(np.vdot(work, work))
        np.subtract(values, exact, out=work)
        self._errors += float(np.vdot(work, work))

    @property
    def _signal(self) -> float:
        return self._squares - float(np.sum(self._sums**2)) / self._rows

    @property
    def exact(self) -> bool:
        return bool(self._errors <= max(self._signal, 0) * 10 ** (-_EXACT_DB / 10))

    @property
    def snr_db(self) -> float | None:
        if self.exact or self._signal <= 0:
            return None
        return 10 * math.log10(self._signal / self._errors)


def _in_steps(
    exact: Floats, codes: Floats, values: Floats, steps: Floats, logarithmic: bool
) -> Floats:
    """Where the exact values lie on the scale of the codes. Rounding lets equal ones stay equal."""
    if logarithmic:  # whatever lies below code 0 is one value, or the range would have no end
        places = np.maximum(codes + np.log2(np.maximum(exact, 1e-300) / values) / steps, -1)
    else:
        places = codes + (exact - values) / steps
    return np.asarray(places.round(8), np.float64)


def _mean(estimate: Callable[..., float | None], *arrays: Floats) -> float | None:
    """Over the columns, which all have as many values."""
    found = [estimate(*column) for column in zip(*arrays, strict=True)]
    known = [bits for bits in found if bits is not None]
    return float(np.mean(known)) if known else None


def _agreement(codes: Floats, exact: Floats, noise: _Noise) -> Entry:
    snr = noise.snr_db
    return {
        "kept_bits": _mean(estimators.mutual_information, codes, exact),
        "snr_db": snr,
        "effective_bits": None if snr is None else (snr - _SINE_DB) / _DB_PER_BIT,
        "exact": noise.exact,
    }
