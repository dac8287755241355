"""The float64 decoder: NumPy stages, then the C search compiled with float64 costs."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import Samples
from fixvox.compiler.sources import Sources
from fixvox.core.decoder import ResultPump
from fixvox.core.native import Image, Placed
from fixvox.core.reader import ResultReader
from fixvox.plan import COST_UNIT, Plan
from fixvox.reference import frontend
from fixvox.reference.features import features
from fixvox.results import Result

Floats = NDArray[np.float64]


class FloatDecoder:
    """A stream keeps its audio and catches up from time to time, so its results come later than
    the core's. They do not depend on the chunks."""

    def __init__(
        self,
        image: Image,
        phones: Sequence[str],
        sources: Sources,
        score: Callable[[Floats], Floats],
        plan: Plan,
    ) -> None:
        self._plan = plan
        model = self._model = sources.model
        self._mean, self._score, self._core = sources.mean, score, image.core
        self._placed = Placed("transcriber", image)
        self._state, self.arena_bytes = self._placed.state, self._placed.arena_bytes
        self.sample_rate, self.frame_shift = model.settings.sample_rate, model.settings.frame_shift
        self.coefficients = model.settings.cepstra
        self._reader = ResultReader(image, self._state, self.frame_shift / self.sample_rate, phones)
        self._pump = ResultPump(self._reader, image.core.ffi)

    def reset(self, threshold: float | None, narrowband: bool, first_frame: int) -> None:
        lib = self._core.lib
        lib.fv_transcriber_reset(self._state)
        if threshold is not None:
            lib.fv_transcriber_set_threshold(self._state, round(threshold * lib.FV_CERTAIN))
        self._reader.begin(first_frame)
        self._narrowband = narrowband
        self._chunks: list[Samples] = [np.empty(0, np.int16)]
        self._samples = self._searched = self._due = 0

    def whole(self, pcm: Samples | memoryview) -> Result:
        return self.whole_cepstra(self.cepstra(np.asarray(pcm)))

    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result:
        self._core.lib.fv_transcriber_hold(self._state)
        return self._finish(self._search(self.features(cepstra.astype(np.float64), live=False)))

    def feed(self, pcm: Samples) -> list[Result]:
        self._chunks.append(pcm.copy())
        self._samples += len(pcm)
        if self._samples < self._due:
            return []
        self._due = self._samples * 5 // 4 + self.sample_rate  # keeps the total work linear
        return self._catch_up(tuning.REFERENCE_UNSETTLED_FRAMES)

    def partial(self) -> Result:
        return self._reader.partial()

    def finish(self) -> Result:
        return self._finish(self._catch_up(0))

    def cepstra(self, pcm: Samples) -> Floats:
        band = self._mean if self._narrowband else None
        return frontend.cepstra(pcm.astype(np.float64), self._model.settings, band)

    def features(self, cepstra: Floats, live: bool) -> Floats:
        return features(cepstra, self._model, live, self._plan, self._narrowband)

    def _catch_up(self, margin: int) -> list[Result]:
        self._chunks = [np.concatenate(self._chunks)]
        end = len(self._chunks[0]) // self.frame_shift + 1 - margin
        if end <= self._searched:
            return []
        fresh = self.features(self.cepstra(self._chunks[0]), live=True)[self._searched : end]
        self._searched += len(fresh)
        return self._search(fresh)

    def _search(self, vectors: Floats) -> list[Result]:
        results = []
        for at in range(0, len(vectors), tuning.REFERENCE_FRAMES_AT_ONCE):
            nats = self._score(vectors[at : at + tuning.REFERENCE_FRAMES_AT_ONCE])
            results += self._push(np.ascontiguousarray(nats.clip(0) / COST_UNIT))
        return results

    def _push(self, scores: Floats) -> list[Result]:
        ffi, feed = self._core.ffi, self._core.lib.fv_transcriber_feed
        rows, (frames, columns) = ffi.from_buffer("double[]", scores), scores.shape
        return self._pump.feed(
            lambda done, used: feed(self._state, rows + done * columns, frames - done, used)
        )

    def _finish(self, earlier: list[Result]) -> Result:
        return self._pump.finish(lambda: self._core.lib.fv_transcriber_finish(self._state), earlier)
