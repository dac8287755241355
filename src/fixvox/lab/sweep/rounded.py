"""The reference, rounded to the widths of PocketSphinx's fixed-point build.

It has those widths and fixvox's search, so it shows what the widths alone lose.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import reference
from fixvox.audio import Samples
from fixvox.plan import COST_UNIT
from fixvox.reference import frontend
from fixvox.reference.decoder import FloatDecoder, Floats
from fixvox.reference.scorer import Scorer

_Q12 = 2.0**-12
_DENSITY_STEP = math.log(1.0001)  # of PocketSphinx's int32 logarithms


def _rounded(values: NDArray[Any], step: float) -> Floats:
    return np.asarray(np.rint(values / step) * step)


class _RoundedScorer(Scorer):
    def densities(self, features: Floats) -> list[Floats]:
        return [_rounded(values, _DENSITY_STEP) for values in super().densities(features)]

    def picks(self, features: Floats) -> list[tuple[NDArray[np.int64], Floats]]:
        return [(numbers, _rounded(costs, COST_UNIT)) for numbers, costs in super().picks(features)]

    def score(self, features: Floats) -> Floats:
        return _rounded(super().score(features), COST_UNIT)


class _RoundedDecoder(FloatDecoder):
    def cepstra(self, pcm: Samples) -> Floats:
        settings = self._model.settings
        spectra = frontend.fft(frontend.audio(pcm, settings), settings)
        q31 = 2.0**15 * settings.fft_size / 2**31
        spectra = _rounded(spectra.real, q31) + 1j * _rounded(spectra.imag, q31)
        logs = frontend.logspec(spectra, settings, self._sources.mean if self.narrowband else None)
        return _rounded(frontend.mfcc(_rounded(logs, _Q12), settings), _Q12)

    def features(self, cepstra: Floats, live: bool) -> Floats:
        return _rounded(super().features(cepstra, live), _Q12)

    def _new_scorer(self) -> Scorer:
        means = tuple(_rounded(mean, _Q12).astype(np.float32) for mean in self._model.means)
        model, garbage = replace(self._model, means=means), self._sources.garbage(self._plan)
        return _RoundedScorer(model, self._plan, self.senones, garbage)


class RoundedRecognizer(reference.Recognizer):
    """Means and features share a grid, so Euclidean distances are Q19.12 too. Language and path
    scores stay float64, of which 32 bits would keep all that matters."""

    def _new_decoder(self) -> FloatDecoder:
        return _RoundedDecoder(self.image, self.sources, self.plan)
