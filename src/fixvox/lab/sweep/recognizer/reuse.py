"""Lets several plans decode one recording without repeating the stages that they share."""

import time
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.audio import Samples
from fixvox.core.decoder import Decoder
from fixvox.core.native import Image, ffi, lib, pointer
from fixvox.core.stages import Codes, Stages
from fixvox.lab import tuning
from fixvox.lab.cost import MeteredDecoder, counted
from fixvox.lab.sweep.points import Point
from fixvox.plan import SCORER_WIDTHS
from fixvox.recognizer import Compiled, Recognizer
from fixvox.results import Result

_SCORER_KEYS = (*SCORER_WIDTHS, "distance", "top_n", "compression")
_SEARCH_KEYS = ("lm", "path", "beam", "word_beam", "max_hmms", "language_weight", "word_penalty")
_SECTIONS_IN_THE_UNIT = ("spar", "vgat", "ehyb", "egai", "ebia")  # of cost, which `path` can change


def frontend_key(point: Point) -> tuple[Any, ...]:
    return _without(point, *_SCORER_KEYS, *_SEARCH_KEYS)


def scorer_key(point: Point) -> tuple[Any, ...]:
    return *frontend_key(point), *_without(point, *_SEARCH_KEYS)


def _without(point: Point, *later: str) -> tuple[Any, ...]:
    """Keys are left out by name, so that a new one is never shared by mistake."""
    return (
        point.gain_db,
        repr(point.condition),
        *(str(value) for key, value in point.plan.as_dict().items() if key not in later),
    )


class Shelf:
    """What has been computed from the recording in hand."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Any, float, NDArray[np.int64]]] = {}
        self._seconds_saved, self._work_saved = 0.0, np.zeros_like(counted())

    def get(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key in self._kept:
            self._seconds_saved += self._kept[key][1]
            self._work_saved += self._kept[key][2]
        else:
            start, before = time.thread_time(), counted()
            self._kept[key] = compute(), time.thread_time() - start, counted() - before
        return self._kept[key][0]

    def clock(self) -> float:
        """This thread's CPU seconds, had it reused nothing."""
        return time.thread_time() + self._seconds_saved

    def counted(self) -> NDArray[np.int64]:
        """Likewise, the work that its decoders have done."""
        return counted() + self._work_saved

    def clear(self) -> None:
        self._kept.clear()


class _ReusingDecoder(MeteredDecoder):
    def __init__(self, owner: "ReusingRecognizer") -> None:
        super().__init__(owner.image, owner.description.phones)
        self._shelf = owner.shelf
        self._frontend_key = frontend_key(owner.point)
        self._scorer_key = None
        if owner.shares_scores:
            tables = (bytes(owner.image.sections.get(name, b"")) for name in _SECTIONS_IN_THE_UNIT)
            self._scorer_key = scorer_key(owner.point), *tables

    def _analyse(self, pcm: Samples) -> Codes:
        key, analyse = (self._frontend_key, self._reader.first_frame), super()._analyse
        frames: Codes = self._shelf.get(key, lambda: analyse(pcm))
        return frames

    def _whole_frames(self, frames: Codes) -> Result:
        first = self._reader.first_frame
        if not self._scorer_key or first + len(frames) > tuning.SWEEP_KEPT_FRAMES:
            return super()._whole_frames(frames)
        heard = self._shelf.get((self._scorer_key, first), lambda: self._listen(frames))
        self.hold_utterance()
        return self.finish(self.feed_scores(*heard))

    def _listen(self, frames: Codes) -> tuple[NDArray[np.uint16], NDArray[np.int8]]:
        """Scores and presence. `Stages.listen` would compute, and count, the features twice."""
        stages, presence = Stages(self.image), np.empty(len(frames), np.int8)
        lib.fv_stages_reset(stages.state, self.narrowband)
        lib.fv_trace_watch_stages(stages.state)
        scores = stages.empty_scores(len(frames))
        outputs = pointer(presence, "int8"), ffi.NULL, pointer(scores, "uint16")
        lib.fv_trace_listen(stages.state, pointer(frames), len(frames), False, *outputs)
        return scores, presence


class ReusingRecognizer(Recognizer):
    """Serves one thread. Only dictation may share scores: other searches choose what is scored."""

    def __init__(
        self, image: Image, threshold: float | None, point: Point, shelf: Shelf, shares_scores: bool
    ) -> None:
        self.point, self.shelf, self.shares_scores = point, shelf, shares_scores
        super().__init__(model=Compiled(image), threshold=threshold)

    def _new_decoder(self) -> Decoder:
        return _ReusingDecoder(self)
