"""The float64 decoder: NumPy stages, then the C search compiled with float64 costs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import Samples
from fixvox.compiler.frontend.policy import mean_policy
from fixvox.compiler.sources import Sources
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image
from fixvox.plan import COST_UNIT, Plan
from fixvox.reference import frontend
from fixvox.reference.features import features
from fixvox.reference.scorer import Scorer
from fixvox.results import Result

Floats = NDArray[np.float64]


class FloatDecoder(Decoder):
    """A stream keeps its audio and catches up from time to time, so its results come later than
    the core's. They do not depend on the chunks."""

    _samples: int
    _searched: int
    _due: int
    _ready: list[Result]  # found at a change of task, and not yet handed out

    def __init__(self, image: Image, sources: Sources, plan: Plan) -> None:
        model, settings = sources.model, sources.model.settings
        super().__init__(image, model.phones, settings.frame_shift / settings.sample_rate)
        self._sources, self._model, self._plan = sources, model, plan
        self.sample_rate, self.frame_shift = settings.sample_rate, settings.frame_shift
        self.coefficients = settings.cepstra
        self.senones = np.frombuffer(image.sections["csen"], "<u4")
        self.scorer = self._new_scorer()
        self._forget_audio()

    def reset(
        self,
        threshold: float | None,
        narrowband: bool = False,
        first_frame: int = 0,
        task: int | Image = 0,
    ) -> None:
        self._forget_audio()
        super().reset(threshold, narrowband, first_frame, task)
        self._adaptation = self._plan.adaptation

    def select_task(self, task: int | Image, threshold: float | None = None) -> None:
        """The old task first hears the frames that the core would have scored by now."""
        if self._samples:
            settings = self._model.settings
            whole = (self._samples - settings.window_length) // self.frame_shift + 1
            delay = mean_policy(settings, self._sources.mean, self._plan).delay
            self._ready = self._catch_up(whole - delay)
        super().select_task(task, threshold)

    def skip_adaptation(self) -> None:
        self._adaptation = "none"

    def whole(self, pcm: Samples) -> Result:
        return self.whole_cepstra(self.cepstra(pcm))

    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result:
        self.hold_utterance()
        return super().finish(self._search(self.features(cepstra.astype(np.float64), live=False)))

    def feed(self, pcm: Samples) -> list[Result]:
        self._chunks.append(pcm.copy())
        self._samples += len(pcm)
        if self._samples < self._due:
            return []
        self._due = self._samples * 5 // 4 + self.sample_rate  # keeps the total work linear
        return self._catch_up(self._frames - tuning.REFERENCE_UNSETTLED_FRAMES)

    def finish(self, earlier: Sequence[Result] = ()) -> Result:
        return super().finish([*earlier, *self._catch_up(self._frames)])

    def cepstra(self, pcm: Samples) -> Floats:
        band = self._sources.mean if self.narrowband else None
        return frontend.cepstra(np.asarray(pcm, np.float64), self._model.settings, band)

    def features(self, cepstra: Floats, live: bool) -> Floats:
        plan = self._plan.replace(adaptation=self._adaptation)
        return features(cepstra, self._model, live, plan, self.narrowband)

    def _new_scorer(self) -> Scorer:
        return Scorer(self._model, self._plan, self.senones, self._sources.garbage(self._plan))

    def _forget_audio(self) -> None:
        self._chunks: list[Samples] = [np.empty(0, np.int16)]
        self._samples = self._searched = self._due = 0
        self._ready = []

    @property
    def _frames(self) -> int:
        return self._samples // self.frame_shift + 1

    def _catch_up(self, end: int) -> list[Result]:
        ready, self._ready = self._ready, []
        self._chunks = [np.concatenate(self._chunks)]
        if end <= self._searched:
            return ready
        fresh = self.features(self.cepstra(self._chunks[0]), live=True)[self._searched : end]
        self._searched += len(fresh)
        return ready + self._search(fresh)

    def _search(self, vectors: Floats) -> list[Result]:
        results, count = [], tuning.REFERENCE_FRAMES_AT_ONCE
        for at in range(0, len(vectors), count):
            results += self.feed_scores(
                self.scorer.score(vectors[at : at + count]).clip(0) / COST_UNIT
            )
        return results
