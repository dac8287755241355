"""Lets several plans decode one recording without repeating the stages that they share."""

import time
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox import tuning
from fixvox.audio import Samples
from fixvox.core.decoder import Decoder, IntegerDecoder
from fixvox.core.frontend import Features, pointer
from fixvox.core.native import Image, Stage, ffi, lib
from fixvox.lab.sweep.points import Point
from fixvox.plan import SCORER_WIDTHS
from fixvox.recognizer import Recognizer
from fixvox.results import Result

_SCORER_KEYS = (*SCORER_WIDTHS, "distance", "top_n", "compression")
_SEARCH_KEYS = ("lm", "path", "beam", "word_beam", "max_hmms")


def frontend_key(point: Point) -> tuple[Any, ...]:
    return _without(point, *_SCORER_KEYS, *_SEARCH_KEYS)


def scorer_key(point: Point) -> tuple[Any, ...]:
    return *frontend_key(point), *_without(point, *_SEARCH_KEYS)


def _without(point: Point, *later: str) -> tuple[Any, ...]:
    """Keys are left out by name, so that a new one is never shared by mistake."""
    return point.gain_db, *(
        str(value) for key, value in point.plan.as_dict().items() if key not in later
    )


class Shelf:
    """What has been computed from the recording in hand."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, float]] = {}
        self._seconds_saved = 0.0

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key in self._kept:
            self._seconds_saved += self._kept[key][1]
        else:
            start = time.thread_time()
            self._kept[key] = compute(), time.thread_time() - start
        return self._kept[key][0]

    def clock(self) -> float:
        """This thread's CPU seconds, had it reused nothing."""
        return time.thread_time() + self._seconds_saved

    def clear(self) -> None:
        self._kept.clear()


class _ReusingDecoder(IntegerDecoder):
    def __init__(self, owner: "ReusingRecognizer") -> None:
        super().__init__(owner.image, owner.description.phones)
        self._image, self._shelf = owner.image, owner.shelf
        self._frontend_key = frontend_key(owner.point)
        self._scorer_key = None
        if owner.shares_scores:  # a narrow path score changes their unit, which "spar" holds
            self._scorer_key = scorer_key(owner.point), bytes(owner.image.sections["spar"])

    def reset(self, threshold: float | None, narrowband: bool, first_frame: int) -> None:
        super().reset(threshold, narrowband, first_frame)
        self._piece, self._narrowband = first_frame, narrowband

    def _cepstra(self, pcm: Samples | memoryview) -> tuple[Any, int]:
        compute = super()._cepstra
        codes, frames = self._shelf.get((self._frontend_key, self._piece), lambda: compute(pcm))
        return codes, frames

    def _whole_codes(self, codes: Any, frames: int) -> Result:
        if not self._scorer_key or not frames or self._piece + frames > tuning.SWEEP_KEPT_FRAMES:
            return super()._whole_codes(codes, frames)
        key = self._scorer_key, self._piece
        scores, columns = self._shelf.get(key, lambda: self._scores(codes, frames))
        rows = ffi.from_buffer("uint16_t[]", scores)
        search = ffi.cast("fv_transcriber *", lib.fv_decoder_transcriber(self._state))
        lib.fv_transcriber_hold(search)
        results = self._pump.feed(
            lambda done, used: lib.fv_transcriber_feed(
                search, rows + done * columns, frames - done, used
            )
        )
        return self._pump.finish(lambda: lib.fv_transcriber_finish(search), results)

    def _scores(self, codes: Any, frames: int) -> tuple[NDArray[np.uint16], int]:
        cepstra = np.frombuffer(ffi.buffer(codes, 2 * frames * self.coefficients), np.int16)
        features = Features(self._image).features(
            cepstra.reshape(frames, -1), live=False, narrowband=self._narrowband
        )
        scorer = Stage("scorer", self._image)
        scores = np.empty(frames * scorer.state.columns + lib.FV_SCORER_SPARE, np.uint16)
        lib.fv_scorer_run_frames(
            scorer.state, pointer(features), frames, ffi.from_buffer("uint16_t[]", scores)
        )
        return scores, scorer.state.columns


class ReusingRecognizer(Recognizer):
    """Serves one thread. Only dictation may share scores: other searches choose what is scored."""

    def __init__(
        self, image: Image, threshold: float | None, point: Point, shelf: Shelf, shares_scores: bool
    ) -> None:
        self.point, self.shelf, self.shares_scores = point, shelf, shares_scores
        self.threshold, self.recipe = threshold, None
        self._adopt(image)

    def _new_decoder(self) -> Decoder:
        return _ReusingDecoder(self)
