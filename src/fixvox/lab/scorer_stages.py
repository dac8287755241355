"""Each stage of the integer scorer alone, on supplied input, for measuring its bits.

Inputs and values are in the units of fixvox.reference.scorer's function of the same name. An input
is first rounded to the integers that the stage before would have handed over. Stages 5 to 7 take
one row for each entry of `gaussians`, which numbers a stream's Gaussians codebook after codebook.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.compiler.image import pack
from fixvox.compiler.scorer.mixtures import Floats, spans
from fixvox.compiler.scorer.sections import CompiledScorer
from fixvox.core.native import Image, lib, pointer
from fixvox.core.stages import Stages

Numbers = NDArray[np.int64]

RIVALRY = 4.0  # nats behind the best senone at which an error counts e times less


@dataclass(frozen=True)
class ScorerOutput:
    codes: NDArray[Any]
    values: Floats
    steps: Any  # of a code: a number, or one for each dimension; octaves for log distances
    saturated: int  # codes at the stage's clamp


def score_error(scores: Floats, expected: Floats) -> float:
    """RMS nats over the senones that a search would keep, apart from each frame's constant."""
    weights = np.exp((expected.min(axis=1, keepdims=True) - expected) / RIVALRY)
    weights /= weights.sum(axis=1, keepdims=True)
    errors = scores - expected
    errors -= (errors * weights).sum(axis=1, keepdims=True)
    return float(np.sqrt((weights * errors**2).sum(axis=1).mean()))


