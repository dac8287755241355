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
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image
from fixvox.plan import COST_UNIT, Plan
from fixvox.recipe import Recipe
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
        logs = frontend.logspec(spectra, settings, self._mean if self._narrowband else None)
        return _rounded(frontend.mfcc(_rounded(logs, _Q12), settings), _Q12)

    def features(self, cepstra: Floats, live: bool) -> Floats:
        return _rounded(super().features(cepstra, live), _Q12)


class RoundedRecognizer(reference.Recognizer):
    """Means and features share a grid, so Euclidean distances are Q19.12 too. Language and path
    scores stay float64, of which 32 bits would keep all that matters."""

    def _compile(self, recipe: Recipe, plan: Plan) -> Image:
        image = super()._compile(recipe, plan)
        model = self.sources.model
        means = tuple(_rounded(mean, _Q12).astype(np.float32) for mean in model.means)
        senones = np.frombuffer(image.sections["rsen"], "<u4")
        self.scorer = _RoundedScorer(
            replace(model, means=means), plan, senones, self.sources.garbage(plan)
        )
        return image

    def _new_decoder(self) -> Decoder:
        return _RoundedDecoder(
            self.image, self.description.phones, self.sources, self.scorer.score, self._plan
        )
