"""The float64 decoder: NumPy stages, then the C search compiled with float64 costs."""

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import Samples
from fixvox.compiler.sources import Sources
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image
from fixvox.errors import FixvoxError
from fixvox.plan import COST_UNIT, Plan
from fixvox.reference.listener import Frames, Listener
from fixvox.reference.vad import STEPS_PER_NAT
from fixvox.results import Result


class FloatDecoder(Decoder):
    """A stream keeps its audio and catches up from time to time, so its results come later than
    the core's. They do not depend on the chunks."""

    LISTENER = Listener

    _samples: int
    _searched: int
    _due: int
    _ready: list[Result]  # found at a change of task, and not yet handed out

    def __init__(self, image: Image, sources: Sources, plan: Plan) -> None:
        model, settings = sources.model, sources.model.settings
        super().__init__(image, model.phones, settings.frame_shift / settings.sample_rate)
        self.sample_rate, self.frame_shift = settings.sample_rate, settings.frame_shift
        self.coefficients = settings.cepstra
        self.senones = np.frombuffer(image.sections["csen"], "<u4")
        self.listener = self.LISTENER(sources, plan, self.senones)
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
        self._adapts = True

    def select_task(self, task: int | Image, threshold: float | None = None) -> None:
        """The old task first hears the frames that the core would have scored by now."""
        if self._samples:
            self._ready = self._catch_up(self.listener.frames_due(self._samples))
        super().select_task(task, threshold)

    def skip_adaptation(self) -> None:
        self._adapts = False

    def presence(self, pcm: Samples) -> NDArray[np.float64]:
        return self.listener.analyse(pcm).presence / STEPS_PER_NAT

    def whole(self, pcm: Samples) -> Result:
        return self._whole(self.listener.analyse(pcm, self.narrowband))

    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result:
        if self.listener.network:
            raise FixvoxError("a network needs audio, not cepstra; give the plan network=none")
        return self._whole(self.listener.detect(cepstra.astype(np.float64)))

    def feed(self, pcm: Samples) -> list[Result]:
        self._chunks.append(pcm.copy())
        self._samples += len(pcm)
        if self._samples < self._due:
            return []
        self._due = self._samples * 5 // 4 + self.sample_rate  # keeps the total work linear
        return self._catch_up(self._frames - tuning.REFERENCE_UNSETTLED_FRAMES)

    def _end_audio(self) -> list[Result]:
        return [*self._catch_up(self._frames), *super()._end_audio()]

    def _whole(self, cepstra: Frames) -> Result:
        self.hold_utterance()
        return self.finish(self._search(self._features(cepstra, live=False), len(cepstra.values)))

    def _features(self, cepstra: Frames, live: bool) -> Frames:
        return self.listener.listen(cepstra, live, self.narrowband, self._adapts)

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
        end += -end % self.listener.step
        if not self._samples or end <= self._searched:
            return ready
        cepstra = self.listener.analyse(self._chunks[0], self.narrowband)
        return ready + self._search(self._features(cepstra, live=True), end)

    def _search(self, features: Frames, end: int) -> list[Result]:
        """Takes all the frames so far, and searches on up to `end`."""
        results, count = [], tuning.REFERENCE_STEPS_AT_ONCE * self.listener.step
        total = len(features.values)
        for at in range(self._searched, min(end, total), count):
            block = features.rows(slice(at, min(at + count, end)))
            scores, early = self.listener.score(block) / COST_UNIT, total - self.listener.delay - at
            results += self.feed_scores(scores, block.presence, early)
            self._searched += len(scores)
        return results
