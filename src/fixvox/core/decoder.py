"""One decoder of the C core. It serves one thread at a time, with the GIL released."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.audio import Samples
from fixvox.core.native import Image, carve, check, lib, pointer
from fixvox.core.reader import ResultReader
from fixvox.core.stages import Codes, quantised_cepstra
from fixvox.errors import FixvoxError
from fixvox.results import Result, merge_results


class ScoreDecoder:
    """An image's tasks, on scores that come from elsewhere. `phones` names the model's phones."""

    def __init__(self, image: Image, phones: Sequence[str], frame_seconds: float) -> None:
        self.image, self._ffi, self._lib = image, image.core.ffi, image.core.lib
        self.state, self._arena = image.create("decoder")
        self.arena_bytes = len(self._arena)
        self._reader = ResultReader(image, self.state, frame_seconds, phones)
        self._used = self._ffi.new("size_t *")
        self._task: int | Image = 0
        self._task_arena: Any = b""

    def select_task(self, task: int | Image, threshold: float | None = None) -> None:
        """By its number, or the first task of another image; that one needs a reset after it."""
        if isinstance(task, Image):
            self._task_arena = carve(
                task,
                lambda arena, size: self._lib.fv_adopt_task(self.state, arena, size, task.address),
                self._task_arena,
            )
        else:
            check(self._lib.fv_select_task(self.state, task))
        self._task = task
        self._reader.begin(self._reader.first_frame)
        self.set_threshold(threshold)

    def reset(
        self,
        threshold: float | None,
        narrowband: bool = False,
        first_frame: int = 0,
        task: int | Image = 0,
    ) -> None:
        if task != self._task:
            self.select_task(task)
        self._lib.fv_reset(self.state)
        self._reader.begin(first_frame)
        self.set_threshold(threshold)
        self.narrowband = narrowband

    def set_threshold(self, threshold: float | None) -> None:
        if threshold is not None:
            self._lib.fv_set_threshold(self.state, round(threshold * lib.FV_CERTAIN))

    @property
    def reader(self) -> ResultReader:
        return self._reader

    @property
    def awake(self) -> bool:
        return "wake" not in self.image.sections or bool(self._lib.fv_is_awake(self.state))

    def wake(self) -> None:
        if "wake" in self.image.sections:
            self._lib.fv_wake(self.state)

    def hold_utterance(self) -> None:
        self._lib.fv_hold_utterance(self.state)

    def feed_scores(
        self, scores: NDArray[Any], presence: NDArray[np.integer], early: int | None = None
    ) -> list[Result]:
        """[frame, column] of the image's own type of cost, and each frame's presence of speech.
        Past the first `early`, they are the frames that the features' delay keeps until the audio
        is over, so no utterance ends in them."""
        beside = np.clip(presence + lib.FV_PRESENCE_REACH, 0, 2 * lib.FV_PRESENCE_REACH - 1)
        rows = np.column_stack([scores, beside.astype(scores.dtype)])
        early = len(rows) if early is None else max(early, 0)
        results = self._feed(self._lib.fv_feed_scores, "fv_cost", rows[:early])
        if early < len(rows):
            self._lib.fv_hold_last_frames(self.state)
            results += self._feed(self._lib.fv_feed_scores, "fv_cost", rows[early:])
        return results

    def partial(self) -> Result:
        self._lib.fv_partial(self.state)
        return self._reader.current()

    def flush(self) -> list[Result]:
        """Ends the audio, and returns what is left. The last may be silence."""
        return [*self._end_audio(), self._reader.current()]

    def finish(self, earlier: Sequence[Result] = ()) -> Result:
        """The same, as one result with the `earlier` ones."""
        results = [*earlier, *self._end_audio(), *self._reader.take()]
        if len(results) > 1:
            return merge_results(results)
        return results[0] if results else self._reader.current()

    def _end_audio(self) -> list[Result]:
        """The results before the last."""
        results = []
        while check(self._lib.fv_finish(self.state)) == lib.FV_EVENT:
            results += self._reader.take()
        return results

    def _feed(self, call: Any, c_type: str, rows: NDArray[Any]) -> list[Result]:
        """Repeats a C call that stops early at each result."""
        data = self._ffi.from_buffer(f"{c_type}[]", np.ascontiguousarray(rows))
        width, done, results = len(data) // max(len(rows), 1), 0, []
        while check(call(self.state, data + done * width, len(rows) - done, self._used)):
            done += self._used[0]
            results += self._reader.take()
        return results


class Decoder(ScoreDecoder, ABC):
    """With a model: the integer core's, or the reference's."""

    sample_rate: int
    frame_shift: int
    coefficients: int

    @abstractmethod
    def skip_adaptation(self) -> None:
        """After a reset."""

    @abstractmethod
    def presence(self, pcm: Samples) -> NDArray[np.float64]:
        """After a reset: the VAD's log odds of speech in each frame. Another reset must follow."""

    @abstractmethod
    def whole(self, pcm: Samples) -> Result:
        """After a reset: one recording, with its cepstral mean computed first."""

    @abstractmethod
    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result: ...

    @abstractmethod
    def feed(self, pcm: Samples) -> list[Result]: ...


class IntegerDecoder(Decoder):
    def __init__(self, image: Image, phones: Sequence[str]) -> None:
        super().__init__(image, phones, 0.0)
        self.sample_rate = lib.fv_sample_rate(self.state)
        self.frame_shift = lib.fv_frame_samples(self.state)
        self.coefficients = image.struct("fpar", "fv_frontend_parameters").cepstra
        self._reader.frame_seconds = self.frame_shift / self.sample_rate

    def reset(
        self,
        threshold: float | None,
        narrowband: bool = False,
        first_frame: int = 0,
        task: int | Image = 0,
    ) -> None:
        super().reset(threshold, narrowband, first_frame, task)
        if narrowband:
            lib.fv_set_narrowband(self.state)

    def skip_adaptation(self) -> None:
        lib.fv_skip_adaptation(self.state)

    def presence(self, pcm: Samples) -> NDArray[np.float64]:
        steps = IntegerDecoder._analyse(self, pcm)[:, self.coefficients]
        return np.asarray(steps / lib.FV_PRESENCE_STEPS_PER_NAT)

    def whole(self, pcm: Samples) -> Result:
        return self._whole_frames(self._analyse(pcm))

    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result:
        frames = np.pad(quantised_cepstra(self.image, cepstra), [(0, 0), (0, 1)])
        if frames.shape[1] != lib.fv_frame_values(self.state):
            raise FixvoxError(
                f"{self.image.name}: its network needs audio, not cepstra; "
                "compile with --plan network=none to decode .mfc files"
            )
        lib.fv_detect_speech(self.state, pointer(frames), len(frames))
        return self._whole_frames(frames)

    def feed(self, pcm: Samples) -> list[Result]:
        return self._feed(lib.fv_feed, "int16_t", pcm)

    def _analyse(self, pcm: Samples) -> Codes:
        out = np.empty(
            (len(pcm) // self.frame_shift + 1, lib.fv_frame_values(self.state)), np.int16
        )
        return out[: lib.fv_analyse(self.state, pointer(pcm), len(pcm), pointer(out))]

    def _whole_frames(self, frames: Codes) -> Result:
        self.hold_utterance()
        results = []
        while len(frames):
            count = lib.fv_survey(self.state, pointer(frames), len(frames))
            results += self._feed(lib.fv_feed_frames, "int16_t", frames[:count])
            frames = frames[count:]
        return self.finish(results)
