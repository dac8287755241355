"""One decoder of the C core. It serves one thread at a time, with the GIL released."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from fixvox.core.native import Image, Placed, check, ffi, lib
from fixvox.core.reader import ResultReader
from fixvox.results import Result, merge_results

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from fixvox.audio import Samples


class Decoder(Protocol):
    """What a Recognizer needs of the integer core, or of the reference."""

    sample_rate: int
    frame_shift: int
    coefficients: int
    arena_bytes: int

    def reset(self, threshold: float | None, narrowband: bool, first_frame: int) -> None: ...
    def whole(self, pcm: Samples | memoryview) -> Result: ...
    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result: ...
    def feed(self, pcm: Samples) -> list[Result]: ...
    def partial(self) -> Result: ...
    def finish(self) -> Result: ...


class ResultPump:
    """Repeats a C call that stops early with FV_EVENT, and collects the results."""

    def __init__(self, reader: ResultReader, core_ffi: Any = ffi) -> None:
        self._reader, self._used = reader, core_ffi.new("size_t *")

    def feed(self, call: Callable[[int, Any], int]) -> list[Result]:
        """`call` takes how much has been used so far, and where to say how much more it used."""
        results, done = [], 0
        while check(call(done, self._used)) == lib.FV_EVENT:
            done += self._used[0]
            results.append(self._reader.take())
        return [result for result in results if result and (result.words or result.rejected)]

    def finish(self, call: Callable[[], int], earlier: Sequence[Result] = ()) -> Result:
        results = [*earlier, *self.feed(lambda done, used: call())]
        last = self._reader.take() or Result()
        return merge_results([*results, last]) if results else last


class IntegerDecoder:
    def __init__(self, image: Image, phones: Sequence[str]) -> None:
        self._placed = Placed("decoder", image)
        self._state, self.arena_bytes = self._placed.state, self._placed.arena_bytes
        self._frontend = ffi.cast("fv_frontend *", lib.fv_decoder_frontend(self._state))
        self.sample_rate: int = lib.fv_sample_rate(self._state)
        self.frame_shift: int = lib.fv_frame_samples(self._state)
        self.coefficients: int = self._frontend.cepstra
        transcriber = ffi.cast("fv_transcriber *", lib.fv_decoder_transcriber(self._state))
        self._reader = ResultReader(image, transcriber, self.frame_shift / self.sample_rate, phones)
        self._pump = ResultPump(self._reader)

    def reset(self, threshold: float | None, narrowband: bool, first_frame: int) -> None:
        lib.fv_reset(self._state)
        if threshold is not None:
            lib.fv_set_threshold(self._state, round(threshold * lib.FV_CERTAIN))
        if narrowband:
            lib.fv_set_narrowband(self._state)
        self._reader.begin(first_frame)

    def whole(self, pcm: Samples | memoryview) -> Result:
        """One utterance, with its cepstral mean computed first."""
        return self._whole_codes(*self._cepstra(pcm))

    def _cepstra(self, pcm: Samples | memoryview) -> tuple[Any, int]:
        capacity = len(pcm) // self.frame_shift + 1
        codes = ffi.new("int16_t[]", capacity * self.coefficients)
        frames = lib.fv_frontend_run(
            self._frontend, ffi.from_buffer("int16_t[]", pcm), len(pcm), codes, capacity
        )
        return codes, frames

    def whole_cepstra(self, cepstra: NDArray[np.floating]) -> Result:
        from fixvox.core.frontend import pointer, quantised_cepstra

        return self._whole_codes(pointer(quantised_cepstra(self._frontend, cepstra)), len(cepstra))

    def _whole_codes(self, codes: Any, frames: int) -> Result:
        state, width = self._state, self.coefficients
        lib.fv_whole_recording(state, codes, frames)
        results = self._pump.feed(
            lambda done, used: lib.fv_feed_cepstra(state, codes + done * width, frames - done, used)
        )
        return self._pump.finish(lambda: lib.fv_finish(state), results)

    def feed(self, pcm: Samples) -> list[Result]:
        state, samples, count = self._state, ffi.from_buffer("int16_t[]", pcm), len(pcm)
        return self._pump.feed(
            lambda done, used: lib.fv_feed(state, samples + done, count - done, used)
        )

    def partial(self) -> Result:
        return self._reader.partial()

    def finish(self) -> Result:
        return self._pump.finish(lambda: lib.fv_finish(self._state))
