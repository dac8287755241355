"""Traces stage 11, and stage 10 as the search meets it, by running three searches in step: the
integer one, the reference, and float64 arithmetic on the integer one's costs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fixvox.core.decoder import ScoreDecoder
from fixvox.core.native import Image, dtype_of, lib
from fixvox.lab import tuning
from fixvox.lab.tracing.frontend import Heard
from fixvox.lab.tracing.language import with_stored_costs
from fixvox.lab.tracing.traces import Block, Floats, Integers, StageTrace
from fixvox.plan import COST_UNIT
from fixvox.results import Result

_BUCKETS = 128
_HYPOTHESIS = dtype_of("fv_hypothesis")


class _Search(ScoreDecoder):
    def begin(self, first: int, threshold: float | None, live: bool, seed: int) -> None:
        self.reset(threshold, first_frame=first)
        if not live:
            self.hold_utterance()
        self._seed, self._frame = seed, self._ffi.new("uint64_t *")
        self.results: list[Result] = []

    def feed(
        self, scores: NDArray[Any], presence: Integers, early: int
    ) -> tuple[Integers, NDArray[np.void]]:
        """For each row: the frame that it let the search reach or -1, and [row, bucket] hypotheses.
        An n-gram search looks ahead, so it lags, and moves several frames at a time."""
        frames, found = np.full(len(scores), -1), np.zeros((len(scores), _BUCKETS), _HYPOTHESIS)
        buckets, read = (
            self._ffi.from_buffer("fv_hypothesis[]", found),
            self._lib.fv_trace_hypotheses,
        )
        for row in range(len(scores)):
            self.results += self.feed_scores(
                scores[row : row + 1], presence[row : row + 1], early - row
            )
            if read(self.state, self._frame, self._seed, buckets + row * _BUCKETS, _BUCKETS):
                frames[row] = self._frame[0] - 1
        return frames, found


class SearchTracer:
    """`unit` is the nats in a path step; `columns` places the reference's among the core's."""

    def __init__(
        self,
        image: Image,
        exact_image: Image,
        unit: float,
        columns: Integers,
        phones: Sequence[str],
        frame_seconds: float,
    ) -> None:
        images = image, exact_image, with_stored_costs(image, exact_image, unit)
        self._integer, self._exact, self._local = (
            _Search(each, phones, frame_seconds) for each in images
        )
        self._unit, self._columns = unit, columns
        self._ceiling = image.struct("gpar", "fv_search_params").ceiling

    def begin(self, first: int, threshold: float | None, live: bool, seed: int) -> None:
        self._first = first
        for search in (self._integer, self._exact, self._local):
            search.begin(first, threshold, live, seed)

    def run(self, heard: Heard, exact_scores: Floats, early: int) -> Block:
        """`early` is as for `feed_scores`."""
        scores, presence = heard.scores, heard.own.presence
        frames, own = self._integer.feed(scores, presence, early)
        exact_frames, exact = self._exact.feed(
            exact_scores / COST_UNIT, heard.exact.presence, early
        )
        same_scores = scores.take(self._columns, axis=1) * (self._unit / COST_UNIT)
        local_frames, local = self._local.feed(same_scores, presence, early)
        seen = (frames >= 0) & (frames == exact_frames) & (frames == local_frames)
        frames, own, exact, local = frames[seen], own[seen], exact[seen], local[seen]
        filled = own["name"] != 0
        shared = filled & (own["name"] == exact["name"])
        common = shared & (own["name"] == local["name"])
        index = {
            "frame": self._first + frames[np.nonzero(common)[0]],
            "hypothesis": own["name"][common].view(np.int64),
        }
        # A bucket keeps its hypothesis while that lives, so the first filled ones make streams.
        leading = np.argsort(~filled, axis=1, kind="stable")[:, : tuning.TRACE_SEARCH_SERIES]
        followed = np.take_along_axis(own, leading, axis=1)
        found = own[common], exact[common], local[common]
        return Block(
            {
                "lm.used": self._stage("language", (*found[:2], found[1]), index, 0xFFFF),
                "path": self._stage("path", found, index, self._ceiling),
            },
            {
                "lm": _codes(followed["language"]),
                "path": np.minimum(_codes(followed["path"]), self._ceiling),
            },
            shared=int(shared.sum()),
            held=int((filled | (exact["name"] != 0)).sum()),
        )

    def finish(self) -> Result:
        """The reference's result."""
        return self._exact.finish(self._exact.results)

    def _stage(
        self,
        field: str,
        found: Sequence[NDArray[np.void]],
        index: dict[str, Integers],
        ceiling: int,
    ) -> StageTrace:
        """A token past the ceiling dies in the next frame; it counts as saturated."""
        costs = _codes(found[0][field])
        codes = np.minimum(costs, ceiling)
        exact, local = (each[field] * (COST_UNIT / 2**lib.FV_TRACE_BITS) for each in found[1:])
        steps = np.asarray(self._unit)
        return StageTrace(codes, codes * steps, exact, local, steps, index, costs > ceiling)


def _codes(costs: NDArray[Any]) -> NDArray[np.int32]:
    return np.asarray(costs >> lib.FV_TRACE_BITS, np.int32)