class ScorerStages(Stages):
    """Feeding one stage's values to the next gives `scores` exactly."""

    def __init__(self, compiled: CompiledScorer) -> None:
        super().__init__(Image(pack(compiled.sections)))
        self.compiled, self._steps = compiled, compiled.scales.steps
        self._params = self.image.struct("spar", "fv_scorer_params")
        self._spans = spans(compiled.sections["sstr"])
        self._octaves = compiled.scales.lowest_octaves

    def scores(
        self, features: Floats, wanted: NDArray[np.uint8] | None = None
    ) -> NDArray[np.uint16]:
        """The whole scorer: [frame, column], in the unit that it was compiled for."""
        return self.score(self._feature_codes(features), wanted)

    def euclid(self, features: Floats, stream: int, gaussians: Numbers) -> ScorerOutput:
        """From whole feature vectors. Log distances have no sign: compare magnitudes."""
        points = np.empty(features.shape, np.int16)
        codes = pointer(self._feature_codes(features))
        lib.fv_trace_points(self.state, codes, len(points), pointer(points))
        held = pointer(points[:, self._spans[stream]])
        codes = self._each(lib.fv_trace_euclid, held, stream, gaussians)
        grid_steps = self.compiled.grid.steps[self._spans[stream]]
        largest = self._params.distances.euclid_max
        saturated = int(np.count_nonzero((codes == largest) | (codes == -1 - largest)))
        steps = self._steps["euclid"] * (1 if self._octaves else grid_steps)
        return ScorerOutput(codes, self._value("euclid", codes) * grid_steps, steps, saturated)

    def mahalanobis(self, euclids: Floats, stream: int, gaussians: Numbers) -> ScorerOutput:
        largest = self._params.distances.euclid_max
        held = self._code("euclid", euclids / self.compiled.grid.steps[self._spans[stream]])
        held = pointer(np.clip(held, 0 if self._octaves else -1 - largest, largest), "int32")
        codes = self._each(lib.fv_trace_mahalanobis, held, stream, gaussians)
        return self._output("mahalanobis", codes, self._params.distances.mahalanobis_max)

    def density(self, distances: Floats, stream: int, gaussians: Numbers) -> ScorerOutput:
        largest = self._params.distances.mahalanobis_max
        held = pointer(np.clip(self._code("mahalanobis", distances), 0, largest), "int32")
        constants = np.minimum(self.compiled.streams[stream].constants[gaussians], 0xFFFF)
        codes = np.empty(len(gaussians), np.int32)
        lib.fv_trace_density(
            self.state,
            held,
            pointer(constants, "uint16"),
            *distances.shape,
            pointer(codes, "int32"),
        )
        return self._output("density", codes, self._params.density.max, self._bottoms()[stream])

    def picks(self, features: Floats) -> tuple[Numbers, Floats]:
        """Each codebook's best Gaussians, and their densities: [frame, stream, codebook, rank].

        Ranks past a codebook's size are meaningless.
        """
        picks = self.pick_words(self._feature_codes(features))
        densities = self._value("density", picks >> 16) + self._bottoms()[:, None, None]
        return (picks & 0xFFFF).astype(np.int64), densities

    def pick_words(self, features: NDArray[np.int16]) -> NDArray[np.uint32]:
        """The same from the features' codes, each as a density << 16 | a number."""
        books = len(self.compiled.sections["sbok"])
        picks = np.empty((len(features), len(self._spans), books, self._params.top_n), np.uint32)
        lib.fv_trace_picks(self.state, pointer(features), len(features), pointer(picks, "uint32"))
        return picks

    def normalized(self, excesses: Floats) -> ScorerOutput:
        """From densities less their stream's least."""
        held = np.clip(self._code("density", excesses), 0, self._params.density.max)
        codes = np.empty(excesses.shape, np.int32)
        lib.fv_trace_normalized(
            self.state, pointer(held, "int32"), held.size, pointer(codes, "int32")
        )
        return self._output("normalized", codes, self._params.normalized_max)

    def acoustic(self, numbers: Numbers, normalized: Floats) -> ScorerOutput:
        """From arrays shaped as `picks` gives them, to [frame, column].

        A narrowed score is above the frame's best, so compare after taking that away.
        """
        sizes = self.compiled.sections["sbok"][:, :1].astype(np.int64)
        held = np.clip(self._code("normalized", normalized), 0, self._params.normalized_max)
        picks = held.astype(np.int64) << 16 | np.clip(numbers, 0, sizes - 1)
        scores = self.empty_scores(len(picks))
        lib.fv_trace_acoustic(
            self.state, pointer(picks, "uint32"), len(picks), pointer(scores, "uint16")
        )
        codes = np.rint(scores * (256 / (self._params.acoustic_step or 256))).astype(np.int32)
        return self._output("acoustic", codes, self._params.acoustic_max or 0xFFFF)

    def stored_gaussians(self, stream: int) -> tuple[Floats, Floats]:
        """The means and variances that the image holds: [Gaussian, dimension]."""
        stored, grid, span = self.compiled.streams[stream], self.compiled.grid, self._spans[stream]
        sigmas = np.exp(grid.log_sigmas(stored.precisions)) * grid.steps[span]
        return stored.means * grid.steps[span] + grid.centres[span], sigmas**2

    def stored_weights(self) -> list[NDArray[np.uint8]]:
        """Each codebook's costs in COST_UNIT, as [stream, Gaussian, senone]."""
        data, bits, books = self.compiled.sections["swei"], self._params.weight_bits, []
        levels = np.array(list(self._params.weight_levels), np.uint8)
        for gaussians, senones in self.compiled.sections["sbok"].tolist():
            shape = len(self._spans), gaussians, -(-senones * bits // 8)
            own, data = np.split(data, [np.prod(shape)])
            own = levels[np.stack([own & 15, own >> 4], axis=-1)] if bits == 4 else own
            books.append(own.reshape(*shape[:2], -1)[..., :senones])
        return books

    def _feature_codes(self, features: Floats) -> NDArray[np.int16]:
        codes = np.rint(features / self.compiled.feature_steps).clip(-0x8000, 0x7FFF)
        return np.asarray(codes, np.int16)

    def _each(self, function: Any, held: Any, stream: int, gaussians: Numbers) -> NDArray[np.int32]:
        stored = self.compiled.streams[stream]
        words = (stored.means[gaussians] & 255) << 8 | stored.precisions[gaussians]
        if len(held) != words.size:
            raise ValueError("there must be one row of input for each Gaussian")
        codes = np.empty(words.shape, np.int32)
        function(self.state, held, pointer(words, "uint16"), words.size, pointer(codes, "int32"))
        return codes

    def _bottoms(self) -> Floats:
        """The density of code 0 in each stream."""
        grid = self.compiled.grid
        scales = [np.log(grid.steps[span] * np.sqrt(2 * np.pi)).sum() for span in self._spans]
        return np.asarray(grid.bottoms + scales + self.compiled.scales.density_bottom)

    def _value(self, stage: str, codes: NDArray[Any]) -> Floats:
        values: Floats = codes * self._steps[stage]
        return np.exp2(values + self._octaves[stage]) if stage in self._octaves else values

    def _code(self, stage: str, values: Floats) -> Floats:
        if stage in self._octaves:
            values = np.log2(np.abs(values) + 1e-30) - self._octaves[stage]
        return np.rint(values / self._steps[stage])

    def _output(
        self, stage: str, codes: NDArray[Any], largest: int, offset: float = 0.0
    ) -> ScorerOutput:
        saturated = int(np.count_nonzero(codes >= largest))
        return ScorerOutput(
            codes, self._value(stage, codes) + offset, self._steps[stage], saturated
        )
