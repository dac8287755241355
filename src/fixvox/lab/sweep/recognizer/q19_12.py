"""The reference, rounded to the widths of PocketSphinx's fixed-point build.

It has those widths and fixvox's search, so it shows what the widths alone lose.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import reference
from fixvox.compiler.frontend.design import Floats
from fixvox.plan import COST_UNIT
from fixvox.reference.decoder import FloatDecoder
from fixvox.reference.listener import Frames, Listener
from fixvox.reference.scorer import Picks, Scorer, Wanted

_Q12 = 2.0**-12
_DENSITY_STEP = math.log(1.0001)  # of PocketSphinx's int32 logarithms


def _rounded(values: NDArray[Any], step: float) -> Floats:
    return np.asarray(np.rint(values / step) * step)


class _RoundedScorer(Scorer):
    def densities(self, features: Floats) -> list[Floats]:
        return [_rounded(values, _DENSITY_STEP) for values in super().densities(features)]

    def picks(self, features: Floats, wanted: Wanted | None = None) -> Picks:
        picks = super().picks(features, wanted)
        return [(numbers, _rounded(costs, COST_UNIT)) for numbers, costs in picks]

    def mix(self, picks: Picks) -> Floats:
        return _rounded(super().mix(picks), COST_UNIT)


class _RoundedListener(Listener):
    def spectra(self, samples: Floats) -> NDArray[np.complex128]:
        spectra, q31 = super().spectra(samples), 2.0**15 * self.settings.fft_size / 2**31
        return np.asarray(_rounded(spectra.real, q31) + 1j * _rounded(spectra.imag, q31))

    def mfcc(self, logs: Floats) -> Floats:
        return _rounded(super().mfcc(_rounded(logs, _Q12)), _Q12)

    def score(self, frames: Frames) -> Floats:
        return super().score(frames._replace(values=_rounded(frames.values, _Q12)))

    def _new_scorer(self, senones: NDArray[np.integer]) -> Scorer:
        model, garbage = self.sources.model, self.sources.garbage(self.plan)
        means = tuple(_rounded(mean, _Q12).astype(np.float32) for mean in model.means)
        return _RoundedScorer(replace(model, means=means), self.plan, senones, garbage)


class _RoundedDecoder(FloatDecoder):
    LISTENER = _RoundedListener


class RoundedRecognizer(reference.Recognizer):
    """Means and features share a grid, so Euclidean distances are Q19.12 too. Language and path
    scores stay float64, of which 32 bits would keep all that matters. So does the network, which
    PocketSphinx lacks."""

    def _new_decoder(self) -> FloatDecoder:
        return _RoundedDecoder(self.image, self.sources, self.plan)
